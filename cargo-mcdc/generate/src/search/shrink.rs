//! Makes a case as simple as it can be while it still does what it was kept for.
//!
//! Numbers move towards zero until they would cross a comparison, so they end on its boundary.

use super::grammar::Grammar;
use super::leaves::float;
use super::sequence::with_last_round_apart;
use super::shrink_joins::with_calls_joined;
use super::shrink_loops::with_simpler_loops;
use super::shrink_script;
use crate::api::{Api, NodeId, OperationId, OperationKind};
use crate::harness::case::{as_call, value_size};
use crate::harness::legibility::is_text;
use crate::harness::{Case, case};
use anyhow::Result;
use mcdc_harness::{Call, Float, Value};

/// One simplification may open the way for another, but seldom more than a few times over.
const PASSES: usize = 5;
const MAX_OTHER_PRODUCERS: usize = 8;
const MAX_NUMBERS_IN_TEXT: usize = 8;

/// Runs some candidates, and returns the index of the first that still does what is wanted.
pub type FirstPassing<'a> = dyn FnMut(&[Call]) -> Result<Option<usize>> + 'a;

/// Shrinks `case` for as long as `first_passing` accepts it. It may be cut short only at an
/// operation for which `may_end` holds.
pub fn shrink(
    api: &Api,
    grammar: &Grammar,
    may_end: &dyn Fn(OperationId) -> bool,
    mut case: Case,
    first_passing: &mut FirstPassing<'_>,
) -> Result<Case> {
    case.call = shrink_script::with_merged_reads(api, case.call);
    for _ in 0..PASSES {
        let before = case.call.clone();
        loop {
            let mut simpler = with_simpler_loops(api, &case.call);
            if let Some(found) = first_passing(&simpler)? {
                case.call = simpler.swap_remove(found);
                continue;
            }
            let mut endings = earlier_endings(api, grammar, &case.call);
            endings.extend(with_calls_joined(api, grammar, &case.call));
            endings.retain(|ending| may_end(ending.operation));
            let mut found = first_passing(&endings)?;
            if found.is_none() {
                endings = shrink_script::without_a_step(api, &case.call);
                found = first_passing(&endings)?;
            }
            let Some(found) = found else { break };
            case.call = endings.swap_remove(found);
        }
        for with_equals in [false, true] {
            case.call = simplify_values(api, grammar, case.call, with_equals, first_passing)?;
        }
        // NaN is never equal to itself, which costs only a few needless passes.
        if case.call == before {
            break;
        }
    }
    Ok(case)
}

/// Simplifies each value in turn. With `with_equals`, equal values are changed together, since they
/// may have to stay equal.
fn simplify_values(
    api: &Api,
    grammar: &Grammar,
    mut call: Call,
    with_equals: bool,
    first_passing: &mut FirstPassing<'_>,
) -> Result<Call> {
    const BATCH: usize = 24;
    // In long text, the simplifications that failed before the last success would mostly fail again.
    let (mut index, mut skipped) = (0, 0);
    loop {
        let values = case::values(api, &call);
        let Some(&(value, node)) = values.get(index) else { return Ok(call) };
        let is_equal =
            |at: &usize| with_equals && as_call(value).is_none() && values[*at].0 == value;
        let equals: Vec<usize> = (index + 1..values.len()).filter(is_equal).collect();
        let simpler = if with_equals && equals.is_empty() {
            Vec::new()
        } else {
            simpler(api, grammar, value, node)
        };
        let with = |new: &Value| {
            let first = case::replaced(&call, index, new.clone());
            equals.iter().fold(first, |call, &equal| case::replaced(&call, equal, new.clone()))
        };
        let mut found = None;
        for (at, batch) in
            (skipped..).step_by(BATCH).zip(simpler.get(skipped..).unwrap_or_default().chunks(BATCH))
        {
            let mut calls: Vec<_> = batch.iter().map(with).collect();
            if let Some(offset) = first_passing(&calls)? {
                found = Some((at + offset, calls.swap_remove(offset)));
                break;
            }
        }
        let is_long_text = as_call(value).is_none() && value_size(value) > BATCH;
        match found {
            Some((at, simpler)) => {
                (call, skipped) = (simpler, if is_long_text { at.saturating_sub(2) } else { 0 })
            }
            None => (index, skipped) = (index + 1, 0),
        }
    }
}

/// The case cut short at an inner call or at a step, so that it ends where it matters.
fn earlier_endings(api: &Api, grammar: &Grammar, call: &Call) -> Vec<Call> {
    let mut endings = Vec::new();
    for (value, node) in case::values(api, call) {
        let Some(inner) = as_call(value) else { continue };
        endings.push(Call::new(inner.operation, inner.arguments.clone()));
        for (count, step) in inner.steps.iter().enumerate() {
            let mut steps = [&inner.steps[..count], &with_last_round_apart(step.clone())].concat();
            let Some(last) = steps.pop() else { continue };
            let reference = api.operation(last.operation).inputs[0];
            let Some(borrow) = grammar.borrow(api, node, reference) else { continue };
            let receiver = Value::Call(Call { steps, ..inner.clone() });
            let borrowed = Value::Call(Call::new(borrow, vec![receiver]));
            endings.push(Call::new(last.operation, [&[borrowed], &last.arguments[..]].concat()));
        }
    }
    endings.extend(without_its_tuple(api, grammar, call).into_iter().flatten());
    endings.sort_by_key(case::size);
    endings
}

