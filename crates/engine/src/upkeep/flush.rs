//! Writes memstores to files, after which their logs can go.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::rewrite::{self, Rewrite};
use crate::commit::{Draft, Exclusive, SealedFile, Staging};
use crate::layout::Job;
use crate::manifest::{Change, Status};
use crate::memstore::MemShare;
use crate::snapshot::View;
use crate::store::locked;
use crate::{Error, Result, RowRange, Store, Table, TableName, strays};

/// With more logs than this, all memstores are flushed however small they are.
const MAX_LOGS: usize = 16;

/// Which regions to flush.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    All,
    Rows(&'a TableName, &'a RowRange),
    /// Those with a load that is newer than some of their memstores, which keeps their files from being compacted.
    Overtaken(&'a TableName),
}

/// Between a plan and its commit, the flush lock keeps out every change to a table but loads and splits.
struct Plan {
    rewrites: Vec<Rewrite>,
    /// The logs up to this sequence number are being flushed.
    through: u64,
}

impl Store {
    /// Keeps the memstores inside their budget. One writer flushes while the others go on, until the budget is full.
    pub(crate) fn make_room(&self, for_table: &TableName) -> Result<()> {
        let budget = self.0.options.memstore_size;
        let is_due = |view: &View| view.memstore_size() >= budget.div_ceil(2).max(1) || view.logs.len() > MAX_LOGS;
        let known = locked(&self.0.newest).view.clone();
        let view = known.map_or_else(|| self.snapshot().map(|snapshot| snapshot.view), Ok)?;
        if !is_due(&view) {
            return Ok(());
        }
        let is_full = view.memstore_size() >= budget;
        drop(view);
        let lock = if is_full { Some(self.0.dir.lock(Job::Flush)?) } else { self.0.dir.try_lock(Job::Flush)? };
        if lock.is_none() || !is_due(&self.snapshot()?.view) {
            return Ok(());
        }
        let flushed = self.flush_locked(Scope::All)?;
        drop(lock);
        // One table's trouble must neither keep the others from their upkeep nor fail their writes.
        let outcomes: Vec<_> = flushed.iter().map(|table| (table, self.upkeep(table))).collect();
        outcomes.into_iter().find(|(table, _)| *table == for_table).map_or(Ok(()), |(_, outcome)| outcome)
    }

    pub(crate) fn flush_scope(&self, scope: Scope<'_>) -> Result<()> {
        let _lock = self.0.dir.lock(Job::Flush)?;
        self.flush_locked(scope).map(drop)
    }

    /// Gives the tables that had rows to flush.
    fn flush_locked(&self, scope: Scope<'_>) -> Result<BTreeSet<TableName>> {
        let plan = self.exclusive()?.plan_flush(scope)?;
        let tables: BTreeSet<_> = plan.rewrites.iter().map(|rewrite| rewrite.table.name().clone()).collect();
        if !tables.is_empty() || matches!(scope, Scope::All) && plan.through > 0 {
            strays::collect(&self.0.dir, Some(Job::Flush))?;
            let flushed =
                plan.write(self).and_then(|(staging, files)| plan.commit(&mut self.exclusive()?, &staging, files));
            // Also after a failure, since garbage may be what fills the disk.
            self.sweep();
            flushed?;
        }
        Ok(tables)
    }
}

