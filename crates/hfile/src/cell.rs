//! Cells, their order and their limits.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use crate::format::key::Key;
use crate::{Error, Result, escape};

/// The most bytes in a row key.
pub const MAX_ROW_LEN: usize = i16::MAX as usize;

/// The most bytes in a family name.
pub const MAX_FAMILY_LEN: usize = i8::MAX as usize;

/// The most bytes in a cell's qualifier and value together.
pub const MAX_CELL_LEN: usize = 256 << 20;

/// One version of one column of a row, or a marker that deletes some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    /// The row key.
    pub row: &'a [u8],
    /// The column family.
    pub family: &'a [u8],
    /// The column's name within the family.
    pub qualifier: &'a [u8],
    /// The version, by convention in milliseconds since 1970.
    pub timestamp: i64,
    /// Whether it is a value or a marker.
    pub kind: CellKind,
    /// The value; empty in a marker.
    pub value: &'a [u8],
}

impl<'a> Cell<'a> {
    /// Compares keys in HBase's order: by row, family and qualifier, then newest first, then markers before values.
    #[inline]
    pub fn cmp_key(&self, other: &Cell<'_>) -> Ordering {
        self.key().cmp(&other.key())
    }

    #[inline]
    pub(crate) fn key(&self) -> Key<'a> {
        let Self { row, family, qualifier, timestamp, kind, .. } = *self;
        Key { row, family, qualifier, timestamp, code: kind.code() }
    }

    /// Refuses a cell that the format cannot hold, or that HBase would load and then fail to read.
    #[inline]
    pub fn check(&self) -> Result<()> {
        let len = self.qualifier.len() + self.value.len();
        if !(1..=MAX_ROW_LEN).contains(&self.row.len()) {
            self.refuse(format_args!("a row key must have 1 to {MAX_ROW_LEN} bytes, not {}", self.row.len()))
        } else if self.family.len() > MAX_FAMILY_LEN {
            self.refuse(format_args!("a family name may have {MAX_FAMILY_LEN} bytes, not {}", self.family.len()))
        } else if len > MAX_CELL_LEN {
            self.refuse(format_args!("a qualifier and its value may have {MAX_CELL_LEN} bytes, not {len}"))
        } else if self.timestamp < 0 {
            self.refuse(format_args!("a timestamp may not be negative"))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn refuse(&self, problem: fmt::Arguments<'_>) -> Result<()> {
        Err(Error::Invalid(format!("cannot store the cell {}: {problem}", self.key())))
    }
}

/// What a cell does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum CellKind {
    /// Holds a value.
    #[default]
    Put = 4,
    /// Hides its column's version with the same timestamp.
    Delete = 8,
    /// Hides the version with the same timestamp in every column of its family.
    DeleteFamilyVersion = 10,
    /// Hides its column's versions up to its timestamp.
    DeleteColumn = 12,
    /// Hides the versions up to its timestamp in every column of its family.
    DeleteFamily = 14,
}

impl CellKind {
    /// HBase's type byte. Where keys are otherwise equal, the higher one comes first.
    #[inline]
    pub fn code(self) -> u8 {
        self as u8
    }

    /// The kind that a type byte stands for.
    #[inline]
    pub fn from_code(code: u8) -> Option<Self> {
        [Self::Put, Self::Delete, Self::DeleteFamilyVersion, Self::DeleteColumn, Self::DeleteFamily]
            .into_iter()
            .find(|kind| kind.code() == code)
    }

    /// HBase's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Put => "Put",
            Self::Delete => "Delete",
            Self::DeleteFamilyVersion => "DeleteFamilyVersion",
            Self::DeleteColumn => "DeleteColumn",
            Self::DeleteFamily => "DeleteFamily",
        }
    }

    /// Whether it is a marker for a whole family.
    #[inline]
    pub fn deletes_family(self) -> bool {
        matches!(self, Self::DeleteFamily | Self::DeleteFamilyVersion)
    }
}

impl Display for CellKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Refuses a name that HBase does not allow for a column family.
pub fn check_family_name(name: impl AsRef<[u8]>) -> Result<()> {
    let name = name.as_ref();
    let problem = if !(1..=MAX_FAMILY_LEN).contains(&name.len()) {
        "it must have 1 to 127 bytes"
    } else if name.starts_with(b".") {
        "it may not start with a dot"
    } else if name.iter().any(|byte| byte.is_ascii_control() || br":/\".contains(byte)) {
        "it may not hold a colon, a slash, a backslash or a control character"
    } else if name == b"recovered.edits" {
        "HBase reserves it"
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("'{}' cannot name a column family: {problem}", escape(name))))
}
