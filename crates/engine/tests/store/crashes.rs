//! A fault at every I/O step of a load, followed by every kind of restart.

use std::path::Path;

use hbulk_engine::{Error, Result};
use hbulk_fs::{Fault, FileSystem, Loss, MemFs};
use rayon::prelude::*;

use crate::support::{DIR, TaggedLoad, in_store, open, walk};

type Verdict<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A disk, and the load to be tried on it.
struct Scene {
    disk: MemFs,
    /// The tags of the loads that were acknowledged.
    promised: Vec<i64>,
    load: TaggedLoad,
    /// A sync to leave out, by its number.
    dropped_sync: Option<usize>,
}

impl Scene {
    fn new_store(regions: usize) -> Self {
        let disk = MemFs::new();
        // As if an earlier process had died while it made the store's parents.
        disk.create_dir(Path::new("/a")).unwrap();
        let load = TaggedLoad { table: "t", tag: 100, regions, files: regions };
        Self { disk, promised: Vec::new(), load, dropped_sync: None }
    }

    /// The first of the earlier loads goes to the same table, and the others to a small one.
    fn after_loads(loads: i64, regions: usize) -> Self {
        let mut scene = Self::new_store(regions);
        for tag in 1..=loads {
            let (table, regions) = if tag == 1 { ("t", regions) } else { ("small", 1) };
            TaggedLoad { table, tag, regions, files: 1 }.run(&open(&scene.disk).unwrap()).unwrap();
            scene.promised.push(tag);
        }
        scene
    }

    /// Adds a load whose process was killed between its rename and its last sync.
    fn with_unsynced_commit(mut self) -> Self {
        let load = TaggedLoad { table: "small", tag: 50, regions: 1, files: 1 };
        let crash_at = |step| {
            let disk = self.disk.restart(Loss::Nothing);
            disk.inject(step, Fault::Crash);
            let outcome = open(&disk).and_then(|store| load.run(&store));
            matches!(outcome, Err(Error::CommitUncertain { visible: true, .. })).then_some(disk)
        };
        self.disk = (0..1000).find_map(crash_at).unwrap();
        self
    }

    fn play(&self, fault: Option<(u64, Fault)>) -> (MemFs, Result<()>) {
        let (disk, dropped) = (self.disk.restart(Loss::Nothing), self.dropped_sync);
        disk.ignore_syncs(move |number, _| Some(number) == dropped);
        if let Some((step, fault)) = fault {
            disk.inject(step, fault);
        }
        let outcome = open(&disk).and_then(|store| self.load.run(&store));
        (disk, outcome.map(drop))
    }

    /// The first violation that `fault` at `step` brings about, with `seeds` random power cuts among the restarts.
    fn violation(&self, step: u64, fault: Fault, seeds: u64) -> Option<String> {
        let (disk, outcome) = self.play(Some((step, fault)));
        let next_table = if step.is_multiple_of(2) { "t" } else { "u" };
        let seeded = (0..seeds).map(|seed| Loss::Seeded(step * 100 + seed));
        [Loss::Nothing, Loss::Everything].into_iter().chain(seeded).find_map(|loss| {
            let violation = self.judge(&disk.restart(loss), loss, &outcome, next_table).err()?;
            Some(format!("{fault:?} at step {step}, then {loss:?}, after {outcome:?}: {violation}"))
        })
    }

    fn judge(&self, disk: &MemFs, loss: Loss, outcome: &Result<()>, next_table: &'static str) -> Verdict {
        let tags = whole_loads(disk)?;
        if let Some(problem) = open(disk)?.snapshot()?.verify(None)?.problems.pop() {
            return Err(problem.into());
        }
        let must_be_in = match outcome {
            Ok(()) => Some(true),
            Err(Error::CommitUncertain { visible, .. }) => (*visible && loss == Loss::Nothing).then_some(true),
            Err(_) => Some(false),
        };
        if must_be_in.is_some_and(|must_be_in| must_be_in != tags.contains(&self.load.tag))
            || !self.promised.iter().all(|tag| tags.contains(tag))
        {
            return Err(format!("the store has the loads {tags:?}").into());
        }
        // The next writer, of whichever table, collects the strays and makes all that it saw durable.
        let next = TaggedLoad { table: next_table, tag: self.load.tag + 1000, files: 1, ..self.load };
        next.run(&open(disk)?)?;
        let is_stray = |path: &&Path| {
            path.extension().is_some_and(|end| !["hfile", "lock", "old"].iter().any(|kept| end == *kept))
        };
        if let Some(stray) = walk(disk, Path::new(DIR)).iter().map(AsRef::as_ref).find(is_stray) {
            return Err(format!("{} was not collected", stray.display()).into());
        }
        let after = whole_loads(&disk.restart(Loss::Everything))?;
        if after != [tags, vec![next.tag]].concat() {
            return Err(format!("after the next load, the store has {after:?}").into());
        }
        Ok(())
    }

