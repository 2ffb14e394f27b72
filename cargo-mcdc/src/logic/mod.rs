//! MC/DC as mathematics: vectors, criteria, pairs and minimal suites. No I/O and no Rust syntax.

mod criterion;
mod direct;
mod fewest;
mod gap;
mod pair;
#[cfg(test)]
pub mod reference;
pub mod sat;
mod vector;

pub use criterion::Criterion;
pub use direct::construct;
pub use fewest::{Suite, fewest_among, fewest_missing};
pub use gap::{Gap, Need};
pub use mcdc_syntax::{Formula, Operator};
pub use pair::{Evaluation, Pair, Rule, find_pairs};
pub use vector::{Recording, Vector};
