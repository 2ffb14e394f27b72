//! The types that the model understands, read from their syntax.

use super::tokens::has_cfg;
use super::{Body, Definition, Id, Items, Meaning, Namespace, ScopeId};
use crate::bits::mask;
use std::{fmt, rc::Rc};
use syn::ext::IdentExt;

/// A shared reference has the type of what it refers to. So has a `&mut` held by a variable, for
/// which the model keeps a mark. Any other `&mut` is unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Unknown,
    Scalar(Scalar),
    /// One of the primitive integers, as a literal without a suffix is.
    Integer,
    /// `f32` or `f64`.
    Decimal,
    Struct(Id),
    Enum(Id),
    Option(Rc<Ty>),
    Result(Rc<Ty>, Rc<Ty>),
    Tuple(Rc<[Ty]>),
    /// A slice, a `Vec`, or an array and perhaps its length.
    Sequence(Rc<Ty>, Option<u128>),
    Str,
    /// One of the standard library's iterators.
    Iterator(Rc<Ty>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    Int(Int),
    Float(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Int {
    pub signed: bool,
    pub width: u32,
    /// The fewest bits that it may really have, on some target or after inference.
    pub least_width: u32,
}

impl Int {
    pub const U8: Self = Self::fixed(false, 8);
    pub const U32: Self = Self::fixed(false, 32);
    pub const USIZE: Self = Self { signed: false, width: 64, least_width: 16 };
    /// Stands in for an integer whose type is not known.
    pub const ANY: Self = Self { signed: true, width: 128, least_width: 8 };

    pub const fn fixed(signed: bool, width: u32) -> Self {
        Self { signed, width, least_width: width }
    }

    pub fn min_bits(self) -> u128 {
        u128::from(self.signed) << (self.width - 1)
    }

    pub fn max_bits(self) -> u128 {
        mask(self.width) >> u32::from(self.signed)
    }
}

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        let signed = name.starts_with('i');
        Some(match (name.split_at_checked(1)?, name) {
            (_, "bool") => Self::Bool,
            (_, "char") => Self::Char,
            (("i" | "u", "size"), _) => Self::Int(Int { signed, ..Int::USIZE }),
            (("i" | "u", width @ ("8" | "16" | "32" | "64" | "128")), _) => {
                Self::Int(Int::fixed(signed, width.parse().ok()?))
            }
            (("f", width @ ("32" | "64")), _) => Self::Float(width.parse().ok()?),
            _ => return None,
        })
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Char => 32,
            Self::Int(Int { width, .. }) | Self::Float(width) => width,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int(Int { signed: true, .. }))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.is_signed() { 'i' } else { 'u' };
        match *self {
            Self::Bool => out.write_str("bool"),
            Self::Char => out.write_str("char"),
            Self::Int(Int::ANY) => out.write_str("{integer}"),
            Self::Int(int) if int.least_width < int.width => write!(out, "{letter}size"),
            Self::Int(int) => write!(out, "{letter}{}", int.width),
            Self::Float(width) => write!(out, "f{width}"),
        }
    }
}

impl Ty {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const U8: Self = Self::Scalar(Scalar::Int(Int::U8));
    pub const USIZE: Self = Self::Scalar(Scalar::Int(Int::USIZE));

    pub fn optional(self) -> Self {
        Self::Option(self.into())
    }

    /// What is sure of a type that both of these are, or are coerced to.
    pub fn common(self, other: Self) -> Self {
        let inner = |a: Rc<Self>, b: Rc<Self>| Self::clone(&a).common(Self::clone(&b)).into();
        match (self, other) {
            (a, b) if a == b => a,
            (ty @ Self::Scalar(Scalar::Int(_)), Self::Integer)
            | (Self::Integer, ty @ Self::Scalar(Scalar::Int(_)))
            | (ty @ Self::Scalar(Scalar::Float(_)), Self::Decimal)
            | (Self::Decimal, ty @ Self::Scalar(Scalar::Float(_))) => ty,
            (Self::Option(a), Self::Option(b)) => Self::Option(inner(a, b)),
            (Self::Sequence(a, length), Self::Sequence(b, other)) => {
                Self::Sequence(inner(a, b), length.filter(|_| length == other))
            }
            _ => Self::Unknown,
        }
    }

