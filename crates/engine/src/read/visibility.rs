//! HBase's rules for which cells a read shows.

use hbulk_hfile::{Cell, CellKind};

use super::{ReadOptions, Row};

/// Judges the cells of one family of one row. They must come in key order, and of equal keys the winner first, so
/// that every marker is seen before the cells that it hides.
pub(super) struct Visibility {
    options: ReadOptions,
    max_versions: u32,
    /// The newest DeleteFamily.
    family_deleted_until: Option<i64>,
    /// Each DeleteFamilyVersion, the newest first.
    family_deleted_at: Vec<i64>,
    column: Column,
}

#[derive(Default)]
struct Column {
    /// Whether a DeleteColumn was seen, or one version too many.
    is_closed: bool,
    /// The last Delete.
    deleted_at: Option<i64>,
    last_seen: Option<(i64, CellKind)>,
    versions: u32,
}

impl Visibility {
    pub fn new(options: ReadOptions) -> Self {
        Self {
            options,
            max_versions: 0,
            family_deleted_until: None,
            family_deleted_at: Vec::new(),
            column: Column::default(),
        }
    }

    pub fn begin_family(&mut self, family_versions: u32) {
        let ReadOptions { versions, raw } = self.options;
        self.max_versions = if raw { versions } else { versions.min(family_versions) };
        self.family_deleted_until = None;
        self.family_deleted_at.clear();
        self.column = Column::default();
    }

    /// Adds `cell` to `row` if it shows.
    #[inline]
    pub fn offer(&mut self, cell: &Cell<'_>, row: &mut Row) {
        if row.enter_column(cell.qualifier) {
            self.column = Column::default();
        }
        let version = Some((cell.timestamp, cell.kind));
        let lost_a_tie = std::mem::replace(&mut self.column.last_seen, version) == version;
        if lost_a_tie || !self.options.raw && !self.survives_markers(cell) {
            return;
        }
        if cell.kind == CellKind::Put {
            self.column.is_closed |= self.column.versions == self.max_versions;
            self.column.versions = self.column.versions.saturating_add(1);
        }
        if !self.column.is_closed {
            row.push(cell);
        }
    }

    /// Takes note of a marker, or says whether a value escapes those before it.
    #[inline]
    fn survives_markers(&mut self, &Cell { timestamp, kind, .. }: &Cell<'_>) -> bool {
        let find = |stamps: &[i64]| stamps.binary_search_by(|stamp| timestamp.cmp(stamp));
        match kind {
            CellKind::Put => {
                return Some(timestamp) > self.family_deleted_until
                    && Some(timestamp) != self.column.deleted_at
                    && find(&self.family_deleted_at).is_err();
            }
            CellKind::Delete => self.column.deleted_at = Some(timestamp),
            CellKind::DeleteColumn => self.column.is_closed = true,
            CellKind::DeleteFamily => self.family_deleted_until = self.family_deleted_until.max(Some(timestamp)),
            CellKind::DeleteFamilyVersion => {
                if let Err(place) = find(&self.family_deleted_at) {
                    self.family_deleted_at.insert(place, timestamp);
                }
            }
        }
        false
    }
}
