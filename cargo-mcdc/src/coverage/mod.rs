//! From what a run observed to verdicts: [`Coverage`] is all that reports and the gate read.

mod file;
mod line;
mod model;
mod ratio;
pub mod run;
mod totals;
mod verdict;

pub use file::File;
pub use line::Line;
pub use model::*;
pub use ratio::{Ratio, Threshold};
pub use totals::{Level, Totals};
pub use verdict::{Failure, Standing, Verdict};
