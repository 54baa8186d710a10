//! Reading a file.

mod blocks;
mod cursor;
mod filter;
mod info;
mod path;
mod reader;
mod verify;

pub use cursor::Cursor;
pub use filter::RowSieve;
pub use info::FileInfo;
pub use reader::Reader;
pub use verify::Verified;
