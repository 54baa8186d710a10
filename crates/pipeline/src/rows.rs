//! Decides what sorted records become: which of a key's records wins, which rows are skipped, and which nulls need
//! markers. Files and puts only deliver the outcome.
//!
//! The unit of work is a slice, a key range inside one region, so that neither skew nor a table of one region leaves
//! a core idle.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hbulk_engine::{FamilyDescriptor, RowProbe, Table};
use hbulk_formats::{Record, Span};
use hbulk_hfile::{Cell, CellKind};
use hbulk_sort::Sorted;
use itertools::Itertools;

use crate::hiding::Hiding;
use crate::resources::MIN_SLICE;
use crate::sorting::split_payload;
use crate::{Progress, Result};

/// Less than this is not worth sharing out.
const SMALLEST_SLICE: usize = 256 << 10;

/// Sorted records, and the cells that they become.
pub(crate) struct Rows<'a> {
    pub(crate) sorted: &'a Sorted,
    pub(crate) splits: &'a [Vec<u8>],
    pub(crate) family: &'a FamilyDescriptor,
    pub(crate) timestamp: i64,
    /// For each schema, each column's qualifier.
    pub(crate) qualifiers: Vec<Vec<&'a str>>,
    /// The table whose values nulls must clear.
    pub(crate) table: Option<&'a Table>,
    /// Whether the timestamp is past the family's TTL, so that every row is skipped.
    pub(crate) is_expired: bool,
    pub(crate) progress: &'a Progress,
    /// Counts the records that lose to another of their key.
    pub(crate) duplicates: AtomicU64,
    /// Counts the rows that no read would show.
    pub(crate) skipped: AtomicU64,
}

/// A key range inside one region.
pub(crate) struct Slice {
    pub(crate) start: Vec<u8>,
    pub(crate) end: Option<Vec<u8>>,
    pub(crate) region: usize,
}

/// A record that is to be stored.
pub(crate) struct Row<'a> {
    pub(crate) key: &'a [u8],
    pub(crate) schema: usize,
    pub(crate) values: &'a [u8],
    spans: &'a [Span],
    /// Whether each null becomes a DeleteColumn marker.
    pub(crate) clears_nulls: bool,
}

impl Row<'_> {
    /// Where a column's value is in `values`, unless it is null.
    #[inline]
    pub(crate) fn range(&self, column: usize) -> Option<Range<usize>> {
        self.spans[column].range()
    }
}

impl Rows<'_> {
    /// The bytes of records that a slice should have.
    pub(crate) fn slice_size(&self, threads: usize) -> usize {
        // A thread has two slices under way, whose buffers can be half as large again as their blocks.
        let affordable = MIN_SLICE + self.sorted.free_memory() / (3 * threads);
        self.sorted.efficient_range().max(2 * MIN_SLICE).min(affordable)
    }

    /// All keys, in ascending slices.
    pub(crate) fn slices(&self, threads: usize) -> Vec<Slice> {
        let weight = self.sorted.weight() as usize;
        let shared_out = (weight / (4 * threads)).max(SMALLEST_SLICE);
        let cuts = self.sorted.rough_cuts(weight / self.slice_size(threads).min(shared_out) + 1);
        let bounds = cuts.iter().merge(self.splits).dedup().map(Some);
        let slice = |(start, end): (Option<&Vec<u8>>, Option<&Vec<u8>>)| {
            let start = start.cloned().unwrap_or_default();
            Slice { region: self.splits.partition_point(|split| *split <= start), start, end: end.cloned() }
        };
        [None].into_iter().chain(bounds).chain([None]).tuple_windows().map(slice).collect()
    }

    /// The most columns that a record has.
    pub(crate) fn widest(&self) -> usize {
        self.qualifiers.iter().map(Vec::len).max().unwrap_or(0).max(1)
    }

    /// Whether the table has a cell or a marker that would hide one of a row's values, or outlast one of its nulls.
    fn is_hidden(&self, row: &Row<'_>, hiding: &mut Hiding<'_>) -> Result<bool> {
        let (family, timestamp) = (self.family.name.as_bytes(), self.timestamp);
        let cell = |qualifier| Cell { row: row.key, family, qualifier, timestamp, kind: CellKind::Put, value: &[] };
        let mut columns = self.qualifiers[row.schema].iter().enumerate();
        Ok(hiding.enter(row.key)?
            && columns.any(|(column, name)| match row.range(column) {
                Some(_) => hiding.hides(&cell(name.as_bytes())),
                None => hiding.has_later_value(&cell(name.as_bytes())),
            }))
    }
}

