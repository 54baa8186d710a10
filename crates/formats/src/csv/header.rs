//! Finds a file's header and delimiter.

use fearless_simd::{Level, dispatch};

use super::fields::{PADDING, any_record};
use super::parser::is_empty_row;
use super::{Dialect, count_lines, is_line_end};
use crate::record::RecordBuilder;
use crate::{Column, Error, ReadOptions, Result, Span};

/// Says whether a line with these fields is the header.
pub(crate) type IsHeader<'a> = &'a (dyn Fn(&[String]) -> bool + Sync);

/// Of those that fit equally well, the first wins.
const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', 1];
/// The header must be among this many lines that are not empty.
pub(super) const MAX_TITLE_LINES: usize = 100;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub(super) struct Header {
    pub(super) dialect: Dialect,
    /// Where the records start.
    pub(super) end: usize,
    /// The header's line, if there is text above it.
    pub(super) below_title: Option<u64>,
}

/// One line, as one delimiter splits it.
struct Line {
    delimiter: u8,
    fields: Vec<String>,
    len: usize,
}

/// Looks in `padded`, which holds a file's first whole lines. Gives `None` if they are all empty.
pub(super) fn find(input: &str, padded: &[u8], options: &ReadOptions<'_>) -> Result<Option<Header>> {
    let text = &padded[..padded.len() - PADDING];
    let delimiters = options.csv.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter.0]);
    let splits = |start: usize| delimiters.iter().rev().filter_map(move |&each| split(&padded[start..], each));
    let text_start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let starts = line_starts(text, text_start, &delimiters);
    let Some(&first) = starts.first() else { return Ok(None) };

    let (start, line, names, end) = if let Some(names) = &options.csv.columns {
        let line = splits(first).max_by_key(|line| (line.fields.len() == names.len(), line.fields.len()));
        let line = line.unwrap_or(Line { delimiter: delimiters[0], fields: Vec::new(), len: 0 });
        if names.len() > 1 && line.fields.iter().map(|field| field.trim()).eq(names) {
            return Err(Error::input(input, "the first line is a header, but --columns is for files that have none"));
        }
        (first, line, names.clone(), first)
    } else {
        let header_at = |&start: &usize| {
            let headers = splits(start).filter(|line| (options.is_header)(&line.fields));
            Some((start, headers.max_by_key(|line| line.fields.len())?))
        };
        let Some((start, line)) = starts.iter().find_map(header_at) else {
            let seen = starts.iter().rev().flat_map(|&start| splits(start)).max_by_key(|line| line.fields.len());
            return Err(Error::input(input, no_header(options.wanted, seen)));
        };
        let (names, end) = (line.fields.clone(), start + line.len);
        (start, line, names, end)
    };
    if std::str::from_utf8(&text[start..end]).is_err() {
        return Err(Error::input(
            input,
            "the header is not UTF-8 text: save the file as UTF-8, or convert it with iconv",
        ));
    }

    let after = &text[start + line.len..];
    let line_end = if after.starts_with(b"\r") && !after.starts_with(b"\r\n") { b'\r' } else { b'\n' };
    let dialect = Dialect {
        input: input.to_owned(),
        delimiter: line.delimiter,
        line_end,
        null: options.csv.null.clone().filter(|null| !null.is_empty()).map(String::into_bytes),
        // In a file of one column, a value may well equal the name.
        header: if names.len() > 1 { text[start..end].to_vec() } else { Vec::new() },
        columns: names.into_iter().map(|name| Column { name, is_float: false }).collect(),
    };
    let below_title = (start != first).then(|| 1 + count_lines(&text[..start], line_end));
    Ok(Some(Header { dialect, end, below_title }))
}

/// Where the first lines that are not empty start. Quotes do not count: a title may have a stray one.
fn line_starts(text: &[u8], from: usize, delimiters: &[u8]) -> Vec<usize> {
    let lines = text[from..].split(|&byte| is_line_end(byte));
    lines
        .scan(from, |next, line| Some((std::mem::replace(next, *next + line.len() + 1), line)))
        .filter(|(_, line)| !delimiters.iter().any(|&delimiter| is_empty_row(line, delimiter)))
        .map(|(start, _)| start)
        .take(MAX_TITLE_LINES)
        .collect()
}

fn split(padded: &[u8], delimiter: u8) -> Option<Line> {
    let mut builder = RecordBuilder::default();
    let len = dispatch!(Level::new(), simd => any_record(simd, padded, delimiter, None, &mut builder)).ok()?;
    let mut spans = vec![Span::default(); builder.columns()];
    let record = builder.finish();
    record.locate(&mut spans);
    let text = |span: Span| String::from_utf8_lossy(&record.values()[span.range().unwrap_or_default()]).into_owned();
    Some(Line { delimiter, fields: spans.into_iter().map(text).collect(), len })
}

fn no_header(wanted: &[String], seen: Option<Line>) -> String {
    let fields = seen.map(|line| line.fields).unwrap_or_default();
    let mut shown: Vec<String> =
        fields.iter().take(50).map(|field| format!("{:?}", field.chars().take(40).collect::<String>())).collect();
    shown.extend((fields.len() > shown.len()).then(|| "...".into()));
    format!(
        "no header names the key's column{} {}; the likeliest line has {}. Check --key, or give --delimiter, or \
         --columns if the file has no header",
        if wanted.len() == 1 { "" } else { "s" },
        wanted.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" and "),
        shown.join(", "),
    )
}
