//! The columns of an input.

/// One column of an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// Its name, as the input spells it.
    pub name: String,
    /// Whether the input declares it a floating-point number.
    pub is_float: bool,
}

/// The columns that one or more inputs have, in their order.
#[derive(Debug)]
pub struct Schema {
    /// Counts the distinct schemas of a read, from 0 in input order.
    pub id: usize,
    /// The first input that has these columns.
    pub input: String,
    /// The columns.
    pub columns: Vec<Column>,
}
