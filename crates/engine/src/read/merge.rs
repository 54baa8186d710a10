//! Merges the sources of a region: first by row, and then cell by cell among those that have the row.

use std::cmp::Ordering;

use super::Row;
use super::rules::Rules;
use super::source::Source;
use super::visibility::{Step, Visibility};
use crate::Result;

/// How much of a row is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    AllCells,
    FirstCell,
    /// All cells, and no later row.
    OnlyRow,
}

pub(crate) struct Merge {
    /// By family.
    pub rules: Vec<Rules>,
    /// By family, and then the winner of ties first. The lists below hold places in this one.
    sources: Vec<Source>,
    /// Those with rows left, the next to be read last.
    by_row: Vec<usize>,
    /// Those that have the current row.
    in_row: Vec<usize>,
    /// Those with cells left in the current row and family, the next to be read last.
    by_cell: Vec<usize>,
    visibility: Visibility,
    reverse: bool,
}

impl Merge {
    /// A merge with no rows.
    pub fn new(rules: Vec<Rules>, reverse: bool) -> Self {
        let (sources, by_row, in_row, by_cell, visibility) = Default::default();
        Self { rules, sources, by_row, in_row, by_cell, visibility, reverse }
    }

    /// Starts over with other sources.
    pub fn start(&mut self, sources: Vec<Source>) {
        self.sources = sources;
        self.sources.sort_by_key(|source| (source.family, source.rank));
        self.by_row.clear();
        (0..self.sources.len()).for_each(|source| self.queue_row(source));
    }

    /// Reads the next row that has a cell to show, and says whether there was one.
    pub fn next_row(&mut self, row: &mut Row, need: Need) -> Result<bool> {
        while let Some(first) = self.by_row.pop() {
            row.begin(self.sources[first].row());
            self.in_row.clear();
            self.in_row.push(first);
            while let Some(source) = self.by_row.pop_if(|source| self.sources[*source].row() == row.key()) {
                self.in_row.push(source);
            }
            self.read_families(row, need)?;
            if need == Need::OnlyRow {
                break;
            }
            for place in 0..self.in_row.len() {
                let source = self.in_row[place];
                self.sources[source].leave_row(row.key())?;
                self.queue_row(source);
            }
            if !row.is_empty() {
                return Ok(true);
            }
        }
        Ok(need == Need::OnlyRow && !row.is_empty())
    }

    fn queue_row(&mut self, source: usize) {
        if self.sources[source].has_row() {
            enqueue(&mut self.by_row, source, |a, b| {
                let order = self.sources[a].row().cmp(self.sources[b].row());
                if self.reverse { order.reverse() } else { order }
            });
        }
    }

    fn read_families(&mut self, row: &mut Row, need: Need) -> Result<()> {
        let mut rest = &self.in_row[..];
        while !rest.is_empty() && (need != Need::FirstCell || row.is_empty()) {
            let first = &self.sources[rest[0]];
            let peers = rest[1..].iter().take_while(|&&other| self.sources[other].family == first.family).count();
            let rules = &self.rules[first.family];
            row.begin_family(rules.family.as_bytes());
            self.visibility.begin_family();
            self.by_cell.clear();
            for &source in &rest[..=peers] {
                enqueue(&mut self.by_cell, source, |a, b| cell_order(&self.sources[a], &self.sources[b]));
            }
            read_family(&mut self.sources, &mut self.by_cell, &mut self.visibility, rules, row, need)?;
            rest = &rest[peers + 1..];
        }
        Ok(())
    }
}

fn read_family(
    sources: &mut [Source],
    by_cell: &mut Vec<usize>,
    visibility: &mut Visibility,
    rules: &Rules,
    row: &mut Row,
    need: Need,
) -> Result<()> {
    while let Some(next) = by_cell.pop() {
        let source = &mut sources[next];
        // A source that has the rest of the row to itself is read straight through, with no comparisons.
        let is_alone = by_cell.is_empty();
        while let Some(cell) = source.cell() {
            let step = visibility.offer(&cell, rules, row);
            if need == Need::FirstCell && !row.is_empty() {
                return Ok(());
            }
            let has_more = match step {
                Step::NextCell => source.advance_in_row()?,
                Step::NextColumn => source.seek_column(&[cell.qualifier, &[0]].concat())?,
                Step::Column(qualifier) => source.seek_column(qualifier)?,
                Step::NextRow => return Ok(()),
            };
            if !has_more {
                break;
            }
            if !is_alone {
                enqueue(by_cell, next, |a, b| cell_order(&sources[a], &sources[b]));
                break;
            }
        }
    }
    Ok(())
}

/// For two sources in one row and family.
#[inline]
fn cell_order(a: &Source, b: &Source) -> Ordering {
    let (Some(a), Some(b)) = (a.cell(), b.cell()) else { return Ordering::Equal };
    a.qualifier.cmp(b.qualifier).then(b.timestamp.cmp(&a.timestamp)).then(b.kind.code().cmp(&a.kind.code()))
}

/// Puts `source` into a queue whose least member is last. Among equals the earlier source is the lesser.
#[inline]
fn enqueue(queue: &mut Vec<usize>, source: usize, order: impl Fn(usize, usize) -> Ordering) {
    let place = queue.partition_point(|&other| order(other, source).then(other.cmp(&source)).is_gt());
    queue.insert(place, source);
}
