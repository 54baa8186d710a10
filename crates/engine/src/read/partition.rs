//! Finds rows that cut a range into pieces of about equal size.

use std::collections::HashSet;
use std::iter;

use super::RowRange;
use crate::manifest::FileRef;
use crate::{Result, Store};

/// Samples for each piece. More make the pieces more even.
const SAMPLES: u128 = 4;
/// The same in a file that reaches out of the range, so that an unknown share of its samples is of no use.
const EDGE_SAMPLES: u128 = 64;

/// Fewer than `pieces` ascending rows inside `range`. `regions` has the files of each region that it touches.
pub(crate) fn boundaries<'a>(
    store: &Store,
    regions: impl IntoIterator<Item = &'a [FileRef]>,
    range: &RowRange,
    pieces: usize,
) -> Result<Vec<Vec<u8>>> {
    if pieces < 2 {
        return Ok(Vec::new());
    }
    let pieces = pieces as u128;
    let mut stretches = stretches(store, regions, range, pieces)?;
    stretches.sort_unstable();
    let total: u128 = stretches.iter().map(|(_, bytes)| bytes).sum();

    let (mut boundaries, mut before, mut piece) = (Vec::new(), 0, 0);
    for same_start in stretches.chunk_by(|a, b| a.0 == b.0) {
        if before * pieces / total > piece {
            piece = before * pieces / total;
            boundaries.push(same_start[0].0.clone());
        }
        before += same_start.iter().map(|(_, bytes)| bytes).sum::<u128>();
    }
    Ok(boundaries)
}

/// Stretches of the files in `range`, each as its first row and its size, which is above zero.
fn stretches<'a>(
    store: &Store,
    regions: impl IntoIterator<Item = &'a [FileRef]>,
    range: &RowRange,
    pieces: u128,
) -> Result<Vec<(Vec<u8>, u128)>> {
    let size_of = |files: &[&FileRef]| files.iter().map(|file| u128::from(file.facts.size)).sum::<u128>();
    let mut seen = HashSet::new();
    let new_files =
        |files: &'a [FileRef]| files.iter().filter(|file| range.overlaps(file) && seen.insert(file.file)).collect();
    let regions: Vec<Vec<&FileRef>> = regions.into_iter().map(new_files).collect();
    let total: u128 = regions.iter().map(|files| size_of(files)).sum();

    let mut stretches = Vec::new();
    for files in &regions {
        // By the region's size, as its files overlap. Where regions are small enough, no file is opened.
        let samples = (SAMPLES * pieces * size_of(files)).div_ceil(total.max(1));
        for file in files {
            let (first, last) = &file.facts.ends;
            let is_inside = range.start <= first.0 && range.reaches(&last.0);
            let samples = usize::try_from(if is_inside { samples } else { EDGE_SAMPLES * pieces });
            let rows = match samples.unwrap_or(usize::MAX) {
                1 => Vec::new(),
                samples => store.reader(file)?.sample_rows(samples)?,
            };
            let bytes = u128::from(file.facts.size) / (rows.len() as u128 + 1) + 1;
            let starts = iter::once(first.0.clone()).chain(rows);
            stretches.extend(starts.filter(|row| range.start <= *row && range.reaches(row)).map(|row| (row, bytes)));
        }
    }
    Ok(stretches)
}
