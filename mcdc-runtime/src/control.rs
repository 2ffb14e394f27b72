//! The layout of the control file, which tells a test which mutant is on, and records what it reached.
//!
//! It is an array of little-endian words, which each process of the test maps. Its path is one that
//! is compiled in, a hyphen, and the ten digits of the test's marker: a number that identifies a run,
//! and that children inherit even if they clear their environment.

/// Gives a test binary its marker.
pub const MARKER_VARIABLE: &str = "__MCDC_MUTANTS\0";

/// The number of the mutant that is on, or [`INFECTION_RUN`].
pub const ACTIVE: usize = 0;
/// Set to [`PAUSE_ASKED`] to hold the next thread that passes a probe. That sets it to [`PAUSED`],
/// and waits until it is anything else.
pub const PAUSE: usize = 1;
/// Set to 1 by a process that has found the file.
pub const ATTACHED: usize = 2;
/// About how many probes were passed.
pub const PASSED: usize = 3;
/// Where the paused thread has saved its registers. Its callers' frames follow them.
pub const REGISTERS: usize = 4;
/// From here on is a hash set. It gets the id of each probe that reports an empty mask, as that of a
/// function does. An infection run adds the number of each mutant that would have changed a value.
pub const TABLE: usize = 5;

/// No mutant is on, and the run records which ones would have changed a value.
pub const INFECTION_RUN: u64 = 0;

pub const PAUSE_ASKED: u64 = 1;
pub const PAUSED: u64 = 2;
