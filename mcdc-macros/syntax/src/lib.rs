//! Finds the decisions in Rust source, names them, and says which probes go where.
//!
//! An [`Instrumenter`] walks a crate from its root. It gives the text to compile in place of each
//! file, and an [`Entry`] for each thing that a probe reports on or that is left unmeasured.
//!
//! This crate is internal to `cargo mcdc`: its API changes with every release.

mod audit;
mod cfg;
mod edits;
mod entry;
mod formula;
mod instrumenter;
mod macros;
mod marked;
pub mod names;
mod options;
pub mod patterns;
pub mod site;
mod source;
mod spans;
mod survey;
mod tables;
mod unfollowed;
mod walk;

pub use cfg::Cfg;
pub use entry::{Decoding, Entry, Presence, Subject};
pub use formula::{Formula, MalformedFormula, Operator};
pub use instrumenter::Instrumenter;
pub use macros::{Known, Unworded};
pub use marked::MarkedToken;
pub use options::{Dependencies, Options};
pub use source::{declarations, normalise, relative_name};

/// The most conditions that one decision may have and still be measured.
pub const MAX_CONDITIONS: usize = 1024;

/// The name under which instrumented code knows the runtime.
pub const RUNTIME: &str = "__mcdc";
