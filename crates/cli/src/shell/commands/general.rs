//! The commands that concern no one table.

use std::io::Write;

use hbulk_engine::RegionInfo;
use indicatif::HumanBytes;

use super::{GROUPS, find, keys_of};
use crate::failure::Failure;
use crate::shell::arguments::Arguments;
use crate::shell::mistake::Result;
use crate::shell::session::Session;

pub fn status(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let level = arguments.optional().map_or(Ok("summary"), |level| level.one_of(&["summary", "simple", "detailed"]))?;
    arguments.finish()?;
    let snapshot = session.store()?.snapshot()?;
    let tables = snapshot.tables();
    let regions = tables.iter().map(|table| table.regions()).collect::<hbulk_engine::Result<Vec<_>>>()?;
    let totals = |regions: &[RegionInfo]| {
        let (files, size) = regions.iter().fold((0, 0), |sum, region| (sum.0 + region.files, sum.1 + region.size));
        format!("{} region(s), {files} file(s), {}", regions.len(), HumanBytes(size))
    };
    let (dir, all, unflushed) =
        (session.dir.display(), totals(&regions.concat()), HumanBytes(snapshot.memstore_size()));
    writeln!(session.out, "Store {dir}: {} table(s), {all}, {unflushed} in memstores", tables.len())?;
    for (table, regions) in tables.iter().zip(&regions).filter(|_| level != "summary") {
        let (state, held) = (if table.is_enabled() { "enabled" } else { "disabled" }, table.held_loads().len());
        writeln!(session.out, "  {}: {state}, {}, {held} load(s) held back", table.name(), totals(regions))?;
    }
    Ok(())
}

pub fn version(session: &mut Session, arguments: Arguments<'_>) -> Result<()> {
    arguments.finish()?;
    Ok(writeln!(session.out, "hbulk {}", env!("CARGO_PKG_VERSION"))?)
}

pub fn exit(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let status = arguments.optional().map_or(Ok(0), |status| status.integer(0..=u8::MAX))?;
    arguments.finish()?;
    session.has_ended = true;
    if status == 0 { Ok(()) } else { Err(Failure::failed(format_args!("ended by exit {status}")).into()) }
}

pub fn help(session: &mut Session, mut arguments: Arguments<'_>) -> Result<()> {
    let (topic, out) = (arguments.optional(), &mut session.out);
    arguments.finish()?;
    let mut groups = Vec::from(GROUPS);
    groups.retain(|(title, _)| topic.is_none_or(|topic| topic.is_key(title)));
    if let Some(topic) = topic.filter(|_| groups.is_empty()) {
        let command = find(&topic.word()?).map_err(|cause| topic.mistake(cause))?;
        writeln!(out, "{} {}\n\n{}", command.name, command.usage, command.help)?;
        for (place, keys) in keys_of(command.name).chunks(4).enumerate() {
            writeln!(out, "{}  {}", if place == 0 { "\nKeys:\n" } else { "" }, keys.join(" "))?;
        }
        return Ok(());
    }
    for (title, commands) in groups {
        writeln!(out, "{title}:")?;
        for command in commands {
            writeln!(out, "  {:22} {}", command.name, command.help.lines().next().unwrap_or_default())?;
        }
    }
    let syntax = r#"Names and values go in quotes, and any byte is "\xNN". Options are written {KEY => value}."#;
    Ok(writeln!(out, "\n{syntax}\nhelp 'scan' has more on one command.")?)
}
