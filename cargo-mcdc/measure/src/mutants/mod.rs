//! Runs the tests against the mutants that a build holds.
//!
//! A mutant *infects* a test if it would change a value there. The `infection` run runs each test alone
//! with no mutant on, and records which mutants would infect it. Each mutant then has its `trial`
//! against those tests. A `slot` runs one test at a time, within `limits` and under `confinement`.

mod candidates;
mod confinement;
mod control;
mod hang;
mod infection;
mod limits;
mod slot;
mod trial;

use crate::catalog::Catalog;
use crate::instrument::Session;
use anyhow::Result;
pub(super) use candidates::{CandidateTest, candidates};
use confinement::WritePolicy;
use infection::infection_run;
use mcdc_decisions::Switch;
use mcdc_logic::Formula;
use mcdc_run::{Mutant, MutantOutcome, Mutation, Run, merge_mutants};
use mcdc_system::platform::supervise;
use mcdc_system::status::say;
use mcdc_system::wording::count;
use rustc_hash::FxHashMap;
use slot::TestSlots;
use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::time::{Duration, Instant};
use trial::Trials;

const INTERRUPTED: &str = "the run was interrupted";
const UNCONFINED: &str = "this system cannot keep changed code from your files";
/// Set to 1 on a machine that has nothing to lose.
const UNCONFINED_VARIABLE: &str = "MCDC_UNCONFINED_MUTANTS";

/// A build that holds mutants, and that no other run can replace while this is kept.
pub struct Mutants {
    pub(super) session: Session,
    pub(super) candidates: Vec<CandidateTest>,
    /// How long all of the tests took, with their build.
    pub(super) time: Duration,
    pub(super) _lock: File,
}

impl Mutants {
    /// Gives each decision and mutation point of `run` its mutants, and tries those that are wanted,
    /// by the id of their code. Returns warnings.
    pub fn try_all(
        mut self,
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
        let is_confined = env::var_os(UNCONFINED_VARIABLE).is_none_or(|it| it != "1");
        let mut warnings = Vec::from_iter(is_confined.then(obstacle_to_confinement).flatten());
        let can_run = warnings.is_empty();
        self.candidates.retain(|_| can_run);
        let slots = TestSlots::new(
            &self.session,
            &self.candidates,
            switches.values().map(Vec::len).sum(),
            is_confined,
            is_quiet,
        )?;
        let (tests, footprint) =
            infection_run(&slots, self.candidates, self.time, &run.results, &mut warnings)?;
        let open_trees = [self.session.target(), env::temp_dir()];
        let open_trees = open_trees.iter().flat_map(fs::canonicalize).collect();
        let workspace = self.session.workspace_root;
        let trials = Trials::new(&tests, WritePolicy { footprint, workspace, open_trees });
        let outcomes = match can_run {
            true => trials.run(&slots, &wanted, &mut warnings)?,
            false => {
                wanted.keys().map(|it| (*it, MutantOutcome::Untried(UNCONFINED.into()))).collect()
            }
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
                            let tests = siblings.flat_map(|it| trials.infected_tests(*it));
                            MutantOutcome::NotInfected(tests.copied().collect())
                        }
                        Some(outcome) => outcome.clone(),
                    },
                };
                if let Some(tests) = outcome.tests_mut() {
                    *tests = tests.iter().map(&mut index_in_run).collect();
                }
                Mutant { mutation: *mutation, replacement: replacement.clone(), outcome }
            };
            let own = of(id, formula).map(&mut mutant).collect();
            merge_mutants(mutants, own);
        }
        (run.tests, run.has_mutants) = (named, true);
        if can_run && !is_quiet {
            let (tried, seconds) = (count(outcomes.len(), "mutant"), start.elapsed().as_secs_f64());
            let tests = count(tests.iter().filter(|it| it.passes).count(), "test");
            say("Tried", &format!("{tried} against {tests} in {seconds:.2} s"));
        }
        Ok(warnings)
    }
}

/// A warning, unless the kernel lets us supervise processes.
fn obstacle_to_confinement() -> Option<String> {
    // Opening a file for writing makes the supervisor answer, which fails before Linux 5.5.
    let open = || File::options().write(true).open("/dev/null");
    let error = supervise(open, &mut |_| true).flatten().err()?;
    Some(format!(
        "no mutant was tried, since {UNCONFINED}: {error}\n\
         help: on a machine that has nothing to lose, such as a container in CI, set {UNCONFINED_VARIABLE}=1"
    ))
}
