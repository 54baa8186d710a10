//! The settings of tables and families. The manifest stores them as they serialize, so a changed field is a changed
//! format.

use std::collections::BTreeMap;

use hbulk_hfile::{BloomKind, Compression, Encoding, MAX_BLOCK_SIZE, MAX_ROW_LEN, WriterOptions, check_family_name};
use serde::{Deserialize, Serialize};

/// Names and values that are kept with a namespace, a table or a family.
pub type Properties = BTreeMap<String, String>;

/// What flushes and compactions do with deleted cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeepDeleted {
    /// They are dropped.
    #[default]
    False,
    /// They stay, for raw reads and for reads whose time range ends before the marker.
    True,
    /// They stay until their marker is past the TTL.
    Ttl,
}

/// The settings of a column family.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FamilyDescriptor {
    /// Its name.
    pub name: String,
    /// The codec of files that are written for it.
    pub compression: Compression,
    /// Their block encoding.
    pub encoding: Encoding,
    /// Their Bloom filter.
    pub bloom: BloomKind,
    /// Their block size in bytes.
    pub block_size: usize,
    /// The most versions of a column that a read gives, unless it is raw, and that a flush or a compaction keeps.
    pub versions: u32,
    /// The versions of a column that outlive the TTL.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_versions: u32,
    /// The seconds after its timestamp for which a cell is shown. `None` is forever.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<u32>,
    /// What becomes of deleted cells.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keep_deleted: KeepDeleted,
    /// Whether reads put its blocks into the cache.
    #[serde(default = "yes", skip_serializing_if = "Clone::clone")]
    pub block_cache: bool,
    /// Whether those go into the cache's share for in-memory families.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_memory: bool,
    /// Whether it is a MOB family. Here that only raises [`max_value_len`](Self::max_value_len).
    #[serde(default, skip_serializing_if = "is_default")]
    pub mob: bool,
    /// Attributes that only a cluster acts on, such as `REPLICATION_SCOPE`. The store does not read them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub properties: Properties,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn yes() -> bool {
    true
}

impl FamilyDescriptor {
    /// A family with HBase's defaults: no compression or encoding, a ROW Bloom filter, 64 KiB blocks, one version.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            compression: Compression::None,
            encoding: Encoding::None,
            bloom: BloomKind::Row,
            block_size: 64 << 10,
            versions: 1,
            min_versions: 0,
            ttl: None,
            keep_deleted: KeepDeleted::False,
            block_cache: true,
            in_memory: false,
            mob: false,
            properties: Properties::new(),
        }
    }

    /// The most bytes in a value: 10 MiB, or 50 MiB in a MOB family.
    pub fn max_value_len(&self) -> usize {
        if self.mob { 50 << 20 } else { 10 << 20 }
    }

    /// Says why a value of this length cannot be stored, if it cannot.
    pub fn check_value_len(&self, len: usize) -> Result<(), String> {
        if len <= self.max_value_len() {
            return Ok(());
        }
        let (most, name) = (self.max_value_len() >> 20, &self.name);
        let remedy = if self.mob { "" } else { " (50 MiB if a table has the family with IS_MOB => true)" };
        Err(format!("a value of {len} bytes is over the {most} MiB that a cell of family {name} may hold{remedy}"))
    }

    /// At the time `now`, cells with a lower timestamp than this are past the TTL.
    pub fn oldest_unexpired(&self, now: i64) -> i64 {
        self.ttl.map_or(i64::MIN, |seconds| now.saturating_sub(i64::from(seconds) * 1000))
    }

    /// How its files are written.
    pub fn writer_options(&self) -> WriterOptions {
        let &Self { compression, encoding, bloom, block_size, .. } = self;
        WriterOptions { compression, encoding, bloom, block_size, ..WriterOptions::default() }
    }

    fn check(&self) -> Result<(), String> {
        let Self { name, block_size, versions, min_versions, ttl, .. } = self;
        check_family_name(name.as_bytes()).map_err(|error| error.to_string())?;
        let problem = if !(1..=MAX_BLOCK_SIZE).contains(block_size) {
            format!("BLOCKSIZE must be 1 to {MAX_BLOCK_SIZE} bytes")
        } else if *versions == 0 {
            "VERSIONS must be at least 1".to_owned()
        } else if min_versions > versions {
            format!("MIN_VERSIONS ({min_versions}) may not be above VERSIONS ({versions})")
        } else if *ttl == Some(0) {
            "TTL must be at least 1 second".to_owned()
        } else {
            return Ok(());
        };
        Err(format!("in family {name}, {problem}"))
    }
}

