//! Hashes the files that a pending change rests on, so that it is refused once their code changes.

use mcdc_coverage::Coverage;
use mcdc_measure::cargo::Workspace;
use mcdc_source::code_hash;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;

pub struct CodeHashes<'a> {
    workspace: &'a Workspace,
    coverage: &'a Coverage,
    known: RefCell<BTreeMap<String, Option<String>>>,
}

impl<'a> CodeHashes<'a> {
    pub fn new(workspace: &'a Workspace, coverage: &'a Coverage) -> Self {
        Self { workspace, coverage, known: RefCell::default() }
    }

    /// The hash of each of `files` as it was measured, or else as it is now, if it exists.
    pub fn of<'f>(&self, files: impl Iterator<Item = &'f str>) -> BTreeMap<String, String> {
        let hash = |file: &String| match self.coverage.sources.get(file) {
            Some(source) => Some(code_hash(&source.text)),
            None => Some(code_hash(&fs::read_to_string(self.workspace.root().join(file)).ok()?)),
        };
        let mut known = self.known.borrow_mut();
        let entry = |file: &str| {
            Some((file.into(), known.entry(file.into()).or_insert_with_key(hash).clone()?))
        };
        files.filter_map(entry).collect()
    }
}
