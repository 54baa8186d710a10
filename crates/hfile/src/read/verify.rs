//! Checking a whole file.

use rayon::prelude::*;

use super::Reader;
use super::blocks::damaged;
use super::path::IndexPath;
use crate::buffer::Buffer;
use crate::encoding::CellDecoder;
use crate::encoding::has_system_tag;
use crate::error::{Parsed, require};
use crate::format::block::{BlockKind, Place};
use crate::format::bloom::column_key;
use crate::format::index::IndexBlock;
use crate::format::key::{Key, KeyBuf, Step, same_bytes};
use crate::format::pairs;
use crate::stats::Stats;
use crate::{BloomKind, Cell, Error, Result, escape};

/// How many blocks are checked in parallel before their findings are joined.
const BATCH_LEN: usize = 256;

/// What [`Reader::verify`] found in the cells themselves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified {
    /// The number of cells.
    pub cells: u64,
    /// The number of rows.
    pub rows: u64,
    /// The number of cells that are not Puts.
    pub markers: u64,
    /// As [`FileSummary::longest_value`](crate::FileSummary::longest_value).
    pub longest_value: usize,
    /// The number of data blocks.
    pub data_blocks: u64,
    /// The lowest timestamp; `i64::MAX` if there are no cells.
    pub min_timestamp: i64,
    /// The highest timestamp; -1 if there are no cells.
    pub max_timestamp: i64,
    /// The first row; empty if there are no cells.
    pub first_row: Vec<u8>,
    /// The last row; empty if there are no cells.
    pub last_row: Vec<u8>,
    /// The family of all cells; empty if there are none.
    pub family: Vec<u8>,
    /// Whether any cell has a tag that HBase acts on, such as a TTL. It passes over those of applications.
    pub has_system_tags: bool,
}

/// A block that is not a data block.
type OtherBlock = (Place, BlockKind);

/// What was found in one or more data blocks that follow each other.
struct Findings {
    first: KeyBuf,
    last: KeyBuf,
    stats: Stats,
    has_system_tags: bool,
}

impl Reader {
    /// Reads the whole file, on all cores, and checks all that this reader or HBase relies on: checksums, the links
    /// between blocks, the cells and their order, and the index, Bloom filters, file info and trailer against them.
    pub fn verify(&self) -> Result<Verified> {
        let (data, others) = self.walk_blocks()?;
        let check_other = |payload: &mut Buffer, &(place, kind): &_| self.blocks.read(place, kind, payload).err();
        if let Some(error) = others.par_iter().map_init(Buffer::default, check_other).find_map_first(|error| error) {
            return Err(error);
        }
        let index = self.flatten_index(&data)?;
        self.check_pointers(&others).map_err(self.blocks.damage(self.trailer.root_index_offset))?;

        let mut found: Option<Findings> = None;
        for (batch, places) in data.chunks(BATCH_LEN).enumerate() {
            let check = |payload: &mut Buffer, &place: &Place| self.check_block(place, payload);
            let blocks: Vec<_> = places.par_iter().map_init(Buffer::default, check).collect();
            for (entry, block) in (batch * BATCH_LEN..).zip(blocks) {
                found = Some(self.join(found, block?, &index, entry)?);
            }
        }
        let stats = found.as_ref().map_or_else(Stats::default, |found| found.stats);
        self.check_trailer(&data, &stats).map_err(self.blocks.damage(self.blocks.end()))?;
        self.check_file_info(&stats, found.as_ref().map(|found| found.last.key()))
            .map_err(self.blocks.damage(self.trailer.file_info_offset))?;

        // The ends and the family in the file info have now proved right.
        let info = self.info();
        Ok(Verified {
            cells: stats.cells,
            rows: stats.rows,
            markers: stats.markers,
            longest_value: stats.longest_value,
            data_blocks: data.len() as u64,
            min_timestamp: stats.min_timestamp,
            max_timestamp: stats.max_timestamp,
            first_row: info.first_row.clone(),
            last_row: info.last_row.clone(),
            family: info.family.clone(),
            has_system_tags: found.is_some_and(|found| found.has_system_tags),
        })
    }

