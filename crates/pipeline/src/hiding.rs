//! Finds the values of a load that a table's newer cells and markers would hide.

use hbulk_engine::{ReadOptions, Row, RowRange, Scan, Scanner, Table};
use hbulk_hfile::{Cell, CellKind};

use crate::Result;

/// Stepping over more of the table's rows than this takes longer than a seek.
const MAX_STEPS: usize = 64;

/// Follows a table along the ascending rows of a load.
pub(crate) struct Hiding<'a> {
    table: &'a Table,
    scanner: Option<Scanner>,
    /// The table's first row at or after the load's, unless there is none.
    row: Option<Row>,
    /// No value with a later timestamp is hidden in the load's row.
    reach: i64,
}

impl<'a> Hiding<'a> {
    pub(crate) fn new(table: &'a Table) -> Self {
        Self { table, scanner: None, row: Some(Row::default()), reach: -1 }
    }

    /// Moves on to a row, and says whether the table has anything there that hides values as late as `oldest`.
    pub(crate) fn enter(&mut self, key: &[u8], oldest: i64) -> Result<bool> {
        for step in 0.. {
            let Some(row) = self.row.as_mut().filter(|row| row.key() < key) else { break };
            self.scanner.take_if(|_| step == MAX_STEPS);
            let seek = || {
                self.table.scan(Scan {
                    range: RowRange { start: key.to_vec(), stop: Vec::new() },
                    reverse: false,
                    options: ReadOptions { raw: true, cache_blocks: false, ..ReadOptions::default() },
                })
            };
            match self.scanner.get_or_insert_with(seek).next_row()? {
                Some(next) if next.key() < key => {}
                Some(next) => row.clone_from(next),
                None => self.row = None,
            }
        }
        let stored = self.row.iter().filter(|row| row.key() == key).flat_map(Row::cells);
        self.reach = stored.map(|cell| cell.timestamp - i64::from(cell.kind == CellKind::Put)).max().unwrap_or(-1);
        Ok(oldest <= self.reach)
    }

    /// Whether a cell of the row that was entered is a value that no read will give.
    pub(crate) fn hides(&self, new: &Cell<'_>) -> bool {
        let hides = |stored: Cell<'_>| {
            let is_late_enough = match stored.kind {
                CellKind::Put => stored.timestamp > new.timestamp,
                CellKind::DeleteColumn | CellKind::DeleteFamily => stored.timestamp >= new.timestamp,
                CellKind::Delete | CellKind::DeleteFamilyVersion => stored.timestamp == new.timestamp,
            };
            is_late_enough
                && stored.family == new.family
                && (stored.kind.deletes_family() || stored.qualifier == new.qualifier)
        };
        new.kind == CellKind::Put && new.timestamp <= self.reach && self.row.iter().flat_map(Row::cells).any(hides)
    }
}
