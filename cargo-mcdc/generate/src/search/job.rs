//! One worker's share of a round: makes cases from the corpus, runs them, and runs their repairs.

use super::corpus::Corpus;
use super::direct_calls;
use super::directed::{self, DirectedMutator, TargetedCase};
use super::mutant_check::MutantChecker;
use super::mutate::Mutator;
use super::repair::{fixups, repair, with_right_checksum};
use super::states;
use super::trim::{Trimmed, Untrimmed, trim};
use super::tuning::{self, ParentSource};
use super::{SearchProblem, Technique};
use crate::emit::AssertionStyle;
use crate::goals::{Goal, Site};
use crate::harness::{Case, Sandbox, Termination, TrialOutcome, case};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::Call;
use mcdc_harness::protocol::{Detail, Trial, TrialReport};
use std::collections::BTreeMap;

const CASES_PER_JOB: usize = 192;
/// How many cases are made from one parent, in a row.
const CHILDREN_PER_PARENT: usize = 6;
/// A case may need several repairs in a row: a checksum, then a length, then a magic number.
const MAX_REPAIRS: usize = 3;
/// Of a batch's cases in which a mutant would change a value, this many are run with it on.
const MAX_MUTANT_TRIALS: usize = 12;

pub enum Job {
    Try(Vec<Case>),
    Trim(Untrimmed),
    Explore { seed: u64, allows_private: bool },
}

#[derive(Default)]
pub struct JobResult {
    pub trials: u64,
    pub outcomes: Vec<(Case, TrialOutcome)>,
    /// A case with no new coverage that reaches some decision with a shorter input.
    pub shorter_case: Option<(Case, TrialReport)>,
    pub trimmed: Option<Trimmed>,
    /// The cases whose assertions would catch a mutant.
    pub catches: Vec<(Goal, Case)>,
}

pub struct Worker<'a> {
    pub problem: &'a SearchProblem<'a>,
    pub sandbox: Sandbox<'a>,
    pub checker: MutantChecker<'a>,
    pub is_over: &'a dyn Fn() -> bool,
}

