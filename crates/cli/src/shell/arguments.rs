//! Takes the arguments of a command apart, and says where one is wrong.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use hbulk_engine::TableName;

use super::mistake::{Mistake, Result, suggestion};
use super::syntax::{Kind, Statement, Value, float_text};

/// The arguments that a command has not yet taken.
pub struct Arguments<'a> {
    statement: &'a Statement,
    usage: &'a str,
    rest: &'a [Value],
}

impl<'a> Arguments<'a> {
    pub fn new(statement: &'a Statement, usage: &'a str) -> Self {
        Self { statement, usage, rest: &statement.arguments }
    }

    pub fn required(&mut self, what: &str) -> Result<&'a Value> {
        self.rest.split_off_first().ok_or_else(|| self.missing(what))
    }

    /// `nil` counts as left out.
    pub fn optional(&mut self) -> Option<&'a Value> {
        self.rest.split_off_first().filter(|value| !value.is_nil())
    }

    /// The next argument, unless it is a hash.
    pub fn before_options(&mut self) -> Option<&'a Value> {
        self.rest.first().filter(|value| !value.is_hash()).and_then(|_| self.optional())
    }

    /// The next argument, if it is a hash.
    pub fn options(&mut self) -> Option<&'a Value> {
        self.rest.first().filter(|value| value.is_hash()).and_then(|_| self.optional())
    }

    pub fn table(&mut self) -> Result<TableName> {
        self.required("a table")?.table()
    }

    /// The only argument of many commands.
    pub fn only_table(mut self) -> Result<TableName> {
        let table = self.table()?;
        self.finish().map(|()| table)
    }

    /// All that are left, with arrays spread out and without `nil`.
    pub fn remaining(&mut self) -> Vec<&'a Value> {
        std::mem::take(&mut self.rest).iter().flat_map(Value::flattened).collect()
    }

    pub fn finish(self) -> Result<()> {
        self.rest.first().map_or(Ok(()), |extra| Err(extra.mistake(self.with_usage("takes no more arguments"))))
    }

    pub fn missing(&self, what: &str) -> Mistake {
        let end = self.statement.span.end;
        Mistake::at(&(end..end), self.with_usage(&format!("needs {what}")))
    }

    fn with_usage(&self, problem: &str) -> String {
        let command = &self.statement.command;
        format!("{command} {problem}; write {command} {}", self.usage).trim_end().to_owned()
    }
}

/// A key of a hash, and what its value does to a `T`.
pub type Setting<T> = (&'static str, fn(&mut T, &Value) -> Result<()>);

/// What a table has under a name.
pub fn lookup<'t, T>(table: &'t [(&'static str, T)], name: &str) -> Option<&'t T> {
    table.iter().find(|(known, _)| *known == name).map(|(_, found)| found)
}

pub fn names<T>(table: &[(&'static str, T)]) -> impl Iterator<Item = &'static str> {
    table.iter().map(|(name, _)| *name)
}

impl Value {
    pub fn mistake(&self, cause: impl Display) -> Mistake {
        Mistake::at(&self.span, cause)
    }

    /// For a key that is not one of `known`.
    pub fn unknown<'k>(&self, what: &str, known: impl IntoIterator<Item = &'k str>) -> Mistake {
        let (name, known) = (self.word().unwrap_or_default(), Vec::from_iter(known));
        let advice = suggestion(&name, &known, &format!("; there are {}", known.join(", ")));
        self.mistake(format_args!("{} is not {what}{advice}", name.escape_debug()))
    }

    pub fn is_nil(&self) -> bool {
        matches!(self.kind, Kind::Nil)
    }

    pub fn is_hash(&self) -> bool {
        matches!(self.kind, Kind::Hash(_))
    }

    /// As in HBase, a number stands for its digits.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(match &self.kind {
            Kind::Text(bytes) => bytes.clone(),
            Kind::Nil => Vec::new(),
            Kind::Boolean(value) => value.to_string().into(),
            Kind::Integer(number) => number.to_string().into(),
            Kind::Float(number) => float_text(*number).into(),
            Kind::Constant(name) => {
                return Err(self.mistake(format_args!("write '{name}' for text, or {name} => value for a key")));
            }
            Kind::Array(_) => return Err(self.mistake("expected a string, not an array")),
            Kind::Hash(_) => return Err(self.mistake("expected a string, not a hash")),
        })
    }

    pub fn text(&self) -> Result<String> {
        String::from_utf8(self.bytes()?).map_err(|_| self.mistake("this must be UTF-8 text"))
    }

    /// Text that may go without quotes, as keys and keywords do.
    pub fn word(&self) -> Result<String> {
        if let Kind::Constant(name) = &self.kind { Ok(name.clone()) } else { self.text() }
    }

    /// A word in any case, in capitals.
    pub fn keyword(&self) -> Result<String> {
        Ok(self.word()?.to_ascii_uppercase())
    }

    pub fn one_of(&self, choices: &[&'static str]) -> Result<&'static str> {
        let word = self.word()?;
        let choice = choices.iter().copied().find(|choice| choice.eq_ignore_ascii_case(&word));
        choice.ok_or_else(|| self.mistake(format_args!("expected one of {}", choices.join(", "))))
    }

    pub fn table(&self) -> Result<TableName> {
        self.text()?.parse().map_err(|error| self.mistake(error))
    }

    /// A number, with or without quotes.
    pub fn integer<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Result<T> {
        let number = self.word().ok().and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
        let (least, most) = (range.start(), range.end());
        number.ok_or_else(|| self.mistake(format_args!("expected a whole number from {least} to {most}")))
    }

    pub fn timestamp(&self) -> Result<i64> {
        self.integer(0..=i64::MAX).map_err(|_| self.mistake("expected a timestamp: milliseconds since 1970, 0 or more"))
    }

    pub fn boolean(&self) -> Result<bool> {
        Ok(self.one_of(&["true", "false"])? == "true")
    }

    pub fn pairs(&self) -> Result<&[(Value, Value)]> {
        match &self.kind {
            Kind::Hash(pairs) => Ok(pairs),
            _ => Err(self.mistake("expected a hash: {KEY => value}")),
        }
    }

    /// The value that a hash has for a key.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut pairs = self.pairs().ok()?.iter();
        pairs.rfind(|(key, _)| key.is_key(name)).map(|(_, value)| value)
    }

    pub fn is_key(&self, name: &str) -> bool {
        self.word().is_ok_and(|word| word.eq_ignore_ascii_case(name))
    }

    /// The elements of an array, or else the value itself, without `nil`.
    pub fn flattened(&self) -> Vec<&Value> {
        match &self.kind {
            Kind::Array(values) => values.iter().flat_map(Self::flattened).collect(),
            Kind::Nil => Vec::new(),
            _ => vec![self],
        }
    }

    /// A family, and what follows its colon.
    pub fn column(&self) -> Result<(String, Option<Vec<u8>>)> {
        let column = self.bytes()?;
        let mut parts = column.splitn(2, |byte| *byte == b':');
        let family = String::from_utf8_lossy(parts.next().unwrap_or_default()).into_owned();
        Ok((family, parts.next().map(Vec::from)))
    }
}
