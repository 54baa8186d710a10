//! The store as of one commit: what the edits add up to.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::iter;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::frame::Part;
use super::records::{Change, CommitNumber, Edit, FileName, FileRef, Hold, LoadId, LogRef, RowKey, Status};
use crate::name::DEFAULT_NAMESPACE;
use crate::{Columns, Error, FamilyDescriptor, Properties, Result, RowRange, Switch, TableDescriptor, TableName};

/// How many of a table's newest loads stay out of automatic compaction, and for how long.
const HELD_LOADS: usize = 3;
const HELD_FOR_MS: i64 = 7 * 24 * 3600 * 1000;

pub(crate) struct State {
    pub commit: CommitNumber,
    /// The commit of the checkpoint that this was read from.
    pub checkpoint: CommitNumber,
    /// That of the checkpoint before it. No edit up to this one is needed.
    pub previous_checkpoint: CommitNumber,
    /// The size of the heads of the edits since the checkpoint.
    pub edit_bytes: usize,
    /// No later commit has given up a file.
    pub last_release: CommitNumber,
    pub namespaces: BTreeMap<String, Properties>,
    pub tables: BTreeMap<TableName, Arc<TableState>>,
    /// Oldest first.
    pub logs: Vec<LogRef>,
}

#[derive(Clone)]
pub(crate) struct TableState {
    pub name: TableName,
    pub descriptor: TableDescriptor,
    pub status: Status,
    /// In key order. The first starts at the empty key.
    pub regions: Vec<Region>,
    /// Of all cells that loads have brought.
    pub max_timestamp: Option<i64>,
    /// The number of the loads before `loads`, and their records, which opening a store does not pay for.
    pub earlier_loads: Option<(usize, Part)>,
    /// Oldest first.
    pub loads: Vec<PastLoad>,
}

#[derive(Clone)]
pub(crate) struct PastLoad {
    pub id: LoadId,
    pub record: Part,
    pub hold: Option<Hold>,
}

/// A region's files are parsed when it is first read, so that opening a store does not pay for them all.
#[derive(Clone, Default)]
pub(crate) struct Region {
    pub start: RowKey,
    /// The logs up to this sequence number have nothing for it that is not in its files.
    pub flushed: u64,
    pub file_lists: Vec<Part>,
    files: OnceLock<Arc<[FileRef]>>,
}

impl Default for State {
    fn default() -> Self {
        let (commit, checkpoint, previous_checkpoint, last_release, tables, logs) = Default::default();
        let namespaces = [(DEFAULT_NAMESPACE.to_owned(), Properties::new())].into();
        Self { commit, checkpoint, previous_checkpoint, edit_bytes: 0, last_release, namespaces, tables, logs }
    }
}

impl State {
    /// Applies `edit`, which was read from `head`.
    pub fn apply(&mut self, edit: Edit, head: &Part) -> Result<()> {
        self.commit = edit.commit;
        if !edit.released.is_empty() {
            self.last_release = edit.commit;
        }
        for (name, properties) in edit.namespaces {
            match properties {
                Some(properties) => self.namespaces.insert(name, properties),
                None => self.namespaces.remove(&name),
            };
        }
        for (name, change) in edit.changes {
            match (self.tables.entry(name), change) {
                (Entry::Vacant(entry), Change::Create { descriptor, splits }) => {
                    self.namespaces.entry(entry.key().namespace().to_owned()).or_default();
                    let table = TableState::new(entry.key().clone(), descriptor, splits);
                    entry.insert(Arc::new(table));
                }
                (Entry::Vacant(_), _) => return Err(head.damaged("changes a table that does not exist")),
                (Entry::Occupied(entry), Change::Drop {}) => _ = entry.remove(),
                (Entry::Occupied(entry), change) => Arc::make_mut(entry.into_mut()).apply(change, head)?,
            }
        }
        if let Some(logs) = edit.logs {
            self.logs = logs;
        }
        Ok(())
    }

    pub fn table(&self, name: &TableName) -> Result<&Arc<TableState>> {
        self.tables.get(name).ok_or_else(|| Error::NoTable(name.clone()))
    }

    /// Every file that a region names.
    pub fn live_files(&self) -> Result<HashSet<FileName>> {
        let mut live = HashSet::new();
        for region in self.tables.values().flat_map(|table| &table.regions) {
            live.extend(region.files()?.iter().map(|share| share.file));
        }
        Ok(live)
    }
}

