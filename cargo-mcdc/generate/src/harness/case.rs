//! A *case* is a candidate test: a tree of calls. This measures, walks and edits such trees.

use super::legibility::reading_effort;
use crate::api::{Api, NodeId, OperationKind};
use crate::types::Ty;
use mcdc_harness::protocol::{Detail, FUEL, Tier, Trial};
use mcdc_harness::{Call, Value};
use mcdc_source::items::Visibility;

/// In the units of [`size`].
pub const MAX_SIZE: usize = 1200;
/// In the units of [`operations_run`].
pub const MAX_OPERATIONS: usize = 50_000;
/// A number above this may be a size that the code cannot allocate, or a count that it loops over.
pub const LARGE_NUMBER: u128 = 1 << 16;
const FEW_ROUNDS: u32 = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    pub call: Call,
    /// Indexes the grammars.
    pub grammar: usize,
    /// Whether it is known to end in a panic.
    pub panics: bool,
    /// Whether its last mutation made a checksum or a length agree with the rest.
    pub is_fixed_up: bool,
    /// Whether it was made as a small call of the function in which a goal stands.
    pub is_direct_call: bool,
}

impl Case {
    pub fn new(call: Call, grammar: usize) -> Self {
        Self { call, grammar, panics: false, is_fixed_up: false, is_direct_call: false }
    }

    pub fn trial(&self, api: &Api, detail: Detail) -> Trial {
        trial(api, self.call.clone(), detail)
    }

    pub fn tier(&self, api: &Api) -> Tier {
        Tier { panics: self.panics, ..tier(api, &self.call) }
    }

    /// Of two cases, the one with the lower rank makes the better test.
    pub fn rank(&self, api: &Api) -> (Tier, usize) {
        (self.tier(api), reading_effort(api, &self.call))
    }
}

pub fn trial(api: &Api, call: Call, detail: Detail) -> Trial {
    let tier = tier(api, &call);
    Trial {
        tier,
        call,
        detail,
        fuel: FUEL,
        reads_operands: false,
        target: None,
        mutant: 0,
        watched: 0,
    }
}

fn tier(api: &Api, call: &Call) -> Tier {
    let panics = api.operation(call.operation).function().is_some_and(|it| it.on_panics.is_some());
    let is_private = api.operation(call.operation).is_private;
    let mut tier = Tier { panics, is_private, ..Tier::default() };
    let is_private = |it: &Call| {
        let operation = api.operation(it.operation);
        operation.is_private && !operation.builds_input
    };
    for inner in calls(call) {
        let operation = api.operation(inner.operation);
        tier.is_private |= is_private(inner);
        tier.repeats_private_call |=
            inner.times > FEW_ROUNDS && calls(inner).into_iter().any(is_private);
        tier.shares_statics |= api.ty(operation.output).is_statics();
        tier.has_stand_in |= matches!(operation.kind, OperationKind::StandIn)
            || operation.template.mentions.iter().any(Ty::fails_on_purpose);
    }
    tier
}

/// The home module in which a test that makes `call` can name all that it uses.
pub fn home(api: &Api, call: &Call) -> usize {
    let scopes = calls(call).into_iter().map(|call| api.operation(call.operation).scope.clone());
    let own = api.operation(call.operation).function().map_or(0, |function| function.home);
    api.krate.home_for_test(own, &scopes.fold(Visibility::Public, Visibility::and))
}

/// Roughly the length of `call` as source text.
pub fn size(call: &Call) -> usize {
    let loop_head = if call.times > 1 { 8 + call.times.ilog2() as usize } else { 0 };
    8 + loop_head
        + call.arguments.iter().map(value_size).sum::<usize>()
        + call.steps.iter().map(size).sum::<usize>()
}

pub fn value_size(value: &Value) -> usize {
    match value {
        Value::Text(text) => 1 + text.len(),
        Value::Bytes(bytes) => 1 + bytes.len(),
        Value::Call(call) => size(call),
        _ => 1,
    }
}

/// How many operations the harness runs to evaluate `call`.
pub fn operations_run(call: &Call) -> usize {
    let inner = call.arguments.iter().filter_map(as_call).chain(&call.steps).map(operations_run);
    inner.fold(1, usize::saturating_add).saturating_mul(call.times as usize)
}

