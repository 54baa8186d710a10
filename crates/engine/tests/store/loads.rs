//! Opening stores, what a load takes and refuses, and how little a read touches.

use std::path::Path;
use std::sync::Arc;

use hbulk_engine::{Commit, Error, FamilyDescriptor, Load, LoadId, NewFile, ReadOptions, RowRange, Store};
use hbulk_fs::{Fault, FileSystem, Loss, MemFs};
use hbulk_hfile::{Compression, WriterOptions};

use crate::support::{
    DIR, OwnedCell, TaggedLoad, commit_of, in_store, name, open, raw_scan, read, row, table, walk, write_file,
};

const SMALL: TaggedLoad = TaggedLoad { table: "t", tag: 1, regions: 3, files: 3 };

fn one_file(load: &Load) -> NewFile {
    write_file(load, &[OwnedCell::put("r", 5, "v")], &WriterOptions::default()).unwrap()
}

fn load_rows(store: &Store, rows: impl Iterator<Item = usize>, splits: Vec<Vec<u8>>) {
    let load = store.begin_load(&name("t")).unwrap();
    let cells: Vec<_> = rows.map(|number| OwnedCell::put(row(number), 1, "value")).collect();
    let options = WriterOptions { block_size: 1024, ..WriterOptions::default() };
    let files = vec![write_file(&load, &cells, &options).unwrap()];
    load.commit(Commit { splits, ..commit_of(files) }).unwrap();
}

#[test]
fn a_store_is_made_only_in_an_empty_folder() {
    let fs: Arc<dyn FileSystem> = Arc::new(MemFs::new());
    assert!(matches!(Store::open(fs.clone(), "x/y"), Err(Error::NoStore(_))));
    assert!(fs.list(Path::new("")).unwrap().is_empty());
    assert!(Store::open_or_create(fs.clone(), "x/y").unwrap().1);
    assert!(!Store::open_or_create(fs.clone(), "x/y").unwrap().1);
    assert!(Store::open(fs.clone(), "x/y").unwrap().snapshot().unwrap().tables().is_empty());
    assert!(matches!(Store::open(fs.clone(), "x"), Err(Error::NoStore(_))));
    assert!(matches!(Store::open_or_create(fs.clone(), "x"), Err(Error::NotEmpty(_))));
    assert!(matches!(Store::open_or_create(fs, "x/y/hbulk-store"), Err(Error::Io(_))));
}

#[test]
fn a_later_load_adds_families_and_replaces_properties() {
    let store = open(&MemFs::new()).unwrap();
    assert_eq!(SMALL.run(&store).unwrap(), LoadId(1));
    let load = store.begin_load(&name("default:t")).unwrap();
    assert_eq!(load.table().unwrap().max_timestamp(), Some(1));
    let mut commit = Commit { record: serde_json::json!({ "inputs": ["a.csv"] }), ..commit_of(vec![one_file(&load)]) };
    commit.descriptor.families.push(FamilyDescriptor::new("e"));
    commit.descriptor.properties.insert("key".into(), "id".into());
    assert_eq!(load.commit(commit.clone()).unwrap(), LoadId(2));

    let table = table(&store, "t");
    assert_eq!(*table.descriptor(), commit.descriptor);
    assert_eq!((table.splits(), table.max_timestamp()), (vec![row(1), row(2)], Some(5)));
    assert_eq!(table.loads().unwrap(), [(LoadId(1), 1.into()), (LoadId(2), commit.record)]);
}

