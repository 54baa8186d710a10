//! The result of a sort, and how to cut it.

use std::sync::Arc;

use itertools::Itertools;

use crate::arena::Arena;
use crate::budget::Budget;
use crate::run::Run;
use crate::{Merge, Result};

/// A merge reads a block of each run that lies partly outside its range. Ranges of this many blocks make up for it.
const BLOCKS_PER_SLICE: usize = 8;
const SAMPLES_PER_PART: usize = 64;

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
    arenas: Vec<Arena>,
    runs: Vec<Run>,
    budget: Arc<Budget>,
    mergers: usize,
}

/// A key, and the bytes of its run that it stands for.
type Sample<'a> = (&'a [u8], u64);

impl Sorted {
    pub(crate) fn new(arenas: Vec<Arena>, runs: Vec<Run>, budget: Arc<Budget>, mergers: usize) -> Self {
        Self { arenas, runs, budget, mergers }
    }

    /// The size of all records.
    pub fn bytes(&self) -> u64 {
        self.arenas.iter().map(Arena::bytes).chain(self.runs.iter().map(|run| run.bytes)).sum()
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

    /// The ascending keys that cut the records into `parts` ranges of about even size. None of the ranges is empty,
    /// so there are fewer when keys are few.
    pub fn cut(&self, parts: usize) -> Vec<Vec<u8>> {
        let Some((lowest, _)) = self.bounds().filter(|_| parts > 1) else { return Vec::new() };
        let records: usize = self.arenas.iter().map(|arena| arena.entries().len()).sum();
        let stride = (records / parts / SAMPLES_PER_PART / self.arenas.len().max(1)).max(1);
        let in_memory: Vec<Vec<Sample<'_>>> = self.arenas.iter().map(|arena| arena_samples(arena, stride)).collect();
        let sources = || {
            let in_memory = in_memory.iter().map(|samples| itertools::Either::Left(samples.iter().copied()));
            in_memory.chain(self.runs.iter().map(|run| itertools::Either::Right(run_samples(run))))
        };

        let mut left: u64 = sources().flatten().map(|(_, size)| size).sum();
        let mut samples_left = sources().flatten().count();
        let (mut cuts, mut previous, mut filled) = (Vec::new(), lowest, 0);
        for (key, size) in sources().kmerge() {
            // The share is worked out anew after each cut, so that one huge key does not starve the ranges after it.
            let parts_left = parts - cuts.len();
            let is_full = filled + size / 2 >= left / parts_left as u64 || samples_left < parts_left;
            if parts_left > 1 && is_full && key > previous {
                cuts.push(key.to_vec());
                (left, filled) = (left - filled, 0);
            }
            (previous, filled, samples_left) = (key, filled + size, samples_left - 1);
        }
        cuts
    }

    /// The records from the key `start` up to, but not including, the key `end`.
    pub fn range<'a>(&'a self, start: &[u8], end: Option<&'a [u8]>) -> Result<Merge<'a>> {
        Merge::new(&self.arenas, &self.runs, start, end)
    }
}

fn arena_samples(arena: &Arena, stride: usize) -> Vec<Sample<'_>> {
    let groups = arena.entries().chunks(stride);
    groups
        .map(|group| (arena.record(group[group.len() / 2]).key(), group.iter().map(|entry| entry.size() as u64).sum()))
        .collect()
}

/// A block's first key stands for half of its block and half of the one before.
fn run_samples(run: &Run) -> impl Iterator<Item = Sample<'_>> {
    let half = |block: Option<usize>| block.map_or(0, |block| run.plain_size(block) as u64 / 2);
    let firsts = (0..run.blocks()).map(move |at| (run.first_key(at), half(at.checked_sub(1)) + half(Some(at))));
    firsts.chain([(&run.last_key[..], half(run.blocks().checked_sub(1)))])
}
