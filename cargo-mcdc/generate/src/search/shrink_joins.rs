//! Lets one call do the work of two, as in `feed("a"); feed("b")` or `skip(7); skip(13)`.

use super::grammar::Grammar;
use super::sequence::Sequence;
use crate::api::Api;
use crate::harness::case;
use mcdc_harness::{Call, Integer, Value};

/// More than most counts need to be. Shrinking then finds the least that will do.
const AMPLE_COUNT: i128 = 1000;

/// Copies of `call` in which one step has gone, and the next call takes its text or bytes too, or a
/// larger count.
pub fn with_calls_joined(api: &Api, grammar: &Grammar, call: &Call) -> Vec<Call> {
    let mut all = Vec::new();
    if let Some(sequence) = Sequence::of(api, grammar, call) {
        let joined = joined_steps(api, &sequence.steps);
        all.extend(joined.filter_map(|steps| sequence.with_steps(steps).into_call(api, grammar)));
    }
    for (index, (value, node)) in case::values(api, call).into_iter().enumerate() {
        let Some(owner) = case::as_call(value).filter(|_| !api.ty(node).is_stand_in()) else {
            continue;
        };
        let with =
            |steps| case::replaced(call, index, Value::Call(Call { steps, ..owner.clone() }));
        all.extend(joined_steps(api, &owner.steps).map(with));
    }
    all.retain(|it| case::steps_within(it) < case::steps_within(call));
    all
}

fn joined_steps(api: &Api, steps: &[Call]) -> impl Iterator<Item = Vec<Call>> {
    steps.windows(2).enumerate().filter_map(move |(at, pair)| {
        let [first, second] = [&pair[0], &pair[1]].map(|it| api.operation(it.operation));
        let (times, mut both) = (pair[0].times as usize, pair[1].clone());
        if both.times > 1 || !pair[0].steps.is_empty() {
            return None;
        }
        if let [Value::Integer(Integer::Usize, count)] = &mut both.arguments[..]
            && times == 1
        {
            *count = AMPLE_COUNT;
        } else if first.inputs == second.inputs {
            let mut arguments = pair[0].arguments.iter().zip(&mut both.arguments);
            arguments.find_map(|(start, rest)| prepend(api, start, times, rest))?;
        } else {
            return None;
        }
        Some([&steps[..at], &[both], &steps[at + 2..]].concat())
    })
}

/// `None` unless both are text or bytes, or borrows of those. A loop's input becomes a run of its
/// first item, which is short to write.
fn prepend(api: &Api, start: &Value, times: usize, rest: &mut Value) -> Option<()> {
    let fits = |length: usize| Some(length * times).filter(|&it| it < case::MAX_SIZE);
    match (start, rest) {
        (Value::Text(start), Value::Text(rest)) if times == 1 => rest.insert_str(0, start),
        (Value::Text(start), Value::Text(rest)) => {
            rest.insert_str(0, &start.get(..1)?.repeat(fits(start.len())?))
        }
        (Value::Bytes(start), Value::Bytes(rest)) if times == 1 => {
            *rest = [&start[..], rest].concat()
        }
        (Value::Bytes(start), Value::Bytes(rest)) => {
            *rest = [&start.get(..1)?.repeat(fits(start.len())?), &rest[..]].concat()
        }
        (Value::Call(borrow), Value::Call(rest)) if case::is_borrow(api, start) => {
            prepend(api, borrow.arguments.first()?, times, rest.arguments.first_mut()?)?
        }
        _ => return None,
    }
    Some(())
}
