//! A small solver for constraints over fixed-width bit vectors. It knows nothing of Rust.

mod circuit;
mod repair;
mod solver;
mod term;
mod valuation;

pub use solver::{Answer, Effort, Solver};
pub use term::{Node, Op, Term, Terms, mask, signed};
pub use valuation::{Assignment, Valuation, float_bits, float_value};
