//! The rustc wrapper: compiles each crate of the workspace with probes, from a mirror of its files.
//!
//! A [`Session`] goes from `cargo mcdc` to the wrapper, and a [`CrateRecord`] comes back for each
//! crate. Start reading at `wrapper`.

mod additions;
mod attribute;
mod cache;
mod cfg;
mod compile;
mod debug_info;
mod elision;
mod expanded_source;
mod fallback;
mod instrumented;
mod invocation;
mod libtest_shim;
mod lints;
mod mirror;
mod needed_statements;
mod nested;
mod overlay;
mod record;
mod runtime;
mod session;
mod validation_libraries;
mod wrapper;

pub use debug_info::doctest_flag;
pub use elision::Elision;
pub use expanded_source::expansion_of;
pub use nested::{
    NESTED_WRAPPER, NestedSession, NestedUnit, is_nested_wrapper, restore_outputs, wrap_nested,
};
pub use overlay::{Overlay, Substitution};
pub use record::{Announcement, CrateRecord, is_libtest};
pub use runtime::prepare_runtime;
pub use session::{Appendix, Session, ValidationLibrary, WRAPPER_VARIABLE, WrapperOptions};
pub use validation_libraries::VALIDATION_TEST;
pub use wrapper::wrap;
