//! Tries each mutant against the tests in which it changes a value, until one fails.
//!
//! The likeliest test runs first, and the other quick ones then share a process. A test that takes
//! much longer than usual is put off until the rest have had their turn.
//!
//! A failure counts only if the test, run alone, passes without the mutant and fails with it again.
//! A test that ever fails with no mutant catches nothing, whether it is flaky or a mutant has broken it.

use super::confinement::WritePolicy;
use super::evidence::MutantEvidence;
use super::infection::ProfiledTest;
use super::limits::{ResourceLimits, ResourceUsage};
use super::slot::{RunMode, TestExit, TestRun, TestSlot, TestSlots};
use anyhow::Result;
use mcdc_run::MutantOutcome;
use mcdc_system::interrupt;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Add;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

/// No mutant has this number, so the tests run as written, without recording infections.
const NO_MUTANT: ActiveMutant = ActiveMutant { number: u64::MAX, is_endless: false };
/// Of the tests that a mutant slows down, so many are examined for a hang before they are put off.
const MAX_EXAMINED: usize = 3;
const MAX_BATCH: usize = 100;

#[derive(Clone, Copy)]
struct ActiveMutant {
    number: u64,
    is_endless: bool,
}

/// How far the failures of one test can be believed.
#[derive(Default)]
struct Trust {
    /// How many it has had in this run. A failure is confirmed under this lock, so that no other run
    /// of a test that is not self-contained is beside it.
    failures: RwLock<usize>,
    /// Whether it has passed often in a batch, or has caught a mutant in an earlier run and has not
    /// been edited since.
    has_record: AtomicBool,
    /// Whether it has failed with no mutant on.
    is_flaky: AtomicBool,
}

pub struct Trials<'a> {
    tests: &'a [ProfiledTest],
    policy: WritePolicy,
    /// For each mutant, the tests that it infects, with the quickest first and the doctests last.
    pub infected_tests: FxHashMap<u64, Vec<usize>>,
    trust: Vec<Trust>,
    /// By the number of the mutant.
    evidence: Mutex<FxHashMap<u64, MutantEvidence>>,
    /// A run that writes outside its own `TMPDIR` has the file system to itself.
    files: RwLock<()>,
}

impl<'a> Trials<'a> {
    /// `evidence` is what still holds of earlier runs, in which the `trusted` tests caught a mutant.
    pub fn new(
        tests: &'a [ProfiledTest],
        policy: WritePolicy,
        evidence: FxHashMap<u64, MutantEvidence>,
        trusted: &FxHashSet<usize>,
    ) -> Self {
        let (mut order, mut infected_tests) =
            (Vec::from_iter(0..tests.len()), FxHashMap::<_, Vec<_>>::default());
        // Of equally quick tests, one that reaches few mutants is the likeliest to check this one.
        let rank =
            |it: &ProfiledTest| (it.candidate.is_doctest(), it.cost(), it.profile.infections.len());
        order.sort_by_key(|&index| rank(&tests[index]));
        for index in order {
            FxHashSet::from_iter(&tests[index].profile.infections)
                .into_iter()
                .for_each(|it| infected_tests.entry(*it).or_default().push(index));
        }
        let trust = |test| Trust { has_record: trusted.contains(&test).into(), ..Trust::default() };
        let (trust, evidence) = ((0..tests.len()).map(trust).collect(), Mutex::new(evidence));
        Self { tests, policy, infected_tests, trust, evidence, files: RwLock::default() }
    }

    fn infected_tests(&self, mutant: u64) -> &[usize] {
        self.infected_tests.get(&mutant).map_or(&[], Vec::as_slice)
    }

    pub fn evidence(&self) -> MutexGuard<'_, FxHashMap<u64, MutantEvidence>> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the test has always passed with no mutant on.
    pub fn is_sound(&self, test: usize) -> bool {
        self.tests[test].profile.passes && !self.is_flaky(test)
    }

    pub fn is_flaky(&self, test: usize) -> bool {
        self.trust[test].is_flaky.load(Relaxed)
    }