    /// The type of what a loop over this yields, or an index into it.
    pub fn element(&self) -> Self {
        match self {
            Self::Sequence(element, _) | Self::Iterator(element) => Self::clone(element),
            Self::Str => Self::U8,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// As in `Mode::Run` or `Some`.
    pub path: String,
    /// The fields of a tuple are named by their numbers.
    pub fields: Vec<(String, Ty)>,
}

impl Items {
    pub fn type_of(&self, scope: ScopeId, ty: &syn::Type) -> Ty {
        self.nested_type(scope, ty, 0)
    }

    fn nested_type(&self, scope: ScopeId, ty: &syn::Type, depth: usize) -> Ty {
        let inner = |ty| self.nested_type(scope, ty, depth + 1);
        match ty {
            _ if depth > 16 => Ty::Unknown,
            syn::Type::Paren(ty) => inner(&ty.elem),
            syn::Type::Reference(ty) if ty.mutability.is_none() => inner(&ty.elem),
            syn::Type::Slice(ty) => Ty::Sequence(inner(&ty.elem).into(), None),
            syn::Type::Array(ty) => {
                Ty::Sequence(inner(&ty.elem).into(), self.number(scope, &ty.len, 0))
            }
            syn::Type::Tuple(ty) => Ty::Tuple(ty.elems.iter().map(inner).collect()),
            syn::Type::Path(ty) if ty.qself.is_none() => {
                let arguments = match ty.path.segments.last().map(|last| &last.arguments) {
                    Some(syn::PathArguments::AngleBracketed(list)) => Vec::from_iter(&list.args),
                    _ => Vec::new(),
                };
                let types = arguments.into_iter().filter_map(|argument| match argument {
                    syn::GenericArgument::Type(ty) => Some(inner(ty)),
                    _ => None,
                });
                let meaning = self.resolve(scope, &ty.path, Namespace::Type);
                self.type_named(meaning, &Vec::from_iter(types), depth)
            }
            _ => Ty::Unknown,
        }
    }

    pub fn type_meant(&self, meaning: Meaning) -> Ty {
        self.type_named(meaning, &[], 0)
    }

    pub(super) fn type_named(&self, meaning: Meaning, arguments: &[Ty], depth: usize) -> Ty {
        let argument = |k: usize| Rc::new(arguments.get(k).cloned().unwrap_or(Ty::Unknown));
        match meaning {
            Meaning::Std(name) => match name.as_str() {
                "Option" => Ty::Option(argument(0)),
                "Result" => Ty::Result(argument(0), argument(1)),
                "Vec" => Ty::Sequence(argument(0), None),
                "String" | "str" => Ty::Str,
                name => Scalar::named(name).map_or(Ty::Unknown, Ty::Scalar),
            },
            Meaning::Defined(id) => match &self.get(id).body {
                _ if self.get(id).conditional => Ty::Unknown,
                Body::Alias(ty) => self.nested_type(self.get(id).scope, ty, depth + 1),
                // With `Deref`, a name after a dot may belong to some other type.
                _ if self.impls.may_implement(&self.get(id).name, "Deref") => Ty::Unknown,
                Body::Struct(_) => Ty::Struct(id),
                // An enum with no variant has no tag that the model could give a value.
                Body::Enum { variants, .. }
                    if !variants.is_empty() && !self.has_rival_variant(id, variants) =>
                {
                    Ty::Enum(id)
                }
                _ => Ty::Unknown,
            },
            _ => Ty::Unknown,
        }
    }

    /// Whether `cfg` may give the name of a variant to another, or to a constant.
    fn has_rival_variant(&self, id: Id, variants: &[syn::Variant]) -> bool {
        variants.iter().filter(|one| has_cfg(&one.attrs)).any(|one| {
            variants.iter().filter(|other| other.ident.unraw() == one.ident.unraw()).count() > 1
                || self.impls.may_have_member(&self.get(id).name, &one.ident.unraw().to_string())
        })
    }

    /// The value of a literal, or of a constant that is one.
    fn number(&self, scope: ScopeId, expression: &syn::Expr, depth: usize) -> Option<u128> {
        match expression {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) => int.base10_parse().ok(),
            syn::Expr::Path(path) if path.qself.is_none() && depth < 8 => {
                let Meaning::Defined(id) = self.resolve(scope, &path.path, Namespace::Value) else {
                    return None;
                };
                let constant = Some(self.get(id)).filter(|constant| !constant.conditional)?;
                let Body::Constant(_, Some(value)) = &constant.body else { return None };
                self.number(constant.scope, value, depth + 1)
            }
            _ => None,
        }
    }

    pub fn fields(&self, ty: &Ty) -> Vec<(String, Ty)> {
        match ty {
            Ty::Tuple(types) => {
                (0..).map(|k: usize| k.to_string()).zip(types.iter().cloned()).collect()
            }
            Ty::Struct(id) if let Body::Struct(fields) = &self.get(*id).body => {
                self.listed(*id, fields)
            }
            _ => Vec::new(),
        }
    }

    fn listed(&self, owner: Id, fields: &syn::Fields) -> Vec<(String, Ty)> {
        // One `cfg` renumbers the fields of a tuple.
        let sure = !fields.iter().any(|field| has_cfg(&field.attrs));
        let field = |(k, field): (usize, &syn::Field)| {
            let name = field.ident.as_ref().map_or(k.to_string(), |name| name.unraw().to_string());
            (name, if sure { self.type_of(self.get(owner).scope, &field.ty) } else { Ty::Unknown })
        };
        fields.iter().enumerate().map(field).collect()
    }

    pub fn variant_count(&self, ty: &Ty) -> usize {
        match ty {
            Ty::Option(_) | Ty::Result(..) => 2,
            _ => self.declared_variants(ty).len(),
        }
    }

    fn declared_variants(&self, ty: &Ty) -> &[syn::Variant] {
        match ty {
            Ty::Enum(id) if let Body::Enum { variants, .. } = &self.get(*id).body => variants,
            _ => &[],
        }
    }

    pub fn variant_named(&self, ty: &Ty, name: &str) -> Option<usize> {
        match (ty, name) {
            (Ty::Option(_), "None") | (Ty::Result(..), "Err") => Some(0),
            (Ty::Option(_), "Some") | (Ty::Result(..), "Ok") => Some(1),
            _ => {
                self.declared_variants(ty).iter().position(|variant| variant.ident.unraw() == name)
            }
        }
    }

    /// `None` and `Err` are variant 0, and `Some` and `Ok` variant 1.
    pub fn variant(&self, ty: &Ty, index: usize) -> Option<Variant> {
        let holding = |path: &str, ty: &Ty| Variant {
            path: path.into(),
            fields: vec![("0".into(), ty.clone())],
        };
        Some(match (ty, index) {
            (Ty::Option(_), 0) => Variant { path: "None".into(), fields: Vec::new() },
            (Ty::Option(inner), _) => holding("Some", inner),
            (Ty::Result(_, error), 0) => holding("Err", error),
            (Ty::Result(inner, _), _) => holding("Ok", inner),
            (Ty::Enum(id), _) => {
                let variant = self.declared_variants(ty).get(index)?;
                let path = format!("{}::{}", self.get(*id).name, variant.ident);
                Variant { path, fields: self.listed(*id, &variant.fields) }
            }
            _ => return None,
        })
    }

    /// What `as` gives for each variant, if they have no fields and that is plain to see.
    pub fn discriminants(&self, ty: &Ty) -> Option<Vec<u128>> {
        let Ty::Enum(id) = ty else { return None };
        let mut next = 0;
        let discriminant = |variant: &syn::Variant| {
            if !variant.fields.is_empty() || has_cfg(&variant.attrs) {
                return None;
            }
            let stated = variant
                .discriminant
                .as_ref()
                .map(|(_, value)| self.number(self.get(*id).scope, value, 0));
            let value = stated.unwrap_or(Some(next)).filter(|&value| value < u128::MAX)?;
            next = value + 1;
            Some(value)
        };
        self.declared_variants(ty).iter().map(discriminant).collect()
    }

    pub fn is_fieldless(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Enum(_))
            && self.declared_variants(ty).iter().all(|one| one.fields.is_empty())
    }

