//! Makes variations of the cases that reach a site, among which `select` looks for a better test.

use super::corpus::Corpus;
use super::directed::DirectedMutator;
use super::mutate::Mutator;
use super::problem::SearchProblem;
use super::sequence::Sequence;
use super::shrink_known::in_other_states;
use crate::goals::Site;
use crate::harness::{Case, Sandbox, case};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::Value;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MUTATIONS_PER_CASE: usize = 160;
const FLIP_ATTEMPTS: usize = 2;
const MAX_ENDINGS: usize = 24;
const MAX_ENDING_LENGTH: usize = 2;

/// Many of the results reach `site`, as the `known` cases do. The seed is fixed, so they are the
/// same on every run.
pub fn variations<'a>(
    problem: &'a SearchProblem<'a>,
    corpus: &Corpus,
    sandbox: &mut Sandbox<'a>,
    known: &[&Case],
    site: Site,
) -> Result<Vec<Case>> {
    let (api, mut rng) = (problem.api, Rng::with_seed(0));
    let mut all =
        Vec::from_iter(corpus.tree.forks(site).iter().map(|it| corpus.cases[it.case].clone()));
    for &case in known {
        let grammar = &problem.grammars[case.grammar];
        let mut directed =
            DirectedMutator::new(problem, corpus, sandbox, problem.leaves(Some(site), &mut rng));
        for _ in 0..FLIP_ATTEMPTS {
            all.extend(directed.flipped(case, site)?);
        }
        let leaves = problem.leaves(Some(site), &mut rng);
        let mut mutator = Mutator::new(problem, corpus, case.grammar, &[], leaves);
        let child = |_| {
            let mut call = case.call.clone();
            mutator.mutate(&mut call);
            call
        };
        let calls = (0..MUTATIONS_PER_CASE).map(child).chain(grammar.observers(api, &case.call));
        all.extend(calls.map(|call| Case { call, ..*case }).chain([case.clone()]));
        // The same call once more, with other values, may show what the first did to the state.
        let once_more = |_| {
            let mut sequence = Sequence::of(api, grammar, &case.call)?;
            sequence.steps.push(sequence.steps.last()?.clone());
            mutator.change_last_step(&mut sequence.steps)?;
            Some(Case { call: sequence.into_call(api, grammar)?, ..*case })
        };
        all.extend((0..MUTATIONS_PER_CASE / 2).filter_map(once_more));
        all.extend(continuations(corpus, case));
        all.extend(in_other_states(problem, corpus, case));
    }
    Ok(all)
}

/// Copies of `case` whose last input goes on: with a letter, or as other inputs of that function end.
/// A parser often shows the effect of one byte only when its token is complete.
pub fn continuations(corpus: &Corpus, case: &Case) -> Vec<Case> {
    let input_of = |it: &Case| match case::last_input(&mut it.call.clone())? {
        Value::Text(text) => Some(text.clone().into_bytes()),
        Value::Bytes(bytes) => Some(bytes.clone()),
        _ => None,
    };
    let Some(own) = input_of(case) else { return Vec::new() };
    let mut counts = BTreeMap::<Vec<u8>, usize>::new();
    let others = corpus.best_cases.values().filter(|it| it.call.operation == case.call.operation);
    for input in others.filter_map(input_of) {
        for start in input.len().saturating_sub(MAX_ENDING_LENGTH)..input.len() {
            *counts.entry(input[start..].into()).or_default() += 1;
        }
    }
    let mut endings = Vec::from_iter(counts);
    endings.sort_by_key(|(_, count)| Reverse(*count));
    endings.truncate(MAX_ENDINGS);
    endings.sort_by_key(|(ending, _)| ending.len());
    let continued = |ending: Vec<u8>| {
        let (mut longer, whole) = (case.clone(), [&own[..], &ending].concat());
        match case::last_input(&mut longer.call)? {
            Value::Text(text) => *text = String::from_utf8(whole).ok()?,
            other => *other = Value::Bytes(whole),
        }
        Some(longer)
    };
    let endings = [b"a".into()].into_iter().chain(endings.into_iter().map(|(ending, _)| ending));
    endings.filter_map(continued).collect()
}
