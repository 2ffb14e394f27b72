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

// `cargo mcdc` links this crate for its protocol, and keeps its own C library.
#[cfg(all(target_vendor = "apple", not(feature = "sources")))]
mod apple;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
#[cfg(not(any(
    windows,
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))
)))]
mod unconfined;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use linux::*;
#[cfg(not(any(
    windows,
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))
)))]
pub use unconfined::*;
#[cfg(unix)]
pub(crate) use unix::{map, take_stdin};
#[cfg(windows)]
pub use windows::*;

use crate::progress::{self, ProgressPage};
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs::File, io};

pub(crate) fn map_progress() -> io::Result<&'static ProgressPage> {
    let path = env::var_os(progress::VARIABLE).ok_or(io::ErrorKind::NotFound)?;
    let start = map(&File::options().read(true).write(true).open(path)?, progress::BYTES)?;
    // SAFETY: it is aligned and never unmapped, the search made the file long enough, and any
    // bytes make a `ProgressPage`.
    let page: &ProgressPage = unsafe { &*start.cast() };
    page.bad_address.store(0, Relaxed);
    Ok(page)
}
