//! Lookups in a Bloom filter.

use std::sync::OnceLock;

use super::blocks::Blocks;
use crate::Result;
use crate::buffer::Buffer;
use crate::error::require;
use crate::format::block::BlockKind;
use crate::format::bloom::{BloomMeta, KeyHash};
use crate::format::key::Key;

/// A Bloom filter. A chunk is read when first needed and then kept, at about ten bits per key.
pub struct Filter {
    pub meta: BloomMeta,
    /// HBase takes later keys as absent.
    last_key: Option<Vec<u8>>,
    chunks: Vec<OnceLock<Buffer>>,
}

impl Filter {
    pub fn new(meta: BloomMeta, last_key: Option<&[u8]>) -> Self {
        let chunks = (0..meta.chunks.len()).map(|_| OnceLock::new()).collect();
        Self { meta, last_key: last_key.map(Vec::from), chunks }
    }

    /// For a filter of rows.
    pub fn has_row(&self, blocks: &Blocks, row: &[u8]) -> Result<bool> {
        if self.last_key.as_deref().is_some_and(|last| last < row) {
            return Ok(false);
        }
        self.probe(blocks, self.meta.chunks.last_where(|first| first <= row), row)
    }

    /// For a filter of columns.
    pub fn has_column(&self, blocks: &Blocks, key: Key<'_>, scratch: &mut Buffer) -> Result<bool> {
        if self.last_key.as_deref().is_some_and(|last| Key::parse(last).is_ok_and(|last| last < key)) {
            return Ok(false);
        }
        scratch.clear();
        key.write(scratch);
        let chunk = self.meta.chunks.last_where(|first| Key::parse(first).is_ok_and(|first| first <= key));
        self.probe(blocks, chunk, scratch)
    }

    fn probe(&self, blocks: &Blocks, chunk: Option<usize>, key: &[u8]) -> Result<bool> {
        let Some(chunk) = chunk else { return Ok(false) };
        let bits = match self.chunks[chunk].get() {
            Some(bits) => bits,
            None => {
                let (place, mut bits) = (self.meta.chunks.place(chunk), Buffer::default());
                blocks.read(place, BlockKind::BloomChunk, &mut bits)?;
                require(!bits.is_empty(), "the Bloom chunk is empty").map_err(blocks.damage(place.offset))?;
                self.chunks[chunk].get_or_init(|| bits)
            }
        };
        Ok(KeyHash::of(key).is_in(bits, self.meta.probes))
    }
}
