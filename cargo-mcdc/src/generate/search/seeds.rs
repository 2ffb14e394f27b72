//! The cases that a search begins with: the simplest, the tests' own text, and the solver's values.

use super::case::{self, Case};
use super::grammar::Grammar;
use super::{Problem, Technique, leaves};
use crate::generate::api::{Api, Leaf, NodeId, OperationId, Role};
use crate::generate::goals::Site;
use crate::solve::Input;
use mcdc_harness::{Call, Value};
use quote::ToTokens;

/// How many of the tests' strings each function is given.
const MAX_TEXTS: usize = 1000;

pub fn seeds(problem: &Problem<'_>, grammar: usize) -> Vec<Case> {
    let (api, rules) = (problem.api, &problem.grammars[grammar]);
    let mut calls = Vec::new();
    for simplest in rules.entries.iter().filter_map(|&id| rules.simplest_call(api, id)) {
        let is_text =
            |(value, _): &(&Value, NodeId)| matches!(value, Value::Text(_) | Value::Bytes(_));
        let values = case::values(api, &simplest);
        // A function that takes text deeper down gets it from the pool.
        if let Some(index) = values.iter().take(2).position(is_text) {
            let texts = &problem.dictionaries.everything.texts;
            for text in texts.iter().step_by(texts.len().div_ceil(MAX_TEXTS).max(1)).cloned() {
                let is_bytes = matches!(values[index].0, Value::Bytes(_));
                let value =
                    if is_bytes { Value::Bytes(text) } else { Value::Text(leaves::text(text)) };
                calls.push(case::replaced(&simplest, index, value));
            }
        }
        calls.push(simplest);
    }
    for (index, decision) in problem.coverage.decisions.iter().enumerate() {
        for missing in decision.advice.missing.iter().filter(|_| problem.uses(Technique::Solver)) {
            let entries = problem
                .functions_around(Site::Decision(index))
                .filter(|id| rules.entries.contains(id));
            calls.extend(entries.filter_map(|id| solved(api, rules, id, &missing.inputs)));
        }
    }
    calls.sort_by_key(case::size);
    calls.into_iter().map(|call| Case { call, grammar }).collect()
}

/// A call with those of the solver's values that are arguments or their public fields.
fn solved(api: &Api, grammar: &Grammar, id: OperationId, inputs: &[Input]) -> Option<Call> {
    let (operation, mut call) = (api.operation(id), grammar.simplest_call(api, id)?);
    for Input { name, literal, .. } in inputs {
        let Some(value) = literal else { continue };
        let path: Vec<_> = name.trim_start_matches('*').split('.').collect();
        let position =
            operation.function()?.parameters.iter().position(|it| it.as_deref() == Some(path[0]));
        if let (Some(position), Ok(expression)) = (position, syn::parse_str(value))
            && let Some(argument) = call.arguments.get_mut(position)
        {
            assign(api, grammar, (argument, operation.inputs[position]), &path[1..], &expression);
        }
    }
    Some(call)
}

fn assign(
    api: &Api,
    grammar: &Grammar,
    (value, node): (&mut Value, NodeId),
    path: &[&str],
    expression: &syn::Expr,
) -> Option<()> {
    let Value::Call(call) = value else {
        *value = leaf(api.nodes[node].leaf.filter(|_| path.is_empty())?, expression)?;
        return Some(());
    };
    let operation = api.operation(call.operation);
    let (position, rest) = match (&operation.role, path.split_first()) {
        (Role::Borrow { .. }, _) => (0, path),
        (Role::Variant(variant), Some((field, rest))) => {
            let named = variant.fields.iter().position(|it| it.name.as_deref() == Some(field));
            (named.or(field.parse().ok())?, rest)
        }
        (Role::Variant(_), None) => {
            let (name, arguments) = match expression {
                syn::Expr::Call(call) => (call.func.to_token_stream(), call.args.iter().collect()),
                other => (other.to_token_stream(), Vec::new()),
            };
            let name = name.into_iter().last().map(|last| last.to_string());
            let is_named = |id: &&OperationId| matches!(&api.operation(**id).role, Role::Variant(it) if it.name == name);
            *call = grammar.simplest_call(api, *grammar.makers[node].iter().find(is_named)?)?;
            let fields =
                call.arguments.iter_mut().zip(api.operation(call.operation).inputs.iter().copied());
            return fields
                .zip(arguments)
                .try_for_each(|(field, value)| assign(api, grammar, field, &[], value));
        }
        _ => return None,
    };
    assign(
        api,
        grammar,
        (call.arguments.get_mut(position)?, operation.inputs[position]),
        rest,
        expression,
    )
}

fn leaf(leaf: Leaf, expression: &syn::Expr) -> Option<Value> {
    let text = expression.to_token_stream().to_string();
    let negated = text.strip_prefix("- ");
    let sign = if negated.is_some() { -1 } else { 1 };
    Some(match (leaf, syn::parse_str(negated.unwrap_or(&text))) {
        (Leaf::Bool, Ok(syn::Lit::Bool(value))) => Value::Bool(value.value),
        (Leaf::Char, Ok(syn::Lit::Char(value))) => Value::Char(value.value()),
        (Leaf::Text, Ok(syn::Lit::Str(value))) => Value::Text(value.value()),
        (Leaf::Integer(kind), Ok(syn::Lit::Byte(value))) => {
            Value::Integer(kind, value.value().into())
        }
        (Leaf::Integer(kind), Ok(syn::Lit::Int(value))) => {
            Value::Integer(kind, kind.wrap(value.base10_parse::<i128>().ok()? * sign))
        }
        (Leaf::Integer(kind), _) if text.ends_with(":: MAX") => Value::Integer(kind, kind.max()),
        (Leaf::Integer(kind), _) if text.ends_with(":: MIN") => Value::Integer(kind, kind.min()),
        (Leaf::Float(kind), Ok(syn::Lit::Float(value))) => {
            leaves::float(kind, value.base10_parse::<f64>().ok()? * sign as f64)
        }
        _ => return None,
    })
}
