//! Writing the cells of a block.

use std::ops::Range;

use super::{LENGTHS_LEN, diff, fast_diff};
use crate::Encoding;
use crate::buffer::Buffer;
use crate::format::key::{KeyBuf, SUFFIX_LEN, common_prefix};
use crate::format::wire::{len32, significant_bytes};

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

    /// Adds a cell. `last` is the key of the cell before, unless the block is empty.
    pub fn push(&mut self, key: &KeyBuf, value: &[u8], last: &KeyBuf) {
        let last = (!self.is_empty()).then_some(last);
        if last.is_none() && self.encoding != Encoding::None {
            self.bytes.put(&self.encoding.id());
            self.bytes.put(if self.encoding.is_delta() { &[0; 4] } else { &[] });
        }
        if self.encoding == Encoding::RowIndexV1 && last.is_none_or(|last| last.key().row != key.key().row) {
            self.row_starts.push(self.plain_len);
        }
        self.plain_len += LENGTHS_LEN + key.bytes().len() + value.len();

        let out = &mut self.bytes;
        match (self.encoding, last) {
            (Encoding::None | Encoding::RowIndexV1, _) => {
                out.put(&len32(key.bytes().len()));
                out.put(&len32(value.len()));
                out.put(key.bytes());
            }
            (Encoding::Prefix, _) => {
                let common = last.map_or(0, |last| common_prefix(last.bytes(), key.bytes()));
                put_lengths(out, Some(key.bytes().len() - common), Some(value.len()), common);
                out.put(&key.bytes()[common..]);
            }
            (Encoding::Diff, _) => put_diff_head(out, key, value.len(), last.map(|last| (last, self.last_value.len()))),
            (Encoding::FastDiff, None) => {
                out.put(&[0]);
                put_lengths(out, Some(key.bytes().len()), Some(value.len()), 0);
                out.put(key.bytes());
            }
            (Encoding::FastDiff, Some(last)) => {
                let mut shared = Shared::between(last, key);
                shared.value_len = value.len() == self.last_value.len();
                shared.value = out[self.last_value.clone()] == *value;
                put_fast_diff_head(out, key, value.len(), shared);
                if shared.value {
                    return;
                }
            }
        }
        self.last_value = out.len()..out.len() + value.len();
        out.put(value);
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
    #[inline]
    pub fn between(last: &KeyBuf, key: &KeyBuf) -> Self {
        let (old, new) = (last.key(), key.key());
        Self {
            prefix: common_prefix(&last.bytes()[..old.len() - SUFFIX_LEN], &key.bytes()[..new.len() - SUFFIX_LEN]),
            timestamp: (old.timestamp ^ new.timestamp).leading_zeros() as u8 / 8,
            kind: old.code == new.code,
            key_len: old.len() == new.len(),
            ..Self::default()
        }
    }
}

/// Writes a FAST_DIFF entry, other than a block's first, up to its value.
#[inline]
pub fn put_fast_diff_head(out: &mut Buffer, key: &KeyBuf, value_len: usize, shared: Shared) {
    let shared_time = shared.timestamp.min(fast_diff::SHARED_TIME);
    let flags = shared_time
        | flag(shared.key_len, fast_diff::SAME_KEY_LEN)
        | flag(shared.value_len, fast_diff::SAME_VALUE_LEN)
        | flag(shared.kind, fast_diff::SAME_KIND)
        | flag(shared.value, fast_diff::SAME_VALUE);
    put_head(out, flags, key, value_len, shared, &key.key().timestamp.to_be_bytes()[shared_time.into()..]);
}

/// Writes a DIFF entry up to its value. `last` has the key and the value's length of the cell before.
fn put_diff_head(out: &mut Buffer, key: &KeyBuf, value_len: usize, last: Option<(&KeyBuf, usize)>) {
    let time_len = |time: i64| significant_bytes(time.unsigned_abs()).max(1);
    let parts = key.key();
    let (mut shared, mut time, mut is_delta) = (Shared::default(), parts.timestamp, false);
    if let Some((last, last_value_len)) = last {
        shared = Shared { value_len: value_len == last_value_len, ..Shared::between(last, key) };
        let delta = last.key().timestamp - time;
        if time_len(delta) < time_len(time) {
            (time, is_delta) = (delta, true);
        }
    } else {
        out.put(&key.bytes()[parts.row_end()..parts.qualifier_start()]);
    }
    let flags = flag(shared.key_len, diff::SAME_KEY_LEN)
        | flag(shared.value_len, diff::SAME_VALUE_LEN)
        | flag(shared.kind, diff::SAME_KIND)
        | flag(is_delta, diff::TIME_IS_DELTA)
        | flag(time < 0, diff::TIME_IS_NEGATIVE)
        | (time_len(time) as u8 - 1) << diff::TIME_LEN_SHIFT;
    put_head(out, flags, key, value_len, shared, &time.unsigned_abs().to_le_bytes()[..time_len(time)]);
}

/// The part of an entry that DIFF and FAST_DIFF lay out alike.
#[inline]
fn put_head(out: &mut Buffer, flags: u8, key: &KeyBuf, value_len: usize, shared: Shared, timestamp: &[u8]) {
    let (bytes, parts) = (key.bytes(), key.key());
    out.put(&[flags]);
    put_lengths(out, (!shared.key_len).then_some(bytes.len()), (!shared.value_len).then_some(value_len), shared.prefix);
    if shared.prefix < parts.row_end() {
        out.put(&bytes[shared.prefix..parts.row_end()]);
    }
    out.put(&bytes[shared.prefix.max(parts.qualifier_start())..bytes.len() - SUFFIX_LEN]);
    out.put(timestamp);
    if !shared.kind {
        out.put(&[parts.code]);
    }
}

#[inline]
fn put_lengths(out: &mut Buffer, key_len: Option<usize>, value_len: Option<usize>, common: usize) {
    [key_len, value_len, Some(common)].into_iter().flatten().for_each(|len| out.put_leb(len));
}

#[inline]
fn flag(condition: bool, bit: u8) -> u8 {
    if condition { bit } else { 0 }
}
