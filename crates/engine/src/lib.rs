//! The embedded store of hbulk: tables that behave as in Apache HBase, with durable writes and atomic bulk loads.
//!
//! A [`Store`] is a folder of tables whose files are HFiles. Any number of threads and processes may use one at once.
//!
//! | To | Use |
//! |---|---|
//! | Make and change tables | [`Store::create_table`], [`Store::alter_table`], [`Store::create_namespace`] |
//! | Write rows | [`Store::mutate`], [`Store::write_buffered`], [`Store::increment`], [`Store::check_and_mutate`] |
//! | Load HFiles, all or none | [`Store::begin_load`], [`Load::commit`], [`Store::upkeep`] |
//! | Read | [`Store::table`] or [`Store::snapshot`], then [`Table::get`], [`Table::scan`], [`Table::count`] |
//! | Look after regions | [`Store::flush`], [`Store::compact`], [`Store::split`], [`Store::merge`] |
//!
//! `examples/tour.rs` runs through most of these, and `docs/store.md` has the format and the protocols.
//!
//! ```
//! use std::sync::Arc;
//!
//! use hbulk_engine::{FamilyDescriptor, Mutation, ReadOptions, Store, TableDescriptor};
//!
//! let (store, _) = Store::open_or_create(Arc::new(hbulk_fs::MemFs::new()), "store")?;
//! let name = "calls".parse()?;
//! store.create_table(&name, TableDescriptor::new(vec![FamilyDescriptor::new("d")]), Vec::new())?;
//! store.mutate(&name, Mutation::new("1").put("d", "city", "Oslo"))?;
//!
//! let row = store.table(&name)?.get(b"1", &ReadOptions::default())?.ok_or("no row")?;
//! assert_eq!(row.value("d", "city"), Some(&b"Oslo"[..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Load`] stages files and commits them in one step, and a [`Snapshot`] sees all of a load or none of it.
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

mod admin;
mod commit;
mod descriptor;
mod error;
mod layout;
mod load;
mod log;
mod manifest;
mod memstore;
mod name;
mod open_files;
mod options;
pub mod parallel;
mod read;
mod snapshot;
mod store;
mod strays;
mod table;
mod upkeep;
mod verify;
mod write;

pub use admin::{MAX_REGIONS_QUOTA, MAX_TABLES_QUOTA};
pub use commit::NewFile;
pub use descriptor::{FamilyDescriptor, KeepDeleted, Properties, Switch, TableDescriptor};
pub use error::{Error, Result};
pub use load::{Commit, Load};
pub use manifest::{FileId, LoadId};
pub use name::TableName;
pub use options::{StoreOptions, system_time};
pub use read::{Columns, ReadOptions, Row, RowProbe, RowRange, Scan, Scanner};
pub use snapshot::Snapshot;
pub use store::Store;
pub use table::{RegionInfo, Table};
pub use upkeep::Compaction;
pub use verify::Report;
pub use write::{BufferedWriter, Check, Condition, Delete, MAX_WRITE_SIZE, Mutation, PutTemplate};
