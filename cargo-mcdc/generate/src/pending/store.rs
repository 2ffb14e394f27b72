//! Stores the pending changes under the target directory.

use super::change::PendingTest;
use super::json::{self, FindingEntry, LeftEntry};
use anyhow::{Result, ensure};
use mcdc_measure::cargo::Workspace;
use mcdc_source::{code_hash, source_hash};
use mcdc_system::stored::{StoredFormat, content};
use mcdc_system::{exit::Exit, files};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, PathBuf};

const FORMAT: StoredFormat<Pending> = StoredFormat {
    noun: "list of pending tests",
    // Version 2 added keys, which say where in a file a test or a helper stands.
    readers: &[of_bare_list, of_bare_list, content],
    exit: Exit::NoData,
    remedy: "run `cargo mcdc generate` again",
};

/// Reads the versions that held only tests to be added.
fn of_bare_list(text: &str) -> serde_json::Result<Pending> {
    Ok(Pending { tests: content(text)?, ..Pending::default() })
}

#[derive(Default, Serialize, Deserialize)]
pub struct Pending {
    pub tests: Vec<PendingTest>,
    /// What the search that made them left, and what it found.
    pub(crate) left: Vec<LeftEntry>,
    pub(crate) findings: Vec<FindingEntry>,
    #[serde(skip)]
    pub(super) root: PathBuf,
    #[serde(skip)]
    path: PathBuf,
    /// The [`hashes`] of each file that has been read since the list was.
    #[serde(skip)]
    present: RefCell<BTreeMap<String, Option<[String; 2]>>>,
}

/// The hash that ignores comments and layout, and that of the exact text, which versions 1 and 2
/// stored.
pub(super) fn hashes(text: &str) -> [String; 2] {
    [code_hash(text), source_hash(text)]
}

impl Pending {
    pub(crate) fn new(workspace: &Workspace, tests: Vec<PendingTest>) -> Self {
        let path = workspace.our_directory().join("pending.json");
        Self { root: workspace.root().into(), path, tests, ..Self::default() }
    }

    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut pending = Self::new(workspace, Vec::new());
        pending.reload()?;
        Ok(pending)
    }

    pub(super) fn reload(&mut self) -> Result<()> {
        let stored = if self.path.exists() { FORMAT.read(&self.path)? } else { Self::default() };
        *self = Self { root: self.root.clone(), path: self.path.clone(), ..stored };
        Ok(())
    }

    /// Locks the list against other processes, until the result is dropped.
    pub(super) fn lock(&self) -> Result<File> {
        files::lock_sources(&self.path.with_file_name(""))
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        let _lock = self.lock()?;
        self.write()
    }

    pub(super) fn write(&mut self) -> Result<()> {
        self.present.take();
        FORMAT.write(&self.path, |out| Ok(serde_json::to_writer(out, self)?))
    }

    /// Writes `tests`, with what the search left and found.
    pub fn write_json(&self, tests: &[PendingTest], out: &mut dyn Write) -> io::Result<()> {
        json::write(tests, &self.left, &self.findings, out)
    }

    /// The changes that `filters` name, each of which must name one. With no filter, all of them.
    pub fn named(&self, filters: &[String]) -> Result<Vec<PendingTest>> {
        let names = |filter: &String, test: &PendingTest| {
            // A shell completes a path as `.\src\lib.rs`.
            let filter = filter.replace(MAIN_SEPARATOR, "/");
            let filter = filter.trim_start_matches("./");
            test.is_called(filter) || test.stands_in(filter)
        };
        for filter in filters {
            ensure!(
                self.tests.iter().any(|test| names(filter, test)),
                Exit::BadInput.because(format!(
                    "no pending test is named `{filter}`, or stands there\nhelp: `cargo mcdc review` lists them"
                ))
            );
        }
        let is_named =
            |test: &&PendingTest| filters.is_empty() || filters.iter().any(|it| names(it, test));
        Ok(self.tests.iter().filter(is_named).cloned().collect())
    }

    /// A file whose code has changed since `test` was generated. A new comment counts only if it is
    /// on the test that would be replaced, and so would be lost.
    pub fn changed_source<'a>(&self, test: &'a PendingTest) -> Option<&'a str> {
        let read = |file: &str| fs::read_to_string(self.root.join(file)).ok();
        let mut present = self.present.borrow_mut();
        let mut is_same = |file: &String, hash: &String| {
            let known = present.entry(file.clone()).or_insert_with(|| Some(hashes(&read(file)?)));
            known.as_ref().is_some_and(|all| all.contains(hash))
        };
        let changed = test.sources.iter().find(|(file, hash)| !is_same(file, hash));
        let holder = test.place.holder();
        let is_gone = |code: &str| {
            read(holder).and_then(|text| super::remove::locate(&text, &test.place, code)).is_none()
        };
        changed
            .map(|(file, _)| &**file)
            .or_else(|| is_gone(&test.replaces.as_ref()?.code).then_some(holder))
    }

    pub fn reject(&mut self, labels: &BTreeSet<String>) -> Result<()> {
        let _lock = self.lock()?;
        self.reload()?;
        self.tests.retain(|test| !labels.contains(&test.label()));
        self.write()
    }
}
