//! Creating, changing, showing and dropping tables.

use std::io::Write;
use std::path::Path;

use hbulk_engine::{FamilyDescriptor, TableDescriptor};
use hbulk_keys::{Algorithm, MAX_REGIONS, even_splits};

use super::regions::escaped_key;
use super::{failed_afterwards, list_matching};
use crate::shell::arguments::Arguments;
use crate::shell::attributes::{family, table};
use crate::shell::mistake::{Mistake, Result};
use crate::shell::session::Session;
use crate::shell::syntax::Value;

pub fn create(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, mut descriptor, mut splits) = (arguments.table()?, TableDescriptor::new(Vec::new()), None);
    for argument in arguments.remaining() {
        if let Some(family) = family_name(argument) {
            let family = family.text()?;
            if descriptor.family(&family).is_some() {
                writeln!(session.out, "Family '{family}' is given twice: the later settings apply")?;
                // As in HBase, a bare name starts afresh, and a hash adds to what came before.
                descriptor.families.retain(|earlier| earlier.name != family || argument.is_hash());
            }
            set_family(&mut descriptor, family, argument)?;
            continue;
        }
        argument.get("METHOD").map(|method| method.one_of(&["table_att"])).transpose()?;
        table::apply(&mut descriptor, argument, &[&table::SPLIT_KEYS[..], &["METHOD"]].concat())?;
        if let Some(keys) = split_keys(argument)?
            && splits.replace(keys).is_some()
        {
            return Err(argument.mistake("the regions are given twice"));
        }
    }
    if descriptor.families.is_empty() {
        return Err(arguments.missing("a column family"));
    }
    let splits = splits.unwrap_or_default();
    session.change_or_create(|store| store.create_table(&name, descriptor.clone(), splits.clone()))?;
    Ok(writeln!(session.out, "Created table {name}")?)
}

/// A family is given by its name, or by a hash with a `NAME`.
fn family_name(argument: &Value) -> Option<&Value> {
    if argument.is_hash() { argument.get("NAME") } else { Some(argument) }
}

/// Adds the family if it is new, and sets the attributes that `argument` names.
fn set_family(table: &mut TableDescriptor, name: String, argument: &Value) -> Result<()> {
    let place = table.families.iter().position(|family| family.name == name).unwrap_or_else(|| {
        table.families.push(FamilyDescriptor::new(name));
        table.families.len() - 1
    });
    if argument.is_hash() { family::apply(&mut table.families[place], argument) } else { Ok(()) }
}

fn split_keys(hash: &Value) -> Result<Option<Vec<Vec<u8>>>> {
    Ok(Some(match table::SPLIT_KEYS.map(|key| hash.get(key)) {
        [None, None, None, None] => return Ok(None),
        [Some(listed), None, None, None] => {
            let mut keys = listed.flattened().into_iter().map(escaped_key).collect::<Result<Vec<_>>>()?;
            keys.sort();
            keys
        }
        [None, Some(file), None, None] => {
            hbulk_pipeline::read_splits(Path::new(&file.text()?)).map_err(|error| file.mistake(error))?
        }
        [None, None, Some(count), Some(algorithm)] => {
            // HBase also takes the class's full name.
            let class = algorithm.word()?.rsplit(['$', '.']).next().and_then(|name| name.parse().ok());
            let chosen = class.filter(|chosen| *chosen != Algorithm::Sample).ok_or_else(|| {
                algorithm.unknown("a SPLITALGO", ["HexStringSplit", "DecimalStringSplit", "UniformSplit"])
            })?;
            even_splits(chosen, count.integer(2..=MAX_REGIONS)?, None, None).map_err(|error| count.mistake(error))?
        }
        _ => return Err(hash.mistake("give SPLITS, or SPLITS_FILE, or NUMREGIONS with SPLITALGO")),
    }))
}

pub fn alter(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, changes) = (arguments.table()?, arguments.remaining());
    if changes.is_empty() {
        return Err(arguments.missing("a change"));
    }
    let store = session.store_with(&name)?;
    store.alter_table(&name, |table| {
        // One alter is one change of the descriptor, so a family that is deleted and added again keeps its cells.
        changes.iter().try_for_each(|argument| change(table, argument))?;
        hbulk_pipeline::forget_dropped_families(table);
        Ok::<_, Mistake>(())
    })?;
    store.upkeep(&name).map_err(|error| failed_afterwards("the table was altered", error))?;
    Ok(writeln!(session.out, "Updating all regions with the new schema...\nDone.")?)
}

