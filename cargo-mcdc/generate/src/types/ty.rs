//! A resolved type without its lifetimes, and the fields of a struct or enum.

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
    /// A trait object, with its traits.
    Dyn(Vec<Ty>),
    /// An associated type among the arguments of a trait, such as `Item = u8`.
    Binding(String, Box<Ty>),
    /// A generic parameter. This and `Projection` occur only in types read from the source.
    Parameter(String),
    /// An associated type, such as `I::Error`.
    Projection(Box<Ty>, String),
    /// A const generic argument, or `_`.
    Constant(String),
    /// What no test could write: a closure, a raw pointer.
    Unwritable(String),
}

/// A struct is one variant with no name.
#[derive(Clone, Debug)]
pub struct TypeDefinition(pub Vec<Variant>);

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

impl Variant {
    pub fn is_named_struct(&self) -> bool {
        self.name.is_none() && self.fields.first().is_some_and(|it| it.name.is_some())
    }

    /// Whether the types of its fields mention `ty`.
    pub fn holds(&self, ty: &Ty) -> bool {
        self.fields.iter().any(|field| field.ty.walk().contains(&ty))
    }
}

impl TypeDefinition {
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
    pub const INSTANT: &str = "std::time::Instant";
    /// The never type. From Rust 1.100, `Infallible` is another name for it.
    pub const NEVER: &str = "!";
    pub const SEND: &str = "std::marker::Send";
    pub const SYNC: &str = "std::marker::Sync";
    /// The items above that are in the prelude of every edition.
    pub const PRELUDE: [&str; 7] =
        [Self::OPTION, Self::RESULT, Self::STRING, Self::VEC, Self::BOX, Self::SEND, Self::SYNC];
    /// As the trait of an object, each of these has one argument: a [`Ty::Function`].
    pub const CALLABLE: [&str; 3] = ["std::ops::Fn", "std::ops::FnMut", "std::ops::FnOnce"];
    /// Where the helper types are defined, as far as a `Ty` can tell.
    pub const HELPERS: &str = "mcdc_harness::helpers";
    /// The path of an array whose length is not known yet. Its arguments are the item and the
    /// length.
    pub const ARRAY: &str = "[]";

    pub fn named(path: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        // These defaults are unstable or only noise.
        let is_default =
            |ty: &Self| matches!(ty.path(), "std::alloc::Global" | "std::hash::RandomState");
        let arguments: Vec<Self> = arguments.into_iter().filter(|ty| !is_default(ty)).collect();
        match &arguments[..] {
            [item, Self::Constant(length)]
                if path == Self::ARRAY
                    && let Ok(length) = length.parse() =>
            {
                Self::Array(Box::new(item.clone()), length)
            }
            _ if let Some(standard) = Self::from_futures(path, &arguments) => standard,
            _ => Self::Named(public_path(path), arguments),
        }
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

    pub fn helper(name: &str) -> Self {
        Self::plain(&format!("{}::{name}", Self::HELPERS))
    }

    pub fn stand_in() -> Self {
        Self::helper("StandIn")
    }

    /// Whether it is a reader, a writer or a future of ours, or the helper that formats into one.
    pub fn fails_on_purpose(&self) -> bool {
        let name = self.path().strip_prefix(Self::HELPERS);
        matches!(
            name,
            Some("::FailingReader" | "::FailingWriter" | "::PendingOnce" | "::write_until")
        )
    }

    /// Whether it is the receiver of calls that share nothing but statics.
    pub fn is_statics(&self) -> bool {
        self.path().strip_prefix(Self::HELPERS) == Some("::CrateStatics")
    }

    pub fn is_stand_in(&self) -> bool {
        self.path().strip_prefix(Self::HELPERS) == Some("::StandIn")
    }

    /// Whether it is the trait that `bitflags!` implements, from version 2 on.
    pub fn is_bitflags(&self) -> bool {
        self.is_item(&Self::plain("bitflags::Flags"))
    }

    /// The [`Ty::Function`] of a trait such as `Fn`, or of its object.
    pub fn called_as(&self) -> Option<&Self> {
        match self {
            Self::Dyn(traits) => traits.iter().find_map(Self::called_as),
            _ => self.parts().first().filter(|_| Self::CALLABLE.contains(&self.path())),
        }
    }

    /// The type `_`, which is left for rustc to infer.
    pub fn hole() -> Self {
        Self::Constant("_".into())
    }

    /// Empty unless this is [`Ty::Named`].
    pub fn path(&self) -> &str {
        if let Self::Named(path, _) = self { path } else { "" }
    }

    /// The types directly within this one.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Named(_, parts)
            | Self::Tuple(parts)
            | Self::Function(parts)
            | Self::Dyn(parts) => parts,
            Self::Shared(part)
            | Self::Mutable(part)
            | Self::Slice(part)
            | Self::Array(part, _)
            | Self::Binding(_, part)
            | Self::Projection(part, _) => std::slice::from_ref(part),
            _ => &[],
        }
    }

    /// Applies `change` to each of the types directly within this one.
    pub fn map(&self, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        let mut parts: Vec<Self> = self.parts().iter().map(change).collect();
        let mut only = || Box::new(parts.remove(0));
        match self {
            Self::Shared(_) => Self::Shared(only()),
            Self::Mutable(_) => Self::Mutable(only()),
            Self::Slice(_) => Self::Slice(only()),
            Self::Array(_, length) => Self::Array(only(), *length),
            Self::Binding(name, _) => Self::Binding(name.clone(), only()),
            Self::Projection(_, name) => Self::Projection(only(), name.clone()),
            Self::Named(path, _) => Self::named(path, parts),
            Self::Tuple(_) => Self::Tuple(parts),
            Self::Function(_) => Self::Function(parts),
            Self::Dyn(_) => Self::Dyn(parts),
            other => other.clone(),
        }
    }

    /// The name of the crate that defines it.
    pub fn krate(&self) -> &str {
        self.path().split_once(':').map_or("", |(first, _)| first)
    }

    /// This type and every type within it.
    pub fn walk(&self) -> Vec<&Self> {
        let (mut all, mut waiting) = (Vec::new(), vec![self]);
        while let Some(ty) = waiting.pop() {
            all.push(ty);
            waiting.extend(ty.parts().iter().rev());
        }
        all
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
    /// Whether a call that returns this tells no more than that it did not fail.
    pub fn is_mere_success(&self) -> bool {
        *self == Self::UNIT || (self.path() == Self::RESULT && self.success() == Some(&Self::UNIT))
    }

    pub fn is_standard(&self) -> bool {
        !self.path().contains(':') || self.path().starts_with("std::")
    }

    /// The last segment of its path.
    pub fn short_name(&self) -> &str {
        self.path().rsplit(':').next().unwrap_or_default()
    }
}

