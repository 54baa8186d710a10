//! Snapshots: the manifest as of one commit, and the logs as far as they went then.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use hbulk_fs::{Lock, LockMode, ReadFile};

use crate::error::unless;
use crate::layout::StoreDir;
use crate::log::Log;
use crate::manifest::{self, CommitNumber, State, TableState};
use crate::store::locked;
use crate::{Error, Properties, Result, Store, Table, TableName};

/// A shared lock on a commit's edit, which keeps the files that were live at that commit from being deleted.
pub(crate) struct Pin {
    commit: CommitNumber,
    _lock: Option<Lock>,
}

#[derive(Clone)]
pub(crate) struct View {
    pub state: Arc<State>,
    /// As in `state`, oldest first.
    pub logs: Vec<Log>,
}

/// What this process last read of the store.
#[derive(Default)]
pub(crate) struct Newest {
    pub view: Option<Arc<View>>,
    /// Weak, so that an idle process keeps no file from being deleted.
    pin: Weak<Pin>,
    /// Whether this process holds the store lock.
    pub is_locked: bool,
    /// Whether it has held it since the view was read, so that the disk has nothing newer to tell.
    pub is_current: bool,
    /// Whether the manifest is to be read again even if there is no new commit.
    has_new_checkpoint: bool,
}

impl Store {
    /// All that has been written and committed, by whichever process. This writes nothing and waits for no writer.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let (dir, mut newest) = (&self.0.dir, locked(&self.0.newest));
        if let Some(view) = newest.view.clone().filter(|_| newest.is_current)
            && let Some(pin) = newest.pin(dir, view.state.commit)?
        {
            return Ok(Snapshot { store: self.clone(), view, pin });
        }
        let known_state =
            newest.view.as_ref().filter(|_| !newest.has_new_checkpoint).map(|view| Arc::clone(&view.state));
        // Mostly there has been no commit since the last snapshot, and the listing that proves it is the only one.
        let guess = known_state.as_ref().filter(|_| !newest.is_locked).map(|state| state.commit);
        let mut commit = guess.map_or_else(|| manifest::newest_commit(dir), Ok)?;
        let Opened { pin, state, logs } = loop {
            let opened = newest.open(dir, commit, known_state.as_ref());
            // If another commit came meanwhile, the lock may be too late, and whatever was missing is no damage.
            let first_seen = commit;
            if !newest.is_locked {
                commit = manifest::newest_commit(dir)?;
            }
            if commit == first_seen
                && let Some(opened) = opened?
            {
                break opened;
            }
        };
        // Taken out, as its memstores are of no use if a replay fails halfway.
        let known = newest.view.take();
        let known_logs = known.as_ref().map_or(&[][..], |view| &view.logs);
        let replay = |(log, file): (_, Arc<dyn ReadFile>)| Log::replay(log, &*file, known_logs);
        let logs = state.logs.iter().copied().zip(logs).map(replay).collect::<Result<_>>()?;
        let view = Arc::new(View { state, logs });
        (newest.view, newest.is_current, newest.has_new_checkpoint) =
            (Some(Arc::clone(&view)), newest.is_locked, false);
        drop(newest);
        if known.is_some_and(|known| known.state.commit < view.state.last_release) {
            self.0.files.close_dead(&view.state);
        }
        Ok(Snapshot { store: self.clone(), view, pin })
    }

    /// A table as it is now.
    pub fn table(&self, name: &TableName) -> Result<Table> {
        self.snapshot()?.existing_table(name)
    }
}

struct Opened {
    pin: Arc<Pin>,
    state: Arc<State>,
    logs: Vec<Arc<dyn ReadFile>>,
}

impl Newest {
    pub fn forget_manifest(&mut self) {
        (self.is_current, self.has_new_checkpoint) = (false, true);
    }

    /// Gives `None` if the lock is refused, which happens only to a commit that is no longer the newest.
    fn pin(&mut self, dir: &StoreDir, commit: CommitNumber) -> Result<Option<Arc<Pin>>> {
        if let Some(pin) = self.pin.upgrade().filter(|pin| pin.commit == commit) {
            return Ok(Some(pin));
        }
        let path = dir.edit(commit);
        let lock = match unless(ErrorKind::NotFound, dir.fs.try_lock(&path, LockMode::Shared))? {
            None if commit == CommitNumber(0) => None,
            None => return Err(Error::missing(&path)),
            Some(None) => return Ok(None),
            Some(lock) => lock,
        };
        let pin = Arc::new(Pin { commit, _lock: lock });
        self.pin = Arc::downgrade(&pin);
        Ok(Some(pin))
    }

    fn open(&mut self, dir: &StoreDir, commit: CommitNumber, known: Option<&Arc<State>>) -> Result<Option<Opened>> {
        let Some(pin) = self.pin(dir, commit)? else { return Ok(None) };
        let state = match known.filter(|state| state.commit == commit) {
            Some(state) => Arc::clone(state),
            None => Arc::new(manifest::read(dir, commit)?),
        };
        if state.commit != commit {
            return Err(Error::missing(&dir.edit(state.commit)));
        }
        let open =
            |path: PathBuf| unless(ErrorKind::NotFound, dir.fs.open(&path))?.ok_or_else(|| Error::missing(&path));
        let logs = state.logs.iter().map(|log| open(dir.log(log.file))).collect::<Result<_>>()?;
        Ok(Some(Opened { pin, state, logs }))
    }
}

/// All tables at one moment. Later writes, loads and compactions do not change what it gives.
///
/// While it or one of its tables is alive, the files that it names stay on the disk.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) store: Store,
    pub(crate) view: Arc<View>,
    pub(crate) pin: Arc<Pin>,
}

impl Snapshot {
    /// All namespaces, with their properties.
    pub fn namespaces(&self) -> &BTreeMap<String, Properties> {
        &self.state().namespaces
    }

    /// All tables, by namespace and then by name.
    pub fn tables(&self) -> Vec<Table> {
        self.state().tables.values().map(|state| self.handle(state)).collect()
    }

    /// The table of this name.
    pub fn table(&self, name: &TableName) -> Option<Table> {
        self.state().tables.get(name).map(|state| self.handle(state))
    }

    /// About how much memory the rows take that are not yet in files.
    pub fn memstore_size(&self) -> u64 {
        self.view.memstore_size()
    }

    pub(crate) fn existing_table(&self, name: &TableName) -> Result<Table> {
        self.state().table(name).map(|state| self.handle(state))
    }

    pub(crate) fn state(&self) -> &State {
        &self.view.state
    }

    fn handle(&self, state: &Arc<TableState>) -> Table {
        Table::new(self, state)
    }
}

impl View {
    pub fn memstore_size(&self) -> u64 {
        self.logs.iter().map(|log| log.memstore.size()).sum()
    }

    /// The log that takes writes.
    pub fn open_log(&self) -> Option<&Log> {
        self.logs.last().filter(|log| log.name.end.is_none())
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.store.dir()).field(&self.state().commit).finish()
    }
}