impl Worker<'_> {
    pub fn run(&mut self, job: Job, corpus: &Corpus) -> Result<JobResult> {
        let (api, mut result) = (self.problem.api, JobResult::default());
        let explores = matches!(job, Job::Explore { .. });
        let (mut rng, mut cases): (_, Vec<TargetedCase>) = match job {
            Job::Try(cases) => {
                let untargeted =
                    |case| TargetedCase { case, site: None, goal: None, needs_repair: false };
                (Rng::with_seed(0), cases.into_iter().map(untargeted).collect())
            }
            Job::Trim(case) => {
                result.trimmed = trim(self.problem, &mut self.sandbox, case, &mut result.trials)?;
                return Ok(result);
            }
            Job::Explore { seed, allows_private } => {
                let mut rng = Rng::with_seed(seed);
                let cases = self.explore(corpus, allows_private, &mut rng, &mut result)?;
                (rng, cases)
            }
        };
        for repairs in 0..=MAX_REPAIRS {
            cases.retain(|TargetedCase { case, .. }| {
                case::size(&case.call) <= case::MAX_SIZE
                    && case::operations_run(&case.call) <= case::MAX_OPERATIONS
                    && (!self.problem.uses(Technique::Backoff)
                        || corpus.backoff.allows(api, case, &mut rng))
            });
            let trials = Vec::from_iter(
                cases.iter_mut().map(|it| self.trial(it, repairs, corpus, &mut rng)),
            );
            cases = self.run_batch(&cases, &trials, explores, &mut rng, &mut result)?;
        }
        Ok(result)
    }

    /// Moves the call of a case into a trial. The case has been repaired `repairs` times.
    fn trial(
        &self,
        targeted: &mut TargetedCase,
        repairs: usize,
        corpus: &Corpus,
        rng: &mut Rng,
    ) -> Trial {
        let (problem, TargetedCase { site, goal, needs_repair, .. }) = (self.problem, &*targeted);
        let chance = match repairs {
            _ if *needs_repair => 1.0,
            0 if site.is_some_and(|site| problem.compares(site)) => {
                corpus.repair_chance().max(tuning::REPAIR_CHANCE_AT_COMPARISON)
            }
            0 => corpus.repair_chance(),
            _ => tuning::REPEATED_REPAIR_CHANCE,
        };
        let uses_comparisons = problem.uses(Technique::Comparisons);
        let wants_repair = uses_comparisons && repairs < MAX_REPAIRS && rng.f32() < chance;
        let detail = if wants_repair { Detail::Comparisons } else { Detail::IfNew };
        let target =
            site.filter(|_| wants_repair).and_then(|it| problem.probe_of.get(&it).copied());
        let reads_operands =
            wants_repair || (uses_comparisons && tuning::READ_OPERANDS.happens(rng));
        let watched = goal.and_then(|it| problem.probes.switch_of(it)).unwrap_or(0);
        let call = std::mem::replace(&mut targeted.case.call, Call::new(0, Vec::new()));
        Trial { target, reads_operands, watched, ..case::trial(problem.api, call, detail) }
    }

    /// Runs the `trials` that were made from `cases`, and returns the repaired cases to run next.
    fn run_batch(
        &mut self,
        cases: &[TargetedCase],
        trials: &[Trial],
        stops_at_hang: bool,
        rng: &mut Rng,
        result: &mut JobResult,
    ) -> Result<Vec<TargetedCase>> {
        let (api, mut repaired) = (self.problem.api, Vec::new());
        let mut infected = BTreeMap::<_, Vec<_>>::new();
        result.trials += trials.len() as u64;
        // The cases of a batch are alike, so after one hang more would follow, at seconds each.
        let gives_up = |termination: &Termination| {
            (self.is_over)() || *termination == Termination::TimedOut && stops_at_hang
        };
        for (index, outcome) in self.sandbox.run(trials, &gives_up)? {
            let (call, &TargetedCase { case: ref origin, site, goal, .. }) =
                (&trials[index].call, &cases[index]);
            let case = |call, is_fixed_up| Case { call, is_fixed_up, panics: false, ..*origin };
            if let TrialOutcome::Reported(TrialReport { comparisons, mismatches, .. }) = &outcome
                && !comparisons.is_empty()
            {
                // A second checksum may stand behind the first.
                let checked = with_right_checksum(api, call, mismatches).into_iter();
                repaired.extend(checked.map(|it| TargetedCase {
                    case: case(it, true),
                    site: None,
                    goal,
                    needs_repair: true,
                }));
                let exact = fixups(api, call, comparisons).into_iter().map(|it| case(it, true));
                let guessed = (0..tuning::RANDOM_REPAIRS_PER_CASE)
                    .filter_map(|_| repair(api, call, comparisons, rng));
                let all = exact.chain(guessed.map(|it| case(it, false)));
                repaired.extend(all.map(|case| TargetedCase {
                    case,
                    site,
                    goal,
                    needs_repair: false,
                }));
            }
            if let (TrialOutcome::Reported(report), Some(goal)) = (&outcome, goal)
                && report.ending.finished()
                && !report.infected_by.is_empty()
            {
                infected.entry(goal).or_default().push(case(call.clone(), false));
            }
            if outcome.is_interesting() {
                result.outcomes.push((case(call.clone(), origin.is_fixed_up), outcome));
            }
        }
        for (goal, cases) in infected {
            self.try_mutant(goal, rng.choose_multiple(cases, MAX_MUTANT_TRIALS), result)?;
        }
        Ok(repaired)
    }

    /// Makes a job's cases: some directed at one goal, perhaps direct calls for it, and random
    /// mutations of the corpus for the rest.
    fn explore(
        &mut self,
        corpus: &Corpus,
        allows_private: bool,
        rng: &mut Rng,
        result: &mut JobResult,
    ) -> Result<Vec<TargetedCase>> {
        let (problem, goal) = (self.problem, rng.choice(&corpus.open).copied());
        let leaves = problem.leaves(goal.map(|goal| goal.site), rng);
        let mut directed = DirectedMutator::new(problem, corpus, &mut self.sandbox, leaves);
        let mut cases = goal.map(|goal| directed.cases(goal)).transpose()?.unwrap_or_default();
        let DirectedMutator { trials, shorter_case, outcomes, suffixes, .. } = directed;
        (result.trials, result.outcomes, result.shorter_case) = (trials, outcomes, shorter_case);
        if let Some(Goal { site, .. }) = goal.filter(|_| problem.uses(Technique::DirectCalls))
            && tuning::ADD_DIRECT_CALLS.happens(rng)
        {
            let needs_repair = problem.compares(site);
            let targeted = |case| TargetedCase { case, site: Some(site), goal, needs_repair };
            let all = direct_calls::cases(problem, corpus, site, allows_private, &suffixes, rng);
            cases.extend(all.into_iter().map(targeted));
        }
        let share = CASES_PER_JOB as f32 * corpus.state_share();
        cases.extend(states::cases(problem, corpus, goal, share as usize, rng));
        for _ in cases.len() / CHILDREN_PER_PARENT..CASES_PER_JOB / CHILDREN_PER_PARENT {
            cases.extend(self.mutate_parent(corpus, allows_private, rng).unwrap_or_default());
        }
        Ok(cases)
    }

    /// Keeps the simplest of `cases` whose assertions would catch the mutant of `goal`.
    fn try_mutant(
        &mut self,
        goal: Goal,
        mut cases: Vec<Case>,
        result: &mut JobResult,
    ) -> Result<()> {
        let (api, watched) = (self.problem.api, self.problem.probes.switch_of(goal).unwrap_or(0));
        cases.retain(|_| result.catches.iter().all(|(caught, _)| *caught != goal));
        cases.sort_by_cached_key(|case| case.rank(api));
        let trials = Vec::from_iter(
            cases.iter().map(|it| Trial { watched, ..it.trial(api, Detail::Results) }),
        );
        self.checker.forget();
        for (index, outcome) in self.sandbox.run(&trials, &|_| (self.is_over)())? {
            result.trials += 2;
            if let TrialOutcome::Reported(report) = outcome
                && self.checker.catches(
                    &cases[index],
                    &report,
                    watched,
                    AssertionStyle::Snapshots,
                )?
            {
                result.catches.push((goal, cases.swap_remove(index)));
                break;
            }
        }
        Ok(())
    }

    /// Picks a parent from the corpus and returns its mutated children, or new cases if none is
    /// picked.
    fn mutate_parent(
        &self,
        corpus: &Corpus,
        allows_private: bool,
        rng: &mut Rng,
    ) -> Option<Vec<TargetedCase>> {
        let goal = rng.choice(&corpus.open).copied();
        let target = goal.map(|goal| goal.site);
        let (parent, site) = self.parent(corpus, target, rng).unzip();
        let (parent, site) = (parent.map(|index| &corpus.cases[index]), site.flatten().or(target));
        let promising =
            target.map(|site| corpus.entries_near(self.problem, site)).unwrap_or_default();
        let (grammar, entry) = match parent {
            Some(parent) => {
                // Private steps may set up a state that no public one has.
                let home = case::home(self.problem.api, &parent.call);
                let own =
                    self.problem.grammars.iter().position(|it| it.is_private && it.home == home);
                (
                    own.filter(|_| {
                        allows_private && tuning::MUTATE_WITH_PRIVATE_ITEMS.happens(rng)
                    })
                    .unwrap_or_else(|| self.problem.with_helpers(parent.grammar, rng)),
                    parent.call.operation,
                )
            }
            None => self.entry(target, &promising, allows_private, rng)?,
        };
        let leaves = self.problem.leaves(target, rng);
        let mut mutator = Mutator::new(self.problem, corpus, grammar, &promising, leaves);
        // What reaches a mutant may well catch it as it is.
        let unchanged = usize::from(goal.is_some_and(|it| it.mutation.is_some()));
        let child = |number| {
            let Some(parent) = parent else { return mutator.generate(entry) };
            let mut call = parent.call.clone();
            if number >= unchanged {
                mutator.mutate(&mut call);
            }
            Some(call)
        };
        let targeted =
            |call| TargetedCase { case: Case::new(call, grammar), site, goal, needs_repair: false };
        Some((0..CHILDREN_PER_PARENT).filter_map(child).map(targeted).collect())
    }

    /// The index of a case to mutate, or `None` to generate new cases. If the case was chosen for
    /// coming near `target`, the site that it reached is given too.
    fn parent(
        &self,
        corpus: &Corpus,
        target: Option<Site>,
        rng: &mut Rng,
    ) -> Option<(usize, Option<Site>)> {
        let mut recent = |cases: &[usize]| {
            let start =
                if rng.bool() { 0 } else { cases.len().saturating_sub(tuning::RECENT_PARENTS) };
            Some(corpus.cheaper([*rng.choice(&cases[start..])?, *rng.choice(&cases[start..])?]))
        };
        let (closer_cases, latest) =
            (recent(&corpus.closer_cases), recent(&corpus.new_coverage_cases));
        let chosen = match ParentSource::draw(rng) {
            _ if !self.problem.uses(Technique::Feedback) => return None,
            ParentSource::None => return None,
            ParentSource::NearestToGoal => target
                .and_then(|target| directed::nearest(self.problem, corpus, target, rng))
                .map(|(case, site)| (case, Some(site))),
            ParentSource::CloserComparison => closer_cases.map(|case| (case, None)),
            ParentSource::NewCoverage => None,
        };
        chosen.or(latest.map(|case| (case, None)))
    }

    /// A grammar and a function to call in it, which is often the target's own or one near it.
    fn entry(
        &self,
        target: Option<Site>,
        promising: &[u32],
        allows_private: bool,
        rng: &mut Rng,
    ) -> Option<(usize, u32)> {
        let public = self.problem.grammars.partition_point(|grammar| !grammar.is_private);
        let grammars = &self.problem.grammars
            [..if allows_private { self.problem.grammars.len() } else { public }];
        if let Some(site) = target.filter(|_| !tuning::CALL_UNRELATED_FUNCTION.happens(rng)) {
            let enclosing_functions = if rng.bool() {
                promising.to_vec()
            } else {
                self.problem.functions_around(site).collect()
            };
            if let Some(id) = rng.choice(enclosing_functions)
                && let Some(grammar) = self.problem.grammar_with(id, allows_private, rng)
            {
                return Some((grammar, id));
            }
        }
        let is_public = !allows_private || (rng.bool() && !grammars[0].entries.is_empty());
        let grammar = rng.usize(..if is_public { public } else { grammars.len() });
        Some((grammar, *rng.choice(&grammars[grammar].entries)?))
    }
}
