//! Prints rows.

use std::io::Write;

use hbulk_engine::Row;
use hbulk_hfile::{Cell, escape, escape_into};

/// Output is written in pieces of this size.
pub const FLUSH_SIZE: usize = 256 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people: a row's key, then one line for each cell
    #[default]
    Table,
    /// One JSON object for each row
    Jsonl,
    /// A header, then one record for each row
    Csv,
    /// Exact: row, column, timestamp, type and value of each cell, escaped as HBase does
    Cells,
}

/// A family and a qualifier.
pub type ColumnName = (Vec<u8>, Vec<u8>);

/// A [`Format`] with what it needs to know.
pub enum Printer {
    Table { with_history: bool },
    Jsonl,
    Csv(Box<CsvPrinter>),
    Cells,
}

impl Printer {
    pub fn header(&self, out: &mut Vec<u8>) {
        if let Self::Csv(csv) = self {
            csv.header(out);
        }
    }

    pub fn row(&self, row: &Row, out: &mut Vec<u8>) {
        match self {
            Self::Table { with_history } => write_table(row, *with_history, out),
            Self::Jsonl => write_json(row, out),
            Self::Csv(csv) => csv.row(row, out),
            Self::Cells => row.cells().for_each(|cell| write_cell(&cell, out)),
        }
    }
}

pub fn write_cell(cell: &Cell<'_>, out: &mut Vec<u8>) {
    for (bytes, after) in [(cell.row, b'\t'), (cell.family, b':'), (cell.qualifier, b'\t')] {
        escape_into(bytes, out);
        out.push(after);
    }
    for text in [itoa::Buffer::new().format(cell.timestamp), cell.kind.name()] {
        out.extend_from_slice(text.as_bytes());
        out.push(b'\t');
    }
    escape_into(cell.value, out);
    out.push(b'\n');
}

fn write_table(row: &Row, with_history: bool, out: &mut Vec<u8>) {
    let width = row.cells().map(|cell| cell.family.len() + cell.qualifier.len()).max().unwrap_or(0).min(40) + 3;
    write_readable(row.key(), out);
    for cell in row.cells() {
        out.extend_from_slice(b"\n  ");
        let start = out.len();
        write_readable(cell.family, out);
        out.push(b':');
        write_readable(cell.qualifier, out);
        let characters = out[start..].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        out.resize(out.len() + width.saturating_sub(characters).max(2), b' ');
        if with_history {
            let _ = write!(out, "{}  {}  ", cell.timestamp, cell.kind);
        }
        write_readable(cell.value, out);
    }
    out.push(b'\n');
}

/// Text as it is, unless it is binary or could steer a terminal.
fn write_readable(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.is_ascii()
        || !std::str::from_utf8(bytes).is_ok_and(|text| !text.contains(|c: char| c.is_control() || c == '\\'))
    {
        escape_into(bytes, out);
    } else {
        out.extend_from_slice(bytes);
    }
}

fn write_json(row: &Row, out: &mut Vec<u8>) {
    out.extend_from_slice(br#"{"key": ""#);
    write_json_text(row.key(), out);
    out.extend_from_slice(br#"", "cells": {"#);
    for (at, cell) in row.cells().enumerate() {
        out.extend_from_slice(if at == 0 { br#"""# } else { br#", ""# });
        write_json_text(cell.family, out);
        out.push(b':');
        write_json_text(cell.qualifier, out);
        out.extend_from_slice(br#"": ""#);
        write_json_text(cell.value, out);
        out.push(b'"');
    }
    out.extend_from_slice(b"}}\n");
}

/// The inside of a JSON string. Bytes that are not text are first escaped as HBase does.
fn write_json_text(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.iter().all(|byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\')) {
        return out.extend_from_slice(bytes);
    }
    let start = out.len();
    let _ = match std::str::from_utf8(bytes) {
        Ok(text) => serde_json::to_writer(&mut *out, text),
        Err(_) => serde_json::to_writer(&mut *out, &escape(bytes).to_string()),
    };
    out.pop();
    out.remove(start);
}

/// Writes null as an empty field and an empty value as `""`, as an import reads them.
pub struct CsvPrinter {
    /// In the order of a row's cells.
    columns: Vec<ColumnName>,
    rules: csv_core::Writer,
}

impl CsvPrinter {
    pub fn new(columns: Vec<ColumnName>) -> Box<Self> {
        Box::new(Self { columns, rules: csv_core::Writer::new() })
    }

    fn header(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"key");
        for (family, qualifier) in &self.columns {
            out.push(b',');
            self.field(&[family, &b":"[..], qualifier].concat(), out);
        }
        out.push(b'\n');
    }

    fn row(&self, row: &Row, out: &mut Vec<u8>) {
        self.field(row.key(), out);
        let mut cells = row.cells().peekable();
        for (family, qualifier) in &self.columns {
            out.push(b',');
            if let Some(cell) = cells.next_if(|cell| cell.qualifier == qualifier && cell.family == family) {
                self.field(cell.value, out);
            }
        }
        out.push(b'\n');
    }

    fn field(&self, value: &[u8], out: &mut Vec<u8>) {
        if !value.is_empty() && !self.rules.should_quote(value) {
            return out.extend_from_slice(value);
        }
        out.push(b'"');
        let start = out.len();
        out.resize(start + 2 * value.len(), 0);
        let (_, _, written) = csv_core::quote(value, &mut out[start..], b'"', b'\\', true);
        out.truncate(start + written);
        out.push(b'"');
    }
}
