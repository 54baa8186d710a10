//! Reading a file.

mod blocks;
mod cache;
mod cursor;
mod filter;
mod held;
mod info;
mod path;
mod reader;
mod verify;

pub use cache::{BlockCache, CacheStats, Caching};
pub use cursor::Cursor;
pub use filter::RowSieve;
pub use info::FileInfo;
pub use reader::Reader;
pub use verify::Verified;
