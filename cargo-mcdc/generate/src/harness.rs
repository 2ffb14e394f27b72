//! The code that is appended to the user's crate, in the mirror, so that the search can call it.
//!
//! Each item stands on a line of its own. An error therefore names its item, which is dropped.

use super::api::{Api, NodeId, Operation, OperationId, Role, Speller, ident};
use super::prelude::prelude;
use super::types::{Ty, Variant};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// The test that serves trials.
pub const SERVE: &str = "__mcdc_harness::serve";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Operation(OperationId),
    /// Says which traits a type has.
    Traits(NodeId),
    /// Takes a type's values apart.
    Opener(NodeId),
}

pub struct Harness<'a> {
    api: &'a Api,
    /// Each with its file.
    items: BTreeMap<Item, (usize, TokenStream)>,
}

/// Text for the end of a file, with what stands on each line of it.
pub struct Appendix<T> {
    pub text: String,
    pub lines: Vec<Option<T>>,
}

impl<T> Default for Appendix<T> {
    fn default() -> Self {
        Self { text: String::new(), lines: Vec::new() }
    }
}

impl<T> Appendix<T> {
    pub fn push(&mut self, owner: Option<T>, line: impl ToString) {
        self.text += &(line.to_string() + "\n");
        self.lines.push(owner);
    }
}

impl Item {
    fn name(self) -> proc_macro2::Ident {
        match self {
            Self::Operation(id) => format_ident!("operation_{id}"),
            Self::Traits(node) => format_ident!("traits_{node}"),
            Self::Opener(node) => format_ident!("opener_{node}"),
        }
    }
}

