//! Integers on disk: big-endian, LEB128 (7 bits per byte, low bits first), and Hadoop's `vlong`.

use crate::buffer::Buffer;
use crate::error::{Flaw, Parsed};

const CUT_SHORT: Flaw = "a field runs past the end of its block";
const BAD_LENGTH: Flaw = "a length is out of range";

/// The bytes that are still to be parsed.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..len).ok_or(CUT_SHORT)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    pub fn byte(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn len16(&mut self) -> Parsed<usize> {
        Ok(u16::from_be_bytes(self.array()?).into())
    }

    /// An `i32` that may not be negative.
    #[inline]
    pub fn len32(&mut self) -> Parsed<usize> {
        i32::from_be_bytes(self.array()?).try_into().map_err(|_| BAD_LENGTH)
    }

    #[inline]
    pub fn i64(&mut self) -> Parsed<i64> {
        self.array().map(i64::from_be_bytes)
    }

    /// A LEB128 number of up to five bytes.
    #[inline]
    pub fn leb(&mut self) -> Parsed<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.byte()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(BAD_LENGTH)
    }

    #[inline]
    pub fn vlong(&mut self) -> Parsed<i64> {
        let first = self.byte()? as i8;
        let (len, flip) = match first {
            -112.. => return Ok(first.into()),
            -120.. => (-112 - first, 0),
            _ => (-120 - first, -1),
        };
        Ok(self.take(len as usize)?.iter().fold(0, |value, &byte| value << 8 | i64::from(byte)) ^ flip)
    }

    /// Bytes behind their length as a `vlong`.
    pub fn vlong_prefixed(&mut self) -> Parsed<&'a [u8]> {
        let len = self.vlong()?.try_into().map_err(|_| BAD_LENGTH)?;
        self.take(len)
    }
}

/// A length as an `i32`. The writer's limits keep every length in range.
#[inline]
pub fn len32(len: usize) -> [u8; 4] {
    (len as u32).to_be_bytes()
}

/// How many bytes are left of a number without its leading zero bytes.
pub fn significant_bytes(value: u64) -> usize {
    8 - value.leading_zeros() as usize / 8
}

/// How many bytes a `vlong` takes.
pub fn vlong_len(value: i64) -> usize {
    if (-112..128).contains(&value) { 1 } else { 1 + significant_bytes((value ^ (value >> 63)) as u64) }
}

impl Buffer {
    #[inline(always)]
    pub fn put_leb(&mut self, mut value: usize) {
        while value >= 0x80 {
            self.put(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.put(&[value as u8]);
    }

    pub fn put_vlong_prefixed(&mut self, bytes: &[u8]) {
        match vlong_len(bytes.len() as i64) - 1 {
            0 => self.put(&[bytes.len() as u8]),
            len => {
                self.put(&[0x90 - len as u8]);
                self.put(&(bytes.len() as u64).to_be_bytes()[8 - len..]);
            }
        }
        self.put(bytes);
    }
}
