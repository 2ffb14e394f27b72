//! One worker's share of a round: makes cases from what is known, runs them, and repairs some.

use super::case::{self, Case};
use super::corpus::Corpus;
use super::leaves::{self, Leaves};
use super::mutate::Mutator;
use super::repair::repair;
use super::{Problem, Technique};
use crate::api::Api;
use crate::goals::Site;
use crate::sandbox::{Outcome, Sandbox};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::protocol::{Detail, Trial};
use mcdc_harness::{Call, Value};

const CASES: usize = 192;
/// How many cases are made from one parent, in a row.
const CHILDREN: usize = 6;
/// How many of them are changed where a decision reads their text.
const STEERED: usize = 60;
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

/// A case that is waiting to run, with the site that it is meant for.
type Aimed = (Case, Option<Site>);

impl Worker<'_> {
    pub fn run(&mut self, job: Job, corpus: &Corpus) -> Result<JobResult> {
        let (api, mut result) = (self.problem.api, JobResult::default());
        let (mut rng, mut cases): (_, Vec<Aimed>) = match job {
            Job::Try(cases) => {
                (Rng::with_seed(0), cases.into_iter().map(|case| (case, None)).collect())
            }
            Job::Explore { seed, privately } => {
                let (mut rng, mut cases) = (
                    Rng::with_seed(seed),
                    self.steered(corpus, &mut Rng::with_seed(!seed), &mut result)?,
                );
                let broods = (cases.len() / CHILDREN..CASES / CHILDREN)
                    .filter_map(|_| self.brood(corpus, privately, &mut rng));
                cases.extend(broods.flatten().collect::<Vec<_>>());
                (rng, cases)
            }
        };
        for repairs in 0..=REPAIRS {
            cases.retain(|(case, _)| {
                case::size(&case.call) <= MAX_SIZE
                    && is_affordable(api, corpus, &case.call, &mut rng)
            });
            let may_repair = repairs < REPAIRS && self.problem.uses(Technique::Comparisons);
            let origins: Vec<_> = cases.iter().map(|(case, site)| (case.grammar, *site)).collect();
            let trial = |(case, site): Aimed| {
                let wants_repair = may_repair && rng.u8(..if repairs == 0 { 12 } else { 4 }) == 0;
                let detail = if wants_repair { Detail::Comparisons } else { Detail::IfNew };
                let aim = site
                    .filter(|_| wants_repair)
                    .and_then(|site| self.problem.probe_of.get(&site).copied());
                Trial { aim, ..case::trial(api, case.call, detail) }
            };
            let trials: Vec<_> = cases.drain(..).map(trial).collect();
            result.trials += trials.len() as u64;
            for (index, outcome) in self.sandbox.run(&trials, self.is_over)? {
                let (call, (grammar, site)) = (&trials[index].call, origins[index]);
                if let Outcome::Reported(report) = &outcome {
                    if trials[index].detail == Detail::Comparisons {
                        let repaired =
                            (0..3).filter_map(|_| repair(api, call, &report.comparisons, &mut rng));
                        cases.extend(repaired.map(|call| (Case::new(call, grammar), site)));
                    }
                    if report.ending.finished() && report.hits.is_empty() {
                        continue;
                    }
                }
                result.outcomes.push((Case::new(call.clone(), grammar), outcome));
            }
        }
        Ok(result)
    }

    fn mutator<'m>(
        &'m self,
        corpus: &'m Corpus,
        grammar: usize,
        aim: Option<Site>,
        promising: &'m [u32],
        rng: &mut Rng,
    ) -> Mutator<'m> {
        let dictionaries = &self.problem.dictionaries;
        let near = aim.and_then(|site| dictionaries.near.get(&site)).unwrap_or(&dictionaries.code);
        Mutator {
            api: self.problem.api,
            grammar: &self.problem.grammars[grammar],
            pools: [&corpus.pools[0], &corpus.pools[grammar]],
            promising,
            leaves: Leaves {
                rng: rng.fork(),
                dictionaries: [near, &dictionaries.code, &dictionaries.everything],
            },
        }
    }

    fn brood(&self, corpus: &Corpus, privately: bool, rng: &mut Rng) -> Option<Vec<Aimed>> {
        let aim = rng.choice(&corpus.open).map(|goal| goal.site);
        let parent = self.parent(corpus, aim, rng).map(|index| &corpus.cases[index]);
        let promising = aim.map(|site| corpus.entries_near(self.problem, site)).unwrap_or_default();
        let (grammar, entry) = match parent {
            Some(parent) => (parent.grammar, parent.call.operation),
            None => self.entry(aim, &promising, privately, rng)?,
        };
        let mut mutator = self.mutator(corpus, grammar, aim, &promising, rng);
        let child = |_| {
            let Some(parent) = parent else { return mutator.invent(entry) };
            let mut call = parent.call.clone();
            mutator.mutate(&mut call);
            Some(call)
        };
        Some((0..CHILDREN).filter_map(child).map(|call| (Case::new(call, grammar), aim)).collect())
    }

    /// A case that has come nearest to `aim`, with the site that it reached.
    fn nearest(&self, corpus: &Corpus, aim: Site, rng: &mut Rng) -> Option<(usize, Site)> {
        let is_reached = |site: &&Site| !corpus.tree.forks(**site).is_empty();
        let mut stages = self
            .problem
            .approaches
            .to(aim)
            .iter()
            .filter(|_| self.problem.uses(Technique::PathTree));
        let site =
            stages.find_map(|stage| rng.choice(Vec::from_iter(stage.iter().filter(is_reached))))?;
        let forks = corpus.tree.forks(*site);
        Some((rng.choice(forks)?.case, *site))
    }

    /// Cases whose text differs from that of one which has come near a goal, just where it got there.
    fn steered(
        &mut self,
        corpus: &Corpus,
        rng: &mut Rng,
        result: &mut JobResult,
    ) -> Result<Vec<Aimed>> {
        let (api, aim) = (self.problem.api, rng.choice(&corpus.open).map(|goal| goal.site));
        let Some((parent, reached)) = aim.and_then(|aim| self.nearest(corpus, aim, rng)) else {
            return Ok(Vec::new());
        };
        let Case { call, grammar, .. } = &corpus.cases[parent];
        let texts =
            case::values(api, call).into_iter().enumerate().filter_map(|(index, (value, _))| {
                match value {
                    Value::Text(text) => Some((index, text.as_bytes(), true)),
                    Value::Bytes(bytes) => Some((index, &bytes[..], false)),
                    _ => None,
                }
            });
        let Some((index, bytes, is_text)) = texts.max_by_key(|(_, bytes, _)| bytes.len()) else {
            return Ok(Vec::new());
        };
        let with = |bytes: Vec<u8>| {
            case::replaced(
                call,
                index,
                if is_text { Value::Text(leaves::text(bytes)) } else { Value::Bytes(bytes) },
            )
        };
        // The shortest beginning that still gets there.
        let (mut short, mut enough) = (0, bytes.len());
        while short < enough {
            let middle = usize::midpoint(short, enough);
            let beginning = Case::new(with(bytes[..middle].to_vec()), *grammar);
            result.trials += 1;
            let Some(Outcome::Reported(report)) =
                self.sandbox.run_one(beginning.trial(api, Detail::Hits))?
            else {
                break;
            };
            let hits = report
                .hits
                .iter()
                .filter(|hit| self.problem.probe_of.get(&reached) == Some(&hit.probe));
            match hits
                .flat_map(|hit| self.problem.probes.events(hit.probe, &hit.mask))
                .any(|it| it.site() == reached)
            {
                true => enough = middle,
                false => short = middle + 1,
            }
        }
        let mut leaves = self.mutator(corpus, *grammar, aim, &[], rng).leaves;
        Ok((0..STEERED)
            .map(|_| (Case::new(with(leaves.changed_at(bytes, enough)), *grammar), aim))
            .collect())
    }

    /// `None` to start afresh.
    fn parent(&self, corpus: &Corpus, aim: Option<Site>, rng: &mut Rng) -> Option<usize> {
        let mut recent = |cases: &[usize]| {
            let start = if rng.bool() { 0 } else { cases.len().saturating_sub(24) };
            rng.choice(&cases[start..]).copied()
        };
        let (nearer, latest) = (recent(&corpus.nearer), recent(&corpus.pioneers));
        let chosen = match rng.u8(..20) {
            _ if !self.problem.uses(Technique::Feedback) => return None,
            0..=2 => return None,
            3..=12 => aim.and_then(|aim| self.nearest(corpus, aim, rng)).map(|(case, _)| case),
            13 | 14 => nearer,
            _ => None,
        };
        chosen.or(latest)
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
            if let Some(id) = rng.choice(around) {
                let having = (0..grammars.len())
                    .filter(|&at| grammars[at].entries.binary_search(&id).is_ok());
                let (public, private): (Vec<_>, Vec<_>) = having.partition(|&at| at < public);
                if let Some(grammar) = rng.choice(if public.is_empty() { private } else { public })
                {
                    return Some((grammar, id));
                }
            }
        }
        let is_public = !privately || (rng.bool() && !grammars[0].entries.is_empty());
        let grammar = rng.usize(..if is_public { public } else { grammars.len() });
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
