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
    let Some(sequence) = Sequence::of(api, grammar, call) else { return Vec::new() };
    let join = |(at, pair): (usize, &[Call])| {
        let [first, second] = [&pair[0], &pair[1]].map(|it| api.operation(it.operation));
        let times = pair[0].times as usize;
        if pair[1].times > 1 || !pair[0].steps.is_empty() {
            return None;
        }
        let (mut sequence, mut both) = (sequence.clone(), pair[1].clone());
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
        sequence.steps.splice(at..at + 2, [both]);
        sequence
            .into_call(api, grammar)
            .filter(|it| case::steps_within(it) < case::steps_within(call))
    };
    sequence.steps.windows(2).enumerate().filter_map(join).collect()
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
