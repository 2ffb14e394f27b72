//! Shortens a sequence with parts that are known to work: a helper of the tests in place of several
//! steps, and a shorter message in place of one that its checksum keeps from shrinking.

use super::corpus::Corpus;
use super::problem::SearchProblem;
use crate::harness::{Case, case};
use mcdc_harness::{Call, Value};

/// The smallest candidates are the best, and a long sequence has very many.
const MAX_CANDIDATES: usize = 200;

/// Cases that are smaller than `case` by one such replacement, the smallest first.
pub fn with_known_parts(problem: &SearchProblem<'_>, corpus: &Corpus, case: &Case) -> Vec<Case> {
    let (api, mut all) = (problem.api, Vec::new());
    let public = problem.grammars.partition_point(|it| !it.is_private);
    let grammars = if case.grammar == 0 { 0..public } else { case.grammar..case.grammar + 1 };
    for (index, (value, node)) in case::values(api, &case.call).into_iter().enumerate() {
        let mut add = |new: Value, grammar| {
            if case::value_size(&new) < case::value_size(value) {
                all.push(Case { call: case::replaced(&case.call, index, new), grammar, ..*case });
            }
        };
        let Value::Call(owner) = value else {
            let messages = corpus.pools[0].messages(node).iter().filter(|_| corpus.needs_fixups);
            messages.for_each(|message| add(message.clone(), case.grammar));
            continue;
        };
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
    all.sort_by_cached_key(|it| case::size(&it.call));
    all.truncate(MAX_CANDIDATES);
    all
}
