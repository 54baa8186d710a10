//! Group commit. Writers queue up, and whichever finds nobody at work writes for all, with one sync.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::request::{Outcome, Request};
use crate::log::Group;
use crate::store::locked;
use crate::{Error, Result, Store, TableName};

/// A group takes no more writes once it has this many bytes.
const GROUP_SIZE: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct Queue {
    line: Mutex<Line>,
    group_ended: Condvar,
}

#[derive(Default)]
struct Line {
    tickets: u64,
    waiting: VecDeque<(u64, TableName, Request)>,
    answers: HashMap<u64, Result<Outcome>>,
    has_leader: bool,
}

/// Answers the writers that it has taken from the queue, even if it panics.
struct Leader<'a> {
    store: &'a Store,
    answers: Vec<(u64, Result<Outcome>)>,
    /// The timestamp that the group's writes get from the clock, by table.
    stamps: HashMap<TableName, i64>,
    is_settled: bool,
}

impl Store {
    /// Returns once the write is durable.
    pub(super) fn submit(&self, table: &TableName, request: Request) -> Result<Outcome> {
        self.make_room(table)?;
        let queue = &self.0.queue;
        let mut line = locked(&queue.line);
        line.tickets += 1;
        let ticket = line.tickets;
        line.waiting.push_back((ticket, table.clone(), request));
        loop {
            if let Some(answer) = line.answers.remove(&ticket) {
                return answer;
            }
            if std::mem::replace(&mut line.has_leader, true) {
                line = queue.group_ended.wait(line).unwrap_or_else(PoisonError::into_inner);
            } else {
                drop(line);
                Leader { store: self, answers: Vec::new(), stamps: HashMap::new(), is_settled: false }.lead();
                line = locked(&queue.line);
            }
        }
    }
}

impl Leader<'_> {
    fn lead(mut self) {
        if let Err((cause, uncertain)) = self.write_group() {
            if self.answers.is_empty() {
                while self.next_request().is_some() {}
            }
            // Also those that wrote nothing, since they may have read what the others wrote.
            let cause = Arc::new(cause);
            for (_, answer) in &mut self.answers {
                *answer = Err(Error::Log { uncertain, cause: Arc::clone(&cause) });
            }
        }
        self.is_settled = true;
    }

    /// An error comes with whether the writes may be in the log.
    fn write_group(&mut self) -> std::result::Result<(), (Error, bool)> {
        let unwritten = |error| (error, false);
        let mut exclusive = self.store.exclusive().map_err(unwritten)?;
        let mut group = exclusive.begin_group().map_err(unwritten)?;
        while group.len() < GROUP_SIZE
            && let Some((table, request)) = self.next_request()
        {
            let answer = self.add(&mut group, &table, request);
            if let Some((_, slot)) = self.answers.last_mut() {
                *slot = answer;
            }
        }
        exclusive.end_group(group).map_err(|error| (error, true))
    }

    fn next_request(&mut self) -> Option<(TableName, Request)> {
        let (ticket, table, request) = locked(&self.store.0.queue.line).waiting.pop_front()?;
        self.answers.push((ticket, Ok(None)));
        Some((table, request))
    }

    fn add(&mut self, group: &mut Group, name: &TableName, request: Request) -> Result<Outcome> {
        let table = group.snapshot.existing_table(name)?;
        table.state.check_writable()?;
        let mut stamp = 0;
        if request.uses_clock() {
            // Blind writes of one group have no order that anyone could know, so they may share a millisecond.
            stamp = match self.stamps.get(name) {
                Some(&stamp) if request.reads_its_row() => stamp.max(table.clock()),
                Some(&stamp) => stamp,
                None => self.store.0.options.stamp_from(table.clock()),
            };
            self.stamps.insert(name.clone(), stamp);
        }
        let Some((batch, values)) = request.resolve(&table, stamp.max(table.clock()))? else { return Ok(None) };
        group.add(batch.entry(&table.state, stamp)?)?;
        Ok(Some(values))
    }
}

impl Drop for Leader<'_> {
    fn drop(&mut self) {
        let queue = &self.store.0.queue;
        let mut line = locked(&queue.line);
        for (ticket, answer) in self.answers.drain(..) {
            let panicked =
                || Error::Log { uncertain: true, cause: Arc::new(Error::Invalid("a writer panicked".into())) };
            line.answers.insert(ticket, if self.is_settled { answer } else { Err(panicked()) });
        }
        line.has_leader = false;
        queue.group_ended.notify_all();
    }
}