    /// Whether `ty` is an enum with the compiler's own implementation of this trait.
    pub fn derives(&self, ty: &Ty, name: &str) -> bool {
        let Ty::Enum(id) = ty else { return false };
        let Definition { name: own, scope, body: Body::Enum { derives, .. }, .. } = self.get(*id)
        else {
            return false;
        };
        // Another crate may have a derive of the same name.
        let is_built_in = |path: &Vec<String>| {
            path.last().is_some_and(|last| last == name)
                && self.resolve_names(*scope, path, Namespace::Type) != Meaning::Unknown
        };
        derives.iter().any(is_built_in) && !self.impls.may_implement(own, name)
    }

    /// Whether it is sure to hold no `&mut`, so that only its owner can change it.
    pub fn is_plain(&self, ty: &Ty) -> bool {
        let (mut pending, mut met) = (vec![ty.clone()], Vec::new());
        while let Some(ty) = pending.pop() {
            if ty == Ty::Unknown {
                return false;
            }
            if !met.contains(&ty) {
                let variants = (0..self.variant_count(&ty)).filter_map(|k| self.variant(&ty, k));
                let fields = variants.flat_map(|variant| variant.fields).chain(self.fields(&ty));
                pending.extend(fields.map(|field| field.1));
                pending.extend(matches!(ty, Ty::Sequence(..)).then(|| ty.element()));
                met.push(ty);
            }
        }
        true
    }
}
