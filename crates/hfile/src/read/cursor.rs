//! Walking the cells of a file.

use std::mem;
use std::sync::Arc;

use super::Reader;
use super::cache::{Caching, User};
use super::held::HeldBlock;
use super::path::IndexPath;
use crate::encoding::{CellDecoder, Position};
use crate::error::Flaw;
use crate::format::key::Key;
use crate::{Cell, Error, Result};

/// How many cells of a row are stepped over before the index and the marks are asked, which costs about as much.
const STEPS_BEFORE_SEARCH: usize = 128;

/// The most memory for the trail of a step back.
const MAX_TRAIL_BYTES: usize = 4 << 20;

/// A position among the cells of a file.
///
/// It is at no cell until the first seek, past the last cell, and after an error. `seek_row(b"")` finds the first.
pub struct Cursor {
    reader: Arc<Reader>,
    user: User,
    /// While the cursor is at a cell, it leads to `block`.
    path: IndexPath,
    block: HeldBlock,
    /// A reverse scan runs into the next block at the end of a row, and then comes back.
    other_block: Option<HeldBlock>,
    decoder: CellDecoder,
    at_cell: bool,
}

impl Cursor {
    /// Makes a cursor, and reads nothing yet.
    pub fn new(reader: Arc<Reader>) -> Self {
        Self {
            decoder: CellDecoder::new(reader.layout),
            reader,
            user: User::new(),
            path: IndexPath::default(),
            block: HeldBlock::default(),
            other_block: None,
            at_cell: false,
        }
    }

    /// Sets how it uses the reader's cache, if that has one.
    pub fn with_caching(mut self, caching: Caching) -> Self {
        self.user.caching = caching;
        self
    }

