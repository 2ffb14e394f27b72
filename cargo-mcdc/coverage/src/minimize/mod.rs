//! Finds a smallest set of tests that has the coverage of them all.
//!
//! Most goals need any one test from some set, which makes this a hitting set problem. A pair needs
//! two tests that fit each other. So when a choice loses a pair, we add the set of tests that could
//! restore it, and choose again. Every such set is necessary, so the first choice that loses
//! nothing is a smallest one.

mod hitting_set;

use super::{Coverage, Decision, Observation, Status};
use hitting_set::HittingSetSearch;
use mcdc_logic::{Evaluation, PairRule};
use mcdc_run::Witnesses;
use std::collections::BTreeSet;

pub struct TestSelection {
    pub tests: Witnesses,
    /// If not, the search gave up, and all that is known is that no one test can be spared.
    pub proved_smallest: bool,
}

impl Coverage {
    /// Keeps every level of coverage. The run must record every test behind each vector.
    pub fn minimize(&self) -> TestSelection {
        let mut needs = self.single_needs();
        let paired = self.paired_decisions();
        let mut search = HittingSetSearch::new();
        let mut tests = Witnesses::new();
        loop {
            tests = search.smallest(&needs, tests);
            let before = needs.len();
            needs.extend(paired.iter().flat_map(|decision| decision.lost_pairs(&tests)));
            if needs.len() == before {
                return TestSelection { tests, proved_smallest: !search.gave_up() };
            }
        }
    }

    /// For each of `candidates` in turn, whether it adds nothing to the tests that are left. A
    /// caught mutant keeps its catcher, and a decision with a gap keeps all its vectors, since any
    /// of them may be half of a missing pair.
    pub fn needless_tests(&self, candidates: &[Witnesses]) -> Vec<bool> {
        let open = self.decisions.iter().filter(|it| it.has_gaps()).flat_map(|it| &it.vectors);
        let outcomes = self.mutants().map(|it| &it.mutant.outcome);
        let catchers = outcomes.filter(|it| it.is_caught()).filter_map(|it| it.tests());
        let (mut needs, paired) = (self.single_needs(), self.paired_decisions());
        needs.extend(open.map(|seen| &seen.tests).chain(catchers).cloned());
        let mut kept = Witnesses::from_iter(0..self.tests.len());
        let try_without = |candidate: &Witnesses| {
            let others = &kept - candidate;
            let is_lost =
                |need: &Witnesses| !need.is_disjoint(candidate) && need.is_disjoint(&others);
            let is_needless = !needs.iter().any(is_lost)
                && paired.iter().all(|decision| decision.lost_pairs(&others).next().is_none());
            if is_needless {
                kept = others;
            }
            is_needless
        };
        candidates.iter().map(try_without).collect()
    }

    /// The sets of tests of which each level of coverage needs one, apart from pairs.
    fn single_needs(&self) -> BTreeSet<Witnesses> {
        let entries = self.functions.iter().map(|one| one.entered_by.clone());
        let statements = self.statements.iter().flatten().map(|one| one.reached_by.clone());
        let all = self.decisions.iter().flat_map(single_needs).chain(entries).chain(statements);
        all.filter(|need| !need.is_empty()).collect()
    }

    fn paired_decisions(&self) -> Vec<PairedDecision<'_>> {
        let paired = |decision| PairedDecision {
            decision,
            evaluations: decision.evaluations(),
            rules: decision.rules(self.criterion),
        };
        self.decisions.iter().map(paired).collect()
    }
}

/// A decision, with what it takes to find its pairs again among fewer tests.
struct PairedDecision<'a> {
    decision: &'a Decision,
    evaluations: Vec<Evaluation>,
    rules: Vec<PairRule>,
}

impl PairedDecision<'_> {
    /// For each pair that the `chosen` tests lack, the others of which it needs one.
    fn lost_pairs(&self, chosen: &Witnesses) -> impl Iterator<Item = Witnesses> {
        let Self { decision, evaluations, rules } = self;
        let has_pair = |&k: &usize| matches!(decision.statuses[k], Status::Covered(Some(_)));
        let covered = (0..rules.len()).filter(has_pair);
        covered.filter_map(move |k| to_restore(decision, evaluations, k, rules[k], chosen))
    }
}

/// For each outcome and each value of a condition that counts, the tests that gave it.
fn single_needs(decision: &Decision) -> impl Iterator<Item = Witnesses> {
    let behind = |fits: &dyn Fn(&Observation) -> bool| -> Witnesses {
        decision
            .vectors
            .iter()
            .filter(|seen| fits(seen))
            .flat_map(|seen| &seen.tests)
            .copied()
            .collect()
    };
    let outcomes =
        decision.outcomes().map(move |(outcome, _)| behind(&|seen| seen.outcome == outcome));
    let values = (0..decision.statuses.len()).flat_map(move |k| {
        decision.values(k).map(move |(value, _)| behind(&|seen| seen.vector.0[k] == Some(value)))
    });
    outcomes.chain(values)
}

/// If `chosen` has no pair for `condition`, other tests of which any pair needs one.
fn to_restore(
    decision: &Decision,
    evaluations: &[Evaluation],
    condition: usize,
    rule: PairRule,
    chosen: &Witnesses,
) -> Option<Witnesses> {
    let tests = |vector: usize| &decision.vectors[vector].tests;
    let side = |value: bool| -> (Vec<usize>, Vec<usize>) {
        let fits =
            |one: &Evaluation| one.decisive[condition] && one.vector.0[condition] == Some(value);
        let vectors = (0..evaluations.len()).filter(|&vector| fits(&evaluations[vector]));
        vectors.partition(|&vector| !tests(vector).is_disjoint(chosen))
    };
    let ((kept_false, lost_false), (kept_true, lost_true)) = (side(false), side(true));
    let completes = |vector: &usize| {
        let pairs =
            |&other: &usize| evaluations[*vector].pairs_with(&evaluations[other], condition, rule);
        kept_false.iter().any(pairs)
    };
    if kept_true.iter().any(completes) {
        return None;
    }
    let useful = lost_false.into_iter().chain(lost_true.into_iter().filter(completes));
    Some(useful.flat_map(tests).copied().collect())
}
