//! Shares a load's files out among a table's regions.

use std::collections::BTreeMap;

use crate::manifest::{Change, CommitNumber, FileFacts, FileName, FileRef, FrameWriter, TableState};
use crate::{FileId, Result};

/// A file that is durable, and will not change again.
pub(super) struct SealedFile {
    pub id: FileId,
    pub family: String,
    pub facts: FileFacts,
}

/// Writes the list of each region that gains files, and gives the change that names those lists.
pub(super) fn add_files(
    table: &TableState,
    commit: CommitNumber,
    files: &[SealedFile],
    writer: &mut FrameWriter,
) -> Result<Change> {
    let mut by_region = BTreeMap::<usize, Vec<&SealedFile>>::new();
    for file in files {
        let (first, last) = &file.facts.ends;
        for region in table.region_of(&first.0)..=table.region_of(&last.0) {
            by_region.entry(region).or_default().push(file);
        }
    }
    let mut regions = Vec::new();
    for (region, files) in by_region {
        let (start, stop) = (&table.regions[region].start, table.regions.get(region + 1).map(|next| &next.start));
        let share = |file: &SealedFile| FileRef {
            file: FileName(commit, file.id),
            family: file.family.clone(),
            sequence: commit.0,
            start: (file.facts.ends.0.0 < start.0).then(|| start.clone()),
            stop: stop.filter(|stop| stop.0 <= file.facts.ends.1.0).cloned(),
            facts: file.facts.clone(),
        };
        regions.push((region, writer.values(files.into_iter().map(share))?));
    }
    Ok(Change::AddFiles { regions, max_timestamp: files.iter().map(|file| file.facts.timestamps.1).max() })
}
