//! Checks a store.

use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::BinaryBytes;

use crate::args::VerifyArgs;
use crate::failure::{Failure, Result, tell};
use crate::pipeline_file::PipelineFile;
use crate::read::open_snapshot;
use crate::report::counted;

pub fn run(args: &VerifyArgs, store: Option<PathBuf>) -> Result<()> {
    let (table, store) = match &args.table {
        Some(table) => PipelineFile::table_and_store(table, store).map(|(table, store)| (Some(table), store))?,
        None => (None, PipelineFile::default().store(store)?),
    };
    let report = open_snapshot(&store)?.verify(table.as_ref())?;
    for stray in &report.strays {
        tell(format_args!("note: a job that died left {}; the next load or flush removes it", stray.display()));
    }
    if !report.problems.is_empty() {
        report.problems.iter().for_each(tell);
        let problems = counted(report.problems.len() as u64, "problem");
        return Err(Failure::failed(format_args!("the store {} has {problems}", store.display())));
    }
    let (tables, files) = (counted(report.tables as u64, "table"), counted(report.files as u64, "file"));
    let (cells, size) = (counted(report.cells, "cell"), BinaryBytes(report.bytes));
    let logs = match report.logs {
        0 => String::new(),
        logs => format!(", {} of the store's writes in {}", BinaryBytes(report.log_bytes), counted(logs as u64, "log")),
    };
    Ok(writeln!(io::stdout(), "Verified {tables}: {cells} in {files} of {size}{logs}, and no damage")?)
}
