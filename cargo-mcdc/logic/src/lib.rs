//! MC/DC as mathematics: vectors, criteria, pairs and minimal suites. No I/O and no Rust syntax.

mod criterion;
mod direct;
mod fewest;
mod formula;
mod gap;
mod pair;
#[cfg(any(test, feature = "reference"))]
pub mod reference;
pub mod sat;
mod vector;

pub use criterion::Criterion;
pub use direct::construct;
pub use fewest::{Suite, fewest_among, fewest_missing};
pub use formula::{Formula, MalformedFormula, Operator};
pub use gap::{Gap, Need};
pub use pair::{Evaluation, Pair, Rule, find_pairs};
pub use vector::{Recording, Vector};

/// The most conditions that one decision may have and still be measured.
pub const MAX_CONDITIONS: usize = 1024;
