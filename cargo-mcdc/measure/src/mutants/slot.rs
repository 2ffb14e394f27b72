//! Runs a test, or a batch of them, in a new process with one mutant on or none, and cleans up after it.

use super::candidates::CandidateTest;
use super::confinement::{Footprint, Journal, TestInputs, WritePolicy};
use super::control::Control;
use super::hang::HangDetector;
use super::limits::{Overrun, ResourceLimits, ResourceUsage, Watchdog};
use crate::cargo::flag_values;
use crate::cargo::libtest::{self, TestLine};
use crate::instrument::Session;
use anyhow::{Context, Result};
use mcdc_run::Outcome;
use mcdc_runtime::control::{ATTACHED, INFECTION_RUN, MARKER_VARIABLE};
use mcdc_runtime::trace::variable;
use mcdc_system::interrupt;
use mcdc_system::paths::canonical;
use mcdc_system::platform::{Marker, Supervision, Supervisor, TEMPORARY_VARIABLES, run_bounded};
use mcdc_system::status::Bar;
use mcdc_system::threads::or_resume_panic;
use rustc_hash::FxHashSet;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{iter, thread};

/// A failure is expected here, so the libraries that would record it in the user's tree must not.
const VARIABLES: [(&str, &str); 5] = [
    ("INSTA_UPDATE", "no"),
    ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1"),
    ("SNAPSHOTS", "verify"),
    ("TRYBUILD", "wip"),
    ("RUST_BACKTRACE", "0"),
];

pub struct TestSlots {
    all: Vec<TestSlot>,
    is_quiet: bool,
}

/// Runs one test at a time. Its processes are known by their marker.
pub struct TestSlot {
    pub marker: Marker,
    control: PathBuf,
    /// How many numbers a run may store in the control file: without the mutants', and with them.
    table_lengths: [usize; 2],
    pub is_confined: bool,
}

#[derive(Clone, Copy)]
pub enum RunMode<'a> {
    /// With no mutant on, recording which would change a value.
    Infection,
    /// With this mutant on.
    Trial { number: u64, is_endless: bool, policy: &'a WritePolicy },
}

pub struct TestRun {
    pub exit: TestExit,
    pub usage: ResourceUsage,
    pub footprint: Footprint,
    /// Whether it found the control file.
    pub is_attached: bool,
    /// As in [`Control::table`].
    pub reached: Option<Vec<u64>>,
    /// Only an infection run under confinement learns these.
    pub inputs: TestInputs,
    /// Of a batch, the names of the tests that libtest has shown to pass.
    pub passed: FxHashSet<String>,
}

#[derive(PartialEq, Eq)]
pub enum TestExit {
    Passed,
    /// The test failed by itself, or is known to hang.
    Failed,
    /// Confinement stopped it from doing this. Its result shows nothing about an unconfined run.
    Refused(String),
    /// As in [`Overrun::Limit`].
    OverLimit(String),
    Interrupted,
}

impl TestSlots {
    /// Makes a slot for each core, unless the user has asked for fewer threads. The build has so many
    /// `probes` and `mutants`.
    pub fn new(
        session: &Session,
        tests: &[CandidateTest],
        [probes, mutants]: [usize; 2],
        is_confined: bool,
        is_quiet: bool,
    ) -> Result<Self> {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let number =
            tests.iter().filter_map(|it| it.started.threads()).fold(cores, usize::min).max(1);
        let markers =
            Marker::several(number as u32, &session.control).context("cannot start a process")?;
        let slot = |marker: Marker| {
            let mut control = session.control.clone().into_os_string();
            control.push(format!("-{:010}", marker.number()));
            TestSlot {
                marker,
                control: control.into(),
                table_lengths: [probes + 256, 2 * (probes + mutants) + 1024]
                    .map(usize::next_power_of_two),
                is_confined,
            }
        };
        Ok(Self { all: markers.into_iter().map(slot).collect(), is_quiet })
    }

    pub fn first(&self) -> &TestSlot {
        &self.all[0]
    }

