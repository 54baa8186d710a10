//! Writes. Each is atomic in its row, and durable when its call returns.

mod batch;
mod buffered;
mod mutation;
mod queue;
mod request;
mod template;

pub use batch::MAX_WRITE_SIZE;
pub use buffered::BufferedWriter;
pub use mutation::{Delete, Mutation};
pub(crate) use queue::Queue;
use request::Request;
pub use request::{Check, Condition};
pub use template::PutTemplate;

use crate::{Result, Store, TableName};

impl Store {
    /// Applies puts and deletes to a row. Calls from several threads share a sync.
    pub fn mutate(&self, table: &TableName, mutation: &Mutation) -> Result<()> {
        self.submit(table, Request::Mutate(mutation.clone(), None)).map(drop)
    }

    /// Applies a mutation if a column of its row passes a check, and says whether it did. No write comes between the
    /// two, from any process.
    pub fn check_and_mutate(&self, table: &TableName, check: Check, mutation: &Mutation) -> Result<bool> {
        Ok(self.submit(table, Request::Mutate(mutation.clone(), Some(check)))?.is_some())
    }

    /// Adds to counters of a row, each given as family, qualifier and amount, and gives their new values. A counter is
    /// 8 bytes, big-endian, and starts at 0.
    pub fn increment(&self, table: &TableName, row: &[u8], amounts: &[(&str, &[u8], i64)]) -> Result<Vec<i64>> {
        let mut deltas = Mutation::new(row);
        amounts.iter().for_each(|(family, qualifier, amount)| _ = deltas.put(family, qualifier, amount.to_be_bytes()));
        let values = self.submit(table, Request::Increment(deltas))?.unwrap_or_default();
        Ok(values.into_iter().flat_map(<[u8; 8]>::try_from).map(i64::from_be_bytes).collect())
    }

    /// Adds bytes to the end of values of a row, each given as family, qualifier and bytes, and gives the new values.
    pub fn append(&self, table: &TableName, row: &[u8], tails: &[(&str, &[u8], &[u8])]) -> Result<Vec<Vec<u8>>> {
        let mut operands = Mutation::new(row);
        tails.iter().for_each(|(family, qualifier, tail)| _ = operands.put(family, qualifier, tail));
        Ok(self.submit(table, Request::Append(operands))?.unwrap_or_default())
    }
}
