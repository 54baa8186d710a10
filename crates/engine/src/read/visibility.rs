//! HBase's rules for which cells a read shows, and which a flush or a compaction keeps.

use hbulk_hfile::{Cell, CellKind};

use super::Row;
use super::rules::{Purpose, Rules};
use crate::KeepDeleted;

/// Where a source may go after a cell.
pub(super) enum Step<'a> {
    NextCell,
    NextColumn,
    Column(&'a [u8]),
    NextRow,
}

/// Judges the cells of one family of one row. They must come in key order, and of equal keys the winner first, so
/// that every marker is seen before the cells that it hides.
#[derive(Default)]
pub(super) struct Visibility {
    /// The newest DeleteFamily.
    family_deleted_until: Option<i64>,
    /// Each DeleteFamilyVersion, the newest first.
    family_deleted_at: Vec<i64>,
    /// Whether any marker of the row counts.
    has_markers: bool,
    column: Column,
}

#[derive(Default)]
struct Column {
    /// Whether no more of its cells can show.
    is_closed: bool,
    /// Whether a DeleteColumn was seen.
    is_deleted: bool,
    /// The last Delete.
    deleted_at: Option<i64>,
    last_seen: Option<(i64, CellKind)>,
    versions: u32,
}

impl Visibility {
    pub fn begin_family(&mut self) {
        (self.family_deleted_until, self.has_markers, self.column) = Default::default();
        self.family_deleted_at.clear();
    }

    /// Adds `cell` to `row` if it shows.
    #[inline]
    pub fn offer<'r>(&mut self, cell: &Cell<'_>, rules: &'r Rules, row: &mut Row) -> Step<'r> {
        let mut is_wanted = true;
        if let Some(wanted) = &rules.qualifiers {
            let next = wanted.get(wanted.partition_point(|wanted| **wanted < *cell.qualifier));
            is_wanted = next.is_some_and(|next| next == cell.qualifier);
            // The column with no name is never skipped, as the family's markers lie in it.
            if !is_wanted && !cell.qualifier.is_empty() {
                return next.map_or(Step::NextRow, |next| Step::Column(next));
            }
        }
        if row.enter_column(cell.qualifier) {
            self.column = Column::default();
        } else if self.is_done_with_column(cell, rules) {
            return Step::NextColumn;
        }
        let version = Some((cell.timestamp, cell.kind));
        let lost_a_tie = std::mem::replace(&mut self.column.last_seen, version) == version;
        let shows = if lost_a_tie {
            false
        } else if cell.timestamp < rules.oldest {
            self.close()
        } else if cell.kind == CellKind::Put {
            !(self.has_markers && self.hides(cell.timestamp)) && self.counts(cell, rules)
        } else {
            self.meet_marker(cell, rules)
        };
        if shows && (is_wanted || cell.kind.deletes_family()) {
            row.push(cell);
        }
        Step::NextCell
    }

    /// In the column with no name, markers of the family may follow, and matter unless an earlier one covers them.
    fn is_done_with_column(&self, cell: &Cell<'_>, rules: &Rules) -> bool {
        match cell.qualifier {
            [] => rules.purpose == Purpose::Read && Some(cell.timestamp) <= self.family_deleted_until,
            _ => self.column.is_closed,
        }
    }

    fn close(&mut self) -> bool {
        self.column.is_closed = true;
        false
    }

    /// Says whether a cell is within the time range, the number of versions and the TTL.
    #[inline]
    fn counts(&mut self, cell: &Cell<'_>, rules: &Rules) -> bool {
        if cell.timestamp > rules.newest || self.column.is_closed {
            return false;
        }
        self.column.versions = self.column.versions.saturating_add((cell.kind == CellKind::Put).into());
        if self.column.versions > rules.max_versions {
            return self.close();
        }
        if cell.timestamp >= rules.oldest_unexpired {
            return true;
        }
        // A read that names its columns gets, in HBase, one expired version even if it has enough that are not.
        if rules.qualifiers.is_some() {
            self.column.is_closed = self.column.versions >= rules.min_versions;
            return true;
        }
        self.column.versions <= rules.min_versions || self.close()
    }

    fn hides(&mut self, timestamp: i64) -> bool {
        if self.column.is_deleted || Some(timestamp) <= self.family_deleted_until {
            return !self.close();
        }
        Some(timestamp) == self.column.deleted_at || self.find_family_version(timestamp).is_ok()
    }

    /// Takes note of a marker that counts, and says whether it shows.
    fn meet_marker(&mut self, cell: &Cell<'_>, rules: &Rules) -> bool {
        let (purge_below, earliest_put) = match rules.purpose {
            Purpose::Raw => return self.counts(cell, rules),
            Purpose::Read => {
                // Where deleted cells are kept, a read that ends before a marker sees them.
                if rules.keep_deleted == KeepDeleted::False || cell.timestamp <= rules.newest {
                    self.track(cell);
                }
                return false;
            }
            Purpose::Rewrite { purge_below, earliest_put } => (purge_below, earliest_put),
        };
        let keeps_cells = match rules.keep_deleted {
            KeepDeleted::False => false,
            KeepDeleted::True => true,
            KeepDeleted::Ttl => cell.timestamp >= rules.oldest_unexpired,
        };
        if !keeps_cells {
            self.track(cell);
        }
        if cell.timestamp >= purge_below {
            return true;
        }
        // HBase drops a family's marker that lies among surplus versions of the column with no name, and so brings
        // back what it hid.
        keeps_cells && cell.timestamp >= earliest_put && (cell.kind.deletes_family() || self.counts(cell, rules))
    }

    fn track(&mut self, &Cell { timestamp, kind, .. }: &Cell<'_>) {
        self.has_markers = true;
        match kind {
            CellKind::Put => {}
            CellKind::Delete => self.column.deleted_at = Some(timestamp),
            CellKind::DeleteColumn => self.column.is_deleted = true,
            CellKind::DeleteFamily => self.family_deleted_until = self.family_deleted_until.max(Some(timestamp)),
            CellKind::DeleteFamilyVersion => {
                if let Err(place) = self.find_family_version(timestamp) {
                    self.family_deleted_at.insert(place, timestamp);
                }
            }
        }
    }

    fn find_family_version(&self, timestamp: i64) -> Result<usize, usize> {
        self.family_deleted_at.binary_search_by(|stamp| timestamp.cmp(stamp))
    }
}
