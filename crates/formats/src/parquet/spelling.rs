//! Which text each Parquet type has.

use std::fmt::Write;
use std::ops::Range;

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use bytes::Bytes;
use num_bigint::{BigInt, Sign};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

use super::digits;
use crate::record::{BlockColumn, Window};

const MILLIS: i64 = 1_000;
const MICROS: i64 = 1_000_000;
const NANOS: i64 = 1_000_000_000;
const JULIAN_DAY_OF_1970: i64 = 2_440_588;
/// Printing a number takes quadratic time.
const MAX_DECIMAL_DIGITS: usize = 1000;
const MAX_I128_SCALE: usize = 38;

type Half = <Float16Type as ArrowPrimitiveType>::Native;

/// Takes the texts of a column's values.
pub(super) trait Cells {
    /// Adds the text that `spell` writes and gives the length of.
    fn spell(&mut self, spell: impl Fn(&mut Window) -> usize);

    /// Adds `source[start..start + len]`.
    fn copy(&mut self, source: &Bytes, start: usize, len: usize);

    fn copy_owned(&mut self, text: impl Into<Bytes>) {
        let text = text.into();
        self.copy(&text, 0, text.len());
    }
}

impl Cells for BlockColumn<'_> {
    #[inline(always)]
    fn spell(&mut self, spell: impl Fn(&mut Window) -> usize) {
        self.write(spell);
    }

    #[inline(always)]
    fn copy(&mut self, source: &Bytes, start: usize, len: usize) {
        BlockColumn::copy(self, source, start, len);
    }
}

/// Texts, back to back.
#[derive(Default)]
pub(super) struct Texts {
    pub(super) bytes: Vec<u8>,
    /// The start and the length of each.
    pub(super) spans: Vec<[u32; 2]>,
}

impl Cells for Texts {
    fn spell(&mut self, spell: impl Fn(&mut Window) -> usize) {
        let mut window = [0; size_of::<Window>()];
        let len = spell(&mut window);
        self.spans.push([self.bytes.len() as u32, len as u32]);
        self.bytes.extend_from_slice(&window[..len]);
    }

    fn copy(&mut self, source: &Bytes, start: usize, len: usize) {
        self.spans.push([self.bytes.len() as u32, len as u32]);
        self.bytes.extend_from_slice(&source[start..start + len]);
    }
}

/// Why a value has no text.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum BadValue {
    #[error("the text is not valid UTF-8: correct it, or write the column as binary")]
    NotUtf8,
    #[error("the decimal is empty, or has more than {MAX_DECIMAL_DIGITS} digits")]
    Decimal,
}

/// How a column's values are stored, and what they mean.
#[derive(Clone, Copy)]
pub(super) struct Spelling {
    pub(super) kind: Kind,
    /// The size of a plain value, or `None` if each has its length before it. A boolean counts as a byte.
    pub(super) width: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Boolean,
    Signed,
    Unsigned,
    Float,
    /// A little-endian integer, with its scale.
    Decimal(usize),
    /// Big-endian two's complement of any length, with its scale.
    DecimalBytes(usize),
    Date,
    Time(TimeUnit),
    Timestamp(TimeUnit),
    Int96,
    Uuid,
    Interval,
    Text,
    Binary,
}

