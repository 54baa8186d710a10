//! The commit protocol: file contents, their folder, the rename that makes them visible, cleanup.

use std::io::ErrorKind;

use hbulk_fs::LockMode;
use hbulk_hfile::{FileSummary, MAX_ROW_LEN};

use super::Load;
use super::edit::{SealedFile, add_files};
use crate::error::unless;
use crate::layout::{edit_in, file_in};
use crate::manifest::{
    self, CHECKPOINT_EVERY, Change, CommitNumber, Edit, FileFacts, FrameWriter, RowKey, State, TableState,
};
use crate::{Error, FileId, LoadId, Result, Table, TableDescriptor};

/// All that a load adds to its table.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The table's settings from now on. Families may be added, and those that exist must stay as they are.
    pub descriptor: TableDescriptor,
    /// The ascending first rows of all regions but the first. A table that exists keeps its own.
    pub splits: Vec<Vec<u8>>,
    /// The files. They may overlap each other and straddle regions. Empty ones are left out.
    pub files: Vec<NewFile>,
    /// Whatever the caller wants kept about the load, for [`Table::loads`].
    pub record: serde_json::Value,
}

/// A finished file of a load.
#[derive(Clone, Debug)]
pub struct NewFile {
    /// From [`Load::create_file`].
    pub id: FileId,
    /// The family of its cells.
    pub family: String,
    /// From its writer, or from [`Load::verify_file`].
    pub summary: FileSummary,
}

impl Load {
    /// Adds all of the load to the store, durably, or none of it. Only [`Error::CommitUncertain`] leaves it open
    /// which.
    pub fn commit(self, commit: Commit) -> Result<LoadId> {
        let Commit { descriptor, splits, files, record } = commit;
        descriptor.check(self.table.as_ref().map(Table::descriptor)).map_err(|problem| self.refuse(problem))?;
        let files = self.seal_files(files, &descriptor)?;

        let dir = self.dir();
        let _store_lock = dir.fs.lock(&dir.marker(), LockMode::Exclusive)?;
        let before = self.store.snapshot()?.state;
        self.recheck(&before)?;
        let number = before.commit.next();

        let mut writer = FrameWriter::create(&*dir.fs, &edit_in(&self.staging))?;
        let mut changes = match before.tables.get(&self.name) {
            Some(table) => vec![Change::Describe { descriptor }, add_files(table, number, &files, &mut writer)?],
            None => {
                let splits = self.check_splits(splits)?;
                let table = TableState::new(self.name.clone(), descriptor.clone(), splits.clone());
                vec![Change::Create { descriptor, splits }, add_files(&table, number, &files, &mut writer)?]
            }
        };
        let load = LoadId(number.0);
        changes.push(Change::RecordLoad { load, record: writer.values([record])? });
        let changes = changes.into_iter().map(|change| (self.name.clone(), change)).collect();
        writer.finish(&Edit { commit: number, changes })?;

        self.publish(number, load)?;
        if number.0 - before.checkpoint.0 >= CHECKPOINT_EVERY {
            // The load is in whatever happens now, and the next commit tries again.
            _ = self.store.snapshot().and_then(|after| manifest::write_checkpoint(dir, &after.state));
        }
        Ok(load)
    }

    /// Checks that each file is durable, and removes those that the commit will not name.
    fn seal_files(&self, files: Vec<NewFile>, descriptor: &TableDescriptor) -> Result<Vec<SealedFile>> {
        let staged = self.files();
        let mut sealed = Vec::new();
        for NewFile { id, family, summary } in files.into_iter().filter(|file| file.summary.cells > 0) {
            let refuse = |problem: &str| self.refuse(format!("{} {problem}", file_in(&self.staging, id).display()));
            if descriptor.family(&family).is_none() {
                return Err(self.refuse(format!("the table has no family {family}")));
            }
            if summary.first_row > summary.last_row {
                return Err(refuse("ends before it starts, by its summary"));
            }
            let file = staged.get(id.0).ok_or_else(|| refuse("is not a file of this load"))?;
            let trailer_crc = file.seal(summary.size).map_err(|problem| refuse(&problem))?;
            sealed.push(SealedFile { id, family, facts: FileFacts::new(summary, trailer_crc) });
        }
        for (id, _) in staged.iter().enumerate().filter(|(_, file)| !file.is_sealed()) {
            unless(ErrorKind::NotFound, self.dir().fs.remove_file(&file_in(&self.staging, FileId(id))))?;
        }
        Ok(sealed)
    }

    /// The load chose its timestamps and markers by the table as it was at the start.
    fn recheck(&self, now: &State) -> Result<()> {
        let assumed = self.table.as_ref().map(|table| (&table.state.descriptor, table.state.loads.len()));
        if now.tables.get(&self.name).map(|table| (&table.descriptor, table.loads.len())) == assumed {
            Ok(())
        } else {
            Err(self.refuse("the table changed while the load was being built; run it again"))
        }
    }

    fn check_splits(&self, splits: Vec<Vec<u8>>) -> Result<Vec<RowKey>> {
        if splits.is_sorted_by(|a, b| a < b) && splits.iter().all(|split| (1..=MAX_ROW_LEN).contains(&split.len())) {
            Ok(splits.into_iter().map(RowKey).collect())
        } else {
            Err(self.refuse(format!("split keys must ascend, with no repeats, and have 1 to {MAX_ROW_LEN} bytes")))
        }
    }

    /// Renames the staging folder, whose files and edit are synced, to that of commit `number`.
    fn publish(&self, number: CommitNumber, load: LoadId) -> Result<()> {
        let dir = self.dir();
        let folder = dir.commit(number);
        // Or a power cut could keep the rename and lose the names inside the folder.
        dir.fs.sync_dir(&self.staging)?;
        if number > CommitNumber(1) {
            // The last writer may have died before its final sync, and this commit must not outlive that one.
            dir.fs.sync_dir(&dir.root)?;
        }
        if let Err(cause) = dir.fs.rename(&self.staging, &folder) {
            return Err(match unless(ErrorKind::NotFound, dir.fs.list(&folder)) {
                Ok(None) => cause.into(),
                found => Error::CommitUncertain { load, visible: found.is_ok(), cause },
            });
        }
        dir.fs.sync_dir(&dir.root).map_err(|cause| Error::CommitUncertain { load, visible: true, cause })
    }
}
