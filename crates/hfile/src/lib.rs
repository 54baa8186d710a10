//! Reads and writes Apache HBase store files (HFile v3).
//!
//! ```text
//! data blocks, with leaf index blocks and Bloom chunks among them
//! meta blocks, intermediate index blocks
//! root index, meta index, file info, Bloom metas      read when a file is opened
//! trailer
//! ```
//!
//! A [`Reader`] opens a file, a [`Cursor`] walks its cells, and [`Reader::verify`] checks all of it. No block is used
//! before its checksums have proved right, and damage gives an [`Error`] with the offset. Readers may share a
//! [`BlockCache`].
//!
//! A [`Writer`] writes a file on one thread. To use all cores, give each an [`Encoder`], and pass their
//! [`Segment`]s, in order, to one [`Assembler`].
//!
//! ```
//! use std::path::Path;
//! use std::sync::Arc;
//!
//! use hbulk_fs::{FileSystem, MemFs};
//! use hbulk_hfile::{Cell, CellKind, Cursor, Reader, Writer, WriterOptions};
//!
//! let (fs, path) = (MemFs::new(), Path::new("/cities"));
//! let cell = Cell { row: b"47", family: b"d", qualifier: b"city", timestamp: 1, kind: CellKind::Put, value: b"Oslo" };
//! let mut writer = Writer::new(fs.create(path)?, &WriterOptions::default());
//! writer.append(&cell)?;
//! writer.finish()?;
//!
//! let mut cursor = Cursor::new(Arc::new(Reader::open(fs.open(path)?)?));
//! cursor.seek_row(b"")?;
//! assert_eq!(cursor.cell(), Some(cell));
//! # Ok::<(), hbulk_hfile::Error>(())
//! ```

mod buffer;
mod cell;
mod encoding;
mod error;
mod escape;
mod format;
mod options;
mod read;
mod stats;
mod write;

pub use cell::{Cell, CellKind, MAX_CELL_LEN, MAX_FAMILY_LEN, MAX_ROW_LEN, check_family_name};
pub use error::{Error, Result};
pub use escape::{escape, escape_into, unescape};
pub use format::trailer::TRAILER_LEN;
pub use options::{BloomKind, Checksum, Compression, Encoding, MAX_BLOCK_SIZE, WriterOptions, ZstdLayout};
pub use read::{BlockCache, CacheStats, Caching, Cursor, FileInfo, Reader, RowSieve, Verified};
pub use write::{Assembler, Encoder, FileSummary, RowTemplate, Segment, Writer};
