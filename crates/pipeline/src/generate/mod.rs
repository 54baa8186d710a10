//! Made-up call records as CSV, at any size, for trying and timing hbulk.
//!
//! Each row is a function of the settings and its position alone, so any thread can write any row.

mod columns;
mod random;

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use columns::{COLUMNS, Call};
use random::Random;

/// Rows that one task writes: about 300 KB, which stays in cache.
const CHUNK_ROWS: u64 = 1024;
/// Chunks made before any is written, which bounds memory.
const BATCH_CHUNKS: usize = 16;

/// What [`generate`] writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Generate {
    /// Rows after the header, repeats included.
    pub rows: u64,
    /// The same seed gives the same bytes, on any machine and with any number of threads.
    pub seed: u64,
    /// The first row's `call_id`. Ids stay below `first_id + rows`, so a later file can follow or overlap this one.
    pub first_id: u64,
    /// The share of rows, from 0 to 1, that repeat an earlier row's `call_id` with new values.
    pub duplicates: f64,
}

impl Default for Generate {
    fn default() -> Self {
        Self { rows: 1000, seed: 1, first_id: 1_000_000_000, duplicates: 0.02 }
    }
}

/// Writes a header and `settings.rows` call records: 42 fields and about 315 bytes each, none quoted.
///
/// # Errors
///
/// [`io::ErrorKind::InvalidInput`], before anything is written, for settings out of range; or the error of `out`.
pub fn generate(settings: &Generate, out: &mut dyn Write) -> io::Result<()> {
    settings.check().map_err(|problem| io::Error::new(io::ErrorKind::InvalidInput, problem))?;
    writeln!(out, "{}", COLUMNS.map(|column| column.name).join(","))?;

    let mut chunks = vec![Vec::new(); BATCH_CHUNKS];
    for batch_start in (0..settings.rows).step_by(BATCH_CHUNKS * CHUNK_ROWS as usize) {
        let chunk_start = |chunk: usize| batch_start.saturating_add(chunk as u64 * CHUNK_ROWS).min(settings.rows);
        chunks.par_iter_mut().enumerate().for_each(|(chunk, text)| {
            text.clear();
            settings.write_rows(chunk_start(chunk)..chunk_start(chunk + 1), text);
        });
        chunks.iter().try_for_each(|text| out.write_all(text))?;
    }
    out.flush()
}

impl Generate {
    /// Says what is wrong with the settings, if anything is.
    pub fn check(&self) -> Result<(), String> {
        if !(0.0..=1.0).contains(&self.duplicates) {
            return Err(format!("the share of duplicates must be from 0 to 1, not {}", self.duplicates));
        }
        if self.first_id.checked_add(self.rows).is_none() {
            return Err(format!("{} ids from {} do not fit 64 bits: use a smaller first id", self.rows, self.first_id));
        }
        Ok(())
    }

    fn write_rows(&self, rows: Range<u64>, text: &mut Vec<u8>) {
        for row in rows {
            let mut random = self.random_of(row);
            let id = self.first_id + self.first_row_with_key(row, &mut random);
            Call::new(id, random).write(text);
        }
    }

    /// A repeat copies the key of any earlier row, which may be a repeat itself.
    fn first_row_with_key(&self, row: u64, random: &mut Random) -> u64 {
        if row > 0 && random.chance(self.duplicates) {
            let earlier = random.below(row);
            self.first_row_with_key(earlier, &mut self.random_of(earlier))
        } else {
            row
        }
    }

    /// The first id is mixed in so that a file that overlaps another brings new values for the shared keys.
    fn random_of(&self, row: u64) -> Random {
        Random::from_parts([self.seed, self.first_id, row])
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn text(settings: &Generate) -> String {
        let mut bytes = Vec::new();
        generate(settings, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    fn ids(settings: &Generate) -> Vec<u64> {
        text(settings).lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect()
    }

    #[test]
    fn rows_have_the_stated_shape() {
        let rows = 20_000;
        let text = text(&Generate { rows, ..Generate::default() });
        assert!(text.starts_with("call_id,") && text.ends_with('\n'));
        assert!(!text.is_ascii() && !text.contains(['"', '\t', '\r']));
        assert_eq!(text.lines().count() as u64, rows + 1);
        assert!(text.lines().all(|line| line.split(',').count() == 42));
        assert!((310..320).contains(&(text.len() as u64 / rows)));
        let nulls = text.lines().flat_map(|line| line.split(',')).filter(|field| field.is_empty()).count();
        assert!((0.065..0.075).contains(&(nulls as f64 / (42 * rows) as f64)));
    }

    #[test]
    fn the_asked_share_of_rows_repeats_a_key() {
        for (duplicates, distinct) in [(0.0, 20_000..=20_000), (0.02, 19_500..=19_700), (1.0, 1..=1)] {
            let ids = ids(&Generate { rows: 20_000, first_id: 5, duplicates, ..Generate::default() });
            assert!(ids.iter().all(|id| (5..20_005).contains(id)));
            assert!(distinct.contains(&ids.iter().collect::<HashSet<_>>().len()), "at {duplicates}");
        }
    }

    #[test]
    fn the_bytes_depend_on_the_seed_and_not_on_threads() {
        let settings = Generate { rows: 20_000, ..Generate::default() };
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let alone = on(1).install(|| text(&settings));
        assert!(alone == on(5).install(|| text(&settings)));
        assert!(alone != text(&Generate { seed: 2, ..settings }));
    }

    #[test]
    fn the_sample_file_is_the_default_output() {
        assert!(text(&Generate::default()) == include_str!("../../../../samples/calls.csv"));
    }

    #[test]
    fn settings_out_of_range_are_refused_before_any_output() {
        let default = Generate::default;
        for settings in [
            Generate { duplicates: 1.5, ..default() },
            Generate { duplicates: f64::NAN, ..default() },
            Generate { first_id: u64::MAX, ..default() },
        ] {
            let mut bytes = Vec::new();
            assert_eq!(generate(&settings, &mut bytes).unwrap_err().kind(), io::ErrorKind::InvalidInput);
            assert!(bytes.is_empty());
        }
    }
}
