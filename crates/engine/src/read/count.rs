//! Counts rows: from the manifest where it knows the answer, and otherwise by a scan on all cores.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::{ReadOptions, RowRange, Rules, Scan};
use crate::manifest::FileRef;
use crate::{Result, Table};

/// Pieces for each thread, so that uneven ones idle no core for long.
const PIECES_PER_THREAD: usize = 8;

pub(crate) fn count(table: &Table, range: &RowRange, options: &ReadOptions) -> Result<u64> {
    let rules = Rules::of_read(&table.state, options, table.store.now())?;
    let (mut rows, mut unknown) = (0, Vec::<Range<usize>>::new());
    for place in table.state.regions_in(range) {
        match (known_rows(table, place, range, &rules)?, unknown.last_mut()) {
            (Some(known), _) => rows += known,
            (None, Some(last)) if last.end == place => last.end += 1,
            (None, _) => unknown.push(place..place + 1),
        }
    }
    let pieces = (rayon::current_num_threads() * PIECES_PER_THREAD).div_ceil(unknown.len().max(1));
    let ranges = unknown.into_iter().filter_map(|places| table.state.range_of(places).intersect(range));
    let ranges: Vec<_> = ranges.map(|range| table.partition(&range, pieces)).flatten_ok().try_collect()?;
    let options = ReadOptions { cache_blocks: false, ..options.clone() };
    let scan = |range| table.scan(Scan { range, reverse: false, options: options.clone() }).count_rows();
    Ok(rows + ranges.into_par_iter().map(scan).sum::<Result<u64>>()?)
}

/// A region's rows, if every cell of its files shows, and no row is in two places.
fn known_rows(table: &Table, place: usize, range: &RowRange, rules: &[Rules]) -> Result<Option<u64>> {
    let region = table.state.range_of(place..place + 1);
    let rules_of = |family: &str| rules.iter().find(|rules| rules.family == family);
    if table.memstores_of(place).any(|share| share.rows.first_in(&region).is_some()) {
        return Ok(None);
    }
    let files = table.state.regions[place].files()?.iter().filter(|file| range.overlaps(file));
    let files = files.filter_map(|file| Some((file, rules_of(&file.family)?)));
    let files: Vec<_> = files.sorted_by_key(|(file, _)| file.lowest_row()).collect();
    let all_shows = |&(file, rules): &(&FileRef, &Rules)| {
        let ((first, last), (lowest, highest)) = (&file.facts.ends, file.facts.timestamps);
        file.is_whole()
            && file.facts.markers == Some(0)
            && (range.start <= first.0 && range.reaches(&last.0))
            && (rules.qualifiers.is_none() && rules.max_versions > 0)
            && (rules.oldest.max(rules.oldest_unexpired) <= lowest && highest <= rules.newest)
    };
    let are_apart = files.is_sorted_by(|(a, _), (b, _)| !a.reaches(b.lowest_row()));
    Ok((are_apart && files.iter().all(all_shows)).then(|| files.iter().map(|(file, _)| file.facts.rows).sum()))
}
