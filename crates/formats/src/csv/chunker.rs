//! Cuts a stream of text into chunks of whole records, without parsing them.

use std::io::{self, Read};
use std::sync::Arc;

use memchr::{memchr, memrchr, memrchr2};

use super::fields::{PADDING, Syntax};
use super::{CsvOptions, Dialect, MAX_RECORD_SIZE, Wanted, count_lines, header, is_line_end};
use crate::{BadRecord, Column, Error, Place, Result};

/// The header must lie within this many bytes.
const HEADER_WINDOW: usize = 1 << 20;

/// A buffer of text that is zeroed only when it grows.
#[derive(Default)]
pub(crate) struct Text {
    buffer: Vec<u8>,
    len: usize,
}

impl Text {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    /// The text and the line ends that the parser needs after it.
    pub(super) fn padded(&mut self) -> &[u8] {
        self.room(PADDING).fill(b'\n');
        &self.buffer[..self.len + PADDING]
    }

    fn room(&mut self, size: usize) -> &mut [u8] {
        if self.buffer.len() < self.len + size {
            self.buffer.resize(self.len + size, 0);
        }
        &mut self.buffer[self.len..self.len + size]
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.room(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Reads until the text is `len` long, and says whether the source ended first.
    fn fill(&mut self, source: &mut dyn Read, len: usize) -> io::Result<bool> {
        while self.len < len {
            // No more than doubling, so that a small file zeroes little memory.
            let step = (len - self.len).min(self.buffer.len().max(16 << 10));
            match source.read(self.room(step)) {
                Ok(0) => return Ok(true),
                Ok(read) => self.len += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

/// What a worker must know of the whole records that were put in its [`Text`].
pub(crate) struct Chunk {
    pub(super) dialect: Arc<Dialect>,
    pub(super) first_line: u64,
}

/// Reads one file from start to end.
pub(crate) struct Chunker {
    source: Box<dyn Read + Send>,
    dialect: Arc<Dialect>,
    header_below_title: Option<u64>,
    chunk_size: usize,
    /// The start of the record that the last read cut short.
    carried: Vec<u8>,
    line: u64,
    ended: bool,
}

impl Chunker {
    /// Reads the header. Gives `None` for a file that holds nothing.
    pub(crate) fn open(
        name: &str,
        mut source: Box<dyn Read + Send>,
        options: &CsvOptions,
        wanted: Wanted<'_>,
    ) -> Result<Option<Self>> {
        let mut start = Text::default();
        let ended = start.fill(&mut source, HEADER_WINDOW).map_err(Error::io(name))?;
        let mut bytes = start.bytes().to_vec();
        if !ended {
            // With no whole line, only the names that --columns gives can serve.
            let whole_lines = memrchr2(b'\n', b'\r', &bytes);
            start.len = whole_lines.map_or(if options.columns.is_some() { start.len } else { 0 }, |at| at + 1);
        }
        let Some(header) = header::find(name, start.padded(), options, wanted)? else {
            return if ended { Ok(None) } else { Err(Error::input(name, "there is no header in the first MiB")) };
        };
        let line = 1 + count_lines(&bytes[..header.end], header.dialect.line_end);
        bytes.drain(..header.end);
        let rest: Box<dyn Read + Send> = if ended { Box::new(io::empty()) } else { source };
        Ok(Some(Self {
            source: Box::new(io::Cursor::new(bytes).chain(rest)),
            dialect: Arc::new(header.dialect),
            header_below_title: header.below_title,
            chunk_size: options.chunk_size.max(1),
            carried: Vec::new(),
            line,
            ended: false,
        }))
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.dialect.columns
    }

    /// The header's line, if there is text above it.
    pub(crate) fn header_below_title(&self) -> Option<u64> {
        self.header_below_title
    }

    /// Puts the next records in `text`. The first chunk comes even if it is empty.
    pub(crate) fn next(&mut self, text: &mut Text) -> Result<Option<Chunk>> {
        if self.ended {
            return Ok(None);
        }
        text.len = 0;
        text.extend(&self.carried);
        let end = loop {
            let len = (text.len + self.chunk_size.max(text.len / 2)).min(MAX_RECORD_SIZE + 1);
            self.ended = text.fill(&mut self.source, len).map_err(Error::io(&self.dialect.input))?;
            if self.ended {
                break text.len;
            }
            match last_record_end(text.bytes(), self.dialect.syntax) {
                Some(end) => break end,
                None if text.len > MAX_RECORD_SIZE => return Err(self.too_long()),
                None => {}
            }
        };
        self.carried.clear();
        self.carried.extend_from_slice(&text.bytes()[end..]);
        text.len = end;
        let first_line = self.line;
        self.line += count_lines(text.bytes(), self.dialect.line_end);
        Ok(Some(Chunk { dialect: Arc::clone(&self.dialect), first_line }))
    }

    fn too_long(&self) -> Error {
        let cause = format!("the record is longer than {} MiB: is a quote never closed?", MAX_RECORD_SIZE >> 20);
        Error::record(&self.dialect.input, Place::Line(self.line), &[], BadRecord { column: None, cause })
    }
}

/// The offset after the last line end that is outside quotes. `text` starts at a record.
///
/// This is exact, and as a rule looks at the last record or two only.
fn last_record_end(text: &[u8], Syntax { delimiter, quote, is_spaced }: Syntax) -> Option<usize> {
    let starts_field = |at: usize| {
        at == 0
            || text[at - 1] == delimiter
            || is_line_end(text[at - 1])
            || is_spaced && text[..at].ends_with(&[delimiter, b' '])
    };
    let mut end = text.len();
    loop {
        end = memrchr2(b'\n', b'\r', &text[..end])? + 1;
        // An odd run of quotes in the middle of a field either closes it or is stray. Either way, what follows is
        // outside quotes, whatever came before.
        let (mut before, mut first_quote) = (end, end);
        let outside = loop {
            let Some(last) = memrchr(quote, &text[..before]) else { break 0 };
            before = last - text[..last].iter().rev().take_while(|&&byte| byte == quote).count();
            if (last - before) % 2 == 0 && !starts_field(before) {
                break last + 1;
            }
            first_quote = before;
        };
        // From there on, follow the quotes as the parser will.
        let mut found = memrchr2(b'\n', b'\r', &text[outside..first_quote]).map(|at| outside + at + 1);
        let (mut at, mut quoted) = (first_quote, false);
        while at < end {
            let next = memchr(quote, &text[at..end]).map_or(end, |ahead| at + ahead);
            if !quoted {
                found = memrchr2(b'\n', b'\r', &text[at..next]).map(|ahead| at + ahead + 1).or(found);
            }
            let run = text[next..end].iter().take_while(|&&byte| byte == quote).count();
            quoted ^= run % 2 == 1;
            at = next + run;
        }
        if found.is_some() {
            return found;
        }
        end = outside;
    }
}
