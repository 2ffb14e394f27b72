//! MC/DC as mathematics: vectors, criteria and pairs. No I/O and no Rust syntax.

mod criterion;
mod pair;
mod vector;

pub use criterion::Criterion;
pub use mcdc_syntax::{Formula, Operator};
pub use pair::{Evaluation, Pair, Rule, find_pairs};
pub use vector::Vector;
