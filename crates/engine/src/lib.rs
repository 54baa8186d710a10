//! The embedded store of hbulk: catalog, manifest, atomic ingest and snapshot reads.
//!
//! A [`Store`] is a folder of tables whose files are HFiles. A [`Load`] stages files and commits them in one step,
//! and a [`Snapshot`] sees all of a load or none of it. `docs/store.md` has the format and the commit protocol.
//!
//! ```
//! use std::sync::Arc;
//!
//! use hbulk_engine::{Commit, FamilyDescriptor, NewFile, ReadOptions, Store, TableDescriptor};
//! use hbulk_hfile::{Cell, CellKind, Writer, WriterOptions};
//!
//! let (store, _) = Store::open_or_create(Arc::new(hbulk_fs::MemFs::new()), "store")?;
//! let name = "calls".parse()?;
//!
//! let load = store.begin_load(&name)?;
//! let (id, file) = load.create_file()?;
//! let mut writer = Writer::new(file, &WriterOptions::default());
//! let cell = Cell { row: b"1", family: b"d", qualifier: b"city", timestamp: 7, kind: CellKind::Put, value: b"Oslo" };
//! writer.append(&cell)?;
//! load.commit(Commit {
//!     descriptor: TableDescriptor::new(vec![FamilyDescriptor::new("d")]),
//!     splits: Vec::new(),
//!     files: vec![NewFile { id, family: "d".into(), summary: writer.finish()? }],
//!     record: serde_json::json!({ "loaded": 1 }),
//! })?;
//!
//! let table = store.snapshot()?.table(&name).ok_or("no table")?;
//! let row = table.get(b"1", &ReadOptions::default())?.ok_or("no row")?;
//! assert!(row.cells().eq([cell]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod descriptor;
mod error;
mod layout;
mod load;
mod manifest;
mod name;
mod open_files;
mod read;
mod store;
mod strays;
mod table;
mod verify;

pub use descriptor::{FamilyDescriptor, TableDescriptor};
pub use error::{Error, Result};
pub use load::{Commit, Load, NewFile};
pub use manifest::{FileId, LoadId};
pub use name::TableName;
pub use read::{ReadOptions, Row, RowProbe, RowRange, Scan, Scanner};
pub use store::{Snapshot, Store};
pub use table::Table;
pub use verify::Report;
