//! What lasts from one command to the next. It holds no snapshot, which would keep old files from being deleted.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hbulk_engine::{Error, Store, Table, TableName, system_time};
use hbulk_fs::{LocalFs, MemFs};

use super::arguments::Arguments;
use super::commands::Command;
use super::mistake::{Mistake, Result, suggestion};
use super::syntax::Statement;
use crate::failure::Failure;

pub struct Session {
    pub dir: PathBuf,
    pub out: BufWriter<Stdout>,
    /// Set by `exit`.
    pub has_ended: bool,
    /// Set by Ctrl-C at a terminal.
    pub interrupted: Arc<AtomicBool>,
    store: Option<Store>,
}

impl Session {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, out: BufWriter::new(io::stdout()), has_ended: false, interrupted: Arc::default(), store: None }
    }

    pub fn run(&mut self, command: &Command, statement: &Statement) -> Result<()> {
        let done = self.check_interrupt().and_then(|()| (command.run)(self, Arguments::new(statement, command.usage)));
        let flushed = self.out.flush();
        done.and_then(|()| Ok(flushed?)).map_err(|mistake| mistake.or_at(&statement.span))
    }

    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) { Err(Failure::failed("interrupted").into()) } else { Ok(()) }
    }

    /// The store. Until there is one, an empty one in memory stands in, so that looking creates nothing.
    pub fn store(&mut self) -> Result<Store> {
        match self.store.clone().map_or_else(|| Store::open(Arc::new(LocalFs), &self.dir), Ok) {
            Err(Error::NoStore(_)) => Ok(Store::open_or_create(Arc::new(MemFs::new()), "empty")?.0),
            opened => Ok(self.store.insert(opened?).clone()),
        }
    }

    /// Makes a change that an empty store could take. The store is created only if the change is sound.
    pub fn change_or_create(&mut self, change: impl Fn(&Store) -> hbulk_engine::Result<()>) -> Result<()> {
        change(&self.store()?)?;
        if self.store.is_none() {
            change(self.store.insert(Store::open_or_create(Arc::new(LocalFs), &self.dir)?.0))?;
        }
        Ok(())
    }

    pub fn table(&mut self, name: &TableName) -> Result<Table> {
        let snapshot = self.store()?.snapshot()?;
        snapshot.table(name).ok_or_else(|| {
            let tables = snapshot.tables();
            let advice = suggestion(&name.to_string(), tables.iter().map(|table| table.name().to_string()), "");
            let dir = self.dir.display();
            Mistake::from(Failure::failed(format_args!("there is no table {name} in the store {dir}{advice}")))
        })
    }

    /// The store, if it has this table.
    pub fn store_with(&mut self, name: &TableName) -> Result<Store> {
        self.table(name)?;
        self.store()
    }
}

/// Commands in HBase's shell are milliseconds apart, so two writes that are stamped by the clock make two versions.
pub fn let_millisecond_pass() {
    let now = system_time();
    while system_time() == now {
        std::thread::sleep(Duration::from_micros(100));
    }
}
