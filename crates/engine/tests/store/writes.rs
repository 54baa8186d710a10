//! Each kind of write, the clock, the limits, the buffer and the memstores' budget.

use std::cmp::Ordering;
use std::sync::Arc;
use std::thread;

use hbulk_engine::{
    BufferedWriter, Check, Condition, Delete, Error, FamilyDescriptor, Mutation, ReadOptions, RowRange, StoreOptions,
    TableDescriptor,
};
use hbulk_fs::{Fault, FileSystem, LockMode, Loss};

use crate::support::{files_ending, in_store, name, open, plain, put, raw_scan, row, store_with, table, value};

fn versioned() -> TableDescriptor {
    TableDescriptor::new(vec![
        FamilyDescriptor { versions: 5, ..FamilyDescriptor::new("d") },
        FamilyDescriptor::new("e"),
    ])
}

fn rows_in(store: &hbulk_engine::Store) -> u64 {
    table(store, "t").count(&RowRange::default(), &ReadOptions::default()).unwrap()
}

#[test]
fn writes_of_one_millisecond_act_in_order() {
    let (_, disk, _) = store_with(versioned(), &[]);
    let frozen = StoreOptions { clock: Arc::new(|| 5000), ..StoreOptions::default() };
    let new_process = || open(&disk).unwrap().with_options(frozen.clone());
    let delete_row = |row| Mutation::new(row).delete(Delete::Row, None).clone();
    for round in ["1", "2", "3"] {
        put(&new_process(), "a", round, None);
        assert_eq!(value(&new_process(), "a").as_deref(), Some(round));
        new_process().mutate(&name("t"), &delete_row("a")).unwrap();
        assert_eq!(value(&new_process(), "a"), None);
        if round == "2" {
            new_process().flush(&name("t"), &RowRange::default()).unwrap();
        }
    }
    let store = new_process();
    put(&store, "e", "deleted", None);
    store.mutate(&name("t"), Mutation::new("e").delete(Delete::Version("d", b"q"), None)).unwrap();
    (0..5).for_each(|_| _ = store.append(&name("t"), b"e", &[("d", b"q", b"x")]).unwrap());
    assert_eq!(value(&store, "e").as_deref(), Some("xxxxx"));
    put(&store, "e", "reset", None);
    assert_eq!(value(&store, "e").as_deref(), Some("reset"));
    store.mutate(&name("t"), delete_row("b").put("d", "q", "replaced")).unwrap();
    let puts = ["c", "d"].map(|row| Mutation::new(row).put("d", "q", "again").clone());
    let buffer = [&delete_row("c"), &puts[0], &puts[1], &delete_row("d")];
    store.write_buffered(&name("t"), 1000, |writer| buffer.iter().try_for_each(|write| writer.mutate(write))).unwrap();
    assert_eq!(["b", "c", "d"].map(|row| value(&store, row)), [Some("replaced".into()), Some("again".into()), None]);
}

#[test]
fn a_delete_without_a_version_takes_the_newest() {
    let (store, _, _) = store_with(versioned(), &[]);
    (1..=4).for_each(|version| put(&store, "a", &version.to_string(), Some(version)));
    let newest = Delete::Version("d", b"q");
    store.write_buffered(&name("t"), 1000, |writer| writer.mutate(Mutation::new("a").delete(newest, None))).unwrap();
    assert_eq!(value(&store, "a").as_deref(), Some("3"));
    store.mutate(&name("t"), Mutation::new("a").delete(newest, None).delete(newest, None)).unwrap();
    assert_eq!(value(&store, "a").as_deref(), Some("1"));
}

#[test]
fn increments_and_appends_build_on_the_newest_value() {
    let (store, _, _) = store_with(versioned(), &[]);
    let name = name("t");
    assert_eq!(store.increment(&name, b"a", &[("d", b"n", 5), ("e", b"n", -1), ("d", b"n", 2)]).unwrap(), [5, -1, 7]);
    store.flush(&name, &RowRange::default()).unwrap();
    assert_eq!(store.increment(&name, b"a", &[("d", b"n", i64::MAX)]).unwrap(), [i64::MIN + 6]);

    put(&store, "b", "far ", Some(1 << 60));
    assert_eq!(store.append(&name, b"b", &[("d", b"q", b"ahead")]).unwrap(), [b"far ahead"]);
    assert_eq!(value(&store, "b").as_deref(), Some("far ahead"));

    let before = raw_scan(&table(&store, "t")).unwrap();
    let error = store.increment(&name, b"b", &[("d", b"n", 1), ("d", b"q", 1)]).unwrap_err();
    assert_eq!(error.to_string(), "cannot update t, row 'b', column d:q: it has 9 bytes, and a counter has 8");
    assert_eq!(raw_scan(&table(&store, "t")).unwrap(), before);
}

