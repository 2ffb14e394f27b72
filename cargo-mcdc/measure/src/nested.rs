//! Has each cargo that a test starts build the workspace with probes, and gathers what those built.

use super::artifacts::Artifacts;
use super::freshness;
use super::trace::{self, Trace, TracedProcess};
use crate::cargo::config::{Config, path_setting};
use crate::cargo::{Workspace, dep_info};
use crate::instrument::{NestedSession, NestedUnit, Session, is_nested_wrapper, restore_outputs};
use anyhow::Result;
use cargo_metadata::{Artifact, Package, Target};
use mcdc_system::{files::children, paths::canonical, platform};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Has this program [`close_nested`] the run in the directory whose path follows.
pub const CLOSE_NESTED_FLAG: &str = "--mcdc-close-nested";
/// The variables that name our wrapper to a cargo.
const WRAPPERS: [&str; 2] = ["RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER"];

/// Dropping it removes the run's directory, and tidies the user's target directories.
pub struct NestedBuilds {
    shared: NestedSession,
    /// Of what was compiled, once [`Self::collect`] has been called.
    pub toolchains: BTreeSet<String>,
    pub profiles: BTreeSet<String>,
}

impl NestedBuilds {
    /// If all the run's builds are nested, `outer` is changed so that no mutant reaches an older program.
    pub fn open(
        workspace: &Workspace,
        outer: &mut Session,
        config: &Config,
        are_all: bool,
    ) -> Result<Self> {
        let (metadata, parent) = (&workspace.metadata, outer.directory.join("nested"));
        // A run that was killed may not have tidied up.
        children(&parent).for_each(|it| close_nested(&it));
        fs::create_dir_all(&parent)?;
        let directory =
            tempfile::Builder::new().prefix("run-").rand_bytes(12).tempdir_in(parent)?;
        if are_all {
            outer.control = directory.path().join("control");
        }
        let real = |path: &Path| canonical(path).unwrap_or_else(|_| path.into());
        let target = metadata.target_directory.as_std_path();
        let shared = NestedSession {
            session: Session {
                nested: Some(directory.keep()),
                transports: BTreeMap::new(),
                runs_each_test: false,
                gives_previews: false,
                ..outer.clone()
            },
            members: metadata.packages.iter().flat_map(directory_of).collect(),
            outer_wrapper: config.tool("rustc-wrapper").filter(|it| !is_nested_wrapper(it)),
            build_directory: real(
                metadata.build_directory.as_ref().map_or(target, |it| it.as_ref()),
            ),
            target_directory: real(target),
        };
        shared.save()?;
        trace::create(&shared.session)?;
        platform::run_after_kill(vec![CLOSE_NESTED_FLAG.into(), shared.directory().into()]);
        // trybuild's cargo takes our libraries for dependencies, and would find an ordinary build fresh.
        for package in &metadata.packages {
            freshness::forget_library(&package.name, &target.join("tests").join("trybuild"));
        }
        Ok(Self { shared, toolchains: BTreeSet::new(), profiles: BTreeSet::new() })
    }

    pub fn session(&self) -> &Session {
        &self.shared.session
    }

    /// Makes each cargo that descends from `command` use `wrapper`.
    pub fn hand_to(&self, command: &mut Command, wrapper: &Path) {
        self.shared.hand_to(command.envs(WRAPPERS.map(|name| (name, wrapper))));
    }

    /// The same for the tests that `cargo` runs, and not for `cargo` itself.
    pub fn hand_to_tests(&self, cargo: &mut Command, wrapper: &Path) {
        for name in WRAPPERS {
            // Cargo sets only the variables that it has not inherited.
            cargo
                .arg("--config")
                .arg(path_setting(&format!("env.{name}"), wrapper))
                .env_remove(name);
        }
        // An empty variable turns off the wrapper that a file names, and so does an empty setting.
        // That also turns off cargo's cache of rustc's answers, so it is not given without need.
        let is_turned_off = std::env::var_os(WRAPPERS[0]).is_some();
        let users = self.shared.outer_wrapper.as_deref().or(is_turned_off.then_some("".as_ref()));
        cargo.args(users.map(|it| format!("--config={}", path_setting("build.rustc-wrapper", it))));
        self.shared.hand_to(cargo);
    }

