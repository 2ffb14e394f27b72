//! What the search has learnt: the cases worth changing, and the best case for each event.

use super::case::{self, Case};
use super::faults::{Faults, is_documented};
use super::path_tree::PathTree;
use super::waste::Waste;
use super::{Problem, Technique};
use crate::api::{NodeId, OperationId, Role};
use crate::goals::{Event, Goal, Site};
use crate::sandbox::Outcome;
use mcdc_harness::protocol::{Ending, Hit, Report, Tier};
use mcdc_harness::wire::Wire;
use mcdc_harness::{Call, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The values of each type that took part in something new.
#[derive(Default)]
pub struct Pool {
    values: Vec<Vec<Value>>,
    known: HashSet<Vec<u8>>,
}

impl Pool {
    pub fn of(&self, node: NodeId) -> &[Value] {
        self.values.get(node).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, node: NodeId, value: &Value) {
        // Larger ones would leave no room for the rest of a case.
        const MAX_SIZE: usize = 500;
        let mut key = node.to_le_bytes().to_vec();
        value.put(&mut key);
        if case::value_size(value) <= MAX_SIZE && self.known.insert(key) {
            self.values.resize_with(self.values.len().max(node + 1), Vec::new);
            self.values[node].push(value.clone());
        }
    }
}

/// One way through one probe.
struct Choice {
    events: Vec<Event>,
    sites: Vec<Site>,
    times_seen: [u8; Tier::COUNT],
}

#[derive(Default)]
pub struct Corpus {
    pub cases: Vec<Case>,
    /// For each, roughly what it costs to change and to run.
    weights: Vec<usize>,
    /// The cases that did something first, or a new number of times.
    pub pioneers: Vec<usize>,
    /// For each of those, whether it got there only once a comparison was made to hold again.
    were_restored: Vec<bool>,
    /// The cases that brought some comparison nearer to flipping than any before them.
    pub nearer: Vec<usize>,
    /// For each side of each comparison, how near a case has come.
    nearest: HashMap<(u32, Tier), u8>,
    /// By grammar.
    pub pools: Vec<Pool>,
    pub tree: PathTree,
    /// For each file, the entries that have been seen to run code in it.
    visitors: HashMap<String, BTreeSet<OperationId>>,
    choices: Vec<Choice>,
    choice_numbers: HashMap<(u64, Vec<u64>), usize>,
    pub events: BTreeSet<Event>,
    /// Those that a call which returned has caused.
    calm_events: BTreeSet<Event>,
    pub witnesses: BTreeMap<Event, Case>,
    /// The goals that no such calls meet.
    pub open: Vec<Goal>,
    /// Those of them that a documented panic meets.
    pub met_by_panic: BTreeSet<Goal>,
    pub faults: Faults,
    pub waste: Waste,
}

impl Corpus {
    pub fn new(problem: &Problem<'_>) -> Self {
        Self {
            pools: problem.grammars.iter().map(|_| Pool::default()).collect(),
            open: problem.goals.to_vec(),
            waste: Waste::new(problem.api),
            ..Self::default()
        }
    }

    pub fn learn(&mut self, problem: &Problem<'_>, case: Case, outcome: Outcome) {
        match outcome {
            Outcome::Reported(report) if report.ending.finished() => {
                self.keep_if_new(problem, case, &report)
            }
            Outcome::Reported(ref report @ Report { ending: Ending::Panicked(ref panic), .. })
                if is_documented(problem.api, panic) && panic.operation == case.call.operation =>
            {
                self.keep_if_new(problem, Case { panics: true, ..case }, report)
            }
            other => {
                self.waste.charge(problem.api, &case, &other);
                self.faults.note(problem, case, &other);
            }
        }
    }

    pub fn learn_shortcut(&mut self, problem: &Problem<'_>, case: Case, report: &Report) {
        let path: Vec<usize> = report.hits.iter().map(|hit| self.choice(problem, hit)).collect();
        self.credit(problem, &case, &path);
        self.plant(&case, report, &path);
        self.cases.push(case);
    }

    pub fn learn_catch(&mut self, problem: &Problem<'_>, goal: Goal, case: Case) {
        let Some(event) = goal.catch() else { return };
        if self
            .witnesses
            .get(&event)
            .is_none_or(|known| case.rank(problem.api) < known.rank(problem.api))
        {
            self.witnesses.insert(event.clone(), case);
        }
        self.calm_events.insert(event.clone());
        self.events.insert(event);
        self.open.retain(|open| *open != goal);
    }

    /// Puts the case that is about to be kept in the path tree.
    fn plant(&mut self, case: &Case, report: &Report, path: &[usize]) {
        let weight = case::size(&case.call) + report.length as usize / 4;
        let steps = path.iter().map(|&choice| (choice, &self.choices[choice].sites[..]));
        self.tree.insert(steps, self.cases.len(), weight);
        self.weights.push(weight);
    }

    /// The share of the changed cases that are worth repairing: high where a checksum guards the code.
    pub fn need_of_repair(&self) -> f32 {
        const RECENT: usize = 12;
        let restored = self.were_restored.iter().rev().take(RECENT).filter(|it| **it).count();
        0.03 + 1.5 * (restored as f32 / RECENT as f32).powi(2)
    }

    /// A change to it is quicker to try, and likelier to be where it matters.
    pub fn lighter(&self, [one, other]: [usize; 2]) -> usize {
        if self.weights[other] < self.weights[one] { other } else { one }
    }

    /// The entries that are likeliest to reach `site`.
    pub fn entries_near(&self, problem: &Problem<'_>, site: Site) -> Vec<OperationId> {
        let visitors = self.visitors.get(site.place(problem.coverage).0);
        visitors.into_iter().flatten().copied().chain(problem.functions_around(site)).collect()
    }

    fn choice(&mut self, problem: &Problem<'_>, hit: &Hit) -> usize {
        *self.choice_numbers.entry((hit.probe, hit.mask.clone())).or_insert_with(|| {
            let events: Vec<_> = problem.probes.events(hit.probe, &hit.mask).collect();
            self.choices.push(Choice {
                sites: events.iter().map(Event::site).collect(),
                events,
                times_seen: [0; Tier::COUNT],
            });
            self.choices.len() - 1
        })
    }

    fn keep_if_new(&mut self, problem: &Problem<'_>, case: Case, report: &Report) {
        let (tier, number) = (case.tier(problem.api), self.cases.len());
        let path: Vec<usize> = report.hits.iter().map(|hit| self.choice(problem, hit)).collect();
        let (mut is_pioneer, mut is_nearer) = (false, false);
        for (&choice, hit) in path.iter().zip(&report.hits) {
            let seen = &mut self.choices[choice].times_seen[tier.index()];
            is_pioneer |= *seen & hit.times == 0;
            *seen |= hit.times;
        }
        for miss in report.misses.iter().filter(|_| problem.uses(Technique::Comparisons)) {
            let nearest = self.nearest.entry((miss.approach, tier)).or_insert(u8::MAX);
            is_nearer |= miss.distance < *nearest;
            *nearest = miss.distance.min(*nearest);
        }
        // What else a process reports depends on which trials it happened to be given, so to
        // learn from that would make the search depend on the scheduler.
        if !is_pioneer && !is_nearer {
            return;
        }
        self.credit(problem, &case, &path);
        self.plant(&case, report, &path);
        if problem.uses(Technique::Feedback) {
            let is_open = |site: &Site| self.open.iter().any(|goal| goal.site == *site);
            if is_nearer && path.iter().flat_map(|&choice| &self.choices[choice].sites).any(is_open)
            {
                self.nearer.push(number);
            }
            if is_pioneer {
                let sites = path.iter().flat_map(|&choice| &self.choices[choice].sites);
                for file in
                    sites.map(|site| site.place(problem.coverage).0).collect::<BTreeSet<_>>()
                {
                    self.visitors.entry(file.into()).or_default().insert(case.call.operation);
                }
                self.pioneers.push(number);
                self.waste.reward(&case);
                self.were_restored.push(case.is_restored);
                if !case.panics {
                    self.stock(problem, &case, report.ending == Ending::Declined);
                }
            }
        }
        self.cases.push(case);
    }

    fn credit(&mut self, problem: &Problem<'_>, case: &Case, path: &[usize]) {
        let (rank, mut changed) = (case.rank(problem.api), BTreeSet::new());
        for event in path.iter().flat_map(|&choice| &self.choices[choice].events) {
            if self.witnesses.get(event).is_none_or(|known| rank < known.rank(problem.api)) {
                self.witnesses.insert(event.clone(), case.clone());
                let is_newly_calm = !case.panics && self.calm_events.insert(event.clone());
                changed.extend(
                    (self.events.insert(event.clone()) || is_newly_calm).then(|| event.site()),
                );
            }
        }
        for &goal in self.open.iter().filter(|goal| changed.contains(&goal.site)) {
            self.met_by_panic.extend(goal.is_met(problem.coverage, &self.events).then_some(goal));
        }
        self.open.retain(|goal| {
            !changed.contains(&goal.site) || !goal.is_met(problem.coverage, &self.calm_events)
        });
        self.met_by_panic.retain(|goal| self.open.contains(goal));
    }

    /// Pools the case's arguments, and its result, which may serve as another's argument.
    fn stock(&mut self, problem: &Problem<'_>, case: &Case, declined: bool) {
        let (api, pool) = (problem.api, &mut self.pools[case.grammar]);
        let is_borrow =
            |call: &Call| matches!(api.operation(call.operation).role, Role::Borrow { .. });
        for (value, node) in case::values(api, &case.call) {
            if !case::as_call(value).is_some_and(is_borrow) {
                pool.add(node, value);
            }
        }
        if let Some((node, result)) =
            problem.grammars[case.grammar].result_of(api, &case.call, declined)
        {
            pool.add(node, &result);
        }
    }
}
