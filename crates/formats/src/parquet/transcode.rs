//! Turns the rarer encodings (delta, byte stream split and others) into plain values, with the parquet crate.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Encoding, Repetition, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    AsBytes, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
};
use parquet::errors::ParquetError;
use parquet::schema::types::{ColumnDescriptor, Type};

use super::fault::{Fault, contain};
use super::spelling::Spelling;

/// Reads one page's values.
pub(super) struct Transcoder(Box<dyn FnMut(usize) -> Result<Bytes, Fault>>);

impl Transcoder {
    /// `page` holds `count` values, and no levels.
    pub(super) fn new(
        column: &ColumnDescriptor,
        spelling: Spelling,
        encoding: Encoding,
        page: Bytes,
        count: usize,
    ) -> Result<Self, Fault> {
        let page = Page::DataPage {
            buf: page,
            num_values: count as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        // DuckDB takes the deltas of 32-bit numbers in 64 bits, which the crate refuses. Reading them in 64 bits and
        // keeping the low half is right for every writer.
        let (physical, width) = match column.physical_type() {
            Physical::INT32 if encoding == Encoding::DELTA_BINARY_PACKED => (Physical::INT64, Some(size_of::<i32>())),
            physical => (physical, spelling.width),
        };
        let required = Type::primitive_type_builder(column.name(), physical)
            .with_repetition(Repetition::REQUIRED)
            .with_length(column.type_length());
        let required = ColumnDescriptor::new(Arc::new(required.build()?), 0, 0, column.path().clone());
        Ok(match physical {
            Physical::INT32 => Self::of::<Int32Type>(required, page, width),
            Physical::INT64 => Self::of::<Int64Type>(required, page, width),
            Physical::FLOAT => Self::of::<FloatType>(required, page, width),
            Physical::DOUBLE => Self::of::<DoubleType>(required, page, width),
            Physical::BYTE_ARRAY => Self::of::<ByteArrayType>(required, page, width),
            Physical::FIXED_LEN_BYTE_ARRAY => Self::of::<FixedLenByteArrayType>(required, page, width),
            other => return Err(Fault::Damaged(format!("{other} values are encoded as {encoding}"))),
        })
    }

    fn of<T: DataType>(column: ColumnDescriptor, page: Page, width: Option<usize>) -> Self {
        let mut reader = ColumnReaderImpl::<T>::new(Arc::new(column), Box::new(OnePage(Some(page))));
        let mut values = Vec::new();
        Self(Box::new(move |count| {
            values.clear();
            if reader.read_records(count, None, None, &mut values)?.0 != count {
                return Err(Fault::short_page());
            }
            let mut plain = Vec::with_capacity(values.iter().map(|value| 4 + value.as_bytes().len()).sum());
            for value in values.iter().map(AsBytes::as_bytes) {
                if width.is_none() {
                    plain.extend_from_slice(&(value.len() as u32).to_le_bytes());
                }
                plain.extend_from_slice(value.get(..width.unwrap_or(value.len())).ok_or_else(Fault::short_page)?);
            }
            Ok(plain.into())
        }))
    }

    /// The next `count` values, in the plain encoding.
    pub(super) fn read(&mut self, count: usize) -> Result<Bytes, Fault> {
        contain(|| self.0(count))
    }
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        let metadata =
            |page: &Page| PageMetadata { num_rows: None, num_levels: Some(page.num_values() as usize), is_dict: false };
        Ok(self.0.as_ref().map(metadata))
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.0 = None;
        Ok(())
    }
}
