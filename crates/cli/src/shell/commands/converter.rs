//! The ways to show a value, named after the methods of HBase's `Bytes`.

use hbulk_hfile::escape;

use crate::shell::arguments::{lookup, names};
use crate::shell::mistake::Result;
use crate::shell::syntax::{Value, float_text};

pub const BYTES_CLASS: &str = "org.apache.hadoop.hbase.util.Bytes";

#[derive(Clone, Copy)]
pub struct Converter {
    pub name: &'static str,
    /// Gives `None` for a value of the wrong length.
    pub show: Show,
}

type Show = fn(&[u8]) -> Option<String>;

const CONVERTERS: &[(&str, Show)] = &[
    ("toStringBinary", |bytes| Some(escape(bytes).to_string())),
    ("toString", |bytes| Some(readable(bytes))),
    ("toLong", |bytes| Some(i64::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toInt", |bytes| Some(i32::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toShort", |bytes| Some(i16::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toDouble", |bytes| Some(float_text(f64::from_be_bytes(bytes.try_into().ok()?)))),
    ("toFloat", |bytes| Some(float_text(f32::from_be_bytes(bytes.try_into().ok()?).into()))),
    ("toBoolean", |bytes| Some((<[u8; 1]>::try_from(bytes).ok()? != [0]).to_string())),
    ("toHex", |bytes| Some(hex(bytes))),
];

impl Default for Converter {
    fn default() -> Self {
        let (name, show) = CONVERTERS[0];
        Self { name, show }
    }
}

impl Converter {
    fn named(name: &str) -> Option<Self> {
        let name = names(CONVERTERS).find(|known| *known == name)?;
        lookup(CONVERTERS, name).map(|&show| Self { name, show })
    }

    pub fn of(value: &Value) -> Result<Self> {
        Self::named(&value.word()?).ok_or_else(|| value.unknown("a converter", names(CONVERTERS)))
    }

    /// Takes a converter off the end of a qualifier, as in `count:toLong`. Other colons belong to the qualifier.
    pub fn split_off(qualifier: &mut Vec<u8>) -> Option<Self> {
        let colon = qualifier.iter().rposition(|byte| *byte == b':')?;
        let name = str::from_utf8(&qualifier[colon + 1..]).ok()?;
        let converter = Self::named(name.strip_prefix(&format!("c({BYTES_CLASS}).")).unwrap_or(name))?;
        qualifier.truncate(colon);
        Some(converter)
    }

    /// Rows and columns are shown as text if values are, and else escaped.
    pub fn show_name(self, bytes: &[u8]) -> String {
        if self.name == "toString" { readable(bytes) } else { escape(bytes).to_string() }
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// UTF-8 as it is, but for what would act on a terminal.
fn readable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c.is_control() {
                true => text += &escape(c.to_string().as_bytes()).to_string(),
                false => text.push(c),
            }
        }
        text += &escape(chunk.invalid()).to_string();
    }
    text
}
