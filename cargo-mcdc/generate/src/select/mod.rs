//! Chooses a small set of tests from what the search found, in which none is redundant.

mod drafting;
mod follow_ups;
mod ordinary;
mod phases;
mod readable;
mod refining;
mod replay;
mod shorthands;

use crate::audit::Auditor;
use crate::discard::DiscardReason;
use crate::emit::Draft;
use crate::goals::{Event, Goal};
use crate::search::{Corpus, SearchProblem};
use anyhow::Result;
use drafting::Drafter;
use mcdc_coverage::Coverage;
use mcdc_run::Mutation;
use std::collections::{BTreeMap, BTreeSet};

pub struct SelectedTests {
    pub drafts: Vec<Draft>,
    pub discarded: Vec<(Goal, DiscardReason)>,
}

/// Drafts tests, goal by goal, until every goal that the corpus can meet is met.
pub fn select(
    problem: &SearchProblem<'_>,
    corpus: &Corpus,
    auditor: &Auditor,
) -> Result<SelectedTests> {
    let (coverage, related_mutants) = (problem.coverage, related_mutants(problem));
    let mut drafter = Drafter::new(problem, corpus, auditor, &related_mutants)?;
    let (mut available, mut shown) = (corpus.events.clone(), BTreeSet::new());
    let mut selection = SelectedTests { drafts: Vec::new(), discarded: Vec::new() };
    // A test for a deep goal meets shallow ones on its way, so the deep goals come first.
    let mut goals = problem.goals.to_vec();
    let effort = |event: &Event| {
        corpus.best_cases.get(event).map(|case| case.rank(problem.api)).unwrap_or_default()
    };
    let depth = |goal: &Goal| {
        goal.ways(coverage, &available)
            .iter()
            .filter_map(|way| way.iter().map(|event| effort(event)).max())
            .min()
    };
    goals.sort_by_cached_key(|goal| {
        depth(goal).map(|(tier, size)| (tier, goal.mutation.is_some(), std::cmp::Reverse(size)))
    });
    let mut refused = BTreeMap::<Event, DiscardReason>::new();
    for goal in goals {
        let mut reason = None;
        while !goal.is_met(coverage, &shown) {
            let missing = |way: Vec<&Event>| {
                way.into_iter().filter(|event| !shown.contains(*event)).cloned().collect::<Vec<_>>()
            };
            let cost = |events: &Vec<Event>| {
                (
                    events.iter().map(|event| effort(event).0).max(),
                    events.len(),
                    events.iter().map(|event| effort(event).1).sum::<usize>(),
                )
            };
            let cheapest =
                goal.ways(coverage, &available).into_iter().map(missing).min_by_key(cost);
            let Some(event) = cheapest.and_then(|mut events| events.pop()) else {
                // An event that it needs may have been refused already, for another goal.
                let mut needed = goal.ways(coverage, &corpus.events).into_iter().flatten();
                let reason = reason.or_else(|| needed.find_map(|it| refused.get(it)).cloned());
                selection.discarded.extend(reason.map(|reason| (goal, reason)));
                break;
            };
            match drafter.draft(&corpus.best_cases[&event], goal, &event)? {
                Ok(draft) => {
                    shown.extend(draft.events.iter().cloned());
                    available.extend(draft.events.iter().cloned());
                    selection.drafts.push(draft);
                }
                Err(why) => {
                    available.remove(&event);
                    refused.insert(event, why.clone());
                    reason = Some(why);
                }
            }
        }
    }
    // Of two tests for one vector, the one that catches fewer mutants is dropped first.
    let related_mutants =
        Vec::from_iter(related_mutants.into_iter().chain(problem.goals.iter().copied()));
    drop_redundant(coverage, &related_mutants, &mut selection.drafts);
    drop_redundant(coverage, problem.goals, &mut selection.drafts);
    Ok(selection)
}

/// The mutants that are goals, and the mutants of each condition that is a goal.
fn related_mutants(problem: &SearchProblem<'_>) -> BTreeSet<Goal> {
    let of = |&Goal { site, condition, mutation }: &Goal| {
        let own = [
            Mutation::Forced(condition, true),
            Mutation::Forced(condition, false),
            Mutation::Boundary(condition),
            Mutation::Arm,
        ];
        let own = own.into_iter().filter(move |_| mutation.is_none());
        own.chain(mutation).map(move |it| Goal::to_catch(site, it))
    };
    problem.goals.iter().flat_map(of).filter(|it| problem.probes.switch_of(*it).is_some()).collect()
}

pub fn met(coverage: &Coverage, goals: &[Goal], drafts: &[Draft]) -> BTreeSet<Goal> {
    let events = drafts.iter().flat_map(|draft| draft.events.iter().cloned()).collect();
    goals.iter().copied().filter(|goal| goal.is_met(coverage, &events)).collect()
}

/// The goals that are met with `drafts[index]`, and would not be without it.
pub fn goals_met_only_by(
    coverage: &Coverage,
    goals: &[Goal],
    drafts: &[Draft],
    index: usize,
) -> Vec<(Goal, Event)> {
    let own = &drafts[index].events;
    let sole_goals = |goal: &Goal| {
        goal.site.among(own).next()?;
        let others = drafts.iter().enumerate().filter(|(at, _)| *at != index);
        let mut events: BTreeSet<Event> =
            others.flat_map(|(_, draft)| goal.site.among(&draft.events)).cloned().collect();
        if goal.is_met(coverage, &events) {
            return None;
        }
        let alone: Vec<_> =
            goal.site.among(own).filter(|event| !events.contains(*event)).cloned().collect();
        events.extend(alone.iter().cloned());
        let way = goal.ways(coverage, &events).into_iter().next()?;
        // A test may hold both vectors of a pair. It is about the one of its last call.
        let own = way.into_iter().filter(|event| alone.contains(event));
        Some((*goal, own.min_by_key(|it| !drafts[index].trace.during.contains(it))?.clone()))
    };
    goals.iter().filter_map(sole_goals).collect()
}

/// Drops each test that no goal needs, starting with the worst tier and the longest body.
pub fn drop_redundant(coverage: &Coverage, goals: &[Goal], drafts: &mut Vec<Draft>) {
    drafts.sort_by_cached_key(|draft| (draft.tier, draft.body.to_string().len()));
    for index in (0..drafts.len()).rev() {
        if goals_met_only_by(coverage, goals, drafts, index).is_empty() {
            drafts.remove(index);
        }
    }
}
