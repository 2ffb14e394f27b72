//! `cargo mcdc clean`: removes our builds, the last run and any pending tests.

use super::verdict::print;
use crate::cargo::Workspace;
use crate::exit::Exit;
use crate::measure;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::{fs, io};

#[derive(clap::Args)]
pub struct Clean {
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

impl Clean {
    pub fn run(self) -> Result<Exit> {
        let directory = Workspace::find(self.manifest_path.as_deref())?.our_directory();
        // Wait for any run that is under way.
        let builds = fs::read_dir(&directory).into_iter().flatten().flatten();
        let _locks: Vec<_> = builds.map(|build| measure::lock(&build.path())).collect();
        // This does not follow links, of which the mirror has many into the user's tree.
        let done = match fs::remove_dir_all(&directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => "Nothing to remove in",
            other => other
                .map(|()| "Removed")
                .with_context(|| format!("cannot remove `{}`", directory.display()))?,
        };
        print(true, |out| writeln!(out, "{done} {}", directory.display()))?;
        Ok(Exit::Passed)
    }
}
