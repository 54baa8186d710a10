//! The settings of a file.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result};

/// The largest block size that the writer aims for.
pub const MAX_BLOCK_SIZE: usize = 64 << 20;

/// Defines a setting with a few named values, which is parsed, shown and serialized by those names.
macro_rules! choice {
    ($(#[$doc:meta])* $type:ident, $what:literal { $($(#[$meta:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $type {
            $($(#[$meta])* $variant,)+
        }

        impl $type {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in lower case. HBase spells it in upper case.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(text));
                found.copied().ok_or_else(|| {
                    Error::Invalid(format!("unknown {} '{text}': choose from {}", $what, [$($name),+].join("|")))
                })
            }
        }

        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

choice! {
    /// The codec of a file's blocks.
    Compression, "compression" {
        /// Blocks are stored as they are.
        None = "none",
        /// Snappy, the fastest to write.
        #[default]
        Snappy = "snappy",
        /// LZ4.
        Lz4 = "lz4",
        /// Gzip.
        Gz = "gz",
        /// Zstandard, in one of two [layouts](ZstdLayout).
        Zstd = "zstd",
    }
}

choice! {
    /// How Zstandard blocks are laid out. A cluster reads only the layout of the codec that its
    /// `hbase.io.compress.zstd.codec` names.
    ZstdLayout, "ZSTD layout" {
        /// Chunks behind their lengths, for HBase's `ZstdCodec`.
        #[default]
        Hbase = "hbase",
        /// A bare stream, for Hadoop's native `ZStandardCodec`.
        Hadoop = "hadoop",
    }
}

choice! {
    /// How cells are laid out in a data block, before compression.
    Encoding, "block encoding" {
        /// Whole cells, one after another.
        None = "none",
        /// A key leaves out the start that it shares with the one before.
        Prefix = "prefix",
        /// As `Prefix`, also leaving out the family and repeated lengths, with timestamps as differences.
        Diff = "diff",
        /// As `Diff`, with timestamps by shared prefix, and leaving out repeated values.
        #[default]
        FastDiff = "fast_diff",
        /// Whole cells, then the offset of each row.
        RowIndexV1 = "row_index_v1",
    }
}

choice! {
    /// What a file's Bloom filter holds.
    BloomKind, "Bloom filter" {
        /// There is no filter.
        None = "none",
        /// Each row.
        #[default]
        Row = "row",
        /// Each pair of row and qualifier.
        RowCol = "rowcol",
    }
}

choice! {
    /// The checksum of a file's blocks.
    Checksum, "checksum" {
        /// Castagnoli's CRC.
        #[default]
        Crc32c = "crc32c",
        /// The CRC of gzip.
        Crc32 = "crc32",
    }
}

/// How to write a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriterOptions {
    /// The codec.
    pub compression: Compression,
    /// The layout, when the codec is Zstandard.
    pub zstd_layout: ZstdLayout,
    /// The encoding of data blocks.
    pub encoding: Encoding,
    /// The Bloom filter.
    pub bloom: BloomKind,
    /// The checksum.
    pub checksum: Checksum,
    /// The size to aim for in a data block, after encoding and before compression; at most [`MAX_BLOCK_SIZE`].
    pub block_size: usize,
    /// The size to aim for in a block of the index.
    pub index_chunk_size: usize,
    /// The size to aim for in a block of a Bloom filter.
    pub bloom_chunk_size: usize,
    /// Marks the file as made for a bulk load at this time, in milliseconds since 1970.
    pub bulk_load_time: Option<i64>,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            compression: Compression::default(),
            zstd_layout: ZstdLayout::default(),
            encoding: Encoding::default(),
            bloom: BloomKind::default(),
            checksum: Checksum::default(),
            block_size: 64 << 10,
            index_chunk_size: 128 << 10,
            bloom_chunk_size: 128 << 10,
            bulk_load_time: None,
        }
    }
}
