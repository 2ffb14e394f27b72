//! The time that crashes and hangs have cost, by which the calls that cause them are tried less often.

use super::case::{self, Case};
use crate::api::{Api, OperationId};
use crate::sandbox::{Death, Outcome};
use fastrand::Rng;
use mcdc_harness::Call;
use mcdc_harness::protocol::Ending;

// What each costs, roughly in milliseconds. The clock itself would make a search unrepeatable.
const TIMEOUT: u32 = 2000;
const CRASH: u32 = 10;
const LONG_LOOP: u32 = 1;
/// So much is wasted before anything is tried less often.
const TOLERATED: u32 = 200;
const ODDS_AGAINST_GREED: u64 = 2000;
/// A close-up has few large numbers but those that a comparison asked for.
const ODDS_AGAINST_GREEDY_CLOSE_UPS: u64 = 30;

#[derive(Clone, Default)]
struct Account {
    hangs: u32,
    crashes: u32,
    /// Of the close-ups that end in this operation, since the last that did something new.
    close_up_crashes: u32,
    /// Whether a large number has made it abort. Somewhat smaller ones make it crawl.
    is_greedy: bool,
}

/// By operation.
#[derive(Default)]
pub struct Waste(Vec<Account>);

impl Waste {
    pub fn new(api: &Api) -> Self {
        Self(vec![Account::default(); api.operations.len()])
    }

    fn of(&self, operation: OperationId) -> &Account {
        &self.0[operation as usize]
    }

    /// For a case that went wrong.
    pub fn charge(&mut self, api: &Api, case: &Case, outcome: &Outcome) {
        let add = |sum: &mut u32, cost: u32| *sum = sum.saturating_add(cost);
        let entry = &mut self.0[case.call.operation as usize];
        let (death, progress) = match outcome {
            Outcome::Died(death, progress) => (death, progress),
            Outcome::Reported(report) if matches!(report.ending, Ending::OutOfFuel(_)) => {
                return add(&mut entry.hangs, LONG_LOOP);
            }
            Outcome::Reported(_) => return,
        };
        if case.is_close_up {
            add(&mut entry.close_up_crashes, CRASH);
        }
        let Some(culprit) = self.0.get_mut(progress.operation as usize) else { return };
        match death {
            Death::TimedOut => add(&mut culprit.hangs, TIMEOUT),
            _ => add(&mut culprit.crashes, CRASH),
        }
        culprit.is_greedy |= matches!(death, Death::Signal(_) | Death::TimedOut)
            && case::has_large_number(api, &case.call);
    }

    /// For a case that did something new.
    pub fn reward(&mut self, case: &Case) {
        if case.is_close_up {
            self.0[case.call.operation as usize].close_up_crashes = 0;
        }
    }

    /// The more time its operations have wasted, the seldomer. A constructor that crashes for most
    /// arguments may still be the only way to a goal, so close-ups answer for their own crashes alone.
    pub fn allows(&self, api: &Api, case: &Case, rng: &mut Rng) -> bool {
        let calls = case::calls(&case.call);
        let wasted = |call: &&Call| {
            let account = self.of(call.operation);
            account.hangs.saturating_add(match case.is_close_up {
                true => self.of(case.call.operation).close_up_crashes,
                false => account.crashes,
            })
        };
        let is_greedy =
            |call: &&Call| self.of(call.operation).is_greedy && case::has_large_number(api, call);
        let worst = calls.iter().map(wasted).max().unwrap_or(0);
        let odds = u64::from(worst / TOLERATED).saturating_pow(3);
        let least = match (calls.iter().any(is_greedy), case.is_close_up) {
            (false, _) => 0,
            (true, true) => ODDS_AGAINST_GREEDY_CLOSE_UPS,
            (true, false) => ODDS_AGAINST_GREED,
        };
        rng.u64(..=odds.max(least)) == 0
    }
}
