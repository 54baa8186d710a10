//! What each attribute of a family does. `interop/` holds the same rules against HBase itself.

use hbulk_engine::{
    Compaction, Delete, FamilyDescriptor, KeepDeleted, Mutation, ReadOptions, RowRange, Scan, Store, StoreOptions,
    TableDescriptor,
};
use hbulk_fs::FileSystem;
use hbulk_hfile::{BloomKind, Compression, Encoding, Reader};

use crate::support::{OwnedCell, files_ending, load, name, put, raw_scan, row, scan, store_with, table};

fn family(change: impl FnOnce(&mut FamilyDescriptor)) -> TableDescriptor {
    let mut family = FamilyDescriptor::new("d");
    change(&mut family);
    TableDescriptor::new(vec![family])
}

fn compact(store: &Store) {
    store.flush(&name("t"), &RowRange::default()).unwrap();
    store.compact(&name("t"), Compaction::Major, &RowRange::default(), None).unwrap();
}

fn values(store: &Store, options: ReadOptions) -> Vec<String> {
    let cells = scan(&table(store, "t"), Scan { options: ReadOptions { versions: 9, ..options }, ..Scan::default() });
    cells.unwrap().into_iter().map(|cell| String::from_utf8(cell.value).unwrap()).collect()
}

#[test]
fn cells_expire_but_for_the_minimum_of_versions() {
    for (min_versions, left) in [(0, &[][..]), (2, &["3", "2"])] {
        let settings =
            family(|family| (family.versions, family.min_versions, family.ttl) = (5, min_versions, Some(60)));
        let (store, disk, clock) = store_with(settings, &[]);
        ["1", "2", "3"].into_iter().for_each(|value| put(&store, "a", value, None));
        compact(&store);
        assert_eq!(values(&store, ReadOptions::default()), ["3", "2", "1"]);

        clock.skip_seconds(60);
        assert_eq!(values(&store, ReadOptions::default()), left);
        let rows = table(&store, "t").count(&RowRange::default(), &ReadOptions::default()).unwrap();
        store.upkeep(&name("t")).unwrap();
        assert_eq!([rows as usize, files_ending(&disk, ".hfile").len()], [left.len() / 2; 2]);
    }
}

#[test]
fn deleted_cells_are_kept_for_reads_of_the_past() {
    for (keep_deleted, at_first, later) in
        [(KeepDeleted::False, 0, 0), (KeepDeleted::True, 2, 2), (KeepDeleted::Ttl, 2, 0)]
    {
        let settings =
            family(|family| (family.keep_deleted, family.min_versions, family.ttl) = (keep_deleted, 1, Some(60)));
        let (store, _, clock) = store_with(settings, &[]);
        put(&store, "a", "old", None);
        let before_the_delete = ReadOptions { time_range: 0..clock.now(), ..ReadOptions::default() };
        store.mutate(&name("t"), Mutation::new("a").delete(Delete::Row, None)).unwrap();
        compact(&store);
        assert!(values(&store, ReadOptions::default()).is_empty());
        assert_eq!(values(&store, before_the_delete).len(), at_first / 2);
        assert_eq!(raw_scan(&table(&store, "t")).unwrap().len(), at_first);

        clock.skip_seconds(60);
        compact(&store);
        assert_eq!(raw_scan(&table(&store, "t")).unwrap().len(), later, "{keep_deleted:?}");
    }
}

#[test]
fn flushes_and_compactions_write_the_familys_format() {
    let (store, disk, _) = store_with(family(|_| {}), &[]);
    load(&store, &Vec::from_iter((0..1000).map(|number| OwnedCell::put(row(number), 1, [b'x'; 100]))));
    let format = (Compression::Zstd, Encoding::Prefix, BloomKind::RowCol);
    let change = |table: &mut TableDescriptor| {
        let family = &mut table.families[0];
        ((family.compression, family.encoding, family.bloom), family.block_size) = (format, 1000);
        Ok::<_, hbulk_engine::Error>(())
    };
    store.alter_table(&name("t"), change).unwrap();
    compact(&store);
    put(&store, "z", "", None);
    store.flush(&name("t"), &RowRange::default()).unwrap();

    let readers: Vec<_> =
        files_ending(&disk, ".hfile").iter().map(|path| Reader::open(disk.open(path).unwrap()).unwrap()).collect();
    assert!(
        readers
            .iter()
            .map(|reader| (reader.info().compression, reader.info().encoding, reader.info().bloom))
            .eq([format; 2])
    );
    assert!(readers[0].sample_rows(1000).unwrap().len() > 100);
}

/// The blocks that gets of some rows have to read.
fn block_reads(store: &Store, rows: impl Iterator<Item = Vec<u8>>) -> u64 {
    let before = store.cache_stats().misses;
    table(store, "t").get_many(&rows.collect::<Vec<_>>(), &ReadOptions::default()).unwrap();
    store.cache_stats().misses - before
}

fn filled(change: impl FnOnce(&mut FamilyDescriptor)) -> Store {
    let (store, _, clock) = store_with(
        family(|family| {
            family.block_size = 4096;
            change(family)
        }),
        &[],
    );
    load(&store, &Vec::from_iter((0..20_000).map(|number| OwnedCell::put(row(2 * number), 1, [b'x'; 200]))));
    store.with_options(StoreOptions { block_cache_size: 1 << 20, ..clock.options() })
}

#[test]
fn a_bloom_filter_spares_a_miss_its_block() {
    let misses = || (0..400).map(|number| row(100 * number + 1));
    assert!(block_reads(&filled(|_| {}), misses()) < 20);
    assert!(block_reads(&filled(|family| family.bloom = BloomKind::None), misses()) >= 400);
}

#[test]
fn a_big_scan_leaves_the_hot_blocks_in_the_cache() {
    let hot = || (0..20).map(|number| row(1000 * number + 10));
    let store = filled(|_| {});
    let blocks = block_reads(&store, hot());
    assert!(blocks >= 20 && block_reads(&store, hot()) == 0);
    assert_eq!(scan(&table(&store, "t"), Scan::default()).unwrap().len(), 20_000);
    assert!(store.cache_stats().evictions > 0);
    assert_eq!(block_reads(&store, hot()), 0);

    let uncached = filled(|family| family.block_cache = false);
    assert_eq!([(); 2].map(|()| block_reads(&uncached, hot())), [blocks; 2]);
    let in_memory = filled(|family| family.in_memory = true);
    block_reads(&in_memory, hot());
    assert!(in_memory.cache_stats().in_memory_bytes > 20 * 3000);
}
