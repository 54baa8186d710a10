//! Many mutations for each sync of the log.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::batch::{Batch, Encoded, MAX_WRITE_SIZE};
use super::mutation::Mutation;
use super::request::Request;
use super::template::{PutTemplate, TemplateRow};
use crate::manifest::TableState;
use crate::{Error, Result, Store, TableName};

impl Store {
    /// Lends `fill` a writer with a buffer of `buffer_size` bytes, and writes what is left in it afterwards, even if
    /// `fill` fails. So `Ok` means that every mutation that the writer took is durable.
    ///
    /// To use several cores, call this on each thread.
    pub fn write_buffered<T, E: From<Error>>(
        &self,
        table: &TableName,
        buffer_size: usize,
        fill: impl FnOnce(&mut BufferedWriter<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        if buffer_size > MAX_WRITE_SIZE {
            return Err(Error::Invalid(format!("a write buffer may have {} MiB", MAX_WRITE_SIZE >> 20)).into());
        }
        let table = Arc::clone(self.snapshot()?.state().table(table)?);
        table.check_writable()?;
        let (batch, unsent, may_be_in, taken, durable) = Default::default();
        let mut writer = BufferedWriter { store: self, table, buffer_size, batch, unsent, may_be_in, taken, durable };
        let filled = fill(&mut writer);
        writer.flush()?;
        filled
    }
}

/// Gathers mutations, and writes them when its buffer is full. Each row is written atomically. See
/// [`Store::write_buffered`].
pub struct BufferedWriter<'a> {
    store: &'a Store,
    table: Arc<TableState>,
    buffer_size: usize,
    batch: Batch,
    /// A buffer that failed to be written. Nothing overtakes it.
    unsent: Option<(Encoded, u64)>,
    /// Whether a try to write it may have succeeded, which no later failure can rule out.
    may_be_in: bool,
    taken: u64,
    durable: u64,
}

impl BufferedWriter<'_> {
    /// Takes a mutation, after writing the buffer if that is full. After an error the mutation was not taken, and the
    /// earlier ones are still held.
    pub fn mutate(&mut self, mutation: &Mutation) -> Result<()> {
        let reads_its_row = mutation.has_open_deletes() && mutation.ops().any(|op| op.deletes_newest());
        if self.batch.len() >= self.buffer_size || reads_its_row {
            self.flush()?;
        }
        if reads_its_row {
            self.store.mutate(&self.table.name, mutation)?;
            self.durable += 1;
        } else {
            self.batch.push(&self.table, mutation)?;
        }
        self.taken += 1;
        Ok(())
    }

    /// Takes a row of a template as [`mutate`](Self::mutate) would take its puts, but several times as fast, and gives
    /// the number of its cells.
    ///
    /// `field` gives the place in `data` of a column's value, and may be asked more than once. A null, `None`, makes no
    /// cell, or with `clear_nulls` a DeleteColumn.
    #[inline]
    pub fn put_row(
        &mut self,
        template: &PutTemplate,
        row: &[u8],
        data: &[u8],
        field: impl Fn(usize) -> Option<Range<usize>>,
        clear_nulls: bool,
    ) -> Result<usize> {
        if self.batch.len() >= self.buffer_size {
            self.flush()?;
        }
        let cells = self.batch.push_row(&self.table, &TemplateRow { template, key: row, data, field, clear_nulls })?;
        self.taken += 1;
        Ok(cells)
    }

    /// Makes all that was taken durable. After an error it is still held, and the next flush tries again.
    pub fn flush(&mut self) -> Result<()> {
        while self.durable < self.taken {
            let (batch, through) = self.unsent.get_or_insert_with(|| (self.batch.take(), self.taken));
            if let Err(error) = self.store.submit(&self.table.name, Request::Batch(batch.clone())) {
                self.may_be_in |= error.is_uncertain();
                return Err(match error {
                    error if !self.may_be_in => error,
                    Error::Log { cause, .. } => Error::Log { uncertain: true, cause },
                    error => Error::Log { uncertain: true, cause: Arc::new(error) },
                });
            }
            (self.durable, self.may_be_in) = (*through, false);
            self.unsent.take().into_iter().for_each(|(written, _)| self.batch.reuse(written));
        }
        Ok(())
    }

    /// How many of the mutations that it took are durable. They are the first ones.
    pub fn durable(&self) -> u64 {
        self.durable
    }
}

impl fmt::Debug for BufferedWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BufferedWriter").field(&self.table.name).field(&self.taken).field(&self.durable).finish()
    }
}