    /// Runs `work` on each item, in parallel over the slots. After Ctrl-C the rest give `None`.
    pub fn map_parallel<T: Sync, R: Send>(
        &self,
        (verb, noun): (&'static str, &str),
        items: &[T],
        work: impl Fn(&TestSlot, &T) -> Result<R> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let (next, bar) =
            (AtomicUsize::new(0), (!self.is_quiet).then(|| Bar::new(verb, items.len() as u64)));
        let take = || {
            let index = Some(next.fetch_add(1, Relaxed))
                .filter(|it| *it < items.len() && !interrupt::is_requested())?;
            bar.iter().for_each(|bar| bar.show(index as u64, noun.into()));
            Some(index)
        };
        let worker = |slot| {
            iter::from_fn(take)
                .map(|at| Ok((at, work(slot, &items[at])?)))
                .collect::<Result<Vec<_>>>()
        };
        let mut results = Vec::from_iter(items.iter().map(|_| None));
        thread::scope(|scope| {
            for worker in
                Vec::from_iter(self.all.iter().map(|slot| scope.spawn(move || worker(slot))))
            {
                let own = or_resume_panic(worker.join())?;
                own.into_iter().for_each(|(at, result)| results[at] = Some(result));
            }
            Ok(results)
        })
    }
}

impl TestSlot {
    /// `tests` are one test, or several of which each [shares a process](CandidateTest::can_join)
    /// with the first.
    pub fn run(
        &self,
        tests: &[&CandidateTest],
        mode: RunMode,
        limits: ResourceLimits,
    ) -> Result<TestRun> {
        let (test, [for_trial, for_infection]) = (tests[0], self.table_lengths);
        let (active, table_length, is_endless, policy) = match mode {
            RunMode::Infection => (INFECTION_RUN, for_infection, false, None),
            RunMode::Trial { number, is_endless, policy } => {
                (number, for_trial, is_endless, Some(policy))
            }
        };
        let control = Control::create(&self.control, active, table_length)?;
        let scratch = tempfile::tempdir()?;
        let temporary = canonical(&scratch)?;
        let output = (tests.len() > 1).then(tempfile::tempfile).transpose()?;

        let libtest = test.has_libtest().then_some(&*test.started.executable);
        let (command, marker) = (self.command(tests, &temporary), &self.marker);
        let detector = HangDetector { marker, control: &control, libtest };
        let mut watchdog = Watchdog::start(detector, limits, is_endless);
        let mut journal = Journal::new(policy, marker, &self.control, &temporary);
        let (refusal, mut overrun) = (OnceLock::new(), None);
        let allows = &mut |effect| {
            refusal.get().is_none() && journal.admit(effect).map_err(|it| refusal.set(it)).is_ok()
        };
        let supervision = policy.map_or(Supervision::ChangesAndInputs, |_| Supervision::Changes);
        let own_files = &[&*temporary, &*self.control];
        let supervisor = self.is_confined.then_some(Supervisor { supervision, own_files, allows });
        let status = run_bounded(command, output.as_ref(), marker, supervisor, &mut || {
            overrun = watchdog.overrun();
            overrun.is_some() || refusal.get().is_some() || interrupt::is_requested()
        });
        let (status, processor_time) =
            status.with_context(|| format!("cannot run the test `{}`", test.test))?;
        let mut usage = watchdog.usage();
        usage.processor_time = usage.processor_time.max(processor_time);
        let exit = match (refusal.into_inner(), status, overrun) {
            (Some(effect), ..) => TestExit::Refused(effect),
            (_, Some(status), _) if status.success() != test.started.should_fail => {
                TestExit::Passed
            }
            (_, Some(_), _) | (.., Some(Overrun::Hang)) => TestExit::Failed,
            (.., Some(Overrun::Limit(excess))) => TestExit::OverLimit(excess),
            (None, None, None) => TestExit::Interrupted,
        };
        let ((footprint, inputs), is_attached) = (journal.close(), control.get(ATTACHED)? == 1);
        let passed = output.map(passed_tests).transpose()?.unwrap_or_default();
        Ok(TestRun {
            exit,
            usage,
            footprint,
            is_attached,
            reached: control.table()?,
            inputs,
            passed,
        })
    }

    fn command(&self, tests: &[&CandidateTest], temporary: &Path) -> Command {
        let started = &tests[0].started;
        let mut command = started.command();
        command.args(tests[0].arguments()).args(tests[1..].iter().flat_map(|it| &it.test.name));
        if tests[0].has_libtest() && flag_values(&started.arguments, "--test-threads").count() == 0
        {
            command.arg(libtest::ONE_THREAD);
        }
        command.env(variable(MARKER_VARIABLE), self.marker.number().to_string());
        command.envs(VARIABLES).env_remove("UPDATE_EXPECT");
        command.envs(TEMPORARY_VARIABLES.iter().map(|name| (name, temporary)));
        command
    }
}

/// The tests that libtest's `output` shows to have passed.
fn passed_tests(mut output: File) -> io::Result<FxHashSet<String>> {
    const MAX_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    output.rewind().and_then(|()| output.take(MAX_BYTES).read_to_end(&mut bytes))?;
    let text = String::from_utf8_lossy(&bytes);
    // What follows this line is the output of the tests themselves.
    let lines = text.lines().take_while(|line| *line != "failures:").filter_map(TestLine::of);
    Ok(lines.filter(|it| it.outcome == Some(Outcome::Passed)).map(|it| it.name.into()).collect())
}
