//! Building the index of the data blocks.

use std::mem;

use super::output::Output;
use crate::format::block::{BlockKind, Place};
use crate::format::index::{IndexBlock, MidKey};
use crate::{MAX_BLOCK_SIZE, Result};

/// The least entries in a full block above the leaves, so that long keys too end in a small root.
const MIN_FAN_OUT: usize = 16;

pub struct IndexWriter {
    chunk_size: usize,
    leaf: IndexBlock,
    /// The leaves that have been written, and the number of entries in each.
    leaves: IndexBlock,
    leaf_lens: Vec<usize>,
}

/// The root block, as the trailer describes it.
pub struct Root {
    pub place: Place,
    pub entries: usize,
    pub levels: usize,
}

impl IndexWriter {
    pub fn new(chunk_size: usize) -> Self {
        let chunk_size = chunk_size.min(MAX_BLOCK_SIZE);
        Self { chunk_size, leaf: IndexBlock::default(), leaves: IndexBlock::default(), leaf_lens: Vec::new() }
    }

    /// Lists a data block that has been written.
    pub fn add(&mut self, place: Place, key: &[u8], out: &mut Output) -> Result<()> {
        if !self.leaf.is_empty() && self.leaf.size() >= self.chunk_size {
            self.write_leaf(out)?;
        }
        self.leaf.push(place, key);
        Ok(())
    }

    /// Writes the last leaf, the levels above the leaves, and the root.
    pub fn finish(mut self, out: &mut Output) -> Result<Root> {
        let (mut root, mut levels, mid_key) = if self.leaves.is_empty() {
            (mem::take(&mut self.leaf), 1, None)
        } else {
            self.write_leaf(out)?;
            let mid_key = self.mid_key();
            (mem::take(&mut self.leaves), 2, mid_key)
        };
        while levels > 1 && root.size() > self.chunk_size && root.len() > MIN_FAN_OUT {
            root = self.write_level(&root, out)?;
            levels += 1;
        }
        let place = out.write_block(BlockKind::RootIndex, |payload| {
            root.write_root(payload);
            mid_key.into_iter().for_each(|mid_key| mid_key.write(payload));
        })?;
        Ok(Root { place, entries: root.len(), levels })
    }

    fn write_leaf(&mut self, out: &mut Output) -> Result<()> {
        self.leaf_lens.push(self.leaf.len());
        write_child(mem::take(&mut self.leaf), BlockKind::LeafIndex, &mut self.leaves, out)
    }

    /// Writes entries as intermediate blocks, and gives the entries of those.
    fn write_level(&self, entries: &IndexBlock, out: &mut Output) -> Result<IndexBlock> {
        let (mut parent, mut child) = (IndexBlock::default(), IndexBlock::default());
        for (place, key) in entries.iter() {
            if child.size() >= self.chunk_size && child.len() >= MIN_FAN_OUT {
                write_child(mem::take(&mut child), BlockKind::IntermediateIndex, &mut parent, out)?;
            }
            child.push(place, key);
        }
        write_child(child, BlockKind::IntermediateIndex, &mut parent, out)?;
        Ok(parent)
    }

    fn mid_key(&self) -> Option<MidKey> {
        let mut entry = self.leaf_lens.iter().sum::<usize>().checked_sub(1)? / 2;
        for (leaf, &len) in self.leaf_lens.iter().enumerate() {
            if entry < len {
                return Some(MidKey { leaf: self.leaves.place(leaf), entry });
            }
            entry -= len;
        }
        None
    }
}

fn write_child(child: IndexBlock, kind: BlockKind, parent: &mut IndexBlock, out: &mut Output) -> Result<()> {
    parent.push(out.write_block(kind, |payload| child.write_non_root(payload))?, child.key_bytes(0));
    Ok(())
}
