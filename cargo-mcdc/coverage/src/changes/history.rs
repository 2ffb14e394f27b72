//! Reads the workspace's files from git, as they were at a revision.
//!
//! It asks only for stored objects, which git's configuration and attributes do not affect.

use crate::Coverage;
use anyhow::{Context, Result, ensure};
use mcdc_source::{normalise, relative_name};
use mcdc_system::exit::{Exit, ExitError};
use mcdc_system::git;
use mcdc_system::paths::canonical;
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, str};
use tempfile::TempDir;

/// The merge base of HEAD and the revision that `--since` names.
#[derive(Debug)]
pub struct History {
    pub(super) revision: String,
    /// The real path of the workspace.
    root: PathBuf,
    top: PathBuf,
    base: String,
}

/// The texts of files, by their names in the workspace.
#[derive(Default)]
pub struct FileVersions {
    /// What the measured sources were, and the Rust files that have gone.
    pub sources: BTreeMap<String, String>,
    /// What the other files were, and what they are.
    pub then: BTreeMap<String, String>,
    pub now: BTreeMap<String, String>,
}

/// As much of the earlier workspace as cargo needs to plan a build.
pub struct Skeleton {
    pub root: PathBuf,
    _directory: TempDir,
}

/// The files of one commit of the repository, or of a submodule.
struct GitTree {
    top: PathBuf,
    commit: String,
    /// The id of each object, by absolute path.
    blobs: BTreeMap<PathBuf, String>,
}

