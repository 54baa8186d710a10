//! What one process's handle on a store may use. None of it is stored.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

/// A stamp that is further ahead of the clock than this is used at once, and not waited for.
const LONGEST_WAIT_MS: i64 = 50;

/// Settings for [`Store::with_options`](crate::Store::with_options).
#[derive(Clone)]
pub struct StoreOptions {
    /// The bytes that the memstores of all tables may hold together; 128 MiB by default. They are flushed at half of
    /// it, and writers wait at all of it.
    pub memstore_size: u64,
    /// The bytes of the block cache; 256 MiB by default.
    pub block_cache_size: usize,
    /// The threads of a flush or a compaction; one for each core by default.
    pub threads: Option<NonZeroUsize>,
    /// Gives the time in milliseconds since 1970, for timestamps, the TTL and the age of loads.
    pub clock: Arc<dyn Fn() -> i64 + Send + Sync>,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self { memstore_size: 128 << 20, block_cache_size: 256 << 20, threads: None, clock: Arc::new(system_time) }
    }
}

impl StoreOptions {
    /// The time, but at least `floor`. A short wait for it keeps timestamps from running ahead of the clock.
    pub(crate) fn time_from(&self, floor: i64) -> i64 {
        let now = (self.clock)();
        if let wait @ 1..=LONGEST_WAIT_MS = floor.saturating_sub(now) {
            std::thread::sleep(Duration::from_millis(wait as u64));
        }
        now.max(floor)
    }

    /// The time for a write. Where `floor` is far ahead of the clock it must move on, or all writes would tie.
    pub(crate) fn stamp_from(&self, floor: i64) -> i64 {
        self.time_from(floor).saturating_add(self.is_far_ahead(floor).into())
    }

    pub(crate) fn is_far_ahead(&self, time: i64) -> bool {
        time.saturating_sub((self.clock)()) > LONGEST_WAIT_MS
    }
}

/// The system's time in milliseconds since 1970.
pub fn system_time() -> i64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}

impl fmt::Debug for StoreOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreOptions")
            .field("memstore_size", &self.memstore_size)
            .field("block_cache_size", &self.block_cache_size)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}
