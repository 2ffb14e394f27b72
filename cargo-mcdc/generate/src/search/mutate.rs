//! Invents trees of calls, and changes them.

use super::case::{self, as_call};
use super::corpus::Pool;
use super::grammar::Grammar;
use super::leaves::{self, Leaves};
use crate::api::{Api, NodeId, OperationId, Role};
use mcdc_harness::{Call, Value};

/// Below this many calls, only the simplest values are made.
const DEPTH: u32 = 7;
/// The largest value that a modest case takes from a pool.
const MODEST_SIZE: usize = 64;

pub struct Mutator<'a> {
    pub api: &'a Api<'a>,
    pub grammar: &'a Grammar,
    /// Values that have proved useful, of the public API and of this grammar.
    pub pools: [&'a Pool; 2],
    /// The entries that come near what is aimed at.
    pub promising: &'a [OperationId],
    pub leaves: Leaves<'a>,
}

impl<'a> Mutator<'a> {
    pub fn invent(&mut self, id: OperationId) -> Option<Call> {
        self.call(id, 0, DEPTH)
    }

    /// A step leaves out its first argument.
    fn call(&mut self, id: OperationId, skipped: usize, depth: u32) -> Option<Call> {
        let operation = self.api.operation(id);
        let mut inputs = operation.inputs[skipped..].to_vec();
        if let Role::List = operation.role {
            let length =
                if self.grammar.can_make(inputs[0]) { self.leaves.rng.usize(..4) } else { 0 };
            inputs = inputs.repeat(length);
        }
        let arguments = inputs.into_iter().map(|input| self.value(input, depth.saturating_sub(1)));
        Some(Call::new(id, arguments.collect::<Option<_>>()?))
    }