#[test]
fn a_bad_commit_is_refused_and_leaves_nothing() {
    type Spoil = fn(&Load, &mut Commit);
    let cases: [(&str, &str, Spoil); 12] = [
        ("t", "drop or alter the family d", |_, commit| commit.descriptor.families[0].versions = 2),
        ("t", "drop or alter the family d", |_, commit| commit.descriptor.families[0].name = "e".into()),
        ("u", "needs a family", |_, commit| commit.descriptor.families.clear()),
        ("u", "cannot name a column family", |_, commit| commit.descriptor.families[0].name = "a:b".into()),
        ("u", "family d is given twice", |_, commit| commit.descriptor.families.push(FamilyDescriptor::new("d"))),
        ("u", "VERSIONS must be at least 1", |_, commit| commit.descriptor.families[0].versions = 0),
        ("u", "split keys", |_, commit| commit.splits = vec![row(1), row(1)]),
        ("u", "split keys", |_, commit| commit.splits = vec![Vec::new()]),
        ("t", "no family x", |_, commit| commit.files[0].family = "x".into()),
        ("t", "hfile is given twice", |_, commit| commit.files.push(commit.files[0].clone())),
        ("t", "its summary says 7", |_, commit| commit.files[0].summary.size = 7),
        ("t", "was not synced", |load, commit| {
            let (id, mut file) = load.create_file().unwrap();
            file.sync().and_then(|()| file.append(b"late")).and_then(|()| file.flush()).unwrap();
            commit.files[0].id = id;
        }),
    ];
    let disk = MemFs::new();
    let store = open(&disk).unwrap();
    SMALL.run(&store).unwrap();
    drop(store.begin_load(&name("u")));
    let before = walk(&disk, Path::new(DIR));
    for (table, message, spoil) in cases {
        let load = store.begin_load(&name(table)).unwrap();
        let mut commit = commit_of(vec![one_file(&load)]);
        spoil(&load, &mut commit);
        let error = load.commit(commit).unwrap_err();
        assert!(matches!(error, Error::Refused { .. }) && error.to_string().contains(message), "{message}: {error}");
        assert_eq!(walk(&disk, Path::new(DIR)), before);
    }
}

#[test]
fn a_file_takes_no_write_after_a_failure_or_the_commit() {
    let disk = MemFs::new();
    let load = open(&disk).unwrap().begin_load(&name("t")).unwrap();
    let model = one_file(&load);
    let source = load.open_file(model.id).unwrap();
    let bytes = source.read_at(0, source.size() as usize).unwrap();

    let (_, mut failed) = load.create_file().unwrap();
    disk.inject(disk.steps() + 1, Fault::Error);
    assert!(failed.sync().is_err() && failed.sync().is_err());

    let (id, mut copy) = load.create_file().unwrap();
    bytes.chunks(1000).try_for_each(|piece| copy.append(piece)).and_then(|()| copy.sync()).unwrap();
    let empty = write_file(&load, &[], &WriterOptions::default()).unwrap();
    let verified = load.verify_file(id, "d").unwrap();
    assert_eq!(verified.summary, model.summary);
    assert!(load.verify_file(id, "e").unwrap_err().to_string().contains("of family d, not e"));
    load.commit(commit_of(vec![verified, empty])).unwrap();

    assert!(copy.append(b"late").is_err());
    let kept = ["000002.hfile", "manifest"].map(|file| in_store("commit-0000000001").join(file));
    assert_eq!(walk(&disk, &in_store("commit-0000000001")), kept);
    assert_eq!(read(&disk, &kept[0]), *bytes);
    assert_eq!(raw_scan(&table(&open(&disk).unwrap(), "t")).unwrap(), [OwnedCell::put("r", 5, "v")]);
}

#[test]
fn verify_holds_a_file_against_its_summary() {
    let store = open(&MemFs::new()).unwrap();
    let load = store.begin_load(&name("t")).unwrap();
    let mut file = one_file(&load);
    file.summary.max_timestamp += 1;
    load.commit(commit_of(vec![file])).unwrap();
    let problems = store.snapshot().unwrap().verify(None).unwrap().problems;
    assert!(problems[0].to_string().contains("not those in the manifest"), "{problems:?}");
}

#[test]
fn between_files_of_one_size_the_later_written_wins() {
    let store = open(&MemFs::new()).unwrap();
    let load = store.begin_load(&name("t")).unwrap();
    let files = [2, 3, 1].map(|time| {
        let options =
            WriterOptions { compression: Compression::None, bulk_load_time: Some(time), ..Default::default() };
        write_file(&load, &[OwnedCell::put("r", 5, time.to_string())], &options).unwrap()
    });
    load.commit(commit_of(files.into())).unwrap();
    assert_eq!(raw_scan(&table(&store, "t")).unwrap(), [OwnedCell::put("r", 5, "3")]);
}

#[test]
fn only_a_dead_loads_folders_are_strays() {
    let disk = MemFs::new();
    let store = open(&disk).unwrap();
    let load = store.begin_load(&name("t")).unwrap();
    let file = one_file(&load);
    disk.create_dir(&load.scratch_dir().join("runs")).unwrap();
    disk.create(&load.scratch_dir().join("runs/1")).unwrap();
    disk.create(&in_store("notes.txt")).unwrap();
    let killed = disk.restart(Loss::Nothing);
    let strays = |disk: &MemFs| open(disk).unwrap().snapshot().unwrap().verify(None).unwrap().strays.len();

    assert!(store.try_begin_load(&name("t")).unwrap().is_none());
    drop(store.try_begin_load(&name("u")).unwrap().unwrap());
    assert_eq!(strays(&disk), 0);
    load.commit(commit_of(vec![file])).unwrap();
    assert!(store.try_begin_load(&name("t")).unwrap().is_some());

    assert_eq!(strays(&killed), 2);
    drop(open(&killed).unwrap().begin_load(&name("u")).unwrap());
    assert_eq!(strays(&killed), 0);
    assert!(killed.open(&in_store("notes.txt")).is_ok());
}

