//! The file info block: `PBUF`, then a protobuf message of names and values behind its length.

use std::collections::BTreeMap;

use prost::Message;

use super::wire::Input;
use crate::buffer::Buffer;
use crate::error::Parsed;

pub const AVG_KEY_LEN: &str = "hfile.AVG_KEY_LEN";
pub const AVG_VALUE_LEN: &str = "hfile.AVG_VALUE_LEN";
pub const BLOOM_PARAM: &str = "BLOOM_FILTER_PARAM";
pub const BLOOM_TYPE: &str = "BLOOM_FILTER_TYPE";
pub const BULK_LOAD_TIME: &str = "BULKLOAD_TIMESTAMP";
pub const CREATE_TIME: &str = "hfile.CREATE_TIME_TS";
pub const DELETE_FAMILY_COUNT: &str = "DELETE_FAMILY_COUNT";
pub const EARLIEST_PUT: &str = "EARLIEST_PUT_TS";
pub const ENCODING: &str = "DATA_BLOCK_ENCODING";
pub const KEY_VALUE_VERSION: &str = "KEY_VALUE_VERSION";
pub const LAST_BLOOM_KEY: &str = "LAST_BLOOM_KEY";
pub const LAST_KEY: &str = "hfile.LASTKEY";
pub const MAJOR_COMPACTION: &str = "MAJOR_COMPACTION_KEY";
pub const MAX_MVCC: &str = "MAX_MEMSTORE_TS_KEY";
pub const MAX_TAGS_LEN: &str = "hfile.MAX_TAGS_LEN";
pub const TAGS_COMPRESSED: &str = "hfile.TAGS_COMPRESSED";
pub const TIME_RANGE: &str = "TIMERANGE";

const MAGIC: &[u8] = b"PBUF";

#[derive(Message)]
struct PairList {
    #[prost(message, repeated, tag = "1")]
    pairs: Vec<Pair>,
}

#[derive(Message)]
struct Pair {
    #[prost(bytes, required, tag = "1")]
    name: Vec<u8>,
    #[prost(bytes, required, tag = "2")]
    value: Vec<u8>,
}

/// The time range as early releases of HBase 2 wrote it.
#[derive(Message)]
struct TimeRange {
    #[prost(int64, tag = "1")]
    from: i64,
    #[prost(int64, tag = "2")]
    to: i64,
}

/// The names and values of the file info block.
#[derive(Debug, Default)]
pub struct Pairs(pub BTreeMap<Vec<u8>, Vec<u8>>);

impl Pairs {
    pub fn parse(payload: &[u8]) -> Parsed<Self> {
        let list = payload.strip_prefix(MAGIC).and_then(|message| PairList::decode_length_delimited(message).ok());
        let pairs = list.ok_or("the file info cannot be parsed")?.pairs;
        Ok(Self(pairs.into_iter().map(|pair| (pair.name, pair.value)).collect()))
    }

    pub fn write(self, out: &mut Buffer) {
        let pairs = self.0.into_iter().map(|(name, value)| Pair { name, value }).collect();
        out.put(MAGIC);
        out.put(&PairList { pairs }.encode_length_delimited_to_vec());
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<[u8]>) {
        self.0.insert(name.into(), value.as_ref().to_vec());
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name.as_bytes()).map(Vec::as_slice)
    }

    pub fn len32(&self, name: &str) -> Parsed<Option<usize>> {
        self.get(name).map(|value| Input(value).len32()).transpose()
    }

    pub fn i64(&self, name: &str) -> Parsed<Option<i64>> {
        self.get(name).map(|value| Input(value).i64()).transpose()
    }

    /// The lowest and the highest timestamp.
    pub fn time_range(&self) -> Parsed<Option<(i64, i64)>> {
        let Some(value) = self.get(TIME_RANGE) else { return Ok(None) };
        let mut input = Input(value);
        Ok(Some(match value.strip_prefix(MAGIC).and_then(|message| TimeRange::decode(message).ok()) {
            Some(range) => (range.from, range.to),
            None => (input.i64()?, input.i64()?),
        }))
    }
}
