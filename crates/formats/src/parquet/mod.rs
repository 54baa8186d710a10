//! Reads Parquet files as text records.

use std::fs::File;

use crate::{Column, Error, Record, Refusal, Result};

/// An open Parquet file, shared by the workers that read its parts.
pub(crate) struct ParquetFile {
    columns: Vec<Column>,
}

/// Consecutive rows that one worker reads: fewer than 2^32.
pub(crate) struct Part {
    /// Its share of the file's size, for progress.
    pub(crate) bytes: u64,
}

impl ParquetFile {
    /// Reads the footer. `name` is the input's name in errors.
    pub(crate) fn open(name: &str, _file: File) -> Result<Self> {
        Err(Error::input(name, "Parquet cannot be read yet"))
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The most memory that one call of [`read`](Self::read) holds.
    pub(crate) fn working_memory(&self) -> usize {
        0
    }

    /// All rows, in order, cut so that `workers` stay busy.
    pub(crate) fn parts(&self, _workers: usize) -> Vec<Part> {
        Vec::new()
    }

    /// Gives `take` each row of a part, in order, and stops at the first that it refuses.
    pub(crate) fn read<E: From<Error>>(
        &self,
        _part: &Part,
        _take: impl FnMut(Record<'_>) -> std::result::Result<(), Refusal<E>>,
    ) -> std::result::Result<(), E> {
        Ok(())
    }
}
