//! Cells that own their bytes, and shorthands for loading and reading them.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use hbulk_engine::{
    Commit, FamilyDescriptor, Load, LoadId, Mutation, NewFile, ReadOptions, Result, Row, Scan, Store, StoreOptions,
    Table, TableDescriptor, TableName,
};
use hbulk_fs::{FileSystem, MemFs};
use hbulk_hfile::{Cell, CellKind, Writer, WriterOptions};

pub const DIR: &str = "/a/b/store";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedCell {
    pub row: Vec<u8>,
    pub family: String,
    pub qualifier: Vec<u8>,
    pub timestamp: i64,
    pub kind: CellKind,
    pub value: Vec<u8>,
}

impl OwnedCell {
    pub fn put(row: impl Into<Vec<u8>>, timestamp: i64, value: impl Into<Vec<u8>>) -> Self {
        let (row, value) = (row.into(), value.into());
        Self { row, family: "d".into(), qualifier: "q".into(), timestamp, kind: CellKind::Put, value }
    }

    /// Sorts in HBase's order.
    pub fn key(&self) -> (&[u8], &str, &[u8], Reverse<i64>, Reverse<u8>) {
        (&self.row, &self.family, &self.qualifier, Reverse(self.timestamp), Reverse(self.kind.code()))
    }

    pub fn as_cell(&self) -> Cell<'_> {
        let Self { row, family, qualifier, timestamp, kind, value } = self;
        Cell { row, family: family.as_bytes(), qualifier, timestamp: *timestamp, kind: *kind, value }
    }
}

pub fn cells_of(row: &Row) -> Vec<OwnedCell> {
    let own = |cell: Cell<'_>| OwnedCell {
        row: cell.row.to_vec(),
        family: String::from_utf8(cell.family.to_vec()).unwrap(),
        qualifier: cell.qualifier.to_vec(),
        timestamp: cell.timestamp,
        kind: cell.kind,
        value: cell.value.to_vec(),
    };
    row.cells().map(own).collect()
}

pub fn scan(table: &Table, scan: Scan) -> Result<Vec<OwnedCell>> {
    let (mut scanner, mut cells) = (table.scan(scan), Vec::new());
    while let Some(row) = scanner.next_row()? {
        assert!(row.cells().len() > 0);
        cells.extend(cells_of(row));
    }
    Ok(cells)
}

/// Every cell that is stored.
pub fn raw_scan(table: &Table) -> Result<Vec<OwnedCell>> {
    scan(
        table,
        Scan { options: ReadOptions { raw: true, versions: u32::MAX, ..ReadOptions::default() }, ..Scan::default() },
    )
}

pub fn name(name: &str) -> TableName {
    name.parse().unwrap()
}

/// Opens or creates the store, as a new process would.
pub fn open(disk: &MemFs) -> Result<Store> {
    Ok(Store::open_or_create(Arc::new(disk.clone()), DIR)?.0)
}

pub fn table(store: &Store, table: &str) -> Table {
    store.snapshot().unwrap().table(&name(table)).unwrap()
}

/// Writes sorted cells of one family.
pub fn write_file(load: &Load, cells: &[OwnedCell], options: &WriterOptions) -> Result<NewFile> {
    let (id, file) = load.create_file()?;
    let mut writer = Writer::new(file, options);
    cells.iter().try_for_each(|cell| writer.append(&cell.as_cell()))?;
    Ok(NewFile { id, family: cells.first().map_or("d", |cell| &cell.family).into(), summary: writer.finish()? })
}

/// A commit to a table with one region and the family `d`.
pub fn commit_of(files: Vec<NewFile>) -> Commit {
    Commit { descriptor: plain(), splits: Vec::new(), files, record: serde_json::Value::Null }
}

pub fn row(number: usize) -> Vec<u8> {
    format!("r{number:05}").into()
}

/// A load that can be recognized afterwards: a cell in each region, stamped with the load's tag.
#[derive(Clone, Copy, Debug)]
pub struct TaggedLoad {
    pub table: &'static str,
    pub tag: i64,
    pub regions: usize,
    pub files: usize,
}

impl TaggedLoad {
    pub fn cells(&self) -> Vec<OwnedCell> {
        (0..self.regions).map(|region| OwnedCell::put(row(region), self.tag, self.tag.to_string())).collect()
    }

    pub fn run(&self, store: &Store) -> Result<LoadId> {
        let load = store.begin_load(&name(self.table))?;
        let write = |cells| write_file(&load, cells, &WriterOptions::default());
        let files = self.cells().chunks(self.regions.div_ceil(self.files)).map(write).collect::<Result<_>>()?;
        load.commit(Commit {
            splits: (1..self.regions).map(row).collect(),
            record: self.tag.into(),
            ..commit_of(files)
        })
    }

