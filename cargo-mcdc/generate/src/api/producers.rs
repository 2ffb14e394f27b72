//! Adds the operations that produce a value without calling the crate under test: literals,
//! variants, borrows, field accesses and other crates' constructors.

use super::closures::{constant_closures, gives_an_answer, held_closure};
use super::standard::standard_recipes;
use super::{Api, NodeId, OperationKind, Template, TypeNode};
use crate::source::variant_of;
use crate::stand_in::RequiredTraits;
use crate::types::{Ty, member};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// A longer array would not make a readable test.
const MAX_ARRAY: usize = 32;

pub fn operands(range: std::ops::Range<usize>) -> Vec<TokenStream> {
    range.map(|index| format_ident!("_{index}").into_token_stream()).collect()
}

impl Api<'_> {
    pub(super) fn add_producers(&mut self, node: NodeId) {
        let ty = self.ty(node).clone();
        self.add_constants(node);
        for (kind, tokens, inputs) in self.recipes(&ty) {
            let objects = ty.parts().first().map_or(&[][..], |held| self.objects_of(held));
            let chosen = objects.iter().filter(|(one, _)| inputs.first() == Some(one));
            let needs = chosen.flat_map(|(_, needs)| needs).map(|it| it.path().into()).collect();
            let inputs = inputs.iter().map(|input| self.node(input)).collect();
            let producer = self.add(kind, Template::new(tokens, [ty.clone()]), inputs, node);
            if let Some(id) = producer {
                self.operations[id as usize].needs = needs;
            }
            self.nodes[node].producers.extend(producer);
        }
        self.add_scripted_closure(node);
        // What a function returns is taken apart, so its parts need nodes too.
        for part in ty
            .parts()
            .iter()
            .filter(|part| !matches!(part, Ty::Constant(_)) && !matches!(ty, Ty::Dyn(_)))
        {
            self.node(part);
        }
    }

    /// A type that no function returns may still stand in a public field of one that is returned.
    pub(super) fn add_projections(&mut self) {
        let wholes: Vec<_> = (0..self.nodes.len()).filter(|&node| self.is_returned(node)).collect();
        // A producer such as `clone` needs a value of the very type that it produces.
        let needs_one = |id: u32, ty: &Ty| {
            self.operation(id).inputs.iter().any(|&input| self.ty(input).referent() == ty)
        };
        let lacks = |node: &TypeNode| {
            node.leaf.is_none() && node.producers.iter().all(|&id| needs_one(id, &node.ty))
        };
        let lacking: Vec<_> = self.nodes.iter().map(lacks).collect();
        for whole in wholes {
            let ty = self.ty(whole).clone();
            for (index, part) in
                ty.parts().iter().enumerate().filter(|_| matches!(ty, Ty::Tuple(_)))
            {
                let part = self.node(part);
                if self.nodes[part].leaf.is_none() {
                    let projection = self.add(
                        OperationKind::Build,
                        Template::new(quote!(_0), []),
                        vec![whole],
                        part,
                    );
                    projection.inspect(|&id| self.operations[id as usize].part = Some(index));
                    self.nodes[part].producers.extend(projection);
                }
            }
            let Some(definition) = self.debug_info.definition(&ty).filter(|_| !ty.is_standard())
            else {
                continue;
            };
            for variant in &definition.0 {
                for (index, field) in
                    variant.fields.iter().enumerate().filter(|(_, field)| field.public)
                {
                    let Some(part) = self.node_of(&field.ty).filter(|&part| lacking[part]) else {
                        continue;
                    };
                    let member = member(field.name.as_deref(), index);
                    let binding = |at| if at == index { quote!(part) } else { quote!(_) };
                    let pattern = variant_of(
                        &ty,
                        &quote!(N0),
                        variant,
                        &(0..variant.fields.len()).map(binding).collect::<Vec<_>>(),
                    );
                    let tokens = match variant.name {
                        None => quote!(_0.#member),
                        Some(_) => quote!(match _0 { #pattern => part, _ => unreachable!() }),
                    };
                    let projection = self.add(
                        OperationKind::Build,
                        Template::new(tokens, [ty.clone()]),
                        vec![whole],
                        part,
                    );
                    self.nodes[part].producers.extend(projection);
                }
            }
        }
    }

    fn recipes(&self, ty: &Ty) -> Vec<(OperationKind, TokenStream, Vec<Ty>)> {
        let build = |tokens, inputs| (OperationKind::Build, tokens, inputs);
        match ty {
            Ty::Shared(target) | Ty::Mutable(target) => {
                let mutable = matches!(ty, Ty::Mutable(_));
                let tokens = if mutable { quote!(&mut _0) } else { quote!(&_0) };
                let borrow =
                    |owner| (OperationKind::Borrow { mutable }, tokens.clone(), vec![owner]);
                self.owners(target).into_iter().map(borrow).collect()
            }
            // The parts of such a tuple belong together, as the ends of a channel do.
            Ty::Tuple(parts)
                if parts.len() > 1 && parts.iter().all(|part| self.is_opaque(part)) =>
            {
                Vec::new()
            }
            Ty::Tuple(parts) => {
                let operands = operands(0..parts.len());
                let comma = (parts.len() == 1).then(|| quote!(,));
                vec![build(quote!((#(#operands),* #comma)), parts.clone())]
            }
            Ty::Function(_) => {
                constant_closures(ty).into_iter().map(|tokens| build(tokens, Vec::new())).collect()
            }
            _ if let Some(function) = held_closure(ty) => {
                let constant = build(quote!(N0::new(_0)), vec![function.clone()]);
                Vec::from_iter(gives_an_answer(function).then_some(constant))
            }
            Ty::Named(_, held)
                if let [object] = &held[..]
                    && !self.objects_of(object).is_empty()
                    && standard_recipes(ty).iter().all(|it| !it.1.is_empty()) =>
            {
                self.objects_of(object)
                    .iter()
                    .map(|(ty, _)| build(quote!(N0::new(_0)), vec![ty.clone()]))
                    .collect()
            }
            Ty::Array(item, length) if *length <= MAX_ARRAY => {
                vec![build(quote!([_all]), vec![(**item).clone(); *length])]
            }
            Ty::Array(item, length) => {
                let length = proc_macro2::Literal::usize_unsuffixed(*length);
                vec![build(quote!([_0; #length]), vec![(**item).clone()])]
            }
            Ty::Named(path, _) if path == Ty::INSTANT => {
                vec![(
                    OperationKind::Instant,
                    quote!(_1 + _0),
                    vec![Ty::plain("std::time::Duration")],
                )]
            }
            Ty::Named(path, item) if path == Ty::VEC => {
                vec![(OperationKind::List, quote!(vec![_all]), item.clone())]
            }
            _ => {
                let known = standard_recipes(ty);
                // The compiler's own `proc_macro` works only while a macro is expanded.
                let is_foreign = !self.krate.names.is_local(ty.path())
                    && !["mcdc_harness", "proc_macro"].contains(&ty.krate());
                let is_unknown = is_foreign && known.is_empty();
                let foreign = if is_unknown { self.foreign_recipes(ty) } else { Vec::new() };
                let has_invariants =
                    !is_foreign && self.krate.types_with_invariants.contains(ty.short_name());
                let definition = self.debug_info.definition(ty);
                let definition =
                    definition.filter(|it| it.is_open() && known.is_empty() && !has_invariants);
                let variants =
                    definition.into_iter().flat_map(|definition| definition.0).map(|variant| {
                        let tokens = variant_of(
                            ty,
                            &quote!(N0),
                            &variant,
                            &operands(0..variant.fields.len()),
                        );
                        let inputs = variant.fields.iter().map(|field| field.ty.clone()).collect();
                        (OperationKind::Variant(variant), tokens, inputs)
                    });
                variants
                    .chain(
                        known
                            .into_iter()
                            .chain(foreign)
                            .map(|(tokens, inputs)| build(tokens, inputs)),
                    )
                    .collect()
            }
        }
    }

    pub(super) fn is_opaque(&self, ty: &Ty) -> bool {
        !ty.is_standard() && self.debug_info.definition(ty).is_some_and(|it| !it.is_open())
    }

    /// The types that can be coerced to `object`. Empty unless it is a trait object.
    pub(super) fn objects_of(&self, object: &Ty) -> &[(Ty, RequiredTraits)] {
        let first = object.parts().first().filter(|_| matches!(object, Ty::Dyn(_)));
        let found = self
            .objects
            .iter()
            .find(|(path, _)| first.is_some_and(|it| it.is_item(&Ty::plain(path))));
        found.map_or(&[], |(_, types)| types)
    }

    /// The types whose borrow coerces to a borrow of `target`.
    fn owners(&self, target: &Ty) -> Vec<Ty> {
        match target {
            Ty::Slice(item) => vec![Ty::named(Ty::VEC, [(**item).clone()])],
            Ty::Dyn(_) if let Some(function) = target.called_as() => {
                let constant = gives_an_answer(function).then(|| function.clone());
                constant.into_iter().chain([Ty::named(Ty::BOX, [target.clone()])]).collect()
            }
            Ty::Dyn(_) => self.objects_of(target).iter().map(|(ty, _)| ty.clone()).collect(),
            _ if target.path() == "str" => vec![Ty::plain(Ty::STRING)],
            _ if target.path() == "std::path::Path" => vec![Ty::plain("std::path::PathBuf")],
            _ if target.path() == "std::ffi::OsStr" => vec![Ty::plain("std::ffi::OsString")],
            _ => vec![target.clone()],
        }
    }
}
