//! What the frames of a manifest file hold, as JSON. Every later release must read all of this. A new field or
//! kind of change needs a new format version, since older releases refuse what they do not know.

use std::fmt;

use hbulk_hfile::FileSummary;
use serde::{Deserialize, Serialize};

use super::frame::Offset;
use crate::{TableDescriptor, TableName};

/// A commit's place in the store's history, from 1. The empty store is at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CommitNumber(pub u64);

impl CommitNumber {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The number of a committed load. It is unique in its store, and later loads have higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LoadId(pub u64);

impl fmt::Display for LoadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One of the files of a [`Load`](crate::Load).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub(crate) usize);

/// A file of the store: the commit that brought it, and which of that commit's files it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct FileName(pub CommitNumber, pub FileId);

/// The head of a manifest file: changes that apply together. A checkpoint is an edit of the empty store.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// The commit that the store is at afterwards.
    pub commit: CommitNumber,
    pub changes: Vec<(TableName, Change)>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(crate) enum Change {
    /// Creates the table, and its namespace if that is missing.
    Create {
        descriptor: TableDescriptor,
        splits: Vec<RowKey>,
    },
    Describe {
        descriptor: TableDescriptor,
    },
    /// For each region that gains files: its place in the table, and a frame of [`FileRef`]s.
    AddFiles {
        regions: Vec<(usize, Offset)>,
        max_timestamp: Option<i64>,
    },
    /// The frame holds what the caller had to say of the load.
    RecordLoad {
        load: LoadId,
        record: Offset,
    },
}

/// A region's share of a file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileRef {
    pub file: FileName,
    pub family: String,
    /// Of two cells with one key, the one with the higher number wins.
    pub sequence: u64,
    /// The share's first row, if the file has earlier ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<RowKey>,
    /// The row after the share, if the file has later ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<RowKey>,
    pub facts: FileFacts,
}

/// What is known of a whole file without opening it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileFacts {
    pub size: u64,
    pub cells: u64,
    pub rows: u64,
    /// The first row and the last.
    pub ends: (RowKey, RowKey),
    /// The lowest and the highest.
    pub timestamps: (i64, i64),
    /// The CRC32C of the last 4096 bytes, since an HFile's trailer has no checksum of its own.
    pub trailer_crc: u32,
}

impl FileFacts {
    pub fn new(summary: FileSummary, trailer_crc: u32) -> Self {
        let FileSummary { size, cells, rows, first_row, last_row, min_timestamp, max_timestamp, .. } = summary;
        let (ends, timestamps) = ((RowKey(first_row), RowKey(last_row)), (min_timestamp, max_timestamp));
        Self { size, cells, rows, ends, timestamps, trailer_crc }
    }
}

/// A row key. In JSON it is a string with one character for each byte.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct RowKey(pub Vec<u8>);

impl From<RowKey> for String {
    fn from(key: RowKey) -> Self {
        key.0.into_iter().map(char::from).collect()
    }
}

impl TryFrom<String> for RowKey {
    type Error = std::char::TryFromCharError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_ascii() {
            return Ok(Self(text.into_bytes()));
        }
        text.chars().map(u8::try_from).collect::<Result<_, _>>().map(Self)
    }
}

impl FileRef {
    /// No row of the share comes before this.
    pub fn lowest_row(&self) -> &[u8] {
        &self.start.as_ref().unwrap_or(&self.facts.ends.0).0
    }

    /// Whether some of the share may lie at or after `row`.
    pub fn reaches(&self, row: &[u8]) -> bool {
        match &self.stop {
            Some(stop) => *row < *stop.0,
            None => *row <= *self.facts.ends.1.0,
        }
    }

    pub fn covers(&self, row: &[u8]) -> bool {
        self.lowest_row() <= row && self.reaches(row)
    }
}
