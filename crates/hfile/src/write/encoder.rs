//! The parallel half of the writer.

use std::mem;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use super::compress::DataCompressor;
use super::filter::FilterKeys;
use super::output::pack_block;
use super::predict::Clue;
use super::segment::{BlockNote, Segment};
use crate::buffer::Buffer;
use crate::encoding::BlockBuilder;
use crate::format::bloom::column_key;
use crate::format::key::{Key, KeyBuf, Step, same_bytes};
use crate::stats::Stats;
use crate::{BloomKind, Cell, Encoding, Error, MAX_BLOCK_SIZE, MAX_CELL_LEN, Result, WriterOptions};

/// How many buffers of dropped segments an encoder keeps.
const SPARE_BUFFERS: usize = 4;

/// Turns ordered cells into compressed data blocks. Keep one for each thread: it reuses its memory.
///
/// Blocks are cut by their encoded size, and between rows unless a row takes more than half a block.
pub struct Encoder {
    pub(super) options: WriterOptions,
    pub(super) compressor: DataCompressor,
    pub(super) scratch: Buffer,

    // The open block.
    pub(super) block: BlockBuilder,
    first_key: KeyBuf,
    continues_row: bool,
    /// Where the last row starts in it.
    row_start: usize,
    pub(super) stats: Stats,
    bloom_keys: FilterKeys,
    delete_keys: FilterKeys,

    /// Whether a cell has come since the start, or since the last segment that closed the block.
    has_last_key: bool,
    pub(super) last_key: KeyBuf,
    row_has_family_delete: bool,

    // The finished blocks.
    bytes: Buffer,
    notes: Vec<BlockNote>,
    recycler: SyncSender<Buffer>,
    recycled: Receiver<Buffer>,
}

impl Encoder {
    /// Makes an encoder with no cells.
    pub fn new(options: &WriterOptions) -> Self {
        let (recycler, recycled) = sync_channel(SPARE_BUFFERS);
        let options = WriterOptions { block_size: options.block_size.min(MAX_BLOCK_SIZE), ..options.clone() };
        Self {
            compressor: DataCompressor::new(&options),
            scratch: Buffer::default(),
            block: BlockBuilder::new(options.encoding),
            first_key: KeyBuf::default(),
            continues_row: false,
            row_start: 0,
            stats: Stats::default(),
            bloom_keys: FilterKeys::default(),
            delete_keys: FilterKeys::default(),
            has_last_key: false,
            last_key: KeyBuf::default(),
            row_has_family_delete: false,
            bytes: Buffer::default(),
            notes: Vec::new(),
            recycler,
            recycled,
            options,
        }
    }

    /// Adds a cell. Refuses one that sorts before the last, has another family, or fails [`Cell::check`].
    pub fn append(&mut self, cell: &Cell<'_>) -> Result<()> {
        cell.check()?;
        let key = cell.key();
        let step = if self.has_last_key { check_order(self.last_key.key(), key)? } else { Step::FIRST };
        if self.is_full(step) {
            self.close_block()?;
        }
        if self.block.is_empty() {
            self.first_key.set(key);
            self.continues_row = !step.changes_row;
        }
        let start = self.block.len();
        self.block.push(cell, self.last_key.key(), step);
        if step.changes_row {
            self.last_key.set(key);
            (self.has_last_key, self.row_start, self.row_has_family_delete) = (true, start, false);
        } else {
            self.last_key.set_column(key);
        }
        self.stats.count(cell, step.changes_row);
        self.add_to_filters(cell, step);
        Ok(())
    }

    /// The size of the finished blocks that the encoder holds.
    #[inline]
    pub fn pending_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Hands over blocks.
    ///
    /// With `close_block`, the last row must be complete: the segment has all cells, and the encoder is then as new,
    /// so that it may go on with any row and family. Without, it has the finished blocks that hold whole rows.
    pub fn take_segment(&mut self, close_block: bool) -> Result<Segment> {
        if close_block {
            self.close_block()?;
            self.has_last_key = false;
        }
        if self.block.is_empty() || !self.continues_row {
            return Ok(self.take_finished_blocks());
        }
        let whole = self.notes.iter().rposition(|note| !note.continues_row).unwrap_or(0);
        if whole == 0 {
            return Ok(self.segment(Buffer::default(), Vec::new()));
        }
        let mut segment = self.take_finished_blocks();
        self.notes = segment.blocks.split_off(whole);
        let len = segment.blocks.iter().map(|note| note.header.block_len()).sum();
        self.bytes.put(&segment.bytes[len..]);
        segment.bytes.truncate(len);
        Ok(segment)
    }

