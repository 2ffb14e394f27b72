//! What a run observed, before any criterion is applied. This is what a saved run holds.

use crate::{Mutant, MutantSet, Provenance, Test, TestResult, Witnesses, site};
use mcdc_logic::{Formula, Vector};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// One run of the tests, or several merged. Every list is sorted by file and position. A `file` is
/// relative to the workspace root, with `/`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// One entry, or one for each run that was merged.
    pub provenance: Vec<Provenance>,
    /// The [`mcdc_source::source_hash`] of every source file of the measured crates.
    pub sources: BTreeMap<String, String>,
    /// Everything that a [`Witnesses`] set can name.
    pub tests: Vec<Test>,
    /// The result of each test that is known to have run or been ignored, sorted. Format 1 has none.
    #[serde(default)]
    pub results: Vec<TestResult>,
    /// By [`Test::binary`], the name, root and edition of its crate. Format 1 has none.
    #[serde(default)]
    pub test_crates: BTreeMap<String, mcdc_source::Unit>,
    pub tests_run: usize,
    pub tests_failed: bool,
    /// Whether the witnesses are every test behind each observation, and not just one of them.
    pub per_test: bool,
    pub decisions: Vec<Decision>,
    pub unmeasured: Vec<Unmeasured>,
    pub functions: Vec<Function>,
    /// `None` unless statements were measured.
    pub statements: Option<Vec<Statement>>,
    /// Whether the decisions have their mutants.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_mutants: bool,
    /// `None` unless the build had all kinds of mutant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<Vec<MutationPoint>>,
    /// What `cfg` removed from every build of this run.
    #[serde(default)]
    pub not_compiled: Vec<NotCompiled>,
    /// By file, the product code under a `cfg` that some build kept. A merge takes what one run
    /// has here out of the other's `not_compiled`, which gives the same extent for it.
    #[serde(default)]
    pub compiled: BTreeMap<String, BTreeSet<mcdc_source::Extent>>,
    /// Each compilation of a measured crate. Format 1 has none.
    #[serde(default)]
    pub units: BTreeSet<mcdc_source::Unit>,
    /// By its root, the files of each library or binary that is unmeasured since it was not built.
    /// They are among the `sources`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unbuilt: BTreeMap<String, BTreeSet<String>>,
    /// Whether a release with format 1 measured all of it. Those measured less, listed no code as
    /// not compiled, and gave functions shorter names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_format_1: bool,
}

impl Run {
    pub fn is_strict(&self) -> bool {
        self.provenance.iter().any(|one| one.strict)
    }

    /// The mutants that it has.
    pub fn mutant_set(&self) -> MutantSet {
        match (self.has_mutants, &self.points) {
            (false, _) => MutantSet::None,
            (true, None) => MutantSet::Conditions,
            (true, Some(_)) => MutantSet::All,
        }
    }

    /// The id, the formula and the mutants of each decision, and then of each mutation point.
    pub fn mutant_lists(
        &mut self,
    ) -> impl Iterator<Item = (&str, Option<&Formula>, &mut Vec<Mutant>)> {
        let (decisions, points) = (self.decisions.iter_mut(), self.points.iter_mut().flatten());
        let decisions = decisions.map(|it| (&*it.id, Some(&it.site.formula), &mut it.mutants));
        decisions.chain(points.map(|it| (&*it.id, None, &mut it.mutants)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decision {
    /// The key of its probe, which is the same in every build of the same source. Reports and
    /// baselines have ids of their own.
    pub id: String,
    pub file: String,
    pub site: site::Decision,
    pub vectors: BTreeMap<Vector, Witnesses>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<Mutant>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MutationPoint {
    pub id: String,
    pub file: String,
    pub site: site::MutationPoint,
    pub is_reached: bool,
    /// A bit for each replacement that the types do not allow. For a macro's expansion, that is
    /// known only once it has run.
    pub ruled_out: u64,
    pub mutants: Vec<Mutant>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unmeasured {
    pub id: String,
    pub file: String,
    pub site: site::Unmeasured,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub id: String,
    pub file: String,
    pub site: site::Function,
    pub entered_by: Witnesses,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub id: String,
    pub file: String,
    pub extent: mcdc_source::Extent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<site::Expansion>,
    pub reached_by: Witnesses,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotCompiled {
    pub file: String,
    pub site: site::NotCompiled,
}
