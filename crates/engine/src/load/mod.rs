//! A load: files staged out of sight under a table's load lock, and then committed in one step.

mod commit;
mod edit;
mod staged;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use commit::{Commit, NewFile};
use hbulk_fs::{Lock, LockMode, ReadFile, WriteFile};
use hbulk_hfile::{Reader, escape};
use staged::StagedFile;

use crate::layout::{StoreDir, TableHash, file_in};
use crate::verify::{UNHONOURED_TAGS, summary_of};
use crate::{Error, FileId, Result, Store, Table, TableName, strays};

impl Store {
    /// Starts a load into a table, which need not exist yet. Waits for any other load into that table to end, and
    /// removes what dead loads have left in the store.
    pub fn begin_load(&self, table: &TableName) -> Result<Load> {
        let lock = self.0.dir.fs.lock(&self.load_lock(table)?, LockMode::Exclusive)?;
        Load::begin(self, table, lock)
    }

    /// As [`begin_load`](Self::begin_load), but gives `None` rather than wait.
    pub fn try_begin_load(&self, table: &TableName) -> Result<Option<Load>> {
        let lock = self.0.dir.fs.try_lock(&self.load_lock(table)?, LockMode::Exclusive)?;
        lock.map(|lock| Load::begin(self, table, lock)).transpose()
    }

    fn load_lock(&self, table: &TableName) -> Result<PathBuf> {
        let dir = &self.0.dir;
        let path = dir.load_lock(TableHash::of(table));
        if dir.fs.open(&path).is_err() {
            // A power cut that kept this entry and lost a new store's marker would leave a folder that we refuse.
            if self.snapshot()?.state.tables.is_empty() {
                dir.fs.sync_dir(&dir.root)?;
            }
            dir.touch(&path)?;
        }
        Ok(path)
    }
}

/// A load that is being built. It holds up nothing but other loads into its table. Dropping it removes all that it
/// wrote and did not commit.
pub struct Load {
    store: Store,
    name: TableName,
    table: Option<Table>,
    staging: PathBuf,
    scratch: PathBuf,
    /// By [`FileId`].
    files: Mutex<Vec<StagedFile>>,
    /// Tells other processes that the folders are in use.
    _lock: Lock,
}

impl Load {
    fn begin(store: &Store, name: &TableName, lock: Lock) -> Result<Self> {
        let (dir, hash) = (&store.0.dir, TableHash::of(name));
        // First, so that nothing is removed from a store that is damaged or of a newer format.
        let table = store.snapshot()?.table(name);
        strays::collect(dir, hash)?;
        let (staging, scratch) = dir.new_load_folders(hash);
        let (store, name) = (store.clone(), name.clone());
        let load = Self { store, name, table, staging, scratch, files: Mutex::default(), _lock: lock };
        dir.fs.create_dir(&load.staging)?;
        dir.fs.create_dir(&load.scratch)?;
        Ok(load)
    }

    /// The table as of the load's start, if it existed.
    pub fn table(&self) -> Option<Table> {
        self.table.clone()
    }

    /// An empty folder for the caller's temporary files. It goes when the load ends, even by a crash.
    pub fn scratch_dir(&self) -> &Path {
        &self.scratch
    }

    /// Makes a file to write an HFile to. The commit refuses it unless it was synced after its last write.
    pub fn create_file(&self) -> Result<(FileId, Box<dyn WriteFile>)> {
        let staged = StagedFile::default();
        let id = {
            let mut files = self.files();
            files.push(staged.clone());
            FileId(files.len() - 1)
        };
        let path = file_in(&self.staging, id);
        Ok((id, staged.watch(self.dir().fs.create_bulk(&path)?, path)))
    }

    /// Opens a file of this load, to read what has been flushed or synced.
    pub fn open_file(&self, id: FileId) -> Result<Arc<dyn ReadFile>> {
        Ok(self.dir().fs.open(&file_in(&self.staging, id))?)
    }

    /// Checks all of a file that came from elsewhere, and describes it for the commit. Refuses cells that are not
    /// of `family`, and cells with tags that HBase would act on.
    pub fn verify_file(&self, id: FileId, family: &str) -> Result<NewFile> {
        let reader = Reader::open(self.open_file(id)?)?;
        let found = reader.verify()?;
        if found.has_system_tags {
            return Err(self.refuse(format!("the file {UNHONOURED_TAGS}")));
        }
        if found.cells > 0 && found.family != family.as_bytes() {
            return Err(self.refuse(format!("the file's cells are of family {}, not {family}", escape(&found.family))));
        }
        Ok(NewFile { id, family: family.to_owned(), summary: summary_of(found, reader.info().size) })
    }

    fn dir(&self) -> &StoreDir {
        &self.store.0.dir
    }

    fn files(&self) -> MutexGuard<'_, Vec<StagedFile>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn refuse(&self, problem: impl Into<String>) -> Error {
        Error::Refused { table: self.name.clone(), problem: problem.into() }
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        // A commit has renamed the staging folder away. What cannot be removed now is left to the next load.
        _ = self.dir().remove_tree(&self.scratch);
        _ = self.dir().remove_tree(&self.staging);
    }
}

impl fmt::Debug for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Load").field(&self.name).field(&self.staging).finish()
    }
}
