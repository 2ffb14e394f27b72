//! Views a case as a *sequence*: a value, and the methods that are called on it one after another.

use super::grammar::Grammar;
use crate::api::{Api, NodeId};
use crate::harness::case;
use mcdc_harness::{Call, Value};

/// Fewer equal steps than this are clearer when they are written out.
pub const MIN_ROUNDS: u32 = 3;

#[derive(Clone)]
pub struct Sequence {
    /// The call that makes the receiver, without its steps.
    pub start: Call,
    /// The receiver's type.
    pub node: NodeId,
    /// They include the case's last call, if that can be a step.
    pub steps: Vec<Call>,
    /// The case's last call, without the receiver.
    last: Call,
}

impl Sequence {
    /// `None` unless the first argument of `call` borrows a value that steps can change.
    pub fn of(api: &Api, grammar: &Grammar, call: &Call) -> Option<Self> {
        let borrow = call.arguments.first().filter(|it| case::is_borrow(api, it));
        let borrow = case::as_call(borrow?)?;
        let node = api.operation(borrow.operation).inputs[0];
        if grammar.steps[node].is_empty() || api.ty(node).is_stand_in() {
            return None;
        }
        let mut start = case::as_call(borrow.arguments.first()?)?.clone();
        let mut steps = std::mem::take(&mut start.steps);
        let last = Call::new(call.operation, call.arguments[1..].to_vec());
        steps.extend(grammar.steps[node].contains(&last.operation).then(|| last.clone()));
        Some(Self { start, node, steps, last })
    }

    /// The sequences on the values within `call`, whose own last steps then end the case.
    pub fn all_within(api: &Api, call: &Call) -> Vec<Self> {
        let of_value = |(value, node): (&Value, NodeId)| {
            let mut start = case::as_call(value).filter(|_| !api.ty(node).is_stand_in())?.clone();
            let steps = std::mem::take(&mut start.steps);
            let last = round_of(steps.last()?.clone()).pop()?;
            Some(Self { start, node, steps, last })
        };
        case::values(api, call).into_iter().filter_map(of_value).collect()
    }

    /// The call of a case. If no test may end with the last step, the old last call follows it.
    pub fn into_call(mut self, api: &Api, grammar: &Grammar) -> Option<Call> {
        if let Some(step) = self.steps.pop() {
            self.steps.extend(with_last_round_apart(step));
        }
        let is_entry = |step: &mut Call| grammar.entries.binary_search(&step.operation).is_ok();
        let last = self.steps.pop_if(is_entry).unwrap_or(self.last);
        grammar.entries.binary_search(&last.operation).ok()?;
        let borrow = grammar.borrow(api, self.node, api.operation(last.operation).inputs[0])?;
        let receiver = Value::Call(Call { steps: self.steps, ..self.start });
        let borrowed = Value::Call(Call::new(borrow, vec![receiver]));
        Some(Call::new(last.operation, [borrowed].into_iter().chain(last.arguments).collect()))
    }

    pub fn with_steps(&self, steps: Vec<Call>) -> Self {
        Self { start: self.start.clone(), node: self.node, steps, last: self.last.clone() }
    }

    /// Adds the last `count` steps of `other`, and its last call.
    pub fn end_as(&mut self, other: &Self, count: usize) {
        self.steps.extend_from_slice(&other.steps[other.steps.len().saturating_sub(count)..]);
        if other.steps.last() != Some(&other.last) {
            self.steps.push(other.last.clone());
        }
    }

    /// Drops the steps and the rounds that begin after this many operations.
    pub fn truncate(&mut self, operations: usize) {
        let mut left = operations.saturating_sub(case::operations_run(&self.start));
        self.steps.retain_mut(|step| {
            let round = case::operations_run(step) / step.times as usize;
            step.times = step.times.min(left.div_ceil(round) as u32);
            left = left.saturating_sub(round * step.times as usize);
            step.times > 0
        });
        self.steps = std::mem::take(&mut self.steps).into_iter().flat_map(flattened).collect();
    }
}

/// The steps of one round of a loop, or a plain step alone.
pub fn round_of(mut step: Call) -> Vec<Call> {
    let rest = std::mem::take(&mut step.steps);
    [Call { times: 1, ..step }].into_iter().chain(rest).collect()
}

/// The steps that run `round`, which holds no loop, this many `times`.
pub fn repeated(mut round: Vec<Call>, times: u32) -> Vec<Call> {
    if times <= 1 || round.is_empty() {
        round.retain(|_| times == 1);
        return round;
    }
    let first = round.remove(0);
    vec![Call { steps: round, times, ..first }]
}

fn flattened(step: Call) -> Vec<Call> {
    let times = step.times;
    repeated(round_of(step), times)
}

pub fn with_last_round_apart(step: Call) -> Vec<Call> {
    let (times, round) = (step.times, round_of(step));
    [repeated(round.clone(), times - 1), round].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_cut_after_the_round_in_which_an_operation_ran() {
        let step = |operation| Call::new(operation, Vec::new());
        let steps = [vec![step(1)], repeated(vec![step(2), step(3)], 100), vec![step(4)]].concat();
        let cut = |operations| {
            let mut all = Sequence { start: step(0), node: 0, steps: steps.clone(), last: step(4) };
            all.truncate(operations);
            Vec::from_iter(all.steps.iter().map(|it| (it.operation, it.times)))
        };
        assert_eq!(cut(1), []);
        assert_eq!(cut(3), [(1, 1), (2, 1), (3, 1)]);
        assert_eq!(cut(61), [(1, 1), (2, 30)]);
        assert_eq!(cut(203), [(1, 1), (2, 100), (4, 1)]);
    }
}
