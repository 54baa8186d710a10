//! Writers and readers at once on the real disk. Each has its own `Store`, so they share only what processes do.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use hbulk_engine::Store;
use hbulk_fs::{FileSystem, LocalFs, LockMode};

use crate::support::{TaggedLoad, name, table};

#[test]
fn one_of_many_creates_the_store() {
    let temp = tempfile::tempdir().unwrap();
    for round in 0..10 {
        let (dir, start) = (temp.path().join(format!("{round}/new/store")), Barrier::new(4));
        let create = || {
            start.wait();
            let (store, created) = Store::open_or_create(Arc::new(LocalFs), &dir).unwrap();
            store.begin_load(&name("t")).unwrap();
            created
        };
        let created = thread::scope(|scope| [(); 4].map(|()| scope.spawn(create)).map(|thread| thread.join().unwrap()));
        assert_eq!(created.iter().filter(|&&created| created).count(), 1);
    }
}

#[test]
fn readers_see_whole_loads_while_writers_race() {
    let temp = tempfile::tempdir().unwrap();
    let open = || Store::open_or_create(Arc::new(LocalFs), temp.path()).unwrap().0;
    let write = |table, first_tag| -> Vec<_> {
        let run = |tag| TaggedLoad { table, tag, regions: 6, files: 3 }.run(&open()).unwrap();
        (first_tag..first_tag + 12).map(run).collect()
    };
    let done = AtomicBool::new(false);
    let read = || {
        let (store, mut seen) = (open(), 0);
        while !done.load(Ordering::Relaxed) {
            let snapshot = store.snapshot().unwrap();
            let loads: usize = snapshot.tables().iter().map(|table| TaggedLoad::tags_in(table).unwrap().len()).sum();
            assert!(loads >= std::mem::replace(&mut seen, loads));
            let report = snapshot.verify(None).unwrap();
            assert!(report.problems.is_empty() && report.strays.is_empty(), "{report:?}");
        }
    };
    let ids: BTreeSet<_> = thread::scope(|scope| {
        scope.spawn(read);
        let writers = [("t", 0), ("t", 100), ("u", 200), ("ns:t", 300)];
        let ids = writers.map(|(table, tag)| scope.spawn(move || write(table, tag))).map(|writer| writer.join());
        done.store(true, Ordering::Relaxed);
        ids.into_iter().flat_map(Result::unwrap).collect()
    });
    assert_eq!(ids.len(), 48);
    assert_eq!(["t", "u", "ns:t"].map(|name| TaggedLoad::tags_in(&table(&open(), name)).unwrap().len()), [24, 12, 12]);
}

#[test]
fn readers_and_builds_do_not_wait_for_a_commit() {
    let temp = tempfile::tempdir().unwrap();
    let (store, _) = Store::open_or_create(Arc::new(LocalFs), temp.path()).unwrap();
    TaggedLoad { table: "t", tag: 1, regions: 2, files: 1 }.run(&store).unwrap();
    let load = store.begin_load(&name("t")).unwrap();
    let _store_lock = LocalFs.lock(&temp.path().join("hbulk-store"), LockMode::Exclusive).unwrap();

    let store = Store::open(Arc::new(LocalFs), temp.path()).unwrap();
    load.create_file().unwrap();
    assert!(store.try_begin_load(&name("t")).unwrap().is_none());
    assert_eq!(TaggedLoad::tags_in(&table(&store, "t")).unwrap(), [1]);
    assert!(store.snapshot().unwrap().verify(None).unwrap().problems.is_empty());
}
