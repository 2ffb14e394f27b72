//! The advice for the decisions that are about to be shown. No verdict depends on it.

use crate::advice::Advice;
use crate::advisor::Advisor;
use mcdc_coverage::{Coverage, Decision};
use mcdc_system::threads;
use rayon::prelude::*;
use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;

/// Each parses the sources for itself, so more would cost much memory.
const MOST_ADVISORS: usize = 2;
/// Below this, parsing twice costs more than a second advisor saves.
const FUNCTIONS_FOR_EACH: usize = 16;

#[derive(Debug, Default)]
pub struct AdviceTable {
    by_id: HashMap<String, Advice>,
    /// The functions on which the solver failed, and which have no advice.
    failed: Vec<String>,
}

impl AdviceTable {
    /// `decisions` are of `coverage`, in its order. For `fill`, see [`Advisor::advise`].
    pub fn new(coverage: &Coverage, decisions: &[&Decision], fill: Option<bool>) -> Self {
        Self::made_by(decisions, || {
            let mut advisor = Advisor::new(coverage);
            move |decision: &Decision| advisor.advise(decision, fill)
        })
    }

    pub fn for_every_gap(coverage: &Coverage) -> Self {
        let open = coverage.decisions.iter().filter(|one| one.has_gaps());
        Self::new(coverage, &Vec::from_iter(open), None)
    }

    fn made_by<A>(decisions: &[&Decision], new_advisor: impl Fn() -> A + Sync) -> Self
    where
        A: FnMut(&Decision) -> Advice,
    {
        let functions = Vec::from_iter(decisions.chunk_by(|one, next| one.shares_function(next)));
        let advisors = functions.len().div_ceil(FUNCTIONS_FOR_EACH).min(MOST_ADVISORS);
        let share = |first: usize| {
            let (mut table, mut advise) = (Self::default(), new_advisor());
            for function in functions.iter().skip(first).step_by(advisors) {
                let advice = || Vec::from_iter(function.iter().map(|one| advise(one)));
                match panic::catch_unwind(AssertUnwindSafe(advice)) {
                    Ok(all) => table.by_id.extend(function.iter().map(|it| it.id.clone()).zip(all)),
                    Err(_) => table.failed.push(function[0].site.function.clone()),
                }
            }
            table
        };
        let all = || Vec::from_par_iter((0..advisors).into_par_iter().map(share));
        let shares = (advisors > 1).then(|| threads::in_parallel(all).ok()).flatten();
        let mut table = Self::default();
        for share in shares.unwrap_or_else(|| (0..advisors).map(share).collect()) {
            table.by_id.extend(share.by_id);
            table.failed.extend(share.failed);
        }
        table.failed.sort();
        table
    }

    /// Empty for a decision that was not asked about.
    pub fn of(&self, decision: &Decision) -> &Advice {
        static NONE: LazyLock<Advice> = LazyLock::new(Advice::default);
        self.by_id.get(&decision.id).unwrap_or(&NONE)
    }

    pub fn has(&self, decision: &Decision) -> bool {
        self.by_id.contains_key(&decision.id)
    }

    /// How many of their conditions are proved to have no pair.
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

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_logic::Criterion;
    use mcdc_run::sample::Sample;

    #[test]
    fn a_failure_costs_the_advice_of_one_function() {
        let mut sample = Sample::marked("fn f() { «a»; } fn g() { «b»; }");
        sample.0.run.decisions[1].site.function = "subject::g".into();
        let coverage = Coverage::new(sample.0, Criterion::Masking, &[]).unwrap();
        let fails_on_a = |decision: &Decision| {
            assert_ne!(decision.site.text, "a");
            Advice::default()
        };
        let table = AdviceTable::made_by(&Vec::from_iter(&coverage.decisions), || fails_on_a);
        assert_eq!(
            Vec::from_iter(coverage.decisions.iter().map(|it| table.has(it))),
            [false, true]
        );
        assert!(table.warnings().next().unwrap().contains("`subject::f`"));
    }
}
