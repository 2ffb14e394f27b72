//! The mirror: a tree that looks like the file system, except that some files have other text.
//!
//! Those files and the directories above them are real, and every other entry is a link to the
//! original. rustc runs in the mirror's copy of its working directory, so `file!()`, `#[path]`,
//! `include!` and cargo's own freshness checks see the paths that they always see.

use mcdc_system::paths::canonical;
use mcdc_system::platform::symlink;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Removed when dropped.
pub struct Mirror(PathBuf);

impl Mirror {
    /// `texts` is keyed by canonical paths. `routes` are other absolute paths that must lead to the
    /// same files in the mirror as they do outside it.
    pub fn build(
        root: PathBuf,
        texts: &BTreeMap<PathBuf, String>,
        routes: &[PathBuf],
    ) -> io::Result<Self> {
        let mirror = Self(root);
        // One may be left from a build that was killed.
        mirror.remove();
        let spelled: BTreeSet<&Path> =
            routes.iter().chain(texts.keys()).flat_map(|path| path.ancestors()).collect();
        let resolved: Vec<PathBuf> =
            spelled.into_iter().filter_map(|path| canonical(path).ok()).collect();
        let directories: BTreeSet<&Path> = resolved
            .iter()
            .flat_map(|path| path.ancestors())
            .filter(|path| path.is_dir())
            .collect();
        let is_ours = |path: &Path| directories.contains(path) || texts.contains_key(path);

        for directory in &directories {
            fs::create_dir_all(mirror.of(directory))?;
            // A directory above the workspace may be one that we can pass through but not list.
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                let path = entry.path();
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let target = is_link
                    .then(|| canonical(&path).ok())
                    .flatten()
                    .filter(|target| is_ours(target));
                if !is_ours(&path) {
                    symlink(
                        target.map_or_else(|| path.clone(), |target| mirror.of(&target)),
                        mirror.of(&path),
                    )?;
                }
            }
        }
        texts.iter().try_for_each(|(path, text)| fs::write(mirror.of(path), text))?;
        Ok(mirror)
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    /// Where an absolute path is in the mirror.
    pub fn of(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The canonical path of the user's file that rustc means by `path`.
    pub fn original(&self, working_directory: &Path, path: &Path) -> Option<PathBuf> {
        let outside = path
            .strip_prefix(&self.0)
            .map_or_else(|_| working_directory.join(path), |rest| Path::new("/").join(rest));
        canonical(outside).ok()
    }

    fn remove(&self) {
        // This follows no links. Whatever is left makes the next `build` fail with its own error.
        let _ = fs::remove_dir_all(&self.0);
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.remove();
    }
}
