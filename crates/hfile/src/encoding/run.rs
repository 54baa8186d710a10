//! Entries for the commonest cell: a short Put in the next column of a row, with the timestamp of the cell before.

use super::{LENGTHS_LEN, fast_diff};
use crate::Cell;
use crate::format::key::SUFFIX_LEN;
use crate::format::wire::len32;

/// Whether a cell fits these entries.
#[inline(always)]
pub fn is_short(cell: &Cell<'_>) -> bool {
    cell.row.len() <= 1024 && (cell.qualifier.len() | cell.value.len()) < 0x80
}

/// Room enough for any of them.
pub type EntryRoom = [u8; 2048];

/// An entry up to its value.
pub struct ShortHead {
    pub len: usize,
    /// A hash of the part of the qualifier that was written.
    pub hash: u64,
}

/// Writes a FAST_DIFF entry whose qualifier shares `common` bytes with the one before. It states both lengths, so that
/// the entries of a column are alike and compress well.
#[inline(always)]
pub fn put_short_fast_diff(room: &mut EntryRoom, cell: &Cell<'_>, common: usize) -> ShortHead {
    let (key, rest) = (cell.key(), &cell.qualifier[common..]);
    room[0] = fast_diff::SHARED_TIME | fast_diff::SAME_KIND;
    let mut len = 1;
    for number in [key.len(), cell.value.len(), key.qualifier_start() + common] {
        room[len] = number as u8;
        len += 1;
        if number >= 0x80 {
            std::hint::cold_path();
            room[len - 1] |= 0x80;
            room[len] = (number >> 7) as u8;
            len += 1;
        }
    }
    let hash = copy_short(rest, &mut room[len..]);
    len += rest.len() + 1;
    room[len - 1] = cell.timestamp as u8;
    copy_short(cell.value, &mut room[len..]);
    ShortHead { len, hash }
}

/// Writes a plain entry, and gives its length up to the value.
#[inline(always)]
pub fn put_short_plain(room: &mut EntryRoom, cell: &Cell<'_>) -> usize {
    let key = cell.key();
    room[..4].copy_from_slice(&len32(key.len()));
    room[4..LENGTHS_LEN].copy_from_slice(&len32(cell.value.len()));
    let (out, suffix_start) = (&mut room[LENGTHS_LEN..], key.len() - SUFFIX_LEN);
    out[..2].copy_from_slice(&(key.row.len() as u16).to_be_bytes());
    copy_short(key.row, &mut out[2..]);
    out[key.row_end()] = key.family.len() as u8;
    copy_short(key.family, &mut out[key.row_end() + 1..]);
    copy_short(key.qualifier, &mut out[key.qualifier_start()..]);
    out[suffix_start..][..8].copy_from_slice(&key.timestamp.to_be_bytes());
    out[suffix_start + 8] = key.code;
    copy_short(cell.value, &mut out[key.len()..]);
    LENGTHS_LEN + key.len()
}

/// Copies a few bytes by moves that overlap, which beats a call to the C library. Gives a hash of their ends.
#[inline(always)]
fn copy_short(from: &[u8], to: &mut [u8]) -> u64 {
    let (len, to) = (from.len(), &mut to[..from.len()]);
    let mut hash = len as u64;
    let mut copy = |at: usize, width: usize| {
        let mut word = [0; 8];
        word[..width].copy_from_slice(&from[at..][..width]);
        to[at..][..width].copy_from_slice(&word[..width]);
        hash = hash.rotate_left(19) ^ u64::from_le_bytes(word);
    };
    match len {
        4..=16 => [0, len / 8 * 4, len - 4 - len / 8 * 4, len - 4].into_iter().for_each(|at| copy(at, 4)),
        1..4 => [0, len / 2, len - 1].into_iter().for_each(|at| copy(at, 1)),
        17.. => (0..len).step_by(8).for_each(|at| copy(at.min(len - 8), 8)),
        0 => {}
    }
    hash
}
