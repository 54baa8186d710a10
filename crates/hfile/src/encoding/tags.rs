//! A cell's tags. Plain, each is `u16 len | u8 type | data`.
//!
//! Compressed, each is `FF | leb len | bytes` when new, and otherwise the `u16` slot that it was put in.

use crate::error::{Parsed, require};
use crate::format::wire::Input;

const SLOTS: usize = 127;
const NEW_TAG: u8 = 0xff;
/// HBase leaves the types from here up to applications.
const FIRST_CUSTOM_TYPE: u8 = 64;

/// Whether any of these plain tags has a type that HBase keeps for itself.
#[inline]
pub fn has_system_tag(tags: &[u8]) -> Parsed<bool> {
    let (mut input, mut found) = (Input(tags), false);
    while !input.0.is_empty() {
        let len = input.len16()?;
        found |= Input(input.take(len)?).byte()? < FIRST_CUSTOM_TYPE;
    }
    Ok(found)
}

/// The tags seen so far in a block. When all slots are taken, a new tag replaces the least recently used.
#[derive(Clone, Debug, Default)]
pub struct TagDictionary {
    slots: Vec<Slot>,
    clock: u64,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// How far from the end of the cells the tag starts.
    from_end: usize,
    len: usize,
    last_use: u64,
}

impl TagDictionary {
    pub fn clear(&mut self) {
        self.slots.clear();
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.slots)
    }

    /// Replaces `tags` with the `len` bytes of plain tags that `input`, a tail of `cells`, starts with.
    pub fn expand(&mut self, cells: &[u8], input: &mut Input<'_>, len: usize, tags: &mut Vec<u8>) -> Parsed<()> {
        tags.clear();
        while tags.len() < len {
            let slot = self.next_slot(input)?;
            require(tags.len() + 2 + slot.len <= len, "a cell's tags are longer than it says")?;
            tags.extend((slot.len as u16).to_be_bytes());
            tags.extend(&cells[cells.len() - slot.from_end..][..slot.len]);
        }
        Ok(())
    }

    fn next_slot(&mut self, input: &mut Input<'_>) -> Parsed<Slot> {
        self.clock += 1;
        let first = input.byte()?;
        if first != NEW_TAG {
            let number = u16::from_be_bytes([first, input.byte()?]);
            let slot = self.slots.get_mut(usize::from(number)).ok_or("a cell names an unknown tag")?;
            slot.last_use = self.clock;
            return Ok(*slot);
        }
        let slot = Slot { len: input.leb()?, from_end: input.0.len(), last_use: self.clock };
        input.take(slot.len)?;
        if self.slots.len() < SLOTS {
            self.slots.push(slot);
        } else if let Some(oldest) = self.slots.iter_mut().min_by_key(|slot| slot.last_use) {
            *oldest = slot;
        }
        Ok(slot)
    }
}

#[cfg(test)]
mod tests {
    use crate::encoding::{BlockBuilder, CellDecoder, Layout};
    use crate::error::Parsed;
    use crate::format::key::{Key, Step};
    use crate::{Cell, CellKind, Encoding};

    const TAG: &[u8] = b"\0\x02\x08t";

    /// Two cells, each with [`TAG`] and the sequence number 300, which the writer itself never adds.
    fn block(layout: Layout) -> Vec<u8> {
        let tags: [&[u8]; 2] = match layout.encoding {
            Encoding::None => [b"\0\x04\0\x02\x08t"; 2],
            _ if layout.compressed_tags => [b"\x04\xff\x02\x08t", b"\x04\0\0"],
            _ => [b"\x04\0\x02\x08t"; 2],
        };
        let (mut builder, mut last) = (BlockBuilder::new(layout.encoding), Key::before_row(b""));
        for (qualifier, tags) in [b"a", b"b"].into_iter().zip(tags) {
            let cell = Cell { row: b"r", family: b"f", qualifier, timestamp: 1, kind: CellKind::Put, value: b"v" };
            builder.push(&cell, last, Step::between(last, cell.key()));
            builder.finish().put(&[tags, b"\x8e\x01\x2c"].concat());
            last = cell.key();
        }
        builder.finish().to_vec()
    }

    fn decode(layout: Layout, block: &[u8]) -> Parsed<Vec<(Vec<u8>, i64)>> {
        let (mut decoder, mut found) = (CellDecoder::new(layout), Vec::new());
        decoder.start(block)?;
        loop {
            assert!(decoder.cell(block).value.len() < block.len());
            found.push((decoder.tags().to_vec(), decoder.mvcc()));
            if !decoder.advance(block)? {
                return Ok(found);
            }
        }
    }

    #[test]
    fn tags_and_sequence_numbers_are_read_and_damage_to_them_gives_no_panic() {
        for encoding in [Encoding::None, Encoding::Prefix, Encoding::Diff, Encoding::FastDiff] {
            for compressed_tags in [false, true] {
                let layout = Layout { encoding, has_tags: true, compressed_tags, has_mvcc: true };
                let sound = block(layout);
                assert_eq!(decode(layout, &sound), Ok(vec![(TAG.to_vec(), 300); 2]));
                for (at, byte) in (0..sound.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                    let _ = decode(layout, &[&sound[..at], &[byte], &sound[at + 1..]].concat());
                    assert!(!decode(layout, &sound[..at]).is_ok_and(|found| found.len() > 1));
                }
            }
        }
    }
}
