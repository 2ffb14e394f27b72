//! One worker's share of a round: makes cases from what is known, runs them, and repairs some.

use super::case::{self, Case};
use super::corpus::Corpus;
use super::mutate::Mutator;
use super::notice::Noticer;
use super::repair::{repair, restored};
use super::steer::{self, Aimed, Steering};
use super::{Problem, Technique, close_up};
use crate::emit::Style;
use crate::goals::{Goal, Site};
use crate::sandbox::{Death, Outcome, Sandbox};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::protocol::{Detail, Report, Trial};
use std::collections::BTreeMap;

const CASES: usize = 192;
/// How many cases are made from one parent, in a row.
const CHILDREN: usize = 6;
/// A checksum, then a length, then a magic number.
const REPAIRS: usize = 3;
/// Of the cases of one batch in which a mutant changes a value, so many are run with it on.
const MUTATED: usize = 12;

pub enum Job {
    Try(Vec<Case>),
    Explore { seed: u64, privately: bool },
}

#[derive(Default)]
pub struct JobResult {
    pub trials: u64,
    pub outcomes: Vec<(Case, Outcome)>,
    /// A case that does nothing new, but is a shorter way to some decision.
    pub shortcut: Option<(Case, Report)>,
    /// The cases whose assertions would catch a mutant.
    pub catches: Vec<(Goal, Case)>,
}

pub struct Worker<'a> {
    pub problem: &'a Problem<'a>,
    pub sandbox: Sandbox<'a>,
    pub noticer: Noticer<'a>,
    pub is_over: &'a dyn Fn() -> bool,
}

