//! The table that a job loads.

use std::path::PathBuf;
use std::sync::Arc;

use hbulk_engine::{Load, Store, Table, TableName};
use hbulk_fs::FileSystem;

use crate::{Note, Progress, Result, Stage};

/// A table of an embedded store. A load creates either if it is missing.
#[derive(Clone, Debug)]
pub struct Target {
    /// The disk that the store is on.
    pub fs: Arc<dyn FileSystem>,
    /// The store's folder.
    pub store: PathBuf,
    /// The table.
    pub table: TableName,
}

impl Target {
    /// The table as it is now, without creating or locking anything.
    pub(crate) fn peek(&self) -> Result<Option<Table>> {
        match Store::open(Arc::clone(&self.fs), &self.store) {
            Err(hbulk_engine::Error::NoStore(_)) => Ok(None),
            store => Ok(store?.snapshot()?.table(&self.table)),
        }
    }

    /// Waits for the table's turn, and says what the commit will create.
    pub(crate) fn begin_load(&self, progress: &Progress) -> Result<(Load, Vec<Note>)> {
        let (store, _) = Store::open_or_create(Arc::clone(&self.fs), &self.store)?;
        let load = match store.try_begin_load(&self.table)? {
            Some(load) => load,
            None => {
                progress.begin(Stage::Wait, None);
                store.begin_load(&self.table)?
            }
        };
        // A load that failed may have left the store without a table, and said nothing of it.
        let is_new_store = store.snapshot()?.tables().is_empty();
        let notes = [(is_new_store, Note::CreatedStore), (load.table().is_none(), Note::CreatedTable)];
        Ok((load, notes.into_iter().filter_map(|(is_new, note)| is_new.then_some(note)).collect()))
    }
}
