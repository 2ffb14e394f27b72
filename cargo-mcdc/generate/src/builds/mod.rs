//! Compiles the unit tests of the user's crate, with generated code appended to it.

mod appendix;
mod builder;
pub mod helpers;
mod linker;
mod probes;
mod under_test;
mod unlinked;

pub use appendix::{Appendices, MODULE, prelude};
pub use builder::{Builds, BuiltHarness, harness_library};
pub use probes::Probes;
pub use under_test::CrateUnderTest;
pub use unlinked::Unlinked;
