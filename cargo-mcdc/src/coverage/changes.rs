//! Which lines have changed since a revision, according to git.

use crate::exit::Exit;
use anyhow::{Context, Result};
use mcdc_syntax::site::Extent;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, ops::Range, process::Command};

#[derive(Debug)]
pub struct Changes {
    pub revision: String,
    root: PathBuf,
    /// For each file that git tracks, by its real path: the lines that are new, in order. An empty
    /// range marks lines that were removed just above its start.
    tracked: HashMap<PathBuf, Vec<Range<usize>>>,
}

/// The changes to one file.
#[derive(Clone, Copy)]
pub enum Changed<'a> {
    Wholly,
    Lines(&'a [Range<usize>]),
}

/// The options that leave no part of the diff's form to the user's git configuration.
const DIFF: &str = "-c core.quotePath=false diff --unified=0 --inter-hunk-context=0 --text \
    --no-color --no-ext-diff --no-textconv --no-relative --no-prefix --find-renames \
    --ignore-cr-at-eol --submodule=diff --ignore-submodules=none --output-indicator-new=>";

impl Changes {
    /// From where HEAD branched off `revision`, up to the files as they are now.
    pub fn since(revision: &str, root: &Path) -> Result<Self> {
        let refusal = |why: &str| Exit::BadInput.because(format!("`--since {revision}` {why}"));
        let top = git(root, ["rev-parse", "--show-toplevel"])
            .context(refusal("needs git, and a git repository"))?;
        let top = fs::canonicalize(top.trim_end_matches('\n'))?;
        let name = format!("{revision}^{{commit}}");
        let commit =
            git(&top, ["rev-parse", "--verify", "--end-of-options", &name]).map_err(|_| {
                refusal("names no commit\nhelp: in a shallow clone, fetch that revision first")
            })?;
        // A shallow clone may lack the branching point. The revision itself is then the nearest.
        let base = git(&top, ["merge-base", commit.trim(), "HEAD"]).unwrap_or(commit);

        let listed = git(&top, ["ls-files", "-z", "--recurse-submodules"])?;
        // A diff quotes these names, so their hunks are not found: they count as new.
        let is_plain = |name: &&str| !name.contains(|c: char| c.is_control() || "\"\\".contains(c));
        let names = listed.split('\0').filter(is_plain);
        let mut tracked: HashMap<_, _> = names.map(|name| (top.join(name), Vec::new())).collect();
        let diff = git(&top, DIFF.split_whitespace().chain([base.trim(), "--"]))?;
        let mut file = None;
        for line in diff.lines() {
            if let Some(name) = line.strip_prefix("+++ ") {
                file = tracked.get_mut(&top.join(name.trim_end_matches('\t')));
            } else if let (Some(hunks), Some(lines)) = (&mut file, new_lines(line)) {
                hunks.push(lines);
            }
        }
        Ok(Self { revision: revision.into(), root: root.into(), tracked })
    }

    pub(super) fn of(&self, file: &str) -> Changed<'_> {
        let real = fs::canonicalize(self.root.join(file)).ok();
        let hunks = real.and_then(|real| self.tracked.get(&real));
        hunks.map_or(Changed::Wholly, |hunks| Changed::Lines(hunks))
    }
}

impl Changed<'_> {
    pub fn touches(self, extent: Extent) -> bool {
        let Self::Lines(hunks) = self else { return true };
        let lines = extent.lines();
        // A removal just above or below may have taken the first or last operand of a decision.
        let ends_above =
            |hunk: &Range<usize>| hunk.end + usize::from(hunk.is_empty()) <= lines.start;
        let next = hunks.get(hunks.partition_point(ends_above));
        next.is_some_and(|hunk| hunk.start < lines.end + usize::from(hunk.is_empty()))
    }
}

/// The new side of a hunk header such as `@@ -3,2 +4,5 @@`.
fn new_lines(line: &str) -> Option<Range<usize>> {
    let side = line.strip_prefix("@@ ")?.split(' ').nth(1)?.strip_prefix('+')?;
    let (start, length) = side.split_once(',').unwrap_or((side, "1"));
    let (start, length): (usize, usize) = (start.parse().ok()?, length.parse().ok()?);
    Some(if length == 0 { start + 1..start + 1 } else { start..start + length })
}

fn git<'a>(directory: &Path, arguments: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(directory).env_remove("GIT_DIFF_OPTS");
    let output = command.output().context("cannot run `git`")?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
