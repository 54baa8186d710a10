//! Splits one record into its fields.

use fearless_simd::{prelude::*, u8x32, u8x64};

use super::is_line_end;
use crate::BadRecord;
use crate::record::RecordBuilder;

/// The line ends that must follow the text, so that a vector can be loaded at any of its bytes and a search stops.
pub(super) const PADDING: usize = 64;

/// The slots that [`plain_line`] may write past the last field.
pub(super) const SPARE_STARTS: usize = 80;

#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quote: u8,
    /// Whether a space after a delimiter belongs to it.
    pub(super) is_spaced: bool,
}

/// Finds the fields of the line at the start of `padded`, if it has no quote and exactly `columns` fields.
///
/// Gives the line's length. Field `i` then starts at `starts[i]`, and `starts[columns]` is one past the line's end.
#[inline(always)]
pub(super) fn plain_line<S: Simd>(
    simd: S,
    padded: &[u8],
    Syntax { delimiter, quote, .. }: Syntax,
    columns: usize,
    starts: &mut [u32],
) -> Option<usize> {
    let (mut at, mut fields) = (0, 1);
    while fields <= columns {
        let bytes = u8x64::from_slice(simd, &padded[at..at + 64]);
        let stops = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r') | bytes.simd_eq(quote)).to_bitmask();
        let mut delimiters = bytes.simd_eq(delimiter).to_bitmask() & stops.wrapping_sub(1) & !stops;
        let found = delimiters.count_ones() as usize;
        // Twelve at a time, needed or not: a loop that ran once for each would be mispredicted at every end.
        for slots in starts[fields..].as_chunks_mut::<12>().0 {
            for slot in slots {
                *slot = (at as u32 + 1) + delimiters.trailing_zeros();
                delimiters &= delimiters.wrapping_sub(1);
            }
            if delimiters == 0 {
                break;
            }
        }
        fields += found;
        if stops != 0 {
            let len = at + stops.trailing_zeros() as usize;
            starts[columns] = len as u32 + 1;
            return (fields == columns && padded[len] != quote).then_some(len);
        }
        at += 64;
    }
    None
}

/// Reads any record from the start of `padded` into `builder`, and gives its length without the line end.
#[inline(always)]
pub(super) fn any_record<S: Simd>(
    simd: S,
    padded: &[u8],
    Syntax { delimiter, quote, is_spaced }: Syntax,
    null: Option<&[u8]>,
    builder: &mut RecordBuilder,
) -> Result<usize, BadRecord> {
    let bad = |builder: &RecordBuilder, cause: &str| BadRecord { column: Some(builder.columns()), cause: cause.into() };
    let mut at = 0;
    builder.clear();
    loop {
        if padded[at] == quote {
            // Each turn starts at the opening quote, or at the second of a doubled one, which is kept.
            let mut from = at + 1;
            while padded[at] == quote {
                let Some(closing) = find(simd, padded, at + 1, [quote; 3]) else {
                    return Err(bad(
                        builder,
                        "the quote that opens this field is never closed; if quotes are just text, give --quoting off",
                    ));
                };
                builder.extend(padded, from..closing);
                (from, at) = (closing + 1, closing + 1);
            }
            if padded[at] != delimiter && !is_line_end(padded[at]) {
                let cause = "text follows the closing quote of this field: either its opening quote is never closed, \
                             or a quote inside it must be doubled (\"\"); if quotes are just text, give --quoting off";
                return Err(bad(builder, cause));
            }
            builder.end_value();
        } else {
            let end = find(simd, padded, at, [delimiter, b'\n', b'\r']).unwrap_or(padded.len() - PADDING);
            let is_null = end == at || null == Some(&padded[at..end]);
            builder.push(padded, (!is_null).then_some(at..end));
            at = end;
        }
        if padded[at] != delimiter {
            return Ok(at);
        }
        at += 1 + usize::from(is_spaced && padded[at + 1] == b' ');
    }
}

/// Inlined, unlike `memchr3`, since most fields end within the first vector.
#[inline(always)]
fn find<S: Simd>(simd: S, padded: &[u8], mut at: usize, [a, b, c]: [u8; 3]) -> Option<usize> {
    loop {
        let bytes = u8x32::from_slice(simd, padded.get(at..at + 32)?);
        let found = (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c)).to_bitmask();
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += 32;
    }
}
