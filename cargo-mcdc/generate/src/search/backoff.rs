//! Tries an operation less often the more time its crashes and hangs have cost.

use super::tuning;
use crate::api::{Api, OperationId};
use crate::harness::{Case, Termination, TrialOutcome, case};
use fastrand::Rng;
use mcdc_harness::Call;
use mcdc_harness::protocol::TrialEnding;

// The rough cost of each in milliseconds. Measuring it would make a search unrepeatable.
const TIMEOUT_COST: u32 = 2000;
const CRASH_COST: u32 = 10;
const OUT_OF_FUEL_COST: u32 = 1;
/// An operation may waste this much before it is tried less often.
const TOLERATED_COST: u32 = 200;

#[derive(Clone, Default)]
struct Penalties {
    hangs: u32,
    crashes: u32,
    /// The cost of the crashed direct calls of this operation since one last found new coverage.
    direct_call_crashes: u32,
    /// Whether a large number has made it abort or hang. Smaller ones then tend to make it slow.
    fails_on_large_input: bool,
}

/// The penalties of each operation.
#[derive(Default)]
pub struct Backoff(Vec<Penalties>);

impl Backoff {
    pub fn new(api: &Api) -> Self {
        Self(vec![Penalties::default(); api.operations.len()])
    }

    fn of(&self, operation: OperationId) -> &Penalties {
        &self.0[operation as usize]
    }

    /// Records the cost of a case that crashed, hung or ran out of fuel.
    pub fn charge(&mut self, api: &Api, case: &Case, outcome: &TrialOutcome) {
        let add = |sum: &mut u32, cost: u32| *sum = sum.saturating_add(cost);
        let (termination, progress) = match outcome {
            TrialOutcome::Died(termination, progress) => (termination, progress),
            TrialOutcome::Reported(report)
                if matches!(report.ending, TrialEnding::OutOfFuel(_)) =>
            {
                if let Some(culprit) = self.0.get_mut(report.last_operation as usize) {
                    add(&mut culprit.hangs, OUT_OF_FUEL_COST);
                }
                return;
            }
            TrialOutcome::Reported(_) => return,
        };
        if case.is_direct_call {
            add(&mut self.0[case.call.operation as usize].direct_call_crashes, CRASH_COST);
        }
        let Some(culprit) = self.0.get_mut(progress.operation as usize) else { return };
        match termination {
            Termination::TimedOut => add(&mut culprit.hangs, TIMEOUT_COST),
            _ => add(&mut culprit.crashes, CRASH_COST),
        }
        culprit.fails_on_large_input |=
            matches!(termination, Termination::Crash(_) | Termination::TimedOut)
                && case::has_large_number(api, &case.call);
    }

    /// Forgives the crashes of direct calls once one of them has found new coverage.
    pub fn reward(&mut self, case: &Case) {
        if case.is_direct_call {
            self.0[case.call.operation as usize].direct_call_crashes = 0;
        }
    }

    /// Decides at random whether to run `case`. A constructor that crashes for most arguments may
    /// still be the only way to a goal, so a direct call is not charged for other cases' crashes.
    pub fn allows(&self, api: &Api, case: &Case, rng: &mut Rng) -> bool {
        let calls = case::calls(&case.call);
        let wasted = |call: &&Call| {
            let penalties = self.of(call.operation);
            penalties.hangs.saturating_add(match case.is_direct_call {
                true => self.of(case.call.operation).direct_call_crashes,
                false => penalties.crashes,
            })
        };
        let fails_on_large_input = |call: &&Call| {
            self.of(call.operation).fails_on_large_input && case::has_large_number(api, call)
        };
        let worst = calls.iter().map(wasted).max().unwrap_or(0);
        let odds = u64::from(worst / TOLERATED_COST).saturating_pow(tuning::BACKOFF_EXPONENT);
        let least = match (calls.iter().any(fails_on_large_input), case.is_direct_call) {
            (false, _) => 0,
            (true, true) => tuning::DIRECT_LARGE_INPUT_BACKOFF,
            (true, false) => tuning::LARGE_INPUT_BACKOFF,
        };
        rng.u64(..=odds.max(least)) == 0
    }
}
