//! Creating, changing and dropping tables and namespaces. Each change is one commit.

mod namespaces;
mod tables;

pub use namespaces::{MAX_REGIONS_QUOTA, MAX_TABLES_QUOTA};
