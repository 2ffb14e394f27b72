//! Makes a sequence easier to read with parts that are known to work: a helper of the tests in place
//! of several steps, a shorter way to a state, or a shorter message in place of one that its checksum
//! keeps from shrinking.

use super::corpus::Corpus;
use super::problem::SearchProblem;
use super::sequence::Sequence;
use crate::harness::legibility::reading_effort;
use crate::harness::{Case, case};
use mcdc_harness::{Call, Value};

/// The smallest candidates are the best, and a long sequence has very many.
const MAX_CANDIDATES: usize = 200;
/// The states that were found first are the simplest.
const MAX_STATES: usize = 400;
/// So many of a sequence's last steps are tried in other states.
const MAX_ENDING: usize = 2;

/// Cases that are easier to read than `case` by one such replacement.
pub fn with_known_parts(problem: &SearchProblem<'_>, corpus: &Corpus, case: &Case) -> Vec<Case> {
    let (api, mut all) = (problem.api, Vec::new());
    let public = problem.grammars.partition_point(|it| !it.is_private);
    let grammars = if case.grammar == 0 { 0..public } else { case.grammar..case.grammar + 1 };
    for (index, (value, node)) in case::values(api, &case.call).into_iter().enumerate() {
        let mut add = |new: Value, grammar| {
            all.push(Case { call: case::replaced(&case.call, index, new), grammar, ..*case });
        };
        let Value::Call(owner) = value else {
            let messages = corpus.pools[0].messages(node).iter().filter(|_| corpus.needs_fixups);
            messages.for_each(|message| add(message.clone(), case.grammar));
            continue;
        };
        // What a builder adds may count only for its length.
        let payloads = case::values(api, owner).into_iter().filter(|(_, own)| *own == node);
        for (payload, _) in payloads {
            if let Value::Bytes(bytes) = payload {
                add(Value::Bytes(bytes.repeat(2)), case.grammar);
            }
        }
        for grammar in grammars.clone() {
            let is_helper = |id: &&_| {
                let operation = api.operation(**id);
                operation.inputs.len() == 1
                    && operation.function().is_some_and(|it| it.is_test_code)
            };
            for &helper in problem.grammars[grammar].steps[node].iter().filter(is_helper) {
                for end in 1..=owner.steps.len() {
                    for start in 0..end {
                        let mut owner = owner.clone();
                        owner.steps.splice(start..end, [Call::new(helper, Vec::new())]);
                        add(Value::Call(owner), grammar);
                    }
                }
            }
        }
    }
    let effort = reading_effort(api, &case.call);
    let easiest = |mut all: Vec<Case>| {
        all.retain(|it| reading_effort(api, &it.call) < effort);
        all.sort_by_cached_key(|it| reading_effort(api, &it.call));
        all.dedup();
        all.into_iter().take(MAX_CANDIDATES)
    };
    easiest(all).chain(easiest(with_other_starts(problem, corpus, case))).collect()
}

/// The last steps of `case`, from each state that the search has reached.
pub fn with_other_starts(problem: &SearchProblem<'_>, corpus: &Corpus, case: &Case) -> Vec<Case> {
    combined_with_states(problem, corpus, case, |own, state| {
        let ending = |count| {
            let mut sequence = state.clone();
            sequence.end_as(own, count);
            sequence
        };
        (1..=MAX_ENDING).filter(|_| own.steps.len() > 1).map(ending).collect()
    })
}

/// The steps of `case`, mixed with those of each state. An effect may show only in some states.
pub fn in_other_states(problem: &SearchProblem<'_>, corpus: &Corpus, case: &Case) -> Vec<Case> {
    combined_with_states(problem, corpus, case, |own, state| {
        let (Some((own_last, own_start)), Some((last, start @ [_, ..]))) =
            (own.steps.split_last(), state.steps.split_last())
        else {
            return Vec::new();
        };
        let [own_last, last] = [own_last, last].map(std::slice::from_ref);
        let orders = [
            [&state.steps[..], &own.steps, &[]],
            [own_start, start, own_last],
            [own_start, start, last],
            [start, own_start, last],
        ];
        orders.map(|parts| own.with_steps(parts.concat())).into()
    })
}

fn combined_with_states(
    problem: &SearchProblem<'_>,
    corpus: &Corpus,
    case: &Case,
    combine: impl Fn(&Sequence, &Sequence) -> Vec<Sequence>,
) -> Vec<Case> {
    let api = problem.api;
    let sequence_of = |it: &Case| Sequence::of(api, &problem.grammars[it.grammar], &it.call);
    let Some(own) = sequence_of(case) else { return Vec::new() };
    let mut all = Vec::new();
    for state in corpus.states.iter().map(|&it| &corpus.cases[it]).take(MAX_STATES) {
        let grammar = state.grammar.max(case.grammar);
        let fits = [state, case].iter().all(|it| [0, grammar].contains(&it.grammar));
        let state = fits.then(|| sequence_of(state)).flatten().filter(|it| it.node == own.node);
        for sequence in state.into_iter().flat_map(|it| combine(&own, &it)) {
            let call = sequence.into_call(api, &problem.grammars[grammar]);
            all.extend(call.map(|call| Case { call, grammar, ..*case }));
        }
    }
    all
}
