//! Writing a row that comes as cells: the hot path of a flush or a compaction.
//!
//! A cell that takes the general path may be followed by a *run* of short Puts with its timestamp, which are written
//! straight into the block. Nothing is kept from row to row, so rows may differ freely in columns and timestamps.

use std::cmp::Ordering;
use std::ptr;

use super::Encoder;
use super::predict::Clue;
use crate::encoding::{EntryRoom, is_short, put_short_fast_diff, put_short_plain};
use crate::format::key::{compare, same_bytes};
use crate::stats::Stats;
use crate::{BloomKind, Cell, CellKind, Encoding, Result};

/// The most bytes in a run, which keeps the plain size of a block in bounds.
const MAX_RUN_LEN: usize = 64 << 10;

/// The most cells in a run.
const MAX_RUN_CELLS: usize = 1024;

/// A shorter prefix is written again, so that an entry does not depend on which column came before it.
const WORTHWHILE_PREFIX: usize = 4;

impl Encoder {
    /// Adds the cells of one row, as [`append`](Self::append) on each would, but several times as fast for short Puts
    /// that share a timestamp. That takes FAST_DIFF, NONE or ROW_INDEX_V1, and a Bloom filter other than ROWCOL.
    pub fn append_cells<'a>(&mut self, mut cells: impl Iterator<Item = Cell<'a>> + Clone) -> Result<()> {
        let (encoding, mut next) = (self.options.encoding, cells.next());
        let has_runs =
            !matches!(encoding, Encoding::Prefix | Encoding::Diff) && self.options.bloom != BloomKind::RowCol;
        while let Some(cell) = next {
            self.append(&cell)?;
            next = cells.next();
            if has_runs
                && cell.kind == CellKind::Put
                && let Some(second) = next.filter(|next| next.timestamp == cell.timestamp && is_short(next))
            {
                next = match encoding {
                    Encoding::FastDiff => self.append_run::<true>(&cell, second, &mut cells),
                    _ => self.append_run::<false>(&cell, second, &mut cells),
                };
            }
        }
        Ok(())
    }

    /// Adds the run that follows `first`, starting with `cell`, and gives the cell that ended it.
    #[inline(never)]
    fn append_run<'a, const IS_FAST_DIFF: bool>(
        &mut self,
        first: &Cell<'a>,
        mut cell: Cell<'a>,
        cells: &mut impl Iterator<Item = Cell<'a>>,
    ) -> Option<Cell<'a>> {
        if IS_FAST_DIFF {
            self.leave_clue_to_first(first, 0);
        }
        let is_same = |a: &[u8], b: &[u8]| ptr::eq(a, b) || same_bytes(a, b);
        let (mut end, room) = (self.block.len(), self.room_for_row().min(MAX_RUN_LEN));
        let out = self.block.with_room(room + size_of::<EntryRoom>() - 1);
        let clues = self.compressor.clues.spare(MAX_RUN_CELLS);
        let (mut count, mut qualifier_bytes, mut value_bytes) = (0, 0, 0);
        let (mut last_qualifier, mut last_value_len) = (first.qualifier, 0);
        let next = loop {
            let (order, common) = compare_qualifiers(last_qualifier, cell.qualifier);
            let follows = order.is_lt()
                && (cell.timestamp, cell.kind) == (first.timestamp, CellKind::Put)
                && is_short(&cell)
                && is_same(cell.row, first.row)
                && is_same(cell.family, first.family);
            let (true, Some(room), Some(clue)) = (follows, out[end..].first_chunk_mut(), clues.get_mut(count)) else {
                break Some(cell);
            };
            let short = Cell { qualifier: cell.qualifier, value: cell.value, ..*first };
            if IS_FAST_DIFF {
                let head = put_short_fast_diff(room, &short, common);
                let column = (head.hash.wrapping_add(common as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize;
                let tail_len = short.qualifier.len() - common + 1;
                *clue = Clue::of_head(column, first.row.len(), column, head.len, tail_len).at(end, short.value.len());
                end += head.len + short.value.len();
            } else {
                end += put_short_plain(room, &short) + short.value.len();
            }
            (last_qualifier, last_value_len) = (short.qualifier, short.value.len());
            count += 1;
            qualifier_bytes += last_qualifier.len();
            value_bytes += last_value_len;
            let Some(next) = cells.next() else { break None };
            cell = next;
        };
        if count > 0 {
            let key_bytes = count * (first.key().len() - first.qualifier.len()) + qualifier_bytes;
            let (cells, key_bytes, value_bytes) = (count as u64, key_bytes as u64, value_bytes as u64);
            let last = Cell { qualifier: last_qualifier, ..*first }.key();
            self.take_in_run(end, &Stats { cells, key_bytes, value_bytes, ..Stats::default() }, last, last_value_len);
        }
        next
    }
}

/// Their order, and their common prefix if that is worthwhile.
#[inline(always)]
fn compare_qualifiers(a: &[u8], b: &[u8]) -> (Ordering, usize) {
    match (a.first_chunk::<WORTHWHILE_PREFIX>(), b.first_chunk()) {
        (Some(a), Some(b)) if a != b => (u32::from_be_bytes(*a).cmp(&u32::from_be_bytes(*b)), 0),
        (Some(_), Some(_)) => compare(a, b),
        _ => (compare(a, b).0, 0),
    }
}
