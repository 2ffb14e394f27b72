//! Every call that differs between operating systems, apart from those of the runtime.
//!
//! `unix` and `windows` each define the names that are listed here.

mod stamp;
mod supervision;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;

pub use os::bounded::run_bounded;
pub use os::channel::{Listener, connect};
pub use os::files::{
    SYMLINK, is_writable, link_program, link_stamp, short_path, stamp, stdout_is_stderr,
};
pub(crate) use os::files::{inherit_access, rename_over};
pub use os::guard::{ProcessGuard, run_after_kill};
pub use os::marker::{Marker, RunMarker};
pub use os::output::ChildOutput;
pub use os::worker::{Crash, Worker};
pub use os::{ForkServer, Process, allow_huge_pages, replace_process, was_interrupted};
pub use os::{LONGEST_COMMAND, NULL_DEVICE, TEMPORARY_VARIABLES};
pub use stamp::FileStamp;
pub use supervision::{Activity, Effect, FileAccess, Supervision, Supervisor};

use crate::paths::canonical;
use std::process::Command;
use std::{env, fs, io};

/// Starts this program as [`run_helper`].
pub const HELPER_FLAG: &str = "--mcdc-helper";

/// The `main` of the processes that this module starts. `arguments` follow [`HELPER_FLAG`].
pub fn run_helper(arguments: &[String]) -> io::Result<()> {
    match arguments {
        [task, file] if task == "create" => fs::write(file, ""),
        #[cfg(unix)]
        [task, numbers @ ..] if task == "guard" => os::guard::run(numbers),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

/// Fails unless a [`Supervisor`] on this machine is told of a write, and can prevent it.
pub fn check_supervision(marker: &Marker) -> io::Result<()> {
    let directory = tempfile::tempdir()?;
    let (file, mut was_told) = (canonical(&directory)?.join("forbidden"), false);
    let mut writer = Command::new(env::current_exe()?);
    writer.args([HELPER_FLAG, "create"]).arg(&file).envs(env::vars_os());
    let allows = &mut |effect| {
        let is_the_write = match effect {
            Effect::File(_, path) => path == file,
            other => matches!(other, Effect::Unknown(_)),
        };
        was_told |= is_the_write;
        !is_the_write
    };
    let supervisor = Supervisor { supervision: Supervision::Changes, own_files: &[], allows };
    run_bounded(writer, None, marker, Some(supervisor), &mut || false)?;
    match was_told && !file.exists() {
        true => Ok(()),
        false => Err(io::Error::other("a write that we forbade was not stopped")),
    }
}
