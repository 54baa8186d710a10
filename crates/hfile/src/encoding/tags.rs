//! Compressed tags: each is `FF | leb len | bytes` when new, and otherwise the `u16` slot that it was put in.

use crate::error::{Parsed, require};
use crate::format::wire::Input;

const SLOTS: usize = 127;
const NEW_TAG: u8 = 0xff;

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
