//! One file for each format. They present a [`crate::coverage::Coverage`] and compute nothing.

pub mod escape;
mod outputs;

pub use outputs::{Outputs, is_stdout, write_to};
