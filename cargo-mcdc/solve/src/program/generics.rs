//! Reads generic parameters: a struct's `const` parameter, and the bounds on a parameter's type.

use super::cache::CapacityArgument;
use super::read::ParsedProgram;
use super::ty::{SureMeaning, SymType};
use mcdc_source::items::{Certainty, Container, DefId, DefKind, Meaning, Namespace, ScopeId};
use mcdc_source::tokens::{segments_of, unraw};
use syn::{GenericArgument, GenericParam, Type, TypeParamBound};

impl ParsedProgram {
    /// The type and `const` parameters of a struct.
    fn parameters(&self, owner: DefId) -> Option<Vec<&GenericParam>> {
        let definition = self.items.get(owner);
        let key = (self.items.path_of(definition.scope).into(), definition.name.clone());
        let all = &self.uses().generics.get(&key)?.as_ref()?.params;
        Some(all.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect())
    }

    /// The struct that `ty` names without an alias, and its type and `const` arguments.
    fn arguments<'t>(
        &self,
        scope: ScopeId,
        ty: &'t Type,
    ) -> Option<(DefId, Vec<&'t GenericArgument>)> {
        let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return None };
        let syn::PathArguments::AngleBracketed(list) = &path.segments.last()?.arguments else {
            return None;
        };
        let meaning =
            self.items.meaning(scope, &segments_of(path), Namespace::Type, Certainty::Sure);
        let Meaning::Item(id) = meaning? else { return None };
        Some((
            id,
            list.args.iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_))).collect(),
        ))
    }

    /// Which of a struct's parameters is the first `const` of type `usize`.
    pub fn capacity_position(&self, owner: DefId) -> Option<usize> {
        let scope = Some(self.items.get(owner).scope).filter(|_| self.items.is_generic(owner))?;
        let is_it = |parameter: &&GenericParam| matches!(parameter, GenericParam::Const(it) if self.type_of(scope, &it.ty) == SymType::USIZE);
        self.cache.capacity_positions.get(owner, || self.parameters(owner)?.iter().position(is_it))
    }

    /// The argument that `ty` gives for that parameter.
    pub fn capacity_argument(&self, scope: ScopeId, ty: &Type) -> Option<CapacityArgument> {
        let (owner, arguments) = self.arguments(scope, ty)?;
        let path = match arguments.get(self.capacity_position(owner)?)? {
            GenericArgument::Const(value) => {
                return self.items.number(scope, value).map(CapacityArgument::Literal);
            }
            // The parser takes a lone name for a type.
            GenericArgument::Type(Type::Path(syn::TypePath { qself: None, path, .. })) => path,
            _ => return None,
        };
        let SureMeaning::Defined(id) = self.resolve(scope, path, Namespace::Value) else {
            return None;
        };
        match self.items.get(id).kind {
            DefKind::Constant(_, Some(_)) => Some(CapacityArgument::Constant(id)),
            DefKind::Constant(_, None) => Some(CapacityArgument::Parameter(id)),
            _ => None,
        }
    }

    /// The `N` of `impl<const N: usize> Buffer<N>`, if `function` stands in such a block.
    pub fn capacity_parameter(&self, function: DefId) -> Option<DefId> {
        let (Container::Inherent(ty) | Container::TraitImpl(ty, ..)) =
            &self.items.function(function)?.container
        else {
            return None;
        };
        match self.capacity_argument(self.items.get(function).scope, ty)? {
            CapacityArgument::Parameter(id) => Some(id),
            _ => None,
        }
    }

    /// Whether the `impl` of `method` is sure to be for every instance of the struct `owner`.
    pub(super) fn is_for_all_arguments(&self, owner: DefId, method: DefId) -> bool {
        let is_general = || {
            let (function, scope) = (self.items.function(method)?, self.items.get(method).scope);
            let Container::Inherent(ty) = &function.container else { return None };
            let (generics, count) = (&function.outer_generics, self.parameters(owner)?.len());
            Some(
                self.arguments(scope, ty)?.0 == owner
                    && generics.where_clause.is_none()
                    && generics.const_params().count() == count,
            )
        };
        !self.items.is_generic(owner) || is_general() == Some(true)
    }

    /// The traits that bound the generic type of the parameter `name`, or of what that refers to.
    pub fn bounds_of_parameter(&self, function: DefId, name: &str) -> Vec<&syn::Path> {
        let Some(function) = self.items.function(function) else { return Vec::new() };
        let declared = function.signature.inputs.iter().find_map(|input| match input {
            syn::FnArg::Typed(typed)
                if matches!(&*typed.pat, syn::Pat::Ident(it) if unraw(&it.ident) == name) =>
            {
                Some(if let Type::Reference(it) = &*typed.ty { &*it.elem } else { &*typed.ty })
            }
            _ => None,
        });
        let mut bounds = Vec::new();
        match declared {
            Some(Type::ImplTrait(ty)) => bounds.extend(&ty.bounds),
            Some(Type::Path(syn::TypePath { qself: None, path, .. })) => {
                let all = [&function.outer_generics, &function.signature.generics];
                let mut parameters = all.iter().flat_map(|it| it.type_params());
                let Some(parameter) = parameters.find(|it| path.is_ident(&it.ident)) else {
                    return Vec::new();
                };
                bounds.extend(&parameter.bounds);
                for predicate in
                    all.iter().flat_map(|it| &it.where_clause).flat_map(|it| &it.predicates)
                {
                    if let syn::WherePredicate::Type(it) = predicate
                        && matches!(&it.bounded_ty, Type::Path(ty) if ty.qself.is_none() && ty.path.is_ident(&parameter.ident))
                    {
                        bounds.extend(&it.bounds);
                    }
                }
            }
            _ => {}
        }
        let paths = bounds.into_iter().map(|bound| match bound {
            TypeParamBound::Trait(it) => Some(&it.path),
            _ => None,
        });
        paths.flatten().collect()
    }
}
