//! Chooses the directory, inside cargo's target directory, that holds our files for one workspace.
//!
//! Several workspaces may share a target directory. The one that contains it gets `mcdc/`, or if
//! none does, the first to claim that. Each of the others gets a directory in `mcdc/workspaces/`.

use mcdc_source::sha256;
use mcdc_system::files;
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, iter};

const OTHERS: &str = "workspaces";
/// The file that names the workspace which has claimed `mcdc/`.
const OWNER: &str = "owner";
/// The file that lists the reports that we have written.
const REPORTS: &str = "reports.json";

pub struct ToolDirectory {
    /// The canonical root of the workspace.
    root: PathBuf,
    /// The target directory's `mcdc/`.
    top: PathBuf,
}

impl ToolDirectory {
    pub fn new(root: &Path, target: &Path) -> Self {
        let root = canonical(root).unwrap_or_else(|_| root.to_owned());
        Self { root, top: target.join("mcdc") }
    }

    pub fn path(&self) -> PathBuf {
        let apart = self.top.join(OTHERS).join(&sha256(self.name())[..16]);
        let has_top = match (self.enclosing_package(), fs::read(self.top.join(OWNER))) {
            (Some(package), _) => package == self.root,
            (None, Ok(owner)) => owner == self.name(),
            (None, Err(_)) => !apart.exists(),
        };
        if has_top { self.top.clone() } else { apart }
    }

    /// Keeps other workspaces out of [`Self::path`]. Call it before writing anything there.
    pub fn claim(&self) -> io::Result<()> {
        if self.enclosing_package().is_some() || self.path() != self.top {
            return Ok(());
        }
        fs::create_dir_all(&self.top)?;
        let mut draft =
            tempfile::Builder::new().make_in(&self.top, |it| fs::File::create_new(it))?;
        draft.write_all(self.name())?;
        match draft.persist_noclobber(self.top.join(OWNER)) {
            Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(failure.error)
            }
            _ => Ok(()),
        }
    }

    /// The canonical paths of the files and directories in the workspace that we have written
    /// reports to. No verdict on a mutant is taken to rest on them.
    pub fn reports(&self) -> BTreeSet<PathBuf> {
        let listed = fs::read(self.path().join(REPORTS)).unwrap_or_default();
        serde_json::from_slice(&listed).unwrap_or_default()
    }

    /// If the list cannot be written, a later run only reuses less.
    pub fn add_reports(&self, paths: impl Iterator<Item = PathBuf>) {
        let known = self.reports();
        let own = paths.flat_map(canonical).filter(|it| it.starts_with(&self.root));
        let all = &known | &own.collect();
        if all != known && self.path().exists() {
            let write = |out: &mut dyn Write| Ok(serde_json::to_writer(out, &all)?);
            let _ = files::replace(&self.path().join(REPORTS), write);
        }
    }

    /// What is in [`Self::path`], apart from the files of other workspaces.
    pub fn entries(&self) -> Vec<PathBuf> {
        files::children(&self.path()).filter(|entry| !entry.ends_with(OTHERS)).collect()
    }

    pub fn remove(&self) -> io::Result<()> {
        let path = self.path();
        for entry in self.entries() {
            // This follows no symbolic links, which matters since a mirror links into the user's tree.
            if entry.is_dir() { fs::remove_dir_all(entry) } else { fs::remove_file(entry) }?;
        }
        for directory in iter::once(path).chain([self.top.join(OTHERS), self.top.clone()]) {
            // It stays if another workspace has files in it.
            let _ = fs::remove_dir(directory);
        }
        Ok(())
    }

    fn name(&self) -> &[u8] {
        self.root.as_os_str().as_encoded_bytes()
    }

    fn enclosing_package(&self) -> Option<PathBuf> {
        let real = self.top.ancestors().find_map(|path| canonical(path).ok())?;
        real.ancestors().find(|path| path.join("Cargo.toml").exists()).map(Path::to_owned)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workspaces(scratch: &Path, target: &str) -> [ToolDirectory; 2] {
        ["one", "two"].map(|name| {
            fs::create_dir_all(scratch.join(name)).unwrap();
            fs::write(scratch.join(name).join("Cargo.toml"), "").unwrap();
            ToolDirectory::new(&scratch.join(name), &scratch.join(name).join(target))
        })
    }

    fn save(directory: &ToolDirectory, text: &str) {
        directory.claim().unwrap();
        fs::create_dir_all(directory.path()).unwrap();
        fs::write(directory.path().join("run"), text).unwrap();
    }

    fn saved(directory: &ToolDirectory) -> Option<String> {
        fs::read_to_string(directory.path().join("run")).ok()
    }

    #[test]
    fn a_workspace_keeps_the_top_of_its_own_target_directory() {
        let scratch = tempfile::tempdir().unwrap();
        let [one, two] = workspaces(scratch.path(), "../one/target");
        save(&two, "two");
        assert_eq!((one.path(), saved(&one)), (one.top.clone(), None));
    }

    #[test]
    fn workspaces_that_share_a_target_directory_keep_apart() {
        let scratch = tempfile::tempdir().unwrap();
        let [one, two] = workspaces(scratch.path(), "../builds");
        save(&one, "one");
        assert_eq!((one.path(), saved(&two)), (one.top.clone(), None));
        save(&two, "two");
        assert_eq!(saved(&one).unwrap(), "one");
        one.remove().unwrap();
        assert_eq!((saved(&one), saved(&two)), (None, Some("two".into())));
        two.remove().unwrap();
        assert!(!one.top.exists());
    }
}
