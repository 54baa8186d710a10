//! Deletes the files of commits that neither the newest state nor any reader's snapshot needs.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::Path;

use hbulk_fs::{Entry, LockMode};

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

        let has_edit =
            |(commit, entries): &(_, &Vec<Entry>)| entries.iter().any(|entry| entry.path == dir.edit(*commit));
        let with_edit: Vec<_> =
            commits.iter().copied().zip(&entries).filter(has_edit).map(|(commit, _)| commit).collect();
        let mut pinned = Vec::new();
        for &commit in with_edit.iter().filter(|commit| **commit < state.commit) {
            let lock = unless(ErrorKind::NotFound, dir.fs.try_lock(&dir.edit(commit), LockMode::Exclusive))?;
            pinned.extend(matches!(lock, Some(None)).then_some(commit));
        }
        // An edit is also where a later sweep learns of a reader, and of the files that the reader needs.
        let mut kept_edits: HashSet<_> = pinned.iter().copied().chain([state.commit]).collect();
        for &commit in with_edit.iter().filter(|commit| pinned.first().is_some_and(|oldest| oldest < commit)) {
            let needed = needed_by_readers(dir, commit, &pinned)?;
            kept_edits.extend((!needed.is_empty()).then_some(commit));
            kept.extend(needed);
        }
        let is_old = |commit| commit <= state.previous_checkpoint && !kept_edits.contains(&commit);

        let mut is_synced = false;
        for (commit, entries) in commits.into_iter().zip(entries) {
            let is_garbage = |path: &Path| match file_id(path) {
                Some(id) => !kept.contains(&FileName(commit, id)),
                None if path == dir.log(commit) => state.logs.iter().all(|log| log.file != commit),
                None => path == dir.edit(commit) && is_old(commit),
            };
            let garbage: Vec<_> = entries.iter().filter(|entry| is_garbage(&entry.path)).collect();
            if !garbage.is_empty() && !std::mem::replace(&mut is_synced, true) {
                // Or a power cut could keep the deletions, and lose the commit or the checkpoint that allowed them.
                dir.fs.sync_dir(&dir.root)?;
            }
            for entry in &garbage {
                unless(ErrorKind::NotFound, dir.fs.remove_file(&entry.path))?;
            }
            if garbage.len() == entries.len() && is_old(commit) {
                unless(ErrorKind::NotFound, dir.fs.remove_dir(&dir.commit(commit)))?;
            }
        }
        Ok(())
    }
}

/// The files that a commit gave up, and that were there at a pinned one.
fn needed_by_readers(dir: &StoreDir, commit: CommitNumber, pinned: &[CommitNumber]) -> Result<Vec<FileName>> {
    // Another sweep may have found that it has none.
    let edit: Edit =
        manifest::open(dir, &dir.edit(commit))?.map_or_else(|| Ok(Edit::default()), |head| head.value())?;
    Ok(edit.released.into_iter().filter(|file| pinned.iter().any(|pin| (file.0..commit).contains(pin))).collect())
}
