//! Gets, scans and counts.

use std::io::Write;

use hbulk_engine::{Columns, ReadOptions, Scan, Table, TableName};
use hbulk_hfile::{Cell, CellKind, escape};

use super::query::{self, Query};
use super::writes::Place;
use crate::failure::Failure;
use crate::shell::arguments::Arguments;
use crate::shell::mistake::Result;
use crate::shell::session::Session;

/// The width of the first column. A longer entry pushes the second one along, so that a cell is always one line.
const WIDTH: usize = 30;

/// Refuses what a read would, before a heading is printed and even if no row is in range.
fn readable_table(session: &mut Session, name: &TableName, query: &Query) -> Result<Table> {
    let table = session.table(name)?;
    table.check_readable(&query.options.columns)?;
    Ok(table)
}

pub fn get(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, key, mut query) = (arguments.table()?, arguments.required("a row")?, Query::default());
    for argument in arguments.remaining() {
        if argument.is_hash() { query.apply(argument, query::GET)? } else { query.add_columns(argument)? }
    }
    let key =
        Some(key.bytes()?).filter(|key| !key.is_empty()).ok_or_else(|| key.mistake("a row key may not be empty"))?;
    let row = readable_table(session, &name, &query)?.get(&key, &query.options)?;
    writeln!(session.out, "{:WIDTH$}  CELL", "COLUMN")?;
    for cell in row.iter().flat_map(|row| row.cells()) {
        writeln!(session.out, " {:WIDTH$} {}", column_text(&query, &cell), cell_text(&query, &cell)?)?;
    }
    Ok(writeln!(session.out, "{} row(s)", row.iter().len())?)
}

pub fn scan(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, mut query, mut count) = (arguments.table()?, Query::default(), 0);
    arguments.remaining().into_iter().try_for_each(|hash| query.apply(hash, query::SCAN))?;
    let table = readable_table(session, &name, &query)?;
    writeln!(session.out, "{:WIDTH$}  COLUMN+CELL", "ROW")?;
    if let Some(range) = query.range() {
        let mut rows = table.scan(Scan { range, reverse: query.reverse, options: query.options.clone() });
        while Some(count) != query.limit
            && let Some(row) = rows.next_row()?
        {
            session.check_interrupt()?;
            let key = query.formatter.show_name(row.key());
            for cell in row.cells() {
                let (column, cell) = (column_text(&query, &cell), cell_text(&query, &cell)?);
                writeln!(session.out, " {key:WIDTH$} column={column}, {cell}")?;
            }
            count += 1;
        }
    }
    Ok(writeln!(session.out, "{count} row(s)")?)
}

pub fn count(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, mut query) = (arguments.table()?, Query::default());
    query.options.cache_blocks = false;
    arguments.before_options().map(|interval| query::tuning(&mut query, interval)).transpose()?;
    arguments.remaining().into_iter().try_for_each(|hash| query.apply(hash, query::COUNT))?;
    let table = readable_table(session, &name, &query)?;
    let rows = query.range().map_or(Ok(0), |range| table.count(&range, &query.options))?;
    Ok(writeln!(session.out, "{} row(s)", rows.min(query.limit.unwrap_or(u64::MAX)))?)
}

pub fn get_counter(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let Place { table, row, family, qualifier } = Place::of(&mut arguments)?;
    arguments.finish()?;
    let options = ReadOptions { columns: vec![Columns::one(&family, &qualifier)], ..ReadOptions::default() };
    let row = session.table(&table)?.get(&row, &options)?;
    let Some(value) = row.as_ref().and_then(|row| row.value(&family, &qualifier)) else {
        return Ok(writeln!(session.out, "No counter found at specified coordinates")?);
    };
    let wrong_length = |_| Failure::failed(format_args!("the value has {} bytes, and a counter has 8", value.len()));
    Ok(writeln!(session.out, "COUNTER VALUE = {}", i64::from_be_bytes(value.try_into().map_err(wrong_length)?))?)
}

fn column_text(query: &Query, cell: &Cell<'_>) -> String {
    format!("{}:{}", query.formatter.show_name(cell.family), query.formatter.show_name(cell.qualifier))
}

fn cell_text(query: &Query, cell: &Cell<'_>) -> Result<String> {
    let text = match cell.kind {
        CellKind::Put => format!("timestamp={}, value={}", cell.timestamp, value_text(query, cell)?),
        marker => format!("timestamp={}, type={}", cell.timestamp, marker.name()),
    };
    Ok(match query.max_length {
        Some(most) => text.chars().take(most).collect(),
        None => text,
    })
}

fn value_text(query: &Query, cell: &Cell<'_>) -> Result<String> {
    let is_its_column = |Columns { family, qualifier }: &Columns| {
        family.as_bytes() == cell.family && qualifier.as_deref() == Some(cell.qualifier)
    };
    let own = query.converters.iter().rfind(|(columns, _)| is_its_column(columns));
    let converter = own.map_or(query.formatter, |(_, converter)| *converter);
    (converter.show)(cell.value).ok_or_else(|| {
        let (name, len, row, column) = (converter.name, cell.value.len(), escape(cell.row), column_text(query, cell));
        Failure::failed(format_args!("{name} cannot show the {len} bytes in row '{row}', column {column}")).into()
    })
}
