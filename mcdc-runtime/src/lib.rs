//! The probes that instrumented code calls, the transports, and both ends of their formats.
//!
//! `cargo mcdc` compiles these sources with the user's own rustc, under the name `__mcdc`, so they
//! keep to Rust 1.75. The crate is internal to that tool: its API changes with every release.
//!
//! A probe may run anywhere: in an allocator, before `main`, or in a handler of a signal or an
//! interrupt. So it never allocates, waits for a lock, panics or changes `errno`.

#![no_std]
#![cfg_attr(mcdc_const, feature(core_intrinsics, const_eval_select), allow(internal_features))]
#![cfg_attr(all(mcdc_const, any(mcdc_mutants, mcdc_search)), feature(const_type_name))]
#![cfg_attr(all(mcdc_const, mcdc_points), feature(specialization), allow(incomplete_features))]

mod assumptions;
#[cfg(all(mcdc_const, mcdc_points))]
pub mod change;
#[cfg(any(mcdc_mutants, feature = "tool"))]
pub mod control;
mod expansions;
#[cfg(not(mcdc_lines))]
mod file;
#[cfg(any(mcdc_lines, feature = "tool"))]
pub mod line;
#[cfg(mcdc_lines)]
mod lines;
mod macros;
#[macro_use]
mod probes;
// These need a macro of `probes`.
#[cfg(mcdc_points)]
mod points;
#[cfg(mcdc_search)]
mod search;
#[cfg(any(mcdc_strict, feature = "tool"))]
mod strict;
#[cfg(any(mcdc_mutants, mcdc_search))]
mod switches;
#[cfg(any(unix, windows))]
mod threads;
#[cfg(not(mcdc_lines))]
pub mod trace;

pub use assumptions::*;
pub use expansions::{expansion_key, ExpandedProbe};
#[cfg(all(not(mcdc_lines), target_os = "linux", target_env = "gnu"))]
pub use file::fork_server::serve;
#[cfg(not(mcdc_lines))]
pub use file::{introduce, Id};
#[cfg(mcdc_lines)]
pub use lines::{introduce, CrateSlots, Id, RunningTest, Shared};
#[cfg(mcdc_points)]
pub use points::*;
pub use probes::*;
#[cfg(mcdc_search)]
pub use search::{observe, observe_operands, observe_switches, tap};
#[cfg(any(mcdc_strict, feature = "tool"))]
pub use strict::*;
#[cfg(any(mcdc_mutants, mcdc_search))]
pub use switches::*;
#[cfg(any(unix, windows))]
pub use threads::name_threads_with;

#[cfg(feature = "tool")]
macro_rules! sources {
    // The path is absolute so that a self-check, which compiles a mirror, embeds no probes.
    ($($file:literal)*) => {
        &[$(($file, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $file)))),*]
    };
}

/// The path and text of each file that the user's rustc may read.
#[cfg(feature = "tool")]
pub const SOURCES: &[(&str, &str)] = sources!(
    "lib.rs" "assumptions.rs" "control.rs" "expansions.rs" "line.rs" "macros.rs" "probes.rs" "search.rs" "strict.rs"
    "switches.rs" "threads.rs" "trace.rs" "file/mod.rs" "file/mutant.rs" "file/os/mod.rs" "file/os/unix.rs" "file/os/windows.rs"
    "file/seen.rs"
    "lines/mod.rs" "lines/console.rs" "lines/interrupts.rs" "lines/semihosting.rs"
    "lines/senders.rs" "lines/shared.rs" "lines/naming.rs" "lines/vector.rs"
    "lines/crate_slots.rs" "lines/writer.rs" "change.rs" "points.rs" "file/fork_server.rs"
);
