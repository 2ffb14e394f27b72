//! The types that hold a run's coverage under one criterion.

use super::{Aliases, Mutant, MutantStatus, MutationPoint, Totals, Traceability, Traced};
use mcdc_logic::{Criterion, Pair, Vector};
use mcdc_run::site::{self, Cause};
use mcdc_run::{MutantSet, Provenance, Test, TestResult, Witnesses};
use mcdc_source::outline::Digest;
use mcdc_source::{Extent, Source};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Every list is sorted by file and place, and leaves out what is excluded.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub criterion: Criterion,
    pub provenance: Vec<Provenance>,
    pub sources: BTreeMap<String, Source>,
    pub tests: Vec<Test>,
    pub results: Vec<TestResult>,
    /// The names that tests of several binaries have.
    pub shared_names: BTreeSet<String>,
    /// As in [`mcdc_run::Run::test_crates`].
    pub test_crates: BTreeMap<String, mcdc_source::Unit>,
    pub tests_run: usize,
    pub tests_failed: bool,
    pub per_test: bool,
    /// The mutants that the decisions and the points have.
    pub mutant_set: MutantSet,
    pub decisions: Vec<Decision>,
    pub points: Vec<MutationPoint>,
    pub unmeasured: Vec<Unmeasured>,
    pub functions: Vec<Function>,
    pub statements: Option<Vec<Statement>>,
    pub not_compiled: Vec<NotCompiled>,
    /// One for each measured crate.
    pub crates: Vec<mcdc_source::Unit>,
    /// As in [`mcdc_run::Run::unbuilt`].
    pub unbuilt: BTreeMap<String, BTreeSet<String>>,
    pub justifications: Vec<Justification>,
    /// The file and line of each justification that is ignored, as its code was not compiled.
    pub dormant_justifications: Vec<(String, usize)>,
    pub exclusions: Vec<Exclusion>,
    /// Known when every test behind each vector is, and some of those tests were generated.
    pub without_generated_tests: Option<Totals>,
    /// `None` without a list of requirements.
    pub traceability: Option<Traceability>,
    /// The paths to which it was narrowed, if any.
    pub paths: Vec<String>,
}

impl Coverage {
    pub fn is_strict(&self) -> bool {
        self.provenance.iter().any(|run| run.strict)
    }

    /// The test's name in reports, with its binary if another test has the same name.
    pub fn test_name(&self, test: &Test) -> String {
        match &test.name {
            Some(name) if self.shared_names.contains(name) => format!("{name} in {}", test.binary),
            _ => test.to_string(),
        }
    }

    /// The sorted names of these tests.
    pub fn test_names(&self, witnesses: &Witnesses) -> Vec<String> {
        let names = witnesses.iter().map(|&test| self.test_name(&self.tests[test]));
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The operand of a `?`, as written.
    pub fn tried(&self, decision: &Decision) -> &str {
        self.sources[&decision.file].tried(decision.site.extent)
    }

    /// What an arm matches, as written.
    pub fn matched(&self, decision: &Decision) -> Option<&str> {
        let outline = self.sources[&decision.file].outline();
        let matched =
            &outline.surroundings(outline.tokens.in_extent(decision.site.extent).start).matched;
        (decision.site.kind == site::Kind::Arm && !matched.is_empty())
            .then(|| outline.tokens.written(matched.clone()))
    }

    /// Takes the missed mutants that `is_proved` to change nothing out of the count.
    pub fn mark_equivalent(&mut self, is_proved: impl Fn(&Mutant) -> bool) {
        let all = self.decisions.iter_mut().flat_map(|one| &mut one.mutants);
        all.filter(|it| it.is_missed() && is_proved(it))
            .for_each(|it| it.status = MutantStatus::Equivalent);
    }
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub site: site::Decision,
    /// One for each of the site's conditions.
    pub statuses: Vec<Status>,
    pub vectors: Vec<Observation>,
    pub mutants: Vec<Mutant>,
    /// `None` without a list of requirements.
    pub traced: Option<Traced>,
    /// By condition. Empty unless [`Coverage::recall_search`] has filled it.
    pub search_failures: BTreeMap<usize, SearchFailure>,
}

impl Decision {
    /// The conditions that are neither covered, justified nor constant.
    pub fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.statuses.len()).filter(|&condition| self.statuses[condition].is_gap())
    }

    pub fn has_gaps(&self) -> bool {
        self.gaps().next().is_some()
    }

    pub fn shares_function(&self, other: &Self) -> bool {
        self.file == other.file && self.site.function == other.site.function
    }

    /// Whether a test gave it this outcome.
    pub fn took(&self, outcome: bool) -> bool {
        self.vectors.iter().any(|seen| seen.outcome == outcome)
    }
}

