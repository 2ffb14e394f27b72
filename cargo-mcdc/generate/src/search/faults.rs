//! Classifies the panics, hangs and crashes of trials, and keeps the smallest case for each.

use super::problem::SearchProblem;
use crate::api::{Api, OperationId, OperationKind};
use crate::goals::{Event, Site};
use crate::harness::{Case, Termination, TrialOutcome, case};
use mcdc_harness::Call;
use mcdc_harness::protocol::{MISMATCH, Panic, TrialEnding};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultKind {
    Overflow,
    DivisionByZero,
    OutOfBounds,
    Panic,
    Hang,
    Abort,
    Exit,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Overflow => "overflow",
            Self::DivisionByZero => "division by zero",
            Self::OutOfBounds => "out of bounds",
            Self::Panic => "panic",
            Self::Hang => "hang",
            Self::Abort => "abort",
            Self::Exit => "exit",
        }
    }

    fn of_panic(message: &str) -> Self {
        let has = |words: &[&str]| words.iter().any(|word| message.contains(word));
        if has(&["divide by zero", "divisor of zero"]) {
            Self::DivisionByZero
        } else if has(&["with overflow", "overflow when", "overflow in"]) {
            Self::Overflow
        } else if has(&[
            "out of bounds",
            "out of range for slice",
            "slice index starts at",
            "not a char boundary",
        ]) {
            Self::OutOfBounds
        } else {
            Self::Panic
        }
    }
}

/// Whether the function that panicked says in its documentation that it may, and in that way.
pub fn is_documented(api: &Api, panic: &Panic) -> bool {
    let function = api.operations.get(panic.operation as usize).and_then(|it| it.function());
    let Some(text) = function.and_then(|function| function.on_panics.as_ref()) else {
        return false;
    };
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    match FaultKind::of_panic(&panic.message) {
        FaultKind::Overflow => has(&["overflow"]),
        FaultKind::DivisionByZero => has(&["zero", "`0`"]),
        FaultKind::OutOfBounds => has(&["bound", "range", "index", "len"]),
        _ => !panic.message.starts_with(MISMATCH),
    }
}

/// Whether a panic comes from a test double or from the lack of an async runtime, and so is no
/// fault of the crate.
fn is_from_test_double(problem: &SearchProblem<'_>, call: &Call, panic: &Panic) -> bool {
    let is_double = |call: &&Call| {
        let operation = problem.api.operation(call.operation);
        matches!(operation.kind, OperationKind::StandIn)
            || operation.function().is_some_and(|it| it.is_test_code)
            || problem.api.krate.names.fake(problem.api.ty(operation.output)).is_some()
    };
    let is_there = |it: &mcdc_coverage::Function| {
        it.file == panic.file
            && (it.site.extent.start.line..=it.site.extent.end.line)
                .contains(&(panic.line as usize))
    };
    // A helper of the tests may call what is private, with arguments that its author never gave it.
    let running = problem.api.operations.get(panic.operation as usize);
    panic.message.contains("Tokio 1.x")
        || running.and_then(|it| it.function()).is_some_and(|it| it.is_test_code)
        || (case::calls(call).iter().any(is_double)
            && !problem.coverage.functions.iter().any(is_there))
}

/// What went wrong in one trial.
pub struct Fault {
    pub key: FaultKey,
    pub line: usize,
    pub message: String,
}

/// Tells faults apart by kind, file and line. A loop may be stopped at any of its probes, so a hang
/// has the first line of its function.
pub type FaultKey = (FaultKind, String, usize);

#[derive(Default)]
pub struct Faults {
    pub smallest: BTreeMap<FaultKey, Case>,
    /// The functions that were running when confinement stopped a trial.
    pub with_side_effects: BTreeSet<String>,
    /// The functions in which a future was left waiting.
    pub waiting: BTreeSet<String>,
    /// The last sites that trials passed before they used a fixed address.
    pub before_fixed_address: BTreeSet<Site>,
    /// The last sites that trials passed before they aborted, or were stopped for hanging.
    pub before_crash: BTreeSet<Site>,
    /// The operations that were running when a trial killed its process.
    pub fatal_operations: BTreeSet<OperationId>,
    /// The events of the trials that panicked or ran out of fuel, and the last of those that crashed.
    pub events: BTreeSet<Event>,
}

