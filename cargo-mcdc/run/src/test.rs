//! A test, and how it ended.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// The name of the binary of every doctest.
pub const DOCTESTS: &str = "doctests";

/// The tests that were seen to do something, as indexes into [`Run::tests`](crate::Run::tests).
/// Empty only for what never happened.
pub type Witnesses = BTreeSet<usize>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Test {
    /// As libtest prints it. `None` where only the binary is known.
    pub name: Option<String>,
    /// Such as `brake (lib)`, `outside (test)` or `doctests`. Where several packages have a target
    /// of one name, the package's comes first: `brake/outside (test)`.
    pub binary: String,
}

impl fmt::Display for Test {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name.as_ref().unwrap_or(&self.binary))
    }
}

/// How a test ended. If it ran several times, the earliest variant here that it had counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Failed,
    /// It ran on a rig, whose log gave no verdict.
    Unknown,
    Passed,
    Ignored,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Passed => "passed",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestResult {
    pub test: Test,
    pub outcome: Outcome,
}

/// Sorts the results, and keeps the worst one for each test.
pub fn dedup_results(results: &mut Vec<TestResult>) {
    results.sort();
    results.dedup_by(|later, first| later.test == first.test);
}
