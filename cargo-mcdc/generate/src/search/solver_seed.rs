//! Turns the solver's values, which are Rust text, into the arguments of a call.
//!
//! What cannot be placed, such as a private field, is left at its simplest for the search to find.

use super::grammar::Grammar;
use super::leaves::float;
use crate::api::{Api, LeafType, NodeId, OperationId, OperationKind};
use mcdc_harness::{Call, Integer, Value};
use mcdc_solve::Input;
use quote::ToTokens;
use syn::{Expr, Lit};

/// A longer text or list would not make a readable test.
const MAX_LENGTH: usize = 1000;

pub struct SolverSeed<'a> {
    pub api: &'a Api<'a>,
    pub grammar: &'a Grammar,
}

/// One step from a parameter towards what the solver gave a value for.
enum AccessStep {
    Field(String),
    Item(usize),
    Length,
}

impl SolverSeed<'_> {
    pub fn call(&self, id: OperationId, inputs: &[Input]) -> Option<Call> {
        let (operation, mut call) =
            (self.api.operation(id), self.grammar.simplest_call(self.api, id)?);
        let parameters = &operation.function()?.parameters;
        let parsed = |input: &Input| {
            let (name, steps) = place(&syn::parse_str(&input.name).ok()?)?;
            let position = parameters.iter().position(|it| it.as_ref() == Some(&name))?;
            Some((position, steps, syn::parse_str::<Expr>(input.literal.as_ref()?).ok()?))
        };
        let mut assignments: Vec<_> = inputs.iter().filter_map(parsed).collect();
        // A whole goes before its parts, and a length before the items.
        assignments.sort_by_key(|(_, steps, _)| {
            (steps.len(), !matches!(steps.last(), Some(AccessStep::Length)))
        });
        for (position, steps, expression) in assignments {
            self.assign_argument(&mut call, position, &steps, &expression);
        }
        Some(call)
    }

    fn assign_argument(
        &self,
        call: &mut Call,
        position: usize,
        steps: &[AccessStep],
        expression: &Expr,
    ) -> Option<()> {
        let inputs = &self.api.operation(call.operation).inputs;
        let node = *inputs.get(position).or(inputs.last())?;
        self.assign(call.arguments.get_mut(position)?, node, steps, expression)
    }

    fn assign(
        &self,
        value: &mut Value,
        node: NodeId,
        steps: &[AccessStep],
        expression: &Expr,
    ) -> Option<()> {
        let length = || number(expression)?.try_into().ok().filter(|&length| length <= MAX_LENGTH);
        match (value, steps) {
            (Value::Call(call), _) => self.assign_within(call, node, steps, expression)?,
            (Value::Text(text), [AccessStep::Length]) => *text = "a".repeat(length()?),
            (Value::Bytes(bytes), [AccessStep::Length]) => bytes.resize(length()?, 0),
            (Value::Bytes(bytes), [AccessStep::Item(at)]) if *at < MAX_LENGTH => {
                bytes.resize(bytes.len().max(at + 1), 0);
                bytes[*at] = number(expression)? as u8;
            }
            (value, []) => *value = leaf(self.api.nodes[node].leaf?, expression)?,
            _ => return None,
        }
        Some(())
    }

    fn assign_within(
        &self,
        call: &mut Call,
        node: NodeId,
        steps: &[AccessStep],
        expression: &Expr,
    ) -> Option<()> {
        let operation = self.api.operation(call.operation);
        let lengthen = |call: &mut Call, length: usize| {
            if matches!(operation.kind, OperationKind::List)
                && (call.arguments.len()..=MAX_LENGTH).contains(&length)
            {
                call.arguments
                    .resize(length, self.grammar.simplest(self.api, operation.inputs[0])?);
            }
            Some(())
        };
        match (&operation.kind, steps) {
            (OperationKind::Borrow { .. }, _) => self.assign_argument(call, 0, steps, expression),
            (OperationKind::List, [AccessStep::Length]) => {
                lengthen(call, number(expression)?.try_into().ok()?)
            }
            (OperationKind::List | OperationKind::Build, [AccessStep::Item(at), rest @ ..]) => {
                lengthen(call, at.saturating_add(1));
                self.assign_argument(call, *at, rest, expression)
            }
            (OperationKind::Variant(variant), [AccessStep::Field(name), rest @ ..]) => {
                let named = variant.fields.iter().position(|it| it.name.as_ref() == Some(name));
                self.assign_argument(call, named.or(name.parse().ok())?, rest, expression)
            }
            (OperationKind::Build, [AccessStep::Field(name), rest @ ..]) => {
                self.assign_argument(call, name.parse().ok()?, rest, expression)
            }
            (OperationKind::Variant(_) | OperationKind::List | OperationKind::Build, []) => {
                let (name, parts) = taken_apart(expression);
                let is_named = |id: &&OperationId| matches!(&self.api.operation(**id).kind, OperationKind::Variant(it) if it.name == name);
                if let Some(&producer) = self.grammar.producers[node].iter().find(is_named) {
                    *call = self.grammar.simplest_call(self.api, producer)?;
                }
                for (step, part) in parts {
                    self.assign_within(call, node, &[step], part);
                }
                Some(())
            }
            _ => None,
        }
    }
}

