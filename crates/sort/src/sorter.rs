//! Takes records in, and spills them when it must.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::arena::Arena;
use crate::budget::{Budget, Claim};
use crate::record::NewRecord;
use crate::run::{Run, RunWriter};
use crate::sorted::{self, Sorted};
use crate::{Merge, Result};

/// Each run is an open file. Beyond this many, the smallest are merged.
const MAX_RUNS: usize = 256;
const MAX_GROUP: usize = 32;

/// What a sort may use.
#[derive(Clone, Debug)]
pub struct SortOptions {
    /// The bytes for records, their index and the buffers of merges. A single larger record is still taken,
    /// and a writer has up to 7 MiB more while it spills.
    pub memory: usize,
    /// How many writers work at once.
    pub writers: usize,
    /// How many ranges are merged at once.
    pub mergers: usize,
    /// The folder for runs. It is not touched while the records fit in memory.
    pub spill_dir: PathBuf,
}

/// A sort that is taking records.
#[derive(Debug)]
pub struct Sorter {
    options: SortOptions,
    budget: Arc<Budget>,
    arenas: Mutex<Vec<Arena>>,
    runs: Mutex<Vec<Run>>,
}

/// One thread's way into a [`Sorter`].
#[derive(Debug)]
#[must_use = "records are lost unless the writer is finished"]
pub struct SortWriter<'a> {
    sorter: &'a Sorter,
    arena: Arena,
}

impl Sorter {
    /// Starts a sort. Memory is taken as records come.
    pub fn new(options: SortOptions) -> Self {
        let options = SortOptions { writers: options.writers.max(1), mergers: options.mergers.max(1), ..options };
        Self { budget: Budget::new(options.memory), options, arenas: Mutex::default(), runs: Mutex::default() }
    }

    /// A writer for one thread.
    pub fn writer(&self) -> SortWriter<'_> {
        SortWriter {
            sorter: self,
            arena: Arena::new(Claim::new(&self.budget), self.options.memory / self.options.writers),
        }
    }

    /// Sorts what the finished writers hold, on the current rayon pool, and leaves room for the merges.
    pub fn finish(self) -> Result<Sorted> {
        let mut arenas = std::mem::take(&mut *lock(&self.arenas));
        arenas.par_iter_mut().with_max_len(1).for_each(Arena::sort);

        let wanted = self.options.mergers * sorted::memory_for_slices(&lock(&self.runs));
        let lacking = (self.budget.used() + wanted).saturating_sub(self.budget.limit);
        if wanted > 0 && lacking > 0 {
            // All of them: to spill one takes as long, with the other cores idle.
            arenas.par_drain(..).with_max_len(1).try_for_each(|arena| self.spill(&arena))?;
        }
        while let Some(group) = self.take_smallest(|runs| sorted::memory_for_merge(runs) > self.merge_memory()) {
            self.merge(group)?;
        }
        let runs = std::mem::take(&mut *lock(&self.runs));
        Ok(Sorted::new(arenas, runs, self.budget, self.options.mergers))
    }

    /// The most that the buffers of one merge may take.
    fn merge_memory(&self) -> usize {
        self.options.memory / self.options.mergers / 2
    }

    /// Writes a sorted arena that is not empty.
    fn spill(&self, arena: &Arena) -> Result<()> {
        let mut run = RunWriter::create(&self.options.spill_dir, arena.bytes(), Claim::new(&self.budget))?;
        let mut entries = arena.entries();
        while let Some(record) = arena.first_record(entries) {
            run.push(record)?;
            entries = &entries[1..];
        }
        let run = run.finish()?;
        lock(&self.runs).push(run);
        Ok(())
    }

    /// Takes the smallest runs, as many as one thread can merge, if there are `too_many`.
    fn take_smallest(&self, too_many: impl Fn(&[Run]) -> bool) -> Option<Vec<Run>> {
        let mut runs = lock(&self.runs);
        if runs.len() < 2 || !too_many(&runs) {
            return None;
        }
        runs.sort_by_key(|run| run.bytes);
        let fits = |count: &usize| sorted::memory_for_merge(&runs[..*count]) <= self.merge_memory();
        let count = (3..=runs.len().min(MAX_GROUP)).take_while(fits).last().unwrap_or(2);
        Some(runs.drain(..count).collect())
    }

    fn merge(&self, group: Vec<Run>) -> Result<()> {
        let bytes = group.iter().map(|run| run.bytes).sum();
        let mut run = RunWriter::create(&self.options.spill_dir, bytes, Claim::new(&self.budget))?;
        let mut records = Merge::new(&[], &group, b"", None)?;
        while let Some(record) = records.next_record()? {
            run.push(record)?;
        }
        let run = run.finish()?;
        lock(&self.runs).push(run);
        Ok(())
    }
}

impl SortWriter<'_> {
    /// Adds a record, whose payload is the parts joined.
    #[inline]
    pub fn push(&mut self, key: &[u8], rank: u64, payload: &[&[u8]]) -> Result<()> {
        self.store(&NewRecord::new(key, rank, payload)?)
    }

    /// Adds a record without its payload. The records are cut into parts as if it were there.
    #[inline]
    pub fn push_key(&mut self, key: &[u8], rank: u64, payload: &[&[u8]]) -> Result<()> {
        self.store(&NewRecord::new(key, rank, payload)?.without_payload())
    }

    /// Hands the records to the sorter.
    pub fn finish(mut self) {
        if !self.arena.entries().is_empty() {
            self.arena.trim();
            lock(&self.sorter.arenas).push(self.arena);
        }
    }

    #[inline]
    fn store(&mut self, record: &NewRecord<'_>) -> Result<()> {
        while !self.arena.push(record)? {
            self.make_room()?;
        }
        Ok(())
    }

    #[cold]
    fn make_room(&mut self) -> Result<()> {
        self.arena.sort();
        self.sorter.spill(&self.arena)?;
        self.arena.clear();
        // Their indexes must leave most of the memory to the records.
        let too_many = |runs: &[Run]| {
            let indexes: Vec<usize> = runs.iter().filter(|run| run.index_can_shrink()).map(Run::index_size).collect();
            runs.len() > MAX_RUNS
                || indexes.len() > MAX_GROUP && indexes.iter().sum::<usize>() > self.sorter.options.memory / 4
        };
        if let Some(group) = self.sorter.take_smallest(too_many) {
            self.arena.trim();
            let mut buffers = Claim::new(&self.sorter.budget);
            buffers.grow(sorted::memory_for_merge(&group), true);
            self.sorter.merge(group)?;
        }
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
