//! Replaces the extreme values that shrinking leaves with those that a person would write.
//!
//! A value that does not matter becomes an ordinary one: with every name empty and every number
//! zero, a test would pass for many a wrong function. One that matters moves to its boundary.

use super::refining::{Refiner, ShrinkConstraint};
use crate::api::{Api, Operation, OperationId, OperationKind};
use crate::emit::Shorthands;
use crate::harness::{Case, TrialOutcome, case};
use crate::search::{Grammar, Sequence};
use crate::types::Ty;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, TrialEnding, TrialReport};
use mcdc_harness::{Call, Value};

/// Values that differ let a test notice when the code mixes them up. Sums and products of these
/// floats are exact.
const INTEGERS: [i128; 5] = [10, 20, 30, 40, 50];
const FLOATS: [f64; 5] = [2.0, 0.5, 4.0, 0.25, 8.0];
const FLOAT_DRAWS: usize = 400;
const WORDS: [&str; 3] = ["example", "other", "sample"];
const FILE_NAMES: [&str; 2] = ["notes.txt", "other.txt"];
/// An input that could not be made shorter than this is probably needed for its length.
const LONG_INPUT: usize = 48;
/// Nor does a shorter one say anything, if shrinking has left nothing but these in it.
const FILLERS: &[u8] = b"a0\0";
/// An ordinary value may make a test pass this many more probes.
const MAX_MORE_PROBES: u32 = 500;

/// Where a value stands in a case.
#[derive(Clone, Copy, Default)]
struct Slot<'a> {
    /// Whether the names of its parameter or function suggest the name of a file.
    is_file_name: bool,
    /// The default of its field, with which the test need not write it.
    default: Option<&'a Value>,
    /// Whether it is within a value that is left out, or that reads best as it is.
    is_settled: bool,
    /// Whether it is the number of calls after which a stand-in's script ends.
    ends_script: bool,
}

