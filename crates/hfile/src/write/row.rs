//! Writing whole rows that share their columns.

use std::ops::Range;

use super::Encoder;
use crate::{Cell, CellKind, Result};

/// The family, timestamp and columns of the rows that are given to [`Encoder::append_row`].
pub struct RowTemplate {
    family: Vec<u8>,
    timestamp: i64,
    /// Qualifiers in order, each with its source.
    columns: Vec<(Vec<u8>, usize)>,
}

impl RowTemplate {
    /// Takes each column's qualifier and the number by which its field is asked for, in any order.
    pub fn new(family: &[u8], timestamp: i64, columns: &[(impl AsRef<[u8]>, usize)]) -> Self {
        let mut columns: Vec<_> = columns.iter().map(|(name, source)| (name.as_ref().to_vec(), *source)).collect();
        columns.sort_by(|a, b| a.0.cmp(&b.0));
        Self { family: family.to_vec(), timestamp, columns }
    }
}

impl Encoder {
    /// Adds a cell for each column of a template, as [`append`](Self::append) would.
    ///
    /// `field` gives the place in `data` of a source's value. A null, `None`, makes no cell, or with `clear_nulls` a
    /// DeleteColumn. `field` may be called more than once for a source.
    pub fn append_row(
        &mut self,
        template: &mut RowTemplate,
        row: &[u8],
        data: &[u8],
        field: impl Fn(usize) -> Option<Range<usize>>,
        clear_nulls: bool,
    ) -> Result<()> {
        for (qualifier, source) in &template.columns {
            let (kind, value) = match field(*source) {
                Some(range) => (CellKind::Put, &data[range]),
                None if clear_nulls => (CellKind::DeleteColumn, &[][..]),
                None => continue,
            };
            self.append(&Cell {
                row,
                family: &template.family,
                qualifier,
                timestamp: template.timestamp,
                kind,
                value,
            })?;
        }
        Ok(())
    }
}
