//! Finds the shorthands with which tests may write values, by running each in the harness.

use crate::api::{Api, LeafType, NodeId, OperationId, OperationKind};
use crate::audit::Auditor;
use crate::emit::{Shorthands, wrapped_number};
use crate::harness::{Sandbox, TrialOutcome, case};
use crate::search::SearchProblem;
use crate::types::Ty;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, ObservedValue};
use mcdc_harness::{Call, Integer, Value};
use mcdc_source::items::Visibility;

pub fn find(
    problem: &SearchProblem<'_>,
    sandbox: &mut Sandbox<'_>,
    auditor: &Auditor,
) -> Result<Shorthands> {
    let (api, mut found) = (problem.api, Shorthands::default());
    let mut result_of = |call: Call| -> Result<Option<ObservedValue>> {
        let trial = case::trial(api, call, Detail::Results);
        let Some(TrialOutcome::Reported(report)) = sandbox.run_one(trial.clone())? else {
            return Ok(None);
        };
        let is_harmless = report.ending.finished()
            && auditor.run(problem, &trial)?.is_ok_and(|it| !it.needs_own_process);
        Ok(report.results.into_iter().next().filter(|_| is_harmless))
    };
    for (node, type_node) in api.nodes.iter().enumerate() {
        if let Some(id) = type_node.default
            && let Some(default) = result_of(Call::new(id, Vec::new()))?
            && let Some(literal) = producer_of(api, node, &default)
        {
            found.defaults.insert(node, parts(api, literal, &default).collect());
        }
        if let Some((id, kind)) = wrapper(api, node) {
            let mut wraps = true;
            for number in [kind.min(), kind.max()] {
                let seen = result_of(Call::new(id, vec![Value::Integer(kind, number)]))?;
                wraps &=
                    seen.and_then(|it| wrapped_number(&type_node.ty, &it.debug?)) == Some(number);
            }
            found.newtypes.extend(wraps.then(|| (type_node.ty.clone(), id)));
        }
    }
    Ok(found)
}

/// If the type of `node` has one number as its only field, the public function that makes it from
/// such a number.
fn wrapper(api: &Api, node: NodeId) -> Option<(OperationId, Integer)> {
    let definition = api.debug_info.definition(api.ty(node)).filter(|it| !it.is_open())?;
    let [field] = &Vec::from_iter(definition.fields())[..] else { return None };
    let LeafType::Integer(kind) = LeafType::of(&field.ty)? else { return None };
    let is_wrapper = |id: &&OperationId| {
        let operation = api.operation(**id);
        operation.function().is_some_and(|it| !it.deprecated)
            && (operation.scope == Visibility::Public && !operation.is_private && !operation.infers)
            && matches!(operation.inputs[..], [input] if *api.ty(input) == field.ty)
    };
    Some((*api.nodes[node].producers.iter().find(is_wrapper)?, kind))
}

/// The value that a test would write for what was `seen`, if it needs none of the crate's functions.
fn written(api: &Api, node: NodeId, seen: &ObservedValue) -> Option<Value> {
    if api.nodes[node].leaf.is_some() {
        return seen.plain.clone();
    }
    let id = producer_of(api, node, seen)?;
    Some(Value::Call(Call::new(id, parts(api, id, seen).collect::<Option<_>>()?)))
}

/// The arguments with which the operation `id` gives what was `seen`.
fn parts(api: &Api, id: OperationId, seen: &ObservedValue) -> impl Iterator<Item = Option<Value>> {
    let operation = api.operation(id);
    let parts = match operation.kind {
        // The harness reads text and bytes through their borrow.
        OperationKind::Borrow { .. } => std::slice::from_ref(seen),
        _ => &seen.parts,
    };
    operation.inputs.iter().cycle().zip(parts).map(|(&node, seen)| written(api, node, seen))
}

fn producer_of(api: &Api, node: NodeId, seen: &ObservedValue) -> Option<OperationId> {
    let (ty, mut producers) = (api.ty(node), api.nodes[node].producers.iter().copied());
    let name = || Some(api.debug_info.definition(ty)?.0.get(seen.variant? as usize)?.name.clone());
    producers.find(|&id| match &api.operation(id).kind {
        OperationKind::Variant(variant) => name().is_some_and(|name| name == variant.name),
        OperationKind::Borrow { mutable: false } => seen.plain.is_some(),
        OperationKind::List => seen.variant.is_some(),
        OperationKind::Build => {
            let is_whole = api.operation(id).inputs.len() == seen.parts.len();
            matches!(ty, Ty::Array(..)) && is_whole && seen.variant.is_some()
        }
        _ => false,
    })
}
