//! Conditions as formulas: which vectors can occur, and with which input values.

mod advice;
mod advisor;

pub use advice::{Advice, Input, Missing};
pub use advisor::Advisor;
