//! Binds a value to a variable, and writes the steps on it.

use super::{BodyWriter, ValueSlot};
use crate::api::{NodeId, Operation, OperationKind, held_closure};
use crate::emit::assertion::owned;
use crate::emit::outcome::is_count_of_input;
use crate::harness::case;
use crate::types::{Ty, ident};
use heck::ToSnakeCase;
use mcdc_harness::{Call, Value};
use mcdc_source::tokens::last_segment;
use proc_macro2::Ident;
use quote::quote;

impl BodyWriter<'_> {
    /// The variable with the test's one reading of the clock. `node` is that of `Instant`.
    pub(super) fn start(&mut self, node: NodeId) -> Option<Ident> {
        if self.start.is_none() {
            let slot = ValueSlot { node, typed: false, is_static: false, name: Some("start") };
            let (name, instant) = (self.fresh_name(slot), self.speller.ty(self.api.ty(node))?);
            self.statements.extend(quote!(let #name = #instant::now();));
            self.start = Some(name);
        }
        self.start.clone()
    }

    /// Binds `value`, and applies its steps.
    pub(super) fn variable(
        &mut self,
        value: &Value,
        slot: ValueSlot<'_>,
        mutable: bool,
    ) -> Option<Ident> {
        let (expression, steps) = match value {
            Value::Call(call) if self.api.ty(slot.node).is_stand_in() => {
                return syn::parse2(self.stand_in(call, slot, Some(mutable))?.0).ok();
            }
            Value::Call(call) if self.api.is_scripted_closure(call.operation) => {
                (self.call(call, None, false)?, &[][..])
            }
            Value::Call(call) if call.steps.is_empty() => {
                (self.value(value, ValueSlot { name: None, ..slot })?, &[][..])
            }
            Value::Call(call) => (self.call(call, None, true)?, &call.steps[..]),
            plain => (owned(self.speller, plain, slot.typed)?, &[][..]),
        };
        let name = self.fresh_name(slot);
        if let Ty::Tuple(parts) = self.api.ty(slot.node) {
            let nodes: Vec<_> = parts.iter().filter_map(|part| self.api.node_of(part)).collect();
            let names = nodes
                .into_iter()
                .map(|node| self.fresh_name(ValueSlot { node, name: None, ..slot }))
                .collect();
            self.tuples.push((name.clone(), names));
        }
        let mut all_steps = steps.iter().flat_map(|it| [it].into_iter().chain(&it.steps));
        let mutability =
            (mutable || all_steps.any(|it| self.mutates_receiver(it))).then(|| quote!(mut));
        if !self.api.ty(slot.node).is_statics() {
            self.statements.extend(quote!(let #mutability #name = #expression;));
        }
        let outer = self.stepped.replace(slot.node);
        steps.iter().try_for_each(|step| self.step(step, &name))?;
        self.stepped = outer;
        Some(name)
    }

    /// The variable that holds what a builder gives. It is named after the choice that says the most:
    /// the variant of the largest enum, or else a constant.
    pub(super) fn built_input(&mut self, built: &Call, slot: ValueSlot<'_>) -> Option<Ident> {
        if let Some((_, name)) = self.built.iter().find(|(known, _)| known == built) {
            return Some(name.clone());
        }
        let choice = |call: &Call| {
            let operation = self.api.operation(call.operation);
            let is_named =
                matches!(operation.kind, OperationKind::Variant(_) | OperationKind::Build);
            let path: syn::Path = syn::parse2(operation.fill(self.api, self.speller, &[])?).ok()?;
            is_named
                .then(|| (self.api.nodes[operation.output].producers.len(), last_segment(&path)))
        };
        let leaves = case::calls(built).into_iter().filter(|it| it.arguments.is_empty());
        let chosen = leaves.filter_map(choice).max().map(|(_, name)| name);
        let slot = ValueSlot { name: chosen.as_deref().or(slot.name), ..slot };
        let name = self.variable(&Value::Call(built.clone()), slot, false)?;
        self.built.push((built.clone(), name.clone()));
        Some(name)
    }

    /// Writes a step on the variable `name`, or the loop that it begins.
    pub(super) fn step(&mut self, step: &Call, name: &Ident) -> Option<()> {
        let is_instant = |it: &&Operation| matches!(it.kind, OperationKind::Instant);
        let mut operations =
            case::calls(step).into_iter().map(|it| self.api.operation(it.operation));
        if let Some(instant) = operations.find(is_instant) {
            self.start(instant.output)?;
        }
        let outside = (step.times > 1).then(|| {
            (std::mem::take(&mut self.statements), self.log_assertions.clone(), self.built.len())
        });
        let receiver =
            if self.mutates_receiver(step) { quote!(&mut #name) } else { quote!(&#name) };
        self.depth += 1;
        let expression = self.call(step, Some(receiver), false)?;
        self.depth -= 1;
        if self.only_feeds_input(step) {
            self.checks.as_mut().map(|(_, results)| results.next());
            self.statements.extend(quote!(#expression.unwrap();));
        } else {
            self.check(expression, step);
        }
        step.steps.iter().try_for_each(|next| self.step(next, name))?;
        if let Some((before, log_assertions, built)) = outside {
            let (body, times) =
                (&self.statements, proc_macro2::Literal::u32_unsuffixed(step.times));
            self.statements = quote!(#before for _ in 0..#times { #body });
            // The variables that were made in the loop end with it.
            self.log_assertions = log_assertions;
            self.built.truncate(built);
        }
        Some(())
    }

    /// Whether `step` prepares the call under test, and succeeds with a count that tells a reader
    /// nothing. Clippy objects if the count of a `read` or a `write` is ignored.
    fn only_feeds_input(&self, step: &Call) -> bool {
        let operation = self.api.operation(step.operation);
        let output = self.api.ty(operation.output);
        self.stepped.is_some()
            && is_count_of_input(self.api, operation)
            && operation.function().is_some_and(|it| !["read", "write"].contains(&it.name()))
            && output.success().is_some()
            && self.can_unwrap(output)
            && self.next_outcome(step).starts_with("returns")
            && self.next_result().is_some_and(|it| !it.parts.is_empty())
    }

    fn mutates_receiver(&self, step: &Call) -> bool {
        matches!(self.api.ty(self.api.operation(step.operation).inputs[0]), Ty::Mutable(_))
    }

    pub(super) fn fresh_name(&mut self, slot: ValueSlot<'_>) -> Ident {
        let ty = self.api.ty(slot.node);
        let by_type = match ty {
            Ty::Tuple(_) => "parts".into(),
            _ if matches!(ty, Ty::Function(_)) || held_closure(ty).is_some() => "callback".into(),
            _ if ty.path().contains("::") => ty.short_name().to_snake_case(),
            _ => "value".into(),
        };
        let given = slot
            .name
            .map(|name| name.trim_matches('_').to_snake_case())
            .filter(|name| name.len() > 1 && name != "self");
        let stem = given.unwrap_or(by_type);
        let is_free = |name: &String| {
            !self.variables.contains(name)
                && !self.speller.is_taken(name)
                && ident(name) == name.as_str()
                && !matches!(name.as_str(), "self" | "crate" | "super")
        };
        let second =
            format!("{}_{stem}", if self.variables.contains(&stem) { "other" } else { "the" });
        let mut names = [stem.clone(), second]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}_{number}")));
        let name = names.find(is_free).unwrap_or(stem);
        self.variables.push(name.clone());
        ident(&name)
    }
}
