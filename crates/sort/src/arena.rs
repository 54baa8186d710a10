//! Records in memory, and their sort.

use memmap2::MmapMut;

use crate::budget::Claim;
use crate::record::{self, NewRecord, Record, SLACK, WEIGHT_BITS, WEIGHT_UNIT, common_prefix};
use crate::{Error, Result};

/// A huge page: a fault, and a miss in the address cache, for every 4 KiB would cost as much as the parsing.
const LARGE_PAGE: usize = 1 << OFFSET_BITS;
const SMALL_PAGE: usize = 128 << 10;

const OFFSET_BITS: u32 = 21;

/// How many records ahead a reader asks for memory.
const LOOK_AHEAD: usize = 4;
const BATCH: usize = 32;
/// Up to this many records with one prefix are sorted by comparing them whole.
const SMALL_TIE: usize = 12;

/// What is sorted in place of a record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    /// What it is sorted by. Once the arena is sorted, the weight of this record and all before it.
    prefix: u64,
    /// Page, offset and weight, from the top bit down.
    place: u64,
}

impl Entry {
    #[inline]
    fn weight(self) -> u64 {
        (self.place & ((1 << WEIGHT_BITS) - 1)) * WEIGHT_UNIT
    }
}

#[derive(Debug)]
pub(crate) struct Arena {
    pages: Pages,
    entries: Vec<Entry>,
    /// Emptied pages, kept because fresh ones must be zeroed.
    spare: Vec<MmapMut>,
    page_size: usize,
    /// The bytes in use in the last page.
    filled: usize,
    bytes: u64,
    claim: Claim,
    /// This arena's part of the budget, when all writers want theirs.
    share: usize,
}

#[derive(Debug)]
struct Pages(Vec<MmapMut>);

impl Pages {
    #[inline]
    fn from(&self, entry: Entry) -> &[u8] {
        let place = (entry.place >> WEIGHT_BITS) as usize;
        &self.0[place >> OFFSET_BITS][place & (LARGE_PAGE - 1)..]
    }

    #[inline]
    fn record(&self, entry: Entry) -> Record<'_> {
        Record::at(self.from(entry))
    }
}

impl Arena {
    pub(crate) fn new(claim: Claim, share: usize) -> Self {
        let page_size = if share >= 8 * LARGE_PAGE { LARGE_PAGE } else { SMALL_PAGE };
        let (pages, entries, spare) = (Pages(Vec::new()), Vec::new(), Vec::new());
        Self { pages, entries, spare, page_size, filled: 0, bytes: 0, claim, share }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The size of all records.
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The weight of the first `count` records of a sorted arena.
    pub(crate) fn weight_of(&self, count: usize) -> u64 {
        count.checked_sub(1).map_or(0, |last| self.entries[last].prefix)
    }

    #[inline]
    pub(crate) fn record(&self, entry: Entry) -> Record<'_> {
        self.pages.record(entry)
    }

