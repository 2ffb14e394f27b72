//! Builds the workspace with probes, runs its tests, and gathers what they did into a run.

mod artifacts;
mod assemble;
mod build;
pub mod cargo;
mod catalog;
mod expansions;
mod freshness;
mod inputs;
pub mod instrument;
mod invoke;
mod one_by_one;
mod runners;
mod trace;
mod unbuilt;
mod witnesses;

pub use assemble::public_id;
pub use build::{Build, Measurement, lock};
pub use catalog::Catalog;
pub use invoke::{Output, Purpose, Runner};
pub use one_by_one::run_one_by_one;
pub use runners::{RUNNER_FLAG, TestBinary};
