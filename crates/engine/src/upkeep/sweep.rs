//! Deletes the files of commits that neither the newest state nor any reader's snapshot needs.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use hbulk_fs::LockMode;

use crate::error::unless;
use crate::layout::{StoreDir, file_id};
use crate::manifest::{self, CommitNumber, Edit, FileName};
use crate::{Result, Store};

impl Store {
    /// Garbage does no harm, so a failure here is left to the next sweep.
    pub(crate) fn sweep(&self) {
        _ = self.try_sweep();
    }

    /// This needs no lock. A file that one state does not name is named by no later one, and a reader can pin only the
    /// newest commit.
    fn try_sweep(&self) -> Result<()> {
        let (dir, snapshot) = (&self.0.dir, self.snapshot()?);
        let state = snapshot.state();
        let mut kept = state.live_files()?;

        let commits: Vec<_> = dir.commits()?.into_iter().filter(|commit| *commit <= state.commit).collect();
        let mut entries = Vec::new();
        for &commit in &commits {
            entries.push(unless(ErrorKind::NotFound, dir.fs.list(&dir.commit(commit)))?.unwrap_or_default());
        }

        let mut pinned = Vec::new();
        for (&commit, entries) in commits.iter().zip(&entries).filter(|(commit, _)| **commit < state.commit) {
            let edit = dir.edit(commit);
            let is_there = entries.iter().any(|entry| entry.path == edit);
            if is_there
                && matches!(unless(ErrorKind::NotFound, dir.fs.try_lock(&edit, LockMode::Exclusive))?, Some(None))
            {
                pinned.push(commit);
            }
        }
        keep_for_readers(dir, &pinned, state.commit, &mut kept)?;
        let oldest_edit = state.previous_checkpoint.next().min(pinned.first().copied().unwrap_or(state.commit));

        let mut is_synced = false;
        for (commit, entries) in commits.into_iter().zip(entries) {
            let is_garbage = |path: &Path| match file_id(path) {
                Some(id) => !kept.contains(&FileName(commit, id)),
                None if path == dir.log(commit) => state.logs.iter().all(|log| log.file != commit),
                None => path == dir.edit(commit) && commit < oldest_edit,
            };
            let garbage: Vec<_> = entries.iter().filter(|entry| is_garbage(&entry.path)).collect();
            if !garbage.is_empty() && !std::mem::replace(&mut is_synced, true) {
                // Or a power cut could keep the deletions, and lose the commit or the checkpoint that allowed them.
                dir.fs.sync_dir(&dir.root)?;
            }
            for entry in &garbage {
                unless(ErrorKind::NotFound, dir.fs.remove_file(&entry.path))?;
            }
            if garbage.len() == entries.len() && commit < oldest_edit {
                unless(ErrorKind::NotFound, dir.fs.remove_dir(&dir.commit(commit)))?;
            }
        }
        Ok(())
    }
}

/// Adds the files that were there at a pinned commit, and have been given up since.
fn keep_for_readers(
    dir: &StoreDir,
    pinned: &[CommitNumber],
    newest: CommitNumber,
    kept: &mut HashSet<FileName>,
) -> Result<()> {
    let Some(oldest) = pinned.first() else { return Ok(()) };
    for commit in (oldest.0 + 1..=newest.0).map(CommitNumber) {
        let edit: Edit = manifest::open_edit(dir, commit)?.value()?;
        kept.extend(edit.released.into_iter().filter(|file| pinned.iter().any(|pin| (file.0..commit).contains(pin))));
    }
    Ok(())
}
