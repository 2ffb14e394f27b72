//! Runs the solver on the decisions that a report will show, and holds the advice by id.
//!
//! Advice changes no verdict, except that a mutant can be proved equivalent, and that the settings
//! can justify what is proved infeasible.

use crate::advice::{Advice, Input, MutantAdvice};
use crate::advisor::Advisor;
use mcdc_coverage::{Coverage, Decision, Mutant, Proof, Proofs};
use mcdc_system::threads;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

/// Each advisor parses the sources for itself, so more of them would cost much memory.
const MAX_ADVISORS: usize = 2;
/// With fewer functions for each advisor, parsing twice costs more than a second one saves.
const FUNCTIONS_PER_ADVISOR: usize = 16;

#[derive(Debug, Default)]
pub struct AdviceTable {
    by_id: HashMap<String, Advice>,
    /// By the id of a mutant.
    mutants: HashMap<String, MutantAdvice>,
    /// The functions on which the solver failed, and which have no advice.
    failed: BTreeSet<String>,
}

impl AdviceTable {
    /// `decisions` must be in the order of `coverage`. For `fill`, see [`Advisor::advise`].
    pub fn new(coverage: &Coverage, decisions: &[&Decision], fill: Option<bool>) -> Self {
        let (by_id, failed) = by_function(decisions, || {
            let mut advisor = Advisor::new(coverage);
            move |decision: &Decision| vec![(decision.id.clone(), advisor.advise(decision, fill))]
        });
        Self { by_id, failed, ..Self::default() }
    }

    /// For as few `decisions` as one advisor would get. `advise` answers for those of one function.
    pub(super) fn on_this_thread(
        decisions: &[&Decision],
        mut advise: impl FnMut(&[&Decision]) -> Vec<Advice>,
    ) -> Self {
        let (by_id, failed) = in_turn(&functions_of(decisions), |function| {
            function.iter().map(|it| it.id.clone()).zip(advise(function)).collect()
        });
        Self {
            by_id: by_id.into_iter().collect(),
            failed: failed.into_iter().collect(),
            ..Self::default()
        }
    }

    pub(super) fn needs_one_advisor(decisions: &[&Decision]) -> bool {
        functions_of(decisions).len() <= FUNCTIONS_PER_ADVISOR
    }

    pub(super) fn insert(&mut self, decision: &Decision, advice: Advice) {
        self.by_id.insert(decision.id.clone(), advice);
    }

    /// Also marks in `coverage` the mutants that are proved equivalent.
    pub fn for_missed_mutants(coverage: &mut Coverage) -> Self {
        let open =
            coverage.decisions.iter().filter(|one| one.mutants.iter().any(Mutant::is_missed));
        let (mutants, failed) = by_function(&Vec::from_iter(open), || {
            let mut advisor = Advisor::new(coverage);
            move |decision: &Decision| {
                let missed = decision.mutants.iter().filter(|it| it.is_missed());
                missed
                    .map(|it| (it.id.clone(), advisor.advise_on_mutant(decision, it.mutation)))
                    .collect()
            }
        });
        coverage.mark_equivalent(|it| mutants.get(&it.id) == Some(&MutantAdvice::Equivalent));
        Self { mutants, failed, ..Self::default() }
    }

    /// Drops the advice of each decision about which something is proved.
    pub fn forget_proofs(&mut self) {
        self.by_id.retain(|_, it| it.infeasible.is_empty() && it.ruled_out.is_empty());
    }

    pub fn with(mut self, other: Self) -> Self {
        self.by_id.extend(other.by_id);
        self.mutants.extend(other.mutants);
        self.failed.extend(other.failed);
        self
    }

    pub fn for_every_gap(coverage: &Coverage) -> Self {
        let open = coverage.decisions.iter().filter(|one| one.has_gaps());
        Self::new(coverage, &Vec::from_iter(open), None)
    }

    /// What the rule `infeasible` rests on.
    pub fn proofs(coverage: &Coverage) -> Proofs {
        let all = Self::for_every_gap(coverage).by_id.into_iter();
        let proof =
            |it: Advice| Proof { reasons: it.infeasible, is_unreachable: it.is_unreachable };
        all.map(|(id, advice)| (id, proof(advice))).collect()
    }

