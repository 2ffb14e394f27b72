//! The `infeasible` rule, which justifies each gap that the solver proves no test can close.

use crate::{Coverage, Status};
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