impl Exclusive<'_> {
    /// Flushes without letting a write in. The caller holds the flush lock.
    pub fn flush(&mut self, table: &TableName, range: &RowRange) -> Result<()> {
        let plan = self.plan_flush(Scope::Rows(table, range))?;
        if plan.rewrites.is_empty() {
            return Ok(());
        }
        let (staging, files) = plan.write(self.store)?;
        plan.commit(self, &staging, files)
    }

    fn plan_flush(&mut self, scope: Scope<'_>) -> Result<Plan> {
        let snapshot = self.snapshot()?;
        let tables = match scope {
            Scope::All => snapshot.tables(),
            Scope::Rows(table, _) | Scope::Overtaken(table) => vec![snapshot.existing_table(table)?],
        };
        let open = snapshot.view.open_log().map(|log| log.name.sequence);
        let mut rewrites = Vec::new();
        for table in tables.iter().filter(|table| !table.memstores.is_empty()) {
            let loading = strays::load_under_way(self.dir(), table.name())?;
            let shares = table.memstores.iter();
            let shares = shares.filter(|share| !matches!(scope, Scope::Overtaken(_)) || Some(share.sequence) != open);
            let mut by_region = BTreeMap::<_, Vec<_>>::new();
            for share in shares {
                table.regions_with_rows(share).for_each(|place| by_region.entry(place).or_default().push(share));
            }
            for (place, shares) in by_region {
                let is_wanted = match scope {
                    Scope::All => true,
                    Scope::Rows(_, range) => table.state.regions_in(range).contains(&place),
                    Scope::Overtaken(_) => {
                        table.state.regions[place].files()?.iter().any(|file| file.sequence > shares[0].sequence)
                    }
                };
                if is_wanted {
                    rewrites.extend(plan_region(table, place, shares, loading)?);
                }
            }
        }
        // The open log stays open, and its rows unflushed, unless some of them are wanted.
        let closes = matches!(scope, Scope::All) || rewrites.iter().any(|rewrite| Some(rewrite.sequence()) == open);
        if closes {
            self.close_log()?;
        }
        let sequences = snapshot.state().logs.iter().map(|log| log.sequence);
        Ok(Plan {
            rewrites,
            through: sequences.filter(|&sequence| closes || Some(sequence) != open).max().unwrap_or(0),
        })
    }
}

/// Memstores go into one file unless a load comes between them, whose cells win ties against one and not the other.
fn plan_region(table: &Table, place: usize, shares: Vec<&MemShare>, loading: Option<u64>) -> Result<Vec<Rewrite>> {
    let others: Vec<_> = table.state.regions[place].files()?.iter().map(|file| file.sequence).chain(loading).collect();
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for share in shares {
        let below = others.iter().filter(|other| **other < share.sequence).count();
        runs.entry((&share.family, below)).or_default().push(share.clone());
    }
    let rewrite = |((family, _), memstores): ((&String, _), _)| {
        let (family, range) = (table.state.family(family)?.clone(), table.state.range_of(place..place + 1));
        Ok(Rewrite { table: table.clone(), family, range, files: Vec::new(), memstores, purge_below: i64::MIN })
    };
    runs.into_iter().map(rewrite).collect()
}

impl Plan {
    fn write(&self, store: &Store) -> Result<(Staging, Vec<Vec<SealedFile>>)> {
        let staging = Staging::create(store, Job::Flush, None)?;
        let files = rewrite::run(store, &staging, &self.rewrites)?;
        Ok((staging, files))
    }

    fn commit(self, exclusive: &mut Exclusive<'_>, staging: &Staging, files: Vec<Vec<SealedFile>>) -> Result<()> {
        let change = |draft: &mut Draft<'_>| {
            let mut flushed = BTreeMap::new();
            for (name, outputs) in &self.rewrites.iter().zip(files).chunk_by(|(rewrite, _)| rewrite.table.name()) {
                let (rewrites, files): (Vec<_>, Vec<_>) = outputs.unzip();
                let table = draft.before.existing_table(name)?;
                draft.add_files(&table.state, files.into_iter().flatten().collect(), None)?;
                let status = Status { clock: table.clock(), max_flushed: table.max_timestamp(), ..table.state.status };
                draft.change(name, Change::Status(status));

                let places: BTreeSet<_> =
                    rewrites.iter().flat_map(|rewrite| table.state.regions_in(&rewrite.range)).collect();
                let joined = places.iter().map(|&place| place..place + 1);
                for places in joined.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }) {
                    draft.change(name, Change::Flushed { places, sequence: self.through });
                }
                flushed.insert(name, places);
            }
            draft.retire_logs(|table, place, sequence| {
                sequence <= self.through && flushed.get(table).is_some_and(|places| places.contains(&place))
            });
            Ok(())
        };
        exclusive.commit(staging, change).map(drop).map_err(Error::harmless)
    }
}
