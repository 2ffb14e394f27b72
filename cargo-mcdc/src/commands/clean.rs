//! `cargo mcdc clean`: removes our builds, the last run and any pending tests.

use super::printing::print;
use anyhow::{Context, Result};
use mcdc_measure as measure;
use mcdc_measure::cargo::Workspace;
use mcdc_system::exit::Exit;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct CleanCommand {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

impl CleanCommand {
    pub fn run(self) -> Result<Exit> {
        let directory = Workspace::find(self.manifest_path.as_deref())?.directory();
        let (path, entries) = (directory.path(), directory.entries());
        // Wait for any run that is under way.
        let locks: Vec<_> = entries.iter().map(|build| measure::lock(build)).collect();
        let removed = directory.remove();
        // Windows may keep the name of a lock, and so its directory, until that is closed.
        drop(locks);
        let removed = removed.or_else(|_| directory.remove());
        removed.with_context(|| format!("cannot remove `{}`", path.display()))?;
        let done = if entries.is_empty() { "Nothing to remove in" } else { "Removed" };
        print(true, |out| writeln!(out, "{done} {}", path.display()))?;
        Ok(Exit::Passed)
    }
}
