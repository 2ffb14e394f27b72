//! The end-to-end tests: each runs the built `cargo mcdc` on a scratch crate.

mod awkward_syntax;
mod differential;
mod forced_tests;
mod gate;
mod generate;
mod macro_arguments;
mod project;
mod reports;
mod what_counts;
