//! Random loads and writes, read back in every way and compared with a list of cells and HBase's rules said plainly.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use fastrand::Rng;
use hbulk_engine::{
    BufferedWriter, Columns, Commit, Compaction, Delete, FamilyDescriptor, KeepDeleted, Mutation, ReadOptions,
    RowRange, Scan, Store, StoreOptions, Table, TableDescriptor,
};
use hbulk_fs::MemFs;
use hbulk_hfile::{BloomKind, CellKind, Compression, Encoding, WriterOptions};

use crate::support::{OwnedCell, cells_of, name, open, raw_scan, scan, table, write_file};

const FAMILIES: [&str; 3] = ["e", "d", "dd"];

/// Each key once, with the value that wins, in key order.
#[derive(Clone)]
struct Model {
    descriptor: TableDescriptor,
    cells: Vec<OwnedCell>,
}

fn hides(marker: &OwnedCell, put: &OwnedCell) -> bool {
    let same_column = marker.qualifier == put.qualifier;
    match marker.kind {
        CellKind::Put => false,
        CellKind::Delete => same_column && put.timestamp == marker.timestamp,
        CellKind::DeleteColumn => same_column && put.timestamp <= marker.timestamp,
        CellKind::DeleteFamilyVersion => put.timestamp == marker.timestamp,
        CellKind::DeleteFamily => put.timestamp <= marker.timestamp,
    }
}

impl Model {
    /// Adds cells that win over those already there, and of which the first copy wins.
    fn add(&mut self, mut cells: Vec<OwnedCell>) {
        cells.append(&mut self.cells);
        cells.sort_by(|a, b| a.key().cmp(&b.key()));
        cells.dedup_by(|a, b| a.key() == b.key());
        self.cells = cells;
    }

    fn read(&self, Scan { range, reverse, options }: &Scan) -> Vec<OwnedCell> {
        let in_range = |row: &Vec<u8>| range.start <= *row && (range.stop.is_empty() || *row < range.stop);
        let is_wanted = |cell: &OwnedCell| {
            let has = |wanted: &Columns| {
                wanted.family == cell.family && wanted.qualifier.as_ref().is_none_or(|name| *name == cell.qualifier)
            };
            options.time_range.contains(&cell.timestamp)
                && (options.columns.is_empty() || options.columns.iter().any(has))
        };
        let mut found = Vec::new();
        for family in self.cells.chunk_by(|a, b| (&a.row, &a.family) == (&b.row, &b.family)) {
            let family_versions = self.descriptor.family(&family[0].family).unwrap().versions;
            let limit = if options.raw { options.versions } else { options.versions.min(family_versions) };
            let keeps_deleted = self.descriptor.family(&family[0].family).unwrap().keep_deleted == KeepDeleted::True;
            let markers = family.iter().filter(|marker| !keeps_deleted || marker.timestamp < options.time_range.end);
            let is_live = |cell: &&OwnedCell| cell.kind == CellKind::Put && !markers.clone().any(|m| hides(m, cell));
            for column in family.chunk_by(|a, b| a.qualifier == b.qualifier) {
                let mut puts = 0;
                let shown = column
                    .iter()
                    .filter(|cell| in_range(&cell.row) && is_wanted(cell) && (options.raw || is_live(cell)));
                found.extend(shown.cloned().take_while(|cell| {
                    puts += u32::from(cell.kind == CellKind::Put);
                    puts <= limit
                }));
            }
        }
        if *reverse {
            found.sort_by(|a, b| b.row.cmp(&a.row));
        }
        found
    }
}

/// Short keys from a small alphabet, so that equal keys, prefixes and direct successors are common.
fn key(rng: &mut Rng, least: usize) -> Vec<u8> {
    (0..rng.usize(least..=3)).map(|_| rng.choice([0, b'"', b'm', 0xff]).unwrap()).collect()
}

fn random_cells(rng: &mut Rng, markers: f64) -> Vec<OwnedCell> {
    let family = rng.choice(FAMILIES).unwrap();
    let rows: Vec<_> = (0..rng.usize(1..20)).map(|_| key(rng, 1)).collect();
    let kinds = [CellKind::Delete, CellKind::DeleteColumn, CellKind::DeleteFamilyVersion, CellKind::DeleteFamily];
    let count = rng.usize(..150);
    let mut cell = || {
        let kind = if rng.f64() < markers { rng.choice(kinds).unwrap() } else { CellKind::Put };
        let qualifier = if kind.deletes_family() { "" } else { rng.choice(["", "a", "ab", "bb"]).unwrap() };
        let value = if kind == CellKind::Put { rng.u32(..).to_string() } else { String::new() };
        let put = OwnedCell::put(rng.choice(&rows).unwrap().clone(), rng.i64(0..6), value);
        OwnedCell { family: family.into(), qualifier: qualifier.into(), kind, ..put }
    };
    let mut cells: Vec<_> = (0..count).map(|_| cell()).collect();
    cells.sort_by(|a, b| a.key().cmp(&b.key()));
    cells
}

