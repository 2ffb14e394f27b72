//! Adds the operations with which a test reads a value: its queries, and its type's default.

use super::{Api, NodeId, OperationId, OperationKind, Template};
use crate::types::Ty;
use quote::quote;

impl Api<'_> {
    /// Notes the function `id` as a query, if it is one.
    pub(super) fn offer_as_query(&mut self, id: OperationId) {
        let operation = self.operation(id);
        let (Some(function), &[input]) = (operation.function(), &operation.inputs[..]) else {
            return;
        };
        let (Ty::Shared(target) | Ty::Mutable(target)) = self.ty(input).clone() else { return };
        // These give the whole state again, private fields and all.
        let is_dump = ["fmt", "clone"].contains(&function.name());
        let says_little = is_dump || self.ty(operation.output).is_mere_success();
        let is_safe = !function.deprecated && function.on_panics.is_none();
        let can_be_step = !target.is_standard() || operation.part.is_some();
        if can_be_step && is_safe && !says_little {
            let target = self.node(&target);
            self.nodes[target].queries.push(id);
        }
    }

    /// Lets the harness read the fields of `node`, even if no test may write them, and its default.
    pub(super) fn add_readers(&mut self, node: NodeId) {
        let ty = self.ty(node).clone();
        let definition = self.debug_info.definition(&ty).filter(|_| !ty.is_standard());
        for field in definition.iter().filter(|it| it.is_open()).flat_map(|it| it.fields()) {
            self.node(&field.ty);
        }
        let mut producers = self.nodes[node].producers.iter().map(|&id| self.operation(id));
        let literal = producers.find(
            |it| matches!(&it.kind, OperationKind::Variant(variant) if variant.is_named_struct()),
        );
        // The fields that a test leaves out may be the ones that settle a generic type.
        let Some(scope) = literal.filter(|_| ty.parts().is_empty()).map(|it| it.scope.clone())
        else {
            return;
        };
        // This does not compile where a test's `..Default::default()` would not, as with a `Drop`.
        let tokens = quote!(N0 { ..mcdc_harness::TraitCheck::<T0>::NEW.default_value() });
        let default = self.add(OperationKind::Build, Template::new(tokens, [ty]), Vec::new(), node);
        default.inspect(|&id| self.operations[id as usize].scope = scope);
        self.nodes[node].default = default;
    }
}
