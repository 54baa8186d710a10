//! Shows one HFile.

use std::io::{self, Write};
use std::sync::Arc;

use hbulk_fs::{FileSystem, LocalFs};
use hbulk_hfile::{Cursor, Reader, escape};
use indicatif::BinaryBytes;

use crate::args::InspectArgs;
use crate::failure::Result;
use crate::output::{FLUSH_SIZE, write_cell};

pub fn run(args: &InspectArgs) -> Result<()> {
    let reader = Arc::new(Reader::open(LocalFs.open(&args.file)?)?);
    if args.cells {
        print_cells(&reader)?
    } else {
        describe(&reader)?
    }
    let verified = reader.verify()?;
    if !args.cells {
        writeln!(io::stdout(), "\nverified: {} rows in {} data blocks", verified.rows, verified.data_blocks)?;
    }
    Ok(())
}

/// Prints the cells before any damage too.
fn print_cells(reader: &Arc<Reader>) -> Result<()> {
    let (mut cursor, mut text, mut out) = (Cursor::new(Arc::clone(reader)), Vec::new(), io::stdout().lock());
    let mut moved = cursor.seek_row(b"");
    while let Some(cell) = cursor.cell().filter(|_| moved.is_ok()) {
        write_cell(&cell, &mut text);
        if text.len() >= FLUSH_SIZE {
            out.write_all(&text)?;
            text.clear();
        }
        moved = cursor.advance();
    }
    out.write_all(&text)?;
    Ok(moved?)
}

fn describe(reader: &Reader) -> Result<()> {
    let (info, mut out) = (reader.info(), io::stdout().lock());
    let layout = info.zstd_layout.map(|layout| format!(" ({layout} layout)")).unwrap_or_default();
    let bloom = info.bloom_prefix_len.map_or(info.bloom.to_string(), |len| format!("row prefix of {len} bytes"));
    let fields = [(info.has_tags_field, "tags"), (info.has_mvcc_field, "mvcc")];
    let fields: Vec<_> = fields.into_iter().filter_map(|(has, name)| has.then_some(name)).collect();
    let meta_blocks: Vec<_> = info.meta_blocks.iter().map(|name| escape(name).to_string()).collect();
    let facts = [
        ("size", format!("{} ({} uncompressed)", BinaryBytes(info.size), BinaryBytes(info.uncompressed_size))),
        ("cells", info.cells.to_string()),
        ("family", escape(&info.family).to_string()),
        ("first row", escape(&info.first_row).to_string()),
        ("last row", escape(&info.last_row).to_string()),
        ("timestamps", info.time_range.map(|(oldest, newest)| format!("{oldest} to {newest}")).unwrap_or_default()),
        ("compression", format!("{}{layout}", info.compression)),
        ("block encoding", info.encoding.to_string()),
        ("bloom filter", bloom),
        ("index levels", info.index_levels.to_string()),
        ("cell fields", fields.join(", ")),
        ("meta blocks", meta_blocks.join(", ")),
    ];
    for (name, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "{:<16}{value}", format!("{name}:"))?;
    }
    writeln!(out, "\nfile info:")?;
    for (name, value) in &info.pairs {
        writeln!(out, "  {} = {}", escape(name), escape(value))?;
    }
    Ok(())
}