    fn assert_sound(&self, fault: Fault, seeds: u64) {
        let (disk, outcome) = self.play(None);
        outcome.unwrap();
        assert!(disk.steps() > 3 * self.load.files as u64);
        assert_eq!((0..=disk.steps()).into_par_iter().find_map_first(|step| self.violation(step, fault, seeds)), None);
    }
}

/// The tags of all loads, if each is there in full.
fn whole_loads(disk: &MemFs) -> Verdict<Vec<i64>> {
    let snapshot = open(disk)?.snapshot()?;
    let mut tags = snapshot.tables().iter().map(TaggedLoad::tags_in).collect::<Verdict<Vec<_>>>()?.concat();
    tags.sort_unstable();
    Ok(tags)
}

/// The next commit replaces the first checkpoint or writes it.
fn before_checkpoint(earlier_checkpoints: i64, regions: usize) -> Scene {
    let scene = Scene::after_loads(14 + 16 * earlier_checkpoints, regions).with_unsynced_commit();
    let last_sync = scene.play(None).0.syncs().pop();
    assert_eq!(last_sync, Some(in_store("manifest-checkpoint.new")));
    scene
}

#[test]
fn a_fault_at_any_step_of_a_first_load() {
    Scene::new_store(100).assert_sound(Fault::Crash, 1);
    Scene::new_store(100).assert_sound(Fault::Error, 0);
}

#[test]
fn a_fault_at_any_step_of_a_load_into_a_filled_table() {
    Scene::after_loads(1, 100).assert_sound(Fault::Crash, 1);
    Scene::after_loads(1, 100).assert_sound(Fault::Error, 0);
}

#[test]
fn a_crash_at_any_step_of_a_load_that_writes_a_checkpoint() {
    let mut scene = before_checkpoint(0, 100);
    scene.load.files = 10;
    scene.assert_sound(Fault::Crash, 0);
}

#[test]
fn every_fault_and_many_power_cuts_in_small_loads() {
    for fault in [Fault::Crash, Fault::Error, Fault::ErrorAfterEffect] {
        Scene::new_store(2).assert_sound(fault, 8);
        Scene::after_loads(1, 2).with_unsynced_commit().assert_sound(fault, 8);
        before_checkpoint(1, 2).assert_sound(fault, 0);
    }
}

#[test]
fn a_crash_at_any_step_of_the_recovery_from_a_crash_at_any_step() {
    for first in [Scene::new_store(2), Scene::after_loads(1, 2)] {
        for step in 0..first.play(None).0.steps() {
            let (disk, outcome) = first.play(Some((step, Fault::Crash)));
            let promised = first.promised.iter().copied().chain(outcome.ok().map(|()| first.load.tag)).collect();
            let loss = if step % 3 == 0 { Loss::Seeded(step) } else { Loss::Nothing };
            let load = TaggedLoad { tag: 200, ..first.load };
            println!("first crash at step {step}, then {loss:?}");
            Scene { disk: disk.restart(loss), promised, load, dropped_sync: None }.assert_sound(Fault::Crash, 1);
        }
    }
}

#[test]
fn the_suite_notices_each_sync_that_is_left_out() {
    for (mut scene, syncs) in [(Scene::new_store(2), 9), (before_checkpoint(0, 2), 7)] {
        let (disk, _) = scene.play(None);
        assert_eq!(disk.syncs().len(), syncs, "{:#?}", disk.syncs());
        // The most is at stake just before each sync, and at the end.
        let syncs_before = |step| scene.play(Some((step, Fault::Crash))).0.syncs().len();
        let mut steps: Vec<_> = (0..disk.steps()).filter(|&step| syncs_before(step) < syncs_before(step + 1)).collect();
        steps.push(disk.steps());
        for (number, path) in disk.syncs().iter().enumerate() {
            scene.dropped_sync = Some(number);
            let violation = steps[number + 1..].iter().find_map(|&step| scene.violation(step, Fault::Crash, 30));
            assert!(violation.is_some(), "sync {number} of {} is not needed, or not tested", path.display());
        }
    }
}
