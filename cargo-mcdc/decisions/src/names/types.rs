//! As much of a value's type as its declaration shows, and as a pattern depends on.

use super::{
    EnumId, Local, Meaning, Names, Namespace, RecordId, RibKind, Viewpoint, has_cfg, is_standard,
    name_of, segments_of,
};
use std::ops::RangeInclusive;

/// References are left out, since patterns see through them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Type {
    #[default]
    Unknown,
    Uninhabited,
    Integer(RangeInclusive<i128>),
    Array(Box<Type>),
    Slice(Box<Type>),
    Tuple(Vec<Type>),
    Record(RecordId),
    /// `Ipv4Addr` or `Ipv6Addr`, which are matched as arrays.
    Address,
    Option(Box<Type>),
    Result(Box<[Type; 2]>),
}

/// The values that the primitive type `name` has on some target. Those of `u128` are cut short.
pub(crate) fn integer_bounds(name: &str) -> Option<RangeInclusive<i128>> {
    Some(match name {
        "u8" => 0..=u8::MAX.into(),
        "u16" => 0..=u16::MAX.into(),
        "u32" => 0..=u32::MAX.into(),
        "u64" => 0..=u64::MAX.into(),
        "u128" | "usize" => 0..=i128::MAX,
        "i8" => i8::MIN.into()..=i8::MAX.into(),
        "i16" => i16::MIN.into()..=i16::MAX.into(),
        "i32" => i32::MIN.into()..=i32::MAX.into(),
        "i64" => i64::MIN.into()..=i64::MAX.into(),
        "i128" | "isize" => i128::MIN..=i128::MAX,
        "char" => 0..=u32::from(char::MAX).into(),
        _ => return None,
    })
}

/// How far aliases and variables are followed.
const DEPTH: usize = 8;

impl Names {
    /// Whether an initialiser is worth keeping for [`Viewpoint::type_of`].
    pub(super) fn can_type(value: &syn::Expr) -> bool {
        use syn::Expr::{Array, Call, Cast, Field, MethodCall, Path, Reference, Repeat, Tuple};
        match value {
            MethodCall(call) => call.args.is_empty(),
            Reference(reference) => Self::can_type(&reference.expr),
            Array(_) | Call(_) | Cast(_) | Field(_) | Path(_) | Repeat(_) | Tuple(_) => true,
            _ => false,
        }
    }
}

