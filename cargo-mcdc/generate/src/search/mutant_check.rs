//! Says whether the assertions that a case would get fail when a mutant is on.

use super::problem::SearchProblem;
use crate::emit;
use crate::emit::AssertionStyle;
use crate::harness::{Case, Sandbox, Termination, TrialOutcome, case};
use anyhow::Result;
use mcdc_harness::protocol::{Detail, ObservedValue, Trial, TrialReport};
use mcdc_harness::wire;
use std::collections::HashSet;

pub struct MutantChecker<'a> {
    problem: &'a SearchProblem<'a>,
    /// The checker has its own process, since a mutant may corrupt the process's state.
    sandbox: Sandbox<'a>,
    /// The mutants that have hung where no probe could stop them. Trying one takes seconds.
    hanging: HashSet<u64>,
}

impl<'a> MutantChecker<'a> {
    pub fn new(problem: &'a SearchProblem<'a>) -> Result<Self> {
        Ok(Self { problem, sandbox: Sandbox::new(problem.executable)?, hanging: HashSet::new() })
    }

    /// Whether a test made from `case` would fail under `mutant`. `plain` is the report of a run
    /// with no mutant on.
    pub fn catches(
        &mut self,
        case: &Case,
        plain: &TrialReport,
        mutant: u64,
        style: AssertionStyle,
    ) -> Result<bool> {
        if !plain.infected_by.contains(&mutant) || self.hanging.contains(&mutant) {
            return Ok(plain.infected_by.contains(&mutant));
        }
        let api = self.problem.api;
        let trial = Trial { mutant, ..case.trial(api, Detail::Results) };
        let body = |results: &[ObservedValue]| {
            let (inspection, home) = (self.problem.inspection, case::home(api, &case.call));
            emit::body(inspection, home, &case.call, results.to_vec(), case.panics, style.into())
                .map(|it| it.tokens.to_string())
        };
        Ok(match self.sandbox.run_one(trial)? {
            Some(TrialOutcome::Reported(report)) if case.panics => report.ending.finished(),
            Some(TrialOutcome::Reported(TrialReport { ending, mut results, .. }))
                if ending.finished() =>
            {
                // A result that changes from round to round of a loop is not asserted.
                for (result, plain) in results.iter_mut().zip(&plain.results) {
                    if *plain == ObservedValue::default() {
                        result.clone_from(plain);
                    }
                }
                !are_same(&results, &plain.results)
                    && body(&plain.results).is_some_and(|own| Some(own) != body(&results))
            }
            Some(TrialOutcome::Died(Termination::TimedOut, _)) => self.hanging.insert(mutant),
            Some(TrialOutcome::Died(Termination::SideEffect, _)) | None => false,
            Some(_) => true,
        })
    }

    /// Forgets the hangs, so that a result does not depend on which worker met a mutant before.
    pub fn forget(&mut self) {
        self.hanging.clear();
    }
}

/// Compares the encoded bytes, so that NaN equals NaN.
pub fn are_same(first: &[ObservedValue], second: &[ObservedValue]) -> bool {
    let bytes = |results| {
        let mut bytes = Vec::new();
        wire::put_all(results, &mut bytes);
        bytes
    };
    bytes(first) == bytes(second)
}
