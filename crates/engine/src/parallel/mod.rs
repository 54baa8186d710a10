//! Writing files on all cores: what loads, flushes and compactions have in common.

mod ordered;
mod region_files;

pub use ordered::{Outlet, in_order};
pub use region_files::{CreateFile, RegionFiles, segment_size};
