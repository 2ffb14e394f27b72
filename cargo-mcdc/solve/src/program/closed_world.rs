//! Lists all the calls of a function, writes of a field or implementations of a trait's method.
//!
//! Only a private item has such a list, and only while all the code that can name it is plain to
//! read. Each answer is `None` if some use may be missing from it.

use super::impls::lists;
use super::read::ParsedProgram;
use super::ty::{Scalar, SymType};
use super::uses::{CodeLocation, NameUse, UseKind};
use mcdc_source::items::{
    Certainty, Container, DefId, DefKind, Meaning, Namespace, ScopeId, Visibility,
};
use mcdc_source::tokens::{last_segment, segments_of, unraw};
use syn::ReceiverKind;

/// Methods of the integers that take the receiver by value or by `&`.
const READING_METHODS: &str = "abs abs_diff checked_add checked_div checked_mul checked_sub clamp \
    clone cmp count_ones div_ceil into is_multiple_of is_power_of_two leading_zeros max min pow \
    rem_euclid saturating_add saturating_mul saturating_sub to_be_bytes to_le_bytes to_string \
    trailing_zeros try_into wrapping_add wrapping_mul wrapping_sub";
/// The same for `Option` and `Result`.
const READING_OPTION_METHODS: &str = "and_then as_ref expect filter is_err is_none is_none_or is_ok \
    is_some is_some_and map map_or ok_or ok_or_else unwrap unwrap_or unwrap_or_default unwrap_or_else";

/// A place that sets a field, with the value if that is a literal.
pub struct WriteSite {
    pub location: CodeLocation,
    pub literal: Option<i128>,
    /// Whether it is the compiler's own `Default`, which gives an integer the literal 0.
    pub is_default: bool,
}

impl ParsedProgram {
    /// Whether the function's text is what runs, in every build that has its module.
    pub fn is_as_written(&self, function: DefId) -> bool {
        let definition = self.items.get(function);
        !definition.conditional
            && self.trusts(&definition.file)
            && self.code(function).is_some_and(|code| !code.rewritten)
    }

    /// Whether a call in `scope` that resolves to `function` runs its body, and only that.
    pub fn can_follow(&self, scope: ScopeId, function: DefId) -> bool {
        let (definition, here) = (self.items.get(function), self.items.path_of(scope));
        let Some(declared) = self.items.function(function) else { return false };
        // Where `cfg` removes an `impl`, another one may supply the method.
        let may_be_removed = |module: &std::rc::Rc<[String]>| {
            self.items.path_of(definition.scope).starts_with(module) && !here.starts_with(module)
        };
        let is_method = !matches!(declared.container, Container::Module);
        declared.signature.asyncness.is_none()
            && definition.visibility.admits(here)
            && !(is_method && self.items.is_in_block(definition.scope))
            && self.is_as_written(function)
            && self.code(function).is_some_and(|code| !code.has_pointers)
            && !self.uses().conditional.iter().any(may_be_removed)
    }

    /// The name in each call that may be one of `function`.
    pub fn calls_of(&self, function: DefId) -> Option<Vec<&CodeLocation>> {
        let definition = self.items.get(function);
        let is_method = matches!(self.items.function(function)?.container, Container::Inherent(_));
        if definition.name == "main" {
            return None;
        }
        let mut calls = Vec::new();
        for found in self.uses_of(&definition.name, &definition.visibility)? {
            match found.kind {
                UseKind::Path { is_lone: true, .. } if is_method => {}
                UseKind::MethodCall if !is_method => {}
                UseKind::Initialisation(_) | UseKind::Default | UseKind::Write(_) => {}
                UseKind::Receiver(_) | UseKind::Borrow => {}
                UseKind::MethodCall | UseKind::Path { is_called: true, .. } => {
                    calls.push(&found.location)
                }
                UseKind::Path { .. } | UseKind::Hidden => return None,
            }
        }
        Some(calls)
    }

    /// Whether a call of a method or an associated function of `ty` may be one of `function`.
    pub fn may_be_member_of(&self, function: DefId, ty: &SymType) -> bool {
        let container = self.items.function(function).map(|it| &it.container);
        let own = self.self_type(self.items.get(function).scope);
        !matches!(container, Some(Container::Module))
            && (own == *ty || [&own, ty].contains(&&SymType::Unknown) || self.may_deref(ty))
    }

