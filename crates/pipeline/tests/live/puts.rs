//! Puts give what a bulk load gives.

use std::num::NonZeroUsize;

use hbulk_engine::{Compaction, Mutation, RowRange};
use hbulk_hfile::{Compression, ZstdLayout};
use hbulk_pipeline::{Method, Progress, Summary};
use itertools::Itertools;

use crate::{METHODS, PUT, Site, assert_refused, counts};

/// Some of the columns in any order, with repeated keys, nulls, and empty and long values.
fn random_file(rng: &mut fastrand::Rng) -> String {
    let mut names = vec!["id", "a", "B", "city", "city_code", "z"];
    names.retain(|name| *name == "id" || rng.u8(..4) > 0);
    rng.shuffle(&mut names);
    let records = rng.usize(1..1500);
    let mut field = |name: &&str| match rng.u8(..10) {
        _ if *name == "id" => rng.u32(..2000).to_string(),
        0..3 => String::new(),
        3 => "\"\"".to_owned(),
        4 => "x".repeat(rng.usize(..2000)),
        _ => rng.u64(..).to_string(),
    };
    let records = (0..records).map(|_| names.iter().map(&mut field).join(","));
    [names.join(",")].into_iter().chain(records).join("\n")
}

#[test]
fn puts_give_the_cells_counts_and_table_of_a_bulk_load() {
    for seed in 0..12 {
        let (mut rng, sites) = (fastrand::Rng::with_seed(seed), [Site::new(), Site::new()]);
        let regions = rng.choice([None, Some(3), Some(40)]).unwrap();
        // A third flush would start a compaction, from which bulk loads are held back.
        for timestamp in [10, 20] {
            let files = (0..rng.usize(1..4)).map(|_| random_file(&mut rng)).collect_vec();
            let write_buffer = rng.choice([Some(0), Some(4 << 10), Some(100 << 10), None]).unwrap();
            let [bulk, put] =
                [(&sites[0], Method::Bulk), (&sites[1], Method::Put { write_buffer })].map(|(site, method)| {
                    let mut job = site.job(method, &files.iter().map(String::as_str).collect_vec());
                    (job.conversion.timestamp, job.conversion.regions.count) = (Some(timestamp), regions);
                    job.conversion.resources.threads = NonZeroUsize::new(rng.usize(1..6));
                    let Summary { counts, regions, notes, cells, .. } = job.run(&Progress::default()).unwrap();
                    let table = site.table().unwrap();
                    assert_eq!(site.store().snapshot().unwrap().memstore_size(), 0, "no log is left to replay");
                    let settings = (table.splits(), table.descriptor().clone(), table.loads().unwrap().len());
                    ((counts, regions, notes, settings), cells, site.rows(), site.raw_rows())
                });
            assert_eq!((&put.0, put.1), (&bulk.0, bulk.1), "seed {seed}");
            assert!(put == bulk, "seed {seed}");
            assert_eq!(put.3.iter().any(|row| row.contains("DeleteColumn")), timestamp == 20, "seed {seed}");
        }
    }
}

#[test]
fn more_rows_than_the_memstores_hold_go_in_while_the_table_is_written_and_reshaped() {
    let (site, value) = (Site::new(), "v".repeat(400));
    site.import(PUT, "id,v,w\n00000,old,old\n", |_| {}).unwrap();
    let text = (0..30_000).fold("id,v,w\n".to_owned(), |text, id| text + &format!("{id:05},{value},\n"));
    let (store, name, all) = (site.store(), &site.name, RowRange::default());
    let method = Method::Put { write_buffer: Some(64 << 10) };
    std::thread::scope(|scope| {
        let import = scope.spawn(|| site.import(method, &text, |job| job.resources.memory = Some(64 << 20)));
        for round in 0.. {
            store.mutate(name, Mutation::new("other").put("d", "v", "mine")).unwrap();
            store.split(name, format!("{:05}", 1 + round * 7919 % 30_000).as_bytes()).unwrap();
            store.compact(name, Compaction::Major, &all, None).unwrap();
            store.merge(name, &all).unwrap();
            if import.is_finished() || round == 20 {
                break;
            }
        }
        assert_eq!(counts(&import.join().unwrap().unwrap()), [30_000, 0, 0]);
    });
    let expected = (0..30_000).map(|id| format!("{id:05} d:id={id:05} d:v={value}"));
    assert!(site.rows().into_iter().eq(expected.chain(["other d:v=mine".to_owned()])));
}

#[test]
fn bad_input_changes_nothing() {
    let site = Site::new();
    for method in METHODS {
        assert_refused(site.import(method, "id,v\n1,a\n2\n", |_| {}), "line 3");
        assert!(site.table().is_none());
    }
}

#[test]
fn settings_that_puts_cannot_honour_are_refused() {
    let (site, text) = (Site::new(), "id\n1\n");
    let put = |write_buffer| Method::Put { write_buffer: Some(write_buffer) };
    assert_refused(site.import(put(513 << 20), text, |_| {}), "at most 512MiB");
    assert_refused(site.import(put(5 << 20), text, |job| job.resources.memory = Some(48 << 20)), "has room for");
    assert_refused(site.import(PUT, text, |job| job.family.zstd_layout = Some(ZstdLayout::Hadoop)), "--zstd-layout");
    assert!(site.table().is_none());

    for _ in 0..2 {
        site.import(PUT, text, |job| job.family.compression = Some(Compression::Lz4)).unwrap();
    }
    assert_eq!(site.table().unwrap().descriptor().families[0].compression, Compression::Lz4);
    assert_refused(site.import(PUT, text, |job| job.family.compression = Some(Compression::None)), "--compression");
    assert_refused(site.import(PUT, text, |job| job.family.block_size = Some(4096)), "--block-size");
    let summary = site.import(PUT, text, |job| job.resources.memory = Some(48 << 20)).unwrap();
    assert_eq!(summary.write_buffer, Some(448 << 10), "the default shrinks to fit");
}
