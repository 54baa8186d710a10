//! The cells of a data block, in each encoding.
//!
//! ```text
//! NONE          { i32 keyLen | i32 valueLen | key | value | [u16 tagsLen | tags] | [vlong mvcc] }*
//! ROW_INDEX_V1  u16 id | cells as in NONE | i32 rows | i32 rowStart[rows] | i32 cellBytes
//! the others    u16 id | i32 size in NONE | { entry | [leb tagsLen | tags] | [vlong mvcc] }*
//!
//! PREFIX entry  leb keyLen - common | leb valueLen | leb common | rest of key | value
//! DIFF entry    u8 flags | [leb keyLen] | [leb valueLen] | leb common | rest of key | timestamp | [u8 type] | value
//! ```
//!
//! `common` counts the bytes that a key shares with the one before. In DIFF and FAST_DIFF it stops at the timestamp,
//! and the rest of the key never has the family: DIFF puts that before the first entry, and FAST_DIFF gives the first
//! entry a whole key. FAST_DIFF has the entries of DIFF with other flags.

mod decode;
mod encode;
mod run;
mod tags;

pub use decode::{CellDecoder, Layout, Marks, Position};
pub use encode::{BlockBuilder, Shared, fast_diff_value_len_offset, put_fast_diff_head};
pub use run::{EntryRoom, is_short, put_short_fast_diff, put_short_plain};
pub use tags::has_system_tag;

use crate::Encoding;
use crate::format::block::BlockKind;

/// The flags of a DIFF entry. Its timestamp is a little-endian magnitude.
mod diff {
    pub const SAME_KEY_LEN: u8 = 0x01;
    pub const SAME_VALUE_LEN: u8 = 0x02;
    pub const SAME_KIND: u8 = 0x04;
    /// The timestamp is to be taken from the one before.
    pub const TIME_IS_DELTA: u8 = 0x08;
    /// Where three bits count the timestamp's bytes, less one.
    pub const TIME_LEN_SHIFT: u8 = 4;
    pub const TIME_IS_NEGATIVE: u8 = 0x80;
}

/// The flags of a FAST_DIFF entry.
mod fast_diff {
    /// Counts the leading bytes of the timestamp that are as before, and left out.
    pub const SHARED_TIME: u8 = 0x07;
    pub const SAME_KEY_LEN: u8 = 0x08;
    pub const SAME_VALUE_LEN: u8 = 0x10;
    pub const SAME_KIND: u8 = 0x20;
    pub const SAME_VALUE: u8 = 0x40;
}

/// What a cell's two lengths take in a plain block.
pub const LENGTHS_LEN: usize = 8;

impl Encoding {
    /// The number that starts an encoded block.
    fn id(self) -> [u8; 2] {
        match self {
            Self::None => [0, 0],
            Self::Prefix => [0, 2],
            Self::Diff => [0, 3],
            Self::FastDiff => [0, 4],
            Self::RowIndexV1 => [0, 7],
        }
    }

    pub(crate) fn block_kind(self) -> BlockKind {
        if self == Self::None { BlockKind::Data } else { BlockKind::EncodedData }
    }

    /// Whether a key is written as a change to the one before.
    fn is_delta(self) -> bool {
        !matches!(self, Self::None | Self::RowIndexV1)
    }
}