/// The settings of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableDescriptor {
    /// Its column families: at least one.
    pub families: Vec<FamilyDescriptor>,
    /// The size in bytes above which a region is split, and at which files are cut.
    pub max_file_size: u64,
    /// Whatever the caller wants kept with the table. The store reads only the [`Switch`]es.
    pub properties: Properties,
}

/// A property of a table that is `true` or `false`, and that the store acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// Writes and loads are refused. Off by default.
    ReadOnly,
    /// Upkeep compacts. On by default.
    Compaction,
    /// Regions can be split, by upkeep or by hand. On by default.
    Split,
    /// Regions can be merged. On by default.
    Merge,
}

impl Switch {
    /// Every switch.
    pub const ALL: [Self; 4] = [Self::ReadOnly, Self::Compaction, Self::Split, Self::Merge];

    /// The property's name, which is HBase's.
    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "READONLY",
            Self::Compaction => "COMPACTION_ENABLED",
            Self::Split => "SPLIT_ENABLED",
            Self::Merge => "MERGE_ENABLED",
        }
    }
}

impl TableDescriptor {
    /// HBase's default `MAX_FILESIZE`.
    pub const DEFAULT_MAX_FILE_SIZE: u64 = 10 << 30;

    /// A table with regions of up to 10 GiB and no properties.
    pub fn new(families: Vec<FamilyDescriptor>) -> Self {
        Self { families, max_file_size: Self::DEFAULT_MAX_FILE_SIZE, properties: Properties::new() }
    }

    /// The family of this name.
    pub fn family(&self, name: &str) -> Option<&FamilyDescriptor> {
        self.families.iter().find(|family| family.name == name)
    }

    /// Whether a switch is on.
    pub fn is_on(&self, switch: Switch) -> bool {
        let set = self.properties.get(switch.name());
        set.map_or(switch != Switch::ReadOnly, |value| value.eq_ignore_ascii_case("true"))
    }

    /// Says what keeps this from being a table's descriptor.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.families.is_empty() {
            return Err("a table needs a family".to_owned());
        }
        if self.max_file_size == 0 {
            return Err("MAX_FILESIZE must be above 0".to_owned());
        }
        for (at, family) in self.families.iter().enumerate() {
            family.check()?;
            if self.families[..at].iter().any(|earlier| earlier.name == family.name) {
                return Err(format!("family {} is given twice", family.name));
            }
        }
        let is_boolean = |value: &str| value.to_ascii_lowercase().parse::<bool>().is_ok();
        let is_bad = |name: &&str| self.properties.get(*name).is_some_and(|value| !is_boolean(value));
        let bad_switch = Switch::ALL.map(Switch::name).into_iter().find(is_bad);
        bad_switch.map_or(Ok(()), |name| Err(format!("{name} must be true or false")))
    }
}

/// Says what keeps these from being the first rows of a table's regions after the first.
pub(crate) fn check_splits(splits: &[Vec<u8>]) -> Result<(), String> {
    if splits.is_sorted_by(|a, b| a < b) && splits.iter().all(|split| (1..=MAX_ROW_LEN).contains(&split.len())) {
        return Ok(());
    }
    Err(format!("split keys must ascend, with no repeats, and have 1 to {MAX_ROW_LEN} bytes"))
}
