//! Instantiates a generic function from its source, at types that the tests do not use it at.
//!
//! This serves functions that no test calls, and writers and readers, which must be able to fail.
//! A wrong guess does not compile, and is dropped.

use super::makers::helper;
use super::spelling::PRELUDE;
use super::{Api, Leaf};
use crate::source::Declaration;
use crate::types::{Instance, Ty, generic_arguments, joined};
use mcdc_source::items::Owner;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, TypeParamBound};

pub type Bindings = BTreeMap<String, Ty>;

/// Type aliases may refer to each other, or by mistake to themselves.
const MAX_ALIASES: usize = 8;

/// For a const parameter: small enough to fill.
const SMALL_SIZE: &str = "3";

/// A type parameter, which may stand for an `impl Trait` argument.
struct Parameter {
    name: String,
    bounds: Vec<syn::Path>,
}

impl Api {
    /// What `ty` means in `module`.
    fn lower(
        &self,
        ty: &syn::Type,
        module: &str,
        bindings: &Bindings,
        aliases: usize,
    ) -> Option<Ty> {
        Ty::lower(ty, &|path, arguments| {
            let path = joined(path);
            if let Some(bound) = bindings.get(&path) {
                return Some(bound.clone());
            }
            let item = self.item(module, &path)?;
            if let Some((module, names, ty)) = self.krate.names.alias(&item) {
                return self.lower(
                    &ty,
                    module,
                    &names.iter().cloned().zip(arguments).collect(),
                    aliases.checked_sub(1)?,
                );
            }
            let result = |error| {
                Ty::named(
                    Ty::RESULT,
                    [arguments.first().cloned().unwrap_or(Ty::UNIT), Ty::plain(error)],
                )
            };
            Some(match item.as_str() {
                "std::io::Result" => result("std::io::Error"),
                "std::fmt::Result" => result("std::fmt::Error"),
                _ => Ty::named(&item, arguments),
            })
        })
    }

    /// The full path of the item that `path` names in `module`.
    pub(super) fn item(&self, module: &str, path: &str) -> Option<String> {
        // `use std::str` brings in a module, and leaves the type as it is.
        if path == "str" || Leaf::of(&Ty::plain(path)).is_some() {
            return Some(path.into());
        }
        let item = self.krate.names.resolve(module, path)?;
        let in_prelude = PRELUDE.into_iter().find(|full| full.rsplit("::").next() == Some(&item));
        Some(Ty::plain(in_prelude.unwrap_or(&item)).path().into())
    }

    pub(super) fn self_type(&self, declaration: &Declaration, bindings: &Bindings) -> Option<Ty> {
        match &declaration.owner {
            Owner::Module => None,
            Owner::Trait(_) => bindings.get("Self").cloned(),
            Owner::Inherent(ty) | Owner::TraitImpl(ty, ..) => {
                self.lower(ty, &declaration.module, bindings, MAX_ALIASES)
            }
        }
    }

    pub(super) fn find_implementors(&mut self, declarations: &[Declaration]) {
        for declaration in
            declarations.iter().filter(|it| it.outer_generics.type_params().next().is_none())
        {
            if let Owner::TraitImpl(_, implemented, _) = &declaration.owner
                && let Some(path) = self.item(&declaration.module, &joined(implemented))
                && let Some(ty) = self.self_type(declaration, &Bindings::new())
            {
                self.implementors.entry(path).or_default().insert(ty);
            }
        }
    }

    /// The types, of the crate's and our own, that implement the trait `path`.
    pub(super) fn implementors(&self, path: &str) -> Vec<Ty> {
        self.implementors.get(path).into_iter().flatten().cloned().chain(failing(path)).collect()
    }

    /// The `T` of a function that returns `impl Iterator<Item = T>`.
    pub(super) fn item_type(&self, declaration: &Declaration, bindings: &Bindings) -> Option<Ty> {
        let syn::ReturnType::Type(_, result) = &declaration.signature.output else { return None };
        let syn::Type::ImplTrait(result) = &**result else { return None };
        let iterator =
            traits(&result.bounds).into_iter().find(|it| joined(it).ends_with("Iterator"))?;
        let GenericArgument::AssocType(item) = generic_arguments(&iterator).pop()? else {
            return None;
        };
        self.lower(&item.ty, &declaration.module, bindings, MAX_ALIASES)
    }

