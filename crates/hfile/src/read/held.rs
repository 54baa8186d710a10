//! The data block that a cursor is in.

use std::mem;
use std::sync::Arc;

use super::Reader;
use super::cache::{Block, Caching, DataBlock, User};
use crate::Result;
use crate::encoding::Marks;
use crate::format::block::Place;

/// A data block, which is the cursor's own or shared with the cache.
#[derive(Default)]
pub struct HeldBlock {
    pub place: Option<Place>,
    block: Arc<DataBlock>,
    /// Whether it is in the cache, where this user may add to it.
    is_kept: bool,
    was_used: bool,
    /// The first cells of rows that follow each other, which a step back has passed. The earliest may be mid-row.
    pub trail: Marks,
}

impl HeldBlock {
    #[inline]
    pub fn payload(&self) -> &[u8] {
        &self.block.payload
    }

    /// Takes a block from the cache, or else from the file.
    pub fn load(&mut self, reader: &Reader, place: Place, user: User) -> Result<()> {
        let is_first = self.place.take().is_none();
        self.trail.clear();
        let key = reader.cache_key(place, reader.layout.encoding.block_kind());
        let keeper = reader.cache.as_ref().filter(|_| user.caching != Caching::Off);
        if let Some(Block::Data(block)) = reader.cache.as_ref().and_then(|cache| cache.get(key, user)) {
            (self.block, self.was_used) = (block, true);
        } else {
            let mut payload = Arc::get_mut(&mut self.block).map(|own| mem::take(&mut own.payload)).unwrap_or_default();
            if is_first {
                // Most cursors are gets, and read no other.
                reader.blocks.file.will_read(place.offset, place.len);
            }
            reader.data_block(place, &mut payload)?;
            if keeper.is_some() {
                payload.shrink();
            }
            (self.block, self.was_used) = (Arc::new(DataBlock { payload, ..DataBlock::default() }), false);
            keeper.inspect(|cache| cache.insert(key, Block::Data(self.block.clone()), user));
        }
        (self.place, self.is_kept) = (Some(place), keeper.is_some());
        Ok(())
    }

    /// Notes a search. Marks cost as much as two, so a cached block gets them when it has been of use before.
    pub fn prepare_search(&mut self, reader: &Reader) {
        if mem::replace(&mut self.was_used, true)
            && self.is_kept
            && self.marks().is_none()
            && let (Some(cache), Some(place)) = (&reader.cache, self.place)
        {
            self.block.marks.get_or_init(|| Marks::spread_over(self.payload(), reader.layout));
            cache.recount(reader.cache_key(place, reader.layout.encoding.block_kind()));
        }
    }

    pub fn marks(&self) -> Option<&Marks> {
        self.block.marks.get()
    }
}
