//! One table's writes as the log holds them. Numbers are varints, and strings have their length before them.
//!
//! ```text
//! entry = table | life | stamp | string(batch)
//! batch = clock span | number of names | name* | run*
//! run   = family's place among the names | row | time | u32 length | cell*      one row, family and timestamp
//! cell  = qualifier's place * 2 | value      or      qualifier's place * 2 + 1 | the marker's type
//! ```
//!
//! A run's qualifiers ascend. Its time is `timestamp * 2 + 1`, or `n * 2` for the entry's stamp plus `n`. The next
//! entry's stamp is at least this one's plus the clock span minus 1, unless the span is 0.

use std::ops::Range;

use bytes::Bytes;
use hbulk_hfile::CellKind;

#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub(crate) fn put_string(out: &mut Vec<u8>, string: &[u8]) {
    put_number(out, string.len() as u64);
    out.extend_from_slice(string);
}

/// When a run's cells were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Time {
    Given(i64),
    /// So many milliseconds after the entry's stamp.
    Clock(u32),
}

impl Time {
    pub fn code(self) -> u64 {
        match self {
            Self::Given(timestamp) => (timestamp as u64) << 1 | 1,
            Self::Clock(ticks) => u64::from(ticks) << 1,
        }
    }

    pub fn timestamp(code: u64, stamp: i64) -> i64 {
        let number = (code >> 1) as i64;
        if code & 1 == 1 { number } else { stamp.saturating_add(number) }
    }
}

/// Reads fields. Each call gives `None` if the bytes end too soon.
#[derive(Clone, Default)]
pub(super) struct Fields {
    pub bytes: Bytes,
    at: usize,
}

/// A cell of a run.
#[derive(Clone, Default)]
pub(super) struct RunCell {
    pub name: usize,
    pub kind: CellKind,
    pub value: Range<usize>,
}

impl Fields {
    pub fn new(bytes: Bytes) -> Self {
        Self { bytes, at: 0 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.at == self.bytes.len()
    }

    pub fn position(&self) -> u64 {
        self.at as u64
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        match *self.bytes.get(self.at)? {
            byte @ ..0x80 => {
                self.at += 1;
                Some(byte.into())
            }
            _ => self.long_number(),
        }
    }

    fn long_number(&mut self) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    #[inline]
    fn take(&mut self, len: u64) -> Option<Range<usize>> {
        let end = self.at.checked_add(usize::try_from(len).ok()?).filter(|end| *end <= self.bytes.len())?;
        Some(std::mem::replace(&mut self.at, end)..end)
    }

    pub fn string(&mut self) -> Option<Bytes> {
        let len = self.number()?;
        self.take(len).map(|range| self.bytes.slice(range))
    }

    /// The cells of a run.
    pub fn body(&mut self) -> Option<Bytes> {
        let len = self.take(4).and_then(|range| self.bytes[range].try_into().ok()).map(u32::from_le_bytes)?;
        self.take(len.into()).map(|range| self.bytes.slice(range))
    }

    #[inline(always)]
    pub fn cell(&mut self) -> Option<RunCell> {
        let (head, number) = (self.number()?, self.number()?);
        let name = (head >> 1) as usize;
        Some(match head & 1 {
            0 => RunCell { name, kind: CellKind::Put, value: self.take(number)? },
            _ => RunCell { name, kind: CellKind::from_code(number as u8)?, value: 0..0 },
        })
    }
}
