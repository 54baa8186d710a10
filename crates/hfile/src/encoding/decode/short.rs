//! Fast ways through the commonest entries: short ones in the row of the cell before.

use std::hint::select_unpredictable as select;
use std::ops::Range;

use super::CellDecoder;
use crate::CellKind;
use crate::encoding::{LENGTHS_LEN, fast_diff};
use crate::format::key::SUFFIX_LEN;
use crate::format::wire::Input;

/// The most new bytes of a qualifier that are copied in one move.
const SHORT_QUALIFIER: usize = 32;

/// A short FAST_DIFF entry with the row, timestamp and kind of the cell before.
struct ShortEntry<'a> {
    /// How much of the key before it keeps, and what then follows up to the timestamp.
    common: usize,
    rest: &'a [u8],
    rest_len: usize,
    value: Range<usize>,
}

impl CellDecoder {
    /// Decodes a [`ShortEntry`] with one fixed copy. For any other it changes nothing, and gives false.
    #[inline(always)]
    pub(super) fn advance_in_row(&mut self, block: &[u8]) -> bool {
        let Some(entry) = self.short_entry(block, self.next, self.column.len(), self.value.len()) else { return false };
        self.set_qualifier_end(entry.common, entry.rest, entry.rest_len);
        (self.next, self.starts_row, self.value) = (entry.value.end, false, entry.value);
        true
    }

    /// Passes over up to `limit` cells of this row, as far as that is quick, and says how many. The qualifier is then
    /// wrong until the row is left.
    #[inline]
    pub fn skim_row(&mut self, block: &[u8], limit: usize) -> usize {
        if !self.is_bare_fast_diff {
            return 0;
        }
        let (mut count, mut next, mut column_len, mut value_len) = (0, self.next, self.column.len(), self.value.len());
        while count < limit
            && let Some(entry) = self.short_entry(block, next, column_len, value_len)
        {
            (next, column_len, value_len) = (entry.value.end, entry.common + entry.rest_len, entry.value.len());
            count += 1;
        }
        if count > 0 {
            self.column.clear();
            self.column.spare(column_len);
            self.column.advance(column_len);
            (self.next, self.starts_row, self.value) = (next, false, next - value_len..next);
        }
        count
    }

    /// The entry at `start`, after a cell with so long a key up to its timestamp, and so long a value.
    #[inline(always)]
    fn short_entry<'a>(
        &self,
        block: &'a [u8],
        start: usize,
        column_len: usize,
        value_len: usize,
    ) -> Option<ShortEntry<'a>> {
        let entry = block.get(start..start + 2 * SHORT_QUALIFIER)?;
        let flags = entry[0];
        // The lengths that are left out cannot be predicted, so they take no branch.
        let (has_key_len, has_value_len) =
            (flags & fast_diff::SAME_KEY_LEN == 0, flags & fast_diff::SAME_VALUE_LEN == 0);
        let value_len_at = 1 + usize::from(has_key_len);
        let common_at = value_len_at + usize::from(has_value_len);
        let key_len = select(has_key_len, entry[1].into(), column_len + SUFFIX_LEN);
        let value_len = select(has_value_len, entry[value_len_at].into(), value_len);
        let common = usize::from(entry[common_at]);
        let rest_len = key_len.wrapping_sub(SUFFIX_LEN + common);

        let usual = fast_diff::SHARED_TIME | fast_diff::SAME_KIND;
        if flags & !(fast_diff::SAME_KEY_LEN | fast_diff::SAME_VALUE_LEN) != usual
            || (key_len | value_len | common) >= 0x80
            || rest_len > SHORT_QUALIFIER
            || !(self.qualifier_start..=column_len).contains(&common)
        {
            return None;
        }
        let rest = &entry[common_at + 1..];
        let value_start = start + common_at + rest_len + 2;
        let value = value_start..value_start + value_len;
        (rest[rest_len] == self.timestamp as u8 && value.end <= block.len()).then_some(ShortEntry {
            common,
            rest,
            rest_len,
            value,
        })
    }

    /// Decodes a plain entry with a short qualifier and the row of the cell before. For any other it changes nothing.
    pub(super) fn advance_in_plain_row(&mut self, block: &[u8]) -> Option<()> {
        let mut input = Input(&block[self.next..self.cells.end]);
        let (key_len, value_len) = (input.len32().ok()?, input.len32().ok()?);
        let (start, rest) = input.0.split_at_checked(self.qualifier_start)?;
        let rest = rest.first_chunk::<{ SHORT_QUALIFIER + SUFFIX_LEN }>()?;
        let qualifier_len = key_len.wrapping_sub(start.len() + SUFFIX_LEN);
        if qualifier_len > SHORT_QUALIFIER
            || key_len + value_len > input.0.len()
            || *start != self.column[..start.len()]
        {
            return None;
        }
        self.kind = CellKind::from_code(rest[qualifier_len + 8])?;
        self.timestamp = i64::from_be_bytes(*rest[qualifier_len..].first_chunk().expect("the suffix was taken too"));
        self.set_qualifier_end(start.len(), rest, qualifier_len);
        let value_start = self.next + LENGTHS_LEN + key_len;
        (self.next, self.starts_row) = (value_start + value_len, false);
        self.value = value_start..self.next;
        Some(())
    }

    /// Replaces the key from `at` on with the first `len` bytes of `bytes`.
    #[inline(always)]
    fn set_qualifier_end(&mut self, at: usize, bytes: &[u8], len: usize) {
        self.column.truncate(at);
        self.column.spare(SHORT_QUALIFIER).copy_from_slice(&bytes[..SHORT_QUALIFIER]);
        self.column.advance(len);
    }
}
