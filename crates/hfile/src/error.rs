use std::path::PathBuf;

/// The result of reading or writing an HFile.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an HFile could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file system failed.
    #[error(transparent)]
    Fs(#[from] hbulk_fs::Error),

    /// A file breaks the format.
    #[error("{} is damaged at offset {offset}: {problem}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where the block or the trailer with the damage starts.
        offset: u64,
        /// What is wrong there.
        problem: String,
    },

    /// A file may be sound, but uses a part of the format that this crate lacks.
    #[error("cannot read {}: {feature} is not supported", path.display())]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What it uses.
        feature: String,
    },

    /// A cell, a name or a setting was refused.
    #[error("{0}")]
    Invalid(String),

    /// A compression library failed, which takes a lack of memory.
    #[error("cannot compress a block: {0}")]
    Compress(std::io::Error),
}

/// What is wrong with some bytes. The reader adds the path and the offset.
pub(crate) type Flaw = &'static str;

/// The result of parsing bytes that may be damaged.
pub(crate) type Parsed<T> = std::result::Result<T, Flaw>;

/// Fails with `flaw` unless the condition holds.
#[inline]
pub(crate) fn require(condition: bool, flaw: Flaw) -> Parsed<()> {
    if condition { Ok(()) } else { Err(flaw) }
}
