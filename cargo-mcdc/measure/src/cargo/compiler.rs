//! The rustc that cargo will use.

use super::config::Config;
use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{process::Command, thread};

static VERSIONS: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());

pub struct Compiler(PathBuf);

impl Compiler {
    pub fn of(config: &Config) -> Self {
        Self(config.tool("rustc").unwrap_or_else(|| "rustc".into()))
    }

    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }

    /// As `rustc -vV` prints it.
    pub fn version(&self) -> Result<String> {
        let mut versions = VERSIONS.lock().unwrap_or_else(PoisonError::into_inner);
        if !versions.contains_key(&self.0) {
            let missing = || Exit::BadInput.because(format!("cannot run `{}`", self.0.display()));
            let output = self.command().arg("-vV").output().with_context(missing)?;
            versions.insert(self.0.clone(), String::from_utf8_lossy(&output.stdout).into_owned());
        }
        Ok(versions[&self.0].clone())
    }

    /// Asks for the version while `work` goes on: behind rustup, rustc is slow to start.
    pub fn asking_version<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.version());
            work()
        })
    }
}
