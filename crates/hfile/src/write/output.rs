//! Putting blocks into a file.

use hbulk_fs::WriteFile;

use crate::buffer::Buffer;
use crate::format::block::{BlockKind, HEADER_LEN, Header, MAX_BLOCK_LEN, Place};
use crate::format::codec::Compressor;
use crate::{Checksum, Error, Result, WriterOptions};

/// Appends a block whose payload `compress` appends, with room for the header and checksums that sealing fills in.
pub fn pack_block(
    out: &mut Buffer,
    kind: BlockKind,
    raw_len: usize,
    checksum: Checksum,
    compress: impl FnOnce(&mut Buffer) -> std::io::Result<()>,
) -> Result<Header> {
    let start = out.len();
    out.put(&[0; HEADER_LEN]);
    let packed = compress(out).map_err(Error::Compress).and_then(|()| {
        let header = Header::new(kind, out.len() - start - HEADER_LEN, raw_len, checksum);
        if header.block_len().max(raw_len) > MAX_BLOCK_LEN {
            return Err(Error::Invalid(format!("a block of {raw_len} bytes is past the limit of 512 MiB")));
        }
        out.spare(header.checksums_len());
        out.advance(header.checksums_len());
        Ok(header)
    });
    packed.inspect_err(|_| out.truncate(start))
}

/// A file that is being written, and where its blocks have gone.
pub struct Output {
    pub file: Box<dyn WriteFile>,
    /// The bytes in all blocks that have been sealed.
    pub size: u64,
    /// For each kind of block, the offset of the last one and the bytes in all payloads before compression.
    last_offsets: [Option<u64>; BlockKind::COUNT],
    raw_bytes: [u64; BlockKind::COUNT],
    /// The size of all blocks without compression and checksums.
    pub uncompressed_size: u64,
    compressor: Compressor,
    checksum: Checksum,
    payload: Buffer,
    block: Buffer,
}

impl Output {
    pub fn new(file: Box<dyn WriteFile>, options: &WriterOptions) -> Self {
        Self {
            file,
            size: 0,
            last_offsets: [None; BlockKind::COUNT],
            raw_bytes: [0; BlockKind::COUNT],
            uncompressed_size: 0,
            compressor: Compressor::new(options),
            checksum: options.checksum,
            payload: Buffer::default(),
            block: Buffer::default(),
        }
    }

    /// Gives a packed block the next place in the file, and its header and checksums. The caller then writes it.
    pub fn seal(&mut self, mut header: Header, block: &mut [u8]) -> Place {
        let place = Place { offset: self.size, len: block.len() };
        header.previous = self.last_offsets[header.kind as usize].replace(place.offset);
        header.seal(block);
        self.size = place.end();
        self.raw_bytes[header.kind as usize] += header.raw_len as u64;
        if header.kind != BlockKind::IntermediateIndex {
            self.uncompressed_size += (HEADER_LEN + header.raw_len) as u64;
        }
        place
    }

    /// Writes a block whose payload `fill` appends.
    pub fn write_block(&mut self, kind: BlockKind, fill: impl FnOnce(&mut Buffer)) -> Result<Place> {
        self.payload.clear();
        fill(&mut self.payload);
        let mut block = std::mem::take(&mut self.block);
        block.clear();
        let compress = |out: &mut Buffer| self.compressor.compress(&self.payload, out);
        let header = pack_block(&mut block, kind, self.payload.len(), self.checksum, compress)?;
        let place = self.seal(header, &mut block);
        self.file.append(&block)?;
        self.block = block;
        Ok(place)
    }

    pub fn last_offset(&self, kind: BlockKind) -> Option<u64> {
        self.last_offsets[kind as usize]
    }

    pub fn raw_bytes(&self, kind: BlockKind) -> u64 {
        self.raw_bytes[kind as usize]
    }
}