    /// `mutants` says of each number whether it makes a loop endless. Those that Ctrl-C cut short
    /// are left out. The tests in an outcome are indexes into those of the infection run.
    /// `on_progress` is called after each mutant.
    pub fn run(
        &self,
        slots: &TestSlots,
        mutants: &BTreeMap<u64, bool>,
        on_progress: &(dyn Fn() + Sync),
        warnings: &mut Vec<String>,
    ) -> Result<FxHashMap<u64, MutantOutcome>> {
        let mutants = Vec::from_iter(
            mutants.iter().map(|(&number, &is_endless)| ActiveMutant { number, is_endless }),
        );
        let outcomes = slots.map_parallel(("Trying", "mutants"), &mutants, |slot, it| {
            self.try_mutant(slot, *it).inspect(|_| on_progress())
        })?;
        let mut outcomes =
            Vec::from_iter(mutants.into_iter().zip(outcomes.into_iter().map(Option::flatten)));
        let retry = |mutant: ActiveMutant| match interrupt::is_requested() {
            true => Ok(None),
            false => self.try_mutant(slots.first(), mutant),
        };
        // Parallel tests may have interfered with each other, so every mutant is retried serially.
        let flaky = Vec::from_iter(self.trust.iter().filter(|it| it.is_flaky.load(Relaxed)));
        if !flaky.is_empty() {
            for trust in flaky {
                trust.is_flaky.store(false, Relaxed);
                trust.has_record.store(false, Relaxed);
                *trust.failures.write().unwrap_or_else(PoisonError::into_inner) = 0;
            }
            self.evidence().retain(|_, it| it.is_reused);
            for (mutant, outcome) in &mut outcomes {
                *outcome = retry(*mutant)?;
            }
        }
        let is_untrusted = |outcome: &Option<MutantOutcome>| match outcome {
            Some(MutantOutcome::Caught(tests)) => tests.iter().any(|it| !self.is_sound(*it)),
            _ => false,
        };
        while let Some((mutant, outcome)) =
            outcomes.iter_mut().find(|(_, outcome)| is_untrusted(outcome))
        {
            *outcome = retry(*mutant)?;
        }
        let has_run = self.evidence().values().any(|it| it.is_new && !it.is_reused);
        for (index, test) in self.tests.iter().enumerate() {
            if self.is_flaky(index) {
                let test = &test.candidate.test;
                warnings.push(format!(
                    "`{test}` passed and later failed with no mutant, and so catches none"
                ));
            }
            // One last run leaves the test's files as the unmutated code writes them.
            if has_run && test.writes() && test.profile.passes && !interrupt::is_requested() {
                self.run_tests(slots.first(), &[index], NO_MUTANT, self.full_limits(index))?;
            }
        }
        Ok(outcomes.into_iter().filter_map(|(it, outcome)| Some((it.number, outcome?))).collect())
    }

    /// `None` if it was interrupted.
    fn try_mutant(&self, slot: &TestSlot, mutant: ActiveMutant) -> Result<Option<MutantOutcome>> {
        let mut evidence = self.evidence().get(&mutant.number).cloned().unwrap_or_default();
        if evidence.caught_by.is_some_and(|it| !self.is_sound(it)) {
            evidence = MutantEvidence::default();
        }
        if evidence.caught_by.is_none() {
            MutantTrial { trials: self, slot, mutant, evidence: &mut evidence }.run()?;
        }
        let is_finished = evidence.caught_by.is_some() || !interrupt::is_requested();
        let outcome = is_finished.then(|| self.outcome(mutant.number, &evidence));
        self.evidence().insert(mutant.number, MutantEvidence { is_new: true, ..evidence });
        Ok(outcome)
    }

    fn outcome(&self, mutant: u64, evidence: &MutantEvidence) -> MutantOutcome {
        let MutantEvidence { caught_by, passed, refused, overrun, .. } = evidence;
        let doubt = |test: &usize| {
            let name = &self.tests[*test].candidate.test;
            match self.is_sound(*test) {
                true => refused.get(test).or(overrun.get(test)).cloned(),
                false => Some(format!("`{name}` has failed with no mutant too")),
            }
        };
        if let Some(test) = caught_by {
            MutantOutcome::Caught([*test].into())
        } else if let Some(reason) = self.infected_tests(mutant).iter().find_map(doubt) {
            MutantOutcome::Undecided(reason)
        } else if passed.is_empty() {
            MutantOutcome::NotInfected(passed.clone())
        } else {
            MutantOutcome::Survived(passed.clone())
        }
    }

