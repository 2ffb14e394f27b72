//! Lists and hashes the user's files that a build read, as rustc and the build scripts reported them.

use super::artifacts::Artifacts;
use crate::cargo::{Workspace, config::Config, dep_info};
use crate::instrument::Session;
use cargo_metadata::camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Artifact, BuildScript};
use mcdc_source::{has_word, sha256};
use mcdc_system::git;
use mcdc_system::paths::canonical;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const MANIFESTS: [&str; 2] = ["Cargo.lock", "Cargo.toml"];
const SETTINGS: [&str; 4] =
    [".config/nextest.toml", "mcdc.toml", "rust-toolchain", "rust-toolchain.toml"];

/// Files, keyed by the manifest of their package.
pub type InputsByPackage = BTreeMap<Utf8PathBuf, BTreeSet<PathBuf>>;

/// The inputs of every path package, in the workspace or not. What the build itself wrote in `ours`
/// is left out.
pub fn read_by(artifacts: &Artifacts, workspace: &Workspace, ours: &Path) -> InputsByPackage {
    gather(artifacts, workspace, ours, &|package| vec![package.into()])
}

/// The hash of each input, manifest and settings file, keyed by its canonical path.
#[derive(Default)]
pub struct HashedInputs {
    pub files: BTreeMap<PathBuf, String>,
    /// As in [`mcdc_run::Provenance::incidental_inputs`].
    pub incidental: BTreeSet<PathBuf>,
}

impl HashedInputs {
    /// If a build script names nothing to watch, its whole package is an input. Only the files that
    /// git tracks are then hashed, since a report may have been written there.
    pub fn now(
        artifacts: &Artifacts,
        workspace: &Workspace,
        config: &Config,
        session: &Session,
    ) -> Self {
        let tracked = |package: &Utf8Path| match git::line(package.as_ref(), &["ls-files", "-z"]) {
            Ok(names) if !names.is_empty() => {
                names.split_terminator('\0').map(|name| package.join(name).into()).collect()
            }
            _ => vec![package.into()],
        };
        let root = &session.workspace_root;
        let files = |of_package: &dyn Fn(&Utf8Path) -> Vec<PathBuf>| {
            let read = gather(artifacts, workspace, &session.directory, of_package).into_iter();
            let read =
                read.flat_map(|(manifest, files)| files.into_iter().chain([manifest.into()]));
            let all = read.chain(MANIFESTS.map(|name| root.join(name)));
            // A script may watch git's own files for the commit. They differ from clone to clone.
            let is_of_git = |file: &PathBuf| file.iter().any(|part| part == ".git");
            BTreeSet::from_iter(all.flat_map(canonical).filter(|it| !is_of_git(it)))
        };
        let (mut needed, mut all) = (files(&|_| Vec::new()), files(&tracked));
        let documents = needed.iter().flat_map(|source| named_for_doctests(source));
        needed.extend(Vec::from_iter(documents.filter(|file| file.starts_with(root))));
        all.extend(needed.iter().cloned());
        let settings = SETTINGS.map(|it| root.join(it)).into_iter().chain(config.files().cloned());
        all.extend(settings.flat_map(canonical).filter(|file| file.starts_with(root)));
        let incidental = &all - &needed;
        let hashed = |file: PathBuf| fs::read(&file).ok().map(|bytes| (file, sha256(&bytes)));
        Self { files: all.into_iter().filter_map(hashed).collect(), incidental }
    }
}

/// Every file that a source which mentions `doctest` names. Only rustdoc reads the file in
/// `#[cfg(doctest)] #[doc = include_str!("../README.md")]`, and it writes no dependency file.
fn named_for_doctests(source: &Path) -> Vec<PathBuf> {
    let is_rust = source.extension().is_some_and(|it| it == "rs");
    let text = is_rust.then(|| fs::read_to_string(source).ok()).flatten();
    let text = text.filter(|it| has_word(it, "doctest")).unwrap_or_default();
    let named = text.split('"').flat_map(|name| canonical(source.with_file_name(name)));
    named.filter(|file| file.is_file()).collect()
}

