//! Upkeep: flushes, compactions, splits and merges, and deleting the files that they leave behind.
//!
//! There is no background thread. The write that fills the memstores does the flush and what follows from it, so a
//! failure always has a caller to go to.

mod compact;
mod flush;
mod policy;
mod regions;
mod rewrite;
mod sweep;

pub use compact::Compaction;
use compact::Request;
use flush::Scope;

use crate::layout::{Job, TableHash};
use crate::{Result, RowRange, Store, Switch, TableName, strays};

impl Store {
    /// Does what is due in a table: splits the regions that are too large, compacts, and deletes garbage. Writes do
    /// this by themselves. After a load it is up to the caller.
    ///
    /// If another thread or process is at it, this leaves the work to that one, unless it has fallen far behind.
    pub fn upkeep(&self, name: &TableName) -> Result<()> {
        let (dir, job) = (&self.0.dir, Job::Upkeep(TableHash::of(name)));
        let _lock = match dir.try_lock(job)? {
            Some(lock) => lock,
            None if self.is_far_behind(name)? => dir.lock(job)?,
            None => return Ok(()),
        };
        let state = self.table(name)?.state;
        strays::collect(dir, Some(job))?;
        self.flush_overtaken(name)?;
        if state.descriptor.is_on(Switch::Compaction) && !state.status.disabled {
            self.compact_locked(Request {
                table: name,
                kind: Compaction::Minor,
                range: &RowRange::default(),
                family: None,
            })?;
        }
        if state.descriptor.is_on(Switch::Split) && !state.status.disabled {
            while self.split_large_regions(name)? {}
        }
        self.sweep();
        Ok(())
    }

    /// Writes the memstores of the regions that `range` touches to files, and then does the table's upkeep.
    pub fn flush(&self, name: &TableName, range: &RowRange) -> Result<()> {
        self.flush_scope(Scope::Rows(name, range))?;
        self.upkeep(name)
    }

    /// Compacts the regions that `range` touches, in one family or in all. As in HBase, it flushes nothing first.
    pub fn compact(&self, name: &TableName, kind: Compaction, range: &RowRange, family: Option<&str>) -> Result<()> {
        let job = Job::Upkeep(TableHash::of(name));
        let _lock = self.0.dir.lock(job)?;
        let state = self.table(name)?.state;
        state.check_enabled()?;
        family.map(|family| state.family(family)).transpose()?;
        strays::collect(&self.0.dir, Some(job))?;
        self.flush_overtaken(name)?;
        self.compact_locked(Request { table: name, kind, range, family })
    }

    fn flush_overtaken(&self, name: &TableName) -> Result<()> {
        if self.table(name)?.memstores.is_empty() { Ok(()) } else { self.flush_scope(Scope::Overtaken(name)) }
    }

    /// Whether a get would have to ask twice as many files as it should.
    fn is_far_behind(&self, name: &TableName) -> Result<bool> {
        let table = self.table(name)?;
        for place in 0..table.state.regions.len() {
            for family in &table.descriptor().families {
                if policy::depth(&compact::layers(&table, place, family)?) > 2 * policy::MAX_DEPTH {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
