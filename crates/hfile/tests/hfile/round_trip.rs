//! What is written is read back, by scans and by seeks.

use fastrand::Rng;
use hbulk_hfile::{Assembler, BloomKind, Caching, CellKind, Compression, Encoder, WriterOptions};

use crate::seeks::check_moves;
use crate::support::*;

fn rows_of(cells: &[OwnedCell]) -> Vec<&[u8]> {
    let mut rows: Vec<&[u8]> = cells.iter().map(|cell| &*cell.row).collect();
    rows.dedup();
    rows
}

#[test]
fn every_format_gives_its_cells_back() {
    for (seed, options) in (0..).zip(all_formats()) {
        println!("seed {seed}, {options:?}");
        let rng = &mut Rng::with_seed(seed);
        let cells = random_cells(rng, 250);
        let (bytes, summary) = write(&cells, &options);
        assert_eq!(summary.size, bytes.len() as u64);
        let reader = open(bytes).unwrap();
        assert!(scan(&reader).unwrap() == cells);
        check_moves(&reader, Caching::Off, &cells, rng);

        let (info, found, rows) = (reader.info(), reader.verify().unwrap(), rows_of(&cells));
        assert!(info.index_levels >= 3);
        assert_eq!(
            (info.compression, info.encoding, info.bloom),
            (options.compression, options.encoding, options.bloom)
        );
        assert_eq!(info.zstd_layout, (options.compression == Compression::Zstd).then_some(options.zstd_layout));
        assert_eq!(info.delete_family_count, Some(cells.iter().filter(|c| c.kind.deletes_family()).count() as u64));
        let expected = (cells.len() as u64, rows.len() as u64, rows[0], rows[rows.len() - 1], 0, i64::MAX);
        let (f, s) = (&found, &summary);
        assert_eq!((f.cells, f.rows, &*f.first_row, &*f.last_row, f.min_timestamp, f.max_timestamp), expected);
        assert_eq!((s.cells, s.rows, &*s.first_row, &*s.last_row, s.min_timestamp, s.max_timestamp), expected);
        let markers = cells.iter().filter(|cell| cell.kind != CellKind::Put).count() as u64;
        assert_eq!([(f.markers, f.longest_value), (s.markers, s.longest_value)], [(markers, 0); 2]);
        assert_eq!((&*found.family, found.has_system_tags), (FAMILY, false));
    }
}

#[test]
fn cells_larger_than_a_codec_chunk_survive() {
    let mut noise = vec![0; 500_000];
    Rng::with_seed(1).fill(&mut noise);
    let cells = [
        OwnedCell::put("a", "q", vec![0; 3 << 20]),
        OwnedCell::put("a", vec![b'r'; 70_000], noise),
        OwnedCell::put(vec![b'b'; 32_767], "", ""),
    ];
    for options in all_formats().iter().filter(|options| options.bloom == BloomKind::RowCol) {
        let (bytes, summary) = write(&cells, options);
        let reader = open(bytes).unwrap();
        assert_eq!([reader.verify().unwrap().longest_value, summary.longest_value], [3 << 20; 2]);
        assert!(scan(&reader).unwrap() == cells, "{options:?}");
    }
}

#[test]
fn a_file_may_end_after_any_segment() {
    for_seeds(20, |rng| {
        let options = rng.choice(all_formats()).unwrap();
        let cells = random_cells(rng, 200);
        let (mut encoder, mut segments) = (Encoder::new(&options), Vec::new());
        for (at, cell) in cells.iter().enumerate() {
            encoder.append(&cell.cell()).unwrap();
            let ends_row = cells.get(at + 1).is_none_or(|next| next.row != cell.row);
            if rng.u8(..10) == 0 {
                segments.push(encoder.take_segment(ends_row && rng.bool()).unwrap());
            }
        }
        segments.push(encoder.take_segment(true).unwrap());
        assert_eq!(encoder.pending_bytes(), 0);

        let (mut segments, mut read) = (segments.into_iter().peekable(), Vec::<OwnedCell>::new());
        while segments.peek().is_some() {
            let sink = Sink::default();
            let mut assembler = Assembler::new(sink.file(), &options);
            segments.by_ref().take(rng.usize(1..5)).for_each(|segment| assembler.append(segment).unwrap());
            assembler.finish().unwrap();
            let reader = open(sink.bytes()).unwrap();
            let found = reader.verify().unwrap();
            assert!(found.cells == 0 || read.last().is_none_or(|last| last.row < found.first_row));
            read.extend(scan(&reader).unwrap());
        }
        assert!(read == cells);
    });
}

