//! The memory that all writers share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Debug)]
pub(crate) struct Budget {
    pub(crate) limit: usize,
    used: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0) })
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }
}

/// Bytes of the budget, which go back when this is dropped.
#[derive(Debug)]
pub(crate) struct Claim {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Claim {
    pub(crate) fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), bytes: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.budget.used() > self.budget.limit
    }

    /// Claims more if the budget has it, or if it is `needed` regardless.
    pub(crate) fn grow(&mut self, bytes: usize, needed: bool) -> bool {
        let fits = |used: usize| (needed || used + bytes <= self.budget.limit).then_some(used + bytes);
        let granted = self.budget.used.fetch_update(Relaxed, Relaxed, fits).is_ok();
        self.bytes += if granted { bytes } else { 0 };
        granted
    }

    pub(crate) fn shrink(&mut self, bytes: usize) {
        self.bytes -= bytes;
        self.budget.used.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.shrink(self.bytes);
    }
}
