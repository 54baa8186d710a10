//! The main job: input into a table, as files in one commit or as puts.

use hbulk_engine::{Commit, FamilyDescriptor, Load, NewFile, Table, TableDescriptor, system_time};
use serde_json::json;

use crate::convert::{Converter, Destination, Prepared};
use crate::properties::Conventions;
use crate::puts::Puts;
use crate::target::room_for_regions;
use crate::{Conversion, Error, Note, Progress, Result, Stage, Summary, Target};

/// A timestamp that is no further ahead of the clock than this is not worth a note.
const CLOCK_SLACK_MS: i64 = 60_000;

/// How an import delivers its rows. The cells and the counts are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Method {
    /// As HFiles, in one commit: all rows or none.
    #[default]
    Bulk,
    /// As buffered puts, once all input has been checked. Only each row is atomic: see [`Error::Unfinished`].
    Put {
        /// The bytes of each thread's write buffer. By default 5 MiB, or less when memory is short.
        write_buffer: Option<usize>,
    },
}

/// Loads records into a table.
///
/// The last record of a key wins. In a row that the table has already, the record's columns take its values, nulls
/// included, and other columns stay.
#[derive(Clone, Debug)]
pub struct Import {
    /// What to read, and how to write it.
    pub conversion: Conversion,
    /// The table.
    pub target: Target,
    /// Take an input that both lacks a column of the table and brings a new one.
    pub new_columns: bool,
    /// How the rows get there.
    pub method: Method,
}

impl Import {
    /// Runs the job.
    pub fn run(&self, progress: &Progress) -> Result<Summary> {
        let converter = self.conversion.prepare(self.method)?;
        // Wrong settings must neither create a store nor wait for another load.
        self.fit(self.target.peek()?.as_ref())?;

        let options = converter.workers.store_options();
        let while_loading = match self.method {
            Method::Bulk => options.clone(),
            Method::Put { .. } => converter.workers.store_options_for_puts(),
        };
        let (load, notes) = self.target.begin_load(while_loading, progress)?;
        // The upkeep has all threads to itself.
        let store = load.store().with_options(options);
        let mut summary = self.load(load, &converter, notes, progress)?;
        if !summary.notes.contains(&Note::NoTableYet) {
            self.target.look_after(&store, self.method, &mut summary, progress);
        }
        Ok(summary)
    }

    /// Everything up to the commit. Its end frees the sort's memory and the table's old files for the upkeep.
    fn load(
        &self,
        load: Load,
        converter: &Converter<'_>,
        mut notes: Vec<Note>,
        progress: &Progress,
    ) -> Result<Summary> {
        let (table, regions) = (load.table(), &self.conversion.regions);
        let (family, conventions) = self.fit(table.as_ref())?;
        load.check_quota(converter.regions_asked_for().unwrap_or(1))?;
        let scratch_dir = load.scratch_dir().to_owned();
        let destination = Destination {
            recipe: &conventions.recipe,
            family: &family,
            timestamp: self.conversion.timestamp.map_or_else(|| load.timestamp(), Ok)?,
            qualifiers: &conventions.qualifiers,
            refuse_renames: !self.new_columns,
            table: table.as_ref(),
            most_regions: room_for_regions(&load)?,
            scratch_dir: &scratch_dir,
        };
        let is_ahead = self.conversion.timestamp.is_none() && destination.timestamp > system_time() + CLOCK_SLACK_MS;
        notes.extend(is_ahead.then_some(Note::FutureTimestamp(destination.timestamp)));
        let prepared = converter.read(&destination, progress)?;
        if table.is_none() && prepared.is_empty() && regions.count.is_some_and(|count| count > prepared.regions()) {
            // The table would keep its one region for good.
            let timestamp = Some(destination.timestamp);
            return Ok(Summary { timestamp, notes: vec![Note::NoTableYet], ..Summary::default() });
        }

        let mut descriptor = table.as_ref().map_or_else(
            || TableDescriptor { max_file_size: regions.max_file_size(), ..TableDescriptor::new(vec![]) },
            |table| table.descriptor().clone(),
        );
        if descriptor.family(&family.name).is_none() {
            notes.extend(table.is_some().then(|| Note::CreatedFamily(family.name.clone())));
            descriptor.families.push(family.clone());
        }
        notes.extend(conventions.keep(&mut descriptor, &family.name, &prepared.qualifiers));

        let mut summary = match self.method {
            Method::Bulk => {
                let (files, mut summary) = prepared.write(&mut |_| Ok(load.create_file()?))?;
                let new_file = |(id, summary)| NewFile { id, family: family.name.clone(), summary };
                prepared.commit(load, descriptor, files.into_iter().map(new_file).collect(), &mut summary)?;
                summary
            }
            Method::Put { .. } => self.put(load, descriptor, &prepared, destination.timestamp)?,
        };
        summary.notes.splice(..0, notes);
        Ok(summary)
    }

    fn put(
        &self,
        mut load: Load,
        descriptor: TableDescriptor,
        prepared: &Prepared<'_>,
        timestamp: i64,
    ) -> Result<Summary> {
        let store = load.store().clone();
        let puts = Puts::new(&store, &self.target.table);
        let unfinished = |cause| Error::Unfinished { rows: puts.durable_rows(), cause: Box::new(cause) };

        load.begin_puts(descriptor.clone(), prepared.splits.clone(), timestamp)
            .map_err(|error| if error.is_uncertain() { unfinished(error.into()) } else { error.into() })?;

        let mut summary = prepared.put(&puts).map_err(unfinished)?;
        match prepared.commit(load, descriptor, Vec::new(), &mut summary) {
            // Every row is durable, and a rerun with a given timestamp might be refused as a second load.
            Err(error) if error.is_uncertain() => summary.notes.push(Note::Unrecorded(error.to_string())),
            committed => committed.map_err(|error| unfinished(error.into()))?,
        }
        Ok(summary)
    }

    /// What the settings come to for this table.
    fn fit(&self, table: Option<&Table>) -> Result<(FamilyDescriptor, Conventions)> {
        let (settings, existing) = (&self.conversion, table.map_or(&[][..], |table| &table.descriptor().families));
        let family = settings.family.resolve(existing)?;
        if self.method != Method::Bulk {
            settings.family.check_for_puts(&family, existing)?;
        }
        let conventions = Conventions::of(table, &family.name, settings.key.as_ref())?;

        // A row that is counted as loaded must be what the next get finds. What writes would hide is found row by row.
        if let Some((timestamp, newest)) = settings.timestamp.zip(table.and_then(Table::max_loaded_timestamp))
            && timestamp <= newest
        {
            return Err(Error::Settings(format!(
                "the table has cells with the timestamp {newest}, which would hide those of this load at {timestamp}: \
                 give a later --timestamp, or use another table"
            )));
        }
        Ok((family, conventions))
    }
}

impl Prepared<'_> {
    fn commit(
        &self,
        load: Load,
        descriptor: TableDescriptor,
        files: Vec<NewFile>,
        summary: &mut Summary,
    ) -> hbulk_engine::Result<()> {
        self.progress.begin(Stage::Commit, None);
        let (inputs, Summary { timestamp, counts, .. }) = (self.input_names(), &*summary);
        let mut record = json!({"time": system_time(), "timestamp": timestamp, "inputs": inputs, "counts": counts});
        if summary.write_buffer.is_some() {
            record["method"] = "put".into();
        }
        let id = load.commit(Commit { descriptor, splits: self.splits.clone(), files, record })?;
        summary.load_id = Some(id.0);
        Ok(())
    }
}