    fn full_limits(&self, test: usize) -> ResourceLimits {
        ResourceLimits::full(self.tests[test].profile.usage, self.tests[test].is_self_contained())
    }

    fn batch_limits(&self, batch: &[usize]) -> ResourceLimits {
        let each = batch.iter().map(|it| self.tests[*it].profile.usage);
        ResourceLimits::brief(each.fold(ResourceUsage::default(), Add::add), false)
    }

    /// Has a quick test pass as often as it must, in one process with others that may need that later.
    fn earn_record(&self, slot: &TestSlot, test: usize) -> Result<()> {
        let own = &self.tests[test];
        let fits = |other: &usize| {
            let is_needy = self.is_sound(*other) && !self.trust[*other].has_record.load(Relaxed);
            let other = &self.tests[*other];
            is_needy && own.can_join(other) && other.profile.usage.processor_time.is_zero()
        };
        let all = (test..self.tests.len()).chain(0..test);
        let batch = Vec::from_iter(all.filter(fits).take(MAX_BATCH / 4));
        if batch.first() != Some(&test) {
            return Ok(());
        }
        for _ in 0..own.passes_to_trust() {
            let ran = self.run_tests(slot, &batch, NO_MUTANT, self.batch_limits(&batch))?;
            if ran.exit != TestExit::Passed {
                return Ok(());
            }
        }
        batch.iter().for_each(|it| self.trust[*it].has_record.store(true, Relaxed));
        Ok(())
    }

    fn run_tests(
        &self,
        slot: &TestSlot,
        tests: &[usize],
        ActiveMutant { number, is_endless }: ActiveMutant,
        limits: ResourceLimits,
    ) -> Result<TestRun> {
        let candidates = Vec::from_iter(tests.iter().map(|it| &self.tests[*it].candidate));
        let mode = RunMode::Trial { number, is_endless, policy: &self.policy };
        if !self.tests[tests[0]].writes() {
            let _shared = self.files.read().unwrap_or_else(PoisonError::into_inner);
            let ran = slot.run(&candidates, mode, limits)?;
            if ran.footprint.is_empty() && !matches!(ran.exit, TestExit::Refused(_)) {
                return Ok(ran);
            }
        }
        let _alone = self.files.write().unwrap_or_else(PoisonError::into_inner);
        slot.run(&candidates, mode, limits)
    }
}

/// The trial of one mutant.
struct MutantTrial<'a> {
    trials: &'a Trials<'a>,
    slot: &'a TestSlot,
    mutant: ActiveMutant,
    evidence: &'a mut MutantEvidence,
}

