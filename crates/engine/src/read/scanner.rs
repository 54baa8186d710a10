//! Scans and gets: which files of which regions go into the merge.

use std::fmt;
use std::ops::Range;

use super::merge::{Merge, Need};
use super::source::Source;
use super::{ReadOptions, Row, RowRange, Scan};
use crate::{Result, Table};

/// The rows of a [`Scan`]. It has one region's files open at a time.
pub struct Scanner {
    table: Table,
    range: RowRange,
    reverse: bool,
    /// The places of the regions that are still to be opened.
    regions: Range<usize>,
    merge: Merge,
    row: Row,
}

impl Scanner {
    pub(crate) fn new(table: Table, Scan { start, stop, reverse, versions, raw }: Scan) -> Self {
        let range = RowRange { start, stop };
        let (regions, merge) = (table.state.regions_in(&range), Merge::new(ReadOptions { versions, raw }, reverse));
        Self { table, range, reverse, regions, merge, row: Row::default() }
    }

    /// The next row, in a buffer that the next call reuses. An error ends the scan.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        match self.advance(Need::AllCells) {
            Ok(found) => Ok(found.then_some(&self.row)),
            Err(error) => {
                // Going on without the file that failed would show the cells that it hides.
                self.regions = 0..0;
                self.merge.start(Vec::new());
                Err(error)
            }
        }
    }

    pub(crate) fn count_rows(mut self) -> Result<u64> {
        let mut rows = 0;
        while self.advance(Need::FirstCell)? {
            rows += 1;
        }
        Ok(rows)
    }

    fn advance(&mut self, need: Need) -> Result<bool> {
        while !self.merge.next_row(&mut self.row, need)? {
            let region = if self.reverse { self.regions.next_back() } else { self.regions.next() };
            let Some(region) = region else { return Ok(false) };
            let mut sources = Vec::new();
            for file in self.table.state.regions[region].files()?.iter().filter(|file| self.range.overlaps(file)) {
                let reader = self.table.store.reader(file)?;
                sources.push(Source::open(reader, file, self.table.descriptor(), &self.range, self.reverse)?);
            }
            self.merge.start(sources);
        }
        Ok(true)
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scanner").field(&self.table).field(&self.range).finish()
    }
}

pub(crate) fn get(table: &Table, key: &[u8], options: ReadOptions) -> Result<Option<Row>> {
    let range = RowRange { start: key.to_vec(), stop: [key, &[0]].concat() };
    let mut sources = Vec::new();
    for file in table.state.regions[table.state.region_of(key)].files()?.iter().filter(|file| file.covers(key)) {
        let reader = table.store.reader(file)?;
        if reader.may_contain_row(key)? {
            sources.push(Source::open(reader, file, table.descriptor(), &range, false)?);
        }
    }
    let (mut merge, mut row) = (Merge::new(options, false), Row::default());
    merge.start(sources);
    Ok(merge.next_row(&mut row, Need::AllCells)?.then_some(row))
}
