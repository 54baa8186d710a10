//! Blocks that are kept in memory for all readers.

use std::fmt::{self, Debug};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lru::LruCache;

use crate::buffer::Buffer;
use crate::encoding::Marks;
use crate::format::block::{BlockKind, Place};
use crate::format::index::IndexBlock;

/// About what the cache spends on keeping track of a block.
const ENTRY_BYTES: usize = 256;

/// What a cursor does with the data blocks that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Caching {
    /// Uses a block that is cached, but adds none and promotes none.
    #[default]
    Off,
    /// Adds a block as used once. Another cursor's use promotes it.
    Normal,
    /// Keeps blocks in the share for in-memory families.
    InMemory,
}

/// What a [`BlockCache`] holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheStats {
    /// The most bytes that it holds.
    pub capacity: u64,
    /// The bytes of blocks that one cursor has used.
    pub single_bytes: u64,
    /// The bytes of blocks that several have used.
    pub multi_bytes: u64,
    /// The bytes of blocks that were read with [`Caching::InMemory`].
    pub in_memory_bytes: u64,
    /// How often a data block was found.
    pub hits: u64,
    /// How often a data block had to be read from its file.
    pub misses: u64,
    /// How many blocks of any kind have made room for others.
    pub evictions: u64,
}

/// Checked and decompressed blocks, with HBase's three priorities.
///
/// Blocks that were used once are sure of a quarter of the capacity, those used again of half, and in-memory ones of a
/// quarter. Each may take the room that the others leave. So no scan pushes out a hot set that fits its share.
pub struct BlockCache(Mutex<Queues>);

impl BlockCache {
    /// An empty cache, which takes memory only as it fills.
    pub fn new(capacity_bytes: usize) -> Self {
        let queue = |quarters| Queue { entries: LruCache::unbounded(), bytes: 0, share: capacity_bytes / 4 * quarters };
        let by_priority = [queue(2), queue(1), queue(1)];
        Self(Mutex::new(Queues { by_priority, capacity: capacity_bytes, hits: 0, misses: 0, evictions: 0 }))
    }

    /// What it holds and has done.
    pub fn stats(&self) -> CacheStats {
        let queues = self.lock();
        let [multi_bytes, in_memory_bytes, single_bytes] = queues.by_priority.each_ref().map(|it| it.bytes as u64);
        let Queues { capacity, hits, misses, evictions, .. } = *queues;
        CacheStats { capacity: capacity as u64, single_bytes, multi_bytes, in_memory_bytes, hits, misses, evictions }
    }

    pub(super) fn get(&self, key: BlockKey, user: User) -> Option<Block> {
        let mut queues = self.lock();
        let found = queues.get(key, user);
        if matches!(key.kind, BlockKind::Data | BlockKind::EncodedData) {
            *if found.is_some() { &mut queues.hits } else { &mut queues.misses } += 1;
        }
        found
    }

    pub(super) fn insert(&self, key: BlockKey, block: Block, user: User) {
        let priority = if user.caching == Caching::InMemory { Priority::InMemory } else { Priority::Single };
        let entry = Entry { bytes: block.size(), block, first_user: user.id };
        self.change(|queues| {
            // Another thread may have read the block at the same time.
            if entry.bytes <= queues.capacity && queues.get(key, user).is_none() {
                queues.by_priority[priority as usize].put(key, entry);
            }
        });
    }

    /// Counts the bytes of a block that has grown.
    pub(super) fn recount(&self, key: BlockKey) {
        self.change(|queues| {
            for queue in &mut queues.by_priority {
                if let Some(entry) = queue.take(key) {
                    queue.put(key, Entry { bytes: entry.block.size(), ..entry });
                }
            }
        });
    }

    /// Makes a change, and then evicts what no longer fits. That is freed outside the lock.
    fn change(&self, change: impl FnOnce(&mut Queues)) {
        let mut queues = self.lock();
        change(&mut queues);
        let _evicted: Vec<_> = std::iter::from_fn(|| queues.evict()).collect();
        drop(queues);
    }

    fn lock(&self) -> MutexGuard<'_, Queues> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Debug for BlockCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BlockCache").field(&self.stats()).finish()
    }
}

/// A number that no other reader or user in the process has.
pub fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

/// Who asks for blocks. Coming back to a block does not make it a repeated one.
#[derive(Clone, Copy)]
pub struct User {
    id: u64,
    pub caching: Caching,
}

impl User {
    pub fn new() -> Self {
        Self { id: unique_id(), caching: Caching::Off }
    }

    /// Index blocks are always cached.
    pub fn of_index(self) -> Self {
        Self { caching: if self.caching == Caching::Off { Caching::Normal } else { self.caching }, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockKey {
    pub reader: u64,
    pub place: Place,
    pub kind: BlockKind,
}

#[derive(Clone)]
pub enum Block {
    Data(Arc<DataBlock>),
    Index(Arc<IndexBlock>),
}

impl Block {
    fn size(&self) -> usize {
        ENTRY_BYTES
            + match self {
                Self::Data(block) => block.payload.len() + block.marks.get().map_or(0, Marks::memory),
                Self::Index(block) => block.memory(),
            }
    }
}

#[derive(Default)]
pub struct DataBlock {
    pub payload: Buffer,
    /// Made when a cached block is searched again.
    pub marks: OnceLock<Marks>,
}

/// In the order in which a block is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Priority {
    Multi,
    InMemory,
    Single,
}

struct Entry {
    block: Block,
    bytes: usize,
    first_user: u64,
}

struct Queue {
    entries: LruCache<BlockKey, Entry>,
    bytes: usize,
    share: usize,
}

impl Queue {
    fn put(&mut self, key: BlockKey, entry: Entry) {
        self.bytes += entry.bytes;
        self.entries.put(key, entry);
    }

    fn take(&mut self, key: BlockKey) -> Option<Entry> {
        self.entries.pop(&key).inspect(|entry| self.bytes -= entry.bytes)
    }
}

struct Queues {
    by_priority: [Queue; 3],
    capacity: usize,
    hits: u64,
    misses: u64,
    evictions: u64,
}

impl Queues {
    fn get(&mut self, key: BlockKey, user: User) -> Option<Block> {
        if user.caching == Caching::Off {
            return self.by_priority.iter().find_map(|queue| Some(queue.entries.peek(&key)?.block.clone()));
        }
        let (old, block, first_user) =
            [Priority::Multi, Priority::InMemory, Priority::Single].into_iter().find_map(|at| {
                self.by_priority[at as usize].entries.get(&key).map(|entry| (at, entry.block.clone(), entry.first_user))
            })?;
        let new = match (user.caching, old) {
            (Caching::InMemory, _) => Priority::InMemory,
            (_, Priority::Single) if first_user != user.id => Priority::Multi,
            _ => old,
        };
        if new != old {
            let entry = self.by_priority[old as usize].take(key)?;
            self.by_priority[new as usize].put(key, entry);
        }
        Some(block)
    }

    /// If the cache is too full, takes the oldest block of the priority that is furthest over its share.
    fn evict(&mut self) -> Option<Entry> {
        if self.by_priority.iter().map(|queue| queue.bytes).sum::<usize>() <= self.capacity {
            return None;
        }
        let queue = self.by_priority.iter_mut().max_by_key(|queue| queue.bytes.saturating_sub(queue.share))?;
        self.evictions += 1;
        queue.take(*queue.entries.peek_lru()?.0)
    }
}
