use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{LoadId, TableName};

/// The result of a call to the store.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call to the store failed. Unless it [is uncertain](Self::is_uncertain), the call has changed no table.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The disk failed.
    #[error(transparent)]
    Io(#[from] hbulk_fs::Error),

    /// A store file cannot be read.
    #[error(transparent)]
    HFile(#[from] hbulk_hfile::Error),

    /// The folder is missing, or holds no store.
    #[error("there is no store at {}", .0.display())]
    NoStore(PathBuf),

    /// A store was to be created among other files.
    #[error("{} is not empty and is not a store: choose a new or empty folder", .0.display())]
    NotEmpty(PathBuf),

    /// A later release wrote this file.
    #[error(
        "{} has store format version {found}, and this release reads up to version {supported}: use a newer hbulk",
        path.display()
    )]
    NewerFormat {
        /// The manifest file.
        path: PathBuf,
        /// Its version.
        found: u32,
        /// The newest version that can be read.
        supported: u32,
    },

    /// A file is not as it was committed.
    #[error("{} is damaged: {problem}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },

    /// A name breaks HBase's rules.
    #[error("{name:?} is not a valid table name: {problem}")]
    BadTableName {
        /// The name as it was given.
        name: String,
        /// The rule that it breaks.
        problem: String,
    },

    /// The store has no such table.
    #[error("there is no table {0}")]
    NoTable(TableName),

    /// The table is disabled.
    #[error("the table {0} is disabled: enable it first")]
    Disabled(TableName),

    /// The table has no such family.
    #[error("the table {table} has no column family {family:?}")]
    NoFamily {
        /// The table.
        table: TableName,
        /// The family that was asked for.
        family: String,
    },

    /// The store has no such namespace.
    #[error("there is no namespace {0}")]
    NoNamespace(String),

    /// A namespace would get more tables or regions than it may have.
    #[error("the namespace {namespace} would have {wanted} {what}, and its {property} is {limit}")]
    Quota {
        /// The namespace.
        namespace: String,
        /// "tables" or "regions".
        what: &'static str,
        /// How many it would have.
        wanted: usize,
        /// The property that sets the quota.
        property: &'static str,
        /// The quota.
        limit: usize,
    },

    /// A write, or a change to a table or a namespace, asks for something that the store does not take.
    #[error("{0}")]
    Invalid(String),

    /// The log could not take a group of writes, or could not make them durable.
    #[error("the write {}: {cause}", if *.uncertain { "may or may not be stored" } else { "was not stored" })]
    Log {
        /// Whether the write may be in. Each of its rows is in whole or not at all.
        uncertain: bool,
        /// What went wrong.
        cause: Arc<Error>,
    },

    /// A load asks for something that the store does not take.
    #[error("cannot load into {table}: {problem}")]
    Refused {
        /// The load's table.
        table: TableName,
        /// What is wrong with the load.
        problem: String,
    },

    /// The disk failed in the last step of a commit. The change is in whole or not at all.
    #[error("{} {}; check the table before you try again: {cause}",
        load.map_or("the change".to_owned(), |load| format!("load {load}")),
        if *.visible { "is in the table now, but may not survive a power cut" } else { "may or may not be in the table" }
    )]
    CommitUncertain {
        /// The number that a load has if it is in.
        load: Option<LoadId>,
        /// Whether readers are known to see it.
        visible: bool,
        /// What the disk said.
        cause: hbulk_fs::Error,
    },
}

impl Error {
    /// Whether what was asked for may have been done all the same.
    pub fn is_uncertain(&self) -> bool {
        matches!(self, Self::CommitUncertain { .. } | Self::Log { uncertain: true, .. })
    }

    /// For a commit that changes nothing that a read shows, so that it does not matter whether it is in.
    pub(crate) fn harmless(self) -> Self {
        match self {
            Self::CommitUncertain { cause, .. } => cause.into(),
            other => other,
        }
    }

    pub(crate) fn damaged(path: &Path, problem: impl Into<String>) -> Self {
        Self::Damaged { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn missing(path: &Path) -> Self {
        Self::damaged(path, "it is missing")
    }
}

/// Makes `None` of one kind of failure that the caller expects.
pub(crate) fn unless<T>(kind: std::io::ErrorKind, result: hbulk_fs::Result<T>) -> hbulk_fs::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == kind => Ok(None),
        other => other.map(Some),
    }
}
