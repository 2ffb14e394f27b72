//! The verdicts on a run, under one criterion.

use super::run::{self, Provenance, Test, Witnesses};
use super::{Source, Totals};
use crate::logic::{Criterion, Pair, Vector};
use crate::solve::Advice;
use mcdc_syntax::site::{self, Cause, Extent};
use std::collections::{BTreeMap, BTreeSet};

/// Every list is sorted by file and place, and leaves out what is excluded.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub criterion: Criterion,
    pub provenance: Vec<Provenance>,
    pub sources: BTreeMap<String, Source>,
    pub tests: Vec<Test>,
    pub tests_run: usize,
    pub tests_failed: bool,
    pub per_test: bool,
    pub decisions: Vec<Decision>,
    pub unmeasured: Vec<Unmeasured>,
    pub functions: Vec<run::Function>,
    pub statements: Option<Vec<run::Statement>>,
    pub dependencies: mcdc_syntax::Dependencies,
    pub justifications: Vec<Justification>,
    /// The file and line of each justification that is ignored, as its code was not compiled.
    pub dormant_justifications: Vec<(String, usize)>,
    pub exclusions: Vec<Exclusion>,
    /// Known when every test behind each vector is, and some of those tests were generated.
    pub without_generated_tests: Option<Totals>,
}

impl Coverage {
    /// The names of some tests, sorted and without repeats.
    pub fn test_names(&self, witnesses: &Witnesses) -> Vec<String> {
        let names = witnesses.iter().map(|&test| self.tests[test].to_string());
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub id: String,
    pub file: String,
    pub site: site::Decision,
    /// One for each of the site's conditions.
    pub statuses: Vec<Status>,
    pub vectors: Vec<Observation>,
    pub advice: Advice,
}

impl Decision {
    /// The conditions that are neither covered, justified nor constant.
    pub fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.statuses.len()).filter(|&condition| self.statuses[condition].is_gap())
    }

    pub fn has_gaps(&self) -> bool {
        self.gaps().next().is_some()
    }
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub vector: Vector,
    pub outcome: bool,
    pub tests: Witnesses,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    /// The pair indexes [`Decision::vectors`]. An alternative that was taken needs none.
    Covered(Option<Pair>),
    Uncovered,
    Infeasible {
        reason: String,
    },
    Justified {
        reason: String,
    },
    Constant,
}

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Covered(_) => "covered",
            Self::Uncovered => "uncovered",
            Self::Infeasible { .. } => "infeasible",
            Self::Justified { .. } => "justified",
            Self::Constant => "constant",
        }
    }

    pub fn is_gap(&self) -> bool {
        matches!(self, Self::Uncovered | Self::Infeasible { .. })
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Infeasible { reason } | Self::Justified { reason } => Some(reason),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Unmeasured {
    pub id: String,
    pub file: String,
    pub site: site::Unmeasured,
    pub justification: Option<String>,
}

impl Unmeasured {
    /// Whether it fails a gate that asks for 100%.
    pub fn is_gap(&self) -> bool {
        self.justification.is_none() && self.site.cause != Cause::CompileTime
    }
}

/// A `// mcdc: justify` comment on code that was compiled.
#[derive(Clone, Debug)]
pub struct Justification {
    pub file: String,
    /// Of the comment.
    pub extent: Extent,
    /// Counted from 0. `None` for the whole decision.
    pub condition: Option<usize>,
    pub reason: String,
    /// Whether it still answers for a gap. If not, it fails the gate.
    pub needed: bool,
}

/// Code that the user took out of the count.
#[derive(Clone, Debug)]
pub struct Exclusion {
    pub file: String,
    /// `None` for a whole file.
    pub extent: Option<Extent>,
    pub reason: String,
    /// How many conditions it takes out.
    pub conditions: usize,
}
