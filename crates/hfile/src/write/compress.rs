//! Compressing data blocks: with Snappy, by hints where that does about as well as searching.

use std::io;

use super::predict::{Clue, Predictor};
use super::snappy::{self, Hint, WINDOW_LEN, Window};
use crate::buffer::Buffer;
use crate::format::codec::{Compressor, frame};
use crate::{Compression, WriterOptions};

/// Both ways are tried once in this many blocks.
const TRIAL_INTERVAL: usize = 128;

/// Searching takes several times as long, so it must save at least this share of the size. It does for long text.
const WORTHWHILE_SAVING: f64 = 0.1;

/// A block that compresses this much worse than that of the last trial is a trial too, as the data has changed.
const SURPRISE: f64 = 1.25;

/// The codec for an encoder's data blocks.
pub struct DataCompressor {
    /// One for each cell of the open block that came in a whole row.
    pub clues: Buffer<Clue>,
    /// Whether the block's cells differ in their timestamps.
    pub mixes_timestamps: bool,
    predictor: Option<Box<Predictor>>,
    hints: Buffer<Hint>,
    general: Compressor,
    is_snappy: bool,
    block_size: usize,
    blocks_to_trial: usize,
    /// The share of its size that hints left of the last trial's block, unless searching won.
    hinted_share: Option<f64>,
}

impl DataCompressor {
    pub fn new(options: &WriterOptions) -> Self {
        Self {
            clues: Buffer::default(),
            mixes_timestamps: false,
            predictor: None,
            hints: Buffer::default(),
            general: Compressor::new(options),
            is_snappy: options.compression == Compression::Snappy,
            block_size: options.block_size,
            blocks_to_trial: 0,
            hinted_share: None,
        }
    }

    /// Appends the stored form of the open block, and forgets its clues.
    pub fn compress(&mut self, raw: &mut Buffer, out: &mut Buffer) -> io::Result<()> {
        // A block that was closed early would mislead a trial.
        if self.is_snappy && !self.clues.is_empty() && raw.len() >= self.block_size / 2 {
            self.compress_either_way(raw, out)?;
        } else {
            self.general.compress(raw, out)?;
        }
        self.clues.clear();
        Ok(())
    }

    fn compress_either_way(&mut self, raw: &mut Buffer, out: &mut Buffer) -> io::Result<()> {
        let is_trial = self.blocks_to_trial == 0;
        self.blocks_to_trial = self.blocks_to_trial.saturating_sub(1);
        if !is_trial && self.hinted_share.is_none() {
            return self.general.compress(raw, out);
        }
        let start = out.len();
        self.follow_hints(raw, out)?;
        let (middle, hinted_len) = (out.len(), (out.len() - start) as f64);
        let share = hinted_len / raw.len() as f64;
        if !is_trial && self.hinted_share.is_some_and(|usual| share <= SURPRISE * usual) {
            return Ok(());
        }

        self.general.compress(raw, out)?;
        let searched_len = out.len() - middle;
        self.blocks_to_trial = TRIAL_INTERVAL;
        self.hinted_share = (searched_len as f64 > (1.0 - WORTHWHILE_SAVING) * hinted_len).then_some(share);
        out.copy_within(middle.., start);
        out.truncate(start + searched_len);
        Ok(())
    }

    /// Hints reach as far as a window. What a block has beyond that is searched, and gets a frame of its own.
    fn follow_hints(&mut self, raw: &mut Buffer, out: &mut Buffer) -> io::Result<()> {
        let len = raw.len().min(WINDOW_LEN);
        let window: &Window = raw.with_spare(size_of::<Window>() - len).first_chunk().expect("as much was asked for");
        self.predictor.get_or_insert_with(Predictor::new).predict(
            window,
            &self.clues,
            self.mixes_timestamps,
            &mut self.hints,
        );
        frame(&window[..len], out, |_, out| {
            snappy::compress(window, len, &self.hints, self.mixes_timestamps, out);
            Ok(())
        })?;
        if len < raw.len() { self.general.compress(&raw[len..], out) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use crate::{Cell, CellKind, Encoder, RowTemplate, WriterOptions};

    /// Gives the size of some rows against their size when added cell by cell, and whether hints are being followed.
    fn encode(encoder: &mut Encoder, rows: usize, mut value: impl FnMut(usize) -> String) -> (f64, bool) {
        let columns: Vec<_> = (b'a'..=b't').map(|letter| format!("{}_field", char::from(letter))).zip(0..).collect();
        let (mut template, mut general) = (RowTemplate::new(b"d", 1, &columns), Encoder::new(&encoder.options));
        for row in (0..rows).map(|row| format!("{row:09}").into_bytes()) {
            let (mut data, mut fields) = (Vec::new(), Vec::new());
            for (name, column) in &columns {
                let (qualifier, value) = (name.as_bytes(), value(*column).into_bytes());
                let cell =
                    Cell { row: &row, family: b"d", qualifier, timestamp: 1, kind: CellKind::Put, value: &value };
                general.append(&cell).unwrap();
                fields.push(data.len()..data.len() + value.len());
                data.extend(value);
            }
            encoder.append_row(&mut template, &row, &data, |column| Some(fields[column].clone()), false).unwrap();
        }
        let [size, general_size] = [&mut *encoder, &mut general].map(|it| it.take_segment(true).unwrap().size() as f64);
        (size / general_size, encoder.compressor.hinted_share.is_some())
    }

    #[test]
    fn cells_of_interleaved_loads_follow_hints() {
        for loads in [1, 4, 200] {
            let ([mut encoder, mut general], mut rng) =
                ([(); 2].map(|()| Encoder::new(&WriterOptions::default())), Rng::with_seed(1));
            for row in (0..2000).map(|row| format!("{row:09}").into_bytes()) {
                let mut field =
                    |letter: u8| (format!("{}_field", char::from(letter)), rng.u32(..1 << (letter - b'a')).to_string());
                let fields: Vec<_> = (b'a'..=b't').map(&mut field).collect();
                let timestamp = 1_700_000_000_000 + 1001 * rng.i64(0..loads);
                let cells = fields.iter().map(|(name, value)| Cell {
                    row: &row,
                    family: b"d",
                    qualifier: name.as_bytes(),
                    timestamp,
                    kind: CellKind::Put,
                    value: value.as_bytes(),
                });
                cells.clone().for_each(|cell| general.append(&cell).unwrap());
                encoder.append_cells(cells).unwrap();
            }
            let [size, general_size] = [&mut encoder, &mut general].map(|it| it.take_segment(true).unwrap().size());
            assert!(
                size < general_size * 11 / 10 && encoder.compressor.hinted_share.is_some(),
                "{loads}: {size}, {general_size}"
            );
        }
    }

    #[test]
    fn short_fields_follow_hints_and_long_text_is_searched() {
        const WORDS: [&str; 6] = ["north", "south", "east", "west", "up", "down"];
        let (mut encoder, mut rng) = (Encoder::new(&WriterOptions::default()), Rng::with_seed(1));
        for (rows, words, expects_hints) in [(1000, 1, true), (300, 20, false), (40_000, 1, true)] {
            let (ratio, follows_hints) = encode(&mut encoder, rows, |column| match column % 2 {
                0 => rng.u32(..1 << column).to_string(),
                _ => (0..words).map(|_| WORDS[rng.usize(..WORDS.len())]).collect(),
            });
            assert!(ratio < 1.1 && follows_hints == expects_hints, "{rows} rows: {ratio}, {follows_hints}");
        }
    }
}
