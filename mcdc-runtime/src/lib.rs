//! The probes that instrumented code calls, and both ends of the trace format.
//!
//! `cargo mcdc` compiles these sources with the user's own rustc, under the name `__mcdc`. The
//! crate is internal to that tool: its API changes with every release.
//!
//! A probe may run anywhere: in an allocator, before `main`, or in a signal handler. So it never
//! allocates, locks, panics, keeps a file open or changes `errno`.

#![no_std]
#![cfg_attr(mcdc_const, feature(core_intrinsics, const_eval_select))]

mod macros;
mod os;
mod probes;
mod recorder;
mod seen;
pub mod trace;

pub use probes::*;
pub use recorder::{name_threads_with, observe, ThreadNamer};

/// This crate's sources, by file name.
#[cfg(feature = "tool")]
pub const SOURCES: [(&str, &str); 7] = [
    ("lib.rs", include_str!("lib.rs")),
    ("macros.rs", include_str!("macros.rs")),
    ("os.rs", include_str!("os.rs")),
    ("probes.rs", include_str!("probes.rs")),
    ("recorder.rs", include_str!("recorder.rs")),
    ("seen.rs", include_str!("seen.rs")),
    ("trace.rs", include_str!("trace.rs")),
];
