//! Delivers rows as buffered puts, with a write buffer on each thread.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use hbulk_engine::{BufferedWriter, PutTemplate, Store, TableName};
use itertools::Itertools;

use crate::resources::Workers;
use crate::rows::{BySchema, RowReader, Rows, Slice};
use crate::{Result, Stage};

/// Puts into one table, and how many of them are in.
pub(crate) struct Puts<'a> {
    store: &'a Store,
    table: &'a TableName,
    durable_rows: AtomicU64,
}

impl<'a> Puts<'a> {
    pub(crate) fn new(store: &'a Store, table: &'a TableName) -> Self {
        Self { store, table, durable_rows: 0.into() }
    }

    /// The rows that are surely in the table, also after a failure.
    pub(crate) fn durable_rows(&self) -> u64 {
        self.durable_rows.load(Relaxed)
    }

    /// Makes all rows durable, and gives the number of their cells.
    pub(crate) fn send(&self, rows: &Rows<'_>, workers: &Workers) -> Result<u64> {
        rows.progress.begin(Stage::Put, Some(rows.sorted.weight()));
        let (slices, next) = (interleave(rows.slices(workers.threads())), AtomicUsize::new(0));
        let fill = |writer: &mut BufferedWriter<'_>| {
            let mine = std::iter::from_fn(|| slices.get(next.fetch_add(1, Relaxed)));
            let sent = send_slices(rows, mine, writer).inspect_err(|_| next.store(slices.len(), Relaxed));
            self.durable_rows.fetch_add(writer.durable(), Relaxed);
            sent
        };
        let cells = workers.pool.broadcast(|thread| match thread.index() < workers.writers_and_flushers().0 {
            true => self.store.write_buffered(self.table, workers.write_buffer, fill),
            false => Ok(0),
        });
        cells.into_iter().sum()
    }
}

fn send_slices<'a>(
    rows: &Rows<'_>,
    slices: impl Iterator<Item = &'a Slice>,
    writer: &mut BufferedWriter<'_>,
) -> Result<u64> {
    let (mut reader, mut templates, mut cells) = (RowReader::new(rows), BySchema::new(rows), 0);
    for slice in slices {
        reader.read(slice, |row| {
            let new_template = || PutTemplate::new(&rows.family.name, rows.timestamp, &rows.qualifiers[row.schema]);
            let template = templates.get(row.schema, new_template);
            cells +=
                writer.put_row(template, row.key, row.values, |column| row.range(column), row.clears_nulls)? as u64;
            Ok(ControlFlow::Continue(()))
        })?;
    }
    writer.flush()?;
    Ok(cells)
}

/// Orders slices so that all regions advance together and none is hot. Each region's own still ascend, so its flushed
/// files hardly overlap and need no compaction.
fn interleave(slices: Vec<Slice>) -> Vec<Slice> {
    let sizes = slices.iter().map(|slice| slice.region).dedup_with_count().map(|(size, _)| size).collect_vec();
    let turns = sizes.into_iter().flat_map(|size| (0..size).map(move |place| (place as f64 + 0.5) / size as f64));
    turns.zip(slices).sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, slice)| slice).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_take_turns_by_their_share_and_ascend() {
        let slice = |(region, start)| Slice { start: vec![start], end: None, region };
        let slices = [0, 0, 0, 0, 1, 2, 2].into_iter().zip(0..).map(slice).collect();
        assert_eq!(interleave(slices).iter().map(|slice| slice.start[0]).collect_vec(), [0, 5, 1, 4, 2, 6, 3]);
    }
}
