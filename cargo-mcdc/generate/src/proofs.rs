//! Keeps generated tests from breaking what a proof of infeasibility assumes.
//!
//! Such a proof may rest on what the crate's own code does with its private items. A test can do
//! otherwise, and would then cover a condition in a way that the product cannot.

use crate::goals::Event;
use mcdc_coverage::{Coverage, Decision};
use mcdc_solve::AdviceTable;

/// Such a decision may have no gap, yet its advice is needed, to learn what the proof assumes.
pub fn is_justified_by_proof(decision: &Decision) -> bool {
    decision.statuses.iter().any(|status| status.proof().is_some())
}

/// Whether `event` is a vector that the crate's own code is proved never to produce.
pub fn is_ruled_out(coverage: &Coverage, advice: &AdviceTable, event: &Event) -> bool {
    let Event::Vector(decision, vector) = event else { return false };
    advice.of(&coverage.decisions[*decision]).ruled_out.contains(vector)
}

/// The names of the structs whose fields have bounds, which a struct expression could break.
pub fn bounded_structs(coverage: &Coverage, advice: &AdviceTable) -> Vec<String> {
    coverage.decisions.iter().flat_map(|it| &advice.of(it).bounded_structs).cloned().collect()
}