    /// The instance of a generic type that the most functions were compiled for.
    pub(super) fn usual_instance(&self, generic: &Ty) -> Option<&Ty> {
        let mut uses: BTreeMap<&Ty, usize> = BTreeMap::new();
        let owners = self.debug_info.instances.iter().flat_map(|instance| &instance.owner);
        for owner in
            owners.filter(|owner| owner.path() == generic.path() && !owner.parts().is_empty())
        {
            *uses.entry(owner).or_default() += 1;
        }
        let is_simple = |ty: &Ty| {
            ty.parts().iter().all(|part| {
                matches!(part, Ty::Constant(size) if size != "0") || Leaf::of(part).is_some()
            })
        };
        let writable = uses.into_iter().filter(|(ty, _)| self.scope_of(ty).is_some());
        writable.max_by_key(|(ty, uses)| (is_simple(ty), *uses)).map(|(ty, _)| ty)
    }

    /// An instance to add to those `known` from the debug information, if one is called for.
    pub(super) fn guess_instance(
        &self,
        declaration: &Declaration,
        known: &[Instance],
    ) -> Option<Instance> {
        let (parameters, signature) = type_parameters(declaration);
        let module = &declaration.module;
        let failing_for = |parameter: &Parameter| {
            parameter.bounds.iter().find_map(|bound| failing(&self.item(module, &joined(bound))?))
        };
        let is_writable = |ty: &&Ty| self.scope_of(ty).is_some();
        let constants = [&declaration.outer_generics, &signature.generics]
            .into_iter()
            .flat_map(syn::Generics::const_params);
        let mut bindings: Bindings =
            constants.map(|it| (it.ident.to_string(), Ty::Constant(SMALL_SIZE.into()))).collect();
        // A method is of use only at the types of a constructor, so all are made at the same ones.
        let pattern = self.self_type(declaration, &Bindings::new());
        let usual = pattern.as_ref().and_then(|pattern| self.usual_instance(pattern.referent()));
        let is_usable = |instance: &Instance| {
            instance.generics.values().all(|ty| is_writable(&ty))
                && usual.is_none_or(|usual| instance.mentions().contains(&usual))
        };
        if (parameters.is_empty() && bindings.is_empty())
            || (known.iter().any(is_usable)
                && parameters.iter().all(|it| failing_for(it).is_none()))
        {
            return None;
        }
        let names = pattern
            .iter()
            .flat_map(|pattern| pattern.referent().parts())
            .map(|part| part.path().to_owned());
        let settled: Bindings = names.zip(usual.into_iter().flat_map(Ty::parts).cloned()).collect();
        let is_parameter = |name: &String| {
            bindings.contains_key(name) || parameters.iter().any(|it| it.name == *name)
        };
        let settled: Bindings =
            settled.into_iter().filter(|(name, _)| is_parameter(name)).collect();
        bindings.extend(settled.clone());
        // A bound tends to mention the parameters after it: `I: Iterator<Item = T>, T`.
        for parameter in parameters.iter().rev().chain(&parameters) {
            let used = known.first().and_then(|instance| instance.generics.get(&parameter.name));
            let used = settled.get(&parameter.name).or(used).filter(is_writable);
            let ty = failing_for(parameter)
                .or(used.cloned())
                .or_else(|| self.guess(declaration, parameter, &bindings));
            bindings.extend(ty.map(|ty| (parameter.name.clone(), ty)));
        }
        parameters.iter().all(|parameter| bindings.contains_key(&parameter.name)).then_some(())?;
        let owner = self.self_type(declaration, &bindings);
        bindings.extend(owner.clone().map(|ty| ("Self".into(), ty)));
        if let Owner::TraitImpl(_, _, associated) = &declaration.owner {
            for (name, ty) in associated.iter() {
                let ty = self.lower(ty, module, &bindings, MAX_ALIASES)?;
                bindings.insert(format!("Self::{name}"), ty);
            }
        }
        let lower = |ty: &syn::Type| self.lower(ty, module, &bindings, MAX_ALIASES);
        let parameter = |input: &syn::FnArg| match input {
            syn::FnArg::Typed(typed) => {
                let name = if let syn::Pat::Ident(named) = &*typed.pat {
                    Some(named.ident.to_string())
                } else {
                    None
                };
                Some((name, lower(&typed.ty)?))
            }
            syn::FnArg::Receiver(receiver) => {
                let ty = match &receiver.kind {
                    syn::ReceiverKind::Value => owner.clone()?,
                    syn::ReceiverKind::Reference(_, _, None) => owner.clone()?.shared(),
                    syn::ReceiverKind::Reference(..) => owner.clone()?.mutable(),
                    _ => return None,
                };
                Some((Some("self".into()), ty))
            }
        };
        Some(Instance {
            file: self.krate.files[declaration.file].path.clone().into(),
            line: *declaration.lines.start(),
            name: declaration.name(),
            in_trait_impl: matches!(declaration.owner, Owner::TraitImpl(..)),
            parameters: signature.inputs.iter().map(parameter).collect::<Option<_>>()?,
            result: match &signature.output {
                syn::ReturnType::Default => Ty::UNIT,
                syn::ReturnType::Type(_, ty) => {
                    lower(ty).unwrap_or_else(|| Ty::Unwritable(ty.to_token_stream().to_string()))
                }
            },
            owner,
            generics: bindings,
        })
    }

