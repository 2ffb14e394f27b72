//! Finds the decisions in Rust source, names them, and says which probes go where.
//!
//! This crate is internal to `cargo mcdc`: its API changes with every release.

mod formula;
pub mod names;
pub mod patterns;
pub mod site;

pub use formula::{Formula, MalformedFormula, Operator};

/// The most conditions that one decision may have and still be measured.
pub const MAX_CONDITIONS: usize = 1024;
