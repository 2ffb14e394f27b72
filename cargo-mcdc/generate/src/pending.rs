//! The tests that wait for the user's decision, kept under the target directory.

use super::emit::Support;
use super::insert::{self, Addition};
use anyhow::{Context, Result};
use mcdc_measure::cargo::Workspace;
use mcdc_source::source_hash;
use mcdc_system::exit::Exit;
use mcdc_system::stored::{Format, content};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const FORMAT: Format<Vec<PendingTest>> = Format {
    noun: "list of pending tests",
    readers: &[content],
    exit: Exit::NoData,
    remedy: "run `cargo mcdc generate` again",
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingTest {
    pub name: String,
    /// Where it will stand, relative to the workspace root.
    pub file: String,
    pub private: bool,
    /// With its comment, and indented for its module.
    pub code: String,
    pub prelude: String,
    pub helpers: Vec<Support>,
    /// The [`source_hash`] of its own file, and of each file whose code it ran.
    pub sources: BTreeMap<String, String>,
}

impl PendingTest {
    /// As the user names it: `src/brake.rs::engage_when_armed`.
    pub fn label(&self) -> String {
        format!("{}::{}", self.file, self.name)
    }

    /// A filter is a test's name or label, a file, or a directory.
    pub fn is_named_by(&self, filter: &str) -> bool {
        self.name == filter
            || self.label() == filter
            || (!filter.is_empty() && Path::new(&self.file).starts_with(filter))
    }
}

pub struct Pending {
    root: PathBuf,
    path: PathBuf,
    pub tests: Vec<PendingTest>,
}

impl Pending {
    pub fn new(workspace: &Workspace, tests: Vec<PendingTest>) -> Self {
        Self {
            root: workspace.root().into(),
            path: workspace.our_directory().join("pending.json"),
            tests,
        }
    }

    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut pending = Self::new(workspace, Vec::new());
        if pending.path.exists() {
            pending.tests = FORMAT.read(&pending.path)?;
        }
        Ok(pending)
    }

    pub fn save(&self) -> Result<()> {
        FORMAT.write(&self.path, |out| Ok(serde_json::to_writer(out, &self.tests)?))
    }

    /// The labels of the tests that `filters` name, each of which must name one.
    pub fn named(&self, filters: &[String]) -> Result<BTreeSet<String>> {
        let mut labels = BTreeSet::new();
        for filter in filters {
            let named: Vec<_> = self
                .tests
                .iter()
                .filter(|test| test.is_named_by(filter))
                .map(PendingTest::label)
                .collect();
            if named.is_empty() {
                let message = format!(
                    "no pending test is named `{filter}`, or stands there\nhelp: `cargo mcdc review` lists them"
                );
                return Err(Exit::BadInput.because(message).into());
            }
            labels.extend(named);
        }
        Ok(labels)
    }

    /// A file that has changed since `test` was generated.
    pub fn changed_source<'a>(&self, test: &'a PendingTest) -> Option<&'a str> {
        let is_same = |file: &str, hash: &str| {
            fs::read_to_string(self.root.join(file)).is_ok_and(|text| source_hash(&text) == hash)
        };
        test.sources.iter().find(|(file, hash)| !is_same(file, hash)).map(|(file, _)| file.as_str())
    }

    pub fn reject(&mut self, labels: &BTreeSet<String>) -> Result<()> {
        self.tests.retain(|test| !labels.contains(&test.label()));
        self.save()
    }

    /// Writes the tests into their files. Those whose source has changed stay pending.
    pub fn accept(&mut self, labels: &BTreeSet<String>) -> Result<Accepted> {
        let mut accepted = Accepted::default();
        let mut by_file: BTreeMap<String, Vec<PendingTest>> = BTreeMap::new();
        for test in self.tests.iter().filter(|test| labels.contains(&test.label())) {
            match self.changed_source(test) {
                Some(file) => *accepted.refused.entry(file.into()).or_default() += 1,
                None => by_file.entry(test.file.clone()).or_default().push(test.clone()),
            }
        }
        for (file, tests) in by_file {
            let cannot_add = Exit::BadInput.because(format!("cannot add tests to `{file}`"));
            let [before, after] = add(&self.root.join(&file), &tests).context(cannot_add)?;
            // Our own addition is no change to the code that the other tests were made for.
            let hashes = self.tests.iter_mut().filter_map(|test| test.sources.get_mut(&file));
            hashes.filter(|hash| **hash == before).for_each(|hash| hash.clone_from(&after));
            self.reject(&tests.iter().map(PendingTest::label).collect())?;
            accepted.added.insert(file, tests.len());
        }
        Ok(accepted)
    }
}

#[derive(Default)]
pub struct Accepted {
    /// How many tests each file got.
    pub added: BTreeMap<String, usize>,
    /// How many tests each changed file held back.
    pub refused: BTreeMap<String, usize>,
}

/// Returns the file's hash before and after.
fn add(path: &Path, tests: &[PendingTest]) -> Result<[String; 2]> {
    let before = fs::read_to_string(path)?;
    let addition = Addition {
        prelude: tests.first().map_or("", |test| &test.prelude),
        tests: tests.iter().map(|test| test.code.as_str()).collect(),
        helpers: tests.iter().flat_map(|test| &test.helpers).collect(),
    };
    let after = insert::inserted(&before, &addition)?;
    insert::replace(path, &after)?;
    Ok([&before, &after].map(|text| source_hash(text)))
}
