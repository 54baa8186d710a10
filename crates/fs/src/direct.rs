//! Writes a large file past the page cache, on a thread of its own.
//!
//! Copying into the page cache and writing it back costs about a CPU-second per gigabyte, which is as much as encoding
//! the blocks does. A direct write costs next to none.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, Sender, bounded};
use memmap2::{Advice, MmapMut};
use rustix::fs::{OFlags, fcntl_setfl};

use crate::{Error, Result, WriteFile};

/// One huge page, so that a buffer is one piece of physical memory to the disk.
const BUFFER_SIZE: usize = 2 << 20;
/// One being filled, one being written, and one to even out the pace.
const BUFFERS: usize = 3;
/// The disk has a cache of its own. Emptying it after this many buffers leaves the last sync little to wait for.
const SYNC_EVERY: usize = 8;

/// A fresh buffer must be zeroed, which for a small file takes longer than its write.
static SPARE: LazyLock<(Sender<MmapMut>, Receiver<MmapMut>)> = LazyLock::new(|| bounded(1));

pub(crate) struct DirectWriter {
    file: Arc<File>,
    path: PathBuf,
    buffer: Option<MmapMut>,
    filled: usize,
    behind: Option<WriteBehind>,
    /// After a failed write the file has a hole, and must never pass a sync.
    failed: bool,
}

impl DirectWriter {
    pub(crate) fn new(file: File, path: &Path) -> Self {
        Self { file: Arc::new(file), path: path.to_owned(), buffer: None, filled: 0, behind: None, failed: false }
    }

    fn fill(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let mut buffer = self.buffer.take().map_or_else(new_buffer, Ok)?;
            let (now, later) = bytes.split_at(bytes.len().min(BUFFER_SIZE - self.filled));
            buffer[self.filled..][..now.len()].copy_from_slice(now);
            (self.filled, bytes) = (self.filled + now.len(), later);
            if self.filled == BUFFER_SIZE {
                let behind = self.behind.take().map_or_else(|| WriteBehind::start(&self.file), Ok)?;
                let (behind, empty) = behind.exchange(buffer)?;
                (self.behind, buffer, self.filled) = (Some(behind), empty, 0);
            }
            self.buffer = Some(buffer);
        }
        Ok(())
    }

    fn drain(&mut self) -> io::Result<()> {
        self.behind.take().map_or(Ok(()), WriteBehind::stop)?;
        let filled = std::mem::take(&mut self.filled);
        let Some(tail) = self.buffer.take() else { return Ok(()) };
        write_cached(&self.file, &tail[..filled])?;
        let _ = SPARE.0.try_send(tail);
        Ok(())
    }

    fn attempt(&mut self, action: &'static str, step: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        let result = if self.failed { Err(io::Error::other("an earlier write failed")) } else { step(self) };
        self.failed = result.is_err();
        result.map_err(Error::of(action, &self.path))
    }
}

impl WriteFile for DirectWriter {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.attempt("write", |this| this.fill(bytes))
    }

    fn flush(&mut self) -> Result<()> {
        self.attempt("write", Self::drain)
    }

    fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.attempt("sync", |this| this.file.sync_data())
    }
}

/// The thread that writes full buffers.
struct WriteBehind {
    full: Sender<MmapMut>,
    empty: Receiver<MmapMut>,
    buffers: usize,
    thread: JoinHandle<io::Result<()>>,
}

impl WriteBehind {
    fn start(file: &Arc<File>) -> io::Result<Self> {
        // A file system that refuses the flag gets ordinary writes.
        let _ = fcntl_setfl(file, OFlags::DIRECT);
        let (full, to_write) = bounded::<MmapMut>(BUFFERS);
        let (written, empty) = bounded(BUFFERS);
        let file = Arc::clone(file);
        let thread = thread::Builder::new().name("disk".into()).spawn(move || {
            for (buffer, count) in to_write.into_iter().zip(1_usize..) {
                let done = match (&*file).write(&buffer) {
                    // Some take the flag and then refuse the write, or its place in the file.
                    Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Interrupted) => 0,
                    other => other?,
                };
                if done < buffer.len() {
                    write_cached(&file, &buffer[done..])?;
                }
                let _ = written.send(buffer);
                if count.is_multiple_of(SYNC_EVERY) {
                    file.sync_data()?;
                }
            }
            Ok(())
        })?;
        Ok(Self { full, empty, buffers: 1, thread })
    }

    /// Queues a full buffer and gives one to fill.
    fn exchange(mut self, buffer: MmapMut) -> io::Result<(Self, MmapMut)> {
        if self.full.send(buffer).is_ok() {
            if self.empty.is_empty() && self.buffers < BUFFERS {
                self.buffers += 1;
                return Ok((self, new_buffer()?));
            }
            if let Ok(empty) = self.empty.recv() {
                return Ok((self, empty));
            }
        }
        self.stop().and(Err(io::Error::other("the writing thread ended early")))
    }

    fn stop(self) -> io::Result<()> {
        drop(self.full);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn new_buffer() -> io::Result<MmapMut> {
    if let Ok(spare) = SPARE.1.try_recv() {
        return Ok(spare);
    }
    let buffer = MmapMut::map_anon(BUFFER_SIZE)?;
    // Only a hint: small pages work too.
    let _ = buffer.advise(Advice::HugePage);
    Ok(buffer)
}

/// Writes through the page cache, which takes any length at any place.
fn write_cached(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    fcntl_setfl(file, OFlags::empty())?;
    file.write_all(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_arrives_whatever_the_appends_and_flushes() {
        let dir = tempfile::tempdir().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for (case, size) in [0, 1, BUFFER_SIZE, BUFFER_SIZE + 1, 7 * BUFFER_SIZE + 12_345].into_iter().enumerate() {
            let path = dir.path().join(case.to_string());
            let mut bytes = vec![0; size];
            rng.fill(&mut bytes);
            let mut writer = DirectWriter::new(File::create_new(&path).unwrap(), &path);
            for (index, piece) in bytes.chunks(700_001).enumerate() {
                writer.append(piece).unwrap();
                if index == 7 {
                    writer.flush().unwrap();
                }
            }
            writer.sync().unwrap();
            assert!(std::fs::read(&path).unwrap() == bytes, "size {size}");
        }
    }

    #[test]
    fn a_failed_write_fails_every_later_sync() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("read-only");
        File::create_new(&path).unwrap();
        let mut writer = DirectWriter::new(File::open(&path).unwrap(), &path);
        writer.append(&vec![1; BUFFER_SIZE]).unwrap();
        assert!(writer.sync().is_err());
        assert!(writer.sync().is_err());
    }
}
