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
    --ignore-cr-at-eol --submodule=diff --ignore-submodules=none \
    --output-indicator-new=> --output-indicator-old=<";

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
            } else if let Some(hunks) = &mut file {
                read_hunk_line(line, hunks);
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
        let next = hunks.get(hunks.partition_point(|hunk| hunk.end <= lines.start));
        next.is_some_and(|hunk| hunk.start < lines.end)
    }
}

fn read_hunk_line(line: &str, hunks: &mut Vec<Range<usize>>) {
    if hunks.last().is_some_and(|hunk| hunk.end == usize::MAX) {
        return;
    }
    hunks.extend(new_lines(line));
    let Some((removed, hunk)) = line.strip_prefix('<').zip(hunks.last_mut()) else { return };
    if hunk.start < hunk.end {
        return;
    }
    // A decision also changes when it loses its last or first line, or its justification.
    if removed.contains("// mcdc: exclude") {
        // Its item is back in the count, and may reach to the end of the file.
        hunk.end = usize::MAX;
    } else if removed.trim_start().starts_with(['&', '|', '^', '.']) {
        hunk.start -= 1;
    } else if removed.trim_end().ends_with(['&', '|', '^']) || removed.contains("// mcdc:") {
        hunk.end += 1;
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

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_syntax::site::Position;

    #[test]
    fn a_change_touches_the_decision_on_lines_4_and_5_only_if_it_can_alter_it() {
        let at = |line| Position { line, column: 1 };
        for (diff, touches) in [
            ("@@ -3 +3 @@\n<a &&\n>b", false),
            ("@@ -3 +3,2 @@", true),
            ("@@ -1 +1 @@\n@@ -5 +5 @@ fn f() {", true),
            ("@@ -5,0 +6,9 @@", false),
            ("@@ -4 +3,0 @@\n<let x = 1;", false),
            ("@@ -4 +3,0 @@\n<  // mcdc: justify: why", true),
            ("@@ -5 +4,0 @@\n<x", true),
            ("@@ -1 +0,0 @@\n<// mcdc: exclude: why\n@@ -3 +2 @@", true),
            ("@@ -6 +5,0 @@\n<log();", false),
            ("@@ -6 +5,0 @@\n<    && wet", true),
        ] {
            let mut hunks = Vec::new();
            diff.lines().for_each(|line| read_hunk_line(line, &mut hunks));
            let touched = Changed::Lines(&hunks).touches(Extent { start: at(4), end: at(5) });
            assert_eq!(touched, touches, "{diff}");
        }
    }
}
