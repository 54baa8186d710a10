//! A store of each format version. They are never made again: every later release must read them as they are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_engine::{Compaction, FamilyDescriptor, KeepDeleted, Mutation, RowRange, Scan, Store, TableDescriptor};
use hbulk_fs::{FileSystem, LocalFs, MemFs};
use hbulk_hfile::{BloomKind, CellKind, Compression, Encoding};

use crate::support::{DIR, OwnedCell, TaggedLoad, name, open, raw_scan, read, replace, scan, table, walk};

fn descriptor() -> TableDescriptor {
    let family = FamilyDescriptor {
        compression: Compression::Snappy,
        encoding: Encoding::FastDiff,
        bloom: BloomKind::RowCol,
        block_size: 4096,
        versions: 3,
        ..FamilyDescriptor::new("d")
    };
    let mut descriptor = TableDescriptor::new(vec![family, FamilyDescriptor::new("e")]);
    descriptor.properties.insert("key".into(), "hash(id, 8) + id".into());
    descriptor
}

fn cells() -> [OwnedCell; 4] {
    [
        OwnedCell::put(*b"\0\"", 7, "first"),
        OwnedCell { kind: CellKind::DeleteColumn, ..OwnedCell::put("m", 9, "") },
        OwnedCell::put("m", 7, "hidden"),
        OwnedCell::put(*b"\xff\x80", 7, "last"),
    ]
}

/// Where a store is kept, and a copy of it that may change.
fn fixture(name: &str) -> (PathBuf, MemFs) {
    let (fixture, disk) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name), MemFs::new());
    open(&disk).unwrap();
    for path in walk(&LocalFs, &fixture) {
        let copy = Path::new(DIR).join(path.strip_prefix(&fixture).unwrap());
        match LocalFs.list(&path) {
            Ok(_) => disk.create_dir(&copy).unwrap(),
            Err(_) => replace(&disk, &copy, &read(&LocalFs, &path)),
        }
    }
    (fixture, disk)
}

#[test]
fn version_1_reads_and_takes_loads() {
    let (fixture, disk) = fixture("store-v1");
    let store = open(&disk).unwrap();
    for tag in 1..20 {
        TaggedLoad { table: "new", tag, regions: 2, files: 1 }.run(&store).unwrap();
    }

    for store in [Store::open(Arc::new(LocalFs), &fixture).unwrap(), open(&disk).unwrap()] {
        let old = table(&store, "ns:old");
        assert_eq!(*old.descriptor(), descriptor());
        assert_eq!((old.splits(), old.max_timestamp()), (vec![vec![1], vec![0xfe]], Some(9)));
        assert_eq!(raw_scan(&old).unwrap(), cells());
        assert_eq!(old.loads().unwrap()[1].1["loaded"], 1);
        let report = store.snapshot().unwrap().verify(Some(&name("ns:old"))).unwrap();
        assert!(report.files == 2 && report.problems.is_empty(), "{report:?}");
    }
}

#[test]
fn version_1_takes_writes_and_upkeep() {
    let (store, old) = (open(&fixture("store-v1").1).unwrap(), name("ns:old"));
    store.mutate(&old, Mutation::new(b"\xff\x80").put_at("d", "q", "tied and later", Some(7))).unwrap();
    store.merge(&old, &RowRange::default()).unwrap();
    store.compact(&old, Compaction::Major, &RowRange::default(), None).unwrap();
    let expected = [cells()[0].clone(), OwnedCell::put(*b"\xff\x80", 7, "tied and later")];
    assert_eq!(raw_scan(&table(&store, "ns:old")).unwrap(), expected);
    assert!(store.snapshot().unwrap().verify(None).unwrap().problems.is_empty());
}

/// It has every kind of change, a checkpoint, and a closed and an open log.
#[test]
fn version_2_reads_and_takes_writes() {
    let (fixture, disk) = fixture("store-v2");
    let copy = open(&disk).unwrap();
    copy.increment(&name("ns:t"), b"n", &[("e", b"q", 0)]).unwrap();
    copy.flush(&name("ns:t"), &RowRange::default()).unwrap();

    for store in [Store::open(Arc::new(LocalFs), &fixture).unwrap(), copy] {
        let (snapshot, t) = (store.snapshot().unwrap(), table(&store, "ns:t"));
        assert!(
            snapshot.namespaces().keys().eq(["default", "ns"]) && snapshot.namespaces()["ns"]["owner"] == "billing"
        );
        assert!(snapshot.tables().iter().map(|table| table.is_enabled()).eq([false, true]));
        let family = FamilyDescriptor {
            versions: 3,
            min_versions: 1,
            ttl: Some(2_000_000_000),
            keep_deleted: KeepDeleted::Ttl,
            block_cache: false,
            in_memory: true,
            mob: true,
            properties: [("REPLICATION_SCOPE".into(), "1".into())].into(),
            ..FamilyDescriptor::new("d")
        };
        assert_eq!((t.descriptor().family("d"), t.splits()), (Some(&family), vec![b"c".to_vec()]));
        let cells = scan(&t, Scan::default()).unwrap().into_iter().map(|cell| (cell.row, cell.value));
        let expected =
            [("a", "flushed"), ("c", "closed log"), ("k", "k"), ("k", "open log"), ("n", "\0\0\0\0\0\0\0\x05")];
        assert_eq!(Vec::from_iter(cells), expected.map(|(row, value)| (row.into(), value.into())));
        assert!(t.loads().unwrap().iter().map(|(_, record)| record["method"].as_str()).eq([Some("put"), None]));
        assert!(snapshot.verify(None).unwrap().problems.is_empty());
    }
}
