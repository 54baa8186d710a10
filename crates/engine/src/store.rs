//! Opening and creating a store.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hbulk_fs::FileSystem;
use hbulk_hfile::{BlockCache, CacheStats};

use crate::commit::WriterState;
use crate::error::unless;
use crate::layout::StoreDir;
use crate::open_files::OpenFiles;
use crate::snapshot::Newest;
use crate::write::Queue;
use crate::{Error, Result, StoreOptions};

/// A folder of tables. It is cheap to clone, and any number of threads and processes may use one at once.
///
/// It starts no thread that outlives a call, holds no lock between calls, and needs no closing.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub dir: StoreDir,
    pub options: StoreOptions,
    pub files: OpenFiles,
    pub cache: Arc<BlockCache>,
    pub newest: Mutex<Newest>,
    pub writer: Mutex<WriterState>,
    pub queue: Queue,
}

/// What our mutexes guard stays sound when a thread panics.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// Opens the store in `dir`, and writes nothing. [`Error::NoStore`] says that there is none.
    pub fn open(fs: Arc<dyn FileSystem>, dir: impl AsRef<Path>) -> Result<Self> {
        let store = Self::at(fs, dir.as_ref());
        if store.exists()? { Ok(store) } else { Err(Error::NoStore(dir.as_ref().to_owned())) }
    }

    /// Opens the store in `dir`, or creates it if the folder is empty or missing. Also says whether this call
    /// created it, which is true for just one of several that race.
    pub fn open_or_create(fs: Arc<dyn FileSystem>, dir: impl AsRef<Path>) -> Result<(Self, bool)> {
        let store = Self::at(fs, dir.as_ref());
        if store.exists()? {
            return Ok((store, false));
        }
        let dir = &store.0.dir;
        create_durably(&*dir.fs, &dir.root)?;
        let is_empty = dir.fs.list(&dir.root)?.iter().all(|entry| entry.path.ends_with("lost+found"));
        // The marker is a store's first entry, so it is there by now if the entries are a rival creator's.
        if !is_empty && !store.exists()? {
            return Err(Error::NotEmpty(dir.root.clone()));
        }
        let created = dir.touch(&dir.marker())?;
        Ok((store, created))
    }

    /// The store's folder.
    pub fn dir(&self) -> &Path {
        &self.0.dir.root
    }

    /// Another handle on this store, with memstores and a block cache of its own.
    #[must_use]
    pub fn with_options(&self, options: StoreOptions) -> Self {
        Self::new(self.0.dir.clone(), options)
    }

    /// What the block cache holds, and how often it has spared a read.
    pub fn cache_stats(&self) -> CacheStats {
        self.0.cache.stats()
    }

    pub(crate) fn now(&self) -> i64 {
        (self.0.options.clock)()
    }

    fn at(fs: Arc<dyn FileSystem>, dir: &Path) -> Self {
        let root = if dir.as_os_str().is_empty() { Path::new(".") } else { dir }.to_owned();
        Self::new(StoreDir { fs, root }, StoreOptions::default())
    }

    fn new(dir: StoreDir, options: StoreOptions) -> Self {
        let (files, cache) = (OpenFiles::new(), Arc::new(BlockCache::new(options.block_cache_size)));
        let (newest, writer, queue) = Default::default();
        Self(Arc::new(Shared { dir, options, files, cache, newest, writer, queue }))
    }

    fn exists(&self) -> Result<bool> {
        match self.0.dir.fs.open(&self.0.dir.marker()) {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

/// Creates a folder and its missing parents. Nothing is put into a folder before its own name is durable, so a
/// process that dies here leaves at most one name for the next to sync.
fn create_durably(fs: &dyn FileSystem, dir: &Path) -> Result<()> {
    let is_missing = fs.list(dir).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    if is_missing {
        if let Some(parent) = dir.parent() {
            create_durably(fs, if parent.as_os_str().is_empty() { Path::new(".") } else { parent })?;
        }
        unless(ErrorKind::AlreadyExists, fs.create_dir(dir))?;
    }
    match fs.sync_dir(&dir.join("..")).map_err(|error| (error.kind(), error)) {
        // Above a folder that was already there may be one that we cannot read, or a disk that takes no syncs.
        Err((ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::ReadOnlyFilesystem, _))
            if !is_missing =>
        {
            Ok(())
        }
        synced => synced.map_err(|(_, error)| error.into()),
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.dir()).finish()
    }
}
