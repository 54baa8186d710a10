//! The result of a sort.

use std::sync::Arc;

use itertools::Itertools;

use crate::arena::Arena;
use crate::budget::Budget;
use crate::run::Run;
use crate::{Merge, Result};

/// A merge reads a block of each run that lies partly outside its range. Ranges of this many blocks make up for it.
const BLOCKS_PER_SLICE: usize = 8;

/// The buffers of one merge of these runs.
pub(crate) fn memory_for_merge(runs: &[Run]) -> usize {
    runs.iter().map(|run| run.largest_block).sum()
}

/// What one thread would like for merging these runs, and for holding what it makes of a slice or two.
pub(crate) fn memory_for_slices(runs: &[Run]) -> usize {
    memory_for_merge(runs) * (1 + 2 * BLOCKS_PER_SLICE)
}

/// Sorted records, in memory, on disk or both.
#[derive(Debug)]
pub struct Sorted {
    pub(crate) arenas: Vec<Arena>,
    pub(crate) runs: Vec<Run>,
    budget: Arc<Budget>,
    mergers: usize,
}

impl Sorted {
    pub(crate) fn new(arenas: Vec<Arena>, runs: Vec<Run>, budget: Arc<Budget>, mergers: usize) -> Self {
        Self { arenas, runs, budget, mergers }
    }

    /// About the size of all records with their payloads, kept or not.
    pub fn weight(&self) -> u64 {
        let in_memory = self.arenas.iter().map(|arena| arena.weight_of(arena.entries().len()));
        in_memory.chain(self.runs.iter().map(|run| run.weight_of(run.blocks()))).sum()
    }

    /// The size of the runs on disk.
    pub fn spilled_bytes(&self) -> u64 {
        self.runs.iter().map(Run::size_on_disk).sum()
    }

    /// What is left of the budget while every thread merges.
    pub fn free_memory(&self) -> usize {
        self.budget.limit.saturating_sub(self.budget.used() + self.mergers * memory_for_merge(&self.runs))
    }

    /// The size from which a range is read with little waste.
    pub fn efficient_range(&self) -> usize {
        memory_for_merge(&self.runs) * BLOCKS_PER_SLICE
    }

    /// The lowest and the highest key, unless there are no records.
    pub fn bounds(&self) -> Option<(&[u8], &[u8])> {
        let in_memory = self.arenas.iter().flat_map(|arena| {
            let ends = [arena.entries().first(), arena.entries().last()];
            ends.into_iter().flatten().map(|&entry| arena.record(entry).key())
        });
        in_memory.chain(self.runs.iter().flat_map(|run| [run.first_key(0), &run.last_key])).minmax().into_option()
    }

    /// Frees the disk that only the records below `key` take. No range may start below it afterwards.
    pub fn release_below(&self, key: &[u8]) {
        self.runs.iter().for_each(|run| run.release_below(key));
    }

    /// The records from the key `start` up to, but not including, the key `end`.
    pub fn range<'a>(&'a self, start: &[u8], end: Option<&'a [u8]>) -> Result<Merge<'a>> {
        Merge::new(&self.arenas, &self.runs, start, end)
    }
}
