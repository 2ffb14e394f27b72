//! The infection run: runs each test alone with no mutant on, to learn whether it passes, what it
//! costs, and which mutants would change a value in it. Only those mutants can make it fail.

use super::candidates::CandidateTest;
use super::confinement::{Footprint, TestInputs};
use super::limits::{ResourceLimits, ResourceUsage};
use super::slot::{RunMode, TestExit, TestRun, TestSlots};
use anyhow::{Result, ensure};
use mcdc_run::{Outcome, TestResult};
use mcdc_system::exit::Exit;
use mcdc_system::wording::count;
use rustc_hash::FxHashSet;
use std::time::Duration;

/// What an infection run has learnt about a test. The default is for one that has not run.
#[derive(Default)]
pub struct TestProfile {
    /// Whether it passed alone, and did not fail in the ordinary run.
    pub passes: bool,
    pub usage: ResourceUsage,
    /// Without this, its footprint and its inputs are empty because nobody saw them.
    pub is_supervised: bool,
    pub footprint: Footprint,
    pub inputs: TestInputs,
    pub infections: Vec<u64>,
    /// The probes of the functions that it enters, among others. They are sorted.
    pub entered: Vec<u64>,
}

pub struct ProfiledTest {
    pub candidate: CandidateTest,
    pub profile: TestProfile,
}

impl ProfiledTest {
    /// Whether it writes outside its own `TMPDIR`.
    pub fn writes(&self) -> bool {
        !self.profile.footprint.is_empty()
    }

    pub fn reaches_outside(&self) -> bool {
        self.writes() || self.profile.inputs.is_open
    }

    /// Whether it is known neither to disturb another test, nor to leave anything for its next run.
    pub fn is_self_contained(&self) -> bool {
        self.profile.is_supervised && !self.reaches_outside()
    }

    /// How often in a row it must pass with no mutant before its failure can catch one.
    pub fn passes_to_trust(&self) -> u128 {
        (1000 / (self.milliseconds() + 1)).clamp(2, 10)
    }

    /// The logarithm of its time, so that tests that are about as quick have the same cost.
    pub fn cost(&self) -> u32 {
        (self.milliseconds() / 32 + 1).ilog2()
    }

    /// Its time by the clock counts for little, since a busy machine stretches that.
    fn milliseconds(&self) -> u128 {
        let usage = self.profile.usage;
        usage.processor_time.max(usage.time / 8).as_millis()
    }

    /// Whether it is worth running both in one process.
    pub fn can_join(&self, other: &Self) -> bool {
        let is_light = |it: &Self| it.cost() == 0 && !it.reaches_outside();
        self.candidate.can_join(&other.candidate) && is_light(self) && is_light(other)
    }
}

pub struct InfectionRun<'a> {
    pub slots: &'a TestSlots,
    /// The number of every mutant in the build.
    pub mutants: FxHashSet<u64>,
    /// What all the tests took together, and how they ended, in the ordinary run.
    pub time: Duration,
    pub results: &'a [TestResult],
}

impl InfectionRun<'_> {
    /// Runs the tests that have no profile yet. Adds a warning about those that fail.
    pub fn run(
        &self,
        tests: Vec<(CandidateTest, Option<TestProfile>)>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<ProfiledTest>> {
        let limits = ResourceLimits::of_time(10 * self.time + Duration::from_secs(10));
        let new = Vec::from_iter(tests.iter().filter(|it| it.1.is_none()).map(|it| &it.0));
        let first = self.slots.map_parallel(("Surveying", "tests"), &new, |slot, test| {
            slot.run(&[test], RunMode::Infection, limits)
        })?;
        let failed = self.results.iter().filter(|it| it.outcome == Outcome::Failed);
        let failed = FxHashSet::from_iter(failed.map(|it| &it.test));
        let (mut first, mut profiled, mut failing) = (first.into_iter(), Vec::new(), Vec::new());
        for (candidate, known) in tests {
            let ran = if known.is_some() { None } else { first.next().flatten() };
            let mut profile = known.unwrap_or_default();
            if let Some(mut ran) = ran {
                // A test that ran beside it may have interfered, so it gets a second run alone.
                if ran.exit == TestExit::Failed {
                    let footprint = ran.footprint;
                    ran = self.slots.first().run(&[&candidate], RunMode::Infection, limits)?;
                    ran.footprint.add(&footprint);
                }
                // A doctest looks for the control file only at its first probe.
                let is_reachable = ran.is_attached || candidate.is_doctest();
                match ran.exit {
                    TestExit::Passed => ensure!(is_reachable, Exit::NoData.because(UNREACHABLE)),
                    TestExit::Interrupted => {}
                    _ => failing.push(candidate.test.clone()),
                }
                profile = self.profile(ran);
            }
            profile.passes &= !failed.contains(&candidate.test);
            profiled.push(ProfiledTest { candidate, profile });
        }
        warnings.extend(failing.first().map(|first| {
            format!(
                "{} failed when run alone with no mutant, and so can catch none; the first is `{first}`",
                count(failing.len(), "test")
            )
        }));
        Ok(profiled)
    }

    fn profile(&self, ran: TestRun) -> TestProfile {
        let TestRun { exit, usage, footprint, mut inputs, reached, .. } = ran;
        inputs.is_open |= reached.is_none();
        let reached = reached.unwrap_or_else(|| self.mutants.iter().copied().collect());
        let (infections, mut entered): (_, Vec<_>) =
            reached.into_iter().partition(|it| self.mutants.contains(it));
        entered.sort_unstable();
        let (passes, is_supervised) = (exit == TestExit::Passed, self.slots.first().is_confined);
        TestProfile { passes, usage, is_supervised, footprint, inputs, infections, entered }
    }
}

const UNREACHABLE: &str = "no mutant can be switched on in the tests\n\
    help: a `runner` must pass the environment on, and share the target directory with this machine";
