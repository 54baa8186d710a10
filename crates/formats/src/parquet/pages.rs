//! The pages of a column chunk: decompressed, and checked wherever the parquet crate would allocate on trust.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::runs::varint;
use super::snappy::{self, Pool};
use super::source::{Source, page_limit};
use super::values::split_byte_array;

pub(super) struct Pages {
    reader: SerializedPageReader<Source>,
    column: ColumnDescPtr,
    /// The pool and the size limit for pages that `reader` leaves compressed.
    snappy: Option<(Pool, usize)>,
}

impl Pages {
    /// Data pages may be put in buffers from `pool`.
    pub(super) fn new(source: &Source, chunk: &ColumnChunkMetaData, pool: &Pool) -> Result<Self> {
        let column = chunk.column_descr_ptr();
        if chunk.compression() != Compression::SNAPPY {
            return Ok(Self { reader: source.pages(chunk)?, column, snappy: None });
        }
        let as_stored = chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
        Ok(Self { reader: source.pooled().pages(&as_stored)?, column, snappy: Some((pool.clone(), page_limit(chunk))) })
    }

    fn prepare(&self, mut page: Page) -> Result<Page> {
        if let Some((pool, limit)) = &self.snappy {
            page = snappy::decompress(page, pool, *limit)?;
        }
        let count = u64::from(page.num_values());
        let delta_headers = match page.encoding() {
            Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
            Encoding::DELTA_BYTE_ARRAY => 2,
            _ => 0,
        };
        let plausible = if page.is_dictionary_page() {
            count <= page.buffer().len() as u64
        } else {
            let (values, mut at) = (split_levels(&page, &self.column)?.1, 0);
            values.is_empty() || (0..delta_headers).all(|_| skip_deltas(&values, &mut at, count).is_some())
        };
        if plausible { Ok(page) } else { Err(ParquetError::General("a page claims more values than it has".into())) }
    }
}

/// Splits a data page into its definition levels, if the column has them, and its values.
pub(super) fn split_levels(page: &Page, column: &ColumnDescriptor) -> Result<(Option<Bytes>, Bytes)> {
    let short = || ParquetError::General("a page ends within its levels".into());
    let mut bytes = page.buffer().clone();
    let mut split = |max_level: i16, encoding, len: Option<u32>| match (len, encoding) {
        (Some(len), _) if len as usize > bytes.len() => Err(short()),
        (Some(len), _) => Ok(Some(bytes.split_to(len as usize)).filter(|_| max_level > 0)),
        _ if max_level == 0 => Ok(None),
        (None, Encoding::RLE) => split_byte_array(&mut bytes).map(Some).map_err(|_| short()),
        _ => Err(ParquetError::General(format!("its levels are encoded as {encoding}, which is not supported"))),
    };
    let [repetition, definition] = match *page {
        Page::DataPage { rep_level_encoding, def_level_encoding, .. } => {
            [(rep_level_encoding, None), (def_level_encoding, None)]
        }
        Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
            [rep_levels_byte_len, def_levels_byte_len].map(|len| (Encoding::RLE, Some(len)))
        }
        Page::DictionaryPage { .. } => return Ok((None, page.buffer().clone())),
    };
    split(column.max_rep_level(), repetition.0, repetition.1)?;
    Ok((split(column.max_def_level(), definition.0, definition.1)?, bytes))
}

/// Steps past a run of delta-encoded numbers, unless it claims to have more than `most`.
fn skip_deltas(bytes: &[u8], at: &mut usize, most: u64) -> Option<()> {
    let mut field = || u32::try_from(varint(bytes, at)?).ok().map(|field| field as usize);
    let (block_size, miniblocks, count) = (field()?, field()?, field().filter(|&count| count as u64 <= most)?);
    let per_miniblock = block_size.checked_div(miniblocks)?;
    let _first_value = varint(bytes, at)?;
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _min_delta = varint(bytes, at)?;
        let widths = bytes.get(*at..*at + miniblocks)?;
        *at += miniblocks;
        for &width in widths {
            *at += if left > 0 { usize::from(width) * per_miniblock / 8 } else { 0 };
            left = left.saturating_sub(per_miniblock);
        }
    }
    Some(())
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.reader.get_next_page()?.map(|page| self.prepare(page)).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.reader.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.reader.skip_next_page()
    }

    fn supports_deferred_dictionary(&self) -> bool {
        self.reader.supports_deferred_dictionary()
    }

    fn take_deferred_dictionary(&mut self) -> Result<Option<Page>> {
        self.reader.take_deferred_dictionary()?.map(|page| self.prepare(page)).transpose()
    }
}