fn change(table: &mut TableDescriptor, argument: &Value) -> Result<()> {
    let only = |keys: &[&str]| match argument.pairs()?.iter().find(|(key, _)| !keys.iter().any(|name| key.is_key(name)))
    {
        Some((key, _)) => Err(key.mistake(format_args!("only {} may be in this hash", keys.join(" and ")))),
        None => Ok(()),
    };
    if let Some(families) = argument.get("delete") {
        only(&["delete"])?;
        return families.flattened().into_iter().try_for_each(|family| delete_family(table, family));
    }
    let methods = ["delete", "table_att", "table_att_unset", "table_conf_unset"];
    match (argument.get("METHOD").map(|method| method.one_of(&methods)).transpose()?, family_name(argument)) {
        (None, Some(family)) => set_family(table, family.text()?, argument),
        (None | Some("table_att"), None) => table::apply(table, argument, &["METHOD"]),
        (Some("table_att"), Some(name)) => {
            Err(name.mistake("METHOD => 'table_att' changes the table, and takes no NAME"))
        }
        (Some(method), None) => Err(argument.mistake(format_args!("METHOD => '{method}' needs a NAME"))),
        (Some(method), Some(names)) => {
            only(&["METHOD", "NAME"])?;
            let remove = if method == "delete" { delete_family } else { table::unset };
            names.flattened().into_iter().try_for_each(|name| remove(table, name))
        }
    }
}

fn delete_family(table: &mut TableDescriptor, name: &Value) -> Result<()> {
    let text = name.text()?;
    if table.family(&text).is_none() {
        return Err(name.unknown("a family of this table", table.families.iter().map(|family| &family.name[..])));
    }
    table.families.retain(|family| family.name != text);
    Ok(())
}

pub fn describe(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let table = session.table(&arguments.only_table()?)?;
    let (name, out) = (table.name(), &mut session.out);
    writeln!(out, "Table {name} is {}", if table.is_enabled() { "ENABLED" } else { "DISABLED" })?;
    writeln!(out, "{name}{}", table::describe(table.descriptor()).join("\n"))?;
    if let Some(recipe) = hbulk_pipeline::recipe_of(&table)? {
        writeln!(out, "# Imports make its row keys by the recipe {recipe}")?;
    }
    writeln!(out, "COLUMN FAMILIES DESCRIPTION")?;
    let mut families: Vec<_> = table.descriptor().families.iter().collect();
    families.sort_by_key(|family| &family.name);
    for family in &families {
        writeln!(out, "{}\n", family::describe(family).join("\n"))?;
    }
    Ok(writeln!(out, "{} row(s)", families.len())?)
}

pub fn list(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let names = session.store()?.snapshot()?.tables().iter().map(|table| table.name().to_string()).collect();
    list_matching(session, arguments, "TABLE", names)
}

pub fn exists(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let name = arguments.only_table()?;
    let not = if session.store()?.snapshot()?.table(&name).is_some() { "" } else { "not " };
    Ok(writeln!(session.out, "Table {name} does {not}exist")?)
}

pub fn is_enabled(session: &mut Session, arguments: Arguments<'_>, enabled: bool) -> Result<()> {
    let answer = session.table(&arguments.only_table()?)?.is_enabled() == enabled;
    Ok(writeln!(session.out, "{answer}")?)
}

pub fn set_enabled(session: &mut Session, arguments: Arguments<'_>, enabled: bool) -> Result<()> {
    let name = arguments.only_table()?;
    let store = session.store_with(&name)?;
    store.set_enabled(&name, enabled)?;
    if enabled {
        store.upkeep(&name).map_err(|error| failed_afterwards("the table was enabled", error))?;
    }
    Ok(())
}

pub fn drop(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let name = arguments.only_table()?;
    Ok(session.store_with(&name)?.drop_table(&name)?)
}

pub fn truncate(session: &mut Session, arguments: Arguments<'_>, keep_regions: bool) -> Result<()> {
    let name = arguments.only_table()?;
    session.store_with(&name)?.truncate_table(&name, keep_regions)?;
    Ok(writeln!(session.out, "Truncated table {name}")?)
}
