//! Resolves the name after `Type::` or after a dot to a constant, a function or a field.

use super::cache::{DeclaredField, FieldDetails};
use super::read::ParsedProgram;
use super::ty::SymType;
use mcdc_source::attributes::has_cfg;
use mcdc_source::items::{
    Certainty, DefId, DefKind, Definition, Meaning, Namespace, ScopeId, Visibility, is_standard,
};
use mcdc_source::tokens::{segments_of, unraw};
use rustc_hash::FxHashMap;
use std::rc::Rc;

impl ParsedProgram {
    /// The constant or function of this name in the inherent `impl` blocks of `owner`.
    pub fn member(&self, owner: &SymType, name: &str) -> Option<DefId> {
        let (&(SymType::Struct(ty) | SymType::Enum(ty)), named) = (owner, self.items.members(name))
        else {
            return None;
        };
        let mut fitting =
            named.iter().filter(|&&id| self.self_type(self.items.get(id).scope) == *owner);
        let (&member, None) = (fitting.next()?, fitting.next()) else { return None };
        // Other type arguments, or another `cfg`, may get theirs from an `impl` that we do not read.
        let may_have_another = (self.items.is_generic(ty) || self.items.get(member).conditional)
            && !self.impls.has_at_most_one(&self.items.get(ty).name, name);
        // Where the inherent member is private, the name means a trait's member.
        let may_be_trait_member = self.impls.may_have_trait_member(&self.items.get(ty).name, name);
        (!may_have_another && !may_be_trait_member).then_some(member)
    }

    /// The function that `receiver.name()` calls. A trait's method comes before an inherent one
    /// if it takes the receiver with fewer borrows, so there must be none.
    pub fn method(&self, scope: ScopeId, receiver: &SymType, name: &str) -> Option<DefId> {
        let (SymType::Struct(ty) | SymType::Enum(ty)) = receiver else { return None };
        let is_contested = self.impls.may_have_trait_method(&self.items.get(*ty).name, name);
        // Where the method is private or is for other arguments, the name means the slice's.
        let applies = |&method: &DefId| {
            !self.derefs_to_slice(receiver)
                || (self.items.get(method).visibility.admits(self.items.path_of(scope))
                    && self.is_for_all_arguments(*ty, method))
        };
        self.member(receiver, name).filter(|_| !is_contested).filter(applies)
    }

    /// Whether the `constant` that `path` names in `scope` always has the same value. A generic
    /// type's constant depends on the type arguments, but `Self` is one type throughout an `impl`.
    pub fn has_one_value(&self, scope: ScopeId, path: &syn::Path, constant: DefId) -> bool {
        match self.associated(scope, path) {
            Some((SymType::Struct(owner) | SymType::Enum(owner), _))
                if self.items.is_generic(owner) =>
            {
                path.segments[0].ident == "Self"
                    && self.own_type(scope) == self.own_type(self.items.get(constant).scope)
            }
            _ => true,
        }
    }

    /// The type of `value.name`, written in `scope`, if that is a field of `ty` itself.
    pub fn field(&self, scope: ScopeId, ty: &SymType, name: &str) -> Option<SymType> {
        let SymType::Struct(id) = ty else {
            return self.fields(ty).into_iter().find(|field| field.0 == name).map(|field| field.1);
        };
        let fields = self.fields_by_name(*id);
        let field = fields.get(name)?;
        field.sure_within.admits(self.items.path_of(scope)).then(|| field.ty.clone())
    }

    pub fn field_details(&self, owner: DefId, name: &str) -> FieldDetails {
        self.fields_by_name(owner).get(name).map(|it| it.details.clone()).unwrap_or_default()
    }

