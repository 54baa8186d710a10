//! The rows of one log, in order. Rows are only added, each with its position in the log, so a reader keeps its
//! snapshot by passing over later positions.

mod cursor;
mod entry;
mod rows;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
pub(crate) use cursor::MemCursor;
use entry::Fields;
pub(crate) use entry::{Time, put_number, put_string};
pub(crate) use rows::FamilyRows;
use rows::Run;

use crate::TableName;
use crate::store::locked;

#[derive(Default)]
pub(crate) struct Memstore {
    /// By name and life.
    tables: Mutex<HashMap<(TableName, u64), TableRows>>,
    size: AtomicU64,
}

#[derive(Clone, Default)]
pub(crate) struct TableRows {
    pub families: BTreeMap<String, Arc<FamilyRows>>,
    pub max_timestamp: Option<i64>,
    /// The lowest timestamp that the clock may give the next write.
    pub clock: i64,
}

/// One family's rows in one memstore, as a snapshot sees them.
#[derive(Clone)]
pub(crate) struct MemShare {
    pub family: String,
    pub rows: Arc<FamilyRows>,
    pub sequence: u64,
    /// The first position that the snapshot does not see.
    pub end: u64,
}

impl Memstore {
    /// About how much memory it takes.
    pub fn size(&self) -> u64 {
        self.size.load(Relaxed)
    }

    pub fn table(&self, name: &TableName, life: u64) -> Option<TableRows> {
        locked(&self.tables).get(&(name.clone(), life)).cloned()
    }

    /// Adds the entries that are at an offset of the log. Gives `None` if they make no sense.
    pub fn apply(&self, offset: u64, entries: Bytes) -> Option<()> {
        self.size.fetch_add(entries.len() as u64, Relaxed);
        let mut fields = Fields::new(entries);
        while !fields.is_empty() {
            let position = offset + fields.position();
            let table = (std::str::from_utf8(&fields.string()?).ok()?.parse().ok()?, fields.number()?);
            let stamp = fields.number()? as i64;
            self.apply_batch(table, stamp, position, Fields::new(fields.string()?))?;
        }
        Some(())
    }

    fn apply_batch(&self, table: (TableName, u64), stamp: i64, position: u64, mut fields: Fields) -> Option<()> {
        let clock_span = fields.number()? as i64;
        let names: Arc<[Bytes]> = (0..fields.number()?).map(|_| fields.string()).collect::<Option<_>>()?;
        let (mut size, mut max_timestamp) = (size_of_val(&*names), None);
        let mut families = BTreeMap::new();
        while !fields.is_empty() {
            let position = position + fields.position();
            let (family, row) = (fields.number()? as usize, fields.string()?);
            let timestamp = Time::timestamp(fields.number()?, stamp);
            let run = Run { names: Arc::clone(&names), cells: fields.body()?, timestamp, position };
            let name = std::str::from_utf8(names.get(family)?).ok()?;
            size += families.entry(family).or_insert_with(|| self.family(&table, name)).insert(row, run)?;
            max_timestamp = max_timestamp.max(Some(timestamp));
        }
        self.size.fetch_add(size as u64, Relaxed);
        let mut tables = locked(&self.tables);
        let rows = tables.entry(table).or_default();
        rows.max_timestamp = rows.max_timestamp.max(max_timestamp);
        if clock_span > 0 {
            rows.clock = rows.clock.max(stamp.saturating_add(clock_span - 1));
        }
        Some(())
    }

    fn family(&self, table: &(TableName, u64), name: &str) -> Arc<FamilyRows> {
        Arc::clone(locked(&self.tables).entry(table.clone()).or_default().families.entry(name.to_owned()).or_default())
    }
}
