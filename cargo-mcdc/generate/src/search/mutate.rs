//! Generates and mutates trees of calls. The values at their leaves are left to `leaves`.

use super::SearchProblem;
use super::tuning::{self, CallMutation, ListEdit, NextStep};
use crate::harness::case;

use super::corpus::{Corpus, ValuePool};
use super::grammar::Grammar;
use super::leaves::LeafMutator;
use super::sequence::{Sequence, repeated};
use crate::api::{Api, NodeId, OperationId, OperationKind};
use mcdc_harness::{Call, Value};

/// Deeper in the tree than this, only the simplest values are made.
const DEPTH: u32 = 7;
/// The size of the largest value that a direct call takes from a pool.
const SMALL_VALUE_SIZE: usize = 64;

pub struct Mutator<'a> {
    api: &'a Api<'a>,
    grammar: &'a Grammar,
    /// Values that have proved useful, of the public API and of this grammar.
    pools: [&'a ValuePool; 2],
    /// The functions that are likely to reach the target.
    promising: &'a [OperationId],
    leaves: LeafMutator<'a>,
    /// Whether a loop has been the way to new coverage.
    needs_loops: bool,
    /// Set while a step is made, whose texts and bytes are mostly the pools' messages.
    wants_message: bool,
}

impl<'a> Mutator<'a> {
    pub fn new(
        problem: &SearchProblem<'a>,
        corpus: &'a Corpus,
        grammar: usize,
        promising: &'a [OperationId],
        leaves: LeafMutator<'a>,
    ) -> Self {
        let pools = [&corpus.pools[0], &corpus.pools[grammar]];
        let (api, grammar) = (problem.api, &problem.grammars[grammar]);
        Self {
            api,
            grammar,
            pools,
            promising,
            leaves,
            needs_loops: corpus.needs_loops,
            wants_message: false,
        }
    }

    pub fn generate(&mut self, id: OperationId) -> Option<Call> {
        self.call(id, 0, DEPTH)
    }

    /// Generates a call without its first `skipped` arguments. A step has no receiver of its own.
    fn call(&mut self, id: OperationId, skipped: usize, depth: u32) -> Option<Call> {
        let operation = self.api.operation(id);
        let mut inputs = operation.inputs[skipped..].to_vec();
        if let OperationKind::List = operation.kind {
            let length = if self.grammar.can_make(inputs[0]) {
                self.leaves.rng.usize(tuning::LIST_LENGTH)
            } else {
                0
            };
            inputs = inputs.repeat(length);
        }
        let arguments = inputs.into_iter().map(|input| self.value(input, depth.saturating_sub(1)));
        Some(Call::new(id, arguments.collect::<Option<_>>()?))
    }

    fn in_either_pool<T>(&mut self, items: impl Fn(&'a ValuePool) -> &'a [T]) -> Option<&'a T> {
        let first = usize::from(self.leaves.rng.bool());
        [first, 1 - first].into_iter().find_map(|index| self.leaves.pick(items(self.pools[index])))
    }

