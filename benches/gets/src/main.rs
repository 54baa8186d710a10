//! Times single gets and puts on the engine, in the table `t`, and prints the figures as one JSON object.
//!
//! ```text
//! hbulk-gets-bench gets STORE HBULK     HBULK is the binary to time as a whole process
//! hbulk-gets-bench puts STORE THREADS   STORE must be new
//! ```
#![allow(clippy::print_stdout, reason = "this is a program")]

mod gets;
mod puts;

use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TABLE: &str = "t";

fn main() -> Result<()> {
    let figures = match &Vec::from_iter(std::env::args())[1..] {
        [case, store, hbulk] if case == "gets" => gets::measure(Path::new(store), Path::new(hbulk))?,
        [case, store, threads] if case == "puts" => puts::measure(Path::new(store), threads.parse()?)?,
        _ => return Err("give `gets STORE HBULK` or `puts STORE THREADS`".into()),
    };
    println!("{figures}");
    Ok(())
}
