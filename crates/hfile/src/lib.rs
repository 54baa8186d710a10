//! Reads and writes Apache HBase store files (HFile v3).
