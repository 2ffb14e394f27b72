//! Conditions as formulas: which vectors can occur, and with which input values.

mod advice;

pub use advice::{Advice, Input, Missing};
