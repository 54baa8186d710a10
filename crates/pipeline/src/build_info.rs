//! The `_hbulk` file that `build` leaves beside its HFiles. HBase passes over it, and `load` honours it.
//!
//! It is JSON: `{"format": 1, "crc32c": N, "build": {...}}`, where the checksum covers the text of `build`.

use std::io::ErrorKind;
use std::path::Path;

use hbulk_engine::FamilyDescriptor;
use hbulk_fs::FileSystem;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Counts, Error, Result};

pub(crate) const NAME: &str = "_hbulk";
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BuildInfo {
    pub(crate) key: String,
    pub(crate) family: FamilyDescriptor,
    pub(crate) columns: Vec<String>,
    pub(crate) max_file_size: u64,
    /// Escaped as in a splits file.
    pub(crate) splits: Vec<String>,
    pub(crate) counts: Counts,
    /// The names of the files in the family's folder.
    pub(crate) files: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    crc32c: u32,
    build: Box<RawValue>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

impl BuildInfo {
    pub(crate) fn write(&self, fs: &dyn FileSystem, dir: &Path) -> Result<()> {
        let path = dir.join(NAME);
        let text = serde_json::value::to_raw_value(self).and_then(|build| {
            let crc32c = crc_fast::crc32_iscsi(build.get().as_bytes());
            serde_json::to_string_pretty(&Envelope { format: FORMAT, crc32c, build })
        });
        let mut file = fs.create(&path)?;
        file.append((text.map_err(|error| Error::unusable(&path, error))? + "\n").as_bytes())?;
        Ok(file.sync()?)
    }

    /// Gives `None` for a folder that another tool made.
    pub(crate) fn read(fs: &dyn FileSystem, dir: &Path) -> Result<Option<Self>> {
        let path = dir.join(NAME);
        let file = match fs.open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let text = file.read_at(0, file.size() as usize)?;
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::unusable(&path, format_args!("the file is damaged ({cause}): build again, or remove it"))
        };
        let Version { format } = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
        if format != FORMAT {
            return Err(Error::unusable(&path, format_args!("format version {format} needs a newer hbulk")));
        }
        let Envelope { crc32c, build, .. } = serde_json::from_slice(&text).map_err(|error| damaged(&error))?;
        if crc32c != crc_fast::crc32_iscsi(build.get().as_bytes()) {
            return Err(damaged(&"its checksum is wrong"));
        }
        serde_json::from_str(build.get()).map_err(|error| damaged(&error))
    }
}
