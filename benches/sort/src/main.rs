//! Times the sort stage alone, in hbulk and in the `extsort` crate: `hbulk-sort-bench FILE.csv MEMORY_MIB`.
//!
//! Both get the file's lines and their keys ready in memory, the same budget and all cores. Both give every record
//! back in order, and must agree. The times are printed as one JSON object.
#![allow(clippy::print_stdout, reason = "this is a program")]

use std::error::Error;
use std::io::{self, Read, Write};
use std::time::Instant;

use extsort::{ExternalSorter, Sortable};
use hbulk_keys::Recipe;
use hbulk_sort::{SortOptions, Sorter};
use memmap2::MmapMut;
use rayon::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
/// A key and its line.
type Row<'a> = (Vec<u8>, &'a [u8]);

/// The number of records, and a sum that depends on their order and on both ends of each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Digest {
    count: u64,
    plain: u64,
    weighted: u64,
}

impl Digest {
    fn add(&mut self, rank: u64, line: &[u8]) {
        let value = rank + u64::from(line[0]) + u64::from(line[line.len() - 1]);
        *self = self.then(Self { count: 1, plain: value, weighted: 0 });
    }

    fn then(self, next: Self) -> Self {
        let weighted = self.weighted.wrapping_add(next.weighted).wrapping_add(next.plain.wrapping_mul(self.count));
        Self { count: self.count + next.count, plain: self.plain + next.plain, weighted }
    }
}

fn main() -> Result<()> {
    let [_, path, memory] = <[String; 3]>::try_from(Vec::from_iter(std::env::args())).map_err(|_| "give FILE MIB")?;
    let (text, memory) = (std::fs::read(path)?, memory.parse::<usize>()? << 20);
    let recipe: Recipe = "hash(id, 8) + id".parse()?;
    let mut rows = Vec::new();
    for line in text.split(|&byte| byte == b'\n').skip(1).filter(|line| !line.is_empty()) {
        let mut key = Vec::new();
        recipe.build(|_| line.split(|&byte| byte == b',').next(), &mut key)?;
        rows.push((key, line));
    }
    let timed = |sort: fn(&[Row<'_>], usize) -> Result<Digest>| {
        // A virtual machine must first get idle memory back from its host, which would fall on whoever asks first.
        touch_memory(2 * text.len())?;
        let start = Instant::now();
        sort(&rows, memory).map(|digest| (digest, start.elapsed().as_secs_f64()))
    };
    let ((ours, hbulk), (theirs, extsort)) = (timed(with_hbulk)?, timed(with_extsort)?);
    if ours != theirs || ours.count != rows.len() as u64 {
        return Err(format!("of {} records, hbulk gave {ours:?} and extsort {theirs:?}", rows.len()).into());
    }
    println!(r#"{{"hbulk": {hbulk}, "extsort": {extsort}}}"#);
    Ok(())
}

/// Uses and frees memory in pages of both sizes, as `extsort` has small ones and hbulk has huge ones.
fn touch_memory(bytes: usize) -> io::Result<()> {
    let mut maps = [MmapMut::map_anon(bytes)?, MmapMut::map_anon(bytes)?];
    #[cfg(target_os = "linux")]
    maps[1].advise(memmap2::Advice::HugePage)?;
    maps.iter_mut().for_each(|map| std::hint::black_box(map).fill(1));
    Ok(())
}

fn with_hbulk(rows: &[Row<'_>], memory: usize) -> Result<Digest> {
    let threads = rayon::current_num_threads();
    let sorter =
        Sorter::new(SortOptions { memory, writers: threads, mergers: threads, spill_dir: std::env::temp_dir() });
    let share = rows.len().div_ceil(threads).max(1);
    rows.par_chunks(share).enumerate().try_for_each(|(part, rows)| {
        let mut writer = sorter.writer();
        rows.iter().zip((part * share) as u64..).try_for_each(|((key, line), rank)| writer.push(key, rank, &[line]))?;
        writer.finish();
        Result::Ok(())
    })?;
    let sorted = sorter.finish()?;
    let cuts = sorted.rough_cuts(4 * threads);
    let slice = |at: usize| {
        let start = at.checked_sub(1).map_or(&[][..], |before| &cuts[before]);
        let (mut records, mut digest) = (sorted.range(start, cuts.get(at).map(Vec::as_slice))?, Digest::default());
        while let Some(record) = records.next_record()? {
            digest.add(record.rank(), record.payload());
        }
        Ok(digest)
    };
    (0..=cuts.len()).into_par_iter().map(slice).try_reduce(Digest::default, |a, b| Ok(a.then(b)))
}

/// One allocation for each record, and the key's start inline, so that most comparisons follow no pointer.
struct Item {
    prefix: u64,
    rank: u64,
    key_len: usize,
    bytes: Box<[u8]>,
}

impl Item {
    fn new(rank: u64, key_len: usize, bytes: Box<[u8]>) -> Self {
        Self { prefix: bytes.first_chunk().map_or(0, |start| u64::from_be_bytes(*start)), rank, key_len, bytes }
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        let whole = || (&self.bytes[..self.key_len], self.rank).cmp(&(&other.bytes[..other.key_len], other.rank));
        self.prefix.cmp(&other.prefix).then_with(whole)
    }
}

impl Sortable for Item {
    fn encode<W: Write>(&self, out: &mut W) -> io::Result<()> {
        out.write_all(
            [self.rank, (self.key_len << 32 | self.bytes.len()) as u64].map(u64::to_le_bytes).as_flattened(),
        )?;
        out.write_all(&self.bytes)
    }

    fn decode<R: Read>(source: &mut R) -> io::Result<Self> {
        let mut head = [[0; 8]; 2];
        source.read_exact(head.as_flattened_mut())?;
        let [rank, lengths] = head.map(u64::from_le_bytes);
        let mut bytes = vec![0; lengths as u32 as usize];
        source.read_exact(&mut bytes)?;
        Ok(Self::new(rank, (lengths >> 32) as usize, bytes.into()))
    }
}

fn with_extsort(rows: &[Row<'_>], memory: usize) -> Result<Digest> {
    // It bounds memory by a count of items.
    let bytes: usize = rows.iter().map(|(key, line)| key.len() + line.len() + size_of::<Item>()).sum();
    let sorter =
        ExternalSorter::new().with_segment_size(memory / (bytes / rows.len().max(1)).max(1)).with_parallel_sort();
    let items =
        rows.iter().zip(0..).map(|((key, line), rank)| Item::new(rank, key.len(), [key, *line].concat().into()));
    let mut digest = Digest::default();
    for item in sorter.sort_by(items, Item::order)? {
        let item = item?;
        digest.add(item.rank, &item.bytes[item.key_len..]);
    }
    Ok(digest)
}
