//! Asks a test binary that has been loaded once to fork a process for each test.

use crate::cargo::libtest;
use crate::runners::TestBinary;
use mcdc_runtime::trace::{FORK_SERVER_VARIABLE, MAX_FORK_REQUEST, TEST_VARIABLE, variable};
use mcdc_system::platform::{Stream, as_input, exit_status, path_of};
use std::fs::File;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::process::{Child, ExitStatus, Stdio};

pub struct ForkServer {
    process: Child,
    socket: Stream,
}

impl ForkServer {
    /// A binary that cannot serve finds no test with an empty name, and ends.
    pub fn start(binary: &TestBinary, arguments: &[String]) -> Option<Self> {
        let is_possible = cfg!(target_os = "linux") && binary.is_started_directly();
        let (socket, theirs) = is_possible.then(Stream::pair)?.ok()?;
        let mut command = binary.command();
        command.args(libtest::only("", arguments));
        command.env(variable(FORK_SERVER_VARIABLE), "1").env_remove(variable(TEST_VARIABLE));
        command.stdin(as_input(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        Some(Self { process: command.spawn().ok()?, socket })
    }

    /// `None` if the server cannot, and the test needs a start of its own.
    pub fn run(&self, test: &str, output: &File) -> Option<ExitStatus> {
        let request = format!("{}\0{}={test}\0", path_of(output), variable(TEST_VARIABLE));
        let (mut socket, mut status) = (&self.socket, [0; 4]);
        (request.len() <= MAX_FORK_REQUEST).then(|| socket.write_all(request.as_bytes()))?.ok()?;
        socket.read_exact(&mut status).ok()?;
        Some(exit_status(i32::from_ne_bytes(status)))
    }
}

impl Drop for ForkServer {
    fn drop(&mut self) {
        // Either fails only if the server has ended already.
        let _ = (self.socket.shutdown(Shutdown::Both), self.process.wait());
    }
}
