//! The file of a run. It has no name, so it goes with the process, however that ends.
//!
//! It is written past the page cache. A spill is as a rule larger than that, where it would push out everything else
//! and stall the job when it is written back in bursts.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hbulk_fs::{FileSystem, LocalFs, WriteFile};

use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct SpillFile {
    pub(crate) file: File,
    dir: PathBuf,
}

impl SpillFile {
    /// Also gives the way to write it. What is written can be read after a flush.
    pub(crate) fn create(dir: &Path) -> Result<(Self, Box<dyn WriteFile>)> {
        let open = |path: &Path| {
            let writer = LocalFs.create_bulk(path).map_err(|error| error.cause)?;
            Ok((File::options().read(true).write(true).open(path)?, writer))
        };
        let named = tempfile::Builder::new().make_in(dir, open);
        let (file, writer) =
            named.map_err(|cause| Error::Spill { action: "write", dir: dir.to_owned(), cause })?.into_file();
        Ok((Self { file, dir: dir.to_owned() }, writer))
    }

    pub(crate) fn error(&self, action: &'static str, cause: io::Error) -> Error {
        Error::Spill { action, dir: self.dir.clone(), cause }
    }

    pub(crate) fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.read_exact_at(bytes, offset)
    }
}

/// Both are hints, which may fail.
#[cfg(target_os = "linux")]
impl SpillFile {
    /// Starts reading bytes that will be needed soon.
    pub(crate) fn read_ahead(&self, bytes: Range<u64>) {
        if let Some(len) = std::num::NonZeroU64::new(bytes.end - bytes.start) {
            let _ = rustix::fs::fadvise(&self.file, bytes.start, Some(len), rustix::fs::Advice::WillNeed);
        }
    }

    /// Frees the disk and the cache that the first `len` bytes take.
    pub(crate) fn release(&self, len: u64) {
        use rustix::fs::FallocateFlags as Flags;
        // Each hole costs the disk some work, so they grow in large steps.
        const HOLE_STEP: u64 = 8 << 20;
        let _ = rustix::fs::fadvise(&self.file, 0, std::num::NonZeroU64::new(len.max(1)), rustix::fs::Advice::DontNeed);
        let _ = rustix::fs::fallocate(&self.file, Flags::PUNCH_HOLE | Flags::KEEP_SIZE, 0, len - len % HOLE_STEP);
    }
}

#[cfg(not(target_os = "linux"))]
impl SpillFile {
    pub(crate) fn read_ahead(&self, _bytes: Range<u64>) {}

    pub(crate) fn release(&self, _len: u64) {}
}
