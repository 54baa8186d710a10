//! Sizes and times, as people write them and as HBase's `describe` prints them.

use crate::shell::mistake::Result;
use crate::shell::syntax::Value;
use crate::values::Size;

const FOREVER: u32 = i32::MAX as u32;
const TIME_UNITS: [(&str, u32); 4] = [("DAY", 86_400), ("HOUR", 3600), ("MINUTE", 60), ("SECOND", 1)];

/// Adds up terms such as `1 DAY 12 HOURS`. What follows in brackets says the same again.
fn sum(value: &Value, term: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let text = value.keyword().ok()?;
    let mut rest = text.split_once('(').filter(|_| text.ends_with(')')).map_or(&text[..], |(exact, _)| exact).trim();
    let mut total = 0_u64;
    loop {
        let unit = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let end = rest[unit..].find(|c: char| c.is_ascii_digit()).map_or(rest.len(), |len| unit + len);
        total = total.checked_add(term(rest[..end].trim())?)?;
        rest = &rest[end..];
        if rest.is_empty() {
            return Some(total);
        }
    }
}

pub fn size(value: &Value) -> Result<u64> {
    let bytes = sum(value, |term| term.parse().ok().map(|Size(bytes)| bytes as u64));
    let bytes = bytes.filter(|bytes| i64::try_from(*bytes).is_ok());
    bytes.ok_or_else(|| value.mistake("expected a number of bytes, or a size such as '64KB' or '10GB'"))
}

/// Seconds, or `None` for ever.
pub fn ttl(value: &Value) -> Result<Option<u32>> {
    let term = |term: &str| {
        let (count, unit) = term.split_at(term.find(char::is_alphabetic).unwrap_or(term.len()));
        let unit = if unit.is_empty() { "SECOND" } else { unit.strip_suffix('S').unwrap_or(unit) };
        let (_, seconds) = TIME_UNITS.into_iter().find(|(name, _)| *name == unit)?;
        count.trim().parse::<u64>().ok()?.checked_mul(seconds.into())
    };
    let is_forever = matches!(&value.keyword()?[..], "FOREVER" | "-1");
    match if is_forever { Some(FOREVER) } else { sum(value, term).and_then(|seconds| seconds.try_into().ok()) } {
        Some(FOREVER) => Ok(None),
        Some(seconds @ 1..FOREVER) => Ok(Some(seconds)),
        _ => Err(value.mistake(format_args!("a TTL is 1 to {FOREVER} seconds, a time such as '7 DAYS', or 'FOREVER'"))),
    }
}

pub fn ttl_text(ttl: Option<u32>) -> String {
    let Some(seconds) = ttl else { return "FOREVER".into() };
    let counted = |count: u32, unit: &str| format!("{count} {unit}{}", if count == 1 { "" } else { "S" });
    let (exact, mut rest, mut terms) = (counted(seconds, "SECOND"), seconds, Vec::new());
    for (unit, length) in TIME_UNITS {
        terms.extend((rest >= length).then(|| counted(rest / length, unit)));
        rest %= length;
    }
    if seconds < 60 { exact } else { format!("{exact} ({})", terms.join(" ")) }
}
