//! The write-ahead log. Each log has one memstore, which any process can build by replaying it.

mod append;
mod format;

use std::sync::Arc;

pub(crate) use append::Group;
use format::{HEADER_LEN, Records, Salt, Tail};
use hbulk_fs::ReadFile;

use crate::manifest::LogRef;
use crate::memstore::Memstore;
use crate::{Error, Result};

/// A log as far as it has been read.
#[derive(Clone)]
pub(crate) struct Log {
    pub name: LogRef,
    /// It may have later rows too, which this reader must not see.
    pub memstore: Arc<Memstore>,
    /// Where the last record ends.
    pub end: u64,
    salt: Salt,
    tail: Tail,
}

impl Log {
    /// Reads what `known` has not seen of a log.
    pub fn replay(name: LogRef, file: &dyn ReadFile, known: &[Self]) -> Result<Self> {
        let limit = name.end.unwrap_or(file.size());
        let mut log = match known.iter().find(|log| log.name.file == name.file && log.end <= limit) {
            Some(log) => Self { name, ..log.clone() },
            None => {
                Self { name, memstore: Arc::default(), end: HEADER_LEN, salt: Salt::read(file)?, tail: Tail::Clean }
            }
        };
        let mut records = records(file, log.salt, log.end, limit.min(file.size()))?;
        while let Some((offset, payload)) = records.next_payload() {
            let unreadable = || Error::damaged(file.path(), format!("the record at offset {offset} makes no sense"));
            log.memstore.apply(offset, payload).ok_or_else(unreadable)?;
        }
        log.end = records.offset;
        match name.end {
            None => log.tail = records.tail()?,
            Some(end) if end != log.end => return Err(records.damaged()),
            Some(_) => {}
        }
        Ok(log)
    }

    /// Checks every byte that was written whole.
    pub fn verify(&self, file: &dyn ReadFile) -> Result<()> {
        let mut records = records(file, Salt::read(file)?, HEADER_LEN, file.size())?;
        while records.next_payload().is_some() {}
        if records.offset < self.end {
            return Err(records.damaged());
        }
        records.tail().and_then(|_| records.check_last_mark())
    }
}

fn records(file: &dyn ReadFile, salt: Salt, offset: u64, limit: u64) -> Result<Records<'_>> {
    let rest = file.read_at(offset, limit.saturating_sub(offset) as usize)?.into_owned().into();
    Ok(Records { path: file.path(), salt, offset, rest })
}