#[test]
fn a_load_whose_lock_file_was_deleted_cannot_commit_over_another() {
    let disk = MemFs::new();
    let store = open(&disk).unwrap();
    let first = store.begin_load(&name("t")).unwrap();
    let file = one_file(&first);
    let paths = walk(&disk, Path::new(DIR));
    disk.remove_file(paths.iter().find(|path| path.extension().is_some_and(|end| end == "lock")).unwrap()).unwrap();
    SMALL.run(&store).unwrap();
    assert!(first.commit(commit_of(vec![file])).unwrap_err().to_string().contains("the table changed"));
    assert_eq!(TaggedLoad::tags_in(&table(&store, "t")).unwrap(), [1]);
}

#[test]
fn a_read_only_disk_can_be_read_and_verified() {
    let disk = MemFs::new();
    SMALL.run(&open(&disk).unwrap()).unwrap();
    let _unfinished = open(&disk).unwrap().begin_load(&name("t")).unwrap();
    let disk = disk.restart(Loss::Nothing);
    disk.make_read_only();
    let store = Store::open(Arc::new(disk), DIR).unwrap();
    assert_eq!(TaggedLoad::tags_in(&table(&store, "t")).unwrap(), [1]);
    let report = store.snapshot().unwrap().verify(None).unwrap();
    assert_eq!((report.files, report.problems.len(), report.strays.len()), (3, 0, 2));
    assert!(matches!(store.begin_load(&name("t")), Err(Error::Io(_))));
}

#[test]
fn opening_and_one_get_cost_the_same_io_at_any_number_of_regions() {
    let steps = [2, 1000].map(|regions| {
        let disk = MemFs::new();
        TaggedLoad { regions, files: regions, ..SMALL }.run(&open(&disk).unwrap()).unwrap();
        let before = disk.steps();
        assert!(table(&open(&disk).unwrap(), "t").get(&row(1), &ReadOptions::default()).unwrap().is_some());
        disk.steps() - before
    });
    assert_eq!(steps[0], steps[1]);
}

#[test]
fn bloom_filters_spare_gets_and_probes_of_missing_rows() {
    let disk = MemFs::new();
    let store = open(&disk).unwrap();
    load_rows(&store, (0..20_000).step_by(2), vec![row(5000)]);
    let table = table(&store, "t");
    let (before, missing) = (disk.steps(), || (1..20_000).step_by(2).map(row));
    assert!(missing().all(|row| table.get(&row, &ReadOptions::default()).unwrap().is_none()));
    assert!(disk.steps() - before < 200, "{} reads", disk.steps() - before);

    let mut probe = table.probe("d");
    assert!(missing().filter(|row| probe.may_contain(row).unwrap()).count() < 200);
    assert!(!table.probe("e").may_contain(&row(2)).unwrap());
}

#[test]
fn partitions_are_even() {
    let store = open(&MemFs::new()).unwrap();
    load_rows(&store, 0..40_000, vec![row(100), row(30_000)]);
    load_rows(&store, (0..40_000).step_by(9), Vec::new());
    let table = table(&store, "t");
    for (range, rows) in [(RowRange::default(), 40_000), (RowRange { start: row(1000), stop: row(9000) }, 8000)] {
        let counts: Vec<_> = table
            .partition(&range, 8)
            .unwrap()
            .iter()
            .map(|piece| table.count(piece, &Default::default()).unwrap())
            .collect();
        assert_eq!(counts.iter().sum::<u64>(), rows);
        assert!(counts.iter().all(|&count| count < rows / 5), "{counts:?}");
    }
}

#[test]
fn a_file_with_tags_is_refused() {
    let load = open(&MemFs::new()).unwrap().begin_load(&name("t")).unwrap();
    let (id, mut file) = load.create_file().unwrap();
    // One cell with a TTL of its own, from HBase 2.6's StoreFileWriter.
    file.append(include_bytes!("../data/ttl-tag.hfile")).and_then(|()| file.sync()).unwrap();
    let error = load.verify_file(id, "d").unwrap_err();
    assert!(error.to_string().contains("has cells with tags"), "{error}");
}
