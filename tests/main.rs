//! The end-to-end tests: each runs the built `cargo mcdc` on a scratch crate.

mod differential;
mod gate;
mod project;
mod reports;
mod what_counts;
