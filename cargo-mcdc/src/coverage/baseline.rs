//! The gaps that a team had when it turned the gate on.

use super::Coverage;
use super::goal::Goal;
use crate::exit::Exit;
use crate::logic::Criterion;
use crate::stored::Format;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

pub(super) const FORMAT: Format = Format {
    noun: "baseline",
    version: 1,
    exit: Exit::BadInput,
    remedy: "restore it from version control, or write it anew with `--save-baseline`",
};

#[derive(Debug, Deserialize)]
#[serde(from = "Content")]
pub struct Baseline {
    criterion: Criterion,
    /// By id.
    gaps: HashMap<String, HashSet<String>>,
}

#[derive(Deserialize)]
struct Content {
    criterion: Criterion,
    entries: Vec<Entry>,
}

/// Only `id` and `gaps` are compared. The rest is for whoever reviews a diff, and holds no line
/// number, so that moving code leaves the file as it is.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<String>,
    id: String,
    gaps: Vec<String>,
}

impl From<Content> for Baseline {
    fn from(Content { criterion, entries }: Content) -> Self {
        let gaps = entries.into_iter().map(|entry| (entry.id, entry.gaps.into_iter().collect()));
        Self { criterion, gaps: gaps.collect() }
    }
}

impl Baseline {
    pub fn load(path: &Path, criterion: Criterion) -> Result<Self> {
        let baseline: Self = FORMAT.read(path)?;
        let saved = baseline.criterion;
        if saved != criterion {
            let message = format!(
                "`{}` holds the gaps under {saved}, not under {criterion}\n\
                 help: pass `--criterion {saved}`, or write it anew with `--save-baseline`",
                path.display()
            );
            return Err(Exit::BadInput.because(message).into());
        }
        Ok(baseline)
    }

    pub fn save(coverage: &Coverage, path: &Path) -> Result<()> {
        FORMAT.write(path, |out| write_content(coverage, out))
    }

    pub(super) fn lists(&self, id: &str) -> bool {
        self.gaps.contains_key(id)
    }

    pub(super) fn holds(&self, id: &str, gap: Goal) -> bool {
        self.gaps.get(id).is_some_and(|gaps| gaps.contains(&gap.to_string()))
    }
}

/// One entry to a line, for the sake of diffs and merges.
fn write_content(coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    let mut entries = Vec::new();
    for file in coverage.files() {
        let open = file.subjects().filter(|subject| subject.gaps().next().is_some());
        entries.extend(open.map(|subject| Entry {
            file: file.name.into(),
            function: subject.function.map(String::from),
            decision: subject.text.map(unwrapped),
            id: subject.id.into(),
            gaps: subject.gaps().map(|gap| gap.to_string()).collect(),
        }));
    }
    entries.sort();
    write!(out, r#"{{"criterion":"{}","entries":["#, coverage.criterion)?;
    for (index, entry) in entries.iter().enumerate() {
        writeln!(out, "{}", if index == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut *out, entry)?;
    }
    write!(out, "\n]}}")
}

/// `code` on one line, as it was before rustfmt broke it into several.
fn unwrapped(code: &str) -> String {
    let mut line = String::new();
    for word in code.split_whitespace() {
        if word.starts_with([')', ']', '}']) && line.ends_with(',') {
            line.pop();
        }
        let joins = word.starts_with([')', ']', '.']) || line.ends_with(['(', '[']);
        line.extend((!joins && !line.is_empty()).then_some(' '));
        line += word;
    }
    line
}

#[cfg(test)]
mod tests {
    #[test]
    fn wrapping_leaves_no_trace() {
        let wrapped = "a\n  && list\n    .has(\n  x,\n  S {\n y,\n },\n )";
        assert_eq!(super::unwrapped(wrapped), "a && list.has(x, S { y })");
    }
}
