//! Tests of the reader and the writer through the public API.

#![cfg(test)]

mod cache;
mod damage;
mod hbase_files;
mod refusals;
mod round_trip;
mod rows;
mod seeks;
mod support;
mod text;
