//! Runs the tests with probes, and gathers what they did.

use super::admission::{TestResults, admit};
use super::artifacts::{Artifacts, CompiledCrate};
use super::assemble::assemble;
use super::attribution::Hits;
use super::build::{Build, FinishedBuild, NO_PRODUCT, has_product, warnings};
use super::catalog::Catalog;
use super::device::Inbox;
use super::invoke::{Purpose, Runner};
use super::launch::RecordedStart;
use super::mutants::{CandidateTest, Mutants, Snapshot, VerdictCache, candidates};
use super::trace::TracedProcess;
use super::{proc_macros, results, suite, unbuilt};
use crate::cargo::{MessageFormat, output::CargoResult};
use anyhow::{Result, ensure};
use mcdc_run::{Outcome, Run, Test, TestResult, Transport};
use mcdc_system::exit::Exit;
use std::time::Instant;

pub struct Measurement {
    pub artifacts: Artifacts,
    pub log: String,
    /// `None` if the build failed.
    pub result: Option<(Catalog, Run)>,
    /// Set if the build holds mutants, which are still to be tried.
    pub mutants: Option<Mutants>,
    /// How cargo started each test binary, for [`Runner::Recorder`].
    pub starts: Vec<RecordedStart>,
    pub warnings: Vec<String>,
}

