//! The commands that read a table.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_engine::parallel::{Outlet, in_order};
use hbulk_engine::{ReadOptions, Row, Scan, Snapshot, Store, Table};
use hbulk_fs::LocalFs;
use rayon::prelude::*;

use crate::args::{GetArgs, ScanArgs, Selection, View};
use crate::failure::{Failure, Result};
use crate::output::{ColumnName, CsvPrinter, FLUSH_SIZE, Format, Printer};
use crate::pipeline_file::PipelineFile;
use crate::selection;

/// Enough for the pieces of a large table to be a few blocks each, and so to fit in what a worker may hold.
const MAX_PIECES: usize = 1024;
const FLUSHES_AHEAD: usize = 64;

pub fn get(args: &GetArgs, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.table, store)?;
    let key = args.row.as_ref().map_or_else(|| selection::key(&table, &args.values), |key| Ok(key.0.clone()))?;
    let options = ReadOptions { versions: args.view.versions.get(), raw: args.view.raw, ..ReadOptions::default() };
    let row = table.get(&key, &options)?;
    let printer = printer(&args.view, || Ok(row.iter().flat_map(column_names).collect()))?;
    let mut text = Vec::new();
    if let Some(row) = &row {
        printer.header(&mut text);
        printer.row(row, &mut text);
    }
    Ok(io::stdout().write_all(&text)?)
}

pub fn count(args: &Selection, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.table, store)?;
    let ranges = selection::ranges(&table, args, false)?;
    let rows =
        ranges.iter().map(|range| table.count(range, &ReadOptions::default())).sum::<hbulk_engine::Result<u64>>()?;
    Ok(writeln!(io::stdout(), "{rows}")?)
}

pub fn scan(args: &ScanArgs, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.selection.table, store)?;
    let rows = Rows::plan(table, args)?;
    let printer = printer(&args.view, || rows.column_names())?;
    let (mut out, mut header) = (io::stdout().lock(), Vec::new());
    printer.header(&mut header);
    out.write_all(&header)?;

    let print = |task: usize, outlet: &Outlet<Vec<u8>, Failure>| {
        let mut text = Vec::new();
        rows.visit(task, |row| {
            printer.row(row, &mut text);
            text.len() < FLUSH_SIZE || outlet.send(std::mem::replace(&mut text, Vec::with_capacity(2 * FLUSH_SIZE)))
        })?;
        let _ = outlet.send(text);
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Failure::failed)?;
    in_order(&pool, rows.tasks.len(), FLUSHES_AHEAD, || print, |_, text| Ok(out.write_all(&text)?))
}

pub fn open_snapshot(store: &Path) -> Result<Snapshot> {
    Ok(Store::open(Arc::new(LocalFs), store)?.snapshot()?)
}

fn open_table(argument: &str, store: Option<PathBuf>) -> Result<Table> {
    let (name, store) = PipelineFile::table_and_store(argument, store)?;
    let snapshot = open_snapshot(&store)?;
    snapshot.table(&name).ok_or_else(|| {
        let names: Vec<_> = snapshot.tables().iter().map(|table| table.name().to_string()).collect();
        Failure::failed(format_args!("there is no table {name} in the store {}, which has {names:?}", store.display()))
    })
}

fn printer(view: &View, columns: impl FnOnce() -> Result<BTreeSet<ColumnName>>) -> Result<Printer> {
    let with_history = view.raw || view.versions.get() > 1;
    Ok(match view.format {
        Format::Table => Printer::Table { with_history },
        Format::Cells => Printer::Cells,
        _ if with_history => return Err(Failure::usage("--versions and --raw need --format table or cells")),
        Format::Jsonl => Printer::Jsonl,
        Format::Csv => Printer::Csv(CsvPrinter::new(columns()?.into_iter().collect())),
    })
}

fn column_names(row: &Row) -> impl Iterator<Item = ColumnName> {
    row.cells().map(|cell| (cell.family.to_vec(), cell.qualifier.to_vec()))
}

/// The rows of a scan, as tasks for all cores.
struct Rows {
    table: Table,
    /// In the order of the output. A scan with a limit is one task.
    tasks: Vec<Vec<Scan>>,
    limit: u64,
}

impl Rows {
    fn plan(table: Table, args: &ScanArgs) -> Result<Self> {
        let mut ranges = selection::ranges(&table, &args.selection, args.reverse)?;
        if args.limit.is_none() {
            let pieces = MAX_PIECES.div_ceil(ranges.len().max(1));
            let cut = ranges.iter().map(|range| table.partition(range, pieces));
            ranges = cut.collect::<hbulk_engine::Result<Vec<_>>>()?.concat();
        }
        if args.reverse {
            ranges.reverse();
        }
        let (reverse, versions, raw) = (args.reverse, args.view.versions.get(), args.view.raw);
        let scans = ranges.into_iter().map(|range| Scan {
            range,
            reverse,
            options: ReadOptions { versions, raw, cache_blocks: false, ..ReadOptions::default() },
        });
        let tasks = if args.limit.is_some() { vec![scans.collect()] } else { scans.map(|scan| vec![scan]).collect() };
        Ok(Self { table, tasks, limit: args.limit.unwrap_or(u64::MAX) })
    }

    /// Shows `wants_more` the rows of one task.
    fn visit(&self, task: usize, mut wants_more: impl FnMut(&Row) -> bool) -> Result<()> {
        let mut left = self.limit;
        for scan in &self.tasks[task] {
            let mut scanner = self.table.scan(scan.clone());
            while left > 0
                && let Some(row) = scanner.next_row()?
            {
                left = if wants_more(row) { left - 1 } else { 0 };
            }
        }
        Ok(())
    }

    /// Any row may have a column of its own, so a header takes a pass over all of them.
    fn column_names(&self) -> Result<BTreeSet<ColumnName>> {
        let of_task = |task| {
            let mut names: Vec<ColumnName> = Vec::new();
            self.visit(task, |row| {
                let mut known = names.iter();
                if !row.cells().all(|cell| known.any(|name| name.1 == cell.qualifier && name.0 == cell.family)) {
                    names.extend(column_names(row));
                    names.sort();
                    names.dedup();
                }
                true
            })?;
            Ok(BTreeSet::from_iter(names))
        };
        (0..self.tasks.len()).into_par_iter().map(of_task).try_reduce(BTreeSet::new, |a, b| Ok(&a | &b))
    }
}
