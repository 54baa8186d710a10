//! Splits and merges. They share files out anew, and copy no data.

use hbulk_hfile::escape;
use itertools::Itertools;

use crate::descriptor::check_splits;
use crate::manifest::TableState;
use crate::read::boundaries;
use crate::{Error, Result, RowRange, Store, Switch, Table, TableName};

impl Store {
    /// Splits the region that holds `row`, so that a new one starts there. As in HBase, the region is flushed first.
    pub fn split(&self, name: &TableName, row: &[u8]) -> Result<()> {
        self.administer(name, |exclusive, table| {
            check_allowed(table, Switch::Split)?;
            let (place, splits) = (table.region_of(row), vec![row.to_vec()]);
            check_splits(&splits).map_err(Error::Invalid)?;
            if table.regions[place].start.0 == row {
                return Err(Error::Invalid(format!("a region of {name} starts at '{}' already", escape(row))));
            }
            exclusive.snapshot()?.state().check_quota(name, table.regions.len() + 1)?;
            exclusive.flush(name, &RowRange::of_row(row))?;
            exclusive.edit(|draft| {
                let table = draft.before.state().table(name)?;
                draft.replace_regions(table, place..place + 1, splits, table.regions[place].files()?)
            })
        })
    }

    /// Makes one region of those that `range` touches. They are flushed first.
    pub fn merge(&self, name: &TableName, range: &RowRange) -> Result<()> {
        self.administer(name, |exclusive, table| {
            check_allowed(table, Switch::Merge)?;
            let places = table.regions_in(range);
            if places.len() < 2 {
                return Err(Error::Invalid("a merge needs at least two regions".to_owned()));
            }
            exclusive.flush(name, range)?;
            exclusive.edit(|draft| {
                let table = draft.before.state().table(name)?;
                let files: Vec<_> = table.regions[places.clone()].iter().map(|region| region.files()).try_collect()?;
                draft.replace_regions(table, places, Vec::new(), &files.concat())
            })
        })
    }

    /// Says whether any region was split. The caller holds the table's upkeep lock.
    pub(super) fn split_large_regions(&self, name: &TableName) -> Result<bool> {
        let table = self.table(name)?;
        let mut cuts = Vec::new();
        for place in 0..table.state.regions.len() {
            let (size, limit) = (table.region_size(place)?, table.descriptor().max_file_size);
            if size > limit {
                // The pieces get room to grow.
                let splits = table.cuts(place, (size + size / 2).div_ceil(limit) as usize)?;
                cuts.extend((!splits.is_empty()).then_some((place, splits)));
            }
        }
        if cuts.is_empty() {
            return Ok(false);
        }
        let mut exclusive = self.exclusive()?;
        let mut room = exclusive.snapshot()?.state().room_for_regions(name);
        for (_, splits) in &mut cuts {
            splits.truncate(room);
            room -= splits.len();
        }
        cuts.retain(|(_, splits)| !splits.is_empty());
        if cuts.is_empty() {
            return Ok(false);
        }
        exclusive
            .edit(|draft| {
                let table = draft.before.state().table(name)?;
                cuts.into_iter().rev().try_for_each(|(place, splits)| {
                    draft.replace_regions(table, place..place + 1, splits, table.regions[place].files()?)
                })
            })
            .map_err(Error::harmless)?;
        Ok(true)
    }
}

impl Table {
    /// The row that halves the files of the region that holds `row`, unless they are too small to tell.
    pub fn split_point(&self, row: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.cuts(self.state.region_of(row), 2)?.pop())
    }

    fn cuts(&self, place: usize, pieces: usize) -> Result<Vec<Vec<u8>>> {
        let files = self.state.regions[place].files()?;
        boundaries(&self.store, [files], &self.state.range_of(place..place + 1), pieces)
    }
}

fn check_allowed(table: &TableState, switch: Switch) -> Result<()> {
    if !table.descriptor.is_on(switch) {
        return Err(Error::Invalid(format!("the table {} has {} => false", table.name, switch.name())));
    }
    table.check_enabled()
}
