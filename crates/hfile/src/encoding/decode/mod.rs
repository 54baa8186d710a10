//! Reading the cells of a block.

mod marks;
mod short;

use std::mem;
use std::ops::Range;

pub use marks::{Marks, Position};

use super::tags::TagDictionary;
use super::{LENGTHS_LEN, diff, fast_diff};
use crate::buffer::Buffer;
use crate::error::{Flaw, Parsed, require};
use crate::format::key::{Key, SUFFIX_LEN};
use crate::format::wire::{Input, len32, vlong_len};
use crate::{Cell, CellKind, Encoding, MAX_FAMILY_LEN, MAX_ROW_LEN};

const BAD_KEY: Flaw = "the lengths in a cell's key disagree";

/// How all cells of a file are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    pub encoding: Encoding,
    pub has_tags: bool,
    pub compressed_tags: bool,
    pub has_mvcc: bool,
}

/// A position in a block, and the cell there. Each call takes the payload that was given to [`start`](Self::start).
#[derive(Clone, Debug, Default)]
pub struct CellDecoder {
    layout: Layout,
    /// Whether entries are FAST_DIFF, or plain, with nothing after the value.
    is_bare_fast_diff: bool,
    is_bare_plain: bool,
    /// Where the block's cells are, and where the next one starts.
    cells: Range<usize>,
    next: usize,
    /// The serialized key up to the end of its qualifier.
    column: Buffer,
    scratch: Buffer,
    row_end: usize,
    qualifier_start: usize,
    starts_row: bool,
    timestamp: i64,
    kind: CellKind,
    value: Range<usize>,
    extras: Extras,
}

/// What follows a value in files from HBase.
#[derive(Clone, Debug, Default)]
struct Extras {
    tags: Vec<u8>,
    dictionary: TagDictionary,
    mvcc: i64,
}

impl CellDecoder {
    pub fn new(layout: Layout) -> Self {
        let is_bare = !layout.has_tags && !layout.has_mvcc;
        let is_bare_fast_diff = is_bare && layout.encoding == Encoding::FastDiff;
        Self { layout, is_bare_fast_diff, is_bare_plain: is_bare && !layout.encoding.is_delta(), ..Self::default() }
    }

    /// Moves to the first cell of a block.
    pub fn start(&mut self, block: &[u8]) -> Parsed<()> {
        let encoding = self.layout.encoding;
        require(encoding == Encoding::None || block.starts_with(&encoding.id()), "the block has another encoding")?;
        self.cells = match encoding {
            Encoding::None => 0..block.len(),
            Encoding::RowIndexV1 => 2..2 + Input(&block[block.len().saturating_sub(4)..]).len32()?,
            Encoding::Prefix | Encoding::Diff | Encoding::FastDiff => 6..block.len(),
        };
        require(!self.cells.is_empty() && self.cells.end <= block.len(), "the block has no cells")?;
        self.next = self.cells.start;
        self.extras.dictionary.clear();
        self.decode(block)
    }

    /// Moves to the next cell, if the block has one.
    #[inline]
    pub fn advance(&mut self, block: &[u8]) -> Parsed<bool> {
        if self.is_bare_fast_diff && self.advance_in_row(block) {
            return Ok(true);
        }
        if self.is_at_last_cell() {
            return Ok(false);
        }
        if !(self.is_bare_plain && self.advance_in_plain_row(block).is_some()) {
            self.decode(block)?;
        }
        Ok(true)
    }

    #[inline]
    pub fn cell<'a>(&'a self, block: &'a [u8]) -> Cell<'a> {
        let (start, qualifier) = self.column.split_at(self.qualifier_start);
        let (row, family) = (&start[2..self.row_end], &start[self.row_end + 1..]);
        Cell { row, family, qualifier, timestamp: self.timestamp, kind: self.kind, value: &block[self.value.clone()] }
    }

    #[inline]
    pub fn row(&self) -> &[u8] {
        &self.column[2..self.row_end]
    }

    /// Whether the row differs from that of the cell decoded before, in whichever block.
    #[inline]
    pub fn starts_row(&self) -> bool {
        self.starts_row
    }

    /// For a seek, after which the cell decoded before says nothing.
    pub fn set_starts_row(&mut self, starts_row: bool) {
        self.starts_row = starts_row;
    }

    #[inline]
    pub fn qualifier(&self) -> &[u8] {
        &self.column[self.qualifier_start..]
    }

    #[inline]
    pub fn is_at_last_cell(&self) -> bool {
        self.next == self.cells.end
    }

    pub fn tags(&self) -> &[u8] {
        &self.extras.tags
    }

    pub fn mvcc(&self) -> i64 {
        self.extras.mvcc
    }

