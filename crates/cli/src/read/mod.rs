//! The commands that read a table.

mod cells;
mod keys;
mod merge;
mod rows;
mod selection;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_engine::parallel::{Outlet, in_order};
use hbulk_engine::{ReadOptions, Snapshot, Store, Table};
use hbulk_fs::LocalFs;

use crate::args::{CellFilter, GetArgs, ScanArgs, Selection, View};
use crate::failure::{Failure, Result};
use crate::output::{CsvPrinter, FLUSH_SIZE, Format, Printer};
use crate::pipeline_file::PipelineFile;
use rows::Rows;
use selection::Ranges;

const FLUSHES_AHEAD: usize = 64;

pub fn get(args: &GetArgs, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.table, store)?;
    let options = options_of_view(&table, &args.cells, &args.view)?;
    let keys = keys::asked_for(&table, args)?;
    let rows = Rows::of_keys(table, options, &keys);
    let printer = printer(&args.view, &rows)?;
    if matches!(&printer, Printer::Csv(csv) if csv.has_no_columns()) { Ok(()) } else { print(&rows, &printer) }
}

pub fn count(args: &Selection, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.table, store)?;
    let options = cells::options(&table, &args.cells)?;
    let rows = match Ranges::selected(&table, args, false)? {
        Ranges { each, key_len: None, .. } if each.len() == 1 => table.count(&each[0], &options)?,
        ranges => Rows::in_key_order(table, options, ranges, false)?.count()?,
    };
    Ok(writeln!(io::stdout(), "{rows}")?)
}

pub fn scan(args: &ScanArgs, store: Option<PathBuf>) -> Result<()> {
    let table = open_table(&args.selection.table, store)?;
    let options = options_of_view(&table, &args.selection.cells, &args.view)?;
    let ranges = Ranges::selected(&table, &args.selection, args.reverse)?;
    let rows = match args.limit {
        None if ranges.each.len() <= 1 => Rows::in_key_order(table, options, ranges, args.reverse)?,
        limit => Rows::merged(table, options, ranges, args.reverse, limit.unwrap_or(u64::MAX)),
    };
    print(&rows, &printer(&args.view, &rows)?)
}

pub fn open_snapshot(store: &Path) -> Result<Snapshot> {
    Ok(Store::open(Arc::new(LocalFs), store)?.snapshot()?)
}

fn open_table(argument: &str, store: Option<PathBuf>) -> Result<Table> {
    let (name, store) = PipelineFile::table_and_store(argument, store)?;
    let snapshot = open_snapshot(&store)?;
    let table = snapshot.table(&name).ok_or_else(|| {
        let names: Vec<_> = snapshot.tables().iter().map(|table| table.name().to_string()).collect();
        Failure::failed(format_args!("there is no table {name} in the store {}, which has {names:?}", store.display()))
    })?;
    // The engine would say so only after a header, and not at all for a read of no rows.
    table.check_readable(&[])?;
    Ok(table)
}

fn options_of_view(table: &Table, filter: &CellFilter, view: &View) -> Result<ReadOptions> {
    Ok(ReadOptions { versions: view.versions.get(), raw: view.raw, ..cells::options(table, filter)? })
}

fn printer(view: &View, rows: &Rows) -> Result<Printer> {
    let with_history = view.raw || view.versions.get() > 1;
    Ok(match view.format {
        Format::Table => Printer::Table { with_history },
        Format::Cells => Printer::Cells,
        _ if with_history => return Err(Failure::usage("--versions and --raw need --format table or cells")),
        Format::Jsonl => Printer::Jsonl,
        Format::Csv => Printer::Csv(CsvPrinter::new(rows.column_names()?)),
    })
}

fn print(rows: &Rows, printer: &Printer) -> Result<()> {
    let (mut out, mut header) = (io::stdout().lock(), Vec::new());
    printer.header(&mut header);
    out.write_all(&header)?;

    if rows.tasks() == 1 {
        // Starting threads would be much of the time of a get.
        let mut written = Ok(());
        print_task(rows, 0, printer, |text| {
            written = out.write_all(&text);
            written.is_ok()
        })?;
        return Ok(written?);
    }
    let work = |task, outlet: &Outlet<Vec<u8>, Failure>| print_task(rows, task, printer, |text| outlet.send(text));
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Failure::failed)?;
    in_order(&pool, rows.tasks(), FLUSHES_AHEAD, || work, |_, text| Ok(out.write_all(&text)?))
}

/// Gives `send` a task's text in pieces, for as long as it says that more are wanted.
fn print_task(rows: &Rows, task: usize, printer: &Printer, mut send: impl FnMut(Vec<u8>) -> bool) -> Result<()> {
    let new_text = || Vec::with_capacity(FLUSH_SIZE + FLUSH_SIZE / 8);
    let mut text = new_text();
    rows.visit(task, |row| {
        printer.row(row, &mut text);
        text.len() < FLUSH_SIZE || send(std::mem::replace(&mut text, new_text()))
    })?;
    if !text.is_empty() {
        send(text);
    }
    Ok(())
}
