//! Linux shows a process in `/proc`, and confines one with seccomp.
//!
//! The kernel holds up each system call that changes a file or signals a process until we answer.
//! Landlock could refuse those calls too, but it tells neither what a test writes nor that it has
//! refused anything, and a verdict needs both.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod calls;
mod process;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod seccomp;

pub use process::Process;

use crate::platform::Supervisor;
use std::{io, process::Command};

/// Calls `run`, and supervises the processes that it starts.
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub fn supervise<T: Send>(
    supervisor: Supervisor,
    command: Command,
    run: impl FnOnce(Command) -> io::Result<T> + Send,
) -> io::Result<T> {
    seccomp::supervise(supervisor.supervision, || run(command), supervisor.allows).flatten()
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub fn supervise<T>(
    _supervisor: Supervisor,
    _command: Command,
    _run: impl FnOnce(Command) -> io::Result<T>,
) -> io::Result<T> {
    Err(io::Error::other("on Linux, that needs x86-64 or AArch64"))
}
