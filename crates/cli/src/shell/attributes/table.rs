//! The attributes of a table.

use hbulk_engine::{Switch, TableDescriptor};
use hbulk_pipeline::PROPERTY_PREFIX;

use super::{Attributes, Form, family, idle_note, pair, units};
use crate::shell::mistake::Result;
use crate::shell::syntax::Value;

/// The keys with which `create` makes regions.
pub const SPLIT_KEYS: [&str; 4] = ["SPLITS", "SPLITS_FILE", "NUMREGIONS", "SPLITALGO"];
const MAX_FILESIZE: &str = "MAX_FILESIZE";
/// What `describe` wraps them in.
const GROUP: &str = "TABLE_ATTRIBUTES";
const NO_COPROCESSORS: &str = "the store runs no coprocessors";
const INT_MAX: i64 = i32::MAX as i64;

pub const ATTRIBUTES: Attributes<TableDescriptor> = Attributes {
    what: "an attribute of a table",
    working: &[
        (MAX_FILESIZE, |table, value| units::size(value).map(|size| table.max_file_size = size)),
        ("READONLY", |table, value| turn(table, Switch::ReadOnly, value)),
        ("COMPACTION_ENABLED", |table, value| turn(table, Switch::Compaction, value)),
        ("SPLIT_ENABLED", |table, value| turn(table, Switch::Split, value)),
        ("MERGE_ENABLED", |table, value| turn(table, Switch::Merge, value)),
    ],
    kept: &[
        ("DURABILITY", Form::OneOf(&["USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL"])),
        ("DEFERRED_LOG_FLUSH", Form::Boolean),
        ("MEMSTORE_FLUSHSIZE", Form::Size),
        ("NORMALIZATION_ENABLED", Form::Boolean),
        ("NORMALIZER_TARGET_REGION_COUNT", Form::Number(0, INT_MAX)),
        ("NORMALIZER_TARGET_REGION_SIZE", Form::Number(0, i64::MAX)),
        ("NORMALIZER_TARGET_REGION_SIZE_MB", Form::Number(0, i64::MAX)),
        ("REGION_REPLICATION", Form::Number(1, INT_MAX)),
        ("REGION_MEMSTORE_REPLICATION", Form::Boolean),
        ("PRIORITY", Form::Number(-INT_MAX, INT_MAX)),
        ("OWNER", Form::Text),
        ("FLUSH_POLICY", Form::Text),
        ("SPLIT_POLICY", Form::Text),
        ("ERASURE_CODING_POLICY", Form::Text),
    ],
    refused: &[("COPROCESSOR", NO_COPROCESSORS), ("coprocessor$", NO_COPROCESSORS)],
    properties: |table| &mut table.properties,
};

fn turn(table: &mut TableDescriptor, switch: Switch, value: &Value) -> Result<()> {
    table.properties.insert(switch.name().into(), value.boolean()?.to_string());
    Ok(())
}

/// Sets the attributes that a hash names, and passes over the keys that the caller has `handled`.
pub fn apply(table: &mut TableDescriptor, hash: &Value, handled: &[&'static str]) -> Result<()> {
    for (key, value) in hash.pairs()?.iter().filter(|(key, _)| !handled.iter().any(|name| key.is_key(name))) {
        if key.is_key(GROUP) {
            apply(table, value, &[])?;
        } else if !ATTRIBUTES.set(table, key, value)? {
            let name = key.keyword()?;
            return Err(if family::ATTRIBUTES.names().any(|known| known == name) {
                key.mistake(format_args!("{name} belongs to a family: write {{NAME => 'f', {name} => ...}}"))
            } else if SPLIT_KEYS.contains(&&name[..]) {
                key.mistake(format_args!("only create takes {name}: use split and merge_region"))
            } else {
                ATTRIBUTES.unknown(key, &[handled, &["NAME"]].concat())
            });
        }
    }
    Ok(())
}

/// Puts an attribute back to its default.
pub fn unset(table: &mut TableDescriptor, name: &Value) -> Result<()> {
    let text = name.word()?;
    if text == MAX_FILESIZE {
        table.max_file_size = TableDescriptor::DEFAULT_MAX_FILE_SIZE;
    } else if table.properties.remove(&text).is_none() {
        let set = table.properties.keys().map(String::as_str).chain([MAX_FILESIZE]);
        return Err(name.unknown("set on this table", set));
    }
    Ok(())
}

/// What follows the table's name in `describe`: a hash that `create` takes, if any is set, and then comments.
pub fn describe(table: &TableDescriptor) -> Vec<String> {
    let properties = || table.properties.iter().filter(|(name, _)| !name.starts_with(PROPERTY_PREFIX));
    let mut pairs = ATTRIBUTES.shown(properties());
    if table.max_file_size != TableDescriptor::DEFAULT_MAX_FILE_SIZE {
        pairs.insert(0, pair(MAX_FILESIZE, table.max_file_size));
    }
    let hash = if pairs.is_empty() { String::new() } else { format!(", {{{GROUP} => {{{}}}}}", pairs.join(", ")) };
    let is_idle = |name: &&String| Switch::ALL.iter().all(|switch| switch.name() != *name);
    [hash].into_iter().chain(idle_note(properties().map(|(name, _)| name).filter(is_idle))).collect()
}
