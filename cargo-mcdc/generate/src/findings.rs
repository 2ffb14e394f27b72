//! Inputs on which the code panics, hangs or aborts. They are reported, and never become tests.

use super::emit;
use super::goals::Site;
use super::sandbox::{Death, Outcome, Sandbox};
use super::search::{Case, Problem, case, shrink};
use anyhow::Result;
use mcdc_harness::Call;
use mcdc_harness::protocol::{Detail, Ending, MISMATCH, Trial};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// What is merely slow finishes within this many probes.
const AMPLE_FUEL: u32 = 200_000_000;
/// The findings that are still waiting after this long are confirmed, but not made smaller.
const SHRINKING_TIME: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Overflow,
    DivisionByZero,
    OutOfBounds,
    Panic,
    Hang,
    Abort,
    Exit,
}

impl Kind {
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// Whether it took a private function, whose callers may never pass it such an input.
    pub private: bool,
    pub file: String,
    pub line: usize,
    pub kind: Kind,
    pub message: String,
    /// The statements that show it.
    pub input: String,
}

/// What went wrong in one trial.
struct Fault {
    identity: Identity,
    line: usize,
    message: String,
}

/// A file and a line. A loop is cut off at any of its probes, so a hang goes by its function.
type Identity = (Kind, String, usize);

#[derive(Default)]
pub struct Faults {
    smallest: BTreeMap<Identity, Case>,
    /// The functions that were running when confinement stopped a trial.
    pub with_side_effects: BTreeSet<String>,
}

impl Faults {
    pub fn note(&mut self, problem: &Problem<'_>, case: Case, outcome: &Outcome) {
        if let Outcome::Died(Death::SideEffect | Death::Exit(_), progress) = outcome {
            let sites = progress.recent.iter().filter_map(|&probe| problem.probes.site(probe));
            self.with_side_effects
                .extend(sites.map(|site| site.place(problem.coverage).2.to_owned()));
        }
        if let Some(Fault { identity, .. }) = Fault::of(problem, outcome)
            && self.smallest.get(&identity).is_none_or(|known| case.rank() < known.rank())
        {
            self.smallest.insert(identity, case);
        }
    }

    /// Those that a fresh process repeats, each with its smallest input.
    pub fn findings(&self, problem: &Problem<'_>) -> Result<Vec<Finding>> {
        let deadline = Instant::now() + SHRINKING_TIME;
        let mut sandbox = Sandbox::new(problem.executable)?;
        let mut findings = Vec::new();
        // Hangs are slow to shrink, and must not use up the others' time.
        let mut faults: Vec<_> = self.smallest.iter().collect();
        faults.sort_by_key(|((kind, ..), case)| (*kind == Kind::Hang, case.grammar != 0));
        for (identity, original) in faults {
            let mut timeouts = 0;
            let mut judge = |calls: &[Call]| {
                for (index, call) in calls.iter().enumerate() {
                    if Instant::now() > deadline || timeouts > 1 {
                        break;
                    }
                    let trial = Case { call: call.clone(), ..*original }.trial(Detail::Hits);
                    let Some(outcome) = sandbox.run_one(trial)? else { continue };
                    timeouts += u32::from(matches!(outcome, Outcome::Died(Death::TimedOut, _)));
                    if Fault::of(problem, &outcome).is_some_and(|fault| fault.identity == *identity)
                    {
                        return Ok(Some(index));
                    }
                }
                Ok(None)
            };
            let (api, grammar) = (problem.api, &problem.grammars[original.grammar]);
            let is_function = |id| api.operation(id).function().is_some();
            let small = shrink(api, grammar, &is_function, original.clone(), &mut judge)?;
            findings.extend(confirm(problem, &small, identity.0)?);
        }
        findings.sort();
        findings.dedup_by(|one, other| {
            (&one.file, one.line, one.kind) == (&other.file, other.line, other.kind)
        });
        Ok(findings)
    }
}

