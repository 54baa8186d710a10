//! Reads Parquet files as text records.
//!
//! The parquet crate reads the footer and hands over checked, decompressed pages. Plain and dictionary pages, which
//! are nearly all, are then spelt straight into a block of records, a column at a time. Its own column readers serve
//! the other encodings and nested columns.

mod dictionary;
mod digits;
mod fault;
mod flat;
mod footer;
mod json;
mod nested;
mod pages;
mod runs;
mod snappy;
mod source;
mod spelling;
mod transcode;
mod values;

use std::fs::File;
use std::ops::Range;

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::Length;

use self::dictionary::Dictionary;
use self::fault::{Fault, contain};
use self::flat::FlatReader;
use self::footer::{BadFooter, Field};
use self::nested::{Chunks, NestedReader};
use self::source::Source;
use self::spelling::Kind;
use crate::record::{BLOCK_ROWS, RecordBlock};
use crate::{BadRecord, Column, Error, MAX_RECORD_SIZE, Place, Record, Refusal, Result};

const PARTS_PER_WORKER: usize = 4;
/// Each part of a row group reads its dictionaries and first pages anew, so it must be worth that. See [`work`].
const MIN_PART_WORK: u64 = 32 << 20;
const MAX_PART_ROWS: usize = 1 << 31;
/// A column's share of the block, its codec and its decoders.
const COLUMN_MEMORY: usize = 64 << 10;

/// An open Parquet file, shared by the workers that read its parts.
pub(crate) struct ParquetFile {
    name: String,
    source: Source,
    metadata: ParquetMetaData,
    fields: Vec<Field>,
    columns: Vec<Column>,
}

/// Consecutive rows that one worker reads: fewer than 2^32.
pub(crate) struct Part {
    /// Its share of the file's size, for progress.
    pub(crate) bytes: u64,
    group: usize,
    /// The rows in the row groups before its own.
    earlier_rows: u64,
    /// Counted from the start of its row group.
    rows: Range<usize>,
}