impl Refiner<'_> {
    pub(super) fn with_ordinary_values(
        &mut self,
        mut case: Case,
        constraint: &ShrinkConstraint<'_>,
        (shorthands, conditions): (&Shorthands, &str),
    ) -> Result<Case> {
        let (problem, api) = (self.problem, self.problem.api);
        let grammar = &problem.grammars[case.grammar];
        let compares = ["<", ">", ".."].iter().any(|sign| conditions.contains(sign));
        let siblings = plainer_functions(api, grammar, &case.call);
        case = self.replaced_by(case, constraint, siblings, false)?;
        let (mut index, mut replaced) = (0, 0);
        while let Some(&(value, _)) = case::values(api, &case.call).get(index) {
            let mut slots = Vec::new();
            collect_slots(api, (shorthands, conditions), &case.call, Slot::default(), &mut slots);
            let (slot, value, before) = (slots[index], value.clone(), case.call.clone());
            let with = |new: Value| case::replaced(&before, index, new);
            if let Some(default) = slot.default.filter(|it| **it != value) {
                case = self.replaced_by(case, constraint, vec![with(default.clone())], false)?;
            }
            if case.call == before && !slot.is_settled {
                let (calls, keeps_path) = match &value {
                    Value::Call(call) => {
                        let mut siblings = plainer_functions(api, grammar, call);
                        let output = |it: &Call| api.operation(it.operation).output;
                        siblings.retain(|it| output(it) == output(call));
                        (siblings.into_iter().map(Value::Call).map(with).collect(), false)
                    }
                    Value::Bytes(bytes) if bytes.len() > LONG_INPUT || is_mixed_filler(bytes) => {
                        (padded(bytes).map(Value::Bytes).map(with).collect(), false)
                    }
                    _ => {
                        let mut all = ordinary(&value, slot, replaced);
                        if compares && !slot.ends_script {
                            all.splice(..0, self.boundary(&case, constraint, index, &value)?);
                        }
                        let together =
                            all.iter().filter_map(|new| with_equals(api, &before, index, new));
                        (all.iter().cloned().map(with).chain(together).collect(), true)
                    }
                };
                case = self.replaced_by(case, constraint, calls, keeps_path)?;
                replaced += usize::from(keeps_path && case.call != before);
            }
            index += 1;
        }
        self.without_odd_floats(case, constraint)
    }

    /// A negative gain or an infinite time may be needed only with the other numbers as they are, so
    /// this draws them all anew. With one more call, a state may do what the odd number did.
    fn without_odd_floats(
        &mut self,
        mut case: Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let (api, mut rng) = (self.problem.api, fastrand::Rng::with_seed(0));
        let odd = |call: &Call| case::values(api, call).iter().filter(|it| is_odd(it.0)).count();
        while odd(&case.call) > 0 {
            let grammar = &self.problem.grammars[case.grammar];
            let longer = Sequence::of(api, grammar, &case.call).and_then(|mut it| {
                it.steps.push(it.steps.last()?.clone());
                it.into_call(api, grammar)
            });
            let mut redrawn = |old: &Call| {
                let mut call = old.clone();
                for (at, (value, _)) in case::values(api, old).into_iter().enumerate() {
                    if let Value::Float(kind, _) = value
                        && rng.u8(..4) > 0
                    {
                        let new = Value::Float(*kind, rng.choice(FLOATS).unwrap_or_default());
                        call = case::replaced(&call, at, new);
                    }
                }
                Case { call, ..case }
            };
            let calls = [&case.call].into_iter().chain(&longer);
            let mut others =
                Vec::from_iter(calls.flat_map(|it| [it; FLOAT_DRAWS]).map(&mut redrawn));
            others.retain(|it| odd(&it.call) < odd(&case.call));
            others.sort_by_cached_key(|it| odd(&it.call));
            let Some(found) = self.first_satisfying(constraint, &others)? else { break };
            case = others.swap_remove(found);
        }
        Ok(case)
    }

    /// The first of `calls` that does what `case` was kept for, and fails no sooner, or else `case`.
    /// With `keeps_path`, it must also do all else that `case` does, unless that ended in an error.
    fn replaced_by(
        &mut self,
        case: Case,
        constraint: &ShrinkConstraint<'_>,
        calls: Vec<Call>,
        keeps_path: bool,
    ) -> Result<Case> {
        let (probes, is_failure) =
            (self.problem.probes, |it: &TrialReport| it.ending == TrialEnding::ReturnedFailure);
        let Some(old) = calls.first().map(|_| self.hits(&case)).transpose()?.flatten() else {
            return Ok(case);
        };
        for call in calls {
            let other = Case { call, ..case };
            let Some(new) = self.hits(&other)? else { continue };
            let is_as_good = match (is_failure(&old), is_failure(&new)) {
                (false, true) => false,
                (true, false) => true,
                _ if constraint.event.function().is_some() => true,
                _ => !keeps_path || probes.events_in(&new).is_superset(&probes.events_in(&old)),
            };
            if is_as_good
                && new.probes_passed <= old.probes_passed + MAX_MORE_PROBES
                && self.first_satisfying(constraint, std::slice::from_ref(&other))?.is_some()
            {
                return Ok(other);
            }
        }
        Ok(case)
    }

    /// If `value` is a zero that the decision needs to be small, the largest whole number that will do.
    fn boundary(
        &mut self,
        case: &Case,
        constraint: &ShrinkConstraint<'_>,
        index: usize,
        value: &Value,
    ) -> Result<Option<Value>> {
        let (problem, largest) = (self.problem, case::LARGE_NUMBER as i128);
        let (mut low, mut high) = match *value {
            Value::Integer(kind, 0) => (0, kind.max().min(largest)),
            Value::Float(_, 0.0) => (0, largest),
            _ => return Ok(None),
        };
        let with = |number: i128| match *value {
            Value::Integer(kind, _) => Value::Integer(kind, number),
            Value::Float(kind, _) => Value::Float(kind, number as f64),
            _ => value.clone(),
        };
        // `None` if the decision is not reached.
        let mut causes_with = |number| -> Result<Option<bool>> {
            let call = case::replaced(&case.call, index, with(number));
            let report = self.hits(&Case { call, ..*case })?;
            let events = report.map(|it| problem.probes.events_in(&it)).unwrap_or_default();
            let reached = constraint.event.site().among(&events).next();
            Ok(reached.map(|_| events.contains(constraint.event)))
        };
        if constraint.event.vector().is_none() || causes_with(high)? == Some(true) {
            return Ok(None);
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if causes_with(middle)? == Some(true) { &mut low } else { &mut high }) = middle;
        }
        Ok((low > 0 && causes_with(high)? == Some(false)).then(|| with(low)))
    }

    pub(super) fn hits(&mut self, case: &Case) -> Result<Option<TrialReport>> {
        Ok(match self.sandbox.run_one(case.trial(self.problem.api, Detail::Hits))? {
            Some(TrialOutcome::Reported(report)) => Some(report),
            _ => None,
        })
    }
}

/// The slot of each value within `call`, in the order of [`case::values`].
fn collect_slots<'a>(
    api: &Api,
    (shorthands, conditions): (&'a Shorthands, &str),
    call: &Call,
    outer: Slot<'a>,
    all: &mut Vec<Slot<'a>>,
) {
    let operation = api.operation(call.operation);
    let defaults = shorthands.omissible(operation, conditions).unwrap_or_default();
    // A script's replies are values like any others, but its numbers of calls are not.
    let is_reply = operation.infers && call.arguments.len() == 1;
    let is_script = matches!(operation.kind, OperationKind::Script) && !is_reply;
    let ends_script = is_script && matches!(call.arguments[..], [Value::Integer(..)]);
    let is_exact = (is_script && !ends_script)
        || matches!(api.ty(operation.output), Ty::Array(..))
        || operation.template.mentions.iter().any(Ty::fails_on_purpose);
    // A step's arguments leave out its receiver.
    let skipped = operation.inputs.len().saturating_sub(call.arguments.len());
    for (position, value) in call.arguments.iter().enumerate() {
        let default = defaults.get(position).copied().flatten();
        let slot = Slot {
            is_file_name: is_file_name(api, operation, skipped + position)
                .unwrap_or(outer.is_file_name),
            default,
            is_settled: outer.is_settled || is_exact || default == Some(value),
            ends_script,
        };
        all.push(slot);
        if let Value::Call(inner) = value {
            collect_slots(api, (shorthands, conditions), inner, slot, all);
        }
    }
    for step in &call.steps {
        collect_slots(api, (shorthands, ""), step, Slot::default(), all);
    }
}

