//! Delivers rows as HFiles, which are encoded on all cores.

use std::ops::ControlFlow;

use hbulk_engine::parallel::{CreateFile, Outlet, RegionFiles, in_order, segment_size};
use hbulk_hfile::{Encoder, FileSummary, RowTemplate, Segment, WriterOptions};

use crate::resources::Workers;
use crate::rows::{BySchema, RowReader, Rows, Slice};
use crate::{Error, Result, Stage};

/// How much is written between two calls to free the spill.
const RELEASE_SIZE: usize = 128 << 20;

/// How files are written.
pub(crate) struct Layout {
    pub(crate) options: WriterOptions,
    pub(crate) max_file_size: u64,
}

/// Writes and syncs the files of all regions.
pub(crate) fn write<Id>(
    rows: &Rows<'_>,
    workers: &Workers,
    layout: &Layout,
    create: CreateFile<'_, Id, Error>,
) -> Result<Vec<(Id, FileSummary)>> {
    rows.progress.begin(Stage::Write, Some(rows.sorted.weight()));
    let (slices, slice_size) = (&rows.slices(workers.threads()), rows.slice_size(workers.threads()));
    let new_worker = || {
        let mut encoder = SliceEncoder::new(rows, layout);
        move |slice: usize, outlet: &_| encoder.encode(&slices[slice], outlet)
    };
    let segments_ahead = slice_size / segment_size(layout.max_file_size);
    RegionFiles::write(create, rows.splits.len() + 1, |files| {
        let mut released = 0;
        let append = |slice: usize, segment| {
            // The spill shrinks as the output grows.
            if (slice - released) * slice_size >= RELEASE_SIZE {
                rows.sorted.release_below(&slices[slice].start);
                released = slice;
            }
            files.append(slices[slice].region, segment, &layout.options, layout.max_file_size)
        };
        in_order(&workers.pool, slices.len(), segments_ahead, new_worker, append)
    })
}

/// One worker's buffers.
struct SliceEncoder<'a> {
    rows: &'a Rows<'a>,
    reader: RowReader<'a>,
    encoder: Encoder,
    templates: BySchema<RowTemplate>,
    segment_size: usize,
}

impl<'a> SliceEncoder<'a> {
    fn new(rows: &'a Rows<'a>, layout: &Layout) -> Self {
        Self {
            rows,
            reader: RowReader::new(rows),
            encoder: Encoder::new(&layout.options),
            templates: BySchema::new(rows),
            segment_size: segment_size(layout.max_file_size),
        }
    }

    fn encode(&mut self, slice: &Slice, outlet: &Outlet<Segment, Error>) -> Result<()> {
        let Self { rows, reader, encoder, templates, segment_size } = self;
        reader.read(slice, |row| {
            let template = templates.get(row.schema, || {
                let columns: Vec<_> = rows.qualifiers[row.schema].iter().zip(0..).collect();
                RowTemplate::new(rows.family.name.as_bytes(), rows.timestamp, &columns)
            });
            encoder.append_row(template, row.key, row.values, |column| row.range(column), row.clears_nulls)?;
            let is_wanted = encoder.pending_bytes() < *segment_size || outlet.send(encoder.take_segment(false)?);
            Ok(if is_wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let _ = outlet.send(encoder.take_segment(true)?);
        Ok(())
    }
}
