//! Decides whether compressing a run saves time.
//!
//! LZ4 takes several times as long as a write that the page cache absorbs, and less than one that must wait for a
//! disk which other threads share. Which of these a spill meets changes as it goes, so both are timed.

use std::time::Instant;

/// While compression does not pay, one block in this many is compressed to keep its figures fresh.
const TRIAL_INTERVAL: u32 = 128;
/// Figures fade over about this many bytes, which evens out the pauses of a disk that is behind.
const MEMORY: f64 = (64 << 20) as f64;

/// A recent average for each byte.
#[derive(Clone, Copy, Debug, Default)]
struct PerByte {
    sum: f64,
    bytes: f64,
}

impl PerByte {
    fn add(&mut self, amount: f64, bytes: usize) {
        let kept = MEMORY / (MEMORY + bytes as f64);
        *self = Self { sum: self.sum * kept + amount, bytes: self.bytes * kept + bytes as f64 };
    }

    fn get(self) -> f64 {
        self.sum / self.bytes.max(1.0)
    }
}

/// What one thread has seen of its disk and its data.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    write_seconds: PerByte,
    compress_seconds: PerByte,
    saved: PerByte,
    blocks: u32,
}

impl Pace {
    /// Runs `compress`, which gives the compressed size, if that is worth it. Gives the size if it is smaller.
    pub(crate) fn compress(&mut self, bytes: usize, compress: impl FnOnce() -> usize) -> Option<usize> {
        let is_trial = self.blocks == 0;
        self.blocks = (self.blocks + 1) % TRIAL_INTERVAL;
        // What is not written need not be read back either.
        if !is_trial && 2.0 * self.saved.get() * self.write_seconds.get() <= self.compress_seconds.get() {
            return None;
        }
        let start = Instant::now();
        let compressed = compress();
        self.compress_seconds.add(start.elapsed().as_secs_f64(), bytes);
        self.saved.add(bytes.saturating_sub(compressed) as f64, bytes);
        (compressed < bytes).then_some(compressed)
    }

    pub(crate) fn write<T>(&mut self, bytes: usize, write: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let written = write();
        self.write_seconds.add(start.elapsed().as_secs_f64(), bytes);
        written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_disk_turns_compression_on_if_the_data_shrinks() {
        for (write_seconds, size, expected) in
            [(1e-12, 500, 2), (1e3, 500, 2 * TRIAL_INTERVAL as usize), (1e3, 1000, 0)]
        {
            let mut pace = Pace::default();
            pace.write_seconds.add(write_seconds, 1000);
            pace.compress_seconds.add(1e-6, 1000);
            assert_eq!((0..2 * TRIAL_INTERVAL).filter_map(|_| pace.compress(1000, || size)).count(), expected);
        }
    }
}