/// Splits a name such as `frame.bytes[0]` into its parameter and the steps from there.
fn place(name: &Expr) -> Option<(String, Vec<AccessStep>)> {
    let (base, step) = match name {
        Expr::Path(path) => return Some((path.path.get_ident()?.to_string(), Vec::new())),
        Expr::Unary(inner) => return place(&inner.expr),
        Expr::Field(field) => {
            (&field.base, AccessStep::Field(field.member.to_token_stream().to_string()))
        }
        Expr::Index(item) => (&item.expr, AccessStep::Item(number(&item.index)?.try_into().ok()?)),
        Expr::MethodCall(call) if call.method == "len" => (&call.receiver, AccessStep::Length),
        _ => return None,
    };
    let (parameter, mut steps) = place(base)?;
    steps.push(step);
    Some((parameter, steps))
}

/// The name of the variant that `expression` constructs, if any, and its parts.
fn taken_apart(expression: &Expr) -> (Option<String>, Vec<(AccessStep, &Expr)>) {
    let last = |path: &dyn ToTokens| {
        path.to_token_stream().into_iter().last().map(|name| name.to_string())
    };
    let position = |(at, part): (usize, _)| (AccessStep::Field(at.to_string()), part);
    match expression {
        Expr::Call(call) => {
            (last(&call.func), call.args.iter().enumerate().map(position).collect())
        }
        Expr::Tuple(tuple) => (None, tuple.elems.iter().enumerate().map(position).collect()),
        Expr::Array(array) => (
            None,
            array.elems.iter().enumerate().map(|(at, item)| (AccessStep::Item(at), item)).collect(),
        ),
        Expr::Struct(value) => {
            let fields = value
                .fields
                .iter()
                .map(|it| (AccessStep::Field(it.member.to_token_stream().to_string()), &it.expr));
            (last(&value.path), fields.collect())
        }
        other => (last(other), Vec::new()),
    }
}

pub fn number(expression: &Expr) -> Option<i128> {
    if let Value::Integer(_, number) = leaf(LeafType::Integer(Integer::I128), expression)? {
        Some(number)
    } else {
        None
    }
}

pub fn leaf(leaf: LeafType, expression: &Expr) -> Option<Value> {
    let text = expression.to_token_stream().to_string().replace(' ', "");
    let literal = if let Expr::Lit(literal) = expression { Some(&literal.lit) } else { None };
    Some(match (leaf, literal, expression) {
        (LeafType::Bool, Some(Lit::Bool(value)), _) => Value::Bool(value.value),
        (LeafType::Char, Some(Lit::Char(value)), _) => Value::Char(value.value()),
        (LeafType::Text, Some(Lit::Str(value)), _) => Value::Text(value.value()),
        (LeafType::Text, _, Expr::MethodCall(repeat)) => Value::Text("a".repeat(
            number(repeat.args.first()?)?.try_into().ok().filter(|&times| times <= MAX_LENGTH)?,
        )),
        (LeafType::Bytes, _, Expr::Array(array)) => {
            Value::Bytes(array.elems.iter().map(|byte| number(byte).unwrap_or(0) as u8).collect())
        }
        (LeafType::Bytes, Some(Lit::ByteStr(bytes)), _) => Value::Bytes(bytes.value()),
        (LeafType::Bytes, Some(Lit::Str(text)), _) => Value::Bytes(text.value().into()),
        (LeafType::Integer(kind), Some(Lit::Byte(byte)), _) => {
            Value::Integer(kind, byte.value().into())
        }
        (LeafType::Integer(kind), Some(Lit::Int(number)), _) => {
            Value::Integer(kind, kind.wrap(number.base10_parse().ok()?))
        }
        (LeafType::Integer(kind), ..) => {
            Value::Integer(kind, kind.wrap(text.replace('_', "").parse().ok()?))
        }
        // `NAN` and `INFINITY` parse as they are.
        (LeafType::Float(kind), ..) => {
            float(kind, text.rsplit("::").next()?.replace("NEG_", "-").parse().ok()?)
        }
        _ => return None,
    })
}
