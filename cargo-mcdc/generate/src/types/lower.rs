//! Converts syn's types to [`Ty`], both for the user's source and for the names in debug
//! information.

use super::Ty;
use super::ident::ident;
use mcdc_source::tokens::{last_segment, replace_words, segments_of};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, PathArguments, Type, TypeParamBound};

/// Holds the function that resolves a path, with its generic arguments, to a type.
pub struct Lowering<'a>(pub &'a dyn Fn(&[String], Vec<Ty>) -> Ty);

impl Ty {
    /// Reads a name as rustc writes it in debug information.
    pub fn parse(name: &str) -> Self {
        let lowering = Lowering(&|path, arguments| Self::named(&path.join("::"), arguments));
        let parsed = name.parse().map_err(syn::Error::from).map(escaped).and_then(syn::parse2);
        let Ok(mut ty) = parsed else { return Self::Unwritable(name.into()) };
        SingleTuples.visit_type_mut(&mut ty);
        lowering.ty(&ty)
    }
}

/// Debug information has `(A,)` as `(A)`. Its only other parentheses are round a trait object.
struct SingleTuples;

impl VisitMut for SingleTuples {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Paren(syn::TypeParen { elem, .. }) = ty
            && !matches!(**elem, Type::TraitObject(_))
        {
            *ty = syn::parse_quote!((#elem,));
        }
    }
}

/// Debug information has a module `r#async` as `async`.
fn escaped(tokens: TokenStream) -> TokenStream {
    replace_words(tokens, |word, [follows_colon, _]| {
        follows_colon.then(|| ident(&word.to_string()).into_token_stream())
    })
}

fn is_async(path: &syn::Path) -> bool {
    matches!(&*last_segment(path), "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce")
}

impl Lowering<'_> {
    pub fn ty(&self, ty: &Type) -> Ty {
        match ty {
            Type::Never(_) => Ty::plain(Ty::NEVER),
            Type::Paren(inner) => self.ty(&inner.elem),
            Type::Group(inner) => self.ty(&inner.elem),
            Type::Reference(to) if to.mutability.is_some() => self.ty(&to.elem).mutable(),
            Type::Reference(to) => self.ty(&to.elem).shared(),
            Type::Slice(slice) => self.ty(&slice.elem).slice(),
            Type::Array(array) => {
                Ty::named(Ty::ARRAY, [self.ty(&array.elem), self.constant(&array.len)])
            }
            Type::Tuple(tuple) => Ty::Tuple(tuple.elems.iter().map(|it| self.ty(it)).collect()),
            Type::FnPtr(function) => {
                self.function(function.inputs.iter().map(|input| &input.ty), &function.output)
            }
            Type::TraitObject(object) => Ty::Dyn(self.object(&object.bounds)),
            Type::Path(syn::TypePath { qself: Some(own), path, .. }) => {
                Ty::Projection(Box::new(self.ty(&own.ty)), last_segment(path))
            }
            Type::Path(named) => self.path(&named.path),
            other => Ty::Unwritable(other.to_token_stream().to_string()),
        }
    }

    /// `Fn(A) -> B` and its kin become [`Ty::Function`].
    pub fn path(&self, path: &syn::Path) -> Ty {
        let argument = |argument: &GenericArgument| match argument {
            GenericArgument::Type(ty) => Some(self.ty(ty)),
            GenericArgument::Const(value) => Some(self.constant(value)),
            GenericArgument::AssocType(it) => {
                Some(Ty::Binding(it.ident.to_string(), Box::new(self.ty(&it.ty))))
            }
            _ => None,
        };
        let arguments = match path.segments.last().map(|segment| &segment.arguments) {
            Some(PathArguments::AngleBracketed(list)) => {
                list.args.iter().filter_map(argument).collect()
            }
            Some(PathArguments::Parenthesized(it)) => {
                let inputs = it.inputs.iter().map(|input| self.ty(&input.ty));
                let output = self.output(&it.output);
                let output = if is_async(path) { Ty::named(Ty::READY, [output]) } else { output };
                return Ty::Function(inputs.chain([output]).collect());
            }
            _ => Vec::new(),
        };
        (self.0)(&segments_of(path), arguments)
    }