    /// The fields of a struct that have their name or number in every build.
    fn fields_by_name(&self, owner: DefId) -> Rc<FxHashMap<String, DeclaredField>> {
        let Definition { scope, kind, .. } = self.items.get(owner);
        let DefKind::Struct(fields) = kind else { return Rc::default() };
        let declared = |(position, field): (usize, &syn::Field)| {
            // One `cfg` renumbers the fields of a tuple.
            let may_move = field.ident.is_none() && fields.iter().any(|it| has_cfg(&it.attrs));
            (!has_cfg(&field.attrs) && !may_move).then_some(())?;
            let referent = match &field.ty {
                syn::Type::Reference(it) => it.mutability.map(|_| self.type_of(*scope, &it.elem)),
                _ => None,
            };
            let details = FieldDetails {
                borrowed: referent.filter(|it| matches!(it, SymType::Struct(_))),
                capacity: self.capacity_argument(*scope, &field.ty),
            };
            let sure_within = match self.may_deref(&SymType::Struct(owner)) {
                true => Visibility::of(&field.vis, self.items.path_of(*scope)),
                false => Visibility::Public,
            };
            let name = field.ident.as_ref().map_or(position.to_string(), unraw);
            Some((name, DeclaredField { ty: self.field_type(owner, field), sure_within, details }))
        };
        let all = || Rc::new(fields.iter().enumerate().filter_map(declared).collect());
        self.cache.fields_by_name.get(owner, all)
    }

    pub fn derefs_to_slice(&self, ty: &SymType) -> bool {
        matches!(ty, SymType::Struct(id) if self.impls.derefs_to_slice(&self.items.get(*id).name))
    }

    /// Whether `value.method()` on a `ty` is sure to be the method of the slice that it derefs to.
    pub fn means_slices(&self, ty: &SymType, method: &str) -> bool {
        let SymType::Struct(id) = ty else { return false };
        let name = &self.items.get(*id).name;
        self.derefs_to_slice(ty)
            && !self.impls.may_have_member(name, method)
            && !self.impls.may_have_foreign_method(name, method)
    }

    /// The `method` of the only `impl` for the struct `ty` of a standard trait, such as `ops::Deref`.
    pub fn standard_impl(&self, ty: &SymType, path: [&str; 2], method: &str) -> Option<DefId> {
        let SymType::Struct(id) = ty else { return None };
        self.impls.implements_once(&self.items.get(*id).name, path[1]).then_some(())?;
        self.uses().trait_impls.iter().find_map(|site| {
            let body = site.methods.get(method)?;
            let function = self.function_at(&body.file, body.extent)?;
            let written = segments_of(&site.path);
            let meaning =
                self.items.meaning(site.scope, &written, Namespace::Type, Certainty::Sure);
            let is_it =
                matches!(meaning?, Meaning::Elsewhere(it) if is_standard(&it) && it[1..] == path);
            (is_it && self.self_type(self.items.get(function).scope) == *ty).then_some(function)
        })
    }

    /// Whether `ty::try_from`, written in `scope`, is sure to be that of the standard `TryFrom`.
    pub fn has_standard_try_from(&self, scope: ScopeId, ty: &SymType) -> bool {
        let (SymType::Struct(id) | SymType::Enum(id)) = ty else { return false };
        self.impls.has_only_from(&self.items.get(*id).name, "try_from", "TryFrom")
            && !self.items.may_see_foreign_trait(scope)
    }

    /// The `write_str` that gets all the text of a `write!` to a `ty` in `scope`.
    pub fn formatting_sink(&self, scope: ScopeId, ty: &SymType) -> Option<DefId> {
        let SymType::Struct(id) = ty else { return None };
        let has_own = |method| self.impls.may_have_member(&self.items.get(*id).name, method);
        let has_other_way = ["write_fmt", "write_char"].into_iter().any(has_own)
            || self.items.may_see_foreign_trait(scope);
        let function = self.standard_impl(ty, ["fmt", "Write"], "write_str")?;
        (!has_other_way && self.can_follow(scope, function)).then_some(function)
    }

    /// Whether another crate's macro may have given `ty` a `Deref`. A type that gets one from the
    /// workspace's own code is unknown altogether, unless that leads to a slice.
    pub fn may_deref(&self, ty: &SymType) -> bool {
        matches!(ty, SymType::Struct(id) | SymType::Enum(id) if self.impls.has_foreign(&self.items.get(*id).name))
    }

    pub fn self_type(&self, scope: ScopeId) -> SymType {
        self.cache.own_types.get(scope, || {
            self.modelled(&self.items.type_named(scope, &["Self".into()], Certainty::Sure))
        })
    }

    /// What `Self` means, which is another definition for each `impl`.
    fn own_type(&self, scope: ScopeId) -> Option<Meaning> {
        self.items.meaning(scope, &["Self".into()], Namespace::Type, Certainty::Sure)
    }
}
