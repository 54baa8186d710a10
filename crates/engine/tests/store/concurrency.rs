//! Writers and readers at once on the real disk. Each has its own `Store`, so they share only what processes do.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use hbulk_engine::{Check, Compaction, Condition, Mutation, ReadOptions, RowRange, Scan, Store, StoreOptions};
use hbulk_fs::{FileSystem, LocalFs, LockMode};
use rayon::prelude::*;

use crate::support::{OwnedCell, TaggedLoad, finish_load, name, plain, put, row, scan, store_with, table};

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

#[test]
fn scans_see_whole_loads_and_whole_rows_while_files_come_and_go() {
    const ROWS: usize = 40;
    let temp = tempfile::tempdir().unwrap();
    let options = StoreOptions { memstore_size: 50_000, ..StoreOptions::default() };
    let open = || Store::open_or_create(Arc::new(LocalFs), temp.path()).unwrap().0.with_options(options.clone());
    let (name, done) = (name("t"), AtomicBool::new(false));
    open().create_table(&name, plain(), vec![row(10), row(20)]).unwrap();

    let load = || {
        for tag in 1..=100 {
            let cells: Vec<_> = (0..ROWS).map(|number| OwnedCell::put(row(number), tag, tag.to_string())).collect();
            finish_load(open().begin_load(&name).unwrap(), &cells).unwrap();
            open().upkeep(&name).unwrap();
        }
    };
    let until_done = |work: &dyn Fn(&Store, usize)| {
        let store = open();
        (0..).take_while(|_| !done.load(Ordering::Relaxed)).map(|round| work(&store, round)).count()
    };
    let write = |store: &Store, round: usize| {
        let value = round.to_string();
        store.mutate(&name, Mutation::new(row(round % ROWS)).put("d", "x", &value).put("d", "y", &value)).unwrap();
    };
    let reshape = |store: &Store, round: usize| match round % 3 {
        0 => store.split(&name, &row(30)).unwrap(),
        1 => store.compact(&name, Compaction::Major, &RowRange::default(), None).unwrap(),
        _ => store.merge(&name, &RowRange { start: row(20), stop: Vec::new() }).unwrap(),
    };
    let read = |store: &Store, _| {
        let table = table(store, "t");
        // Files are opened only now, when they may be gone from the newest commit.
        thread::sleep(std::time::Duration::from_millis(5));
        let cells = scan(&table, Scan::default()).unwrap();
        let values = |qualifier: &[u8]| {
            Vec::from_iter(cells.iter().filter(|cell| cell.qualifier == qualifier).map(|cell| &cell.value))
        };
        let loads = table.loads().unwrap().len();
        assert_eq!(values(b"q"), vec![&loads.to_string().into_bytes(); if loads == 0 { 0 } else { ROWS }]);
        assert_eq!(values(b"x"), values(b"y"));
    };
    thread::scope(|scope| {
        let others = [
            scope.spawn(|| until_done(&write)),
            scope.spawn(|| until_done(&reshape)),
            scope.spawn(|| until_done(&read)),
        ];
        let loaded = scope.spawn(load).join();
        done.store(true, Ordering::Relaxed);
        loaded.unwrap();
        assert!(others.into_iter().all(|other| other.join().unwrap() > 0));
    });
    let report = open().snapshot().unwrap().verify(None).unwrap();
    assert!(report.problems.is_empty() && report.strays.is_empty(), "{report:?}");
}

#[test]
fn increments_and_checks_are_atomic_across_threads_and_processes() {
    let temp = tempfile::tempdir().unwrap();
    let options = StoreOptions { memstore_size: 30_000, ..StoreOptions::default() };
    let open = || Store::open_or_create(Arc::new(LocalFs), temp.path()).unwrap().0.with_options(options.clone());
    let (name, stores) = (name("t"), [open(), open()]);
    stores[0].create_table(&name, plain(), Vec::new()).unwrap();
    let work = |store: &Store| -> Vec<_> {
        let round = |round: usize| {
            let check = Check { family: "d".into(), qualifier: b"owner".into(), condition: Condition::Absent };
            let has_won = store.check_and_mutate(&name, check, Mutation::new(row(round)).put("d", "owner", "me"));
            (store.increment(&name, b"counter", &[("d", b"n", 1)]).unwrap()[0], has_won.unwrap())
        };
        (0..40).map(round).collect()
    };
    let answers: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = stores.iter().cycle().take(8).map(|store| scope.spawn(|| work(store))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(BTreeSet::from_iter(answers.iter().map(|(count, _)| *count)), BTreeSet::from_iter(1..=320));
    assert_eq!(answers.iter().filter(|(_, has_won)| *has_won).count(), 40);
    assert_eq!(table(&open(), "t").count(&RowRange::default(), &ReadOptions::default()).unwrap(), 41);
}

#[test]
fn rayons_workers_can_write_through_flushes() {
    let (store, _, _) = store_with(plain(), &["r00500", "r01000"]);
    let store = store.with_options(StoreOptions {
        memstore_size: 20_000,
        threads: NonZeroUsize::new(2),
        ..StoreOptions::default()
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| {
        (0..1500).into_par_iter().with_max_len(1).for_each(|number| put(&store, row(number * 7 % 1500), "", None))
    });
    assert_eq!(table(&store, "t").count(&RowRange::default(), &ReadOptions::default()).unwrap(), 1500);
}
