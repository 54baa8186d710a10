//! Walking the cells of a file.

use std::sync::Arc;

use super::Reader;
use super::path::IndexPath;
use crate::buffer::Buffer;
use crate::encoding::CellDecoder;
use crate::error::Flaw;
use crate::format::block::Place;
use crate::format::key::Key;
use crate::{Cell, Error, Result};

/// The most marks in a block, and the least distance between them.
const MAX_MARKS: usize = 64;
const MIN_MARK_GAP: usize = 256;

/// A position among the cells of a file.
///
/// It is at no cell until the first seek, past the last cell, and after an error. `seek_row(b"")` finds the first.
pub struct Cursor {
    reader: Arc<Reader>,
    path: IndexPath,
    /// Which block `block` holds.
    loaded: Option<Place>,
    block: Buffer,
    decoder: CellDecoder,
    /// The decoder's state at some row starts of the block, so that a step back need not decode it from the top.
    marks: Vec<CellDecoder>,
    at_cell: bool,
}

impl Cursor {
    /// Makes a cursor, and reads nothing yet.
    pub fn new(reader: Arc<Reader>) -> Self {
        Self {
            decoder: CellDecoder::new(reader.layout),
            reader,
            path: IndexPath::default(),
            loaded: None,
            block: Buffer::default(),
            marks: Vec::new(),
            at_cell: false,
        }
    }

    /// The cell that the cursor is at.
    #[inline]
    pub fn cell(&self) -> Option<Cell<'_>> {
        self.at_cell.then(|| self.decoder.cell(&self.block))
    }

    /// The row of that cell.
    #[inline]
    pub fn row(&self) -> Option<&[u8]> {
        self.at_cell.then(|| self.decoder.row())
    }

    /// Whether the cursor is at the first cell of a row.
    #[inline]
    pub fn starts_row(&self) -> bool {
        self.at_cell && self.decoder.starts_row()
    }

    /// The cell's tags, each as `u16 length | u8 type | data`.
    pub fn tags(&self) -> &[u8] {
        if self.at_cell { self.decoder.tags() } else { &[] }
    }

    /// The sequence number that is stored with the cell, or 0.
    pub fn mvcc(&self) -> i64 {
        if self.at_cell { self.decoder.mvcc() } else { 0 }
    }

    /// Moves to the next cell.
    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        if self.at_cell && !self.advance_in_block()? {
            self.next_block()?;
        }
        Ok(())
    }

    /// Moves to the first cell of the next row.
    pub fn next_row(&mut self) -> Result<()> {
        self.advance()?;
        while self.at_cell && !self.decoder.starts_row() {
            self.advance()?;
        }
        Ok(())
    }

    /// Moves to the first cell of the first row that is not less than `row`.
    pub fn seek_row(&mut self, row: &[u8]) -> Result<()> {
        let was_before = self.row().is_some_and(|current| current < row);
        self.at_cell = false;
        if self.reader.root.is_empty() {
            return Ok(());
        }
        self.path.seek(&self.reader, |key| key <= Key::before_row(row))?;
        if was_before && self.loaded == Some(self.path.data_block(&self.reader).0) {
            self.at_cell = true;
        } else {
            self.enter_block(|mark| mark <= row)?;
        }
        while self.row().is_some_and(|current| current < row) {
            self.next_row()?;
        }
        self.decoder.mark_row_start();
        Ok(())
    }

    /// Moves to the first cell of the last row that is less than `row`, or with `None`, of the file's last row.
    pub fn seek_row_before(&mut self, row: Option<&[u8]>) -> Result<()> {
        let is_before = |other: &[u8]| row.is_none_or(|row| other < row);
        self.at_cell = false;
        if self.reader.root.is_empty() {
            return Ok(());
        }
        self.path.seek(&self.reader, |key| is_before(key.row))?;
        let mut found = self.last_row_in_block(is_before)?;

        // An index key may be less than its block's first row.
        if found.is_none() && self.path.previous(&self.reader)? {
            found = self.last_row_in_block(is_before)?;
        }
        found.map_or(Ok(()), |row| self.seek_row(&row))
    }

    /// The last row that passes `test` in the block that the path leads to. Leaves the cursor at no cell.
    fn last_row_in_block(&mut self, test: impl Fn(&[u8]) -> bool) -> Result<Option<Vec<u8>>> {
        self.enter_block(&test)?;
        let gap = (self.block.len() / MAX_MARKS).max(MIN_MARK_GAP);
        let mut found = None;
        while test(self.decoder.row()) {
            self.decoder.row().clone_into(found.get_or_insert_default());
            if self.decoder.end() >= self.marks.last().map_or(0, CellDecoder::end) + gap {
                self.marks.push(self.decoder.clone());
            }
            if !self.next_row_in_block()? {
                break;
            }
        }
        self.at_cell = false;
        Ok(found)
    }

    fn next_row_in_block(&mut self) -> Result<bool> {
        while self.advance_in_block()? {
            if self.decoder.starts_row() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline]
    fn advance_in_block(&mut self) -> Result<bool> {
        self.decoder.advance(&self.block).map_err(|flaw| self.fail(flaw))
    }

    #[cold]
    fn next_block(&mut self) -> Result<()> {
        self.at_cell = false;
        if self.path.next(&self.reader)? { self.enter_block(|_| false) } else { Ok(()) }
    }

    /// Moves into the block that the path leads to: to the last mark whose row passes `test`, or else to its start.
    fn enter_block(&mut self, test: impl Fn(&[u8]) -> bool) -> Result<()> {
        let (place, _) = self.path.data_block(&self.reader);
        if self.loaded != Some(place) {
            self.loaded = None;
            self.marks.clear();
            self.reader.data_block(place, &mut self.block)?;
            self.loaded = Some(place);
        }
        match self.marks.iter().rfind(|mark| test(mark.row())) {
            Some(mark) => self.decoder.clone_from(mark),
            None => self.decoder.start(&self.block).map_err(|flaw| self.fail(flaw))?,
        }
        self.at_cell = true;
        Ok(())
    }

    #[cold]
    fn fail(&mut self, flaw: Flaw) -> Error {
        self.at_cell = false;
        self.decoder = CellDecoder::new(self.reader.layout);
        self.reader.blocks.damage(self.loaded.map_or(0, |place| place.offset))(flaw)
    }
}
