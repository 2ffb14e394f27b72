//! A *grammar*: the operations that a test in one module can use, and the cheapest way to make a
//! value of each type there.

use crate::api::{Api, LeafType, NodeId, Operation, OperationId, OperationKind};
use crate::harness::case;
use mcdc_harness::{Call, Value};
use mcdc_source::items::Visibility;

pub struct Grammar {
    /// The home module, which decides what the tests can name.
    pub home: usize,
    /// Whether the tests may use private items of the code under test.
    pub is_private: bool,
    /// The functions that a test may end with, sorted.
    pub entries: Vec<OperationId>,
    /// For each type, the operations that produce it, the cheapest first.
    pub producers: Vec<Vec<OperationId>>,
    pub steps: Vec<Vec<OperationId>>,
    pub queries: Vec<Vec<OperationId>>,
    /// For each type, how many calls its simplest value takes. `None` if no value can be made.
    costs: Vec<Option<u32>>,
}

/// What rules an operation out, besides its scope and its inputs.
pub struct GrammarFilter<'a> {
    pub exists: &'a dyn Fn(OperationId) -> bool,
    /// Whether a test may end with a function.
    pub is_entry: &'a dyn Fn(&Operation) -> bool,
}

impl Grammar {
    /// The grammar of the public API, then one for each test module that adds fakes to it, and then
    /// one for each home with its private items.
    pub fn all(api: &Api, limits: &GrammarFilter<'_>) -> Vec<Self> {
        let homes = 0..api.krate.homes.len();
        let needs_home = |home: usize| {
            api.operations.iter().any(|it| it.scope != Visibility::Public && api.home(it) == home)
        };
        let public = homes
            .clone()
            .filter(|&home| home == 0 || (api.krate.homes[home].is_test && needs_home(home)));
        let private = homes.filter(|&home| !api.krate.homes[home].is_test || needs_home(home));
        let all = public.map(|home| (home, false)).chain(private.map(|home| (home, true)));
        all.map(|(home, is_private)| Self::new(api, limits, home, is_private)).collect()
    }

    fn new(api: &Api, limits: &GrammarFilter<'_>, home: usize, is_private: bool) -> Self {
        let is_visible = |id: OperationId| {
            let operation = api.operation(id);
            (limits.exists)(id)
                && (is_private || !operation.is_private || operation.builds_input)
                && api.krate.admits(&operation.scope, home)
        };
        let visible =
            |ids: &[OperationId]| ids.iter().copied().filter(|&id| is_visible(id)).collect();
        let mut grammar = Self {
            home,
            is_private,
            entries: Vec::new(),
            producers: api.nodes.iter().map(|node| visible(&node.producers)).collect(),
            steps: api.nodes.iter().map(|node| visible(&node.steps)).collect(),
            queries: api.nodes.iter().map(|node| visible(&node.queries)).collect(),
            costs: api.nodes.iter().map(|node| node.leaf.map(|_| 0)).collect(),
        };
        while grammar.lower_costs(api) {}
        for node in 0..api.nodes.len() {
            let cost = |id: &OperationId| grammar.cost(api.operation(*id));
            let mut producers: Vec<_> =
                grammar.producers[node].iter().copied().filter(|id| cost(id).is_some()).collect();
            // The solver's values can be put into a literal, and not into a helper's result.
            let has_literal = producers.iter().any(|&id| {
                matches!(api.operation(id).kind, OperationKind::Variant(_) | OperationKind::List)
            });
            let is_helper = |id| api.operation(id).function().is_some_and(|it| it.is_test_code);
            let is_fake = api.krate.names.fake(api.ty(node)).is_some();
            producers.sort_by_key(|id| (has_literal && !is_fake && is_helper(*id), cost(id)));
            let steps =
                grammar.steps[node].iter().copied().filter(|id| cost(id).is_some()).collect();
            (grammar.producers[node], grammar.steps[node]) = (producers, steps);
        }
        let is_entry = |&(id, operation): &(OperationId, &Operation)| {
            operation.function().is_some_and(|function| !function.is_test_code)
                && (!is_private || api.krate.homes[home].is_test || api.home(operation) == home)
                && (is_private || !operation.is_private)
                && is_visible(id)
                && grammar.cost(operation).is_some()
                && (limits.is_entry)(operation)
        };
        grammar.entries = api.numbered().filter(is_entry).map(|(id, _)| id).collect();
        grammar
    }

    fn lower_costs(&mut self, api: &Api) -> bool {
        let mut lowered = false;
        for node in 0..self.costs.len() {
            let cheapest =
                self.producers[node].iter().filter_map(|&id| self.cost(api.operation(id))).min();
            if cheapest.is_some_and(|cheapest| self.costs[node].is_none_or(|cost| cheapest < cost))
            {
                (self.costs[node], lowered) = (cheapest, true);
            }
        }
        lowered
    }

    /// `None` if one of its inputs cannot be made.
    pub fn cost(&self, operation: &Operation) -> Option<u32> {
        // A constructor that can fail is a last resort, since it often rejects the simplest input.
        const UNWRAP_COST: u32 = 8;
        let own =
            if matches!(operation.kind, OperationKind::Unwrap { .. }) { UNWRAP_COST } else { 1 };
        let mut costs = operation.inputs.iter().map(|&input| self.costs[input]);
        let total = costs.try_fold(own, |total, cost| Some(total.saturating_add(cost?)));
        if matches!(operation.kind, OperationKind::List) { Some(own) } else { total }
    }

