//! Damage is reported, and never read as data or as a shorter history.

use std::path::Path;

use hbulk_engine::{Error, Scan};
use hbulk_fs::{FileSystem, Loss, MemFs};

use crate::support::{
    DIR, TaggedLoad, files_ending, in_store, name, open, plain, put, raw_scan, read, replace, store_with, table, walk,
};

/// Enough for a checkpoint, and two edits after it.
const LOADS: i64 = 18;

fn filled_disk(loads: i64) -> MemFs {
    let disk = MemFs::new();
    for tag in 1..=loads {
        TaggedLoad { table: "t", tag, regions: 3, files: 2 }.run(&open(&disk).unwrap()).unwrap();
    }
    disk
}

/// Reads give all loads or an error, and opening or verifying names the file.
fn assert_reported(disk: &MemFs, loads: i64, path: &Path, what: &str) {
    let problem = match open(disk).unwrap().snapshot() {
        Ok(snapshot) => {
            match TaggedLoad::tags_in(&snapshot.table(&name("t")).unwrap()) {
                Ok(tags) => assert_eq!(tags, Vec::from_iter(1..=loads), "{what}"),
                Err(error) => assert!(error.is::<Error>(), "{what}: {error}"),
            }
            snapshot.verify(None).unwrap().problems.pop().unwrap_or_else(|| panic!("{what} went unnoticed"))
        }
        Err(error) => error,
    };
    assert!(problem.to_string().starts_with(&format!("{} is damaged", path.display())), "{what}: {problem}");
}

fn flip_bytes(loads: i64, file: &str, stride: usize) {
    let (disk, path) = (filled_disk(loads), in_store(file));
    let sound = read(&disk, &path);
    for at in (0..sound.len()).step_by(stride) {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        replace(&disk, &path, &bytes);
        assert_reported(&disk, loads, &path, &format!("a flip at {at} of {file}"));
    }
}

#[test]
fn a_flipped_byte_in_the_manifest() {
    flip_bytes(2, "commit-0000000001/manifest", 1);
    flip_bytes(2, "commit-0000000002/manifest", 1);
    flip_bytes(LOADS, "commit-0000000003/manifest", 13);
    flip_bytes(LOADS, "manifest-checkpoint", 13);
    flip_bytes(33, "manifest-checkpoint.old", 211);
}

#[test]
fn a_flipped_byte_in_a_store_file() {
    flip_bytes(2, "commit-0000000002/000000.hfile", 1);
}

#[test]
fn a_file_of_another_length() {
    for file in ["commit-0000000002/manifest", "commit-0000000002/000001.hfile"] {
        let (disk, path) = (filled_disk(2), in_store(file));
        let sound = read(&disk, &path);
        let longer = [&sound[..], &[0; 40]].concat();
        for len in (0..longer.len()).filter(|&len| len != sound.len()) {
            replace(&disk, &path, &longer[..len]);
            assert_reported(&disk, 2, &path, &format!("{len} bytes of {file}"));
        }
    }
}

#[test]
fn a_lost_edit_stops_readers_and_writers() {
    let disk = filled_disk(3);
    let lose_folder = disk.restart(Loss::Nothing);
    lose_folder.rename(&in_store("commit-0000000002"), Path::new("/gone")).unwrap();
    let swap = disk.restart(Loss::Nothing);
    replace(&swap, &in_store("commit-0000000003/manifest"), &read(&disk, &in_store("commit-0000000002/manifest")));
    disk.remove_file(&in_store("commit-0000000003/manifest")).unwrap();

    for (disk, commit) in [(lose_folder, 2), (swap, 3), (disk, 3)] {
        assert_reported(&disk, 3, &in_store(&format!("commit-000000000{commit}/manifest")), "a lost edit");
        let before = walk(&disk, Path::new(DIR));
        assert!(matches!(open(&disk).unwrap().begin_load(&name("t")), Err(Error::Damaged { .. })));
        assert_eq!(walk(&disk, Path::new(DIR)), before);
    }
}

#[test]
fn a_deleted_checkpoint_is_written_again() {
    // The second number is one at which the first edits are gone.
    for loads in [LOADS, 50] {
        let (disk, checkpoint) = (filled_disk(loads), in_store("manifest-checkpoint"));
        open(&disk).unwrap().alter_table(&name("t"), |_| Ok::<_, Error>(())).unwrap();
        assert_eq!(disk.list(&in_store("commit-0000000001")).unwrap().len(), if loads == LOADS { 3 } else { 2 });
        disk.remove_file(&checkpoint).unwrap();
        assert!(open(&disk).unwrap().snapshot().unwrap().verify(None).unwrap().problems.is_empty());
        TaggedLoad { table: "t", tag: loads + 1, regions: 3, files: 1 }.run(&open(&disk).unwrap()).unwrap();
        assert!(disk.open(&checkpoint).is_ok());
        assert_eq!(TaggedLoad::tags_in(&table(&open(&disk).unwrap(), "t")).unwrap(), Vec::from_iter(1..=loads + 1));
    }
}

