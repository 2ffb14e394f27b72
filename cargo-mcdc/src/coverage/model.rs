//! The verdicts on a run, under one criterion.

use super::run::{self, Provenance, Test, Witnesses};
use crate::logic::{Criterion, Pair, Vector};
use crate::solve::Advice;
use mcdc_syntax::site::{self, Extent};
use std::collections::BTreeMap;

/// Every list is sorted by file and place, and leaves out what is excluded.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub criterion: Criterion,
    pub provenance: Vec<Provenance>,
    pub sources: BTreeMap<String, Source>,
    pub tests: Vec<Test>,
    pub per_test: bool,
    pub decisions: Vec<Decision>,
    pub unmeasured: Vec<Unmeasured>,
    pub functions: Vec<run::Function>,
    pub statements: Option<Vec<run::Statement>>,
    pub exclusions: Vec<Exclusion>,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub hash: String,
    /// With no byte-order mark, and LF for CRLF.
    pub text: String,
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
}

#[derive(Clone, Debug)]
pub struct Unmeasured {
    pub id: String,
    pub file: String,
    pub site: site::Unmeasured,
    pub justification: Option<String>,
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