/// The standard library defines its types in private modules, and exports nearly all of them
/// from the top-level module above.
fn public_path(path: &str) -> String {
    match path.split("::").collect::<Vec<_>>()[..] {
        [_, .., "__mcdc_harness" | "mcdc_generated", name]
        | ["mcdc_harness", "helpers", .., name] => format!("{}::{name}", Ty::HELPERS),
        ["core" | "alloc" | "std", "sync", "atomic", .., name] => {
            format!("std::sync::atomic::{name}")
        }
        ["core" | "alloc" | "std", module, .., name] => format!("std::{module}::{name}"),
        _ => path.into(),
    }
}

/// Writes short names, since this is for messages and not for code.
impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list =
            |types: &[Self]| types.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        let signature = |parts: &[Self]| match parts {
            [inputs @ .., output] if *output != Self::UNIT => {
                format!("({}) -> {output}", list(inputs))
            }
            _ => format!("({})", list(&parts[..parts.len().saturating_sub(1)])),
        };
        match self {
            Self::Named(..) if let Some(function) = self.called_as() => {
                write!(out, "{}{}", self.short_name(), signature(function.parts()))
            }
            Self::Named(_, arguments) if arguments.is_empty() => out.write_str(self.short_name()),
            Self::Named(_, arguments) => write!(out, "{}<{}>", self.short_name(), list(arguments)),
            Self::Shared(inner) => write!(out, "&{inner}"),
            Self::Mutable(inner) => write!(out, "&mut {inner}"),
            Self::Slice(item) => write!(out, "[{item}]"),
            Self::Array(item, length) => write!(out, "[{item}; {length}]"),
            Self::Tuple(parts) if parts.len() == 1 => write!(out, "({},)", parts[0]),
            Self::Tuple(parts) => write!(out, "({})", list(parts)),
            Self::Function(parts) => write!(out, "fn{}", signature(parts)),
            Self::Dyn(traits) => write!(out, "dyn {}", list(&traits[..traits.len().min(1)])),
            Self::Binding(name, ty) => write!(out, "{name} = {ty}"),
            Self::Projection(ty, name) => write!(out, "{ty}::{name}"),
            Self::Constant(text) | Self::Parameter(text) | Self::Unwritable(text) => {
                out.write_str(text)
            }
        }
    }
}
