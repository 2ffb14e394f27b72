//! From what the search found to a small set of tests, none of them redundant.

use super::api::{Api, Function, Operation};
use super::emit::{self, Inspection};
use super::goals::{Event, Goal};
use super::sandbox::{Outcome, Sandbox};
use super::search::{Case, Corpus, Problem, case, shrink};
use crate::draft::Draft;
use anyhow::Result;
use mcdc_coverage::Coverage;
use mcdc_harness::Call;
use mcdc_harness::protocol::{Detail, Hit, Report};
use std::collections::{BTreeSet, HashMap};

/// Why a goal that the search met has no test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    Unrepeatable,
    NothingToAssert,
    /// With what its test did wrong.
    NotConfirmed(String),
}

pub struct Selection {
    pub drafts: Vec<Draft>,
    pub lost: Vec<(Goal, Loss)>,
}

pub fn select(
    problem: &Problem<'_>,
    corpus: &Corpus,
    inspection: &Inspection<'_>,
) -> Result<Selection> {
    let coverage = problem.coverage;
    let mut sandbox = Sandbox::new(problem.executable)?;
    let (mut available, mut shown) = (corpus.events.clone(), BTreeSet::new());
    let mut selection = Selection { drafts: Vec::new(), lost: Vec::new() };
    // A test that goes deep shows the shallow vectors on its way, so those come last.
    let mut goals = problem.goals.to_vec();
    let effort = |event: &Event| corpus.witnesses.get(event).map(Case::rank).unwrap_or_default();
    let depth = |goal: &Goal| {
        goal.ways(coverage, &available)
            .iter()
            .filter_map(|way| way.iter().map(|event| effort(event)).max())
            .min()
    };
    goals.sort_by_cached_key(|goal| {
        depth(goal).map(|(private, size)| (private, std::cmp::Reverse(size)))
    });
    for goal in goals {
        let mut loss = None;
        while !goal.is_met(coverage, &shown) {
            let missing = |way: Vec<&Event>| {
                way.into_iter().filter(|event| !shown.contains(*event)).cloned().collect::<Vec<_>>()
            };
            let cost = |events: &Vec<Event>| {
                (
                    events.iter().any(|event| effort(event).0),
                    events.len(),
                    events.iter().map(|event| effort(event).1).sum::<usize>(),
                )
            };
            let cheapest =
                goal.ways(coverage, &available).into_iter().map(missing).min_by_key(cost);
            let Some(event) = cheapest.and_then(|mut events| events.pop()) else {
                selection.lost.extend(loss.take().map(|loss| (goal, loss)));
                break;
            };
            match draft(problem, inspection, &mut sandbox, &corpus.witnesses[&event], &event)? {
                Ok(draft) => {
                    available.extend(draft.events.iter().cloned());
                    shown.extend(draft.events.iter().cloned());
                    selection.drafts.push(draft);
                }
                Err(why) => {
                    available.remove(&event);
                    loss = Some(why);
                }
            }
        }
    }
    drop_redundant(coverage, problem.goals, &mut selection.drafts);
    Ok(selection)
}

