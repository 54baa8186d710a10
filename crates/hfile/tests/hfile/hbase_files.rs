//! Files that HBase wrote. `HBULK_HFILES` names their folder: Apache Hudi's test files, and in `hbase-2.6` an
//! `index.tsv` that lists files, each with a gzipped dump of its cells.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hbulk_fs::{FileSystem, LocalFs};
use hbulk_hfile::{BlockCache, Caching, Cursor, Reader, escape};

fn folder() -> PathBuf {
    std::env::var_os("HBULK_HFILES").expect("HBULK_HFILES names the folder of the files").into()
}

/// Opens and verifies a file, finds each row by seeks in both directions, and gives a line for each cell.
fn read(path: &Path) -> (Arc<Reader>, Vec<String>) {
    println!("{}", path.display());
    let cache = Arc::new(BlockCache::new(1 << 30));
    let reader = Arc::new(Reader::open(LocalFs.open(path).unwrap()).unwrap().with_cache(cache));
    let verified = reader.verify().unwrap();
    let (mut cursor, mut lines, mut rows) = (Cursor::new(reader.clone()), Vec::new(), Vec::new());
    cursor.seek_row(b"").unwrap();
    while let Some(cell) = cursor.cell() {
        let [row, family, qualifier, value] = [cell.row, cell.family, cell.qualifier, cell.value].map(escape);
        lines.push(format!("{row}\t{family}:{qualifier}\t{}\t{}\t{value}", cell.timestamp, cell.kind));
        assert!(reader.may_contain_row(cell.row).unwrap());
        assert!(reader.may_contain_column(cell.row, cell.qualifier).unwrap());
        rows.extend(cursor.starts_row().then(|| (cell.row.to_vec(), cursor.tags().to_vec(), cursor.mvcc())));
        drop((row, family, qualifier, value));
        cursor.advance().unwrap();
    }
    assert_eq!((verified.cells, verified.rows), (lines.len() as u64, rows.len() as u64));

    let mut after = None;
    for (row, tags, mvcc) in rows.iter().rev() {
        cursor.seek_row_before(after).unwrap();
        assert_eq!((cursor.row(), cursor.tags(), cursor.mvcc()), (Some(&**row), &**tags, *mvcc));
        after = Some(row);
    }
    for (row, tags, mvcc) in &rows {
        let mut cursor = Cursor::new(reader.clone()).with_caching(Caching::Normal);
        cursor.seek_row(row).unwrap();
        assert_eq!((cursor.row(), cursor.tags(), cursor.mvcc()), (Some(&**row), &**tags, *mvcc));
    }
    (reader, lines)
}

#[test]
#[ignore = "needs the files in HBULK_HFILES"]
fn files_of_hbase_give_their_cells() {
    let folder = folder().join("hbase-2.6");
    let index = fs::read_to_string(folder.join("index.tsv")).unwrap();
    assert!(!index.is_empty());
    for line in index.lines() {
        let [name, dump, description] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let (reader, lines) = read(&folder.join(name));
        let dump = flate2::read::GzDecoder::new(fs::File::open(folder.join(dump)).unwrap());
        assert!(io::read_to_string(dump).unwrap().lines().eq(&lines));

        let info = reader.info();
        let bloom = if info.bloom_prefix_len.is_some() { "rowprefix" } else { info.bloom.name() };
        let bloom = if lines.is_empty() { name.split('-').nth(3).unwrap() } else { bloom };
        let found = format!(
            "{} cells; codec {}; encoding {}; bloom {bloom}; index levels {};",
            info.cells, info.compression, info.encoding, info.index_levels
        );
        assert!(description.to_lowercase().starts_with(&found), "{found}");
        assert!(!reader.verify().unwrap().has_system_tags, "{name} has only tags of applications");
    }
}

#[test]
#[ignore = "needs the files in HBULK_HFILES"]
fn tags_and_sequence_numbers_are_the_same_in_every_encoding() {
    let extras = |name: &str| {
        let file = LocalFs.open(&folder().join(format!("hbase-2.6/mixed-{name}.hfile"))).unwrap();
        let (mut cursor, mut extras) = (Cursor::new(Arc::new(Reader::open(file).unwrap())), Vec::new());
        cursor.seek_row(b"").unwrap();
        while cursor.cell().is_some() {
            extras.push((cursor.tags().to_vec(), cursor.mvcc()));
            cursor.advance().unwrap();
        }
        extras
    };
    let plain = extras("none-none-rowcol-tags-mvcc");
    assert!(plain.iter().any(|(tags, mvcc)| !tags.is_empty() && *mvcc > 1 << 16));
    assert!(plain == extras("none-row_index_v1-row-tags-mvcc"));
    assert!(plain == extras("gz-prefix-rowcol-packedtags-mvcc"));
    assert!(plain == extras("snappy-fast_diff-none-packedtags-mvcc-block64k"));
}

#[test]
#[ignore = "needs the files in HBULK_HFILES"]
fn files_of_hudi_give_their_cells() {
    let long = format!("{}-", "a".repeat(100));
    for (name, rows, infix, suffix, copies) in [
        ("9_16KB_NONE_5000", 5000, "", "", 0),
        ("9_64KB_NONE_5000", 5000, "", "", 0),
        ("9_16KB_GZ_20000", 20_000, "", "", 0),
        ("9_512KB_GZ_20000", 20_000, "", "", 0),
        ("9_16KB_GZ_200_20_non_unique", 200, "", "", 20),
        ("9_no_entry", 0, "", "", 0),
        ("13_16KB_GZ_20000_fake_first_key", 20_000, "", "-abcdefghij", 0),
        ("13_1KB_GZ_20000_large_keys", 20_000, &long, "", 0),
        ("13_1KB_GZ_10000_large_keys_deep_index", 10_000, &long, "", 0),
    ] {
        let (reader, lines) = read(&folder().join(format!("hudi_1_0_hbase_2_4_{name}.hfile")));
        let expected = (0..rows).flat_map(|row| {
            let line = format!("hudi-key-{infix}{row:09}{suffix}\t:\t{}\tPut\thudi-value-{row:09}", i64::MAX);
            [line.clone()].into_iter().chain((0..copies).map(move |copy| format!("{line}_{copy}")))
        });
        assert!(expected.eq(lines));
        assert_eq!(reader.info().meta_blocks, [b"bloomFilter"]);
        assert!(!reader.meta_block(b"bloomFilter").unwrap().unwrap().is_empty());
    }
}
