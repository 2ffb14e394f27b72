//! Finds the vectors that a decision's tests lack, inputs that produce them, or why none can.
//!
//! `program` resolves the crate's names and types, `model` executes a function symbolically to get
//! a term for each condition, and `bits` solves constraints on those terms. A `problem` is one
//! decision as terms: `plan` finds its vectors, `cause` explains those that cannot occur, and
//! `inputs` writes the values. `prover` rules out further vectors with the rest of the crate.

mod advice;
mod advice_cache;
mod advice_table;
mod advisor;
mod analysis;
mod bits;
mod cause;
mod combine;
mod dependence;
mod flaws;
mod inputs;
mod missing;
mod model;
mod mutants;
mod needs;
mod plan;
mod prefetch;
mod problem;
mod program;
mod prover;
mod request;
pub mod table;

pub use advice::{Advice, Input, MissingVector, MutantAdvice};
pub use advice_table::AdviceTable;
pub use advisor::Advisor;
pub use combine::{CombinedCase, Expected};
pub use needs::MustHappen;
pub use prefetch::Prefetch;
