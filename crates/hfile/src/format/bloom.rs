//! Bloom filters: chunks of bits among the data blocks, and a meta block that indexes them by their first keys.
//!
//! ```text
//! meta = i32 3 | i64 bytes | i32 probes | i32 hashType | i64 keys | i64 maxKeys | i32 chunks
//!      | vlong nameLen | comparator name | root index of the chunks
//! ```

use super::index::IndexBlock;
use super::key::Key;
use super::wire::{Input, len32};
use crate::buffer::Buffer;
use crate::error::{Parsed, require};

const VERSION: usize = 3;

/// HBase's default hash type. A filter with another is of no use to the reader.
const MURMUR: usize = 1;

/// HBase uses 7 for one false hit in a hundred, and 30 for one in a billion.
const MAX_PROBES: usize = 256;

const COLUMN_COMPARATOR: &[u8] = b"org.apache.hadoop.hbase.CellComparatorImpl";

/// The key under which a ROWCOL filter holds a column. It has no family.
pub fn column_key<'a>(row: &'a [u8], qualifier: &'a [u8]) -> Key<'a> {
    Key { qualifier, ..Key::before_row(row) }
}

/// The two hashes from which all bits of a key follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyHash(u32, u32);

impl KeyHash {
    #[inline]
    pub fn of(key: &[u8]) -> Self {
        let first = murmur(key, 0);
        Self(first, murmur(key, first))
    }

    /// Sets the key's bits in a chunk.
    #[inline]
    pub fn insert(self, chunk: &mut [u8], probes: usize) {
        self.bits(chunk.len(), probes).for_each(|(byte, mask)| chunk[byte] |= mask);
    }

    /// Whether the key's bits are set in a chunk, which may not be empty.
    #[inline]
    pub fn is_in(self, chunk: &[u8], probes: usize) -> bool {
        self.bits(chunk.len(), probes).all(|(byte, mask)| chunk[byte] & mask != 0)
    }

    #[inline]
    fn bits(self, chunk_len: usize, probes: usize) -> impl Iterator<Item = (usize, u8)> {
        let bits = 8 * chunk_len;
        (0..probes as u32).map(move |probe| {
            // Java takes the remainder of a signed number, and drops its sign.
            let hash = (self.0.wrapping_add(probe.wrapping_mul(self.1)) as i32).unsigned_abs() as usize;
            let bit = if bits.is_power_of_two() { hash & (bits - 1) } else { hash % bits };
            (bit / 8, 1 << (bit % 8))
        })
    }
}

/// MurmurHash2 as HBase has it, with the bytes after the last whole word taken as signed.
#[inline]
fn murmur(key: &[u8], seed: u32) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = key.as_chunks();
    let mut hash = words.iter().fold(seed ^ key.len() as u32, |hash, &word| {
        let word = u32::from_le_bytes(word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ word >> 24).wrapping_mul(M)
    });
    if !tail.is_empty() {
        let tail = tail.iter().rev().fold(0, |word, &byte| word << 8 ^ byte as i8 as u32);
        hash = (hash ^ tail).wrapping_mul(M);
    }
    hash = (hash ^ hash >> 13).wrapping_mul(M);
    hash ^ hash >> 15
}

/// The meta block of a filter.
#[derive(Debug, Default)]
pub struct BloomMeta {
    /// The bytes in all chunks.
    pub bytes: u64,
    /// The bits that each key sets.
    pub probes: usize,
    pub keys: u64,
    /// The keys that the chunks have room for.
    pub max_keys: u64,
    /// Whether the keys are [columns](column_key), in the order of cells, and not rows.
    pub by_column: bool,
    pub chunks: IndexBlock,
}

impl BloomMeta {
    /// Gives `None` for a filter with another hash.
    pub fn parse(payload: &[u8]) -> Parsed<Option<Self>> {
        let mut input = Input(payload);
        require(input.len32()? == VERSION, "the Bloom filter has an unknown version")?;
        let (bytes, probes, hash_type) = (input.i64()? as u64, input.len32()?, input.len32()?);
        let (keys, max_keys, count) = (input.i64()? as u64, input.i64()? as u64, input.len32()?);
        let by_column = !input.vlong_prefixed()?.is_empty();
        let chunks = IndexBlock::parse_root(&mut input, count)?;
        require(input.0.is_empty() && probes <= MAX_PROBES, "the Bloom filter's counts are wrong")?;
        if by_column {
            chunks.check_keys()?;
        }
        Ok((hash_type == MURMUR).then_some(Self { bytes, probes, keys, max_keys, by_column, chunks }))
    }

    pub fn write(&self, out: &mut Buffer) {
        out.put(&len32(VERSION));
        out.put(&self.bytes.to_be_bytes());
        out.put(&len32(self.probes));
        out.put(&len32(MURMUR));
        out.put(&self.keys.to_be_bytes());
        out.put(&self.max_keys.to_be_bytes());
        out.put(&len32(self.chunks.len()));
        out.put_vlong_prefixed(if self.by_column { COLUMN_COMPARATOR } else { &[] });
        self.chunks.write_root(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_bits_are_those_of_hbase() {
        let vectors: [(&[u8], _, _); 2] = [
            (b"row-00", KeyHash(0xFD11_70D2, 0xFF7F_9197), [954_158, 982_423]),
            (b"a\xFF", KeyHash(0xF3FE_F954, 0x25D7_DDB9), [67_244, 448_269]),
        ];
        for (key, hash, bits) in vectors {
            assert_eq!(KeyHash::of(key), hash);
            assert!(hash.bits(1 << 17, 2).eq(bits.map(|bit| (bit / 8, 1 << (bit % 8)))));
        }
    }
}
