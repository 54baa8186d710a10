//! Strings and numbers.

use std::fmt::Write;

use super::{Cursor, Kind, Parsed, SyntaxError};

impl Cursor<'_> {
    /// Reads a string, from its opening quote.
    pub(super) fn string(&mut self) -> Parsed<Vec<u8>> {
        let (opening, quote, mut bytes) = (self.here(), self.next(), Vec::new());
        let is_double = quote == Some('"');
        loop {
            let start = self.at;
            match self.next() {
                None => return Err(SyntaxError::unfinished(opening, "this string has no closing quote")),
                c if c == quote => return Ok(bytes),
                Some('\\') if is_double => self.escape(start, &mut bytes)?,
                Some('\\') if self.eat("'") => bytes.push(b'\''),
                Some('\\') if self.eat("\\") => bytes.push(b'\\'),
                Some('#') if is_double && self.is_at_interpolation() => {
                    let cause = "interpolation with #{}, #$ or #@ is not supported: write \\# for the character itself";
                    return Err(SyntaxError::new(start..self.at + 1, cause));
                }
                Some(c) => push(&mut bytes, c),
            }
        }
    }

    fn is_at_interpolation(&self) -> bool {
        let variable = self.rest().strip_prefix(['$', '@']);
        self.peek() == Some('{')
            || variable.is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
    }

    /// Reads what follows a backslash between double quotes.
    fn escape(&mut self, start: usize, bytes: &mut Vec<u8>) -> Parsed<()> {
        if let Some((code, _)) = self.digits(8, 3) {
            bytes.push(code as u8);
            return Ok(());
        }
        let letter = self.next();
        let refuse = |end: usize, cause: &str| SyntaxError::new(start..end, cause);
        match letter {
            None | Some('\n') => {}
            Some('x') => {
                let (code, _) =
                    self.digits(16, 2).ok_or_else(|| refuse(self.at, r"\x needs hex digits, as in \x0A"))?;
                bytes.push(code as u8);
            }
            Some('u') => {
                self.unicode(bytes).ok_or_else(|| refuse(self.at, r"write a character as \u00E9 or \u{E9}"))?
            }
            Some('c' | 'C' | 'M') => return Err(refuse(self.at, r"\c, \C- and \M- are not supported: write \xNN")),
            Some(c) => match "abtnvfres".find(c) {
                Some(place) => bytes.push(b"\x07\x08\t\n\x0B\x0C\r\x1B "[place]),
                None => push(bytes, c),
            },
        }
        Ok(())
    }

    fn unicode(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if !self.eat("{") {
            let (code, _) = self.digits(16, 4).filter(|(_, count)| *count == 4)?;
            return char::from_u32(code).map(|c| push(bytes, c));
        }
        while !self.eat("}") {
            if !self.eat(" ") {
                push(bytes, char::from_u32(self.digits(16, 6)?.0)?);
            }
        }
        Some(())
    }

    /// The value of the next digits, and how many there were.
    fn digits(&mut self, radix: u32, most: usize) -> Option<(u32, usize)> {
        let count = self.rest().chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let value = u32::from_str_radix(&self.rest()[..count], radix).ok()?;
        self.at += count;
        Some((value, count))
    }

    /// Reads a number, from its first digit.
    pub(super) fn number(&mut self) -> Parsed<Kind> {
        let start = self.at;
        self.word();
        let is_hex = self.text[start..self.at].contains(['x', 'X']);
        let digit_after = |rest: &str, signs: &[char]| {
            rest.strip_prefix(signs).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        if digit_after(self.rest(), &['.']) {
            self.next();
            self.word();
        }
        if !is_hex && self.text[..self.at].ends_with(['e', 'E']) && digit_after(self.rest(), &['+', '-']) {
            self.next();
            self.word();
        }
        let written = &self.text[start..self.at];
        let text = written.replace('_', "").to_ascii_lowercase();
        let integer = |digits: &str, radix| i128::from_str_radix(digits, radix).ok().map(Kind::Integer);
        let number = match text.split_at_checked(2) {
            _ if written.ends_with('_') || written.contains("__") => None,
            Some(("0x", digits)) => integer(digits, 16),
            Some(("0o", digits)) => integer(digits, 8),
            Some(("0b", digits)) => integer(digits, 2),
            _ if text.contains(['.', 'e']) => text.parse().ok().filter(|n: &f64| n.is_finite()).map(Kind::Float),
            _ if text.starts_with('0') => integer(&text, 8),
            _ => integer(&text, 10),
        };
        let why = if text.starts_with('0') { " (a leading 0 means octal)" } else { "" };
        number
            .ok_or_else(|| SyntaxError::new(start..self.at, format!("this is not a number{why}: text goes in quotes")))
    }
}

fn push(bytes: &mut Vec<u8>, c: char) {
    bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

/// A string literal that reads back as `text`, and has no control characters.
pub fn quoted(text: &str) -> String {
    if !text.contains(char::is_control) {
        return format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    }
    let mut literal = String::from('"');
    for c in text.chars() {
        let _ = match c {
            '"' | '\\' | '#' => write!(literal, "\\{c}"),
            c if c.is_control() => write!(literal, "\\u{:04X}", u32::from(c)),
            c => write!(literal, "{c}"),
        };
    }
    literal + "\""
}
