//! From what a run observed to verdicts: [`Coverage`] is all that reports and the gate read.

mod model;
pub mod run;

pub use model::*;
