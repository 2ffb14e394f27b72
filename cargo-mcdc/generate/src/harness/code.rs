//! Writes the harness's code, which is appended to a copy of the user's crate.
//!
//! Each item stands on a line of its own, so a compile error identifies the item to drop. A large
//! crate has thousands of items, so they use no closure, iterator or macro that they can do without.

use crate::api::{Api, NodeId, Operation, OperationId, OperationKind};
use crate::builds::Appendices;
use crate::source::Speller;
use crate::stand_in::StandIns;
use crate::types::{Ty, Variant, ident};
use mcdc_source::items::Visibility;
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// The test that serves trials.
pub const SERVE: &str = "__mcdc_harness::serve";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HarnessItem {
    Operation(OperationId),
    /// Says which traits a type has.
    Traits(NodeId),
    /// Takes a type's values apart.
    Destructurer(NodeId),
    /// Makes the harness await futures in the runtime that the project's tests use.
    Runtime,
    /// A method of the stand-in, by the index of its `impl` and its index in that.
    Method(usize, usize),
}

pub struct Harness<'a> {
    api: &'a Api<'a>,
    /// The home module and the code of each item.
    items: BTreeMap<HarnessItem, (usize, TokenStream)>,
}

impl HarnessItem {
    fn name(self) -> proc_macro2::Ident {
        match self {
            Self::Operation(id) => format_ident!("operation_{id}"),
            Self::Traits(node) => format_ident!("traits_{node}"),
            Self::Destructurer(node) => format_ident!("destructurer_{node}"),
            Self::Runtime | Self::Method(..) => format_ident!("runtime"),
        }
    }
}

