//! The end of a file: a magic number, a protobuf message behind its length, zeros, and the version.

use prost::Message;

use crate::Compression;
use crate::buffer::Buffer;
use crate::error::{Parsed, require};

/// The size of the trailer that ends every file. No checksum covers it.
pub const TRAILER_LEN: usize = 4096;

/// The minor version, then three bytes of major version.
pub const VERSION: [u8; 4] = [3, 0, 0, 3];

const MAGIC: &[u8] = b"TRABLK\"$";

/// The names that HBase has had for its order of cells. Every release knows the first.
pub const COMPARATORS: [&str; 5] = [
    "org.apache.hadoop.hbase.KeyValue$KVComparator",
    "org.apache.hadoop.hbase.KeyValue$KeyComparator",
    "org.apache.hadoop.hbase.CellComparator",
    "org.apache.hadoop.hbase.CellComparatorImpl",
    "org.apache.hadoop.hbase.InnerStoreCellComparator",
];

/// HBase's codecs, by the number that the trailer has for them.
const CODECS: [&str; 9] = ["LZO", "GZ", "NONE", "SNAPPY", "LZ4", "BZIP2", "ZSTD", "LZMA", "BROTLI"];

#[derive(Message)]
pub struct Trailer {
    #[prost(uint64, required, tag = "1")]
    pub file_info_offset: u64,
    #[prost(uint64, required, tag = "2")]
    pub root_index_offset: u64,
    /// The uncompressed payloads of the data index.
    #[prost(uint64, required, tag = "3")]
    pub index_bytes: u64,
    /// The file's size without compression, checksums and the upper levels of the data index.
    #[prost(uint64, required, tag = "4")]
    pub uncompressed_bytes: u64,
    #[prost(uint32, required, tag = "5")]
    pub root_index_entries: u32,
    #[prost(uint32, required, tag = "6")]
    pub meta_blocks: u32,
    #[prost(uint64, required, tag = "7")]
    pub cells: u64,
    #[prost(uint32, required, tag = "8")]
    pub index_levels: u32,
    /// All ones in an empty file, as is the next.
    #[prost(uint64, required, tag = "9")]
    pub first_data_offset: u64,
    #[prost(uint64, required, tag = "10")]
    pub last_data_offset: u64,
    #[prost(string, optional, tag = "11")]
    pub comparator: Option<String>,
    #[prost(uint32, optional, tag = "12")]
    pub codec: Option<u32>,
    #[prost(bytes, optional, tag = "13")]
    pub encryption_key: Option<Vec<u8>>,
}

impl Trailer {
    /// Parses the last [`TRAILER_LEN`] bytes of a file.
    pub fn parse(bytes: &[u8]) -> Parsed<Self> {
        let body = &bytes[..bytes.len() - VERSION.len()];
        let mut rest = body.strip_prefix(MAGIC).ok_or("the trailer lacks its magic number")?;
        let trailer = Self::decode_length_delimited(&mut rest).map_err(|_| "the trailer cannot be parsed")?;
        require(rest.iter().all(|&byte| byte == 0), "the trailer's padding is not blank")?;
        Ok(trailer)
    }

    pub fn write(&self, out: &mut Buffer) {
        let mut bytes = [MAGIC, &self.encode_length_delimited_to_vec()].concat();
        bytes.resize(TRAILER_LEN - VERSION.len(), 0);
        out.put(&bytes);
        out.put(&VERSION);
    }

    /// HBase's name for the codec.
    pub fn codec_name(&self) -> Parsed<&'static str> {
        let Some(codec) = self.codec else { return Ok("NONE") };
        CODECS.get(codec as usize).copied().ok_or("the trailer names an unknown codec")
    }

    pub fn set_codec(&mut self, compression: Compression) {
        self.codec = (0..).zip(CODECS).find(|(_, name)| name.eq_ignore_ascii_case(compression.name())).map(|(n, _)| n);
    }
}
