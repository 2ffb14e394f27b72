//! Talks to a program that has been loaded once, and forks a process for each request.

use std::fs::File;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::{net::UnixStream, process::ExitStatusExt};
use std::process::{self, Child, Command, ExitStatus, Stdio};

pub struct ForkServer {
    process: Child,
    socket: UnixStream,
}

impl ForkServer {
    /// `None` on a system that has no fork servers.
    pub fn start(mut command: Command) -> Option<Self> {
        let (socket, theirs) = cfg!(target_os = "linux").then(UnixStream::pair)?.ok()?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        Some(Self { process: command.spawn().ok()?, socket })
    }

    /// Sends what `request` makes of a path that leads to `output`, and waits for the child's status.
    pub fn run(
        &self,
        output: &File,
        request: impl FnOnce(&str) -> Option<String>,
    ) -> Option<ExitStatus> {
        let request = request(&format!("/proc/{}/fd/{}", process::id(), output.as_raw_fd()))?;
        let (mut socket, mut status) = (&self.socket, [0; 4]);
        socket.write_all(request.as_bytes()).and_then(|()| socket.read_exact(&mut status)).ok()?;
        Some(ExitStatus::from_raw(i32::from_ne_bytes(status)))
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        // Either fails only if the server has ended already.
        let _ = (self.socket.shutdown(Shutdown::Both), self.process.wait());
    }
}