fn random_load(rng: &mut Rng, store: &Store, model: &mut Model, markers: f64) {
    let load = store.begin_load(&name("t")).unwrap();
    let mut files = Vec::new();
    for number in 0..rng.i64(0..5) {
        let options = WriterOptions {
            compression: rng.choice([Compression::None, Compression::Snappy]).unwrap(),
            encoding: *rng.choice(Encoding::ALL).unwrap(),
            bloom: *rng.choice(BloomKind::ALL).unwrap(),
            block_size: rng.choice([40, 300, 5000]).unwrap(),
            index_chunk_size: 200,
            bulk_load_time: Some(number),
            ..WriterOptions::default()
        };
        let cells = random_cells(rng, markers);
        files.push((write_file(&load, &cells, &options).unwrap(), number, cells));
    }
    let splits = Vec::from_iter((0..rng.usize(..8)).map(|_| key(rng, 1)).collect::<BTreeSet<_>>());
    let new_files = files.iter().map(|(file, ..)| file.clone()).collect();
    load.commit(Commit { descriptor: model.descriptor.clone(), splits, files: new_files, record: ().into() }).unwrap();

    files.sort_by_key(|(file, written_at, _)| (file.summary.size, Reverse(*written_at)));
    model.add(files.into_iter().flat_map(|(.., cells)| cells).collect());
}

/// Each cell is a write of its own or part of its row's, and the last of equal keys wins.
fn random_writes(rng: &mut Rng, store: &Store, model: &mut Model, markers: f64) {
    let mut cells = [random_cells(rng, markers), random_cells(rng, markers)].concat();
    rng.shuffle(&mut cells);
    if rng.bool() {
        cells.sort_by(|a, b| a.row.cmp(&b.row));
    }
    let size = rng.choice([0, 200, 1 << 20]).unwrap();
    let write = |writer: &mut BufferedWriter<'_>| {
        cells.chunk_by(|a, b| a.row == b.row).try_for_each(|row| {
            let mut mutation = Mutation::new(&row[0].row);
            for OwnedCell { family, qualifier, timestamp, kind, value, .. } in row {
                match kind {
                    CellKind::Put => mutation.put_at(family, qualifier, value, Some(*timestamp)),
                    CellKind::Delete => mutation.delete(Delete::Version(family, qualifier), Some(*timestamp)),
                    CellKind::DeleteColumn => mutation.delete(Delete::Column(family, qualifier), Some(*timestamp)),
                    CellKind::DeleteFamilyVersion => mutation.delete(Delete::FamilyVersion(family), Some(*timestamp)),
                    CellKind::DeleteFamily => mutation.delete(Delete::Family(family), Some(*timestamp)),
                };
            }
            writer.mutate(&mutation)
        })
    };
    store.write_buffered(&name("t"), size, write).unwrap();
    cells.reverse();
    model.add(cells);
}

fn random_upkeep(rng: &mut Rng, store: &Store) {
    let (name, row) = (name("t"), key(rng, 1));
    let range = if rng.bool() { RowRange::default() } else { RowRange::of_row(&row) };
    let splits = table(store, "t").splits();
    match rng.u8(..5) {
        0 if !splits.contains(&row) => store.split(&name, &row),
        1 if !splits.is_empty() => store.merge(&name, &RowRange { start: Vec::new(), ..RowRange::of_row(&splits[0]) }),
        2 => store.compact(&name, rng.choice([Compaction::Major, Compaction::Settled]).unwrap(), &range, None),
        _ => store.flush(&name, &range),
    }
    .unwrap();
}

