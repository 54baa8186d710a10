//! A cursor moves as an index into the cells does, and skips wide rows unread.

use std::sync::Arc;

use fastrand::Rng;
use hbulk_hfile::{BlockCache, Caching, Cursor, Encoding, Reader, WriterOptions};

use crate::support::*;

/// Makes random moves with a cursor, and with an index into the cells.
pub fn check_moves(reader: &Arc<Reader>, caching: Caching, cells: &[OwnedCell], rng: &mut Rng) {
    let first_from = |row: &[u8]| cells.partition_point(|cell| *cell.row < *row);
    let row_before = |end: usize| end.checked_sub(1).map_or(cells.len(), |last| first_from(&cells[last].row));
    let past = |at: usize, is_passed: &dyn Fn(&OwnedCell) -> bool| {
        at + cells[at..].partition_point(|cell| cell.row == cells[at].row && is_passed(cell))
    };
    let (mut cursor, mut at) = (Cursor::new(reader.clone()).with_caching(caching), cells.len());
    for _ in 0..400 {
        let reach = [2, 20, 2000][rng.usize(..3)];
        let near = cells.get((at + rng.usize(..2 * reach)).saturating_sub(reach)).filter(|_| rng.u8(..4) > 0);
        let [mut row, mut qualifier] =
            near.map_or_else(|| [random_name(rng, 0), random_name(rng, 0)], |c| [c.row.clone(), c.qualifier.clone()]);
        row.extend(rng.bool().then_some(0));
        qualifier.extend(rng.bool().then_some(0));
        at = match rng.u8(..14) {
            0..3 => cursor.seek_row(&row).map(|()| first_from(&row)),
            3..6 => cursor.seek_row_before(Some(&row)).map(|()| row_before(first_from(&row))),
            6 => cursor.seek_row_before(None).map(|()| row_before(cells.len())),
            7..9 => cursor.next_row().map(|()| past(at, &|_| true)),
            9..12 => cursor.seek_column(&qualifier).map(|()| past(at, &|cell| cell.qualifier < qualifier)),
            _ => cursor.advance().map(|()| cells.len().min(at + 1)),
        }
        .unwrap();
        assert_eq!(cursor.cell(), cells.get(at).map(OwnedCell::cell));
        assert_eq!(cursor.starts_row(), cells.get(at).is_some_and(|cell| first_from(&cell.row) == at));
    }
}

/// Rows of short cells, of which some have thousands of columns or versions.
fn wide_cells(rng: &mut Rng) -> Vec<OwnedCell> {
    let mut cells = Vec::new();
    for _ in 0..40 {
        let row = random_name(rng, 1);
        for _ in 0..[1, 5, 40, 130, 2000][rng.usize(..5)] {
            let cell = OwnedCell::put(&*row, random_bytes(rng, 6), random_name(rng, 0));
            let versions = if rng.u16(..2000) == 0 { 1000 } else { 1 };
            cells.extend((7..7 + versions).map(|timestamp| OwnedCell { timestamp, ..cell.clone() }));
        }
    }
    cells.sort_by(|a, b| a.cell().cmp_key(&b.cell()));
    cells
}

#[test]
fn seeks_are_right_in_blocks_of_any_size_and_with_any_cache() {
    for &encoding in Encoding::ALL {
        for_seeds(24, |rng| {
            let options = WriterOptions {
                encoding,
                block_size: [0, 2000, 64 << 10, usize::MAX][rng.usize(..4)],
                index_chunk_size: [0, 500, usize::MAX][rng.usize(..3)],
                bloom_chunk_size: [0, usize::MAX][rng.usize(..2)],
                ..WriterOptions::default()
            };
            let rows = [0, 1, 2, 500, 500][rng.usize(..5)];
            let cells = if rng.u8(..3) == 0 { wide_cells(rng) } else { random_cells(rng, rows) };
            let cache = Arc::new(BlockCache::new([0, 150_000, usize::MAX][rng.usize(..3)]));
            let reader = open_cached(write(&cells, &options).0, &cache);
            assert_eq!(reader.verify().unwrap().cells, cells.len() as u64);
            for caching in [Caching::Normal, Caching::InMemory, Caching::Off] {
                check_moves(&reader, caching, &cells, rng);
            }
        });
    }
}

