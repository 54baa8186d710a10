//! Namespaces, and their quotas.

use std::sync::Arc;

use crate::manifest::{State, TableState};
use crate::name::{DEFAULT_NAMESPACE, check_namespace};
use crate::{Error, Properties, Result, Store, TableName};

/// The property of a namespace that limits the number of its tables.
pub const MAX_TABLES_QUOTA: &str = "hbase.namespace.quota.maxtables";
/// The property of a namespace that limits the number of regions of all its tables together.
pub const MAX_REGIONS_QUOTA: &str = "hbase.namespace.quota.maxregions";

impl Store {
    /// Creates a namespace. The store acts on [`MAX_TABLES_QUOTA`] and [`MAX_REGIONS_QUOTA`], and keeps the rest.
    pub fn create_namespace(&self, name: &str, properties: Properties) -> Result<()> {
        check_namespace(name).map_err(|why| Error::Invalid(format!("{name:?} is not a valid namespace: {why}")))?;
        self.set_namespace(name, |state| match state.namespaces.contains_key(name) {
            true => Err(Error::Invalid(format!("the namespace {name} exists already"))),
            false => Ok(Some(properties)),
        })
    }

    /// Changes a namespace's properties. A lower quota takes nothing away, and refuses more.
    pub fn alter_namespace(&self, name: &str, change: impl FnOnce(&mut Properties)) -> Result<()> {
        self.set_namespace(name, |state| {
            let mut properties = state.namespace(name)?.clone();
            change(&mut properties);
            Ok(Some(properties))
        })
    }

    /// Drops a namespace that has no tables.
    pub fn drop_namespace(&self, name: &str) -> Result<()> {
        self.set_namespace(name, |state| {
            state.namespace(name)?;
            let problem = match state.tables_in(name).next() {
                _ if name == DEFAULT_NAMESPACE => "every store has it".to_owned(),
                Some(table) => format!("it still has the table {}", table.name),
                None => return Ok(None),
            };
            Err(Error::Invalid(format!("cannot drop the namespace {name}: {problem}")))
        })
    }

    fn set_namespace(&self, name: &str, decide: impl FnOnce(&State) -> Result<Option<Properties>>) -> Result<()> {
        let mut exclusive = self.exclusive()?;
        let properties = decide(exclusive.snapshot()?.state())?;
        for quota in [MAX_TABLES_QUOTA, MAX_REGIONS_QUOTA] {
            let value = properties.as_ref().and_then(|properties| properties.get(quota));
            if let Some(bad) = value.filter(|value| !value.parse::<usize>().is_ok_and(|limit| limit > 0)) {
                return Err(Error::Invalid(format!("{quota} must be a whole number above 0, not {bad:?}")));
            }
        }
        exclusive.edit(|draft| {
            draft.edit.namespaces.push((name.to_owned(), properties));
            Ok(())
        })
    }
}

impl State {
    pub fn namespace(&self, name: &str) -> Result<&Properties> {
        self.namespaces.get(name).ok_or_else(|| Error::NoNamespace(name.to_owned()))
    }

    /// Refuses a table, new or not, with this many regions if its namespace has no room for that.
    pub fn check_quota(&self, table: &TableName, regions: usize) -> Result<()> {
        let namespace = table.namespace();
        let others = self.tables_in(namespace).filter(|other| other.name != *table);
        let (tables, regions) = others.fold((1, regions), |sums, other| (sums.0 + 1, sums.1 + other.regions.len()));
        let tables = if self.tables.contains_key(table) { 0 } else { tables };
        for (what, wanted, property) in [("tables", tables, MAX_TABLES_QUOTA), ("regions", regions, MAX_REGIONS_QUOTA)]
        {
            if let Some(limit) = self.quota(namespace, property).filter(|limit| wanted > *limit) {
                return Err(Error::Quota { namespace: namespace.to_owned(), what, wanted, property, limit });
            }
        }
        Ok(())
    }

    /// How many more regions a table's namespace may have.
    pub fn room_for_regions(&self, table: &TableName) -> usize {
        let used = self.tables_in(table.namespace()).map(|table| table.regions.len()).sum();
        self.quota(table.namespace(), MAX_REGIONS_QUOTA).map_or(usize::MAX, |limit| limit.saturating_sub(used))
    }

    fn quota(&self, namespace: &str, property: &str) -> Option<usize> {
        self.namespaces.get(namespace)?.get(property)?.parse().ok()
    }

    fn tables_in(&self, namespace: &str) -> impl Iterator<Item = &Arc<TableState>> {
        self.tables.values().filter(move |table| table.name.namespace() == namespace)
    }
}
