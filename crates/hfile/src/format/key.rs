//! Keys: `i16 rowLen | row | i8 familyLen | family | qualifier | i64 timestamp | u8 type`.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use super::wire::Input;
use crate::buffer::Buffer;
use crate::error::{Parsed, require};
use crate::{MAX_FAMILY_LEN, MAX_ROW_LEN, escape};

/// The length of a key's timestamp and type.
pub const SUFFIX_LEN: usize = 9;

/// The key of a cell, or one that only marks a place between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<'a> {
    pub row: &'a [u8],
    pub family: &'a [u8],
    pub qualifier: &'a [u8],
    pub timestamp: i64,
    pub code: u8,
}

impl<'a> Key<'a> {
    /// The key that sorts before all cells of a row.
    pub fn before_row(row: &'a [u8]) -> Self {
        Self { row, family: &[], qualifier: &[], timestamp: i64::MAX, code: u8::MAX }
    }

    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Parsed<Self> {
        let mut input = Input(bytes);
        let row = input.len16().and_then(|len| input.take(len))?;
        let family = input.byte().and_then(|len| input.take(len.into()))?;
        require(row.len() <= MAX_ROW_LEN && family.len() <= MAX_FAMILY_LEN, "a key has a negative length")?;
        let qualifier = input.take(input.0.len().saturating_sub(SUFFIX_LEN))?;
        Ok(Self { row, family, qualifier, timestamp: input.i64()?, code: input.byte()? })
    }

    /// Where the row ends in the serialized key.
    #[inline]
    pub fn row_end(&self) -> usize {
        2 + self.row.len()
    }

    /// Where the qualifier starts in the serialized key.
    #[inline]
    pub fn qualifier_start(&self) -> usize {
        self.row_end() + 1 + self.family.len()
    }

    /// The length of the serialized key.
    #[inline]
    pub fn len(&self) -> usize {
        self.qualifier_start() + self.qualifier.len() + SUFFIX_LEN
    }

    #[inline]
    pub fn write(&self, out: &mut Buffer) {
        out.put(&(self.row.len() as u16).to_be_bytes());
        out.put(self.row);
        out.put(&[self.family.len() as u8]);
        out.put(self.family);
        out.put(self.qualifier);
        out.put(&self.timestamp.to_be_bytes());
        out.put(&[self.code]);
    }
}

impl Ord for Key<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.row, self.family, self.qualifier, other.timestamp, other.code).cmp(&(
            other.row,
            other.family,
            other.qualifier,
            self.timestamp,
            self.code,
        ))
    }
}

impl PartialOrd for Key<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For messages, with long parts cut.
impl Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [row, family, qualifier] = [self.row, self.family, self.qualifier].map(|part| match part.get(..=100) {
            Some(start) => format!("{}...", escape(start)),
            None => escape(part).to_string(),
        });
        write!(f, "{row}/{family}:{qualifier}/{}", self.timestamp)
    }
}

/// A serialized key that knows where its parts are. Only the default one is empty.
#[derive(Clone, Debug, Default)]
pub struct KeyBuf {
    bytes: Buffer,
    row_end: usize,
    qualifier_start: usize,
}

impl KeyBuf {
    pub fn new(key: Key<'_>) -> Self {
        let mut new = Self::default();
        new.set(key);
        new
    }

    #[inline]
    pub fn set(&mut self, key: Key<'_>) {
        self.bytes.clear();
        key.write(&mut self.bytes);
        (self.row_end, self.qualifier_start) = (key.row_end(), key.qualifier_start());
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// # Panics
    ///
    /// If no key has been set.
    #[inline]
    pub fn key(&self) -> Key<'_> {
        let (column, &[timestamp @ .., code]) = self.bytes.split_last_chunk::<SUFFIX_LEN>().expect("a key is set");
        Key {
            row: &column[2..self.row_end],
            family: &column[self.row_end + 1..self.qualifier_start],
            qualifier: &column[self.qualifier_start..],
            timestamp: i64::from_be_bytes(timestamp),
            code,
        }
    }
}

/// How many leading bytes two slices share.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let whole = 8 * words.take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
