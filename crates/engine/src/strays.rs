//! What dead loads leave behind. Nothing here can touch a commit's folder.

use std::path::{Path, PathBuf};

use hbulk_fs::LockMode;

use crate::Result;
use crate::layout::{Role, StoreDir, TableHash};

/// The lock whose holder may be at work on an entry, if the entry is one that can be left behind.
fn guard(dir: &StoreDir, role: Role) -> Option<PathBuf> {
    match role {
        Role::LoadFolder(table) => Some(dir.load_lock(table)),
        Role::NewCheckpoint => Some(dir.marker()),
        _ => None,
    }
}

/// Removes all strays. The caller holds the load lock of `own`, and has made no folder yet.
pub(crate) fn collect(dir: &StoreDir, own: TableHash) -> Result<()> {
    for (path, role) in dir.entries()? {
        // One that will not go must not keep loads out. `verify` reports it.
        _ = remove_if_stray(dir, &path, role, own);
    }
    Ok(())
}

fn remove_if_stray(dir: &StoreDir, path: &Path, role: Role, own: TableHash) -> Result<()> {
    if role == Role::LoadFolder(own) {
        return dir.remove_tree(path);
    }
    let Some(guard) = guard(dir, role) else { return Ok(()) };
    dir.touch(&guard)?;
    match dir.fs.try_lock(&guard, LockMode::Exclusive)? {
        Some(_held) if role == Role::NewCheckpoint => Ok(dir.fs.remove_file(path)?),
        Some(_held) => dir.remove_tree(path),
        None => Ok(()),
    }
}

/// Lists the strays, without writing or waiting.
pub(crate) fn find(dir: &StoreDir) -> Result<Vec<PathBuf>> {
    let entries = dir.entries()?;
    let mut strays = Vec::new();
    for (path, role) in &entries {
        let Some(guard) = guard(dir, *role) else { continue };
        let has_lock_file = entries.iter().any(|(entry, _)| *entry == guard);
        if !has_lock_file || dir.fs.try_lock(&guard, LockMode::Shared)?.is_some() {
            strays.push(path.clone());
        }
    }
    // A lock is also free when its holder has just finished and cleaned up.
    let entries = dir.entries()?;
    strays.retain(|stray| entries.iter().any(|(entry, _)| entry == stray));
    Ok(strays)
}
