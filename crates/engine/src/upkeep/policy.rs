//! Chooses what to compact in one family of one region.
//!
//! The files of one load, flush or compaction share a sequence number, and are a *layer*. Only neighbouring layers are
//! merged, so that ties between equal keys keep their winner. A *run* is a stretch of layers with no barrier in it: no
//! load that is held back or being built, and no memstore.

use std::ops::Range;

use itertools::Itertools;

use crate::manifest::FileRef;

/// As in HBase, fewer layers than this are left alone, and so is one that is 1.2 times as large as all newer ones.
const MIN_LAYERS: usize = 3;
const RATIO: f64 = 1.2;
/// A layer of this size is cheap to rewrite, whatever the ratio.
pub(super) const SMALL: u64 = 1 << 20;
/// The most files that a get should have to ask.
pub(super) const MAX_DEPTH: usize = 8;
/// Large layers whose keys do not overlap, as sorted puts make them, are left alone up to this number.
const MAX_LAYERS_APART: usize = 64;

pub(super) struct Layer<'a> {
    pub files: Vec<&'a FileRef>,
    pub size: u64,
}

impl Layer<'_> {
    pub fn sequence(&self) -> u64 {
        self.files[0].sequence
    }
}

/// The places of the runs among layers that are in order.
pub(super) fn runs(layers: &[Layer<'_>], barriers: &[u64]) -> Vec<Range<usize>> {
    let free = (0..layers.len()).filter(|&place| !barriers.contains(&layers[place].sequence()));
    let barriers_below = |place: usize| barriers.iter().filter(|barrier| **barrier < layers[place].sequence()).count();
    let join = |a: Range<usize>, b: Range<usize>| match barriers_below(a.start) == barriers_below(b.start) {
        true => Ok(a.start..b.end),
        false => Err((a, b)),
    };
    free.map(|place| place..place + 1).coalesce(join).collect()
}

/// The layers that are worth merging now.
pub(super) fn select(layers: &[Layer<'_>], runs: &[Range<usize>]) -> Vec<Range<usize>> {
    let size = |places: Range<usize>| layers[places].iter().map(|layer| layer.size).sum::<u64>();
    let by_ratio = |run: &Range<usize>| {
        let fits = |&place: &usize| layers[place].size <= SMALL.max((size(place + 1..run.end) as f64 * RATIO) as u64);
        let chosen = run.clone().find(fits)?..run.end;
        let pays = depth(&layers[chosen.clone()]) >= MIN_LAYERS
            || size(chosen.clone()) <= SMALL * chosen.len() as u64
            || chosen.len() > MAX_LAYERS_APART;
        (chosen.len() >= MIN_LAYERS && pays).then_some(chosen)
    };
    let mut chosen: Vec<_> = runs.iter().filter_map(by_ratio).collect();
    if chosen.is_empty() && depth(layers) > MAX_DEPTH {
        // One load can bring any number of overlapping files.
        let mut single = runs.iter().flat_map(Range::clone).map(|place| place..place + 1);
        let pairs = runs.iter().flat_map(|run| (run.start..run.end - 1).map(|place| place..place + 2));
        let deep = single.find(|layer| depth(&layers[layer.clone()]) > 1);
        chosen.extend(deep.or_else(|| pairs.min_by_key(|pair| size(pair.clone()))));
    }
    chosen
}

/// The most files whose key ranges hold one row.
pub(super) fn depth(layers: &[Layer<'_>]) -> usize {
    let mut open: Vec<&FileRef> = Vec::new();
    let files = layers.iter().flat_map(|layer| &layer.files).sorted_by_key(|file| file.lowest_row());
    let depths = files.map(|file| {
        open.retain(|earlier| earlier.reaches(file.lowest_row()));
        open.push(file);
        open.len()
    });
    depths.max().unwrap_or(0)
}
