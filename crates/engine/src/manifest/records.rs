//! What the frames of a manifest file hold, as JSON. Every later release must read all of this. A new field or
//! kind of change needs a new format version, since older releases refuse what they do not know.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use hbulk_hfile::FileSummary;
use serde::{Deserialize, Serialize};

use super::frame::Offset;
use crate::descriptor::is_default;
use crate::{Properties, RowRange, TableDescriptor, TableName};

/// A commit's place in the store's history, from 1. The empty store is at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CommitNumber(pub u64);

impl CommitNumber {
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The sequence number of a load that starts when the store is at this commit, and has no open log. It is above
    /// those of all earlier logs and loads, and below those of all later ones.
    pub fn load_sequence(self) -> u64 {
        2 * self.0 + 2
    }

    /// The sequence number of a log that this commit opens.
    pub fn log_sequence(self) -> u64 {
        2 * self.0 + 1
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
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// The commit that the store is at afterwards.
    pub commit: CommitNumber,
    /// Each with its new properties, or with none if it is dropped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<(String, Option<Properties>)>,
    pub changes: Vec<(TableName, Change)>,
    /// All logs from now on, if they change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Vec<LogRef>>,
    /// The files that some region gives up.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub released: BTreeSet<FileName>,
    /// In a checkpoint, the commit of the one before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub previous: CommitNumber,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub(crate) enum Change {
    /// Creates the table, and its namespace if that is missing.
    Create {
        descriptor: TableDescriptor,
        splits: Vec<RowKey>,
    },
    Drop {},
    Describe {
        descriptor: TableDescriptor,
    },
    Status(Status),
    /// For each region that gains files: its place in the table, and a frame of [`FileRef`]s.
    AddFiles {
        regions: Vec<(usize, Offset)>,
        /// Only a load gives it.
        max_timestamp: Option<i64>,
    },
    /// Puts regions, each a first row and a frame of all its [`FileRef`]s, in the place of others.
    ReplaceRegions {
        places: Range<usize>,
        with: Vec<(RowKey, Offset)>,
    },
    /// These regions have in their files what the logs up to this sequence number hold for them.
    Flushed {
        places: Range<usize>,
        sequence: u64,
    },
    /// Only in a checkpoint: so many loads that are held no more, as a frame of pairs of number and record.
    EarlierLoads {
        count: usize,
        records: Offset,
    },
    /// The frame holds what the caller had to say of the load.
    RecordLoad {
        load: LoadId,
        record: Offset,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        hold: Option<Hold>,
    },
}

/// What the store itself keeps of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Status {
    /// Tells the table from earlier ones of its name, whose rows may still be in a log.
    pub life: u64,
    pub disabled: bool,
    /// The lowest timestamp that the clock may give a write.
    pub clock: i64,
    /// Compaction has taken in a load with this sequence number, so none up to it is held back any more.
    pub settled: u64,
    /// No cell that has been flushed has a higher timestamp.
    pub max_flushed: Option<i64>,
}

/// What it takes to hold a load's files back from compaction.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hold {
    pub sequence: u64,
    /// When the load was committed.
    pub time: i64,
}

/// A log with rows that are not yet in files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogRef {
    /// The commit whose folder it is in.
    pub file: CommitNumber,
    /// That of its cells.
    pub sequence: u64,
    /// Where its last record ends, once it takes no more. Only the newest log can be open.
    pub end: Option<u64>,
}

/// A region's share of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// How many of the cells are delete markers. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub markers: Option<u64>,
    /// The first row and the last.
    pub ends: (RowKey, RowKey),
    /// The lowest and the highest.
    pub timestamps: (i64, i64),
    /// The CRC32C of the last 4096 bytes, since an HFile's trailer has no checksum of its own.
    pub trailer_crc: u32,
}

impl FileFacts {
    pub fn new(summary: FileSummary, trailer_crc: u32) -> Self {
        let FileSummary { size, cells, rows, markers, first_row, last_row, min_timestamp, max_timestamp, .. } = summary;
        let (ends, timestamps) = ((RowKey(first_row), RowKey(last_row)), (min_timestamp, max_timestamp));
        Self { size, cells, rows, markers: Some(markers), ends, timestamps, trailer_crc }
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

    pub fn is_whole(&self) -> bool {
        self.start.is_none() && self.stop.is_none()
    }

    /// The part of the share that is in a range, if there is one.
    pub fn clipped(&self, range: &RowRange) -> Option<Self> {
        let mut share = range.overlaps(self).then(|| self.clone())?;
        if *self.lowest_row() < *range.start {
            share.start = Some(RowKey(range.start.clone()));
        }
        if !range.stop.is_empty() && self.reaches(&range.stop) {
            share.stop = Some(RowKey(range.stop.clone()));
        }
        Some(share)
    }
}
