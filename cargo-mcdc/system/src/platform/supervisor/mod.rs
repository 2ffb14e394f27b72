//! Lets us allow or refuse each system call by which a child changes a file or signals a process.
//!
//! The kernel holds up each such system call until we answer. Landlock could refuse those calls
//! too, but it tells neither what a test writes nor that it has refused anything, and a verdict
//! needs both. This guards against accidents: code that sets out to escape can race our answer.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod calls;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod seccomp;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use seccomp::supervise;

use std::path::PathBuf;

/// What a process is about to do. Paths are absolute, and lead through no symbolic link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    File(FileAccess, PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    /// Signals this process, or the group that it leads.
    Signal(i32),
    /// Something whose effect on files we cannot follow, such as "mount a file system".
    Unknown(&'static str),
    /// Reads or runs this file, which need not exist.
    Read(PathBuf),
    /// Makes a socket, through which it may reach anything.
    Socket,
}

/// Which effects wait for our answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Supervision {
    Changes,
    /// Also [`Effect::Read`] and [`Effect::Socket`]. This slows the start of each process.
    ChangesAndInputs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileAccess {
    /// Creates the file if it is missing, and leaves an existing one alone.
    Create,
    Write,
    /// Changes its mode, owner, times, attributes or number of links.
    Metadata,
    RemoveFile,
    RemoveDirectory,
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub fn supervise<T: Send>(
    _supervision: Supervision,
    _work: impl FnOnce() -> T + Send,
    _allows: &mut dyn FnMut(Effect) -> bool,
) -> std::io::Result<T> {
    Err(std::io::Error::other("that needs Linux on x86-64 or AArch64"))
}
