//! Shows a job's progress, with its rate and the time left, when standard error is a terminal.

use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use hbulk_pipeline::{Position, Progress, Stage};
use indicatif::{ProgressBar, ProgressStyle};

use crate::failure::tell;

const REDRAW: Duration = Duration::from_millis(100);

/// Runs a job, and also gives the time that each of its stages took.
pub fn watch<T, E>(job: impl FnOnce(&Progress) -> Result<T, E>) -> Result<(T, Vec<(Stage, Duration)>), E> {
    let progress = Progress::default();
    std::thread::scope(|scope| {
        let (_running, ended) = bounded(0);
        scope.spawn(|| draw(&progress, ended));
        job(&progress).map(|outcome| (outcome, progress.durations()))
    })
}

fn draw(progress: &Progress, ended: Receiver<()>) {
    let mut shown: Option<(Stage, ProgressBar)> = None;
    while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
        let Some(position) = progress.position() else { continue };
        // A bar clears itself when it is dropped.
        shown.take_if(|(stage, _)| *stage != position.stage);
        match &shown {
            Some((_, bar)) => bar.update(|state| state.set_pos(position.done)),
            None => shown = Some((position.stage, new_bar(position))),
        }
    }
}

fn new_bar(Position { stage, total, done }: Position) -> ProgressBar {
    let name = match stage {
        Stage::Wait => {
            // A scheduler's log should have this too.
            tell("waiting for another load into this table to end");
            "Waiting"
        }
        Stage::Read => "Reading",
        Stage::Sort => "Sorting",
        Stage::Write => "Writing",
        Stage::Verify => "Verifying",
        Stage::Commit => "Committing",
    };
    let template = match (total, stage) {
        (Some(_), _) => "{prefix:>10} {wide_bar} {percent:>3}%  {binary_bytes_per_sec}  ETA {eta}",
        (None, Stage::Read) => "{prefix:>10} {spinner} {binary_bytes}  {binary_bytes_per_sec}",
        (None, _) => "{prefix:>10} {spinner} {elapsed}",
    };
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style).with_prefix(name);
    // What was done before the bar came must not count as done in no time.
    bar.set_position(done);
    bar.reset_eta();
    bar
}
