//! A sorted run on disk.
//!
//! ```text
//! run   = block*
//! block = u32 CRC32C of the rest | LZ4 block of whole records
//! ```
//!
//! The sparse index stays in memory.

use std::io;
use std::ops::Range;

use std::path::Path;

use hbulk_fs::WriteFile;

use crate::budget::Claim;
use crate::record::{Record, SLACK};
use crate::spill_file::SpillFile;
use crate::{Error, Result};

/// More blocks make the index larger; fewer make a merge hold more, and read more that lies outside its range.
const TARGET_BLOCKS: u64 = 2048;
const MIN_BLOCK: usize = 16 << 10;
const MAX_BLOCK: usize = 512 << 10;
/// A block holds at least this many times its key in the index.
const MIN_KEYS_PER_BLOCK: usize = 64;
const RANGES_AHEAD: usize = 3;
const CHECKSUM: usize = 4;

#[derive(Debug)]
struct Block {
    /// The end of its first key in `keys`.
    key_end: u32,
    plain_size: u32,
    file_end: u64,
    /// Of its records and all before them.
    weight: u64,
}

#[derive(Debug)]
pub(crate) struct Run {
    file: SpillFile,
    blocks: Vec<Block>,
    keys: Vec<u8>,
    pub(crate) last_key: Vec<u8>,
    /// The size of all records.
    pub(crate) bytes: u64,
    pub(crate) records: u64,
    pub(crate) largest_block: usize,
    claim: Claim,
}

impl Run {
    pub(crate) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn size_on_disk(&self) -> u64 {
        self.offset(self.blocks())
    }

    pub(crate) fn index_size(&self) -> usize {
        size_of_val(&self.blocks[..]) + self.keys.len()
    }

    /// Whether its records would get larger blocks as part of a larger run.
    pub(crate) fn index_can_shrink(&self) -> bool {
        self.largest_block < MAX_BLOCK
    }

    pub(crate) fn first_key(&self, block: usize) -> &[u8] {
        let start = block.checked_sub(1).map_or(0, |before| self.blocks[before].key_end);
        &self.keys[start as usize..self.blocks[block].key_end as usize]
    }

    /// The weight of the first `count` blocks.
    pub(crate) fn weight_of(&self, count: usize) -> u64 {
        count.checked_sub(1).map_or(0, |last| self.blocks[last].weight)
    }

    /// The blocks that may hold keys from `start` up to, but not including, `end`.
    pub(crate) fn blocks_between(&self, start: &[u8], end: Option<&[u8]>) -> Range<usize> {
        if start > &self.last_key[..] {
            return self.blocks()..self.blocks();
        }
        let starting_before = |key: &[u8]| {
            let (mut low, mut high) = (0, self.blocks());
            while low < high {
                let middle = low.midpoint(high);
                if self.first_key(middle) < key { low = middle + 1 } else { high = middle }
            }
            low
        };
        starting_before(start).saturating_sub(1)..end.map_or(self.blocks(), starting_before)
    }

    /// Starts reading these blocks, and those that the next ranges will need.
    pub(crate) fn read_ahead(&self, blocks: &Range<usize>) {
        let end = (blocks.start + RANGES_AHEAD * blocks.len()).min(self.blocks());
        self.file.read_ahead(self.offset(blocks.start)..self.offset(end));
    }

    /// Frees the blocks that hold only keys below `key`.
    pub(crate) fn release_below(&self, key: &[u8]) {
        self.file.release(self.offset(self.blocks_between(key, None).start));
    }

    fn offset(&self, block: usize) -> u64 {
        block.checked_sub(1).map_or(0, |before| self.blocks[before].file_end)
    }

    /// Puts a block's records, and slack, at the start of `plain`, and gives their size.
    pub(crate) fn read(&self, block: usize, stored: &mut Vec<u8>, plain: &mut Vec<u8>) -> Result<usize> {
        let start = self.offset(block);
        let stored = at_least(stored, (self.blocks[block].file_end - start) as usize);
        let size = self.blocks[block].plain_size as usize;
        let read = self.file.read(start, stored).and_then(|()| {
            let (checksum, compressed) = stored.split_at(CHECKSUM);
            let intact = checksum == crc_fast::crc32_iscsi(compressed).to_le_bytes()
                && lz4_flex::decompress_into(compressed, at_least(plain, size + SLACK)).ok() == Some(size);
            if intact { Ok(size) } else { Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong")) }
        });
        read.map_err(|cause| self.file.error("read", cause))
    }
}

/// The first `len` bytes of a buffer that only grows.
fn at_least(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        buffer.reserve_exact(len - buffer.len());
        buffer.resize(len, 0);
    }
    &mut buffer[..len]
}

