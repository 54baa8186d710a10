//! Row key recipes and region split algorithms for HBase tables.
