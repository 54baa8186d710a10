//! Compaction, splits and garbage, and how they get along with loads.

use hbulk_engine::{
    Compaction, Delete, FamilyDescriptor, Mutation, ReadOptions, RowRange, Store, StoreOptions, TableDescriptor,
};
use hbulk_hfile::CellKind;

use crate::support::{
    OwnedCell, files_ending, finish_load, load, name, open, plain, put, raw_scan, replace, row, store_with, table,
    value,
};

fn flush(store: &Store) {
    store.flush(&name("t"), &RowRange::default()).unwrap();
}

fn compact(store: &Store, kind: Compaction) {
    store.compact(&name("t"), kind, &RowRange::default(), None).unwrap();
}

fn files(store: &Store) -> usize {
    table(store, "t").regions().unwrap().iter().map(|region| region.files).sum()
}

fn many(rows: usize, timestamp: i64) -> Vec<OwnedCell> {
    (0..rows).map(|number| OwnedCell::put(row(number), timestamp, [b'x'; 100])).collect()
}

#[test]
fn the_newest_three_loads_stay_apart_for_a_week() {
    let (store, _, clock) = store_with(plain(), &[]);
    let loads: Vec<_> = (1..=6).map(|day| load(&store, &many(3, day))).collect();
    store.upkeep(&name("t")).unwrap();
    assert_eq!((files(&store), table(&store, "t").held_loads()), (4, vec![loads[5], loads[4], loads[3]]));
    compact(&store, Compaction::Settled);
    assert_eq!(files(&store), 4);

    clock.skip_seconds(7 * 24 * 3600);
    store.upkeep(&name("t")).unwrap();
    assert_eq!((files(&store), table(&store, "t").held_loads()), (1, vec![]));

    let newest = load(&store, &many(3, 7));
    assert_eq!(table(&store, "t").held_loads(), [newest]);
    compact(&store, Compaction::Major);
    assert_eq!((files(&store), table(&store, "t").held_loads()), (1, vec![]));
    assert_eq!(raw_scan(&table(&store, "t")).unwrap(), many(3, 7));
}

#[test]
fn compaction_keeps_the_markers_that_cover_a_held_load() {
    let (store, _, _) = store_with(plain(), &[]);
    for (row, timestamp) in [("a", 50), ("b", 5)] {
        store.mutate(&name("t"), Mutation::new(row).delete(Delete::Row, Some(timestamp))).unwrap();
    }
    load(&store, &[OwnedCell::put("a", 10, "hidden"), OwnedCell::put("c", 10, "deleted later")]);
    store.mutate(&name("t"), Mutation::new("c").delete(Delete::Row, Some(10))).unwrap();
    flush(&store);
    compact(&store, Compaction::Settled);

    let markers = raw_scan(&table(&store, "t")).unwrap().into_iter().filter(|cell| cell.kind != CellKind::Put);
    assert_eq!(markers.map(|cell| cell.row).collect::<Vec<_>>(), [b"a", b"c"]);
    compact(&store, Compaction::Major);
    assert_eq!(files(&store), 0);
}

#[test]
fn a_load_acts_as_of_its_start_whatever_upkeep_does_meanwhile() {
    let (store, disk, _) = store_with(plain(), &["c"]);
    put(&store, "a", "earlier", Some(7));
    let load = store.begin_load(&name("t")).unwrap();

    let other = open(&disk).unwrap();
    put(&other, "b", "later", Some(7));
    other.mutate(&name("t"), Mutation::new("c").delete(Delete::Row, None)).unwrap();
    flush(&other);
    other.merge(&name("t"), &RowRange::default()).unwrap();
    compact(&other, Compaction::Major);
    other.split(&name("t"), b"b").unwrap();

    finish_load(load, &["a", "b", "c", "d"].map(|row| OwnedCell::put(row, 7, "loaded"))).unwrap();
    for _ in 0..2 {
        let values = ["a", "b", "c", "d"].map(|row| value(&store, row).unwrap_or_default());
        assert_eq!(values, ["loaded", "later", "", "loaded"]);
        compact(&store, Compaction::Major);
    }
    assert_eq!(files(&store), 2);
}

#[test]
fn puts_win_against_a_load_that_had_to_take_a_future_timestamp() {
    let (store, _, _) =
        store_with(TableDescriptor::new(vec![FamilyDescriptor { versions: 9, ..FamilyDescriptor::new("d") }]), &[]);
    load(&store, &[OwnedCell::put("a", 1 << 60, "future")]);
    let load = store.begin_load(&name("t")).unwrap();
    let cells = ["a", "b"].map(|row| OwnedCell::put(row, load.timestamp().unwrap(), "loaded"));
    put(&store, "b", "meanwhile", None);
    finish_load(load, &cells).unwrap();
    assert_eq!(["a", "b"].map(|row| value(&store, row).unwrap()), ["loaded", "meanwhile"]);
    ["1", "2"].into_iter().for_each(|value| put(&store, "a", value, None));
    let values: Vec<_> = raw_scan(&table(&store, "t")).unwrap().into_iter().map(|cell| cell.value).collect();
    assert_eq!(values[..4], ["2", "1", "loaded", "future"].map(Vec::from));
}

