//! What the writer does not take.

use std::path::Path;

use hbulk_fs::{Fault, FileSystem, MemFs};
use hbulk_hfile::{Assembler, Cell, CellKind, Compression, Encoder, RowTemplate, Segment, WriterOptions};

use crate::support::*;

const CELL: Cell<'_> =
    Cell { row: b"m", family: FAMILY, qualifier: b"q", timestamp: 5, kind: CellKind::Delete, value: b"" };

fn segment(cell: Cell<'_>, options: &WriterOptions) -> Segment {
    let mut encoder = Encoder::new(options);
    encoder.append(&cell).unwrap();
    encoder.take_segment(true).unwrap()
}

#[test]
fn a_bad_cell_is_refused_and_leaves_no_trace() {
    let mut encoder = Encoder::new(&WriterOptions::default());
    encoder.append(&CELL).unwrap();
    let huge = vec![0; 256 << 20];
    for (cell, problem) in [
        (Cell { row: b"l", ..CELL }, "l/fam:q/5 after m/fam:q/5: cells must come in order"),
        (Cell { qualifier: b"", ..CELL }, "in order"),
        (Cell { timestamp: 6, ..CELL }, "in order"),
        (Cell { kind: CellKind::DeleteColumn, ..CELL }, "in order"),
        (Cell { row: b"n", family: b"g", ..CELL }, "one family"),
        (Cell { row: b"", ..CELL }, "1 to 32767 bytes, not 0"),
        (Cell { row: &[b'n'; 32_768], ..CELL }, "1 to 32767 bytes, not 32768"),
        (Cell { family: &[b'g'; 128], ..CELL }, "127 bytes"),
        (Cell { timestamp: -1, ..CELL }, "negative"),
        (Cell { value: &huge, ..CELL }, "not 268435457"),
    ] {
        let message = encoder.append(&cell).unwrap_err().to_string();
        assert!(message.contains(problem) && message.len() < 300, "{message}");
    }
    encoder.append(&CELL).unwrap();
    assert_eq!(encoder.take_segment(true).unwrap().cells(), 2);
}

#[test]
fn a_bad_row_is_refused() {
    let columns = [("a", 0), ("b", 1)];
    for (row, family, timestamp, problem) in [
        (&b"l"[..], FAMILY, 5, "in order"),
        (b"m", FAMILY, 5, "in order"),
        (b"n", b"g", 5, "one family"),
        (b"n", FAMILY, -1, "negative"),
        (b"", FAMILY, 5, "1 to 32767 bytes"),
        (&[b'n'; 32_768], FAMILY, 5, "1 to 32767 bytes"),
    ] {
        let mut encoder = Encoder::new(&WriterOptions::default());
        let mut append = |mut template, row| encoder.append_row(&mut template, row, &[0; 99], |_| Some(0..1), false);
        append(RowTemplate::new(FAMILY, 5, &columns), b"m").unwrap();
        let message = append(RowTemplate::new(family, timestamp, &columns), row).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn a_segment_that_does_not_fit_is_refused() {
    let (options, sink) = (WriterOptions::default(), Sink::default());
    let mut assembler = Assembler::new(sink.file(), &options);
    assembler.append(segment(CELL, &options)).unwrap();
    let gzip = WriterOptions { compression: Compression::Gz, ..options.clone() };
    for (segment, problem) in [
        (segment(Cell { row: b"l", ..CELL }, &options), "in order"),
        (segment(Cell { qualifier: b"r", ..CELL }, &options), "its row ended"),
        (segment(Cell { row: b"n", family: b"g", ..CELL }, &options), "one family"),
        (segment(Cell { row: b"n", ..CELL }, &gzip), "other options"),
    ] {
        let message = assembler.append(segment).unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
    assembler.finish().unwrap();
    assert_eq!(open(sink.bytes()).unwrap().verify().unwrap().cells, 1);
}

#[test]
fn a_file_is_not_finished_after_a_failed_write() {
    let (fs, options) = (MemFs::new(), WriterOptions::default());
    let mut assembler = Assembler::new(fs.create(Path::new("/file")).unwrap(), &options);
    fs.inject(fs.steps(), Fault::Error);
    assert!(assembler.append(segment(CELL, &options)).is_err());
    assert!(assembler.finish().is_err_and(|error| error.to_string().contains("after a failed write")));
}