    /// The tags of a table's loads, if it has exactly their cells.
    pub fn tags_in(table: &Table) -> std::result::Result<Vec<i64>, Box<dyn std::error::Error>> {
        let tags: Vec<_> = table.loads()?.iter().map(|(_, record)| record.as_i64().unwrap()).collect();
        let regions = table.splits().len() + 1;
        let mut cells: Vec<_> =
            tags.iter().flat_map(|&tag| Self { table: "", tag, regions, files: 1 }.cells()).collect();
        cells.sort_by(|a, b| a.key().cmp(&b.key()));
        if raw_scan(table)? == cells { Ok(tags) } else { Err(format!("the cells are not those of {tags:?}").into()) }
    }
}

pub fn read(fs: &dyn FileSystem, path: &Path) -> Vec<u8> {
    let file = fs.open(path).unwrap();
    file.read_at(0, file.size() as usize).unwrap().into_owned()
}

pub fn replace(fs: &dyn FileSystem, path: &Path, bytes: &[u8]) {
    _ = fs.remove_file(path);
    fs.create(path).unwrap().append(bytes).unwrap();
}

/// All files and folders below `dir`, each folder before its entries.
pub fn walk(fs: &dyn FileSystem, dir: &Path) -> Vec<PathBuf> {
    let below = |entry: hbulk_fs::Entry| {
        let entries = if entry.is_dir { walk(fs, &entry.path) } else { Vec::new() };
        std::iter::once(entry.path).chain(entries)
    };
    fs.list(dir).unwrap().into_iter().flat_map(below).collect()
}

pub fn in_store(path: &str) -> PathBuf {
    Path::new(DIR).join(path)
}

/// A clock that moves on by itself at each reading, so that nothing waits for it.
#[derive(Clone)]
pub struct Clock(Arc<AtomicI64>);

impl Clock {
    pub fn new() -> Self {
        Self(Arc::new(AtomicI64::new(1_000_000_000_000)))
    }

    pub fn now(&self) -> i64 {
        self.0.fetch_add(3, Ordering::Relaxed)
    }

    pub fn skip_seconds(&self, seconds: i64) {
        self.0.fetch_add(1000 * seconds, Ordering::Relaxed);
    }

    /// One thread, so that the steps of a disk come in the same order on every run.
    pub fn options(&self) -> StoreOptions {
        let clock = self.clone();
        StoreOptions { clock: Arc::new(move || clock.now()), threads: NonZeroUsize::new(1), ..StoreOptions::default() }
    }
}

/// A store in memory with the table `t`.
pub fn store_with(descriptor: TableDescriptor, splits: &[&str]) -> (Store, MemFs, Clock) {
    let (disk, clock) = (MemFs::new(), Clock::new());
    let store = open(&disk).unwrap().with_options(clock.options());
    store.create_table(&name("t"), descriptor, splits.iter().map(|split| split.as_bytes().to_vec()).collect()).unwrap();
    (store, disk, clock)
}

/// A table with the family `d`, as HBase would make it.
pub fn plain() -> TableDescriptor {
    TableDescriptor::new(vec![FamilyDescriptor::new("d")])
}

/// Puts into `t`, column `d:q`.
pub fn put(store: &Store, row: impl AsRef<[u8]>, value: &str, timestamp: Option<i64>) {
    store.mutate(&name("t"), Mutation::new(row).put_at("d", "q", value, timestamp)).unwrap();
}

/// The value of `d:q` in `t`.
pub fn value(store: &Store, row: impl AsRef<[u8]>) -> Option<String> {
    let row = table(store, "t").get(row.as_ref(), &ReadOptions::default()).unwrap()?;
    row.value("d", "q").map(|value| String::from_utf8_lossy(value).into_owned())
}

/// Commits sorted cells of one family to a table that exists.
pub fn finish_load(load: Load, cells: &[OwnedCell]) -> Result<LoadId> {
    let descriptor = load.table().unwrap().descriptor().clone();
    let file = write_file(&load, cells, &descriptor.family(&cells[0].family).unwrap().writer_options())?;
    load.commit(Commit { descriptor, ..commit_of(vec![file]) })
}

pub fn load(store: &Store, cells: &[OwnedCell]) -> LoadId {
    finish_load(store.begin_load(&name("t")).unwrap(), cells).unwrap()
}

/// The store's files whose names end so.
pub fn files_ending(fs: &dyn FileSystem, ending: &str) -> Vec<PathBuf> {
    walk(fs, Path::new(DIR)).into_iter().filter(|path| path.to_string_lossy().ends_with(ending)).collect()
}
