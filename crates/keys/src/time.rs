//! Reads the times that `reverse_time` takes.
//!
//! The grammar is ours, because a general parser takes too little (`2026/1/31`) and too much: it reads a leap second
//! as the second before, which would give two records one key.

use jiff::civil::{Date, DateTime, Time};

use crate::KeyCause;
use crate::number::parse_i64;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A point in time, rounded down to a millisecond.
pub(crate) struct Instant {
    pub(crate) epoch_millis: i64,
    /// Whether the rounding dropped anything.
    pub(crate) rounded: bool,
}

/// The first epoch millisecond that is not before a time, which is spelt as for `reverse_time`.
pub fn parse_time(text: &str) -> Option<i64> {
    parse_instant(text.as_bytes()).ok().map(|instant| instant.epoch_millis + i64::from(instant.rounded))
}

pub(crate) fn parse_instant(text: &[u8]) -> Result<Instant, KeyCause> {
    if let Some(instant) = Cursor(text).instant() {
        return Ok(instant);
    }
    match parse_i64(text) {
        Ok(epoch_millis) => Ok(Instant { epoch_millis, rounded: false }),
        Err(KeyCause::NotANumber) if Cursor(text).date_in_unknown_order().is_some() => Err(KeyCause::AmbiguousDate),
        Err(KeyCause::NotANumber) => Err(KeyCause::NotATime),
        Err(cause) => Err(cause),
    }
}

/// The text that is still to be read.
struct Cursor<'t>(&'t [u8]);

impl Cursor<'_> {
    fn instant(&mut self) -> Option<Instant> {
        let date = self.date()?;
        let (mut time, mut fraction, mut offset_minutes) = (Time::midnight(), (0, false), 0);
        if self.one_of(b" Tt").is_some() {
            let hour = self.number(1, 2)?;
            self.one_of(b":")?;
            let minute = self.number(2, 2)?;
            let mut second = 0;
            if self.one_of(b":").is_some() {
                second = self.number(2, 2)?;
                if self.one_of(b".,").is_some() {
                    fraction = self.fraction()?;
                }
            }
            time = Time::new(hour as i8, minute as i8, second as i8, 0).ok()?;
            offset_minutes = self.offset_minutes()?;
        }
        let seconds = date.to_datetime(time).duration_since(EPOCH).as_secs() - offset_minutes * 60;
        self.0.is_empty().then_some(Instant { epoch_millis: seconds * 1000 + fraction.0, rounded: fraction.1 })
    }

    fn date(&mut self) -> Option<Date> {
        let year = self.number(4, 4)?;
        let separator = self.one_of(b"-/.")?;
        let month = self.number(1, 2)?;
        self.one_of(&[separator])?;
        Date::new(year as i16, month as i8, self.number(1, 2)? as i8).ok()
    }

    /// Matches the start of `01/02/2026`, `1.2.26` and the like.
    fn date_in_unknown_order(&mut self) -> Option<i64> {
        for _ in 0..2 {
            self.number(1, 2)?;
            self.one_of(b"-/.")?;
        }
        self.number(2, 4)
    }

    /// The milliseconds of a fraction, and whether anything but zeros follows them.
    fn fraction(&mut self) -> Option<(i64, bool)> {
        let before = self.0.len();
        let leading = self.number(1, 3)?;
        let millis = leading * [100, 10, 1][before - self.0.len() - 1];
        let mut rounded = false;
        while let Some(digit) = self.number(1, 1) {
            rounded |= digit != 0;
        }
        Some((millis, rounded))
    }

    fn offset_minutes(&mut self) -> Option<i64> {
        if let b"" | b"Z" | b"z" | b" UTC" | b" GMT" = self.0 {
            self.0 = b"";
            return Some(0);
        }
        self.one_of(b" ");
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let hours = self.number(2, 2)?;
        let minutes = if self.one_of(b":").is_some() || !self.0.is_empty() { self.number(2, 2)? } else { 0 };
        (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
    }

    #[inline]
    fn one_of(&mut self, bytes: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| bytes.iter().any(|byte| byte == *first))?;
        self.0 = rest;
        Some(first)
    }

    #[inline]
    fn number(&mut self, min_digits: usize, max_digits: usize) -> Option<i64> {
        let (mut value, mut digits) = (0, 0);
        for digit in self.0.iter().take(max_digits).take_while(|byte| byte.is_ascii_digit()) {
            value = value * 10 + i64::from(digit - b'0');
            digits += 1;
        }
        self.0 = &self.0[digits..];
        (digits >= min_digits).then_some(value)
    }
}
