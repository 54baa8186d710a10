//! What a writer asks for, and how it becomes a batch once the row can be read under the store lock.

use std::cmp::Ordering;
use std::collections::HashMap;

use hbulk_hfile::{CellKind, escape};

use super::batch::{Batch, Encoded};
use super::mutation::{Mutation, Op};
use crate::{Columns, Error, ReadOptions, Result, Row, Table};

/// What a column's newest value must be for [`Store::check_and_mutate`](crate::Store::check_and_mutate) to go ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// The column's family.
    pub family: String,
    /// Its name.
    pub qualifier: Vec<u8>,
    /// The test.
    pub condition: Condition,
}

/// A test of a column's newest value. As in HBase, an empty value counts as absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// There is none.
    Absent,
    /// There is one.
    Present,
    /// It is these bytes.
    Equals(Vec<u8>),
    /// There is one, and it compares to these bytes in one of these ways.
    Compares(Vec<Ordering>, Vec<u8>),
}

impl Condition {
    fn holds(&self, value: Option<&[u8]>) -> bool {
        match self {
            Self::Absent => value.is_none_or(<[u8]>::is_empty),
            Self::Present => !Self::Absent.holds(value),
            Self::Equals(expected) => value.unwrap_or_default() == expected,
            Self::Compares(orders, other) => value.is_some_and(|value| orders.contains(&value.cmp(other))),
        }
    }
}

pub(super) enum Request {
    Batch(Encoded),
    Mutate(Mutation, Option<Check>),
    /// Each put's value is a number to add.
    Increment(Mutation),
    /// Each put's value is to be appended.
    Append(Mutation),
}

/// The new values of an increment or an append, or `None` if a check failed.
pub(super) type Outcome = Option<Vec<Vec<u8>>>;

impl Request {
    pub fn reads_its_row(&self) -> bool {
        match self {
            Self::Batch(_) => false,
            Self::Mutate(mutation, check) => check.is_some() || mutation.has_open_deletes(),
            Self::Increment(_) | Self::Append(_) => true,
        }
    }

    pub fn uses_clock(&self) -> bool {
        match self {
            Self::Batch(batch) => batch.uses_clock,
            Self::Mutate(mutation, _) => mutation.ops().any(|op| op.timestamp.is_none()),
            Self::Increment(_) | Self::Append(_) => true,
        }
    }

    /// What to write, unless a check fails, and the new values.
    pub fn resolve(self, table: &Table, now: i64) -> Result<Option<(Encoded, Vec<Vec<u8>>)>> {
        let (mutation, values) = match self {
            Self::Batch(batch) => return Ok(Some((batch, Vec::new()))),
            Self::Mutate(mutation, None) => (pin_times(table, mutation, None, now)?, Vec::new()),
            Self::Mutate(mutation, Some(Check { family, qualifier, condition })) => {
                let row = read(table, &mutation.row, vec![Columns::one(&family, &qualifier)], 1)?;
                let checked = row.cells().next();
                if !condition.holds(checked.map(|cell| cell.value)) {
                    return Ok(None);
                }
                let future = checked.map(|cell| cell.timestamp).filter(|timestamp| *timestamp > now);
                (pin_times(table, mutation, future, now)?, Vec::new())
            }
            Self::Increment(deltas) => update(table, &deltas, now, |old, delta| {
                let number = |bytes: &[u8]| bytes.try_into().map(i64::from_be_bytes).map_err(|_| bytes.len());
                let sum = old.map_or(Ok(0), number).and_then(|old| Ok(old.wrapping_add(number(delta)?)));
                sum.map(|sum| sum.to_be_bytes().to_vec())
                    .map_err(|len| format!("it has {len} bytes, and a counter has 8"))
            })?,
            Self::Append(tails) => {
                update(table, &tails, now, |old, tail| Ok([old.unwrap_or_default(), tail].concat()))?
            }
        };
        let mut batch = Batch::default();
        batch.push(&table.state, &mutation)?;
        Ok(Some((batch.take(), values)))
    }
}

fn read(table: &Table, row: &[u8], columns: Vec<Columns>, versions: u32) -> Result<Row> {
    Ok(table.get(row, &ReadOptions { columns, versions, ..ReadOptions::default() })?.unwrap_or_default())
}

fn column_of(op: &Op<'_>) -> Columns {
    Columns::one(&String::from_utf8_lossy(op.family.unwrap_or_default()), op.qualifier)
}

/// Finds the versions that deletes mean, and keeps a checked cell from the `future` from hiding the puts.
fn pin_times(table: &Table, mutation: Mutation, future: Option<i64>, now: i64) -> Result<Mutation> {
    if future.is_none() && !mutation.has_open_deletes() {
        return Ok(mutation);
    }
    let (mut pinned, mut deleted) = (Mutation::new(&mutation.row), HashMap::new());
    for op in mutation.ops() {
        let timestamp = if op.deletes_newest() {
            // A second such delete of a column means the second newest version.
            let nth = *deleted.entry((op.family, op.qualifier)).and_modify(|nth| *nth += 1).or_insert(0);
            let versions = read(table, &mutation.row, vec![column_of(&op)], nth + 1)?;
            // A marker for this very millisecond is left to the clock, which then moves on before the next put.
            versions.cells().nth(nth as usize).map(|cell| cell.timestamp).filter(|timestamp| *timestamp != now)
        } else {
            op.timestamp.or(future.filter(|_| op.kind == CellKind::Put))
        };
        pinned.push(Op { timestamp, ..op });
    }
    Ok(pinned)
}

/// Puts what `combine` makes of each column's value and its operand, so that it hides that value.
fn update(
    table: &Table,
    operands: &Mutation,
    now: i64,
    combine: impl Fn(Option<&[u8]>, &[u8]) -> std::result::Result<Vec<u8>, String>,
) -> Result<(Mutation, Vec<Vec<u8>>)> {
    let row = read(table, &operands.row, operands.ops().map(|op| column_of(&op)).collect(), 1)?;
    let mut current: HashMap<_, _> =
        row.cells().map(|cell| ((Some(cell.family), cell.qualifier), (cell.timestamp, cell.value.to_vec()))).collect();
    let (mut puts, mut values) = (Mutation::new(&operands.row), Vec::new());
    for op in operands.ops() {
        let old = current.get(&(op.family, op.qualifier));
        let value = combine(old.map(|(_, value)| &value[..]), op.value).map_err(|problem| {
            let (row, family, qualifier) = (escape(&operands.row), column_of(&op).family, escape(op.qualifier));
            Error::Invalid(format!(
                "cannot update {}, row '{row}', column {family}:{qualifier}: {problem}",
                table.name()
            ))
        })?;
        // HBase also adds 1 within a millisecond, so a busy counter outruns the clock and ignores puts and deletes.
        let future = old.map(|(timestamp, _)| *timestamp).filter(|timestamp| *timestamp > now);
        let timestamp = future.map_or(now, |timestamp| timestamp.saturating_add(1).min(i64::MAX - 1));
        puts.push(Op { value: &value, timestamp: (timestamp > now).then_some(timestamp), ..op });
        current.insert((op.family, op.qualifier), (timestamp, value.clone()));
        values.push(value);
    }
    Ok((puts, values))
}
