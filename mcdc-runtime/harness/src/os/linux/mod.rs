//! Linux on x86-64 and AArch64, where seccomp confines the process and signals serve the audit.

mod bad_address;
mod deadlock;
// `cargo mcdc` links this crate for its protocol, and keeps its own C library.
#[cfg(not(feature = "sources"))]
mod libc;
mod seccomp;
mod traps;

pub(crate) use traps::{set_armed, watch};

use crate::progress::ProgressPage;
use std::io;

pub const WATCHES_STATICS: bool = true;

/// A harness that `audits` is interrupted at the system calls that it must note.
pub(crate) fn confine(megabytes: u64, audits: bool, page: &'static ProgressPage) -> io::Result<()> {
    // An audit has its own use for faults.
    if !audits {
        bad_address::record_in(page);
    }
    super::unix::limit_resources(megabytes);
    seccomp::forbid_side_effects(audits)
}
