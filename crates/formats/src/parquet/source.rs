//! Positioned reads of a Parquet file, for the parquet crate's footer and page readers.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use parquet::column::page::PageReader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::runs::varint;
use super::snappy::Pool;

/// A page of up to this size is believed even if its column claims to be smaller.
const HARMLESS_PAGE_SIZE: usize = 16 << 20;
const HEADER_BUFFER_SIZE: usize = 256;

/// A file that many workers read at once. The crate's own reader for `File` shares one cursor among them.
#[derive(Clone)]
pub(super) struct Source {
    file: Arc<File>,
    size: u64,
    /// The crate allocates whatever a page's header asks for, so headers are checked against this first.
    page_limit: usize,
    largest_page: Arc<AtomicUsize>,
    pool: Pool,
    uses_pool: bool,
}

impl Source {
    pub(super) fn new(file: File) -> io::Result<Self> {
        Ok(Self {
            size: file.metadata()?.len(),
            file: Arc::new(file),
            page_limit: usize::MAX,
            largest_page: Arc::default(),
            pool: Pool::default(),
            uses_pool: false,
        })
    }

    /// The pages of a column chunk, checked against their CRCs and decompressed.
    pub(super) fn pages(&self, chunk: &ColumnChunkMetaData) -> Result<SerializedPageReader<Self>> {
        // The number of rows only matters with a page index.
        SerializedPageReader::new(Arc::new(Self { page_limit: page_limit(chunk), ..self.clone() }), chunk, 0, None)
    }

    /// A source for pages that are dropped as soon as they are decompressed, so that they can share a few buffers.
    pub(super) fn pooled(&self) -> Self {
        Self { uses_pool: true, ..self.clone() }
    }

    /// The decompressed sizes of a chunk's dictionary and of its largest data page, from their headers.
    pub(super) fn page_sizes(&self, chunk: &ColumnChunkMetaData) -> Result<[usize; 2]> {
        let source = Self { largest_page: Arc::default(), ..self.clone() };
        let (mut pages, mut dictionary) = (source.pages(chunk)?, 0);
        while let Some(page) = pages.peek_next_page()? {
            if page.is_dict {
                dictionary = source.largest_page.swap(0, Relaxed);
            }
            pages.skip_next_page()?;
        }
        Ok([dictionary, source.largest_page.load(Relaxed)])
    }
}

/// The most bytes that a page of the chunk may decompress to.
pub(super) fn page_limit(chunk: &ColumnChunkMetaData) -> usize {
    usize::try_from(chunk.uncompressed_size()).unwrap_or(0).max(HARMLESS_PAGE_SIZE)
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Source {
    type T = HeaderReader;

    fn get_read(&self, start: u64) -> Result<HeaderReader> {
        let tail = Tail { source: self.clone(), offset: start };
        Ok(HeaderReader { bytes: BufReader::with_capacity(HEADER_BUFFER_SIZE, tail), checked: false })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF("the data runs past the end of the file".into()));
        }
        if self.uses_pool {
            return self.pool.fill(length, |bytes| Ok(self.file.read_exact_at(bytes, start)?));
        }
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, start)?;
        Ok(bytes.into())
    }
}

/// The file from an offset on.
struct Tail {
    source: Source,
    offset: u64,
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.source.file.read_at(buffer, self.offset.min(self.source.size))?;
        self.offset += read as u64;
        Ok(read)
    }
}

/// Reads a page header. The check waits for the first read, because the crate also opens readers that it never uses.
pub(super) struct HeaderReader {
    bytes: BufReader<Tail>,
    checked: bool,
}

impl Read for HeaderReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !std::mem::replace(&mut self.checked, true)
            && let Some(size) = decompressed_size(self.bytes.fill_buf()?)
        {
            let source = &self.bytes.get_ref().source;
            if size > source.page_limit {
                return Err(io::Error::other("a page claims to be larger than its column"));
            }
            source.largest_page.fetch_max(size, Relaxed);
        }
        self.bytes.read(buffer)
    }
}

/// The second field of a page header in Thrift's compact form, which the crate does not expose.
fn decompressed_size(header: &[u8]) -> Option<usize> {
    const NEXT_FIELD_IS_I32: u8 = 0x15;
    let [NEXT_FIELD_IS_I32, _page_type, NEXT_FIELD_IS_I32, ..] = *header else { return None };
    Some((varint(header, &mut 3)? >> 1) as usize)
}
