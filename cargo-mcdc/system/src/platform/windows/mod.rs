//! Windows. A job holds the processes that belong together, and a debugger confines them.
#![allow(unsafe_code)]

pub mod bounded;
#[cfg(target_arch = "x86_64")]
mod calls;
pub mod channel;
#[cfg(target_arch = "x86_64")]
mod debugger;
pub mod files;
pub mod guard;
mod handles;
mod job;
pub mod marker;
pub mod output;
mod process;
#[cfg(target_arch = "x86_64")]
mod stubs;
mod threads;
pub mod worker;

pub use process::Process;

use std::process::{Command, ExitStatus};
use std::{fs::File, io};
use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

pub const NULL_DEVICE: &str = r"\\.\NUL";
pub const TEMPORARY_VARIABLES: &[&str] = &["TMP", "TEMP", "SystemTemp"];
/// The limit is 32,767 characters, and quoting adds some.
pub const LONGEST_COMMAND: usize = 24_000;

/// Runs `command`, and exits as it does. Returns only if it cannot be started.
pub fn replace_process(command: &mut Command) -> io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

pub fn allow_huge_pages() {}

pub fn was_interrupted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT)
}

/// Windows cannot fork.
pub enum ForkServer {}

impl ForkServer {
    pub fn start(_command: Command) -> Option<Self> {
        None
    }

    pub fn run(&self, _: &File, _: impl FnOnce(&str) -> Option<String>) -> Option<ExitStatus> {
        match *self {}
    }
}