    /// Where the cell ends, counted from the block's first.
    #[inline]
    pub fn end(&self) -> usize {
        self.next - self.cells.start
    }

    /// The size that the cell would have in a plain block.
    #[inline]
    pub fn plain_len(&self) -> usize {
        let tags_len = if self.layout.has_tags { 2 + self.extras.tags.len() } else { 0 };
        let mvcc_len = if self.layout.has_mvcc { vlong_len(self.extras.mvcc) } else { 0 };
        LENGTHS_LEN + self.column.len() + SUFFIX_LEN + self.value.len() + tags_len + mvcc_len
    }

    /// Checks what an encoded block says about its cells, which HBase relies on and this decoder does not.
    pub fn check_summary(&self, block: &[u8], plain_len: usize, row_starts: &[usize]) -> Parsed<()> {
        match self.layout.encoding {
            Encoding::None => Ok(()),
            Encoding::RowIndexV1 => {
                let (count, len) = ([row_starts.len()], [plain_len]);
                let expected = count.iter().chain(row_starts).chain(&len).flat_map(|&number| len32(number));
                require(expected.eq(block[self.cells.end..].iter().copied()), "the block's row index is wrong")
            }
            _ => require(block[2..6] == len32(plain_len), "the block misstates the size of its cells"),
        }
    }

    fn decode(&mut self, block: &[u8]) -> Parsed<()> {
        let cells = &block[..self.cells.end];
        let input = &mut Input(&cells[self.next..]);
        let first = self.next == self.cells.start;
        match self.layout.encoding {
            Encoding::None | Encoding::RowIndexV1 => self.plain(input),
            Encoding::Prefix => self.prefix(input, first),
            Encoding::Diff => self.diff(input, first),
            Encoding::FastDiff => self.fast_diff(input, first),
        }?;
        if self.layout.has_tags {
            self.read_tags(cells, input)?;
        }
        if self.layout.has_mvcc {
            self.extras.mvcc = input.vlong()?;
        }
        self.next = cells.len() - input.0.len();
        Ok(())
    }

    fn plain(&mut self, input: &mut Input<'_>) -> Parsed<()> {
        let (key_len, value_len) = (input.len32()?, input.len32()?);
        self.read_whole_key(input, key_len)?;
        self.read_value(input, value_len)
    }

    fn prefix(&mut self, input: &mut Input<'_>, first: bool) -> Parsed<()> {
        let (rest_len, value_len, common) = (input.leb()?, input.leb()?, input.leb()?);
        require(!first || common == 0, BAD_KEY)?;
        self.scratch.clear();
        self.scratch.put(&self.column);
        self.scratch.put(&self.timestamp.to_be_bytes());
        self.scratch.put(&[self.kind.code()]);
        require(common <= self.scratch.len(), BAD_KEY)?;
        self.scratch.truncate(common);
        self.read_whole_key_rest(input, rest_len)?;
        self.read_value(input, value_len)
    }

    fn diff(&mut self, input: &mut Input<'_>, first: bool) -> Parsed<()> {
        let family = if first { Some(input.take(1 + usize::from(input.0[0]))?) } else { None };
        let flags = input.byte()?;
        let key_len = if flags & diff::SAME_KEY_LEN == 0 { input.leb()? } else { self.column.len() + SUFFIX_LEN };
        let value_len = if flags & diff::SAME_VALUE_LEN == 0 { input.leb()? } else { self.value.len() };
        let common = input.leb()?;
        let repeats = diff::SAME_KEY_LEN | diff::SAME_VALUE_LEN | diff::SAME_KIND | diff::TIME_IS_DELTA;
        require(!first || (flags & repeats == 0 && common == 0), BAD_KEY)?;
        self.read_column(input, key_len, common, family)?;

        let bytes = input.take(1 + usize::from(flags >> diff::TIME_LEN_SHIFT & 7))?;
        let magnitude = bytes.iter().rev().fold(0, |time, &byte| time << 8 | i64::from(byte));
        let time = if flags & diff::TIME_IS_NEGATIVE == 0 { magnitude } else { magnitude.wrapping_neg() };
        self.timestamp = if flags & diff::TIME_IS_DELTA == 0 { time } else { self.timestamp.wrapping_sub(time) };
        if flags & diff::SAME_KIND == 0 {
            self.set_kind(input.byte()?)?;
        }
        self.read_value(input, value_len)
    }

