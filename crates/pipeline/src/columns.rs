//! Names the cells that an input's columns become.

use std::collections::HashMap;

use hbulk_formats::Schema;
use hbulk_keys::fold_name;

use crate::{Error, Result};

const MAX_COLUMNS: usize = 100_000;
const MAX_NAME_SIZE: usize = 4096;

/// Refuses columns that could not each have a cell of their own.
pub(crate) fn check_names(schema: &Schema) -> Result<()> {
    let refuse = |cause| Err(hbulk_formats::Error::Input { input: schema.input.clone(), cause }.into());
    if schema.columns.len() > MAX_COLUMNS {
        return refuse(format!("there are more than {MAX_COLUMNS} columns"));
    }
    let mut seen = HashMap::new();
    for (name, number) in schema.names().zip(1..) {
        if name.len() > MAX_NAME_SIZE {
            return refuse(format!("the name of column {number} is longer than {MAX_NAME_SIZE} bytes"));
        }
        if let Some(earlier) = seen.insert(fold_name(name), number) {
            return refuse(format!("columns {earlier} and {number} are both named {name:?}: rename one"));
        }
    }
    Ok(())
}

/// The qualifiers of a family. A column takes the spelling that it first came with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Qualifiers {
    names: Vec<String>,
    by_folded: HashMap<String, usize>,
    /// How the table spells columns that no load has brought.
    spellings: HashMap<String, String>,
}

impl Qualifiers {
    pub(crate) fn new(known: &[String]) -> Self {
        let mut qualifiers = Self::default();
        qualifiers.add(known.iter().map(String::as_str));
        qualifiers
    }

    /// All qualifiers, in the order that they came.
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// For each name, its place in [`names`](Self::names). New ones are added.
    pub(crate) fn add<'a>(&mut self, names: impl Iterator<Item = &'a str>) -> Vec<usize> {
        names.map(|name| self.place(name)).collect()
    }

    /// Refuses an input that both lacks a known column and brings a new one.
    pub(crate) fn refuse_rename<'a>(&self, input: &str, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut after = self.clone();
        let mut lacking: Vec<Option<&String>> = self.names.iter().map(Some).collect();
        after.add(names).into_iter().for_each(|place| _ = lacking.get_mut(place).map(Option::take));
        let (lacking, new): (Vec<_>, _) = (lacking.into_iter().flatten().collect(), &after.names[self.names.len()..]);
        if lacking.is_empty() || new.is_empty() {
            return Ok(());
        }
        Err(Error::Settings(format!(
            "{input} lacks the table's columns {lacking:?} and brings {new:?}, which looks like a rename: mend the \
             header, or give --new-columns to add them"
        )))
    }

    /// Gives a column this spelling, should it come.
    pub(crate) fn spell(&mut self, name: &str) {
        self.spellings.entry(fold_name(name)).or_insert_with(|| name.to_owned());
    }

    /// A name's place in [`names`](Self::names), to which it is added if it is new.
    fn place(&mut self, name: &str) -> usize {
        *self.by_folded.entry(fold_name(name)).or_insert_with_key(|folded| {
            self.names.push(self.spellings.get(folded).map_or(name, String::as_str).to_owned());
            self.names.len() - 1
        })
    }
}
