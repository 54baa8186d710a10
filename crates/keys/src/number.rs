//! Whole numbers in keys. Only the plain spelling is taken, because `042` and `42` are two values.

use crate::KeyCause;

/// Splits a plainly spelt whole number into whether it is negative, and its digits.
fn sign_and_digits(text: &[u8]) -> Result<(bool, &[u8]), KeyCause> {
    let (sign, digits) = match text {
        [sign @ (b'-' | b'+'), digits @ ..] => (Some(*sign), digits),
        _ => (None, text),
    };
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return Err(KeyCause::NotANumber);
    }
    if sign == Some(b'+') || (digits[0] == b'0' && text.len() > 1) {
        return Err(KeyCause::NotPlainNumber);
    }
    Ok((sign.is_some(), digits))
}

/// The digits of a number that is not negative.
pub(crate) fn natural_digits(text: &[u8]) -> Result<&[u8], KeyCause> {
    match sign_and_digits(text)? {
        (true, _) => Err(KeyCause::Negative),
        (false, digits) => Ok(digits),
    }
}

fn magnitude(digits: &[u8]) -> Result<u64, KeyCause> {
    let value = digits.iter().try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0')));
    value.ok_or(KeyCause::OutOfRange)
}

pub(crate) fn parse_u64(text: &[u8]) -> Result<u64, KeyCause> {
    magnitude(natural_digits(text)?)
}

pub(crate) fn parse_i64(text: &[u8]) -> Result<i64, KeyCause> {
    let (negative, digits) = sign_and_digits(text)?;
    let magnitude = i128::from(magnitude(digits)?);
    i64::try_from(if negative { -magnitude } else { magnitude }).map_err(|_| KeyCause::OutOfRange)
}

/// How many hex digits `value` needs.
pub(crate) fn hex_width(value: u64) -> usize {
    (value | 1).ilog2() as usize / 4 + 1
}

/// Spreads the nibbles to one a byte, and turns all into digits at once.
#[inline]
pub(crate) fn eight_hex_digits(value: u32) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut nibbles = u64::from(value);
    nibbles = (nibbles | nibbles << 16) & 0x0000_FFFF_0000_FFFF;
    nibbles = (nibbles | nibbles << 8) & 0x00FF_00FF_00FF_00FF;
    nibbles = (nibbles | nibbles << 4) & (0x0F * ONES);
    let letters = (nibbles + 6 * ONES) >> 4 & ONES;
    (nibbles + u64::from(b'0') * ONES + letters * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}

/// Appends the last `width` hex digits of `value`, zero-padded.
#[inline]
pub(crate) fn push_hex(key: &mut Vec<u8>, value: u64, width: usize) {
    let digits = [eight_hex_digits((value >> 32) as u32), eight_hex_digits(value as u32)];
    let digits = digits.as_flattened();
    key.resize(key.len() + width.saturating_sub(digits.len()), b'0');
    key.extend_from_slice(&digits[digits.len().saturating_sub(width)..]);
}

/// Appends `digits`, zero-padded to `width`.
#[inline]
pub(crate) fn push_padded(key: &mut Vec<u8>, digits: &[u8], width: usize) -> Result<(), KeyCause> {
    let zeros = width.checked_sub(digits.len()).ok_or(KeyCause::TooWide { digits: width })?;
    key.resize(key.len() + zeros, b'0');
    key.extend_from_slice(digits);
    Ok(())
}
