//! Finds rows by column values, through the recipe.

use crate::part::Part;
use crate::{KeyError, LookupError, MAX_BUCKETS, Recipe, same_name};

/// Where the rows with some column values are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// Every key column was given: this is the one row.
    Key(Vec<u8>),
    /// A row has the values exactly if its key starts with one of these. They ascend, and none starts with another.
    Prefixes(Vec<Vec<u8>>),
}

impl Recipe {
    /// Finds the rows that have the given (column name, value) pairs. No pairs give one empty prefix.
    ///
    /// A salt or a short hash that the values do not decide gives one prefix for each of its buckets.
    pub fn lookup(&self, values: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<Lookup, LookupError> {
        let mut given = vec![None; self.columns().len()];
        for (name, value) in values {
            let name = name.as_ref();
            let column = self.columns().iter().position(|known| same_name(known, name)).ok_or_else(|| {
                let known = self.columns().to_vec();
                LookupError::UnknownColumn { column: name.to_owned(), recipe: self.to_string(), known }
            })?;
            if given[column].replace(value.as_ref()).is_some() {
                return Err(LookupError::Repeated { column: name.to_owned() });
            }
        }
        if given.contains(&None) {
            return self.prefixes(&given).map(Lookup::Prefixes);
        }
        let mut key = Vec::new();
        self.build(|column| given[column], &mut key).map_err(|error| self.bad_value(error))?;
        Ok(Lookup::Key(key))
    }

    fn prefixes(&self, given: &[Option<&[u8]>]) -> Result<Vec<Vec<u8>>, LookupError> {
        // The prefix must reach, for each given column, a part that no other value shares.
        let needed = (0..given.len())
            .filter(|&column| given[column].is_some())
            .filter_map(|column| self.parts.iter().position(|part| part.identifies(column)))
            .max();
        let mut prefixes = vec![Vec::new()];
        for part in &self.parts[..needed.map_or(0, |last| last + 1)] {
            let missing = part.columns().iter().find(|&&column| given[column].is_none());
            if missing.is_none() && !matches!(part, Part::PhoenixSalt { .. }) {
                if let Some(column) = part.open_ended_column() {
                    let column = self.columns()[column].clone();
                    return Err(LookupError::NoSeparator { column, recipe: self.to_string() });
                }
                let mut bytes = Vec::new();
                part.write(&|column| given[column], &mut bytes).map_err(|error| self.bad_value(error))?;
                prefixes.iter_mut().for_each(|prefix| prefix.extend_from_slice(&bytes));
            } else if let Some(buckets) = part.buckets().filter(|&buckets| buckets <= MAX_BUCKETS) {
                prefixes = self.fan_out(&prefixes, part, buckets)?;
            } else if let Some(&column) = missing {
                let missing = self.columns()[column].clone();
                return Err(LookupError::NotAPrefix { recipe: self.to_string(), missing });
            }
        }
        Ok(prefixes)
    }

    fn fan_out(&self, prefixes: &[Vec<u8>], part: &Part, buckets: u32) -> Result<Vec<Vec<u8>>, LookupError> {
        if prefixes.len() > (MAX_BUCKETS / buckets) as usize {
            return Err(LookupError::TooManyBuckets { recipe: self.to_string() });
        }
        let extend = |prefix: &Vec<u8>, bucket| {
            let mut longer = prefix.clone();
            part.write_bucket(bucket, &mut longer);
            longer
        };
        Ok(prefixes.iter().flat_map(|prefix| (0..buckets).map(move |bucket| extend(prefix, bucket))).collect())
    }

    fn bad_value(&self, KeyError { column, cause }: KeyError) -> LookupError {
        LookupError::Value { column: column.map(|column| self.columns()[column].clone()), cause }
    }
}
