//! Turns input into HFiles: what `build` and `import` have in common.

use std::path::Path;

use hbulk_engine::parallel::CreateFile;
use hbulk_engine::{FamilyDescriptor, Table};
use hbulk_formats::{Inputs, Schema};
use hbulk_hfile::FileSummary;
use hbulk_keys::Recipe;

use crate::columns::Qualifiers;

use crate::resources::Workers;
use crate::slices::Rows;
use crate::sorting::{Keep, SortedInput, Sorting};
use crate::{Counts, Error, FamilySettings, Note, Progress, Regions, Resources, Result, Source, Summary};

/// How input becomes HFiles.
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    /// What to read.
    pub source: Source,
    /// The key recipe. An import may leave it to the table.
    pub key: Option<Recipe>,
    /// The family and the layout of its files.
    pub family: FamilySettings,
    /// How to split a new table.
    pub regions: Regions,
    /// The cells' timestamp in milliseconds. By default the start of the job.
    pub timestamp: Option<i64>,
    /// What the job may use.
    pub resources: Resources,
}

/// A conversion whose settings have been checked, and whose inputs exist.
pub(crate) struct Converter<'a> {
    settings: &'a Conversion,
    pub(crate) inputs: Inputs,
    given_splits: Option<Vec<Vec<u8>>>,
    workers: Workers,
}

/// What the files must fit.
pub(crate) struct Destination<'a> {
    pub(crate) recipe: &'a Recipe,
    pub(crate) family: &'a FamilyDescriptor,
    pub(crate) timestamp: i64,
    pub(crate) qualifiers: &'a Qualifiers,
    /// Whether to refuse what looks like a renamed column.
    pub(crate) refuse_renames: bool,
    /// The table, if it exists.
    pub(crate) table: Option<&'a Table>,
    /// Where to spill unless the user chose.
    pub(crate) scratch_dir: &'a Path,
}

/// Synced files, and what they were made of.
pub(crate) struct Converted<Id> {
    pub(crate) files: Vec<(Id, FileSummary)>,
    pub(crate) splits: Vec<Vec<u8>>,
    /// Those of the destination, then the new ones.
    pub(crate) qualifiers: Qualifiers,
    pub(crate) summary: Summary,
}

impl Conversion {
    pub(crate) fn prepare(&self) -> Result<Converter<'_>> {
        if self.timestamp.is_some_and(|timestamp| !(0..i64::MAX).contains(&timestamp)) {
            return Err(Error::Settings("--timestamp is milliseconds since 1970, and not negative".into()));
        }
        self.family.resolve(&[])?;
        let (given_splits, workers) = (self.regions.given()?, self.resources.start()?);
        Ok(Converter { settings: self, inputs: self.source.find()?, given_splits, workers })
    }
}

impl Converter<'_> {
    pub(crate) fn run<Id>(
        &self,
        to: &Destination<'_>,
        create: CreateFile<'_, Id, Error>,
        progress: &Progress,
    ) -> Result<Converted<Id>> {
        let settings = self.settings;
        let sorting = Sorting {
            inputs: &self.inputs,
            csv: &settings.source.csv,
            recipe: to.recipe,
            spill_dir: settings.resources.tmp_dir.as_deref().unwrap_or(to.scratch_dir),
            keep: Keep::Rows,
            check: &|schema: &Schema| {
                if to.refuse_renames { to.qualifiers.refuse_rename(&schema.input, schema.names()) } else { Ok(()) }
            },
        };
        let input = sorting.run(&self.workers, progress)?;
        let mut summary = Summary { timestamp: Some(to.timestamp), ..Summary::default() };
        if let Some((name, line)) = input.read.titled.first() {
            summary.notes.push(Note::Titles(input.read.titled.len(), name.clone(), *line));
        }
        let splits = self.splits(to, &input, &mut summary.notes)?;

        let mut qualifiers = to.qualifiers.clone();
        let places: Vec<_> = input.read.schemas.iter().map(|schema| qualifiers.add(schema.names())).collect();
        let names = |places: &Vec<usize>| places.iter().map(|&place| qualifiers.names()[place].as_str()).collect();
        let rows = Rows {
            sorted: &input.sorted,
            family: &to.family.name,
            timestamp: to.timestamp,
            qualifiers: places.iter().map(names).collect(),
            table: to.table,
            options: settings.family.writer_options(to.family),
            max_file_size: to.table.map_or(settings.regions.max_file_size(), |table| table.descriptor().max_file_size),
            progress,
            duplicates: 0.into(),
        };
        let files = rows.write(&self.workers, &splits, create)?;

        // Each count comes from its own stage, so that a fault between them stops the job before anything shows.
        let (read, duplicates) = (input.read.records, rows.duplicates.into_inner());
        let loaded = files.iter().map(|(_, file)| file.rows).sum();
        assert_eq!(read, loaded + duplicates, "the files do not hold the rows that were read");
        summary.counts = Counts { read, loaded, duplicates, ..Counts::default() };
        (summary.regions, summary.spilled_bytes) = (splits.len() + 1, input.sorted.spilled_bytes());
        files.iter().for_each(|(_, file)| summary.add_file(file));
        Ok(Converted { files, splits, qualifiers, summary })
    }

    fn splits(&self, to: &Destination<'_>, input: &SortedInput, notes: &mut Vec<Note>) -> Result<Vec<Vec<u8>>> {
        let regions = &self.settings.regions;
        let splits = match (to.table, &self.given_splits) {
            (Some(table), _) => table.splits(),
            (None, Some(given)) => given.clone(),
            (None, None) => regions.for_input(to.recipe, input)?,
        };
        let other_count = regions.count.filter(|&count| count != splits.len() + 1);
        if to.table.is_none() {
            notes.extend(other_count.map(Note::FewerRegions));
        } else if other_count.is_some() || self.given_splits.as_ref().is_some_and(|given| *given != splits) {
            notes.push(Note::KeptRegions);
        }
        Ok(splits)
    }
}
