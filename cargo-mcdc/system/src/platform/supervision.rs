//! What a supervisor learns of the processes that it watches, on any system.
//!
//! It guards against accidents: code that sets out to escape can race our answer.

use std::path::{Path, PathBuf};

/// Allows or refuses each effect of a child and its descendants.
pub struct Supervisor<'a> {
    pub supervision: Supervision,
    /// Files and trees that `allows` would always let them write, for a system that cannot ask.
    pub own_files: &'a [&'a Path],
    /// A call that is not allowed fails.
    pub allows: &'a mut dyn FnMut(Effect) -> bool,
}

/// What a process is about to do. Paths are absolute, and lead through no symbolic link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    File(FileAccess, PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    /// Signals or ends this process, or the group that it leads.
    Signal(u32),
    /// Something whose effect on files we cannot follow, such as "mount a file system".
    Unknown(&'static str),
    /// Reads or runs this file, which need not exist.
    Read(PathBuf),
    /// Makes a socket or opens a named pipe, through which it may reach anything.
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

/// What a thread is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// It waits with no time limit for another thread or process, or it has ended.
    Blocked,
    /// It waits for another thread, but not for ever.
    TimedWait,
    Other,
}
