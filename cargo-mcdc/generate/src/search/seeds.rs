//! The cases that a search begins with: the simplest call of each function, the same with each text
//! of the existing tests, the calls that those make, and the inputs that the solver found.

use super::leaves;
use super::solver_seed::SolverSeed;
use super::test_seeds::calls_in_tests;
use super::{SearchProblem, Technique};
use crate::api::NodeId;
use crate::goals::Site;
use crate::harness::{Case, case};
use mcdc_harness::Value;

/// How many of the tests' strings each function is given.
const MAX_TEXTS: usize = 1000;

pub fn seeds(problem: &SearchProblem<'_>, grammar: usize) -> Vec<Case> {
    let (api, rules) = (problem.api, &problem.grammars[grammar]);
    let mut calls = Vec::new();
    for simplest in rules.entries.iter().filter_map(|&id| rules.simplest_call(api, id)) {
        let is_text =
            |(value, _): &(&Value, NodeId)| matches!(value, Value::Text(_) | Value::Bytes(_));
        let values = case::values(api, &simplest);
        // A function that takes text deeper down gets it from the pool.
        if let Some(index) = values.iter().take(2).position(is_text) {
            let texts = &problem.dictionaries.everything.texts;
            for text in texts.iter().step_by(texts.len().div_ceil(MAX_TEXTS).max(1)).cloned() {
                let is_bytes = matches!(values[index].0, Value::Bytes(_));
                let value =
                    if is_bytes { Value::Bytes(text) } else { Value::Text(leaves::text(text)) };
                calls.push(case::replaced(&simplest, index, value));
            }
        }
        calls.push(simplest);
    }
    for (index, decision) in problem.coverage.decisions.iter().enumerate() {
        for missing in
            problem.advice.of(decision).missing.iter().filter(|_| problem.uses(Technique::Solver))
        {
            let entries = problem
                .functions_around(Site::Decision(index))
                .filter(|id| rules.entries.contains(id));
            calls.extend(
                entries
                    .filter_map(|id| SolverSeed { api, grammar: rules }.call(id, &missing.inputs)),
            );
        }
    }
    if problem.uses(Technique::TestValues) {
        calls.extend(calls_in_tests(api, rules, problem.texts));
    }
    calls.sort_by_key(case::size);
    calls.into_iter().map(|call| Case::new(call, grammar)).collect()
}