/// If `call` uses one part of a tuple literal, the calls that use that part without the tuple.
fn without_its_tuple(api: &Api, grammar: &Grammar, call: &Call) -> Option<Vec<Call>> {
    let method = api.operation(call.operation);
    let tuple = as_call(as_call(call.arguments.first()?)?.arguments.first()?)?;
    let is_written = matches!(api.operation(tuple.operation).kind, OperationKind::Build)
        && tuple.steps.is_empty();
    let part = method.part.filter(|_| is_written)?;
    let node = *api.operation(tuple.operation).inputs.get(part)?;
    let alone = grammar.entries.iter().filter_map(|&id| {
        let (receiver, rest) = api
            .operation(id)
            .inputs
            .split_first()
            .filter(|(_, rest)| *rest == &method.inputs[1..])?;
        let borrow =
            Call::new(grammar.borrow(api, node, *receiver)?, vec![tuple.arguments[part].clone()]);
        Some(Call::new(id, [&[Value::Call(borrow)], &call.arguments[1..=rest.len()]].concat()))
    });
    Some(alone.collect())
}

/// Values that are strictly simpler than `value`, the simplest first.
fn simpler(api: &Api, grammar: &Grammar, value: &Value, node: NodeId) -> Vec<Value> {
    match value {
        Value::Bool(value) => Vec::from_iter(value.then_some(Value::Bool(false))),
        Value::Integer(kind, value) => smaller(*value)
            .into_iter()
            .filter(|&new| new <= kind.max())
            .map(|new| Value::Integer(*kind, new))
            .collect(),
        Value::Float(kind, value) => plainer_floats(*kind, *value),
        Value::Char(value) => plainer_characters(*value).map(Value::Char).collect(),
        Value::Text(text) => {
            let characters: Vec<char> = text.chars().collect();
            let all = shorter(&characters)
                .chain(plainer(&characters, |old| plainer_characters(old).collect()));
            all.map(String::from_iter).chain(with_smaller_number(text)).map(Value::Text).collect()
        }
        // Text that is held as bytes stays text.
        Value::Bytes(bytes) if is_text(bytes) => {
            let is_printable = |it: &u8| it.is_ascii_graphic() || it.is_ascii_whitespace();
            let plain = |old: u8| {
                let plain = plainer_characters(old.into())
                    .filter_map(|new| u8::try_from(new).ok().filter(u8::is_ascii));
                let lower = smaller(old.into()).into_iter().map(|new| new as u8);
                plain.chain(lower.filter(|new| !is_printable(&old) && !is_printable(new))).collect()
            };
            let plainer = plainer(bytes, plain).filter(|it| is_text(it));
            shorter(bytes).chain(plainer).map(Value::Bytes).collect()
        }
        Value::Bytes(bytes) => {
            let lower = |old: u8| smaller(old.into()).into_iter().map(|new| new as u8).collect();
            shorter(bytes).chain(plainer(bytes, lower)).map(Value::Bytes).collect()
        }
        Value::Call(call) => {
            let within = case::values(api, call).into_iter().filter(|(_, other)| *other == node);
            let others = grammar.producers[node]
                .iter()
                .take(MAX_OTHER_PRODUCERS)
                .filter_map(|&id| grammar.simplest_call(api, id));
            let mut all: Vec<Value> =
                others.map(Value::Call).chain(within.map(|(inner, _)| inner.clone())).collect();
            // It may be the steps that matter, whatever they are applied to.
            let with_the_steps = |other: &Call| {
                Value::Call(Call {
                    steps: [&other.steps[..], &call.steps].concat(),
                    ..other.clone()
                })
            };
            let stepped = all.iter().filter_map(as_call).filter(|_| !call.steps.is_empty());
            all.extend(Vec::from_iter(stepped.map(with_the_steps)));
            all.extend(
                shorter(&call.steps).map(|steps| Value::Call(Call { steps, ..call.clone() })),
            );
            if let OperationKind::List = api.operation(call.operation).kind {
                all.extend(
                    shorter(&call.arguments)
                        .map(|arguments| Value::Call(Call { arguments, ..call.clone() })),
                );
            }
            all.retain(|other| value_size(other) < value_size(value));
            all
        }
    }
}

