//! Writes the tests that close gaps.
//!
//! The source and the debug information give an `api`, which a `harness` makes callable. The
//! `search` runs it in a `sandbox`; `select` shrinks what it finds, `emit` writes that as Rust, and
//! `confirm` compiles and measures it. The tests then stay `pending`. `session` takes these steps.

mod api;
mod builds;
mod confirm;
mod draft;
mod emit;
mod findings;
mod goals;
mod harness;
mod insert;
mod obstacle;
mod pending;
mod prelude;
mod probes;
mod sandbox;
mod search;
mod select;
mod session;
mod source;
mod status;
mod summary;
mod types;
mod under_test;

pub use builds::measure_afresh;
pub use emit::CAUTION;
pub use pending::{Accepted, Pending, PendingTest};
pub use search::Technique;
pub use session::{Options, generate};
