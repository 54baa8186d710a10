//! Regions: their names, and flushes, compactions, splits and merges.

use std::io::Write;

use hbulk_engine::{Columns, Compaction, RowRange, Store, Table, TableName};
use hbulk_hfile::{escape, unescape};
use md5::{Digest, Md5};

use super::converter::hex;
use super::failed_afterwards;
use crate::shell::arguments::Arguments;
use crate::shell::mistake::Result;
use crate::shell::session::Session;
use crate::shell::syntax::{Kind, Value};

const ENCODED_LEN: usize = 32;

/// It depends only on the table and the bounds, so it lasts until the region is split or merged.
fn encoded_name(table: &TableName, range: &RowRange) -> String {
    hex(&Md5::digest(format!("{table}\n{}\n{}", escape(&range.start), escape(&range.stop))))
}

fn ranges(table: &Table) -> Vec<RowRange> {
    let bounds = [vec![Vec::new()], table.splits(), vec![Vec::new()]].concat();
    bounds.windows(2).map(|pair| RowRange { start: pair[0].clone(), stop: pair[1].clone() }).collect()
}

/// A key of `SPLITS`, in which HBase reads `\xNN` as a byte even between single quotes.
pub fn escaped_key(value: &Value) -> Result<Vec<u8>> {
    let bytes = value.bytes()?;
    match str::from_utf8(&bytes) {
        Ok(text) if text.contains(r"\x") => unescape(text).map_err(|error| value.mistake(error)),
        _ => Ok(bytes),
    }
}

/// A table, or one region of it.
struct Target {
    store: Store,
    table: TableName,
    range: RowRange,
}

impl Target {
    fn of(session: &mut Session, name: &Value) -> Result<Self> {
        if let Some(region) = Self::region(session, name)? {
            return Ok(region);
        }
        let table = name.table()?;
        Ok(Self { store: session.store_with(&table)?, table, range: RowRange::default() })
    }

    /// Takes an encoded name, or a full one, which ends in `.ENCODED.`
    fn region(session: &mut Session, name: &Value) -> Result<Option<Self>> {
        let text = String::from_utf8_lossy(&name.bytes()?).into_owned();
        let encoded = text.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
        if encoded.len() != ENCODED_LEN || !encoded.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(None);
        }
        let store = session.store()?;
        let tables = store.snapshot()?.tables();
        for table in &tables {
            if let Some(range) = ranges(table).into_iter().find(|range| encoded_name(table.name(), range) == encoded) {
                return Ok(Some(Self { store, table: table.name().clone(), range }));
            }
        }
        match tables.iter().any(|table| text.parse().is_ok_and(|name: TableName| name == *table.name())) {
            true => Ok(None),
            false => {
                Err(name
                    .mistake("there is no such region: list_regions gives the names, which splits and merges change"))
            }
        }
    }

    /// The table as it is now, if it is enabled and has `family`.
    fn checked(&self, family: Option<&str>) -> Result<Table> {
        let table = self.store.table(&self.table)?;
        table.check_readable(family.map(Columns::family).as_slice())?;
        Ok(table)
    }

    /// Gives the regions in `range` files of their own, as HBase does after a split or a merge.
    fn settle(&self, range: &RowRange) -> Result<()> {
        let compacted = self.store.compact(&self.table, Compaction::Settled, range, None);
        compacted.map_err(|error| failed_afterwards("the regions were changed", error))
    }

    fn split_at(&self, region: &RowRange, row: &[u8]) -> Result<()> {
        self.store.split(&self.table, row)?;
        self.settle(region)
    }

    fn regions(&self) -> Result<impl Iterator<Item = RowRange>> {
        Ok(ranges(&self.checked(None)?).into_iter().filter(|region| region.intersect(&self.range).is_some()))
    }
}

pub fn flush(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let target = Target::of(session, arguments.required("a table or a region")?)?;
    let family = arguments.optional().map(Value::text).transpose()?;
    arguments.finish()?;
    if target.checked(family.as_deref())?.descriptor().families.len() > 1 && family.is_some() {
        writeln!(session.out, "The families of a region are flushed together")?;
    }
    Ok(target.store.flush(&target.table, &target.range)?)
}

