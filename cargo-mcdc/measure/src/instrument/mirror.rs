//! The mirror: a tree that looks like the file system, except that some files have other text.
//!
//! Where there are symbolic links, those files and the directories above them are real, and every
//! other entry is a link to the original. rustc runs in the mirror's copy of its working directory.
//!
//! Elsewhere the mirror has copies of only the files that rustc reads. rustc then stays in its own
//! directory, where a linker or a macro may look for others, and is given the mirror's crate root.
//!
//! Either way, `file!()`, `#[path]`, `include!` and cargo's freshness checks see their usual paths.

use super::invocation::{Invocation, Lints};
use crate::cargo::dep_info;
use mcdc_system::{paths::canonical, platform::SYMLINK};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};

/// The extension of a file beside the mirror that lists what rustc read, when we last asked it.
const LIST: &str = "mirrored";

/// Removed when dropped.
pub struct Mirror {
    root: PathBuf,
    /// What `root` stands for: `/`, or the crate root's drive.
    top: PathBuf,
    /// rustc's own working directory.
    directory: PathBuf,
}

impl Mirror {
    /// `texts` is keyed by canonical paths. `routes` are other absolute paths that must lead to the
    /// same files in the mirror as they do outside it.
    pub fn build(
        root: PathBuf,
        invocation: &Invocation,
        texts: &BTreeMap<PathBuf, String>,
        routes: &[PathBuf],
    ) -> io::Result<Self> {
        let directory = env::current_dir()?;
        let source = directory.join(invocation.source());
        let top = source.ancestors().last().unwrap_or(&source).to_owned();
        let mirror = Self { root, top, directory };
        // One may be left from a build that was killed.
        mirror.remove();
        let spelled = routes.iter().chain(texts.keys());
        match SYMLINK {
            Some(symlink) => mirror.link(spelled.chain([&mirror.directory]), texts, symlink)?,
            None => mirror.copy(spelled.chain([&source]).chain(&mirror.listed()), texts)?,
        }
        Ok(mirror)
    }