fn confirm(problem: &Problem<'_>, case: &Case, kind: Kind) -> Result<Option<Finding>> {
    let mut sandbox = Sandbox::keeping_last_words(problem.executable)?;
    let outcome = sandbox.run_one(Trial { fuel: AMPLE_FUEL, ..case.trial(Detail::Hits) })?;
    let fault =
        outcome.and_then(|outcome| Fault::of(problem, &outcome)).filter(|it| it.identity.0 == kind);
    let (Some(fault), Some(input)) = (fault, emit::reproduction(problem.api, case)) else {
        return Ok(None);
    };
    let last_words = sandbox.last_words();
    let explanation =
        last_words.lines().rfind(|line| !line.is_empty() && !line.starts_with("note:"));
    Ok(Some(Finding {
        private: case::is_private(problem.api, &case.call),
        file: fault.identity.1,
        line: fault.line,
        kind,
        message: explanation.filter(|_| kind == Kind::Abort).map_or(fault.message, String::from),
        input,
    }))
}

impl Fault {
    fn of(problem: &Problem<'_>, outcome: &Outcome) -> Option<Self> {
        let hang = || "the call did not return".to_owned();
        let is_function = |id: u32| {
            problem.api.operations.get(id as usize).is_some_and(|it| it.function().is_some())
        };
        let (kind, probe, message) = match outcome {
            Outcome::Reported(report) => match &report.ending {
                Ending::OutOfFuel(probe) => (Kind::Hang, *probe, hang()),
                // Making an argument can panic too, as `Duration::new` does, through no fault of the crate.
                Ending::Panicked(panic)
                    if is_function(panic.operation) && !panic.message.starts_with(MISMATCH) =>
                {
                    let (kind, message) = (
                        Kind::of_panic(&panic.message),
                        panic.message.lines().next().unwrap_or_default().to_owned(),
                    );
                    if problem.coverage.sources.contains_key(&panic.file) {
                        let line = panic.line as usize;
                        return Some(Self {
                            identity: (kind, panic.file.clone(), line),
                            line,
                            message,
                        });
                    }
                    (kind, panic.last_probe, message)
                }
                _ => return None,
            },
            Outcome::Died(death, progress) => {
                let probe = *progress.recent.first()?;
                match death {
                    Death::SideEffect => return None,
                    Death::TimedOut => (Kind::Hang, probe, hang()),
                    Death::Exit(code) => {
                        (Kind::Exit, probe, format!("the process ended with code {code}"))
                    }
                    Death::Signal(signal) => {
                        (Kind::Abort, probe, format!("the process died of signal {signal}"))
                    }
                }
            }
        };
        let site: Site = problem.probes.site(probe)?;
        let (file, extent, _) = site.place(problem.coverage);
        let function = problem
            .coverage
            .functions
            .iter()
            .rfind(|it| it.file == file && it.site.extent.contains(extent));
        let start = function.map_or(extent, |function| function.site.extent).start;
        Some(Self { identity: (kind, file.into(), start.line), line: extent.start.line, message })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::hint::black_box;

    fn kind_of(fault: fn()) -> Kind {
        let payload = std::panic::catch_unwind(fault).unwrap_err();
        let text = payload.downcast_ref::<String>().map(String::as_str);
        Kind::of_panic(text.or(payload.downcast_ref::<&str>().copied()).unwrap())
    }

    #[test]
    fn the_languages_own_panics_are_told_apart() {
        assert_eq!(kind_of(|| _ = 1 / black_box(0)), Kind::DivisionByZero);
        assert_eq!(kind_of(|| _ = 1 % black_box(0)), Kind::DivisionByZero);
        assert_eq!(kind_of(|| _ = black_box(i32::MIN) / black_box(-1)), Kind::Overflow);
        assert_eq!(kind_of(|| _ = [1][black_box(1)]), Kind::OutOfBounds);
        assert_eq!(kind_of(|| _ = &[1][..black_box(2)]), Kind::OutOfBounds);
        assert_eq!(kind_of(|| panic!("no")), Kind::Panic);
    }
}
