//! Durable puts of one cell, each of which waits for its sync.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hbulk_engine::{FamilyDescriptor, Mutation, ReadOptions, RowRange, Store, TableDescriptor};
use hbulk_fs::LocalFs;
use serde_json::{Value, json};

use crate::{Result, TABLE};

const DURATION: Duration = Duration::from_secs(3);

pub fn measure(dir: &Path, threads: u64) -> Result<Value> {
    let ((store, _), name) = (Store::open_or_create(Arc::new(LocalFs), dir)?, TABLE.parse()?);
    store.create_table(&name, TableDescriptor::new(vec![FamilyDescriptor::new("d")]), Vec::new())?;
    let start = Instant::now();
    let put_until_the_end = |thread: u64| -> Result<u64> {
        let (mut rng, mut puts) = (fastrand::Rng::with_seed(thread), 0);
        while start.elapsed() < DURATION {
            let row = format!("{:08x}-{thread}-{puts}", rng.u32(..));
            store.mutate(&name, Mutation::new(row).put("d", "value", [b'x'; 100]))?;
            puts += 1;
        }
        Ok(puts)
    };
    let puts = thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|thread| scope.spawn(move || put_until_the_end(thread))).collect();
        running.into_iter().map(|thread| thread.join().map_err(|_| "a thread panicked")?).sum::<Result<u64>>()
    })?;
    let seconds = start.elapsed().as_secs_f64();

    let reopened = Store::open(Arc::new(LocalFs), dir)?;
    let rows = reopened.table(&name)?.count(&RowRange::default(), &ReadOptions::default())?;
    if rows != puts {
        return Err(format!("{puts} puts left {rows} rows").into());
    }
    Ok(json!({"per_second": puts as f64 / seconds}))
}
