//! An import by puts, with a fault at each of its steps on the disk.

use std::num::NonZeroUsize;

use hbulk_engine::{Delete, Mutation};
use hbulk_fs::{Fault, Loss};
use hbulk_pipeline::{Error, Method, Note, Result, Summary};

use crate::{PUT, Site, assert_refused, counts};

const ROWS: usize = 24;

/// Gives every row the day's number, in a column that the other day leaves null.
fn import(site: &Site, day: i64, has_timestamp: bool) -> Result<Summary> {
    let records = (0..ROWS).map(|id| if day == 1 { format!("{id:02},1,\n") } else { format!("{id:02},,2\n") });
    let text = "id,a,b\n".to_owned() + &records.collect::<String>();
    site.import(Method::Put { write_buffer: Some(100) }, &text, |job| {
        (job.timestamp, job.regions.count) = (has_timestamp.then_some(day), Some(3));
        job.resources.threads = NonZeroUsize::new(2);
    })
}

/// How many rows are the day's. All others must be whole, and of the day before.
fn rows_of(site: &Site, day: i64) -> usize {
    let is_of =
        |row: &String, day| *row == format!("{0} d:{1} d:id={0}", &row[..2], if day == 1 { "a=1" } else { "b=2" });
    let (new, old): (Vec<_>, Vec<_>) = site.rows().into_iter().partition(|row| is_of(row, day));
    assert!(old.iter().all(|row| is_of(row, 1)) && (day == 1 || new.len() + old.len() == ROWS), "{old:?}");
    new.len()
}

fn strike_every_step(fault: Fault, day: i64, has_timestamp: bool) {
    let (before, mut partial, mut untidy) = (Site::new(), 0, 0);
    (1..day).for_each(|earlier| drop(import(&before, earlier, has_timestamp).unwrap()));
    for step in 0.. {
        let site = Site::on(before.disk.restart(Loss::Everything));
        site.disk.inject(step, fault);
        let outcome = import(&site, day, has_timestamp);
        let after = Site::on(site.disk.restart(if step % 2 == 0 { Loss::Everything } else { Loss::Seeded(step) }));
        let found = rows_of(&after, day);
        match &outcome {
            Ok(summary) => {
                assert_eq!((found, counts(summary)), (ROWS, [ROWS as u64, 0, 0]), "step {step}");
                untidy += summary.notes.iter().filter(|note| matches!(note, Note::UpkeepFailed(_))).count();
            }
            Err(Error::Unfinished { rows, .. }) => {
                assert!(found as u64 >= *rows, "step {step}: {found} after {outcome:?}");
                partial += usize::from((1..ROWS as u64).contains(rows));
            }
            Err(_) => assert!(found == 0 && after.table().is_some() == (day > 1), "step {step}: {outcome:?}"),
        }
        if outcome.is_err() {
            let rerun = import(&after, day, has_timestamp).unwrap_or_else(|error| panic!("step {step}: {error}"));
            assert_eq!((rows_of(&after, day), counts(&rerun), rerun.regions), (ROWS, [ROWS as u64, 0, 0], 3));
            let report = after.store().snapshot().unwrap().verify(None).unwrap();
            assert!(report.problems.is_empty(), "step {step}: {report:?}");
        }
        if site.disk.steps() <= step {
            assert!(outcome.is_ok() && partial > 3 && untidy > 3, "{partial} partial, {untidy} untidy: {outcome:?}");
            return;
        }
    }
}

#[test]
fn a_fault_in_a_first_import_is_reported_truthfully_and_a_rerun_finishes() {
    strike_every_step(Fault::Crash, 1, true);
    strike_every_step(Fault::Full, 1, false);
}

#[test]
fn a_fault_in_a_second_import_leaves_no_half_row_and_a_rerun_finishes() {
    strike_every_step(Fault::Error, 2, true);
    strike_every_step(Fault::ErrorAfterEffect, 2, true);
    strike_every_step(Fault::Crash, 2, false);
}

#[test]
fn a_rerun_skips_the_rows_that_were_changed_since_and_a_finished_timestamp_is_not_used_again() {
    let stopped = (0..).find_map(|step| {
        let site = Site::new();
        site.disk.inject(step, Fault::Crash);
        matches!(import(&site, 1, true), Err(Error::Unfinished { rows: 1.., .. })).then_some(site)
    });
    let site = Site::on(stopped.unwrap().disk.restart(Loss::Everything));
    site.store().mutate(&site.name, Mutation::new("22").delete(Delete::Row, None)).unwrap();
    site.store().mutate(&site.name, Mutation::new("23").put("d", "a", "mine")).unwrap();

    let rerun = import(&site, 1, true).unwrap();
    assert_eq!((counts(&rerun), &rerun.notes[..]), ([22, 0, 2], &[Note::OlderRows][..]));
    assert_eq!(site.rows()[21..], ["21 d:a=1 d:id=21", "23 d:a=mine"]);
    assert_refused(site.import(PUT, "id\n1\n", |job| job.timestamp = Some(1)), "would hide");
}
