//! What the tests have shown about one mutant so far, in this run or in earlier ones.

use super::infection::ProfiledTest;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Each test is an index into those of the infection run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MutantEvidence {
    pub caught_by: Option<usize>,
    pub passed: BTreeSet<usize>,
    /// The tests that have shared a process. One of them may have passed only for what another did.
    pub batched: BTreeSet<usize>,
    /// The tests that confinement has stopped, each with what it tried to do.
    pub refused: BTreeMap<usize, String>,
    /// The tests that take too long. Only one has run up to a limit, and this says which and how.
    pub overrun: BTreeMap<usize, String>,
    /// The probes that these tests passed only with the mutant on.
    pub entered: BTreeSet<u64>,
    /// The test to try first: it caught the mutant before something changed.
    #[serde(skip)]
    pub last_catcher: Option<usize>,
    /// Whether this run has come to the mutant.
    #[serde(skip)]
    pub is_new: bool,
    /// Whether it is all from an earlier run.
    #[serde(skip)]
    pub is_reused: bool,
    /// Whether `entered` may lack something.
    #[serde(skip)]
    pub is_incomplete: bool,
}

impl MutantEvidence {
    pub fn has_result_of(&self, test: usize) -> bool {
        self.passed.contains(&test)
            || self.refused.contains_key(&test)
            || self.overrun.contains_key(&test)
    }

    /// Notes what a run of `tests` has `reached`. What one test of a batch enters anyway is left out,
    /// since a change there costs that test its profile, and so all of the batch their results.
    pub fn note_run(&mut self, tests: &[&ProfiledTest], reached: Option<Vec<u64>>) {
        let is_usual =
            |probe: &u64| tests.iter().any(|it| it.profile.entered.binary_search(probe).is_ok());
        self.is_reused = false;
        self.is_incomplete |= reached.is_none();
        self.entered.extend(reached.into_iter().flatten().filter(|it| !is_usual(it)));
    }

    /// Gives each test the index that `index_of` does, and forgets those that it gives none.
    pub fn renumbered(self, index_of: impl Fn(usize) -> Option<usize>) -> Self {
        let renumber = |all: &BTreeMap<usize, String>| -> BTreeMap<_, _> {
            all.iter().filter_map(|(test, why)| Some((index_of(*test)?, why.clone()))).collect()
        };
        let overrun = Some(renumber(&self.overrun)).filter(|it| it.len() == self.overrun.len());
        let caught_by = self.caught_by.and_then(&index_of);
        let batched: Option<BTreeSet<_>> = self.batched.iter().map(|it| index_of(*it)).collect();
        let passed =
            self.passed.iter().filter(|it| batched.is_some() || !self.batched.contains(it));
        Self {
            is_reused: self.is_reused && caught_by.is_some() == self.caught_by.is_some(),
            caught_by,
            passed: passed.filter_map(|it| index_of(*it)).collect(),
            batched: batched.unwrap_or_default(),
            refused: renumber(&self.refused),
            overrun: overrun.unwrap_or_default(),
            ..self
        }
    }
}
