//! Checks a store's files in full against the manifest.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use hbulk_hfile::{FileSummary, Verified};
use rayon::prelude::*;

use crate::error::unless;
use crate::layout::StoreDir;
use crate::manifest::{self, CommitNumber, FileFacts, FileRef, State};
use crate::open_files::open_checked;
use crate::{Error, Result, Snapshot, TableName, strays};

pub(crate) const UNHONOURED_TAGS: &str = "has cells with tags (a TTL, a visibility label, an ACL or a MOB reference), \
    which this store would not honour: load it into HBase, or write it again without tags";

/// What [`Snapshot::verify`] found.
#[derive(Debug, Default)]
pub struct Report {
    /// The number of tables that were checked.
    pub tables: usize,
    /// The number of their files.
    pub files: usize,
    /// The size of those files.
    pub bytes: u64,
    /// Their cells, markers and hidden versions included.
    pub cells: u64,
    /// The number of logs, which hold the writes that are not yet in files, of whichever table.
    pub logs: usize,
    /// The bytes that were written to them.
    pub log_bytes: u64,
    /// The first fault of each file that has one. All is well if there are none.
    pub problems: Vec<Error>,
    /// What dead jobs left behind. It does no harm, and the next load or upkeep removes it.
    pub strays: Vec<PathBuf>,
}

impl Snapshot {
    /// Reads every byte of the manifest, of the logs, and of one table's files, or of all tables', on all cores. It changes
    /// nothing.
    pub fn verify(&self, only: Option<&TableName>) -> Result<Report> {
        let tables = match only {
            Some(name) => vec![self.existing_table(name)?],
            None => self.tables(),
        };
        let dir = &self.store.0.dir;
        let mut problems = self.verify_manifest();
        for log in &self.view.logs {
            // It was there for the snapshot, so one that is missing has been flushed since.
            let file = unless(ErrorKind::NotFound, dir.fs.open(&dir.log(log.name.file))).map_err(Error::from);
            problems.extend(file.and_then(|file| file.map_or(Ok(()), |file| log.verify(&*file))).err());
        }
        let mut files = BTreeMap::new();
        for region in tables.iter().flat_map(|table| &table.state.regions) {
            match region.files() {
                Ok(shares) => files.extend(shares.iter().map(|share| (share.file, share))),
                // The check of the manifest's files has most likely said the same.
                Err(error) if problems.iter().any(|known| known.to_string() == error.to_string()) => {}
                Err(error) => problems.push(error),
            }
        }
        problems.par_extend(files.par_iter().filter_map(|(_, file)| verify_file(dir, file).err()));
        Ok(Report {
            tables: tables.len(),
            files: files.len(),
            bytes: files.values().map(|file| file.facts.size).sum(),
            cells: files.values().map(|file| file.facts.cells).sum(),
            logs: self.view.logs.len(),
            log_bytes: self.view.logs.iter().map(|log| log.end).sum(),
            problems,
            strays: strays::find(dir)?,
        })
    }

    /// Also checks the edits that the checkpoint covers, since they are what can replace a damaged checkpoint.
    fn verify_manifest(&self) -> Vec<Error> {
        let dir = &self.store.0.dir;
        let checkpoints = dir.checkpoints().into_iter().filter_map(|path| manifest::open(dir, &path).transpose());
        let mut problems: Vec<_> =
            checkpoints.filter_map(|head| head.and_then(|head| head.verify_file()).err()).collect();
        let State { previous_checkpoint, commit, .. } = *self.state();
        for commit in (previous_checkpoint.0 + 1..=commit.0).map(CommitNumber) {
            if let Err(problem) = manifest::open_edit(dir, commit).and_then(|head| head.verify_file())
                // Later checkpoints may have come, and made the edit garbage.
                && !self.store.snapshot().is_ok_and(|now| now.state().previous_checkpoint >= commit)
            {
                problems.push(problem);
            }
        }
        problems
    }
}

fn verify_file(dir: &StoreDir, FileRef { file, family, facts, .. }: &FileRef) -> Result<()> {
    let path = dir.file(*file);
    // Read and not mapped, so that a bad sector gives an error and not a signal.
    let found = open_checked(dir.fs.open(&path)?, facts)?.verify()?;
    if found.has_system_tags {
        return Err(Error::damaged(&path, format!("it {UNHONOURED_TAGS}")));
    }
    let is_in_family = found.family == family.as_bytes();
    let found = FileFacts::new(summary_of(found, facts.size), facts.trailer_crc);
    if !is_in_family || (FileFacts { markers: facts.markers.and(found.markers), ..found }) != *facts {
        return Err(Error::damaged(&path, "its family, rows, cells or timestamps are not those in the manifest"));
    }
    Ok(())
}

pub(crate) fn summary_of(found: Verified, size: u64) -> FileSummary {
    let Verified { cells, rows, markers, longest_value, first_row, last_row, min_timestamp, max_timestamp, .. } = found;
    FileSummary { size, cells, rows, markers, longest_value, first_row, last_row, min_timestamp, max_timestamp }
}
