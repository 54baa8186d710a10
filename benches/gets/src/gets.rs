//! Gets of whole rows that are there, and of rows that are not, with more and less in the caches.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hbulk_engine::{ReadOptions, Scan, Store, Table};
use hbulk_fs::LocalFs;
use hbulk_hfile::escape;
use rustix::fs::{Advice, fadvise};
use serde_json::{Value, json};

use crate::{Result, TABLE};

/// Few enough for their blocks to fit in the block cache.
const KEYS: usize = 1000;
const WARM_PASSES: usize = 20;
const SLOW_GETS: usize = 300;

/// Keys to get, and whether their rows exist.
struct Gets {
    keys: Vec<Vec<u8>>,
    exist: bool,
}

pub fn measure(dir: &Path, hbulk: &Path) -> Result<Value> {
    let table = table_of(&open(dir)?)?;
    let (regions, (rows, keys)) = (table.regions()?, sample_keys(&table)?);
    drop(table);
    // A miss lies right behind a row that exists, so the key ranges of the files do not give it away.
    let misses = Gets { keys: keys.iter().map(|key| [key, &b"?"[..]].concat()).collect(), exist: false };
    let hits = Gets { keys, exist: true };
    let cases = |gets: &Gets| -> Result<Value> {
        Ok(json!({
            "warm": gets.warm(dir, false)?,
            "snapshot": gets.warm(dir, true)?,
            "process": gets.in_processes(dir, hbulk)?,
            "cold": gets.cold(dir)?,
        }))
    };
    let files: Vec<_> = regions.iter().map(|region| region.files).collect();
    Ok(json!({"rows": rows, "files": files, "hits": cases(&hits)?, "misses": cases(&misses)?}))
}

impl Gets {
    /// From the block cache, in one snapshot or in a new one for each get.
    fn warm(&self, dir: &Path, takes_snapshots: bool) -> Result<Value> {
        let store = open(dir)?;
        let held = (!takes_snapshots).then(|| table_of(&store)).transpose()?;
        let get = |key: &[u8]| match &held {
            Some(table) => has_row(table, key),
            None => has_row(&table_of(&store)?, key),
        };
        let passes = |passes: usize| -> Result<Vec<Duration>> {
            self.keys.iter().cycle().take(passes * self.keys.len()).map(|key| self.timed(key, get)).collect()
        };
        passes(2)?;
        let before = store.cache_stats();
        let times = passes(WARM_PASSES)?;
        let after = store.cache_stats();
        if after.misses != before.misses {
            return Err("the blocks of the warm gets did not stay in the cache".into());
        }
        Ok(figures(times, Some(after.hits - before.hits)))
    }

    /// Each opens the store, none of whose files is in the page cache.
    fn cold(&self, dir: &Path) -> Result<Value> {
        let (mut times, mut blocks) = (Vec::new(), 0);
        for key in self.keys.iter().take(SLOW_GETS) {
            drop_from_page_cache(dir)?;
            times.push(self.timed(key, |key| {
                let store = open(dir)?;
                let found = has_row(&table_of(&store)?, key);
                blocks += store.cache_stats().misses;
                found
            })?);
        }
        Ok(figures(times, Some(blocks)))
    }

    /// From the page cache.
    fn in_processes(&self, dir: &Path, hbulk: &Path) -> Result<Value> {
        let get = |key: &[u8]| {
            let row = escape(key).to_string();
            let output = Command::new(hbulk).args(["get", TABLE, "--row", &row, "--store"]).arg(dir).output()?;
            match output.status.success() {
                true => Ok(!output.stdout.is_empty()),
                false => Err(String::from_utf8_lossy(&output.stderr).into()),
            }
        };
        let pass = || self.keys.iter().take(SLOW_GETS).map(|key| self.timed(key, get)).collect::<Result<_>>();
        pass()?;
        Ok(figures(pass()?, None))
    }

    fn timed(&self, key: &[u8], finds: impl FnOnce(&[u8]) -> Result<bool>) -> Result<Duration> {
        let start = Instant::now();
        let (found, time) = (finds(key)?, start.elapsed());
        if found == self.exist { Ok(time) } else { Err(format!("the get of {} went wrong", escape(key)).into()) }
    }
}

fn figures(mut times: Vec<Duration>, data_blocks: Option<u64>) -> Value {
    times.sort();
    let micros = |percent: usize| times[times.len() * percent / 100].as_secs_f64() * 1e6;
    let mut figures = json!({"p50": micros(50), "p99": micros(99)});
    if let Some(blocks) = data_blocks {
        figures["blocks"] = json!(blocks as f64 / times.len() as f64);
    }
    figures
}

/// The number of rows, and an even sample of their keys in random order.
fn sample_keys(table: &Table) -> Result<(usize, Vec<Vec<u8>>)> {
    let options = ReadOptions { cache_blocks: false, ..ReadOptions::default() };
    let (mut rows, mut keys) = (table.scan(Scan { options, ..Scan::default() }), Vec::new());
    while let Some(row) = rows.next_row()? {
        keys.push(row.key().to_vec());
    }
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    let rows = keys.len();
    keys.truncate(KEYS);
    if rows == 0 { Err("the table has no rows".into()) } else { Ok((rows, keys)) }
}

/// Pages that are mapped would stay, so no store may be open.
fn drop_from_page_cache(dir: &Path) -> Result<()> {
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.is_dir() {
            drop_from_page_cache(&path)?;
        } else {
            fadvise(File::open(&path)?, 0, None, Advice::DontNeed)?;
        }
    }
    Ok(())
}

fn open(dir: &Path) -> Result<Store> {
    Ok(Store::open(Arc::new(LocalFs), dir)?)
}

fn table_of(store: &Store) -> Result<Table> {
    Ok(store.table(&TABLE.parse()?)?)
}

fn has_row(table: &Table, key: &[u8]) -> Result<bool> {
    Ok(table.get(key, &ReadOptions::default())?.is_some())
}
