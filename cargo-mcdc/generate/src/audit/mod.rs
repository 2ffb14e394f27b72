//! Finds what a case depends on besides its arguments. The clock or the environment rules its test
//! out, and a static gives it a process of its own.
//!
//! The case runs in a fresh process that records each such access.

mod compiled_in;
mod host_values;
mod statics;
mod symbols;

pub use compiled_in::CompiledIn;
pub use host_values::HostValues;
pub use statics::Statics;
pub use symbols::Symbols;

use crate::discard::DiscardReason;
use crate::goals::source_of;
use crate::harness::{Executable, Sandbox, TrialOutcome};
use crate::proofs::is_ruled_out;
use crate::search::SearchProblem;
use anyhow::Result;
use mcdc_harness::protocol::{AmbientAccess, Trial, TrialReport};
use mcdc_source::has_word;
use statics::StaticKind;
use std::rc::Rc;

pub struct Auditor {
    pub host: HostValues,
    pub statics: Rc<Statics>,
    pub compiled_in: CompiledIn,
    pub executable: Executable,
}

/// A case that a test may make.
pub struct Audited {
    /// The outcomes that its test could see.
    pub outcomes: Vec<TrialOutcome>,
    /// Whether it uses a static that other tests could see or change.
    pub needs_own_process: bool,
}

impl Auditor {
    /// Runs a trial twice in one process. Fails with the reason why no test may make this call.
    pub fn run(
        &self,
        problem: &SearchProblem<'_>,
        trial: &Trial,
    ) -> Result<Result<Audited, DiscardReason>> {
        let twice = [trial.clone(), trial.clone()];
        let mut outcomes = Vec::new();
        for (run, outcome) in Sandbox::new(&self.executable)?.run(&twice, &|_| true)? {
            let (shares_static, refusal) = match &outcome {
                TrialOutcome::Reported(it) => {
                    (self.shares_static(it, run > 0), self.refusal(problem, it))
                }
                TrialOutcome::Died(..) => (false, None),
            };
            if let Some(reason) = refusal {
                return Ok(Err(reason));
            }
            outcomes.push(outcome);
            if shares_static {
                // In a process of its own, it is always the first to run.
                outcomes.truncate(1);
                return Ok(Ok(Audited { outcomes, needs_own_process: true }));
            }
        }
        Ok(Ok(Audited { outcomes, needs_own_process: false }))
    }

    /// The indices of those `trials` that no test may make, each with the reason. They share one
    /// process, which is quick but misses a read that an earlier one has cached.
    pub fn refusals(
        &self,
        problem: &SearchProblem<'_>,
        trials: &[Trial],
    ) -> Result<Vec<(usize, DiscardReason)>> {
        let outcomes = Sandbox::new(&self.executable)?.run(trials, &|_| true)?;
        let refusal = |(index, outcome)| match outcome {
            TrialOutcome::Reported(report) => Some((index, self.refusal(problem, &report)?)),
            TrialOutcome::Died(..) => None,
        };
        Ok(outcomes.into_iter().filter_map(refusal).collect())
    }

    fn refusal(&self, problem: &SearchProblem<'_>, report: &TrialReport) -> Option<DiscardReason> {
        self.check_accesses(report).or_else(|| self.check_code(problem, report))
    }

    fn shares_static(&self, report: &TrialReport, is_repeat: bool) -> bool {
        if !mcdc_harness::WATCHES_STATICS {
            return self.statics.has_own();
        }
        report.accesses.iter().any(|access| {
            match (self.statics.accessed_by(access).map(|it| it.kind), access) {
                (Some(StaticKind::State), _) => true,
                (Some(StaticKind::Cache), AmbientAccess::Overwritten(_)) => true,
                (Some(StaticKind::Cache), AmbientAccess::Updated(_)) => is_repeat,
                // A panic poisons it.
                (Some(StaticKind::Lock), _) => !report.ending.finished(),
                _ => false,
            }
        })
    }

    fn check_accesses(&self, report: &TrialReport) -> Option<DiscardReason> {
        let TrialReport { accesses, has_run_panic_hook, .. } = report;
        // A hasher finds its static empty, draws a seed, and stores that.
        let is_seed = |at: usize| {
            accesses[at..].iter().any(|later| {
                matches!(later, AmbientAccess::Updated(it) if accesses[..at].contains(&AmbientAccess::Touched(*it)))
                    && self.statics.accessed_by(later).is_some_and(|it| it.kind == StaticKind::HashSeed)
            })
        };
        accesses.iter().enumerate().find_map(|(at, access)| {
            let reads = |what| Some(DiscardReason::Reads(what));
            if let Some(accessed) = self.statics.accessed_by(access) {
                return match accessed.kind {
                    StaticKind::Arguments => reads("the command line"),
                    StaticKind::PanicHook if *has_run_panic_hook => None,
                    StaticKind::PanicHook => reads("or changes the panic hook"),
                    _ => None,
                };
            }
            match access {
                AmbientAccess::Clock | AmbientAccess::Randomness if is_seed(at) => None,
                AmbientAccess::Clock => reads("the clock"),
                AmbientAccess::Randomness => reads("random numbers"),
                AmbientAccess::Variable(name) if self.host.is_reproducible(name) => None,
                AmbientAccess::Variable(name) => Some(DiscardReason::ReadsVariable(format!(
                    "the variable `{}`",
                    self.host.hide(name)
                ))),
                AmbientAccess::Environment => {
                    Some(DiscardReason::ReadsVariable("or changes the environment".into()))
                }
                AmbientAccess::ProcessId => reads("the id of its process"),
                AmbientAccess::CommandLine => reads("the command line"),
                AmbientAccess::PanicHook => reads("or changes the panic hook"),
                AmbientAccess::Input => reads("standard input"),
                _ => None,
            }
        })
    }

    /// Checks the source of the functions that ran, for what cannot be observed at run time.
    fn check_code(
        &self,
        problem: &SearchProblem<'_>,
        report: &TrialReport,
    ) -> Option<DiscardReason> {
        let (coverage, events) = (problem.coverage, problem.probes.events_in(report));
        if events.iter().any(|event| is_ruled_out(coverage, problem.advice, event)) {
            return Some(DiscardReason::BreaksProof);
        }
        if let Some(name) = self.compiled_in.used_in(coverage, &events) {
            return Some(DiscardReason::ReadsVariable(format!(
                "the variable `{name}` when it is compiled"
            )));
        }
        // Only Linux can keep a process from reading the cycle counter.
        let counts_cycles =
            |text: String| ["_rdtsc", "__rdtscp"].iter().any(|it| has_word(&text, it));
        if !cfg!(target_os = "linux") && entered_texts(problem, report).any(counts_cycles) {
            return Some(DiscardReason::Reads("the clock"));
        }
        // A hasher that is made, used and thrown away serves no map. It is a random number.
        let draws_number = |text: String| {
            let has = |word: &str| has_word(&text, word);
            has("RandomState") && (has("hash_one") || has("build_hasher"))
        };
        let has_seed = report.accesses.contains(&AmbientAccess::HashSeed);
        (has_seed && entered_texts(problem, report).any(draws_number))
            .then_some(DiscardReason::Reads("random numbers"))
    }
}

/// The source of each function that a trial entered.
fn entered_texts(
    problem: &SearchProblem<'_>,
    report: &TrialReport,
) -> impl Iterator<Item = String> {
    let entered = problem.probes.events_in(report).into_iter().filter_map(|it| it.function());
    entered.filter_map(|it| source_of(problem.coverage, &problem.coverage.functions[it]))
}
