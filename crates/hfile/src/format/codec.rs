//! Compression of a block's payload.
//!
//! Gzip is one member, and Zstandard in Hadoop's layout a bare stream. The others are framed:
//! `{ i32 rawLen | { i32 chunkLen | chunk }+ }*`.

use std::io::{self, Read, Write};

use super::wire::{Input, len32};
use crate::buffer::Buffer;
use crate::error::{Flaw, Parsed, require};
use crate::{Compression, WriterOptions, ZstdLayout};

/// The most input in one chunk. A larger one can overrun the buffers of Hadoop's codecs.
const CHUNK_LEN: usize = 218_422;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const ZSTD_LEVEL: i32 = 1;

const UNDECODABLE: Flaw = "the block cannot be decompressed";
const WRONG_LEN: Flaw = "the block does not decompress to the size in its header";

/// A codec, with the state that it keeps between blocks.
pub struct Compressor {
    compression: Compression,
    zstd_layout: ZstdLayout,
    snappy: Box<snap::raw::Encoder>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub fn new(options: &WriterOptions) -> Self {
        let WriterOptions { compression, zstd_layout, .. } = *options;
        Self { compression, zstd_layout, snappy: Box::new(snap::raw::Encoder::new()), zstd: None }
    }

    /// Appends the stored form of a payload.
    pub fn compress(&mut self, raw: &[u8], out: &mut Buffer) -> io::Result<()> {
        match (self.compression, self.zstd_layout) {
            (Compression::None, _) => out.write_all(raw),
            (Compression::Gz, _) => {
                let mut gzip = flate2::write::GzEncoder::new(out, flate2::Compression::default());
                gzip.write_all(raw)?;
                gzip.try_finish()
            }
            (Compression::Snappy, _) => frame(raw, out, |chunk, out| {
                let len = self.snappy.compress(chunk, out.spare(snap::raw::max_compress_len(chunk.len())))?;
                out.advance(len);
                Ok(())
            }),
            (Compression::Lz4, _) => frame(raw, out, |chunk, out| {
                let room = out.spare(lz4_flex::block::get_maximum_output_size(chunk.len()));
                let len = lz4_flex::block::compress_into(chunk, room).map_err(io::Error::other)?;
                out.advance(len);
                Ok(())
            }),
            (Compression::Zstd, ZstdLayout::Hbase) => frame(raw, out, |chunk, out| self.zstd(chunk, out)),
            (Compression::Zstd, ZstdLayout::Hadoop) => self.zstd(raw, out),
        }
    }

    fn zstd(&mut self, raw: &[u8], out: &mut Buffer) -> io::Result<()> {
        let zstd = match &mut self.zstd {
            Some(zstd) => zstd,
            none => none.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
        };
        let len = zstd.compress_to_buffer(raw, out.spare(zstd::zstd_safe::compress_bound(raw.len())))?;
        out.advance(len);
        Ok(())
    }
}

/// Appends a framed payload, whose chunks `compress` appends.
pub fn frame(
    raw: &[u8],
    out: &mut Buffer,
    mut compress: impl FnMut(&[u8], &mut Buffer) -> io::Result<()>,
) -> io::Result<()> {
    out.put(&len32(raw.len()));
    for chunk in raw.chunks(CHUNK_LEN) {
        out.put(&[0; 4]);
        let start = out.len();
        compress(chunk, out)?;
        let len = out.len() - start;
        out[start - 4..start].copy_from_slice(&len32(len));
    }
    Ok(())
}

/// Tells the layouts apart. As a length, Zstandard's magic number is past the limit of a block.
pub fn zstd_layout(stored: &[u8]) -> ZstdLayout {
    if stored.starts_with(&ZSTD_MAGIC) { ZstdLayout::Hadoop } else { ZstdLayout::Hbase }
}

/// Replaces `out` with a payload of `raw_len` bytes. That length may be damaged, so memory is taken only as far as
/// the stored bytes can fill it.
pub fn decompress(compression: Compression, stored: &[u8], raw_len: usize, out: &mut Buffer) -> Parsed<()> {
    out.clear();
    match compression {
        Compression::None => out.put(stored),
        _ if raw_len == 0 => {}
        Compression::Gz => drain(flate2::bufread::MultiGzDecoder::new(stored), raw_len, out)?,
        Compression::Snappy => unframe(stored, raw_len, out, |chunk, limit, out| {
            // At best, three bytes give 64.
            let room = out.spare(limit.min(22 * chunk.len()));
            let len = snap::raw::Decoder::new().decompress(chunk, room).map_err(|_| UNDECODABLE)?;
            out.advance(len);
            Ok(())
        })?,
        Compression::Lz4 => unframe(stored, raw_len, out, |chunk, limit, out| {
            // At best, a byte gives 255.
            let room = out.spare(limit.min(255 * chunk.len()));
            let len = lz4_flex::block::decompress_into(chunk, room).map_err(|_| UNDECODABLE)?;
            out.advance(len);
            Ok(())
        })?,
        Compression::Zstd => match zstd_layout(stored) {
            ZstdLayout::Hbase => unframe(stored, raw_len, out, unzstd)?,
            ZstdLayout::Hadoop => unzstd(stored, raw_len, out)?,
        },
    }
    require(out.len() == raw_len, WRONG_LEN)
}

/// Calls `expand` on each chunk, with the most bytes that it may append.
fn unframe(
    stored: &[u8],
    raw_len: usize,
    out: &mut Buffer,
    expand: impl Fn(&[u8], usize, &mut Buffer) -> Parsed<()>,
) -> Parsed<()> {
    let mut input = Input(stored);
    while !input.0.is_empty() {
        let end = out.len() + input.len32()?;
        require(end <= raw_len, WRONG_LEN)?;
        while out.len() < end {
            let chunk = input.len32().and_then(|len| input.take(len))?;
            expand(chunk, end - out.len(), out)?;
        }
    }
    Ok(())
}

fn unzstd(stream: &[u8], limit: usize, out: &mut Buffer) -> Parsed<()> {
    drain(zstd::stream::read::Decoder::with_buffer(stream).map_err(|_| UNDECODABLE)?, limit, out)
}

/// Appends all that a decoder gives, which may not be more than `limit` bytes.
fn drain(mut decoder: impl Read, mut limit: usize, out: &mut Buffer) -> Parsed<()> {
    loop {
        let len = decoder.read(out.spare((limit + 1).min(1 << 20))).map_err(|_| UNDECODABLE)?;
        if len == 0 {
            return Ok(());
        }
        limit = limit.checked_sub(len).ok_or(WRONG_LEN)?;
        out.advance(len);
    }
}
