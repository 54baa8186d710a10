//! A whole import, with a fault at each of its steps on the disk.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::path::Path;
use std::sync::Arc;

use hbulk_engine::{Scan, Store};
use hbulk_fs::{Fault, Loss, MemFs};
use hbulk_pipeline::{Conversion, Error, Import, Method, Progress, Regions, Resources, Source, Target};

const REGIONS: usize = 100;
const ROWS: usize = 2 * REGIONS;

struct Days(tempfile::TempDir);

impl Days {
    /// Each day gives every row the day's number.
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        for day in 1..=2 {
            let records: String = (0..ROWS).map(|id| format!("{id},{day}\n")).collect();
            std::fs::write(dir.path().join(day.to_string()), format!("id,day\n{records}")).unwrap();
        }
        Self(dir)
    }

    fn import(&self, day: u8, disk: &MemFs) -> Result<(), Error> {
        let conversion = Conversion {
            source: Source { paths: vec![self.0.path().join(day.to_string())], ..Source::default() },
            key: Some("id".parse().unwrap()),
            regions: Regions { count: Some(REGIONS), ..Regions::default() },
            resources: Resources { memory: Some(64 << 20), ..Resources::default() },
            ..Conversion::default()
        };
        let target = Target { fs: Arc::new(disk.clone()), store: "/store".into(), table: "t".parse().unwrap() };
        let summary =
            Import { conversion, target, new_columns: false, method: Method::Bulk }.run(&Progress::default())?;
        assert_eq!(summary.files, REGIONS);
        Ok(())
    }
}

/// The day that all rows have, which is 0 before the first load. Anything else is an error.
fn day_on(disk: &MemFs) -> Result<u8, Box<dyn std::error::Error>> {
    let snapshot = match Store::open(Arc::new(disk.clone()), "/store") {
        Err(hbulk_engine::Error::NoStore(_)) => return Ok(0),
        store => store?.snapshot()?,
    };
    let Some(table) = snapshot.tables().pop() else { return Ok(0) };
    let (mut rows, mut days) = (table.scan(Scan::default()), Vec::new());
    while let Some(row) = rows.next_row()? {
        days.push(row.cells().next().unwrap().value[0] - b'0');
    }
    if days == [days[0]; ROWS] { Ok(days[0]) } else { Err(format!("a partial load: {days:?}").into()) }
}

fn strike_every_step(fault: Fault, day: u8) {
    let (days, before) = (Days::new(), MemFs::new());
    (1..day).for_each(|earlier| days.import(earlier, &before).unwrap());
    for step in 0.. {
        let disk = before.restart(Loss::Everything);
        disk.inject(step, fault);
        let outcome = days.import(day, &disk);
        let allowed = match &outcome {
            Ok(()) => day..=day,
            Err(Error::Store(hbulk_engine::Error::CommitUncertain { .. })) => day - 1..=day,
            Err(_) => day - 1..=day - 1,
        };
        let restarted = disk.restart(if step % 2 == 0 { Loss::Everything } else { Loss::Seeded(step) });
        let found = day_on(&restarted);
        assert!(found.as_ref().is_ok_and(|found| allowed.contains(found)), "step {step}: {outcome:?}, then {found:?}");
        if step % 25 == 0 {
            days.import(day, &restarted).unwrap();
            let report = Store::open(Arc::new(restarted), "/store").unwrap().snapshot().unwrap().verify(None).unwrap();
            assert!(report.problems.is_empty() && report.strays.is_empty(), "step {step}: {report:?}");
        }
        if disk.steps() <= step {
            assert!(outcome.is_ok() && step > 3 * REGIONS as u64, "step {step}: {outcome:?}");
            return;
        }
    }
}

#[test]
fn a_crash_at_any_step_of_a_first_import_leaves_all_or_nothing() {
    strike_every_step(Fault::Crash, 1);
}

#[test]
fn an_error_at_any_step_of_a_second_import_is_reported_truthfully() {
    strike_every_step(Fault::Error, 2);
}

#[test]
fn one_sync_that_does_nothing_is_noticed() {
    let disk = MemFs::new();
    disk.ignore_syncs(|_, path| path.file_stem() == Some(Path::new("000057").as_os_str()));
    Days::new().import(1, &disk).unwrap();
    assert_eq!(day_on(&disk).unwrap(), 1);
    assert!(day_on(&disk.restart(Loss::Everything)).is_err());
}
