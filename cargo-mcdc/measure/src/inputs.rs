//! The user's files that a build read, as rustc and the build scripts reported them to cargo.

use super::artifacts::Artifacts;
use crate::cargo::{Workspace, dep_info};
use cargo_metadata::camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Artifact, BuildScript};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

/// By the manifest of their package.
pub type Inputs = BTreeMap<Utf8PathBuf, BTreeSet<PathBuf>>;

/// Of every package that comes from a path, in the workspace or not. What the build itself wrote
/// in `ours` is left out.
pub fn read_by(artifacts: &Artifacts, workspace: &Workspace, ours: &Path) -> Inputs {
    let (mut inputs, mut listings) = (Inputs::new(), HashMap::new());
    for artifact in artifacts.built.iter().filter(|one| one.package_id.repr.contains("path+file:"))
    {
        let files = inputs.entry(artifact.manifest_path.clone()).or_default();
        for path in dependency_files(artifact, &mut listings) {
            let text = fs::read_to_string(path).unwrap_or_default();
            files.extend(dep_info::files(&text).map(|file| workspace.root().join(file)));
        }
        if artifact.target.is_custom_build() {
            let package = artifact.manifest_path.with_file_name("");
            for script in artifacts.scripts.iter().filter(|it| it.package_id == artifact.package_id)
            {
                for path in watched_by(script, &package) {
                    add_tree(path, workspace.metadata.target_directory.as_std_path(), files);
                }
            }
        }
        files.retain(|file| !file.starts_with(ours));
    }
    inputs
}

/// Whether any source of the workspace has one of `words`.
pub fn speak_of(workspace: &Workspace, words: &[&str]) -> bool {
    let (metadata, mut files) = (&workspace.metadata, BTreeSet::new());
    for package in &metadata.packages {
        let directory = package.manifest_path.with_file_name("").into();
        add_tree(directory, metadata.target_directory.as_std_path(), &mut files);
        files.extend(package.targets.iter().map(|target| target.src_path.clone().into()));
    }
    let sources = files.iter().filter(|file| file.extension().is_some_and(|it| it == "rs"));
    sources.flat_map(fs::read_to_string).any(|text| words.iter().any(|word| text.contains(word)))
}

/// Cargo names some outputs by a link that has no hash, so these go by the crate's name alone.
fn dependency_files(
    artifact: &Artifact,
    listings: &mut HashMap<Utf8PathBuf, Vec<Utf8PathBuf>>,
) -> Vec<Utf8PathBuf> {
    let list = |directory: &Utf8PathBuf| {
        let directories = [directory.clone(), directory.join("deps")].into_iter();
        let entries = directories.filter_map(|it| it.read_dir_utf8().ok()).flatten().flatten();
        entries
            .map(|entry| entry.into_path())
            .filter(|path| path.extension() == Some("d"))
            .collect()
    };
    let Some(output) = artifact.filenames.first() else { return Vec::new() };
    let listing = listings.entry(output.with_file_name("")).or_insert_with_key(list);
    let name = artifact.target.name.replace('-', "_");
    let is_its =
        |path: &&Utf8PathBuf| path.file_stem().and_then(|it| it.split('-').next()) == Some(&name);
    listing.iter().filter(is_its).cloned().collect()
}

/// A script that names nothing to watch depends on its whole package.
fn watched_by(script: &BuildScript, package: &Utf8Path) -> Vec<PathBuf> {
    let output = fs::read(script.out_dir.with_file_name("output")).unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let orders = output.lines().filter_map(|line| line.trim().strip_prefix("cargo:"));
    let watches: Vec<&str> = orders
        .filter_map(|order| order.trim_start_matches(':').strip_prefix("rerun-if-"))
        .collect();
    if watches.is_empty() {
        return vec![package.into()];
    }
    let paths = watches.into_iter().filter_map(|watch| watch.strip_prefix("changed="));
    paths.map(|path| package.join(path).into()).collect()
}

/// Does not go into builds, other packages, hidden directories or links to directories.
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
