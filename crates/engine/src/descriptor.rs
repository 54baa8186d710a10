//! The settings of tables and families. The manifest stores them as they serialize, so a changed field is a changed
//! format.

use std::collections::BTreeMap;

use hbulk_hfile::{BloomKind, Compression, Encoding, MAX_BLOCK_SIZE, check_family_name};
use serde::{Deserialize, Serialize};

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
    /// The most versions of a column that a read gives, unless it is raw.
    pub versions: u32,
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
        }
    }
}

/// The settings of a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TableDescriptor {
    /// Its column families: at least one.
    pub families: Vec<FamilyDescriptor>,
    /// The size in bytes at which a load should cut its files.
    pub max_file_size: u64,
    /// Whatever the caller wants kept with the table. The store does not read it.
    pub properties: BTreeMap<String, String>,
}

impl TableDescriptor {
    /// HBase's default `MAX_FILESIZE`.
    pub const DEFAULT_MAX_FILE_SIZE: u64 = 10 << 30;

    /// A table with files of up to 10 GiB and no properties.
    pub fn new(families: Vec<FamilyDescriptor>) -> Self {
        Self { families, max_file_size: Self::DEFAULT_MAX_FILE_SIZE, properties: BTreeMap::new() }
    }

    /// The family of this name.
    pub fn family(&self, name: &str) -> Option<&FamilyDescriptor> {
        self.families.iter().find(|family| family.name == name)
    }

    /// Says what keeps this from being the descriptor of a table that had `before`.
    pub(crate) fn check(&self, before: Option<&Self>) -> Result<(), String> {
        if self.families.is_empty() || self.max_file_size == 0 {
            return Err("a table needs a family, and a maximum file size above 0".to_owned());
        }
        for (at, FamilyDescriptor { name, block_size, versions, .. }) in self.families.iter().enumerate() {
            check_family_name(name.as_bytes()).map_err(|error| error.to_string())?;
            if self.families[..at].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("family {name} is given twice"));
            }
            if !(1..=MAX_BLOCK_SIZE).contains(block_size) || *versions == 0 {
                return Err(format!(
                    "family {name} needs a block size of 1 to {MAX_BLOCK_SIZE} bytes, and at least one version"
                ));
            }
        }
        match before.iter().flat_map(|table| &table.families).find(|family| !self.families.contains(family)) {
            Some(family) => Err(format!("a load cannot drop or alter the family {}", family.name)),
            None => Ok(()),
        }
    }
}
