//! A small solver for constraints over fixed-width bit vectors. It knows nothing of Rust.

mod answer;
mod circuit;
mod op;
mod repair;
mod solver;
mod term;
mod valuation;

pub use answer::Answer;
pub use op::{Op, float_bits, float_value, mask, signed};
pub use solver::{Effort, Solver};
pub use term::{Node, Term, Terms};
pub use valuation::{Assignment, Valuation};
