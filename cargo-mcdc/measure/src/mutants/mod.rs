//! Runs the tests against the mutants that a build holds.
//!
//! A mutant *infects* a test if it would change a value there. The `infection` run runs each test alone
//! with no mutant on, and records which mutants would infect it. Each mutant then has its `trial`
//! against those tests. A `slot` runs one test at a time, within `limits` and under `confinement`.
//! What a trial shows is the mutant's `evidence`, which `reuse` keeps for later runs.

mod candidates;
mod confinement;
mod control;
mod evidence;
mod hang;
mod infection;
mod limits;
mod reuse;
mod slot;
mod trial;

use crate::catalog::Catalog;
use crate::instrument::Session;
use crate::nested::NestedBuilds;
use anyhow::Result;
pub(super) use candidates::{CandidateTest, candidates};
use confinement::{Footprint, WritePolicy};
use infection::{InfectionRun, ProfiledTest};
use mcdc_decisions::Switch;
use mcdc_logic::Formula;
use mcdc_run::{Mutant, MutantOutcome, Mutation, Run, TestResult, merge_mutants};
use mcdc_system::paths::canonical;
use mcdc_system::platform::check_supervision;
use mcdc_system::status::say;
use mcdc_system::wording::count;
use reuse::Recalled;
pub(super) use reuse::{Snapshot, VerdictCache};
use rustc_hash::{FxHashMap, FxHashSet};
use slot::TestSlots;
use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use trial::Trials;

const INTERRUPTED: &str = "the run was interrupted";
const UNCONFINED: &str = "this system cannot keep changed code from your files";
/// Set to 1 on a machine that has nothing to lose.
const UNCONFINED_VARIABLE: &str = "MCDC_UNCONFINED_MUTANTS";
/// How often the verdicts so far are saved, in case we are killed.
const SAVE_PERIOD: Duration = Duration::from_secs(10);

/// A build that holds mutants, and that no other run can replace while this is kept.
pub struct Mutants {
    pub(super) session: Session,
    pub(super) candidates: Vec<CandidateTest>,
    /// How long all of the tests took, with their build.
    pub(super) time: Duration,
    /// `None` if this build's verdicts are not to be kept.
    pub(super) cache: Option<VerdictCache>,
    /// Whether to reuse no earlier verdict.
    pub is_fresh: bool,
    pub(super) _nested: Option<NestedBuilds>,
    pub(super) _lock: File,
}

/// What became of the mutants that were wanted. A test is an index into `tests`.
#[derive(Default)]
struct Verdicts {
    tests: Vec<ProfiledTest>,
    /// By the number of the mutant. Those that Ctrl-C cut short are left out.
    outcomes: FxHashMap<u64, MutantOutcome>,
    reused: FxHashSet<u64>,
    infected_tests: FxHashMap<u64, Vec<usize>>,
}

impl Mutants {
    /// Gives each decision and mutation point of `run` its mutants, and tries those that are wanted,
    /// by the id of their code. Returns warnings.
    pub fn try_all(
        self,
        catalog: &Catalog,
        run: &mut Run,
        is_wanted: &dyn Fn(&str, Mutation) -> bool,
        is_quiet: bool,
    ) -> Result<Vec<String>> {
        let (start, switches) = (Instant::now(), catalog.switches());
        let of = |id: &str, formula: Option<&Formula>| {
            switches.get(&Catalog::key_of(id, formula)).into_iter().flatten()
        };
        let mut wanted = BTreeMap::new();
        for (id, formula, _) in run.mutant_lists() {
            let own = of(id, formula).filter(|it| is_wanted(id, it.mutation));
            wanted.extend(own.filter_map(|it| Some((it.number.clone().ok()?, it.is_endless))));
        }
        let mut warnings = Vec::new();
        let Verdicts { tests, outcomes, reused, infected_tests } = match wanted.is_empty() {
            true => Verdicts::default(),
            false => self.verdicts(catalog, &wanted, &run.results, is_quiet, &mut warnings)?,
        };

        let mut named = std::mem::take(&mut run.tests);
        let mut indexes = FxHashMap::from_iter(named.iter().cloned().zip(0..));
        let mut index_in_run = |index: &usize| {
            *indexes.entry(tests[*index].candidate.test.clone()).or_insert_with_key(|test| {
                named.push(test.clone());
                named.len() - 1
            })
        };
        for (id, formula, mutants) in run.mutant_lists() {
            let mut mutant = |&Switch { mutation, replacement, number, .. }: &&Switch| {
                let is_sibling = |it: &&&Switch| it.mutation.condition() == mutation.condition();
                let mut outcome = match number {
                    Err(reason) => MutantOutcome::Untried(reason.clone()),
                    Ok(number) if !wanted.contains_key(number) => MutantOutcome::left_out(),
                    Ok(number) => match outcomes.get(number) {
                        None => MutantOutcome::Untried(INTERRUPTED.into()),
                        // The tests that reach this condition are those that its other mutants infect.
                        Some(MutantOutcome::NotInfected(_)) => {
                            let siblings =
                                of(id, formula).filter(is_sibling).flat_map(|it| &it.number);
                            let tests = siblings.flat_map(|it| infected_tests.get(it));
                            MutantOutcome::NotInfected(tests.flatten().copied().collect())
                        }
                        Some(outcome) => outcome.clone(),
                    },
                };
                if let Some(tests) = outcome.tests_mut() {
                    *tests = tests.iter().map(&mut index_in_run).collect();
                }
                let is_reused = number.as_ref().is_ok_and(|it| reused.contains(it));
                Mutant { mutation: *mutation, replacement: replacement.clone(), outcome, is_reused }
            };
            let own = of(id, formula).map(&mut mutant).collect();
            merge_mutants(mutants, own);
        }
        (run.tests, run.has_mutants) = (named, true);
        if !tests.is_empty() && !is_quiet {
            let tried = count(outcomes.len() - reused.len(), "mutant");
            let tests = count(tests.iter().filter(|it| it.profile.passes).count(), "test");
            let mut done =
                format!("{tried} against {tests} in {:.2} s", start.elapsed().as_secs_f64());
            if !reused.is_empty() {
                done += &format!(", and reused {}", count(reused.len(), "verdict"));
            }
            say("Tried", &done);
        }
        Ok(warnings)
    }

