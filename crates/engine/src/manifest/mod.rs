//! The manifest: one edit in the folder of each commit, and a checkpoint that spares readers the older ones.

mod frame;
mod records;
mod state;

use std::io::ErrorKind;
use std::path::Path;

pub(crate) use frame::{FrameWriter, Part};
pub(crate) use records::{Change, CommitNumber, Edit, FileFacts, FileName, FileRef, RowKey};
pub use records::{FileId, LoadId};
pub(crate) use state::{State, TableState};

use crate::error::unless;
use crate::layout::{Role, StoreDir, edit_in};
use crate::{Error, Result};

/// A checkpoint is written once readers have this many edits to apply.
pub(crate) const CHECKPOINT_EVERY: u64 = 16;

/// The newest commit that has a folder. Going by the listing, and not by the first number that is absent, makes a
/// lost commit an error rather than the end of history.
pub(crate) fn newest_commit(dir: &StoreDir) -> Result<CommitNumber> {
    let number = |(_, role)| if let Role::Commit(number) = role { Some(number) } else { None };
    Ok(dir.entries()?.into_iter().filter_map(number).max().unwrap_or_default())
}

/// The head of a manifest file, if the file exists.
pub(crate) fn open(dir: &StoreDir, path: &Path) -> Result<Option<Part>> {
    unless(ErrorKind::NotFound, dir.fs.open_immutable(path))?.map(Part::head_of).transpose()
}

/// The head of a commit's edit.
pub(crate) fn open_edit(dir: &StoreDir, commit: CommitNumber) -> Result<Part> {
    let path = edit_in(&dir.commit(commit));
    open(dir, &path)?.ok_or_else(|| Error::damaged(&path, "it is missing"))
}

/// Reads the store as of `newest`, or of a later checkpoint.
pub(crate) fn read(dir: &StoreDir, newest: CommitNumber) -> Result<State> {
    let mut state = State::default();
    if let Some(head) = open(dir, &dir.checkpoint())? {
        state.apply(head.value()?, &head)?;
        state.checkpoint = state.commit;
    }
    while state.commit < newest {
        let head = open_edit(dir, state.commit.next())?;
        let edit: Edit = head.value()?;
        if edit.commit != state.commit.next() {
            return Err(head.damaged(&format!("belongs to commit {}", edit.commit.0)));
        }
        state.apply(edit, &head)?;
    }
    Ok(state)
}

/// Replaces the checkpoint. The caller holds the store lock, and all of `state` is durable.
pub(crate) fn write_checkpoint(dir: &StoreDir, state: &State) -> Result<()> {
    let path = dir.new_checkpoint();
    unless(ErrorKind::NotFound, dir.fs.remove_file(&path))?;
    let mut writer = FrameWriter::create(&*dir.fs, &path)?;
    let mut changes = Vec::new();
    for table in state.tables.values() {
        changes.extend(restate(table, &mut writer)?.into_iter().map(|change| (table.name.clone(), change)));
    }
    // Synced before the rename, or a power cut could leave a torn file under the final name. The rename needs no
    // sync: the old checkpoint and the edits say the same.
    writer.finish(&Edit { commit: state.commit, changes })?;
    Ok(dir.fs.rename(&path, &dir.checkpoint())?)
}

/// The changes that make `table` out of nothing. Its parts are copied without being parsed.
fn restate(table: &TableState, writer: &mut FrameWriter) -> Result<Vec<Change>> {
    let mut regions = Vec::new();
    let mut joined = Vec::new();
    for (place, region) in table.regions.iter().enumerate().filter(|(_, region)| !region.file_lists.is_empty()) {
        joined.clear();
        for list in &region.file_lists {
            joined.extend_from_slice(&list.bytes()?);
        }
        regions.push((place, writer.bytes(&joined)?));
    }
    let mut changes = vec![
        Change::Create { descriptor: table.descriptor.clone(), splits: table.splits().cloned().collect() },
        Change::AddFiles { regions, max_timestamp: table.max_timestamp },
    ];
    for (load, record) in &table.loads {
        changes.push(Change::RecordLoad { load: *load, record: writer.bytes(&record.bytes()?)? });
    }
    Ok(changes)
}