    fn link<'a>(
        &self,
        routes: impl Iterator<Item = &'a PathBuf>,
        texts: &BTreeMap<PathBuf, String>,
        symlink: fn(PathBuf, PathBuf) -> io::Result<()>,
    ) -> io::Result<()> {
        let spelled = BTreeSet::from_iter(routes.flat_map(|path| path.ancestors()));
        let resolved = Vec::from_iter(spelled.into_iter().flat_map(canonical));
        let above = resolved.iter().flat_map(|path| path.ancestors());
        let directories = BTreeSet::from_iter(above.filter(|path| path.is_dir()));
        let is_ours = |path: &Path| directories.contains(path) || texts.contains_key(path);

        for directory in &directories {
            fs::create_dir_all(self.of(directory))?;
            // A directory above the workspace may be one that we can pass through but not list.
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                let path = entry.path();
                let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
                let target = is_link.then(|| canonical(&path).ok()).flatten();
                let target = target.filter(|it| is_ours(it)).map(|it| self.of(&it));
                if !is_ours(&path) {
                    symlink(target.unwrap_or_else(|| path.clone()), self.of(&path))?;
                }
            }
        }
        texts.iter().try_for_each(|(path, text)| fs::write(self.of(path), text))
    }

    fn copy<'a>(
        &self,
        files: impl Iterator<Item = &'a PathBuf>,
        texts: &BTreeMap<PathBuf, String>,
    ) -> io::Result<()> {
        // Windows takes `..` out of a path before it looks at the disk.
        let files = BTreeSet::from_iter(files.flat_map(path::absolute));
        for file in files.iter().filter(|it| it.starts_with(&self.top) && it.is_file()) {
            let copy = self.of(file);
            fs::create_dir_all(copy.with_file_name(""))?;
            match texts.get(&canonical(file)?) {
                Some(text) => fs::write(copy, text)?,
                None => fs::write(copy, fs::read(file)?)?,
            }
        }
        Ok(())
    }

    fn listed(&self) -> Vec<PathBuf> {
        let list = fs::read(self.root.with_extension(LIST)).unwrap_or_default();
        serde_json::from_slice(&list).unwrap_or_default()
    }

    /// Whether rustc needs a file that is not here, and that the next mirror at this place will have.
    /// Asking takes a run of rustc, so it is done once for a crate.
    pub fn lacks_a_file(&self, invocation: &Invocation) -> io::Result<bool> {
        static ASKED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        let mut asked = ASKED.lock().unwrap_or_else(PoisonError::into_inner);
        if SYMLINK.is_some() || !asked.insert(self.root.clone()) {
            return Ok(false);
        }
        let scratch = tempfile::tempdir_in(invocation.out_directory())?;
        let listing = invocation.with_lints(Lints::Off).emitting("dep-info", scratch.path());
        listing.command(&listing.arguments)?.output()?;
        let text = fs::read_to_string(listing.output("d")).unwrap_or_default();
        // rustc reads a file that is named by an absolute path where it is.
        let is_by_root = |file: &PathBuf| file.is_relative() == invocation.source().is_relative();
        let files = dep_info::files(&text).filter(is_by_root);
        let files = Vec::from_iter(files.flat_map(path::absolute));
        fs::write(self.root.with_extension(LIST), serde_json::to_vec(&files)?)?;
        Ok(files.iter().any(|file| !self.of(file).exists()))
    }

    /// rustc, set to read from the mirror. That is remapped, so that no output contains its path.
    pub fn rustc(&self, given: &Invocation) -> io::Result<Command> {
        let (source, mut arguments) = (given.source(), given.arguments.clone());
        let runs_inside = SYMLINK.is_some();
        // The start of each path that rustc will have in the mirror, and what stood there.
        let (ours, theirs) = match runs_inside || source.is_absolute() {
            true => (self.root.clone(), &*self.top),
            false => (self.of(&self.directory), Path::new("")),
        };
        if let Some((index, rest)) = given.source_index().zip(source.strip_prefix(theirs).ok()) {
            arguments[index] = ours.join(rest).display().to_string();
        }
        let users = given.values("--remap-path-prefix").filter_map(|it| it.rsplit_once('='));
        let users = users.map(|(from, to)| (Path::new(from), Path::new(to)));
        for (from, to) in [(theirs, theirs)].into_iter().chain(users) {
            let is_alike = from.is_absolute() == theirs.is_absolute();
            if let Some(rest) = from.strip_prefix(theirs).ok().filter(|_| is_alike) {
                let from = ours.join(rest);
                arguments.push(format!("--remap-path-prefix={}={}", from.display(), to.display()));
            }
        }
        let mut rustc = given.command(&arguments)?;
        if runs_inside {
            rustc.current_dir(self.of(&self.directory));
        }
        Ok(rustc)
    }

    /// A dependency file's text, with the user's files in place of the mirror's.
    pub fn restore_paths(&self, text: &str) -> String {
        text.replace(&dep_info::escaped(&self.root.join("")), &dep_info::escaped(&self.top))
    }

    /// The canonical path of the user's file that rustc means by `path`.
    pub fn original(&self, path: &Path) -> Option<PathBuf> {
        let inside = path.strip_prefix(&self.root);
        canonical(inside.map_or_else(|_| self.directory.join(path), |rest| self.top.join(rest)))
            .ok()
    }

    /// Where an absolute path is in the mirror.
    fn of(&self, path: &Path) -> PathBuf {
        let is_top = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
        self.root.components().chain(path.components().skip_while(is_top)).collect()
    }

    fn remove(&self) {
        // This follows no links. Whatever is left makes the next `build` fail with its own error.
        let _ = fs::remove_dir_all(&self.root);
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.remove();
    }
}
