//! The results of tracing: which code and tests each requirement has, and what those tests cover.

use crate::Aliases;
use mcdc_run::{Test, site::Expansion};
use mcdc_source::Position;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Traceability {
    /// The name and the hash of the file that lists the requirements.
    pub file: String,
    pub sha256: String,
    /// In the order of the list.
    pub requirements: Vec<Requirement>,
    /// The ids of what each test verifies, if anything.
    pub by_test: BTreeMap<Test, BTreeSet<String>>,
    /// By the id of a function, those of what it implements, if anything.
    pub by_function: BTreeMap<String, BTreeSet<String>>,
    /// The same by the id of a decision, each with the conditions that its tests leave open there.
    pub by_decision: BTreeMap<String, BTreeMap<String, Vec<usize>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Requirement {
    pub id: String,
    pub text: String,
    /// The tests that verify it, whether they ran or were ignored.
    pub tests: BTreeSet<Test>,
    /// How many of them passed.
    pub passed: usize,
    /// The file and the line of each tag on code.
    pub places: BTreeSet<(String, usize)>,
    pub functions: BTreeSet<String>,
    /// How many conditions that code has, without constants.
    pub conditions: usize,
    /// How many of them its own passing tests cover.
    pub covered: usize,
    pub justified: usize,
    /// The rest of them, by file and place.
    pub open: Vec<OpenCondition>,
}

/// A condition in a requirement's code that is neither justified nor covered by its own tests.
#[derive(Clone, Debug)]
pub struct OpenCondition {
    /// The id of its decision.
    pub decision: String,
    pub file: String,
    pub start: Position,
    pub text: String,
    pub expansion: Option<Expansion>,
}

/// A decision's coverage by only those tests that verify some requirement.
#[derive(Clone, Debug)]
pub struct Traced {
    pub id: String,
    pub aliases: Aliases,
    /// For each condition but a constant, whether they cover it or it is justified.
    pub met: Vec<Option<bool>>,
}

impl Traced {
    pub fn conditions(&self) -> impl Iterator<Item = (usize, bool)> {
        self.met.iter().enumerate().filter_map(|(index, met)| Some((index, (*met)?)))
    }
}
