//! What a table's settings, its unflushed rows and its namespace mean for a load.

use hbulk_engine::{
    Delete, FamilyDescriptor, MAX_REGIONS_QUOTA, MAX_TABLES_QUOTA, Mutation, TableDescriptor, system_time,
};
use hbulk_pipeline::{Conversion, Method, Note};

use crate::{METHODS, Site, assert_refused, counts, run};

const BAD: &str = "id,v\n1\n";

/// With a table as the shell would make it.
fn site_with(families: Vec<FamilyDescriptor>) -> Site {
    let site = Site::new();
    site.store().create_namespace("ns", [].into()).unwrap();
    site.store().create_table(&site.name, TableDescriptor::new(families), vec![b"2".to_vec()]).unwrap();
    site
}

fn family() -> FamilyDescriptor {
    FamilyDescriptor::new("d")
}

fn long_text() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..20_000).fold("id,v\n".to_owned(), |text, id| text + &format!("{id},{}\n", rng.u128(..)))
}

#[test]
fn a_table_from_the_shell_with_unflushed_rows_takes_imports() {
    for method in METHODS {
        let site = site_with(vec![FamilyDescriptor::new("a"), FamilyDescriptor::new("b")]);
        let (store, text) = (site.store(), "id,city\n1,\n2,Lima\n");
        store
            .mutate(
                &site.name,
                Mutation::new("1").put("a", "x", "kept").put("b", "City", "Oslo").put(
                    "b",
                    "note",
                    "no column of the input",
                ),
            )
            .unwrap();
        store.mutate(&site.name, Mutation::new("2").delete(Delete::Row, None)).unwrap();
        assert_refused(site.import(method, text, |_| {}), "--family");
        let into_b = |job: &mut Conversion, timestamp| (job.family.name, job.timestamp) = (Some("b".into()), timestamp);

        let summary = site.import(method, text, |job| into_b(job, None)).unwrap();
        assert!(summary.regions == 2 && summary.notes.contains(&Note::AdoptedRecipe("id".into())), "{summary:?}");
        assert_eq!(site.rows(), ["1 a:x=kept b:id=1 b:note=no column of the input", "2 b:City=Lima b:id=2"]);
        assert_eq!(site.table().unwrap().descriptor().families[1], FamilyDescriptor::new("b"));
    }
}

#[test]
fn a_put_from_the_future_affects_its_own_row_alone() {
    for method in METHODS {
        let (site, future) = (site_with(vec![family()]), Some(system_time() + 3_600_000));
        for row in ["1", "2"] {
            site.store().mutate(&site.name, Mutation::new(row).put_at("d", "v", "future", future)).unwrap();
            site.store().flush(&site.name, &hbulk_engine::RowRange::default()).unwrap();
        }
        let summary = site.import(method, "id,v\n1,a\n2,\n3,c\n", |_| {}).unwrap();
        assert!(summary.timestamp < future && summary.notes.contains(&Note::OlderRows), "{summary:?}");
        assert_eq!((summary.counts.loaded, summary.counts.skipped), (1, 2));
        assert_eq!(site.rows(), ["1 d:v=future", "2 d:v=future", "3 d:id=3 d:v=c"]);
    }
}

#[test]
fn later_writes_win_even_against_a_load_that_is_ahead_of_the_clock() {
    for method in METHODS {
        let (site, future) = (site_with(vec![family()]), Some(system_time() + 3_600_000));
        site.import(Method::Bulk, "id,v\n1,future\n", |job| job.timestamp = future).unwrap();
        let summary = site.import(method, "id,v\n1,\n2,b\n", |_| {}).unwrap();
        assert!(summary.notes.contains(&Note::FutureTimestamp(future.unwrap() + 1)), "{summary:?}");
        assert_eq!(site.rows(), ["1 d:id=1", "2 d:id=2 d:v=b"]);
        site.store().mutate(&site.name, Mutation::new("1").put("d", "v", "later")).unwrap();
        site.store().mutate(&site.name, Mutation::new("2").delete(Delete::Row, None)).unwrap();
        assert_eq!(site.rows(), ["1 d:id=1 d:v=later"]);
    }
}

#[test]
fn unflushed_cells_and_markers_hide_the_rows_of_old_files() {
    let site = site_with(vec![family()]);
    site.store().mutate(&site.name, Mutation::new("1").put("d", "v", "newer")).unwrap();
    site.store().mutate(&site.name, Mutation::new("2").delete(Delete::Row, None)).unwrap();
    site.store().mutate(&site.name, Mutation::new("3").put("d", "w", "beside")).unwrap();
    let summary = run(&site.build("id,v\n1,a\n2,b\n3,c\n", |job| job.timestamp = Some(5))).unwrap();
    assert!(counts(&summary) == [1, 0, 2] && summary.notes.contains(&Note::OlderRows), "{summary:?}");
    assert_eq!(site.rows(), ["1 d:id=1 d:v=newer", "3 d:id=3 d:v=c d:w=beside"]);
}

#[test]
fn rows_past_the_ttl_are_skipped_unless_a_version_outlives_it() {
    let text = "id\n1\n2\n2\n";
    for (min_versions, age, loaded) in [(0, 7_200_000, 0), (1, 7_200_000, 2), (0, 60_000, 2)] {
        for method in METHODS.map(Some).into_iter().chain([None]) {
            let site = site_with(vec![FamilyDescriptor { ttl: Some(3600), min_versions, ..family() }]);
            let old = |job: &mut Conversion| job.timestamp = Some(system_time() - age);
            let summary = method.map_or_else(|| run(&site.build(text, old)), |method| site.import(method, text, old));
            let summary = summary.unwrap();
            assert_eq!((counts(&summary), site.rows().len() as u64), ([loaded, 1, 2 - loaded], loaded), "{method:?}");
            assert_eq!(summary.notes.contains(&Note::ExpiredRows), loaded == 0);
        }
    }
}

