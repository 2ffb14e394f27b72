//! A child whose standard input is a socket, through which it also answers.

use std::fmt;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::Duration;

/// Ctrl-C does not reach it. Dropping it ends it.
pub struct Worker {
    child: Child,
    socket: UnixStream,
}

/// The signal that ended a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crash(i32);

impl Crash {
    pub const ABORT: Self = Self(libc::SIGABRT);

    pub fn is_forbidden_call(self) -> bool {
        self.0 == libc::SIGSYS
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "signal {}", self.0)
    }
}

impl Worker {
    pub fn start(mut command: Command) -> io::Result<Self> {
        // macOS marks a socket as close-on-exec only after it has made it. A worker that started in
        // between would hold this one's end open, and its crash would be taken for a hang.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = cfg!(target_os = "macos").then(|| STARTING.lock());
        let (socket, theirs) = UnixStream::pair()?;
        Ok(Self { child: command.stdin(OwnedFd::from(theirs)).process_group(0).spawn()?, socket })
    }

    /// From now on a read that has waited so long fails with `WouldBlock`.
    pub fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(timeout))
    }

    /// Gives its exit code, unless it crashed. If it has closed the socket it is already exiting,
    /// and so keeps its own status.
    pub fn end(&mut self) -> io::Result<Result<i32, Crash>> {
        self.child.kill()?;
        let status = self.child.wait()?;
        let code = status.code().unwrap_or_default();
        // A runner that is a script passes a signal on as a code.
        let signal = status.signal().or((code > 128).then(|| code - 128));
        Ok(signal.map(Crash).map_or(Ok(code), Err))
    }
}

impl Read for Worker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.read(buffer)
    }
}

impl Write for Worker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // This fails only if the process is gone already.
        let _ = self.end();
    }
}
