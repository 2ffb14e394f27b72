//! Caches what the wrapper gets from the user's rustc, such as the runtime, across crates and runs.

use super::session::Session;
use anyhow::{Context, Result, ensure};
use mcdc_source::source_hash;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The directory for `key`, filled by `make` unless some process has already done that.
pub fn cached(
    session: &Session,
    key: &str,
    make: impl FnOnce(&Path, &str) -> Result<()>,
) -> Result<PathBuf> {
    let (Session { tool, toolchain, options, .. }, directory) = (session, session.run_directory());
    let variant = (options.taps, options.mutants, options.strict);
    let key = &source_hash(&format!("{tool} {toolchain:?} {directory:?} {variant:?} {key}"))[..16];
    let home = session.cache().join(key);
    let done = home.join("done");
    if !done.exists() {
        fs::create_dir_all(&home)?;
        let lock = File::create(home.join("lock"))?;
        lock.lock()?;
        if !done.exists() {
            make(&home, key)?;
            File::create(done)?;
        }
    }
    Ok(home)
}

pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run rustc")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(output.stdout)
}
