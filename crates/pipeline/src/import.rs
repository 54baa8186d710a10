//! The main job: input to files, and the files into a table in one commit.

use hbulk_engine::{Commit, FamilyDescriptor, NewFile, Table, TableDescriptor, system_time};
use serde_json::json;

use crate::convert::Destination;
use crate::properties::Conventions;
use crate::{Conversion, Error, Note, Progress, Result, Stage, Summary, Target};

/// Loads records into a table, all of them or none.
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
}

impl Import {
    /// Runs the job.
    pub fn run(&self, progress: &Progress) -> Result<Summary> {
        let converter = self.conversion.prepare()?;
        // Wrong settings must neither create a store nor wait for another load.
        self.fit(self.target.peek()?.as_ref())?;

        let (load, mut notes) = self.target.begin_load(progress)?;
        let table = load.table();
        let (family, conventions, timestamp) = self.fit(table.as_ref())?;
        let destination = Destination {
            recipe: &conventions.recipe,
            family: &family,
            timestamp,
            qualifiers: &conventions.qualifiers,
            refuse_renames: !self.new_columns,
            table: table.as_ref(),
            scratch_dir: load.scratch_dir(),
        };
        let converted = converter.run(&destination, &mut |_| Ok(load.create_file()?), progress)?;

        let regions = &self.conversion.regions;
        if table.is_none()
            && converted.files.is_empty()
            && regions.count.is_some_and(|count| count > converted.summary.regions)
        {
            // The table would keep its one region for good.
            return Ok(Summary { regions: 0, notes: vec![Note::NoTableYet], ..converted.summary });
        }

        progress.begin(Stage::Commit, None);
        let mut descriptor = table.as_ref().map_or_else(
            || TableDescriptor { max_file_size: regions.max_file_size(), ..TableDescriptor::new(vec![]) },
            |table| table.descriptor().clone(),
        );
        if descriptor.family(&family.name).is_none() {
            notes.extend(table.is_some().then(|| Note::CreatedFamily(family.name.clone())));
            descriptor.families.push(family.clone());
        }
        notes.extend(conventions.keep(&mut descriptor, &family.name, &converted.qualifiers));
        let mut summary = converted.summary;
        summary.notes.splice(..0, notes);

        let new_file = |(id, summary)| NewFile { id, family: family.name.clone(), summary };
        let inputs: Vec<_> = converter.inputs.names().collect();
        let id = load.commit(Commit {
            descriptor,
            splits: converted.splits,
            files: converted.files.into_iter().map(new_file).collect(),
            record: json!({"time": system_time(), "timestamp": timestamp, "inputs": inputs, "counts": summary.counts}),
        })?;
        Ok(Summary { load_id: Some(id.0), ..summary })
    }

    /// What the settings come to for this table.
    fn fit(&self, table: Option<&Table>) -> Result<(FamilyDescriptor, Conventions, i64)> {
        let settings = &self.conversion;
        let family = settings.family.resolve(table.map_or(&[], |table| &table.descriptor().families))?;
        let conventions = Conventions::of(table, &family.name, settings.key.as_ref())?;

        // A row that is counted as loaded must be what the next get finds, even if the clock has gone back.
        let newest = table.and_then(Table::max_timestamp).unwrap_or(-1);
        let timestamp = settings.timestamp.unwrap_or_else(|| system_time().max(newest.saturating_add(1)));
        if timestamp <= newest {
            return Err(Error::Settings(format!(
                "the table has cells with the timestamp {newest}, which would hide those of this load at {timestamp}: \
                 give a later --timestamp, or use another table"
            )));
        }
        Ok((family, conventions, timestamp))
    }
}
