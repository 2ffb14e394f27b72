//! Writes a call or a value as an expression.

use super::{BodyWriter, ValueSlot};
use crate::api::{Operation, OperationKind};
use crate::emit::assertion::owned;
use crate::types::Ty;
use mcdc_harness::{Call, Value};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

impl BodyWriter<'_> {
    /// Writes `call` without its steps. If it is itself a step, `receiver` is its first operand.
    pub(super) fn call(
        &mut self,
        call: &Call,
        receiver: Option<TokenStream>,
        typed: bool,
    ) -> Option<TokenStream> {
        self.call_for(call, receiver, typed, None)
    }

    /// `outer` is the name of the parameter that the result is for.
    fn call_for(
        &mut self,
        call: &Call,
        receiver: Option<TokenStream>,
        typed: bool,
        outer: Option<&str>,
    ) -> Option<TokenStream> {
        let operation = self.api.operation(call.operation);
        // A step only prepares the call under test, so the conditions are not about its fields.
        let conditions = if self.stepped.is_some() { "" } else { self.wording.conditions };
        if let Some(omissible) = self.wording.shorthands.omissible(operation, conditions) {
            return self.with_default(call, &omissible);
        }
        let mut operands = Vec::from_iter(receiver);
        self.depth += 1;
        for (position, value) in (operands.len()..).zip(&call.arguments) {
            let is_list = matches!(operation.kind, OperationKind::List);
            let (inherited, name) = match &operation.kind {
                OperationKind::Function(function) => {
                    let fixed = function.fixed_types.get(position).and_then(Option::as_ref);
                    let is_fixed = fixed == Some(self.api.ty(operation.inputs[position]));
                    let name = function.parameters.get(position).and_then(Option::as_deref);
                    (operation.infers && !is_fixed, name)
                }
                OperationKind::Script => {
                    (operation.infers && position + 1 == operation.inputs.len(), None)
                }
                OperationKind::Build if call.arguments.len() == 1 => {
                    (typed && !self.api.ty(operation.output).parts().is_empty(), outer)
                }
                OperationKind::List => (typed && position == 0, None),
                // Only a generic type leaves the types of its parts open.
                _ => (typed && !self.api.ty(operation.output).parts().is_empty(), None),
            };
            let typed = inherited || (position == 0 && operation.template.has_receiver());
            let node = operation.inputs[if is_list { 0 } else { position }];
            let is_static = matches!(operation.kind, OperationKind::Script)
                || operation.function().is_some_and(|it| it.statics.contains(&position));
            let slot = ValueSlot { node, typed, is_static, name };
            operands.push(match operation.kind {
                OperationKind::Build
                    if operation.part.is_some() && !self.others(operation).is_empty() =>
                {
                    self.variable(value, slot, false)?.into_token_stream()
                }
                _ => self.value(value, slot)?,
            });
        }
        self.depth -= 1;
        if let OperationKind::Instant = operation.kind {
            operands.push(self.start(operation.output)?.into_token_stream());
        }
        // The rest of a tuple would outlive the part that is taken out of its variable.
        if let (OperationKind::Build, Some(_), [whole]) =
            (&operation.kind, operation.part, &operands[..])
        {
            let others = self.others(operation);
            self.statements.extend(quote!(#(drop(#whole.#others);)*));
        }
        let (ty, filled) =
            (self.api.ty(operation.output), operation.fill(self.api, self.speller, &operands)?);
        let parts: Vec<_> = ty.parts().iter().filter_map(|part| self.speller.ty(part)).collect();
        Some(match &operation.kind {
            OperationKind::Unwrap { error: false }
                if !self.can_unwrap(self.api.ty(operation.inputs[0])) =>
            {
                quote!(#(#operands)*.ok().unwrap())
            }
            OperationKind::Build
                if let (Ty::Array(_, length @ 3..), [first, rest @ ..]) =
                    (ty, &call.arguments[..])
                    && rest.len() + 1 == *length
                    && matches!(first, Value::Integer(..) | Value::Bool(_) | Value::Float(..))
                    && rest.iter().all(|it| it == first) =>
            {
                let (item, length) =
                    (&operands[0], proc_macro2::Literal::usize_unsuffixed(*length));
                quote!([#item; #length])
            }
            OperationKind::List if typed && operands.is_empty() => {
                let path = self.speller.path(ty)?;
                quote!(#path::new())
            }
            OperationKind::Variant(variant)
                if typed && !ty.parts().iter().all(|it| variant.holds(it)) =>
            {
                let mut tokens: Vec<_> = filled.into_iter().collect();
                let fields = tokens.pop_if(|_| !variant.fields.is_empty());
                quote!(#(#tokens)*::<#(#parts),*> #fields)
            }
            _ => filled,
        })
    }

    /// For an operation that takes one part out of a tuple, the other parts whose drop may have an
    /// effect.
    fn others(&self, operation: &Operation) -> Vec<syn::Member> {
        let parts = self.api.ty(operation.inputs[0]).parts().iter().enumerate();
        let others = parts.filter(|(at, ty)| Some(*at) != operation.part && !ty.is_standard());
        others.map(|(at, _)| syn::Member::from(at)).collect()
    }

    pub(super) fn value(&mut self, value: &Value, slot: ValueSlot<'_>) -> Option<TokenStream> {
        let Value::Call(call) = value else { return owned(self.speller, value, slot.typed) };
        if let Some(base) = self.base_named(value) {
            return Some(quote!(#base));
        }
        match self.api.operation(call.operation).kind {
            OperationKind::Borrow { mutable } => self.borrow(call, mutable, slot),
            OperationKind::StandIn => match self.stand_in(call, slot, None)? {
                (name, true) => Some(quote!(#name.clone())),
                (whole, false) => Some(whole),
            },
            _ if call.steps.is_empty() && !self.api.is_scripted_closure(call.operation) => {
                self.call_for(call, None, slot.typed, slot.name)
            }
            _ => self.variable(value, slot, false).map(|name| quote!(#name)),
        }
    }

    /// Whether `unwrap` compiles, which needs the error to implement `Debug`.
    pub(super) fn can_unwrap(&self, result: &Ty) -> bool {
        self.checks
            .as_ref()
            .zip(result.parts().get(1))
            .is_none_or(|((it, _), error)| it.inspection.is_debug(error))
    }
}
