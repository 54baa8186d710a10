//! Checks mutations, and encodes them as the log holds them. `memstore/entry.rs` has the bytes.

mod rows;

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use hbulk_hfile::{CellKind, MAX_ROW_LEN, escape};
use rows::Checked;

use super::mutation::{Mutation, Op};
use crate::manifest::TableState;
use crate::memstore::{Time, put_number, put_string};
use crate::{Error, Result};

/// The most bytes in one mutation, and in a write buffer.
pub const MAX_WRITE_SIZE: usize = 512 << 20;
const MAX_QUALIFIER_LEN: usize = 1 << 20;
/// How many columns a row may leave out, and still have the next one found without hashing.
const GUESSES: usize = 4;

/// Mutations of one table.
#[derive(Default)]
pub(super) struct Batch {
    runs: Vec<u8>,
    names: Names,
    /// The families that it writes to.
    families: Vec<String>,
    /// Whether a row was deleted in all families, which are then all in `families`.
    is_in_all_families: bool,
    clock_span: u32,
    /// For each row that the clock deleted in: how far its time has moved on, and whether it must for the next put.
    ticks: HashMap<Vec<u8>, (u32, bool)>,
    /// The current mutation's puts and deletes, by place.
    order: Vec<(usize, Time)>,
    /// The template of the last row that had one.
    checked: Option<Checked>,
}

/// A batch that takes no more.
#[derive(Clone)]
pub(super) struct Encoded {
    /// The clock span and the names.
    head: Vec<u8>,
    runs: Arc<Vec<u8>>,
    families: Vec<String>,
    is_in_all_families: bool,
    pub uses_clock: bool,
}

#[derive(Default)]
struct Names {
    all: Vec<Vec<u8>>,
    places: HashMap<Vec<u8>, usize>,
    bytes: usize,
}

impl Names {
    #[inline]
    fn place(&mut self, name: &[u8], guess: usize) -> usize {
        let mut guesses = self.all.iter().enumerate().skip(guess).take(GUESSES);
        if let Some(place) = guesses.find(|(_, known)| *known == name).map(|(place, _)| place) {
            return place;
        }
        self.places.get(name).copied().unwrap_or_else(|| {
            self.bytes += name.len();
            self.all.push(name.to_vec());
            self.places.insert(name.to_vec(), self.all.len() - 1);
            self.all.len() - 1
        })
    }
}

impl Batch {
    pub fn len(&self) -> usize {
        self.runs.len() + self.names.bytes
    }

    /// Adds all of a mutation or, if it is refused, none. Whatever has no timestamp takes the clock's.
    pub fn push(&mut self, table: &TableState, mutation: &Mutation) -> Result<()> {
        if mutation.has_open_deletes() && mutation.ops().any(|op| op.family.is_none()) {
            let mut spelt_out = Mutation::new(&mutation.row);
            for op in mutation.ops() {
                let all = table.descriptor.families.iter().map(|family| Some(family.name.as_bytes()));
                match op.family {
                    Some(_) => _ = spelt_out.push(op),
                    None => all.for_each(|family| _ = spelt_out.push(Op { family, ..op })),
                }
            }
            self.push(table, &spelt_out)?;
            self.is_in_all_families = true;
            return Ok(());
        }
        self.check(table, mutation)?;
        self.give_times(mutation);
        if !self.encode(mutation, true) {
            self.order.sort_by_key(|&(place, _)| (mutation.op(place).family, mutation.op(place).qualifier));
            self.encode(mutation, false);
        }
        Ok(())
    }

    fn check(&mut self, table: &TableState, mutation: &Mutation) -> Result<()> {
        let refuse = |column: String, problem: String| {
            let row = escape(&mutation.row[..mutation.row.len().min(100)]);
            Error::Invalid(format!("cannot write to {}, row '{row}'{column}: {problem}", table.name))
        };
        if !(1..=MAX_ROW_LEN).contains(&mutation.row.len()) {
            return Err(refuse(String::new(), format!("a row key must have 1 to {MAX_ROW_LEN} bytes")));
        }
        if mutation.is_empty() {
            return Err(refuse(String::new(), "the mutation has no put and no delete".to_owned()));
        }
        let (mut last, mut size) = (None, 0);
        for op in mutation.ops() {
            let name = op.family.unwrap_or_default();
            let family = match last.filter(|(last, _)| std::ptr::eq(*last, name)) {
                Some((_, family)) => family,
                None => table.family(&String::from_utf8_lossy(name))?,
            };
            if last.replace((name, family)).is_none_or(|(last, _)| !std::ptr::eq(last, name))
                && !self.families.contains(&family.name)
            {
                self.families.push(family.name.clone());
            }
            // Each cell may be a run of its own, which repeats the row key.
            size += mutation.row.len() + op.qualifier.len() + op.value.len() + size_of::<Time>();
            let problem = if op.qualifier.len() > MAX_QUALIFIER_LEN {
                format!("a qualifier may have {} MiB", MAX_QUALIFIER_LEN >> 20)
            } else if op.timestamp.is_some_and(|timestamp| timestamp < 0) {
                "a timestamp may not be negative".to_owned()
            } else if size > MAX_WRITE_SIZE {
                format!("one write to a row may have {} MiB, with its key counted for each cell", MAX_WRITE_SIZE >> 20)
            } else if let Err(problem) = family.check_value_len(op.value.len()) {
                problem
            } else {
                continue;
            };
            let qualifier = escape(&op.qualifier[..op.qualifier.len().min(100)]);
            return Err(refuse(format!(", column {}:{qualifier}", family.name), problem));
        }
        Ok(())
    }

