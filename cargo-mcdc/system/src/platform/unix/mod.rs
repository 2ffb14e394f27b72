//! Linux and macOS. They differ in how they show a process, and in how they confine one.

pub mod bounded;
pub mod channel;
pub mod files;
mod fork_server;
pub mod guard;
#[cfg(not(target_os = "macos"))]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
pub mod marker;
pub mod output;
pub mod worker;

#[cfg(not(target_os = "macos"))]
use linux as kernel;
#[cfg(target_os = "macos")]
use macos as kernel;

pub use fork_server::ForkServer;
pub use kernel::Process;

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

/// The file that discards what is written to it.
pub const NULL_DEVICE: &str = "/dev/null";
/// The variables that name the directory for temporary files.
pub const TEMPORARY_VARIABLES: &[&str] = &["TMPDIR"];
/// The arguments of a command may take so many bytes, with some to spare.
pub const LONGEST_COMMAND: usize = 100_000;

/// Becomes `command`. Returns only if that fails.
pub fn replace_process(command: &mut Command) -> io::Error {
    command.exec()
}

/// Turns huge pages back on. Our allocator turns them off, and rustc and the tests would inherit that.
pub fn allow_huge_pages() {
    // A kernel that refuses this has refused the allocator too.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(false);
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    status.signal() == Some(rustix::process::Signal::INT.as_raw())
}
