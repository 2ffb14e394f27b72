//! Converts the crate's types to the model's, and lists their fields and variants.

use super::read::ParsedProgram;
use super::ty::{Scalar, SymType};
use mcdc_source::attributes::derived;
use mcdc_source::attributes::has_cfg;
use mcdc_source::items::{Certainty, DefId, DefKind, Definition, Namespace, ScopeId, Type};
use std::rc::Rc;
use syn::ext::IdentExt;

#[derive(Clone, Debug)]
pub struct SymVariant {
    /// As in `Mode::Run` or `Some`.
    pub path: String,
    /// The fields of a tuple are named by their numbers.
    pub fields: Vec<(String, SymType)>,
}

impl ParsedProgram {
    pub fn type_of(&self, scope: ScopeId, ty: &syn::Type) -> SymType {
        self.modelled(&self.items.declared_type(scope, ty, Certainty::Sure))
    }

    /// The type of a call of `function`.
    pub fn result_type(&self, function: DefId) -> SymType {
        let definition = self.items.get(function);
        let signature = self.items.function(function).map(|it| &it.signature);
        match signature.filter(|it| it.asyncness.is_none() && !definition.conditional) {
            Some(syn::Signature { output: syn::ReturnType::Type(_, ty), .. }) => {
                self.cache.results.get(function, || self.type_of(definition.scope, ty))
            }
            _ => SymType::Unknown,
        }
    }

    pub(super) fn field_type(&self, owner: DefId, field: &syn::Field) -> SymType {
        self.cache
            .fields
            .get((owner, field), || self.type_of(self.items.get(owner).scope, &field.ty))
    }

    /// The type that a struct, an enum or an alias is.
    pub fn defined_type(&self, id: DefId) -> SymType {
        match self.items.get(id) {
            Definition { conditional: true, .. } => SymType::Unknown,
            Definition { kind: DefKind::Alias(ty, _), scope, .. } => self.type_of(*scope, ty),
            _ => self.modelled(&Type::Declared(id)),
        }
    }

    pub(super) fn modelled(&self, ty: &Type) -> SymType {
        match ty {
            Type::Shared(inner) => self.modelled(inner),
            Type::Slice(element) => SymType::Sequence(self.modelled(element).into(), None),
            Type::Array(element, length) => {
                SymType::Sequence(self.modelled(element).into(), *length)
            }
            Type::Tuple(parts) => {
                SymType::Tuple(parts.iter().map(|part| self.modelled(part)).collect())
            }
            Type::Standard(name, arguments) => {
                let argument = |k: usize| {
                    Rc::new(arguments.get(k).map_or(SymType::Unknown, |it| self.modelled(it)))
                };
                match name.as_str() {
                    "Option" => SymType::Option(argument(0)),
                    "Result" => SymType::Result(argument(0), argument(1)),
                    "Vec" => SymType::Sequence(argument(0), None),
                    "String" | "str" => SymType::Str,
                    "VecDeque" | "LinkedList" | "BinaryHeap" | "HashMap" | "HashSet"
                    | "BTreeMap" | "BTreeSet" => SymType::Collection,
                    name => Scalar::named(name).map_or(SymType::Unknown, SymType::Scalar),
                }
            }
            Type::Declared(id) => self.cache.declared.get(*id, || self.declared(*id)),
            Type::Unknown | Type::Never | Type::Exclusive(_) => SymType::Unknown,
        }
    }

    fn declared(&self, id: DefId) -> SymType {
        match &self.items.get(id).kind {
            DefKind::Struct(_) if self.impls.derefs_to_slice(&self.items.get(id).name) => {
                SymType::Struct(id)
            }
            // With another `Deref`, a name after a dot may belong to some other type.
            _ if self.impls.may_implement(&self.items.get(id).name, "Deref") => SymType::Unknown,
            DefKind::Struct(_) => SymType::Struct(id),
            // An enum with no variant has no tag that the model could give a value.
            DefKind::Enum { variants, .. }
                if !variants.is_empty() && !self.has_ambiguous_variant(id, variants) =>
            {
                SymType::Enum(id)
            }
            _ => SymType::Unknown,
        }
    }

    /// Whether `cfg` may give the name of a variant to another, or to a constant.
    fn has_ambiguous_variant(&self, id: DefId, variants: &[syn::Variant]) -> bool {
        variants.iter().filter(|one| has_cfg(&one.attrs)).any(|one| {
            variants.iter().filter(|other| other.ident.unraw() == one.ident.unraw()).count() > 1
                || self
                    .impls
                    .may_have_member(&self.items.get(id).name, &one.ident.unraw().to_string())
        })
    }

    pub fn fields(&self, ty: &SymType) -> Vec<(String, SymType)> {
        match ty {
            SymType::Tuple(types) => {
                (0..).map(|k: usize| k.to_string()).zip(types.iter().cloned()).collect()
            }
            SymType::Struct(id) if let DefKind::Struct(fields) = &self.items.get(*id).kind => {
                self.listed(*id, fields)
            }
            _ => Vec::new(),
        }
    }

    fn listed(&self, owner: DefId, fields: &syn::Fields) -> Vec<(String, SymType)> {
        // One `cfg` renumbers the fields of a tuple.
        let sure = !fields.iter().any(|field| has_cfg(&field.attrs));
        let field = |(k, field): (usize, &syn::Field)| {
            let name = field.ident.as_ref().map_or(k.to_string(), |name| name.unraw().to_string());
            (name, if sure { self.field_type(owner, field) } else { SymType::Unknown })
        };
        fields.iter().enumerate().map(field).collect()
    }

