//! The store as of one commit: what the edits add up to.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::iter;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::frame::Part;
use super::records::{Change, CommitNumber, Edit, FileRef, LoadId, RowKey};
use crate::{Result, RowRange, TableDescriptor, TableName};

#[derive(Clone, Default)]
pub(crate) struct State {
    pub commit: CommitNumber,
    /// The commit of the checkpoint that this was read from.
    pub checkpoint: CommitNumber,
    pub tables: BTreeMap<TableName, Arc<TableState>>,
}

#[derive(Clone)]
pub(crate) struct TableState {
    pub name: TableName,
    pub descriptor: TableDescriptor,
    /// In key order. The first starts at the empty key.
    pub regions: Vec<Region>,
    pub max_timestamp: Option<i64>,
    /// Oldest first, each with its record.
    pub loads: Vec<(LoadId, Part)>,
}

/// A region's files are parsed when it is first read, so that opening a store does not pay for them all.
#[derive(Clone)]
pub(crate) struct Region {
    pub start: RowKey,
    pub file_lists: Vec<Part>,
    files: OnceLock<Arc<[FileRef]>>,
}

impl State {
    /// Applies `edit`, which was read from `head`.
    pub fn apply(&mut self, edit: Edit, head: &Part) -> Result<()> {
        self.commit = edit.commit;
        for (name, change) in edit.changes {
            match (self.tables.entry(name), change) {
                (Entry::Vacant(entry), Change::Create { descriptor, splits }) => {
                    let table = TableState::new(entry.key().clone(), descriptor, splits);
                    entry.insert(Arc::new(table));
                }
                (Entry::Vacant(_), _) => return Err(head.damaged("changes a table that does not exist")),
                (Entry::Occupied(entry), change) => Arc::make_mut(entry.into_mut()).apply(change, head)?,
            }
        }
        Ok(())
    }
}

impl TableState {
    pub fn new(name: TableName, descriptor: TableDescriptor, splits: Vec<RowKey>) -> Self {
        let region = |start| Region { start, file_lists: Vec::new(), files: OnceLock::new() };
        let regions = iter::once(RowKey::default()).chain(splits).map(region).collect();
        Self { name, descriptor, regions, max_timestamp: None, loads: Vec::new() }
    }

    fn apply(&mut self, change: Change, head: &Part) -> Result<()> {
        match change {
            Change::Create { .. } => return Err(head.damaged("creates a table that exists")),
            Change::Describe { descriptor } => self.descriptor = descriptor,
            Change::AddFiles { regions, max_timestamp } => {
                for (region, list) in regions {
                    let region = self.regions.get_mut(region).ok_or_else(|| head.damaged("names no region"))?;
                    region.file_lists.push(head.sibling(list));
                    region.files.take();
                }
                self.max_timestamp = self.max_timestamp.max(max_timestamp);
            }
            Change::RecordLoad { load, record } => self.loads.push((load, head.sibling(record))),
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
