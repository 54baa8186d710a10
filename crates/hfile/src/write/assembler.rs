//! The serial half of the writer.

use hbulk_fs::WriteFile;

use super::Segment;
use super::encoder::check_order;
use super::filter::FilterWriter;
use super::index::IndexWriter;
use super::output::Output;
use super::segment::BlockNote;
use crate::buffer::Buffer;
use crate::format::block::{BlockKind, HEADER_LEN};
use crate::format::bloom::column_key;
use crate::format::key::{Key, KeyBuf, common_prefix};
use crate::format::pairs::{self, Pairs};
use crate::format::trailer::{COMPARATORS, TRAILER_LEN, Trailer};
use crate::format::wire::len32;
use crate::stats::Stats;
use crate::{BloomKind, Encoding, Error, Result, WriterOptions};

/// What a finished file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSummary {
    /// The file's size in bytes.
    pub size: u64,
    /// The number of cells.
    pub cells: u64,
    /// The number of rows.
    pub rows: u64,
    /// The number of cells that are not Puts.
    pub markers: u64,
    /// The length of the longest value if that is over 256 KiB, and otherwise 0.
    pub longest_value: usize,
    /// The first row; empty if there are no cells.
    pub first_row: Vec<u8>,
    /// The last row; empty if there are no cells.
    pub last_row: Vec<u8>,
    /// The lowest timestamp of a cell; `i64::MAX` if there are none.
    pub min_timestamp: i64,
    /// The highest timestamp of a cell; -1 if there are none.
    pub max_timestamp: i64,
}

/// Joins [`Segment`]s into a file, adding offsets, checksums, the index and the Bloom filters.
pub struct Assembler {
    options: WriterOptions,
    out: Output,
    index: IndexWriter,
    bloom: FilterWriter,
    delete_bloom: FilterWriter,
    stats: Stats,
    first_row: Vec<u8>,
    last_key: Option<KeyBuf>,
    /// Set while a segment is partly written.
    is_broken: bool,
}

impl Assembler {
    /// Starts an empty file. The encoders must have the same options.
    pub fn new(file: Box<dyn WriteFile>, options: &WriterOptions) -> Self {
        Self {
            options: options.clone(),
            out: Output::new(file, options),
            index: IndexWriter::new(options.index_chunk_size),
            bloom: FilterWriter::new(options.bloom == BloomKind::RowCol, options.bloom_chunk_size),
            delete_bloom: FilterWriter::new(false, options.bloom_chunk_size),
            stats: Stats::default(),
            first_row: Vec::new(),
            last_key: None,
            is_broken: false,
        }
    }

    /// The bytes written so far.
    pub fn size(&self) -> u64 {
        self.out.size
    }

    /// Writes a segment, whose rows must follow those of the one before.
    pub fn append(&mut self, mut segment: Segment) -> Result<()> {
        self.check_unbroken()?;
        if segment.is_empty() {
            return Ok(());
        }
        self.check_fit(&segment)?;

        self.is_broken = true;
        let mut places = Vec::with_capacity(segment.blocks.len());
        let mut start = 0;
        for block in &segment.blocks {
            let end = start + block.header.block_len();
            places.push(self.out.seal(block.header, &mut segment.bytes[start..end]));
            start = end;
        }
        self.out.file.append(&segment.bytes)?;
        for (place, block) in places.into_iter().zip(segment.blocks.drain(..)) {
            let index_key = self.index_key(&block);
            self.index.add(place, &index_key, &mut self.out)?;
            self.bloom.add(&block.bloom_keys, &mut self.out)?;
            self.delete_bloom.add(&block.delete_keys, &mut self.out)?;
            self.stats.merge(&block.stats);
            if self.last_key.replace(block.last_key).is_none() {
                self.first_row = block.first_key.key().row.to_vec();
            }
        }
        self.is_broken = false;
        Ok(())
    }

