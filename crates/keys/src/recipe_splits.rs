//! Even split points that fit a recipe and its data.

use crate::part::{Form, Part, find};
use crate::splits::{Alphabet, DEFAULT_WIDTH, Range, Remainder};
use crate::{Algorithm, MAX_KEY_LEN, Recipe, SplitError};

/// Like [`even_splits`](crate::even_splits), but over the range in which the recipe's keys lie.
///
/// The first part that is not a literal decides: a hash has its full range, a salt its buckets, and any other part
/// the range of `data`, which is the lowest and the highest row key. `first` and `last` replace either end. A leading
/// literal starts every split point, and may be left out of `first` and `last`.
pub fn even_splits_for(
    algorithm: Algorithm,
    regions: usize,
    recipe: &Recipe,
    data: Option<(&[u8], &[u8])>,
    first: Option<&[u8]>,
    last: Option<&[u8]>,
) -> Result<Vec<Vec<u8>>, SplitError> {
    let asked = Alphabet::of(algorithm, regions)?;
    if regions == 1 {
        return Ok(Vec::new());
    }
    let (prefix, parts) = match recipe.parts.as_slice() {
        [Part::Literal(prefix), rest @ ..] => (prefix.as_slice(), rest),
        parts => (&[][..], parts),
    };
    let [first, last] = [first, last].map(|bound| bound.map(|bound| strip(bound, prefix)));
    let data = data.map(|(lowest, highest)| [strip(lowest, prefix), strip(highest, prefix)]);
    let lead = Lead { part: &parts[0], rest: &parts[1..], algorithm };

    // Bounds that the user gives are spelt in the algorithm's alphabet; otherwise the part knows best.
    let alphabet = if first.or(last).is_some() { asked } else { lead.alphabet(asked)? };
    let (mut range, remainder) = if let (Some(first), Some(last)) = (first, last) {
        (Range::new(alphabet, first, last)?, Remainder::ToLastRegion)
    } else {
        let (lowest, highest) = lead.bounds(alphabet, data)?;
        (Range::new(alphabet, first.unwrap_or(&lowest), last.unwrap_or(&highest))?, Remainder::SpreadIfLarge)
    };
    match lead.part {
        Part::PhoenixSalt { .. } => range.may_widen = false,
        Part::Value { .. } if alphabet != Alphabet::Bytes => {
            range.width = range.width.max(lead.part.width().unwrap_or(0));
        }
        _ => {}
    }
    let splits = range.split(regions, remainder)?;
    if prefix.len() + splits[0].len() > MAX_KEY_LEN {
        return Err(SplitError::TooLong);
    }
    Ok(splits.iter().map(|split| [prefix, split].concat()).collect())
}

fn strip<'k>(key: &'k [u8], prefix: &[u8]) -> &'k [u8] {
    key.strip_prefix(prefix).unwrap_or(key)
}

/// The part that decides a key's region.
struct Lead<'r> {
    part: &'r Part,
    rest: &'r [Part],
    algorithm: Algorithm,
}

impl Lead<'_> {
    /// The alphabet that the part is written in. Splitting over a larger one would leave regions empty.
    fn alphabet(&self, asked: Alphabet) -> Result<Alphabet, SplitError> {
        let (own, evidence) = match self.part {
            Part::Salt { .. } => return Ok(Alphabet::Hex),
            Part::PhoenixSalt { .. } => return Ok(Alphabet::Bytes),
            Part::Value { form: Form::Pad { .. } | Form::ReverseTime { .. }, .. } => return Ok(Alphabet::Decimal),
            Part::Value { form: Form::Text { .. }, .. } | Part::Literal(_) => return Ok(asked),
            Part::Hash { .. } | Part::Value { form: Form::Hex { .. }, .. } => (Alphabet::Hex, "hex digits"),
            Part::Value { form: Form::Long, .. } => (Alphabet::Bytes, "the raw bytes of long()"),
        };
        if (asked as u32) < own as u32 {
            Err(self.wrong_alphabet(format!("they start with {evidence}")))
        } else {
            Ok(own)
        }
    }

    fn bounds(&self, alphabet: Alphabet, data: Option<[&[u8]; 2]>) -> Result<(Vec<u8>, Vec<u8>), SplitError> {
        match (self.part, data) {
            (Part::Salt { buckets, .. } | Part::PhoenixSalt { buckets }, _) => {
                let (mut lowest, mut highest) = (Vec::new(), Vec::new());
                self.part.write_bucket(0, &mut lowest);
                self.part.write_bucket(buckets - 1, &mut highest);
                Ok((lowest, highest))
            }
            (Part::Hash { .. }, _) | (_, None) => Ok(alphabet.full_range(self.part.width().unwrap_or(DEFAULT_WIDTH))),
            (_, Some([lowest, highest])) if alphabet == Alphabet::Bytes => {
                let shared = lowest.iter().zip(highest).take_while(|(a, b)| a == b).count();
                let cut = |key: &[u8]| key[..key.len().min(shared + DEFAULT_WIDTH)].to_vec();
                Ok((cut(lowest), cut(highest)))
            }
            (_, Some([lowest, highest])) => {
                let (mut lowest, mut highest) = (self.digits(alphabet, lowest)?, self.digits(alphabet, highest)?);
                // Keys sort as text, so a short number stands where it would with zeros after it.
                let width = lowest.len().max(highest.len());
                lowest.resize(width, b'0');
                highest.resize(width, b'0');
                Ok((lowest, highest))
            }
        }
    }

    /// The number that a key starts with. It must be the part's whole value, or long, as in a UUID.
    fn digits(&self, alphabet: Alphabet, key: &[u8]) -> Result<Vec<u8>, SplitError> {
        let length = match self.part {
            Part::Value { form: Form::Text { separator, .. }, .. } if !separator.is_empty() => find(key, separator),
            Part::Value { form: Form::Text { .. }, .. } => {
                key.len().checked_sub(self.rest.iter().filter_map(Part::width).sum())
            }
            part => part.width(),
        };
        let value = length.and_then(|length| key.get(..length)).unwrap_or(key);
        let is_digit = |byte: &&u8| byte.is_ascii_digit() || (alphabet == Alphabet::Hex && matches!(byte, b'a'..=b'f'));
        let digits: Vec<u8> = value.iter().take_while(is_digit).copied().collect();
        if digits.len() < value.len().min(DEFAULT_WIDTH) {
            return Err(
                self.wrong_alphabet(format!("one starts with `{}`", value[..value.len().min(40)].escape_ascii()))
            );
        }
        Ok(digits)
    }

    fn wrong_alphabet(&self, evidence: String) -> SplitError {
        SplitError::WrongAlphabet { algorithm: self.algorithm, evidence }
    }
}
