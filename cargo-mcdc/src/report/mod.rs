//! One file for each format. They present a [`crate::coverage::Coverage`] and compute nothing.

mod cobertura;
mod csv;
pub mod escape;
mod finding;
mod github;
mod gitlab;
mod html;
mod json;
mod junit;
mod lcov;
mod markdown;
mod outputs;
mod sarif;
mod subject;
pub mod terminal;

pub use outputs::{Outputs, is_stdout, write_to};
pub use subject::Subject;
pub use terminal::Show;
