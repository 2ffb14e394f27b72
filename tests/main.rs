//! The end-to-end tests: each runs the built `cargo mcdc` on a scratch crate.

mod differential;
mod project;
mod reports;
