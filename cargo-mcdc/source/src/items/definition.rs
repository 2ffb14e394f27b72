//! One item of a crate, as it is declared.

use crate::cfg::Reach;
use crate::extent::Extent;
use crate::tokens::unraw;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// Of a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(super) usize);

pub struct Definition {
    pub name: String,
    pub file: Rc<str>,
    /// Where its names resolve, its generic parameters included.
    pub scope: ScopeId,
    /// As far as its own `pub` goes.
    pub visibility: Visibility,
    /// Whether `cfg` or an attribute macro has a say in it.
    pub conditional: bool,
    /// In the build that was learnt, by the `cfg`s on it and round it in its file.
    pub reach: Reach,
    pub body: Body,
}

pub enum Body {
    /// A generic parameter has no value.
    Constant(Box<syn::Type>, Option<Box<syn::Expr>>),
    /// Also what `Self` is in an `impl`. It has the names of its type parameters.
    Alias(Box<syn::Type>, Vec<String>),
    Struct(syn::Fields),
    Union(syn::Fields),
    Enum {
        variants: Vec<syn::Variant>,
        attributes: Vec<syn::Attribute>,
    },
    Function(Box<Function>),
    Static,
    Trait,
    TypeParameter,
}

pub struct Function {
    pub signature: syn::Signature,
    pub body: Extent,
    /// From its first attribute.
    pub lines: RangeInclusive<usize>,
    pub owner: Owner,
    /// Those of its `impl` or trait.
    pub outer_generics: syn::Generics,
    /// Whether an attribute macro stands on it, or round it.
    pub is_under_macro: bool,
    pub is_test: bool,
    pub is_deprecated: bool,
}

#[derive(Clone)]
pub enum Owner {
    Module,
    Inherent(Rc<syn::Type>),
    /// With the `impl`'s associated types.
    TraitImpl(Rc<syn::Type>, Rc<syn::Path>, Rc<[(String, syn::Type)]>),
    /// A provided method, with the name of its trait.
    Trait(String),
}

/// An `impl` of a trait.
pub struct Implementation {
    pub scope: ScopeId,
    pub reach: Reach,
    pub generics: syn::Generics,
    /// Always [`Owner::TraitImpl`].
    pub owner: Owner,
}

/// From where something can be named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    /// A module, by its path from the crate root.
    Within(Vec<String>),
}

impl Visibility {
    /// Of an item that stands in `module`.
    pub fn of(written: &syn::Visibility, module: &[String]) -> Self {
        let mut within = module.to_vec();
        match written {
            syn::Visibility::Public(_) => return Self::Public,
            syn::Visibility::Inherited => {}
            syn::Visibility::Restricted(to) => {
                for (position, segment) in to.path.segments.iter().enumerate() {
                    match unraw(&segment.ident).as_str() {
                        "self" => {}
                        "super" => drop(within.pop()),
                        "crate" => within.clear(),
                        name if position == 0 => within = vec![name.to_owned()],
                        name => within.push(name.to_owned()),
                    }
                }
            }
        }
        Self::Within(within)
    }

    pub fn admits(&self, module: &[String]) -> bool {
        match self {
            Self::Public => true,
            Self::Within(scope) => module.starts_with(scope),
        }
    }

    /// Greater for a narrower one, of two that both admit some module.
    pub fn narrowness(&self) -> usize {
        if let Self::Within(module) = self { module.len() + 1 } else { 0 }
    }

    /// The narrower of the two.
    pub fn and(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, Self::narrowness)
    }
}
