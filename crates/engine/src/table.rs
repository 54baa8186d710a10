//! A table as of a snapshot.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use crate::manifest::TableState;
use crate::read::{boundaries, get};
use crate::{LoadId, ReadOptions, Result, Row, RowProbe, RowRange, Scan, Scanner, Store, TableDescriptor, TableName};

/// Pieces for each thread of a count, so that uneven ones idle no core for long.
const PIECES_PER_THREAD: usize = 8;

/// A table as of one [`Snapshot`](crate::Snapshot). It is cheap to clone, and threads may share it.
#[derive(Clone)]
pub struct Table {
    pub(crate) store: Store,
    pub(crate) state: Arc<TableState>,
}

impl Table {
    /// Its name.
    pub fn name(&self) -> &TableName {
        &self.state.name
    }

    /// Its settings.
    pub fn descriptor(&self) -> &TableDescriptor {
        &self.state.descriptor
    }

    /// The first rows of all regions but the first.
    pub fn splits(&self) -> Vec<Vec<u8>> {
        self.state.splits().map(|split| split.0.clone()).collect()
    }

    /// The newest timestamp of any cell or marker that was ever loaded.
    pub fn max_timestamp(&self) -> Option<i64> {
        self.state.max_timestamp
    }

    /// Its loads, oldest first, each with the record that it was committed with.
    pub fn loads(&self) -> Result<Vec<(LoadId, serde_json::Value)>> {
        self.state.loads.iter().map(|(load, record)| Ok((*load, record.value()?))).collect()
    }

    /// One row, unless it has no cell to show. Files whose key range or Bloom filter rules it out are not read.
    pub fn get(&self, row: &[u8], options: &ReadOptions) -> Result<Option<Row>> {
        get(self, row, *options)
    }

    /// The rows of a range. Nothing is read before [`Scanner::next_row`].
    pub fn scan(&self, scan: Scan) -> Scanner {
        Scanner::new(self.clone(), scan)
    }

    /// The number of rows that a scan of `range` would give, counted on all cores.
    pub fn count(&self, range: &RowRange) -> Result<u64> {
        let pieces = self.partition(range, rayon::current_num_threads() * PIECES_PER_THREAD)?;
        pieces.into_par_iter().map(|piece| self.scan(piece.into()).count_rows()).sum()
    }

    /// Cuts `range` into ascending ranges of about equal size on disk, to be scanned in parallel. There is at least
    /// one, and at most `pieces`.
    pub fn partition(&self, range: &RowRange, pieces: usize) -> Result<Vec<RowRange>> {
        let mut start = range.start.clone();
        let stops = boundaries(self, range, pieces)?.into_iter().chain([range.stop.clone()]);
        Ok(stops.map(|stop| RowRange { start: std::mem::replace(&mut start, stop.clone()), stop }).collect())
    }

    /// A test of whether rows may have cells in `family`.
    pub fn probe(&self, family: &str) -> RowProbe {
        RowProbe::new(self.clone(), family)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.state.name).finish()
    }
}
