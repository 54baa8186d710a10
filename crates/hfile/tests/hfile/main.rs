//! Tests of the reader and the writer through the public API.

mod hbase_files;
mod support;