impl Build<'_> {
    pub fn run(&self) -> Result<Measurement> {
        let start = Instant::now();
        let ended = self.run_cargo(&MessageFormat::default())?;
        let FinishedBuild { ref artifacts, ref packages, ref finished, .. } = ended;
        if finished.built != Some(true) {
            let FinishedBuild { artifacts, log, .. } = ended;
            return Ok(Measurement {
                artifacts,
                log,
                result: None,
                mutants: None,
                starts: Vec::new(),
                warnings: Vec::new(),
            });
        }
        let mut crates = artifacts.load_crates(packages)?;
        let mut warnings = warnings(&crates);
        let suite = self.suite(ended.nested.as_ref());
        let (hits, results) = match &suite {
            Some(suite) => suite.observe(finished.status, &ended.trace, artifacts, &crates)?,
            None => self.observe(&ended, &crates, &mut warnings)?,
        };
        let is_idle = suite.is_some() && !hits.has_reported && !results.any_failed();
        ensure!(!is_idle, Exit::NoData.because(suite::NO_VECTORS));
        if self.purpose == Purpose::Measuring {
            self.mark_infallible(&ended, &mut crates, Some(&hits))?;
        }
        let (tests_run, has_reported) =
            (self.tests_run(finished, artifacts, &hits), hits.has_reported);
        let mut provenance = self.provenance(&ended, &crates);
        provenance.cross_check = self.cross_check.then(|| self.differences(&ended)).transpose()?;
        provenance.is_empty_shard =
            tests_run == 0 && finished.status.success() && provenance.partition().is_some();
        let (transport, has_product) = (provenance.transport, has_product(&crates));
        let catalog =
            Catalog::new(crates.into_iter().map(|one| (one.record, one.is_measured)).collect());
        let admitted = admit(hits, &results);
        let mut run = assemble(&catalog, &admitted, self.per_test, self.options.statements);
        if self.options.mutants == mcdc_run::MutantSet::All {
            run.points.get_or_insert_default();
        }
        (run.tests_run, run.tests_failed) = (tests_run, results.any_failed());
        (run.provenance, run.results) = (vec![provenance], results.all);
        run.test_crates = self.test_crates(&ended);
        let is_chosen = self.options.only_marked || unbuilt::are_targets_chosen(&self.arguments);
        let reason = if suite.is_some() { unbuilt::NOT_BY_COMMAND } else { unbuilt::NOT_FOR_TESTS };
        let reason = (!is_chosen).then_some(reason);
        warnings.extend(unbuilt::report(self.workspace, reason, artifacts, packages, &mut run)?);
        ensure!(
            has_product || run.tests_failed || !run.unmeasured.is_empty(),
            Exit::NoData.because(NO_PRODUCT)
        );
        // Under nextest, `tests_run` counts only the tests that reached the trace.
        let has_run = tests_run > 0 || run.results.iter().any(|it| it.outcome == Outcome::Passed);
        if has_run
            && !self.arguments.is_build_or_list_only()
            && artifacts.test_binaries().next().is_some()
            && !has_reported
        {
            ensure!(run.tests_failed, Exit::NoData.because(no_vectors_message(transport)));
            warnings.push(no_vectors_message(transport));
        }
        let tries_mutants = self.options.mutants.is_any() && self.runner != Runner::Recorder;
        let candidates = tries_mutants.then(|| match &suite {
            Some(suite) => {
                Ok(vec![CandidateTest { test: suite.test(), started: suite.start()?.into() }])
            }
            None => candidates(&ended.starts, artifacts, &run.results),
        });
        let candidates = candidates.transpose()?;
        // With an overlay, the tests are not the user's. A command may depend on anything.
        let keeps_verdicts = self.purpose == Purpose::Measuring
            && self.options.overlay.is_empty()
            && suite.is_none();
        let snapshot = candidates.as_ref().filter(|_| keeps_verdicts).and_then(|tests| {
            Snapshot::take(self.workspace, &ended, &run.provenance[0], &catalog, tests)
        });
        let FinishedBuild { artifacts, log, session, starts, nested, lock: _lock, .. } = ended;
        let mutants = candidates.map(|candidates| Mutants {
            session,
            candidates,
            time: start.elapsed(),
            cache: snapshot.map(|it| VerdictCache::new(self.workspace, it)),
            is_fresh: self.options.strict,
            _nested: nested,
            _lock,
        });
        Ok(Measurement { artifacts, log, result: Some((catalog, run)), mutants, starts, warnings })
    }

    /// What each test did, and how it ended.
    fn observe(
        &self,
        ended: &FinishedBuild,
        crates: &[CompiledCrate],
        warnings: &mut Vec<String>,
    ) -> Result<(Hits, TestResults)> {
        let FinishedBuild { finished, artifacts, inbox, .. } = ended;
        let processes = ended.trace.processes(&ended.session)?;
        let printed = self.printed_results(ended, &processes)?;
        let (mut compilers, mut tests): (Vec<_>, Vec<_>) =
            processes.into_iter().partition(TracedProcess::is_compiler);
        if let Some(nested) = &ended.nested {
            for process in nested.processes(&ended.trace)? {
                if process.is_compiler() { &mut compilers } else { &mut tests }.push(process);
            }
            tests.extend(nested.expanders()?);
        }
        let mut hits = Hits::of(tests, artifacts, &printed);
        let lost_failures =
            inbox.as_ref().map(|it| it.add_hits(artifacts, crates, &mut hits, warnings));
        let lost_failures = lost_failures.transpose()?.unwrap_or_default();
        proc_macros::add_hits(&mut hits, self.workspace, artifacts, crates, compilers)?;
        let (isolated, has_named) =
            (hits.isolated_tests(), hits.tests.iter().any(|it| it.name.is_some()));
        ensure!(
            !(self.per_test && isolated.is_empty() && has_named),
            Exit::BadInput.because(NOT_ISOLATED)
        );

        let mut results = match self.runner {
            Runner::Nextest => {
                results::of_nextest(&finished.events, &isolated, artifacts, self.workspace)
            }
            _ => TestResults { all: printed, ..TestResults::default() },
        };
        results.runner_failed = match self.runner {
            Runner::Cargo | Runner::Rig | Runner::Command => !finished.status.success(),
            Runner::Nextest => !matches!(finished.status.code(), Some(0 | NEXTEST_NO_TESTS)),
            Runner::Recorder | Runner::Check => false,
        };
        results::add_failures(&mut results.all, lost_failures);
        let all_passed = finished.status.success() && !results.any_failed();
        results::add_named(&mut results.all, isolated.into_iter(), all_passed);
        warnings.extend(
            results.first_failed().filter(|_| !results.runner_failed).map(lost_failure_message),
        );
        Ok((hits, results))
    }

    fn printed_results(
        &self,
        ended: &FinishedBuild,
        processes: &[TracedProcess],
    ) -> Result<Vec<TestResult>> {
        if self.runner != Runner::Cargo || self.arguments.is_build_or_list_only() {
            return Ok(Vec::new());
        }
        let traced = || Ok(processes.iter().map(|it| it.executable.clone()).collect());
        let started = ended.inbox.as_ref().map_or_else(traced, Inbox::started)?;
        Ok(results::of_cargo(&ended.finished, &ended.artifacts, &started, &self.arguments))
    }

    fn tests_run(&self, finished: &CargoResult, artifacts: &Artifacts, hits: &Hits) -> usize {
        match self.runner {
            Runner::Nextest => hits.isolated_tests().len(),
            Runner::Recorder => 0,
            _ if self.arguments.is_build_or_list_only() => finished.tests_run,
            _ => finished.tests_run + artifacts.custom_harnesses(),
        }
    }
}

fn lost_failure_message(failed: &Test) -> String {
    format!(
        "the tests exited with 0, but the output shows that `{failed}` failed or did not finish\n\
         help: a `runner` must pass on the exit code of a test, and no test may end the process\n\
         help: if a harness of your own expects a panic, give its last words as `log.passed` in \
         `mcdc.toml`"
    )
}

const NEXTEST_NO_TESTS: i32 = 4;

const NOT_ISOLATED: &str = "`--per-test` could not tell the tests apart\n\
    help: a `runner` must pass the environment on to the test";

fn no_vectors_message(transport: Transport) -> String {
    format!(
        "tests ran, and no vector came back from them by the transport `{transport}`\n\
         help: choose with `--transport`: `file` needs this machine's files; `console` and \
         `semihosting` need a runner that passes on the device's standard error; `function` needs \
         one that passes on what your `mcdc_write` sends"
    )
}