impl History {
    pub fn since(revision: &str, root: &Path) -> Result<Self> {
        let refusal = |why: &str| Exit::BadInput.because(format!("`--since {revision}` {why}"));
        let top = git::line(root, &["rev-parse", "--show-toplevel"])
            .context(refusal("needs git, and a git repository"))?;
        let top = canonical(top)?;
        // In two steps, since a suffix would become a part of a search such as `:/text`.
        let resolve =
            |name: &str| git::line(&top, &["rev-parse", "--verify", "--end-of-options", name]);
        let commit = resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}")));
        let commit = commit.map_err(|_| {
            refusal("names no commit\nhelp: in a shallow clone, fetch that revision first")
        })?;
        let base = git::line(&top, &["merge-base", &commit, "HEAD"]).map_err(|_| {
            refusal(
                "shares no history with HEAD\n\
                 help: in a shallow clone, fetch back to where they part, as with `git fetch --unshallow`",
            )
        })?;
        Ok(Self { revision: revision.into(), root: canonical(root)?, top, base })
    }

    /// Reads the measured sources and the `others`. If a source is new, each Rust file that has
    /// gone is read too, as it may have been renamed.
    pub(super) fn versions(&self, coverage: &Coverage, others: &[String]) -> Result<FileVersions> {
        let sources = BTreeMap::from_iter(coverage.sources.keys().map(|it| (self.real(it), it)));
        let others = BTreeMap::from_iter(others.iter().map(|it| (self.real(it), it)));
        let trees = self.trees(coverage)?;
        let is_rust = |path: &Path| path.extension().is_some_and(|extension| extension == "rs");
        let is_new = |file: &PathBuf| trees.iter().all(|tree| !tree.blobs.contains_key(file));
        let has_new = sources.keys().any(|file| is_rust(file) && is_new(file));
        let mut versions = FileVersions::default();
        for (path, text) in self.read(&trees, |path| {
            sources.contains_key(path)
                || others.contains_key(path)
                || (has_new && is_rust(path) && !path.exists())
        })? {
            match (sources.get(&path), others.get(&path)) {
                (Some(&name), _) => versions.sources.insert(name.clone(), text),
                (_, Some(&name)) => versions.then.insert(name.clone(), text),
                _ => versions.sources.insert(relative_name(&path, &self.root), text),
            };
        }
        let present =
            others.iter().filter_map(|(path, &name)| Some((name.clone(), on_disk(path)?)));
        versions.now.extend(present);
        Ok(versions)
    }

    /// The skeleton has the manifests, the lock file, and an empty file for each source.
    pub(super) fn skeleton_if_manifests_differ(
        &self,
        coverage: &Coverage,
    ) -> Result<Option<Skeleton>> {
        let trees = self.trees(coverage)?;
        let is_for_cargo =
            |path: &Path| path.ends_with("Cargo.toml") || path.ends_with("Cargo.lock");
        let mut texts = self.read(&trees, is_for_cargo)?;
        let read = coverage.provenance.iter().flat_map(|run| run.inputs.keys());
        let read = read.map(|file| self.root.join(file)).filter(|it| it.starts_with(&self.top));
        let mut manifests =
            read.chain(texts.keys().cloned()).filter(|it| it.ends_with("Cargo.toml"));
        if manifests.all(|path| texts.get(&path) == on_disk(&path).as_ref()) {
            return Ok(None);
        }
        // With the present versions of the dependencies, cargo has nothing to fetch.
        let lock = self.root.join("Cargo.lock");
        texts.extend(on_disk(&lock).map(|text| (lock, text)));
        let all = trees.iter().flat_map(|tree| tree.blobs.keys());
        let sources = all.filter(|path| path.extension().is_some_and(|it| it == "rs"));
        texts.extend(sources.map(|path| (path.clone(), String::new())));

        let directory = tempfile::tempdir()?;
        let within = |path: &Path| directory.path().join(relative_name(path, &self.top));
        for (path, text) in texts {
            fs::create_dir_all(within(&path).with_file_name(""))?;
            fs::write(within(&path), text)?;
        }
        Ok(Some(Skeleton { root: within(&self.root), _directory: directory }))
    }

    /// Resolves symbolic links, since git stores a link as the name of its target.
    fn real(&self, name: &str) -> PathBuf {
        canonical(self.root.join(name)).unwrap_or_else(|_| self.root.join(name))
    }

    /// The trees of the repository and its submodules. A submodule without measured sources may
    /// lack its commit.
    fn trees(&self, coverage: &Coverage) -> Result<Vec<GitTree>> {
        let (mut pending, mut trees) = (vec![(self.top.clone(), self.base.clone())], Vec::new());
        while let Some((top, commit)) = pending.pop() {
            let query = ["ls-tree", "-r", "-z", "--full-tree", &commit];
            let listing = git::output(&top, &query, Stdio::null());
            let mut tree = GitTree { top, commit, blobs: BTreeMap::new() };
            let Ok(listing) = listing else {
                let is_needed =
                    coverage.sources.keys().any(|it| self.real(it).starts_with(&tree.top));
                ensure!(!is_needed, self.missing(&tree));
                continue;
            };
            let listing = String::from_utf8_lossy(&listing);
            for (about, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
                let (path, object) =
                    (tree.top.join(name), about.rsplit(' ').next().unwrap_or_default());
                if !about.contains("commit") {
                    tree.blobs.insert(path, object.into());
                } else if path.join(".git").exists() {
                    pending.push((path, object.into()));
                }
            }
            trees.push(tree);
        }
        Ok(trees)
    }

    /// The texts of the wanted files, by absolute path.
    fn read(
        &self,
        trees: &[GitTree],
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<BTreeMap<PathBuf, String>> {
        let mut texts = BTreeMap::new();
        for tree in trees {
            let blobs = Vec::from_iter(tree.blobs.iter().filter(|(path, _)| is_wanted(path)));
            let mut request = tempfile::tempfile()?;
            request.write_all(
                String::from_iter(blobs.iter().map(|(_, id)| format!("{id}\n"))).as_bytes(),
            )?;
            request.rewind()?;
            let batch = git::output(&tree.top, &["cat-file", "--batch"], request.into());
            let batch = batch.map_err(|_| self.missing(tree))?;
            let mut rest = &batch[..];
            for (path, _) in blobs {
                let content = next_object(&mut rest).ok_or_else(|| self.missing(tree))?;
                texts.insert(path.clone(), normalise(&String::from_utf8_lossy(content)));
            }
        }
        Ok(texts)
    }

    fn missing(&self, GitTree { top, commit, .. }: &GitTree) -> ExitError {
        Exit::BadInput.because(format!(
            "`--since {}` needs the files of commit {commit} in `{}`\n\
             help: fetch it there, as with `git fetch --unshallow`",
            self.revision,
            top.display()
        ))
    }
}

fn on_disk(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| normalise(&String::from_utf8_lossy(&bytes)))
}

/// Takes `ID blob SIZE`, a line feed, the content and another line feed off the front of `batch`.
fn next_object<'a>(batch: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = batch.split_at(batch.iter().position(|&byte| byte == b'\n')? + 1);
    let size = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
    *batch = rest.get(size + 1..)?;
    rest.get(..size)
}
