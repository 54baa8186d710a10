//! The options of `get`, `scan` and `count`.

use hbulk_engine::{Columns, ReadOptions, RowRange};

use super::converter::{BYTES_CLASS, Converter};
use crate::shell::arguments::{Setting, lookup, names};
use crate::shell::mistake::Result;
use crate::shell::syntax::Value;

#[derive(Default)]
pub struct Query {
    pub options: ReadOptions,
    pub limit: Option<u64>,
    pub reverse: bool,
    pub formatter: Converter,
    pub converters: Vec<(Columns, Converter)>,
    pub max_length: Option<usize>,
    start: Vec<u8>,
    stop: Vec<u8>,
    prefix: Vec<u8>,
}

/// Which cells of a row.
const CELLS: &[Setting<Query>] = &[
    ("COLUMN", Query::add_columns),
    ("COLUMNS", Query::add_columns),
    ("VERSIONS", |query, value| value.integer(1..=i32::MAX as u32).map(|count| query.options.versions = count)),
    ("TIMESTAMP", |query, value| value.timestamp().map(|time| query.options.time_range = time..time.saturating_add(1))),
    ("TIMERANGE", Query::set_time_range),
    ("RAW", |query, value| value.boolean().map(|on| query.options.raw = on)),
    ("CACHE_BLOCKS", |query, value| value.boolean().map(|on| query.options.cache_blocks = on)),
    // Every read sees all that was written, which meets either level.
    ("CONSISTENCY", |_, value| value.one_of(&["STRONG", "TIMELINE"]).map(drop)),
];

/// How they are shown.
const LOOKS: &[Setting<Query>] = &[
    ("FORMATTER", |query, value| Converter::of(value).map(|converter| query.formatter = converter)),
    ("FORMATTER_CLASS", |_, value| value.one_of(&[BYTES_CLASS]).map(drop)),
    ("MAXLENGTH", |query, value| value.integer(-1..=i32::MAX).map(|most| query.max_length = most.try_into().ok())),
];

/// Which rows.
const ROWS: &[Setting<Query>] = &[
    ("STARTROW", |query, value| value.bytes().map(|row| query.start = row)),
    ("STOPROW", |query, value| value.bytes().map(|row| query.stop = row)),
    ("ENDROW", |query, value| value.bytes().map(|row| query.stop = row)),
    ("ROWPREFIXFILTER", |query, value| value.bytes().map(|prefix| query.prefix = prefix)),
    ("REVERSED", |query, value| value.boolean().map(|on| query.reverse = on)),
    // As in HBase, 0 and -1 are no limit.
    ("LIMIT", |query, value| value.integer(-1..=i64::MAX).map(|most| query.limit = (most > 0).then_some(most as u64))),
    ("CACHE", tuning),
    ("MAX_RESULT_SIZE", tuning),
    ("READ_TYPE", |_, value| value.one_of(&["DEFAULT", "PREAD", "STREAM"]).map(drop)),
    ("ISOLATION_LEVEL", |_, value| value.one_of(&["READ_COMMITTED", "READ_UNCOMMITTED"]).map(drop)),
];

const PROGRESS: &[Setting<Query>] = &[("INTERVAL", tuning)];

/// Options of HBase that would change what is printed.
const REFUSED: [&str; 6] = ["FILTER", "AUTHORIZATIONS", "ATTRIBUTES", "BATCH", "METRICS", "ALL_METRICS"];

pub type Settings = &'static [&'static [Setting<Query>]];
pub const GET: Settings = &[CELLS, LOOKS];
pub const SCAN: Settings = &[CELLS, LOOKS, ROWS];
pub const COUNT: Settings = &[CELLS, ROWS, PROGRESS];

pub fn keys(settings: Settings) -> impl Iterator<Item = &'static str> {
    settings.iter().flat_map(|group| names(group))
}

/// A number that paces a client's calls to a cluster. No result depends on it.
pub fn tuning(_: &mut Query, value: &Value) -> Result<()> {
    value.integer(-1..=i64::MAX).map(drop)
}

impl Query {
    pub fn apply(&mut self, hash: &Value, settings: Settings) -> Result<()> {
        if let Some(both) = hash.get("TIMESTAMP").and(hash.get("TIMERANGE")) {
            return Err(both.mistake("give TIMESTAMP or TIMERANGE, not both"));
        }
        for (key, value) in hash.pairs()? {
            let name = key.keyword()?;
            match settings.iter().find_map(|group| lookup(group, &name)) {
                Some(_) if value.is_nil() => {}
                Some(set) => set(self, value)?,
                None if name == "FILTER" => {
                    let instead = "choose rows with ROWPREFIXFILTER, STARTROW and STOPROW, and cells with COLUMNS";
                    return Err(key.mistake(format_args!("FILTER is not supported: {instead}")));
                }
                None if REFUSED.contains(&&name[..]) => {
                    return Err(key.mistake(format_args!("{name} is not supported")));
                }
                None => return Err(key.unknown("an option of this command", keys(settings))),
            }
        }
        Ok(())
    }

    pub fn add_columns(&mut self, value: &Value) -> Result<()> {
        for column in value.flattened() {
            let (family, mut qualifier) = column.column()?;
            let converter = qualifier.as_mut().and_then(Converter::split_off);
            let columns = Columns { family, qualifier };
            self.converters.extend(converter.map(|converter| (columns.clone(), converter)));
            self.options.columns.push(columns);
        }
        Ok(())
    }

    fn set_time_range(&mut self, value: &Value) -> Result<()> {
        match value.flattened()[..] {
            [from, to] if from.timestamp()? <= to.timestamp()? => {
                self.options.time_range = from.timestamp()?..to.timestamp()?;
                Ok(())
            }
            _ => Err(value.mistake("write [from, to]: from is included, and to, which is not below it, is left out")),
        }
    }

    /// The rows, if there can be any.
    pub fn range(&self) -> Option<RowRange> {
        let bounds = match (&self.start[..], &self.stop[..]) {
            // HBase's shell takes equal bounds for that one row.
            (start, stop) if start == stop && !start.is_empty() => RowRange::of_row(start),
            (start, stop) => RowRange::of_scan(start, stop, self.reverse),
        };
        bounds.intersect(&RowRange::starting_with(&self.prefix))
    }
}