/// `of_package` gives what a script depends on if it watches its whole package, as by default.
fn gather(
    artifacts: &Artifacts,
    workspace: &Workspace,
    ours: &Path,
    of_package: &dyn Fn(&Utf8Path) -> Vec<PathBuf>,
) -> InputsByPackage {
    let mut inputs = InputsByPackage::new();
    for artifact in artifacts.built.iter().filter(|one| one.package_id.repr.contains("path+file:"))
    {
        let files = inputs.entry(artifact.manifest_path.clone()).or_default();
        let announced = artifacts.dependency_files.get(&artifact.target.src_path).cloned();
        for path in announced.unwrap_or_else(|| dependency_files_beside(artifact)) {
            let text = fs::read_to_string(path).unwrap_or_default();
            files.extend(dep_info::files(&text).map(|file| workspace.root().join(file)));
        }
        if artifact.target.is_custom_build() {
            let package = artifact.manifest_path.with_file_name("");
            for script in artifacts.scripts.iter().filter(|it| it.package_id == artifact.package_id)
            {
                let watched = watched_by(script, &package).unwrap_or(vec![package.clone().into()]);
                let paths = |path| if path == package { of_package(&package) } else { vec![path] };
                for path in watched.into_iter().flat_map(paths) {
                    add_tree(path, workspace.metadata.target_directory.as_std_path(), files);
                }
            }
        }
        files.retain(|file| !file.starts_with(ours));
    }
    inputs
}

/// Whether any source of the workspace has one of `words`.
pub fn sources_mention(workspace: &Workspace, words: &[&str]) -> bool {
    let (metadata, mut files) = (&workspace.metadata, BTreeSet::new());
    for package in &metadata.packages {
        let directory = package.manifest_path.with_file_name("").into();
        add_tree(directory, metadata.target_directory.as_std_path(), &mut files);
        files.extend(package.targets.iter().map(|target| target.src_path.clone().into()));
    }
    let sources = files.iter().filter(|file| file.extension().is_some_and(|it| it == "rs"));
    sources.flat_map(fs::read_to_string).any(|text| words.iter().any(|word| text.contains(word)))
}

/// Finds the dependency files of a package outside the workspace, which the wrapper does not see.
/// If the artifact's name has no hash, all with the crate's name are taken, which may be too many.
pub fn dependency_files_beside(artifact: &Artifact) -> BTreeSet<PathBuf> {
    let Some(output) = artifact.filenames.first() else { return BTreeSet::new() };
    let stem = output.file_stem().unwrap_or_default();
    let own = output.with_file_name(format!("{}.d", stem.strip_prefix("lib").unwrap_or(stem)));
    if stem.contains('-') && own.exists() {
        return [own.into()].into();
    }
    let directories = [output.with_file_name(""), output.with_file_name("deps")].into_iter();
    let entries = directories.filter_map(|it| it.read_dir_utf8().ok()).flatten().flatten();
    let name = artifact.target.name.replace('-', "_");
    let is_its = |path: &Utf8PathBuf| {
        path.extension() == Some("d")
            && path.file_stem().and_then(|it| it.split('-').next()) == Some(&name)
    };
    entries.map(|entry| entry.into_path()).filter(is_its).map(PathBuf::from).collect()
}

/// The paths in a script's `rerun-if-changed` lines. `None` if it has no `rerun-if-` line.
fn watched_by(script: &BuildScript, package: &Utf8Path) -> Option<Vec<PathBuf>> {
    // Cargo 1.100 has moved the script's output.
    let candidates = ["output", "run/stdout"].map(|name| script.out_dir.with_file_name(name));
    let output = candidates.iter().find_map(|path| fs::read(path).ok())?;
    let output = String::from_utf8_lossy(&output);
    let orders = output.lines().filter_map(|line| line.trim().strip_prefix("cargo:"));
    let watches: Vec<&str> = orders
        .filter_map(|order| order.trim_start_matches(':').strip_prefix("rerun-if-"))
        .collect();
    let paths = watches.iter().filter_map(|watch| watch.strip_prefix("changed="));
    (!watches.is_empty()).then(|| paths.map(|path| package.join(path).into()).collect())
}

/// Adds every file under `path`, except in builds, other packages, and hidden or linked directories.
fn add_tree(path: PathBuf, target: &Path, files: &mut BTreeSet<PathBuf>) {
    let Ok(entries) = fs::read_dir(&path) else { return files.extend([path]) };
    for entry in entries.flatten() {
        let path = entry.path();
        let is_left_out = || {
            path == target
                || path.is_symlink()
                || entry.file_name().as_encoded_bytes().starts_with(b".")
                || ["Cargo.toml", "CACHEDIR.TAG"].iter().any(|sign| path.join(sign).exists())
        };
        if !(path.is_dir() && is_left_out()) {
            add_tree(path, target, files);
        }
    }
}
