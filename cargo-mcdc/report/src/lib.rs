//! One file for each format. They present a [`mcdc_coverage::Coverage`] and compute nothing.

mod cobertura;
mod combined;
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
mod sheet;
mod subject;
mod suggestions;
mod suite;
pub mod terminal;

pub use combined::{CombinedFunction, CombinedSuggestions};
pub use outputs::{Outputs, is_stdout, write_to};
pub use sheet::Cases;
pub use subject::Subject;
pub use suggestions::Suggestions;
pub use terminal::Show;