/// One worker's way through slices.
pub(crate) struct RowReader<'a> {
    rows: &'a Rows<'a>,
    spans: Vec<Span>,
    probe: Option<RowProbe>,
    last_key: Vec<u8>,
}

impl<'a> RowReader<'a> {
    pub(crate) fn new(rows: &'a Rows<'a>) -> Self {
        let probe = rows.table.map(|table| table.probe(&rows.family.name));
        Self { rows, spans: vec![Span::default(); rows.widest()], probe, last_key: Vec::new() }
    }

    /// Gives `deliver` the rows of a slice in order, for as long as it wants more.
    #[inline]
    pub(crate) fn read(
        &mut self,
        slice: &Slice,
        mut deliver: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let rows = self.rows;
        let mut records = rows.sorted.range(&slice.start, slice.end.as_deref())?;
        let newer = rows.table.filter(|table| table.max_timestamp() >= Some(rows.timestamp));
        let mut hiding = newer.map(|table| Hiding::new(table, rows.timestamp, slice.end.clone().unwrap_or_default()));
        let (mut duplicates, mut skipped, mut bytes) = (0, 0, 0);
        self.last_key.clear();
        while let Some(record) = records.next_record()? {
            let key = record.key();
            bytes += record.weight();
            if key == self.last_key {
                duplicates += 1;
                continue;
            }
            key.clone_into(&mut self.last_key);

            let (schema, packed) = split_payload(record.padded_payload());
            let spans = &mut self.spans[..rows.qualifiers[schema].len()];
            let record = Record::unpack(packed, spans.len());
            record.locate(spans);
            // Today's null clears yesterday's value, but only a row that may be there already pays for markers.
            let clears_nulls = match &mut self.probe {
                Some(probe) if spans.iter().any(|span| span.range().is_none()) => probe.may_contain(key)?,
                _ => false,
            };
            let row = Row { key, schema, values: record.values(), spans, clears_nulls };
            if rows.is_expired || hiding.as_mut().map_or(Ok(false), |hiding| rows.is_hidden(&row, hiding))? {
                skipped += 1;
            } else if deliver(&row)?.is_break() {
                break;
            }
        }
        rows.duplicates.fetch_add(duplicates, Relaxed);
        rows.skipped.fetch_add(skipped, Relaxed);
        rows.progress.advance(bytes);
        Ok(())
    }
}

/// What a worker has prepared for the schemas that it has met lately.
pub(crate) struct BySchema<T>(Vec<Option<(usize, T)>>);

impl<T> BySchema<T> {
    /// It keeps as many schemas as have this many columns between them.
    const COLUMNS: usize = 2048;

    pub(crate) fn new(rows: &Rows<'_>) -> Self {
        Self((0..=Self::COLUMNS / rows.widest()).map(|_| None).collect())
    }

    #[inline]
    pub(crate) fn get(&mut self, schema: usize, prepare: impl FnOnce() -> T) -> &mut T {
        let slot = if schema < self.0.len() { schema } else { schema % self.0.len() };
        self.0[slot].take_if(|(held, _)| *held != schema);
        &mut self.0[slot].get_or_insert_with(|| (schema, prepare())).1
    }
}
