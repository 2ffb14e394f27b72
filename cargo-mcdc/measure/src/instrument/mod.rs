//! The rustc wrapper: compiles each crate of the workspace with probes, from a mirror of its files.
//!
//! A [`Session`] goes from `cargo mcdc` to the wrapper, and a [`Record`] comes back for each crate.

mod additions;
mod attribute;
mod compile;
mod fallback;
mod invocation;
mod mirror;
mod nested_cargo;
mod product;
mod record;
mod session;
mod toolchain;
mod wrapper;

pub use record::{Record, is_libtest};
pub use session::{Options, Session, WRAPPER_VARIABLE};
pub use toolchain::prepare_runtime;
pub use wrapper::wrap;