impl<'a> Harness<'a> {
    pub fn new(api: &'a Api, operations: impl IntoIterator<Item = OperationId>) -> Self {
        let mut harness = Self { api, items: BTreeMap::new() };
        for id in operations {
            let operation = api.operation(id);
            let file = api.home(operation);
            if let Some(body) = harness.operation(operation, &Speller::new(&api.krate, file)) {
                let signature = quote!((machine: &mut mcdc_harness::Machine));
                harness.items.insert(Item::Operation(id), (file, quote!(#signature { #body })));
            }
            harness.inspect(api.ty(operation.output));
        }
        harness
    }

    pub fn has(&self, item: Item) -> bool {
        self.items.contains_key(&item)
    }

    pub fn remove(&mut self, item: Item) {
        self.items.remove(&item);
    }

    fn operation(&self, operation: &Operation, speller: &Speller<'_>) -> Option<TokenStream> {
        let types: Vec<_> = operation.inputs.iter().map(|&input| self.api.ty(input)).collect();
        let output = self.api.ty(operation.output);
        let result_type = speller.ty(output).filter(|_| output.path() != "!").unwrap_or(quote!(_));
        let names: Vec<_> =
            (0..types.len()).map(|index| format_ident!("argument_{index}")).collect();
        let mut takes = Vec::new();
        for (index, (ty, name)) in types.iter().zip(&names).enumerate().rev() {
            let may_be_step = index == 0 && !ty.referent().is_standard();
            let (take, ty) = match (&operation.role, ty) {
                (Role::List, _) => (quote!(take_all), *ty),
                (Role::Borrow { mutable }, _) => {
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
        let give = match operation.role {
            Role::List => quote!(machine.give(argument_0);),
            // Not to give a value is to give up on the trial, which is quicker than a panic.
            Role::Unwrap { error } => {
                let content = if error { quote!(argument_0.err()) } else { quote!(argument_0) };
                quote!(for value in #content { machine.give(value) })
            }
            _ => {
                let call = operation.template.fill(speller, &operands)?;
                let declined = output
                    .success()
                    .map(|_| quote!(machine.set_declined(result.iter().len() == 0);));
                quote!(let result: #result_type = #call; #declined machine.give(result);)
            }
        };
        Some(quote!(#(#takes)* #give))
    }

    /// Adds what describes `ty` and the types within it.
    fn inspect(&mut self, ty: &Ty) {
        let api = self.api;
        let (Some(node), Some(scope)) = (api.node_of(ty), api.scope_of(ty)) else { return };
        let file = api.krate.home_of(&scope);
        let speller = Speller::new(&api.krate, file);
        let Some(name) = speller.ty(ty).filter(|_| !self.has(Item::Traits(node))) else { return };
        let definition = api.debug_info.definition(ty).filter(|definition| definition.is_open());
        if !is_unsized(ty) {
            let (id, number) = (quote!(std::any::TypeId::of::<#name>()), node as u32);
            let signature = quote!((inspectors: &mut mcdc_harness::Inspectors));
            let traits = quote!(#signature {
                let probe = mcdc_harness::Probe::<#name>::NEW;
                inspectors.add_traits((#number, #id), probe.debug(), probe.display(), probe.partial_eq());
            });
            self.items.insert(Item::Traits(node), (file, traits));
            if let Some(parts) =
                self.opener(ty, &speller).filter(|_| api.nodes[node].leaf.is_none())
            {
                let opener = quote!(#signature {
                    inspectors.add_opener(#id, |any| any.downcast_ref::<#name>().map(|value| -> mcdc_harness::Parts { #parts }));
                });
                self.items.insert(Item::Opener(node), (file, opener));
            }
        }
        let fields =
            definition.iter().flat_map(|definition| definition.fields()).map(|field| &field.ty);
        ty.parts().iter().chain(fields).for_each(|part| self.inspect(part));
    }

    /// An expression for the variant and the parts of `value`.
    fn opener(&self, ty: &Ty, speller: &Speller<'_>) -> Option<TokenStream> {
        let items = quote!((0, value.iter().map(|item| item as _).collect()));
        let only = quote!((0, vec![&**value as _]));
        Some(match (ty, ty.parts()) {
            (Ty::Shared(_) | Ty::Mutable(_), [Ty::Slice(_)]) | (Ty::Array(..), _) => items,
            (Ty::Shared(_) | Ty::Mutable(_), [target]) if !is_unsized(target) => only,
            (Ty::Tuple(parts), _) => {
                let positions = (0..parts.len()).map(Literal::usize_unsuffixed);
                quote!((0, vec![#(&value.#positions as _),*]))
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
                    Some(quote!(#pattern => (#number, vec![#(#names as _),*]),))
                };
                let arms: TokenStream = (0..).zip(&definition.0).map(arm).collect::<Option<_>>()?;
                quote!(match value { #arms _ => (!0, vec![]) })
            }
        })
    }

    /// By index into the crate's files.
    pub fn appendices(&self) -> BTreeMap<usize, Appendix<Item>> {
        let mut by_file: BTreeMap<usize, Vec<_>> = BTreeMap::from([(0, Vec::new())]);
        for (item, (file, code)) in &self.items {
            by_file.entry(*file).or_default().push((*item, code));
        }
        let appendix = |(file, items): (usize, Vec<(Item, &TokenStream)>)| {
            let mut appendix = Appendix::default();
            let prelude = prelude(&self.api.krate, file);
            appendix.push(None, "#[cfg(test)] pub(crate) mod __mcdc_harness {");
            appendix.push(
                None,
                quote! {
                    #(#prelude)*
                    extern crate mcdc_harness;
                    use self::mcdc_harness::{Absent as _, helpers::*};
                },
            );
            for (item, code) in items {
                // An inherent `impl` may stand anywhere, so the root can reach into private modules.
                let name = item.name();
                appendix.push(
                    Some(item),
                    quote!(impl crate::__mcdc_harness::McdcItems { pub(crate) fn #name #code }),
                );
            }
            if file == 0 {
                appendix.push(None, self.server());
            }
            appendix.push(None, "}");
            (file, appendix)
        };
        by_file.into_iter().map(appendix).collect()
    }

    fn server(&self) -> TokenStream {
        let operations = self.api.numbered().map(|(id, _)| {
            let name = Item::Operation(id).name();
            if self.has(Item::Operation(id)) {
                quote!(std::option::Option::Some(McdcItems::#name))
            } else {
                quote!(std::option::Option::None)
            }
        });
        let inspectors = self
            .items
            .keys()
            .filter(|item| !matches!(item, Item::Operation(_)))
            .map(|item| item.name());
        quote! {
            pub(crate) struct McdcItems;

            #[test]
            fn serve() {
                static OPERATIONS: &[std::option::Option<mcdc_harness::Operation>] = &[#(#operations),*];
                static INSPECTORS: &[fn(&mut mcdc_harness::Inspectors)] = &[#(McdcItems::#inspectors),*];
                crate::__mcdc::observe(mcdc_harness::on_hit);
                crate::__mcdc::observe_operands(mcdc_harness::on_operand);
                mcdc_harness::serve(OPERATIONS, INSPECTORS).unwrap();
            }
        }
    }
}

fn is_unsized(ty: &Ty) -> bool {
    matches!(ty, Ty::Slice(_) | Ty::Dyn(_)) || matches!(ty.path(), "str" | "std::path::Path")
}
