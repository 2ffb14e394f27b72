//! Lists the tests that the run selected, against which the mutants will be tried.

use crate::artifacts::Artifacts;
use crate::cargo::libtest;
use crate::doctests::{is_doctest, name_of, wrapper_symbol};
use crate::instrument::is_libtest;
use crate::launch::RecordedStart;
use anyhow::{Context, Result};
use mcdc_run::{DOCTESTS, Outcome, Test, TestResult};
use mcdc_system::paths::canonical;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct CandidateTest {
    /// It has no name if its binary has no libtest, or is that of a doctest whose name is unknown.
    pub test: Test,
    pub started: Arc<RecordedStart>,
}

impl CandidateTest {
    pub fn is_doctest(&self) -> bool {
        self.test.binary == DOCTESTS
    }

    pub fn has_libtest(&self) -> bool {
        self.test.name.is_some() && !self.is_doctest()
    }

    /// Whether the ordinary run had both tests in one process. nextest's never has.
    pub fn can_join(&self, other: &Self) -> bool {
        self.has_libtest() && Arc::ptr_eq(&self.started, &other.started)
    }

    /// The arguments that run this test alone.
    pub fn arguments(&self) -> Vec<&str> {
        match self.test.name.as_ref().filter(|_| self.has_libtest()) {
            Some(name) => libtest::only(name, &self.started.arguments).collect(),
            None => self.started.arguments.iter().map(String::as_str).collect(),
        }
    }
}

/// The tests of the binaries that were started, and after them the doctests that passed.
pub fn candidates(
    starts: &[RecordedStart],
    artifacts: &Artifacts,
    results: &[TestResult],
) -> Result<Vec<CandidateTest>> {
    let (executables, mut all) = (artifacts.by_executable(), BTreeMap::new());
    for started in starts.iter().cloned().map(Arc::new) {
        let path = canonical(&started.executable).unwrap_or_default();
        let Some(artifact) = executables.get(&path) else { continue };
        let names = match is_libtest(&started.executable) {
            true => {
                let listed = libtest::list(started.command(), &started.arguments);
                listed.context("cannot list the tests")?.into_iter().map(Some).collect()
            }
            false => vec![None],
        };
        for name in names {
            let test = Test { name, binary: artifacts.name_of(artifact) };
            all.insert((test, path.clone()), started.clone());
        }
    }
    let all = all.into_iter().map(|((test, _), started)| CandidateTest { test, started });
    Ok(all.chain(doctests(starts, results)).collect())
}

/// Those of one item are in the order of their lines.
fn doctests(starts: &[RecordedStart], results: &[TestResult]) -> Vec<CandidateTest> {
    let failed = results.iter().filter(|it| it.outcome == Outcome::Failed).map(|it| &it.test);
    let failed = Vec::from_iter(failed.filter(|it| it.binary == DOCTESTS));
    let candidate = |started: &RecordedStart| {
        let symbol = wrapper_symbol(&started.executable);
        let name = symbol.and_then(|it| name_of(&it, results)).map(String::from);
        let may_be_it = |it: &&Test| name.is_none() || it.name.is_none() || it.name == name;
        let has_passed = !failed.iter().any(may_be_it);
        let test = Test { name, binary: DOCTESTS.into() };
        has_passed.then(|| CandidateTest { test, started: started.clone().into() })
    };
    let kept = starts.iter().filter(|it| is_doctest(&it.executable));
    let mut all = Vec::from_iter(kept.filter_map(candidate));
    all.sort_by_cached_key(|it| it.test.name.clone().map(|name| (name.len(), name)));
    all
}
