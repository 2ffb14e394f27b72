//! Trims a sequence with new coverage to the steps that lead there.
//!
//! What is left ends in the state that is new, so that mutations go on from that state. This is also
//! how the count of a timer is found: a loop of any length that passes it is cut where it expires.

use super::problem::SearchProblem;
use super::sequence::Sequence;
use crate::harness::{Case, Sandbox, TrialOutcome};
use anyhow::Result;
use mcdc_harness::protocol::{Detail, ProbeHit, TrialReport};

/// A case, and the hits that one of its operations was the first of all to make.
pub struct Untrimmed {
    pub case: Case,
    pub hits: Vec<ProbeHit>,
}

impl Untrimmed {
    /// The shortest case found that makes the same hits. Adds its trials to `trials`.
    pub fn trimmed(
        &self,
        problem: &SearchProblem<'_>,
        sandbox: &mut Sandbox<'_>,
        trials: &mut u64,
    ) -> Result<Option<(Case, TrialReport)>> {
        let (api, grammar) = (problem.api, &problem.grammars[self.case.grammar]);
        let Some(whole) = Sequence::of(api, grammar, &self.case.call) else { return Ok(None) };
        let mut run = |call| -> Result<_> {
            let Some(call) = call else { return Ok(None) };
            let case = Case { call, ..self.case };
            *trials += 1;
            Ok(match sandbox.run_one(case.trial(api, Detail::Hits))? {
                Some(TrialOutcome::Reported(report)) if self.is_repeated_in(&report) => {
                    Some((case, report))
                }
                _ => None,
            })
        };
        let mut sequence = whole.clone();
        sequence.truncate(self.hits.first().map_or(0, |hit| hit.first_at as usize));
        let mut best = run(sequence.clone().into_call(api, grammar))?;
        if best.is_none() {
            (sequence, best) = (whole, run(Some(self.case.call.clone()))?);
        }
        for at in (0..sequence.steps.len()).rev() {
            let mut shorter = sequence.clone();
            shorter.steps.remove(at);
            if let Some(found) = run(shorter.clone().into_call(api, grammar))? {
                (sequence, best) = (shorter, Some(found));
            }
        }
        Ok(best)
    }

    fn is_repeated_in(&self, report: &TrialReport) -> bool {
        let is_made = |hit: &ProbeHit| {
            report.hits.iter().any(|it| it.probe == hit.probe && it.mask == hit.mask)
        };
        report.ending.finished() && self.hits.iter().all(is_made)
    }
}
