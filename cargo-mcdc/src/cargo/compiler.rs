//! The rustc that cargo will use.

use anyhow::{Context, Result};
use std::{env, io, process::Command, sync::LazyLock, thread};

static VERSION: LazyLock<io::Result<String>> = LazyLock::new(|| {
    Ok(String::from_utf8_lossy(&command().arg("-vV").output()?.stdout).into_owned())
});

pub fn command() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

/// As `rustc -vV` prints it.
pub fn version() -> Result<String> {
    VERSION.as_ref().cloned().context("cannot run rustc")
}

/// Asks for the version while `work` goes on: behind rustup, rustc is slow to start.
pub fn asking_version<T>(work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        scope.spawn(|| LazyLock::force(&VERSION));
        work()
    })
}