    pub fn can_make(&self, node: NodeId) -> bool {
        self.costs[node].is_some()
    }

    /// The operation that borrows a value of the node `owner` to give one of the node `reference`.
    pub fn borrow(&self, api: &Api, owner: NodeId, reference: NodeId) -> Option<OperationId> {
        self.producers[reference].iter().copied().find(|&id| {
            let producer = api.operation(id);
            producer.inputs == [owner] && matches!(producer.kind, OperationKind::Borrow { .. })
        })
    }

    /// Every operation that some test could use.
    pub fn operations(&self, api: &Api) -> Vec<OperationId> {
        let (mut found, mut waiting) = (Vec::new(), self.entries.clone());
        let mut visited = vec![false; api.nodes.len()];
        while let Some(id) = waiting.pop() {
            found.push(id);
            for &input in &api.operation(id).inputs {
                if !std::mem::replace(&mut visited[input], true) {
                    waiting.extend(self.producers[input].iter().chain(&self.steps[input]));
                    found.extend(self.queries[input].iter().chain(&api.nodes[input].default));
                }
            }
        }
        found
    }

    /// Some calls of `id`, with arguments taken from within `other` where it has their types.
    pub fn calls_with_values_of(&self, api: &Api, id: OperationId, other: &Call) -> Vec<Call> {
        const MAX_CALLS: usize = 64;
        let (values, mut calls) = (case::values(api, other), vec![Call::new(id, Vec::new())]);
        for &input in &api.operation(id).inputs {
            let known =
                values.iter().filter(|(_, node)| *node == input).map(|(value, _)| (*value).clone());
            let options: Vec<_> = known.chain(self.simplest(api, input)).collect();
            let extended = |call: &Call, value: &Value| {
                Call::new(id, [&call.arguments[..], std::slice::from_ref(value)].concat())
            };
            calls = calls
                .iter()
                .flat_map(|call| options.iter().map(|value| extended(call, value)))
                .take(MAX_CALLS)
                .collect();
        }
        calls
    }

    /// The result of `call` as an argument for another call, unwrapped if need be. With
    /// `is_failure`, it is the error that is taken.
    pub fn result_of(&self, api: &Api, call: &Call, is_failure: bool) -> Option<(NodeId, Value)> {
        let (id, result) = (call.operation, Value::Call(call.clone()));
        let output = api.operation(id).output;
        if self.producers[output].contains(&id) {
            return Some((output, result));
        }
        let content = api.node_of(api.ty(output).parts().get(usize::from(is_failure))?)?;
        let unwraps_it = |producer: &&OperationId| {
            let producer = api.operation(**producer);
            matches!(producer.kind, OperationKind::Unwrap { error } if error == is_failure)
                && self.producers[producer.inputs[0]].contains(&id)
        };
        let unwrap = self.producers[content].iter().find(unwraps_it)?;
        Some((content, Value::Call(Call::new(*unwrap, vec![result]))))
    }

    /// Calls of the functions whose only argument is the result of `call`, or the receiver after
    /// it. They may reveal an effect that `call` itself does not return.
    pub fn observers(&self, api: &Api, call: &Call) -> Vec<Call> {
        let mut subjects = Vec::from_iter(
            [false, true].into_iter().filter_map(|it| self.result_of(api, call, it)),
        );
        if let Some((receiver, node)) = case::receiver(api, &mut call.clone())
            && self.steps[node].contains(&call.operation)
        {
            receiver.steps.push(Call::new(call.operation, call.arguments[1..].to_vec()));
            subjects.push((node, Value::Call(receiver.clone())));
        }
        let consumers = self.entries.iter().filter(|&&id| api.operation(id).inputs.len() == 1);
        let mut calls = Vec::new();
        for consumer in consumers.filter_map(|&id| self.simplest_call(api, id)) {
            for (node, subject) in &subjects {
                let place =
                    case::values(api, &consumer).iter().take(2).position(|(_, own)| own == node);
                calls.extend(place.map(|place| case::replaced(&consumer, place, subject.clone())));
            }
        }
        calls
    }

    pub fn simplest(&self, api: &Api, node: NodeId) -> Option<Value> {
        Some(match api.nodes[node].leaf {
            Some(LeafType::Bool) => Value::Bool(false),
            Some(LeafType::Integer(kind)) => Value::Integer(kind, 0),
            Some(LeafType::Float(kind)) => Value::Float(kind, 0.0),
            Some(LeafType::Char) => Value::Char('a'),
            Some(LeafType::Text) => Value::Text(String::new()),
            Some(LeafType::Bytes) => Value::Bytes(Vec::new()),
            None => Value::Call(self.simplest_call(api, *self.producers[node].first()?)?),
        })
    }

    pub fn simplest_call(&self, api: &Api, id: OperationId) -> Option<Call> {
        let operation = api.operation(id);
        let inputs =
            if matches!(operation.kind, OperationKind::List) { &[] } else { &operation.inputs[..] };
        Some(Call::new(
            id,
            inputs.iter().map(|&input| self.simplest(api, input)).collect::<Option<_>>()?,
        ))
    }
}
