//! What jobs keep with a table: its key recipe, and the names of its columns.

use hbulk_engine::{Scan, Table, TableDescriptor};
use hbulk_hfile::escape;
use hbulk_keys::{Recipe, same_name};

use crate::columns::Qualifiers;
use crate::{Error, Note, Result};

/// What the names of these properties start with.
pub const PROPERTY_PREFIX: &str = "hbulk.";
const RECIPE: &str = "hbulk.key";
/// Followed by a family's name. The value is a JSON list.
const COLUMNS: &str = "hbulk.columns.";
/// The rows that a table without a recipe is judged by.
const SAMPLE_ROWS: usize = 100;

/// The recipe of a table's keys. One that was filled only with other tools' files has none.
pub fn recipe_of(table: &Table) -> Result<Option<Recipe>> {
    Ok(table.descriptor().properties.get(RECIPE).map(|recipe| recipe.parse()).transpose()?)
}

/// The qualifiers that imports have put into a family, in the order that they came.
pub fn columns_of(table: &Table, family: &str) -> Vec<String> {
    let listed = table.descriptor().properties.get(&format!("{COLUMNS}{family}"));
    listed.and_then(|names| serde_json::from_str(names).ok()).unwrap_or_default()
}

/// Removes the lists of columns of the families that a table no longer has.
pub fn forget_dropped_families(TableDescriptor { families, properties, .. }: &mut TableDescriptor) {
    let is_there = |name: &str| families.iter().any(|family| family.name == name);
    properties.retain(|name, _| name.strip_prefix(COLUMNS).is_none_or(is_there));
}

/// What a load must keep to, so that its rows meet those that the table has.
pub(crate) struct Conventions {
    pub(crate) recipe: Recipe,
    pub(crate) qualifiers: Qualifiers,
    is_adopted: bool,
}

impl Conventions {
    /// Refuses a recipe that is not the table's.
    pub(crate) fn of(table: Option<&Table>, family: &str, given: Option<&Recipe>) -> Result<Self> {
        let stored = table.map(recipe_of).transpose()?.flatten();
        let recipe = stored.as_ref().or(given).ok_or_else(Error::no_key)?.clone();
        let known = table.map(|table| columns_of(table, family)).unwrap_or_default();
        let mut conventions = Self { recipe, qualifiers: Qualifiers::new(&known), is_adopted: false };
        match (table, stored, given) {
            (Some(table), None, _) => conventions.adopt(table, family)?,
            (Some(table), Some(stored), Some(given)) if !stored.same_as(given) => {
                return Err(Error::Settings(format!(
                    "the keys of the table {} are `{stored}`, not `{given}`: use that recipe, or another table",
                    table.name()
                )));
            }
            _ => {}
        }
        Ok(conventions)
    }

    /// Writes the recipe and all of a family's qualifiers into a descriptor, and says what is new.
    pub(crate) fn keep(&self, table: &mut TableDescriptor, family: &str, all: &Qualifiers) -> Vec<Note> {
        table.properties.insert(RECIPE.into(), self.recipe.to_string());
        table.properties.insert(format!("{COLUMNS}{family}"), serde_json::Value::from(all.names()).to_string());
        let (known, new) = all.names().split_at(self.qualifiers.names().len());
        let adopted = self.is_adopted.then(|| Note::AdoptedRecipe(self.recipe.to_string()));
        adopted
            .into_iter()
            .chain((!known.is_empty() && !new.is_empty()).then(|| Note::NewColumns(new.to_vec())))
            .collect()
    }

    /// Checks the recipe against the rows that have cells of its columns, and learns the qualifiers' spelling.
    fn adopt(&mut self, table: &Table, family: &str) -> Result<()> {
        let (mut rows, mut key) = (table.scan(Scan::default()), Vec::new());
        for _ in 0..SAMPLE_ROWS {
            let Some(row) = rows.next_row()? else { break };
            let named = || row.cells().filter_map(|cell| Some((std::str::from_utf8(cell.qualifier).ok()?, cell)));
            let names = || named().filter(|(_, cell)| cell.family == family.as_bytes()).map(|(name, _)| name);
            names().for_each(|name| self.qualifiers.spell(name));
            let value = |column: &String| named().find(|(name, _)| same_name(name, column)).map(|(_, cell)| cell.value);
            let Some(values) = self.recipe.columns().iter().map(value).collect::<Option<Vec<_>>>() else { continue };
            // Only such a row can have come from input like ours, and says which columns that has.
            self.qualifiers.add(names());
            if self.recipe.build(|column| Some(values[column]), &mut key).is_err() || key != row.key() {
                return Err(Error::Settings(format!(
                    "the table {} has the row {}, which `{}` does not give for that row's own columns: use the \
                     recipe that made the table's keys",
                    table.name(),
                    escape(row.key()),
                    self.recipe,
                )));
            }
        }
        self.is_adopted = true;
        Ok(())
    }
}
