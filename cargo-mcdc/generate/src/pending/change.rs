//! One pending change: a test that is to be added, updated or removed.

use super::place::GeneratedModule;
use serde::{Deserialize, Serialize};
use similar::TextDiff;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingTest {
    pub name: String,
    #[serde(flatten)]
    pub place: GeneratedModule,
    pub private: bool,
    #[serde(default)]
    pub should_panic: bool,
    /// The test with its comment, indented for its module. It is empty for a removal.
    pub code: String,
    pub helpers: Vec<Support>,
    /// A hash of each file that it changes, or whose code it ran.
    pub sources: BTreeMap<String, String>,
    /// The ids of the decisions in which it helps to meet a goal.
    #[serde(default)]
    pub closes: BTreeSet<String>,
    #[serde(default)]
    pub replaces: Option<Replaced>,
}

/// Something besides tests that a generated module holds, at most once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Support {
    /// Text by which a module is known to have this item already.
    pub mark: String,
    pub code: String,
    /// Set if it does not stand beside its test.
    #[serde(default)]
    pub place: Option<GeneratedModule>,
}

/// What stands in the source now, and is to go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replaced {
    pub name: String,
    pub code: String,
    pub reason: String,
    /// Whether someone has tagged it with a requirement.
    pub is_tagged: bool,
    /// Whether it is no test, but something that tests use.
    pub is_helper: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Add,
    Update,
    Remove,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Update => "update",
            Self::Remove => "remove",
        }
    }
}

impl PendingTest {
    /// As the user names it: `src/brake.rs::engage_when_armed`.
    pub fn label(&self) -> String {
        format!("{}::{}", self.place.file, self.name)
    }

    pub fn change(&self) -> Change {
        match self.replaces {
            None => Change::Add,
            Some(_) if self.code.is_empty() => Change::Remove,
            Some(_) => Change::Update,
        }
    }

    /// Ignores the hashes, which follow each edit that `accept` makes.
    pub(super) fn is_same_change(&self, other: &Self) -> bool {
        (&self.name, &self.place, &self.replaces) == (&other.name, &other.place, &other.replaces)
    }

    /// Whether it changes a test that verifies a requirement, and so is accepted only by name.
    pub fn is_tagged(&self) -> bool {
        self.replaces.as_ref().is_some_and(|old| old.is_tagged)
    }

    /// Whether `filter` is its name or its label, with the new name or the old.
    pub fn is_called(&self, filter: &str) -> bool {
        let name = filter.strip_prefix(&format!("{}::", self.place.file)).unwrap_or(filter);
        self.name == name || self.replaces.as_ref().is_some_and(|old| old.name == name)
    }

    /// Whether `filter` is its file, or a directory above that.
    pub fn stands_in(&self, filter: &str) -> bool {
        let files = [&*self.place.file, self.place.holder()];
        !filter.is_empty() && files.iter().any(|file| Path::new(file).starts_with(filter))
    }

    /// Each line of the old test and the new, after `-`, `+`, or a space if both have it.
    pub fn difference(&self) -> Option<Vec<String>> {
        let difference = TextDiff::from_lines(&self.replaces.as_ref()?.code, &self.code);
        let lines = difference.iter_all_changes();
        Some(
            lines.map(|line| format!("{}{}", line.tag(), line.value()).trim_end().into()).collect(),
        )
    }
}