    /// A put that follows a delete in its row gets a later time, or the marker would hide it.
    fn give_times(&mut self, mutation: &Mutation) {
        let before = self.ticks.get(&mutation.row).copied().unwrap_or_default();
        let (mut ticks, mut is_deleted) = before;
        self.order.clear();
        for (place, op) in mutation.ops().enumerate() {
            let time = op.timestamp.map(Time::Given).unwrap_or_else(|| {
                let was_deleted = std::mem::replace(&mut is_deleted, op.kind != CellKind::Put);
                ticks += u32::from(was_deleted && !is_deleted);
                self.clock_span = self.clock_span.max(1 + ticks + u32::from(is_deleted));
                Time::Clock(ticks)
            });
            self.order.push((place, time));
        }
        if (ticks, is_deleted) != before {
            self.ticks.insert(mutation.row.clone(), (ticks, is_deleted));
        }
    }

    /// Writes as few runs as the order allows. With `if_sorted`, gives up on one that sorting would improve.
    fn encode(&mut self, mutation: &Mutation, if_sorted: bool) -> bool {
        let (start, out) = (self.runs.len(), &mut self.runs);
        let (mut last, mut body, mut name) = (None::<(Op<'_>, Time)>, 0, 0);
        for &(place, time) in &self.order {
            let op = mutation.op(place);
            let order = last.map(|(last, last_time)| {
                let same_family = last.family.zip(op.family).is_some_and(|(a, b)| std::ptr::eq(a, b) || a == b);
                (
                    same_family && last_time == time,
                    if same_family { last.qualifier.cmp(op.qualifier) } else { last.family.cmp(&op.family) },
                )
            });
            match order {
                Some((true, order)) if order.is_lt() => {}
                Some((_, order)) if order.is_gt() && if_sorted => {
                    out.truncate(start);
                    return false;
                }
                _ => {
                    name = self.names.place(op.family.unwrap_or_default(), 0);
                    body = begin_run(out, name, &mutation.row, time);
                }
            }
            name = self.names.place(op.qualifier, name + 1);
            put_number(out, (name as u64) << 1 | u64::from(op.kind != CellKind::Put));
            match op.kind {
                CellKind::Put => put_string(out, op.value),
                kind => out.push(kind.code()),
            }
            end_run(out, body);
            last = Some((op, time));
        }
        true
    }

    /// Leaves the batch empty.
    pub fn take(&mut self) -> Encoded {
        let Self { runs, names, families, is_in_all_families, clock_span, order, .. } = std::mem::take(self);
        let mut head = Vec::with_capacity(2 * names.bytes + 16);
        put_number(&mut head, clock_span.into());
        put_number(&mut head, names.all.len() as u64);
        names.all.iter().for_each(|name| put_string(&mut head, name));
        self.order = order;
        Encoded { head, runs: runs.into(), families, is_in_all_families, uses_clock: clock_span > 0 }
    }

    /// Takes back the memory of a batch that has been written.
    pub fn reuse(&mut self, written: Encoded) {
        if let Some(mut runs) = Arc::into_inner(written.runs).filter(|_| self.runs.is_empty()) {
            runs.clear();
            self.runs = runs;
        }
    }
}

/// Gives the place where the run's cells start.
#[inline]
fn begin_run(out: &mut Vec<u8>, family: usize, row: &[u8], time: Time) -> usize {
    put_number(out, family as u64);
    put_string(out, row);
    put_number(out, time.code());
    out.extend([0; 4]);
    out.len()
}

#[inline]
fn end_run(out: &mut [u8], body: usize) {
    let len = (out.len() - body) as u32;
    out[body - 4..body].copy_from_slice(&len.to_le_bytes());
}

impl Encoded {
    /// The entry for the log, if the table still has the families that the batch was checked against.
    pub fn entry(&self, table: &TableState, stamp: i64) -> Result<Bytes> {
        self.families.iter().try_for_each(|family| table.family(family).map(drop))?;
        if self.is_in_all_families && self.families.len() != table.descriptor.families.len() {
            return Err(Error::Invalid(format!("the table {} gained a family since a row was deleted", table.name)));
        }
        let table_name = table.name.to_string();
        let mut entry = Vec::with_capacity(self.head.len() + self.runs.len() + table_name.len() + 40);
        put_string(&mut entry, table_name.as_bytes());
        put_number(&mut entry, table.status.life);
        put_number(&mut entry, stamp as u64);
        put_number(&mut entry, (self.head.len() + self.runs.len()) as u64);
        entry.extend_from_slice(&self.head);
        entry.extend_from_slice(&self.runs);
        Ok(entry.into())
    }
}
