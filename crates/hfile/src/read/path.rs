//! Walking the index of the data blocks.

use std::sync::Arc;

use super::Reader;
use super::cache::User;
use crate::Result;
use crate::error::require;
use crate::format::block::Place;
use crate::format::index::IndexBlock;
use crate::format::key::Key;

/// A way from the root of the index to one data block. It keeps the index blocks that it passes through.
///
/// Moves take index blocks from the cache for a user, and without one from the file.
#[derive(Default)]
pub struct IndexPath {
    /// The entry taken at each level, from the root down.
    entries: Vec<usize>,
    /// The blocks below the root, and where they came from.
    below: Vec<(Place, Arc<IndexBlock>)>,
}

impl IndexPath {
    /// Moves to the last data block whose key passes `test`, or else to the first. The file must have a block.
    pub fn seek(&mut self, reader: &Reader, user: Option<User>, test: impl Fn(Key<'_>) -> bool) -> Result<()> {
        let choose = |block: &IndexBlock| block.last_where(|key| Key::parse(key).is_ok_and(&test)).unwrap_or(0);
        self.entries.clear();
        self.entries.push(choose(&reader.root));
        self.descend(reader, user, choose)
    }

    /// As [`seek`](Self::seek), for a `test` that the key of this data block passes. Says whether it left the block.
    pub fn seek_forward(
        &mut self,
        reader: &Reader,
        user: Option<User>,
        test: impl Fn(Key<'_>) -> bool,
    ) -> Result<bool> {
        let (old, _) = self.data_block(reader);
        self.seek(reader, user, test)?;
        let has_moved = self.data_block(reader).0 != old;
        if has_moved { self.check_follows(reader, old).map(|()| true) } else { Ok(false) }
    }

    /// Moves to the next data block, if there is one.
    pub fn next(&mut self, reader: &Reader, user: Option<User>) -> Result<bool> {
        let has_more = |&level: &usize| self.entries[level] + 1 < self.block(reader, level).len();
        let Some(level) = (0..self.entries.len()).rfind(has_more) else { return Ok(false) };
        let (old, _) = self.data_block(reader);
        self.entries.truncate(level + 1);
        self.entries[level] += 1;
        self.descend(reader, user, |_| 0)?;
        self.check_follows(reader, old).map(|()| true)
    }

    /// Going only forwards through the file, no damaged index can make a walk longer than the file.
    fn check_follows(&self, reader: &Reader, old: Place) -> Result<()> {
        let (place, _) = self.data_block(reader);
        require(place.offset >= old.end(), "the index lists the block out of order")
            .map_err(reader.blocks.damage(place.offset))
    }

    /// Moves to the data block before, if there is one.
    pub fn previous(&mut self, reader: &Reader, user: Option<User>) -> Result<bool> {
        let Some(level) = self.entries.iter().rposition(|&entry| entry > 0) else { return Ok(false) };
        self.entries.truncate(level + 1);
        self.entries[level] -= 1;
        self.descend(reader, user, |block| block.len() - 1)?;
        Ok(true)
    }

    /// The place and the index key of the data block.
    pub fn data_block<'a>(&'a self, reader: &'a Reader) -> (Place, &'a [u8]) {
        let level = self.entries.len() - 1;
        let (block, entry) = (self.block(reader, level), self.entries[level]);
        (block.place(entry), block.key_bytes(entry))
    }

    fn block<'a>(&'a self, reader: &'a Reader, level: usize) -> &'a IndexBlock {
        if level == 0 { &reader.root } else { &self.below[level - 1].1 }
    }

    /// Completes the path, with the entry that `choose` picks in each block on the way.
    fn descend(&mut self, reader: &Reader, user: Option<User>, choose: impl Fn(&IndexBlock) -> usize) -> Result<()> {
        for level in self.entries.len()..reader.info().index_levels {
            let (parent, entry) = (self.block(reader, level - 1), self.entries[level - 1]);
            let place = parent.place(entry);
            if self.below.get(level - 1).is_none_or(|(held, _)| *held != place) {
                let block = reader.index_block(parent, entry, level, user)?;
                self.below.truncate(level - 1);
                self.below.push((place, block));
            }
            self.entries.push(choose(self.block(reader, level)));
        }
        Ok(())
    }
}
