//! Opens store files when they are first read, and keeps a bounded number open.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, MutexGuard};

use hbulk_fs::ReadFile;
use hbulk_hfile::{Reader, TRAILER_LEN};
use lru::LruCache;

use crate::manifest::{FileFacts, FileName, FileRef, State};
use crate::store::locked;
use crate::{Error, Result, RowRange, Store};

/// Files are mapped and hold no descriptor, so this bounds memory and the process's number of mappings.
const MAX_OPEN: NonZeroUsize = NonZeroUsize::new(4096).expect("not zero");

const TAIL_LEN: u64 = 16 << 10;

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

    /// Closes the files that a state has given up, since a mapping keeps a deleted file's space in use.
    pub fn close_dead(&self, state: &State) {
        let open: Vec<_> = self.cache().iter().map(|(name, _)| *name).filter(|name| name.0 <= state.commit).collect();
        if !open.is_empty() {
            let live = state.live_files().unwrap_or_default();
            open.iter().filter(|name| !live.contains(name)).for_each(|name| _ = self.cache().pop(name));
        }
    }

    fn cache(&self) -> MutexGuard<'_, LruCache<FileName, Arc<Reader>>> {
        locked(&self.0)
    }
}

impl Store {
    pub(crate) fn reader(&self, file: &FileRef) -> Result<Arc<Reader>> {
        let cache = || self.0.files.cache();
        if let Some(reader) = cache().get(&file.file) {
            return Ok(Arc::clone(reader));
        }
        let reader = Arc::new(self.open_file(file)?.with_cache(Arc::clone(&self.0.cache)));
        cache().put(file.file, Arc::clone(&reader));
        Ok(reader)
    }

    /// About how many of a file's bytes are in a share of it.
    pub(crate) fn share_size(&self, file: &FileRef) -> Result<u64> {
        if file.is_whole() {
            return Ok(file.facts.size);
        }
        let (reader, past_the_end) = (self.reader(file)?, RowRange::of_row(&file.facts.ends.1.0).stop);
        let all = reader.offset_of_row(&past_the_end)?;
        let before = reader.offset_of_row(file.lowest_row())?;
        let through = file.stop.as_ref().map_or(Ok(all), |stop| reader.offset_of_row(&stop.0))?;
        Ok((u128::from(file.facts.size) * u128::from(through.saturating_sub(before)) / u128::from(all.max(1))) as u64)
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
    // The blocks that are read on opening mostly lie this close to the end.
    file.will_read(size.saturating_sub(TAIL_LEN), size.min(TAIL_LEN) as usize);
    if trailer_crc(&file.read_at(offset, (size - offset) as usize)?) != facts.trailer_crc {
        return Err(Error::damaged(file.path(), format!("the trailer at offset {offset} fails its checksum")));
    }
    Ok(Reader::open(file)?)
}
