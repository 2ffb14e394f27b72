//! Writes a case's bytes as calls of the tests' [builders](Api::is_builder), so that
//! `b"\x02\x07\x00\x9c"` reads `frame(Kind::Ack, &[])`.

use super::grammar::Grammar;
use super::problem::SearchProblem;
use super::sequence::Sequence;
use super::test_seeds::calls_in_tests;
use crate::api::{Api, LeafType, NodeId, OperationId, OperationKind};
use crate::harness::legibility::{FEW_BYTES, reading_effort};
use crate::harness::{Case, Sandbox, TrialOutcome, case};
use anyhow::Result;
use mcdc_harness::protocol::Detail;
use mcdc_harness::{Call, Value};
use std::cmp::Reverse;

const MAX_CALLS_OF_A_BUILDER: usize = 400;
/// How deep the arguments of a builder are varied.
const DEPTH: usize = 3;
/// This many of the calls whose bytes are most like a literal's are tried in its place.
const MAX_ALIKE: usize = 6;
/// A literal may lack this many bytes of a preamble, which a reader need not be sent.
const MAX_PREAMBLE: usize = 2;
/// A payload begins within this many bytes of the start of its frame.
const MAX_HEADER: usize = 8;
/// So many bytes of a payload may be escapes.
const MAX_ESCAPES: usize = 2;

struct BuiltInput {
    grammar: usize,
    call: Call,
    bytes: Vec<u8>,
}

/// Calls of the builders with what each gives: those in the tests, and one for each choice of variants.
pub struct BuiltInputs(Vec<BuiltInput>);

impl BuiltInputs {
    pub fn new(problem: &SearchProblem<'_>, sandbox: &mut Sandbox<'_>) -> Result<Self> {
        let (api, mut all) = (problem.api, Vec::new());
        let Some(node) = api.nodes.iter().position(|it| it.leaf == Some(LeafType::Bytes)) else {
            return Ok(Self(all));
        };
        let public = problem.grammars.iter().enumerate().filter(|(_, it)| !it.is_private);
        for (number, grammar) in public.filter(|(_, it)| !it.producers[node].is_empty()) {
            let (builders, seeds) =
                (&grammar.producers[node], calls_in_tests(api, grammar, problem.texts));
            let written = seeds.iter().flat_map(case::calls).cloned();
            let varied = builders.iter().flat_map(|&id| each_call(api, grammar, id, DEPTH));
            let mut calls = Vec::new();
            for call in varied.chain(written.filter(|it| builders.contains(&it.operation))) {
                calls.extend((!calls.contains(&call)).then_some(call));
            }
            let trial = |call: &Call| case::trial(api, call.clone(), Detail::Results);
            for (at, outcome) in sandbox.run(&Vec::from_iter(calls.iter().map(trial)), &|_| true)? {
                if let TrialOutcome::Reported(report) = outcome
                    && report.ending.finished()
                    && let Some(result) = report.results.get(case::steps_within(&calls[at]))
                    && let Some(Value::Bytes(bytes)) = result.plain.clone()
                {
                    all.push(BuiltInput { grammar: number, call: calls[at].clone(), bytes });
                }
            }
        }
        Ok(Self(all))
    }

    /// Copies of `case` with a builder's call in place of one literal, or of its start. For each
    /// literal, the likeliest come first.
    pub fn in_place_of_literals(&self, problem: &SearchProblem<'_>, case: &Case) -> Vec<Case> {
        let (api, mut all) = (problem.api, Vec::new());
        let usable = self.0.iter().filter(|it| [0, it.grammar].contains(&case.grammar));
        for (index, (value, _)) in case::values(api, &case.call).into_iter().enumerate() {
            let Value::Bytes(literal) = value else { continue };
            if literal.len() <= FEW_BYTES {
                continue;
            }
            let with = |it: &BuiltInput, call: Call| Case {
                call: case::replaced(&case.call, index, Value::Call(call)),
                grammar: it.grammar,
                ..*case
            };
            let mut alike = Vec::from_iter(usable.clone());
            alike.sort_by_cached_key(|it| Reverse(shared_start(&it.bytes, literal)));
            alike.truncate(MAX_ALIKE);
            all.extend(alike.iter().map(|it| with(it, it.call.clone())));
            if let Some(best) = alike.first() {
                let ends =
                    shared_start(&best.bytes, literal)..literal.len().min(best.bytes.len() + 1);
                let (start, grammar) =
                    (with(best, best.call.clone()), &problem.grammars[best.grammar]);
                let split = |end| with_rest_apart(api, grammar, case, &start, &literal[end..]);
                all.extend(ends.rev().filter_map(split));
            }
            for built in usable.clone() {
                all.extend(with_payloads(api, built, literal).map(|call| with(built, call)));
            }
        }
        let effort = reading_effort(api, &case.call);
        all.retain(|it| reading_effort(api, &it.call) < effort);
        all
    }
}