/// Small and round numbers, the absolute value, and then a binary search towards zero.
fn smaller(value: i128) -> Vec<i128> {
    let steps =
        std::iter::successors(Some(value / 2), |step| Some(step / 2)).take_while(|step| *step != 0);
    let small = (0..=3).filter(|small: &i128| small.unsigned_abs() < value.unsigned_abs());
    let round = (1..38).map(|power| 10_i128.pow(power) * value.signum());
    let round = round.take_while(|round| round.unsigned_abs() < value.unsigned_abs());
    small
        .chain(round)
        .chain(value.checked_neg().filter(|_| value < 0))
        .chain(steps.map(|step| value - step))
        .collect()
}

/// Copies of `text` with one of its numbers made smaller, padded to the same width.
fn with_smaller_number(text: &str) -> Vec<String> {
    let is_digit = |it: char| it.is_ascii_digit();
    let starts = text
        .match_indices(is_digit)
        .map(|(at, _)| at)
        .filter(|&at| !text[..at].ends_with(is_digit));
    let lowered = |start: usize| {
        let (before, after) = (&text[..start], text[start..].trim_start_matches(is_digit));
        let width = text.len() - start - after.len();
        let numbers = text[start..start + width].parse().map(smaller).unwrap_or_default();
        numbers.into_iter().map(move |number| format!("{before}{number:0width$}{after}"))
    };
    starts.take(MAX_NUMBERS_IN_TEXT).flat_map(lowered).collect()
}

fn plainer_floats(kind: Float, value: f64) -> Vec<Value> {
    let complexity = |value: f64| {
        let digits =
            if kind == Float::F32 { format!("{:?}", value as f32) } else { format!("{value:?}") };
        (!value.is_finite(), digits.len(), value.abs().to_bits())
    };
    let rounded = (0..8).filter_map(|digits| format!("{value:.digits$e}").parse().ok());
    let powers = (1..=308).filter_map(|power| format!("1e{power}").parse().ok());
    let powers =
        powers.take_while(|power| *power < value.abs()).map(|power: f64| power.copysign(value));
    let whole = smaller(value.clamp(-1e15, 1e15) as i128).into_iter().map(|whole| whole as f64);
    let all = [0.0, 1.0, -1.0, 0.5, value.abs(), value.trunc(), value.abs().ceil().copysign(value)]
        .into_iter()
        .chain(powers)
        .chain(rounded)
        .chain(whole);
    let is_plainer =
        |new: &Value| matches!(new, Value::Float(_, new) if complexity(*new) < complexity(value));
    all.map(|new| float(kind, new)).filter(is_plainer).collect()
}

fn plainer_characters(old: char) -> impl Iterator<Item = char> {
    let plain = if old.is_ascii_digit() {
        "01"
    } else if old.is_ascii_graphic() {
        "ab"
    } else {
        "ab é"
    };
    plain.chars().take_while(move |&new| new != old)
}

/// Copies of `items` that lack one run of items: long runs first, then each short run.
fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    const SHORT_RUN: usize = 4;
    /// In a longer list the runs do not overlap, so that there are fewer to try.
    const MAX_OVERLAPPING: usize = 64;
    let long = std::iter::successors(Some(items.len()), |length| Some(length / 2))
        .take_while(|&length| length > SHORT_RUN);
    let runs = long.chain((1..=SHORT_RUN).rev()).filter(|&length| length <= items.len()).flat_map(
        |length| {
            let stride =
                if items.len() > MAX_OVERLAPPING { length } else { length.div_ceil(SHORT_RUN) };
            (0..=items.len() - length).step_by(stride).map(move |start| start..start + length)
        },
    );
    runs.map(|run| [&items[..run.start], &items[run.end..]].concat())
}

/// Copies of `items` with one item replaced by one of its `options`.
fn plainer<T: Copy>(items: &[T], options: impl Fn(T) -> Vec<T>) -> impl Iterator<Item = Vec<T>> {
    // A longer value is probably needed for its length, and not for its items.
    const MAX_ITEMS: usize = 80;
    let changes = items
        .iter()
        .enumerate()
        .take(MAX_ITEMS)
        .flat_map(move |(at, &old)| options(old).into_iter().map(move |new| (at, new)));
    changes.map(|(at, new)| [&items[..at], &[new], &items[at + 1..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_comes_to_rest_on_the_boundary() {
        for (start, boundary) in
            [(i128::MAX, 81), (1_000_000, 999_999), (-5000, -41), (i128::MIN, -7)]
        {
            let holds =
                |value: &i128| if boundary > 0 { *value >= boundary } else { *value <= boundary };
            let rest =
                std::iter::successors(Some(start), |&value| smaller(value).into_iter().find(holds));
            assert_eq!(rest.last(), Some(boundary));
        }
    }

    #[test]
    fn every_single_item_can_be_left_out() {
        let all: Vec<_> = shorter(&[1, 2, 3]).collect();
        assert_eq!(all, [vec![], vec![3], vec![1], vec![2, 3], vec![1, 3], vec![1, 2]]);
    }
}
