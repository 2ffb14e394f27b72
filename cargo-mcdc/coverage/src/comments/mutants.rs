//! Extends a justification to the mutant that forces the only value which its condition has.

use crate::{Coverage, Decision, MutantStatus};
use mcdc_logic::Criterion;
use mcdc_run::Mutation;

impl Coverage {
    /// Call this once the decisions are justified. A comment for the mutant itself goes first.
    pub(crate) fn justify_mutants(&mut self) {
        for decision in &mut self.decisions {
            for index in 0..decision.mutants.len() {
                let mutant = &decision.mutants[index];
                if mutant.is_missed()
                    && let Some(reason) = reason(decision, mutant.mutation, self.criterion)
                {
                    decision.mutants[index].status =
                        MutantStatus::Justified { reason: reason.into() };
                }
            }
        }
    }
}

/// Only a test with the other value could catch such a mutant, and the reason says why there is none.
fn reason(decision: &Decision, mutation: Mutation, criterion: Criterion) -> Option<&str> {
    match mutation {
        Mutation::Forced(condition, only) => {
            let was =
                |value| decision.vectors.iter().any(|it| it.vector.0[condition] == Some(value));
            let reason = decision.reason_for_only_value((condition, only), criterion);
            reason.filter(|_| was(only) && !was(!only))
        }
        Mutation::Arm if decision.took(false) && !decision.took(true) => {
            decision.reason_for_untaken(criterion)
        }
        _ => None,
    }
}
