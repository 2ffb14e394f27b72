//! Joins two calls that feed a receiver one piece of input each, as in `feed("a"); feed("b")`.

use super::grammar::Grammar;
use super::sequence::Sequence;
use crate::api::Api;
use crate::harness::case;
use mcdc_harness::{Call, Value};

/// Copies of `call` in which one step has gone, and the next call takes its text or bytes too.
pub fn with_calls_joined(api: &Api, grammar: &Grammar, call: &Call) -> Vec<Call> {
    let Some(sequence) = Sequence::of(api, grammar, call) else { return Vec::new() };
    let join = |(at, pair): (usize, &[Call])| {
        let [first, second] = [&pair[0], &pair[1]].map(|it| api.operation(it.operation));
        if first.inputs != second.inputs || pair.iter().any(|it| it.times > 1) {
            return None;
        }
        let (mut sequence, mut both) = (sequence.clone(), pair[1].clone());
        let mut arguments = pair[0].arguments.iter().zip(&mut both.arguments);
        arguments.find_map(|(start, rest)| prepend(api, start, rest))?;
        sequence.steps.splice(at..at + 2, [both]);
        sequence.into_call(api, grammar)
    };
    sequence.steps.windows(2).enumerate().filter_map(join).collect()
}

/// `None` unless both are text or bytes, or borrows of those.
fn prepend(api: &Api, start: &Value, rest: &mut Value) -> Option<()> {
    match (start, rest) {
        (Value::Text(start), Value::Text(rest)) => rest.insert_str(0, start),
        (Value::Bytes(start), Value::Bytes(rest)) => *rest = [&start[..], rest].concat(),
        (Value::Call(borrow), Value::Call(rest)) if case::is_borrow(api, start) => {
            prepend(api, borrow.arguments.first()?, rest.arguments.first_mut()?)?
        }
        _ => return None,
    }
    Some(())
}
