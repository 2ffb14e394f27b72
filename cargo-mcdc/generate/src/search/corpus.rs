//! What the search has learnt: the cases worth mutating, and the best case for each event.

use super::backoff::Backoff;
use super::faults::{Faults, is_documented};
use super::grammar::Grammar;
use super::path_tree::PathTree;
use super::sequence::Sequence;
use super::trim::{Trimmed, Untrimmed};
use super::tuning;
use super::{SearchProblem, Technique};
use crate::api::{Api, LeafType, NodeId, OperationId};
use crate::goals::{Event, Goal, Site};
use crate::harness::{Case, HitTallies, TrialOutcome, case};
use crate::proofs::is_ruled_out;
use mcdc_harness::protocol::{ProbeHit, Tier, TrialEnding, TrialReport};
use mcdc_harness::wire::Wire;
use mcdc_harness::{Call, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// For each type, the values that occurred in a case with new coverage. Mutations reuse them.
#[derive(Default)]
pub struct ValuePool {
    values: Vec<Vec<Value>>,
    known: HashSet<Vec<u8>>,
    /// The last few steps of each state, by the operation of the very last.
    runs: HashMap<OperationId, Vec<Vec<Call>>>,
    /// The texts and bytes that led to a state or that one gave back, by their types.
    messages: HashMap<NodeId, Vec<Value>>,
}

impl ValuePool {
    pub fn of(&self, node: NodeId) -> &[Value] {
        self.values.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn runs_ending_in(&self, operation: OperationId) -> &[Vec<Call>] {
        self.runs.get(&operation).map_or(&[], Vec::as_slice)
    }

    pub fn messages(&self, node: NodeId) -> &[Value] {
        self.messages.get(&node).map_or(&[], Vec::as_slice)
    }

    fn add_message(&mut self, node: NodeId, message: &Value) {
        let known = self.messages.entry(node).or_default();
        known.extend((!known.contains(message)).then(|| message.clone()));
    }

    fn add_run(&mut self, api: &Api, steps: &[Call]) {
        let Some(last) = steps.last() else { return };
        let arguments = last.arguments.iter().filter_map(case::as_call);
        let borrowed = arguments.flat_map(|it| case::values(api, it));
        let owned = last.arguments.iter().zip(api.operation(last.operation).inputs[1..].to_vec());
        for (value, node) in borrowed.chain(owned) {
            if matches!(api.nodes[node].leaf, Some(LeafType::Text | LeafType::Bytes)) {
                self.add_message(node, value);
            }
        }
        let run = steps[steps.len().saturating_sub(tuning::MAX_RUN)..].to_vec();
        self.runs.entry(last.operation).or_default().push(run);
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

/// What one probe means when it is hit with one mask.
struct KnownHit {
    events: Vec<Event>,
    /// Whether a proof says that the product never causes one of them.
    is_ruled_out: bool,
    sites: Vec<Site>,
    buckets_seen: [u8; Tier::COUNT],
}

#[derive(Default)]
pub struct Corpus {
    pub cases: Vec<Case>,
    /// The rough cost of mutating and running each case.
    costs: Vec<usize>,
    /// The cases that were first to hit a probe with some mask, or with some bucket of hit counts.
    pub new_coverage_cases: Vec<usize>,
    /// The sequences that join those once they have been trimmed.
    pub untrimmed: Vec<Untrimmed>,
    /// The *states*: those among them that are sequences and were first to make some hit.
    pub states: Vec<usize>,
    /// For each case that was first to make some hit, whether it took several steps.
    needed_steps: Vec<bool>,
    /// Whether a state was reached by fixing up a checksum or a length.
    pub needs_fixups: bool,
    /// Whether a state has a loop that trimming could not remove.
    pub needs_loops: bool,
    /// For each case with new coverage, whether it was made by fixing up a checksum or a length.
    needed_fixup: Vec<bool>,
    /// The cases that came closer to flipping some comparison than any before them.
    pub closer_cases: Vec<usize>,
    /// The smallest distance seen so far, for each side of each comparison.
    nearest: HashMap<(u32, Tier), u8>,
    /// One pool for each grammar.
    pub pools: Vec<ValuePool>,
    pub tree: PathTree,
    /// For each file, the entries that have been seen to run code in it.
    entries_by_file: HashMap<String, BTreeSet<OperationId>>,
    known_hits: Vec<KnownHit>,
    hit_numbers: HashMap<(u64, Vec<u64>), usize>,
    pub events: BTreeSet<Event>,
    /// The events that some case caused without ending in a panic.
    events_without_panic: BTreeSet<Event>,
    pub best_cases: BTreeMap<Event, Case>,
    /// The goals that `events_without_panic` do not meet.
    pub open: Vec<Goal>,
    /// The open goals that are met if a documented panic is allowed.
    pub met_by_panic: BTreeSet<Goal>,
    pub faults: Faults,
    /// Filled in as the search ends.
    pub tallies: HitTallies,
    pub backoff: Backoff,
}

impl Corpus {
    pub fn new(problem: &SearchProblem<'_>) -> Self {
        Self {
            pools: problem.grammars.iter().map(|_| ValuePool::default()).collect(),
            open: problem.goals.to_vec(),
            backoff: Backoff::new(problem.api),
            ..Self::default()
        }
    }

    pub fn learn(&mut self, problem: &SearchProblem<'_>, case: Case, outcome: TrialOutcome) {
        match outcome {
            TrialOutcome::Reported(report) if report.ending.finished() => {
                self.keep_if_new(problem, case, &report)
            }
            TrialOutcome::Reported(
                ref report @ TrialReport { ending: TrialEnding::Panicked(ref panic), .. },
            ) if is_documented(problem.api, panic) && panic.operation == case.call.operation => {
                self.keep_if_new(problem, Case { panics: true, ..case }, report)
            }
            // A loop of ours that was too long is no fault of the code.
            TrialOutcome::Reported(TrialReport { ending: TrialEnding::OutOfFuel(_), .. })
                if case::has_loop(&case.call) => {}
            other => {
                self.backoff.charge(problem.api, &case, &other);
                self.faults.note(problem, case, &other);
            }
        }
    }

    pub fn learn_shorter_case(
        &mut self,
        problem: &SearchProblem<'_>,
        case: Case,
        report: &TrialReport,
    ) {
        let path: Vec<usize> = report.hits.iter().map(|hit| self.decode(problem, hit)).collect();
        self.record_events(problem, &case, &path);
        self.add_to_tree(&case, report, &path);
        self.cases.push(case);
    }

    pub fn learn_trimmed(&mut self, problem: &SearchProblem<'_>, trimmed: Trimmed) {
        let (case, report) = (in_widest_grammar(problem, trimmed.case), &trimmed.report);
        for output in &trimmed.outputs {
            let leaf = if let Value::Text(_) = output { LeafType::Text } else { LeafType::Bytes };
            if let Some(node) = problem.api.nodes.iter().position(|it| it.leaf == Some(leaf)) {
                self.pools[0].add_message(node, output);
            }
        }
        self.note_state(problem, &case);
        self.note_new_coverage(problem, &case, report);
        self.learn_shorter_case(problem, case, report);
    }

    /// Must be called before `case` is pushed, since it records the index that it will have.
    fn note_state(&mut self, problem: &SearchProblem<'_>, case: &Case) {
        let sequence = Sequence::of(problem.api, &problem.grammars[case.grammar], &case.call);
        self.needed_steps.push(sequence.as_ref().is_some_and(|it| it.steps.len() > 1));
        let Some(sequence) = sequence.filter(|_| !case.panics) else { return };
        self.states.push(self.cases.len());
        self.needs_loops |= case::has_loop(&case.call);
        self.needs_fixups |= case.is_fixed_up;
        self.pools[case.grammar].add_run(problem.api, &sequence.steps);
    }

    /// The share of cases that go on from a state. It grows where sequences find the most.
    pub fn state_share(&self) -> f32 {
        let recent = self.needed_steps.iter().rev().take(tuning::RECENT_FINDS);
        let share = recent.filter(|it| **it).count() as f32 / tuning::RECENT_FINDS as f32;
        tuning::BASE_STATE_SHARE + tuning::STATE_SHARE_BONUS * share
    }

    pub fn learn_catch(&mut self, problem: &SearchProblem<'_>, goal: Goal, case: Case) {
        let Some(event) = goal.catch() else { return };
        if self
            .best_cases
            .get(&event)
            .is_none_or(|known| case.rank(problem.api) < known.rank(problem.api))
        {
            self.best_cases.insert(event.clone(), case);
        }
        self.events_without_panic.insert(event.clone());
        self.events.insert(event);
        self.open.retain(|open| *open != goal);
    }

    /// Must be called just before `case` is pushed, since it records the index that it will have.
    fn add_to_tree(&mut self, case: &Case, report: &TrialReport, path: &[usize]) {
        let cost = case::size(&case.call) + report.probes_passed as usize / tuning::PROBES_PER_BYTE;
        let steps =
            path.iter().map(|&hit_number| (hit_number, &self.known_hits[hit_number].sites[..]));
        self.tree.insert(steps, self.cases.len(), cost);
        self.costs.push(cost);
    }

    /// The share of mutated cases that are worth repairing. It grows where a checksum guards the
    /// code.
    pub fn repair_chance(&self) -> f32 {
        let recent = self.needed_fixup.iter().rev().take(tuning::RECENT_FINDS);
        let share = recent.filter(|it| **it).count() as f32 / tuning::RECENT_FINDS as f32;
        tuning::BASE_REPAIR_CHANCE + tuning::CHECKSUM_REPAIR_BONUS * share.powi(2)
    }

    /// The cheaper of two cases. A change to it runs sooner, and is likelier to hit what matters.
    pub fn cheaper(&self, [one, other]: [usize; 2]) -> usize {
        if self.costs[other] < self.costs[one] { other } else { one }
    }

    /// The entries that are likeliest to reach `site`.
    pub fn entries_near(&self, problem: &SearchProblem<'_>, site: Site) -> Vec<OperationId> {
        let entries_by_file = self.entries_by_file.get(site.place(problem.coverage).0);
        entries_by_file
            .into_iter()
            .flatten()
            .copied()
            .chain(problem.functions_around(site))
            .collect()
    }

    fn decode(&mut self, problem: &SearchProblem<'_>, hit: &ProbeHit) -> usize {
        *self.hit_numbers.entry((hit.probe, hit.mask.clone())).or_insert_with(|| {
            let events: Vec<_> = problem.probes.events(hit.probe, &hit.mask).collect();
            self.known_hits.push(KnownHit {
                sites: events.iter().map(Event::site).collect(),
                is_ruled_out: events
                    .iter()
                    .any(|it| is_ruled_out(problem.coverage, problem.advice, it)),
                events,
                buckets_seen: [0; Tier::COUNT],
            });
            self.known_hits.len() - 1
        })
    }

    fn keep_if_new(&mut self, problem: &SearchProblem<'_>, case: Case, report: &TrialReport) {
        let (tier, number) = (case.tier(problem.api), self.cases.len());
        let path: Vec<usize> = report.hits.iter().map(|hit| self.decode(problem, hit)).collect();
        if path.iter().any(|&hit_number| self.known_hits[hit_number].is_ruled_out) {
            return;
        }
        let (mut has_new_coverage, mut is_closer) = (false, false);
        let mut new_hits = Vec::new();
        for (&hit_number, hit) in path.iter().zip(&report.hits) {
            let seen = &mut self.known_hits[hit_number].buckets_seen[tier.index()];
            has_new_coverage |= *seen & hit.count_bucket == 0;
            new_hits.extend((*seen == 0).then(|| hit.clone()));
            *seen |= hit.count_bucket;
        }
        for closest in report.distances.iter().filter(|_| problem.uses(Technique::Comparisons)) {
            let nearest = self.nearest.entry((closest.side_id, tier)).or_insert(u8::MAX);
            is_closer |= closest.distance < *nearest;
            *nearest = closest.distance.min(*nearest);
        }
        // A worker's process reports what is new to that process, which depends on the scheduler.
        // Learning only from what is new to the corpus keeps the search repeatable.
        let is_long =
            || case::has_loop(&case.call) && case::operations_run(&case.call) > tuning::LONG_CASE;
        if (!has_new_coverage && !is_closer) || (new_hits.is_empty() && is_long()) {
            return;
        }
        let case = in_widest_grammar(problem, case);
        self.record_events(problem, &case, &path);
        self.add_to_tree(&case, report, &path);
        if problem.uses(Technique::Feedback) {
            let is_open = |site: &Site| self.open.iter().any(|goal| goal.site == *site);
            if is_closer
                && path
                    .iter()
                    .flat_map(|&hit_number| &self.known_hits[hit_number].sites)
                    .any(is_open)
            {
                self.closer_cases.push(number);
            }
            let has_steps = || case::calls(&case.call).iter().any(|it| !it.steps.is_empty());
            let is_sequence =
                || Sequence::of(problem.api, &problem.grammars[case.grammar], &case.call).is_some();
            if !new_hits.is_empty() && !case.panics && (has_steps() || is_sequence()) {
                let by_operation = new_hits.chunk_by(|one, next| one.first_at == next.first_at);
                let has_checksum = self.needs_fixups || case.is_fixed_up;
                let untrimmed = |hits: &[_]| Untrimmed {
                    case: case.clone(),
                    hits: hits.to_vec(),
                    has_checksum,
                };
                self.untrimmed.extend(by_operation.map(untrimmed));
            } else if has_new_coverage {
                self.needed_steps.extend((!new_hits.is_empty()).then_some(false));
                self.note_new_coverage(problem, &case, report);
            }
        }
        self.cases.push(case);
    }

    /// Must be called before `case` is pushed, since it records the index that it will have.
    fn note_new_coverage(
        &mut self,
        problem: &SearchProblem<'_>,
        case: &Case,
        report: &TrialReport,
    ) {
        let path: Vec<usize> = report.hits.iter().map(|hit| self.decode(problem, hit)).collect();
        let sites = path.iter().flat_map(|&hit_number| &self.known_hits[hit_number].sites);
        for file in sites.map(|site| site.place(problem.coverage).0).collect::<BTreeSet<_>>() {
            self.entries_by_file.entry(file.into()).or_default().insert(case.call.operation);
        }
        self.new_coverage_cases.push(self.cases.len());
        self.backoff.reward(case);
        self.needed_fixup.push(case.is_fixed_up);
        if !case.panics {
            self.add_to_pools(problem, case, report.ending == TrialEnding::ReturnedFailure);
        }
    }

    fn record_events(&mut self, problem: &SearchProblem<'_>, case: &Case, path: &[usize]) {
        let (rank, mut changed) = (case.rank(problem.api), BTreeSet::new());
        for event in path.iter().flat_map(|&hit_number| &self.known_hits[hit_number].events) {
            if self.best_cases.get(event).is_none_or(|known| rank < known.rank(problem.api)) {
                self.best_cases.insert(event.clone(), case.clone());
                let is_first_without_panic =
                    !case.panics && self.events_without_panic.insert(event.clone());
                changed.extend(
                    (self.events.insert(event.clone()) || is_first_without_panic)
                        .then(|| event.site()),
                );
            }
        }
        for &goal in self.open.iter().filter(|goal| changed.contains(&goal.site)) {
            self.met_by_panic.extend(goal.is_met(problem.coverage, &self.events).then_some(goal));
        }
        self.open.retain(|goal| {
            !changed.contains(&goal.site)
                || !goal.is_met(problem.coverage, &self.events_without_panic)
        });
        self.met_by_panic.retain(|goal| self.open.contains(goal));
    }

    /// Pools the case's arguments, and its result, which may serve as another's argument.
    fn add_to_pools(&mut self, problem: &SearchProblem<'_>, case: &Case, is_failure: bool) {
        let (api, pool) = (problem.api, &mut self.pools[case.grammar]);
        for (value, node) in case::values(api, &case.call) {
            if !case::is_borrow(api, value) {
                pool.add(node, value);
            }
        }
        if let Some((node, result)) =
            problem.grammars[case.grammar].result_of(api, &case.call, is_failure)
        {
            pool.add(node, &result);
        }
    }
}

/// A case that uses nothing private belongs to the first public grammar that can write it, where the
/// most helpers and other cases can be combined with it.
fn in_widest_grammar(problem: &SearchProblem<'_>, case: Case) -> Case {
    let (api, calls) = (problem.api, case::calls(&case.call));
    let can_write = |grammar: &Grammar| {
        let is_in_scope =
            |it: &&Call| api.krate.admits(&api.operation(it.operation).scope, grammar.home);
        !grammar.is_private && calls.iter().all(is_in_scope)
    };
    let widest = problem.grammars.iter().position(can_write).filter(|_| !case.tier(api).is_private);
    Case { grammar: widest.unwrap_or(case.grammar), ..case }
}