    /// By a bound that names a type, else as a namesake in the same file is bound, else by
    /// an implementor of its bound, else `i32`.
    fn guess(
        &self,
        declaration: &Declaration,
        parameter: &Parameter,
        bindings: &Bindings,
    ) -> Option<Ty> {
        let module = &declaration.module;
        let from_bound = |bound: &syn::Path| {
            let argument =
                generic_arguments(bound).into_iter().find_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(ty),
                    GenericArgument::AssocType(item) => Some(&item.ty),
                    _ => None,
                });
            let argument = self.lower(argument?, module, bindings, MAX_ALIASES)?;
            match bound.segments.last()?.ident.to_string().as_str() {
                "Into" | "PartialEq" | "PartialOrd" => Some(argument),
                "AsRef" | "Borrow" => Some(argument.shared()),
                "IntoIterator" => Some(Ty::named(Ty::VEC, [argument])),
                "Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" => {
                    Some(Ty::named("std::vec::IntoIter", [argument]))
                }
                _ => None,
            }
        };
        let namesake = || {
            let nearby = self
                .debug_info
                .instances
                .iter()
                .filter(|it| self.krate.file_at(&it.file) == Some(declaration.file));
            nearby
                .filter_map(|it| it.generics.get(&parameter.name))
                .find(|ty| self.scope_of(ty).is_some())
                .cloned()
        };
        let implementor = |bound: &syn::Path| {
            let item =
                self.item(module, &joined(bound)).filter(|item| !Ty::plain(item).is_standard())?;
            self.implementors(&item).into_iter().next()
        };
        let arguments = |bound: &syn::Path| match &bound.segments.last()?.arguments {
            syn::PathArguments::Parenthesized(arguments) => Some(arguments.clone()),
            _ => None,
        };
        if let Some(function) = parameter.bounds.iter().find_map(arguments) {
            let lower = |ty: &syn::Type| self.lower(ty, module, bindings, MAX_ALIASES);
            return Ty::function(
                function.inputs.iter().map(|input| &input.ty),
                &function.output,
                &lower,
            );
        }
        let guess = parameter.bounds.iter().find_map(from_bound).or_else(namesake);
        guess.or_else(|| parameter.bounds.iter().find_map(implementor)).or(Some(Ty::plain("i32")))
    }
}

/// Our own implementor of the trait `path`.
fn failing(path: &str) -> Option<Ty> {
    match path {
        "std::io::Write" | "std::fmt::Write" => Some(helper("FailingWriter")),
        "std::io::Read" => Some(helper("FailingReader")),
        _ => None,
    }
}

/// With the signature in which each `impl Trait` argument has become a parameter.
fn type_parameters(declaration: &Declaration) -> (Vec<Parameter>, syn::Signature) {
    let mut found = Anonymous(Vec::new());
    let mut signature = declaration.signature.clone();
    for generics in [&declaration.outer_generics, &declaration.signature.generics] {
        let named = |it: &syn::TypeParam| Parameter {
            name: it.ident.to_string(),
            bounds: traits(&it.bounds),
        };
        found.0.extend(generics.type_params().map(named));
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            let syn::WherePredicate::Type(predicate) = predicate else { continue };
            let name = predicate.bounded_ty.to_token_stream().to_string();
            let bounded = found.0.iter_mut().filter(|parameter| parameter.name == name);
            bounded.for_each(|parameter| parameter.bounds.extend(traits(&predicate.bounds)));
        }
    }
    if let Owner::Trait(name) = &declaration.owner {
        found.0.push(Parameter { name: "Self".into(), bounds: vec![super::ident(name).into()] });
    }
    signature.inputs.iter_mut().for_each(|input| found.visit_fn_arg_mut(input));
    (found.0, signature)
}

fn traits<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Vec<syn::Path> {
    let path = |bound: &TypeParamBound| {
        if let TypeParamBound::Trait(bound) = bound { Some(bound.path.clone()) } else { None }
    };
    bounds.into_iter().filter_map(path).collect()
}

struct Anonymous(Vec<Parameter>);

impl VisitMut for Anonymous {
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        visit_mut::visit_type_mut(self, ty);
        if let syn::Type::ImplTrait(anonymous) = ty {
            let name = quote::format_ident!("Anonymous{}", self.0.len());
            self.0.push(Parameter { name: name.to_string(), bounds: traits(&anonymous.bounds) });
            *ty = syn::parse_quote!(#name);
        }
    }
}
