//! One worker's share of a round: makes cases from what is known, runs them, and repairs some.

use super::case::{self, Case, FUEL};
use super::corpus::Corpus;
use super::leaves::Leaves;
use super::mutate::Mutator;
use super::repair::repair;
use super::{Problem, Technique};
use crate::api::Api;
use crate::goals::Site;
use crate::sandbox::{Outcome, Sandbox};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::Call;
use mcdc_harness::protocol::{Detail, Trial};

const CASES: usize = 192;
/// How many cases are made from one parent, in a row.
const CHILDREN: usize = 6;
/// A checksum, then a length, then a magic number.
const REPAIRS: usize = 3;
/// In the units of [`case::size`].
const MAX_SIZE: usize = 1200;

pub enum Job {
    Try(Vec<Case>),
    Explore { seed: u64, privately: bool },
}

#[derive(Default)]
pub struct JobResult {
    pub trials: u64,
    pub outcomes: Vec<(Case, Outcome)>,
}

pub struct Worker<'a> {
    pub problem: &'a Problem<'a>,
    pub sandbox: Sandbox<'a>,
    pub is_over: &'a dyn Fn() -> bool,
}

impl Worker<'_> {
    pub fn run(&mut self, job: Job, corpus: &Corpus) -> Result<JobResult> {
        let (mut rng, mut cases) = match job {
            Job::Try(cases) => (Rng::with_seed(0), cases),
            Job::Explore { seed, privately } => {
                let mut rng = Rng::with_seed(seed);
                let broods =
                    (0..CASES / CHILDREN).filter_map(|_| self.brood(corpus, privately, &mut rng));
                let cases = broods.flatten().collect();
                (rng, cases)
            }
        };
        let mut result = JobResult::default();
        for repairs in 0..=REPAIRS {
            cases.retain(|case| {
                case::size(&case.call) <= MAX_SIZE
                    && is_affordable(self.problem.api, corpus, &case.call, &mut rng)
            });
            let may_repair = repairs < REPAIRS && self.problem.uses(Technique::Comparisons);
            let grammars: Vec<_> = cases.iter().map(|case| case.grammar).collect();
            let trial = |Case { call, grammar }| {
                let wants_repair = may_repair && rng.u8(..if repairs == 0 { 10 } else { 4 }) == 0;
                let detail = if wants_repair { Detail::Comparisons } else { Detail::IfNew };
                Trial { call, private: grammar != 0, detail, fuel: FUEL }
            };
            let trials: Vec<_> = cases.drain(..).map(trial).collect();
            result.trials += trials.len() as u64;
            for (index, outcome) in self.sandbox.run(&trials, self.is_over)? {
                let (call, grammar) = (&trials[index].call, grammars[index]);
                if let Outcome::Reported(report) = &outcome {
                    if trials[index].detail == Detail::Comparisons {
                        let repaired = (0..3).filter_map(|_| {
                            repair(self.problem.api, call, &report.comparisons, &mut rng)
                        });
                        cases.extend(repaired.map(|call| Case { call, grammar }));
                    }
                    if report.ending.finished() && report.hits.is_empty() {
                        continue;
                    }
                }
                result.outcomes.push((Case { call: call.clone(), grammar }, outcome));
            }
        }
        Ok(result)
    }

    fn brood(&self, corpus: &Corpus, privately: bool, rng: &mut Rng) -> Option<Vec<Case>> {
        let problem = self.problem;
        let aim = rng.choice(&corpus.open).map(|goal| goal.site);
        let parent = self.parent(corpus, aim, rng).map(|index| &corpus.cases[index]);
        let promising = aim.map(|site| corpus.entries_near(problem, site)).unwrap_or_default();
        let (grammar, entry) = match parent {
            Some(parent) => (parent.grammar, parent.call.operation),
            None => self.entry(aim, &promising, privately, rng)?,
        };
        let dictionaries = &problem.dictionaries;
        let near = aim.and_then(|site| dictionaries.near.get(&site)).unwrap_or(&dictionaries.code);
        let mut mutator = Mutator {
            api: problem.api,
            grammar: &problem.grammars[grammar],
            pools: [&corpus.pools[0], &corpus.pools[grammar]],
            promising: &promising,
            leaves: Leaves {
                rng: rng.fork(),
                dictionaries: [near, &dictionaries.code, &dictionaries.everything],
            },
        };
        let child = |_| {
            let Some(parent) = parent else { return mutator.invent(entry) };
            let mut call = parent.call.clone();
            mutator.mutate(&mut call);
            Some(call)
        };
        Some((0..CHILDREN).filter_map(child).map(|call| Case { call, grammar }).collect())
    }

    /// `None` to start afresh.
    fn parent(&self, corpus: &Corpus, aim: Option<Site>, rng: &mut Rng) -> Option<usize> {
        let forks = aim
            .filter(|_| self.problem.uses(Technique::PathTree))
            .map(|site| corpus.tree.forks(site));
        let latest = &corpus.pioneers[corpus.pioneers.len().saturating_sub(24)..];
        let chosen = match rng.u8(..20) {
            _ if !self.problem.uses(Technique::Feedback) => return None,
            0..=2 => return None,
            3..=11 => forks.and_then(|forks| rng.choice(forks)).map(|fork| fork.case),
            12..=14 => rng.choice(&corpus.nearest).map(|(case, _)| *case),
            15 | 16 => rng.choice(latest).copied(),
            _ => None,
        };
        chosen.or_else(|| rng.choice(&corpus.pioneers).copied())
    }

    /// A grammar and one of its entries: often the function that is aimed at, or one near it.
    fn entry(
        &self,
        aim: Option<Site>,
        promising: &[u32],
        privately: bool,
        rng: &mut Rng,
    ) -> Option<(usize, u32)> {
        let grammars =
            &self.problem.grammars[..if privately { self.problem.grammars.len() } else { 1 }];
        if let Some(site) = aim.filter(|_| rng.u8(..4) != 0) {
            let around = if rng.bool() {
                promising.to_vec()
            } else {
                self.problem.functions_around(site).collect()
            };
            let home =
                |id| Some((grammars.iter().position(|grammar| grammar.entries.contains(&id))?, id));
            if let Some(found) = rng.choice(around).and_then(home) {
                return Some(found);
            }
        }
        let is_public = !privately || (rng.bool() && !grammars[0].entries.is_empty());
        let grammar = if is_public { 0 } else { rng.usize(..grammars.len()) };
        Some((grammar, *rng.choice(&grammars[grammar].entries)?))
    }
}

/// The more time an operation has wasted, the seldomer it is tried.
fn is_affordable(api: &Api, corpus: &Corpus, call: &Call, rng: &mut Rng) -> bool {
    const TOLERATED_MILLISECONDS: u64 = 200;
    const ODDS_AGAINST_GREED: u64 = 2000;
    let calls = case::calls(call);
    let waste = calls.iter().map(|call| corpus.waste[call.operation as usize]).max().unwrap_or(0);
    let is_greedy =
        |call: &&Call| corpus.greedy.contains(&call.operation) && case::has_large_number(api, call);
    let odds = (u64::from(waste) / TOLERATED_MILLISECONDS).saturating_pow(3);
    rng.u64(..=if calls.iter().any(is_greedy) { odds.max(ODDS_AGAINST_GREED) } else { odds }) == 0
}
