//! Blocks: a header, a payload as the codec stored it, and a checksum for each slice of those two.
//!
//! ```text
//! header = magic[8] | i32 payload and checksum bytes | i32 payload bytes before compression
//!        | i64 offset of the previous block of this kind, or -1 | u8 checksum type | i32 slice length
//!        | i32 header and payload bytes
//! ```

use super::wire::{Input, len32};
use crate::Checksum;
use crate::error::{Parsed, require};

pub const HEADER_LEN: usize = 33;

/// The most bytes in a block, stored or uncompressed. It bounds what a damaged file can make the reader allocate.
pub const MAX_BLOCK_LEN: usize = 512 << 20;

/// The length of the slices that the writer checksums.
const SLICE_LEN: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockKind {
    Data,
    EncodedData,
    LeafIndex,
    BloomChunk,
    Meta,
    IntermediateIndex,
    RootIndex,
    FileInfo,
    BloomMeta,
    DeleteBloomMeta,
}

/// In the order of [`BlockKind`].
const MAGICS: [(BlockKind, &[u8; 8]); BlockKind::COUNT] = [
    (BlockKind::Data, b"DATABLK*"),
    (BlockKind::EncodedData, b"DATABLKE"),
    (BlockKind::LeafIndex, b"IDXLEAF2"),
    (BlockKind::BloomChunk, b"BLMFBLK2"),
    (BlockKind::Meta, b"METABLKc"),
    (BlockKind::IntermediateIndex, b"IDXINTE2"),
    (BlockKind::RootIndex, b"IDXROOT2"),
    (BlockKind::FileInfo, b"FILEINF2"),
    (BlockKind::BloomMeta, b"BLMFMET2"),
    (BlockKind::DeleteBloomMeta, b"DFBLMET2"),
];

impl BlockKind {
    pub const COUNT: usize = 10;
}

/// Where a block is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub offset: u64,
    /// With header and checksums.
    pub len: usize,
}

impl Place {
    pub fn end(self) -> u64 {
        self.offset + self.len as u64
    }

    pub fn parse(input: &mut Input<'_>) -> Parsed<Self> {
        let offset = input.i64()?.try_into().map_err(|_| "an index holds a negative offset")?;
        Ok(Self { offset, len: input.len32()? })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: BlockKind,
    /// The payload's length as stored.
    pub stored_len: usize,
    /// The payload's length before compression.
    pub raw_len: usize,
    /// The offset of the previous block of this kind.
    pub previous: Option<u64>,
    /// With none, zeros stand in the place of the checksums.
    pub checksum: Option<Checksum>,
    pub slice_len: usize,
}

impl Header {
    /// The header of a block that is yet to be placed in a file.
    pub fn new(kind: BlockKind, stored_len: usize, raw_len: usize, checksum: Checksum) -> Self {
        Self { kind, stored_len, raw_len, previous: None, checksum: Some(checksum), slice_len: SLICE_LEN }
    }

    pub fn parse(block: &[u8]) -> Parsed<Self> {
        let mut input = Input(block);
        let magic = input.array()?;
        let (kind, _) = MAGICS.into_iter().find(|(_, known)| **known == magic).ok_or("no block starts here")?;
        let (len_after_header, raw_len, previous) = (input.len32()?, input.len32()?, input.i64()?);
        let checksum = match input.byte()? {
            0 => None,
            1 => Some(Checksum::Crc32),
            2 => Some(Checksum::Crc32c),
            _ => return Err("the block has an unknown checksum type"),
        };
        let (slice_len, stored_len) = (input.len32()?, input.len32()?.saturating_sub(HEADER_LEN));
        let header = Self { kind, stored_len, raw_len, previous: previous.try_into().ok(), checksum, slice_len };
        require(
            slice_len > 0 && header.block_len() == HEADER_LEN + len_after_header,
            "the sizes in the block's header disagree",
        )?;
        require(header.block_len().max(raw_len) <= MAX_BLOCK_LEN, "the block is larger than the limit of 512 MiB")?;
        Ok(header)
    }

    pub fn checksums_len(&self) -> usize {
        4 * (HEADER_LEN + self.stored_len).div_ceil(self.slice_len)
    }

    pub fn block_len(&self) -> usize {
        HEADER_LEN + self.stored_len + self.checksums_len()
    }

    /// Fills in the header and the checksums around a payload.
    pub fn seal(&self, block: &mut [u8]) {
        let (covered, checksums) = block.split_at_mut(HEADER_LEN + self.stored_len);
        covered[..8].copy_from_slice(MAGICS[self.kind as usize].1);
        covered[8..12].copy_from_slice(&len32(self.stored_len + checksums.len()));
        covered[12..16].copy_from_slice(&len32(self.raw_len));
        covered[16..24].copy_from_slice(&self.previous.unwrap_or(u64::MAX).to_be_bytes());
        covered[24] = match self.checksum {
            None => 0,
            Some(Checksum::Crc32) => 1,
            Some(Checksum::Crc32c) => 2,
        };
        covered[25..29].copy_from_slice(&len32(self.slice_len));
        covered[29..33].copy_from_slice(&len32(HEADER_LEN + self.stored_len));
        for (stored, sum) in checksums.as_chunks_mut().0.iter_mut().zip(self.checksums(covered)) {
            *stored = sum;
        }
    }

    /// The payload of the block that this header starts, once its checksums have proved right.
    pub fn unseal<'a>(&self, block: &'a [u8]) -> Parsed<&'a [u8]> {
        require(block.len() == self.block_len(), "the block's size is not the one in the index")?;
        let (covered, checksums) = block.split_at(HEADER_LEN + self.stored_len);
        require(self.checksums(covered).eq(checksums.as_chunks().0.iter().copied()), "the block's checksum is wrong")?;
        Ok(&covered[HEADER_LEN..])
    }

    fn checksums(&self, covered: &[u8]) -> impl Iterator<Item = [u8; 4]> {
        covered.chunks(self.slice_len).map(|slice| match self.checksum {
            None => [0; 4],
            Some(Checksum::Crc32) => crc_fast::crc32_iso_hdlc(slice).to_be_bytes(),
            Some(Checksum::Crc32c) => crc_fast::crc32_iscsi(slice).to_be_bytes(),
        })
    }
}