/// Why `generate` left a gap, in the words of its summary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchFailure {
    pub reason: String,
    pub detail: Option<String>,
}

/// A vector that tests produced.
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
    Justified {
        reason: String,
        /// The key in the settings' `[justify]` that gave the reason. `None` for a comment.
        rule: Option<&'static str>,
        /// Why it can have no pair, if the rule is `infeasible`.
        proof: Option<String>,
    },
    Constant,
}

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Covered(_) => "covered",
            Self::Uncovered => "uncovered",
            Self::Justified { .. } => "justified",
            Self::Constant => "constant",
        }
    }

    pub fn is_gap(&self) -> bool {
        *self == Self::Uncovered
    }

    pub fn justification(&self) -> Option<&str> {
        if let Self::Justified { reason, .. } = self { Some(reason) } else { None }
    }

    pub fn rule(&self) -> Option<&'static str> {
        if let Self::Justified { rule, .. } = self { *rule } else { None }
    }

    pub fn proof(&self) -> Option<&str> {
        if let Self::Justified { proof, .. } = self { proof.as_deref() } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Unmeasured {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub site: site::Unmeasured,
    /// If it stands for a target that was not built, a digest of each item of that.
    pub unbuilt_items: Vec<Digest>,
    pub justification: Option<String>,
}

impl Unmeasured {
    /// Whether it fails a gate that asks for 100%.
    pub fn is_gap(&self) -> bool {
        self.justification.is_none() && self.site.cause != Cause::CompileTime
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub site: site::Function,
    pub entered_by: Witnesses,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub extent: Extent,
    pub expansion: Option<site::Expansion>,
    pub reached_by: Witnesses,
    /// If it was not reached: the reason given for the only outcome that reaches it.
    pub justification: Option<String>,
}

impl Statement {
    pub fn is_gap(&self) -> bool {
        self.reached_by.is_empty() && self.justification.is_none()
    }
}

/// Code that `cfg` removed. It is a gap, and has an id, only under `--strict`.
#[derive(Clone, Debug)]
pub struct NotCompiled {
    pub id: String,
    pub aliases: Aliases,
    pub file: String,
    pub site: site::NotCompiled,
}

/// A `// mcdc: justify` comment on code that was compiled.
#[derive(Clone, Debug)]
pub struct Justification {
    pub file: String,
    /// The extent of the comment.
    pub extent: Extent,
    /// The extent of the decision, of the macro call whose expansions it is for, or of the code
    /// whose mutation points it is for.
    pub decision: Extent,
    /// Counted from 0. `None` for the whole decision.
    pub condition: Option<usize>,
    /// Whether it justifies missed mutants, and not a gap.
    pub is_for_mutants: bool,
    pub reason: String,
    /// Whether it still justifies a gap.
    pub needed: bool,
}

/// Code that the user took out of the count.
#[derive(Clone, Debug)]
pub struct Exclusion {
    pub file: String,
    /// `None` for a whole file.
    pub extent: Option<Extent>,
    /// How that code begins, such as `impl Debug for Frame`.
    pub item: Option<String>,
    pub reason: String,
    /// How many conditions it takes out.
    pub conditions: usize,
}
