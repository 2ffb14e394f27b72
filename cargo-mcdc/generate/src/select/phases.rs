//! Lays a sequence out in *phases*: runs of equal steps that give equal results.
//!
//! A loop that passes through several states can assert none of them. One loop for each state shows
//! how long the code stays there.

use super::refining::{Refiner, ShrinkConstraint};
use crate::api::OperationKind;
use crate::harness::{Case, case};
use crate::search::{MIN_ROUNDS, Sequence, are_same, repeated};
use anyhow::Result;
use mcdc_harness::protocol::ObservedValue;
use mcdc_harness::{Call, Value};

/// A result that changes more often than this is a count, and not a state.
const MAX_PHASES: usize = 7;

impl Refiner<'_> {
    /// Joins equal steps into loops, and splits each loop where its result changes.
    pub(super) fn in_phases(
        &mut self,
        case: Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let Some(mut sequence) = self.sequence_of(&case).filter(|_| case::has_loop(&case.call))
        else {
            return Ok(case);
        };
        let is_same = |one: &Call, next: &Call| {
            one.steps.is_empty() && *one == Call { times: one.times, ..next.clone() }
        };
        for run in std::mem::take(&mut sequence.steps).chunk_by(is_same) {
            let step = Call { times: run.iter().map(|it| it.times).sum(), ..run[0].clone() };
            let phases = self.phases_of(&case, &sequence, &step)?;
            sequence.steps.extend(phases.unwrap_or_else(|| run.into()));
        }
        Ok(self.adopted(&case, sequence, constraint)?.unwrap_or(case))
    }

    /// The steps that do what the loop `step` does after `before`, unless they would be too many.
    fn phases_of(
        &mut self,
        case: &Case,
        before: &Sequence,
        step: &Call,
    ) -> Result<Option<Vec<Call>>> {
        if step.times == 1 || !step.steps.is_empty() {
            return Ok(None);
        }
        let (mut sequence, mut left) = (before.clone(), step.times);
        let rounds = |times| Call { times, ..step.clone() };
        for _ in 0..MAX_PHASES {
            let (mut steady, mut changing) = (0, left + 1);
            while changing - steady > 1 {
                let times = if changing > left { left } else { steady.midpoint(changing) };
                let is_steady = self.is_steady(case, &sequence, rounds(times))?;
                *(if is_steady { &mut steady } else { &mut changing }) = times;
            }
            sequence.steps.extend(match steady {
                0 => return Ok(None),
                MIN_ROUNDS.. => repeated(vec![rounds(1)], steady),
                _ => vec![rounds(1); steady as usize],
            });
            left -= steady;
            if left == 0 {
                return Ok(Some(sequence.steps.split_off(before.steps.len())));
            }
        }
        Ok(None)
    }

    /// Whether every round of `step` gives the same result after `before`.
    fn is_steady(&mut self, case: &Case, before: &Sequence, step: Call) -> Result<bool> {
        let Some(borrow) = case::as_call(&case.call.arguments[0]) else { return Ok(false) };
        let steps = before.steps.iter().cloned().chain([step]).collect();
        let receiver = Call { steps, ..before.start.clone() };
        let last = case::steps_within(&receiver) - 1;
        let call = Call::new(borrow.operation, vec![Value::Call(receiver)]);
        let report = self.report(&Case { call, ..*case })?;
        let result = report.as_ref().and_then(|it| it.results.get(last));
        Ok(result.is_some_and(|it| *it != ObservedValue::default()))
    }

    /// Lets each step's struct keep the fields of the step before, where no result depends on them.
    /// The reader then sees one thing change at a time.
    pub(super) fn with_gradual_changes(
        &mut self,
        mut case: Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let count = self.sequence_of(&case).map_or(0, |it| it.steps.len());
        let forward = (1..count).map(|at| (at - 1, at));
        for (from, to) in forward.chain((1..count).rev().map(|at| (at, at - 1))) {
            for number in 0.. {
                let Some(mut sequence) = self.sequence_of(&case) else { return Ok(case) };
                let Ok([source, target]) = sequence.steps.get_disjoint_mut([from, to]) else {
                    break;
                };
                if source.operation != target.operation {
                    break;
                }
                let is_changed = if from < to {
                    let mut pairs = self.fields(source).into_iter().zip(self.fields(target));
                    let Some((new, old)) = pairs.nth(number) else { break };
                    is_blank(old) && std::mem::replace(old, new.clone()) != *new
                } else if number == 0 && source.times > 1 {
                    // An earlier step changes only to become part of the loop that follows it.
                    std::mem::replace(&mut target.arguments, source.arguments.clone())
                        != source.arguments
                } else {
                    break;
                };
                if is_changed
                    && let Some(other) = self.adopted(&case, sequence, constraint)?
                    && let (Some(old), Some(new)) = (self.report(&case)?, self.report(&other)?)
                    && are_same(&old.results, &new.results)
                {
                    case = other;
                }
            }
        }
        Ok(case)
    }

    /// The fields of the structs that `step` is given or lent.
    fn fields<'c>(&self, step: &'c mut Call) -> Vec<&'c mut Value> {
        let of_argument = |argument: &'c mut Value| {
            let Value::Call(call) = argument else { return Vec::new() };
            match &self.problem.api.operation(call.operation).kind {
                OperationKind::Borrow { mutable: false } => self.fields(call),
                OperationKind::Variant(it) if it.is_named_struct() => {
                    call.arguments.iter_mut().collect()
                }
                _ => Vec::new(),
            }
        };
        step.arguments.iter_mut().flat_map(of_argument).collect()
    }

    fn sequence_of(&self, case: &Case) -> Option<Sequence> {
        Sequence::of(self.problem.api, &self.problem.grammars[case.grammar], &case.call)
    }

    /// `case` with the steps of `sequence`, if that satisfies `constraint`.
    fn adopted(
        &mut self,
        case: &Case,
        sequence: Sequence,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Option<Case>> {
        let call = sequence.into_call(self.problem.api, &self.problem.grammars[case.grammar]);
        let mut other = Vec::from_iter(call.map(|call| Case { call, ..*case }));
        Ok(self.first_satisfying(constraint, &other)?.and(other.pop()))
    }
}

/// Whether `value` is one that a test gives to a field which it is not about.
fn is_blank(value: &Value) -> bool {
    matches!(value, Value::Bool(false) | Value::Integer(_, 0) | Value::Float(_, 0.0))
}
