//! Proves that a vector cannot occur, with what the rest of the crate says about its function.
//!
//! The function is executed with its callees. If that allows the vector, `callers` executes each
//! caller of a private function in its place. A query may also use `lemmas`, which hold throughout
//! the crate: the `bounds` of a private field, the `relations` between two, that a private trait's
//! method never fails, and that a buffer takes whatever text fits.
//! No step rests on a later one in that order, so no proof can rest on itself.

mod bounds;
mod callees;
mod callers;
mod execution;
mod lemmas;
mod premises;
mod relations;

pub use callers::Prover;
pub use premises::Premises;
