//! The rustc that cargo will use.

use super::config::Config;
use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{env, fs, process::Command, thread};

static VERSIONS: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());

pub struct Compiler(PathBuf);

impl Compiler {
    pub fn of(config: &Config) -> Self {
        Self(config.tool("rustc").or_else(behind_rustup).unwrap_or_else(|| "rustc".into()))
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

    /// Asks for the version while `work` goes on, since rustc is slow to start.
    pub fn asking_version<T>(&self, work: impl FnOnce() -> T) -> T {
        thread::scope(|scope| {
            scope.spawn(|| self.version());
            work()
        })
    }
}

/// The program that rustup's proxy would start. Cargo takes the same short cut, by the same test.
fn behind_rustup() -> Option<PathBuf> {
    let paths = env::var_os("PATH")?;
    let size = |name: &str| {
        env::split_paths(&paths).find_map(|path| Some(fs::metadata(path.join(name)).ok()?.len()))
    };
    let toolchains = PathBuf::from(env::var_os("RUSTUP_HOME")?).join("toolchains");
    let rustc = toolchains.join(env::var_os("RUSTUP_TOOLCHAIN")?).join("bin/rustc");
    (size("rustc")? == size("rustup")? && rustc.exists()).then_some(rustc)
}
