//! Puts, deletes, increments and appends.

use std::io::Write;

use hbulk_engine::{Delete, Mutation, RowRange, Scan, TableName};
use hbulk_hfile::escape;

use crate::shell::arguments::Arguments;
use crate::shell::mistake::{Mistake, Result};
use crate::shell::session::{Session, let_millisecond_pass};
use crate::shell::syntax::Value;

/// The keys of the hash that stands for many rows.
pub const PREFIX_KEYS: [&str; 2] = ["ROWPREFIXFILTER", "CACHE"];
const PREFIX_BUFFER_SIZE: usize = 2 << 20;

/// The first three arguments of a command for one cell.
pub struct Place {
    pub table: TableName,
    pub row: Vec<u8>,
    pub family: String,
    pub qualifier: Vec<u8>,
}

impl Place {
    pub fn of(arguments: &mut Arguments<'_>) -> Result<Self> {
        let (table, row) = (arguments.table()?, arguments.required("a row")?.bytes()?);
        let (family, qualifier) = arguments.required("a column")?.column()?;
        Ok(Self { table, row, family, qualifier: qualifier.unwrap_or_default() })
    }
}

/// HBase takes a last hash for what it keeps in a cell's tags or hands to coprocessors.
fn refuse_options(mut arguments: Arguments<'_>) -> Result<()> {
    while let Some(hash) = arguments.options() {
        let Some((key, _)) = hash.pairs()?.first() else { continue };
        let reason = match &key.keyword()?[..] {
            "TTL" => "a TTL of one cell is not supported: give the family a TTL",
            "VISIBILITY" => "VISIBILITY is not supported: cells have no labels",
            "ATTRIBUTES" => "ATTRIBUTES is not supported: the store runs no coprocessors that could read them",
            _ => "a write takes no options; a timestamp is a plain number",
        };
        return Err(key.mistake(reason));
    }
    arguments.finish()
}

fn last_timestamp(mut arguments: Arguments<'_>) -> Result<Option<i64>> {
    let timestamp = arguments.before_options().map(Value::timestamp).transpose()?;
    refuse_options(arguments)?;
    // As in HBase, the highest timestamp stands for the clock's.
    Ok(timestamp.filter(|timestamp| *timestamp != i64::MAX))
}

pub fn put(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let Place { table, row, family, qualifier } = Place::of(&mut arguments)?;
    let value = arguments.required("a value")?.bytes()?;
    let timestamp = last_timestamp(arguments)?;
    session.store_with(&table)?.mutate(&table, Mutation::new(row).put_at(&family, qualifier, value, timestamp))?;
    timestamp.is_none().then(let_millisecond_pass);
    Ok(())
}

/// `deleteall` hides `all_versions` up to a timestamp, and `delete` just one.
pub fn delete(session: &mut Session, mut arguments: Arguments<'_>, all_versions: bool) -> Result<()> {
    let (table, rows) = (arguments.table()?, arguments.required("a row")?);
    let column = match all_versions {
        true => arguments.before_options(),
        false => Some(arguments.required("a column (deleteall deletes a whole row)")?),
    };
    let (family, qualifier) = column.map(Value::column).transpose()?.unwrap_or_default();
    let what = match (&qualifier, all_versions) {
        (None, _) if family.is_empty() => Delete::Row,
        (None, true) => Delete::Family(&family),
        (None, false) => Delete::FamilyVersion(&family),
        (Some(qualifier), true) => Delete::Column(&family, qualifier),
        (Some(qualifier), false) => Delete::Version(&family, qualifier),
    };
    let timestamp = last_timestamp(arguments)?;
    if rows.is_hash() {
        delete_by_prefix(session, &table, rows, what, timestamp)?;
    } else {
        session.store_with(&table)?.mutate(&table, Mutation::new(rows.bytes()?).delete(what, timestamp))?;
    }
    timestamp.is_none().then(let_millisecond_pass);
    Ok(())
}

fn delete_by_prefix(
    session: &mut Session,
    table: &TableName,
    hash: &Value,
    what: Delete<'_>,
    timestamp: Option<i64>,
) -> Result<()> {
    if let Some((key, _)) = hash.pairs()?.iter().find(|(key, _)| !PREFIX_KEYS.iter().any(|name| key.is_key(name))) {
        return Err(key.unknown("an option of a delete", PREFIX_KEYS));
    }
    let [prefix, cache] = PREFIX_KEYS.map(|key| hash.get(key));
    cache.map(|cache| cache.integer(0..=i32::MAX)).transpose()?;
    let prefix =
        prefix.filter(|prefix| !prefix.is_nil()).ok_or_else(|| hash.mistake("add ROWPREFIXFILTER => 'prefix'"))?;
    let mut rows = session.table(table)?.scan(Scan::from(RowRange::starting_with(&prefix.bytes()?)));
    session.store()?.write_buffered(table, PREFIX_BUFFER_SIZE, |writer| {
        let mut mutation = Mutation::default();
        while let Some(row) = rows.next_row()? {
            writer.mutate(mutation.reset(row.key()).delete(what, timestamp))?;
        }
        Ok::<_, Mistake>(())
    })
}

pub fn incr(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let Place { table, row, family, qualifier } = Place::of(&mut arguments)?;
    let amount = arguments.before_options().map_or(Ok(1), |amount| amount.integer(i64::MIN..=i64::MAX))?;
    refuse_options(arguments)?;
    let counts = session.store_with(&table)?.increment(&table, &row, &[(&family, &qualifier, amount)])?;
    let_millisecond_pass();
    Ok(counts.iter().try_for_each(|count| writeln!(session.out, "COUNTER VALUE = {count}"))?)
}

pub fn append(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let Place { table, row, family, qualifier } = Place::of(&mut arguments)?;
    let tail = arguments.required("a value")?.bytes()?;
    refuse_options(arguments)?;
    let values = session.store_with(&table)?.append(&table, &row, &[(&family, &qualifier, &tail)])?;
    let_millisecond_pass();
    Ok(values.iter().try_for_each(|value| writeln!(session.out, "CURRENT VALUE = {}", escape(value)))?)
}
