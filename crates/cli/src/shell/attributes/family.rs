//! The attributes of a column family.

use std::fmt::Display;

use hbulk_engine::{FamilyDescriptor, KeepDeleted};
use hbulk_hfile::{BloomKind, Compression, Encoding};

use super::{Attributes, Form, idle_note, pair, table, units};
use crate::shell::mistake::Result;
use crate::shell::syntax::Value;

const MAX_VERSIONS: u32 = i32::MAX as u32;
const SCOPE: &str = "REPLICATION_SCOPE";
const CODECS: Form = Form::OneOf(&["NONE", "SNAPPY", "LZ4", "GZ", "ZSTD", "LZO", "BZIP2", "LZMA", "BROTLI"]);
const KEEP_DELETED: [(&str, KeepDeleted); 3] =
    [("FALSE", KeepDeleted::False), ("TRUE", KeepDeleted::True), ("TTL", KeepDeleted::Ttl)];

pub const ATTRIBUTES: Attributes<FamilyDescriptor> = Attributes {
    what: "an attribute of a family",
    working: &[
        ("VERSIONS", |family, value| value.integer(1..=MAX_VERSIONS).map(|count| family.versions = count)),
        ("MIN_VERSIONS", |family, value| value.integer(0..=MAX_VERSIONS).map(|count| family.min_versions = count)),
        ("TTL", |family, value| units::ttl(value).map(|ttl| family.ttl = ttl)),
        ("KEEP_DELETED_CELLS", |family, value| {
            choose(value, &KEEP_DELETED, |(name, _)| name).map(|(_, keep)| family.keep_deleted = keep)
        }),
        ("BLOOMFILTER", |family, value| choose(value, BloomKind::ALL, BloomKind::name).map(|kind| family.bloom = kind)),
        ("COMPRESSION", |family, value| {
            choose(value, Compression::ALL, Compression::name).map(|codec| family.compression = codec)
        }),
        ("DATA_BLOCK_ENCODING", |family, value| {
            choose(value, Encoding::ALL, Encoding::name).map(|encoding| family.encoding = encoding)
        }),
        ("BLOCKSIZE", |family, value| units::size(value).map(|size| family.block_size = size as usize)),
        ("BLOCKCACHE", |family, value| value.boolean().map(|on| family.block_cache = on)),
        ("IN_MEMORY", |family, value| value.boolean().map(|on| family.in_memory = on)),
        ("IS_MOB", |family, value| value.boolean().map(|on| family.mob = on)),
        ("NEW_VERSION_BEHAVIOR", |_, value| match value.boolean()? {
            true => Err(value.mistake("NEW_VERSION_BEHAVIOR is not supported: versions and deletes go by timestamps")),
            false => Ok(()),
        }),
    ],
    kept: &[
        (SCOPE, Form::Number(0, 2)),
        ("MOB_THRESHOLD", Form::Size),
        ("MOB_COMPACT_PARTITION_POLICY", Form::OneOf(&["daily", "weekly", "monthly"])),
        ("CACHE_DATA_ON_WRITE", Form::Boolean),
        ("CACHE_INDEX_ON_WRITE", Form::Boolean),
        ("CACHE_BLOOMS_ON_WRITE", Form::Boolean),
        ("CACHE_DATA_IN_L1", Form::Boolean),
        ("EVICT_BLOCKS_ON_CLOSE", Form::Boolean),
        ("PREFETCH_BLOCKS_ON_OPEN", Form::Boolean),
        ("COMPRESS_TAGS", Form::Boolean),
        ("ENCODE_ON_DISK", Form::Boolean),
        ("COMPRESSION_COMPACT", CODECS),
        ("COMPRESSION_COMPACT_MAJOR", CODECS),
        ("COMPRESSION_COMPACT_MINOR", CODECS),
        ("INDEX_BLOCK_ENCODING", Form::OneOf(&["NONE", "PREFIX_TREE"])),
        ("IN_MEMORY_COMPACTION", Form::OneOf(&["NONE", "BASIC", "EAGER", "ADAPTIVE"])),
        ("DFS_REPLICATION", Form::Number(0, i16::MAX as i64)),
        ("STORAGE_POLICY", Form::Text),
    ],
    refused: &[("ENCRYPTION", "the store's files are not encrypted")],
    properties: |family| &mut family.properties,
};

fn choose<T: Copy>(value: &Value, choices: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let word = value.keyword()?;
    choices.iter().copied().find(|choice| name(*choice).eq_ignore_ascii_case(&word)).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|choice| name(*choice).to_uppercase()).collect();
        value.mistake(format_args!("'{}' is not supported: choose from {}", word.escape_debug(), names.join(", ")))
    })
}

/// Sets the attributes that a hash names, and leaves the others.
pub fn apply(family: &mut FamilyDescriptor, hash: &Value) -> Result<()> {
    for (key, value) in hash.pairs()?.iter().filter(|(key, _)| !key.is_key("NAME")) {
        if ATTRIBUTES.set(family, key, value)? {
            continue;
        }
        return Err(match table::ATTRIBUTES.names().chain(table::SPLIT_KEYS).find(|name| key.is_key(name)) {
            Some(name) => key.mistake(format_args!(
                "{name} belongs to the table, not to a family: write {{NAME => 'f'}}, {{{name} => ...}}"
            )),
            None => ATTRIBUTES.unknown(key, &[]),
        });
    }
    Ok(())
}

/// A hash that `create` takes, and then comments.
pub fn describe(family: &FamilyDescriptor) -> Vec<String> {
    let upper = |choice: &dyn Display| choice.to_string().to_uppercase();
    let keep_deleted = KEEP_DELETED.iter().find(|(_, keep)| *keep == family.keep_deleted);
    let mut pairs = vec![
        pair("NAME", &family.name),
        pair("BLOOMFILTER", upper(&family.bloom)),
        pair("IN_MEMORY", family.in_memory),
        pair("VERSIONS", family.versions),
        pair("KEEP_DELETED_CELLS", keep_deleted.map_or("", |(name, _)| name)),
        pair("DATA_BLOCK_ENCODING", upper(&family.encoding)),
        pair("COMPRESSION", upper(&family.compression)),
        pair("TTL", units::ttl_text(family.ttl)),
        pair("MIN_VERSIONS", family.min_versions),
        pair("BLOCKCACHE", family.block_cache),
        pair("BLOCKSIZE", family.block_size),
    ];
    pairs.extend(family.mob.then(|| pair("IS_MOB", true)));
    let mut properties = family.properties.clone();
    properties.entry(SCOPE.into()).or_insert_with(|| "0".into());
    pairs.extend(ATTRIBUTES.shown(properties.iter()));

    let mut lines = vec![format!("{{{}}}", pairs.join(", "))];
    lines.extend(idle_note(properties.keys()));
    let mob_note = "# IS_MOB does nothing here but allow cells of 50 MiB: they are stored with the others";
    lines.extend(family.mob.then(|| mob_note.to_owned()));
    lines
}
