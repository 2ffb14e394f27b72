//! A resolved type without its lifetimes, and the fields of a struct or enum.

use quote::ToTokens;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ty {
    /// A primitive, or the full path of an item, joined by `::`, with its generic arguments.
    /// The standard library's types have their public path.
    Named(String, Vec<Ty>),
    Shared(Box<Ty>),
    Mutable(Box<Ty>),
    Slice(Box<Ty>),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// A function pointer: its parameters, and then its result.
    Function(Vec<Ty>),
    /// A trait object, by the path of its trait.
    Dyn(String),
    /// A const generic argument.
    Constant(String),
    /// What no test could write: a closure, a raw pointer.
    Unwritable(String),
}

/// A struct is one variant with no name.
#[derive(Clone, Debug)]
pub struct Definition(pub Vec<Variant>);

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// `None` in a tuple struct or variant.
    pub name: Option<String>,
    pub ty: Ty,
    pub public: bool,
}

impl Definition {
    /// Whether a test may write its values out, and take them apart.
    pub fn is_open(&self) -> bool {
        self.fields().all(|field| field.public)
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.0.iter().flat_map(|variant| &variant.fields)
    }
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());
    pub const OPTION: &str = "std::option::Option";
    pub const RESULT: &str = "std::result::Result";
    pub const STRING: &str = "std::string::String";
    pub const VEC: &str = "std::vec::Vec";
    pub const BOX: &str = "std::boxed::Box";

    pub fn named(path: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        // These defaults are unstable or only noise.
        let is_default =
            |ty: &Self| matches!(ty.path(), "std::alloc::Global" | "std::hash::RandomState");
        Self::Named(public_path(path), arguments.into_iter().filter(|ty| !is_default(ty)).collect())
    }

    pub fn plain(path: &str) -> Self {
        Self::named(path, [])
    }

    pub fn shared(self) -> Self {
        Self::Shared(Box::new(self))
    }

    pub fn mutable(self) -> Self {
        Self::Mutable(Box::new(self))
    }

    pub fn slice(self) -> Self {
        Self::Slice(Box::new(self))
    }

    /// Reads a name as rustc writes it in debug information.
    pub fn parse(name: &str) -> Self {
        let lower = |ty| Self::lower(&ty, &Self::lower_full_path);
        syn::parse_str(name).ok().and_then(lower).unwrap_or_else(|| Self::Unwritable(name.into()))
    }

    fn lower_full_path(path: &syn::Path, arguments: Vec<Self>) -> Option<Self> {
        Some(Self::named(&joined(path), arguments))
    }

    /// From syntax, given what a path with its generic arguments stands for.
    pub fn lower(
        ty: &syn::Type,
        resolve: &dyn Fn(&syn::Path, Vec<Self>) -> Option<Self>,
    ) -> Option<Self> {
        let lower = |ty: &syn::Type| Self::lower(ty, resolve);
        Some(match ty {
            syn::Type::Paren(inner) => lower(&inner.elem)?,
            syn::Type::Reference(to) if to.mutability.is_some() => lower(&to.elem)?.mutable(),
            syn::Type::Reference(to) => lower(&to.elem)?.shared(),
            syn::Type::Slice(slice) => lower(&slice.elem)?.slice(),
            syn::Type::Array(array) => {
                let length = match &array.len {
                    syn::Expr::Path(parameter) => resolve(&parameter.path, Vec::new())?.to_string(),
                    literal => literal.to_token_stream().to_string(),
                };
                let length = length.parse().ok()?;
                Self::Array(Box::new(lower(&array.elem)?), length)
            }
            syn::Type::Tuple(tuple) => {
                Self::Tuple(tuple.elems.iter().map(lower).collect::<Option<_>>()?)
            }
            syn::Type::FnPtr(function) => Self::function(
                function.inputs.iter().map(|input| &input.ty),
                &function.output,
                &lower,
            )?,
            syn::Type::TraitObject(object) => match object.bounds.first()? {
                syn::TypeParamBound::Trait(bound) => {
                    Self::Dyn(resolve(&bound.path, Vec::new())?.path().into())
                }
                _ => return None,
            },
            syn::Type::Path(named) if named.qself.is_none() => {
                let mut arguments = Vec::new();
                for argument in generic_arguments(&named.path) {
                    match argument {
                        syn::GenericArgument::Type(ty) => arguments.push(lower(ty)?),
                        syn::GenericArgument::Const(value) => {
                            arguments.push(Self::Constant(value.to_token_stream().to_string()));
                        }
                        _ => {}
                    }
                }
                resolve(&named.path, arguments)?
            }
            _ => return None,
        })
    }

    pub fn function<'a>(
        inputs: impl Iterator<Item = &'a syn::Type>,
        output: &syn::ReturnType,
        lower: &dyn Fn(&syn::Type) -> Option<Self>,
    ) -> Option<Self> {
        let result =
            if let syn::ReturnType::Type(_, ty) = output { lower(ty) } else { Some(Self::UNIT) };
        inputs.map(lower).chain([result]).collect::<Option<_>>().map(Self::Function)
    }

    /// Empty unless this is [`Ty::Named`].
    pub fn path(&self) -> &str {
        if let Self::Named(path, _) = self { path } else { "" }
    }

    /// The types directly within this one.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Named(_, parts) | Self::Tuple(parts) | Self::Function(parts) => parts,
            Self::Shared(part) | Self::Mutable(part) | Self::Slice(part) | Self::Array(part, _) => {
                std::slice::from_ref(part)
            }
            _ => &[],
        }
    }

    /// This type and every type within it.
    pub fn walk(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.parts().iter().flat_map(Self::walk)).collect()
    }

    /// What is left once the references are taken off.
    pub fn referent(&self) -> &Self {
        match self {
            Self::Shared(inner) | Self::Mutable(inner) => inner.referent(),
            other => other,
        }
    }

    /// The `T` of an `Option<T>` or a `Result<T, E>`.
    pub fn success(&self) -> Option<&Self> {
        self.parts().first().filter(|_| matches!(self.path(), Self::OPTION | Self::RESULT))
    }

    /// Whether it comes from the language or the standard library.
    pub fn is_standard(&self) -> bool {
        !self.path().contains("::") || self.path().starts_with("std::")
    }

    /// The last segment of its path.
    pub fn short_name(&self) -> &str {
        self.path().rsplit("::").next().unwrap_or_default()
    }
}