#[test]
fn an_expired_version_under_a_live_one_does_not_skip_its_row() {
    let site = site_with(vec![FamilyDescriptor { ttl: Some(3600), ..family() }]);
    let old = site.build("id,v\n1,old\n2,old\n3,old\n", |job| job.timestamp = Some(5));
    let new = site.build("id,v\n1,new\n3,\n", |_| {});
    for file in std::fs::read_dir(old.dir.join("d")).unwrap().map(Result::unwrap) {
        std::fs::rename(file.path(), new.dir.join("d").join(file.file_name())).unwrap();
    }
    assert_eq!(counts(&run(&new).unwrap()), [1, 0, 2]);
    assert_eq!(site.rows(), ["1 d:id=1 d:v=new", "3 d:id=3"]);
}

#[test]
fn the_limit_on_a_value_is_the_familys() {
    let text = |len: usize| format!("id,v\n1,{}\n", "x".repeat(len));
    let (largest, too_large) = (text(50 << 20), text((50 << 20) + 1));
    for method in METHODS {
        let site = site_with(vec![FamilyDescriptor { mob: true, ..family() }]);
        assert_refused(
            site.import(method, &too_large, |_| {}),
            "0.csv, line 2, column 2 (v): a value of 52428801 bytes",
        );
        site.import(method, &largest, |_| {}).unwrap();
        assert_eq!(site.rows()[0].len(), "1 d:id=1 d:v=".len() + (50 << 20));
    }

    let site = site_with(vec![family()]);
    let load = site.build("id\n1\n", |_| {});
    let path = load.dir.join("d/large");
    let file = hbulk_fs::FileSystem::create(&hbulk_fs::LocalFs, &path).unwrap();
    let (mut writer, value) = (hbulk_hfile::Writer::new(file, &Default::default()), &largest.as_bytes()[..11 << 20]);
    let kind = hbulk_hfile::CellKind::Put;
    writer.append(&hbulk_hfile::Cell { row: b"2", family: b"d", qualifier: b"v", timestamp: 1, kind, value }).unwrap();
    writer.finish().unwrap();
    assert_refused(run(&load), &format!("{}: a value of 11534336 bytes is over the 10 MiB", path.display()));
}

#[test]
fn a_quota_refuses_regions_that_were_asked_for_and_shrinks_planned_ones() {
    let (text, small) = (long_text(), |job: &mut Conversion| job.regions.size = Some(64 << 10));
    for method in METHODS.map(Some).into_iter().chain([None]) {
        let mut site = Site::new();
        let quotas = [(MAX_REGIONS_QUOTA.into(), "3".into()), (MAX_TABLES_QUOTA.into(), "1".into())];
        site.store().create_namespace("ns", quotas.into()).unwrap();
        let summary = if let Some(method) = method {
            assert_refused(site.import(method, BAD, |job| job.regions.count = Some(4)), "would have 4 regions");
            assert!(site.table().is_none());
            site.import(method, &text, small).unwrap()
        } else {
            let mut load = site.build(&text, |job| job.regions.count = Some(4));
            load.regions.count = Some(4);
            assert_refused(run(&load), "would have 4 regions");
            run(&site.build(&text, small)).unwrap()
        };
        assert_eq!((summary.regions, site.table().unwrap().splits().len(), site.rows().len()), (3, 2, 20_000));
        assert!(summary.notes.iter().any(|note| matches!(note, Note::RegionQuota(4..))), "{summary:?}");
        site.name = "ns:other".parse().unwrap();
        assert_refused(site.import(method.unwrap_or_default(), BAD, |_| {}), "would have 2 tables");
    }
}

#[test]
fn a_disabled_or_read_only_table_is_refused_before_the_input_is_read() {
    let site = site_with(vec![family()]);
    let all_refuse = |message| {
        METHODS.into_iter().for_each(|method| assert_refused(site.import(method, BAD, |_| {}), message));
        assert_refused(run(&site.build("id\n1\n", |_| {})), message);
    };
    site.store().set_enabled(&site.name, false).unwrap();
    all_refuse("ns:t is disabled");
    site.store().set_enabled(&site.name, true).unwrap();
    let read_only = |table: &mut TableDescriptor| {
        table.properties.insert("READONLY".into(), "true".into());
        hbulk_engine::Result::Ok(())
    };
    site.store().alter_table(&site.name, read_only).unwrap();
    all_refuse("READONLY");
}

#[test]
fn upkeep_splits_and_compacts_after_a_load() {
    for method in METHODS {
        let site = Site::new();
        let one_small = |job: &mut Conversion| (job.regions.count, job.regions.size) = (Some(1), Some(128 << 10));
        let summary = site.import(method, &long_text(), one_small).unwrap();
        assert!(summary.regions > 3 && summary.notes.contains(&Note::SplitRegions(1)), "{summary:?}");
        assert_eq!(summary.regions, site.table().unwrap().splits().len() + 1);
    }

    let site = Site::new();
    (0..20).for_each(|day| drop(site.import(Method::Bulk, &format!("id,v\n1,{day}\n"), |_| {}).unwrap()));
    let files = site.table().unwrap().regions().unwrap()[0].files;
    assert!(files <= 6 && site.rows() == ["1 d:id=1 d:v=19"], "{files}");
}