impl Faults {
    pub fn note(&mut self, problem: &SearchProblem<'_>, case: Case, outcome: &TrialOutcome) {
        let function = |site: Site| site.place(problem.coverage).2.to_owned();
        match outcome {
            TrialOutcome::Died(termination, progress) => {
                let of_hit =
                    |&(probe, mask): &(u64, u64)| problem.probes.events_of_word(probe, mask);
                let events = Vec::from_iter(progress.recent.iter().flat_map(of_hit));
                let sites = events.iter().map(Event::site);
                self.fatal_operations.insert(progress.operation);
                match termination {
                    Termination::SideEffect | Termination::Exit(_) => {
                        self.with_side_effects.extend(sites.map(function))
                    }
                    Termination::FixedAddress => self.before_fixed_address.extend(sites),
                    _ => {
                        self.before_crash.extend(sites);
                        self.events.extend(events);
                    }
                }
            }
            TrialOutcome::Reported(report) => match &report.ending {
                TrialEnding::Waiting(probe) => {
                    self.waiting.extend(problem.probes.site(*probe).map(function))
                }
                TrialEnding::OutOfFuel(_) if case::has_loop(&case.call) => {}
                _ if report.hits.is_empty() => {}
                TrialEnding::Panicked(it) if is_from_test_double(problem, &case.call, it) => {}
                _ => self.events.extend(problem.probes.events_in(report)),
            },
        }
        if let Some(Fault { key, .. }) = Fault::of(problem, &case.call, outcome)
            && self
                .smallest
                .get(&key)
                .is_none_or(|known| case.rank(problem.api) < known.rank(problem.api))
        {
            self.smallest.insert(key, case);
        }
    }
}

impl Fault {
    pub fn of(problem: &SearchProblem<'_>, call: &Call, outcome: &TrialOutcome) -> Option<Self> {
        let hang = || "the call did not return".to_owned();
        let is_function = |id: u32| {
            problem.api.operations.get(id as usize).is_some_and(|it| it.function().is_some())
        };
        let (kind, probe, message) = match outcome {
            TrialOutcome::Reported(report) => match &report.ending {
                TrialEnding::OutOfFuel(probe) => (FaultKind::Hang, *probe, hang()),
                TrialEnding::Waiting(probe) => {
                    (FaultKind::Hang, *probe, "the future waits for ever".into())
                }
                TrialEnding::Panicked(panic)
                    if is_documented(problem.api, panic)
                        || is_from_test_double(problem, call, panic) =>
                {
                    return None;
                }
                // Making an argument can panic too, as `Duration::new` does, through no fault of the crate.
                TrialEnding::Panicked(panic)
                    if is_function(panic.operation) && !panic.message.starts_with(MISMATCH) =>
                {
                    let (kind, message) = (
                        FaultKind::of_panic(&panic.message),
                        panic.message.lines().next().unwrap_or_default().to_owned(),
                    );
                    if problem.coverage.sources.contains_key(&panic.file) {
                        let line = panic.line as usize;
                        return Some(Self { key: (kind, panic.file.clone(), line), line, message });
                    }
                    (kind, panic.last_probe, message)
                }
                _ => return None,
            },
            TrialOutcome::Died(termination, progress) => {
                let &(probe, _) = progress.recent.first()?;
                match termination {
                    Termination::SideEffect | Termination::FixedAddress => return None,
                    Termination::TimedOut | Termination::Deadlock => {
                        (FaultKind::Hang, probe, hang())
                    }
                    Termination::Exit(code) => {
                        (FaultKind::Exit, probe, format!("the process ended with code {code}"))
                    }
                    Termination::Crash(crash) => {
                        (FaultKind::Abort, probe, format!("the process died of {crash}"))
                    }
                }
            }
        };
        // A loop of ours may be what took the time or the memory, and so may one in a test's helper.
        let is_helper = |it: &&Call| {
            problem.api.operation(it.operation).function().is_some_and(|it| it.is_test_code)
        };
        if matches!(kind, FaultKind::Hang | FaultKind::Abort)
            && (case::has_loop(call) || case::calls(call).iter().any(is_helper))
        {
            return None;
        }
        let is_endless = |it: &&Call| {
            problem.api.operation(it.operation).function().is_some_and(|it| it.is_endless)
        };
        if kind == FaultKind::Hang && case::calls(call).iter().any(is_endless) {
            return None;
        }
        let site: Site = problem.probes.site(probe)?;
        let (file, extent, _) = site.place(problem.coverage);
        let function = site.function(problem.coverage).map_or(site, |(it, _)| Site::Function(it));
        let start = function.place(problem.coverage).1.start;
        Some(Self { key: (kind, file.into(), start.line), line: extent.start.line, message })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hint::black_box;

    fn kind_of(fault: fn()) -> FaultKind {
        let payload = std::panic::catch_unwind(fault).unwrap_err();
        let text = payload.downcast_ref::<String>().map(String::as_str);
        FaultKind::of_panic(text.or(payload.downcast_ref::<&str>().copied()).unwrap())
    }

    #[test]
    fn the_languages_own_panics_are_told_apart() {
        assert_eq!(kind_of(|| _ = 1 / black_box(0)), FaultKind::DivisionByZero);
        assert_eq!(kind_of(|| _ = 1 % black_box(0)), FaultKind::DivisionByZero);
        assert_eq!(kind_of(|| _ = black_box(i32::MIN) / black_box(-1)), FaultKind::Overflow);
        assert_eq!(kind_of(|| _ = [1][black_box(1)]), FaultKind::OutOfBounds);
        assert_eq!(kind_of(|| _ = &[1][..black_box(2)]), FaultKind::OutOfBounds);
        assert_eq!(kind_of(|| panic!("no")), FaultKind::Panic);
    }
}