#[test]
fn a_mutation_goes_ahead_only_if_its_check_holds() {
    let (store, _, _) = store_with(versioned(), &[]);
    let attempt = |condition, new: &str| {
        let check = Check { family: "d".into(), qualifier: b"q".into(), condition };
        let is_applied = store.check_and_mutate(&name("t"), check, Mutation::new("a").put("d", "q", new)).unwrap();
        assert_eq!(is_applied, value(&store, "a").as_deref() == Some(new), "{new}");
        is_applied
    };
    assert!(!attempt(Condition::Present, "1") && !attempt(Condition::Equals("x".into()), "1"));
    assert!(attempt(Condition::Absent, "") && attempt(Condition::Absent, "2") && !attempt(Condition::Absent, "3"));
    assert!(attempt(Condition::Equals("2".into()), "4") && attempt(Condition::Present, "5"));
    assert!(!attempt(Condition::Compares(vec![Ordering::Less], "5".into()), "6"));
    put(&store, "a", "7", Some(1 << 60));
    assert!(attempt(Condition::Compares(vec![Ordering::Greater], "5".into()), "8"));
}

#[test]
fn a_bad_mutation_is_refused_whole_and_by_name() {
    let mob = FamilyDescriptor { mob: true, ..FamilyDescriptor::new("m") };
    let (store, _, _) = store_with(TableDescriptor::new(vec![FamilyDescriptor::new("d"), mob]), &[]);
    let bytes = vec![7; (50 << 20) + 1];
    let good = || Mutation::new("a").put("d", "good", "1").clone();
    for (mutation, problem) in [
        (good().put("x", "q", ""), "the table t has no column family \"x\""),
        (good().delete(Delete::Family(""), None), "the table t has no column family \"\""),
        (good().put_at("d", "q", "", Some(-1)), "row 'a', column d:q: a timestamp may not be negative"),
        (good().put("d", "q", &bytes[..(10 << 20) + 1]), "column d:q: a value of 10485761 bytes is over the 10 MiB"),
        (good().put("m", "q", &bytes), "column m:q: a value of 52428801 bytes is over the 50 MiB"),
        (Mutation::new("").put("d", "q", ""), "a row key must have 1 to 32767 bytes"),
    ] {
        let error = store.mutate(&name("t"), mutation).unwrap_err();
        assert!(error.to_string().contains(problem) && !error.is_uncertain(), "{error}");
    }
    assert_eq!(rows_in(&store), 0);

    store.mutate(&name("t"), good().put("d", "q", &bytes[..10 << 20]).put("m", "q", &bytes[1..])).unwrap();
    store.flush(&name("t"), &RowRange::default()).unwrap();
    let sizes: Vec<_> = raw_scan(&table(&store, "t")).unwrap().iter().map(|cell| cell.value.len()).collect();
    assert_eq!(sizes, [1, 10 << 20, 50 << 20]);
}

#[test]
fn an_empty_mutation_and_one_whose_keys_would_overflow_the_log_are_refused() {
    let (store, ..) = store_with(plain(), &[]);
    let refusal = |mutation: &Mutation| store.mutate(&name("t"), mutation).unwrap_err().to_string();
    assert!(refusal(&Mutation::new("a")).contains("row 'a': the mutation has no put and no delete"));
    let mut versions = Mutation::new(vec![b'k'; 32_000]);
    (0..140_000).for_each(|timestamp| _ = versions.put_at("d", "q", "", Some(timestamp)));
    assert!(refusal(&versions).contains("one write to a row may have 512 MiB"));
    assert_eq!(rows_in(&store), 0);
}

