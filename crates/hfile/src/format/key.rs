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

    pub fn to_bytes(self) -> Buffer {
        let mut bytes = Buffer::default();
        self.write(&mut bytes);
        bytes
    }

    #[inline]
    pub fn write(&self, out: &mut Buffer) {
        self.write_column(0, true, out);
        out.put(&self.timestamp.to_be_bytes());
        out.put(&[self.code]);
    }

    /// Writes the serialized key up to its timestamp, but for a prefix that ends in the row or in the qualifier.
    #[inline(always)]
    pub fn write_column(&self, prefix: usize, with_family: bool, out: &mut Buffer) {
        if prefix < self.row_end() {
            if prefix < 2 {
                out.put(&(self.row.len() as u16).to_be_bytes()[prefix..]);
            }
            out.put(&self.row[prefix.saturating_sub(2)..]);
            if with_family {
                out.put(&[self.family.len() as u8]);
                out.put(self.family);
            }
        }
        out.put(&self.qualifier[prefix.saturating_sub(self.qualifier_start())..]);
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

/// A key that owns its bytes.
#[derive(Clone, Debug, Default)]
pub struct KeyBuf {
    row: Vec<u8>,
    family: Vec<u8>,
    qualifier: Vec<u8>,
    timestamp: i64,
    code: u8,
}

impl KeyBuf {
    pub fn new(key: Key<'_>) -> Self {
        let mut new = Self::default();
        new.set(key);
        new
    }

    #[inline]
    pub fn set(&mut self, key: Key<'_>) {
        replace(&mut self.row, key.row);
        replace(&mut self.family, key.family);
        self.set_column(key);
    }

    /// As [`set`](Self::set), for a key with the same row and family.
    #[inline]
    pub fn set_column(&mut self, key: Key<'_>) {
        replace(&mut self.qualifier, key.qualifier);
        (self.timestamp, self.code) = (key.timestamp, key.code);
    }

    #[inline]
    pub fn key(&self) -> Key<'_> {
        Key {
            row: &self.row,
            family: &self.family,
            qualifier: &self.qualifier,
            timestamp: self.timestamp,
            code: self.code,
        }
    }
}

#[inline]
fn replace(old: &mut Vec<u8>, new: &[u8]) {
    old.clear();
    old.extend_from_slice(new);
}

/// How a key differs from the one before, which has the same family.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// `Less` if the keys are in order and differ.
    pub order: Ordering,
    pub changes_row: bool,
    /// Whether the row or the qualifier differs.
    pub changes_column: bool,
    /// The leading bytes that the serialized keys share, up to the timestamp.
    pub prefix: usize,
}

impl Step {
    /// To a file's first key.
    pub const FIRST: Self = Self { order: Ordering::Less, changes_row: true, changes_column: true, prefix: 0 };

    #[inline(always)]
    pub fn between(last: Key<'_>, key: Key<'_>) -> Self {
        let (order, common) = compare(last.row, key.row);
        if order.is_ne() {
            let (old, new) = (last.row.len(), key.row.len());
            let prefix = if old == new { 2 + common } else { usize::from(old >> 8 == new >> 8) };
            return Self { order, prefix, ..Self::FIRST };
        }
        let (order, common) = compare(last.qualifier, key.qualifier);
        Self {
            order: order.then_with(|| (key.timestamp, key.code).cmp(&(last.timestamp, last.code))),
            changes_row: false,
            changes_column: order.is_ne(),
            prefix: key.qualifier_start() + common,
        }
    }
}

/// The order of two slices, and their common prefix.
#[inline(always)]
pub fn compare(a: &[u8], b: &[u8]) -> (Ordering, usize) {
    let common = common_prefix(a, b);
    (a.get(common).cmp(&b.get(common)), common)
}

/// Whether two slices are equal. For a few bytes, this is faster than a call to the C library.
#[inline(always)]
pub fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && common_prefix(a, b) == a.len()
}

/// How many leading bytes two slices share.
#[inline(always)]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let mut common = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let differs = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if differs != 0 {
            return common + differs.trailing_zeros() as usize / 8;
        }
        common += 8;
    }
    common + a[common..].iter().zip(&b[common..]).take_while(|(a, b)| a == b).count()
}
