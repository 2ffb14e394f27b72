//! The wrapper for *nested builds*: those of a cargo that a test, or the command of `exec`, starts.
//!
//! We see no message of such a cargo, so the wrapper leaves a [`NestedUnit`] for each crate in a
//! directory that lasts for one run. The trace is there too, and every probed crate depends on the
//! directory's name. So no crate is fresh from an earlier run, and no program of one can report.

mod ordinary_outputs;
mod plain_errors;
mod protocol;
mod wrapper;

pub use ordinary_outputs::restore_outputs;
pub use protocol::{NESTED_WRAPPER, NestedSession, NestedUnit, is_nested_wrapper};
pub use wrapper::wrap_nested;
