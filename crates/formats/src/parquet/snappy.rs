//! Decompresses Snappy pages, the usual kind, into buffers that are used again.
//!
//! The parquet crate allocates and clears two buffers for each page. With pages of megabytes, that and the page
//! faults take about a seventh of the time of a read.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use parquet::column::page::Page;
use parquet::errors::{ParquetError, Result};

/// Spare buffers of about one size: at most one for each worker.
#[derive(Clone, Default)]
pub(super) struct Pool(Arc<Mutex<Vec<Vec<u8>>>>);

impl Pool {
    /// The `len` bytes that `fill` writes. Their buffer comes back when they are dropped.
    pub(super) fn fill(&self, len: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Bytes> {
        let spare = self.lock().pop().filter(|buffer| buffer.len() >= len);
        let mut loan = Loan { buffer: spare.unwrap_or_else(|| vec![0; len + len / 16]), len, pool: self.clone() };
        fill(&mut loan.buffer[..len])?;
        Ok(Bytes::from_owner(loan))
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Loan {
    buffer: Vec<u8>,
    len: usize,
    pool: Pool,
}

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        &self.buffer[..self.len]
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.pool.lock().push(std::mem::take(&mut self.buffer));
    }
}

/// Decompresses a page that was read as if it were not compressed, to at most `limit` bytes.
pub(super) fn decompress(mut page: Page, pool: &Pool, limit: usize) -> Result<Page> {
    // A dictionary lives as long as its reader, so it must not hold on to a data page's buffer.
    let own_pool = Pool::default();
    let (bytes, plain_len, pool) = match &mut page {
        Page::DictionaryPage { buf, .. } => (buf, 0, &own_pool),
        Page::DataPage { buf, .. } => (buf, 0, pool),
        Page::DataPageV2 { buf, is_compressed: false, .. } => {
            let len = buf.len();
            (buf, len, pool)
        }
        Page::DataPageV2 { buf, rep_levels_byte_len, def_levels_byte_len, .. } => {
            (buf, *rep_levels_byte_len as usize + *def_levels_byte_len as usize, pool)
        }
    };
    let bad_size = || ParquetError::General("a page's size is out of range".into());
    let (plain, compressed) = bytes.split_at_checked(plain_len).ok_or_else(bad_size)?;
    let len = plain_len + snap::raw::decompress_len(compressed)?;
    if len > limit {
        return Err(bad_size());
    }
    *bytes = pool.fill(len, |buffer| {
        buffer[..plain_len].copy_from_slice(plain);
        if !compressed.is_empty() {
            snap::raw::Decoder::new().decompress(compressed, &mut buffer[plain_len..])?;
        }
        Ok(())
    })?;
    Ok(page)
}
