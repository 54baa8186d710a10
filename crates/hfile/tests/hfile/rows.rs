//! `append_row` stores the same cells as `append`.

use fastrand::Rng;
use hbulk_hfile::{Assembler, CellKind, Encoder, RowTemplate, WriterOptions};

use crate::support::*;

/// Columns in source order, each with the values that it draws from.
struct Table {
    columns: Vec<(Vec<u8>, Vec<Vec<u8>>)>,
    timestamp: i64,
    template: RowTemplate,
}

impl Table {
    fn random(rng: &mut Rng) -> Self {
        let prefix = if rng.bool() { random_name(rng, 1) } else { Vec::new() };
        let (name_len, value_len) = ([6, 20, 120][rng.usize(..3)], [4, 24, 80, 400][rng.usize(..4)]);
        let bytes = |rng: &mut Rng, max_len| {
            let len = rng.usize(..max_len);
            random_bytes(rng, len)
        };
        let width = [1, 3, 40, 300][rng.usize(..4)];
        let mut names: Vec<_> = (0..width).map(|_| [prefix.clone(), bytes(rng, name_len)].concat()).collect();
        names.sort();
        names.dedup();
        rng.shuffle(&mut names);
        let sources: Vec<_> = names.iter().zip(0..).collect();
        let timestamp = [0, 1_700_000_000_000, i64::MAX][rng.usize(..3)];
        let template = RowTemplate::new(FAMILY, timestamp, &sources);
        let mut values = || (0..1 << rng.u8(..6)).map(|_| bytes(rng, value_len)).collect();
        Self { columns: names.into_iter().map(|name| (name, values())).collect(), timestamp, template }
    }

    /// Adds a random row to an encoder, and gives its cells.
    fn append(&mut self, encoder: &mut Encoder, row: &[u8], clear_nulls: bool, rng: &mut Rng) -> Vec<OwnedCell> {
        let (mut data, mut fields, mut cells) = (Vec::new(), Vec::new(), Vec::new());
        let nulls = [0, 30, 250][rng.usize(..3)];
        for (name, values) in &self.columns {
            let mut value = (rng.u8(..) >= nulls).then(|| rng.choice(values).unwrap().clone());
            if rng.u16(..) < 2 {
                value = Some(random_bytes(rng, 70_000));
            }
            fields.push(value.as_ref().map(|value| data.len()..data.len() + value.len()));
            data.extend(value.iter().flatten());
            let kind = if value.is_some() { CellKind::Put } else { CellKind::DeleteColumn };
            if value.is_some() || clear_nulls {
                let cell = OwnedCell::put(row, &**name, value.unwrap_or_default());
                cells.push(OwnedCell { kind, timestamp: self.timestamp, ..cell });
            }
        }
        data.resize(data.len() + [0, 64][rng.usize(..2)], b'!');
        encoder.append_row(&mut self.template, row, &data, |source| fields[source].clone(), clear_nulls).unwrap();
        cells.sort_by(|a, b| a.cell().cmp_key(&b.cell()));
        cells
    }
}

fn check_rows(options: &WriterOptions, rng: &mut Rng) {
    let mut tables = [Table::random(rng), Table::random(rng)];
    let row_len = rng.bool().then(|| rng.usize(4..140));
    let mut rows: Vec<_> =
        (0..300).map(|_| if let Some(len) = row_len { random_bytes(rng, len) } else { random_name(rng, 1) }).collect();
    rows.sort();
    rows.dedup();

    let sink = Sink::default();
    let (mut encoder, mut assembler) = (Encoder::new(options), Assembler::new(sink.file(), options));
    let (mut cells, mixes, clears) = (Vec::new(), rng.u8(..3) == 0, [0, 128, 256][rng.usize(..3)]);
    for row in &rows {
        if !mixes || rng.u8(..10) > 0 {
            let table = &mut tables[usize::from(mixes && rng.bool())];
            cells.extend(table.append(&mut encoder, row, rng.u16(..256) < clears, rng));
        }
        // A cell of the general path must pick up where the row left off, down to a repeated value.
        if mixes && rng.u8(..5) == 0 {
            let value = cells.last().map(|last| last.value.clone()).unwrap_or_default();
            cells.push(OwnedCell::put(&**row, [0xff; 400], value));
            encoder.append(&cells[cells.len() - 1].cell()).unwrap();
        }
        if rng.u8(..100) == 0 {
            assembler.append(encoder.take_segment(rng.bool()).unwrap()).unwrap();
        }
    }
    assembler.append(encoder.take_segment(true).unwrap()).unwrap();
    let (_, summary) = assembler.finish().unwrap();

    let reader = open(sink.bytes()).unwrap();
    assert!(scan(&reader).unwrap() == cells);
    reader.verify().unwrap();
    let (bytes, mut expected) = write(&cells, options);
    expected.size = summary.size;
    assert_eq!(summary, expected);
    assert_eq!(reader.info().pairs, open(bytes).unwrap().info().pairs);
}

#[test]
fn in_the_default_format() {
    for_seeds(100, |rng| {
        let block_size = [300, 4096, 64 << 10, 64 << 10, 300 << 10][rng.usize(..5)];
        check_rows(&WriterOptions { block_size, ..WriterOptions::default() }, rng);
    });
}

#[test]
fn in_every_format() {
    for (seed, options) in (0..).zip(all_formats()) {
        println!("seed {seed}, {options:?}");
        check_rows(&WriterOptions { block_size: 20_000, ..options }, &mut Rng::with_seed(seed));
    }
}
