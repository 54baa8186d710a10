//! Reads: a region's files are merged row by row, and HBase's rules then decide which cells show.

mod merge;
mod partition;
mod probe;
mod query;
mod row;
mod scanner;
mod source;
mod visibility;

pub(crate) use partition::boundaries;
pub use probe::RowProbe;
pub use query::{ReadOptions, RowRange, Scan};
pub use row::Row;
pub use scanner::Scanner;
pub(crate) use scanner::get;
