//! The container of an edit or a checkpoint.
//!
//! ```text
//! file  = "HBULKMAN" | frame(u32 version) | frame(part)* | frame(head) | frame(u64 offset of the head)
//! frame = u32 length | payload | u32 CRC32C of length and payload          integers are little-endian
//! ```
//!
//! The magic and the first frame stay as they are in every version. A file gets its final name only when it is
//! whole and synced, so there are no torn tails: whatever does not check out is damage.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_fs::{FileSystem, ReadFile, WriteFile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MAGIC: &[u8] = b"HBULKMAN";
const VERSION: u32 = 2;
/// The length and the checksum.
const FRAME_OVERHEAD: u64 = 8;
const WRITE_SIZE: usize = 256 << 10;

/// Where a frame starts in its file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Offset(u64);

/// A frame that is read only when it is needed. It keeps its file open, so it outlives the file's name.
#[derive(Clone)]
pub(crate) struct Part {
    file: Arc<dyn ReadFile>,
    offset: u64,
}

impl Part {
    /// Checks a file's magic and version, and finds its head.
    pub fn head_of(file: Arc<dyn ReadFile>) -> Result<Self> {
        let first = Self { file, offset: MAGIC.len() as u64 };
        if first.file.size() < first.offset || *first.file.read_at(0, MAGIC.len())? != *MAGIC {
            return Err(Error::damaged(first.file.path(), "it does not start as a manifest does"));
        }
        let found = u32::from_le_bytes(first.array()?);
        if found > VERSION {
            return Err(Error::NewerFormat { path: first.file.path().to_owned(), found, supported: VERSION });
        }
        let last = first.sibling(Offset(first.file.size() - FRAME_OVERHEAD - size_of::<u64>() as u64));
        Ok(first.sibling(Offset(u64::from_le_bytes(last.array()?))))
    }

    /// Another frame of the same file.
    pub fn sibling(&self, Offset(offset): Offset) -> Self {
        Self { file: Arc::clone(&self.file), offset }
    }

    /// The payload, once its checksum has passed.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        let room = self.file.size().saturating_sub(self.offset).checked_sub(FRAME_OVERHEAD);
        let cut_short = || self.damaged("runs past the end of the file");
        let room = room.ok_or_else(cut_short)?;
        let length = self.file.read_at(self.offset, 4)?;
        let size = u32::from_le_bytes([length[0], length[1], length[2], length[3]]);
        if u64::from(size) > room {
            return Err(cut_short());
        }
        let payload = self.file.read_at(self.offset + 4, size as usize)?;
        if *self.file.read_at(self.offset + 4 + u64::from(size), 4)? != checksum(&length, &payload) {
            return Err(self.damaged("fails its checksum"));
        }
        Ok(payload)
    }

    /// The JSON values that the payload holds, one after the other.
    pub fn values<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let values: serde_json::Result<_> = serde_json::Deserializer::from_slice(&self.bytes()?).into_iter().collect();
        values.map_err(|error| self.unreadable(&error))
    }

    /// The one JSON value that the payload holds.
    pub fn value<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.bytes()?).map_err(|error| self.unreadable(&error))
    }

    /// Checks every frame of this one's file.
    pub fn verify_file(&self) -> Result<()> {
        let mut frame = self.sibling(Offset(MAGIC.len() as u64));
        while frame.offset < self.file.size() {
            frame.offset += frame.bytes()?.len() as u64 + FRAME_OVERHEAD;
        }
        Ok(())
    }

    pub fn damaged(&self, problem: &str) -> Error {
        Error::damaged(self.file.path(), format!("the record at offset {} {problem}", self.offset))
    }

    fn unreadable(&self, error: &serde_json::Error) -> Error {
        self.damaged(&format!("cannot be understood: {error}"))
    }

    fn array<const N: usize>(&self) -> Result<[u8; N]> {
        (*self.bytes()?).try_into().map_err(|_| self.damaged("has the wrong length"))
    }
}

fn checksum(length: &[u8], payload: &[u8]) -> [u8; 4] {
    let mut digest = crc_fast::Digest::new(crc_fast::CrcAlgorithm::Crc32Iscsi);
    digest.update(length);
    digest.update(payload);
    (digest.finalize() as u32).to_le_bytes()
}

/// Writes one manifest file.
pub(crate) struct FrameWriter {
    file: Box<dyn WriteFile>,
    path: PathBuf,
    written: u64,
    buffer: Vec<u8>,
}

impl FrameWriter {
    pub fn create(fs: &dyn FileSystem, path: &Path) -> Result<Self> {
        let mut writer = Self { file: fs.create(path)?, path: path.to_owned(), written: 0, buffer: MAGIC.to_vec() };
        writer.bytes(&VERSION.to_le_bytes())?;
        Ok(writer)
    }

    /// Adds a frame.
    pub fn bytes(&mut self, payload: &[u8]) -> Result<Offset> {
        let too_large = |_| self.error(io::Error::other("a record is larger than 4 GiB"));
        let length = u32::try_from(payload.len()).map_err(too_large)?.to_le_bytes();
        if self.buffer.len() >= WRITE_SIZE {
            self.file.append(&self.buffer)?;
            self.written += self.buffer.len() as u64;
            self.buffer.clear();
        }
        let offset = Offset(self.written + self.buffer.len() as u64);
        for piece in [&length, payload, &checksum(&length, payload)] {
            self.buffer.extend_from_slice(piece);
        }
        Ok(offset)
    }

    /// Adds a frame of JSON values, one to a line. Two such payloads joined make a third.
    pub fn values<T: Serialize>(&mut self, values: impl IntoIterator<Item = T>) -> Result<Offset> {
        let mut payload = Vec::new();
        for value in values {
            serde_json::to_writer(&mut payload, &value).map_err(|error| self.error(error.into()))?;
            payload.push(b'\n');
        }
        self.bytes(&payload)
    }

    /// Adds the head, and syncs the file.
    pub fn finish(mut self, head: &impl Serialize) -> Result<()> {
        let Offset(head) = self.values([head])?;
        self.bytes(&head.to_le_bytes())?;
        self.file.append(&self.buffer)?;
        Ok(self.file.sync()?)
    }

    fn error(&self, cause: io::Error) -> Error {
        hbulk_fs::Error::of("write", &self.path)(cause).into()
    }
}