impl<'a> Harness<'a> {
    pub fn new(
        api: &'a Api<'a>,
        operations: impl IntoIterator<Item = OperationId>,
        async_test: Option<&str>,
    ) -> Self {
        let mut harness = Self { api, items: BTreeMap::new() };
        if async_test == Some("tokio::test") {
            let runtime = quote!((_: &mut mcdc_harness::Inspectors) {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
                let runtime: &tokio::runtime::Runtime = std::boxed::Box::leak(runtime.into());
                std::mem::forget(runtime.enter());
                mcdc_harness::await_with(move |task| runtime.block_on(std::future::poll_fn(task)));
            });
            harness.items.insert(HarnessItem::Runtime, (0, runtime));
        }
        for id in operations {
            let operation = api.operation(id);
            let home = api.home(operation);
            if let Some(body) = harness.operation(operation, &Speller::for_harness(api.krate, home))
            {
                let signature = quote!((machine: &mut mcdc_harness::Machine));
                harness
                    .items
                    .insert(HarnessItem::Operation(id), (home, quote!(#signature { #body })));
            }
            harness.inspect(api.ty(operation.output));
        }
        harness
    }

    pub fn has(&self, item: HarnessItem) -> bool {
        self.items.contains_key(&item)
    }

    pub fn remove(&mut self, item: HarnessItem) {
        self.items.remove(&item);
    }

    fn operation(&self, operation: &Operation, speller: &Speller<'_>) -> Option<TokenStream> {
        let types: Vec<_> = operation.inputs.iter().map(|&input| self.api.ty(input)).collect();
        let output = self.api.ty(operation.output);
        let result_type =
            speller.ty(output).filter(|_| output.path() != Ty::NEVER).unwrap_or(quote!(_));
        let names: Vec<_> =
            (0..types.len()).map(|index| format_ident!("argument_{index}")).collect();
        let mut takes = Vec::new();
        for (index, (ty, name)) in types.iter().zip(&names).enumerate().rev() {
            let may_be_step =
                index == 0 && (!ty.referent().is_standard() || operation.part.is_some());
            let (take, ty) = match (&operation.kind, ty) {
                (OperationKind::List, _) => (quote!(take_all), *ty),
                (OperationKind::Borrow { mutable }, _) => {
                    let ty = speller.ty(ty)?;
                    return Some(
                        quote!(let lent = machine.lend::<#ty>(#mutable); machine.give::<#result_type>(lent);),
                    );
                }
                (_, Ty::Mutable(target)) if may_be_step => (quote!(receiver_mut), &**target),
                (_, Ty::Shared(target)) if may_be_step => (quote!(receiver), &**target),
                _ => (quote!(take), *ty),
            };
            let ty = speller.ty(ty)?;
            takes.push(quote!(let mut #name = machine.#take::<#ty>();));
        }
        let operands: Vec<_> = names.iter().map(|name| quote!(#name)).collect();
        let give = match operation.kind {
            OperationKind::List => quote!(machine.give(argument_0);),
            OperationKind::Instant => {
                quote!(let start = machine.start(); machine.give(start + argument_0);)
            }
            OperationKind::StandIn => quote! {
                let stand_in = StandIn::default();
                machine.give(stand_in.clone());
                machine.watch(move || stand_in.calls());
            },
            OperationKind::Script => {
                let call = operation
                    .template
                    .fill(speller, &[&[quote!(argument_0.clone())], &operands[1..]].concat())?;
                quote!(machine.give(#call);)
            }
            // Giving no value abandons the trial, and is quicker than a panic.
            OperationKind::Unwrap { error } => {
                let variant =
                    if error { quote!(std::result::Result::Err) } else { success(types[0]) };
                quote!(if let #variant(value) = argument_0 { machine.give(value) })
            }
            _ => {
                let mut call = operation.fill(self.api, speller, &operands)?;
                if operation.function().is_some_and(|it| it.is_test_code)
                    && !matches!(types.first(), Some(Ty::Mutable(_)))
                {
                    call = quote!(mcdc_harness::unrecorded(move || #call));
                }
                let is_failure = output.success().map(|_| success(output)).map(|success| {
                    quote!(machine.set_failure(if let #success(_) = result { false } else { true });)
                });
                quote!(let result: #result_type = #call; #is_failure machine.give(result);)
            }
        };
        Some(quote!(#(#takes)* #give))
    }

    /// Adds the items that let the harness describe values of `ty`, and of the types within it.
    fn inspect(&mut self, ty: &Ty) {
        let api = self.api;
        let (Some(node), Some(scope)) = (api.node_of(ty), api.krate.scope_of([ty])) else { return };
        let home = api
            .krate
            .home_of(&api.krate.names.fake(ty).cloned().into_iter().fold(scope, Visibility::and));
        let speller = Speller::for_harness(api.krate, home);
        let Some(name) = speller.ty(ty).filter(|_| !self.has(HarnessItem::Traits(node))) else {
            return;
        };
        let definition = api.debug_info.definition(ty).filter(|definition| definition.is_open());
        if !is_unsized(ty) {
            let (id, number) = (quote!(std::any::TypeId::of::<#name>()), node as u32);
            let signature = quote!((inspectors: &mut mcdc_harness::Inspectors));
            let traits = quote!(#signature {
                let probe = mcdc_harness::TraitCheck::<#name>::NEW;
                inspectors.add_traits((#number, #id), probe.debug(), probe.display(), probe.partial_eq(), probe.copy());
            });
            self.items.insert(HarnessItem::Traits(node), (home, traits));
            if let Some(parts) =
                self.destructurer(ty, &speller).filter(|_| api.nodes[node].leaf.is_none())
            {
                let destructurer = quote!(#signature {
                    fn parts_of(any: &dyn std::any::Any) -> mcdc_harness::Parts<'_> {
                        let value = mcdc_harness::cast::<#name>(any);
                        #parts
                    }
                    inspectors.add_destructurer(#id, parts_of);
                });
                self.items.insert(HarnessItem::Destructurer(node), (home, destructurer));
            }
        }
        let fields =
            definition.iter().flat_map(|definition| definition.fields()).map(|field| &field.ty);
        let parts = ty.parts().iter().filter(|_| !matches!(ty, Ty::Dyn(_)));
        parts.chain(fields).for_each(|part| self.inspect(part));
    }

    /// An expression for the variant and the parts of `value`.
    fn destructurer(&self, ty: &Ty, speller: &Speller<'_>) -> Option<TokenStream> {
        let items = quote!(mcdc_harness::items(&value[..]));
        let only = quote!(mcdc_harness::fields(0, &[&**value]));
        Some(match (ty, ty.parts()) {
            (Ty::Shared(_) | Ty::Mutable(_), [Ty::Slice(_)]) | (Ty::Array(..), _) => items,
            (Ty::Shared(_) | Ty::Mutable(_), [target]) if !is_unsized(target) => only,
            (Ty::Tuple(parts), _) => {
                let positions = (0..parts.len()).map(Literal::usize_unsuffixed);
                quote!(mcdc_harness::fields(0, &[#(&value.#positions),*]))
            }
            _ if ty.path() == Ty::VEC => items,
            (_, [held]) if ty.path() == Ty::BOX && !is_unsized(held) => only,
            _ => {
                let definition = self.api.debug_info.definition(ty).filter(|it| it.is_open())?;
                let arm = |(number, variant): (u32, &Variant)| {
                    let names: Vec<_> = (0..variant.fields.len())
                        .map(|index| ident(&format!("field_{index}")))
                        .collect();
                    let pattern = speller.variant(
                        ty,
                        variant,
                        &names.iter().map(|it| quote!(#it)).collect::<Vec<_>>(),
                    )?;
                    Some(quote!(#pattern => mcdc_harness::fields(#number, &[#(#names),*]),))
                };
                let arms: TokenStream = (0..).zip(&definition.0).map(arm).collect::<Option<_>>()?;
                quote!(match value { #arms _ => mcdc_harness::fields(!0, &[]) })
            }
        })
    }

    pub fn appendices(&self, stand_ins: &StandIns) -> Appendices<'a, HarnessItem> {
        let mut appendices = Appendices::with_library(self.api.krate);
        stand_ins.append(self.api.krate, &mut appendices, |number, method| {
            Some(HarnessItem::Method(number, method?))
        });
        for (item, (home, code)) in &self.items {
            let name = item.name();
            appendices.push_function(*home, *item, &quote!(fn #name #code));
        }
        appendices.push(0, None, self.server());
        appendices
    }

    fn server(&self) -> TokenStream {
        let operations = self.api.numbered().map(|(id, _)| {
            let name = HarnessItem::Operation(id).name();
            if self.has(HarnessItem::Operation(id)) {
                quote!(std::option::Option::Some(McdcItems::#name))
            } else {
                quote!(std::option::Option::None)
            }
        });
        let inspectors = self
            .items
            .keys()
            .filter(|item| !matches!(item, HarnessItem::Operation(_)))
            .map(|item| item.name());
        quote! {
            #[test]
            fn serve() {
                static OPERATIONS: &[std::option::Option<mcdc_harness::OperationFn>] = &[#(#operations),*];
                static INSPECTORS: &[fn(&mut mcdc_harness::Inspectors)] = &[#(McdcItems::#inspectors),*];
                crate::__mcdc::observe(mcdc_harness::on_hit);
                crate::__mcdc::observe_operands(mcdc_harness::on_operand);
                crate::__mcdc::observe_switches(mcdc_harness::on_switch);
                mcdc_harness::serve(OPERATIONS, INSPECTORS).unwrap();
            }
        }
    }
}

/// The variant of an `Option` or a `Result` that holds its value.
fn success(ty: &Ty) -> TokenStream {
    match ty.path() {
        Ty::OPTION => quote!(std::option::Option::Some),
        _ => quote!(std::result::Result::Ok),
    }
}

fn is_unsized(ty: &Ty) -> bool {
    matches!(ty, Ty::Slice(_) | Ty::Dyn(_))
        || matches!(ty.path(), "str" | "std::path::Path" | "std::ffi::OsStr")
}
