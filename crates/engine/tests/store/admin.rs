//! Tables, namespaces and quotas.

use hbulk_engine::{
    Commit, Error, FamilyDescriptor, MAX_REGIONS_QUOTA, MAX_TABLES_QUOTA, Mutation, Properties, ReadOptions, Result,
    RowRange, Scan, Store, Switch, TableDescriptor,
};

use crate::support::{
    OwnedCell, commit_of, files_ending, finish_load, load, name, open, plain, put, row, scan, store_with, table, value,
};

fn assert_refused<T: std::fmt::Debug>(result: Result<T>, why: &str) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(why), "{error}");
}

fn alter(store: &Store, change: impl FnOnce(&mut TableDescriptor)) -> Result<()> {
    store.alter_table(&name("t"), |descriptor| {
        change(descriptor);
        Ok::<_, Error>(())
    })
}

fn properties(pairs: &[(&str, &str)]) -> Properties {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[test]
fn a_namespace_keeps_its_properties_and_its_tables() {
    let (store, disk, _) = store_with(plain(), &[]);
    assert_refused(store.create_table(&name("ns:t"), plain(), vec![]), "there is no namespace ns");
    assert_refused(store.create_namespace("a b", Properties::new()), "not a valid namespace");
    assert_refused(store.create_namespace("ns", properties(&[(MAX_TABLES_QUOTA, "0")])), "a whole number above 0");
    store.create_namespace("ns", properties(&[("owner", "billing")])).unwrap();
    assert_refused(store.create_namespace("ns", Properties::new()), "exists already");
    store.create_table(&name("ns:t"), plain(), vec![]).unwrap();
    assert_refused(store.drop_namespace("ns"), "it still has the table ns:t");
    assert_refused(store.drop_namespace("default"), "every store has it");

    // Past a checkpoint.
    (0..20).for_each(|round| {
        store.alter_namespace("ns", |kept| _ = kept.insert("round".into(), round.to_string())).unwrap()
    });
    let namespaces = || open(&disk).unwrap().snapshot().unwrap().namespaces().clone();
    assert_eq!(namespaces()["ns"], properties(&[("owner", "billing"), ("round", "19")]));
    store.set_enabled(&name("ns:t"), false).unwrap();
    store.drop_table(&name("ns:t")).unwrap();
    store.drop_namespace("ns").unwrap();
    assert!(namespaces().keys().eq(["default"]));
}

#[test]
fn creates_loads_and_splits_obey_the_quotas() {
    let family = FamilyDescriptor { block_size: 100, ..FamilyDescriptor::new("d") };
    let (store, _, _) = store_with(TableDescriptor { max_file_size: 5000, ..TableDescriptor::new(vec![family]) }, &[]);
    let quotas = properties(&[(MAX_TABLES_QUOTA, "2"), (MAX_REGIONS_QUOTA, "5")]);
    store.alter_namespace("default", |kept| *kept = quotas).unwrap();
    let splits = |regions| (1..regions).map(row).collect();

    assert_refused(store.create_table(&name("u"), plain(), splits(5)), "would have 6 regions");
    let refused = store.begin_load(&name("u")).unwrap();
    assert_refused(refused.check_quota(5), "would have 6 regions");
    assert_refused(refused.commit(Commit { splits: splits(5), ..commit_of(vec![]) }), "would have 6 regions");
    store.create_table(&name("u"), plain(), splits(2)).unwrap();
    assert_refused(store.create_table(&name("v"), plain(), vec![]), "would have 3 tables");
    assert_refused(store.begin_load(&name("v")), "would have 3 tables");

    load(&store, &Vec::from_iter((0..2000).map(|number| OwnedCell::put(row(number), 1, "value"))));
    store.upkeep(&name("t")).unwrap();
    assert_eq!(table(&store, "t").splits().len(), 2);
    assert_refused(store.split(&name("t"), b"z"), "would have 6 regions");
}

#[test]
fn a_table_that_is_disabled_or_switched_off_refuses() {
    let (store, _, _) = store_with(plain(), &["m"]);
    let (name, write) = (name("t"), Mutation::new("a").put("d", "q", "2").clone());
    put(&store, "a", "1", None);
    assert_refused(store.drop_table(&name), "disable it first");
    let under_way = store.begin_load(&name).unwrap();
    store.set_enabled(&name, false).unwrap();
    assert_refused(finish_load(under_way, &[OwnedCell::put("b", 1, "")]), "is disabled");
    assert_refused(store.mutate(&name, &write), "is disabled");
    assert_refused(store.begin_load(&name), "is disabled");
    assert_refused(scan(&table(&store, "t"), Scan::default()), "is disabled");
    assert_refused(table(&store, "t").count(&RowRange::default(), &ReadOptions::default()), "is disabled");
    store.set_enabled(&name, true).unwrap();

    let flipped = Switch::ALL.map(|switch| (switch.name(), if switch == Switch::ReadOnly { "TRUE" } else { "false" }));
    alter(&store, |descriptor| descriptor.properties = properties(&flipped)).unwrap();
    assert_refused(store.mutate(&name, &write), "READONLY");
    assert_refused(store.split(&name, b"c"), "SPLIT_ENABLED => false");
    assert_refused(store.merge(&name, &RowRange::default()), "MERGE_ENABLED => false");
    assert_refused(alter(&store, |table| table.properties = properties(&[("READONLY", "1")])), "true or false");
    assert_refused(alter(&store, |table| table.families[0].min_versions = 2), "MIN_VERSIONS");
    assert_eq!(value(&store, "a").as_deref(), Some("1"));
}

#[test]
fn what_was_dropped_does_not_come_back_under_its_name() {
    let removals: [fn(&Store); 3] = [
        |store| store.truncate_table(&name("t"), true).unwrap(),
        |store| {
            store.set_enabled(&name("t"), false).and_then(|()| store.drop_table(&name("t"))).unwrap();
            store.create_table(&name("t"), plain(), vec![]).unwrap();
        },
        |store| {
            alter(store, |table| table.families = vec![FamilyDescriptor::new("e")]).unwrap();
            alter(store, |table| table.families.push(FamilyDescriptor::new("d"))).unwrap();
        },
    ];
    for remove in removals {
        let (store, disk, _) = store_with(plain(), &["b"]);
        // Its row keeps the log alive.
        store.create_table(&name("u"), plain(), vec![]).unwrap();
        load(&store, &[OwnedCell::put("a", 1, "in a file")]);
        let under_way = store.begin_load(&name("t")).unwrap();
        store.mutate(&name("u"), Mutation::new("a").put("d", "q", "stays")).unwrap();
        put(&store, "b", "in the log", None);

        remove(&store);
        assert_refused(finish_load(under_way, &[OwnedCell::put("c", 1, "")]), "the table changed");
        put(&store, "d", "new", None);
        store.upkeep(&name("t")).unwrap();
        let rows = |table_name| scan(&table(&open(&disk).unwrap(), table_name), Scan::default()).unwrap().len();
        assert_eq!((rows("t"), rows("u"), files_ending(&disk, ".hfile").len()), (1, 1, 0));
    }
}
