//! Writing the cells of a block.

use std::ops::Range;

use super::{EntryRoom, LENGTHS_LEN, diff, fast_diff, is_short, put_short_plain};
use crate::buffer::Buffer;
use crate::format::key::{Key, SUFFIX_LEN, Step, same_bytes};
use crate::format::wire::{len32, significant_bytes};
use crate::{Cell, Encoding};

/// The payload of a data block, as it grows.
pub struct BlockBuilder {
    encoding: Encoding,
    bytes: Buffer,
    /// The size that the cells would have in a plain block.
    plain_len: usize,
    last_value: Range<usize>,
    row_starts: Vec<usize>,
}

impl BlockBuilder {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, bytes: Buffer::default(), plain_len: 0, last_value: 0..0, row_starts: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn plain_len(&self) -> usize {
        self.plain_len
    }

    /// Adds a cell. Unless the block is empty, `step` leads to it from `last`, the key of the cell before.
    #[inline]
    pub fn push(&mut self, cell: &Cell<'_>, last: Key<'_>, step: Step) {
        let (key, value, is_first) = (cell.key(), cell.value, self.is_empty());
        let out = &mut self.bytes;
        if is_first && self.encoding != Encoding::None {
            out.put(&self.encoding.id());
            out.put(if self.encoding.is_delta() { &[0; 4] } else { &[] });
        }
        if self.encoding == Encoding::RowIndexV1 && (is_first || step.changes_row) {
            self.row_starts.push(self.plain_len);
        }
        self.plain_len += LENGTHS_LEN + key.len() + value.len();

        let mut shared = Shared::default();
        if !is_first {
            shared = Shared { value_len: value.len() == self.last_value.len(), ..Shared::between(last, key, step) };
        }
        match self.encoding {
            Encoding::None | Encoding::RowIndexV1 if is_short(cell) => {
                let room = out.spare(size_of::<EntryRoom>()).try_into().expect("as much was asked for");
                let len = put_short_plain(room, cell) + value.len();
                return out.advance(len);
            }
            Encoding::None | Encoding::RowIndexV1 => {
                out.put(&len32(key.len()));
                out.put(&len32(value.len()));
                key.write(out);
            }
            Encoding::Prefix => put_prefix_head(out, key, value.len(), shared),
            Encoding::Diff => put_diff_head(out, key, value.len(), shared, (!is_first).then_some(last.timestamp)),
            Encoding::FastDiff if is_first => {
                out.put(&[0]);
                put_lengths(out, key.len(), value.len(), shared);
                key.write(out);
            }
            Encoding::FastDiff => {
                shared.value = same_bytes(&out[self.last_value.clone()], value);
                put_fast_diff_head(out, key, value.len(), shared);
                if shared.value {
                    return;
                }
            }
        }
        self.last_value = out.len()..out.len() + value.len();
        out.put(value);
    }

    /// The payload, and room after it for entries that [`take_in`](Self::take_in) then counts.
    #[inline]
    pub fn with_room(&mut self, room: usize) -> &mut [u8] {
        self.bytes.with_spare(room)
    }

    /// Extends the payload to `end`, over entries with so many bytes of keys and values. The last ends in its value.
    #[inline]
    pub fn take_in(&mut self, end: usize, cells: usize, bytes: usize, last_value_len: usize) {
        self.bytes.advance(end - self.len());
        self.plain_len += cells * LENGTHS_LEN + bytes;
        self.last_value = end - last_value_len..end;
    }

    /// Completes the payload, which stays until [`clear`](Self::clear).
    pub fn finish(&mut self) -> &mut Buffer {
        if self.encoding.is_delta() {
            self.bytes[2..6].copy_from_slice(&len32(self.plain_len));
        } else if self.encoding == Encoding::RowIndexV1 {
            self.bytes.put(&len32(self.row_starts.len()));
            self.row_starts.iter().for_each(|&start| self.bytes.put(&len32(start)));
            self.bytes.put(&len32(self.plain_len));
        }
        &mut self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.row_starts.clear();
        self.plain_len = 0;
    }
}

/// What a cell has in common with the one before. An entry is valid as long as this claims no more than is true.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shared {
    /// Leading bytes of the key, not reaching into the timestamp.
    pub prefix: usize,
    /// Leading bytes of the timestamp.
    pub timestamp: u8,
    pub kind: bool,
    pub key_len: bool,
    pub value_len: bool,
    pub value: bool,
}

