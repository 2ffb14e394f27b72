//! The panel that a page shows for one decision: its conditions, and its truth table with the
//! pairs.

use super::requirement_pages::RequirementPages;
use crate::expansions::ExpansionGroup;
use crate::remark::{Remark, uncovered_in_words};
use crate::results::ReportInput;
use askama::Template;
use mcdc_coverage::{Coverage, Decision, GapStanding, Ratio, Status};
use mcdc_logic::Vector;
use mcdc_run::{DOCTESTS, Test};
use mcdc_solve::Advice;
use std::collections::{BTreeMap, BTreeSet};

/// Beyond these the page says how many more the JSON report has. A pair is always shown.
const VECTORS_SHOWN: usize = 128;
const TESTS_SHOWN: usize = 12;

pub const WORST_FIRST: [&str; 6] =
    ["uncovered", "infeasible", "unmeasured", "justified", "covered", "constant"];

#[derive(Template)]
#[template(path = "html/decision.html", whitespace = "minimize")]
pub struct Panel<'a> {
    coverage: &'a Coverage,
    requirements: &'a RequirementPages<'a>,
    /// The ids of what it implements, each with the conditions that its own tests leave open.
    implemented: BTreeMap<&'a str, BTreeSet<usize>>,
    pub decision: &'a Decision,
    alike: ExpansionGroup<'a>,
    advice: &'a Advice,
    pub ratio: Ratio,
    /// `None` without a gap.
    pub standing: Option<GapStanding>,
}

struct VectorRow<'a> {
    number: usize,
    cells: Vec<PairCell>,
    outcome: bool,
    tests: Vec<TestEntry<'a>>,
    more_tests: usize,
}

struct TestEntry<'a> {
    name: String,
    /// The ids of requirements.
    verifies: Vec<&'a str>,
}

struct PairCell {
    letter: char,
    /// The number of the other vector, where this one is half of the condition's pair.
    partner: Option<usize>,
}

impl<'a> Panel<'a> {
    pub fn new(
        results: &ReportInput<'a>,
        requirements: &'a RequirementPages<'a>,
        alike: ExpansionGroup<'a>,
    ) -> Self {
        let decision = alike.first;
        let mut implemented = BTreeMap::<_, BTreeSet<_>>::new();
        let traced =
            |one: &&Decision| results.coverage.traceability.as_ref()?.by_decision.get(&one.id);
        for (id, open) in alike.all.iter().filter_map(traced).flatten() {
            implemented.entry(&**id).or_default().extend(open);
        }
        let standing = decision.has_gaps().then(|| results.verdict.standing(&decision.id));
        Self {
            coverage: results.coverage,
            requirements,
            implemented,
            decision,
            alike,
            advice: results.advice.of(decision),
            ratio: decision.totals().mcdc(),
            standing,
        }
    }

    pub fn in_each(&self) -> String {
        self.alike.in_each()
    }

    /// The worst of its conditions' statuses.
    pub fn status(&self) -> &'static str {
        let conditions = || 0..self.decision.statuses.len();
        let occurs =
            |name: &&str| conditions().any(|k| self.advice.status(self.decision, k) == *name);
        WORST_FIRST.into_iter().find(occurs).unwrap_or("constant")
    }

    /// Whether the table shows before it is asked for.
    fn is_open(&self) -> bool {
        self.standing.is_some() || self.decision.totals().justified > 0
    }

    fn code(&self, condition: usize) -> &'a str {
        let condition = &self.decision.site.conditions[condition];
        self.coverage.file(&self.decision.file).with_operand(&condition.text, condition.extent)
    }

    /// Why a condition has its status.
    fn reasons(&self, condition: usize) -> Remark {
        let status = &self.decision.statuses[condition];
        let reason = match status {
            Status::Covered(Some([one, other])) => {
                format!("by vectors {} and {}", one + 1, other + 1)
            }
            Status::Covered(None) => "this alternative was taken".into(),
            Status::Uncovered | Status::Justified { .. } => {
                let reason = self.advice.reason(self.decision, condition);
                reason.unwrap_or_else(|| uncovered_in_words(self.decision, condition)).into()
            }
            Status::Constant => "has one possible value, so it is not counted".into(),
        };
        Remark::plain(reason).with_rule(status).with_search(self.decision, condition)
    }

    /// The requirements whose own tests leave a condition open.
    fn open_for(&self, condition: usize) -> Vec<&'a str> {
        let all = self.implemented.iter();
        all.filter(|(_, open)| open.contains(&condition)).map(|(&id, _)| id).collect()
    }

    /// The tests behind a vector. Those of the decision's own requirements come first, and then
    /// those of any other, so that they are among the few that are shown.
    fn tests(&self, vector: usize) -> Vec<TestEntry<'a>> {
        let entry = |test: &Test| TestEntry {
            name: self.coverage.test_name(test),
            verifies: self.requirements.verified_by(test),
        };
        let witnesses = self.alike.tests(vector).into_iter();
        let mut tests = Vec::from_iter(witnesses.map(|test| entry(&self.coverage.tests[test])));
        tests.sort_by(|one, next| one.name.cmp(&next.name));
        tests.dedup_by(|next, one| next.name == one.name);
        tests.sort_by_key(|TestEntry { verifies, .. }| {
            (!verifies.iter().any(|id| self.implemented.contains_key(id)), verifies.is_empty())
        });
        tests
    }

    /// Whether a doctest that the run could not name is behind a vector.
    fn has_unnamed_doctest(&self) -> bool {
        let vectors = self.alike.all.iter().flat_map(|one| &one.vectors);
        let mut tests =
            vectors.flat_map(|seen| &seen.tests).map(|&test| &self.coverage.tests[test]);
        tests.any(|test| test.name.is_none() && test.binary == DOCTESTS)
    }

    fn rows(&self) -> Vec<VectorRow<'a>> {
        let rows = self.decision.vectors.iter().enumerate().map(|(index, seen)| {
            let cell = |(value, status): (&Option<bool>, &Status)| PairCell {
                letter: Vector::letter(*value),
                partner: match *status {
                    Status::Covered(Some([one, other] | [other, one])) if one == index => {
                        Some(other + 1)
                    }
                    _ => None,
                },
            };
            let mut tests = self.tests(index);
            VectorRow {
                number: index + 1,
                cells: seen.vector.0.iter().zip(&self.decision.statuses).map(cell).collect(),
                outcome: seen.outcome,
                more_tests: tests.drain(TESTS_SHOWN.min(tests.len())..).count(),
                tests,
            }
        });
        let is_paired = |row: &VectorRow| row.cells.iter().any(|cell| cell.partner.is_some());
        rows.filter(|row| row.number <= VECTORS_SHOWN || is_paired(row)).collect()
    }
}
