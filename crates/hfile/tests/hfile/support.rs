//! Files in memory, and random cells.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use hbulk_fs::{ReadFile, WriteFile};
use hbulk_hfile::{
    BlockCache, BloomKind, Cell, CellKind, Checksum, Compression, Cursor, Encoding, FileSummary, Reader, Result,
    Writer, WriterOptions, ZstdLayout,
};

pub const FAMILY: &[u8] = b"fam";

/// A file that can be read back while its writer has it.
#[derive(Clone, Default)]
pub struct Sink(Arc<Mutex<Vec<u8>>>);

impl Sink {
    pub fn file(&self) -> Box<dyn WriteFile> {
        Box::new(self.clone())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl WriteFile for Sink {
    fn append(&mut self, bytes: &[u8]) -> hbulk_fs::Result<()> {
        self.0.lock().unwrap().extend(bytes);
        Ok(())
    }

    fn sync(&mut self) -> hbulk_fs::Result<()> {
        Ok(())
    }
}

/// Panics on a read past its end, which the reader must never ask for.
struct Source(Vec<u8>);

impl ReadFile for Source {
    fn path(&self) -> &Path {
        Path::new("test.hfile")
    }

    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, len: usize) -> hbulk_fs::Result<Cow<'_, [u8]>> {
        Ok(self.0[offset as usize..][..len].into())
    }
}

pub fn open(bytes: Vec<u8>) -> Result<Arc<Reader>> {
    Reader::open(Arc::new(Source(bytes))).map(Arc::new)
}

pub fn open_cached(bytes: Vec<u8>, cache: &Arc<BlockCache>) -> Arc<Reader> {
    try_open_cached(bytes, cache).unwrap()
}

pub fn try_open_cached(bytes: Vec<u8>, cache: &Arc<BlockCache>) -> Result<Arc<Reader>> {
    Ok(Arc::new(Reader::open(Arc::new(Source(bytes)))?.with_cache(cache.clone())))
}

/// A cell of [`FAMILY`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnedCell {
    pub row: Vec<u8>,
    pub qualifier: Vec<u8>,
    pub timestamp: i64,
    pub kind: CellKind,
    pub value: Vec<u8>,
}

impl OwnedCell {
    pub fn put(row: impl Into<Vec<u8>>, qualifier: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) -> Self {
        Self { row: row.into(), qualifier: qualifier.into(), timestamp: 7, kind: CellKind::Put, value: value.into() }
    }

    pub fn cell(&self) -> Cell<'_> {
        let Self { row, qualifier, value, .. } = self;
        Cell { row, family: FAMILY, qualifier, timestamp: self.timestamp, kind: self.kind, value }
    }
}

pub fn write(cells: &[OwnedCell], options: &WriterOptions) -> (Vec<u8>, FileSummary) {
    let sink = Sink::default();
    let mut writer = Writer::new(sink.file(), options);
    cells.iter().for_each(|cell| writer.append(&cell.cell()).unwrap());
    let summary = writer.finish().unwrap();
    (sink.bytes(), summary)
}

pub fn scan(reader: &Arc<Reader>) -> Result<Vec<OwnedCell>> {
    let (mut cursor, mut cells) = (Cursor::new(reader.clone()), Vec::new());
    cursor.seek_row(b"")?;
    while let Some(Cell { row, qualifier, timestamp, kind, value, .. }) = cursor.cell() {
        cells.push(OwnedCell { timestamp, kind, ..OwnedCell::put(row, qualifier, value) });
        cursor.advance()?;
    }
    Ok(cells)
}

/// Runs a test with each of some seeds, and prints the one that it is at.
pub fn for_seeds(seeds: u64, mut test: impl FnMut(&mut Rng)) {
    for seed in 0..seeds {
        println!("seed {seed}");
        test(&mut Rng::with_seed(seed));
    }
}

/// Bytes from so few that prefixes are often shared.
pub fn random_bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| [0, b'a', b'b', 0x80, 0xff][rng.usize(..5)]).collect()
}

/// Mostly short, and sometimes past the one-byte form of each kind of length.
pub fn random_name(rng: &mut Rng, min_len: usize) -> Vec<u8> {
    let len = if rng.u8(..20) == 0 { rng.usize(100..300) } else { rng.usize(min_len..7) };
    random_bytes(rng, len)
}

/// Ordered cells with versions, equal keys, repeated values and all markers.
pub fn random_cells(rng: &mut Rng, rows: usize) -> Vec<OwnedCell> {
    let mut cells = Vec::new();
    for _ in 0..rows {
        let row = random_name(rng, 1);
        let width = if rng.u8(..30) == 0 { 60 } else { rng.usize(1..6) };
        for _ in 0..width {
            let mut cell = OwnedCell::put(&*row, random_name(rng, 0), random_name(rng, 0));
            for _ in 0..rng.usize(1..3) {
                cell.timestamp = [0, 7, 300, 1_700_000_000_000 + rng.i64(0..1000), i64::MAX][rng.usize(..5)];
                cell.kind = CellKind::from_code(rng.u8(..40)).unwrap_or(CellKind::Put);
                let qualifier = if cell.kind.deletes_family() { Vec::new() } else { cell.qualifier.clone() };
                cells.push(OwnedCell { qualifier, ..cell.clone() });
            }
        }
    }
    cells.sort_by(|a, b| a.cell().cmp_key(&b.cell()));
    cells
}

/// Every codec, encoding and Bloom filter, with blocks so small that a few hundred rows give a deep index.
pub fn all_formats() -> Vec<WriterOptions> {
    let codecs = Compression::ALL.iter().map(|&codec| (codec, ZstdLayout::Hbase));
    let mut formats = Vec::new();
    for (compression, zstd_layout) in codecs.chain([(Compression::Zstd, ZstdLayout::Hadoop)]) {
        for &encoding in Encoding::ALL {
            for &bloom in BloomKind::ALL {
                formats.push(WriterOptions {
                    compression,
                    zstd_layout,
                    encoding,
                    bloom,
                    checksum: Checksum::ALL[formats.len() % 2],
                    block_size: 200,
                    index_chunk_size: 80,
                    bloom_chunk_size: 32,
                    bulk_load_time: None,
                });
            }
        }
    }
    formats
}
