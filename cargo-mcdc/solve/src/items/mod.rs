//! What a workspace declares, and what its names and types mean, as far as syntax can tell.
//!
//! Whatever is in doubt resolves to `Unknown`, which the model then leaves free.

mod callee;
mod collect;
mod crates;
mod impls;
mod layout;
mod macros;
mod members;
mod nested;
mod resolve;
mod tokens;
mod types;

pub use callee::Callee;
pub use resolve::{Meaning, Namespace};
pub use tokens::{has_active_attribute, identifiers};
pub use types::{Int, Scalar, Ty};

use crates::ExternCrate;
use impls::Impls;
use macros::{Expansion, Macros};
use mcdc_source::{Dependencies, Extent, Position};
use rustc_hash::FxHashMap;
use std::{cell::RefCell, collections::BTreeMap};

/// A path, and where it is written.
type Lookup = (ScopeId, Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

impl ScopeId {
    /// The top of the first file.
    pub const FIRST_FILE: Self = Self(0);
}

/// An index into [`Items::definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(usize);

#[derive(Default)]
pub struct Items {
    scopes: Vec<Scope>,
    definitions: Vec<Definition>,
    /// The functions of each file.
    functions: BTreeMap<String, Vec<Id>>,
    /// The scope of each block that may declare items, by the function and the opening brace.
    blocks: FxHashMap<(Id, Position), ScopeId>,
    /// The constants and functions of inherent `impl` blocks, by name.
    members: FxHashMap<String, Vec<Id>>,
    pub impls: Impls,
    pub macros: Macros,
    /// Such a file may hold an `impl` or a macro that changes what code elsewhere means.
    pub has_unread_file: bool,
    dependencies: Dependencies,
    extern_crates: Vec<ExternCrate>,
    resolved: RefCell<FxHashMap<(Lookup, Namespace), Meaning>>,
    callees: RefCell<FxHashMap<Lookup, (Callee, bool)>>,
}

pub struct Definition {
    pub name: String,
    /// Where its names resolve, its generic parameters included.
    pub scope: ScopeId,
    /// Whether `cfg` or an attribute macro has a say in it.
    pub conditional: bool,
    pub body: Body,
}

pub enum Body {
    /// A generic parameter has no value.
    Constant(Box<syn::Type>, Option<Box<syn::Expr>>),
    Alias(Box<syn::Type>),
    Struct(syn::Fields),
    Enum {
        variants: Vec<syn::Variant>,
        /// The path of each derive.
        derives: Vec<Vec<String>>,
    },
    Function(Box<Function>),
}

pub struct Function {
    pub signature: syn::Signature,
    pub block: syn::Block,
    pub extent: Extent,
    /// Whether an attribute may make it differ from what is written.
    pub rewritten: bool,
    /// Whether it might change a variable through a raw pointer.
    pub has_pointers: bool,
}

#[derive(Default)]
struct Scope {
    /// The scope round a block, an `impl` or a list of generics. A module has none.
    outer: Option<ScopeId>,
    parent: Parent,
    /// Whether it is a module that `cfg` may remove.
    conditional: bool,
    names: FxHashMap<String, Vec<Entry>>,
    globs: Vec<Entry>,
    /// What the macros that stand here may declare, if any may.
    unexpanded: Option<Expansion>,
}

/// What `super` is.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Parent {
    #[default]
    Unknown,
    Root,
    Module(ScopeId),
}

#[derive(Clone)]
struct Entry {
    target: Target,
    reach: Reach,
    conditional: bool,
}

/// How far a name is visible, beyond the module that declares it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Private,
    /// `pub(in …)`, which is not followed.
    Unsure,
    Parent,
    Crate,
}

#[derive(Clone)]
enum Target {
    Declared(Namespace, Meaning),
    Imported(Vec<String>),
    /// By `extern crate`.
    Crate(String),
}

impl Items {
    pub fn get(&self, id: Id) -> &Definition {
        &self.definitions[id.0]
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        if let Body::Function(function) = &self.get(id).body { Some(function) } else { None }
    }

    /// The innermost function that holds `extent`.
    pub fn function_at(&self, file: &str, extent: Extent) -> Option<Id> {
        let functions = self.functions.get(file)?;
        let extent_of = |id| self.function(id).map(|function| function.extent).unwrap_or_default();
        let begun = functions.partition_point(|&id| extent_of(id).start <= extent.start);
        functions[..begun].iter().rev().copied().find(|&id| extent_of(id).contains(extent))
    }

    pub fn block_scope(&self, function: Id, block: &syn::Block) -> Option<ScopeId> {
        self.blocks.get(&(function, Extent::of(block.brace_token.span.open()).start)).copied()
    }

    /// `scope`, and those round it up to its module.
    fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |inner| self.scopes[inner.0].outer)
    }
}