    /// The record of the first entry, while one further on is fetched into the cache.
    #[inline]
    pub(crate) fn first_record(&self, entries: &[Entry]) -> Option<Record<'_>> {
        // Each record is on a page of its own, whose address must be looked up. Those lookups overlap only when they
        // are asked for together, so a batch of first bytes goes ahead of the rest.
        if entries.len().is_multiple_of(BATCH) {
            entries
                .iter()
                .skip(LOOK_AHEAD + 1)
                .take(BATCH)
                .for_each(|&ahead| record::prefetch(&self.pages.from(ahead)[..1]));
        }
        if let Some(&ahead) = entries.get(LOOK_AHEAD) {
            let bytes = self.pages.from(ahead);
            record::prefetch(&bytes[..bytes.len().min(ahead.weight() as usize + SLACK)]);
        }
        entries.first().map(|&entry| self.record(entry))
    }

    /// Stores a record, or says that the budget has no room. An empty arena takes any.
    #[inline]
    pub(crate) fn push(&mut self, new: &NewRecord<'_>) -> Result<bool> {
        let (key, size) = (new.key, new.size);
        if self.entries.len() == self.entries.capacity() && !self.grow_entries() {
            return Ok(false);
        }
        let room = self.pages.0.last().map_or(0, |page| page.len() - self.filled);
        if size + SLACK > room && !self.add_page(size + SLACK)? {
            return Ok(false);
        }
        let page = self.pages.0.len() - 1;
        new.write(&mut self.pages.0[page][self.filled..][..size]);
        let place = ((page << OFFSET_BITS | self.filled) as u64) << WEIGHT_BITS | (new.weight / WEIGHT_UNIT);
        self.entries.push(Entry { prefix: record::prefix(key, key.len()), place });
        self.filled += size;
        self.bytes += size as u64;
        Ok(true)
    }

    #[cold]
    fn grow_entries(&mut self) -> bool {
        let more = (self.entries.len() / 8).max(1024);
        while !self.claim.grow(more * size_of::<Entry>(), self.entries.is_empty()) {
            if !self.drop_spare_page() {
                return false;
            }
        }
        self.entries.reserve_exact(more);
        true
    }

    /// A record that would leave much of a page unused gets one of exactly its size.
    #[cold]
    fn add_page(&mut self, at_least: usize) -> Result<bool> {
        // After such a record, the next may be one too: a small one between them must not take a whole large page.
        let follows_large = self.pages.0.last().is_some_and(|page| page.len() == self.filled + SLACK);
        let usual = if follows_large { SMALL_PAGE } else { self.page_size };
        let size = if at_least > SMALL_PAGE { at_least } else { usual };
        let page = match self.spare.pop_if(|page| page.len() == size) {
            Some(page) => page,
            None => {
                while !self.claim.grow(size, self.entries.is_empty() && self.spare.is_empty()) {
                    if !self.drop_spare_page() {
                        return Ok(false);
                    }
                }
                let page = MmapMut::map_anon(size).map_err(Error::Memory)?;
                // Only a hint: small pages work too.
                #[cfg(target_os = "linux")]
                let _ = (size >= LARGE_PAGE).then(|| page.advise(memmap2::Advice::HugePage));
                page
            }
        };
        self.pages.0.push(page);
        self.filled = 0;
        Ok(true)
    }

    fn drop_spare_page(&mut self) -> bool {
        self.spare.pop().map(|page| self.claim.shrink(page.len())).is_some()
    }

    /// Forgets the records, and keeps no more memory than this arena's share.
    pub(crate) fn clear(&mut self) {
        // The next records may be larger, and fewer.
        let capacity = self.entries.capacity();
        self.entries.shrink_to(self.entries.len() + 1024);
        self.claim.shrink((capacity - self.entries.capacity()) * size_of::<Entry>());
        self.entries.clear();
        self.bytes = 0;
        for page in self.pages.0.drain(..) {
            if page.len() == self.page_size { self.spare.push(page) } else { self.claim.shrink(page.len()) }
        }
        while (self.claim.bytes() > self.share || self.claim.is_overdrawn()) && self.drop_spare_page() {}
    }

    /// Gives back the memory that holds no record.
    pub(crate) fn trim(&mut self) {
        while self.drop_spare_page() {}
    }

    /// Sorts by prefix, then each run of equal prefixes by the first bytes in which its keys differ, and so on.
    pub(crate) fn sort(&mut self) {
        let pages = &self.pages;
        let mut unsorted = vec![&mut self.entries[..]];
        while let Some(entries) = unsorted.pop() {
            entries.sort_unstable_by_key(|entry| entry.prefix);
            for tie in entries.chunk_by_mut(|a, b| a.prefix == b.prefix).filter(|tie| tie.len() > 1) {
                if tie.len() <= SMALL_TIE {
                    tie.sort_unstable_by(|&a, &b| pages.record(a).order(&pages.record(b)));
                    continue;
                }
                let first = pages.record(tie[0]).key();
                let (shared, longest) = tie.iter().fold((first.len(), 0), |(shared, longest), &entry| {
                    let key = pages.record(entry).key();
                    (common_prefix(&first[..shared], key), key.len().max(longest))
                });
                if shared == longest {
                    tie.iter_mut().for_each(|entry| entry.prefix = pages.record(*entry).rank());
                    tie.sort_unstable_by_key(|entry| entry.prefix);
                } else {
                    tie.iter_mut().for_each(|entry| entry.prefix = pages.record(*entry).prefix(shared));
                    unsorted.push(tie);
                }
            }
        }
        let mut weight = 0;
        for entry in &mut self.entries {
            weight += entry.weight();
            entry.prefix = weight;
        }
    }
}
