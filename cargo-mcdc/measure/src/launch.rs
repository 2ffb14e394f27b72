//! How cargo starts a test binary, recorded so that it can be started again in the same way.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const EXTENSION: &str = "launch";

#[derive(Clone, Serialize, Deserialize)]
pub struct Launch {
    /// What stands before the binary's path.
    runner: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    directory: PathBuf,
}

impl Launch {
    /// Called in place of `executable`, with the command that would have run it.
    pub(super) fn record(executable: &Path, command: &Command) -> Result<()> {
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
        let launch = Self { runner, variables, directory: env::current_dir()? };
        Ok(fs::write(executable.with_extension(EXTENSION), serde_json::to_vec(&launch)?)?)
    }

    /// Of an executable that was built for [`Runner::Recorder`](crate::Runner::Recorder). The
    /// record is removed, since variables may hold secrets.
    pub fn take(executable: &Path) -> Result<Self> {
        let path = executable.with_extension(EXTENSION);
        let bytes = fs::read(&path).context("cargo did not start the unit tests")?;
        fs::remove_file(path)?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    /// With only the variables that cargo set, and those that finding a program needs.
    pub fn without_inherited_variables(&self) -> Self {
        let mut bare = self.clone();
        bare.variables.retain(|(name, value)| {
            name.as_encoded_bytes().ends_with(b"PATH") || env::var_os(name).as_ref() != Some(value)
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
