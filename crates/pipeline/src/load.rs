//! The job that loads HFiles which exist already.

use std::path::PathBuf;

use hbulk_engine::{Commit, FamilyDescriptor, NewFile, Table, TableDescriptor};
use hbulk_fs::{FileSystem, LocalFs};
use hbulk_hfile::unescape;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;

use crate::convert::now;
use crate::hfile_folder::{FoundFile, HFileFolder};
use crate::properties::Conventions;
use crate::{Counts, Error, Note, Progress, Regions, Resources, Result, Stage, Summary, Target, family};

const COPY_SIZE: u64 = 256 << 10;

/// Copies anyone's HFiles into a table, all of them or none, after checking every block and the order of the keys.
///
/// Cells keep their timestamps. Files may overlap each other and straddle regions.
#[derive(Clone, Debug)]
pub struct Load {
    /// A folder laid out as `DIR/<family>/<file>`. It is only read.
    pub dir: PathBuf,
    /// The table.
    pub target: Target,
    /// How to split a new table. By default as the files are split.
    pub regions: Regions,
    /// What the job may use.
    pub resources: Resources,
}

impl Load {
    /// Runs the job.
    pub fn run(&self, progress: &Progress) -> Result<Summary> {
        let (workers, folder) = (self.resources.start()?, HFileFolder::open(&self.dir)?);
        let groups = folder.groups();
        let new_splits = self.splits(&folder, &groups)?;

        let (load, mut notes) = self.target.begin_load(progress)?;
        let table = load.table();
        let descriptor = self.descriptor(&folder, table.as_ref(), &mut notes)?;
        let splits = table.as_ref().map_or_else(|| new_splits.clone(), Table::splits);
        notes.extend((splits != new_splits && self.regions != Regions::default()).then_some(Note::KeptRegions));

        progress.begin(Stage::Verify, Some(folder.files.iter().map(|file| file.info.size).sum()));
        let (files, rows) = workers.pool.install(|| {
            // Collected whole, so that the error is that of the first bad file on any run.
            let staged: Vec<_> = folder.files.par_iter().map(|file| stage(&load, file, progress)).collect();
            let files = staged.into_iter().collect::<Result<Vec<_>>>()?;
            let rows_of = |group: &Vec<usize>| match group[..] {
                [only] => Ok(files[only].summary.rows),
                _ => folder.distinct_rows(group),
            };
            let rows = groups.par_iter().map(rows_of).sum::<Result<u64>>()?;
            Result::Ok((files, rows))
        })?;

        progress.begin(Stage::Commit, None);
        let oldest = files.iter().map(|file| file.summary.min_timestamp).min();
        let is_older =
            oldest.zip(table.and_then(|table| table.max_timestamp())).is_some_and(|(ours, theirs)| ours < theirs);
        notes.extend(is_older.then_some(Note::OlderCells));
        let as_built = folder.build.as_ref().map(|build| build.counts).filter(|counts| counts.loaded == rows);
        let counts = as_built.unwrap_or(Counts { read: rows, loaded: rows, ..Counts::default() });
        let mut summary = Summary { counts, regions: splits.len() + 1, notes, ..Summary::default() };
        files.iter().for_each(|file| summary.add_file(&file.summary));

        let record = json!({"time": now(), "inputs": [self.dir.to_string_lossy()], "counts": counts});
        let id = load.commit(Commit { descriptor, splits, files, record })?;
        Ok(Summary { load_id: Some(id.0), ..summary })
    }

    /// The split points, should the table be new.
    fn splits(&self, folder: &HFileFolder, groups: &[Vec<usize>]) -> Result<Vec<Vec<u8>>> {
        if let Some(given) = self.regions.given()? {
            return Ok(given);
        }
        if (Regions { size: None, ..self.regions.clone() }) != Regions::default() {
            return self.regions.without_input(None);
        }
        Ok(match &folder.build {
            Some(build) => build.splits.iter().map(|split| unescape(split)).try_collect()?,
            None => groups.iter().skip(1).map(|group| folder.files[group[0]].info.first_row.clone()).collect(),
        })
    }

    fn descriptor(
        &self,
        folder: &HFileFolder,
        table: Option<&Table>,
        notes: &mut Vec<Note>,
    ) -> Result<TableDescriptor> {
        let as_built = folder.build.iter().map(|build| build.family.clone());
        let as_found = folder.files.iter().map(|FoundFile { family, info, .. }| FamilyDescriptor {
            compression: info.compression,
            encoding: info.encoding,
            bloom: info.bloom,
            ..FamilyDescriptor::new(family)
        });
        let families: Vec<_> = as_built.chain(as_found).unique_by(|family| family.name.clone()).collect();

        let size = self.regions.size.or(folder.build.as_ref().map(|build| build.max_file_size));
        let mut descriptor = table.map(|table| table.descriptor().clone()).unwrap_or_else(|| TableDescriptor {
            max_file_size: size.unwrap_or(self.regions.max_file_size()),
            ..TableDescriptor::new(families.clone())
        });
        if let Some(lacking) = families.iter().find(|family| descriptor.family(&family.name).is_none()) {
            let (name, has) = (&self.target.table, family::names(&descriptor.families));
            let cause = format!("the table {name} has no such family, only {has:?}: load into another table");
            return Err(Error::unusable(self.dir.join(&lacking.name), cause));
        }
        if let Some(build) = &folder.build {
            let conventions = Conventions::of(table, &build.family.name, Some(&build.key.parse()?))?;
            let mut qualifiers = conventions.qualifiers.clone();
            build.columns.iter().for_each(|name| _ = qualifiers.place(name));
            notes.extend(conventions.keep(&mut descriptor, &build.family.name, &qualifiers));
        }
        Ok(descriptor)
    }
}

/// Copies a file into the load, and verifies the copy, since that is what will be read.
///
/// Each of the two counts as half of the progress.
fn stage(load: &hbulk_engine::Load, file: &FoundFile, progress: &Progress) -> Result<NewFile> {
    let (source, (id, mut copy)) = (LocalFs.open(&file.path)?, load.create_file()?);
    for offset in (0..source.size()).step_by(COPY_SIZE as usize) {
        let bytes = source.read_at(offset, COPY_SIZE.min(source.size() - offset) as usize)?;
        copy.append(&bytes)?;
        progress.advance(bytes.len() as u64 / 2);
    }
    copy.sync()?;
    let verified = load.verify_file(id, &file.family);
    progress.advance(source.size() / 2);
    // The user knows the file by its own name.
    verified.map_err(|error| match error {
        hbulk_engine::Error::HFile(hbulk_hfile::Error::Damaged { offset, problem, .. }) => {
            hbulk_hfile::Error::Damaged { path: file.path.clone(), offset, problem }.into()
        }
        hbulk_engine::Error::Refused { problem, .. } => Error::unusable(&file.path, problem),
        other => other.into(),
    })
}
