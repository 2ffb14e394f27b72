//! Makes cases that go on from a *state*: a sequence of calls that was the first to reach some code.
//!
//! In a state machine, the call that reaches a decision is seldom all that a gap needs. So the last
//! steps of the cases that reach the decision are tried in many other states.

use super::corpus::Corpus;
use super::directed::{self, TargetedCase};
use super::mutate::Mutator;
use super::problem::SearchProblem;
use super::sequence::Sequence;
use super::tuning::{self, StateChange};
use crate::goals::Goal;
use crate::harness::Case;
use fastrand::Rng;

/// At most `count` cases, some of them aimed at `goal`.
pub fn cases(
    problem: &SearchProblem<'_>,
    corpus: &Corpus,
    goal: Option<Goal>,
    count: usize,
    rng: &mut Rng,
) -> Vec<TargetedCase> {
    let (api, target) = (problem.api, goal.map(|it| it.site));
    let sequence_of = |case: &Case| {
        Some((Sequence::of(api, &problem.grammars[case.grammar], &case.call)?, case.grammar))
    };
    let nearest = target.and_then(|site| directed::nearest(problem, corpus, site, rng));
    let arrivals = nearest.into_iter().flat_map(|(case, site)| {
        site.among(&corpus.events).map(|it| &corpus.best_cases[it]).chain([&corpus.cases[case]])
    });
    let arrivals = Vec::from_iter(arrivals.filter_map(sequence_of));
    let case = |_| {
        let all = &corpus.states[..];
        let recent = &all[all.len().saturating_sub(tuning::RECENT_PARENTS)..];
        let state =
            *if tuning::RECENT_STATE.happens(rng) { rng.choice(recent) } else { rng.choice(all) }?;
        let (mut sequence, own) = sequence_of(&corpus.cases[state])?;
        let fits = |(other, grammar): &&(Sequence, usize)| {
            other.node == sequence.node && (own == 0 || [0, own].contains(grammar))
        };
        let arrival = rng.choice(Vec::from_iter(arrivals.iter().filter(fits)));
        let grammar = problem.with_helpers(own.max(arrival.map_or(0, |it| it.1)), rng);
        let mut mutator = Mutator::new(problem, corpus, grammar, &[], problem.leaves(target, rng));
        let change = StateChange::draw(rng);
        match (change, arrival) {
            (StateChange::LastArgument, _) => mutator.change_last_step(&mut sequence.steps)?,
            (StateChange::StepsToGoal, Some((arrival, _))) => {
                if rng.bool() {
                    mutator.extend(&mut sequence)?;
                }
                sequence.end_as(arrival, rng.usize(1..=tuning::MAX_RUN));
            }
            _ => mutator.extend(&mut sequence)?,
        }
        let call = sequence.into_call(api, &problem.grammars[grammar])?;
        let needs_repair = corpus.needs_fixups && matches!(change, StateChange::LastArgument);
        Some(TargetedCase { case: Case::new(call, grammar), site: None, goal, needs_repair })
    };
    (0..count).filter_map(case).collect()
}
