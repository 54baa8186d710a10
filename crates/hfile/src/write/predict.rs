//! Guessing which earlier cell of a block a cell repeats.
//!
//! Cells of one *shape* (column, length of row and length of value) have the same head. Each shape that comes up in a
//! block gets a line of positions, one for each hash of a value's start. Any position in the line finds the head, and
//! with luck the value too, so a guess needs no comparison.

use std::mem;

use super::snappy::{Hint, Window};

/// How many lengths of value are told apart.
const LENGTHS: usize = 32;

/// How many positions a line has, and how many lines there are.
const LINE_LEN: usize = 32;
const LINES: usize = (1 << 16) / LINE_LEN;

/// How many columns are told apart when a shape is new.
const COLUMNS: usize = 1024;

/// What the predictor is told of a cell, packed so that it takes one store.
///
/// From the low bits up: 16 of shape, 16 of column, 8 for the length of the head, 8 for the length of the head's tail,
/// which all cells of the column share, and 16 of position. Fields that overflow only spoil a guess.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clue(u64);

impl Clue {
    /// The part that depends on the head alone. A `number` stands for one head in all rows of one length.
    #[inline]
    pub fn of_head(number: usize, row_len: usize, column: usize, head_len: usize, tail_len: usize) -> Self {
        let shape = ((number + 257 * row_len) * LENGTHS) as u16;
        let (column, head_len, tail_len) = (column as u16, head_len as u8, tail_len as u8);
        Self(u64::from(shape) | u64::from(column) << 16 | u64::from(head_len) << 32 | u64::from(tail_len) << 40)
    }

    /// Adds the part that depends on the row.
    #[inline(always)]
    pub fn at(self, start: usize, value_len: usize) -> Self {
        Self(self.0 | (value_len % LENGTHS) as u64 | (start as u64) << 48)
    }
}

/// Where the cells of a block are.
pub struct Predictor {
    /// For each shape, where its line starts in `positions`, or 0.
    lines: [u16; 1 << 16],
    positions: [u16; (LINES + 1) * LINE_LEN],
    /// For each line, its shape.
    shapes: [u16; LINES],
    last_line: usize,
    /// For each column, where some value of it starts.
    values: [u16; COLUMNS],
}

impl Predictor {
    pub fn new() -> Box<Self> {
        Box::new(Self { lines: [0; _], positions: [0; _], shapes: [0; _], last_line: 0, values: [0; _] })
    }

    /// Makes a hint of each clue to a block.
    #[inline(never)]
    pub fn predict(&mut self, window: &Window, clues: &[Clue], hints: &mut [Hint]) {
        self.shapes[..=self.last_line].iter().for_each(|&shape| self.lines[usize::from(shape)] = 0);
        self.last_line = 0;
        for (hint, &clue) in hints.iter_mut().zip(clues) {
            *hint = self.hint(window, clue);
        }
    }

    /// Notes the next cell, and guesses what it repeats.
    #[inline(always)]
    fn hint(&mut self, window: &Window, Clue(bits): Clue) -> Hint {
        let (shape, head_len, start) = (bits as u16, (bits >> 32) as u8, (bits >> 48) as u16);
        let value_start = start.wrapping_add(head_len.into());
        let line = usize::from(self.lines[usize::from(shape)]);
        if line != 0 {
            // Hashing more bytes would miss values that only start alike.
            let value = [window[usize::from(value_start)], window[usize::from(value_start) + 1]];
            let hash = u32::from(u16::from_le_bytes(value)).wrapping_mul(0x9e37_79b1) >> (32 - LINE_LEN.ilog2());
            return Hint { start, earlier: mem::replace(&mut self.positions[line + hash as usize], start) };
        }

        std::hint::cold_path();
        if self.last_line < LINES - 1 {
            self.last_line += 1;
            self.shapes[self.last_line] = shape;
            self.lines[usize::from(shape)] = (self.last_line * LINE_LEN) as u16;
            self.positions.as_chunks_mut().0[self.last_line] = [start; LINE_LEN];
        }
        // Only the tail of this head has come before, in another cell of the column.
        let (column, tail_len) = ((bits >> 16) as usize % COLUMNS, u16::from((bits >> 40) as u8));
        let earlier = mem::replace(&mut self.values[column], value_start);
        Hint { start: value_start.wrapping_sub(tail_len), earlier: earlier.wrapping_sub(tail_len) }
    }
}
