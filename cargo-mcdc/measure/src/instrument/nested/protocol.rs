//! What `cargo mcdc` and the wrapper of nested builds tell each other.

use crate::cargo::dep_info;
use crate::instrument::session::Session;
use anyhow::{Context, Result};
use mcdc_system::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The name of the link through which a nested cargo starts us.
pub const NESTED_WRAPPER: &str = "mcdc-nested-wrapper";
/// Holds the path of the run's directory.
const VARIABLE: &str = "__MCDC_NESTED";
const SESSION: &str = "nested.json";
const UNIT: &str = "unit";

/// Whether `program` is that link, of this run or of one that has started us.
pub fn is_nested_wrapper(program: &Path) -> bool {
    program.file_stem().is_some_and(|it| it == NESTED_WRAPPER)
}

#[derive(Serialize, Deserialize)]
pub struct NestedSession {
    pub session: Session,
    /// The canonical directories of the workspace's packages.
    pub members: BTreeSet<PathBuf>,
    /// The user's own `RUSTC_WRAPPER`, which ours takes the place of and then calls.
    pub outer_wrapper: Option<PathBuf>,
    /// Where an ordinary build of the workspace compiles, and where it puts its programs.
    pub build_directory: PathBuf,
    pub target_directory: PathBuf,
}

/// One compilation of one of the workspace's targets.
#[derive(Serialize, Deserialize)]
pub struct NestedUnit {
    /// The canonical directory of its package, and the canonical path of its root.
    pub package: PathBuf,
    pub root: PathBuf,
    pub features: Vec<String>,
    /// As `rustc --version` prints it.
    pub toolchain: String,
    /// Such as `target/debug`. `None` if cargo's layout is unknown to us.
    pub profile_directory: Option<PathBuf>,
    /// What rustc read.
    pub files: Vec<PathBuf>,
    /// A copy of its [`CrateRecord`](crate::instrument::CrateRecord). An example has none.
    pub record: Option<PathBuf>,
}

impl NestedSession {
    pub fn directory(&self) -> &Path {
        self.session.run_directory()
    }

    /// Where a procedural macro reports while it expands code from outside the workspace.
    pub fn macro_trace(&self) -> PathBuf {
        self.directory().join("macro-trace")
    }

    pub fn save(&self) -> Result<()> {
        fs::write(self.macro_trace(), "")?;
        Ok(fs::write(self.directory().join(SESSION), serde_json::to_vec(self)?)?)
    }

    pub fn load(directory: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(directory.join(SESSION)).ok()?).ok()
    }

    pub fn hand_to(&self, command: &mut Command) {
        command.env(VARIABLE, self.directory());
    }

    /// `None` if the run has ended, or if some process has not passed the variable on.
    pub(super) fn receive() -> Option<Self> {
        Self::load(env::var_os(VARIABLE)?.as_ref())
    }

    /// Makes cargo compile a crate again in any other run, and outside our runs.
    pub(super) fn tie_to_run(&self, dependency_file: &str) -> String {
        let value = self.directory().to_string_lossy().replace('\\', r"\\");
        dep_info::with_variable(dependency_file, VARIABLE, &value)
    }

    /// A new file in the run's directory.
    pub(super) fn new_file(&self) -> Result<PathBuf> {
        Ok(tempfile::NamedTempFile::new_in(self.directory())?.into_temp_path().keep()?)
    }

    pub(super) fn add(&self, unit: &NestedUnit) -> Result<()> {
        Ok(files::write(&self.new_file()?.with_extension(UNIT), serde_json::to_vec(unit)?)?)
    }

    /// Sorted, so that the order in which cargo compiled them changes no run.
    pub fn units(&self) -> Result<Vec<NestedUnit>> {
        let paths = fs::read_dir(self.directory())?.flatten().map(|entry| entry.path());
        let read = |path: PathBuf| anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
        let units = paths.filter(|path| path.extension().is_some_and(|it| it == UNIT)).map(read);
        let mut units: Vec<NestedUnit> =
            units.collect::<Result<_>>().context("cannot read what a nested build compiled")?;
        units.sort_by_cached_key(|it| {
            (it.root.clone(), it.features.clone(), it.profile_directory.clone(), it.files.len())
        });
        Ok(units)
    }
}
