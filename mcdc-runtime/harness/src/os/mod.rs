//! Every call of the harness that differs between systems.
//!
//! | Function | What it does |
//! | --- | --- |
//! | `take_stdin` | Moves the search's channel out of the way of code that reads standard input |
//! | `map` | Maps a file into memory for good |
//! | `watch` | Prepares to tell the audit which statics a trial uses |
//! | `set_armed` | Starts or ends that for one trial |
//! | `confine` | Ends the process at the first side effect from now on, or says why it cannot |
#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::{map, take_stdin};

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "linux/mod.rs"]
mod system;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod system;
#[cfg(not(any(
    windows,
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))
)))]
#[path = "unconfined.rs"]
mod system;

// `cargo mcdc` links this crate for its protocol, and keeps its own C library.
#[cfg(all(target_vendor = "apple", not(feature = "sources")))]
mod apple;

pub use system::WATCHES_STATICS;
pub(crate) use system::{confine, set_armed, watch};
#[cfg(windows)]
pub(crate) use system::{map, take_stdin};
