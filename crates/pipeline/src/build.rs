//! The job that writes HFiles into a folder, laid out for HBase's bulk loader.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use hbulk_engine::system_time;
use hbulk_fs::{FileSystem, LocalFs, Lock, LockMode};
use hbulk_hfile::{Compression, escape};
use hbulk_keys::Recipe;

use crate::build_info::{self, BuildInfo};
use crate::columns::Qualifiers;
use crate::convert::{Converter, Destination};
use crate::hfile_folder::is_reserved;
use crate::{Conversion, Error, Method, Note, Progress, Result, Stage, Summary};

/// Holds the files until all are durable. No family can have this name, so no loader looks inside.
const UNFINISHED: &str = ".unfinished";

/// Writes `out/<family>/<file>`, one file for each region, as for an empty table.
#[derive(Clone, Debug)]
pub struct Build {
    /// What to read, and how to write it.
    pub conversion: Conversion,
    /// A folder that is empty or missing. The files appear in it all at once.
    pub out: PathBuf,
}

impl Build {
    /// Runs the job. If it fails, it leaves nothing behind.
    pub fn run(&self, progress: &Progress) -> Result<Summary> {
        let recipe = self.conversion.key.as_ref().ok_or_else(Error::no_key)?;
        if let Some(name) = self.conversion.family.name.as_deref().filter(|&name| is_reserved(name)) {
            return Err(Error::Settings(format!("a family's folder cannot be named {name}: choose another family")));
        }
        let converter = self.conversion.prepare(Method::Bulk)?;
        let is_new = !self.out.exists();
        let _lock = self.claim_folder()?;
        self.fill_folder(&converter, recipe, progress).inspect_err(|_| {
            // The first error is the one to tell, and the next build clears what is left.
            let _ = self.clear_folder();
            let _ = is_new.then(|| LocalFs.remove_dir(&self.out));
        })
    }

    fn claim_folder(&self) -> Result<Lock> {
        let out = &self.out;
        std::fs::create_dir_all(out).map_err(hbulk_fs::Error::of("create the folder", out))?;
        let lock = LocalFs.try_lock(out, LockMode::Exclusive)?;
        let lock = lock.ok_or_else(|| Error::unusable(out, "another build is writing to this folder"))?;
        let is_left_over = |path: &Path| {
            path.ends_with(UNFINISHED) || path.ends_with(build_info::NAME) && out.join(UNFINISHED).exists()
        };
        if !LocalFs.list(out)?.iter().all(|entry| is_left_over(&entry.path)) {
            return Err(Error::unusable(out, "the folder is not empty: remove it, or give another with --out"));
        }
        self.clear_folder()?;
        Ok(lock)
    }

    /// Removes what an unfinished build has written.
    fn clear_folder(&self) -> Result<()> {
        let (info, unfinished) = (self.out.join(build_info::NAME), self.out.join(UNFINISHED));
        for (removed, path) in
            [(std::fs::remove_file(&info), &info), (std::fs::remove_dir_all(&unfinished), &unfinished)]
        {
            removed
                .or_else(|error| (error.kind() == ErrorKind::NotFound).then_some(()).ok_or(error))
                .map_err(hbulk_fs::Error::of("remove", path))?;
        }
        Ok(())
    }

    fn fill_folder(&self, converter: &Converter<'_>, recipe: &Recipe, progress: &Progress) -> Result<Summary> {
        let (settings, unfinished) = (&self.conversion, self.out.join(UNFINISHED));
        let family = settings.family.resolve(&[])?;
        LocalFs.create_dir(&unfinished)?;
        let destination = Destination {
            recipe,
            family: &family,
            timestamp: settings.timestamp.unwrap_or_else(system_time),
            qualifiers: &Qualifiers::default(),
            refuse_renames: false,
            table: None,
            most_regions: usize::MAX,
            scratch_dir: &unfinished,
        };
        // HBase's own names are 32 hex digits. These also sort as their keys do.
        let (mut count, unique) = (0_u32, fastrand::u128(..) >> 32);
        let mut create = |_| {
            let name = format!("{count:08x}{unique:024x}");
            count += 1;
            let file = LocalFs.create_bulk(&unfinished.join(&name))?;
            Ok((name, file))
        };
        let prepared = converter.read(&destination, progress)?;
        let (files, mut summary) = prepared.write(&mut create)?;

        progress.begin(Stage::Commit, None);
        let family_dir = self.out.join(&family.name);
        if family.compression == Compression::Zstd && settings.family.zstd_layout.is_none() {
            summary.notes.push(Note::ZstdLayout);
        }
        let info = BuildInfo {
            key: recipe.to_string(),
            family: family.clone(),
            columns: prepared.qualifiers.names().to_vec(),
            max_file_size: settings.regions.max_file_size(),
            splits: prepared.splits.iter().map(|split| escape(split).to_string()).collect(),
            counts: summary.counts,
            files: files.into_iter().map(|(name, _)| name).collect(),
        };
        info.write(&LocalFs, &self.out)?;
        // Without these syncs, a crash could show the family's folder with files missing, or without its recipe.
        LocalFs.sync_dir(&unfinished)?;
        LocalFs.sync_dir(&self.out)?;
        LocalFs.rename(&unfinished, &family_dir)?;
        LocalFs.sync_dir(&self.out)?;
        LocalFs.sync_dir(&self.out.join(".."))?;
        Ok(summary)
    }
}
