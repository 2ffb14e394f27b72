//! Makes cargo run test binaries through us, and tells us which runner of the user's it chose.
//!
//! Each `runner` setting of the user's is overridden by one that starts this program with a number.
//! Cargo so chooses among them by its own rules, and the number says which runner to call.

use crate::cargo::config::{Config, RunnerKey};
use crate::device::RELAY_FLAG;
use crate::doctests;
use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::Platform;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, process::Command};
use toml::Value;

pub const RUNNER_FLAG: &str = "--mcdc-runner";
const VARIABLE: &str = "__MCDC_RUNNERS";

/// What our runner does with a test binary.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunnerTask {
    #[default]
    RunWhole,
    RunEachTest,
    RecordLaunch,
}

#[derive(Default, Serialize, Deserialize)]
struct ReplacedRunners {
    /// The user's runners, by number. The last is empty, for the tests that have no runner.
    runners: Vec<Vec<String>>,
    variables: BTreeMap<String, String>,
    task: RunnerTask,
    inbox: Option<PathBuf>,
    starts: Option<PathBuf>,
    doctests: Option<PathBuf>,
}

/// Sets our runners on `cargo`, which start the program `ourselves`. With an `inbox`, each
/// test binary runs behind a relay. With `starts`, its start is sent to that socket, and the program
/// of a doctest is kept in the directory `doctests`.
pub fn replace(
    config: &Config,
    cargo: &mut Command,
    ourselves: &Path,
    task: RunnerTask,
    [inbox, starts, doctests]: [Option<&Path>; 3],
) -> Result<()> {
    let mut runners: Vec<_> =
        config.runners().into_iter().map(|it| (it.location, it.words)).collect();
    runners.push((fallback_cfg(runners.iter().map(|(location, _)| location)), Vec::new()));
    let [inbox, starts, doctests] = [inbox, starts, doctests].map(|it| it.map(Path::to_owned));
    let mut replaced =
        ReplacedRunners { task, inbox, starts, doctests, ..ReplacedRunners::default() };
    for (number, (location, words)) in runners.into_iter().enumerate() {
        let ours = [ourselves.display().to_string(), RUNNER_FLAG.into(), number.to_string()];
        let mut as_string =
            || anyhow::Ok(format!("{} {RUNNER_FLAG} {number}", without_spaces(ourselves, cargo)?));
        replaced.runners.push(words);
        match location {
            RunnerKey::Table { keys, is_list } => {
                let keys: Vec<_> =
                    keys.into_iter().map(|key| Value::from(key).to_string()).collect();
                // Cargo refuses to override a string with a list, or a list with a string.
                let value = if is_list { Value::from(ours.to_vec()) } else { as_string()?.into() };
                cargo.arg(format!("--config=target.{}.runner={value}", keys.join(".")));
            }
            RunnerKey::Variable(name) => {
                let value = as_string()?;
                cargo.env(&name, value);
                replaced.variables.insert(name.clone(), env::var(name)?);
            }
        }
    }
    cargo.env(VARIABLE, serde_json::to_string(&replaced)?);
    Ok(())
}

/// Cargo splits a string at its spaces. If the path of `program` has any, `PATH` must find it.
fn without_spaces(program: &Path, cargo: &mut Command) -> Result<String> {
    let path = program.display().to_string();
    if !path.contains(char::is_whitespace) {
        return Ok(path);
    }
    let searched = env::var_os("PATH").unwrap_or_default();
    let searched = env::split_paths(&searched).chain([program.with_file_name("")]);
    cargo.env("PATH", env::join_paths(searched)?);
    Ok(program.file_name().unwrap_or_default().display().to_string())
}

/// The `cfg` that holds where none of the user's does. A triple overrides it anyway.
fn fallback_cfg<'a>(locations: impl Iterator<Item = &'a RunnerKey>) -> RunnerKey {
    let predicate = |location: &RunnerKey| match location {
        RunnerKey::Table { keys, .. } => match keys.first()?.parse().ok()? {
            Platform::Cfg(predicate) => Some(predicate.to_string()),
            Platform::Name(_) => None,
        },
        RunnerKey::Variable(_) => None,
    };
    let predicates: Vec<String> = locations.filter_map(predicate).collect();
    RunnerKey::Table {
        keys: vec![format!("cfg(not(any({})))", predicates.join(", "))],
        is_list: true,
    }
}

/// A test binary, with the runner that cargo would have given it without us.
pub struct TestBinary<'a> {
    pub path: &'a Path,
    pub task: RunnerTask,
    pub starts: Option<PathBuf>,
    pub doctests: Option<PathBuf>,
    /// The relay's command, if any. The user's runner follows it, and then the binary's path.
    relay: Vec<OsString>,
    runner: Vec<OsString>,
    variables: BTreeMap<String, String>,
}

impl<'a> TestBinary<'a> {
    /// `number` is what follows [`RUNNER_FLAG`].
    pub fn new(number: usize, path: &'a Path) -> Result<Self> {
        let ReplacedRunners { runners, variables, task, inbox, starts, doctests } =
            serde_json::from_str(&env::var(VARIABLE)?)?;
        let users = runners.into_iter().nth(number).context("there is no such runner")?;
        let relay = match inbox {
            Some(inbox) => vec![env::current_exe()?, RELAY_FLAG.into(), inbox, path.into()],
            None => Vec::new(),
        };
        let relay = relay.into_iter().map(OsString::from).collect();
        let runner = users.into_iter().map(OsString::from).collect();
        Ok(Self { path, task, starts, doctests, relay, runner, variables })
    }

    pub fn has_relay(&self) -> bool {
        !self.relay.is_empty()
    }

    pub fn is_started_directly(&self) -> bool {
        self.relay.is_empty() && self.runner.is_empty()
    }

    pub fn command(&self) -> Command {
        self.behind(&self.relay)
    }

    /// The command for starting the binary again after the run, when the inbox is gone.
    pub fn without_relay(&self) -> Command {
        self.behind(&[])
    }

    fn behind(&self, relay: &[OsString]) -> Command {
        let mut words = relay.iter().chain(&self.runner).map(Path::new).chain([self.path]);
        let mut command = Command::new(words.next().unwrap_or(self.path));
        command.args(words).envs(&self.variables).env_remove(VARIABLE);
        if self.runner.is_empty() {
            doctests::keep_apart(&mut command, self.path);
        }
        command
    }
}