#[test]
fn a_retry_that_writes_nothing_leaves_the_first_try_in_doubt() {
    let (store, disk, _) = store_with(plain(), &[]);
    put(&store, "opens the log", "", None);
    let fill = |writer: &mut BufferedWriter<'_>| {
        writer.mutate(Mutation::new("a").put("d", "q", "1"))?;
        disk.inject(disk.steps(), Fault::Full);
        assert!(writer.flush().unwrap_err().is_uncertain());
        Ok::<_, Error>(())
    };
    assert!(store.write_buffered(&name("t"), 1000, fill).unwrap_err().is_uncertain());
}

#[test]
fn the_last_buffer_is_written_even_if_the_caller_fails() {
    let (store, disk, _) = store_with(plain(), &[]);
    let fill = |writer: &mut BufferedWriter<'_>| {
        (0..1000).try_for_each(|number| writer.mutate(Mutation::new(row(number)).put("d", "q", "value")))?;
        assert!((1..1000).contains(&writer.durable()));
        writer.mutate(Mutation::new("bad").put("d", "q", "").put("x", "q", ""))
    };
    assert!(matches!(store.write_buffered(&name("t"), 5000, fill), Err(Error::NoFamily { .. })));
    assert_eq!(rows_in(&open(&disk.restart(Loss::Everything)).unwrap()), 1000);
}

#[test]
fn a_failed_flush_is_reported_and_tried_again() {
    let (store, disk, _) = store_with(plain(), &[]);
    let fill = |heals: bool| {
        store.write_buffered(&name("t"), 1000, |writer| {
            writer.mutate(Mutation::new("a").put("d", "q", "1"))?;
            disk.inject(disk.steps(), Fault::Full);
            assert!(writer.flush().is_err() && writer.durable() == 0);
            writer.mutate(Mutation::new("b").put("d", "q", "1"))?;
            if heals {
                disk.heal();
            }
            Ok::<_, Error>(())
        })
    };
    assert!(fill(false).unwrap_err().to_string().contains("the write was not stored"));
    disk.heal();
    fill(true).unwrap();
    assert_eq!(rows_in(&open(&disk.restart(Loss::Everything)).unwrap()), 2);
}

#[test]
fn writers_that_wait_together_share_a_sync() {
    let (store, disk, _) = store_with(plain(), &[]);
    put(&store, "first", "", None);
    let (before, store_lock) = (disk.syncs().len(), disk.lock(&in_store("hbulk-store"), LockMode::Exclusive).unwrap());
    let started = std::sync::Barrier::new(33);
    thread::scope(|scope| {
        for number in 0..32 {
            let (store, started) = (&store, &started);
            scope.spawn(move || {
                started.wait();
                put(store, row(number), "", None);
            });
        }
        started.wait();
        thread::sleep(std::time::Duration::from_millis(200));
        drop(store_lock);
    });
    assert!(disk.syncs().len() - before < 16, "{:?}", disk.syncs());
    assert_eq!(rows_in(&open(&disk.restart(Loss::Everything)).unwrap()), 33);
}

#[test]
fn writers_wait_at_the_budget_until_a_flush_has_made_room() {
    const BUDGET: u64 = 100_000;
    let (store, disk, clock) = store_with(plain(), &[]);
    let store = store.with_options(StoreOptions { memstore_size: BUDGET, ..clock.options() });
    put(&store, "first", "", None);
    store.flush(&name("t"), &RowRange::default()).unwrap();
    let used = || store.snapshot().unwrap().memstore_size();

    // As if another process were at a slow flush.
    let flush_lock = disk.lock(&in_store("flush.lock"), LockMode::Exclusive).unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| (0..500).for_each(|number| put(&store, row(number), &"x".repeat(1000), None)));
        while used() < BUDGET {
            assert!(!writer.is_finished());
            thread::yield_now();
        }
        thread::sleep(std::time::Duration::from_millis(100));
        assert!(used() < BUDGET + 2000 && !writer.is_finished());
        drop(flush_lock);
    });
    assert!(used() < BUDGET / 2 + 2000);
    assert_eq!((rows_in(&store), files_ending(&disk, "/log").len()), (501, 1));
}

#[test]
fn processes_that_write_once_share_a_log() {
    let (_, disk, _) = store_with(plain(), &[]);
    (0..20).for_each(|number| put(&open(&disk).unwrap(), row(number), "", None));
    assert_eq!((rows_in(&open(&disk).unwrap()), files_ending(&disk, "/log").len()), (20, 1));
}
