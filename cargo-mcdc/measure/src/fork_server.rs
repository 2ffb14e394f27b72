//! Asks a test binary that has been loaded once to fork a process for each test.

use crate::cargo::libtest;
use crate::runners::TestBinary;
use mcdc_runtime::trace::{FORK_SERVER_VARIABLE, MAX_FORK_REQUEST, TEST_VARIABLE, variable};
use mcdc_system::platform;
use std::{fs::File, process::ExitStatus};

pub struct ForkServer(platform::ForkServer);

impl ForkServer {
    /// A binary that cannot serve finds no test with an empty name, and ends.
    pub fn start(binary: &TestBinary, arguments: &[String]) -> Option<Self> {
        let mut command = binary.is_started_directly().then(|| binary.command())?;
        command.args(libtest::only("", arguments));
        command.env(variable(FORK_SERVER_VARIABLE), "1").env_remove(variable(TEST_VARIABLE));
        platform::ForkServer::start(command).map(Self)
    }

    /// `None` if the server cannot, and the test needs a start of its own.
    pub fn run(&self, test: &str, output: &File) -> Option<ExitStatus> {
        self.0.run(output, |path| {
            let request = format!("{path}\0{}={test}\0", variable(TEST_VARIABLE));
            Some(request).filter(|it| it.len() <= MAX_FORK_REQUEST)
        })
    }
}
