//! The embedded store of hbulk: catalog, manifest, atomic ingest and snapshot reads.
