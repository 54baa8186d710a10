//! The attributes of families and tables: how they are set, and how `describe` shows them.

pub mod family;
pub mod table;
mod units;

use hbulk_engine::Properties;

use super::arguments::{Setting, lookup, names};
use super::mistake::Result;
use super::syntax::{Value, quoted};

/// The keys whose value is a hash of any properties. HBase keeps both kinds together.
const FREE_FORM: [&str; 2] = ["METADATA", "CONFIGURATION"];

/// What the value of an attribute that only a cluster acts on must be.
#[derive(Clone, Copy)]
enum Form {
    Boolean,
    Number(i64, i64),
    Size,
    OneOf(&'static [&'static str]),
    Text,
}

impl Form {
    fn checked(self, value: &Value) -> Result<String> {
        Ok(match self {
            Self::Boolean => value.boolean()?.to_string(),
            Self::Number(least, most) => value.integer(least..=most)?.to_string(),
            Self::Size => units::size(value)?.to_string(),
            Self::OneOf(choices) => value.one_of(choices)?.to_owned(),
            Self::Text => value.word()?,
        })
    }
}

/// The attributes of a family or of a table.
pub struct Attributes<T: 'static> {
    what: &'static str,
    /// Those that the store acts on.
    working: &'static [Setting<T>],
    /// Those that are only kept, as properties.
    kept: &'static [(&'static str, Form)],
    /// Those that would change results, each with the start of its name and the reason.
    refused: &'static [(&'static str, &'static str)],
    properties: fn(&mut T) -> &mut Properties,
}

impl<T> Attributes<T> {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        names(self.working).chain(names(self.kept)).chain(FREE_FORM)
    }

    /// Says whether `key` is one of these attributes.
    fn set(&self, target: &mut T, key: &Value, value: &Value) -> Result<bool> {
        let name = key.keyword()?;
        if !FREE_FORM.contains(&&name[..]) {
            return self.set_named(target, &name, key, value);
        }
        for (key, value) in value.pairs()? {
            let name = key.word()?;
            if name.is_empty() || name.starts_with(hbulk_pipeline::PROPERTY_PREFIX) {
                return Err(key.mistake("a property needs a name, and those that start with hbulk. belong to imports"));
            } else if self.set_named(target, &name, key, value)? {
                continue;
            }
            match value.word()? {
                text if text.is_empty() => (self.properties)(target).remove(&name),
                text => (self.properties)(target).insert(name, text),
            };
        }
        Ok(true)
    }

    fn set_named(&self, target: &mut T, name: &str, key: &Value, value: &Value) -> Result<bool> {
        if let Some(set) = lookup(self.working, name) {
            set(target, value)?;
        } else if let Some(form) = lookup(self.kept, name) {
            (self.properties)(target).insert(name.to_owned(), form.checked(value)?);
        } else if let Some((_, reason)) = self.refused.iter().find(|(start, _)| name.starts_with(start)) {
            return Err(key.mistake(format_args!("{name} is not supported: {reason}")));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn unknown(&self, key: &Value, others: &[&'static str]) -> super::mistake::Mistake {
        key.unknown(self.what, self.names().chain(others.iter().copied()))
    }

    /// Properties as pairs of a hash: attributes by their names, and the rest as `METADATA`.
    fn shown<'p>(&self, properties: impl Iterator<Item = (&'p String, &'p String)>) -> Vec<String> {
        let (named, free): (Vec<_>, Vec<_>) =
            properties.partition(|(name, _)| self.names().any(|known| known == *name));
        let mut pairs: Vec<_> = named.iter().map(|(name, value)| pair(name, value)).collect();
        if !free.is_empty() {
            let free: Vec<_> = free.iter().map(|(name, value)| pair(&quoted(name), value)).collect();
            pairs.push(format!("METADATA => {{{}}}", free.join(", ")));
        }
        pairs
    }
}

pub fn pair(key: &str, value: impl ToString) -> String {
    format!("{key} => {}", quoted(&value.to_string()))
}

/// A comment for `describe` on the attributes that are only kept.
fn idle_note<'n>(names: impl Iterator<Item = &'n String>) -> Option<String> {
    let names: Vec<_> = names.map(|name| name.escape_debug().to_string()).collect();
    let verb = if names.len() == 1 {
        "is kept for copies to a cluster, and does"
    } else {
        "are kept for copies to a cluster, and do"
    };
    (!names.is_empty()).then(|| format!("# {} {verb} nothing here", names.join(", ")))
}
