//! Writes a struct by how it differs from its default, or from a *base*: an earlier value that the
//! test keeps in a variable.

use super::{BodyWriter, ValueSlot};
use crate::api::OperationKind;
use crate::emit::TypeInspection;
use crate::harness::case;
use crate::types::ident;
use mcdc_harness::{Call, Value};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

impl<'a> BodyWriter<'a> {
    /// Binds the first struct of each type within `call`, if it is `Copy` and a later one is like it.
    pub(super) fn bind_bases(
        &mut self,
        inspection: &TypeInspection<'_>,
        call: &'a Call,
    ) -> Option<()> {
        let (api, values) = (self.api, case::values(self.api, call));
        let is_written = |it: &&Call| {
            it.steps.is_empty()
                && matches!(api.operation(it.operation).kind, OperationKind::Variant(_))
        };
        for (at, &(value, node)) in values.iter().enumerate() {
            let Some(base) = case::as_call(value) else { continue };
            let operation = api.operation(base.operation);
            let is_fit = matches!(&operation.kind, OperationKind::Variant(it) if it.is_named_struct())
                && inspection.is_copy(api.ty(node))
                && api.ty(node).parts().is_empty()
                && case::calls(base).iter().all(is_written)
                && self.bases.iter().all(|(it, _)| it.operation != base.operation);
            let defaults = self.wording.shorthands.omissible(operation, "").unwrap_or_default();
            let is_like = |other: &Call| {
                let mut fields = base.arguments.iter().zip(&other.arguments).zip(&defaults);
                let shares_a_field = fields.any(|((a, b), default)| a == b && *default != Some(a));
                other.operation == base.operation
                    && (shares_a_field || (defaults.is_empty() && other == base))
            };
            if is_fit && values[at + 1..].iter().filter_map(|it| case::as_call(it.0)).any(is_like) {
                let slot = ValueSlot { node, typed: false, is_static: false, name: None };
                let conditions = std::mem::take(&mut self.wording.conditions);
                let (expression, name) = (self.value(value, slot)?, self.fresh_name(slot));
                self.statements.extend(quote!(let #name = #expression;));
                self.wording.conditions = conditions;
                self.bases.push((base, name));
            }
        }
        Some(())
    }

    /// The variable that holds `value`, if it is a base.
    pub(super) fn base_named(&self, value: &Value) -> Option<&Ident> {
        self.bases.iter().find(|(base, _)| Some(*base) == case::as_call(value)).map(|it| &it.1)
    }

    /// Writes a struct without the fields that have their `omissible` value, or else that of its base.
    pub(super) fn with_default(
        &mut self,
        call: &Call,
        omissible: &[Option<&Value>],
    ) -> Option<TokenStream> {
        let operation = self.api.operation(call.operation);
        let OperationKind::Variant(variant) = &operation.kind else { return None };
        let differing = |from: Vec<Option<&Value>>| {
            Vec::from_iter((0..from.len()).filter(|&at| from[at] != Some(&call.arguments[at])))
        };
        let (mut written, mut rest) = (differing(omissible.into()), None);
        if let Some((base, name)) = self.bases.iter().find(|it| it.0.operation == call.operation) {
            let inherited =
                omissible.iter().zip(&base.arguments).map(|(it, own)| it.and(Some(own)));
            let changed = differing(inherited.collect());
            if changed.len() <= written.len() && changed.len() < omissible.len() {
                (written, rest) = (changed, Some(quote!(#name)));
            }
        }
        let mut fields = Vec::new();
        self.depth += 1;
        for at in written {
            let (node, name) = (operation.inputs[at], variant.fields[at].name.as_deref());
            let slot = ValueSlot { node, typed: false, is_static: false, name };
            let (name, value) = (ident(name?), self.value(&call.arguments[at], slot)?);
            let is_same = name == value.to_string();
            fields.push(if is_same { value } else { quote!(#name: #value) });
        }
        self.depth -= 1;
        self.has_needless_update |= fields.len() == call.arguments.len();
        let name = self.speller.ty(self.api.ty(operation.output))?;
        Some(match rest {
            Some(base) if fields.is_empty() => base,
            Some(base) => quote!(#name { #(#fields,)* ..#base }),
            None if fields.is_empty() => quote!(#name::default()),
            None if self.speller.is_taken("Default") => {
                quote!(#name { #(#fields,)* ..std::default::Default::default() })
            }
            None => quote!(#name { #(#fields,)* ..Default::default() }),
        })
    }
}
