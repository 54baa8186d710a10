//! Lookups in a Bloom filter.

use std::sync::OnceLock;

use super::Reader;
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
        self.probe(blocks, self.chunk_of_row(row), row)
    }

    fn chunk_of_row(&self, row: &[u8]) -> Option<usize> {
        let is_past_the_end = self.last_key.as_deref().is_some_and(|last| last < row);
        self.meta.chunks.last_where(|first| first <= row).filter(|_| !is_past_the_end)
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
                let mut bits = Buffer::default();
                self.read_chunk(blocks, chunk, &mut bits)?;
                self.chunks[chunk].get_or_init(|| bits)
            }
        };
        Ok(KeyHash::of(key).is_in(bits, self.meta.probes))
    }

    fn read_chunk(&self, blocks: &Blocks, chunk: usize, bits: &mut Buffer) -> Result<()> {
        let place = self.meta.chunks.place(chunk);
        blocks.read_alone(place, BlockKind::BloomChunk, bits)?;
        require(!bits.is_empty(), "the Bloom chunk is empty").map_err(blocks.damage(place.offset))
    }
}

/// Asks a file's Bloom filter about many rows that mostly ascend, and holds only one chunk of it at a time.
pub struct RowSieve {
    reader: Reader,
    chunk: Option<usize>,
    bits: Buffer,
}

impl RowSieve {
    /// Reads nothing yet.
    pub fn new(reader: Reader) -> Self {
        Self { reader, chunk: None, bits: Buffer::default() }
    }

    /// As [`Reader::may_contain_row`].
    pub fn may_contain_row(&mut self, row: &[u8]) -> Result<bool> {
        let Some((filter, key)) = self.reader.row_filter(row) else { return Ok(true) };
        let Some(chunk) = filter.chunk_of_row(key) else { return Ok(false) };
        if self.chunk.take() != Some(chunk) {
            filter.read_chunk(&self.reader.blocks, chunk, &mut self.bits)?;
        }
        self.chunk = Some(chunk);
        Ok(KeyHash::of(key).is_in(&self.bits, filter.meta.probes))
    }
}
