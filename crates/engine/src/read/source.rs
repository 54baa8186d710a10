//! One input of a merge: a region's share of a file or of a memstore, walked row by row in either direction.

use std::cmp::Reverse;
use std::sync::Arc;

use hbulk_hfile::{Cell, Cursor, Reader};

use super::RowRange;
use super::rules::Rules;
use crate::manifest::{FileName, FileRef};
use crate::memstore::{MemCursor, MemShare};
use crate::{Error, Result};

/// Of cells with one key, the one from the source with the lowest rank wins. The higher sequence number comes first.
/// Among the files of one load HBase prefers the smaller, then the one that was written later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(Reverse<u64>, Option<(u64, Reverse<Option<i64>>, Reverse<FileName>)>);

pub(crate) struct Source {
    /// The place of its family's rules.
    pub(super) family: usize,
    pub(super) rank: Rank,
    input: Input,
}

#[expect(clippy::large_enum_variant, reason = "most sources are files, whose cursor is in the hot loop")]
enum Input {
    /// With the rows that are both in the share and asked for, and whether they go backwards.
    File(Cursor, RowRange, bool),
    Memstore(MemCursor),
}

impl Source {
    /// Opens a share at its first row in the direction of the scan.
    pub fn of_file(
        reader: Arc<Reader>,
        file: &FileRef,
        (family, rules): (usize, &Rules),
        wanted: &RowRange,
        reverse: bool,
    ) -> Result<Self> {
        if reader.info().family != rules.family.as_bytes() {
            return Err(Error::damaged(reader.path(), "the manifest has it in another family"));
        }
        let stop = file.stop.as_ref().map(|stop| &stop.0).filter(|stop| wanted.reaches(stop)).unwrap_or(&wanted.stop);
        let range = RowRange { start: file.lowest_row().max(&wanted.start).to_vec(), stop: stop.clone() };
        let written = stated_time(&reader, b"BULKLOAD_TIMESTAMP");
        let rank = Rank(Reverse(file.sequence), Some((file.facts.size, Reverse(written), Reverse(file.file))));

        let mut cursor = Cursor::new(reader).with_caching(rules.caching);
        if reverse {
            cursor.seek_row_before(Some(&*range.stop).filter(|stop| !stop.is_empty()))?;
        } else {
            cursor.seek_row(&range.start)?;
        }
        Ok(Self { family, rank, input: Input::File(cursor, range, reverse) })
    }

    pub fn of_memstore(share: &MemShare, family: usize, wanted: &RowRange, reverse: bool) -> Self {
        let input = Input::Memstore(MemCursor::open(share, wanted.clone(), reverse));
        Self { family, rank: Rank(Reverse(share.sequence), None), input }
    }

    /// Whether the source is at a row of its range.
    #[inline]
    pub(super) fn has_row(&self) -> bool {
        match &self.input {
            Input::File(cursor, range, true) => cursor.row().is_some_and(|row| *row >= *range.start),
            Input::File(cursor, range, false) => cursor.row().is_some_and(|row| range.reaches(row)),
            Input::Memstore(cursor) => cursor.row().is_some(),
        }
    }

    #[inline]
    pub(super) fn row(&self) -> &[u8] {
        match &self.input {
            Input::File(cursor, ..) => cursor.row().unwrap_or_default(),
            Input::Memstore(cursor) => cursor.row().unwrap_or_default(),
        }
    }

    #[inline(always)]
    pub(super) fn cell(&self) -> Option<Cell<'_>> {
        match &self.input {
            Input::File(cursor, ..) => cursor.cell(),
            Input::Memstore(cursor) => cursor.cell(),
        }
    }

    /// Moves on by one cell, and says whether that is still in the row.
    #[inline(always)]
    pub(super) fn advance_in_row(&mut self) -> Result<bool> {
        match &mut self.input {
            Input::File(cursor, ..) => {
                cursor.advance()?;
                Ok(cursor.row().is_some() && !cursor.starts_row())
            }
            Input::Memstore(cursor) => Ok(cursor.advance_in_row()),
        }
    }

    /// Moves on to a column that is after the current one, or to the next after it, and says whether the row has one.
    pub(super) fn seek_column(&mut self, qualifier: &[u8]) -> Result<bool> {
        match &mut self.input {
            Input::File(cursor, ..) => {
                cursor.seek_column(qualifier)?;
                Ok(cursor.row().is_some() && !cursor.starts_row())
            }
            Input::Memstore(cursor) => Ok(cursor.seek_column(qualifier)),
        }
    }

    /// Moves to the row that the scan meets after `row`, however much of that one was read.
    #[inline]
    pub(super) fn leave_row(&mut self, row: &[u8]) -> Result<()> {
        match &mut self.input {
            Input::File(cursor, _, true) => cursor.seek_row_before(Some(row))?,
            Input::File(cursor, ..) if cursor.row() == Some(row) => cursor.next_row()?,
            Input::File(..) => {}
            Input::Memstore(cursor) => cursor.next_row(),
        }
        Ok(())
    }
}

/// A time that a file's info block states.
pub(crate) fn stated_time(reader: &Reader, key: &[u8]) -> Option<i64> {
    let (_, value) = reader.info().pairs.iter().find(|(name, _)| name == key)?;
    value.as_slice().try_into().ok().map(i64::from_be_bytes)
}
