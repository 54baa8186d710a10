//! Reads: a region's files and memstores are merged row by row, and HBase's rules then decide which cells show.

mod count;
mod merge;
mod partition;
mod probe;
mod query;
mod row;
mod rules;
mod scanner;
mod source;
mod visibility;

pub(crate) use count::count;
pub(crate) use merge::{Merge, Need};
pub(crate) use partition::boundaries;
pub use probe::RowProbe;
pub use query::{Columns, ReadOptions, RowRange, Scan};
pub use row::Row;
pub(crate) use rules::{Purpose, Rules};
pub use scanner::Scanner;
pub(crate) use scanner::get;
pub(crate) use source::{Source, stated_time};
