//! Namespaces.

use std::io::Write;

use hbulk_engine::{Error, Properties};

use super::{list_matching, print_list};
use crate::shell::arguments::Arguments;
use crate::shell::attributes::pair;
use crate::shell::mistake::Result;
use crate::shell::session::Session;
use crate::shell::syntax::{Value, quoted};

fn name(arguments: &mut Arguments<'_>) -> Result<String> {
    arguments.required("a namespace")?.text()
}

/// The only argument, and that namespace's properties.
fn existing(session: &mut Session, mut arguments: Arguments<'_>) -> Result<(String, Properties)> {
    let name = name(&mut arguments)?;
    arguments.finish()?;
    let properties = session.store()?.snapshot()?.namespaces().get(&name).cloned();
    Ok((name.clone(), properties.ok_or(Error::NoNamespace(name))?))
}

fn property((key, value): &(Value, Value)) -> Result<(String, String)> {
    Ok((key.word()?, value.word()?))
}

pub fn create(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (name, mut properties) = (name(&mut arguments)?, Properties::new());
    for hash in arguments.remaining() {
        properties.extend(hash.pairs()?.iter().map(property).collect::<Result<Vec<_>>>()?);
    }
    session.change_or_create(|store| store.create_namespace(&name, properties.clone()))
}

pub fn alter(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let name = name(&mut arguments)?;
    let snapshot = session.store()?.snapshot()?;
    let before = snapshot.namespaces().get(&name).ok_or_else(|| Error::NoNamespace(name.clone()))?;
    let mut changes: Vec<(String, Option<String>)> = Vec::new();
    for hash in arguments.remaining() {
        let pairs = hash.pairs()?.iter().filter(|(key, _)| !key.is_key("METHOD"));
        let method = hash.get("METHOD").ok_or_else(|| hash.mistake("add METHOD => 'set' or METHOD => 'unset'"))?;
        let sets = method.one_of(&["set", "unset"])? == "set";
        for entry @ (key, value) in pairs {
            if sets {
                changes.push(property(entry).map(|(name, value)| (name, Some(value)))?);
                continue;
            } else if !key.is_key("NAME") {
                return Err(key.mistake("write {METHOD => 'unset', NAME => 'property'}"));
            }
            let property = value.word()?;
            if !before.contains_key(&property) && changes.iter().all(|(name, _)| *name != property) {
                writeln!(session.out, "The namespace {name} has no property {}", quoted(&property))?;
            }
            changes.push((property, None));
        }
    }
    if changes.is_empty() {
        return Err(arguments.missing("a property"));
    }
    let change = |properties: &mut Properties| {
        for (name, value) in changes.iter().cloned() {
            match value {
                Some(value) => properties.insert(name, value),
                None => properties.remove(&name),
            };
        }
    };
    session.change_or_create(|store| store.alter_namespace(&name, change))
}

pub fn describe(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let (name, properties) = existing(session, arguments)?;
    let properties = properties.iter().map(|(name, value)| pair(&quoted(name), value));
    let pairs: Vec<_> = [pair("NAME", name)].into_iter().chain(properties).collect();
    Ok(writeln!(session.out, "DESCRIPTION\n{{{}}}", pairs.join(", "))?)
}

pub fn list(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let names = session.store()?.snapshot()?.namespaces().keys().cloned().collect();
    list_matching(session, arguments, "NAMESPACE", names)
}

pub fn list_tables(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let (namespace, _) = existing(session, arguments)?;
    let tables = session.store()?.snapshot()?.tables();
    let names = tables.iter().map(|table| table.name()).filter(|name| name.namespace() == namespace);
    print_list(session, "TABLE", &Vec::from_iter(names.map(|name| name.qualifier().to_owned())))
}

pub fn drop(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    let (name, _) = existing(session, arguments)?;
    Ok(session.store()?.drop_namespace(&name)?)
}