    /// Hands over all finished blocks, even if the last row goes on.
    pub(super) fn take_finished_blocks(&mut self) -> Segment {
        let mut spare = self.recycled.try_recv().unwrap_or_default();
        spare.clear();
        let (bytes, notes) = (mem::replace(&mut self.bytes, spare), mem::take(&mut self.notes));
        self.segment(bytes, notes)
    }

    fn segment(&self, bytes: Buffer, blocks: Vec<BlockNote>) -> Segment {
        Segment { bytes, blocks, options: self.options.clone(), recycler: self.recycler.clone() }
    }

    /// How many more bytes of the last row belong in the open block.
    #[inline]
    pub(super) fn room_for_row(&self) -> usize {
        let target = self.options.block_size;
        target.max(self.row_start + target / 2).saturating_sub(self.block.len())
    }

    /// Tells the compressor of the cell that was just appended, which starts a run. What repeats of it is its end: the
    /// qualifier, a byte of timestamp and the value.
    #[inline]
    pub(super) fn leave_clue_to_first(&mut self, cell: &Cell<'_>, column: usize) {
        let tail_len = cell.qualifier.len() + 1;
        let start = self.block.len().saturating_sub(tail_len + cell.value.len());
        self.compressor.clues.put(&[Clue::of_head(column, 0, column, tail_len, tail_len).at(start, cell.value.len())]);
    }

    /// Brings the encoder to where it would be if cells that were written past the end of the open block, up to `end`,
    /// had come one by one. In FAST_DIFF, each has left a clue.
    #[inline]
    pub(super) fn take_in_run(&mut self, end: usize, run: &Stats, last: Key<'_>, last_value_len: usize) {
        self.block.take_in(end, run.cells as usize, (run.key_bytes + run.value_bytes) as usize, last_value_len);
        if self.options.encoding == Encoding::FastDiff {
            self.compressor.clues.advance(run.cells as usize);
        }
        self.last_key.set_column(last);
        self.stats.merge(run);
    }

    /// Whether the open block is to end before a cell.
    #[inline]
    fn is_full(&self, step: Step) -> bool {
        let is_due = if step.changes_row {
            // The end of a row that spans blocks ends a block, or no segment could be cut among such rows.
            // Otherwise the block ends if a row a little longer than the last would not fit.
            let len = self.block.len();
            self.continues_row || len + (len - self.row_start) * 9 / 8 > self.options.block_size
        } else {
            self.room_for_row() == 0
        };
        // The index could not lead to both of two equal keys in different blocks.
        (is_due || self.block.plain_len() >= MAX_CELL_LEN) && step.order.is_ne()
    }

    #[inline]
    fn add_to_filters(&mut self, cell: &Cell<'_>, step: Step) {
        match self.options.bloom {
            BloomKind::Row if step.changes_row => self.bloom_keys.push(cell.row),
            BloomKind::RowCol => {
                if step.changes_column {
                    self.scratch.clear();
                    column_key(cell.row, cell.qualifier).write(&mut self.scratch);
                    self.bloom_keys.push(&self.scratch);
                }
                // Family deletes are found under the empty qualifier, and need no filter of their own.
                return;
            }
            _ => {}
        }
        if cell.kind.deletes_family() && !mem::replace(&mut self.row_has_family_delete, true) {
            self.delete_keys.push(cell.row);
        }
    }

    fn close_block(&mut self) -> Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let (payload, kind) = (self.block.finish(), self.options.encoding.block_kind());
        let raw_len = payload.len();
        self.compressor.mixes_timestamps = self.stats.min_timestamp != self.stats.max_timestamp;
        let compress = |out: &mut Buffer| self.compressor.compress(payload, out);
        let header = pack_block(&mut self.bytes, kind, raw_len, self.options.checksum, compress)?;
        self.notes.push(BlockNote {
            header,
            first_key: self.first_key.clone(),
            last_key: self.last_key.clone(),
            continues_row: self.continues_row,
            stats: mem::take(&mut self.stats),
            bloom_keys: self.bloom_keys.take(),
            delete_keys: self.delete_keys.take(),
        });
        self.block.clear();
        self.row_start = 0;
        Ok(())
    }
}

/// Refuses a key that may not follow `last` in a file.
#[inline(always)]
pub(super) fn check_order(last: Key<'_>, key: Key<'_>) -> Result<Step> {
    let step = Step::between(last, key);
    let problem = if !same_bytes(last.family, key.family) {
        "a file holds one family"
    } else if step.order.is_gt() {
        "cells must come in order"
    } else {
        return Ok(step);
    };
    Err(misplaced(last, key, problem))
}

#[cold]
fn misplaced(last: Key<'_>, key: Key<'_>, problem: &str) -> Error {
    Error::Invalid(format!("cannot store the cell {key} after {last}: {problem}"))
}
