//! A table as of a snapshot.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::manifest::TableState;
use crate::memstore::MemShare;
use crate::read::{boundaries, count, get};
use crate::snapshot::Pin;
use crate::{
    Columns, LoadId, ReadOptions, Result, Row, RowProbe, RowRange, Scan, Scanner, Snapshot, Store, TableDescriptor,
    TableName,
};

/// Fewer gets than this are not worth another thread.
const GETS_PER_TASK: usize = 64;

/// A table as of one [`Snapshot`]. It is cheap to clone, and threads may share it.
#[derive(Clone)]
pub struct Table {
    pub(crate) store: Store,
    pub(crate) state: Arc<TableState>,
    /// Oldest first.
    pub(crate) memstores: Arc<[MemShare]>,
    max_timestamp: Option<i64>,
    clock: i64,
    _pin: Arc<Pin>,
}

/// What a region holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegionInfo {
    /// Its rows.
    pub range: RowRange,
    /// The files that it has a share of, in all families.
    pub files: usize,
    /// About the bytes of those shares.
    pub size: u64,
    /// Whether it has rows that are not yet in files.
    pub has_unflushed_rows: bool,
}

impl Table {
    pub(crate) fn new(snapshot: &Snapshot, state: &Arc<TableState>) -> Self {
        let (mut memstores, mut max_timestamp, mut clock) =
            (Vec::new(), state.max_timestamp.max(state.status.max_flushed), state.status.clock);
        for log in &snapshot.view.logs {
            let Some(rows) = log.memstore.table(&state.name, state.status.life) else { continue };
            (max_timestamp, clock) = (max_timestamp.max(rows.max_timestamp), clock.max(rows.clock));
            let share = |(family, rows)| MemShare { family, rows, sequence: log.name.sequence, end: log.end };
            memstores.extend(rows.families.into_iter().map(share));
        }
        let (store, state, _pin) = (snapshot.store.clone(), Arc::clone(state), Arc::clone(&snapshot.pin));
        Self { store, state, memstores: memstores.into(), max_timestamp, clock, _pin }
    }

    /// Its name.
    pub fn name(&self) -> &TableName {
        &self.state.name
    }

    /// Its settings.
    pub fn descriptor(&self) -> &TableDescriptor {
        &self.state.descriptor
    }

    /// Whether it takes reads, writes and loads.
    pub fn is_enabled(&self) -> bool {
        !self.state.status.disabled
    }

    /// The first rows of all regions but the first.
    pub fn splits(&self) -> Vec<Vec<u8>> {
        self.state.splits().map(|split| split.0.clone()).collect()
    }

    /// Its regions, in order.
    pub fn regions(&self) -> Result<Vec<RegionInfo>> {
        let info = |place: usize| {
            let range = self.state.range_of(place..place + 1);
            let has_unflushed_rows = self.memstores_of(place).any(|share| share.rows.first_in(&range).is_some());
            let files = self.state.regions[place].files()?.len();
            Ok(RegionInfo { range, files, size: self.region_size(place)?, has_unflushed_rows })
        };
        (0..self.state.regions.len()).map(info).collect()
    }

    /// The newest timestamp of any cell or marker that it has had.
    pub fn max_timestamp(&self) -> Option<i64> {
        self.max_timestamp
    }

    /// The same of those that loads have brought.
    pub fn max_loaded_timestamp(&self) -> Option<i64> {
        self.state.max_timestamp
    }

    /// Its loads, oldest first, each with the record that it was committed with.
    pub fn loads(&self) -> Result<Vec<(LoadId, serde_json::Value)>> {
        let earlier = self.state.earlier_loads.as_ref().map(|(_, records)| records.values()).transpose()?;
        let later = self.state.loads.iter().map(|load| Ok((load.id, load.record.value()?)));
        earlier.into_iter().flatten().map(Ok).chain(later).collect()
    }

    /// The loads whose files compaction is holding back, newest first.
    pub fn held_loads(&self) -> Vec<LoadId> {
        self.state.held_loads(self.store.now()).map(|(id, _)| id).collect()
    }

    /// Refuses what a read would: a disabled table, and columns of a family that it lacks.
    pub fn check_readable(&self, columns: &[Columns]) -> Result<()> {
        self.state.check_readable(columns)
    }

    /// One row, unless it has no cell to show. Files whose key range or Bloom filter rules it out are not read.
    pub fn get(&self, row: &[u8], options: &ReadOptions) -> Result<Option<Row>> {
        get(self, row, options)
    }

    /// Several rows, in the order that they are asked for. Many are read on all cores.
    pub fn get_many(&self, rows: &[impl AsRef<[u8]> + Sync], options: &ReadOptions) -> Result<Vec<Option<Row>>> {
        rows.par_iter().with_min_len(GETS_PER_TASK).map(|row| self.get(row.as_ref(), options)).collect()
    }

    /// The rows of a range. Nothing is read before [`Scanner::next_row`].
    pub fn scan(&self, scan: Scan) -> Scanner {
        Scanner::new(self.clone(), scan)
    }

    /// The number of rows that a scan would give, counted on all cores.
    pub fn count(&self, range: &RowRange, options: &ReadOptions) -> Result<u64> {
        count(self, range, options)
    }

    /// Cuts `range` into ascending ranges of about equal size on disk, to be scanned in parallel. There is at least
    /// one, and at most `pieces`.
    pub fn partition(&self, range: &RowRange, pieces: usize) -> Result<Vec<RowRange>> {
        let regions: Vec<_> =
            self.state.regions_in(range).map(|place| self.state.regions[place].files()).try_collect()?;
        Ok(range.clone().cut_at(boundaries(&self.store, regions, range, pieces)?).collect())
    }

    /// A test of whether rows may have cells in `family`.
    pub fn probe(&self, family: &str) -> RowProbe {
        RowProbe::new(self.clone(), family)
    }

    /// The lowest timestamp that the clock may give a write.
    pub(crate) fn clock(&self) -> i64 {
        self.clock
    }

    pub(crate) fn region_size(&self, place: usize) -> Result<u64> {
        self.state.regions[place].files()?.iter().map(|file| self.store.share_size(file)).sum()
    }

    /// The memstores that a region has not been flushed from.
    pub(crate) fn memstores_of(&self, place: usize) -> impl Iterator<Item = &MemShare> {
        self.memstores.iter().filter(move |share| share.sequence > self.state.regions[place].flushed)
    }

    /// The regions for which a memstore has rows that are not in files.
    pub(crate) fn regions_with_rows(&self, share: &MemShare) -> impl Iterator<Item = usize> {
        let mut rest = Some(RowRange::default());
        let places = std::iter::from_fn(move || {
            let place = self.state.region_of(&share.rows.first_in(&rest.take()?)?);
            let next = self.state.regions.get(place + 1);
            rest = next.map(|next| RowRange { start: next.start.0.clone(), stop: Vec::new() });
            Some(place)
        });
        places.filter(|&place| share.sequence > self.state.regions[place].flushed)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.state.name).finish()
    }
}