    /// Goes from header to header, as HBase's scans do. Gives the data blocks, and the others that opening left out.
    fn walk_blocks(&self) -> Result<(Vec<Place>, Vec<OtherBlock>)> {
        let (mut data, mut others, mut offset) = (Vec::<Place>::new(), Vec::new(), 0);
        while offset < self.trailer.root_index_offset {
            let (header, place) = self.blocks.header(offset)?;
            if matches!(header.kind, BlockKind::Data | BlockKind::EncodedData) {
                require(
                    header.previous == data.last().map(|last| last.offset),
                    "the link to the block before is wrong",
                )
                .map_err(self.blocks.damage(offset))?;
                data.push(place);
            } else {
                others.push((place, header.kind));
            }
            require(place.end() <= self.trailer.root_index_offset, "the block runs into the root index")
                .map_err(self.blocks.damage(offset))?;
            offset = place.end();
        }
        Ok((data, others))
    }

    /// The lowest level of the index, which must list just these data blocks.
    fn flatten_index(&self, data: &[Place]) -> Result<IndexBlock> {
        let (mut index, mut path) = (IndexBlock::default(), IndexPath::default());
        let mut more = !self.root.is_empty();
        if more {
            path.seek(self, None, |_| false)?;
        }
        while more {
            let (place, key) = path.data_block(self);
            index.push(place, key);
            more = path.next(self, None)?;
        }
        require(index.iter().map(|(place, _)| place).eq(data.iter().copied()), "the index and the data blocks differ")
            .map_err(self.blocks.damage(self.trailer.root_index_offset))?;
        Ok(index)
    }

    /// Checks that the middle key, the meta index and the Bloom filters point to blocks of the right kind.
    fn check_pointers(&self, others: &[OtherBlock]) -> Parsed<()> {
        let exists = |place: Place, kind| {
            let found = others.binary_search_by_key(&place.offset, |(place, _)| place.offset);
            found.is_ok_and(|at| others[at] == (place, kind))
        };
        let all_exist = |index: &IndexBlock, kind| index.iter().all(|(place, _)| exists(place, kind));
        let mut filters = self.filter.iter().chain(&self.delete_filter);
        require(filters.all(|filter| all_exist(&filter.meta.chunks, BlockKind::BloomChunk)), "a Bloom chunk is lost")?;
        require(all_exist(&self.meta_index, BlockKind::Meta), "a meta block is lost")?;

        let Some(mid_key) = self.mid_key else { return Ok(()) };
        let mut leaf = Buffer::default();
        let is_leaf = exists(mid_key.leaf, BlockKind::LeafIndex)
            && self.blocks.read(mid_key.leaf, BlockKind::LeafIndex, &mut leaf).is_ok();
        let entries = if is_leaf { IndexBlock::parse_non_root(&leaf)?.len() } else { 0 };
        require(mid_key.entry < entries, "the middle key is not in the index")
    }

    fn check_block(&self, place: Place, payload: &mut Buffer) -> Result<Findings> {
        self.data_block(place, payload)?;
        let (block, damage) = (&**payload, self.blocks.damage(place.offset));
        let mut decoder = CellDecoder::new(self.layout);
        decoder.start(block).map_err(&damage)?;
        let first = KeyBuf::new(decoder.cell(block).key());
        let mut found = Findings { last: first.clone(), first, stats: Stats::default(), has_system_tags: false };
        let (mut start, mut plain_len, mut row_starts, mut scratch) = (0, 0, Vec::new(), Buffer::default());
        loop {
            let (cell, starts_row) = (decoder.cell(block), decoder.starts_row());
            self.check_cell(&cell, found.last.key(), place)?;
            if !self.filters_have(&cell, starts_row, &mut scratch)? {
                return Err(self.bad_cell(place, cell.key(), "is missing from a Bloom filter"));
            }
            if starts_row {
                found.last.set(cell.key())
            } else {
                found.last.set_column(cell.key())
            }
            found.stats.count(&cell, starts_row);
            found.has_system_tags |= has_system_tag(decoder.tags()).map_err(&damage)?;
            row_starts.extend(starts_row.then_some(start));
            plain_len += decoder.plain_len();
            start = decoder.end();
            if !decoder.advance(block).map_err(&damage)? {
                decoder.check_summary(block, plain_len, &row_starts).map_err(&damage)?;
                return Ok(found);
            }
        }
    }

