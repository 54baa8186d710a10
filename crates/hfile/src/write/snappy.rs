//! A Snappy compressor that is told where to look for matches, and so does not search.

use std::hint::{cold_path, select_unpredictable as select};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::buffer::Buffer;
use crate::format::wire::significant_bytes;

/// The most bytes that are compressed at once, so that a position is a `u16`.
pub const WINDOW_LEN: usize = 1 << 16;

/// The most bytes that a Snappy copy stands for, and so how many are compared at each hint.
const MAX_COPY: usize = 64;

/// The bytes that a copy takes. A short one takes one less.
const COPY_LEN: usize = 3;

/// A literal of up to this length is written in one move.
const SHORT_LITERAL: usize = 32;

/// The input, and any bytes after it. No position needs a bounds check here.
pub type Window = [u8; WINDOW_LEN + MAX_COPY];

/// The same for the output, which can be a little longer than the input.
type Room = [u8; 2 * WINDOW_LEN + MAX_COPY];

/// A guess that the bytes at `start` repeat those at `earlier`. It is checked, so a wrong one costs only size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    pub start: u16,
    pub earlier: u16,
}

/// Appends the first `len` bytes of a window as a raw Snappy block. If many matches are short and near, `short_copies`
/// is worth its time.
pub fn compress(window: &Window, len: usize, hints: &[Hint], short_copies: bool, out: &mut Buffer) {
    out.put_leb(len);
    let room = out.spare(size_of::<Room>()).try_into().expect("as much was asked for");
    let written = match short_copies {
        true => dispatch!(Level::new(), simd => write_elements::<_, true>(simd, window, len, hints, room)),
        false => dispatch!(Level::new(), simd => write_elements::<_, false>(simd, window, len, hints, room)),
    };
    out.advance(written);
}

/// Each hint gives a literal for what the last copy left open, then a copy that may run on over later hints. Whether
/// those are wanted cannot be predicted, so both are always written, and then kept or not.
#[inline(always)]
fn write_elements<S: Simd, const SHORT_COPIES: bool>(
    simd: S,
    window: &Window,
    len: usize,
    hints: &[Hint],
    out: &mut Room,
) -> usize {
    let (mut covered, mut written) = (0, 0);
    let stop = len.saturating_sub(MAX_COPY);
    for hint in hints {
        let (at, earlier) = (usize::from(hint.start), usize::from(hint.earlier));
        if earlier >= at || at >= stop {
            cold_path();
            continue;
        }
        let here = u8x64::from_slice(simd, &window[at..][..MAX_COPY]);
        let there = u8x64::from_slice(simd, &window[earlier..][..MAX_COPY]);
        let end = at + here.simd_eq(there).to_bitmask().trailing_ones() as usize;
        let start = at.max(covered);
        let (literal_len, match_len) = (start - covered, end as isize - start as isize);
        let pays = match_len > COPY_LEN as isize;
        let distance = (at - earlier) as isize;
        let is_short = SHORT_COPIES & (match_len < 12) & (distance < 2048);
        let short = distance % 256 * 256 + distance / 256 * 32 + (match_len - 4) * 4 + 1;
        let copy = (select(is_short, short, distance * 256 + (match_len - 1) * 4 + 2) as u32).to_le_bytes();
        let copy_len = COPY_LEN - usize::from(is_short);

        if literal_len <= SHORT_LITERAL {
            let room = &mut out[written % (2 * WINDOW_LEN)..][..MAX_COPY];
            room[0] = (literal_len.wrapping_sub(1) << 2) as u8;
            room[1..][..SHORT_LITERAL].copy_from_slice(&window[covered % WINDOW_LEN..][..SHORT_LITERAL]);
            let copy_at = literal_len + usize::from(literal_len > 0);
            room[copy_at..][..copy.len()].copy_from_slice(&copy);
            written = select(pays, written + copy_at + copy_len, written);
            covered = select(pays, end, covered);
        } else if pays {
            cold_path();
            written += write_literal(&window[covered..start], &mut out[written..]);
            out[written..][..copy.len()].copy_from_slice(&copy);
            (written, covered) = (written + copy_len, end);
        }
    }
    written + write_literal(&window[covered..len], &mut out[written..])
}

/// Gives the number of bytes written.
#[inline(never)]
fn write_literal(bytes: &[u8], out: &mut [u8]) -> usize {
    let Some(count) = bytes.len().checked_sub(1) else { return 0 };
    let count_len = if count < 60 { 0 } else { significant_bytes(count as u64) };
    out[0] = (if count < 60 { count } else { 59 + count_len } << 2) as u8;
    out[1..5].copy_from_slice(&(count as u32).to_le_bytes());
    out[1 + count_len..][..bytes.len()].copy_from_slice(bytes);
    1 + count_len + bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snap_decodes_the_output_whatever_the_hints() {
        let (mut total, mut compressed) = (0, 0);
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut bytes, mut hints) = (vec![0], Vec::new());
            let longest_noise = [1, 8, 40, 300, 70_000][rng.usize(..5)];
            while bytes.len() < size_of::<Window>() {
                bytes.extend((0..rng.usize(..longest_noise)).map(|_| rng.u8(..)));
                let start = bytes.len();
                let earlier = start - 1 - (rng.usize(..start) >> rng.u8(..12));
                (0..rng.usize(..90)).for_each(|at| bytes.push(bytes[earlier + at]));
                hints.push(Hint { start: start as u16, earlier: earlier as u16 });
                hints.extend((rng.u8(..20) == 0).then(|| Hint { start: rng.u16(..), earlier: rng.u16(..) }));
            }
            let len = (WINDOW_LEN >> rng.u8(..18)).saturating_sub(rng.usize(..3));
            let mut out = Buffer::default();
            compress(bytes.first_chunk().unwrap(), len, &hints, seed % 2 == 0, &mut out);
            let decoded = snap::raw::Decoder::new().decompress_vec(&out);
            assert!(decoded.is_ok_and(|decoded| decoded == bytes[..len]), "seed {seed}");
            (total, compressed) = (total + len, compressed + out.len());
        }
        assert!(compressed < total * 3 / 4, "the hints were of no use");
    }
}
