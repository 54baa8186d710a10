//! Walks a snapshot of one family's rows in a memstore. It holds no lock between calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::Arc;

use bytes::Bytes;
use hbulk_hfile::{Cell, CellKind};

use super::MemShare;
use super::entry::{Fields, RunCell};
use super::rows::{CellKey, FamilyRows, MemRow, bounds};
use crate::RowRange;

/// How many cells of a row that was written often are fetched at a time.
const CELLS_AHEAD: usize = 32;
/// The most rows that are fetched for one search of the map. A get fetches one, and a scan doubles that each time.
const ROWS_AHEAD: usize = 64;

pub(crate) struct MemCursor {
    rows: Arc<FamilyRows>,
    end: u64,
    range: RowRange,
    reverse: bool,
    row: Option<Bytes>,
    place: Place,
    /// The rows after the current one, and how many to fetch next.
    ahead: (VecDeque<(Bytes, Place)>, usize),
}

enum Place {
    InRun {
        names: Arc<[Bytes]>,
        fields: Fields,
        timestamp: i64,
        cell: RunCell,
    },
    /// The current cell and some after it. There is none at the end of the row.
    InCells(VecDeque<(CellKey, (CellKind, Bytes))>),
}

impl MemCursor {
    /// Starts at the first row of a range, in the direction of the scan.
    pub fn open(share: &MemShare, range: RowRange, reverse: bool) -> Self {
        let (rows, place) = (Arc::clone(&share.rows), Place::InCells(VecDeque::new()));
        let mut cursor = Self { rows, end: share.end, range, reverse, row: None, place, ahead: (VecDeque::new(), 1) };
        cursor.next_row();
        cursor
    }

    #[inline]
    pub fn row(&self) -> Option<&[u8]> {
        self.row.as_deref()
    }

    /// The cell has no family: the caller knows it.
    #[inline]
    pub fn cell(&self) -> Option<Cell<'_>> {
        let (qualifier, timestamp, kind, value) = match &self.place {
            Place::InRun { names, fields, timestamp, cell } => {
                (names.get(cell.name)?, *timestamp, cell.kind, &fields.bytes[cell.value.clone()])
            }
            Place::InCells(cells) => cells.front().map(|(key, (kind, value))| (&key.0, key.1.0, *kind, &value[..]))?,
        };
        Some(Cell { row: self.row()?, family: &[], qualifier, timestamp, kind, value })
    }

    /// Moves on by one cell, and says whether the row had another.
    #[inline]
    pub fn advance_in_row(&mut self) -> bool {
        match &mut self.place {
            Place::InRun { fields, cell, .. } => fields.cell().map(|next| *cell = next).is_some(),
            Place::InCells(cells) => match cells.pop_front() {
                Some((last, _)) if cells.is_empty() => self.fetch(Excluded(last)),
                _ => !cells.is_empty(),
            },
        }
    }

    /// Moves to the row's first cell that is not before a column, and says whether there is one.
    pub fn seek_column(&mut self, qualifier: &[u8]) -> bool {
        if let Place::InCells(cells) = &self.place
            && cells.back().is_some_and(|(key, _)| *key.0 < *qualifier)
        {
            let first = (Bytes::copy_from_slice(qualifier), Reverse(i64::MAX), Reverse(u8::MAX), Reverse(u64::MAX));
            return self.fetch(Included(first));
        }
        while self.cell().is_some_and(|cell| cell.qualifier < qualifier) {
            if !self.advance_in_row() {
                return false;
            }
        }
        true
    }

    pub fn next_row(&mut self) {
        let last = self.row.take();
        if let Some((row, place)) = self.ahead.0.pop_front().or_else(|| self.fetch_rows(last)) {
            (self.row, self.place) = (Some(row), place);
        }
    }

    /// Gives the row after `last`, and keeps some that follow it.
    fn fetch_rows(&mut self, last: Option<Bytes>) -> Option<(Bytes, Place)> {
        let (rows, (mut low, mut high)) = (self.rows.read(), bounds(&self.range)?);
        if let Some(last) = &last {
            *(if self.reverse { &mut high } else { &mut low }) = Excluded(last);
        }
        let enter = |(key, row): (&Bytes, &MemRow)| {
            let place = match row {
                MemRow::Once(run) if run.position < self.end => {
                    let mut fields = Fields::new(run.cells.clone());
                    let cell = fields.cell()?;
                    Place::InRun { names: Arc::clone(&run.names), fields, timestamp: run.timestamp, cell }
                }
                MemRow::Once(_) => return None,
                MemRow::Cells(cells) => {
                    Place::InCells(Some(visible(cells, Unbounded, self.end)).filter(|seen| !seen.is_empty())?)
                }
            };
            Some((key.clone(), place))
        };
        let mut rest = rows.range::<[u8], _>((low, high));
        let mut seen =
            std::iter::from_fn(|| if self.reverse { rest.next_back() } else { rest.next() }).filter_map(enter);
        let (first, (ahead, count)) = (seen.next()?, &mut self.ahead);
        ahead.extend(seen.take(*count - 1));
        *count = ROWS_AHEAD.min(2 * *count);
        Some(first)
    }

    fn fetch(&mut self, from: Bound<CellKey>) -> bool {
        let cells = match self.rows.read().get(self.row().unwrap_or_default()) {
            Some(MemRow::Cells(cells)) => visible(cells, from, self.end),
            _ => VecDeque::new(),
        };
        let has_more = !cells.is_empty();
        self.place = Place::InCells(cells);
        has_more
    }
}

fn visible<T: Clone>(cells: &BTreeMap<CellKey, T>, from: Bound<CellKey>, end: u64) -> VecDeque<(CellKey, T)> {
    let seen = cells.range((from, Unbounded)).filter(|(key, _)| key.3.0 < end);
    seen.take(CELLS_AHEAD).map(|(key, value)| (key.clone(), value.clone())).collect()
}