#[test]
fn rows_that_span_blocks_are_not_held_back() {
    let options = WriterOptions { block_size: 100, ..WriterOptions::default() };
    let (mut encoder, mut taken) = (Encoder::new(&options), 0);
    for row in 1..=50 {
        (0..40).for_each(|column| encoder.append(&OwnedCell::put([row], [column], [column; 9]).cell()).unwrap());
        taken += encoder.take_segment(false).unwrap().cells();
        assert_eq!(taken, 40 * u64::from(row - 1));
    }
}

#[test]
fn bloom_filters_rule_out_most_absent_keys() {
    let row = |number: u32| format!("row-{number:06}").into_bytes();
    let mut cells: Vec<_> = (0..20_000).map(|number| OwnedCell::put(row(2 * number), "q", "")).collect();
    cells[5] = OwnedCell { kind: CellKind::DeleteFamily, ..OwnedCell::put(row(10), "", "") };
    for &bloom in BloomKind::ALL {
        let options = WriterOptions { bloom, block_size: 500, bloom_chunk_size: 4096, ..WriterOptions::default() };
        let reader = open(write(&cells, &options).0).unwrap();
        assert!(cells.iter().all(|cell| reader.may_contain_column(&cell.row, b"q").unwrap()));
        assert!(cells.iter().all(|cell| reader.may_contain_row(&cell.row).unwrap()));

        let hits = |has: &dyn Fn(u32) -> bool| (0..20_000).filter(|&number| has(number)).count();
        let rows = hits(&|number| reader.may_contain_row(&row(2 * number + 1)).unwrap());
        let columns = hits(&|number| reader.may_contain_column(&row(2 * number), b"other").unwrap());
        assert!(if bloom == BloomKind::Row { rows < 250 } else { rows == 20_000 }, "{bloom}: {rows}");
        assert!(if bloom == BloomKind::RowCol { columns < 250 } else { columns == 20_000 }, "{bloom}: {columns}");
    }
}

#[test]
fn sampled_rows_cut_even_pieces() {
    let cells: Vec<_> = (0..8000u32).map(|row| OwnedCell::put(row.to_be_bytes(), "q", [row as u8; 20])).collect();
    for index_chunk_size in [80, 1000, 1 << 20] {
        let options = WriterOptions { block_size: 200, index_chunk_size, ..WriterOptions::default() };
        let reader = open(write(&cells, &options).0).unwrap();
        for pieces in [1, 2, 8, 100] {
            let cuts = reader.sample_rows(pieces).unwrap();
            let mut ends: Vec<_> = cuts.iter().map(|cut| cells.partition_point(|cell| cell.row < *cut)).collect();
            ends.splice(..0, [0]);
            ends.push(cells.len());
            assert_eq!(ends.len(), pieces + 1);
            assert!(ends.windows(2).all(|piece| (4000..=12_000).contains(&((piece[1] - piece[0]) * pieces))));
        }
        assert_eq!(reader.sample_rows(usize::MAX).unwrap().len() as u64, reader.verify().unwrap().data_blocks - 1);
    }
}

#[test]
fn the_time_range_reaches_back_as_far_as_the_markers() {
    for (kind, min) in [(CellKind::Put, 7), (CellKind::Delete, 7), (CellKind::DeleteColumn, 0)] {
        let (bytes, summary) = write(&[OwnedCell { kind, ..OwnedCell::put("r", "q", "") }], &WriterOptions::default());
        assert_eq!((open(bytes).unwrap().info().time_range, summary.min_timestamp), (Some((min, 7)), 7));
    }
}
