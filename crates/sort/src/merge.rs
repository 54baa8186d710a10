//! Merges one key range of many runs.

use std::ops::Range;

use crate::Result;
use crate::arena::{Arena, Entry};
use crate::record::{self, Record, common_prefix};
use crate::run::Run;

/// The head of a source that has no more records. No key has this prefix.
const ENDED: u64 = u64::MAX;

enum Source<'a> {
    Memory { arena: &'a Arena, entries: &'a [Entry] },
    Disk(DiskSource<'a>),
}

struct DiskSource<'a> {
    run: &'a Run,
    blocks: Range<usize>,
    /// The bound of the range, which may lie inside the last block.
    end: Option<&'a [u8]>,
    block: Vec<u8>,
    unread: Range<usize>,
}

impl DiskSource<'_> {
    /// The record at the start of `unread`, in the next block if this one is used up.
    #[inline]
    fn settle(&mut self, stored: &mut Vec<u8>) -> Result<Option<Record<'_>>> {
        if self.unread.is_empty() {
            let Some(block) = self.blocks.next() else { return Ok(None) };
            self.unread = 0..self.run.read(block, stored, &mut self.block)?;
        }
        let record = Record::at(&self.block[self.unread.start..]);
        record::prefetch(&self.block[self.unread.start + 64..]);
        Ok((!self.blocks.is_empty() || self.end.is_none_or(|end| record.key() < end)).then_some(record))
    }
}

impl Source<'_> {
    /// The current record of a source that has not ended.
    #[inline]
    fn record(&self) -> Record<'_> {
        match self {
            Self::Memory { arena, entries } => arena.record(entries[0]),
            Self::Disk(disk) => Record::at(&disk.block[disk.unread.start..]),
        }
    }

    #[inline]
    fn skip_record(&mut self) {
        match self {
            Self::Memory { entries, .. } => *entries = &entries[1..],
            Self::Disk(disk) => disk.unread.start += Record::at(&disk.block[disk.unread.start..]).encoded().len(),
        }
    }

    #[inline]
    fn settle(&mut self, stored: &mut Vec<u8>) -> Result<Option<Record<'_>>> {
        match self {
            Self::Memory { arena, entries } => Ok(arena.first_record(entries)),
            Self::Disk(disk) => disk.settle(stored),
        }
    }
}

/// A source in the tournament, with the prefix of its current key.
#[derive(Clone, Copy)]
struct Player {
    head: u64,
    source: usize,
}

/// The records of one key range, in order of key and then rank.
pub struct Merge<'a> {
    sources: Vec<Source<'a>>,
    /// A tournament: node 0 holds the winner, and each other node the loser of its match.
    tree: Vec<Player>,
    /// The length of the start that all keys of the range share.
    shared: usize,
    started: bool,
    /// The weight of all records below the range.
    pub(crate) weight_before: u64,
    stored: Vec<u8>,
}

impl<'a> Merge<'a> {
    pub(crate) fn new(arenas: &'a [Arena], runs: &'a [Run], start: &[u8], end: Option<&'a [u8]>) -> Result<Self> {
        let mut merge = Self {
            sources: Vec::new(),
            tree: Vec::new(),
            shared: 0,
            started: false,
            weight_before: 0,
            stored: Vec::new(),
        };
        let mut last_key: &[u8] = &[];
        for arena in arenas {
            let before = |key: &[u8]| arena.entries().partition_point(|&entry| arena.record(entry).key() < key);
            let range = before(start)..end.map_or(arena.entries().len(), before);
            merge.weight_before += arena.weight_of(range.start);
            if let Some(entries @ [.., last]) = arena.entries().get(range) {
                last_key = last_key.max(arena.record(*last).key());
                merge.sources.push(Source::Memory { arena, entries });
            }
        }
        // All at once, so that the disk works on every run while the first is decoded.
        runs.iter().filter(|_| end.is_some()).for_each(|run| run.read_ahead(&run.blocks_between(start, end)));
        for run in runs {
            let blocks = run.blocks_between(start, end);
            merge.weight_before += run.weight_of(blocks.start);
            let mut source = Source::Disk(DiskSource { run, blocks, end, block: Vec::new(), unread: 0..0 });
            while let Some(record) = source.settle(&mut merge.stored)? {
                if record.key() >= start {
                    last_key = last_key.max(end.map_or(&run.last_key[..], |end| end.min(&run.last_key)));
                    merge.sources.push(source);
                    break;
                }
                merge.weight_before += record.weight();
                source.skip_record();
            }
        }
        let first_key = merge.sources.iter().map(|source| source.record().key()).min();
        merge.shared = common_prefix(first_key.unwrap_or_default(), last_key);
        merge.play_all();
        Ok(merge)
    }

    /// The next record, which borrows from the merge.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        let Some(mut winner) = self.tree.first().copied().filter(|winner| winner.head != ENDED) else {
            return Ok(None);
        };
        if std::mem::replace(&mut self.started, true) {
            let source = &mut self.sources[winner.source];
            source.skip_record();
            winner.head = source.settle(&mut self.stored)?.map_or(ENDED, |record| record.prefix(self.shared));
            let mut node = (self.tree.len() + winner.source) / 2;
            while node > 0 {
                (winner, self.tree[node]) = self.play(winner, self.tree[node]);
                node /= 2;
            }
            self.tree[0] = winner;
        }
        Ok((winner.head != ENDED).then(|| self.sources[winner.source].record()))
    }

    fn play_all(&mut self) {
        let player = |(source, each): (usize, &Source<'_>)| Player { head: each.record().prefix(self.shared), source };
        self.tree = self.sources.iter().enumerate().map(player).collect();
        let mut winners = self.tree.repeat(2);
        for node in (1..self.tree.len()).rev() {
            (winners[node], self.tree[node]) = self.play(winners[2 * node], winners[2 * node + 1]);
        }
        if let Some(&winner) = winners.get(1) {
            self.tree[0] = winner;
        }
    }

    /// Gives the winner and the loser.
    #[inline]
    fn play(&self, a: Player, b: Player) -> (Player, Player) {
        let b_wins = if a.head == b.head && a.head != ENDED {
            self.sources[b.source].record().order(&self.sources[a.source].record()).is_lt()
        } else {
            b.head < a.head
        };
        (std::hint::select_unpredictable(b_wins, b, a), std::hint::select_unpredictable(b_wins, a, b))
    }
}
