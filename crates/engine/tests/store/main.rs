//! The store as its callers see it.
#![cfg(test)]

mod admin;
mod attributes;
mod concurrency;
mod crashes;
mod damage;
mod format;
mod histories;
mod loads;
mod model;
mod support;
mod upkeep;
mod writes;
