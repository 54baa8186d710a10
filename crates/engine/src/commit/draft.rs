//! The edit of a commit, while it is being written.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::{SealedFile, Staging};
use crate::layout::edit_in;

use crate::manifest::{Change, CommitNumber, Edit, FileName, FileRef, FrameWriter, Hold, RowKey, Status, TableState};
use crate::{LoadId, Result, Snapshot, TableDescriptor, TableName};

pub(crate) struct Draft<'a> {
    /// The store before the commit.
    pub before: &'a Snapshot,
    pub staging: &'a Staging,
    pub edit: Edit,
    writer: FrameWriter,
}

impl<'a> Draft<'a> {
    pub(super) fn begin(before: &'a Snapshot, staging: &'a Staging) -> Result<Self> {
        let writer = FrameWriter::create(&*before.store.0.dir.fs, &edit_in(&staging.path))?;
        Ok(Self { before, staging, edit: Edit { commit: before.state().commit.next(), ..Edit::default() }, writer })
    }

    /// Syncs the edit.
    pub(super) fn finish(self) -> Result<CommitNumber> {
        self.writer.finish(&self.edit)?;
        Ok(self.edit.commit)
    }

    pub fn change(&mut self, table: &TableName, change: Change) {
        self.edit.changes.push((table.clone(), change));
    }

    /// Gives the table as it will be.
    pub fn create_table(&mut self, name: &TableName, descriptor: TableDescriptor, splits: Vec<Vec<u8>>) -> TableState {
        let splits: Vec<_> = splits.into_iter().map(RowKey).collect();
        let mut table = TableState::new(name.clone(), descriptor.clone(), splits.clone());
        table.status = Status { life: self.edit.commit.0, ..Status::default() };
        self.change(name, Change::Create { descriptor, splits });
        self.change(name, Change::Status(table.status));
        table
    }

    /// All of a file of this commit.
    pub fn whole(&self, SealedFile { id, family, sequence, facts }: SealedFile) -> FileRef {
        FileRef { file: FileName(self.edit.commit, id), family, sequence, start: None, stop: None, facts }
    }

    /// Shares files out among the regions that they reach into.
    pub fn add_files(&mut self, table: &TableState, files: Vec<SealedFile>, max_timestamp: Option<i64>) -> Result<()> {
        let mut by_region = BTreeMap::<usize, Vec<FileRef>>::new();
        for file in files {
            let file = self.whole(file);
            let (first, last) = &file.facts.ends;
            for place in table.region_of(&first.0)..=table.region_of(&last.0) {
                by_region.entry(place).or_default().extend(file.clipped(&table.range_of(place..place + 1)));
            }
        }
        let list = |(place, shares)| Ok((place, self.writer.values::<FileRef>(shares)?));
        let regions = by_region.into_iter().map(list).collect::<Result<_>>()?;
        self.change(&table.name, Change::AddFiles { regions, max_timestamp });
        Ok(())
    }

    /// Puts regions that are cut at `splits` in the place of others, and shares `files` out among them. If that
    /// changes the number of regions, later calls must be for lower places.
    pub fn replace_regions(
        &mut self,
        table: &TableState,
        places: Range<usize>,
        splits: Vec<Vec<u8>>,
        files: &[FileRef],
    ) -> Result<()> {
        let mut with = Vec::new();
        for range in table.range_of(places.clone()).cut_at(splits) {
            let list = self.writer.values(files.iter().filter_map(|file| file.clipped(&range)))?;
            with.push((RowKey(range.start), list));
        }
        self.change(&table.name, Change::ReplaceRegions { places, with });
        Ok(())
    }

    /// Takes files out of a region, and puts others in.
    pub fn swap_files(
        &mut self,
        table: &TableState,
        place: usize,
        goes: impl Fn(&FileRef) -> bool,
        new: Vec<FileRef>,
    ) -> Result<()> {
        let (gone, mut files): (Vec<_>, Vec<_>) = table.regions[place].files()?.iter().cloned().partition(goes);
        self.edit.released.extend(gone.iter().map(|share| share.file));
        files.extend(new);
        self.replace_regions(table, place..place + 1, Vec::new(), &files)
    }

    pub fn record_load(&mut self, table: &TableName, record: serde_json::Value, hold: Option<Hold>) -> Result<()> {
        let record = self.writer.values([record])?;
        self.change(table, Change::RecordLoad { load: LoadId(self.edit.commit.0), record, hold });
        Ok(())
    }

    /// Gives up the logs that no region needs. `is_spared` says whether this commit ends the need of a table's region
    /// for the log with a sequence number.
    pub fn retire_logs(&mut self, is_spared: impl Fn(&TableName, usize, u64) -> bool) {
        let mut needed = HashSet::new();
        for table in self.before.tables() {
            for share in &*table.memstores {
                if table.regions_with_rows(share).any(|place| !is_spared(table.name(), place, share.sequence)) {
                    needed.insert(share.sequence);
                }
            }
        }
        let logs = self.before.state().logs.iter().copied();
        self.edit.logs = Some(logs.filter(|log| needed.contains(&log.sequence)).collect());
    }
}
