//! Random histories of writes, loads and upkeep, with faults and restarts anywhere in them, recovery included.
//!
//! `HBULK_CRASH_SEEDS` sets the number of histories. Each has [`LIVES`] crashes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fastrand::Rng;
use hbulk_engine::{
    Check, Commit, Compaction, Condition, Delete, Error, FamilyDescriptor, Mutation, Result, RowRange, Scan, Store,
    StoreOptions, TableDescriptor,
};
use hbulk_fs::{Fault, Loss, MemFs};
use rayon::prelude::*;

use crate::support::{Clock, OwnedCell, commit_of, files_ending, name, open, row, scan, write_file};

const LIVES: usize = 8;
const TABLES: [&str; 2] = ["t", "u"];
const ROWS: usize = 24;

/// The newest value of each table, row and column.
type Contents = BTreeMap<(&'static str, Vec<u8>, String), Vec<u8>>;
type Verdict<T = ()> = std::result::Result<T, String>;

#[derive(Clone, Debug)]
enum Action {
    /// Both families of some rows, in one buffer.
    Put(Vec<usize>),
    DeleteRow(usize),
    DeleteColumn(usize),
    Increment,
    PutIfAbsent(usize),
    /// Every third row, across all regions.
    Load(usize),
    Truncate,
    Flush(RowRange),
    Compact(Compaction),
    Split(usize),
    Merge,
    Upkeep,
}

impl Action {
    fn random(rng: &mut Rng) -> Self {
        let number = rng.usize(..ROWS);
        match rng.u8(..40) {
            0..12 => Self::Put((0..rng.usize(1..6)).map(|_| rng.usize(..ROWS)).collect()),
            12..15 => Self::DeleteRow(number),
            15..18 => Self::DeleteColumn(number),
            18..23 => Self::Increment,
            23..25 => Self::PutIfAbsent(number),
            25..30 => Self::Load(number % 3),
            30 => Self::Truncate,
            31 | 32 => Self::Flush(RowRange::default()),
            33 => Self::Flush(RowRange::of_row(&row(number))),
            34 | 35 => Self::Compact(rng.choice([Compaction::Major, Compaction::Settled]).unwrap()),
            36 => Self::Split(number),
            37 => Self::Merge,
            _ => Self::Upkeep,
        }
    }

    /// Gives the counter's value, if it was incremented.
    fn run(&self, store: &Store, table: &str, tag: &[u8]) -> Result<Option<i64>> {
        let name = &name(table);
        let all = &RowRange::default();
        match self {
            Self::Put(rows) => {
                let mut puts =
                    rows.iter().map(|&number| Mutation::new(row(number)).put("d", "q", tag).put("e", "q", tag).clone());
                store.write_buffered(name, 1 << 20, |writer| puts.try_for_each(|put| writer.mutate(&put)))?;
            }
            Self::DeleteRow(number) => store.mutate(name, Mutation::new(row(*number)).delete(Delete::Row, None))?,
            Self::DeleteColumn(number) => {
                store.mutate(name, Mutation::new(row(*number)).delete(Delete::Column("d", b"q"), None))?;
            }
            Self::Increment => return Ok(store.increment(name, b"n", &[("e", b"q", 1)])?.pop()),
            Self::PutIfAbsent(number) => {
                let check = Check { family: "d".into(), qualifier: b"q".into(), condition: Condition::Absent };
                store.check_and_mutate(name, check, Mutation::new(row(*number)).put("d", "q", tag))?;
            }
            Self::Load(first) => {
                let load = store.begin_load(name)?;
                let timestamp = load.timestamp()?;
                let cell = |number| OwnedCell::put(row(number), timestamp, tag);
                let cells: Vec<_> = (*first..ROWS).step_by(3).map(cell).collect();
                let options = descriptor().families[0].writer_options();
                let files = cells.chunks(4).map(|cells| write_file(&load, cells, &options)).collect::<Result<_>>()?;
                load.commit(Commit { descriptor: descriptor(), ..commit_of(files) })?;
            }
            Self::Truncate => store.truncate_table(name, true)?,
            Self::Flush(range) => store.flush(name, range)?,
            Self::Compact(kind) => store.compact(name, *kind, all, None)?,
            Self::Split(number) if !store.table(name)?.splits().contains(&row(*number)) => {
                store.split(name, &row(*number))?
            }
            Self::Merge if !store.table(name)?.splits().is_empty() => store.merge(name, all)?,
            _ => store.upkeep(name)?,
        }
        Ok(None)
    }

    fn apply(&self, contents: &mut Contents, table: &'static str, tag: &[u8]) -> Option<i64> {
        let key = |number: usize, family: &str| (table, row(number), family.to_owned());
        match self {
            Self::Put(rows) => {
                contents.extend(rows.iter().flat_map(|&at| ["d", "e"].map(|family| (key(at, family), tag.to_vec()))))
            }
            Self::DeleteRow(number) => contents.retain(|other, _| (other.0, &other.1) != (table, &row(*number))),
            Self::DeleteColumn(number) => _ = contents.remove(&key(*number, "d")),
            Self::Increment => {
                let counter = contents.entry((table, b"n".into(), "e".into())).or_insert(vec![0; 8]);
                let count = i64::from_be_bytes(counter[..].try_into().unwrap()) + 1;
                *counter = count.to_be_bytes().into();
                return Some(count);
            }
            Self::PutIfAbsent(number) => _ = contents.entry(key(*number, "d")).or_insert(tag.to_vec()),
            Self::Load(first) => contents.extend((*first..ROWS).step_by(3).map(|at| (key(at, "d"), tag.to_vec()))),
            Self::Truncate => contents.retain(|other, _| other.0 != table),
            _ => {}
        }
        None
    }
}

/// Small blocks and regions, so that upkeep has splits to make.
fn descriptor() -> TableDescriptor {
    let family = |name| FamilyDescriptor { block_size: 64, ..FamilyDescriptor::new(name) };
    TableDescriptor { max_file_size: 22_000, ..TableDescriptor::new(vec![family("d"), family("e")]) }
}

struct History {
    rng: Rng,
    disk: MemFs,
    clock: Clock,
    /// What the store may hold. There is more than one only after an error that left it open.
    possible: BTreeSet<Contents>,
    /// The syncs that the disk leaves out.
    ignored: fn(&Path) -> bool,
    /// What the faults struck: actions, and the files that were being written.
    struck: BTreeSet<String>,
}

impl History {
    fn play(seed: u64, ignored: fn(&Path) -> bool) -> Verdict<BTreeSet<String>> {
        let (rng, disk, possible) = (Rng::with_seed(seed), MemFs::new(), [Contents::new()].into());
        let mut history = Self { rng, disk, clock: Clock::new(), possible, ignored, struck: BTreeSet::new() };
        let store = history.open().unwrap();
        TABLES.iter().for_each(|table| store.create_table(&name(table), descriptor(), vec![row(12)]).unwrap());
        for life in 0..LIVES {
            history
                .live()
                .and_then(|()| history.restart())
                .map_err(|why| format!("seed {seed}, life {life}: {why}"))?;
        }
        history.check_tidy().map_err(|why| format!("seed {seed}: {why}"))?;
        Ok(history.struck)
    }

    fn open(&self) -> Result<Store> {
        Ok(open(&self.disk)?.with_options(StoreOptions { memstore_size: 20_000, ..self.clock.options() }))
    }

    /// Two processes take turns. Some faults pass, and the last one is a crash.
    fn live(&mut self) -> Verdict {
        let ignored = self.ignored;
        self.disk.ignore_syncs(move |_, path| ignored(path));
        let stores = [(); 2].map(|()| self.open().unwrap());
        let passing = [Fault::Error, Fault::ErrorAfterEffect, Fault::Full];
        let mut faults: Vec<_> = (0..self.rng.usize(..3)).map(|_| self.rng.choice(passing).unwrap()).collect();
        faults.push(Fault::Crash);
        for fault in faults {
            // A near step strikes the recovery from the fault before.
            let span = self.rng.choice([50, 150, 1000]).unwrap();
            let step = self.disk.steps() + self.rng.u64(..span);
            self.disk.inject(step, fault);
            let actions_after = if fault == Fault::Full { 3 } else { 0 };
            for _ in 0..=actions_after {
                while {
                    let store = self.rng.choice(&stores).unwrap();
                    self.act(store, step)?;
                    self.disk.steps() <= step
                } {}
            }
            self.disk.heal();
        }
        Ok(())
    }

    fn act(&mut self, store: &Store, fault_at: u64) -> Verdict {
        let (action, table) = (Action::random(&mut self.rng), self.rng.choice(TABLES).unwrap());
        let tag = self.rng.u32(..).to_string().into_bytes();
        let outcome = action.run(store, table, &tag);
        let apply = |mut contents: Contents| (action.apply(&mut contents, table, &tag), contents);
        let applied = self.possible.clone().into_iter().map(apply);
        match outcome {
            Ok(count) => {
                self.possible = applied.filter(|(its, _)| *its == count).map(|(_, contents)| contents).collect()
            }
            Err(error) if self.disk.steps() <= fault_at => return Err(format!("{action:?} failed by itself: {error}")),
            Err(error) => {
                // Only these are commits of their own.
                if matches!(error, Error::CommitUncertain { .. })
                    && !matches!(action, Action::Load(_) | Action::Truncate | Action::Split(_) | Action::Merge)
                {
                    return Err(format!("{action:?} was not made, and says: {error}"));
                }
                self.possible.extend(applied.filter(|_| error.is_uncertain()).map(|(_, contents)| contents));
                self.note(&action, &error);
            }
        }
        if self.possible.is_empty() { Err(format!("{action:?} gave a count that it cannot have")) } else { Ok(()) }
    }

    fn note(&mut self, action: &Action, error: &Error) {
        let text = format!("{action:?} {error}");
        self.struck.extend(PLACES.iter().filter(|place| text.contains(**place)).map(|place| (*place).to_owned()));
    }

    fn restart(&mut self) -> Verdict {
        let seeded = Loss::Seeded(self.rng.u64(..));
        let loss = self.rng.choice([Loss::Nothing, Loss::Everything, seeded, seeded]).unwrap();
        self.disk = self.disk.restart(loss);
        let found = self.read().map_err(|error| format!("after {loss:?}: {error}"))?;
        if !self.possible.contains(&found) {
            return Err(format!("after {loss:?} the store has {found:?}, and not one of {:?}", self.possible));
        }
        if loss != Loss::Nothing {
            self.possible = [found].into();
        }
        Ok(())
    }

    fn read(&self) -> Result<Contents> {
        let (snapshot, mut contents) = (self.open()?.snapshot()?, Contents::new());
        snapshot.verify(None)?.problems.pop().map_or(Ok(()), Err)?;
        for table in TABLES {
            let cells = scan(&snapshot.table(&name(table)).ok_or(Error::NoTable(name(table)))?, Scan::default())?;
            contents.extend(cells.into_iter().map(|cell| ((table, cell.row, cell.family), cell.value)));
        }
        Ok(contents)
    }

    /// A flush of each table leaves nothing on the disk that is not needed.
    fn check_tidy(&self) -> Verdict {
        let store = self.open().unwrap();
        TABLES.iter().for_each(|table| store.flush(&name(table), &RowRange::default()).unwrap());
        let report = store.snapshot().unwrap().verify(None).unwrap();
        let (files, edits) = (files_ending(&self.disk, ".hfile"), files_ending(&self.disk, "/manifest"));
        let is_tidy = report.strays.is_empty() && files.len() == report.files && edits.len() < 48;
        if is_tidy { Ok(()) } else { Err(format!("{report:?} beside {files:?} and {edits:?}")) }
    }
}

const PLACES: [&str; 12] = [
    "Put",
    "Increment",
    "Load",
    "Truncate",
    "Split",
    "Merge",
    "flush-",
    "upkeep-",
    "/log",
    ".staging/log",
    "cannot sync",
    "storage",
];

#[test]
fn no_acknowledged_write_is_lost_and_no_load_is_partial() {
    let seeds = std::env::var("HBULK_CRASH_SEEDS").map_or(1250, |seeds| seeds.parse().unwrap());
    let struck: Verdict<Vec<_>> = (0..seeds).into_par_iter().map(|seed| History::play(seed, |_| false)).collect();
    let struck = BTreeSet::from_iter(struck.unwrap().into_iter().flatten());
    assert_eq!(struck, PLACES.map(str::to_owned).into());
    println!("{} crashes", seeds as usize * LIVES);
}

#[test]
fn histories_notice_each_kind_of_sync_that_is_left_out() {
    fn has(path: &Path, start: &str, end: &str) -> bool {
        let path = path.to_string_lossy();
        path.contains(start) && path.ends_with(end)
    }
    let kinds: [fn(&Path) -> bool; 9] = [
        |path| has(path, "/commit-", "/log"),
        |path| has(path, "/edit-", "/log"),
        |path| has(path, "/edit-", "/manifest"),
        |path| has(path, "/edit-", ".staging"),
        |path| has(path, "/flush-", ".hfile"),
        |path| has(path, "/flush-", ".staging"),
        |path| has(path, "/upkeep-", ".hfile"),
        |path| has(path, "", "manifest-checkpoint.new"),
        |path| has(path, "", "/store"),
    ];
    for (kind, ignored) in kinds.into_iter().enumerate() {
        assert!((0..100).any(|seed| History::play(seed, ignored).is_err()), "sync {kind} is not needed, or not tested");
    }
}