    /// Inputs on which a missed mutant behaves differently from the code, if any are known.
    pub fn killing_inputs(&self, mutant: &Mutant) -> &[Input] {
        if let Some(MutantAdvice::KilledBy(inputs)) = self.mutants.get(&mutant.id) {
            inputs
        } else {
            &[]
        }
    }

    /// Empty for a decision that was not asked about.
    pub fn of(&self, decision: &Decision) -> &Advice {
        static NONE: LazyLock<Advice> = LazyLock::new(Advice::default);
        self.by_id.get(&decision.id).unwrap_or(&NONE)
    }

    pub fn has(&self, decision: &Decision) -> bool {
        self.by_id.contains_key(&decision.id)
    }

    /// How many conditions of these decisions are proved to have no pair.
    pub fn infeasible_among(&self, decisions: &[Decision]) -> usize {
        decisions.iter().map(|one| self.of(one).infeasible.len()).sum()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.failed.iter().map(|function| {
            format!(
                "the solver failed on `{function}`, so its gaps have no advice; please report this"
            )
        })
    }
}

/// Shares the functions out among advisors. Returns the advice by id, and the functions on which an
/// advisor panicked.
fn by_function<A, T>(
    decisions: &[&Decision],
    new_advisor: impl Fn() -> A + Sync,
) -> (HashMap<String, T>, BTreeSet<String>)
where
    A: FnMut(&Decision) -> Vec<(String, T)>,
    T: Send,
{
    let functions = functions_of(decisions);
    let advisors = functions.len().div_ceil(FUNCTIONS_PER_ADVISOR).min(MAX_ADVISORS);
    // Neighbouring functions have callers and fields in common, which an advisor analyses once.
    let share = |number: usize| {
        let [start, end] = [number, number + 1].map(|it| it * functions.len() / advisors);
        let mut advise = new_advisor();
        in_turn(&functions[start..end], |all| all.iter().flat_map(|it| advise(it)).collect())
    };
    let all = || Vec::from_par_iter((0..advisors).into_par_iter().map(share));
    let shares = (advisors > 1).then(|| threads::in_parallel(all).ok()).flatten();
    let (results, failed): (Vec<_>, Vec<_>) =
        shares.unwrap_or_else(|| (0..advisors).map(share).collect()).into_iter().unzip();
    (results.into_iter().flatten().collect(), failed.into_iter().flatten().collect())
}

fn functions_of<'a, 'd>(decisions: &'a [&'d Decision]) -> Vec<&'a [&'d Decision]> {
    decisions.chunk_by(|one, next| one.shares_function(next)).collect()
}

/// The work of one advisor.
fn in_turn<T>(
    functions: &[&[&Decision]],
    mut advise: impl FnMut(&[&Decision]) -> Vec<(String, T)>,
) -> (Vec<(String, T)>, Vec<String>) {
    let (mut results, mut failed) = (Vec::new(), Vec::new());
    for function in functions {
        match panic::catch_unwind(AssertUnwindSafe(|| advise(function))) {
            Ok(all) => results.extend(all),
            Err(_) => failed.push(function[0].site.function.clone()),
        }
    }
    (results, failed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_logic::Criterion;
    use mcdc_run::sample::Sample;

    #[test]
    fn a_failure_costs_the_advice_of_one_function() {
        let mut sample = Sample::marked("fn f() { «a»; } fn g() { «b»; }");
        sample.0.run.decisions[1].site.function = "subject::g".into();
        let coverage = Coverage::new(sample.0, Criterion::Masking, &Default::default()).unwrap();
        let fails_on_a = |decision: &Decision| {
            assert_ne!(decision.site.text, "a");
            vec![(decision.id.clone(), Advice::default())]
        };
        let (by_id, failed) = by_function(&Vec::from_iter(&coverage.decisions), || fails_on_a);
        let table = AdviceTable { by_id, failed, ..AdviceTable::default() };
        assert_eq!(
            Vec::from_iter(coverage.decisions.iter().map(|it| table.has(it))),
            [false, true]
        );
        assert!(table.warnings().next().unwrap().contains("`subject::f`"));
    }
}
