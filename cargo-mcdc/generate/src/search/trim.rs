//! Trims a sequence with new coverage to the steps that lead there.
//!
//! What is left ends in the state that is new, so that mutations go on from that state. This is also
//! how the count of a timer is found: a loop of any length that passes it is cut where it expires.

use super::grammar::Grammar;
use super::problem::SearchProblem;
use super::repair::with_right_checksum;
use super::sequence::Sequence;
use crate::api::Api;
use crate::harness::{Case, Sandbox, TrialOutcome, case};
use anyhow::Result;
use mcdc_harness::protocol::{Detail, ObservedValue, ProbeHit, Trial, TrialReport};
use mcdc_harness::{Call, Value};

/// No more bytes than this are left as they are.
const SHORT_MESSAGE: usize = 20;
const MAX_DELETIONS: usize = 48;
/// A state is given to at most this many functions, to see what they give back.
const MAX_OBSERVERS: usize = 16;
/// An output that is longer would leave no room for other steps.
const MAX_OUTPUT: usize = 200;

/// A case, and the hits that one of its operations was the first of all to make.
pub struct Untrimmed {
    pub case: Case,
    pub hits: Vec<ProbeHit>,
    /// Whether the crate seems to guard its input with a checksum.
    pub has_checksum: bool,
}

pub struct Trimmed {
    pub case: Case,
    pub report: TrialReport,
    /// The texts and bytes that its state gives back. What one end of a protocol writes, the other
    /// reads.
    pub outputs: Vec<Value>,
}

/// The shortest case found that makes the same hits. Adds its trials to `trials`.
pub fn trim<'a>(
    problem: &SearchProblem<'a>,
    sandbox: &mut Sandbox<'a>,
    Untrimmed { case, hits, has_checksum }: Untrimmed,
    trials: &mut u64,
) -> Result<Option<Trimmed>> {
    let (api, grammar) = (problem.api, &problem.grammars[case.grammar]);
    let (call, report) = (case.call.clone(), TrialReport::default());
    let mut trimmer = Trimmer { api, grammar, sandbox, hits, case, report, trials };
    if !trimmer.adopts(call)? {
        return Ok(None);
    }
    trimmer.drop_steps()?;
    if has_checksum {
        trimmer.drop_bytes()?;
    }
    let outputs = trimmer.outputs()?;
    Ok(Some(Trimmed { case: trimmer.case, report: trimmer.report, outputs }))
}

struct Trimmer<'a, 's> {
    api: &'s Api<'s>,
    grammar: &'s Grammar,
    sandbox: &'s mut Sandbox<'a>,
    hits: Vec<ProbeHit>,
    /// The shortest case so far, and its report.
    case: Case,
    report: TrialReport,
    trials: &'s mut u64,
}

impl Trimmer<'_, '_> {
    fn drop_steps(&mut self) -> Result<()> {
        let own = Sequence::of(self.api, self.grammar, &self.case.call);
        for mut sequence in own.into_iter().chain(Sequence::all_within(self.api, &self.case.call)) {
            if !self.adopts_sequence(&sequence)? {
                continue;
            }
            let mut cut = sequence.clone();
            cut.truncate(self.last_made_at(&self.report).unwrap_or(usize::MAX));
            if self.adopts_sequence(&cut)? {
                sequence = cut;
            }
            for at in (0..sequence.steps.len()).rev() {
                let mut shorter = sequence.clone();
                shorter.steps.remove(at);
                if self.adopts_sequence(&shorter)? {
                    sequence = shorter;
                }
            }
            break;
        }
        Ok(())
    }

    /// Shortens the last bytes of the case and repairs their checksum, which shrinking cannot do.
    fn drop_bytes(&mut self) -> Result<()> {
        let last_bytes = |case: &Case, api| {
            let mut values = case::values(api, &case.call).into_iter().enumerate().rev();
            values.find_map(|(index, (value, _))| match value {
                Value::Bytes(bytes) => Some((index, bytes.clone())),
                _ => None,
            })
        };
        let length = last_bytes(&self.case, self.api).map_or(0, |(_, bytes)| bytes.len());
        let runs = std::iter::successors(Some(length / 2), |it| Some(it / 2));
        let mut attempts = 0..if length > SHORT_MESSAGE { MAX_DELETIONS } else { 0 };
        for run in runs.take_while(|&run| run > 0) {
            let mut end = usize::MAX;
            while let Some((index, mut bytes)) = last_bytes(&self.case, self.api)
                && let Some(start) = end.min(bytes.len()).checked_sub(run)
                && attempts.next().is_some()
            {
                bytes.drain(start..start + run);
                end = start;
                let call = case::replaced(&self.case.call, index, Value::Bytes(bytes));
                let Some(report) = self.run(&call, true)? else { continue };
                let repaired = with_right_checksum(self.api, &call, &report.mismatches).pop();
                if !self.adopts_run(call, report)
                    && let Some(repaired) = repaired
                {
                    self.adopts(repaired)?;
                }
            }
        }
        Ok(())
    }

    fn outputs(&mut self) -> Result<Vec<Value>> {
        let observers = self.grammar.observers(self.api, &self.case.call);
        let trial = |call| case::trial(self.api, call, Detail::Results);
        let trials = Vec::from_iter(observers.into_iter().take(MAX_OBSERVERS).map(trial));
        *self.trials += trials.len() as u64;
        let mut outputs = Vec::new();
        for (_, outcome) in self.sandbox.run(&trials, &|_| true)? {
            if let TrialOutcome::Reported(report) = outcome {
                report.results.iter().for_each(|it| add_outputs(it, &mut outputs));
            }
        }
        Ok(outputs)
    }

    fn adopts_sequence(&mut self, sequence: &Sequence) -> Result<bool> {
        sequence
            .clone()
            .into_call(self.api, self.grammar)
            .map_or(Ok(false), |call| self.adopts(call))
    }

    /// Takes `call` for the shortest case if it makes the hits.
    fn adopts(&mut self, call: Call) -> Result<bool> {
        Ok(self.run(&call, false)?.is_some_and(|report| self.adopts_run(call, report)))
    }

    fn adopts_run(&mut self, call: Call, report: TrialReport) -> bool {
        let makes_hits = self.last_made_at(&report).is_some();
        if makes_hits {
            (self.case.call, self.report) = (call, report);
        }
        makes_hits
    }

    fn run(&mut self, call: &Call, reads_operands: bool) -> Result<Option<TrialReport>> {
        *self.trials += 1;
        let trial = Trial { reads_operands, ..case::trial(self.api, call.clone(), Detail::Hits) };
        Ok(match self.sandbox.run_one(trial)? {
            Some(TrialOutcome::Reported(report)) => Some(report),
            _ => None,
        })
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
