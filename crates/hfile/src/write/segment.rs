//! What an encoder hands to an assembler.

use std::mem;
use std::sync::mpsc::SyncSender;

use super::filter::FilterKeys;
use crate::WriterOptions;
use crate::buffer::Buffer;
use crate::format::block::Header;
use crate::format::key::KeyBuf;
use crate::stats::Stats;

/// Compressed data blocks that hold whole rows, so that a file may end after any segment. It may be empty.
///
/// When it is dropped, its memory goes back to the [`Encoder`](crate::Encoder) that made it.
pub struct Segment {
    /// The blocks, with room for their headers and checksums.
    pub(super) bytes: Buffer,
    pub(super) blocks: Vec<BlockNote>,
    pub(super) options: WriterOptions,
    pub(super) recycler: SyncSender<Buffer>,
}

/// What the assembler needs to know of a data block.
pub(super) struct BlockNote {
    pub header: Header,
    pub first_key: KeyBuf,
    pub last_key: KeyBuf,
    /// Whether its first row began in the block before.
    pub continues_row: bool,
    pub stats: Stats,
    pub bloom_keys: FilterKeys,
    pub delete_keys: FilterKeys,
}

impl Segment {
    /// The bytes that its blocks take in a file.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Whether it has no cells.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The number of its cells.
    pub fn cells(&self) -> u64 {
        self.blocks.iter().map(|block| block.stats.cells).sum()
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // If the encoder is gone or has enough, the memory is freed.
        let _ = self.recycler.try_send(mem::take(&mut self.bytes));
    }
}
