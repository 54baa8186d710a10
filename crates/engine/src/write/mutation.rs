//! Puts and deletes for one row.

use std::ops::Range;

use hbulk_hfile::CellKind;

/// What a delete hides. Each has a timestamp, which is the time of the write unless one is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delete<'a> {
    /// The version of a column, as family and qualifier, that has the timestamp. By default it is the newest.
    Version(&'a str, &'a [u8]),
    /// The versions of a column up to the timestamp.
    Column(&'a str, &'a [u8]),
    /// In every column of a family, the version that has the timestamp.
    FamilyVersion(&'a str),
    /// In every column of a family, the versions up to the timestamp.
    Family(&'a str),
    /// The same in every family.
    Row,
}

/// Puts and deletes that are applied to one row together, or not at all.
///
/// Those that take their timestamp from the clock act in the order that they were added.
#[derive(Clone, Debug, Default)]
pub struct Mutation {
    pub(super) row: Vec<u8>,
    bytes: Vec<u8>,
    slots: Vec<Slot>,
    has_open_deletes: bool,
}

#[derive(Clone, Debug)]
struct Slot {
    family: Option<Range<usize>>,
    /// The value follows it.
    qualifier: Range<usize>,
    end: usize,
    timestamp: Option<i64>,
    kind: CellKind,
}

/// One put or delete.
#[derive(Clone, Copy)]
pub(super) struct Op<'a> {
    /// `None` stands for all.
    pub family: Option<&'a [u8]>,
    pub qualifier: &'a [u8],
    pub value: &'a [u8],
    pub timestamp: Option<i64>,
    pub kind: CellKind,
}

impl Op<'_> {
    /// Whether its timestamp must be read from the row.
    pub fn deletes_newest(&self) -> bool {
        self.kind == CellKind::Delete && self.timestamp.is_none()
    }
}

impl Mutation {
    /// Nothing yet for this row.
    pub fn new(row: impl AsRef<[u8]>) -> Self {
        Self { row: row.as_ref().to_vec(), ..Self::default() }
    }

    /// Starts over with another row, in the same memory.
    pub fn reset(&mut self, row: &[u8]) -> &mut Self {
        row.clone_into(&mut self.row);
        self.bytes.clear();
        self.slots.clear();
        self.has_open_deletes = false;
        self
    }

    /// Gives a column a value, as of the time of the write.
    #[inline]
    pub fn put(&mut self, family: &str, qualifier: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> &mut Self {
        self.put_at(family, qualifier, value, None)
    }

    /// Gives a column a value with a timestamp in milliseconds. Rows are written fastest in order of their columns.
    #[inline]
    pub fn put_at(
        &mut self,
        family: &str,
        qualifier: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
        timestamp: Option<i64>,
    ) -> &mut Self {
        let (family, qualifier, value) = (Some(family.as_bytes()), qualifier.as_ref(), value.as_ref());
        self.push(Op { family, qualifier, value, timestamp, kind: CellKind::Put })
    }

    /// Adds a delete marker.
    #[inline]
    pub fn delete(&mut self, what: Delete<'_>, timestamp: Option<i64>) -> &mut Self {
        let (family, qualifier, kind) = match what {
            Delete::Version(family, qualifier) => (Some(family), qualifier, CellKind::Delete),
            Delete::Column(family, qualifier) => (Some(family), qualifier, CellKind::DeleteColumn),
            Delete::FamilyVersion(family) => (Some(family), &[][..], CellKind::DeleteFamilyVersion),
            Delete::Family(family) => (Some(family), &[][..], CellKind::DeleteFamily),
            Delete::Row => (None, &[][..], CellKind::DeleteFamily),
        };
        self.push(Op { family: family.map(str::as_bytes), qualifier, value: &[], timestamp, kind })
    }

    /// Whether it has no put and no delete.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub(super) fn push(&mut self, op: Op<'_>) -> &mut Self {
        // As in HBase, the highest timestamp stands for the time of the write.
        let op = Op { timestamp: op.timestamp.filter(|timestamp| *timestamp != i64::MAX), ..op };
        let last_family = self.slots.last().and_then(|slot| slot.family.clone());
        let family = op.family.map(|family| match last_family {
            Some(last) if self.bytes[last.clone()].iter().eq(family) => last,
            _ => self.keep(family),
        });
        let (qualifier, end) = (self.keep(op.qualifier), self.keep(op.value).end);
        self.has_open_deletes |= op.family.is_none() || op.deletes_newest();
        self.slots.push(Slot { family, qualifier, end, timestamp: op.timestamp, kind: op.kind });
        self
    }

    #[inline]
    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    /// Whether a delete lacks its family or its version.
    pub(super) fn has_open_deletes(&self) -> bool {
        self.has_open_deletes
    }

    #[inline]
    pub(super) fn op(&self, place: usize) -> Op<'_> {
        let Slot { family, qualifier, end, timestamp, kind } = self.slots[place].clone();
        let (family, value) = (family.map(|family| &self.bytes[family]), &self.bytes[qualifier.end..end]);
        Op { family, qualifier: &self.bytes[qualifier], value, timestamp, kind }
    }

    pub(super) fn ops(&self) -> impl Iterator<Item = Op<'_>> {
        (0..self.slots.len()).map(|place| self.op(place))
    }
}
