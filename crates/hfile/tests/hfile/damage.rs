//! Damage gives an error or the right data, and never a panic.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use hbulk_hfile::{
    BlockCache, BloomKind, Caching, CellKind, Checksum, Compression, Cursor, Encoding, Error, Result, WriterOptions,
};

use crate::support::*;

const TRAILER_LEN: usize = 4096;

fn int_at(bytes: &[u8], at: usize) -> usize {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

/// The header and payload of each block of a sound file whose blocks have one checksum each.
fn blocks(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut blocks, mut at) = (Vec::new(), 0);
    while at < bytes.len() - TRAILER_LEN {
        blocks.push(at..at + int_at(bytes, at + 29));
        at += 33 + int_at(bytes, at + 8);
    }
    blocks
}

fn fix_checksum(bytes: &mut [u8], block: &Range<usize>) {
    let sum = crc_fast::crc32_iscsi(&bytes[block.clone()]);
    bytes[block.end..][..4].copy_from_slice(&sum.to_be_bytes());
}

/// Uses all of the reader. Gives what a scan and `verify` made of the file.
fn exercise(bytes: Vec<u8>, rng: &mut Rng) -> Result<(Result<Vec<OwnedCell>>, Result<u64>)> {
    let reader = try_open_cached(bytes, &Arc::new(BlockCache::new(rng.usize(..20_000))))?;
    let mut cursor = Cursor::new(reader.clone()).with_caching(Caching::Normal);
    let _ = reader.sample_rows(50);
    for _ in 0..5 {
        let row = random_name(rng, 0);
        let _ = reader.may_contain_column(&row, b"a");
        let moved = if rng.bool() { cursor.seek_row(&row) } else { cursor.seek_row_before(Some(&row)) };
        assert!(moved.is_ok() || cursor.cell().is_none());
        let _ = reader.offset_of_row(&row);
        let _ = cursor.seek_column(&row);
        let _ = cursor.next_row();
    }
    Ok((scan(&reader), reader.verify().map(|found| found.cells)))
}

#[test]
fn a_changed_byte_is_caught() {
    for (seed, options) in (0..).zip(all_formats()) {
        println!("seed {seed}, {options:?}");
        let rng = &mut Rng::with_seed(seed);
        let cells = random_cells(rng, 20);
        let sound = write(&cells, &options).0;
        let (starts, end) = (blocks(&sound), sound.len() - TRAILER_LEN);
        for _ in 0..60 {
            let (mut bytes, at) =
                (sound.clone(), if rng.u8(..4) == 0 { end + rng.usize(..100) } else { rng.usize(..end) });
            bytes[at] ^= rng.u8(1..);
            let verified = exercise(bytes, rng).and_then(|(scanned, verified)| {
                assert!(scanned.is_err() || scanned.is_ok_and(|scanned| scanned == cells), "byte {at}");
                verified
            });
            // The trailer has no checksum, and a few fields that nothing relies on.
            if at < end {
                let start = starts.iter().rfind(|block| block.start <= at).unwrap().start;
                let message = verified.unwrap_err().to_string();
                assert!(message.starts_with(&format!("test.hfile is damaged at offset {start}: ")), "{at}: {message}");
            }
        }
    }
}

#[test]
fn a_cut_file_is_caught() {
    for_seeds(300, |rng| {
        let options = rng.choice(all_formats()).unwrap();
        let mut bytes = write(&random_cells(rng, 10), &options).0;
        let start = rng.usize(..bytes.len());
        bytes.drain(start..if rng.bool() { bytes.len() } else { rng.usize(start + 1..=bytes.len()) });
        assert!(exercise(bytes, rng).and_then(|(_, verified)| verified).is_err());
    });
}

#[test]
fn garbage_behind_right_checksums_gives_no_panic() {
    for (seed, options) in (0..).zip(all_formats()) {
        println!("seed {seed}, {options:?}");
        let rng = &mut Rng::with_seed(seed);
        let sound = write(&random_cells(rng, 15), &WriterOptions { checksum: Checksum::Crc32c, ..options }).0;
        let blocks = blocks(&sound);
        for _ in 0..if options.compression == Compression::None { 1500 } else { 60 } {
            let (mut bytes, block) = (sound.clone(), rng.choice(&blocks).unwrap());
            for _ in 0..rng.usize(1..4) {
                let byte = &mut bytes[rng.usize(block.clone())];
                *byte = [0, 0x7f, 0xff, byte.wrapping_add(1), byte.wrapping_sub(1), rng.u8(..)][rng.usize(..6)];
            }
            fix_checksum(&mut bytes, block);
            if let Ok((scanned, Ok(count))) = exercise(bytes, rng) {
                let cells = scanned.unwrap();
                assert_eq!(cells.len() as u64, count);
                assert!(cells.is_sorted_by(|a, b| a.cell().cmp_key(&b.cell()).is_le()));
            }
        }
    }
}

