//! What a file says about itself.

use crate::{BloomKind, Compression, Encoding, ZstdLayout};

/// What a file says about itself. [`Reader::verify`](crate::Reader::verify) holds it against the cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    /// The file's size in bytes.
    pub size: u64,
    /// About the size that it would have without compression.
    pub uncompressed_size: u64,
    /// The number of cells.
    pub cells: u64,
    /// The first row; empty if there are no cells.
    pub first_row: Vec<u8>,
    /// The last row; empty if there are no cells.
    pub last_row: Vec<u8>,
    /// The cells' family; empty if there are no cells.
    pub family: Vec<u8>,
    /// Inclusive bounds on the timestamps, if stated. A DeleteColumn or DeleteFamily pulls the lower one down to 0.
    pub time_range: Option<(i64, i64)>,
    /// The codec.
    pub compression: Compression,
    /// The layout, if the codec is Zstandard.
    pub zstd_layout: Option<ZstdLayout>,
    /// The encoding of the data blocks.
    pub encoding: Encoding,
    /// The Bloom filter; `None` also if it is of a type or has a hash that the reader cannot use.
    pub bloom: BloomKind,
    /// The length that rows are cut to, if the Bloom filter holds prefixes of rows.
    pub bloom_prefix_len: Option<usize>,
    /// The levels of the data index.
    pub index_levels: usize,
    /// The number of DeleteFamily and DeleteFamilyVersion cells, if stated.
    pub delete_family_count: Option<u64>,
    /// Whether cells have a field for tags, which may be empty in all of them.
    pub has_tags_field: bool,
    /// Whether cells have a field for a sequence number.
    pub has_mvcc_field: bool,
    /// The names of the meta blocks.
    pub meta_blocks: Vec<Vec<u8>>,
    /// All names and values of the file info block, by name.
    pub pairs: Vec<(Vec<u8>, Vec<u8>)>,
}