    /// Adds what was compiled to `artifacts`, as if our own cargo had reported it. Returns whether
    /// there was anything.
    pub fn collect(&mut self, workspace: &Workspace, artifacts: &mut Artifacts) -> Result<bool> {
        let units = self.shared.units()?;
        for (number, unit) in units.iter().enumerate() {
            let mut packages = workspace.metadata.packages.iter();
            let package = packages.find(|it| directory_of(it).as_ref() == Some(&unit.package));
            let is_it = |it: &&Target| canonical(&it.src_path).is_ok_and(|it| it == unit.root);
            let found = package.and_then(|it| Some((it, it.targets.iter().find(is_it)?)));
            // A test may have written an example of its own, which has no probes.
            let Some((package, target)) = found else { continue };
            let list = self.shared.directory().join(format!("{number}.d"));
            let lines = inputs(unit, package, target).map(|it| dep_info::escaped(&it) + ":\n");
            fs::write(&list, String::from_iter(lines))?;
            artifacts.add_nested(artifact(unit, package, target)?, list, unit.record.clone());
            self.toolchains.insert(unit.toolchain.clone());
            let profile = unit.profile_directory.as_ref().and_then(|it| it.file_name()?.to_str());
            self.profiles.extend(profile.map(|it| if it == "debug" { "dev" } else { it }.into()));
        }
        Ok(!units.is_empty())
    }

    /// Does at once what dropping does for the user's target directories.
    pub fn restore_outputs(&self) {
        restore_outputs(&self.shared);
    }

    /// A program outside our directory stands where an ordinary one did, so that anyone may run it
    /// meanwhile. It counts only if it has this run's marker.
    pub fn processes(&self, trace: &Trace) -> Result<Vec<TracedProcess>> {
        let mut all = trace.processes(self.session())?;
        all.retain(|it| it.executable.starts_with(&self.session().directory) || trace.started(it));
        Ok(all)
    }

    /// The compilers in which our procedural macros have expanded code from outside the workspace.
    pub fn expanders(&self) -> Result<Vec<TracedProcess>> {
        trace::read(&self.shared.macro_trace())
    }
}

impl Drop for NestedBuilds {
    fn drop(&mut self) {
        close(&self.shared);
    }
}

/// Tidies up after the run in `directory`, unless that has done so itself.
pub fn close_nested(directory: &Path) {
    // A killed run's guard and the next run may both be here, and one would remove what the other put back.
    let lock = File::create(directory.parent().unwrap_or(directory).with_extension("lock"));
    let Ok(_lock) = lock.and_then(|file| file.lock().map(|()| file)) else { return };
    NestedSession::load(directory).iter().for_each(close);
}

fn close(nested: &NestedSession) {
    restore_outputs(nested);
    // The next run tries again.
    let _ = fs::remove_dir_all(nested.directory());
}

fn directory_of(package: &Package) -> Option<PathBuf> {
    canonical(package.manifest_path.parent()?).ok()
}

/// What rustc read, and what cargo lists beside a program or a library. That list also has the files
/// of path dependencies and build scripts, which may have been compiled in an earlier run.
fn inputs(unit: &NestedUnit, package: &Package, target: &Target) -> impl Iterator<Item = PathBuf> {
    let name = target.name.replace('-', "_");
    let names = [format!("{}.d", target.name), format!("{name}.d"), format!("lib{name}.d")];
    let lists = unit.profile_directory.iter().flat_map(|it| names.iter().map(|name| it.join(name)));
    let lists = Vec::from_iter(lists.flat_map(fs::read_to_string));
    let scripts = package.targets.iter().filter(|it| it.is_custom_build());
    let mut files = unit.files.clone();
    files.extend(lists.iter().flat_map(|it| dep_info::prerequisites(it)).flat_map(canonical));
    files.extend(scripts.map(|it| it.src_path.clone().into()));
    let is_generated = |file: &Path| unit.profile_directory.iter().any(|it| file.starts_with(it));
    files.retain(|file| !is_generated(file));
    files.into_iter()
}

/// It names no program, so that none is taken for a test binary of our own cargo.
fn artifact(unit: &NestedUnit, package: &Package, target: &Target) -> Result<Artifact> {
    let profile = json!({ "opt_level": "", "debug_assertions": false, "overflow_checks": false, "test": false });
    Ok(serde_json::from_value(json!({
        "package_id": package.id, "manifest_path": package.manifest_path, "target": target,
        "profile": profile, "features": unit.features, "filenames": [], "fresh": false,
    }))?)
}
