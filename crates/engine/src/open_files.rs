//! Opens store files when they are first read, and keeps a bounded number open.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use hbulk_fs::ReadFile;
use hbulk_hfile::{Reader, TRAILER_LEN};
use lru::LruCache;

use crate::manifest::{FileFacts, FileName, FileRef};
use crate::{Error, Result, Store};

/// Files are mapped and hold no descriptor, so this bounds memory and the process's number of mappings.
const MAX_OPEN: NonZeroUsize = NonZeroUsize::new(4096).expect("not zero");

pub(crate) fn trailer_crc(trailer: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(trailer)
}

pub(crate) struct OpenFiles(Mutex<LruCache<FileName, Arc<Reader>>>);

impl OpenFiles {
    pub fn new() -> Self {
        // Made in two steps so that its table grows with use.
        let mut cache = LruCache::unbounded();
        cache.resize(MAX_OPEN);
        Self(Mutex::new(cache))
    }
}

impl Store {
    pub(crate) fn reader(&self, file: &FileRef) -> Result<Arc<Reader>> {
        let cache = || self.0.files.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(reader) = cache().get(&file.file) {
            return Ok(Arc::clone(reader));
        }
        let reader = Arc::new(self.open_file(file)?);
        cache().put(file.file, Arc::clone(&reader));
        Ok(reader)
    }

    /// A reader that no one else shares.
    pub(crate) fn open_file(&self, file: &FileRef) -> Result<Reader> {
        let dir = &self.0.dir;
        open_checked(dir.fs.open_immutable(&dir.file(file.file))?, &file.facts)
    }
}

/// Opens a file once the part that HFile's own checksums leave out has proved to be as it was committed.
pub(crate) fn open_checked(file: Arc<dyn ReadFile>, facts: &FileFacts) -> Result<Reader> {
    let size = file.size();
    if size != facts.size {
        return Err(Error::damaged(file.path(), format!("it has {size} bytes, and the manifest says {}", facts.size)));
    }
    let offset = size.saturating_sub(TRAILER_LEN as u64);
    if trailer_crc(&file.read_at(offset, (size - offset) as usize)?) != facts.trailer_crc {
        return Err(Error::damaged(file.path(), format!("the trailer at offset {offset} fails its checksum")));
    }
    Ok(Reader::open(file)?)
}
