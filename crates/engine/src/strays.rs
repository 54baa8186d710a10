//! What dead jobs leave behind. Nothing here can touch a commit's folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hbulk_fs::LockMode;

use crate::error::unless;
use crate::layout::{Job, Role, StoreDir, TableHash};
use crate::{Result, TableName};

/// The job that may be at work on an entry, if the entry is one that can be left behind.
fn owner(role: Role) -> Option<Job> {
    match role {
        Role::Folder(job, _) => Some(job),
        Role::NewCheckpoint => Some(Job::Edit),
        _ => None,
    }
}

fn is_running(dir: &StoreDir, job: Job) -> Result<bool> {
    Ok(matches!(unless(ErrorKind::NotFound, dir.fs.try_lock(&dir.lock_file(job), LockMode::Shared))?, Some(None)))
}

/// Removes all strays. The caller holds the lock of `own`, and has no folder of that job.
pub(crate) fn collect(dir: &StoreDir, own: Option<Job>) -> Result<()> {
    for (path, role) in dir.entries()? {
        // One that will not go must not keep work out. `verify` reports it.
        _ = remove_if_stray(dir, &path, role, own);
    }
    Ok(())
}

fn remove_if_stray(dir: &StoreDir, path: &Path, role: Role, own: Option<Job>) -> Result<()> {
    let Some(job) = owner(role) else { return Ok(()) };
    let lock = if own == Some(job) { None } else { dir.try_lock(job)? };
    match role {
        _ if own != Some(job) && lock.is_none() => Ok(()),
        Role::NewCheckpoint => Ok(dir.fs.remove_file(path)?),
        _ => dir.remove_tree(path),
    }
}

/// Lists the strays, without writing or waiting.
pub(crate) fn find(dir: &StoreDir) -> Result<Vec<PathBuf>> {
    let mut strays = Vec::new();
    for (path, role) in dir.entries()? {
        if let Some(job) = owner(role)
            && !is_running(dir, job)?
        {
            strays.push(path);
        }
    }
    // A lock is also free when its holder has just finished and cleaned up.
    let entries = dir.entries()?;
    strays.retain(|stray| entries.iter().any(|(entry, _)| entry == stray));
    Ok(strays)
}

/// The sequence number of the load that is being built for a table. The caller holds the store lock.
pub(crate) fn load_under_way(dir: &StoreDir, table: &TableName) -> Result<Option<u64>> {
    let job = Job::Load(TableHash::of(table));
    let sequence = |(_, role)| match role {
        Role::Folder(owner, sequence) if owner == job => sequence,
        _ => None,
    };
    match dir.entries()?.into_iter().filter_map(sequence).max() {
        Some(sequence) if is_running(dir, job)? => Ok(Some(sequence)),
        _ => Ok(None),
    }
}
