//! Writes a borrow, of a literal where Rust allows that, and otherwise of a variable.

use super::{BodyWriter, MutableBorrow, ValueSlot};
use crate::api::{NodeId, OperationKind};
use crate::emit::literal::{byte, literal, with_repetitions};
use crate::harness::case;
use crate::harness::legibility::is_text;
use crate::types::{Ty, ident};
use mcdc_harness::{Call, Value};
use proc_macro2::TokenStream;
use quote::quote;

/// Among more bytes, some would equal a constant only by chance.
const MAX_NAMED_BYTES: usize = 6;

impl BodyWriter<'_> {
    pub(super) fn borrow(
        &mut self,
        borrow: &Call,
        mutable: bool,
        slot: ValueSlot<'_>,
    ) -> Option<TokenStream> {
        let (owner, node) =
            (borrow.arguments.first()?, self.api.operation(borrow.operation).inputs[0]);
        let (target, inner) = (self.api.ty(slot.node).parts().first()?, ValueSlot { node, ..slot });
        let is_coerced = target != self.api.ty(node);
        if !mutable
            && is_coerced
            && matches!(owner, Value::Text(_) | Value::Bytes(_))
            && (slot.is_static || with_repetitions(owner).is_none())
        {
            return self.with_named_bytes(owner, slot.typed).or_else(|| literal(owner, slot.typed));
        }
        if !mutable
            && matches!(target, Ty::Slice(_))
            && let Value::Call(list) = owner
            && matches!(self.api.operation(list.operation).kind, OperationKind::List)
            && list.arguments.iter().all(|item| self.is_constant(item))
        {
            let item = self.api.operation(list.operation).inputs[0];
            let slot_at = |position| ValueSlot {
                node: item,
                typed: slot.typed && position == 0,
                is_static: false,
                name: None,
            };
            let items = list
                .arguments
                .iter()
                .enumerate()
                .map(|(position, value)| self.value(value, slot_at(position)));
            let items: Vec<_> = items.collect::<Option<_>>()?;
            let ty = self.speller.ty(self.api.ty(slot.node))?;
            return Some(match slot.typed {
                true if items.is_empty() => quote!(&[] as #ty),
                true => quote!(&[#(#items),*][..]),
                false => quote!(&[#(#items),*]),
            });
        }
        if let Some(base) = self.base_named(owner).filter(|_| !mutable && !slot.is_static) {
            return Some(quote!(&#base));
        }
        let is_small =
            slot.is_static || !matches!(owner, Value::Call(call) if call.arguments.len() > 1);
        if !mutable && is_small && self.is_constant(owner) {
            let value = self.value(owner, inner)?;
            return Some(quote!(&#value));
        }
        if slot.is_static && !mutable {
            let (value, boxed) = (self.value(owner, inner)?, self.speller.item(Ty::BOX)?);
            return Some(quote!(#boxed::leak(#boxed::new(#value))));
        }
        if mutable && self.is_scratch(owner, node) {
            let value = self.value(owner, inner)?;
            self.lent.push(MutableBorrow { name: ident("unused"), node, depth: self.depth });
            return Some(quote!(&mut #value));
        }
        // The last call's own input keeps its parameter's name, so that it can be a table's column.
        let built = case::as_call(owner).filter(|it| {
            let is_bound = self.built.iter().any(|(known, _)| known == *it);
            self.api.is_builder(self.api.operation(it.operation))
                && (self.stepped.is_some() || is_bound)
                && !mutable
        });
        let name = match built {
            Some(built) => self.built_input(built, inner)?,
            None => self.variable(owner, inner, mutable)?,
        };
        if self.depth == 1 {
            self.receiver.get_or_insert(name.clone());
        }
        if mutable {
            self.lent.push(MutableBorrow { name: name.clone(), node, depth: self.depth });
        }
        let whole =
            (is_coerced && slot.typed && !matches!(target, Ty::Dyn(_))).then(|| quote!([..]));
        Some(if mutable { quote!(&mut #name #whole) } else { quote!(&#name #whole) })
    }

    /// A few bytes that are no text, with the crate's own names for them, if the first has one.
    fn with_named_bytes(&self, value: &Value, typed: bool) -> Option<TokenStream> {
        let Value::Bytes(bytes) = value else { return None };
        let name = |wanted: u8| {
            let all =
                self.wording.named_bytes.iter().filter(|(_, own)| *own == wanted && wanted > 0);
            let [(path, _)] = Vec::from_iter(all)[..] else { return None };
            self.speller.item(path)
        };
        name(*bytes.first().filter(|_| bytes.len() <= MAX_NAMED_BYTES && !is_text(bytes))?)?;
        let items = bytes.iter().map(|&it| name(it).or_else(|| byte(it, false)));
        let (items, whole) = (items.collect::<Option<Vec<_>>>()?, typed.then(|| quote!([..])));
        Some(quote!(&[#(#items),*] #whole))
    }

    /// Whether `value` is a new fake for one step, which nothing keeps or looks at afterwards.
    fn is_scratch(&self, value: &Value, node: NodeId) -> bool {
        let is_borrow = |ty: &Ty| matches!(ty, Ty::Mutable(_) | Ty::Shared(_));
        let is_new = |call: &Call| call.steps.is_empty() && call.arguments.len() <= 1;
        self.stepped.is_some_and(|it| !self.api.debug_info.holds(self.api.ty(it), &is_borrow))
            && self.api.krate.names.fake(self.api.ty(node)).is_some()
            && case::as_call(value).is_some_and(is_new)
    }

    /// Whether `value` is promoted to a constant when it is borrowed, and so needs no variable.
    fn is_constant(&self, value: &Value) -> bool {
        let Value::Call(call) = value else {
            return !matches!(value, Value::Text(_) | Value::Bytes(_));
        };
        let operation = self.api.operation(call.operation);
        let ty = self.api.ty(operation.output);
        let has_no_destructor = |ty: &Ty| {
            ty.walk().iter().all(|part| !part.path().contains("::") || part.path() == Ty::OPTION)
        };
        let is_plain = match &operation.kind {
            OperationKind::Borrow { mutable: false } if matches!(ty.referent().path(), "str") => {
                return true;
            }
            _ if self.wording.shorthands.defaults.contains_key(&operation.output) => false,
            OperationKind::Variant(_) => self
                .api
                .debug_info
                .definition(ty)
                .is_some_and(|it| it.fields().all(|field| has_no_destructor(&field.ty))),
            OperationKind::Build => ty.path().is_empty(),
            _ => false,
        };
        is_plain
            && call.steps.is_empty()
            && call.arguments.iter().all(|argument| self.is_constant(argument))
    }
}
