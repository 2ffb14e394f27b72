//! Builds the workspace with probes, runs its tests, and gathers what they did into a run.

mod artifacts;
mod assemble;
mod build;
mod catalog;
mod one_by_one;
mod unbuilt;
mod witnesses;

pub use assemble::public_id;
pub use build::{Build, Measurement, Output, Runner, lock};
pub use catalog::Catalog;
pub use one_by_one::{RUNNER_FLAG, run_one_by_one};
