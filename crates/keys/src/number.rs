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

/// The lower-case ASCII digit for a value below 16.
pub(crate) fn ascii_digit(value: u8) -> u8 {
    b"0123456789abcdef"[usize::from(value & 15)]
}

/// How many hex digits `value` needs.
pub(crate) fn hex_width(value: u64) -> usize {
    (value | 1).ilog2() as usize / 4 + 1
}

/// Appends the last `width` digits of `value`, zero-padded.
pub(crate) fn push_digits<const RADIX: u64>(key: &mut Vec<u8>, mut value: u64, width: usize) {
    let start = key.len();
    key.resize(start + width, 0);
    for digit in key[start..].iter_mut().rev() {
        *digit = ascii_digit((value % RADIX) as u8);
        value /= RADIX;
    }
}