impl Worker<'_> {
    pub fn run(&mut self, job: Job, corpus: &Corpus) -> Result<JobResult> {
        let (api, mut result) = (self.problem.api, JobResult::default());
        let explores = matches!(job, Job::Explore { .. });
        let (mut rng, mut cases): (_, Vec<Aimed>) = match job {
            Job::Try(cases) => {
                let aimless = |case| Aimed { case, site: None, goal: None, needs_repair: false };
                (Rng::with_seed(0), cases.into_iter().map(aimless).collect())
            }
            Job::Explore { seed, privately } => {
                let mut rng = Rng::with_seed(seed);
                let cases = self.explore(corpus, privately, &mut rng, &mut result)?;
                (rng, cases)
            }
        };
        let need = corpus.need_of_repair();
        for repairs in 0..=REPAIRS {
            cases.retain(|Aimed { case, .. }| {
                case::size(&case.call) <= case::MAX_SIZE && corpus.waste.allows(api, case, &mut rng)
            });
            let may_repair = repairs < REPAIRS && self.problem.uses(Technique::Comparisons);
            let origins: Vec<_> = cases
                .iter()
                .map(|it| {
                    (it.case.grammar, it.case.is_restored, it.case.is_close_up, it.site, it.goal)
                })
                .collect();
            let trial = |Aimed { case, site, goal, needs_repair }| {
                let chance = match repairs {
                    _ if needs_repair => 1.0,
                    0 if site.is_some_and(|site| self.problem.compares(site)) => need.max(0.1),
                    0 => need,
                    _ => 0.08,
                };
                let wants_repair = may_repair && rng.f32() < chance;
                let detail = if wants_repair { Detail::Comparisons } else { Detail::IfNew };
                let aim = site
                    .filter(|_| wants_repair)
                    .and_then(|site| self.problem.probe_of.get(&site).copied());
                let reads_operands =
                    wants_repair || (self.problem.uses(Technique::Comparisons) && rng.u8(..3) == 0);
                let watched = goal.and_then(|it| self.problem.probes.switch_of(it)).unwrap_or(0);
                Trial { aim, reads_operands, watched, ..case::trial(api, case.call, detail) }
            };
            let trials: Vec<_> = cases.drain(..).map(trial).collect();
            result.trials += trials.len() as u64;
            let mut changed = BTreeMap::<_, Vec<_>>::new();
            // Of the cases that are like one which hung, more would hang, at seconds each.
            let gives_up =
                |death: &Death| (self.is_over)() || *death == Death::TimedOut && explores;
            for (index, outcome) in self.sandbox.run(&trials, &gives_up)? {
                let (call, (grammar, is_restored, is_close_up, site, goal)) =
                    (&trials[index].call, origins[index]);
                let case = |call, is_restored| Case {
                    is_restored,
                    is_close_up,
                    ..Case::new(call, grammar)
                };
                if let Outcome::Reported(Report { comparisons, .. }) = &outcome
                    && !comparisons.is_empty()
                {
                    let exact =
                        restored(api, call, comparisons).into_iter().map(|it| case(it, true));
                    let guessed = (0..2).filter_map(|_| repair(api, call, comparisons, &mut rng));
                    let all = exact.chain(guessed.map(|it| case(it, false)));
                    cases.extend(all.map(|case| Aimed { case, site, goal, needs_repair: false }));
                }
                if let (Outcome::Reported(report), Some(goal)) = (&outcome, goal)
                    && report.ending.finished()
                    && !report.changed_by.is_empty()
                {
                    changed.entry(goal).or_default().push(case(call.clone(), false));
                }
                if outcome.is_news() {
                    result.outcomes.push((case(call.clone(), is_restored), outcome));
                }
            }
            for (goal, cases) in changed {
                self.try_mutant(goal, rng.choose_multiple(cases, MUTATED), &mut result)?;
            }
        }
        Ok(result)
    }

    /// Cases that are steered to one goal, then perhaps close-ups of it, and broods for the rest.
    fn explore(
        &mut self,
        corpus: &Corpus,
        privately: bool,
        rng: &mut Rng,
        result: &mut JobResult,
    ) -> Result<Vec<Aimed>> {
        let (problem, goal) = (self.problem, rng.choice(&corpus.open).copied());
        let leaves = problem.leaves(goal.map(|goal| goal.site), rng);
        let mut steering = Steering::new(problem, corpus, &mut self.sandbox, leaves);
        let mut cases = goal.map(|goal| steering.cases(goal)).transpose()?.unwrap_or_default();
        let Steering { trials, shortcut, outcomes, tails, .. } = steering;
        (result.trials, result.outcomes, result.shortcut) = (trials, outcomes, shortcut);
        if let Some(Goal { site, .. }) = goal.filter(|_| problem.uses(Technique::CloseUps))
            && rng.u8(..3) == 0
        {
            let needs_repair = problem.compares(site);
            let aimed = |case| Aimed { case, site: Some(site), goal, needs_repair };
            let all = close_up::cases(problem, corpus, site, privately, &tails, rng);
            cases.extend(all.into_iter().map(aimed));
        }
        for _ in cases.len() / CHILDREN..CASES / CHILDREN {
            cases.extend(self.brood(corpus, privately, rng).unwrap_or_default());
        }
        Ok(cases)
    }

    /// Keeps the first of some cases that would catch the mutant of `goal`.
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
        self.noticer.forget();
        for (index, outcome) in self.sandbox.run(&trials, &|_| (self.is_over)())? {
            result.trials += 2;
            if let Outcome::Reported(report) = outcome
                && self.noticer.notices(&cases[index], &report, watched, Style::Snapshots)?
            {
                result.catches.push((goal, cases.swap_remove(index)));
                break;
            }
        }
        Ok(())
    }

    fn brood(&self, corpus: &Corpus, privately: bool, rng: &mut Rng) -> Option<Vec<Aimed>> {
        let goal = rng.choice(&corpus.open).copied();
        let aim = goal.map(|goal| goal.site);
        let (parent, site) = self.parent(corpus, aim, rng).unzip();
        let (parent, site) = (parent.map(|index| &corpus.cases[index]), site.flatten().or(aim));
        let promising = aim.map(|site| corpus.entries_near(self.problem, site)).unwrap_or_default();
        let (grammar, entry) = match parent {
            Some(parent) => {
                // Private steps may set up a state that no public one has.
                let home = case::home(self.problem.api, &parent.call);
                let own =
                    self.problem.grammars.iter().position(|it| it.is_private && it.home == home);
                (
                    own.filter(|_| privately && rng.u8(..3) == 0).unwrap_or(parent.grammar),
                    parent.call.operation,
                )
            }
            None => self.entry(aim, &promising, privately, rng)?,
        };
        let mut mutator = Mutator {
            api: self.problem.api,
            grammar: &self.problem.grammars[grammar],
            pools: [&corpus.pools[0], &corpus.pools[grammar]],
            promising: &promising,
            leaves: self.problem.leaves(aim, rng),
        };
        // What reaches a mutant may well catch it as it is.
        let unchanged = usize::from(goal.is_some_and(|it| it.mutation.is_some()));
        let child = |number| {
            let Some(parent) = parent else { return mutator.invent(entry) };
            let mut call = parent.call.clone();
            if number >= unchanged {
                mutator.mutate(&mut call);
            }
            Some(call)
        };
        let aimed =
            |call| Aimed { case: Case::new(call, grammar), site, goal, needs_repair: false };
        Some((0..CHILDREN).filter_map(child).map(aimed).collect())
    }

    /// With the site at which it turns away from `aim`, if it was chosen for that. `None` to start afresh.
    fn parent(
        &self,
        corpus: &Corpus,
        aim: Option<Site>,
        rng: &mut Rng,
    ) -> Option<(usize, Option<Site>)> {
        let mut recent = |cases: &[usize]| {
            let start = if rng.bool() { 0 } else { cases.len().saturating_sub(24) };
            Some(corpus.lighter([*rng.choice(&cases[start..])?, *rng.choice(&cases[start..])?]))
        };
        let (nearer, latest) = (recent(&corpus.nearer), recent(&corpus.pioneers));
        let chosen = match rng.u8(..20) {
            _ if !self.problem.uses(Technique::Feedback) => return None,
            0..=2 => return None,
            3..=12 => aim
                .and_then(|aim| steer::nearest(self.problem, corpus, aim, rng))
                .map(|(case, site)| (case, Some(site))),
            13 | 14 => nearer.map(|case| (case, None)),
            _ => None,
        };
        chosen.or(latest.map(|case| (case, None)))
    }

    /// A grammar and one of its entries: often the function that is aimed at, or one near it.
    fn entry(
        &self,
        aim: Option<Site>,
        promising: &[u32],
        privately: bool,
        rng: &mut Rng,
    ) -> Option<(usize, u32)> {
        let public = self.problem.grammars.partition_point(|grammar| !grammar.is_private);
        let grammars =
            &self.problem.grammars[..if privately { self.problem.grammars.len() } else { public }];
        if let Some(site) = aim.filter(|_| rng.u8(..4) != 0) {
            let around = if rng.bool() {
                promising.to_vec()
            } else {
                self.problem.functions_around(site).collect()
            };
            if let Some(id) = rng.choice(around)
                && let Some(grammar) = self.problem.grammar_with(id, privately, rng)
            {
                return Some((grammar, id));
            }
        }
        let is_public = !privately || (rng.bool() && !grammars[0].entries.is_empty());
        let grammar = rng.usize(..if is_public { public } else { grammars.len() });
        Some((grammar, *rng.choice(&grammars[grammar].entries)?))
    }
}
