//! How cargo starts a test binary, recorded so that it can be started again in the same way.
//!
//! The record holds the whole environment, which may hold secrets. So it is never put in a file:
//! our runner sends it through a socket or a named pipe.

use crate::cargo::libtest;
use anyhow::{Context, Result};
use mcdc_system::paths::canonical;
use mcdc_system::platform::{Listener, connect};
use mcdc_system::threads::or_resume_panic;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::{self, JoinHandle};
use std::{env, fs};

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    /// The runner and its arguments, which come before the binary's path.
    runner: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    directory: PathBuf,
}

impl Launch {
    fn of(command: &Command) -> Result<Self> {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let mut runner: Vec<_> = words.map(OsString::from).collect();
        runner.pop();
        let mut variables: BTreeMap<_, _> = env::vars_os().collect();
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => variables.insert(name.into(), value.into()),
                None => variables.remove(name),
            };
        }
        let variables = variables.into_iter().collect();
        Ok(Self { runner, variables, directory: env::current_dir()? })
    }

    /// The launch of `executable`, in a build for [`Runner::Recorder`](crate::Runner::Recorder).
    pub fn find(starts: &[RecordedStart], executable: &Path) -> Result<Self> {
        let executable = canonical(executable)?;
        let is_its =
            |it: &&RecordedStart| canonical(&it.executable).is_ok_and(|it| it == executable);
        let started = starts.iter().find(is_its).context("cargo did not start the unit tests")?;
        Ok(started.launch.clone())
    }

    /// With only the variables that cargo set, and those that finding and loading a program need.
    pub fn without_inherited_variables(&self) -> Self {
        let mut bare = self.clone();
        bare.variables.retain(|(name, value)| {
            let in_capitals = name.to_string_lossy().to_uppercase();
            in_capitals.ends_with("PATH")
                || in_capitals == "SYSTEMROOT"
                || env::var_os(name).as_ref() != Some(value)
        });
        bare
    }

    pub fn command(&self, executable: &Path) -> Command {
        let mut words = self.runner.iter().map(Path::new).chain([executable]);
        let mut command = Command::new(words.next().unwrap_or(executable));
        command.args(words).env_clear().envs(self.variables.clone()).current_dir(&self.directory);
        command
    }
}

/// One start of a test binary.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedStart {
    pub executable: PathBuf,
    pub arguments: Vec<String>,
    /// Whether it passes by failing, as the program of a `should_panic` doctest does.
    pub(super) should_fail: bool,
    launch: Launch,
}

impl RecordedStart {
    /// Called in place of `executable`, with the command that would have run it.
    pub(super) fn of(executable: &Path, command: &Command, arguments: &[String]) -> Result<Self> {
        let (executable, launch) = (std::path::absolute(executable)?, Launch::of(command)?);
        Ok(Self { executable, arguments: arguments.to_vec(), should_fail: false, launch })
    }

    /// The start of a whole command line, which is no test binary.
    pub(super) fn of_command(command: &Command) -> Result<Self> {
        Ok(Self {
            executable: command.get_program().into(),
            arguments: command.get_args().map(|it| it.to_string_lossy().into_owned()).collect(),
            should_fail: false,
            launch: Launch { runner: Vec::new(), ..Launch::of(command)? },
        })
    }

    /// `address` is that of a [`StartListener`].
    pub(super) fn send(&self, address: &Path) -> Result<()> {
        Ok(connect(address)?.write_all(&serde_json::to_vec(self)?)?)
    }

    /// The same start of a copy of the binary, which is made under `directory`.
    pub(super) fn of_copy(mut self, directory: &Path) -> Result<Self> {
        let name = self.executable.file_name().unwrap_or_default();
        let copy = tempfile::tempdir_in(directory)?.keep().join(name);
        fs::hard_link(&self.executable, &copy)
            .or_else(|_| fs::copy(&self.executable, &copy).map(drop))?;
        // A program of merged doctests starts itself by the path in a variable.
        let values = self.launch.variables.iter_mut().map(|(_, value)| value);
        values.filter(|it| **it == *self.executable).for_each(|it| *it = copy.clone().into());
        Ok(Self { executable: copy, ..self })
    }

    /// The environment, sorted by name.
    pub(super) fn variables(&self) -> &[(OsString, OsString)] {
        &self.launch.variables
    }

    /// The working directory, and the runner with its arguments.
    pub(super) fn surroundings(&self) -> (&Path, &[OsString]) {
        (&self.launch.directory, &self.launch.runner)
    }

    /// The command that starts the binary again, without its arguments.
    pub(super) fn command(&self) -> Command {
        self.launch.command(&self.executable)
    }

    /// How many tests may run at once, if the user has said.
    pub(super) fn threads(&self) -> Option<usize> {
        let variable =
            self.launch.variables.iter().find(|(name, _)| name == libtest::THREADS_VARIABLE);
        libtest::threads(&self.arguments, variable.and_then(|(_, value)| value.to_str()))
    }
}

/// Gathers what our runners send while cargo runs.
pub(super) struct StartListener {
    address: PathBuf,
    thread: JoinHandle<io::Result<Vec<RecordedStart>>>,
}

impl StartListener {
    pub fn open() -> Result<Self> {
        let listener = Listener::open()?;
        let address = listener.address().to_owned();
        let thread = thread::spawn(move || {
            let mut starts = Vec::new();
            loop {
                let message = io::read_to_string(listener.accept()?)?;
                if message.is_empty() {
                    return Ok(starts);
                }
                starts.push(serde_json::from_str(&message)?);
            }
        });
        Ok(Self { address, thread })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn close(self) -> Result<Vec<RecordedStart>> {
        // An empty message ends the thread, after all that were sent before it.
        let starts =
            connect(&self.address).map(drop).and_then(|()| or_resume_panic(self.thread.join()));
        starts.context("cannot learn how cargo started the tests")
    }
}
