//! The bytes of a log.
//!
//! ```text
//! log    = header | mark | (record | mark)*                                   integers are little-endian
//! header = "HBULKLOG" | u32 version | 8 random bytes, the salt | u32 CRC32C of all that
//! record = u32 length | u32 CRC32C of salt, offset, length and payload | payload
//! mark   = salt | u64 offset of the mark
//! ```
//!
//! A record is one group of writes, and its mark is written only after its sync. So whatever fails to check out is
//! damage if a mark follows it anywhere, and otherwise a torn tail that was never acknowledged.

use std::path::Path;

use bytes::Bytes;
use hbulk_fs::ReadFile;

use crate::{Error, Result};

const MAGIC: &[u8] = b"HBULKLOG";
const VERSION: u32 = 1;
pub(super) const HEADER_LEN: u64 = 24;
pub(super) const MARK_LEN: u64 = 16;
pub(super) const RECORD_HEAD_LEN: u64 = 8;

/// Keeps users' values, and what another log left on the disk, from passing for a mark or a record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Salt([u8; 8]);

/// What comes after a log's last whole record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    /// Its mark, and nothing else.
    Clean,
    /// Its mark, and some of a record.
    Torn,
    /// No whole mark, so the record may have been acknowledged, or may never reach the disk.
    Unmarked,
}

impl Salt {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| fastrand::u8(1..)))
    }

    pub fn read(file: &dyn ReadFile) -> Result<Self> {
        let header = file.read_at(0, HEADER_LEN.min(file.size()) as usize)?;
        let damaged = || Error::damaged(file.path(), "it does not start as a log does");
        let (start, checksum) = header.split_last_chunk::<4>().ok_or_else(damaged)?;
        let fields = start.strip_prefix(MAGIC).filter(|_| crc_fast::crc32_iscsi(start).to_le_bytes() == *checksum);
        let (version, salt) = fields.and_then(<[u8]>::split_first_chunk::<4>).ok_or_else(damaged)?;
        match u32::from_le_bytes(*version) {
            VERSION => salt.try_into().map(Self).map_err(|_| damaged()),
            found => Err(Error::NewerFormat { path: file.path().to_owned(), found, supported: VERSION }),
        }
    }

    pub fn header(self) -> Vec<u8> {
        let start = [MAGIC, &VERSION.to_le_bytes(), &self.0].concat();
        [&start[..], &crc_fast::crc32_iscsi(&start).to_le_bytes()].concat()
    }

    pub fn mark(self, offset: u64) -> Vec<u8> {
        [self.0, offset.to_le_bytes()].concat()
    }

    /// The record at `offset` whose payload is these pieces.
    pub fn record(self, offset: u64, pieces: &[Bytes]) -> Vec<u8> {
        let len: usize = pieces.iter().map(Bytes::len).sum();
        let mut record = Vec::with_capacity(RECORD_HEAD_LEN as usize + len);
        record.extend((len as u32).to_le_bytes().into_iter().chain([0; 4]));
        pieces.iter().for_each(|piece| record.extend_from_slice(piece));
        let (head, payload) = record.split_at_mut(RECORD_HEAD_LEN as usize);
        head[4..].copy_from_slice(&self.checksum(offset, payload));
        record
    }

    fn checksum(self, offset: u64, payload: &[u8]) -> [u8; 4] {
        let mut digest = crc_fast::Digest::new(crc_fast::CrcAlgorithm::Crc32Iscsi);
        for piece in [&self.0[..], &offset.to_le_bytes(), &(payload.len() as u32).to_le_bytes(), payload] {
            digest.update(piece);
        }
        (digest.finalize() as u32).to_le_bytes()
    }
}

/// The rest of a log, from the end of a record or of the header.
pub(super) struct Records<'a> {
    pub path: &'a Path,
    pub salt: Salt,
    pub offset: u64,
    pub rest: Bytes,
}

impl Records<'_> {
    /// The next record's payload and its offset, unless the mark before it or the record itself is not whole.
    pub fn next_payload(&mut self) -> Option<(u64, Bytes)> {
        let record = self.rest.strip_prefix(&*self.salt.mark(self.offset))?;
        let ((len, record), offset) = (record.split_first_chunk::<4>()?, self.offset + MARK_LEN);
        let (checksum, record) = record.split_first_chunk::<4>()?;
        let payload = record.get(..u32::from_le_bytes(*len) as usize)?;
        if self.salt.checksum(offset, payload) != *checksum {
            return None;
        }
        let (start, len) = ((MARK_LEN + RECORD_HEAD_LEN) as usize, payload.len());
        let payload = self.rest.split_to(start + len).split_off(start);
        self.offset += (start + len) as u64;
        Some((offset + RECORD_HEAD_LEN, payload))
    }

    /// Judges what is left after the last whole record.
    pub fn tail(&self) -> Result<Tail> {
        let is_mark = |at: &usize| self.rest[*at..].starts_with(&self.salt.mark(self.offset + *at as u64));
        match memchr::memmem::rfind_iter(&self.rest, &self.salt.0).find(is_mark) {
            None => Ok(Tail::Unmarked),
            Some(0) if self.rest.len() as u64 == MARK_LEN => Ok(Tail::Clean),
            Some(0) => Ok(Tail::Torn),
            Some(_) => Err(self.damaged()),
        }
    }

    /// Refuses a last mark that has other bytes than a torn write leaves.
    pub fn check_last_mark(&self) -> Result<()> {
        let fits = |(found, expected): (&u8, u8)| *found == expected || *found == 0;
        if self.rest.iter().zip(self.salt.mark(self.offset)).all(fits) { Ok(()) } else { Err(self.damaged()) }
    }

    pub fn damaged(&self) -> Error {
        Error::damaged(self.path, format!("what follows offset {} is cut short or fails its checksum", self.offset))
    }
}
