//! A buffer that can be written past its end.

use std::io;
use std::ops::{Deref, DerefMut};

/// Enough for most keys, so that a new cursor allocates once for each of its buffers.
const MIN_ROOM: usize = 128;

/// Like a `Vec`, but the room past its end stays initialized, so that codecs and fixed-size copies write
/// there without it being zeroed each time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Buffer<T = u8> {
    items: Vec<T>,
    len: usize,
}

impl<T: Copy + Default> Buffer<T> {
    /// The `len` items past the end, which may hold anything. [`advance`](Self::advance) takes them in.
    #[inline]
    pub fn spare(&mut self, len: usize) -> &mut [T] {
        let start = self.len;
        &mut self.with_spare(len)[start..]
    }

    /// The content, and `len` items past its end.
    #[inline]
    pub fn with_spare(&mut self, len: usize) -> &mut [T] {
        let end = self.len + len;
        if self.items.len() < end {
            self.grow(end);
        }
        &mut self.items[..end]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.items.resize(len.max(MIN_ROOM), T::default());
    }

    #[inline]
    pub fn advance(&mut self, len: usize) {
        self.len += len;
    }

    #[inline]
    pub fn put(&mut self, items: &[T]) {
        let end = self.len + items.len();
        self.spare(items.len()).copy_from_slice(items);
        self.len = end;
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Frees the room past the end.
    pub fn shrink(&mut self) {
        self.items.truncate(self.len);
        self.items.shrink_to_fit();
    }

    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
