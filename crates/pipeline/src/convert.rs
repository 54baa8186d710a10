//! Turns input into rows, and hands them to files or puts: what `build` and `import` have in common.

use std::path::Path;

use hbulk_engine::parallel::CreateFile;
use hbulk_engine::{FamilyDescriptor, Table, system_time};
use hbulk_formats::{Inputs, Schema};
use hbulk_hfile::FileSummary;
use hbulk_keys::Recipe;

use crate::columns::Qualifiers;
use crate::family::oldest_shown;
use crate::files::{self, Layout};
use crate::puts::Puts;
use crate::resources::Workers;
use crate::rows::Rows;
use crate::sorting::{Keep, SortedInput, Sorting};
use crate::{Counts, Error, FamilySettings, Method, Note, Progress, Regions, Resources, Result, Source, Summary};

/// How input becomes cells.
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
    inputs: Inputs,
    given_splits: Option<Vec<Vec<u8>>>,
    pub(crate) workers: Workers,
}

/// What the rows must fit.
pub(crate) struct Destination<'a> {
    pub(crate) recipe: &'a Recipe,
    pub(crate) family: &'a FamilyDescriptor,
    pub(crate) timestamp: i64,
    pub(crate) qualifiers: &'a Qualifiers,
    /// Whether to refuse what looks like a renamed column.
    pub(crate) refuse_renames: bool,
    /// The table, if it exists.
    pub(crate) table: Option<&'a Table>,
    /// How many regions a new table has room for.
    pub(crate) most_regions: usize,
    /// Where to spill unless the user chose.
    pub(crate) scratch_dir: &'a Path,
}

/// Input that has been read, checked and sorted, and waits to be delivered.
pub(crate) struct Prepared<'a> {
    converter: &'a Converter<'a>,
    to: &'a Destination<'a>,
    input: SortedInput,
    pub(crate) splits: Vec<Vec<u8>>,
    /// Those of the destination, then the new ones.
    pub(crate) qualifiers: Qualifiers,
    /// For each schema, each column's place among them.
    places: Vec<Vec<usize>>,
    notes: Vec<Note>,
    pub(crate) progress: &'a Progress,
}

impl Conversion {
    pub(crate) fn prepare(&self, method: Method) -> Result<Converter<'_>> {
        if self.timestamp.is_some_and(|timestamp| !(0..i64::MAX).contains(&timestamp)) {
            return Err(Error::Settings("--timestamp is milliseconds since 1970, and not negative".into()));
        }
        self.family.resolve(&[])?;
        let (given_splits, workers) = (self.regions.given()?, self.resources.start(method)?);
        Ok(Converter { settings: self, inputs: self.source.find()?, given_splits, workers })
    }
}

