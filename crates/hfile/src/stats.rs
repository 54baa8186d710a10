//! Counts over a run of cells.

use crate::{Cell, CellKind};

/// Only values longer than this are measured, so that runs of short ones need not be.
pub(crate) const LONG_VALUE_LEN: usize = 256 << 10;

/// What the file info says about the cells, gathered block by block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stats {
    pub cells: u64,
    pub rows: u64,
    pub markers: u64,
    /// 0 unless it is over [`LONG_VALUE_LEN`].
    pub longest_value: usize,
    pub key_bytes: u64,
    pub value_bytes: u64,
    pub family_deletes: u64,
    pub min_timestamp: i64,
    pub max_timestamp: i64,
    pub earliest_put: i64,
    /// Whether a marker reaches back to time 0.
    pub deletes_history: bool,
}

impl Default for Stats {
    fn default() -> Self {
        Self {
            cells: 0,
            rows: 0,
            markers: 0,
            longest_value: 0,
            key_bytes: 0,
            value_bytes: 0,
            family_deletes: 0,
            min_timestamp: i64::MAX,
            max_timestamp: -1,
            earliest_put: i64::MAX,
            deletes_history: false,
        }
    }
}

impl Stats {
    #[inline]
    pub fn count(&mut self, cell: &Cell<'_>, starts_row: bool) {
        self.merge(&Self {
            cells: 1,
            rows: starts_row.into(),
            key_bytes: cell.key().len() as u64,
            value_bytes: cell.value.len() as u64,
            min_timestamp: cell.timestamp,
            max_timestamp: cell.timestamp,
            earliest_put: if cell.kind == CellKind::Put { cell.timestamp } else { i64::MAX },
            ..Self::default()
        });
        if cell.kind != CellKind::Put {
            self.markers += 1;
            self.family_deletes += u64::from(cell.kind.deletes_family());
            self.deletes_history |= matches!(cell.kind, CellKind::DeleteColumn | CellKind::DeleteFamily);
        }
        if cell.value.len() > LONG_VALUE_LEN {
            self.longest_value = self.longest_value.max(cell.value.len());
        }
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.cells += other.cells;
        self.rows += other.rows;
        self.markers += other.markers;
        self.longest_value = self.longest_value.max(other.longest_value);
        self.key_bytes += other.key_bytes;
        self.value_bytes += other.value_bytes;
        self.family_deletes += other.family_deletes;
        self.min_timestamp = self.min_timestamp.min(other.min_timestamp);
        self.max_timestamp = self.max_timestamp.max(other.max_timestamp);
        self.earliest_put = self.earliest_put.min(other.earliest_put);
        self.deletes_history |= other.deletes_history;
    }
}
