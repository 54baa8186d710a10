//! One family's rows in a memstore. They point into the log's bytes, and copy nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use bytes::Bytes;
use hbulk_hfile::CellKind;

use super::entry::Fields;
use crate::RowRange;

/// What an entry of a map takes, with its share of a half-full node.
const ROW_SIZE: usize = 2 * size_of::<(Bytes, MemRow)>();
const CELL_SIZE: usize = 2 * size_of::<(CellKey, (CellKind, Bytes))>();
/// The first node of a row's own map.
const CELLS_SIZE: usize = 6 * CELL_SIZE;

/// Cells of one row and timestamp, as they were written.
#[derive(Clone)]
pub(super) struct Run {
    pub names: Arc<[Bytes]>,
    pub cells: Bytes,
    pub timestamp: i64,
    pub position: u64,
}

/// Qualifier, timestamp, type and position, so that the later of two equal keys comes first.
pub(super) type CellKey = (Bytes, Reverse<i64>, Reverse<u8>, Reverse<u64>);

pub(super) enum MemRow {
    /// A row that was written once costs nothing for each cell.
    Once(Run),
    /// In one that was written often, a reader can jump to a column.
    Cells(BTreeMap<CellKey, (CellKind, Bytes)>),
}

#[derive(Default)]
pub(crate) struct FamilyRows(RwLock<BTreeMap<Bytes, MemRow>>);

impl FamilyRows {
    /// Gives the memory that this takes beside the run's bytes.
    pub(super) fn insert(&self, row: Bytes, run: Run) -> Option<usize> {
        let mut rows = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let row = match rows.entry(row) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(MemRow::Once(run));
                return Some(ROW_SIZE);
            }
        };
        match row {
            MemRow::Cells(cells) => spread(&run, cells),
            MemRow::Once(first) => {
                let mut cells = BTreeMap::new();
                let size = CELLS_SIZE + spread(first, &mut cells)? + spread(&run, &mut cells)?;
                *row = MemRow::Cells(cells);
                Some(size)
            }
        }
    }

    pub(super) fn read(&self) -> RwLockReadGuard<'_, BTreeMap<Bytes, MemRow>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn contains(&self, row: &[u8]) -> bool {
        self.read().contains_key(row)
    }

    /// The lowest row of a range.
    pub fn first_in(&self, range: &RowRange) -> Option<Bytes> {
        self.read().range::<[u8], _>(bounds(range)?).next().map(|(row, _)| row.clone())
    }

    /// The rows that cut a range into pieces of about `size` bytes.
    pub fn cuts(&self, range: &RowRange, size: usize) -> Vec<Vec<u8>> {
        let (rows, mut cuts, mut filled) = (self.read(), Vec::new(), 0);
        for (key, row) in bounds(range).into_iter().flat_map(|bounds| rows.range::<[u8], _>(bounds)) {
            if filled >= size {
                cuts.push(key.to_vec());
                filled = 0;
            }
            filled += match row {
                MemRow::Once(run) => key.len() + run.cells.len(),
                MemRow::Cells(cells) => cells.len() * CELL_SIZE,
            };
        }
        cuts
    }
}

fn spread(run: &Run, cells: &mut BTreeMap<CellKey, (CellKind, Bytes)>) -> Option<usize> {
    let (mut fields, before) = (Fields::new(run.cells.clone()), cells.len());
    while !fields.is_empty() {
        let cell = fields.cell()?;
        let qualifier = run.names.get(cell.name)?.clone();
        let key = (qualifier, Reverse(run.timestamp), Reverse(cell.kind.code()), Reverse(run.position));
        cells.insert(key, (cell.kind, run.cells.slice(cell.value)));
    }
    Some((cells.len() - before) * CELL_SIZE)
}

pub(super) type Bounds<'a> = (Bound<&'a [u8]>, Bound<&'a [u8]>);

/// Gives `None` for a range with no rows, which a map would refuse.
pub(super) fn bounds(range: &RowRange) -> Option<Bounds<'_>> {
    let stop = if range.stop.is_empty() { Unbounded } else { Excluded(&range.stop[..]) };
    range.reaches(&range.start).then_some((Included(&range.start[..]), stop))
}
