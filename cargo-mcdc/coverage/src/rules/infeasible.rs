//! The `infeasible` rule, which justifies each gap that the solver proves no test can close.

use crate::{Coverage, Decision, Status};
use mcdc_logic::{Criterion, Evaluation};
use std::collections::{BTreeMap, HashMap};

/// By the id of a decision.
pub type Proofs = HashMap<String, Proof>;

pub struct Proof {
    /// Why each infeasible condition has no pair.
    pub reasons: BTreeMap<usize, String>,
    /// Whether it is also proved that no test can reach the decision.
    pub is_unreachable: bool,
}

impl Coverage {
    /// Call this after the comments and the other rules, which go first.
    pub(crate) fn justify_proved(&mut self, reason: &str, proofs: &Proofs) {
        for decision in &mut self.decisions {
            // That a condition has no pair is no reason for its code never to run.
            let applies = |proof: &&Proof| proof.is_unreachable || !decision.vectors.is_empty();
            let Some(Proof { reasons, .. }) = proofs.get(&decision.id).filter(applies) else {
                continue;
            };
            for (&condition, proof) in reasons {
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
