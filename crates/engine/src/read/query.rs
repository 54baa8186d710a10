//! What a read asks for.

use std::ops::Range;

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
    /// Just one row.
    pub fn of_row(row: &[u8]) -> Self {
        Self { start: row.to_vec(), stop: [row, &[0]].concat() }
    }

    /// The rows of a scan as HBase gives its bounds: from `start` to just before `stop`, in the scan's direction. An
    /// empty one is no bound.
    pub fn of_scan(start: &[u8], stop: &[u8], reverse: bool) -> Self {
        let after = |row: &[u8]| if row.is_empty() { Vec::new() } else { Self::of_row(row).stop };
        if reverse {
            Self { start: after(stop), stop: after(start) }
        } else {
            Self { start: start.to_vec(), stop: stop.to_vec() }
        }
    }

    /// The rows that start with `prefix`.
    pub fn starting_with(prefix: &[u8]) -> Self {
        let mut stop = prefix.to_vec();
        while stop.pop_if(|byte| *byte == u8::MAX).is_some() {}
        if let Some(last) = stop.last_mut() {
            *last += 1;
        }
        Self { start: prefix.to_vec(), stop }
    }

    /// The rows that are in both ranges, if there can be any.
    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let stop = if other.stop.is_empty() || !self.reaches(&other.stop) { &self.stop } else { &other.stop };
        let both = Self { start: (&self.start).max(&other.start).clone(), stop: stop.clone() };
        both.reaches(&both.start).then_some(both)
    }

    /// Whether the range ends after `row`.
    pub(crate) fn reaches(&self, row: &[u8]) -> bool {
        self.stop.is_empty() || *row < *self.stop
    }

    pub(crate) fn overlaps(&self, file: &FileRef) -> bool {
        file.reaches(&self.start) && self.reaches(file.lowest_row())
    }

    /// The pieces that ascending rows inside the range cut it into.
    pub(crate) fn cut_at(self, rows: Vec<Vec<u8>>) -> impl Iterator<Item = Self> {
        let Self { mut start, stop } = self;
        rows.into_iter()
            .chain([stop])
            .map(move |stop| Self { start: std::mem::replace(&mut start, stop.clone()), stop })
    }
}

/// A column, or all columns of a family.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    /// The family.
    pub family: String,
    /// The column's name in it, or `None` for all.
    pub qualifier: Option<Vec<u8>>,
}

impl Columns {
    /// One column.
    pub fn one(family: &str, qualifier: impl AsRef<[u8]>) -> Self {
        Self { family: family.to_owned(), qualifier: Some(qualifier.as_ref().to_vec()) }
    }

    /// All columns of a family.
    pub fn family(family: &str) -> Self {
        Self { family: family.to_owned(), qualifier: None }
    }
}

/// Which cells of a row to give. The default is the newest version of every column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadOptions {
    /// The most versions of each column. The family's own limit applies too, unless the read is raw.
    pub versions: u32,
    /// Also give delete markers, and the cells that they hide.
    pub raw: bool,
    /// Only these, unless there are none.
    pub columns: Vec<Columns>,
    /// Only cells with these timestamps.
    pub time_range: Range<i64>,
    /// Whether the blocks that are read go into the cache. Turn it off for a scan that will not be repeated.
    pub cache_blocks: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { versions: 1, raw: false, columns: Vec::new(), time_range: 0..i64::MAX, cache_blocks: true }
    }
}

/// A read of a range of rows. The default gives the newest version of every column of every row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scan {
    /// The rows, in either direction.
    pub range: RowRange,
    /// Give the same rows, the highest first. The cells of a row keep their order.
    pub reverse: bool,
    /// Which of their cells.
    pub options: ReadOptions,
}

impl From<RowRange> for Scan {
    fn from(range: RowRange) -> Self {
        Self { range, ..Self::default() }
    }
}
