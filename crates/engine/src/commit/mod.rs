//! The store lock, and the one way in which the manifest changes: a staging folder is filled, and renamed.

mod draft;
mod staged;
mod staging;

use std::io::ErrorKind;
use std::sync::MutexGuard;

pub(crate) use draft::Draft;
use hbulk_fs::{Lock, WriteFile};
pub use staging::NewFile;
pub(crate) use staging::{SealedFile, Staging};

use crate::error::unless;
use crate::layout::{Job, StoreDir};
use crate::manifest::{self, CommitNumber};
use crate::store::locked;
use crate::{Error, Result, Snapshot, Store};

/// What this process knows from its earlier turns with the store lock.
#[derive(Default)]
pub(crate) struct WriterState {
    /// The newest commit that it has seen to be durable.
    durable: Option<CommitNumber>,
    /// The log that it last appended to.
    pub log: Option<(CommitNumber, Box<dyn WriteFile>)>,
}

/// The store lock. Only its holder commits or appends to the log.
pub(crate) struct Exclusive<'a> {
    pub store: &'a Store,
    _lock: Lock,
    pub writer: MutexGuard<'a, WriterState>,
}

impl Store {
    pub(crate) fn exclusive(&self) -> Result<Exclusive<'_>> {
        let writer = locked(&self.0.writer);
        let lock = self.0.dir.lock(Job::Edit)?;
        locked(&self.0.newest).is_locked = true;
        Ok(Exclusive { store: self, _lock: lock, writer })
    }
}

impl Exclusive<'_> {
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.store.snapshot()
    }

    pub fn dir(&self) -> &StoreDir {
        &self.store.0.dir
    }

    /// The last writer may have died before its final sync, and nothing that builds on its commit may outlive it.
    pub fn make_durable(&mut self, commit: CommitNumber) -> Result<()> {
        if self.writer.durable != Some(commit) {
            self.dir().fs.sync_dir(&self.dir().root)?;
            self.writer.durable = Some(commit);
        }
        Ok(())
    }

    /// Commits a change that brings no store files.
    pub fn edit(&mut self, change: impl FnOnce(&mut Draft<'_>) -> Result<()>) -> Result<()> {
        self.make_durable(self.snapshot()?.state().commit)?;
        self.commit(&Staging::create(self.store, Job::Edit, None)?, change).map(drop)
    }

    /// Commits a folder whose files are synced, with the edit that `change` drafts.
    pub fn commit(
        &mut self,
        staging: &Staging,
        change: impl FnOnce(&mut Draft<'_>) -> Result<()>,
    ) -> Result<CommitNumber> {
        let before = self.snapshot()?;
        let mut draft = Draft::begin(&before, staging)?;
        change(&mut draft)?;
        let number = draft.finish()?;

        // Or a power cut could keep the rename and lose the names inside the folder.
        self.dir().fs.sync_dir(&staging.path)?;
        if number > CommitNumber(1) {
            self.make_durable(before.state().commit)?;
        }
        let published = self.publish(staging, number);
        // Until here `before` has protected the files of the view that this process's readers were given.
        locked(&self.store.0.newest).is_current = false;
        published?;
        *self.writer = WriterState { durable: Some(number), log: None };

        if manifest::is_checkpoint_due(before.state()) {
            // The commit is in whatever happens now, and the next one tries again.
            _ = self.snapshot().and_then(|after| manifest::write_checkpoint(self.dir(), after.state()));
            // So that the next commit sees the checkpoint.
            locked(&self.store.0.newest).forget_manifest();
        }
        Ok(number)
    }

    fn publish(&self, staging: &Staging, number: CommitNumber) -> Result<()> {
        let (dir, load) = (self.dir(), None);
        let folder = dir.commit(number);
        if let Err(cause) = dir.fs.rename(&staging.path, &folder) {
            return Err(match unless(ErrorKind::NotFound, dir.fs.list(&folder)) {
                Ok(None) => cause.into(),
                found => Error::CommitUncertain { load, visible: found.is_ok(), cause },
            });
        }
        dir.fs.sync_dir(&dir.root).map_err(|cause| Error::CommitUncertain { load, visible: true, cause })
    }
}

impl Drop for Exclusive<'_> {
    fn drop(&mut self) {
        let mut newest = locked(&self.store.0.newest);
        (newest.is_locked, newest.is_current) = (false, false);
    }
}
