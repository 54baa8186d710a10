//! Compaction: plans rewrites of a table's files, and commits them a batch at a time.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::policy::{self, Layer, SMALL};
use super::rewrite::{self, Rewrite};
use crate::commit::Staging;
use crate::layout::{Job, TableHash};
use crate::manifest::{Change, FileName, FileRef, Status};
use crate::{Error, FamilyDescriptor, Result, RowRange, Store, Table, TableName, strays};

/// A commit replaces about this many bytes, so a compaction needs little more free disk than that or one region.
const BATCH_SIZE: u64 = 1 << 30;

/// How much to compact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// The files that upkeep would choose.
    Minor,
    /// All files but those of the loads that are held back. HBase does this after a split or a merge.
    Settled,
    /// All files. This drops deleted and expired cells, and ends the holding back of loads.
    Major,
}

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub table: &'a TableName,
    pub kind: Compaction,
    pub range: &'a RowRange,
    pub family: Option<&'a str>,
}

impl Store {
    /// The caller holds the table's upkeep lock.
    pub(super) fn compact_locked(&self, request: Request<'_>) -> Result<()> {
        // What one pass of a minor compaction leaves may call for another.
        while self.compact_once(request)? && request.kind == Compaction::Minor {}
        Ok(())
    }

    fn compact_once(&self, request: Request<'_>) -> Result<bool> {
        let mut places = self.table(request.table)?.state.regions_in(request.range);
        let mut has_compacted = false;
        while !places.is_empty() {
            let planner = Planner::new(self, request)?;
            let (mut rewrites, mut size) = (Vec::new(), 0);
            while size < BATCH_SIZE
                && let Some(place) = places.next()
            {
                size += planner.plan_region(place, &mut rewrites)?;
            }
            drop(planner);
            if !rewrites.is_empty() {
                self.carry_out(request.table, rewrites)?;
                self.sweep();
                has_compacted = true;
            }
        }
        Ok(has_compacted)
    }

    fn carry_out(&self, name: &TableName, rewrites: Vec<Rewrite>) -> Result<()> {
        let staging = Staging::create(self, Job::Upkeep(TableHash::of(name)), None)?;
        let outputs = rewrite::run(self, &staging, &rewrites)?;
        let committed = self.exclusive()?.commit(&staging, |draft| {
            let table = draft.before.state().table(name)?;
            for (range, done) in &rewrites.iter().zip(outputs).chunk_by(|(rewrite, _)| &rewrite.range) {
                let (rewrites, outputs): (Vec<_>, Vec<_>) = done.unzip();
                let inputs = rewrites.iter().flat_map(|rewrite| &rewrite.files);
                let goes = |share: &FileRef| inputs.clone().any(|input| input.file == share.file);
                let new = outputs.into_iter().flatten().map(|file| draft.whole(file)).collect();
                draft.swap_files(table, table.region_of(&range.start), goes, new)?;
            }
            let taken_in = |sequence: &u64| {
                rewrites.iter().flat_map(|rewrite| &rewrite.files).any(|file| file.sequence == *sequence)
            };
            let loads = table.loads.iter().rev().filter_map(|load| load.hold).map(|hold| hold.sequence);
            if let Some(settled) = loads.take_while(|sequence| *sequence > table.status.settled).find(taken_in) {
                draft.change(name, Change::Status(Status { settled, ..table.status }));
            }
            Ok(())
        });
        committed.map(drop).map_err(Error::harmless)
    }
}

struct Planner<'a> {
    request: Request<'a>,
    table: Table,
    /// The sequence numbers of the loads that are held back.
    held: Vec<u64>,
    /// That of the load that is being built.
    loading: Option<u64>,
    /// The bytes that regions still use of each file that is cut into shares.
    in_use: HashMap<FileName, u64>,
}

impl<'a> Planner<'a> {
    fn new(store: &Store, request: Request<'a>) -> Result<Self> {
        // Under the store lock a load is either in the table, or has its folder, or will start later.
        let exclusive = store.exclusive()?;
        let table = exclusive.snapshot()?.existing_table(request.table)?;
        let loading = strays::load_under_way(exclusive.dir(), request.table)?;
        drop(exclusive);

        let held = table.state.held_loads(store.now()).map(|(_, sequence)| sequence);
        let held = held.filter(|_| request.kind != Compaction::Major).collect();
        let mut in_use = HashMap::new();
        for region in table.state.regions.iter().filter(|_| request.kind == Compaction::Minor) {
            for share in region.files()?.iter().filter(|share| !share.is_whole()) {
                *in_use.entry(share.file).or_default() += store.share_size(share)?;
            }
        }
        Ok(Self { request, table, held, loading, in_use })
    }

