//! The names in a store's folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_fs::FileSystem;

use crate::error::unless;
use crate::manifest::{CommitNumber, FileId, FileName};
use crate::{Result, TableName};

const NEW_CHECKPOINT: &str = "manifest-checkpoint.new";

/// A store's folder on its disk.
#[derive(Debug)]
pub(crate) struct StoreDir {
    pub fs: Arc<dyn FileSystem>,
    pub root: PathBuf,
}

/// Stands for a table in the names of its load lock and its loads' folders, which a table's own name may not suit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TableHash(u64);

impl TableHash {
    pub fn of(table: &TableName) -> Self {
        Self(crc_fast::checksum(crc_fast::CrcAlgorithm::Crc64Nvme, table.to_string().as_bytes()))
    }
}

/// What an entry of the store's folder is, going by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Commit(CommitNumber),
    /// The staging or scratch folder of a load, live or dead.
    LoadFolder(TableHash),
    NewCheckpoint,
    /// The marker, the checkpoint, a lock, or something that is not ours.
    Other,
}

impl Role {
    fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        if let Some(number) = name.strip_prefix("commit-") {
            let is_ours = number.len() >= 10 && number.bytes().all(|byte| byte.is_ascii_digit());
            return number.parse().ok().filter(|_| is_ours).map(|number| Self::Commit(CommitNumber(number)));
        }
        if let Some(rest) = name.strip_prefix("load-") {
            let (hash, rest) = rest.split_at_checked(16)?;
            let hash = TableHash(u64::from_str_radix(hash, 16).ok()?);
            return (rest.ends_with(".staging") || rest.ends_with(".scratch")).then_some(Self::LoadFolder(hash));
        }
        (name == NEW_CHECKPOINT).then_some(Self::NewCheckpoint)
    }
}

impl StoreDir {
    /// The empty file that makes the folder a store. Locking it is the store lock.
    pub fn marker(&self) -> PathBuf {
        self.root.join("hbulk-store")
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.root.join("manifest-checkpoint")
    }

    pub fn new_checkpoint(&self) -> PathBuf {
        self.root.join(NEW_CHECKPOINT)
    }

    pub fn commit(&self, number: CommitNumber) -> PathBuf {
        self.root.join(format!("commit-{:010}", number.0))
    }

    pub fn file(&self, FileName(commit, id): FileName) -> PathBuf {
        file_in(&self.commit(commit), id)
    }

    pub fn load_lock(&self, table: TableHash) -> PathBuf {
        self.root.join(format!("load-{:016x}.lock", table.0))
    }

    /// Names for a load's staging and scratch folders. They are random, so that two loads share no folder even if
    /// someone deletes a lock file.
    pub fn new_load_folders(&self, table: TableHash) -> (PathBuf, PathBuf) {
        let stem = self.root.join(format!("load-{:016x}-{:016x}", table.0, fastrand::u64(..)));
        (stem.with_extension("staging"), stem.with_extension("scratch"))
    }

    pub fn entries(&self) -> Result<Vec<(PathBuf, Role)>> {
        let with_role = |path: PathBuf| {
            let role = Role::of(&path).unwrap_or(Role::Other);
            (path, role)
        };
        Ok(self.fs.list(&self.root)?.into_iter().map(|entry| with_role(entry.path)).collect())
    }

    /// Creates an empty file, and says whether it was missing.
    pub fn touch(&self, path: &Path) -> Result<bool> {
        Ok(unless(ErrorKind::AlreadyExists, self.fs.create(path))?.is_some())
    }

    /// Removes a folder and all that is in it.
    pub fn remove_tree(&self, dir: &Path) -> Result<()> {
        for entry in self.fs.list(dir)? {
            // Tried as a file first, so that a link to a folder is removed and not followed.
            match self.fs.remove_file(&entry.path) {
                Err(_) if entry.is_dir => self.remove_tree(&entry.path)?,
                removed => removed?,
            }
        }
        Ok(self.fs.remove_dir(dir)?)
    }
}

/// The manifest edit in a staging or commit folder.
pub(crate) fn edit_in(folder: &Path) -> PathBuf {
    folder.join("manifest")
}

/// A store file in a staging or commit folder.
pub(crate) fn file_in(folder: &Path, id: FileId) -> PathBuf {
    folder.join(format!("{:06}.hfile", id.0))
}
