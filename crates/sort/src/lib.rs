//! External sort of keyed records inside a byte budget.
