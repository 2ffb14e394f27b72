//! What differs between operating systems, apart from the runtime and the generator's confinement.

mod bounded;
mod guard;
mod marker_limit;
mod output;
mod process;
mod stamp;
mod supervisor;

#[cfg(not(unix))]
compile_error!("cargo mcdc runs only on Unix-like systems; on Windows, use WSL");

pub use bounded::run_bounded;
pub use guard::{GUARD_FLAG, ProcessGuard, run_guard};
pub use marker_limit::{MarkerRange, RunMarker};
pub use output::ChildOutput;
pub use process::{Activity, Process};
pub use stamp::{FileStamp, link_stamp, stamp};
pub use std::os::unix::fs::symlink;
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};
pub use supervisor::{Effect, FileAccess, Supervision, supervise};

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// The file that discards what is written to it.
pub const NULL_DEVICE: &str = "/dev/null";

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

/// Whether we have the right to write the file, or to add to and remove from the directory.
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// The socket as a child's standard input.
pub fn as_input(socket: Stream) -> Stdio {
    OwnedFd::from(socket).into()
}

/// The path by which another process can open a file that has no name, on Linux.
pub fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

/// `status` is as `waitpid` gives it.
pub fn exit_status(status: i32) -> ExitStatus {
    ExitStatus::from_raw(status)
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    status.signal() == Some(rustix::process::Signal::INT.as_raw())
}

pub fn stdout_is_stderr() -> bool {
    let identity =
        |stream: &dyn AsFd| rustix::fs::fstat(stream).map(|file| (file.st_dev, file.st_ino));
    identity(&io::stdout()).is_ok_and(|stdout| Ok(stdout) == identity(&io::stderr()))
}
