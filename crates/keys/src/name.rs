//! How column names are compared.

/// A column name without outer spaces and in lower case: equal for names that mean the same column.
pub fn fold_name(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Whether two names mean the same column, whatever their letter case and outer spaces.
pub fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() { a.trim().eq_ignore_ascii_case(b.trim()) } else { fold_name(a) == fold_name(b) }
}