impl MutantTrial<'_> {
    /// Runs the tests that have no result yet, until one catches the mutant.
    fn run(&mut self) -> Result<()> {
        let trials = self.trials;
        let mut queue = trials.infected_tests(self.mutant.number).to_vec();
        queue.sort_by_key(|test| Some(*test) != self.evidence.last_catcher);
        let (mut slow, mut may_batch) = (Vec::new(), true);
        for (place, &test) in queue.iter().enumerate() {
            if place > 0 && may_batch && self.is_due(test) {
                may_batch = self.run_batch(&queue[place..])?;
            }
            if !self.is_due(test) {
                continue;
            }
            let profiled = &trials.tests[test];
            // A test that is stopped early may leave things outside it half done.
            if profiled.reaches_outside() || self.mutant.is_endless {
                self.run_in_full(test)?;
                continue;
            }
            let examines = profiled.is_self_contained() && slow.len() < MAX_EXAMINED;
            let limits = ResourceLimits::brief(profiled.profile.usage, examines);
            slow.extend(self.run_alone(test, limits)?.map(|_| test));
        }
        slow.into_iter().try_for_each(|test| self.run_in_full(test))
    }

    fn is_due(&self, test: usize) -> bool {
        self.evidence.caught_by.is_none()
            && !self.evidence.has_result_of(test)
            && self.trials.is_sound(test)
            && !interrupt::is_requested()
    }

    /// Runs the first test in one process with those that can join it, and notes which pass. The
    /// rest must run alone. Returns whether another batch is worth its process.
    fn run_batch(&mut self, queue: &[usize]) -> Result<bool> {
        let tests = self.trials.tests;
        let fits = |test: &usize| tests[queue[0]].can_join(&tests[*test]) && self.is_due(*test);
        let batch = Vec::from_iter(queue.iter().copied().filter(fits).take(MAX_BATCH));
        if batch.len() < 2 || self.mutant.is_endless {
            return Ok(true);
        }
        let members = Vec::from_iter(batch.iter().map(|it| &tests[*it]));
        let limits = self.trials.batch_limits(&batch);
        let ran = self.trials.run_tests(self.slot, &batch, self.mutant, limits)?;
        self.evidence.note_run(&members, ran.reached);
        self.evidence.batched.extend(&batch);
        let has_passed = |test: &&usize| match (&ran.exit, &tests[**test].candidate.test.name) {
            (TestExit::Passed, _) if ran.passed.is_empty() => true,
            (TestExit::Refused(_), _) | (_, None) => false,
            (_, Some(name)) => ran.passed.contains(name),
        };
        self.evidence.passed.extend(batch.iter().filter(has_passed));
        Ok(ran.exit == TestExit::Passed)
    }

    /// Only one test is run up to a limit, since that is costly.
    fn run_in_full(&mut self, test: usize) -> Result<()> {
        if !self.is_due(test) {
            return Ok(());
        }
        let name = &self.trials.tests[test].candidate.test;
        let reason = match self.evidence.overrun.values().next() {
            Some(reason) => Some(reason.clone()),
            None => self.run_alone(test, self.trials.full_limits(test))?.map(|excess| {
                format!("`{name}` was stopped when it had {excess}, and might yet have passed")
            }),
        };
        self.evidence.overrun.extend(reason.map(|reason| (test, reason)));
        Ok(())
    }

    /// Notes the test's result, unless it went over a limit. Then it returns how.
    fn run_alone(&mut self, test: usize, limits: ResourceLimits) -> Result<Option<String>> {
        let profiled = &self.trials.tests[test];
        let Some(ran) = self.confirmed_run(test, limits)? else { return Ok(None) };
        if ran.exit == TestExit::Failed {
            *self.evidence = MutantEvidence { caught_by: Some(test), ..MutantEvidence::default() };
        }
        self.evidence.note_run(&[profiled], ran.reached);
        match ran.exit {
            TestExit::Passed => _ = self.evidence.passed.insert(test),
            TestExit::Refused(effect) => {
                let name = &profiled.candidate.test;
                let reason = format!("`{name}` was stopped when it tried to {effect}");
                self.evidence.refused.insert(test, reason);
            }
            TestExit::OverLimit(excess) => return Ok(Some(excess)),
            TestExit::Failed | TestExit::Interrupted => {}
        }
        Ok(None)
    }

    /// `None` if the test has failed with no mutant on.
    fn confirmed_run(&self, test: usize, limits: ResourceLimits) -> Result<Option<TestRun>> {
        let Self { trials, slot, mutant, .. } = *self;
        let (profiled, trust) = (&trials.tests[test], &trials.trust[test]);
        let is_shared = !profiled.is_self_contained();
        let shared = is_shared.then(|| trust.failures.read());
        let ran = trials.run_tests(slot, &[test], mutant, limits)?;
        drop(shared);
        if ran.exit != TestExit::Failed {
            return Ok(Some(ran));
        }
        let mut failures = trust.failures.write().unwrap_or_else(PoisonError::into_inner);
        if *failures == 0 && !is_shared {
            trials.earn_record(slot, test)?;
        }
        let has_record = !is_shared && trust.has_record.load(Relaxed);
        let passes = match *failures {
            0 if !has_record => profiled.passes_to_trust(),
            // No mutant can break a self-contained test for the next, so it is checked ever less.
            count => u128::from(is_shared || (count + 1).is_power_of_two()),
        };
        for _ in 0..passes {
            let plain = trials.run_tests(slot, &[test], NO_MUTANT, trials.full_limits(test))?;
            match plain.exit {
                TestExit::Passed => {}
                TestExit::Failed | TestExit::OverLimit(_) => {
                    trust.is_flaky.store(true, Relaxed);
                    return Ok(None);
                }
                _ => return Ok(Some(plain)),
            }
        }
        *failures += 1;
        let _alone = is_shared.then_some(failures);
        if has_record && self.evidence.last_catcher == Some(test) {
            return Ok(Some(ran));
        }
        trials.run_tests(slot, &[test], mutant, limits).map(Some)
    }
}