#[test]
fn a_newer_format_is_refused_by_its_number() {
    let (disk, path) = (filled_disk(1), in_store("commit-0000000001/manifest"));
    let frame = [4, 0, 0, 0, 3, 0, 0, 0];
    replace(&disk, &path, &[&b"HBULKMAN"[..], &frame, &crc_fast::crc32_iscsi(&frame).to_le_bytes(), b"?"].concat());
    let store = open(&disk).unwrap();
    for error in [store.snapshot().unwrap_err(), store.begin_load(&name("u")).unwrap_err()] {
        assert!(matches!(error, Error::NewerFormat { found: 3, supported: 2, .. }), "{error}");
    }
}

#[test]
fn verify_lists_each_bad_file_of_the_tables_asked_for() {
    let disk = filled_disk(2);
    let store = open(&disk).unwrap();
    TaggedLoad { table: "u", tag: 1, regions: 3, files: 1 }.run(&store).unwrap();
    disk.remove_file(&in_store("commit-0000000001/000000.hfile")).unwrap();
    replace(&disk, &in_store("commit-0000000002/000001.hfile"), b"x");

    let snapshot = store.snapshot().unwrap();
    let counts = |table| snapshot.verify(table).map(|report| (report.files, report.cells, report.problems.len()));
    let (t, u, v) = (name("t"), name("u"), name("v"));
    assert_eq!(counts(None).unwrap(), (5, 9, 2));
    assert_eq!(counts(Some(&t)).unwrap(), (4, 6, 2));
    assert_eq!(counts(Some(&u)).unwrap(), (1, 3, 0));
    assert!(matches!(counts(Some(&v)), Err(Error::NoTable(_))));

    let mut scanner = table(&store, "t").scan(Scan::default());
    assert!(scanner.next_row().is_err());
    assert!(scanner.next_row().unwrap().is_none());
}

#[test]
fn a_flipped_byte_in_a_log() {
    let (store, disk, _) = store_with(plain(), &[]);
    for row in ["a", "b", "c", "d"] {
        put(&store, row, "value", Some(1));
        if row == "b" {
            // The start of a load closes the log.
            store.begin_load(&name("u")).unwrap();
        }
    }
    let (cells, logs) = (raw_scan(&table(&store, "t")).unwrap(), files_ending(&disk, "/log"));
    assert_eq!((cells.len(), logs.len()), (4, 2));
    for path in logs {
        let sound = read(&disk, &path);
        for at in 0..sound.len() {
            let mut bytes = sound.clone();
            // Zeros in the last mark are what a power cut leaves.
            bytes[at] ^= if bytes[at] == 1 << (at % 8) { 0xff } else { 1 << (at % 8) };
            replace(&disk, &path, &bytes);
            let problem = open(&disk).unwrap().snapshot().map_or_else(Some, |snapshot| {
                assert_eq!(raw_scan(&snapshot.table(&name("t")).unwrap()).unwrap(), cells, "at {at}");
                snapshot.verify(None).unwrap().problems.pop()
            });
            let problem = problem.unwrap_or_else(|| panic!("a flip at {at} of {} went unnoticed", path.display()));
            assert!(problem.to_string().starts_with(&format!("{} is damaged", path.display())), "{problem}");
        }
        disk.remove_file(&path).unwrap();
        assert!(open(&disk).unwrap().snapshot().unwrap_err().to_string().ends_with("log is damaged: it is missing"));
        replace(&disk, &path, &sound);
    }
}

#[test]
fn a_compaction_stops_at_damage_and_keeps_its_inputs() {
    let (disk, path) = (filled_disk(8), in_store("commit-0000000002/000000.hfile"));
    let sound = read(&disk, &path);
    replace(&disk, &path, &[&sound[..40], &[!sound[40]], &sound[41..]].concat());
    let error = open(&disk).unwrap().upkeep(&name("t")).unwrap_err();
    assert!(error.to_string().starts_with(&format!("{} is damaged", path.display())), "{error}");

    replace(&disk, &path, &sound);
    assert_eq!(TaggedLoad::tags_in(&table(&open(&disk).unwrap(), "t")).unwrap(), Vec::from_iter(1..=8));
}