/// A plain file with two cells in each of three blocks, in which `old` is replaced where it first stands after
/// `anchor`. Its checksums are right.
fn edited(encoding: Encoding, anchor: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut cells = ["a1", "a2", "c1", "c2", "e1", "e2"].map(|row| OwnedCell::put(row, "q", row.repeat(20)));
    cells[1] = OwnedCell { kind: CellKind::DeleteFamily, qualifier: Vec::new(), ..cells[1].clone() };
    let (compression, bloom) = (Compression::None, BloomKind::Row);
    let options = WriterOptions { compression, encoding, bloom, block_size: 150, ..WriterOptions::default() };
    let mut bytes = write(&cells, &options).0;
    let find = |from: usize, part: &[u8]| from + bytes[from..].windows(part.len()).position(|at| at == part).unwrap();
    let (at, blocks) = (find(find(0, anchor), old), blocks(&bytes));
    bytes[at..at + new.len()].copy_from_slice(new);
    blocks.iter().for_each(|block| fix_checksum(&mut bytes, block));
    bytes
}

#[test]
fn verify_names_each_lie() {
    let time = 7i64.to_be_bytes();
    let lies: [(_, &[u8], &[u8], &[u8], _); 17] = [
        (Encoding::None, b"a1a1", b"\0\x02a2", b"\0\x02a0", "a0/fam:/7 is out of order after a1/fam:q/7"),
        (Encoding::None, b"c1c1", b"\0\x02c2", b"\0\x02c3", "c3/fam:q/7 is missing from a Bloom filter"),
        (Encoding::None, b"c1", b"fam", b"fan", "is not of the family 'fam'"),
        (Encoding::None, b"c1", &time, b"\x80", "has a negative timestamp"),
        (Encoding::None, b"c1", &time, &8i64.to_be_bytes(), "time range leaves out cells"),
        (Encoding::None, b"c1", b"\x07\x04", b"\x07\x05", "unknown type"),
        (Encoding::None, b"c1", b"\x07\x04", b"\x07\x0e", "c1/fam:q/7 is missing from a Bloom filter"),
        (Encoding::None, b"a2", b"\x07\x0e", b"\x07\x04", "miscounts the family deletes"),
        (Encoding::None, b"DATABLK*", &[0xff; 8], &[0; 8], "the link to the block before is wrong"),
        (Encoding::None, b"IDXROOT2", b"\0\x01c", b"\0\x01d", "the index has a wrong key"),
        (Encoding::None, b"IDXROOT2", b"\0\x01c", b"\0\x01a", "the index is out of order"),
        (Encoding::None, b"LASTKEY", b"e2", b"e3", "wrong last key"),
        (Encoding::None, b"LAST_BLOOM_KEY", b"e2", b"e1", "e2/fam:q/7 is missing from a Bloom filter"),
        (Encoding::None, b"FILEINF2", b"AVG_KEY", b"X", "lacks an entry that HBase needs"),
        (Encoding::None, b"TRABLK", b"\x38\x06", b"\x38\x07", "miscounts the cells"),
        (Encoding::FastDiff, b"DATABLKE", b"\0\x04\0\0\0\x83", b"\0\x04\0\0\0\x84", "misstates the size of its cells"),
        (Encoding::RowIndexV1, b"a2a2", b"\0\0\0\x42", b"\0\0\0\x41", "row index is wrong"),
    ];
    for (encoding, anchor, old, new, problem) in lies {
        println!("{problem}");
        open(edited(encoding, anchor, old, old)).unwrap().verify().unwrap();
        let error = open(edited(encoding, anchor, old, new)).and_then(|reader| reader.verify()).unwrap_err();
        assert!(matches!(error, Error::Damaged { .. }) && error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn what_is_not_supported_is_named() {
    let features: [(&[u8], &[u8], &[u8], _); 6] = [
        (b"KVComparator", b"\x60\x02", b"\x60\x00", "LZO compression"),
        (b"KVComparator", b"\x60\x02", b"\x60\x08", "BROTLI compression"),
        (b"KVComparator", b"\x60\x02", b"\x6a\x00", "encryption"),
        (b"KVComparator", b"KV", b"My", "the key order org.apache.hadoop.hbase.KeyValue$MyComparator"),
        (b"KVComparator", b"\x03\0\0\x03", b"\x03\0\0\x02", "HFile version 2"),
        (b"FILEINF2", b"FAST_DIFF", b"SLOW", "the block encoding SLOW_DIFF"),
    ];
    for (anchor, old, new, feature) in features {
        let error = open(edited(Encoding::FastDiff, anchor, old, new)).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot read test.hfile: {feature} is not supported"));
    }
}

#[test]
fn a_bloom_filter_with_another_hash_is_ignored() {
    for (hash_type, is_used) in [(0, false), (1, true), (2, false)] {
        let bytes = edited(Encoding::None, b"BLMFMET2", &[7, 0, 0, 0, 1], &[7, 0, 0, 0, hash_type]);
        let reader = open(bytes).unwrap();
        reader.verify().unwrap();
        assert_eq!(reader.may_contain_row(b"b").unwrap(), !is_used);
    }
}