impl TableState {
    pub fn new(name: TableName, descriptor: TableDescriptor, splits: Vec<RowKey>) -> Self {
        let region = |start| Region { start, ..Region::default() };
        let regions = iter::once(RowKey::default()).chain(splits).map(region).collect();
        Self {
            name,
            descriptor,
            status: Status::default(),
            regions,
            max_timestamp: None,
            earlier_loads: None,
            loads: Vec::new(),
        }
    }

    fn apply(&mut self, change: Change, head: &Part) -> Result<()> {
        let no_region = || head.damaged("names no region");
        match change {
            Change::Create { .. } | Change::Drop {} => return Err(head.damaged("creates a table that exists")),
            Change::Describe { descriptor } => self.descriptor = descriptor,
            Change::Status(status) => self.status = status,
            Change::AddFiles { regions, max_timestamp } => {
                for (region, list) in regions {
                    let region = self.regions.get_mut(region).ok_or_else(no_region)?;
                    region.file_lists.push(head.sibling(list));
                    region.files.take();
                }
                self.max_timestamp = self.max_timestamp.max(max_timestamp);
            }
            Change::ReplaceRegions { places, with } => {
                let replaced = self.regions.get(places.clone()).filter(|_| !with.is_empty()).ok_or_else(no_region)?;
                let flushed = replaced.iter().map(|region| region.flushed).max().ok_or_else(no_region)?;
                let region = |(start, list)| Region {
                    start,
                    flushed,
                    file_lists: vec![head.sibling(list)],
                    ..Region::default()
                };
                self.regions.splice(places, with.into_iter().map(region));
            }
            Change::Flushed { places, sequence } => {
                let regions = self.regions.get_mut(places).ok_or_else(no_region)?;
                regions.iter_mut().for_each(|region| region.flushed = region.flushed.max(sequence));
            }
            Change::EarlierLoads { count, records } => self.earlier_loads = Some((count, head.sibling(records))),
            Change::RecordLoad { load, record, hold } => {
                self.loads.push(PastLoad { id: load, record: head.sibling(record), hold });
            }
        }
        Ok(())
    }

    pub fn splits(&self) -> impl Iterator<Item = &RowKey> {
        self.regions[1..].iter().map(|region| &region.start)
    }

    /// The place of the region that holds `row`.
    pub fn region_of(&self, row: &[u8]) -> usize {
        self.regions.partition_point(|region| *region.start.0 <= *row) - 1
    }

    /// The places of the regions that `range` touches.
    pub fn regions_in(&self, range: &RowRange) -> Range<usize> {
        self.region_of(&range.start)..self.regions.partition_point(|region| range.reaches(&region.start.0))
    }

    /// The rows of the regions at some places.
    pub fn range_of(&self, places: Range<usize>) -> RowRange {
        let start_of = |place: usize| self.regions.get(place).map(|region| region.start.0.clone()).unwrap_or_default();
        RowRange { start: start_of(places.start), stop: start_of(places.end) }
    }

    pub fn family(&self, name: &str) -> Result<&FamilyDescriptor> {
        self.descriptor.family(name).ok_or_else(|| Error::NoFamily { table: self.name.clone(), family: name.into() })
    }

    pub fn check_enabled(&self) -> Result<()> {
        if self.status.disabled { Err(Error::Disabled(self.name.clone())) } else { Ok(()) }
    }

    pub fn check_readable(&self, columns: &[Columns]) -> Result<()> {
        self.check_enabled()?;
        columns.iter().try_for_each(|wanted| self.family(&wanted.family).map(drop))
    }

    pub fn check_writable(&self) -> Result<()> {
        if self.descriptor.is_on(Switch::ReadOnly) {
            return Err(Error::Invalid(format!("the table {} is READONLY: alter it first", self.name)));
        }
        self.check_enabled()
    }

    pub fn load_count(&self) -> usize {
        self.earlier_loads.as_ref().map_or(0, |(count, _)| *count) + self.loads.len()
    }

    /// The loads that stay out of automatic compaction, newest first, each with its sequence number.
    pub fn held_loads(&self, now: i64) -> impl Iterator<Item = (LoadId, u64)> {
        let newest = self.loads.iter().rev().filter_map(|load| Some((load.id, load.hold?))).take(HELD_LOADS);
        newest
            .take_while(move |(_, hold)| hold.sequence > self.status.settled && now - hold.time < HELD_FOR_MS)
            .map(|(id, hold)| (id, hold.sequence))
    }
}

impl Region {
    pub fn files(&self) -> Result<&[FileRef]> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let mut files = Vec::new();
        for list in &self.file_lists {
            files.append(&mut list.values()?);
        }
        Ok(self.files.get_or_init(|| files.into()))
    }
}
