//! What a read asks for.

use crate::manifest::FileRef;

/// The rows from `start` up to but not including `stop`. The default is all rows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowRange {
    /// The lowest row.
    pub start: Vec<u8>,
    /// The row after the range. Empty means that there is no end.
    pub stop: Vec<u8>,
}

impl RowRange {
    /// Whether the range ends after `row`.
    pub(crate) fn reaches(&self, row: &[u8]) -> bool {
        self.stop.is_empty() || *row < *self.stop
    }

    pub(crate) fn overlaps(&self, file: &FileRef) -> bool {
        file.reaches(&self.start) && self.reaches(file.lowest_row())
    }
}

/// Which cells of a row to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadOptions {
    /// The most versions of each column; 1 by default. The family's own limit applies too, unless the read is raw.
    pub versions: u32,
    /// Also give delete markers, and the cells that they hide.
    pub raw: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { versions: 1, raw: false }
    }
}

/// A read of a range of rows. The default gives the newest version of every column of every row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scan {
    /// The lowest row, in either direction.
    pub start: Vec<u8>,
    /// The row above the range, in either direction. Empty means that there is no end.
    pub stop: Vec<u8>,
    /// Give the same rows, the highest first. The cells of a row keep their order.
    pub reverse: bool,
    /// As [`ReadOptions::versions`].
    pub versions: u32,
    /// As [`ReadOptions::raw`].
    pub raw: bool,
}

impl Default for Scan {
    fn default() -> Self {
        RowRange::default().into()
    }
}

impl From<RowRange> for Scan {
    fn from(RowRange { start, stop }: RowRange) -> Self {
        let ReadOptions { versions, raw } = ReadOptions::default();
        Self { start, stop, reverse: false, versions, raw }
    }
}