pub(crate) struct RunWriter {
    run: Run,
    block_size: usize,
    block: Vec<u8>,
    last_record: usize,
    weight: u64,
    stored: Vec<u8>,
    out: Box<dyn WriteFile>,
}

impl RunWriter {
    /// Starts a run of about `bytes` of records.
    pub(crate) fn create(dir: &Path, bytes: u64, claim: Claim) -> Result<Self> {
        let (file, out) = SpillFile::create(dir)?;
        let (blocks, keys, last_key) = Default::default();
        Ok(Self {
            run: Run { file, blocks, keys, last_key, bytes: 0, records: 0, largest_block: 0, claim },
            block_size: ((bytes / TARGET_BLOCKS) as usize).clamp(MIN_BLOCK, MAX_BLOCK),
            block: Vec::new(),
            last_record: 0,
            weight: 0,
            stored: Vec::new(),
            out,
        })
    }

    #[inline]
    pub(crate) fn push(&mut self, record: Record<'_>) -> Result<()> {
        if self.block.len() >= self.block_size.max(MIN_KEYS_PER_BLOCK * record.key().len()) {
            self.end_block()?;
        }
        self.last_record = self.block.len();
        self.weight += record.weight();
        self.run.records += 1;
        self.block.extend_from_slice(record.encoded());
        Ok(())
    }

    /// Ends a run that holds at least one record.
    pub(crate) fn finish(mut self) -> Result<Run> {
        self.run.last_key = Record::at(&self.block[self.last_record..]).key().to_vec();
        self.end_block()?;
        self.out.flush().map_err(|error| self.run.file.error("write", error.cause))?;
        let mut run = self.run;
        run.blocks.shrink_to_fit();
        run.keys.shrink_to_fit();
        run.claim.grow(run.index_size(), true);
        Ok(run)
    }

    fn end_block(&mut self) -> Result<()> {
        let run = &mut self.run;
        let room = CHECKSUM + lz4_flex::block::get_maximum_output_size(self.block.len());
        let out = at_least(&mut self.stored, room);
        let (checksum, compressed) = out.split_at_mut(CHECKSUM);
        let len = lz4_flex::compress_into(&self.block, compressed)
            .map_err(|error| run.file.error("write", io::Error::other(error)))?;
        checksum.copy_from_slice(&crc_fast::crc32_iscsi(&compressed[..len]).to_le_bytes());
        self.out.append(&out[..CHECKSUM + len]).map_err(|error| run.file.error("write", error.cause))?;

        run.keys.extend_from_slice(Record::at(&self.block).key());
        run.blocks.push(Block {
            key_end: u32::try_from(run.keys.len()).map_err(|_| Error::TooLarge)?,
            plain_size: self.block.len() as u32,
            file_end: run.size_on_disk() + (CHECKSUM + len) as u64,
            weight: self.weight,
        });
        run.bytes += self.block.len() as u64;
        run.largest_block = run.largest_block.max(self.block.len());
        self.block.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;

    use super::*;
    use crate::budget::Budget;
    use crate::record::NewRecord;

    #[test]
    fn a_flipped_or_missing_byte_is_an_error() {
        let mut writer = RunWriter::create(&std::env::temp_dir(), 0, Claim::new(&Budget::new(0))).unwrap();
        let record = NewRecord::new(b"key", 1, &[b"payload"]).unwrap();
        let mut bytes = vec![0; record.size];
        record.write(&mut bytes);
        writer.push(Record::at(&bytes)).unwrap();
        let run = writer.finish().unwrap();
        let read = || run.read(0, &mut Vec::new(), &mut Vec::new());
        assert_eq!(read().unwrap(), bytes.len());

        for offset in 0..run.size_on_disk() {
            let mut byte = [0];
            run.file.file.read_exact_at(&mut byte, offset).unwrap();
            run.file.file.write_all_at(&[byte[0] ^ 1], offset).unwrap();
            assert!(read().is_err(), "offset {offset}");
            run.file.file.write_all_at(&byte, offset).unwrap();
        }
        run.file.file.set_len(run.size_on_disk() - 1).unwrap();
        assert!(read().is_err());
    }
}
