//! One input of a merge: a region's share of a file, walked row by row in either direction.

use std::cmp::Reverse;
use std::sync::Arc;

use hbulk_hfile::{Cell, Cursor, Reader};

use super::RowRange;
use crate::manifest::{FileName, FileRef};
use crate::{Error, Result, TableDescriptor};

/// Of cells with one key, the one from the source with the lowest rank wins. The later commit comes first. Among
/// the files of one load HBase prefers the smaller, then the one that was written later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(Reverse<u64>, u64, Reverse<Option<i64>>, Reverse<FileName>);

pub(super) struct Source {
    pub family: Vec<u8>,
    pub family_versions: u32,
    pub rank: Rank,
    cursor: Cursor,
    /// The rows that are both in the share and asked for.
    range: RowRange,
    reverse: bool,
}

impl Source {
    /// Opens a share at its first row in the direction of the scan.
    pub fn open(
        reader: Arc<Reader>,
        file: &FileRef,
        table: &TableDescriptor,
        wanted: &RowRange,
        reverse: bool,
    ) -> Result<Self> {
        let family = table.family(&file.family).filter(|family| family.name.as_bytes() == reader.info().family);
        let family = family.ok_or_else(|| Error::damaged(reader.path(), "the manifest has it in another family"))?;
        let stop = file.stop.as_ref().map(|stop| &stop.0).filter(|stop| wanted.reaches(stop)).unwrap_or(&wanted.stop);
        let range = RowRange { start: file.lowest_row().max(&wanted.start).to_vec(), stop: stop.clone() };
        let rank = Rank(Reverse(file.sequence), file.facts.size, Reverse(bulk_load_time(&reader)), Reverse(file.file));

        let mut cursor = Cursor::new(reader);
        if reverse {
            cursor.seek_row_before(Some(&*range.stop).filter(|stop| !stop.is_empty()))?;
        } else {
            cursor.seek_row(&range.start)?;
        }
        Ok(Self { family: family.name.clone().into(), family_versions: family.versions, rank, cursor, range, reverse })
    }

    /// Whether the source is at a row of its range.
    #[inline]
    pub fn has_row(&self) -> bool {
        self.cursor
            .row()
            .is_some_and(|row| if self.reverse { *row >= *self.range.start } else { self.range.reaches(row) })
    }

    #[inline]
    pub fn row(&self) -> &[u8] {
        self.cursor.row().unwrap_or_default()
    }

    #[inline]
    pub fn cell(&self) -> Option<Cell<'_>> {
        self.cursor.cell()
    }

    /// Moves on by one cell, and says whether that is still in the row.
    #[inline]
    pub fn advance_in_row(&mut self) -> Result<bool> {
        self.cursor.advance()?;
        Ok(self.cursor.row().is_some() && !self.cursor.starts_row())
    }

    /// Moves to the row that the scan meets after `row`, however much of that one was read.
    #[inline]
    pub fn leave_row(&mut self, row: &[u8]) -> Result<()> {
        if self.reverse {
            self.cursor.seek_row_before(Some(row))?;
        } else if self.cursor.row() == Some(row) {
            self.cursor.next_row()?;
        }
        Ok(())
    }
}

fn bulk_load_time(reader: &Reader) -> Option<i64> {
    let (_, value) = reader.info().pairs.iter().find(|(name, _)| name == b"BULKLOAD_TIMESTAMP")?;
    value.as_slice().try_into().ok().map(i64::from_be_bytes)
}
