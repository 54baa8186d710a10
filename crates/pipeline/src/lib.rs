//! The jobs of hbulk: plan, build, load and import.
