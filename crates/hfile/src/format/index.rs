//! Index blocks: the places of other blocks, each under its first key.
//!
//! ```text
//! root     = { i64 offset | i32 size | vlong keyLen | key }*              the count is kept elsewhere
//! non-root = i32 n | i32 start[0..=n] | { i64 offset | i32 size | key }*
//! ```

use std::ops::Range;

use super::block::Place;
use super::key::Key;
use super::wire::{Input, len32};
use crate::buffer::Buffer;
use crate::error::{Parsed, require};

const PLACE_LEN: usize = 12;

/// The most levels in the index of the data blocks.
pub const MAX_LEVELS: usize = 16;

/// The entries of one index block.
#[derive(Debug, Default)]
pub struct IndexBlock {
    keys: Vec<u8>,
    entries: Vec<(Place, Range<usize>)>,
}

impl IndexBlock {
    pub fn push(&mut self, place: Place, key: &[u8]) {
        self.entries.push((place, self.keys.len()..self.keys.len() + key.len()));
        self.keys.extend_from_slice(key);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn place(&self, entry: usize) -> Place {
        self.entries[entry].0
    }

    pub fn key_bytes(&self, entry: usize) -> &[u8] {
        &self.keys[self.entries[entry].1.clone()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Place, &[u8])> {
        (0..self.len()).map(|entry| (self.place(entry), self.key_bytes(entry)))
    }

    /// The last of the leading entries whose keys pass `test`.
    pub fn last_where(&self, test: impl Fn(&[u8]) -> bool) -> Option<usize> {
        self.entries.partition_point(|(_, key)| test(&self.keys[key.clone()])).checked_sub(1)
    }

    /// Checks that the entries hold whole keys, in order, of blocks that follow each other.
    pub fn check_keys(&self) -> Parsed<()> {
        let mut last = None;
        for (place, key) in self.iter() {
            let key = Key::parse(key)?;
            require(last.is_none_or(|(end, last)| end <= place.offset && last <= key), "the index is out of order")?;
            last = Some((place.end(), key));
        }
        Ok(())
    }

    /// Its size in the non-root layout. The root layout is a little smaller.
    pub fn size(&self) -> usize {
        8 + (4 + PLACE_LEN) * self.len() + self.keys.len()
    }

    /// The bytes that it holds in memory.
    pub fn memory(&self) -> usize {
        self.keys.capacity() + self.entries.capacity() * size_of::<(Place, Range<usize>)>()
    }

    pub fn parse_root(input: &mut Input<'_>, count: usize) -> Parsed<Self> {
        let mut block = Self::default();
        for _ in 0..count {
            block.push(Place::parse(input)?, input.vlong_prefixed()?);
        }
        Ok(block)
    }

    pub fn write_root(&self, out: &mut Buffer) {
        for (place, key) in self.iter() {
            out.put_place(place);
            out.put_vlong_prefixed(key);
        }
    }

    pub fn parse_non_root(payload: &[u8]) -> Parsed<Self> {
        const BAD_STARTS: &str = "the entries of the index block are not where it says";
        let mut input = Input(payload);
        let count = input.len32()?;
        let mut starts = Input(input.take(4 * (count + 1))?);
        let keys = Vec::with_capacity(input.0.len().saturating_sub(count * PLACE_LEN));
        let (mut block, mut start) = (Self { keys, entries: Vec::with_capacity(count) }, starts.len32()?);
        require(count > 0 && start == 0, BAD_STARTS)?;
        for _ in 0..count {
            let end = starts.len32()?;
            let mut entry = Input(input.take(end.checked_sub(start).ok_or(BAD_STARTS)?)?);
            block.push(Place::parse(&mut entry)?, entry.0);
            start = end;
        }
        require(input.0.is_empty(), BAD_STARTS)?;
        Ok(block)
    }

    pub fn write_non_root(&self, out: &mut Buffer) {
        out.put(&len32(self.len()));
        out.put(&len32(0));
        for (entry, (_, key)) in self.entries.iter().enumerate() {
            out.put(&len32(PLACE_LEN * (entry + 1) + key.end));
        }
        for (place, key) in self.iter() {
            out.put_place(place);
            out.put(key);
        }
    }
}

/// The entry of the middle data block, where HBase splits a region. It ends the root of an index that has leaves.
#[derive(Clone, Copy, Debug)]
pub struct MidKey {
    pub leaf: Place,
    pub entry: usize,
}

impl MidKey {
    pub fn parse(input: &mut Input<'_>) -> Parsed<Self> {
        Ok(Self { leaf: Place::parse(input)?, entry: input.len32()? })
    }

    pub fn write(self, out: &mut Buffer) {
        out.put_place(self.leaf);
        out.put(&len32(self.entry));
    }
}

impl Buffer {
    fn put_place(&mut self, place: Place) {
        self.put(&place.offset.to_be_bytes());
        self.put(&len32(place.len));
    }
}