impl Converter<'_> {
    /// How many regions the settings give a new table, unless that is left to the data.
    pub(crate) fn regions_asked_for(&self) -> Option<usize> {
        self.given_splits.as_ref().map(|splits| splits.len() + 1).or(self.settings.regions.count)
    }

    pub(crate) fn read<'a>(&'a self, to: &'a Destination<'a>, progress: &'a Progress) -> Result<Prepared<'a>> {
        let settings = self.settings;
        let sorting = Sorting {
            inputs: &self.inputs,
            csv: &settings.source.csv,
            recipe: to.recipe,
            spill_dir: settings.resources.tmp_dir.as_deref().unwrap_or(to.scratch_dir),
            keep: Keep::Rows(to.family),
            check: &|schema: &Schema| {
                if to.refuse_renames { to.qualifiers.refuse_rename(&schema.input, schema.names()) } else { Ok(()) }
            },
        };
        let input = sorting.run(&self.workers, progress)?;
        let mut notes = Vec::new();
        if let Some((name, line)) = input.read.titled.first() {
            notes.push(Note::Titles(input.read.titled.len(), name.clone(), *line));
        }
        let splits = self.splits(to, &input, &mut notes)?;
        let mut qualifiers = to.qualifiers.clone();
        let places = input.read.schemas.iter().map(|schema| qualifiers.add(schema.names())).collect();
        Ok(Prepared { converter: self, to, input, splits, qualifiers, places, notes, progress })
    }

    fn splits(&self, to: &Destination<'_>, input: &SortedInput, notes: &mut Vec<Note>) -> Result<Vec<Vec<u8>>> {
        let regions = &self.settings.regions;
        let splits = match (to.table, &self.given_splits) {
            (Some(table), _) => table.splits(),
            (None, Some(given)) => given.clone(),
            (None, None) => {
                let wanted = regions.count_for(input);
                notes.extend((wanted > to.most_regions).then_some(Note::RegionQuota(wanted)));
                regions.for_input(wanted.min(to.most_regions), to.recipe, input)?
            }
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

impl Prepared<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.input.read.records == 0
    }

    pub(crate) fn regions(&self) -> usize {
        self.splits.len() + 1
    }

    pub(crate) fn input_names(&self) -> Vec<&str> {
        self.converter.inputs.names().collect()
    }

    /// Delivers the rows as synced files.
    pub(crate) fn write<Id>(&self, create: CreateFile<'_, Id, Error>) -> Result<(Vec<(Id, FileSummary)>, Summary)> {
        let (settings, to, rows) = (self.converter.settings, self.to, self.rows());
        let layout = Layout {
            options: settings.family.writer_options(to.family),
            max_file_size: to.table.map_or(settings.regions.max_file_size(), |table| table.descriptor().max_file_size),
        };
        let files = files::write(&rows, &self.converter.workers, &layout, create)?;
        let mut summary = self.summary(rows, files.iter().map(|(_, file)| file.rows).sum());
        files.iter().for_each(|(_, file)| summary.add_file(file));
        Ok((files, summary))
    }

    /// Delivers the rows as durable puts.
    pub(crate) fn put(&self, puts: &Puts<'_>) -> Result<Summary> {
        let (workers, rows) = (&self.converter.workers, self.rows());
        let cells = puts.send(&rows, workers)?;
        Ok(Summary { cells, write_buffer: Some(workers.write_buffer), ..self.summary(rows, puts.durable_rows()) })
    }

    fn rows(&self) -> Rows<'_> {
        let names = |places: &Vec<usize>| places.iter().map(|&place| self.qualifiers.names()[place].as_str()).collect();
        Rows {
            sorted: &self.input.sorted,
            splits: &self.splits,
            family: self.to.family,
            timestamp: self.to.timestamp,
            qualifiers: self.places.iter().map(names).collect(),
            table: self.to.table,
            is_expired: self.is_expired(),
            progress: self.progress,
            duplicates: 0.into(),
            skipped: 0.into(),
        }
    }

    fn is_expired(&self) -> bool {
        self.to.timestamp < oldest_shown(self.to.family, system_time())
    }

    fn summary(&self, rows: Rows<'_>, delivered: u64) -> Summary {
        // Each count comes from its own stage, so that a fault between them stops the job before its commit.
        let (read, duplicates) = (self.input.read.records, rows.duplicates.into_inner());
        assert_eq!(read, delivered + duplicates + rows.skipped.into_inner(), "rows were read and not delivered");
        // The TTL may have passed on the way.
        let (loaded, reason) = if self.is_expired() { (0, Note::ExpiredRows) } else { (delivered, Note::OlderRows) };
        let skipped = read - duplicates - loaded;
        Summary {
            counts: Counts { read, loaded, duplicates, skipped, rejected: 0 },
            timestamp: Some(self.to.timestamp),
            regions: self.regions(),
            spilled_bytes: self.input.sorted.spilled_bytes(),
            notes: self.notes.iter().cloned().chain((skipped > 0).then_some(reason)).collect(),
            ..Summary::default()
        }
    }
}
