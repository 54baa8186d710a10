//! Opening, closing, recovering and appending to the log, all under the store lock.

use std::sync::Arc;

use bytes::Bytes;

use super::Log;
use super::format::{MARK_LEN, RECORD_HEAD_LEN, Salt, Tail};
use crate::commit::{Draft, Exclusive};
use crate::layout::log_in;
use crate::manifest::LogRef;
use crate::store::locked;
use crate::{Error, Result, Snapshot};

impl Exclusive<'_> {
    /// Ends the open log, if there is one.
    pub fn close_log(&mut self) -> Result<()> {
        if self.snapshot()?.view.open_log().is_none() {
            return Ok(());
        }
        self.edit(|draft| {
            let mut logs = draft.before.state().logs.clone();
            if let (Some(log), Some(name)) = (draft.before.view.open_log(), logs.last_mut()) {
                name.end = Some(log.end);
                // After a failed sync the last record reads back and is not on the disk, so only a copy can be trusted.
                if log.tail == Tail::Unmarked {
                    let old = draft.before.store.0.dir.log(name.file);
                    let records = draft.before.store.0.dir.fs.open(&old)?.read_at(0, log.end as usize)?.into_owned();
                    create(draft, log.salt, &records)?;
                    name.file = draft.edit.commit;
                }
            }
            draft.edit.logs = Some(logs);
            Ok(())
        })
        .map_err(Error::harmless)
    }

    /// Starts a group of writes, in a new log unless the open one ends cleanly.
    pub fn begin_group(&mut self) -> Result<Group> {
        let mut snapshot = self.snapshot()?;
        if snapshot.view.open_log().is_none_or(|log| log.tail != Tail::Clean) {
            self.close_log()?;
            self.edit(|draft| {
                let (salt, file) = (Salt::new(), draft.edit.commit);
                create(draft, salt, &salt.header())?;
                let opened = LogRef { file, sequence: file.log_sequence(), end: None };
                draft.edit.logs = Some([&draft.before.state().logs[..], &[opened]].concat());
                Ok(())
            })
            .map_err(Error::harmless)?;
            snapshot = self.snapshot()?;
        }
        self.make_durable(snapshot.state().commit)?;
        let log = snapshot.view.logs[snapshot.view.logs.len() - 1].clone();
        if self.writer.log.as_ref().is_none_or(|(file, _)| *file != log.name.file) {
            self.writer.log = Some((log.name.file, self.dir().fs.open_append(&self.dir().log(log.name.file))?));
        }
        let mut group = Group { snapshot, offset: log.end + MARK_LEN, entries: Vec::new(), is_settled: false };
        group.log().end += MARK_LEN + RECORD_HEAD_LEN;
        Ok(group)
    }

    /// Makes a group durable, and only then shows it to this process's readers.
    pub fn end_group(&mut self, mut group: Group) -> Result<()> {
        let Some((_, file)) = self.writer.log.as_mut().filter(|_| !group.entries.is_empty()) else { return Ok(()) };
        let &mut Log { salt, end, .. } = group.log();
        file.append(&salt.record(group.offset, &group.entries))?;
        file.sync()?;
        if file.append(&salt.mark(end)).is_err() {
            // The writes are durable. The next group starts a new log.
            group.log().tail = Tail::Unmarked;
        }
        group.is_settled = true;
        locked(&self.store.0.newest).view = Some(Arc::clone(&group.snapshot.view));
        Ok(())
    }
}

/// Writes the log of a commit's folder.
fn create(draft: &Draft<'_>, salt: Salt, start: &[u8]) -> Result<()> {
    let mut file = draft.before.store.0.dir.fs.create(&log_in(&draft.staging.path))?;
    file.append(start)?;
    file.append(&salt.mark(start.len() as u64))?;
    Ok(file.sync()?)
}

/// Writes that will be one record of the log.
pub(crate) struct Group {
    /// The store with the writes so far, for the later ones to read.
    pub snapshot: Snapshot,
    /// Of the record.
    offset: u64,
    entries: Vec<Bytes>,
    is_settled: bool,
}

impl Group {
    pub fn add(&mut self, entry: Bytes) -> Result<()> {
        self.entries.push(entry.clone());
        let (log, len) = (self.log(), entry.len() as u64);
        log.memstore.apply(log.end, entry).ok_or_else(|| Error::Invalid("a write was encoded wrongly".into()))?;
        log.end += len;
        Ok(())
    }

    /// The bytes of the writes so far.
    pub fn len(&mut self) -> u64 {
        self.log().end - self.offset
    }

    fn log(&mut self) -> &mut Log {
        Arc::make_mut(&mut self.snapshot.view).logs.last_mut().expect("a group has a log")
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_settled && !self.entries.is_empty() {
            // The memstore has rows that the log may lack, so it is built again.
            locked(&self.snapshot.store.0.newest).view = None;
        }
    }
}
