//! One `impl` of a trait for the stand-in, and its text.

use super::body::StandInMethod;
use super::constants::{AssociatedConstant, Wrapper};
use super::embedded;
use crate::source::{CrateLayout, Program, Speller};
use crate::types::{Ty, ident};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub struct StandInImpl {
    pub implements: Ty,
    /// Set if it is for a wrapper, and not for the stand-in itself.
    pub(super) wrapper: Option<Wrapper>,
    /// It stands in this home's generated module, where the names in its signatures resolve.
    pub home: usize,
    /// The associated types that the code asks for.
    pub(super) required_types: BTreeMap<String, Ty>,
    /// The paths of the other traits that it needs the stand-in to have.
    pub(super) supertraits: BTreeSet<String>,
    pub(super) attributes: TokenStream,
    pub(super) lifetimes: Vec<syn::Lifetime>,
    /// The associated types, in the order of their declarations.
    pub(super) types: Vec<(String, Ty)>,
    pub(super) constants: Vec<AssociatedConstant>,
    pub(super) methods: Vec<StandInMethod>,
    /// Whether rustc has yet to name the supertraits. It names only those that a type lacks.
    pub(super) has_unknown_supertraits: bool,
    pub(super) is_dropped: bool,
}

impl StandInImpl {
    /// The name of the type that it is for.
    pub fn implementor(&self) -> String {
        self.wrapper.as_ref().map_or("StandIn".into(), Wrapper::name)
    }

    pub fn header(&self, krate: &CrateLayout) -> TokenStream {
        let (speller, lifetimes) = (Speller::new(krate, self.home), &self.lifetimes);
        let (constants, ty) = self.wrapper.as_ref().map(Wrapper::generics).unzip();
        let parameters = Vec::from_iter(lifetimes.iter().map(|it| quote!(#it)).chain(constants));
        let parameters = (!parameters.is_empty()).then(|| quote!(<#(#parameters),*>));
        let ty = ty.unwrap_or_else(|| quote!(StandIn));
        if lifetimes.is_empty() {
            let implements = speller.ty(&self.implements);
            return quote!(impl #parameters #implements for #ty);
        }
        let name = speller.item(self.implements.path());
        let types = self.implements.parts().iter().map(|ty| speller.ty(ty));
        quote!(impl #parameters #name<#(#lifetimes),* #(, #types)*> for #ty)
    }

    pub fn code(&self, krate: &CrateLayout) -> TokenStream {
        let (opening, items, methods) =
            (self.opening(krate), self.items(krate), self.method_texts(krate));
        quote!(#opening { #items #(#methods)* })
    }

    pub(super) fn opening(&self, krate: &CrateLayout) -> TokenStream {
        [self.attributes.clone(), self.header(krate)].into_iter().collect()
    }

    /// Its associated constants and types.
    pub(super) fn items(&self, krate: &CrateLayout) -> TokenStream {
        let are_parameters = self.wrapper.as_ref().is_some_and(|it| it.of == self.implements);
        let constants = self.constants.iter().filter_map(|it| it.item(are_parameters));
        let types = self.types.iter().map(|(name, ty)| {
            let (name, ty) = (ident(name), Speller::new(krate, self.home).ty(ty));
            quote!(type #name = #ty;)
        });
        constants.chain(types).collect()
    }

    pub(super) fn method_texts(&self, krate: &CrateLayout) -> impl Iterator<Item = TokenStream> {
        let this = if self.wrapper.is_some() { quote!(self.0) } else { quote!(self) };
        self.methods.iter().map(move |it| it.code(krate, &Speller::new(krate, self.home), &this))
    }

    /// `ty`, with the associated types that have been chosen in place of their names.
    pub(super) fn resolved(&self, ty: &Ty) -> Ty {
        let chosen =
            self.types.iter().find(|(own, _)| matches!(ty, Ty::Projection(_, name) if name == own));
        chosen.map_or_else(|| ty.map(&mut |part| self.resolved(part)), |(_, ty)| ty.clone())
    }

    pub(super) fn add_method(&mut self, signature: syn::Signature) -> bool {
        let is_new = self.methods.iter().all(|it| it.signature.ident != signature.ident);
        self.methods.extend(is_new.then(|| StandInMethod::new(&[], signature)));
        is_new
    }

    pub(super) fn add_type(&mut self, name: &str, suggested: Option<Ty>) -> bool {
        let usual = || embedded::associated_type(&self.implements, name);
        let ty = self.required_types.get(name).cloned().or(suggested).unwrap_or_else(usual);
        let is_new = self.types.iter().all(|(own, _)| own != name);
        self.types.extend(is_new.then(|| (name.into(), ty)));
        is_new
    }

    pub(super) fn add_constant(
        &mut self,
        program: &Program,
        name: syn::Ident,
        ty: syn::Type,
        provided: Option<syn::Expr>,
    ) -> bool {
        let is_new = self.constants.iter().all(|it| it.name != name);
        self.constants.extend(
            is_new.then(|| AssociatedConstant::new(program, self.home, name, ty, provided)),
        );
        is_new
    }
}