#[test]
fn a_table_that_cannot_be_compacted_holds_up_no_other() {
    let (store, disk, clock) = store_with(plain(), &[]);
    let store = store.with_options(StoreOptions { memstore_size: 2000, ..clock.options() });
    let write_to_a = || store.mutate(&name("a"), Mutation::new("a").put("d", "q", ""));
    store.create_table(&name("a"), plain(), vec![]).unwrap();
    write_to_a().and_then(|()| store.flush(&name("a"), &RowRange::default())).unwrap();
    replace(&disk, &files_ending(&disk, ".hfile")[0], b"damaged");
    for _ in 0..10 {
        write_to_a().unwrap();
        (0..2).for_each(|_| put(&store, "a", &"x".repeat(1000), None));
        flush(&store);
    }
    assert!(files(&store) < 3);
    assert!(store.upkeep(&name("a")).unwrap_err().to_string().contains("is damaged"));
}

#[test]
fn a_year_of_loads_and_puts_leaves_a_get_few_files_to_ask() {
    let (store, disk, clock) = store_with(plain(), &[]);
    load(&store, &many(40_000, 0));
    for day in 1..=365 {
        let rows = if day % 30 == 0 { 10_000 } else { 50 };
        load(&store, &many(rows, day));
        put(&store, row(0), "put", Some(day));
        clock.skip_seconds(24 * 3600);
        store.upkeep(&name("t")).unwrap();
        assert!(files(&store) <= 8, "{} files on day {day}", files(&store));
    }
    assert_eq!(files_ending(&disk, ".hfile").len(), files(&store));
    assert!(files_ending(&disk, "/manifest").len() <= 33 && files_ending(&disk, "/log").len() == 1);
    assert_eq!(table(&store, "t").count(&RowRange::default(), &ReadOptions::default()).unwrap(), 40_000);
    assert_eq!(table(&store, "t").loads().unwrap().len(), 366);
}

#[test]
fn a_large_region_is_split_without_copying_and_a_mostly_dead_file_is_rewritten() {
    let family = FamilyDescriptor { block_size: 1000, ..FamilyDescriptor::new("d") };
    let (store, disk, clock) =
        store_with(TableDescriptor { max_file_size: 50_000, ..TableDescriptor::new(vec![family]) }, &[]);
    load(&store, &many(4000, 1));
    let loaded = files_ending(&disk, ".hfile");
    store.upkeep(&name("t")).unwrap();
    let regions = table(&store, "t").regions().unwrap();
    assert!(regions.len() > 10 && regions.iter().all(|region| (15_000..=50_000).contains(&region.size)), "{regions:?}");
    assert_eq!(files_ending(&disk, ".hfile"), loaded);

    clock.skip_seconds(8 * 24 * 3600);
    let most = RowRange { start: Vec::new(), stop: regions[regions.len() - 2].range.start.clone() };
    store.compact(&name("t"), Compaction::Major, &most, None).unwrap();
    assert!(files_ending(&disk, ".hfile").contains(&loaded[0]));
    store.upkeep(&name("t")).unwrap();
    assert!(!files_ending(&disk, ".hfile").contains(&loaded[0]));
    assert_eq!(raw_scan(&table(&store, "t")).unwrap(), many(4000, 1));
}

#[test]
fn one_huge_row_is_not_split() {
    let (store, _, _) = store_with(TableDescriptor { max_file_size: 1, ..plain() }, &[]);
    put(&store, "a", &"x".repeat(1 << 20), None);
    flush(&store);
    assert_eq!((table(&store, "t").splits().len(), files(&store)), (0, 1));
}

#[test]
fn a_file_is_deleted_when_no_snapshot_names_it() {
    let (store, disk, _) = store_with(plain(), &[]);
    load(&store, &many(3, 1));
    let reader = table(&open(&disk).unwrap(), "t");
    // Enough commits for the reader's edit to be garbage but for the reader.
    for day in 2..40 {
        load(&store, &many(3, day));
        compact(&store, Compaction::Major);
        assert_eq!(files_ending(&disk, ".hfile").len(), 2);
    }
    assert!(files_ending(&disk, "/manifest").len() <= 35);
    assert_eq!(raw_scan(&reader).unwrap(), many(3, 1));
    drop(reader);
    store.upkeep(&name("t")).unwrap();
    assert_eq!(files_ending(&disk, ".hfile").len(), 1);
}
