//! The job that only chooses split points.

use hbulk_keys::Recipe;

use crate::sorting::{Keep, Sorting};
use crate::{Error, Method, Progress, Regions, Resources, Result, Source};

/// Chooses split points from the input's keys or, with no input, evenly.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What to read. It may have no paths.
    pub source: Source,
    /// The key recipe, which input needs.
    pub key: Option<Recipe>,
    /// How to split.
    pub regions: Regions,
    /// What the job may use. It holds keys only.
    pub resources: Resources,
}

/// What [`Plan`] found.
#[derive(Debug)]
pub struct Planned {
    /// The ascending split points.
    pub splits: Vec<Vec<u8>>,
    /// The records read.
    pub read: u64,
}

impl Plan {
    /// Runs the job.
    pub fn run(&self, progress: &Progress) -> Result<Planned> {
        if let Some(splits) = self.regions.given()? {
            return Ok(Planned { splits, read: 0 });
        }
        if self.source.paths.is_empty() {
            return Ok(Planned { splits: self.regions.without_input(self.key.as_ref(), None)?, read: 0 });
        }
        let recipe = self.key.as_ref().ok_or_else(Error::no_key)?;
        let spill_dir = self.resources.tmp_dir.clone().unwrap_or_else(std::env::temp_dir);
        let (workers, inputs, csv) = (self.resources.start(Method::Bulk)?, &self.source.find()?, &self.source.csv);
        let sorting = Sorting { inputs, csv, recipe, spill_dir: &spill_dir, keep: Keep::Keys, check: &|_| Ok(()) };
        let input = sorting.run(&workers, progress)?;
        let splits = self.regions.for_input(self.regions.count_for(&input), recipe, &input)?;
        Ok(Planned { splits, read: input.read.records })
    }
}