pub fn joined(path: &syn::Path) -> String {
    let segments: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    segments.join("::")
}

pub fn generic_arguments(path: &syn::Path) -> Vec<&syn::GenericArgument> {
    match path.segments.last().map(|segment| &segment.arguments) {
        Some(syn::PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

/// The standard library defines its types in private modules, and exports nearly all of them
/// from the top-level module above.
fn public_path(path: &str) -> String {
    match path.split("::").collect::<Vec<_>>()[..] {
        ["core" | "alloc" | "std", "sync", "atomic", .., name] => {
            format!("std::sync::atomic::{name}")
        }
        ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
        _ => path.into(),
    }
}

/// For messages, so with short names.
impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |types: &[Self]| types.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::Named(_, arguments) if arguments.is_empty() => out.write_str(self.short_name()),
            Self::Named(_, arguments) => write!(out, "{}<{}>", self.short_name(), list(arguments)),
            Self::Shared(inner) => write!(out, "&{inner}"),
            Self::Mutable(inner) => write!(out, "&mut {inner}"),
            Self::Slice(item) => write!(out, "[{item}]"),
            Self::Array(item, length) => write!(out, "[{item}; {length}]"),
            Self::Tuple(parts) => write!(out, "({})", list(parts)),
            Self::Function(parts) => write!(out, "fn({})", list(&parts[..parts.len() - 1])),
            Self::Dyn(path) => write!(out, "dyn {}", Self::plain(path)),
            Self::Constant(text) | Self::Unwritable(text) => out.write_str(text),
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
    fn a_closure_cannot_be_written() {
        assert!(matches!(Ty::parse("a::f::{closure_env#0}"), Ty::Unwritable(_)));
    }
}
