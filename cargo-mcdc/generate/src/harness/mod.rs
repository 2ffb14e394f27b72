//! Makes the user's crate callable from the search, and runs the calls.
//!
//! The *harness* is the crate's unit-test binary with a server appended to it. A *trial* is one run
//! of one case there.

pub mod case;
mod code;
pub mod legibility;
mod optimising;
mod sandbox;

pub use case::Case;
pub use code::{Harness, HarnessItem};
pub use optimising::is_worth_optimising;
pub use sandbox::{Executable, HitTallies, Sandbox, Termination, TrialOutcome};
