//! Tells rows that are surely new from rows that may be stored, without reading a data block.

use std::sync::Arc;

use hbulk_hfile::Reader;

use crate::{Result, Table};

/// Answers from key ranges and Bloom filters whether a family may hold a row. Rows may come in any order, and are
/// answered fastest in runs from one region. Give each thread its own.
#[derive(Clone, Debug)]
pub struct RowProbe {
    table: Table,
    family: String,
    /// The place of the last row's region.
    region: usize,
    /// For each file of that region, its reader once it was needed.
    readers: Vec<Option<Arc<Reader>>>,
}

impl RowProbe {
    pub(crate) fn new(table: Table, family: &str) -> Self {
        Self { table, family: family.to_owned(), region: 0, readers: Vec::new() }
    }

    /// False if the family has no cell and no marker in `row`. True says only that it may have one.
    pub fn may_contain(&mut self, row: &[u8]) -> Result<bool> {
        let Table { store, state } = &self.table;
        if state.max_timestamp.is_none() {
            return Ok(false);
        }
        let starts_by = |region: usize| state.regions.get(region).is_some_and(|region| *region.start.0 <= *row);
        if !starts_by(self.region) || starts_by(self.region + 1) {
            self.region = state.region_of(row);
            self.readers.clear();
        }
        let files = state.regions[self.region].files()?;
        self.readers.resize(files.len(), None);
        for (file, slot) in files.iter().zip(&mut self.readers) {
            if file.family == self.family && file.covers(row) {
                let reader = match slot {
                    Some(reader) => reader,
                    None => slot.insert(store.reader(file)?),
                };
                if reader.may_contain_row(row)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
