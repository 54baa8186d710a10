//! Tells rows that are surely new from rows that may be stored, without reading a data block.

use hbulk_hfile::RowSieve;

use crate::{Result, Table};

/// Answers from memstores, key ranges and Bloom filters whether a family may hold a row. Rows may come in any order, and are
/// answered fastest in runs from one region. Give each thread its own.
///
/// It opens files for itself and keeps only those of one region, so its memory does not grow with the table.
pub struct RowProbe {
    table: Table,
    family: String,
    /// The place of the last row's region.
    region: usize,
    /// For each file of that region, its filter once it was needed.
    sieves: Vec<Option<RowSieve>>,
}

impl RowProbe {
    pub(crate) fn new(table: Table, family: &str) -> Self {
        Self { table, family: family.to_owned(), region: 0, sieves: Vec::new() }
    }

    /// False if the family has no cell and no marker in `row`. True says only that it may have one.
    pub fn may_contain(&mut self, row: &[u8]) -> Result<bool> {
        let Table { store, state, memstores, .. } = &self.table;
        if memstores.iter().any(|share| share.family == self.family && share.rows.contains(row)) {
            return Ok(true);
        }
        if self.table.max_timestamp().is_none() {
            return Ok(false);
        }
        let starts_by = |region: usize| state.regions.get(region).is_some_and(|region| *region.start.0 <= *row);
        if !starts_by(self.region) || starts_by(self.region + 1) {
            self.region = state.region_of(row);
            self.sieves.clear();
        }
        let files = state.regions[self.region].files()?;
        self.sieves.resize_with(files.len(), || None);
        for (file, slot) in files.iter().zip(&mut self.sieves) {
            if file.family == self.family && file.covers(row) {
                let sieve = match slot {
                    Some(sieve) => sieve,
                    None => slot.insert(RowSieve::new(store.open_file(file)?)),
                };
                if sieve.may_contain_row(row)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
