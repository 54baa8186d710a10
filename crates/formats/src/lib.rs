//! Reads CSV and Parquet into records, on all cores.