    pub fn variant_count(&self, ty: &SymType) -> usize {
        match ty {
            SymType::Option(_) | SymType::Result(..) => 2,
            _ => self.declared_variants(ty).len(),
        }
    }

    fn declared_variants(&self, ty: &SymType) -> &[syn::Variant] {
        match ty {
            SymType::Enum(id) if let DefKind::Enum { variants, .. } = &self.items.get(*id).kind => {
                variants
            }
            _ => &[],
        }
    }

    pub fn variant_named(&self, ty: &SymType, name: &str) -> Option<usize> {
        match (ty, name) {
            (SymType::Option(_), "None") | (SymType::Result(..), "Err") => Some(0),
            (SymType::Option(_), "Some") | (SymType::Result(..), "Ok") => Some(1),
            _ => {
                self.declared_variants(ty).iter().position(|variant| variant.ident.unraw() == name)
            }
        }
    }

    /// `None` and `Err` are variant 0, and `Some` and `Ok` variant 1.
    pub fn variant(&self, ty: &SymType, index: usize) -> Option<SymVariant> {
        let holding = |path: &str, ty: &SymType| SymVariant {
            path: path.into(),
            fields: vec![("0".into(), ty.clone())],
        };
        Some(match (ty, index) {
            (SymType::Option(_), 0) => SymVariant { path: "None".into(), fields: Vec::new() },
            (SymType::Option(inner), _) => holding("Some", inner),
            (SymType::Result(_, error), 0) => holding("Err", error),
            (SymType::Result(inner, _), _) => holding("Ok", inner),
            (SymType::Enum(id), _) => {
                let variant = self.declared_variants(ty).get(index)?;
                let path = format!("{}::{}", self.items.get(*id).name, variant.ident);
                SymVariant { path, fields: self.listed(*id, &variant.fields) }
            }
            _ => return None,
        })
    }

    /// What `as` gives for each variant, if they have no fields and that is plain to see.
    pub fn discriminants(&self, ty: &SymType) -> Option<Vec<u128>> {
        let SymType::Enum(id) = ty else { return None };
        let mut next = 0;
        let discriminant = |variant: &syn::Variant| {
            if !variant.fields.is_empty() || has_cfg(&variant.attrs) {
                return None;
            }
            let stated = variant
                .discriminant
                .as_ref()
                .map(|(_, value)| self.items.number(self.items.get(*id).scope, value));
            let value = stated.unwrap_or(Some(next)).filter(|&value| value < u128::MAX)?;
            next = value + 1;
            Some(value)
        };
        self.declared_variants(ty).iter().map(discriminant).collect()
    }

    /// The variant that the compiler's own `Default` gives.
    pub(super) fn default_variant(&self, ty: &SymType) -> Option<usize> {
        let is_marked = |it: &syn::Variant| {
            !has_cfg(&it.attrs) && it.attrs.iter().any(|it| it.path().is_ident("default"))
        };
        self.declared_variants(ty)
            .iter()
            .position(is_marked)
            .filter(|_| self.derives(ty, "Default"))
    }

    pub fn is_fieldless(&self, ty: &SymType) -> bool {
        matches!(ty, SymType::Enum(_))
            && self.declared_variants(ty).iter().all(|one| one.fields.is_empty())
    }

    /// Whether `ty` is an enum with the compiler's own implementation of this trait.
    pub fn derives(&self, ty: &SymType, name: &str) -> bool {
        let SymType::Enum(id) = ty else { return false };
        let Definition { name: own, scope, kind: DefKind::Enum { attributes, .. }, .. } =
            self.items.get(*id)
        else {
            return false;
        };
        // Another crate may have a derive of the same name.
        let is_built_in = |path: Vec<String>| {
            let imported = self.items.resolve(*scope, &path, Namespace::Type).meanings;
            path.last().is_some_and(|last| last == name)
                && imported.iter().all(|one| one.standard_name().is_some())
        };
        let mut derives =
            attributes.iter().filter(|one| one.path().is_ident("derive")).flat_map(derived);
        derives.any(is_built_in) && !self.impls.may_implement(own, name)
    }

    /// Whether it is sure to hold no `&mut`, so that only its owner can change it.
    pub fn is_plain(&self, ty: &SymType) -> bool {
        self.cache.plain.get(ty.clone(), || self.holds_only(ty, |_| true))
    }

    /// Whether dropping a `ty` is sure to run none of the user's code.
    pub fn has_no_destructor(&self, ty: &SymType) -> bool {
        self.holds_only(ty, |ty| match ty {
            SymType::Struct(id) | SymType::Enum(id) => {
                !self.impls.may_implement(&self.items.get(*id).name, "Drop") && !self.may_deref(ty)
            }
            _ => true,
        })
    }

    pub fn holds_no_struct(&self, ty: &SymType) -> bool {
        self.holds_only(ty, |ty| !matches!(ty, SymType::Struct(_)) && !self.may_deref(ty))
    }

    /// Whether `ty` and all the types in it are known, and are `allowed`.
    fn holds_only(&self, ty: &SymType, allowed: impl Fn(&SymType) -> bool) -> bool {
        let (mut pending, mut met) = (vec![ty.clone()], Vec::new());
        while let Some(ty) = pending.pop() {
            if matches!(ty, SymType::Unknown | SymType::Collection) || !allowed(&ty) {
                return false;
            }
            if !met.contains(&ty) {
                let variants = (0..self.variant_count(&ty)).filter_map(|k| self.variant(&ty, k));
                let fields = variants.flat_map(|variant| variant.fields).chain(self.fields(&ty));
                pending.extend(fields.map(|field| field.1));
                pending.extend(matches!(ty, SymType::Sequence(..)).then(|| ty.element()));
                met.push(ty);
            }
        }
        true
    }
}
