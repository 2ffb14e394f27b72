//! What `cargo mcdc` tells the wrapper.

use super::elision::Elision;
use super::overlay::Overlay;
use crate::cargo::RustcVersion;
use anyhow::{Context, Result};
use mcdc_decisions::Infallible;
use mcdc_run::{MutantSet, Transport};
use mcdc_source::source_hash;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const VARIABLE: &str = "__MCDC_SESSION";
/// We remove this variable for our cargo, which sets it again for build scripts.
pub const WRAPPER_VARIABLE: &str = "RUSTC_WORKSPACE_WRAPPER";
/// Every instrumented crate is made to depend on this, so cargo rebuilds it when the session differs.
pub(super) const FINGERPRINT_VARIABLE: &str = "__MCDC_FINGERPRINT";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WrapperOptions {
    pub only_marked: bool,
    pub statements: bool,
    pub strict: bool,
    pub enter: Vec<String>,
    pub ignore: Vec<String>,
    /// Whether a cargo that a test starts is to build with probes too.
    pub nested_builds: bool,
    /// Whether to add the generator's taps, which show it the operands of comparisons. Probes may
    /// then unwind.
    pub taps: bool,
    /// The mutants to build in, each behind a switch.
    pub mutants: MutantSet,
    /// Modules to add to the crate's unit tests, in the mirror alone. They get no probes.
    pub appendices: Vec<Appendix>,
    /// Changes to the crate's unit tests, in the mirror alone.
    pub overlay: Overlay,
    /// Whether the crate's own lints may refuse the appendices.
    pub lints_appendices: bool,
    /// Keep the text of each crate's unit tests after every macro, for [`expansion_of`](super::expansion_of).
    pub expands: bool,
    pub elision: Option<Elision>,
    /// Whether the unit tests are unlikely to be built with these flags again, so that an incremental
    /// cache would be written in vain.
    pub is_one_off: bool,
    /// Whether rustc's messages name every item by its whole path.
    pub full_paths: bool,
    /// Libraries that each test binary is to call, for `validate`.
    pub validation_libraries: Vec<ValidationLibrary>,
    /// For every crate of the workspace that is instrumented, and for its integration tests.
    pub rustc_arguments: Vec<String>,
    pub infallible: Infallible,
}

/// A library of validation cases, with a function `run`. It is compiled with probes, and with the
/// flags of the test that calls it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ValidationLibrary {
    pub name: String,
    pub root: PathBuf,
    /// Whether it is measured as under `--strict`, which includes statements.
    pub strict: bool,
}

/// A module to add inside one of the user's. It has its own file, so that none of their lines move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Appendix {
    /// The parent's file, and the path to the parent within that.
    pub file: String,
    pub inline: Vec<String>,
    pub name: String,
    pub text: String,
}

impl Appendix {
    pub(super) const STEM: &str = "mcdc-appendix-";

    /// The name of the file of the module that has this index in its list.
    pub fn file_name(number: usize) -> String {
        format!("{}{number}.rs", Self::STEM)
    }
}

/// The settings that every run of the wrapper in one build shares. Paths are canonical.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub options: WrapperOptions,
    pub workspace_root: PathBuf,
    /// Holds the build, the runtime and the trace.
    pub directory: PathBuf,
    /// For a nested build: the directory of this run, which holds its runtime and its trace.
    pub nested: Option<PathBuf>,
    /// The start of the path of each file that the probes read, such as the one that names a mutant.
    pub control: PathBuf,
    /// The roots of the libraries and binaries. Tests, examples and build scripts get no probes.
    pub product_roots: BTreeSet<PathBuf>,
    /// The names of the workspace's libraries, as crates.
    pub members: BTreeSet<String>,
    pub toolchain: RustcVersion,
    /// By the name of the target. Any other target has its default transport.
    pub transports: BTreeMap<String, Transport>,
    /// Whether each test will have a process of its own. A build without this is only slower then.
    pub runs_each_test: bool,
    /// Whether the wrapper announces each crate's decisions before it compiles them.
    pub gives_previews: bool,
    /// Whether a test on a device sends a vector that an earlier test has sent.
    pub resends_for_each_test: bool,
    /// Whether a probe may ask `std` for the name of its thread.
    pub names_threads: bool,
    /// Whether a crate fails for the lints that it denies.
    pub enforces_lints: bool,
    /// Whether the build's debug information will be read for its types.
    pub needs_types: bool,
    /// Whether a backtrace may be read for the lines of other crates.
    pub needs_all_lines: bool,
    /// Identifies this build of `cargo mcdc`, so that another build shares none of its caches.
    pub tool: String,
    /// The user's own workspace wrapper, which ours takes the place of and then calls.
    pub inner_wrapper: Option<PathBuf>,
}

impl Session {
    pub fn run_directory(&self) -> &Path {
        self.nested.as_ref().unwrap_or(&self.directory)
    }

    /// Holds what the wrapper has had rustc make, such as the runtime.
    pub fn cache(&self) -> PathBuf {
        self.run_directory().join("toolchain")
    }

    pub fn trace(&self) -> PathBuf {
        self.run_directory().join("trace")
    }

    pub fn empty_trace(&self) -> Result<()> {
        let path = self.trace();
        fs::write(&path, "").with_context(|| format!("cannot write `{}`", path.display()))
    }

    /// Empties and returns the directory that holds the doctests' programs while mutants are tried.
    pub fn empty_doctests(&self) -> Result<PathBuf> {
        let path = self.directory.join("doctests");
        let _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(path)
    }

    /// Cargo's target directory.
    pub fn target(&self) -> PathBuf {
        self.directory.join("target")
    }

    /// The runtime removes this file if it loses a record.
    pub fn intact(&self) -> PathBuf {
        self.run_directory().join("trace-is-intact")
    }

    /// Makes `cargo` pass this session on to the wrapper.
    pub fn hand_to(&self, cargo: &mut Command) -> Result<()> {
        let (path, text) = (self.directory.join("session.json"), serde_json::to_string(self)?);
        fs::write(&path, &text).with_context(|| format!("cannot write `{}`", path.display()))?;
        // The fingerprint omits the list of targets, so that adding one rebuilds no other, and
        // what only saves time.
        let stable = Self {
            product_roots: BTreeSet::new(),
            members: BTreeSet::new(),
            runs_each_test: false,
            gives_previews: false,
            ..self.clone()
        };
        cargo
            .env(VARIABLE, path)
            .env(FINGERPRINT_VARIABLE, source_hash(&serde_json::to_string(&stable)?));
        Ok(())
    }

    /// Whether this process descends from a cargo that we started.
    pub fn is_open() -> bool {
        env::var_os(VARIABLE).is_some()
    }

    pub(super) fn receive() -> Result<Self> {
        let path = env::var(VARIABLE)?;
        let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        read().with_context(|| format!("cannot read `{path}`"))
    }
}