    fn pooled(&mut self, node: NodeId) -> Option<&'a Value> {
        let first = usize::from(self.leaves.rng.bool());
        [first, 1 - first]
            .into_iter()
            .find_map(|index| self.leaves.pick(self.pools[index].of(node)))
            .filter(|value| !self.leaves.is_modest || case::value_size(value) <= MODEST_SIZE)
    }

    fn value(&mut self, node: NodeId, depth: u32) -> Option<Value> {
        let leaf = self.api.nodes[node].leaf;
        let reuse = match leaf {
            Some(_) => self.leaves.one_in(4),
            None if self.leaves.is_modest => self.leaves.one_in(3),
            None => !self.leaves.one_in(3),
        };
        if reuse && let Some(value) = self.pooled(node) {
            return Some(value.clone());
        }
        if let Some(leaf) = leaf {
            return Some(self.leaves.invent(leaf));
        }
        if depth == 0 {
            return self.grammar.simplest(self.api, node);
        }
        let maker = *self.leaves.pick(&self.grammar.makers[node])?;
        let mut call = self.call(maker, 0, depth)?;
        let is_stand_in = matches!(self.api.operation(maker).role, Role::StandIn);
        let odds = if is_stand_in || self.leaves.is_modest { 2 } else { 3 };
        while !self.grammar.steps[node].is_empty() && self.leaves.one_in(odds) {
            call.steps.push(self.step(node, depth / 2)?);
        }
        Some(Value::Call(call))
    }

    fn step(&mut self, node: NodeId, depth: u32) -> Option<Call> {
        let [one, other] = [(); 2].map(|()| self.leaves.pick(&self.grammar.steps[node]).copied());
        // The public ones have had their turn.
        let step = one.filter(|&id| self.api.operation(id).is_private).or(other)?;
        self.call(step, 1, depth)
    }

    pub fn mutate(&mut self, call: &mut Call) {
        loop {
            match self.leaves.rng.u8(..12) {
                0 => self.advance(call),
                1 | 2 => self.retarget(call),
                3 => self.repeat_a_value(call).or_else(|| self.change_somewhere(call)),
                _ => self.change_somewhere(call),
            };
            if !self.leaves.one_in(3) {
                return;
            }
        }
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

    /// Makes the last call a step, and goes on from the state that it leaves.
    fn advance(&mut self, call: &mut Call) -> Option<()> {
        let step = Call::new(call.operation, call.arguments.get(1..)?.to_vec());
        let (receiver, node) = case::receiver(self.api, call)?;
        if !self.grammar.steps[node].contains(&step.operation) {
            return self.change_somewhere(call);
        }
        receiver.steps.push(step);
        if self.leaves.rng.bool() { self.retarget(call) } else { Some(()) }
    }

    /// Hands one of the values to another function.
    fn retarget(&mut self, call: &mut Call) -> Option<()> {
        let values = case::values(self.api, call);
        let is_owner = |(value, _): &&(&Value, NodeId)| !self.is_borrow(value);
        let owners: Vec<_> = values.iter().filter(is_owner).collect();
        let &&(value, node) =
            if self.leaves.rng.bool() { owners.first()? } else { self.leaves.pick(&owners)? };
        let takes =
            |input: &NodeId| *input == node || self.api.ty(*input).referent() == self.api.ty(node);
        let is_taker = |id: &&OperationId| self.api.operation(**id).inputs.iter().any(takes);
        let is_entry = |id: &&OperationId| self.grammar.entries.binary_search(id).is_ok();
        let mut takers: Vec<_> = self.promising.iter().filter(is_entry).filter(is_taker).collect();
        if takers.is_empty() || self.leaves.one_in(3) {
            takers = self.grammar.entries.iter().filter(is_taker).collect();
        }
        let taker = **self.leaves.pick(&takers)?;
        // A sibling may need all that this call did.
        if self.api.operation(taker).inputs.len() > 1 && self.leaves.rng.bool() {
            *call = self.with_values_of(taker, call)?;
            return Some(());
        }
        let fresh = self.invent(taker)?;
        let index = case::values(self.api, &fresh).iter().position(|(_, other)| *other == node)?;
        *call = case::replaced(&fresh, index, value.clone());
        Some(())
    }

    /// A call of `id` with the arguments of `other`, or what those borrow, where their types agree.
    pub fn with_values_of(&mut self, id: OperationId, other: &Call) -> Option<Call> {
        let (mut call, mut known) = (self.invent(id)?, case::values(self.api, other));
        for position in 0..call.arguments.len() {
            let (mut place, mut node) =
                (&mut call.arguments[position], self.api.operation(id).inputs[position]);
            if self.is_borrow(place)
                && let Value::Call(borrow) = place
            {
                (node, place) =
                    (self.api.operation(borrow.operation).inputs[0], borrow.arguments.first_mut()?);
            }
            // Of several, the last call's own arguments come last.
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

    fn is_borrow(&self, value: &Value) -> bool {
        as_call(value).is_some_and(|call| {
            matches!(self.api.operation(call.operation).role, Role::Borrow { .. })
        })
    }

    fn change_somewhere(&mut self, call: &mut Call) -> Option<()> {
        let values = case::values(self.api, call);
        let weight = |(value, _): &(&Value, NodeId)| match value {
            Value::Text(_) | Value::Bytes(_) => 24,
            Value::Call(_) if self.is_borrow(value) => 1,
            Value::Call(_) => 4,
            _ => 8,
        };
        let weights: Vec<u32> = values.iter().map(weight).collect();
        let index = weighted(&mut self.leaves.rng, &weights)?;
        let node = values[index].1;
        // Equal operands are a case of their own, and chance alone would not make them.
        let twin = self.leaves.one_in(10).then(|| {
            let twins =
                values.iter().enumerate().filter(|(at, (_, other))| *at != index && *other == node);
            self.leaves.pick(&twins.collect::<Vec<_>>()).map(|(_, (value, _))| (*value).clone())
        });
        let value = case::value_mut(call, index)?;
        match (twin.flatten(), &mut *value) {
            (Some(twin), _) => *value = twin,
            (_, Value::Call(inner)) => self.change_call(inner, node)?,
            (_, Value::Text(text)) if self.leaves.one_in(8) => {
                let Value::Text(other) = self.pooled(node)? else { return None };
                let mut bytes = std::mem::take(text).into_bytes();
                self.leaves.cross(&mut bytes, other.as_bytes());
                *text = leaves::text(bytes);
            }
            _ => self.leaves.change(value),
        }
        Some(())
    }

    fn change_call(&mut self, call: &mut Call, node: NodeId) -> Option<()> {
        let operation = self.api.operation(call.operation);
        if matches!(operation.role, Role::List) && !self.leaves.one_in(8) {
            let item = self.value(operation.inputs[0], DEPTH / 2)?;
            self.edit_list(&mut call.arguments, item);
        } else if !self.grammar.steps[node].is_empty() && !self.leaves.one_in(3) {
            let step = self.step(node, DEPTH / 2)?;
            self.edit_list(&mut call.steps, step);
        } else {
            let Value::Call(mut fresh) = self.value(node, DEPTH - 2)? else { return None };
            // The old value lives on inside the new, as a builder does in its next call.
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
        match (rng.choice(0..items.len()), rng.u8(..8)) {
            (Some(at), 0) => drop(items.remove(at)),
            (Some(at), 1 | 2) => {
                drop(items.splice(at..at, vec![items[at].clone(); rng.usize(1..=4)]))
            }
            (Some(at), 3) => items.insert(at, fresh),
            (Some(at), 4) => items[at] = fresh,
            _ => items.push(fresh),
        }
    }
}

/// An index into `weights`, with a chance in proportion to its weight.
pub fn weighted(rng: &mut fastrand::Rng, weights: &[u32]) -> Option<usize> {
    let mut left = rng.choice(0..weights.iter().sum::<u32>())?;
    weights.iter().position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
}
