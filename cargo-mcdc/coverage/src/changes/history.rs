//! Reads files as they were at a revision.
//!
//! It asks git for stored objects alone, on which neither configuration nor attributes bear.

use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use mcdc_system::git;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, str};

/// Where HEAD branched off a revision.
#[derive(Debug)]
pub struct History {
    pub(super) revision: String,
    /// The real path of the workspace.
    pub(super) root: PathBuf,
    top: PathBuf,
    base: String,
}

/// By absolute path.
pub type Texts = BTreeMap<PathBuf, String>;

impl History {
    pub fn since(revision: &str, root: &Path) -> Result<Self> {
        let refusal = |why: &str| Exit::BadInput.because(format!("`--since {revision}` {why}"));
        let top = git::line(root, &["rev-parse", "--show-toplevel"])
            .context(refusal("needs git, and a git repository"))?;
        let top = fs::canonicalize(top)?;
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
        Ok(Self { revision: revision.into(), root: fs::canonicalize(root)?, top, base })
    }

    /// Those of `wanted` that existed. If a Rust file among them did not, also each Rust file that
    /// has gone since, as it may have been renamed.
    pub(super) fn read(&self, wanted: &BTreeSet<PathBuf>) -> Result<Texts> {
        let mut texts = Texts::new();
        self.read_from(&self.top, &self.base, wanted, &mut texts)?;
        Ok(texts)
    }

    fn read_from(
        &self,
        top: &Path,
        commit: &str,
        wanted: &BTreeSet<PathBuf>,
        texts: &mut Texts,
    ) -> Result<()> {
        let missing = || {
            Exit::BadInput.because(format!(
                "`--since {}` needs the files of commit {commit} in `{}`\n\
                 help: fetch it there, as with `git fetch --unshallow`",
                self.revision,
                top.display()
            ))
        };
        let listing =
            git::output(top, &["ls-tree", "-r", "-z", "--full-tree", commit], Stdio::null());
        let listing = listing.map_err(|_| missing())?;
        let listing = String::from_utf8_lossy(&listing);
        let mut blobs = BTreeMap::new();
        for (about, name) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
            let (path, object) = (top.join(name), about.rsplit(' ').next().unwrap_or_default());
            if !about.contains("commit") {
                blobs.insert(path, object);
            } else if wanted.iter().any(|file| file.starts_with(&path))
                && path.join(".git").exists()
            {
                self.read_from(&path, object, wanted, texts)?;
            }
        }
        let is_rust = |path: &Path| path.extension().is_some_and(|extension| extension == "rs");
        let is_new = |file: &PathBuf| !blobs.contains_key(file) && !texts.contains_key(file);
        let has_new =
            wanted.iter().any(|file| is_rust(file) && file.starts_with(top) && is_new(file));
        blobs.retain(|path, _| {
            wanted.contains(path) || (has_new && is_rust(path) && !path.exists())
        });

        let mut request = tempfile::tempfile()?;
        request
            .write_all(blobs.values().map(|id| format!("{id}\n")).collect::<String>().as_bytes())?;
        request.rewind()?;
        let batch =
            git::output(top, &["cat-file", "--batch"], request.into()).map_err(|_| missing())?;
        let mut rest = &batch[..];
        for path in blobs.into_keys() {
            let content = next_object(&mut rest).ok_or_else(missing)?;
            texts.insert(path, String::from_utf8_lossy(content).into_owned());
        }
        Ok(())
    }
}

/// Takes `ID blob SIZE`, a line feed, the content and another line feed off the front of `batch`.
fn next_object<'a>(batch: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (header, rest) = batch.split_at(batch.iter().position(|&byte| byte == b'\n')? + 1);
    let size = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
    *batch = rest.get(size + 1..)?;
    rest.get(..size)
}
