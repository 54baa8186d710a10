//! Scans and gets: which files and memstores of which regions go into the merge.

use std::fmt;
use std::ops::Range;

use hbulk_hfile::{BloomKind, Reader};

use super::merge::{Merge, Need};
use super::source::Source;
use super::{ReadOptions, Row, RowRange, Rules, Scan};
use crate::memstore::MemShare;
use crate::{Error, Result, Table};

/// The rows of a [`Scan`]. It has one region's files open at a time.
pub struct Scanner {
    table: Table,
    range: RowRange,
    reverse: bool,
    /// Why the scan cannot start.
    refusal: Option<Error>,
    /// The places of the regions that are still to be opened.
    regions: Range<usize>,
    merge: Merge,
    row: Row,
}

impl Scanner {
    pub(crate) fn new(table: Table, Scan { range, reverse, options }: Scan) -> Self {
        let (rules, refusal) = match Rules::of_read(&table.state, &options, table.store.now()) {
            Ok(rules) => (rules, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let (regions, merge) = (table.state.regions_in(&range), Merge::new(rules, reverse));
        Self { table, range, reverse, refusal, regions, merge, row: Row::default() }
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

    /// The row that [`Self::next_row`] has just given, for a caller that compares the rows of several scans.
    pub fn row(&self) -> &Row {
        &self.row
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
            self.refusal.take().map_or(Ok(()), Err)?;
            let place = if self.reverse { self.regions.next_back() } else { self.regions.next() };
            let Some(place) = place else { return Ok(false) };
            if let Some(range) = self.table.state.range_of(place..place + 1).intersect(&self.range) {
                let sources = sources(&self.table, place, &self.merge.rules, &range, self.reverse, |_, _| Ok(true))?;
                self.merge.start(sources);
            }
        }
        Ok(true)
    }
}

impl fmt::Debug for Scanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scanner").field(&self.table).field(&self.range).finish()
    }
}

pub(crate) fn get(table: &Table, key: &[u8], options: &ReadOptions) -> Result<Option<Row>> {
    let rules = Rules::of_read(&table.state, options, table.store.now())?;
    let passes_filter = |reader: &Reader, rules: &Rules| match &rules.qualifiers {
        Some(wanted) if reader.info().bloom == BloomKind::RowCol => {
            let mut answers = wanted.iter().map(|qualifier| reader.may_contain_column(key, qualifier));
            answers.find(|answer| !matches!(answer, Ok(false))).unwrap_or(Ok(false))
        }
        _ => reader.may_contain_row(key),
    };
    let sources = sources(table, table.state.region_of(key), &rules, &RowRange::of_row(key), false, passes_filter)?;
    if sources.is_empty() {
        return Ok(None);
    }
    let (mut merge, mut row) = (Merge::new(rules, false), Row::roomy());
    merge.start(sources);
    Ok(merge.next_row(&mut row, Need::OnlyRow)?.then_some(row))
}

/// Opens what a region has in `range`, which lies inside it.
fn sources(
    table: &Table,
    place: usize,
    rules: &[Rules],
    range: &RowRange,
    reverse: bool,
    passes_filter: impl Fn(&Reader, &Rules) -> hbulk_hfile::Result<bool>,
) -> Result<Vec<Source>> {
    let rules_of = |family: &str| rules.iter().enumerate().find(|(_, rules)| rules.family == family);
    let mut sources = Vec::new();
    for file in table.state.regions[place].files()?.iter().filter(|file| range.overlaps(file)) {
        if let Some(family) = rules_of(&file.family).filter(|(_, rules)| rules.may_need(&file.facts)) {
            let reader = table.store.reader(file)?;
            if passes_filter(&reader, family.1)? {
                sources.push(Source::of_file(reader, file, family, range, reverse)?);
            }
        }
    }
    let open = |share: &MemShare| Some(Source::of_memstore(share, rules_of(&share.family)?.0, range, reverse));
    sources.extend(table.memstores_of(place).filter_map(open));
    Ok(sources)
}