impl Spelling {
    /// The parquet crate has checked that the column's annotation suits its physical type.
    pub(super) fn of(column: &ColumnDescriptor) -> Result<Self, String> {
        let physical = column.physical_type();
        let width = match physical {
            Type::BOOLEAN => Some(1),
            Type::INT32 | Type::FLOAT => Some(4),
            Type::INT64 | Type::DOUBLE => Some(8),
            Type::INT96 => Some(12),
            Type::FIXED_LEN_BYTE_ARRAY => match usize::try_from(column.type_length()) {
                Ok(0) | Err(_) => return Err("its values have no length".into()),
                Ok(width) => Some(width),
            },
            Type::BYTE_ARRAY => None,
        };
        let is_bytes = matches!(physical, Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY);
        let kind = match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Kind::Time(time.unit),
            (Some(LogicalType::Timestamp(time)), _) => Kind::Timestamp(time.unit),
            (Some(LogicalType::Uuid), _) => Kind::Uuid,
            (Some(LogicalType::Float16), _) => Kind::Float,
            // The crate derives a converted type from every other logical type that has one.
            (_, ConvertedType::DECIMAL) => match usize::try_from(column.type_scale()) {
                Ok(scale @ ..=MAX_DECIMAL_DIGITS) if is_bytes => Kind::DecimalBytes(scale),
                Ok(scale @ ..=MAX_I128_SCALE) => Kind::Decimal(scale),
                _ => return Err(format!("a decimal scale of {} is out of range", column.type_scale())),
            },
            (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON) => Kind::Text,
            (_, ConvertedType::DATE) => Kind::Date,
            (_, ConvertedType::TIME_MILLIS) => Kind::Time(TimeUnit::MILLIS),
            (_, ConvertedType::TIME_MICROS) => Kind::Time(TimeUnit::MICROS),
            (_, ConvertedType::TIMESTAMP_MILLIS) => Kind::Timestamp(TimeUnit::MILLIS),
            (_, ConvertedType::TIMESTAMP_MICROS) => Kind::Timestamp(TimeUnit::MICROS),
            (_, ConvertedType::INTERVAL) => Kind::Interval,
            (_, ConvertedType::UINT_8 | ConvertedType::UINT_16 | ConvertedType::UINT_32 | ConvertedType::UINT_64) => {
                Kind::Unsigned
            }
            _ => match physical {
                Type::BOOLEAN => Kind::Boolean,
                Type::INT32 | Type::INT64 => Kind::Signed,
                Type::INT96 => Kind::Int96,
                Type::FLOAT | Type::DOUBLE => Kind::Float,
                Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY => Kind::Binary,
            },
        };
        Ok(Self { kind, width })
    }

    /// Spells the plain values in `source[range]`: any number of them if they have a width, else one, without its
    /// length. Stops at the first bad one.
    #[expect(clippy::redundant_closure, reason = "a closure is inlined into the loop, and a function item is not")]
    pub(super) fn spell<C: Cells>(self, source: &Bytes, range: Range<usize>, cells: &mut C) -> Result<(), BadValue> {
        let plain = &source[range.clone()];
        let (int, long) = (i32::from_le_bytes, i64::from_le_bytes);
        match (self.kind, self.width) {
            (Kind::Boolean, _) => {
                each(plain, cells, |out, [byte]| digits::text(out, if byte == 0 { b"false" } else { b"true" }));
            }
            (Kind::Signed, Some(4)) => each(plain, cells, |out, v| digits::signed(out, int(v).into())),
            (Kind::Signed, _) => each(plain, cells, |out, v| digits::signed(out, long(v))),
            (Kind::Unsigned, Some(4)) => {
                each(plain, cells, |out, v| digits::unsigned(out, u32::from_le_bytes(v).into()))
            }
            (Kind::Unsigned, _) => each(plain, cells, |out, v| digits::unsigned(out, u64::from_le_bytes(v))),
            (Kind::Float, Some(2)) => each(plain, cells, |out, v| digits::float(out, Half::from_le_bytes(v).to_f32())),
            (Kind::Float, Some(4)) => each(plain, cells, |out, v| digits::float(out, f32::from_le_bytes(v))),
            (Kind::Float, _) => each(plain, cells, |out, v| digits::double(out, f64::from_le_bytes(v))),
            (Kind::Decimal(scale), Some(4)) => each(plain, cells, |out, v| digits::decimal(out, int(v).into(), scale)),
            (Kind::Decimal(scale), _) => each(plain, cells, |out, v| digits::decimal(out, long(v).into(), scale)),
            (Kind::Date, _) => each(plain, cells, |out, v| date(out, int(v))),
            (Kind::Time(TimeUnit::MILLIS), _) => {
                each(plain, cells, |out, v| digits::time::<MILLIS>(out, int(v).into()))
            }
            (Kind::Time(TimeUnit::MICROS), _) => each(plain, cells, |out, v| digits::time::<MICROS>(out, long(v))),
            (Kind::Time(TimeUnit::NANOS), _) => each(plain, cells, |out, v| digits::time::<NANOS>(out, long(v))),
            (Kind::Timestamp(TimeUnit::MILLIS), _) => each(plain, cells, |out, v| timestamp::<MILLIS>(out, v)),
            (Kind::Timestamp(TimeUnit::MICROS), _) => each(plain, cells, |out, v| timestamp::<MICROS>(out, v)),
            (Kind::Timestamp(TimeUnit::NANOS), _) => each(plain, cells, |out, v| timestamp::<NANOS>(out, v)),
            (Kind::Int96, _) => each(plain, cells, |out, v| int96(out, v)),
            (Kind::Uuid, _) => each(plain, cells, uuid),
            (Kind::Interval, _) => plain.as_chunks().0.iter().for_each(|value| cells.copy_owned(interval(value))),
            (Kind::DecimalBytes(scale), None) => decimal_bytes(plain, scale, cells)?,
            (Kind::DecimalBytes(scale), Some(width)) => {
                plain.chunks_exact(width).try_for_each(|value| decimal_bytes(value, scale, cells))?;
            }
            (Kind::Text, _) if simdutf8::basic::from_utf8(plain).is_err() => return Err(BadValue::NotUtf8),
            (Kind::Text | Kind::Binary, None) => cells.copy(source, range.start, range.len()),
            (Kind::Text | Kind::Binary, Some(width)) => {
                range.step_by(width).for_each(|start| cells.copy(source, start, width));
            }
        }
        Ok(())
    }
}

