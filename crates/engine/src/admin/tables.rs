//! The life of a table.

use crate::commit::{Draft, Exclusive};
use crate::descriptor::check_splits;
use crate::layout::{Job, TableHash};
use crate::manifest::{Change, FileRef, Status, TableState};
use crate::{Error, Result, RowRange, Store, TableDescriptor, TableName};

impl Store {
    /// Creates a table in a namespace that exists. `splits` are the ascending first rows of all regions but the first.
    pub fn create_table(&self, name: &TableName, descriptor: TableDescriptor, splits: Vec<Vec<u8>>) -> Result<()> {
        let refuse = |problem| Error::Invalid(format!("cannot create the table {name}: {problem}"));
        descriptor.check().and_then(|()| check_splits(&splits)).map_err(refuse)?;
        self.exclusive()?.edit(|draft| {
            let state = draft.before.state();
            state.namespace(name.namespace())?;
            if state.tables.contains_key(name) {
                return Err(refuse("it exists already".to_owned()));
            }
            state.check_quota(name, splits.len() + 1)?;
            draft.create_table(name, descriptor, splits);
            Ok(())
        })
    }

    /// Changes a table's settings. A family that is left out loses its cells. As in HBase, the table is first flushed
    /// under its old settings, and files that exist keep their format until they are compacted.
    pub fn alter_table<E: From<Error>>(
        &self,
        name: &TableName,
        change: impl FnOnce(&mut TableDescriptor) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.administer(name, |exclusive, table| {
            let mut descriptor = table.descriptor.clone();
            if let Err(refusal) = change(&mut descriptor) {
                return Ok(Err(refusal));
            }
            descriptor
                .check()
                .map_err(|problem| Error::Invalid(format!("cannot alter the table {name}: {problem}")))?;
            exclusive.flush(name, &RowRange::default())?;
            let altered = exclusive.edit(|draft| {
                let table = draft.before.state().table(name)?;
                let goes = |file: &FileRef| descriptor.family(&file.family).is_none();
                for (place, region) in table.regions.iter().enumerate() {
                    if region.files()?.iter().any(goes) {
                        draft.swap_files(table, place, goes, Vec::new())?;
                    }
                }
                draft.change(name, Change::Describe { descriptor });
                Ok(())
            });
            altered.map(Ok)
        })?
    }

    /// Enables a table, or flushes and disables it. One that is so already stays so.
    pub fn set_enabled(&self, name: &TableName, enabled: bool) -> Result<()> {
        self.administer(name, |exclusive, table| {
            if table.status.disabled != enabled {
                return Ok(());
            }
            exclusive.flush(name, &RowRange::default())?;
            exclusive.edit(|draft| {
                let status = draft.before.state().table(name)?.status;
                draft.change(name, Change::Status(Status { disabled: !enabled, ..status }));
                Ok(())
            })
        })
    }

    /// Drops a table that is disabled.
    pub fn drop_table(&self, name: &TableName) -> Result<()> {
        self.administer(name, |exclusive, table| {
            if !table.status.disabled {
                return Err(Error::Invalid(format!("the table {name} is enabled: disable it first")));
            }
            exclusive.edit(|draft| {
                remove(draft, table);
                Ok(())
            })
        })
    }

    /// Removes all rows and loads of a table, and leaves it enabled, with its settings, and with its regions or one.
    pub fn truncate_table(&self, name: &TableName, keep_regions: bool) -> Result<()> {
        self.administer(name, |exclusive, table| {
            exclusive.edit(|draft| {
                remove(draft, table);
                let splits = table.splits().filter(|_| keep_regions).map(|split| split.0.clone()).collect();
                draft.create_table(name, table.descriptor.clone(), splits);
                Ok(())
            })
        })
    }

    /// Changes a table while nothing compacts, flushes, writes or commits. Loads go on being built.
    pub(crate) fn administer<T>(
        &self,
        name: &TableName,
        change: impl FnOnce(&mut Exclusive<'_>, &TableState) -> Result<T>,
    ) -> Result<T> {
        self.snapshot()?.state().table(name)?;
        let changed = {
            let _locks = (self.0.dir.lock(Job::Upkeep(TableHash::of(name)))?, self.0.dir.lock(Job::Flush)?);
            let mut exclusive = self.exclusive()?;
            let table = exclusive.snapshot()?.existing_table(name)?.state;
            change(&mut exclusive, &table)?
        };
        self.sweep();
        Ok(changed)
    }
}

fn remove(draft: &mut Draft<'_>, table: &TableState) {
    // A list that is damaged must not keep a table from being dropped.
    let files = table.regions.iter().flat_map(|region| region.files().unwrap_or_default());
    draft.edit.released.extend(files.map(|share| share.file));
    draft.change(&table.name, Change::Drop {});
    draft.retire_logs(|name, _, _| *name == table.name);
}
