//! Bytes as text, spelt as HBase's `Bytes.toStringBinary` does.

use std::fmt::{self, Display};

use crate::{Error, Result};

/// Shows printable ASCII as it is, and the backslash and every other byte as `\xNN`.
pub fn escape(bytes: &[u8]) -> impl Display + '_ {
    fmt::from_fn(move |f| {
        let mut text = Vec::with_capacity(bytes.len());
        escape_into(bytes, &mut text);
        f.pad(&String::from_utf8_lossy(&text))
    })
}

/// Appends what [`escape`] shows.
#[inline]
pub fn escape_into(bytes: &[u8], out: &mut Vec<u8>) {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'\\');

    // With no early exit, the compiler checks many bytes at once.
    if bytes.iter().fold(true, |plain, &byte| plain & is_plain(byte)) {
        return out.extend_from_slice(bytes);
    }
    for &byte in bytes {
        if is_plain(byte) {
            out.push(byte);
        } else {
            out.extend([b'\\', b'x', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]);
        }
    }
}

/// Undoes [`escape`]. Hex digits may be of either case, and other characters stand for their UTF-8.
pub fn unescape(text: &str) -> Result<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut pieces = text.as_bytes().split(|&byte| byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        if let [b'x', high, low, rest @ ..] = piece
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            bytes.push((high << 4 | low) as u8);
            bytes.extend_from_slice(rest);
        } else {
            return Err(Error::Invalid(format!(
                r"'{text}' has a backslash that x and two hex digits do not follow; write a backslash itself as \x5C"
            )));
        }
    }
    Ok(bytes)
}
