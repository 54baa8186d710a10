//! The store as its callers see it.
#![cfg(test)]

mod concurrency;
mod crashes;
mod damage;
mod format;
mod loads;
mod model;
mod support;