    /// The traits among `bounds`, without lifetimes and `?Sized`.
    pub fn bounds<'b>(&self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Vec<Ty> {
        let lower = |bound: &TypeParamBound| match bound {
            TypeParamBound::Trait(syn::TraitBound { maybe: None, path, .. }) => {
                [Some(self.path(path)), is_async(path).then(|| Ty::plain(Ty::ASYNC_FN))]
            }
            _ => [None, None],
        };
        bounds.into_iter().flat_map(lower).flatten().collect()
    }

    /// The traits of an object. One such as `Fn` holds a [`Ty::Function`].
    fn object<'b>(&self, bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Vec<Ty> {
        let lower = |bound: &TypeParamBound| {
            let TypeParamBound::Trait(bound) = bound else { return None };
            let (name, ty) = (last_segment(&bound.path), self.path(&bound.path));
            let function = match ty {
                Ty::Function(_) => Some(ty.clone()),
                _ => self.unsugared(&bound.path).filter(|_| Ty::CALLABLE.contains(&ty.path())),
            };
            Some(function.map_or(ty, |it| Ty::named(&format!("std::ops::{name}"), [it])))
        };
        bounds.into_iter().filter_map(lower).collect()
    }

    /// Debug information has `Fn<(A), Output = B>` for `Fn(A) -> B`.
    fn unsugared(&self, path: &syn::Path) -> Option<Ty> {
        let PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else {
            return None;
        };
        let (
            Some(GenericArgument::Type(Type::Tuple(inputs))),
            Some(GenericArgument::AssocType(output)),
        ) = (list.args.first(), list.args.last())
        else {
            return None;
        };
        Some(Ty::Function(inputs.elems.iter().chain([&output.ty]).map(|it| self.ty(it)).collect()))
    }

    pub fn output(&self, output: &syn::ReturnType) -> Ty {
        if let syn::ReturnType::Type(_, ty) = output { self.ty(ty) } else { Ty::UNIT }
    }

    fn function<'b>(&self, inputs: impl Iterator<Item = &'b Type>, output: &syn::ReturnType) -> Ty {
        Ty::Function(inputs.map(|ty| self.ty(ty)).chain([self.output(output)]).collect())
    }

    fn constant(&self, value: &syn::Expr) -> Ty {
        match value {
            syn::Expr::Path(named) => self.path(&named.path),
            literal => Ty::Constant(literal.to_token_stream().to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_types_get_their_public_path_and_lose_their_allocator() {
        let ty =
            Ty::parse("alloc::vec::Vec<core::num::error::ParseIntError, alloc::alloc::Global>");
        assert_eq!(ty, Ty::Named(Ty::VEC.into(), vec![Ty::plain("std::num::ParseIntError")]));
    }

    #[test]
    fn compound_names_are_taken_apart() {
        let ty = Ty::parse("&mut (a::Ring<u8, 4>, &[[i16; 2]], &dyn core::fmt::Write)");
        assert_eq!(ty.to_string(), "&mut (Ring<u8, 4>, &[[i16; 2]], &dyn Write)");
    }

    #[test]
    fn parentheses_make_a_tuple_unless_they_hold_an_object() {
        assert_eq!(Ty::parse("&(u8)"), Ty::Tuple(vec![Ty::plain("u8")]).shared());
        assert_eq!(Ty::parse("(u8,)").to_string(), "(u8,)");
        assert_eq!(Ty::parse("&(dyn k::Port + core::marker::Send)").to_string(), "&dyn Port");
    }

    #[test]
    fn the_object_of_a_closure_has_its_parameters() {
        for (inputs, shown) in [("()", ""), ("(u8, i8)", "u8, i8"), ("((u8, i8))", "(u8, i8)")] {
            let name = format!("dyn core::ops::function::FnMut<{inputs}, Output=bool>");
            assert_eq!(Ty::parse(&name).to_string(), format!("dyn FnMut({shown}) -> bool"));
        }
    }

    #[test]
    fn a_module_may_be_named_by_a_keyword() {
        let own = Ty::named("k::async::Bus", [Ty::plain("k::type::Pin")]);
        assert_eq!(Ty::parse("&mut k::async::Bus<k::type::Pin>"), own.mutable());
    }

    #[test]
    fn a_closure_cannot_be_written() {
        assert!(matches!(Ty::parse("a::f::{closure_env#0}"), Ty::Unwritable(_)));
    }
}
