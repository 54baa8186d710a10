//! Building a Bloom filter.

use super::output::Output;
use crate::format::block::BlockKind;
use crate::format::bloom::{BloomMeta, KeyHash};
use crate::{MAX_BLOCK_SIZE, Result};

/// The hashes of a run of keys, and the first key itself.
#[derive(Clone, Default)]
pub struct FilterKeys {
    first: Vec<u8>,
    hashes: Vec<KeyHash>,
}

impl FilterKeys {
    #[inline]
    pub fn push(&mut self, key: &[u8]) {
        if self.hashes.is_empty() {
            key.clone_into(&mut self.first);
        }
        self.hashes.push(KeyHash::of(key));
    }

    /// Moves the keys out, and keeps the memory for the next run.
    pub fn take(&mut self) -> Self {
        let taken = self.clone();
        self.hashes.clear();
        taken
    }
}

pub struct FilterWriter {
    meta: BloomMeta,
    bits_per_key: f64,
    chunk_keys: usize,
    /// The keys of the next chunk.
    pending: FilterKeys,
}

impl FilterWriter {
    pub fn new(by_column: bool, chunk_size: usize) -> Self {
        // As in HBase: one false hit in a hundred, or half of that where each lookup tries two keys.
        let (probes, bits_per_key) = if by_column { (8, 11.03) } else { (7, 9.593) };
        Self {
            meta: BloomMeta { probes, by_column, ..BloomMeta::default() },
            bits_per_key,
            chunk_keys: ((8 * chunk_size.min(MAX_BLOCK_SIZE).next_power_of_two()) as f64 / bits_per_key) as usize,
            pending: FilterKeys::default(),
        }
    }

    /// Adds the keys of a data block. Chunks are cut between those, where the next key is known.
    pub fn add(&mut self, keys: &FilterKeys, out: &mut Output) -> Result<()> {
        if self.pending.hashes.len() + keys.hashes.len() > self.chunk_keys {
            self.write_chunk(out)?;
        }
        if self.pending.hashes.is_empty() {
            self.pending.first.clone_from(&keys.first);
        }
        self.pending.hashes.extend(&keys.hashes);
        Ok(())
    }

    /// Writes the last chunk. Gives the meta block, unless the filter has no keys.
    pub fn finish(mut self, out: &mut Output) -> Result<Option<BloomMeta>> {
        self.write_chunk(out)?;
        Ok((self.meta.keys > 0).then_some(self.meta))
    }

    fn write_chunk(&mut self, out: &mut Output) -> Result<()> {
        let keys = self.pending.hashes.len();
        if keys == 0 {
            return Ok(());
        }
        // A power of two spares readers and writer a division for each bit.
        let len = ((keys as f64 * self.bits_per_key / 8.0).ceil() as usize).next_power_of_two();
        let place = out.write_block(BlockKind::BloomChunk, |payload| {
            let bits = payload.spare(len);
            bits.fill(0);
            self.pending.hashes.drain(..).for_each(|hash| hash.insert(bits, self.meta.probes));
            payload.advance(len);
        })?;
        self.meta.chunks.push(place, &self.pending.first);
        self.meta.bytes += len as u64;
        self.meta.keys += keys as u64;
        self.meta.max_keys += ((8 * len) as f64 / self.bits_per_key) as u64;
        Ok(())
    }
}