    #[inline]
    fn check_cell(&self, cell: &Cell<'_>, last: Key<'_>, place: Place) -> Result<()> {
        let problem = if cell.row.is_empty() {
            "has an empty row".to_owned()
        } else if cell.timestamp < 0 {
            "has a negative timestamp".to_owned()
        } else if !same_bytes(cell.family, &self.info().family) {
            format!("is not of the family '{}', as the last one is", escape(&self.info().family))
        } else if Step::between(last, cell.key()).order.is_gt() {
            format!("is out of order after {last}")
        } else {
            return Ok(());
        };
        Err(self.bad_cell(place, cell.key(), &problem))
    }

    #[inline]
    fn filters_have(&self, cell: &Cell<'_>, starts_row: bool, scratch: &mut Buffer) -> Result<bool> {
        let in_general = match &self.filter {
            Some(filter) if filter.meta.by_column => {
                filter.has_column(&self.blocks, column_key(cell.row, cell.qualifier), scratch)?
            }
            _ => !starts_row || self.may_contain_row(cell.row)?,
        };
        match &self.delete_filter {
            Some(filter) if cell.kind.deletes_family() => Ok(in_general && filter.has_row(&self.blocks, cell.row)?),
            _ => Ok(in_general),
        }
    }

    /// Adds a block's findings to those before it, checking the seam and the index key that stands there.
    fn join(&self, before: Option<Findings>, block: Findings, index: &IndexBlock, entry: usize) -> Result<Findings> {
        let (place, first) = (index.place(entry), block.first.key());
        let last = before.as_ref().map(|before| before.last.key());
        if let Some(last) = last.filter(|&last| last > first) {
            return Err(self.bad_cell(place, first, &format!("is out of order after {last}")));
        }
        let leads_here = |key| key == first || (key < first && last.is_some_and(|last| last < key));
        require(Key::parse(index.key_bytes(entry)).is_ok_and(leads_here), "the index has a wrong key for the block")
            .map_err(self.blocks.damage(place.offset))?;

        let continues_row = last.is_some_and(|last| last.row == first.row);
        let Some(mut found) = before else { return Ok(block) };
        found.stats.merge(&block.stats);
        found.stats.rows -= u64::from(continues_row);
        found.has_system_tags |= block.has_system_tags;
        found.last = block.last;
        Ok(found)
    }

    fn check_trailer(&self, data: &[Place], stats: &Stats) -> Parsed<()> {
        require(self.trailer.cells == stats.cells, "the trailer miscounts the cells")?;
        let ends = [data.first(), data.last()].map(|place| place.map_or(u64::MAX, |place| place.offset));
        require(
            ends == [self.trailer.first_data_offset, self.trailer.last_data_offset],
            "the trailer misplaces the first or the last data block",
        )
    }

    fn check_file_info(&self, stats: &Stats, last_key: Option<Key<'_>>) -> Parsed<()> {
        let (info, has) = (self.info(), |name| self.pairs.get(name).is_some());
        require(
            self.pairs.get(pairs::LAST_KEY).map(Key::parse).transpose()? == last_key,
            "the file info has a wrong last key",
        )?;
        require(
            info.time_range.is_none_or(|(min, max)| min <= stats.min_timestamp && stats.max_timestamp <= max),
            "the file info's time range leaves out cells",
        )?;
        require(
            info.delete_family_count.is_none_or(|count| count == stats.family_deletes),
            "the file info miscounts the family deletes",
        )?;
        require(
            has(pairs::AVG_KEY_LEN)
                && has(pairs::AVG_VALUE_LEN)
                && (!info.has_mvcc_field || has(pairs::MAX_MVCC))
                && (info.bloom != BloomKind::RowCol || has(pairs::LAST_BLOOM_KEY)),
            "the file info lacks an entry that HBase needs",
        )
    }

    #[cold]
    fn bad_cell(&self, place: Place, key: Key<'_>, problem: &str) -> Error {
        damaged(&*self.blocks.file, place.offset, format!("the cell {key} {problem}"))
    }
}
