//! Parquet's hybrid of repeated and bit-packed runs, which holds nulls, booleans and dictionary indexes.
//!
//! The parquet crate keeps its decoder private, and only hands out dictionary values already expanded.

use bytes::Bytes;

use super::fault::Fault;

/// Reads the unsigned varint at `*at`, and steps past it.
pub(super) fn varint(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.get(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}

/// A mask of the lowest `count` bits, which is from 1 to 64.
pub(super) fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count)
}

#[derive(Clone)]
pub(super) struct Runs {
    bytes: Bytes,
    /// The bits in a value.
    width: usize,
    next_run: usize,
    run: Run,
    /// The values that `run` still has.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    Packed { next_bit: usize },
}

impl Runs {
    /// `width` is at most 32.
    pub(super) fn new(bytes: Bytes, width: usize) -> Self {
        Self { bytes, width, next_run: 0, run: Run::Repeated(0), left: 0 }
    }

    /// Single bits with no run header, as plain booleans are stored.
    pub(super) fn bits(bytes: Bytes) -> Self {
        Self { width: 1, next_run: bytes.len(), run: Run::Packed { next_bit: 0 }, left: bytes.len() * 8, bytes }
    }

    /// Takes from 1 to `most` values, all of one run.
    #[inline(always)]
    fn take(&mut self, most: usize) -> Result<(Run, usize), Fault> {
        while self.left == 0 {
            self.start_run().ok_or_else(Fault::short_page)?;
        }
        let (run, count) = (self.run, most.min(self.left));
        self.left -= count;
        if let Run::Packed { next_bit } = &mut self.run {
            *next_bit += count * self.width;
        }
        Ok((run, count))
    }

    fn start_run(&mut self) -> Option<()> {
        let header = u32::try_from(varint(&self.bytes, &mut self.next_run)?).ok()? as usize;
        let (start, count) = (self.next_run, header >> 1);
        if header & 1 == 0 {
            self.next_run += self.width.div_ceil(8);
            let value = self.bytes.get(start..self.next_run)?;
            self.run = Run::Repeated(value.iter().rfold(0, |high, &byte| high << 8 | u32::from(byte)));
            self.left = count;
        } else {
            // Some writers leave out the padding of the last group.
            self.next_run = self.bytes.len().min(start + count * self.width);
            self.run = Run::Packed { next_bit: start * 8 };
            self.left = ((self.next_run - start) * 8).checked_div(self.width).unwrap_or(count * 8);
        }
        Some(())
    }

    /// The next `count` values of width 1, at most 64, with the first in the lowest bit.
    #[inline]
    pub(super) fn read_mask(&mut self, count: usize) -> Result<u64, Fault> {
        let (mut mask, mut done) = (0, 0);
        while done < count {
            let (run, taken) = self.take(count - done)?;
            let bits = match run {
                Run::Repeated(0) => 0,
                Run::Repeated(1) => u64::MAX,
                Run::Repeated(_) => return Err(Fault::damaged("a null marker is out of range")),
                Run::Packed { next_bit } => {
                    bits_at(&self.bytes, next_bit) & low_bits(32) | bits_at(&self.bytes, next_bit + 32) << 32
                }
            };
            mask |= (bits & low_bits(taken)) << done;
            done += taken;
        }
        Ok(mask)
    }

    /// Reads the next `count` values into `out`, which has room for three more.
    #[inline]
    pub(super) fn read(&mut self, count: usize, out: &mut [u32]) -> Result<(), Fault> {
        let mut done = 0;
        while done < count {
            let (run, taken) = self.take(count - done)?;
            let out = &mut out[done..][..taken.next_multiple_of(4)];
            match run {
                Run::Repeated(value) => out.fill(value),
                Run::Packed { next_bit } if self.width <= 14 => self.unpack::<4>(next_bit, out),
                Run::Packed { next_bit } => self.unpack::<1>(next_bit, out),
            }
            done += taken;
        }
        Ok(())
    }

    #[inline(always)]
    fn unpack<const PER_LOAD: usize>(&self, mut bit: usize, out: &mut [u32]) {
        let (bytes, width) = (&self.bytes[..], self.width);
        let mask = (1u64 << width) - 1;
        for values in out.as_chunks_mut::<PER_LOAD>().0 {
            let mut bits = bits_at(bytes, bit);
            for value in values {
                *value = (bits & mask) as u32;
                bits >>= width;
            }
            bit += PER_LOAD * width;
        }
    }
}

/// At least 57 bits from `bit` on, with zeros past the end.
#[inline(always)]
fn bits_at(bytes: &[u8], bit: usize) -> u64 {
    let start = bit / 8;
    let word = match bytes.get(start..start + 8).and_then(|word| word.first_chunk()) {
        Some(word) => u64::from_le_bytes(*word),
        None => last_word(bytes, start),
    };
    word >> (bit % 8)
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rfold(0, |high, &byte| high << 8 | u64::from(byte))
}