fn compare_reads(rng: &mut Rng, table: &Table, model: &Model) {
    assert!(table.max_timestamp() >= model.cells.iter().map(|cell| cell.timestamp).max());
    let mut probes = FAMILIES.map(|family| (family, table.probe(family)));
    for _ in 0..12 {
        let range = RowRange { start: key(rng, 0), stop: key(rng, 0) };
        let range = if rng.u8(..3) == 0 { RowRange::default() } else { range };
        let (versions, raw) = (rng.choice([1, 2, 3, u32::MAX]).unwrap(), rng.bool());
        let mut options = ReadOptions { versions, raw, ..ReadOptions::default() };
        if !raw && rng.bool() {
            options.time_range = rng.i64(0..4)..rng.i64(2..7);
        }
        for _ in 0..if raw { 0 } else { rng.u8(..6).saturating_sub(2) } {
            let qualifier = rng.choice([None, Some(""), Some("a"), Some("b"), Some("bb")]).unwrap();
            options
                .columns
                .push(Columns { family: rng.choice(FAMILIES).unwrap().into(), qualifier: qualifier.map(Vec::from) });
        }
        let query = Scan { range: range.clone(), reverse: rng.bool(), options };
        assert_eq!(scan(table, query.clone()).unwrap(), model.read(&query), "{query:?}");

        let newest = model.read(&range.clone().into());
        let rows = model.read(&query).chunk_by(|a, b| a.row == b.row).count() as u64;
        assert_eq!(table.count(&range, &query.options).unwrap(), rows, "{query:?}");
        let most = rng.usize(1..20);
        let pieces = table.partition(&range, most).unwrap();
        assert!((1..=most).contains(&pieces.len()));
        let joined: Vec<_> = pieces.into_iter().flat_map(|piece| scan(table, piece.into()).unwrap()).collect();
        assert_eq!(joined, newest, "{range:?} in {most}");

        for row in [key(rng, 0), key(rng, 1), key(rng, 1)] {
            let got = table.get(&row, &query.options).unwrap();
            let expected = model.read(&Scan { range: RowRange::of_row(&row), ..query.clone() });
            assert_eq!(got.as_ref().map(cells_of), Some(expected).filter(|cells| !cells.is_empty()), "{row:?}");
            for (family, probe) in &mut probes {
                let is_stored = model.cells.iter().any(|cell| cell.row == row && cell.family == *family);
                assert!(probe.may_contain(&row).unwrap() || !is_stored, "{row:?} in {family}");
            }
        }
    }
}

#[test]
fn reads_match_the_model() {
    for seed in 0..30 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let family = |name| FamilyDescriptor { versions: rng.u32(1..5), ..FamilyDescriptor::new(name) };
        let mut model = Model { descriptor: TableDescriptor::new(FAMILIES.map(family).into()), cells: Vec::new() };
        let markers = rng.choice([0.0, 0.05, 0.3]).unwrap();
        let store = open(&MemFs::new()).unwrap();

        random_load(rng, &store, &mut model, markers);
        let first = table(&store, "t");
        let first_model = model.clone();
        for _ in 0..if seed == 0 { 18 } else { 4 } {
            if seed % 2 == 1 && rng.u8(..3) > 0 {
                random_writes(rng, &store, &mut model, markers);
            } else {
                random_load(rng, &store, &mut model, markers);
            }
            compare_reads(rng, &table(&store, "t"), &model);
        }
        compare_reads(rng, &first, &first_model);
        let problems = store.snapshot().unwrap().verify(None).unwrap().problems;
        assert!(problems.is_empty(), "{problems:?}");
    }
}

/// Families that keep everything give upkeep nothing to drop, so every read must stay as it is.
#[test]
fn upkeep_changes_no_read_and_no_snapshot() {
    for seed in 0..25 {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        let family = |name| FamilyDescriptor {
            versions: u32::MAX,
            keep_deleted: KeepDeleted::True,
            encoding: *rng.choice(Encoding::ALL).unwrap(),
            bloom: *rng.choice(BloomKind::ALL).unwrap(),
            block_size: 100,
            ..FamilyDescriptor::new(name)
        };
        let descriptor = TableDescriptor { max_file_size: 16_000, ..TableDescriptor::new(FAMILIES.map(family).into()) };
        let (mut model, disk) = (Model { descriptor, cells: Vec::new() }, MemFs::new());
        let options = StoreOptions { memstore_size: 100_000, threads: NonZeroUsize::new(2), ..StoreOptions::default() };
        let stores = [(); 2].map(|()| open(&disk).unwrap().with_options(options.clone()));
        random_load(rng, &stores[0], &mut model, 0.0);
        let mut older = (table(&stores[0], "t"), model.clone());

        for _ in 0..16 {
            let store = rng.choice(&stores).unwrap();
            match rng.u8(..4) {
                0 => random_load(rng, store, &mut model, 0.1),
                1 => random_writes(rng, store, &mut model, 0.1),
                _ => random_upkeep(rng, store),
            }
            let now = table(rng.choice(&stores).unwrap(), "t");
            // The one thing that may go is a marker that is older than every value beside it.
            let stored = raw_scan(&now).unwrap();
            model.cells.retain(|cell| {
                cell.kind == CellKind::Put
                    || stored.binary_search_by(|other| other.key().cmp(&cell.key())).is_ok()
                    || hides_any(cell, &stored)
            });
            compare_reads(rng, &now, &model);
            if rng.u8(..4) == 0 {
                compare_reads(rng, &older.0, &older.1);
                older = (now, model.clone());
            }
        }
        let report = stores[0].snapshot().unwrap().verify(None).unwrap();
        assert!(report.problems.is_empty() && report.strays.is_empty(), "{report:?}");
    }
}

fn hides_any(marker: &OwnedCell, cells: &[OwnedCell]) -> bool {
    let is_beside =
        |cell: &&OwnedCell| (&cell.row, &cell.family, cell.kind) == (&marker.row, &marker.family, CellKind::Put);
    cells.iter().filter(is_beside).any(|cell| hides(marker, cell))
}
