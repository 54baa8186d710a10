//! Opening and creating a store, and taking snapshots of it.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use hbulk_fs::FileSystem;

use crate::error::unless;
use crate::layout::StoreDir;
use crate::manifest::{self, State, TableState};
use crate::open_files::OpenFiles;
use crate::{Error, Result, Table, TableName};

/// A folder of tables. It is cheap to clone, and any number of threads and processes may use one at once.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub dir: StoreDir,
    pub files: OpenFiles,
    /// The last state that was read.
    newest: Mutex<Option<Arc<State>>>,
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

    /// The newest committed state, whichever process committed it. This writes nothing and waits for no writer.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let Shared { dir, newest, .. } = &*self.0;
        let commit = manifest::newest_commit(dir)?;
        let mut newest = newest.lock().unwrap_or_else(PoisonError::into_inner);
        let state = match &*newest {
            Some(state) if state.commit >= commit => state,
            _ => newest.insert(Arc::new(manifest::read(dir, commit)?)),
        };
        Ok(Snapshot { store: self.clone(), state: Arc::clone(state) })
    }

    fn at(fs: Arc<dyn FileSystem>, dir: &Path) -> Self {
        let root = if dir.as_os_str().is_empty() { Path::new(".") } else { dir }.to_owned();
        Self(Arc::new(Shared { dir: StoreDir { fs, root }, files: OpenFiles::new(), newest: Mutex::new(None) }))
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

/// All tables as of one commit. Later commits do not change what it gives.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) store: Store,
    pub(crate) state: Arc<State>,
}

impl Snapshot {
    /// All tables, by namespace and then by name.
    pub fn tables(&self) -> Vec<Table> {
        self.state.tables.values().map(|state| self.handle(state)).collect()
    }

    /// The table of this name.
    pub fn table(&self, name: &TableName) -> Option<Table> {
        self.state.tables.get(name).map(|state| self.handle(state))
    }

    fn handle(&self, state: &Arc<TableState>) -> Table {
        Table { store: self.store.clone(), state: Arc::clone(state) }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.store.dir()).field(&self.state.commit).finish()
    }
}
