//! Guessing which earlier cell of a block a cell repeats.
//!
//! Cells of one *shape* (column, length of row and length of value) have the same head. Each shape that comes up in a
//! block gets a line of positions, one for each hash of a value's start. Any position in the line finds the head, and
//! with luck the value too, so a guess needs no comparison.

use std::hint::select_unpredictable as select;
use std::mem;

use super::snappy::{Hint, Window};
use crate::buffer::Buffer;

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

    #[inline(always)]
    fn start(self) -> u16 {
        (self.0 >> 48) as u16
    }

    #[inline(always)]
    fn value_start(self) -> u16 {
        self.start().wrapping_add(((self.0 >> 32) as u8).into())
    }
}

/// Where the cells of a block are.
pub struct Predictor {
    /// For each shape, where its line starts in `positions`, or 0.
    lines: [u16; 1 << 16],
    positions: [u16; (LINES + 1) * LINE_LEN],
    /// Where timestamps vary: the same by a hash that takes in the timestamp, and each line's latest cell.
    timed_positions: [u16; (LINES + 1) * LINE_LEN],
    latest: [u16; LINES],
    /// For each line, its shape.
    shapes: [u16; LINES],
    last_line: usize,
    /// For each column, where some value of it starts.
    values: [u16; COLUMNS],
}

impl Predictor {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            lines: [0; _],
            positions: [0; _],
            timed_positions: [0; _],
            latest: [0; _],
            shapes: [0; _],
            last_line: 0,
            values: [0; _],
        })
    }

    /// Replaces `hints` with those for a block: one for each clue, or two if its timestamps vary.
    #[inline(never)]
    pub fn predict(&mut self, window: &Window, clues: &[Clue], mixes_timestamps: bool, hints: &mut Buffer<Hint>) {
        self.shapes[..=self.last_line].iter().for_each(|&shape| self.lines[usize::from(shape)] = 0);
        self.last_line = 0;
        let count = clues.len() * (1 + usize::from(mixes_timestamps));
        hints.clear();
        if mixes_timestamps {
            for (pair, &clue) in hints.spare(count).as_chunks_mut().0.iter_mut().zip(clues) {
                *pair = self.hint_pair(window, clue);
            }
        } else {
            for (hint, &clue) in hints.spare(count).iter_mut().zip(clues) {
                *hint = self.hint(window, clue);
            }
        }
        hints.advance(count);
    }

    /// A head ends in a byte of its timestamp. Unless a cell with the same is found, head and value match apart, and
    /// the head is best taken from near by.
    #[inline(always)]
    fn hint_pair(&mut self, window: &Window, clue: Clue) -> [Hint; 2] {
        let (line, mut head) = (self.line(clue), self.hint(window, clue));
        let (start, head_len) = (head.start, clue.value_start().wrapping_sub(head.start));
        let value = Hint { start: clue.value_start(), earlier: head.earlier.wrapping_add(head_len) };
        if line != 0 {
            let time = |start: u16| window[usize::from(start.wrapping_add(head_len).wrapping_sub(1))];
            let timed = mem::replace(&mut self.timed_positions[line + hash(window, clue, time(start))], start);
            let latest = mem::replace(&mut self.latest[line / LINE_LEN], start);
            head.earlier = select(time(timed) == time(start), timed, latest);
        } else {
            let (line, start) = (self.line(clue) / LINE_LEN, clue.start());
            (self.timed_positions.as_chunks_mut().0[line], self.latest[line]) = ([start; LINE_LEN], start);
        }
        [head, value]
    }

    #[inline(always)]
    fn line(&self, Clue(bits): Clue) -> usize {
        self.lines[usize::from(bits as u16)].into()
    }

    /// Notes the next cell, and guesses what it repeats.
    #[inline(always)]
    fn hint(&mut self, window: &Window, clue @ Clue(bits): Clue) -> Hint {
        let (shape, start, value_start, line) = (bits as u16, clue.start(), clue.value_start(), self.line(clue));
        if line != 0 {
            return Hint { start, earlier: mem::replace(&mut self.positions[line + hash(window, clue, 0)], start) };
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

/// A place in a line. Hashing more bytes would miss values that only start alike.
#[inline(always)]
fn hash(window: &Window, clue: Clue, time: u8) -> usize {
    let at = usize::from(clue.value_start());
    (u32::from_le_bytes([window[at], window[at + 1], time, 0]).wrapping_mul(0x9e37_79b1) >> (32 - LINE_LEN.ilog2()))
        as usize
}
