//! Reads CSV and Parquet into records, on all cores.
//!
//! [`Inputs::find`] resolves files, folders and standard input, and [`read`] feeds their records to one [`Sink`] for
//! each worker. Values are text, exactly as a CSV file has them or as a CSV export would spell them.

mod csv;
mod error;
mod inputs;
mod parquet;
mod partition;
mod read;
mod record;
mod schema;

pub use csv::{CsvOptions, Delimiter, MAX_RECORD_SIZE, Quoting};
pub use error::{BadRecord, ColumnPlace, Error, Place, Refusal, Result};
pub use inputs::{Format, Inputs};
pub use read::{ReadOptions, ReadSummary, Sink, read};
pub use record::{Record, Span};
pub use schema::{Column, Schema};
