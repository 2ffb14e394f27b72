//! Makes cargo rebuild a package whose file was replaced by one with an older time.
//!
//! Cargo takes such a file to be unchanged (<https://github.com/rust-lang/cargo/issues/6529>), and
//! the run would then measure code that is no longer there.

use super::inputs::InputsByPackage;
use anyhow::{Context, Result};
use mcdc_system::files::{self, children};
use mcdc_system::platform::{self, FileStamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

#[derive(Default, Serialize, Deserialize)]
struct StoredStamps {
    /// When the last run ended, if it did. Cargo itself notices a file that was modified later.
    ended: Option<SystemTime>,
    /// Each file that any build has read, by manifest, with its stamp at that time if that is known.
    packages: BTreeMap<String, BTreeMap<String, Option<FileStamp>>>,
}

pub struct Freshness {
    record: StoredStamps,
    path: PathBuf,
    started: SystemTime,
}

impl Freshness {
    /// Call this before a build in `target`. The stamps are stored at `path`.
    pub fn check(path: PathBuf, target: &Path) -> Result<Self> {
        let started = SystemTime::now();
        let bytes = fs::read(&path).unwrap_or_default();
        let mut record: StoredStamps = serde_json::from_slice(&bytes).unwrap_or_default();
        let ended = record.ended.take();
        let is_unnoticed = |(file, known): (&String, &Option<FileStamp>)| {
            platform::stamp(file.as_ref()).is_some_and(|stamp| {
                Some(stamp) != *known && ended.is_none_or(|ended| stamp.modified() <= ended)
            })
        };
        for (manifest, files) in &record.packages {
            if files.iter().any(is_unnoticed) {
                forget_builds(manifest.as_ref(), target)
                    .with_context(|| format!("cannot discard the build of `{manifest}`"))?;
            }
        }
        let freshness = Self { record, path, started };
        freshness.save()?;
        Ok(freshness)
    }

    /// Call this after the build, even one that failed.
    pub fn record(mut self, inputs: InputsByPackage) -> Result<()> {
        self.record.ended = Some(SystemTime::now());
        for (manifest, files) in inputs {
            let files = files.iter().map(|file| (file.to_string_lossy().into_owned(), None));
            self.record.packages.entry(manifest.into()).or_default().extend(files);
        }
        for (file, stamp) in self.record.packages.values_mut().flatten() {
            // A file that was restored during the run may have been read before or after, so it
            // gets no stamp.
            *stamp = platform::stamp(file.as_ref()).filter(|stamp| {
                stamp.replaced() <= self.started || stamp.modified() >= self.started
            });
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        files::write(&self.path, serde_json::to_vec(&self.record)?)
            .with_context(|| format!("cannot write `{}`", self.path.display()))
    }
}

/// Removes a package's fingerprints for every profile and platform, where `cargo clean` does only
/// one. If none are found where we expect them, the whole target directory is removed.
fn forget_builds(manifest: &Path, target: &Path) -> io::Result<()> {
    let table: Option<toml::Table> =
        fs::read_to_string(manifest).ok().and_then(|it| it.parse().ok());
    let package = table.as_ref().and_then(|table| table.get("package")?.get("name")?.as_str());
    let fingerprints = fingerprints(package, target);
    if fingerprints.is_empty() && target.exists() {
        return fs::remove_dir_all(target);
    }
    let mut own = fingerprints.into_iter().filter(|(is_its, _)| *is_its);
    own.try_for_each(|(_, path)| fs::remove_dir_all(path))
}

/// Makes cargo compile the package's library in `target` again, if it can.
pub fn forget_library(package: &str, target: &Path) {
    let own = fingerprints(Some(package), target).into_iter().filter(|(is_its, _)| *is_its);
    let files = own.flat_map(|(_, path)| fs::read_dir(path)).flatten().flatten();
    for file in files.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"lib-")) {
        let _ = fs::remove_file(file.path());
    }
}

/// Each directory of fingerprints in `target`, and whether it is one of `package`.
fn fingerprints(package: Option<&str>, target: &Path) -> Vec<(bool, PathBuf)> {
    let profiles = children(target).flat_map(|it| children(&it).chain([it]));
    // Cargo 1.100 has moved the fingerprints, and one directory may hold both layouts.
    let mut fingerprints = Vec::new();
    for profile in profiles {
        for path in children(&profile.join(".fingerprint")) {
            let name = path.file_name().and_then(|name| name.to_str()?.rsplit_once('-'));
            fingerprints.push((name.is_some_and(|(name, _hash)| Some(name) == package), path));
        }
        for directory in children(&profile.join("build")) {
            let is_its = package.is_some_and(|package| directory.ends_with(package));
            let paths = children(&directory).map(|unit| unit.join("fingerprint"));
            fingerprints.extend(paths.filter(|path| path.exists()).map(|path| (is_its, path)));
        }
    }
    fingerprints
}