#[test]
fn a_reverse_scan_reads_each_block_once() {
    let cells: Vec<_> = (0..9000u32).map(|at| OwnedCell::put((at / 3).to_be_bytes(), [(at % 3) as u8], "v")).collect();
    for &encoding in Encoding::ALL {
        let options = WriterOptions { encoding, block_size: 2000, ..WriterOptions::default() };
        let cache = Arc::new(BlockCache::new(0));
        let reader = open_cached(write(&cells, &options).0, &cache);
        let (mut cursor, mut bound) = (Cursor::new(reader.clone()), None);
        for row in cells.chunk_by(|a, b| a.row == b.row).rev() {
            cursor.seek_row_before(bound.replace(&*row[0].row)).unwrap();
            for cell in row {
                assert_eq!(cursor.cell(), Some(cell.cell()));
                cursor.advance().unwrap();
            }
        }
        assert_eq!(cache.stats().misses, reader.verify().unwrap().data_blocks);
    }
}

#[test]
fn a_step_back_crosses_a_block_of_very_many_rows() {
    let cells: Vec<_> = (0..200_000u32).map(|row| OwnedCell::put(row.to_be_bytes(), "", "")).collect();
    let reader = open(write(&cells, &WriterOptions { block_size: usize::MAX, ..WriterOptions::default() }).0).unwrap();
    let (mut cursor, mut bound) = (Cursor::new(reader), None);
    for cell in cells.iter().rev() {
        cursor.seek_row_before(bound.replace(&*cell.row)).unwrap();
        assert_eq!(cursor.cell(), Some(cell.cell()));
    }
}

#[test]
fn wide_rows_are_skipped_by_the_index() {
    let mut cells: Vec<_> = (0..50_000u32).map(|column| OwnedCell::put("a", column.to_be_bytes(), "v")).collect();
    cells.extend((0..50_000).rev().map(|timestamp| OwnedCell { timestamp, ..OwnedCell::put("b", "p", "v") }));
    cells.extend([OwnedCell::put("b", "q", "v"), OwnedCell::put("c", "q", "v")]);
    for &encoding in Encoding::ALL {
        let options = WriterOptions { encoding, block_size: 4096, index_chunk_size: 500, ..WriterOptions::default() };
        let cache = Arc::new(BlockCache::new(0));
        let mut cursor = Cursor::new(open_cached(write(&cells, &options).0, &cache));
        let mut check = |at: usize, step: &dyn Fn(&mut Cursor) -> hbulk_hfile::Result<()>| {
            let before = cache.stats().misses;
            step(&mut cursor).unwrap();
            assert_eq!(cursor.cell(), Some(cells[at].cell()));
            assert!(cache.stats().misses - before <= 2, "{encoding} to {at}");
        };
        check(0, &|cursor| cursor.seek_row(b"a"));
        check(30_000, &|cursor| cursor.seek_column(&30_000u32.to_be_bytes()));
        check(50_000, &|cursor| cursor.next_row());
        check(100_000, &|cursor| cursor.seek_column(b"p\0"));
        check(50_000, &|cursor| cursor.seek_row(b"b"));
        check(100_001, &|cursor| cursor.seek_column(b"z"));
    }
}

#[test]
fn offsets_rise_with_the_rows() {
    let cells: Vec<_> = (1..=8000u32).map(|row| OwnedCell::put(row.to_be_bytes(), "q", [row as u8; 20])).collect();
    for index_chunk_size in [1000, 1 << 20] {
        let options = WriterOptions { block_size: 1000, index_chunk_size, ..WriterOptions::default() };
        let cache = Arc::new(BlockCache::new(1 << 20));
        let reader = open_cached(write(&cells, &options).0, &cache);
        let offsets: Vec<_> = (0..=8001u32).map(|row| reader.offset_of_row(&row.to_be_bytes()).unwrap()).collect();
        let end = offsets[8001];
        assert!(offsets.is_sorted() && offsets[..2] == [0, 0] && offsets[8000] < end && end < reader.info().size);
        assert!((0..).zip(&offsets).all(|(row, offset)| offset.abs_diff(end * row / 8000) < end / 50));
        assert_eq!(cache.stats().misses, 0);
    }
    assert_eq!(open(write(&[], &WriterOptions::default()).0).unwrap().offset_of_row(b"a").unwrap(), 0);
}
