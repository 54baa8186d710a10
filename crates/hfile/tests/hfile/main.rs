//! Tests of the reader and the writer through the public API.

mod damage;
mod hbase_files;
mod refusals;
mod round_trip;
mod rows;
mod support;
mod text;
