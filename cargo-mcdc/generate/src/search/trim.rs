//! Trims a sequence with new coverage to the steps that lead there.
//!
//! What is left ends in the state that is new, so that mutations go on from that state. This is also
//! how the count of a timer is found: a loop of any length that passes it is cut where it expires.

use super::problem::SearchProblem;
use super::sequence::Sequence;
use crate::harness::{Case, Sandbox, TrialOutcome};
use anyhow::Result;
use mcdc_harness::Value;
use mcdc_harness::protocol::{Detail, ObservedValue, ProbeHit, TrialReport};

/// A state is given to at most this many functions, to see what they give back.
const MAX_OBSERVERS: usize = 16;
/// An output that is longer would leave no room for other steps.
const MAX_OUTPUT: usize = 200;

/// A case, and the hits that one of its operations was the first of all to make.
pub struct Untrimmed {
    pub case: Case,
    pub hits: Vec<ProbeHit>,
}

pub struct Trimmed {
    pub case: Case,
    pub report: TrialReport,
    /// The texts and bytes that its state gives back. What one end of a protocol writes, the other
    /// reads.
    pub outputs: Vec<Value>,
}

impl Untrimmed {
    /// The shortest case found that makes the same hits. Adds its trials to `trials`.
    pub fn trimmed(
        &self,
        problem: &SearchProblem<'_>,
        sandbox: &mut Sandbox<'_>,
        trials: &mut u64,
    ) -> Result<Option<Trimmed>> {
        let (api, grammar) = (problem.api, &problem.grammars[self.case.grammar]);
        let mut run = |call| -> Result<_> {
            let Some(call) = call else { return Ok(None) };
            let case = Case { call, ..self.case };
            *trials += 1;
            Ok(match sandbox.run_one(case.trial(api, Detail::Hits))? {
                Some(TrialOutcome::Reported(report)) => {
                    self.last_made_at(&report).map(|at| (case, report, at))
                }
                _ => None,
            })
        };
        let Some(mut best) = run(Some(self.case.call.clone()))? else { return Ok(None) };
        let own = Sequence::of(api, grammar, &self.case.call);
        for mut sequence in own.into_iter().chain(Sequence::all_within(api, &self.case.call)) {
            let Some(whole) = run(sequence.clone().into_call(api, grammar))? else { continue };
            let mut cut = sequence.clone();
            cut.truncate(whole.2);
            best = whole;
            if let Some(found) = run(cut.clone().into_call(api, grammar))? {
                (sequence, best) = (cut, found);
            }
            for at in (0..sequence.steps.len()).rev() {
                let mut shorter = sequence.clone();
                shorter.steps.remove(at);
                if let Some(found) = run(shorter.clone().into_call(api, grammar))? {
                    (sequence, best) = (shorter, found);
                }
            }
            break;
        }
        let ((case, report, _), mut outputs) = (best, Vec::new());
        let observers = grammar.observers(api, &case.call).into_iter().take(MAX_OBSERVERS);
        let observers = observers.map(|call| Case { call, ..case }.trial(api, Detail::Results));
        for (_, outcome) in sandbox.run(&Vec::from_iter(observers), &|_| true)? {
            *trials += 1;
            if let TrialOutcome::Reported(report) = outcome {
                report.results.iter().for_each(|it| add_outputs(it, &mut outputs));
            }
        }
        Ok(Some(Trimmed { case, report, outputs }))
    }

    /// How many operations had begun when the trial had made all of the hits, if it did and returned.
    fn last_made_at(&self, report: &TrialReport) -> Option<usize> {
        let made_at = |latest: usize, hit: &ProbeHit| {
            let same =
                report.hits.iter().find(|it| it.probe == hit.probe && it.mask == hit.mask)?;
            Some(latest.max(same.first_at as usize))
        };
        self.hits.iter().try_fold(0, made_at).filter(|_| report.ending.finished())
    }
}

fn add_outputs(seen: &ObservedValue, outputs: &mut Vec<Value>) {
    let length = match &seen.plain {
        Some(Value::Text(text)) => text.len(),
        Some(Value::Bytes(bytes)) => bytes.len(),
        _ => return seen.parts.iter().for_each(|part| add_outputs(part, outputs)),
    };
    outputs.extend(seen.plain.iter().filter(|_| (2..=MAX_OUTPUT).contains(&length)).cloned());
}
