//! The `infeasible` rule, which justifies each gap that the solver proves no test can close.

use crate::{Coverage, Decision, Status};
use mcdc_logic::{Criterion, Evaluation};
use std::collections::{BTreeMap, HashMap};

/// By the id of a decision, why each of its infeasible conditions has no pair.
pub type Proofs = HashMap<String, BTreeMap<usize, String>>;

impl Coverage {
    /// Call this after the comments and the other rules, which go first.
    pub(crate) fn justify_proved(&mut self, reason: &str, proofs: &Proofs) {
        for decision in &mut self.decisions {
            for (&condition, proof) in proofs.get(&decision.id).into_iter().flatten() {
                if decision.statuses[condition].is_gap() {
                    decision.statuses[condition] = Status::Justified {
                        reason: reason.trim().into(),
                        rule: Some("infeasible"),
                        proof: Some(proof.clone()),
                    };
                }
            }
        }
        self.justify_statements();
        self.justify_mutants();
    }
}

impl Decision {
    /// The reason why no test gives it an outcome that it lacks. A proof only says that a condition
    /// has no pair, so a test must have shown which outcome is the possible one.
    pub(crate) fn reason_for_untaken(&self, criterion: Criterion) -> Option<&str> {
        let is_proved = !self.vectors.is_empty()
            && self.opposites_always_pair(criterion)
            && !self.statuses.iter().any(|it| matches!(it, Status::Covered(_)));
        let mut reasons = self.statuses.iter().filter(|it| it.proof().is_none() || is_proved);
        reasons.find_map(Status::justification).filter(|_| !self.has_gaps())
    }

    /// The reason why `condition` never decides the outcome with another value than its `only` one.
    pub(crate) fn reason_for_only_value(
        &self,
        (condition, only): (usize, bool),
        criterion: Criterion,
    ) -> Option<&str> {
        let mut seen =
            self.vectors.iter().map(|it| Evaluation::new(&self.site.formula, it.vector.clone()));
        let status = &self.statuses[condition];
        status.justification().filter(|_| {
            status.proof().is_none()
                || (self.opposites_always_pair(criterion)
                    && seen.any(|it| it.shows(condition, only)))
        })
    }

    /// Whether any two vectors with opposite outcomes are a pair for some condition.
    fn opposites_always_pair(&self, criterion: Criterion) -> bool {
        self.statuses.len() == 1 || (criterion == Criterion::Masking && self.site.formula.is_lazy())
    }
}