    fn pooled(&mut self, node: NodeId) -> Option<&'a Value> {
        self.in_either_pool(|pool| pool.of(node)).filter(|value| {
            !self.leaves.prefers_small || case::value_size(value) <= SMALL_VALUE_SIZE
        })
    }

    fn value(&mut self, node: NodeId, depth: u32) -> Option<Value> {
        let leaf = self.api.nodes[node].leaf;
        if self.wants_message
            && leaf.is_some()
            && !self.leaves.chance(tuning::NEW_MESSAGE)
            && let Some(message) = self.in_either_pool(|pool| pool.messages(node))
        {
            return Some(message.clone());
        }
        let reuse = match leaf {
            Some(_) => self.leaves.chance(tuning::REUSE_LEAF),
            None if self.leaves.prefers_small => self.leaves.chance(tuning::REUSE_IN_SMALL_CASE),
            None => !self.leaves.chance(tuning::BUILD_INSTEAD_OF_REUSE),
        };
        if reuse && let Some(value) = self.pooled(node) {
            return Some(value.clone());
        }
        let has_helper = depth > 0 && !self.grammar.producers[node].is_empty();
        if let Some(leaf) =
            leaf.filter(|_| !(has_helper && self.leaves.chance(tuning::CALL_HELPER)))
        {
            return Some(self.leaves.generate(leaf));
        }
        if depth == 0 {
            return self.grammar.simplest(self.api, node);
        }
        let producer = *self.leaves.pick(&self.grammar.producers[node])?;
        let mut call = self.call(producer, 0, depth)?;
        let is_stand_in = matches!(self.api.operation(producer).kind, OperationKind::StandIn);
        let is_cheap = is_stand_in || self.leaves.prefers_small;
        let odds = if is_cheap { tuning::ANOTHER_CHEAP_STEP } else { tuning::ANOTHER_STEP };
        while !self.grammar.steps[node].is_empty() && self.leaves.chance(odds) {
            call.steps.push(self.step(node, depth / 2)?);
        }
        Some(Value::Call(call))
    }

    fn step(&mut self, node: NodeId, depth: u32) -> Option<Call> {
        let [one, other] = [(); 2].map(|()| self.leaves.pick(&self.grammar.steps[node]).copied());
        // Private steps are favoured, since the public ones were searched first.
        let step = one.filter(|&id| self.api.operation(id).is_private).or(other)?;
        self.call(step, 1, depth)
    }

    pub fn mutate(&mut self, call: &mut Call) {
        if self.leaves.chance(tuning::EXTEND_SEQUENCE)
            && let Some(longer) = self.extended(call)
        {
            *call = longer;
            return;
        }
        loop {
            match CallMutation::draw(&mut self.leaves.rng) {
                CallMutation::AddStep => self.add_step(call),
                CallMutation::CallAnother => self.call_another(call),
                CallMutation::RepeatValue => {
                    self.repeat_a_value(call).or_else(|| self.change_somewhere(call))
                }
                CallMutation::ChangeValue => self.change_somewhere(call),
            };
            if !self.leaves.chance(tuning::ANOTHER_MUTATION) {
                return;
            }
        }
    }

    fn extended(&mut self, call: &Call) -> Option<Call> {
        let mut sequence = Sequence::of(self.api, self.grammar, call)?;
        self.extend(&mut sequence)?;
        sequence.into_call(self.api, self.grammar)
    }

    /// Goes on from the state that `sequence` leaves, with more steps or with a loop.
    pub fn extend(&mut self, sequence: &mut Sequence) -> Option<()> {
        let longest = sequence.steps.iter().map(|it| it.times).max().unwrap_or(0);
        let odds = if self.needs_loops { tuning::ANOTHER_LOOP } else { tuning::FIRST_LOOP };
        loop {
            let mut run = self.next_steps(sequence)?;
            if self.leaves.chance(odds) {
                run.iter_mut().for_each(|step| (step.times, step.steps) = (1, Vec::new()));
                run = repeated(run, tuning::rounds(&mut self.leaves.rng, longest));
            }
            sequence.steps.extend(run);
            if !self.leaves.chance(tuning::ANOTHER_RUN) {
                return Some(());
            }
        }
    }

    /// A step is often of use only after another, such as one that empties a buffer, so the steps
    /// that led to new coverage are taken together.
    fn next_steps(&mut self, sequence: &Sequence) -> Option<Vec<Call>> {
        let known = match NextStep::draw(&mut self.leaves.rng) {
            NextStep::KnownRun => {
                let last = *self.leaves.pick(&self.grammar.steps[sequence.node])?;
                self.in_either_pool(|pool| pool.runs_ending_in(last)).map(Vec::as_slice)
            }
            NextStep::Earlier => {
                let all = &sequence.steps;
                self.leaves.rng.choice(0..all.len()).map(|last| &all[..=last])
            }
            NextStep::Fresh => None,
        };
        let Some(known) = known else {
            self.wants_message = true;
            let step = self.step(sequence.node, DEPTH - 1);
            self.wants_message = false;
            return Some(vec![step?]);
        };
        let length = self.leaves.rng.usize(1..=tuning::MAX_RUN);
        let mut run = known[known.len().saturating_sub(length)..].to_vec();
        if self.leaves.chance(tuning::MUTATE_NEW_STEP) {
            self.change_last_step(&mut run);
        }
        Some(run)
    }

    pub fn change_last_step(&mut self, steps: &mut [Call]) -> Option<()> {
        let step = steps.iter_mut().rfind(|it| !it.arguments.is_empty())?;
        let position = self.leaves.rng.choice(0..step.arguments.len())?;
        let node = self.api.operation(step.operation).inputs[position + 1];
        match &mut step.arguments[position] {
            Value::Call(inner) if inner.arguments.is_empty() => self.change_call(inner, node)?,
            Value::Call(inner) => self.change_somewhere(inner)?,
            leaf => self.leaves.change(leaf),
        }
        Some(())
    }

    /// Makes two values of one type the same, which chance would seldom do.
    fn repeat_a_value(&mut self, call: &mut Call) -> Option<()> {
        let values = case::values(self.api, call);
        let &(value, node) = self.leaves.pick(&values)?;
        let others = Vec::from_iter(
            (0..values.len()).filter(|&at| values[at].1 == node && values[at].0 != value),
        );
        *call = case::replaced(call, *self.leaves.pick(&others)?, value.clone());
        Some(())
    }

    /// Turns the last call into a step on its receiver, and goes on from the state that it leaves.
    fn add_step(&mut self, call: &mut Call) -> Option<()> {
        let step = Call::new(call.operation, call.arguments.get(1..)?.to_vec());
        let (receiver, node) = case::receiver(self.api, call)?;
        if !self.grammar.steps[node].contains(&step.operation) {
            return self.change_somewhere(call);
        }
        receiver.steps.push(step);
        if self.leaves.rng.bool() { self.call_another(call) } else { Some(()) }
    }

    /// Hands one of the values to another function.
    fn call_another(&mut self, call: &mut Call) -> Option<()> {
        let values = case::values(self.api, call);
        let is_owner = |(value, _): &&(&Value, NodeId)| !case::is_borrow(self.api, value);
        let owners: Vec<_> = values.iter().filter(is_owner).collect();
        let &&(value, node) =
            if self.leaves.rng.bool() { owners.first()? } else { self.leaves.pick(&owners)? };
        let takes =
            |input: &NodeId| *input == node || self.api.ty(*input).referent() == self.api.ty(node);
        let is_consumer = |id: &&OperationId| self.api.operation(**id).inputs.iter().any(takes);
        let is_entry = |id: &&OperationId| self.grammar.entries.binary_search(id).is_ok();
        let mut consumers: Vec<_> =
            self.promising.iter().filter(is_entry).filter(is_consumer).collect();
        if consumers.is_empty() || self.leaves.chance(tuning::CALL_ANY_CONSUMER) {
            consumers = self.grammar.entries.iter().filter(is_consumer).collect();
        }
        let consumer = **self.leaves.pick(&consumers)?;
        // A related function may need all of this call's arguments, and not just one.
        if self.api.operation(consumer).inputs.len() > 1 && self.leaves.rng.bool() {
            *call = self.with_values_of(consumer, call)?;
            return Some(());
        }
        let fresh = self.generate(consumer)?;
        let index = case::values(self.api, &fresh).iter().position(|(_, other)| *other == node)?;
        *call = case::replaced(&fresh, index, value.clone());
        Some(())
    }

    /// A call of `id` with the arguments of `other`, or what those borrow, where their types agree.
    pub fn with_values_of(&mut self, id: OperationId, other: &Call) -> Option<Call> {
        let (mut call, mut known) = (self.generate(id)?, case::values(self.api, other));
        for position in 0..call.arguments.len() {
            let (mut place, mut node) =
                (&mut call.arguments[position], self.api.operation(id).inputs[position]);
            if case::is_borrow(self.api, place)
                && let Value::Call(borrow) = place
            {
                (node, place) =
                    (self.api.operation(borrow.operation).inputs[0], borrow.arguments.first_mut()?);
            }
            // Among values of one type, the last call's own arguments come last.
            if let Some(at) = known
                .iter()
                .rposition(|(_, own)| *own == node)
                .filter(|_| position > 0)
                .or(known.iter().position(|(_, own)| *own == node))
            {
                *place = known.remove(at).0.clone();
            }
        }
        Some(call)
    }

    fn change_somewhere(&mut self, call: &mut Call) -> Option<()> {
        let values = case::values(self.api, call);
        let weight = |(value, _): &(&Value, NodeId)| match value {
            Value::Text(_) | Value::Bytes(_) => tuning::TEXT_WEIGHT,
            Value::Call(_) if case::is_borrow(self.api, value) => tuning::BORROW_WEIGHT,
            Value::Call(_) => tuning::CALL_WEIGHT,
            _ => tuning::SCALAR_WEIGHT,
        };
        let weights: Vec<u32> = values.iter().map(weight).collect();
        let index = tuning::weighted_index(&mut self.leaves.rng, &weights)?;
        let node = values[index].1;
        // Equal operands are a case of their own, and chance alone would not make them.
        let copy = self.leaves.chance(tuning::COPY_VALUE_OF_SAME_TYPE).then(|| {
            let others =
                values.iter().enumerate().filter(|(at, (_, other))| *at != index && *other == node);
            self.leaves.pick(&others.collect::<Vec<_>>()).map(|(_, (value, _))| (*value).clone())
        });
        let value = case::value_mut(call, index)?;
        match (copy.flatten(), &mut *value) {
            (Some(copy), _) => *value = copy,
            (_, Value::Call(inner)) => self.change_call(inner, node)?,
            _ => self.leaves.change(value),
        }
        Some(())
    }

    fn change_call(&mut self, call: &mut Call, node: NodeId) -> Option<()> {
        let operation = self.api.operation(call.operation);
        if matches!(operation.kind, OperationKind::List)
            && !self.leaves.chance(tuning::REBUILD_LIST)
        {
            let item = self.value(operation.inputs[0], DEPTH / 2)?;
            self.edit_list(&mut call.arguments, item);
        } else if !self.grammar.steps[node].is_empty()
            && !self.leaves.chance(tuning::REBUILD_INSTEAD_OF_STEP)
        {
            let step = self.step(node, DEPTH / 2)?;
            self.edit_list(&mut call.steps, step);
        } else {
            let Value::Call(mut fresh) = self.value(node, DEPTH - 2)? else { return None };
            // The old value may become an argument of the new one, as in a builder's chain.
            if let Some(index) =
                case::values(self.api, &fresh).iter().position(|(_, other)| *other == node)
                && self.leaves.rng.bool()
            {
                fresh = case::replaced(&fresh, index, Value::Call(call.clone()));
            }
            *call = fresh;
        }
        Some(())
    }

    fn edit_list<T: Clone>(&mut self, items: &mut Vec<T>, fresh: T) {
        let rng = &mut self.leaves.rng;
        match (rng.choice(0..items.len()), ListEdit::draw(rng)) {
            (Some(at), ListEdit::Remove) => drop(items.remove(at)),
            (Some(at), ListEdit::Repeat) => {
                drop(items.splice(at..at, vec![items[at].clone(); rng.usize(tuning::ITEM_REPEATS)]))
            }
            (Some(at), ListEdit::Insert) => items.insert(at, fresh),
            (Some(at), ListEdit::Replace) => items[at] = fresh,
            (None, _) | (_, ListEdit::Append) => items.push(fresh),
        }
    }
}
