//! Cuts sorted records into key ranges of even weight.

use itertools::{Either, Itertools};

use crate::{Result, Sorted};

const SAMPLES_PER_PART: usize = 32;
/// With no more records than this to a part, they are shared out by number, so that no part goes without.
const FEW_RECORDS: u64 = 16;

impl Sorted {
    /// Ascending keys that cut the records into at most `parts` ranges of roughly even weight.
    ///
    /// They come from the index, with nothing read, and so depend on how the records lie in memory and in runs.
    pub fn rough_cuts(&self, parts: usize) -> Vec<Vec<u8>> {
        let share = self.weight() / parts.max(1) as u64;
        let (mut cuts, mut cut_at, mut previous) = (Vec::new(), 0, None);
        for (key, before) in self.samples(parts) {
            if before - cut_at >= share && previous.is_some_and(|previous| key > previous) && cuts.len() + 1 < parts {
                cuts.push(key.to_vec());
                cut_at = before;
            }
            previous = Some(key);
        }
        cuts
    }

    /// The ascending keys that cut the records into `parts` ranges of even weight, or into fewer if keys are few.
    ///
    /// They depend on the records alone. The index leads close to each, and the rest of the way is read.
    pub fn even_cuts(&self, parts: usize) -> Result<Vec<Vec<u8>>> {
        let mut cuts = Vec::new();
        if parts <= 1 {
            return Ok(cuts);
        }
        let by_number = self.records() <= FEW_RECORDS * parts as u64;
        let total = if by_number { self.records() } else { self.weight() };
        let mut samples = self.samples(parts).filter(|_| !by_number).peekable();
        let (mut records, mut previous) = (self.range(b"", None)?, Vec::new());
        let (mut passed, mut cut_at) = (0, 0);
        while cuts.len() + 1 < parts {
            // The share is worked out anew after each cut, so that one huge key does not starve the ranges after it.
            let target = cut_at + ((total - cut_at) / (parts - cuts.len()) as u64).max(1);
            // A jump reads a block of every run, as do the steps that it saves.
            let nearest = samples.peeking_take_while(|&(_, before)| before < target).last();
            if let Some((key, _)) = nearest.filter(|&(_, before)| before > passed + self.efficient_range() as u64 / 4) {
                records = self.range(key, None)?;
                passed = records.weight_before;
            }
            loop {
                let Some(record) = records.next_record()? else { return Ok(cuts) };
                let is_cut = passed >= target && record.key() != previous;
                record.key().clone_into(&mut previous);
                cut_at = if is_cut { passed } else { cut_at };
                passed += if by_number { 1 } else { record.weight() };
                if is_cut {
                    break cuts.push(previous.clone());
                }
            }
        }
        Ok(cuts)
    }

    fn records(&self) -> u64 {
        let in_memory = self.arenas.iter().map(|arena| arena.entries().len() as u64);
        in_memory.chain(self.runs.iter().map(|run| run.records)).sum()
    }

    /// Keys of records, ascending, each with a weight that the records below it do not exceed.
    fn samples(&self, parts: usize) -> impl Iterator<Item = (&[u8], u64)> {
        let stride = (self.records() as usize / parts.max(1) / SAMPLES_PER_PART / self.arenas.len().max(1)).max(1);
        // Each is the first key of a stretch of one source, and the stretch's weight.
        let in_memory = self.arenas.iter().map(|arena| {
            let entries = arena.entries();
            Either::Left((0..entries.len()).step_by(stride).map(move |at| {
                (arena.record(entries[at]).key(), arena.weight_of(entries.len().min(at + stride)) - arena.weight_of(at))
            }))
        });
        let on_disk = self.runs.iter().map(|run| {
            Either::Right((0..run.blocks()).map(|at| (run.first_key(at), run.weight_of(at + 1) - run.weight_of(at))))
        });
        let stretches = in_memory.chain(on_disk).kmerge();
        stretches.scan(0, |before, (key, weight)| Some((key, std::mem::replace(before, *before + weight))))
    }
}
