//! Places in a block from which decoding can go on.

use super::{CellDecoder, Extras, Layout};
use crate::CellKind;

/// The least distance between marks, which take about 80 bytes each.
const GAP: usize = 1024;

/// A mark waits for the start of a row, but not for more cells than this.
const MAX_CELLS_UNMARKED: usize = 128;

/// A decoder's state at some cells of one block, in their order.
#[derive(Default)]
pub struct Marks {
    marks: Vec<Mark>,
    /// The serialized keys, each up to the end of its qualifier.
    columns: Vec<u8>,
    extra_bytes: usize,
}

/// The limit on a block's length keeps the offsets in range.
struct Mark {
    column_start: u32,
    column_len: u32,
    row_end: u16,
    qualifier_start: u16,
    next: u32,
    value: (u32, u32),
    timestamp: i64,
    kind: CellKind,
    starts_row: bool,
    extras: Option<Box<Extras>>,
}

/// Where a marked cell stands in the order of keys.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub row: &'a [u8],
    pub qualifier: &'a [u8],
    pub starts_row: bool,
}

impl Marks {
    /// Marks a whole block, or as much of it as can be decoded.
    pub fn spread_over(block: &[u8], layout: Layout) -> Self {
        let (mut marks, mut decoder) = (Self::default(), CellDecoder::new(layout));
        let (mut last, mut cells) = (0, 0);
        if decoder.start(block).is_ok() {
            while decoder.advance(block) == Ok(true) {
                cells += 1;
                // Long keys, of which the block may hold only the ends, are marked more rarely.
                let gap = GAP.max(4 * decoder.column.len());
                if (decoder.starts_row || cells >= MAX_CELLS_UNMARKED) && decoder.next >= last + gap {
                    marks.push(&decoder);
                    (last, cells) = (decoder.next, 0);
                }
            }
        }
        marks.marks.shrink_to_fit();
        marks.columns.shrink_to_fit();
        marks
    }

    pub fn push(&mut self, decoder: &CellDecoder) {
        let extras = (decoder.layout.has_tags || decoder.layout.has_mvcc).then(|| Box::new(decoder.extras.clone()));
        self.extra_bytes +=
            extras.as_ref().map_or(0, |it| size_of::<Extras>() + it.tags.len() + it.dictionary.memory());
        self.marks.push(Mark {
            column_start: self.columns.len() as u32,
            column_len: decoder.column.len() as u32,
            row_end: decoder.row_end as u16,
            qualifier_start: decoder.qualifier_start as u16,
            next: decoder.next as u32,
            value: (decoder.value.start as u32, decoder.value.end as u32),
            timestamp: decoder.timestamp,
            kind: decoder.kind,
            starts_row: decoder.starts_row,
            extras,
        });
        self.columns.extend_from_slice(&decoder.column);
    }

    pub fn clear(&mut self) {
        self.marks.clear();
        self.columns.clear();
        self.extra_bytes = 0;
    }

    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    pub fn memory(&self) -> usize {
        size_of_val(&*self.marks) + self.columns.len() + self.extra_bytes
    }

    /// The last of the leading marks that pass `test`.
    pub fn last_where(&self, test: impl Fn(Position<'_>) -> bool) -> Option<usize> {
        let passes = |mark: &Mark| {
            let (column, starts_row) = (self.column(mark), mark.starts_row);
            let (row, qualifier) = (&column[2..mark.row_end.into()], &column[mark.qualifier_start.into()..]);
            test(Position { row, qualifier, starts_row })
        };
        self.marks.partition_point(passes).checked_sub(1)
    }

    /// Whether a mark is past the cell that a decoder is at.
    pub fn is_ahead(&self, mark: usize, decoder: &CellDecoder) -> bool {
        self.marks[mark].next as usize > decoder.next
    }

    /// Moves a decoder, which has been started on the block, to a mark.
    pub fn restore(&self, mark: usize, decoder: &mut CellDecoder) {
        let mark = &self.marks[mark];
        decoder.column.clear();
        decoder.column.put(self.column(mark));
        (decoder.row_end, decoder.qualifier_start) = (mark.row_end.into(), mark.qualifier_start.into());
        (decoder.next, decoder.value) = (mark.next as usize, mark.value.0 as usize..mark.value.1 as usize);
        (decoder.timestamp, decoder.kind, decoder.starts_row) = (mark.timestamp, mark.kind, mark.starts_row);
        if let Some(extras) = &mark.extras {
            decoder.extras.clone_from(extras);
        }
    }

    fn column(&self, mark: &Mark) -> &[u8] {
        &self.columns[mark.column_start as usize..][..mark.column_len as usize]
    }
}