/// `None` if the operation has no name for that input.
fn is_file_name(api: &Api, operation: &Operation, position: usize) -> Option<bool> {
    let (name, owner) = match &operation.kind {
        OperationKind::Function(it) => (it.parameters.get(position)?.as_ref()?, &*it.path),
        OperationKind::Variant(it) => {
            (it.fields.get(position)?.name.as_ref()?, api.ty(operation.output).path())
        }
        _ => return None,
    };
    let is_of_file = name == "name" && owner.to_lowercase().contains("file");
    Some(is_of_file || name.contains("file") || name.contains("path"))
}

/// What a person might write in place of `value`, if that is as far as shrinking goes. `count` of
/// the case's values have been replaced before.
fn ordinary(value: &Value, slot: Slot<'_>, count: usize) -> Vec<Value> {
    let words = if slot.is_file_name { &FILE_NAMES[..] } else { &WORDS };
    let word = words[count % words.len()];
    match value {
        // A script that ends at once cuts off the call that would show the effect.
        Value::Integer(kind, 0) if slot.ends_script => vec![Value::Integer(*kind, 1)],
        Value::Integer(kind, 0) => {
            [INTEGERS[count % INTEGERS.len()], 1].map(|it| Value::Integer(*kind, it)).into()
        }
        Value::Float(kind, number) if *number == 0.0 || !number.is_finite() => {
            let all = FLOATS.iter().cycle().skip(count).take(FLOATS.len());
            all.map(|&it| Value::Float(*kind, it)).collect()
        }
        Value::Text(text) if ["", "a"].contains(&&**text) => vec![Value::Text(word.into())],
        Value::Bytes(bytes) if matches!(bytes[..], [] | [0 | b'a']) => {
            vec![Value::Bytes(word.into())]
        }
        _ => Vec::new(),
    }
}

fn is_odd(value: &Value) -> bool {
    matches!(value, Value::Float(_, number) if !(0.0..=case::LARGE_NUMBER as f64).contains(number))
}

fn is_mixed_filler(bytes: &[u8]) -> bool {
    bytes.iter().all(|it| FILLERS.contains(it)) && bytes.iter().any(|it| *it != bytes[0])
}

/// Copies of `bytes` that keep a start, and perhaps the last byte, and are plain padding between.
fn padded(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let ranges = (0..bytes.len().min(LONG_INPUT) / 2)
        .flat_map(|start| [start..bytes.len(), start..bytes.len() - 1]);
    ranges.map(|range| {
        let mut padded = bytes.to_vec();
        padded[range].fill(b'a');
        padded
    })
}

/// `call` with `new` for the value at `index` and for the later ones that equal it, if there are any.
fn with_equals(api: &Api, call: &Call, index: usize, new: &Value) -> Option<Call> {
    let values = case::values(api, call);
    let equals = Vec::from_iter((index..values.len()).filter(|&at| values[at] == values[index]));
    let replace = |call, &at| case::replaced(&call, at, new.clone());
    (equals.len() > 1).then(|| equals.iter().fold(call.clone(), replace))
}

/// Copies of `call` with a more usual function: `new` for `default`, or `read` for `read_until`.
fn plainer_functions(api: &Api, grammar: &Grammar, call: &Call) -> Vec<Call> {
    let old = api.operation(call.operation);
    let Some(name) = old.function().map(|it| it.name()) else { return Vec::new() };
    let is_made = grammar.producers[old.output].contains(&call.operation);
    let is_plainer = |id: &&OperationId| {
        let new = api.operation(**id);
        let is_usual = |other: &str| {
            (name, other) == ("default", "new")
                || name.strip_prefix(other).is_some_and(|rest| rest.starts_with('_'))
        };
        new.inputs == old.inputs && new.function().is_some_and(|it| is_usual(it.name()))
    };
    let others = if is_made { &grammar.producers[old.output] } else { &grammar.entries };
    others.iter().filter(is_plainer).map(|&operation| Call { operation, ..call.clone() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_harness::{Float, Integer};

    #[test]
    fn an_infinity_and_a_script_without_calls_are_not_ordinary() {
        let infinite = Value::Float(Float::F32, f64::INFINITY);
        assert_eq!(ordinary(&infinite, Slot::default(), 1)[0], Value::Float(Float::F32, 0.5));
        let ending = Slot { ends_script: true, ..Slot::default() };
        let calls = |number| Value::Integer(Integer::U8, number);
        assert_eq!(ordinary(&calls(0), ending, 0), [calls(1)]);
    }
}
