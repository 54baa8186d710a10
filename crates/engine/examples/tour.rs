//! A table's life in a temporary store: `cargo run -p hbulk-engine --example tour`.

#![expect(clippy::print_stdout, reason = "an example shows its results")]

use std::error::Error;
use std::sync::Arc;

use hbulk_engine::{
    Check, Compaction, Condition, Delete, FamilyDescriptor, Mutation, ReadOptions, RowRange, Scan, Store,
    TableDescriptor,
};
use hbulk_fs::LocalFs;
use hbulk_hfile::escape;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (store, _) = Store::open_or_create(Arc::new(LocalFs), folder.path())?;
    let calls = "calls".parse()?;
    let family = FamilyDescriptor { versions: 3, ..FamilyDescriptor::new("d") };
    store.create_table(&calls, TableDescriptor::new(vec![family]), vec![b"5000".to_vec()])?;

    // Many rows share each sync of the log. All are durable when the call returns.
    store.write_buffered(&calls, 5 << 20, |writer| {
        (0..10_000).try_for_each(|id| writer.mutate(Mutation::new(format!("{id:04}")).put("d", "status", "open")))
    })?;
    let before = store.table(&calls)?;

    let is_open = Check { family: "d".into(), qualifier: "status".into(), condition: Condition::Equals("open".into()) };
    let closed = store.check_and_mutate(&calls, is_open, Mutation::new("0042").put("d", "status", "closed"))?;
    let retries = store.increment(&calls, b"0042", &[("d", b"retries", 1)])?;
    store.mutate(&calls, Mutation::new("0043").delete(Delete::Row, None))?;
    println!("closed: {closed}, retries: {retries:?}");

    store.flush(&calls, &RowRange::default())?;
    store.compact(&calls, Compaction::Major, &RowRange::default(), None)?;

    let (table, all, newest) = (store.table(&calls)?, RowRange::default(), ReadOptions::default());
    println!("{} rows, and {} in the older snapshot", table.count(&all, &newest)?, before.count(&all, &newest)?);
    let range = RowRange { start: "0042".into(), stop: "0045".into() };
    let mut rows = table.scan(Scan { range, reverse: true, options: ReadOptions { versions: 3, ..newest } });
    while let Some(row) = rows.next_row()? {
        for cell in row.cells() {
            println!("{} {} {} = {}", escape(cell.row), escape(cell.qualifier), cell.timestamp, escape(cell.value));
        }
    }
    Ok(())
}
