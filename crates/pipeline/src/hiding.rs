//! Finds the values of a load that no read would show: those that a table's newer cells and markers hide, and those
//! that are past the TTL.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use hbulk_engine::{FamilyDescriptor, ReadOptions, Row, RowRange, Scan, Scanner, Table};
use hbulk_hfile::{Cell, CellKind};

use crate::Result;
use crate::family::oldest_shown;

/// Stepping over more of the table's rows than this takes longer than a seek.
const MAX_STEPS: usize = 64;

/// Follows a table along the ascending rows of a load.
pub(crate) struct Hiding<'a> {
    table: &'a Table,
    /// The load's lowest timestamp. Files that are older hide nothing, and are not read.
    oldest: i64,
    /// The row after the load's last, or none.
    stop: Vec<u8>,
    scanner: Option<Scanner>,
    /// The table's first row at or after the load's, unless there is none.
    row: Option<Row>,
    /// No value with a later timestamp is hidden in the load's row.
    reach: i64,
}

impl<'a> Hiding<'a> {
    pub(crate) fn new(table: &'a Table, oldest: i64, stop: Vec<u8>) -> Self {
        Self { table, oldest, stop, scanner: None, row: Some(Row::default()), reach: -1 }
    }

    /// Moves on to a row, and says whether the table has anything there that may hide the load's values.
    pub(crate) fn enter(&mut self, key: &[u8]) -> Result<bool> {
        for step in 0.. {
            let Some(row) = self.row.as_mut().filter(|row| row.key() < key) else { break };
            self.scanner.take_if(|_| step == MAX_STEPS);
            let seek = || {
                self.table.scan(Scan {
                    range: RowRange { start: key.to_vec(), stop: self.stop.clone() },
                    reverse: false,
                    options: ReadOptions {
                        raw: true,
                        cache_blocks: false,
                        time_range: self.oldest..i64::MAX,
                        ..ReadOptions::default()
                    },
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
        Ok(self.oldest <= self.reach)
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

    /// Whether the row that was entered has a value in a cell's column that a marker at its time would leave.
    pub(crate) fn has_later_value(&self, new: &Cell<'_>) -> bool {
        let values = self.row.iter().flat_map(Row::cells).filter(|stored| stored.kind == CellKind::Put);
        let mut later = values.filter(|stored| stored.timestamp > new.timestamp);
        later.any(|stored| (stored.family, stored.qualifier) == (new.family, new.qualifier))
    }
}

/// Tells whether a row has a column whose every value is past the TTL. Its cells may come in any order.
pub(crate) struct Expiry<'a> {
    /// Each family that has expired values, with the lowest timestamp that it shows.
    limits: Vec<(&'a [u8], i64)>,
    /// For the hash of each of the row's columns, whether it has a value to show.
    is_shown: HashMap<u64, bool>,
    hasher: RandomState,
}

impl<'a> Expiry<'a> {
    /// Gives `None` if no timestamp from `oldest` on is past a TTL at the time `now`.
    pub(crate) fn new(families: &'a [FamilyDescriptor], oldest: i64, now: i64) -> Option<Self> {
        let limits = families.iter().map(|family| (family.name.as_bytes(), oldest_shown(family, now)));
        let limits: Vec<_> = limits.filter(|(_, limit)| oldest < *limit).collect();
        (!limits.is_empty()).then(|| Self { limits, is_shown: HashMap::new(), hasher: RandomState::new() })
    }

    pub(crate) fn add(&mut self, cell: &Cell<'_>) {
        let limit = self.limits.iter().find(|(family, _)| *family == cell.family);
        if let Some((_, limit)) = limit.filter(|_| cell.kind == CellKind::Put) {
            let column = self.hasher.hash_one((cell.family, cell.qualifier));
            *self.is_shown.entry(column).or_default() |= cell.timestamp >= *limit;
        }
    }

    /// Gives the answer for the cells so far, and forgets them.
    pub(crate) fn end_row(&mut self) -> bool {
        self.is_shown.drain().any(|(_, is_shown)| !is_shown)
    }
}