impl Viewpoint<'_> {
    pub(crate) fn type_of(self, value: &syn::Expr) -> Type {
        self.value_type(value, DEPTH)
    }

    pub(crate) fn declared_type(self, declared: &syn::Type) -> Type {
        self.declared(declared, DEPTH)
    }

    /// The type of a field, which is named by its identifier or its index.
    pub(crate) fn field_type(self, record: RecordId, field: &str) -> Type {
        let record = self.names.record(record);
        let is_it = |(index, declared): &(usize, &syn::Field)| match &declared.ident {
            Some(name) => name_of(name) == field,
            None => index.to_string() == field,
        };
        let is_fixed = !record.fields.iter().any(|declared| has_cfg(&declared.attrs));
        match record.fields.iter().enumerate().find(is_it) {
            Some((_, found)) if is_fixed => self.moved_to(record.rib).declared(&found.ty, DEPTH),
            _ => Type::Unknown,
        }
    }

    /// The variants that a value of this enum can be, unless a macro may have changed them.
    pub(crate) fn inhabited_variants(self, id: EnumId) -> Option<Vec<String>> {
        let declaration = &self.names.enums[id.0];
        let exists =
            |variant: &&RecordId| !(self.as_built && declaration.removed.contains(variant));
        let records = declaration.variants.iter().filter(exists).map(|&one| self.names.record(one));
        let inhabited = records.filter(|variant| {
            !variant.fields.iter().any(|field| {
                !has_cfg(&field.attrs)
                    && self.moved_to(variant.rib).declared(&field.ty, DEPTH) == Type::Uninhabited
            })
        });
        (!declaration.rewritten).then(|| inhabited.map(|variant| variant.name.clone()).collect())
    }

    fn value_type(self, value: &syn::Expr, depth: usize) -> Type {
        let Some(depth) = depth.checked_sub(1) else { return Type::Unknown };
        let inner = |value: &syn::Expr| self.value_type(value, depth);
        match value {
            syn::Expr::Paren(value) => inner(&value.expr),
            syn::Expr::Group(value) => inner(&value.expr),
            syn::Expr::Reference(value) => inner(&value.expr),
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => {
                match inner(expr) {
                    // It may implement `Deref`.
                    Type::Record(_) => Type::Unknown,
                    referent => referent,
                }
            }
            syn::Expr::Cast(cast) => self.declared(&cast.ty, depth),
            syn::Expr::Tuple(tuple) => Type::Tuple(tuple.elems.iter().map(inner).collect()),
            syn::Expr::Array(_) | syn::Expr::Repeat(_) => Type::Array(Box::default()),
            syn::Expr::MethodCall(call) => {
                let method = name_of(&call.method);
                self.method_type(&inner(&call.receiver), &method, depth).unwrap_or_default()
            }
            syn::Expr::Index(index) => match (inner(&index.expr), &*index.index) {
                (Type::Array(element) | Type::Slice(element), syn::Expr::Lit(_)) => *element,
                _ => Type::Unknown,
            },
            syn::Expr::Field(access) => match (inner(&access.base), &access.member) {
                (Type::Record(id), syn::Member::Named(name)) => self.field_type(id, &name_of(name)),
                (Type::Record(id), syn::Member::Unnamed(at)) => {
                    self.field_type(id, &at.index.to_string())
                }
                (Type::Tuple(fields), syn::Member::Unnamed(at)) => {
                    fields.into_iter().nth(at.index as usize).unwrap_or_default()
                }
                _ => Type::Unknown,
            },
            syn::Expr::Call(call) => self.result_type(&call.func, depth).unwrap_or_default(),
            syn::Expr::Path(name) => {
                let name = name.path.get_ident().map(name_of);
                name.and_then(|name| self.variable_type(&name, depth)).unwrap_or_default()
            }
            _ => Type::Unknown,
        }
    }

    fn result_type(self, function: &syn::Expr, depth: usize) -> Option<Type> {
        let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = function else {
            return None;
        };
        let path = segments_of(path);
        if self.is_in_macro() || self.variable_type(path.first()?, depth).is_some() {
            return None;
        }
        let Meaning::Function(Some((output, rib))) = self.resolve(&path, Namespace::Values) else {
            return None;
        };
        Some(self.moved_to(rib).declared(output, depth))
    }

    fn method_type(self, receiver: &Type, method: &str, depth: usize) -> Option<Type> {
        match (receiver, method) {
            (Type::Record(_), _) => {
                let mut candidates =
                    self.names.methods.get(method)?.iter().filter(|one| {
                        self.moved_to(one.rib).declared(&one.owner, depth) == *receiver
                    });
                let only = candidates.next().filter(|_| candidates.next().is_none())?;
                Some(self.moved_to(only.rib).declared(&only.output, depth))
            }
            (Type::Address, "octets" | "segments")
            | (_, "to_be_bytes" | "to_le_bytes" | "to_ne_bytes") => {
                Some(Type::Array(Box::default()))
            }
            _ => None,
        }
    }

    /// `None` if the enclosing function has no such variable.
    fn variable_type(self, name: &str, depth: usize) -> Option<Type> {
        if name == "self" {
            return Some(self.named(&["Self".to_owned()], Vec::new(), depth));
        }
        for rib in self.ribs() {
            match &self.names.rib(rib).kind {
                RibKind::Macro => return Some(Type::Unknown),
                RibKind::Function(locals) => {
                    return Some(match locals.get(name)? {
                        Local::Typed(declared) => self.declared(declared, depth),
                        Local::Initialised(value) => self.value_type(value, depth),
                        Local::Unknown => Type::Unknown,
                    });
                }
                RibKind::Block | RibKind::Module => {}
            }
        }
        None
    }

    fn declared(self, declared: &syn::Type, depth: usize) -> Type {
        let Some(depth) = depth.checked_sub(1) else { return Type::Unknown };
        let inner = |declared: &syn::Type| self.declared(declared, depth);
        match declared {
            syn::Type::Paren(declared) => inner(&declared.elem),
            syn::Type::Group(declared) => inner(&declared.elem),
            syn::Type::Reference(declared) => inner(&declared.elem),
            syn::Type::Never(_) => Type::Uninhabited,
            syn::Type::Array(array) => Type::Array(Box::new(inner(&array.elem))),
            syn::Type::Slice(slice) => Type::Slice(Box::new(inner(&slice.elem))),
            syn::Type::Tuple(tuple) => Type::Tuple(tuple.elems.iter().map(inner).collect()),
            syn::Type::Path(syn::TypePath { qself: None, path, .. }) => {
                let arguments = type_arguments(path).map(inner).collect();
                self.named(&segments_of(path), arguments, depth)
            }
            _ => Type::Unknown,
        }
    }

    fn named(self, path: &[String], arguments: Vec<Type>, depth: usize) -> Type {
        if path.first().is_some_and(|first| self.names.type_parameters.contains(first)) {
            return Type::Unknown;
        }
        match self.resolve(path, Namespace::Types) {
            Meaning::Record(Some(id)) => Type::Record(id),
            Meaning::Alias(target, rib) => self.moved_to(rib).declared(target, depth),
            Meaning::Enum(id) => match &self.names.enums[id.0] {
                empty if empty.variants.is_empty() && !empty.rewritten => Type::Uninhabited,
                _ => Type::Unknown,
            },
            Meaning::Elsewhere(target) if target.len() == 1 || is_standard(&target) => {
                // An alias may put its arguments in another order.
                let arguments = if target == path { arguments } else { Vec::new() };
                standard_type(target.last().map_or("", String::as_str), arguments)
            }
            _ => Type::Unknown,
        }
    }
}

fn standard_type(name: &str, arguments: Vec<Type>) -> Type {
    match (name, &arguments[..]) {
        ("Infallible", []) => Type::Uninhabited,
        ("Ipv4Addr" | "Ipv6Addr", []) => Type::Address,
        ("Option", [value]) => Type::Option(Box::new(value.clone())),
        ("Result", [value, error]) => Type::Result(Box::new([value.clone(), error.clone()])),
        _ => integer_bounds(name).map_or(Type::Unknown, Type::Integer),
    }
}

fn type_arguments(path: &syn::Path) -> impl Iterator<Item = &syn::Type> {
    let list = path.segments.last().and_then(|last| match &last.arguments {
        syn::PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    });
    list.into_iter().flatten().filter_map(|argument| match argument {
        syn::GenericArgument::Type(argument) => Some(argument),
        _ => None,
    })
}
