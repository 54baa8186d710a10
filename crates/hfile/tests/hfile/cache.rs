//! What the block cache keeps, and what it lets go.

use std::ops::Range;
use std::sync::Arc;

use hbulk_hfile::{BlockCache, Caching, Compression, Cursor, Reader, WriterOptions};

use crate::seeks::check_moves;
use crate::support::*;

const BLOCKS: u32 = 1000;

/// A row fills a block, and the cache has room for a hundred of them.
struct Scene {
    cache: Arc<BlockCache>,
    reader: Arc<Reader>,
}

impl Scene {
    fn new() -> Self {
        let cells: Vec<_> = (0..BLOCKS).map(|row| OwnedCell::put(row.to_be_bytes(), "q", [0; 9_650])).collect();
        let cache = Arc::new(BlockCache::new(1_000_000));
        let options = WriterOptions { block_size: 10_000, ..WriterOptions::default() };
        Self { reader: open_cached(write(&cells, &options).0, &cache), cache }
    }

    /// Walks over some rows with a new cursor, and gives the number of blocks that came from the file.
    fn read(&self, rows: Range<u32>, caching: Caching) -> u64 {
        let (mut cursor, before) = (Cursor::new(self.reader.clone()).with_caching(caching), self.cache.stats().misses);
        for row in rows.map(u32::to_be_bytes) {
            cursor.seek_row(&row).unwrap();
            assert_eq!(cursor.row(), Some(&row[..]));
            assert!(held_bytes(&self.cache) <= self.cache.stats().capacity);
        }
        self.cache.stats().misses - before
    }

    /// The hundredths of the capacity that single, repeated and in-memory blocks take.
    fn shares(&self) -> [u64; 3] {
        let stats = self.cache.stats();
        [stats.single_bytes, stats.multi_bytes, stats.in_memory_bytes].map(|bytes| (bytes + 5000) / 10_000)
    }
}

fn held_bytes(cache: &BlockCache) -> u64 {
    let stats = cache.stats();
    stats.single_bytes + stats.multi_bytes + stats.in_memory_bytes
}

#[test]
fn a_hot_set_and_in_memory_blocks_survive_a_scan() {
    let scene = Scene::new();
    assert_eq!([scene.read(0..50, Caching::Normal), scene.read(0..50, Caching::Normal)], [50, 0]);
    assert_eq!(scene.read(50..75, Caching::InMemory), 25);
    assert_eq!(scene.read(100..BLOCKS, Caching::Normal), 900);
    assert_eq!(scene.shares(), [25, 50, 25]);
    assert_eq!(scene.read(0..75, Caching::Off), 0);
    let stats = scene.cache.stats();
    assert_eq!((stats.hits, stats.misses, stats.evictions), (125, 975, 875));
}

#[test]
fn a_priority_borrows_room_and_gives_it_back() {
    let scene = Scene::new();
    scene.read(0..200, Caching::InMemory);
    assert_eq!(scene.shares(), [0, 0, 99]);
    for start in (200..400).step_by(10) {
        (0..2).for_each(|_| _ = scene.read(start..start + 10, Caching::Normal));
    }
    scene.read(400..BLOCKS, Caching::Normal);
    assert_eq!(scene.shares(), [25, 50, 25]);
    // Each has kept its latest.
    assert_eq!([175..200, 350..400, 975..BLOCKS].map(|rows| scene.read(rows, Caching::Off)), [0; 3]);
}

#[test]
fn a_cursor_that_comes_back_promotes_nothing() {
    let scene = Scene::new();
    let mut cursor = Cursor::new(scene.reader.clone()).with_caching(Caching::Normal);
    (0..30u32).for_each(|step| cursor.seek_row(&(step % 10).to_be_bytes()).unwrap());
    assert_eq!((scene.shares(), scene.cache.stats().misses), ([10, 0, 0], 10));
    scene.read(0..4, Caching::Normal);
    scene.read(3..5, Caching::InMemory);
    assert_eq!(scene.shares(), [5, 3, 2]);
}

#[test]
fn without_caching_blocks_are_used_but_not_added_or_refreshed() {
    let scene = Scene::new();
    scene.read(0..100, Caching::Normal);
    assert_eq!([scene.read(0..10, Caching::Off), scene.read(100..300, Caching::Off)], [0, 200]);
    assert_eq!(scene.shares()[1..], [0, 0]);
    scene.read(300..310, Caching::Normal);
    assert_eq!([scene.read(0..10, Caching::Off), scene.read(10..100, Caching::Off)], [10, 0]);
}

#[test]
fn index_blocks_and_marks_are_counted_and_verify_keeps_away() {
    let cells: Vec<_> = (0..20_000u32).map(|row| OwnedCell::put(row.to_be_bytes(), "q", row.to_string())).collect();
    let cache = Arc::new(BlockCache::new(1 << 20));
    let options = WriterOptions { block_size: 8192, index_chunk_size: 200, ..WriterOptions::default() };
    let reader = open_cached(write(&cells, &options).0, &cache);
    reader.verify().unwrap();
    assert_eq!((held_bytes(&cache), cache.stats().misses), (0, 0));

    let held = [Caching::Off, Caching::Normal, Caching::Normal, Caching::Normal].map(|caching| {
        Cursor::new(reader.clone()).with_caching(caching).seek_row(&cells[10_000].row).unwrap();
        held_bytes(&cache)
    });
    assert!(0 < held[0] && held[0] + 8000 < held[1] && held[1] < held[2] && held[2] == held[3], "{held:?}");
}

#[test]
fn threads_and_files_share_a_cache() {
    for_seeds(4, |rng| {
        let cache = Arc::new(BlockCache::new(30_000));
        let options = WriterOptions {
            compression: Compression::None,
            block_size: 3000,
            index_chunk_size: 200,
            ..WriterOptions::default()
        };
        let cells = random_cells(rng, 300);
        // The same lengths put other bytes at the same places.
        let others =
            cells.iter().map(|c| OwnedCell { value: c.value.iter().map(|b| !b).collect(), ..c.clone() }).collect();
        let files = [cells, others].map(|cells| (open_cached(write(&cells, &options).0, &cache), cells));
        std::thread::scope(|scope| {
            for (reader, cells) in files.iter().cycle().take(4) {
                let mut rng = rng.fork();
                scope.spawn(move || check_moves(reader, Caching::Normal, cells, &mut rng));
            }
        });
        assert!(cache.stats().evictions > 0 && held_bytes(&cache) <= 30_000);
    });
}
