//! Encodes sorted records on all cores.
//!
//! The unit of work is a slice, a key range inside one region, so that neither skew nor a table of one region leaves
//! a core idle.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hbulk_engine::parallel::{CreateFile, Outlet, RegionFiles, in_order, segment_size};
use hbulk_engine::{RowProbe, Table};
use hbulk_formats::{Record, Span};
use hbulk_hfile::{Encoder, FileSummary, RowTemplate, Segment, WriterOptions};
use hbulk_sort::Sorted;
use itertools::Itertools;

use crate::resources::{MIN_SLICE, Workers};
use crate::sorting::split_payload;
use crate::{Error, Progress, Result, Stage};

/// Less than this is not worth sharing out.
const SMALLEST_SLICE: usize = 256 << 10;

/// How much is written between two calls to free the spill.
const RELEASE_SIZE: usize = 128 << 20;
/// A worker keeps the templates of as many schemas as have this many columns between them.
const TEMPLATE_COLUMNS: usize = 2048;

/// Sorted records, and the cells that they become.
pub(crate) struct Rows<'a> {
    pub(crate) sorted: &'a Sorted,
    pub(crate) family: &'a str,
    pub(crate) timestamp: i64,
    /// For each schema, each column's qualifier.
    pub(crate) qualifiers: Vec<Vec<&'a str>>,
    /// The table whose values nulls must clear.
    pub(crate) table: Option<&'a Table>,
    pub(crate) options: WriterOptions,
    pub(crate) max_file_size: u64,
    pub(crate) progress: &'a Progress,
    /// Counts the records that lose to another of their key.
    pub(crate) duplicates: AtomicU64,
}

impl Rows<'_> {
    /// Writes and syncs the files of the regions that these split points make.
    pub(crate) fn write<Id>(
        &self,
        workers: &Workers,
        splits: &[Vec<u8>],
        create: CreateFile<'_, Id, Error>,
    ) -> Result<Vec<(Id, FileSummary)>> {
        let (sorted, threads) = (self.sorted, workers.threads());
        self.progress.begin(Stage::Write, Some(sorted.weight()));
        // A thread has two slices under way, whose buffers can be half as large again as their blocks.
        let affordable = MIN_SLICE + sorted.free_memory() / (3 * threads);
        let slice_size = sorted.efficient_range().max(2 * MIN_SLICE).min(affordable);
        let shared_out = (sorted.weight() as usize / (4 * threads)).max(SMALLEST_SLICE);
        let cuts = sorted.rough_cuts(sorted.weight() as usize / slice_size.min(shared_out) + 1);
        let starts: Vec<&[u8]> =
            [&[][..]].into_iter().chain(cuts.iter().merge(splits).dedup().map(Vec::as_slice)).collect();

        let new_worker = || {
            let (mut encoder, starts) = (SliceEncoder::new(self), &starts);
            move |slice: usize, outlet: &_| encoder.encode(starts[slice], starts.get(slice + 1).copied(), outlet)
        };
        let region_of = |slice: usize| splits.partition_point(|split| &split[..] <= starts[slice]);
        let segments_ahead = slice_size / segment_size(self.max_file_size);
        RegionFiles::write(create, splits.len() + 1, |files| {
            let mut released = 0;
            let append = |slice, segment| {
                // The spill shrinks as the output grows.
                if (slice - released) * slice_size >= RELEASE_SIZE {
                    sorted.release_below(starts[slice]);
                    released = slice;
                }
                files.append(region_of(slice), segment, &self.options, self.max_file_size)
            };
            in_order(&workers.pool, starts.len(), segments_ahead, new_worker, append)
        })
    }
}

/// One worker's buffers.
struct SliceEncoder<'a> {
    rows: &'a Rows<'a>,
    encoder: Encoder,
    /// Each with its schema, at that number modulo their count.
    templates: Vec<Option<(usize, RowTemplate)>>,
    spans: Vec<Span>,
    probe: Option<RowProbe>,
    last_key: Vec<u8>,
}

impl<'a> SliceEncoder<'a> {
    fn new(rows: &'a Rows<'a>) -> Self {
        let widest = rows.qualifiers.iter().map(Vec::len).max().unwrap_or(1);
        Self {
            rows,
            encoder: Encoder::new(&rows.options),
            templates: (0..=TEMPLATE_COLUMNS / widest.max(1)).map(|_| None).collect(),
            spans: vec![Span::default(); widest],
            probe: rows.table.map(|table| table.probe(rows.family)),
            last_key: Vec::new(),
        }
    }

    fn encode(&mut self, start: &[u8], end: Option<&'a [u8]>, outlet: &Outlet<Segment, Error>) -> Result<()> {
        let (rows, segment_size) = (self.rows, segment_size(self.rows.max_file_size));
        let mut records = rows.sorted.range(start, end)?;
        let (mut duplicates, mut bytes) = (0, 0);
        self.last_key.clear();
        while let Some(record) = records.next_record()? {
            bytes += record.weight();
            if record.key() == self.last_key {
                duplicates += 1;
                continue;
            }
            record.key().clone_into(&mut self.last_key);
            self.append_row(record.key(), record.padded_payload())?;
            if self.encoder.pending_bytes() >= segment_size && !outlet.send(self.encoder.take_segment(false)?) {
                break;
            }
        }
        rows.duplicates.fetch_add(duplicates, Relaxed);
        rows.progress.advance(bytes);
        let _ = outlet.send(self.encoder.take_segment(true)?);
        Ok(())
    }

    #[inline]
    fn append_row(&mut self, key: &[u8], payload: &[u8]) -> Result<()> {
        let (schema, packed) = split_payload(payload);
        let (rows, qualifiers) = (self.rows, &self.rows.qualifiers[schema]);
        let slot = if schema < self.templates.len() { schema } else { schema % self.templates.len() };
        self.templates[slot].take_if(|(held, _)| *held != schema);
        let (_, template) = self.templates[slot].get_or_insert_with(|| {
            let columns: Vec<_> = qualifiers.iter().zip(0..).collect();
            (schema, RowTemplate::new(rows.family.as_bytes(), rows.timestamp, &columns))
        });
        let (record, spans) = (Record::unpack(packed, qualifiers.len()), &mut self.spans[..qualifiers.len()]);
        record.locate(spans);
        // Today's null clears yesterday's value, but only a row that may be there already pays for markers.
        let clear_nulls = match &mut self.probe {
            Some(probe) if spans.iter().any(|span| span.range().is_none()) => probe.may_contain(key)?,
            _ => false,
        };
        Ok(self.encoder.append_row(template, key, record.values(), |column| spans[column].range(), clear_nulls)?)
    }
}