/// One call of `id` for each choice of variants in its arguments, which are otherwise the simplest.
fn each_call(api: &Api, grammar: &Grammar, id: OperationId, depth: usize) -> Vec<Call> {
    let mut calls = vec![Call::new(id, Vec::new())];
    for &input in &api.operation(id).inputs {
        let values = each_value(api, grammar, input, depth);
        let extended = |call: &Call, value: &Value| {
            Call::new(id, [&call.arguments[..], std::slice::from_ref(value)].concat())
        };
        let longer = calls.iter().flat_map(|call| values.iter().map(|it| extended(call, it)));
        calls = longer.take(MAX_CALLS_OF_A_BUILDER).collect();
    }
    calls
}

fn each_value(api: &Api, grammar: &Grammar, node: NodeId, depth: usize) -> Vec<Value> {
    let is_varied = |&&id: &&OperationId| {
        let operation = api.operation(id);
        let is_plain = |&input: &NodeId| api.ty(input).referent() != api.ty(node);
        !matches!(operation.kind, OperationKind::List | OperationKind::Unwrap { .. })
            && operation.inputs.iter().all(is_plain)
    };
    let Some(depth) = depth.checked_sub(1).filter(|_| api.nodes[node].leaf.is_none()) else {
        return Vec::from_iter(grammar.simplest(api, node));
    };
    let producers = grammar.producers[node].iter().filter(is_varied);
    let all = producers.flat_map(|&id| each_call(api, grammar, id, depth)).map(Value::Call);
    let all = Vec::from_iter(all.take(MAX_CALLS_OF_A_BUILDER));
    if all.is_empty() { Vec::from_iter(grammar.simplest(api, node)) } else { all }
}

/// How many bytes `literal` begins with that `built` also does, but for some of a preamble.
fn shared_start(built: &[u8], literal: &[u8]) -> usize {
    let from =
        |skipped| built.iter().skip(skipped).zip(literal).take_while(|(a, b)| a == b).count();
    (0..=MAX_PREAMBLE).map(from).max().unwrap_or_default()
}

/// `changed` differs from `case` in the bytes of one step. This adds the same step with the `rest`.
fn with_rest_apart(
    api: &Api,
    grammar: &Grammar,
    case: &Case,
    changed: &Case,
    rest: &[u8],
) -> Option<Case> {
    let (old, mut new) =
        (Sequence::of(api, grammar, &case.call)?, Sequence::of(api, grammar, &changed.call)?);
    let at = old.steps.iter().zip(&new.steps).position(|(old, new)| old != new)?;
    let mut second = Some(old.steps[at].clone()).filter(|it| it.times == 1)?;
    *case::last_input(&mut second)? = Value::Bytes(rest.into());
    new.steps.insert(at + 1, second);
    Some(Case { call: new.into_call(api, grammar)?, ..*changed })
}

/// If `built` has an empty payload, its call with each piece of `literal` that may be a payload.
fn with_payloads(api: &Api, built: &BuiltInput, literal: &[u8]) -> impl Iterator<Item = Call> {
    let values = case::values(api, &built.call);
    let index = values.iter().position(|(it, _)| **it == Value::Bytes(Vec::new()));
    let longest = literal.len().saturating_sub(built.bytes.len());
    let lengths = (longest.saturating_sub(MAX_ESCAPES).max(1)..=longest).rev();
    let pieces = lengths.flat_map(|length| (0..MAX_HEADER).map(move |at| at..at + length));
    pieces.filter_map(move |piece| {
        Some(case::replaced(&built.call, index?, Value::Bytes(literal.get(piece)?.into())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_may_lack_the_preamble_of_a_frame() {
        assert_eq!(shared_start(b"**B0100", b"*B0177"), 4);
        assert_eq!(shared_start(b"B0100", b"B0100 and more"), 5);
        assert_eq!(shared_start(b"***B", b"B"), 0);
    }
}