    /// `wanted` says of each number whether it makes a loop endless.
    fn verdicts(
        self,
        catalog: &Catalog,
        wanted: &BTreeMap<u64, bool>,
        results: &[TestResult],
        is_quiet: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Verdicts> {
        let Self { session, candidates, time, mut cache, is_fresh, _nested, _lock } = self;
        let is_confined = env::var_os(UNCONFINED_VARIABLE).is_none_or(|it| it != "1");
        let switches = catalog.entries.iter().flat_map(|it| &it.switches);
        let mutants = FxHashSet::from_iter(switches.flat_map(|it| &it.number).copied());
        let sizes = [catalog.entries.len(), mutants.len()];
        let slots = &TestSlots::new(&session, &candidates, sizes, is_confined, is_quiet)?;
        if let Some(Err(error)) = is_confined.then(|| check_supervision(&slots.first().marker)) {
            warnings.push(format!(
                "no mutant was tried, since {UNCONFINED}: {error}\n\
                 help: on a machine that has nothing to lose, such as a container in CI, set {UNCONFINED_VARIABLE}=1"
            ));
            let untried = wanted.keys().map(|it| (*it, MutantOutcome::Untried(UNCONFINED.into())));
            return Ok(Verdicts { outcomes: untried.collect(), ..Verdicts::default() });
        }
        let Recalled { mut profiles, evidence, trusted, shared_change } =
            cache.as_ref().filter(|_| !is_fresh).map(VerdictCache::recall).unwrap_or_default();
        if let Some(change) = shared_change.filter(|_| !is_quiet) {
            say("Reusing", &format!("no verdict, since {change} has changed"));
        }

        let known = candidates.into_iter().zip(0..).map(|(it, at)| (it, profiles.remove(&at)));
        let tests =
            InfectionRun { slots, mutants, time, results }.run(known.collect(), warnings)?;
        cache.iter_mut().for_each(|it| it.hash_files_read_by(&tests));

        let mut footprint = Footprint::default();
        tests.iter().for_each(|it| footprint.add(&it.profile.footprint));
        let open_trees = [session.target(), env::temp_dir()];
        let open_trees = open_trees.iter().flat_map(canonical).collect();
        let policy =
            WritePolicy { footprint, workspace: session.workspace_root.clone(), open_trees };
        let trials = Trials::new(&tests, policy, evidence, &trusted);
        let save = || cache.as_ref().map_or(Ok(()), |it| it.save(&tests, &trials));
        let last_save = Mutex::new(Instant::now());
        let save_if_due = || {
            if let Some(mut last) =
                last_save.try_lock().ok().filter(|it| it.elapsed() > SAVE_PERIOD)
            {
                // The last save reports a failure.
                let _ = save();
                *last = Instant::now();
            }
        };
        let outcomes = trials.run(slots, wanted, &save_if_due, warnings)?;
        warnings.extend(save().err().map(|it| format!("no verdict is kept for reuse: {it:#}")));
        session.empty_doctests()?;
        let is_reused =
            |number: &&u64| trials.evidence().get(number).is_some_and(|it| it.is_reused);
        let reused = outcomes.keys().filter(is_reused).copied().collect();
        Ok(Verdicts { infected_tests: trials.infected_tests, tests, outcomes, reused })
    }
}
