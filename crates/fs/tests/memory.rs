//! The in-memory disk answers as the local one does, and loses what a real disk may lose.
#![cfg(test)]

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use hbulk_fs::{Fault, FileSystem, LocalFs, LockMode, Loss, MemFs, Result};

fn path(text: &str) -> &Path {
    Path::new(text)
}

fn read(fs: &dyn FileSystem, path: &Path) -> Result<Vec<u8>> {
    let file = fs.open(path)?;
    Ok(file.read_at(0, file.size() as usize)?.into_owned())
}

fn names(fs: &dyn FileSystem, dir: &Path) -> Result<String> {
    Ok(fs.list(dir)?.iter().map(|entry| entry.path.file_name().unwrap().to_str().unwrap()).collect())
}

#[test]
fn random_calls_answer_as_on_the_local_disk() {
    for seed in 0..30 {
        let local = tempfile::tempdir().unwrap();
        let play = |fs: &dyn FileSystem, root: &Path| -> Vec<Option<String>> {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut call = || {
                let mut pick = || root.join(rng.choice(["a", "b", "c", "a/x", "b/x"]).unwrap());
                let (one, other) = (pick(), pick());
                match rng.u8(..8) {
                    0 => fs.create(&one)?.append(b"new")?,
                    1 => fs.open_append(&one)?.append(b"more")?,
                    2 => fs.create_dir(&one)?,
                    3 if !other.starts_with(&one) => fs.rename(&one, &other)?,
                    4 => fs.remove_file(&one)?,
                    5 => fs.remove_dir(&one)?,
                    6 if fs.list(&one).is_err() => return Ok(String::from_utf8(read(fs, &one)?).unwrap()),
                    _ => return names(fs, &one),
                }
                names(fs, root)
            };
            (0..200).map(|_| call().ok()).collect()
        };
        assert_eq!(play(&MemFs::new(), path("/")), play(&LocalFs, local.path()), "seed {seed}");
    }
}

#[test]
fn a_power_cut_keeps_synced_bytes_and_tears_the_rest() {
    let fs = MemFs::new();
    let mut file = fs.create(path("f")).unwrap();
    fs.sync_dir(path("")).unwrap();
    file.append(&[1; 100]).unwrap();
    file.sync().unwrap();
    file.append(&[2; 100]).unwrap();

    assert_eq!(read(&fs.restart(Loss::Everything), path("f")).unwrap(), [1; 100]);
    let killed = fs.restart(Loss::Nothing);
    assert_eq!(read(&killed, path("f")).unwrap().len(), 200);
    assert_eq!(read(&killed.restart(Loss::Everything), path("f")).unwrap(), [1; 100]);

    let outcomes: Vec<_> = (0..50).map(|seed| read(&fs.restart(Loss::Seeded(seed)), path("f")).unwrap()).collect();
    assert!(outcomes.iter().all(|bytes| bytes[..100] == [1; 100]));
    assert!(outcomes.iter().any(|bytes| bytes[100..] == [2; 100]), "never whole");
    assert!(outcomes.iter().any(|bytes| bytes.len() < 200), "never short");
    assert!(outcomes.iter().any(|bytes| bytes.windows(2).any(|pair| pair == [0, 2])), "never a hole");
}

#[test]
fn unsynced_names_survive_in_any_order_and_renames_whole() {
    let fs = MemFs::new();
    fs.create(path("a")).unwrap();
    fs.sync_dir(path("")).unwrap();
    fs.rename(path("a"), path("b")).unwrap();
    fs.rename(path("b"), path("c")).unwrap();
    fs.create(path("x")).unwrap();
    let outcomes: BTreeSet<_> = (0..99).map(|seed| names(&fs.restart(Loss::Seeded(seed)), path("")).unwrap()).collect();
    assert_eq!(Vec::from_iter(outcomes), ["a", "ax", "b", "bx", "c", "cx"]);
}

