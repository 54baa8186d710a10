//! The parts of a file, each with the code that writes it beside the code that parses it.

pub mod block;
pub mod bloom;
pub mod codec;
pub mod index;
pub mod key;
pub mod pairs;
pub mod trailer;
pub mod wire;
