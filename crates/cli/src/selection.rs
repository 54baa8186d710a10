//! Turns column values and key bounds into rows.

use hbulk_engine::{RowRange, Table};
use hbulk_keys::Lookup;

use crate::args::Selection;
use crate::failure::{Failure, Result};

/// The key of the row that has these values.
pub fn key(table: &Table, values: &[(String, String)]) -> Result<Vec<u8>> {
    match lookup(table, values)? {
        Lookup::Key(key) => Ok(key),
        Lookup::Prefixes(_) => Err(Failure::usage("get needs a value for every column of the key; scan takes fewer")),
    }
}

/// The ascending ranges that hold the selected rows.
pub fn ranges(table: &Table, selection: &Selection, reverse: bool) -> Result<Vec<RowRange>> {
    let [start, stop, prefix] = [&selection.start, &selection.stop, &selection.prefix]
        .map(|key| key.as_ref().map(|key| key.0.clone()).unwrap_or_default());
    let bounds = if reverse { RowRange { start: after(stop), stop: after(start) } } else { RowRange { start, stop } };
    let by_values = match (!selection.values.is_empty()).then(|| lookup(table, &selection.values)).transpose()? {
        None => vec![RowRange::default()],
        Some(Lookup::Key(key)) => vec![RowRange { start: key.clone(), stop: after(key) }],
        Some(Lookup::Prefixes(prefixes)) => prefixes.into_iter().map(starting_with).collect(),
    };
    let by_prefix = starting_with(prefix);
    Ok(by_values.iter().filter_map(|range| intersect([range, &bounds, &by_prefix])).collect())
}

fn lookup(table: &Table, values: &[(String, String)]) -> Result<Lookup> {
    let recipe = hbulk_pipeline::recipe_of(table)?.ok_or_else(|| {
        Failure::usage(format_args!("the table {} has no key recipe: find rows by their keys", table.name()))
    })?;
    recipe.lookup(values).map_err(Failure::usage)
}

/// The next key. An empty one stands for no bound, and stays so.
fn after(mut key: Vec<u8>) -> Vec<u8> {
    key.extend((!key.is_empty()).then_some(0));
    key
}

fn starting_with(prefix: Vec<u8>) -> RowRange {
    let mut stop = prefix.clone();
    while stop.pop_if(|byte| *byte == u8::MAX).is_some() {}
    if let Some(last) = stop.last_mut() {
        *last += 1;
    }
    RowRange { start: prefix, stop }
}

fn intersect(ranges: [&RowRange; 3]) -> Option<RowRange> {
    let start = ranges.iter().map(|range| &range.start).max()?.clone();
    let stop = ranges.iter().map(|range| &range.stop).filter(|stop| !stop.is_empty()).min().cloned();
    stop.as_ref().is_none_or(|stop| start < *stop).then(|| RowRange { start, stop: stop.unwrap_or_default() })
}
