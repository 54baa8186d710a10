//! SplitMix64. A library's generator may change between releases, and generated files must not.

pub(super) struct Random(u64);

impl Random {
    /// A stream of its own for each combination of parts.
    pub(super) fn from_parts(parts: [u64; 3]) -> Self {
        Self(parts.iter().fold(0, |state, part| Self(state ^ part).next()))
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Even over `0..bound`.
    pub(super) fn below(&mut self, bound: u64) -> u64 {
        scale(self.next(), bound)
    }

    /// Over `0..bound`, with small numbers the most common.
    pub(super) fn skewed(&mut self, bound: u64) -> u64 {
        scale(scale(self.next(), self.next()), bound)
    }

    /// True with a probability from 0 to 1.
    pub(super) fn chance(&mut self, probability: f64) -> bool {
        const STEPS: u64 = 1 << f64::MANTISSA_DIGITS;
        (self.below(STEPS) as f64) < probability * STEPS as f64
    }
}

/// `bound` times `fraction` / 2^64.
fn scale(fraction: u64, bound: u64) -> u64 {
    ((u128::from(fraction) * u128::from(bound)) >> 64) as u64
}