#[test]
fn syncing_a_folder_does_not_save_its_own_name() {
    let fs = MemFs::new();
    fs.create_dir(path("d")).unwrap();
    fs.create(path("d/f")).unwrap();
    fs.sync_dir(path("d")).unwrap();
    assert_eq!(names(&fs.restart(Loss::Everything), path("")).unwrap(), "");
    fs.sync_dir(path("d/..")).unwrap();
    assert_eq!(names(&fs.restart(Loss::Everything), path("d")).unwrap(), "f");
}

#[test]
fn a_failed_sync_is_not_mended_by_the_next() {
    let fs = MemFs::new();
    let mut file = fs.create(path("f")).unwrap();
    fs.sync_dir(path("")).unwrap();
    file.append(b"ab").unwrap();
    fs.inject(fs.steps(), Fault::Error);
    assert!(file.sync().is_err());
    file.append(b"cd").unwrap();
    file.sync().unwrap();
    assert_eq!(read(&fs, path("f")).unwrap(), b"abcd");
    assert_eq!(read(&fs.restart(Loss::Everything), path("f")).unwrap(), b"\0\0cd");
}

#[test]
fn faults_strike_at_their_step() {
    for (fault, left) in [(Fault::Crash, "a"), (Fault::Error, "ac"), (Fault::ErrorAfterEffect, "abc")] {
        let fs = MemFs::new();
        fs.inject(1, fault);
        let done = ["a", "b", "c"].map(|name| fs.create(path(name)).is_ok());
        assert_eq!(done, [true, false, fault != Fault::Crash]);
        assert_eq!(names(&fs.restart(Loss::Nothing), path("")).unwrap(), left);
    }
}

#[test]
fn a_full_disk_takes_nothing_new_until_it_is_healed() {
    let fs = MemFs::new();
    let (mut file, mut bulk) = (fs.create(path("a")).unwrap(), fs.create_bulk(path("b")).unwrap());
    fs.inject(fs.steps() + 1, Fault::Full);
    file.append(b"12").unwrap();
    let refused = [file.append(b"3456"), file.append(b"7"), fs.create(path("c")).map(drop), fs.create_dir(path("d"))];
    assert_eq!(refused.map(|outcome| outcome.unwrap_err().kind()), [ErrorKind::StorageFull; 4]);

    file.sync().unwrap();
    bulk.sync().unwrap();
    fs.remove_file(path("b")).unwrap();
    fs.rename(path("a"), path("e")).unwrap();
    fs.sync_dir(path("")).unwrap();
    assert_eq!(read(&fs.restart(Loss::Everything), path("e")).unwrap(), b"1234");

    fs.heal();
    file.append(b"8").unwrap();
    fs.create(path("c")).unwrap();
    assert_eq!((names(&fs, path("")).unwrap(), read(&fs, path("e")).unwrap()), ("ce".into(), b"12348".into()));
}

#[test]
fn an_ignored_sync_saves_nothing() {
    let fs = MemFs::new();
    fs.ignore_syncs(|number, _| number == 1);
    for name in ["a", "b"] {
        fs.create(path(name)).unwrap();
        fs.sync_dir(path("/")).unwrap();
    }
    assert_eq!(fs.syncs(), [path("/"), path("/")]);
    assert_eq!(names(&fs.restart(Loss::Everything), path("/")).unwrap(), "a");
}

#[test]
fn locks_exclude_and_die_with_a_crash() {
    let fs = MemFs::new();
    fs.create(path("l")).unwrap();
    let is_free = |fs: &MemFs, mode| fs.try_lock(path("l"), mode).unwrap().is_some();
    let shared = fs.lock(path("l"), LockMode::Shared).unwrap();
    assert!(is_free(&fs, LockMode::Shared) && !is_free(&fs, LockMode::Exclusive));
    assert!(is_free(&fs.restart(Loss::Nothing), LockMode::Exclusive));
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| fs.lock(path("l"), LockMode::Exclusive).unwrap());
        drop(shared);
        let _exclusive = waiter.join().unwrap();
        assert!(!is_free(&fs, LockMode::Shared));
    });
}

#[test]
fn a_read_only_disk_refuses_changes() {
    let fs = MemFs::new();
    fs.make_read_only();
    assert_eq!(fs.create_dir(path("d")).unwrap_err().kind(), ErrorKind::ReadOnlyFilesystem);
}
