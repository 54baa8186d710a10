//! A store that format version 1 wrote. It is never made again: every later release must read it as it is.

use std::path::Path;
use std::sync::Arc;

use hbulk_engine::{FamilyDescriptor, Store, TableDescriptor};
use hbulk_fs::{FileSystem, LocalFs, MemFs};
use hbulk_hfile::{BloomKind, CellKind, Compression, Encoding};

use crate::support::{DIR, OwnedCell, TaggedLoad, name, open, raw_scan, read, replace, table, walk};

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

#[test]
fn version_1_reads_and_takes_loads() {
    let (fixture, disk) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/store-v1"), MemFs::new());
    let store = open(&disk).unwrap();
    for path in walk(&LocalFs, &fixture) {
        let copy = Path::new(DIR).join(path.strip_prefix(&fixture).unwrap());
        match LocalFs.list(&path) {
            Ok(_) => disk.create_dir(&copy).unwrap(),
            Err(_) => replace(&disk, &copy, &read(&LocalFs, &path)),
        }
    }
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
