//! Shrinks and confirms the *findings*: inputs on which the code panics, hangs or aborts. They are
//! reported, and never become tests.

use crate::audit::Auditor;
use crate::discard::DiscardReason;
use crate::emit;
use crate::harness::{Case, Sandbox, Termination, TrialOutcome, case};
use crate::search::{Fault, FaultKind, Faults, SearchProblem, shrink};
use anyhow::Result;
use mcdc_harness::Call;
use mcdc_harness::protocol::{Detail, Trial};
use std::time::{Duration, Instant};

/// Code that is only slow, and does not hang, finishes within this many probes.
const AMPLE_FUEL: u32 = 200_000_000;
/// The findings that are still waiting after this long are confirmed, but not made smaller.
const SHRINKING_TIME: Duration = Duration::from_secs(8);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FaultFinding {
    /// Whether it needs a private function, whose callers may never pass it such an input.
    pub private: bool,
    pub file: String,
    pub line: usize,
    pub kind: FaultKind,
    pub message: String,
    /// The statements that show it.
    pub input: String,
}

impl Faults {
    /// The faults that recur in a fresh process, each with its smallest input. No time is spent
    /// on the input of one that needs a private item, unless `shows_private` is set.
    pub fn findings(
        &self,
        problem: &SearchProblem<'_>,
        auditor: &Auditor,
        shows_private: bool,
    ) -> Result<Vec<FaultFinding>> {
        let deadline = Instant::now() + SHRINKING_TIME;
        let mut sandbox = Sandbox::new(problem.executable)?;
        let mut findings = Vec::new();
        // Hangs are slow to shrink, and must not use up the others' time.
        let mut faults: Vec<_> = self.smallest.iter().collect();
        faults.sort_by_key(|((kind, ..), case)| (*kind == FaultKind::Hang, case.tier(problem.api)));
        for (key, original) in faults {
            if !shows_private && original.tier(problem.api).is_private {
                findings.extend(confirm(problem, auditor, original, key.0)?);
                continue;
            }
            let mut timeouts = 0;
            let mut first_passing = |calls: &[Call]| {
                for (index, call) in calls.iter().enumerate() {
                    if Instant::now() > deadline || timeouts > 1 {
                        break;
                    }
                    let trial = case::trial(problem.api, call.clone(), Detail::Hits);
                    let Some(outcome) = sandbox.run_one(trial)? else { continue };
                    timeouts +=
                        u32::from(matches!(outcome, TrialOutcome::Died(Termination::TimedOut, _)));
                    if Fault::of(problem, call, &outcome).is_some_and(|fault| fault.key == *key) {
                        return Ok(Some(index));
                    }
                }
                Ok(None)
            };
            let (api, grammar) = (problem.api, &problem.grammars[original.grammar]);
            let is_function = |id| api.operation(id).function().is_some();
            let small = shrink(api, grammar, &is_function, original.clone(), &mut first_passing)?;
            findings.extend(confirm(problem, auditor, &small, key.0)?);
        }
        findings.sort();
        findings.dedup_by(|one, other| {
            (&one.file, one.line, one.kind) == (&other.file, other.line, other.kind)
        });
        Ok(findings)
    }
}

fn confirm(
    problem: &SearchProblem<'_>,
    auditor: &Auditor,
    case: &Case,
    kind: FaultKind,
) -> Result<Option<FaultFinding>> {
    let mut sandbox = Sandbox::keeping_stderr(problem.executable)?;
    let outcome =
        sandbox.run_one(Trial { fuel: AMPLE_FUEL, ..case.trial(problem.api, Detail::Hits) })?;
    let fault = outcome
        .and_then(|outcome| Fault::of(problem, &case.call, &outcome))
        .filter(|it| it.key.0 == kind);
    let (Some(fault), Some(input)) = (fault, emit::reproduction(problem.api, case)) else {
        return Ok(None);
    };
    let stderr = sandbox.stderr()?;
    let explanation = stderr.lines().rfind(|line| !line.is_empty() && !line.starts_with("note:"));
    let message =
        explanation.filter(|_| kind == FaultKind::Abort).map_or(fault.message, String::from);
    // A secret that the code has cut or encoded cannot be recognised, so the whole message is
    // hidden if the call reads any variable.
    let audit = auditor.run(problem, &case.trial(problem.api, Detail::Hits))?;
    let message = match audit {
        Err(DiscardReason::ReadsVariable(what)) => {
            format!("its message is left out, since it reads {what}")
        }
        _ => auditor.host.hide(&message),
    };
    Ok(Some(FaultFinding {
        private: case.tier(problem.api).is_private,
        file: fault.key.1,
        line: fault.line,
        kind,
        message,
        input: auditor.host.hide(&input),
    }))
}