    /// The cell that the cursor is at.
    #[inline]
    pub fn cell(&self) -> Option<Cell<'_>> {
        self.at_cell.then(|| self.decoder.cell(self.block.payload()))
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
        self.skip_columns(None)
    }

    /// Moves forward to the row's first cell whose qualifier is not less than this one, or else to the next row. It
    /// stays at a cell that is such.
    pub fn seek_column(&mut self, qualifier: &[u8]) -> Result<()> {
        if self.at_cell && self.decoder.qualifier() < qualifier { self.skip_columns(Some(qualifier)) } else { Ok(()) }
    }

    /// Moves to the first cell of the first row that is not less than `row`.
    pub fn seek_row(&mut self, row: &[u8]) -> Result<()> {
        let was_before = self.row().is_some_and(|current| current < row);
        self.at_cell = false;
        if self.reader.root.is_empty() {
            return Ok(());
        }
        self.path.seek(&self.reader, Some(self.user), |key| key <= Key::before_row(row))?;
        if was_before && self.block.place == Some(self.path.data_block(&self.reader).0) {
            self.at_cell = true;
        } else {
            self.enter_block()?;
        }
        if self.decoder.row() < row {
            self.jump(|mark| mark.row < row || (mark.starts_row && mark.row == row));
        }
        while self.row().is_some_and(|current| current < row) {
            self.next_row()?;
        }
        self.decoder.set_starts_row(true);
        Ok(())
    }

    /// Moves to the first cell of the last row that is less than `row`, or with `None`, of the file's last row.
    pub fn seek_row_before(&mut self, row: Option<&[u8]>) -> Result<()> {
        let is_before = |other: &[u8]| row.is_none_or(|row| other < row);
        let on_trail = |block: &HeldBlock| block.trail.last_where(|mark| is_before(mark.row));
        let mut found = on_trail(&self.block).filter(|mark| self.at_cell && mark + 1 < self.block.trail.len());
        if found.is_none() {
            self.at_cell = false;
            if self.reader.root.is_empty() {
                return Ok(());
            }
            self.path.seek(&self.reader, Some(self.user), |key| is_before(key.row))?;
            self.lay_trail(is_before)?;

            // An index key may be less than its block's first row.
            if on_trail(&self.block).is_none() && self.path.previous(&self.reader, Some(self.user))? {
                self.lay_trail(is_before)?;
            }
            found = on_trail(&self.block);
        }
        let Some(mark) = found else { return Ok(()) };
        self.block.trail.restore(mark, &mut self.decoder);
        self.at_cell = self.decoder.starts_row();
        if self.at_cell { Ok(()) } else { self.seek_row(&Vec::from(self.decoder.row())) }
    }

    /// Enters the block that the path leads to, and makes its trail hold its last row that passes `test`, if it has
    /// one. Leaves the cursor at no cell.
    fn lay_trail(&mut self, test: impl Fn(&[u8]) -> bool) -> Result<()> {
        self.enter_block()?;
        // The row may have begun in the block before.
        self.decoder.set_starts_row(false);
        let trail = &self.block.trail;
        if trail.last_where(|mark| test(mark.row)).is_none_or(|mark| mark + 1 == trail.len())
            && test(self.decoder.row())
        {
            self.jump(|mark| test(mark.row));
            self.block.trail.clear();
            self.block.trail.push(&self.decoder);
            while test(self.decoder.row()) && self.next_row_in_block()? {
                if self.block.trail.memory() > MAX_TRAIL_BYTES && test(self.decoder.row()) {
                    self.block.trail.clear();
                }
                self.block.trail.push(&self.decoder);
            }
        }
        self.at_cell = false;
        Ok(())
    }

    /// Leaves this cell, and those of its row before a qualifier, or with `None` all of them.
    #[inline]
    fn skip_columns(&mut self, end: Option<&[u8]>) -> Result<()> {
        if !self.at_cell {
            return Ok(());
        }
        let is_done = |decoder: &CellDecoder| decoder.starts_row() || end.is_some_and(|end| decoder.qualifier() >= end);
        let mut steps = 0;
        while steps < STEPS_BEFORE_SEARCH {
            if end.is_none() {
                steps += self.decoder.skim_row(self.block.payload(), STEPS_BEFORE_SEARCH);
            }
            steps += 1;
            if !self.advance_in_block()? {
                break;
            }
            if is_done(&self.decoder) {
                return Ok(());
            }
        }
        if !self.search_row(end)? {
            self.advance()?;
        }
        while self.at_cell && !is_done(&self.decoder) {
            self.advance()?;
        }
        Ok(())
    }

    /// Moves towards a qualifier of this row, or the row's end, as far as index and marks lead. Says whether it moved.
    #[cold]
    fn search_row(&mut self, end: Option<&[u8]>) -> Result<bool> {
        let (row, position) = (self.decoder.row().to_vec(), self.decoder.end());
        let family = &*self.reader.info().family;
        let is_before = |key: Key<'_>| match end {
            Some(qualifier) => key <= Key { family, qualifier, ..Key::before_row(&row) },
            None => *key.row <= *row,
        };
        self.at_cell = false;
        let changes_block = self.path.seek_forward(&self.reader, Some(self.user), is_before)?;
        if changes_block {
            self.enter_block()?;
        }
        self.at_cell = true;
        if self.decoder.row() == row && !self.decoder.is_at_last_cell() {
            self.jump(|mark| *mark.row < *row || (mark.row == row && end.is_none_or(|end| mark.qualifier < end)));
        }
        Ok(changes_block || self.decoder.end() > position)
    }

    /// Moves forward in the block to the last mark that passes `test`, if there is one.
    fn jump(&mut self, test: impl Fn(Position<'_>) -> bool) {
        self.block.prepare_search(&self.reader);
        for marks in self.block.marks().into_iter().chain([&self.block.trail]) {
            if let Some(mark) = marks.last_where(&test).filter(|&mark| marks.is_ahead(mark, &self.decoder)) {
                marks.restore(mark, &mut self.decoder);
            }
        }
    }

    fn next_row_in_block(&mut self) -> Result<bool> {
        loop {
            self.decoder.skim_row(self.block.payload(), usize::MAX);
            let has_cell = self.advance_in_block()?;
            if !has_cell || self.decoder.starts_row() {
                return Ok(has_cell);
            }
        }
    }

    #[inline]
    fn advance_in_block(&mut self) -> Result<bool> {
        self.decoder.advance(self.block.payload()).map_err(|flaw| self.fail(flaw))
    }

    #[cold]
    fn next_block(&mut self) -> Result<()> {
        self.at_cell = false;
        if self.path.next(&self.reader, Some(self.user))? { self.enter_block() } else { Ok(()) }
    }

    /// Moves to the first cell of the block that the path leads to.
    fn enter_block(&mut self) -> Result<()> {
        let (place, _) = self.path.data_block(&self.reader);
        let is_other = self.other_block.as_ref().is_some_and(|other| other.place == Some(place));
        if self.block.place != Some(place) && (is_other || !self.block.trail.is_empty()) {
            mem::swap(&mut self.block, self.other_block.get_or_insert_default());
        }
        if self.block.place != Some(place) {
            self.block.load(&self.reader, place, self.user)?;
        }
        self.decoder.start(self.block.payload()).map_err(|flaw| self.fail(flaw))?;
        self.at_cell = true;
        Ok(())
    }

    #[cold]
    fn fail(&mut self, flaw: Flaw) -> Error {
        self.at_cell = false;
        self.decoder = CellDecoder::new(self.reader.layout);
        self.reader.blocks.damage(self.block.place.map_or(0, |place| place.offset))(flaw)
    }
}
