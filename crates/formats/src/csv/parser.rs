//! Turns a chunk of text into records.

use fearless_simd::{Level, Simd, dispatch};

use super::fields::{PADDING, SPARE_STARTS, any_record, plain_line};
use super::{BYTE_ORDER_MARK, Chunk, Dialect, Text, count_lines, is_line_end};
use crate::record::RecordBuilder;
use crate::{BadRecord, Error, Place, Record, Refusal};

/// One worker's buffers.
#[derive(Default)]
pub(crate) struct Parser {
    /// The text of the chunk to parse.
    pub(crate) text: Text,
    starts: Vec<u32>,
    builder: RecordBuilder,
}

impl Parser {
    /// Gives `take` each record of the chunk, and stops at the first bad one. Empty rows are not records.
    pub(crate) fn parse<E: From<Error>>(
        &mut self,
        chunk: &Chunk,
        mut take: impl FnMut(Record<'_>) -> Result<(), Refusal<E>>,
    ) -> Result<(), E> {
        let dialect = &*chunk.dialect;
        self.starts.resize(dialect.columns.len() + SPARE_STARTS, 0);
        dispatch!(Level::new(), simd => self.records(simd, dialect, &mut take)).map_err(|(at, refusal)| {
            let line = chunk.first_line + count_lines(&self.text.bytes()[..at], dialect.line_end);
            refusal.locate(&dialect.input, Place::Line(line), &dialect.columns)
        })
    }

    /// An error comes with the offset of its record.
    #[inline(always)]
    fn records<S: Simd, E>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        take: &mut impl FnMut(Record<'_>) -> Result<(), Refusal<E>>,
    ) -> Result<(), (usize, Refusal<E>)> {
        let padded = self.text.padded();
        let (text, columns) = (&padded[..padded.len() - PADDING], dialect.columns.len());
        let valid = simdutf8::compat::from_utf8(text).map_or_else(|error| error.valid_up_to(), str::len);
        let mut at = 0;
        while at < text.len() {
            if is_line_end(text[at]) {
                at += 1;
                continue;
            }
            let bad = move |bad| (at, Refusal::Bad(bad));
            let rest = &padded[at..];
            let plain = match dialect.null {
                None if !dialect.syntax.is_spaced => plain_line(simd, rest, dialect.syntax, columns, &mut self.starts),
                _ => None,
            };
            let spaced =
                plain.and_then(|len| Some((self.builder.spaced(&rest[..len], &self.starts[..=columns])?, len)));
            let (record, len, fields) = match spaced {
                Some((record, len)) => (record, len, columns),
                None => {
                    let len = any_record(simd, rest, dialect.syntax, dialect.null.as_deref(), &mut self.builder);
                    let fields = self.builder.columns();
                    (self.builder.finish(), len.map_err(bad)?, fields)
                }
            };
            if !is_empty_row(&rest[..len], dialect.syntax.delimiter) {
                if at + len > valid {
                    return Err(bad(not_utf8(record, fields)));
                }
                if fields != columns {
                    return Err(bad(wrong_count(fields, dialect)));
                }
                if dialect.doubts_quotes && plain.is_none() && has_swallowed_lines(&rest[..len], dialect) {
                    let cause = "a quoted field holds what look like further records: give --quoting off if quotes are \
                                 just text, or --quoting on if this is meant";
                    return Err(bad(BadRecord { column: None, cause: cause.into() }));
                }
                if rest[..len].strip_prefix(BYTE_ORDER_MARK).unwrap_or(&rest[..len]) == dialect.header {
                    let cause = "this line repeats the header: remove it, or give joined files one by one".into();
                    return Err(bad(BadRecord { column: None, cause }));
                }
                take(record).map_err(|refusal| (at, refusal))?;
            }
            at += len + 1;
        }
        Ok(())
    }
}

/// Spreadsheets save an empty row as its delimiters, and DOS ends a file with Ctrl-Z.
#[inline]
pub(super) fn is_empty_row(line: &[u8], delimiter: u8) -> bool {
    let could_be = |byte: &u8| *byte == delimiter || b" \t\"\x1A".contains(byte);
    line.iter().all(could_be)
        && line.split(|&byte| byte == delimiter).all(|field| matches!(field.trim_ascii(), b"" | b"\"\"" | b"\x1A"))
}

/// Whether a record has several lines, and each would be a whole record if quotes were text.
fn has_swallowed_lines(record: &[u8], dialect: &Dialect) -> bool {
    let delimiters = |line: &[u8]| memchr::memchr_iter(dialect.syntax.delimiter, line).count();
    let mut lines = record.split(|&byte| is_line_end(byte)).filter(|line| !line.is_empty());
    memchr::memchr2(b'\n', b'\r', record).is_some() && lines.all(|line| delimiters(line) + 1 == dialect.columns.len())
}

#[cold]
fn not_utf8(record: Record<'_>, fields: usize) -> BadRecord {
    let fault = (0..fields).find_map(|column| {
        let value = record.get(column)?;
        Some((column, value[std::str::from_utf8(value).err()?.valid_up_to()]))
    });
    let byte = fault.map_or_else(|| "a byte".into(), |(_, byte)| format!("byte 0x{byte:02X}"));
    BadRecord {
        column: fault.map(|(column, _)| column),
        cause: format!("{byte} is not UTF-8 text: save the file as UTF-8, or convert it with iconv"),
    }
}

#[cold]
fn wrong_count(fields: usize, dialect: &Dialect) -> BadRecord {
    let columns = dialect.columns.len();
    let fix = if fields < columns {
        "add the missing ones, and quote any value that holds a line break".into()
    } else {
        format!("quote any value that holds {:?}", char::from(dialect.syntax.delimiter))
    };
    let plural = if fields == 1 { "" } else { "s" };
    BadRecord {
        column: Some(fields.min(columns)),
        cause: format!("the record has {fields} field{plural}, not {columns}: {fix}"),
    }
}
