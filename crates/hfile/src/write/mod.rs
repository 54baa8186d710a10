//! Writing a file.

mod assembler;
mod cells;
mod compress;
mod encoder;
mod filter;
mod index;
mod output;
mod predict;
mod row;
mod segment;
mod snappy;
mod template;

use hbulk_fs::WriteFile;

pub use assembler::{Assembler, FileSummary};
pub use encoder::Encoder;
pub use segment::Segment;
pub use template::RowTemplate;

use crate::{Cell, Result, WriterOptions};

/// How many bytes of blocks a [`Writer`] gathers for one write.
const WRITE_LEN: usize = 256 << 10;

/// Writes a file on one thread.
pub struct Writer {
    encoder: Encoder,
    assembler: Assembler,
}

impl Writer {
    /// Starts an empty file.
    pub fn new(file: Box<dyn WriteFile>, options: &WriterOptions) -> Self {
        Self { encoder: Encoder::new(options), assembler: Assembler::new(file, options) }
    }

    /// Adds a cell, as [`Encoder::append`] does.
    pub fn append(&mut self, cell: &Cell<'_>) -> Result<()> {
        self.encoder.append(cell)?;
        if self.encoder.pending_bytes() >= WRITE_LEN {
            self.assembler.append(self.encoder.take_finished_blocks())?;
        }
        Ok(())
    }

    /// The size of the finished blocks.
    pub fn size(&self) -> u64 {
        self.assembler.size() + self.encoder.pending_bytes() as u64
    }

    /// Completes the file and syncs it.
    pub fn finish(mut self) -> Result<FileSummary> {
        self.assembler.append(self.encoder.take_segment(true)?)?;
        let (mut file, summary) = self.assembler.finish()?;
        file.sync()?;
        Ok(summary)
    }
}
