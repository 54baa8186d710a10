//! Even split points, as HBase's `RegionSplitter` computes them.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigUint;

use crate::{MAX_KEY_LEN, MAX_REGIONS, SplitError};

/// How split points are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// From the keys themselves, so that regions are of equal size.
    #[default]
    Sample,
    /// Evenly over lower-case hex numbers: HBase's `HexStringSplit`.
    Hex,
    /// Evenly over decimal numbers: HBase's `DecimalStringSplit`.
    Decimal,
    /// Evenly over raw bytes: HBase's `UniformSplit`.
    Uniform,
}

impl FromStr for Algorithm {
    type Err = SplitError;

    /// Takes the names that `Display` gives, and those of HBase's classes, in any case.
    fn from_str(name: &str) -> Result<Self, SplitError> {
        match name.to_ascii_lowercase().as_str() {
            "sample" => Ok(Self::Sample),
            "hex" | "hexstringsplit" => Ok(Self::Hex),
            "decimal" | "decimalstringsplit" => Ok(Self::Decimal),
            "uniform" | "uniformsplit" => Ok(Self::Uniform),
            _ => Err(SplitError::UnknownAlgorithm(name.to_owned())),
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sample => "sample",
            Self::Hex => "hex",
            Self::Decimal => "decimal",
            Self::Uniform => "uniform",
        })
    }
}

/// The `regions - 1` ascending split points that HBase's `RegionSplitter` gives.
///
/// `first` and `last` are inclusive: ASCII numbers for hex and decimal, raw bytes for uniform. They default to zero
/// and to the highest value of eight digits or bytes.
pub fn even_splits(
    algorithm: Algorithm,
    regions: usize,
    first: Option<&[u8]>,
    last: Option<&[u8]>,
) -> Result<Vec<Vec<u8>>, SplitError> {
    let alphabet = Alphabet::of(algorithm, regions)?;
    let (lowest, highest) = alphabet.full_range(DEFAULT_WIDTH);
    Range::new(alphabet, first.unwrap_or(&lowest), last.unwrap_or(&highest))?.split(regions, Remainder::ToLastRegion)
}

/// The digits or bytes in HBase's default range.
pub(crate) const DEFAULT_WIDTH: usize = 8;

/// How a key spells a number. The discriminant is the radix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alphabet {
    Decimal = 10,
    Hex = 16,
    Bytes = 256,
}

impl Alphabet {
    /// Checks a request for even splits.
    pub(crate) fn of(algorithm: Algorithm, regions: usize) -> Result<Self, SplitError> {
        match algorithm {
            _ if !(1..=MAX_REGIONS).contains(&regions) => Err(SplitError::Regions(regions)),
            Algorithm::Sample => Err(SplitError::NeedsSample),
            Algorithm::Hex => Ok(Self::Hex),
            Algorithm::Decimal => Ok(Self::Decimal),
            Algorithm::Uniform => Ok(Self::Bytes),
        }
    }

    /// The lowest and the highest bound of a width.
    pub(crate) fn full_range(self, width: usize) -> (Vec<u8>, Vec<u8>) {
        let lowest = if self == Self::Bytes { Vec::new() } else { vec![b'0'] };
        (lowest, vec![self.digit((self as u32 - 1) as u8); width])
    }

    pub(crate) fn digit(self, value: u8) -> u8 {
        if self == Self::Bytes { value } else { b"0123456789abcdef"[usize::from(value)] }
    }

    /// Reads a bound. Raw bytes are padded on the right to `width`, as HBase does.
    fn read(self, bound: &[u8], width: usize) -> Result<BigUint, SplitError> {
        if self == Self::Bytes {
            return Ok(BigUint::from_bytes_be(bound) << (8 * (width - bound.len())));
        }
        let is_plain = bound.iter().all(u8::is_ascii_hexdigit);
        BigUint::parse_bytes(bound, self as u32).filter(|_| is_plain).ok_or_else(|| SplitError::BadBound {
            bound: bound.escape_ascii().to_string(),
            algorithm: if self == Self::Hex { Algorithm::Hex } else { Algorithm::Decimal },
        })
    }
}

/// Where the values go that are left when a range does not divide by the number of regions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Remainder {
    /// As in HBase.
    ToLastRegion,
    /// Over all regions, if the last would otherwise be more than 1% larger.
    SpreadIfLarge,
}

/// An inclusive range of numbers, spelt at one width.
pub(crate) struct Range {
    alphabet: Alphabet,
    first: BigUint,
    last: BigUint,
    pub(crate) width: usize,
    /// Whether a range that is too small gains a digit, in place of an error.
    pub(crate) may_widen: bool,
}

impl Range {
    pub(crate) fn new(alphabet: Alphabet, first: &[u8], last: &[u8]) -> Result<Self, SplitError> {
        let longer = first.len().max(last.len());
        if longer > MAX_KEY_LEN {
            return Err(SplitError::TooLong);
        }
        let is_bytes = alphabet == Alphabet::Bytes;
        let width = if is_bytes { longer } else { last.len() };
        let (first, last) = (alphabet.read(first, width)?, alphabet.read(last, width)?);
        Ok(Self { alphabet, first, last, width, may_widen: is_bytes })
    }

    pub(crate) fn split(mut self, regions: usize, remainder: Remainder) -> Result<Vec<Vec<u8>>, SplitError> {
        if regions == 1 {
            return Ok(Vec::new());
        }
        let shown = |bound| self.spell(bound).escape_ascii().to_string();
        let (first, last) = (shown(&self.first), shown(&self.last));
        if self.last <= self.first {
            return Err(SplitError::EmptyRange { first, last });
        }
        while self.values() < regions.into() {
            if !self.may_widen {
                return Err(SplitError::TooFewValues { first, last, values: self.values().to_string(), regions });
            }
            self.first *= self.alphabet as u32;
            self.last *= self.alphabet as u32;
            self.width += 1;
        }
        if self.width > MAX_KEY_LEN {
            return Err(SplitError::TooLong);
        }
        let values = self.values();
        let step = &values / regions;
        let spread = remainder == Remainder::SpreadIfLarge && &values % regions * 100u32 > step;
        let offset = |region| if spread { &values * region / regions } else { &step * region };
        Ok((1..regions).map(|region| self.spell(&(&self.first + offset(region)))).collect())
    }

    fn values(&self) -> BigUint {
        &self.last - &self.first + 1u32
    }

    fn spell(&self, number: &BigUint) -> Vec<u8> {
        let mut digits = number.to_radix_le(self.alphabet as u32);
        digits.resize(self.width.max(digits.len()), 0);
        digits.into_iter().rev().map(|value| self.alphabet.digit(value)).collect()
    }
}
