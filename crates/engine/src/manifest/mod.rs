//! The manifest: one edit in the folder of each commit, and a checkpoint that spares readers the older ones.

mod frame;
mod records;
mod state;

use std::io::ErrorKind;
use std::path::Path;

pub(crate) use frame::{FrameWriter, Part};
pub(crate) use records::{Change, CommitNumber, Edit, FileFacts, FileName, FileRef, Hold, LogRef, RowKey, Status};
pub use records::{FileId, LoadId};
pub(crate) use state::{State, TableState};

use crate::error::unless;
use crate::layout::StoreDir;
use crate::{Error, Result};

/// A checkpoint is written once readers have this many edits to apply, or fewer with this many bytes in their heads.
const CHECKPOINT_EVERY: u64 = 16;
const CHECKPOINT_BYTES: usize = 1 << 20;

/// Whether the commit after `state` should write a checkpoint.
pub(crate) fn is_checkpoint_due(state: &State) -> bool {
    state.commit.next().0 - state.checkpoint.0 >= CHECKPOINT_EVERY || state.edit_bytes >= CHECKPOINT_BYTES
}

/// The newest commit that has a folder. Going by the listing, and not by the first number that is absent, makes a
/// lost commit an error rather than the end of history.
pub(crate) fn newest_commit(dir: &StoreDir) -> Result<CommitNumber> {
    Ok(dir.commits()?.pop().unwrap_or_default())
}

/// The head of a manifest file, if the file exists.
pub(crate) fn open(dir: &StoreDir, path: &Path) -> Result<Option<Part>> {
    unless(ErrorKind::NotFound, dir.fs.open_immutable(path))?.map(Part::head_of).transpose()
}

/// The head of a commit's edit.
pub(crate) fn open_edit(dir: &StoreDir, commit: CommitNumber) -> Result<Part> {
    let path = dir.edit(commit);
    open(dir, &path)?.ok_or_else(|| Error::missing(&path))
}

/// Reads the store as of `newest`, or of a later checkpoint.
pub(crate) fn read(dir: &StoreDir, newest: CommitNumber) -> Result<State> {
    let mut state = State::default();
    let [current, old] = dir.checkpoints();
    let current = open(dir, &current)?;
    let has_spare = current.is_some();
    if let Some(head) = if has_spare { current } else { open(dir, &old)? } {
        let edit: Edit = head.value()?;
        (state.checkpoint, state.previous_checkpoint) =
            (edit.commit, if has_spare { edit.previous } else { edit.commit });
        state.last_release = edit.commit;
        state.apply(edit, &head)?;
    }
    while state.commit < newest {
        let head = open_edit(dir, state.commit.next())?;
        let edit: Edit = head.value()?;
        state.edit_bytes += head.bytes()?.len();
        if edit.commit != state.commit.next() {
            return Err(head.damaged(&format!("belongs to commit {}", edit.commit.0)));
        }
        state.apply(edit, &head)?;
    }
    Ok(state)
}

/// Replaces the checkpoint. The caller holds the store lock, and all of `state` is durable.
pub(crate) fn write_checkpoint(dir: &StoreDir, state: &State) -> Result<()> {
    let (path, [current, old]) = (dir.new_checkpoint(), dir.checkpoints());
    unless(ErrorKind::NotFound, dir.fs.remove_file(&path))?;
    let mut writer = FrameWriter::create(&*dir.fs, &path)?;
    let mut edit = Edit {
        commit: state.commit,
        namespaces: state.namespaces.iter().map(|(name, kept)| (name.clone(), Some(kept.clone()))).collect(),
        logs: Some(state.logs.clone()),
        previous: state.checkpoint,
        ..Edit::default()
    };
    for table in state.tables.values() {
        edit.changes.extend(restate(table, &mut writer)?.into_iter().map(|change| (table.name.clone(), change)));
    }
    // Synced before the rename, or a power cut could leave a torn file under the final name. The renames need no
    // sync until edits are removed: the old checkpoint and the edits say the same.
    writer.finish(&edit)?;
    unless(ErrorKind::NotFound, dir.fs.rename(&current, &old))?;
    Ok(dir.fs.rename(&path, &current)?)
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
        Change::Status(table.status),
        Change::AddFiles { regions, max_timestamp: table.max_timestamp },
    ];
    let mut start = 0;
    for alike in table.regions.chunk_by(|a, b| a.flushed == b.flushed) {
        changes.push(Change::Flushed { places: start..start + alike.len(), sequence: alike[0].flushed });
        start += alike.len();
    }
    // At the time 0 no load is too old to be held.
    let oldest_held = table.held_loads(0).last().map(|(id, _)| id);
    let (earlier, later) =
        table.loads.split_at(table.loads.partition_point(|load| oldest_held.is_none_or(|held| load.id < held)));
    joined.clear();
    if let Some((_, records)) = &table.earlier_loads {
        joined.extend_from_slice(&records.bytes()?);
    }
    for load in earlier {
        joined.extend([format!("[{},", load.id).as_bytes(), load.record.bytes()?.trim_ascii_end(), b"]\n"].concat());
    }
    changes.push(Change::EarlierLoads { count: table.load_count() - later.len(), records: writer.bytes(&joined)? });
    for load in later {
        let record = writer.bytes(&load.record.bytes()?)?;
        changes.push(Change::RecordLoad { load: load.id, record, hold: load.hold });
    }
    Ok(changes)
}