/// Kept apart, so that each type's loop has the registers to itself.
#[inline(never)]
fn each<const WIDTH: usize>(plain: &[u8], cells: &mut impl Cells, spell: impl Fn(&mut Window, [u8; WIDTH]) -> usize) {
    for &value in plain.as_chunks().0 {
        cells.spell(
            #[inline(always)]
            |out| spell(out, value),
        );
    }
}

/// DuckDB writes the highest value of a date or a timestamp, and its negative, for the two infinities.
fn infinity(out: &mut Window, negative: bool) -> usize {
    digits::text(out, if negative { b"-infinity" } else { b"infinity" })
}

#[inline(always)]
fn date(out: &mut Window, days: i32) -> usize {
    if days.wrapping_abs() == i32::MAX { infinity(out, days < 0) } else { digits::date(out, days.into()) }
}

#[inline(always)]
fn timestamp<const PER_SECOND: i64>(out: &mut Window, value: [u8; 8]) -> usize {
    let ticks = i64::from_le_bytes(value);
    if ticks.wrapping_abs() == i64::MAX {
        infinity(out, ticks < 0)
    } else {
        digits::timestamp::<PER_SECOND>(out, 0, ticks)
    }
}

/// Nanoseconds, then a Julian day. They are never added up, because 64 bits of nanoseconds end in 2262.
#[inline(always)]
fn int96(out: &mut Window, value: [u8; 12]) -> usize {
    let [nanos @ .., a, b, c, d] = value;
    let days = i64::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_1970;
    digits::timestamp::<NANOS>(out, days, i64::from_le_bytes(nanos))
}

fn uuid(out: &mut Window, value: [u8; 16]) -> usize {
    let mut len = 0;
    for (index, byte) in value.into_iter().enumerate() {
        out[len] = b'-';
        len += usize::from(matches!(index, 4 | 6 | 8 | 10));
        len +=
            digits::text(&mut out[len..], &[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
    len
}

/// Months, days and milliseconds, as in `1 year 2 months 3 days 04:05:06`.
fn interval(value: &[u8; 12]) -> String {
    let [months, days, millis] = std::array::from_fn(|field| u32::from_le_bytes(value.as_chunks().0[field]));
    let mut text = String::new();
    for (count, unit) in [(months / 12, "year"), (months % 12, "month"), (days, "day")] {
        if count > 0 {
            _ = write!(text, "{count} {unit}{} ", if count == 1 { "" } else { "s" });
        }
    }
    if millis == 0 && text.pop().is_some() {
        return text;
    }
    let mut time = [0; size_of::<Window>()];
    let len = digits::time::<MILLIS>(&mut time, millis.into());
    text + &String::from_utf8_lossy(&time[..len])
}

#[inline]
fn decimal_bytes(value: &[u8], scale: usize, cells: &mut impl Cells) -> Result<(), BadValue> {
    // A byte holds more than two digits.
    let (Some(first), ..=MAX_DECIMAL_DIGITS) = (value.first(), 2 * value.len()) else { return Err(BadValue::Decimal) };
    if value.len() <= size_of::<i128>() && scale <= MAX_I128_SCALE {
        let unscaled = match value.first_chunk() {
            Some(whole) => i128::from_be_bytes(*whole),
            None => value[1..].iter().fold(first.cast_signed().into(), |high, &byte| high << 8 | i128::from(byte)),
        };
        cells.spell(|out| digits::decimal(out, unscaled, scale));
        return Ok(());
    }
    let unscaled = BigInt::from_signed_bytes_be(value);
    let (magnitude, sign) = (unscaled.magnitude().to_string(), usize::from(unscaled.sign() == Sign::Minus));
    let mut text = vec![b'-'; magnitude.len() + scale + 3];
    let len = sign + digits::with_point(&mut text[sign..], magnitude.as_bytes(), scale);
    text.truncate(len);
    cells.copy_owned(text);
    Ok(())
}