    /// Completes the file, and gives it back for the caller to sync.
    pub fn finish(self) -> Result<(Box<dyn WriteFile>, FileSummary)> {
        self.check_unbroken()?;
        let (pairs, mut out, stats) = (self.file_info(), self.out, self.stats);
        let bloom = self.bloom.finish(&mut out)?;
        let delete_bloom = self.delete_bloom.finish(&mut out)?;
        let root = self.index.finish(&mut out)?;
        let root_len = out.raw_bytes(BlockKind::RootIndex);
        out.write_block(BlockKind::RootIndex, |_no_meta_blocks| {})?;
        let file_info = out.write_block(BlockKind::FileInfo, |payload| pairs.write(payload))?;
        for (meta, kind) in [(bloom, BlockKind::BloomMeta), (delete_bloom, BlockKind::DeleteBloomMeta)] {
            if let Some(meta) = meta {
                out.write_block(kind, |payload| meta.write(payload))?;
            }
        }

        let last_data_offset = out.last_offset(self.options.encoding.block_kind());
        let mut trailer = Trailer {
            file_info_offset: file_info.offset,
            root_index_offset: root.place.offset,
            index_bytes: root_len + out.raw_bytes(BlockKind::IntermediateIndex) + out.raw_bytes(BlockKind::LeafIndex),
            uncompressed_bytes: out.uncompressed_size - root_len + (TRAILER_LEN - HEADER_LEN) as u64,
            root_index_entries: root.entries as u32,
            cells: stats.cells,
            index_levels: root.levels as u32,
            first_data_offset: last_data_offset.map_or(u64::MAX, |_| 0),
            last_data_offset: last_data_offset.unwrap_or(u64::MAX),
            comparator: Some(COMPARATORS[0].to_owned()),
            ..Trailer::default()
        };
        trailer.set_codec(self.options.compression);
        let mut bytes = Buffer::default();
        trailer.write(&mut bytes);
        out.file.append(&bytes)?;

        let summary = FileSummary {
            size: out.size + TRAILER_LEN as u64,
            cells: stats.cells,
            rows: stats.rows,
            markers: stats.markers,
            longest_value: stats.longest_value,
            first_row: self.first_row,
            last_row: self.last_key.map(|last| last.key().row.to_vec()).unwrap_or_default(),
            min_timestamp: stats.min_timestamp,
            max_timestamp: stats.max_timestamp,
        };
        Ok((out.file, summary))
    }

    fn check_unbroken(&self) -> Result<()> {
        if self.is_broken {
            return Err(Error::Invalid("cannot go on with an HFile after a failed write".to_owned()));
        }
        Ok(())
    }

    /// Refuses a segment with another format, or one that does not follow the last.
    fn check_fit(&self, segment: &Segment) -> Result<()> {
        let format =
            |options: &WriterOptions| (options.compression, options.zstd_layout, options.encoding, options.bloom);
        if format(&segment.options) != format(&self.options) {
            return Err(Error::Invalid("a segment was encoded with other options than its file has".to_owned()));
        }
        let Some(last) = &self.last_key else { return Ok(()) };
        let block = &segment.blocks[0];
        let (last, first) = (last.key(), block.first_key.key());
        if check_order(last, first)?.changes_row || block.continues_row {
            return Ok(());
        }
        Err(Error::Invalid(format!("cannot store the cell {first}: its row ended with the segment before")))
    }

    /// The shortest key that parts a block from the one before. The file's first is a real one.
    fn index_key(&self, block: &BlockNote) -> Buffer {
        match &self.last_key {
            Some(last) if !block.continues_row => {
                let row = block.first_key.key().row;
                Key::before_row(&row[..=common_prefix(last.key().row, row)]).to_bytes()
            }
            _ => block.first_key.key().to_bytes(),
        }
    }

    fn file_info(&self) -> Pairs {
        let (mut info, stats, options) = (Pairs::default(), &self.stats, &self.options);
        let average = |bytes: u64| len32((bytes / stats.cells.max(1)) as usize);
        info.set(pairs::AVG_KEY_LEN, average(stats.key_bytes));
        info.set(pairs::AVG_VALUE_LEN, average(stats.value_bytes));
        info.set(pairs::DELETE_FAMILY_COUNT, stats.family_deletes.to_be_bytes());
        info.set(pairs::EARLIEST_PUT, stats.earliest_put.to_be_bytes());

        // HBase skips a file whose range a read misses, and with it the markers for older cells in other files.
        let min_timestamp = if stats.deletes_history { 0 } else { stats.min_timestamp };
        info.set(pairs::TIME_RANGE, [min_timestamp, stats.max_timestamp].map(i64::to_be_bytes).concat());
        info.set(pairs::CREATE_TIME, options.bulk_load_time.unwrap_or(0).to_be_bytes());
        if let Some(time) = options.bulk_load_time {
            info.set(pairs::BULK_LOAD_TIME, time.to_be_bytes());
            info.set(pairs::MAJOR_COMPACTION, [0xff]);
        }
        if options.encoding != Encoding::None {
            info.set(pairs::ENCODING, options.encoding.name().to_uppercase());
        }
        let Some(last) = &self.last_key else { return info };
        info.set(pairs::LAST_KEY, &*last.key().to_bytes());
        let Key { row, qualifier, .. } = last.key();
        match options.bloom {
            BloomKind::None => return info,
            BloomKind::Row => info.set(pairs::LAST_BLOOM_KEY, row),
            BloomKind::RowCol => info.set(pairs::LAST_BLOOM_KEY, &*column_key(row, qualifier).to_bytes()),
        }
        info.set(pairs::BLOOM_TYPE, options.bloom.name().to_uppercase());
        info
    }
}