impl Shared {
    /// All that two keys have in common.
    #[inline(always)]
    pub fn between(last: Key<'_>, key: Key<'_>, step: Step) -> Self {
        Self {
            prefix: step.prefix,
            timestamp: (last.timestamp ^ key.timestamp).leading_zeros() as u8 / 8,
            kind: last.code == key.code,
            key_len: last.len() == key.len(),
            ..Self::default()
        }
    }
}

/// Writes a FAST_DIFF entry, other than a block's first, up to its value.
#[inline(always)]
pub fn put_fast_diff_head(out: &mut Buffer, key: Key<'_>, value_len: usize, shared: Shared) {
    let shared_time = shared.timestamp.min(fast_diff::SHARED_TIME);
    let flags = shared_time
        | flag(shared.key_len, fast_diff::SAME_KEY_LEN)
        | flag(shared.value_len, fast_diff::SAME_VALUE_LEN)
        | flag(shared.kind, fast_diff::SAME_KIND)
        | flag(shared.value, fast_diff::SAME_VALUE);
    let time = (key.timestamp << (8 * shared_time)).to_be_bytes();
    put_head(out, flags, key, value_len, shared, (time, 8 - usize::from(shared_time)));
}

/// Where the value's length is in a FAST_DIFF entry that has it.
pub fn fast_diff_value_len_offset(entry: &[u8]) -> usize {
    if entry[0] & fast_diff::SAME_KEY_LEN != 0 {
        1
    } else {
        2 + entry[1..].iter().take_while(|&&byte| byte >= 0x80).count()
    }
}

/// Writes a DIFF entry up to its value.
#[inline]
fn put_diff_head(out: &mut Buffer, key: Key<'_>, value_len: usize, shared: Shared, last_timestamp: Option<i64>) {
    if last_timestamp.is_none() {
        out.put(&[key.family.len() as u8]);
        out.put(key.family);
    }
    let time_len = |time: i64| significant_bytes(time.unsigned_abs()).max(1);
    let delta =
        last_timestamp.map(|last| last - key.timestamp).filter(|&delta| time_len(delta) < time_len(key.timestamp));
    let time = delta.unwrap_or(key.timestamp);
    let flags = flag(shared.key_len, diff::SAME_KEY_LEN)
        | flag(shared.value_len, diff::SAME_VALUE_LEN)
        | flag(shared.kind, diff::SAME_KIND)
        | flag(delta.is_some(), diff::TIME_IS_DELTA)
        | flag(time < 0, diff::TIME_IS_NEGATIVE)
        | (time_len(time) as u8 - 1) << diff::TIME_LEN_SHIFT;
    put_head(out, flags, key, value_len, shared, (time.unsigned_abs().to_le_bytes(), time_len(time)));
}

/// The part of an entry that DIFF and FAST_DIFF lay out alike. The timestamp comes as bytes, and how many count.
#[inline(always)]
fn put_head(out: &mut Buffer, flags: u8, key: Key<'_>, value_len: usize, shared: Shared, timestamp: ([u8; 8], usize)) {
    out.put(&[flags]);
    put_lengths(out, key.len(), value_len, shared);
    key.write_column(shared.prefix, false, out);
    out.spare(8).copy_from_slice(&timestamp.0);
    out.advance(timestamp.1);
    if !shared.kind {
        out.put(&[key.code]);
    }
}

/// Writes a PREFIX entry up to its value.
#[inline]
fn put_prefix_head(out: &mut Buffer, key: Key<'_>, value_len: usize, shared: Shared) {
    let is_same_column = shared.key_len && shared.prefix + SUFFIX_LEN == key.len();
    let shared_time = if is_same_column { shared.timestamp.into() } else { 0 };
    let prefix = shared.prefix + shared_time;
    put_lengths(out, key.len() - prefix, value_len, Shared { prefix, ..Shared::default() });
    key.write_column(shared.prefix, true, out);
    out.put(&key.timestamp.to_be_bytes()[shared_time..]);
    out.put(&[key.code]);
}

#[inline(always)]
fn put_lengths(out: &mut Buffer, key_len: usize, value_len: usize, shared: Shared) {
    if !shared.key_len {
        out.put_leb(key_len);
    }
    if !shared.value_len {
        out.put_leb(value_len);
    }
    out.put_leb(shared.prefix);
}

#[inline]
fn flag(condition: bool, bit: u8) -> u8 {
    if condition { bit } else { 0 }
}