pub fn has_loop(call: &Call) -> bool {
    call.times > 1 || call.arguments.iter().filter_map(as_call).chain(&call.steps).any(has_loop)
}

/// `call` and every call within it, the steps too.
pub fn calls(call: &Call) -> Vec<&Call> {
    fn collect<'a>(call: &'a Call, all: &mut Vec<&'a Call>) {
        all.push(call);
        for inner in call.arguments.iter().filter_map(as_call).chain(&call.steps) {
            collect(inner, all);
        }
    }
    let mut all = Vec::new();
    collect(call, &mut all);
    all
}

/// How many steps are written within `call`. The harness reports one result for each.
pub fn steps_within(call: &Call) -> usize {
    calls(call).iter().map(|it| it.steps.len()).sum()
}

pub fn as_call(value: &Value) -> Option<&Call> {
    if let Value::Call(call) = value { Some(call) } else { None }
}

pub fn is_borrow(api: &Api, value: &Value) -> bool {
    as_call(value)
        .is_some_and(|it| matches!(api.operation(it.operation).kind, OperationKind::Borrow { .. }))
}

pub fn has_large_number(api: &Api, call: &Call) -> bool {
    let is_large = |value: &Value| matches!(value, Value::Integer(_, number) if number.unsigned_abs() > LARGE_NUMBER);
    values(api, call).into_iter().any(|(value, _)| is_large(value))
}

/// The value that `call`'s first argument borrows, to which steps could be applied.
pub fn receiver<'a>(api: &Api, call: &'a mut Call) -> Option<(&'a mut Call, NodeId)> {
    let Value::Call(borrow) = call.arguments.first_mut()? else { return None };
    let operation = api.operation(borrow.operation);
    match (&operation.kind, borrow.arguments.first_mut()) {
        (OperationKind::Borrow { .. }, Some(Value::Call(owner))) => {
            Some((owner, operation.inputs[0]))
        }
        _ => None,
    }
}

fn input(api: &Api, call_operation: u32, position: usize) -> NodeId {
    let inputs = &api.operation(call_operation).inputs;
    inputs[position.min(inputs.len() - 1)]
}

/// Every value within `call` with its type, each before those within it.
pub fn values<'a>(api: &Api, call: &'a Call) -> Vec<(&'a Value, NodeId)> {
    fn collect<'a>(api: &Api, call: &'a Call, skipped: usize, all: &mut Vec<(&'a Value, NodeId)>) {
        for (position, value) in (skipped..).zip(&call.arguments) {
            all.push((value, input(api, call.operation, position)));
            as_call(value).inspect(|inner| collect(api, inner, 0, all));
        }
        call.steps.iter().for_each(|step| collect(api, step, 1, all));
    }
    let mut all = Vec::with_capacity(16);
    collect(api, call, 0, &mut all);
    all
}

/// The value that [`values`] gives at `index`.
pub fn value_mut(call: &mut Call, index: usize) -> Option<&mut Value> {
    fn find<'a>(call: &'a mut Call, left: &mut usize) -> Option<&'a mut Value> {
        for value in &mut call.arguments {
            if *left == 0 {
                return Some(value);
            }
            *left -= 1;
            if let Value::Call(inner) = value
                && let Some(found) = find(inner, left)
            {
                return Some(found);
            }
        }
        call.steps.iter_mut().find_map(|step| find(step, left))
    }
    find(call, &mut { index })
}

pub fn replaced(call: &Call, index: usize, new: Value) -> Call {
    let mut call = call.clone();
    if let Some(value) = value_mut(&mut call, index) {
        *value = new;
    }
    call
}

/// The last text or bytes among the arguments of `call`, or that one of them borrows or wraps.
pub fn last_input(call: &mut Call) -> Option<&mut Value> {
    call.arguments.iter_mut().rev().find_map(|argument| match argument {
        Value::Text(_) | Value::Bytes(_) => Some(argument),
        Value::Call(inner) if inner.steps.is_empty() && inner.arguments.len() == 1 => {
            last_input(inner)
        }
        _ => None,
    })
}