    fn fast_diff(&mut self, input: &mut Input<'_>, first: bool) -> Parsed<()> {
        let flags = input.byte()?;
        let key_len = if flags & fast_diff::SAME_KEY_LEN == 0 { input.leb()? } else { self.column.len() + SUFFIX_LEN };
        let value_len = if flags & fast_diff::SAME_VALUE_LEN == 0 { input.leb()? } else { self.value.len() };
        let common = input.leb()?;
        if first {
            require(flags == 0 && common == 0, BAD_KEY)?;
            self.read_whole_key(input, key_len)?;
            return self.read_value(input, value_len);
        }
        self.read_column(input, key_len, common, None)?;

        let bytes = input.take(8 - usize::from(flags & fast_diff::SHARED_TIME))?;
        let shared = self.timestamp.unbounded_shr(8 * bytes.len() as u32);
        self.timestamp = bytes.iter().fold(shared, |time, &byte| time << 8 | i64::from(byte));
        if flags & fast_diff::SAME_KIND == 0 {
            self.set_kind(input.byte()?)?;
        }
        if flags & fast_diff::SAME_VALUE == 0 {
            return self.read_value(input, value_len);
        }
        require(value_len == self.value.len(), "a repeated value has another length")
    }

    fn read_whole_key(&mut self, input: &mut Input<'_>, len: usize) -> Parsed<()> {
        self.scratch.clear();
        self.read_whole_key_rest(input, len)
    }

    /// Reads the last `len` bytes of the key that `scratch` starts.
    fn read_whole_key_rest(&mut self, input: &mut Input<'_>, len: usize) -> Parsed<()> {
        self.scratch.put(input.take(len)?);
        let key = Key::parse(&self.scratch)?;
        let (row_end, qualifier_start, code) = (key.row_end(), key.qualifier_start(), key.code);
        self.timestamp = key.timestamp;
        self.scratch.truncate(self.scratch.len() - SUFFIX_LEN);
        self.adopt_scratch(row_end, qualifier_start);
        self.set_kind(code)
    }

    /// Reads the rest of a DIFF or FAST_DIFF key, up to its timestamp. `family`, with its length, replaces the last.
    #[inline]
    fn read_column(
        &mut self,
        input: &mut Input<'_>,
        key_len: usize,
        common: usize,
        family: Option<&[u8]>,
    ) -> Parsed<()> {
        let mut fill = |out: &mut Buffer, len: usize| {
            input.take(len.checked_sub(out.len()).ok_or(BAD_KEY)?).map(|bytes| out.put(bytes))
        };
        let column_len = key_len.saturating_sub(SUFFIX_LEN);
        if family.is_none() && common >= self.row_end {
            require((self.qualifier_start..=self.column.len()).contains(&common), BAD_KEY)?;
            self.starts_row = false;
            self.column.truncate(common);
            return fill(&mut self.column, column_len);
        }
        let family = family.unwrap_or(&self.column[self.row_end..self.qualifier_start]);
        self.scratch.clear();
        self.scratch.put(&self.column[..common]);
        fill(&mut self.scratch, common.max(2))?;
        let row_len = Input(&self.scratch).len16()?;
        require(row_len <= MAX_ROW_LEN && family.len() <= 1 + MAX_FAMILY_LEN, BAD_KEY)?;
        fill(&mut self.scratch, 2 + row_len)?;
        self.scratch.put(family);
        let qualifier_start = self.scratch.len();
        fill(&mut self.scratch, column_len)?;
        self.adopt_scratch(2 + row_len, qualifier_start);
        Ok(())
    }

    /// Makes `scratch` the current column.
    fn adopt_scratch(&mut self, row_end: usize, qualifier_start: usize) {
        self.starts_row = self.scratch[..row_end] != self.column[..self.row_end];
        mem::swap(&mut self.column, &mut self.scratch);
        (self.row_end, self.qualifier_start) = (row_end, qualifier_start);
    }

    #[inline]
    fn set_kind(&mut self, code: u8) -> Parsed<()> {
        self.kind = CellKind::from_code(code).ok_or("a cell has an unknown type")?;
        Ok(())
    }

    #[inline]
    fn read_value(&mut self, input: &mut Input<'_>, len: usize) -> Parsed<()> {
        let start = self.cells.end - input.0.len();
        input.take(len)?;
        self.value = start..start + len;
        Ok(())
    }

    fn read_tags(&mut self, cells: &[u8], input: &mut Input<'_>) -> Parsed<()> {
        let is_delta = self.layout.encoding.is_delta();
        let len = if is_delta { input.leb()? } else { input.len16()? };
        require(len <= u16::MAX.into(), "a cell's tags are too long")?;
        if is_delta && self.layout.compressed_tags {
            return self.extras.dictionary.expand(cells, input, len, &mut self.extras.tags);
        }
        input.take(len)?.clone_into(&mut self.extras.tags);
        Ok(())
    }
}