    /// Each place that may set the field `name` of the struct `owner`.
    pub fn writes_of(&self, owner: DefId, name: &str) -> Option<Vec<WriteSite>> {
        let definition = self.items.get(owner);
        let DefKind::Struct(fields) = &definition.kind else { return None };
        let field =
            fields.iter().find(|it| it.ident.as_ref().is_some_and(|it| unraw(it) == name))?;
        let visibility = Visibility::of(&field.vis, self.items.path_of(definition.scope));
        // `unsafe` code can make or change a struct without naming its fields.
        if self.uses().has_unsafe {
            return None;
        }
        let (mut writes, mut is_made) = (Vec::new(), false);
        for found in self.uses_of(name, &visibility)? {
            is_made |= matches!(found.kind, UseKind::Initialisation(_) | UseKind::Default);
            let (literal, is_default) = match &found.kind {
                UseKind::Initialisation(literal) | UseKind::Write(literal) => (*literal, false),
                UseKind::Default => (Some(0), true),
                UseKind::Receiver(method) if self.only_reads(owner, field, method) => continue,
                UseKind::Receiver(_) | UseKind::Borrow | UseKind::Hidden => return None,
                UseKind::MethodCall | UseKind::Path { .. } => continue,
            };
            writes.push(WriteSite { location: found.location.clone(), literal, is_default });
        }
        // Anything would follow for a struct that only tests make.
        is_made.then_some(writes)
    }

    /// Whether the `method` of a `field` of `owner` is sure not to borrow it mutably.
    fn only_reads(&self, owner: DefId, field: &syn::Field, method: &str) -> bool {
        let is_shared = |id: DefId| {
            let receiver = self.items.function(id).and_then(|it| it.signature.receiver());
            let kind = receiver.filter(|_| self.is_as_written(id)).map(|it| &it.kind);
            matches!(kind, Some(ReceiverKind::Value | ReceiverKind::Reference(.., None)))
        };
        !self.impls.is_trait_member(method)
            && match self.field_type(owner, field) {
                SymType::Scalar(Scalar::Int(_)) => lists(READING_METHODS, method),
                SymType::Option(_) | SymType::Result(..) => lists(READING_OPTION_METHODS, method),
                ty => self.method(self.items.get(owner).scope, &ty, method).is_some_and(is_shared),
            }
    }

    /// The functions that `value.method()` may call, where the type of `value` has this `bound`.
    pub fn implementations(
        &self,
        scope: ScopeId,
        bound: &syn::Path,
        method: &str,
    ) -> Option<Vec<DefId>> {
        let meaning = |scope, path: &syn::Path| {
            self.items.meaning(scope, &segments_of(path), Namespace::Type, Certainty::Sure)
        };
        let Meaning::Item(id) = meaning(scope, bound)? else { return None };
        let (definition, uses) = (self.items.get(id), self.uses());
        let [(declared_in, provided)] = &uses.trait_methods.get(method)?[..] else { return None };
        let namesakes = self.items.definitions().filter(|(_, it)| it.name == definition.name);
        let is_hidden = |name| {
            let found = self.uses_of(name, &definition.visibility);
            found.is_none_or(|mut all| all.any(|it| matches!(it.kind, UseKind::Hidden)))
        };
        if *declared_in != definition.name
            || definition.conditional
            || namesakes.filter(|(_, it)| matches!(it.kind, DefKind::Trait)).count() != 1
            || is_hidden(&definition.name)
            || is_hidden(method)
        {
            return None;
        }
        let mut functions = Vec::new();
        for site in uses.trait_impls.iter().filter(|it| last_segment(&it.path) == definition.name) {
            if meaning(site.scope, &site.path)? == Meaning::Item(id) {
                let body = site.methods.get(method).or(provided.as_ref())?;
                functions.push(self.function_at(&body.file, body.extent)?);
            }
        }
        (!functions.is_empty()).then_some(functions)
    }

    /// The same for a value of the crate's own type `receiver`, whose only such method is a trait's.
    pub fn implementations_for(
        &self,
        scope: ScopeId,
        receiver: &SymType,
        method: &str,
    ) -> Option<Vec<DefId>> {
        let (SymType::Struct(ty) | SymType::Enum(ty)) = receiver else { return None };
        let [(name, _)] = &self.uses().trait_methods.get(method)?[..] else { return None };
        // A trait that its name does not mean here may be out of scope.
        let all = self.implementations(scope, &syn::parse_str(name).ok()?, method)?;
        let is_its_own = |&id: &DefId| self.self_type(self.items.get(id).scope) == *receiver;
        let ty = &self.items.get(*ty).name;
        let is_alone = self.impls.has_at_most_one(ty, method)
            && !self.impls.may_have_foreign_method(ty, method);
        (is_alone && all.iter().any(is_its_own)).then_some(all)
    }

    /// The uses of `name` in the code that can see an item of this visibility.
    fn uses_of<'a>(
        &'a self,
        name: &str,
        visibility: &Visibility,
    ) -> Option<impl Iterator<Item = &'a NameUse> + use<'a>> {
        let (uses, visibility) = (self.uses(), visibility.clone());
        if visibility == Visibility::Public
            || uses.unreadable.iter().any(|it| visibility.admits(it))
        {
            return None;
        }
        let all = uses.by_name.get(name).into_iter().flatten();
        Some(all.filter(move |it| visibility.admits(&it.module)))
    }
}
