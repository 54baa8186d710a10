//! The commands.

mod catalog;
mod converter;
mod general;
mod namespaces;
mod query;
mod reads;
mod regions;
mod tables;
mod writes;

use std::io::Write;

use regex_lite::Regex;

use super::arguments::Arguments;
use super::attributes::{family, table};
use super::mistake::{Mistake, Result, suggestion};
use super::session::Session;
use super::syntax::Statement;
use crate::failure::Failure;
use catalog::GROUPS;

/// Words in the names of the commands of HBase that this shell lacks.
const UNSUPPORTED: [&str; 16] = [
    "snapshot",
    "peer",
    "replication",
    "rsgroup",
    "quota",
    "balance",
    "assign",
    "normalize",
    "grant",
    "revoke",
    "permission",
    "whoami",
    "_all",
    "get_table",
    "alter_async",
    "alter_status",
];

pub struct Command {
    pub name: &'static str,
    /// Its arguments.
    pub usage: &'static str,
    /// A line that sums it up, and perhaps more.
    help: &'static str,
    pub run: fn(&mut Session, Arguments<'_>) -> Result<()>,
}

pub fn all() -> impl Iterator<Item = &'static Command> {
    GROUPS.into_iter().flat_map(|(_, commands)| commands)
}

pub fn find(name: &str) -> std::result::Result<&'static Command, String> {
    all().find(|command| command.name == name).ok_or_else(|| {
        let list = "; help lists the commands";
        match name != "delete_all" && UNSUPPORTED.iter().any(|word| name.contains(word)) {
            true => format!("the command {name} is not supported{list}"),
            false => format!("there is no command {name}{}", suggestion(name, all().map(|command| command.name), list)),
        }
    })
}

pub fn is_exit(statement: &Statement) -> bool {
    matches!(&statement.command[..], "exit" | "quit") && statement.arguments.is_empty()
}

/// The keys that a command's hashes take.
pub fn keys_of(command: &str) -> Vec<&'static str> {
    let attributes = || ["NAME"].into_iter().chain(family::ATTRIBUTES.names()).chain(table::ATTRIBUTES.names());
    let mut keys: Vec<_> = match command {
        "create" => attributes().chain(table::SPLIT_KEYS).collect(),
        "alter" => attributes().chain(["METHOD"]).collect(),
        "alter_namespace" => vec!["METHOD", "NAME"],
        "get" => query::keys(query::GET).collect(),
        "scan" => query::keys(query::SCAN).collect(),
        "count" => query::keys(query::COUNT).collect(),
        "deleteall" => writes::PREFIX_KEYS.into(),
        _ => Vec::new(),
    };
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// For the upkeep that follows a change, whose failure does not undo that change.
fn failed_afterwards(done: &str, error: hbulk_engine::Error) -> Mistake {
    let failure = if error.is_uncertain() { Failure::Uncertain } else { Failure::Failed };
    failure(format!("{done}, but the upkeep after that failed: {error}")).into()
}

/// Lists the names that the only argument, if there is one, matches from end to end.
fn list_matching(
    session: &mut Session,
    mut arguments: Arguments<'_>,
    title: &str,
    mut names: Vec<String>,
) -> Result<()> {
    if let Some(argument) = arguments.optional() {
        let pattern = argument.text()?;
        let regex = Regex::new(&pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
        let regex =
            regex.map_err(|error| argument.mistake(format_args!("this is not a regular expression: {error}")))?;
        let in_default = |name: &str| pattern.starts_with("default:") && regex.is_match(&format!("default:{name}"));
        names.retain(|name| regex.is_match(name) || !name.contains(':') && in_default(name));
    }
    arguments.finish()?;
    print_list(session, title, &names)
}

fn print_list(session: &mut Session, title: &str, names: &[String]) -> Result<()> {
    writeln!(session.out, "{title}")?;
    names.iter().try_for_each(|name| writeln!(session.out, "{name}"))?;
    Ok(writeln!(session.out, "{} row(s)", names.len())?)
}
