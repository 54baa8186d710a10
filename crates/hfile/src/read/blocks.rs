//! The one place where blocks are fetched.

use std::sync::Arc;

use hbulk_fs::ReadFile;

use crate::buffer::Buffer;
use crate::error::{Flaw, require};
use crate::format::block::{BlockKind, HEADER_LEN, Header, MAX_BLOCK_LEN, Place};
use crate::format::codec;
use crate::format::trailer::TRAILER_LEN;
use crate::{Compression, Error, Result, ZstdLayout};

/// The blocks of a file that is at least as long as a trailer.
pub struct Blocks {
    pub file: Arc<dyn ReadFile>,
    pub compression: Compression,
}

impl Blocks {
    /// Where the last block ends.
    pub fn end(&self) -> u64 {
        self.file.size() - TRAILER_LEN as u64
    }

    /// Replaces `payload` with that of a block, checked and decompressed.
    pub fn read(&self, place: Place, kind: BlockKind, payload: &mut Buffer) -> Result<()> {
        let block = self.bytes(place)?;
        let unpacked = Header::parse(&block).and_then(|header| {
            let stored = header.unseal(&block)?;
            require(header.kind == kind, "another kind of block belongs here")?;
            codec::decompress(self.compression, stored, header.raw_len, payload)
        });
        unpacked.map_err(self.damage(place.offset))
    }

    /// As [`read`](Self::read), for a block whose neighbours are not wanted.
    pub fn read_alone(&self, place: Place, kind: BlockKind, payload: &mut Buffer) -> Result<()> {
        self.file.will_read(place.offset, place.len);
        self.read(place, kind, payload)
    }

    /// The header at an offset, which is not yet proved by a checksum, and the place of its block.
    pub fn header(&self, offset: u64) -> Result<(Header, Place)> {
        let header = Header::parse(&self.bytes(Place { offset, len: HEADER_LEN })?).map_err(self.damage(offset))?;
        Ok((header, Place { offset, len: header.block_len() }))
    }

    /// The Zstandard layout of the block at an offset.
    pub fn zstd_layout(&self, offset: u64) -> Result<ZstdLayout> {
        Ok(codec::zstd_layout(&self.bytes(Place { offset, len: HEADER_LEN + 4 })?[HEADER_LEN..]))
    }

    /// For `map_err`: places a flaw in this file.
    pub fn damage(&self, offset: u64) -> impl Fn(Flaw) -> Error {
        move |flaw| damaged(&*self.file, offset, flaw)
    }

    fn bytes(&self, place: Place) -> Result<std::borrow::Cow<'_, [u8]>> {
        let fits = place.len <= MAX_BLOCK_LEN && place.offset <= self.end() && place.end() <= self.end();
        require(fits, "the block runs past the end of the file").map_err(self.damage(place.offset))?;
        Ok(self.file.read_at(place.offset, place.len)?)
    }
}

#[cold]
pub fn damaged(file: &dyn ReadFile, offset: u64, problem: impl Into<String>) -> Error {
    Error::Damaged { path: file.path().to_owned(), offset, problem: problem.into() }
}

pub fn unsupported(file: &dyn ReadFile, feature: impl Into<String>) -> Error {
    Error::Unsupported { path: file.path().to_owned(), feature: feature.into() }
}