fn draft(
    problem: &Problem<'_>,
    inspection: &Inspection<'_>,
    sandbox: &mut Sandbox<'_>,
    witness: &Case,
    event: &Event,
) -> Result<Result<Draft, Loss>> {
    let api = problem.api;
    let events = |report: &Report| -> BTreeSet<Event> {
        report.hits.iter().flat_map(|hit| problem.probes.events(hit.probe, &hit.mask)).collect()
    };
    let mut decoded = HashMap::new();
    let mut shows = |report: &Report| {
        let mut shows = |hit: &Hit| {
            let decode = || problem.probes.events(hit.probe, &hit.mask).any(|it| it == *event);
            *decoded.entry((hit.probe, hit.mask.clone())).or_insert_with(decode)
        };
        report.ending.finished() && report.hits.iter().any(&mut shows)
    };
    let mut judge = |calls: &[Call]| {
        let trial = |call: &Call| Case { call: call.clone(), ..*witness }.trial(Detail::Hits);
        let outcomes = sandbox.run(&calls.iter().map(trial).collect::<Vec<_>>(), &|| false)?;
        let succeeds = |(_, outcome): &&(usize, Outcome)| matches!(outcome, Outcome::Reported(report) if shows(report));
        Ok(outcomes.iter().find(succeeds).map(|(index, _)| *index))
    };
    let grammar = &problem.grammars[witness.grammar];
    let is_entry = |id| grammar.entries.contains(&id);
    let mut small = shrink(api, grammar, &is_entry, witness.clone(), &mut judge)?;
    // A caller may hide the decision's effect from the assertion, so its own function is better.
    let own: Vec<_> = problem.functions_around(event.site()).filter(|&id| is_entry(id)).collect();
    if !own.contains(&small.call.operation) {
        let mut direct: Vec<_> =
            own.iter().flat_map(|&id| grammar.calls_with_values_of(api, id, &small.call)).collect();
        if let Some(found) = judge(&direct)? {
            small = shrink(
                api,
                grammar,
                &is_entry,
                Case { call: direct.swap_remove(found), ..small },
                &mut judge,
            )?;
        }
    }
    // Each in a process of its own, to expose what depends on addresses, hashing or earlier trials.
    let replay = || Sandbox::new(problem.executable)?.run_one(small.trial(Detail::Results));
    let report = match (replay()?, replay()?) {
        (Some(Outcome::Reported(first)), Some(Outcome::Reported(second)))
            if shows(&first) && is_same(&first, &second) =>
        {
            first
        }
        _ => return Ok(Err(Loss::Unrepeatable)),
    };
    let operation = api.operation(small.call.operation);
    let (Some(function), Some(body)) =
        (operation.function(), emit::body(inspection, &small.call, report.results.clone()))
    else {
        return Ok(Err(Loss::NothingToAssert));
    };
    let is_deprecated =
        |call: &&Call| api.operation(call.operation).function().is_some_and(|it| it.deprecated);
    Ok(Ok(Draft {
        file: function.file,
        subject: subject(api, function),
        body,
        private: case::is_private(api, &small.call),
        uses_deprecated: case::calls(&small.call).iter().any(is_deprecated),
        events: events(&report),
    }))
}

fn subject(api: &Api, function: &Function) -> String {
    let (owner, name) = function.path.rsplit_once("::").unwrap_or_default();
    let is_namesake = |other: &Function| {
        other.file == function.file
            && other.path != function.path
            && other.path.rsplit("::").next() == Some(name)
    };
    if api.operations.iter().filter_map(Operation::function).any(is_namesake) {
        format!("{}::{name}", owner.rsplit("::").next().unwrap_or_default())
    } else {
        name.into()
    }
}

/// By their bytes, so that NaN equals NaN.
fn is_same(first: &Report, second: &Report) -> bool {
    let bytes = |report: &Report| {
        let mut bytes = Vec::new();
        mcdc_harness::wire::put_all(&report.results, &mut bytes);
        bytes
    };
    first.hits == second.hits && bytes(first) == bytes(second)
}

pub fn met(coverage: &Coverage, goals: &[Goal], drafts: &[Draft]) -> BTreeSet<Goal> {
    let events = drafts.iter().flat_map(|draft| draft.events.iter().cloned()).collect();
    goals.iter().copied().filter(|goal| goal.is_met(coverage, &events)).collect()
}

/// The goals that are met with `drafts[index]`, and would not be without it.
pub fn owed_to(
    coverage: &Coverage,
    goals: &[Goal],
    drafts: &[Draft],
    index: usize,
) -> Vec<(Goal, Event)> {
    let own = &drafts[index].events;
    let owed = |goal: &Goal| {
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
        Some((*goal, way.into_iter().find(|event| alone.contains(event))?.clone()))
    };
    goals.iter().filter_map(owed).collect()
}

/// Private tests are the first to go, and then long ones.
pub fn drop_redundant(coverage: &Coverage, goals: &[Goal], drafts: &mut Vec<Draft>) {
    drafts.sort_by_cached_key(|draft| (draft.private, draft.body.to_string().len()));
    for index in (0..drafts.len()).rev() {
        if owed_to(coverage, goals, drafts, index).is_empty() {
            drafts.remove(index);
        }
    }
}