    /// Adds a region's rewrites, and gives the size of their inputs.
    fn plan_region(&self, place: usize, rewrites: &mut Vec<Rewrite>) -> Result<u64> {
        let (table, mut size) = (&self.table, 0);
        let range = table.state.range_of(place..place + 1);
        let families = table.descriptor().families.iter();
        for family in families.filter(|family| self.request.family.is_none_or(|name| name == family.name)) {
            let layers = layers(table, place, family)?;
            let memstores = table.memstores_of(place).filter(|share| share.family == family.name);
            let memstores = memstores.filter(|share| share.rows.first_in(&range).is_some()).map(|share| share.sequence);
            let mut barriers: Vec<_> = memstores.collect();
            // Markers must stay for older cells that are not in the region's files yet.
            let is_overtaken =
                layers.last().is_some_and(|newest| barriers.iter().any(|&older| older < newest.sequence()));
            let may_purge = !is_overtaken && self.loading.is_none();
            barriers.extend(self.held.iter().chain(&self.loading));
            for chosen in self.choose(&layers, policy::runs(&layers, &barriers), family) {
                size += layers[chosen.clone()].iter().map(|layer| layer.size).sum::<u64>();
                rewrites.push(Rewrite {
                    table: table.clone(),
                    family: family.clone(),
                    range: range.clone(),
                    files: layers[chosen.clone()]
                        .iter()
                        .flat_map(|layer| &layer.files)
                        .map(|&file| file.clone())
                        .collect(),
                    memstores: Vec::new(),
                    purge_below: if may_purge { purge_below(&layers, chosen) } else { i64::MIN },
                });
            }
        }
        Ok(size)
    }

    fn choose(
        &self,
        layers: &[Layer<'_>],
        mut runs: Vec<Range<usize>>,
        family: &FamilyDescriptor,
    ) -> Vec<Range<usize>> {
        match self.request.kind {
            Compaction::Major => runs,
            Compaction::Settled => {
                let is_tidy = |layer: &Layer<'_>| layer.files.iter().all(|file| file.facts.markers == Some(0));
                runs.retain(|run| !matches!(&layers[run.clone()], [only] if only.size > SMALL && is_tidy(only)));
                runs
            }
            Compaction::Minor => {
                let oldest = if family.min_versions == 0 { family.oldest_unexpired(self.table.store.now()) } else { 0 };
                let is_expired = |layer: &Layer<'_>| layer.files.iter().all(|file| file.facts.timestamps.1 < oldest);
                let is_mostly_dead =
                    |file: &&FileRef| self.in_use.get(&file.file).is_some_and(|used| *used < file.facts.size / 3);
                let is_waste =
                    |&place: &usize| is_expired(&layers[place]) || layers[place].files.iter().any(is_mostly_dead);
                let waste: Vec<_> =
                    runs.iter().flat_map(Range::clone).filter(is_waste).map(|place| place..place + 1).collect();
                if waste.is_empty() { policy::select(layers, &runs) } else { waste }
            }
        }
    }
}

/// A marker stays while it may hide a cell of a file that is not chosen.
fn purge_below(layers: &[Layer<'_>], chosen: Range<usize>) -> i64 {
    let newer = layers[chosen.end..].iter().flat_map(|layer| &layer.files).map(|file| file.facts.timestamps.0);
    if chosen.start > 0 { i64::MIN } else { newer.min().unwrap_or(i64::MAX) }
}

/// A family's files in a region, oldest first.
pub(super) fn layers<'a>(table: &'a Table, place: usize, family: &FamilyDescriptor) -> Result<Vec<Layer<'a>>> {
    let files = table.state.regions[place].files()?.iter().filter(|file| file.family == family.name);
    let files = files.sorted_by_key(|file| file.sequence).collect_vec();
    let layer = |files: &[&'a FileRef]| {
        let size = files.iter().map(|file| table.store.share_size(file)).sum::<Result<_>>()?;
        Ok(Layer { files: files.to_vec(), size })
    };
    files.chunk_by(|a, b| a.sequence == b.sequence).map(layer).collect()
}
