//! The `hbulk` command.

fn main() {}
