//! What a read, a flush or a compaction wants of one family.

use std::ops::Range;

use hbulk_hfile::Caching;

use super::ReadOptions;
use crate::manifest::{FileFacts, TableState};
use crate::{FamilyDescriptor, KeepDeleted, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Markers hide cells, and are not shown.
    Read,
    /// Markers are shown, and hide nothing. Expired cells are shown too.
    Raw,
    /// Markers hide cells and are kept, unless they are older than `purge_below`. In a family that keeps deleted
    /// cells, they go only if they are also older than `earliest_put`.
    Rewrite { purge_below: i64, earliest_put: i64 },
}

pub(crate) struct Rules {
    pub family: String,
    pub purpose: Purpose,
    pub max_versions: u32,
    pub min_versions: u32,
    pub oldest_unexpired: i64,
    /// Nothing older is of use, whether by the time range or by the TTL.
    pub oldest: i64,
    pub newest: i64,
    pub keep_deleted: KeepDeleted,
    /// In order, unless all are wanted.
    pub qualifiers: Option<Vec<Vec<u8>>>,
    pub caching: Caching,
}

impl Rules {
    /// For each family that a read wants, in order.
    pub fn of_read(table: &TableState, options: &ReadOptions, now: i64) -> Result<Vec<Self>> {
        table.check_readable(&options.columns)?;
        let of_family = |family: &FamilyDescriptor| {
            let mut wanted = options.columns.iter().filter(|wanted| wanted.family == family.name).peekable();
            let qualifiers = match wanted.peek() {
                None if options.columns.is_empty() => None,
                None => return None,
                Some(_) => wanted.map(|wanted| wanted.qualifier.clone()).collect::<Option<Vec<_>>>(),
            };
            let (purpose, max_versions) = match options.raw {
                true => (Purpose::Raw, options.versions),
                false => (Purpose::Read, options.versions.min(family.versions)),
            };
            let mut rules =
                Self { qualifiers, max_versions, ..Self::new(family, purpose, options.time_range.clone(), now) };
            rules.qualifiers.iter_mut().for_each(|qualifiers| qualifiers.sort());
            if options.cache_blocks && family.block_cache {
                rules.caching = if family.in_memory { Caching::InMemory } else { Caching::Normal };
            }
            Some(rules)
        };
        let mut rules: Vec<_> = table.descriptor.families.iter().filter_map(of_family).collect();
        rules.sort_by(|a, b| a.family.cmp(&b.family));
        Ok(rules)
    }

    pub fn new(family: &FamilyDescriptor, purpose: Purpose, time_range: Range<i64>, now: i64) -> Self {
        let oldest_unexpired = if purpose == Purpose::Raw { i64::MIN } else { family.oldest_unexpired(now) };
        Self {
            family: family.name.clone(),
            purpose,
            max_versions: family.versions,
            min_versions: family.min_versions,
            oldest_unexpired,
            oldest: if family.min_versions == 0 { oldest_unexpired.max(time_range.start) } else { time_range.start },
            newest: if time_range.end == i64::MAX { i64::MAX } else { time_range.end.saturating_sub(1) },
            keep_deleted: family.keep_deleted,
            qualifiers: None,
            caching: Caching::Off,
        }
    }

    /// Whether a file's timestamps leave it a chance to matter. A marker also reaches to times before its own.
    pub fn may_need(&self, &FileFacts { timestamps: (lowest, highest), markers, .. }: &FileFacts) -> bool {
        highest >= self.oldest && (lowest <= self.newest || markers != Some(0))
    }
}