pub fn compact(session: &mut Session, mut arguments: Arguments<'_>, kind: Compaction) -> Result<()> {
    let target = Target::of(session, arguments.required("a table or a region")?)?;
    let family = arguments.optional().map(Value::text).transpose()?;
    let files = arguments.optional().map(|files| files.one_of(&["NORMAL", "MOB"])).transpose()?;
    arguments.finish()?;
    target.checked(family.as_deref())?;
    if files == Some("MOB") {
        return Ok(writeln!(session.out, "There are no MOB files to compact: MOB cells are stored with the others")?);
    }
    Ok(target.store.compact(&target.table, kind, &target.range, family.as_deref())?)
}

pub fn split(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let target = Target::of(session, arguments.required("a table or a region")?)?;
    let key = arguments.optional();
    arguments.finish()?;
    if let Some(key) = key {
        let row = key.bytes()?;
        let region = target.regions()?.find(|region| region.intersect(&RowRange::of_row(&row)).is_some());
        return target.split_at(&region.ok_or_else(|| key.mistake("this key is not in that region"))?, &row);
    }
    target.checked(None)?;
    target.store.flush(&target.table, &target.range)?;
    let mut count = 0;
    for region in target.regions()? {
        let middle = target.checked(None)?.split_point(&region.start)?;
        if let Some(row) = middle {
            target.split_at(&region, &row)?;
            count += 1;
        }
    }
    let why = if count == 0 { ": there is too little data to find a middle, so give the key to split at" } else { "" };
    Ok(writeln!(session.out, "Split {count} region(s){why}")?)
}

pub fn merge(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let mut names = arguments.remaining();
    // HBase's `force` merges regions that are apart, which leaves them overlapping others.
    names.pop_if(|force| matches!(force.kind, Kind::Boolean(_)));
    let mut regions = Vec::new();
    for name in names {
        let region = Target::region(session, name)?;
        regions.push((region.ok_or_else(|| name.mistake("expected a region's name, as list_regions gives it"))?, name));
    }
    regions.sort_by(|(a, _), (b, _)| a.range.start.cmp(&b.range.start));
    let [(first, _), .., (last, _)] = &regions[..] else { return Err(arguments.missing("two regions or more")) };
    for ((before, _), (region, name)) in regions.iter().zip(&regions[1..]) {
        if region.table != before.table {
            return Err(name.mistake("the regions must be of one table"));
        } else if region.range == before.range {
            return Err(name.mistake("this region is given twice"));
        } else if region.range.start != before.range.stop {
            return Err(name.mistake("the regions must be adjacent, with force too: name those between them as well"));
        }
    }
    let range = RowRange { start: first.range.start.clone(), stop: last.range.stop.clone() };
    first.store.merge(&first.table, &range)?;
    first.settle(&range)
}

pub fn list(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let table = session.table(&arguments.only_table()?)?;
    let mut lines = vec![["REGION_NAME", "START_KEY", "END_KEY", "SIZE", "FILES", "UNFLUSHED"].map(String::from)];
    for region in table.regions()? {
        let [start, stop] = [&region.range.start, &region.range.stop].map(|key| escape(key).to_string());
        let name = format!("{},{start},0.{}.", table.name(), encoded_name(table.name(), &region.range));
        let unflushed = region.has_unflushed_rows.to_string();
        lines.push([name, start, stop, region.size.to_string(), region.files.to_string(), unflushed]);
    }
    let widths: [usize; 6] = std::array::from_fn(|at| lines.iter().map(|line| line[at].len()).max().unwrap_or(0));
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    for line in &lines {
        let padded = |(field, width): (&String, usize)| " ".repeat(width - field.len()) + field;
        writeln!(session.out, " {} |", Vec::from_iter(line.iter().zip(widths).map(padded)).join(" | "))?;
    }
    Ok(writeln!(session.out, " {} rows", lines.len() - 2)?)
}

pub fn get_splits(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let splits = session.table(&arguments.only_table()?)?.splits();
    // HBase counts the regions here.
    writeln!(session.out, "Total number of splits = {}", splits.len() + 1)?;
    Ok(session.out.write_all(hbulk_pipeline::splits_text(&splits).as_bytes())?)
}