impl ParquetFile {
    /// Reads the footer. `name` is the input's name in errors.
    pub(crate) fn open(name: &str, file: File) -> Result<Self> {
        let source = Source::new(file).map_err(Error::io(name))?;
        let (metadata, fields) = footer::read(&source).map_err(|bad| match bad {
            BadFooter::Refused(cause) => Error::input(name, cause),
            BadFooter::Fault(fault) => fault.into_error(name, "the Parquet footer"),
        })?;
        let roots = metadata.file_metadata().schema().get_fields();
        let columns = roots.iter().zip(&fields).map(|(root, field)| Column {
            name: root.name().to_owned(),
            is_float: field.spellings.iter().any(|spelling| spelling.kind == Kind::Float),
        });
        Ok(Self { name: name.to_owned(), columns: columns.collect(), source, metadata, fields })
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The most memory that one call of [`read`](Self::read) holds: a dictionary and a page of every column, as
    /// they are in the row group where that column is largest.
    pub(crate) fn working_memory(&self) -> usize {
        let (mut total, mut largest_page) = (self.metadata.memory_size(), 0);
        for (leaf, spelling) in self.fields.iter().flat_map(|field| field.leaves.clone().zip(&field.spellings)) {
            let chunks = self.metadata.row_groups().iter().map(|group| group.column(leaf));
            let Some(chunk) = chunks.max_by_key(|chunk| chunk.uncompressed_size()) else { break };
            // Damage is reported when the page is read, and then with its place.
            let [dictionary, page] = contain(|| Ok(self.source.page_sizes(chunk)?)).unwrap_or_default();
            total += COLUMN_MEMORY + Dictionary::memory(*spelling, dictionary) + page + page / 16;
            largest_page = largest_page.max(page).max(dictionary);
        }
        // One page at a time is also held in its compressed form.
        total + largest_page
    }

    /// All rows, in order, cut so that `workers` stay busy.
    pub(crate) fn parts(&self, workers: usize) -> Vec<Part> {
        let groups = self.metadata.row_groups();
        let most_pieces = (PARTS_PER_WORKER * workers).max(1) as u64;
        let part_work = (groups.iter().map(work).fold(0, u64::saturating_add) / most_pieces).max(MIN_PART_WORK);
        let total_rows: u64 = groups.iter().map(|group| group.num_rows() as u64).sum();
        let bytes_before = |row: u64| (u128::from(self.source.len()) * u128::from(row) / u128::from(total_rows)) as u64;

        let (mut parts, mut earlier_rows) = (Vec::new(), 0);
        for (index, group) in groups.iter().enumerate() {
            let rows = group.num_rows() as usize;
            let pieces = (work(group) / part_work).clamp(1, most_pieces) as usize;
            let step = rows.div_ceil(pieces).clamp(1, MAX_PART_ROWS);
            parts.extend((0..rows).step_by(step).map(|start| {
                let rows = start..rows.min(start + step);
                let bytes = bytes_before(earlier_rows + rows.end as u64) - bytes_before(earlier_rows + start as u64);
                Part { bytes, group: index, earlier_rows, rows }
            }));
            earlier_rows += rows as u64;
        }
        parts
    }

    /// Gives `take` each row of a part, in order, and stops at the first that it refuses.
    pub(crate) fn read<E: From<Error>>(
        &self,
        part: &Part,
        mut take: impl FnMut(Record<'_>) -> std::result::Result<(), Refusal<E>>,
    ) -> std::result::Result<(), E> {
        let readers =
            self.fields.iter().enumerate().map(|(column, field)| {
                self.reader(field, part).map_err(|fault| self.column_error(fault, part, column))
            });
        let mut readers = readers.collect::<Result<Vec<_>>>()?;
        let mut block = RecordBlock::new(readers.len());
        let mut next = part.rows.start;
        while next < part.rows.end {
            let (rows, bad) = self.fill(&mut block, &mut readers, part, part.rows.end - next)?;
            let locate = |refusal: Refusal<E>, row: usize| {
                refusal.locate(&self.name, Place::Row(part.earlier_rows + (next + row) as u64 + 1), &self.columns)
            };
            for row in 0..rows {
                if block.long_values_size(row) > MAX_RECORD_SIZE {
                    let cause = format!("the record is longer than {} MiB", MAX_RECORD_SIZE >> 20);
                    return Err(locate(Refusal::Bad(BadRecord { column: None, cause }), row));
                }
                take(block.record(row)).map_err(|refusal| locate(refusal, row))?;
            }
            if let Some(bad) = bad {
                return Err(locate(Refusal::Bad(bad), rows));
            }
            next += rows;
        }
        Ok(())
    }

    fn reader<'f>(&'f self, field: &'f Field, part: &Part) -> std::result::Result<Reader<'f>, Fault> {
        let (source, group, first_leaf) = (&self.source, self.metadata.row_group(part.group), field.leaves.start);
        match &field.nesting {
            None => FlatReader::new(source, group.column(first_leaf), &field.pool, field.spellings[0], part.rows.start)
                .map(|reader| Reader::Flat(Box::new(reader))),
            Some(nesting) => {
                let chunks = Chunks { source, metadata: &self.metadata, group, first_leaf };
                NestedReader::new(&chunks, nesting, &field.spellings, &part.rows).map(Reader::Nested)
            }
        }
    }

    /// Reads up to `most` rows. Gives the number of good ones, and what is wrong with the row after them.
    ///
    /// A block ends where any page does, so its long values point into pages that are held anyway.
    fn fill(
        &self,
        block: &mut RecordBlock,
        readers: &mut [Reader<'_>],
        part: &Part,
        most: usize,
    ) -> Result<(usize, Option<BadRecord>)> {
        block.clear();
        let (mut rows, mut bad) = (most.min(BLOCK_ROWS), None);
        for (column, reader) in readers.iter_mut().enumerate() {
            let ready = match reader {
                Reader::Flat(reader) => reader.ready_rows(),
                Reader::Nested(reader) => reader.ready_rows(),
            };
            rows = rows.min(ready.map_err(|fault| self.column_error(fault, part, column))?);
        }
        for (column, reader) in readers.iter_mut().enumerate() {
            let written = match reader {
                _ if rows == 0 => break,
                Reader::Flat(reader) => reader.write(rows, block, column),
                Reader::Nested(reader) => reader.write(rows, block, column),
            };
            match written {
                Ok(()) => {}
                Err(Fault::Value(row, cause)) => {
                    (rows, bad) = (row, Some(BadRecord { column: Some(column), cause: cause.to_string() }));
                }
                Err(fault) => return Err(self.column_error(fault, part, column)),
            }
        }
        Ok((rows, bad))
    }

    fn column_error(&self, fault: Fault, part: &Part, column: usize) -> Error {
        let place = format!("column {} of row group {}", self.columns[column].name.escape_debug(), part.group + 1);
        fault.into_error(&self.name, &place)
    }
}

enum Reader<'f> {
    Flat(Box<FlatReader>),
    Nested(NestedReader<'f>),
}

/// The time that a row group takes, in units of one decompressed byte. A value costs about four.
fn work(group: &RowGroupMetaData) -> u64 {
    let chunk_work =
        |chunk: &ColumnChunkMetaData| chunk.num_values().saturating_mul(4).saturating_add(chunk.uncompressed_size());
    group.columns().iter().map(chunk_work).fold(0, i64::saturating_add).max(0) as u64
}
