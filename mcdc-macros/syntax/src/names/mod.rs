//! What a crate declares, so that a pattern's identifiers can be understood without the compiler.
//!
//! This is a sketch of rustc's name resolution. It sees neither what macros generate nor other
//! crates, and says so where that matters.

mod learn;
mod resolve;
mod types;

pub(crate) use resolve::{Meaning, Namespace, Viewpoint};
pub(crate) use types::{Type, integer_bounds};

use crate::patterns::METAVARIABLE;
use crate::site::Extent;
use std::collections::{HashMap, HashSet};
use syn::ext::IdentExt;

/// Where some source text stands.
#[derive(Clone, Copy, Default)]
pub struct Home<'a> {
    /// Any name that tells the crate's files apart.
    pub file: &'a str,
    /// The path from the crate root, without the crate's name.
    pub module: &'a [String],
}

#[derive(Default)]
pub struct Names {
    /// Whether a `use` path starts at the crate root, as in edition 2015.
    pub imports_start_at_root: bool,
    ribs: Vec<Rib>,
    modules: HashMap<Vec<String>, RibId>,
    records: Vec<Record>,
    enums: Vec<Enum>,
    /// The inherent methods by name.
    methods: HashMap<String, Vec<Method>>,
    /// The type parameters of the whole crate, since any of them may hide a type.
    type_parameters: HashSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RibId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RecordId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EnumId(usize);

/// A region in which names are declared. The word is rustc's.
#[derive(Default)]
struct Rib {
    kind: RibKind,
    module: Vec<String>,
    /// Where a search goes on. Modules have none.
    parent: Option<RibId>,
    /// For a module, all the ribs in it. With `include!`, they are in several files.
    regions: HashMap<String, Vec<(Extent, RibId)>>,
    /// A name has several declarations if they are in different namespaces or under `#[cfg]`.
    declarations: HashMap<String, Vec<Declaration>>,
    globs: Vec<Glob>,
    /// Whether all of its text was read.
    is_read: bool,
    /// Whether it calls a macro that may declare further names.
    is_extended: bool,
}

#[derive(Default)]
enum RibKind {
    #[default]
    Module,
    Block,
    /// With the variables of the function. One that is bound twice is `Local::Unknown`.
    Function(HashMap<String, Local>),
    /// The definition or the arguments of a macro, which may end up anywhere.
    Macro,
}

enum Local {
    Typed(syn::Type),
    Initialised(syn::Expr),
    Unknown,
}

struct Declaration {
    public: bool,
    item: Item,
}

enum Item {
    Module(RibId),
    Enum(EnumId),
    /// A struct or a union.
    Record(RecordId),
    Alias(syn::Type),
    /// With its value, if that is a literal or a name.
    Constant(Option<syn::Expr>),
    /// With its return type.
    Function(Option<syn::Type>),
    Static,
    Import(Vec<String>),
}

struct Glob {
    public: bool,
    path: Vec<String>,
}

/// A struct, a union or a variant.
struct Record {
    name: String,
    rib: RibId,
    fields: syn::Fields,
}

struct Method {
    owner: syn::Type,
    output: syn::Type,
    rib: RibId,
}

struct Enum {
    variants: Vec<RecordId>,
    /// An attribute macro may have changed the variants.
    rewritten: bool,
}

impl Names {
    fn rib(&self, id: RibId) -> &Rib {
        &self.ribs[id.0]
    }

    fn record(&self, id: RecordId) -> &Record {
        &self.records[id.0]
    }

    pub(crate) fn record_name(&self, id: RecordId) -> &str {
        &self.record(id).name
    }

    /// `rib` and those round it, up to its module.
    fn outwards(&self, rib: RibId) -> impl Iterator<Item = RibId> {
        std::iter::successors(Some(rib), |&inner| self.rib(inner).parent)
    }
}

pub(crate) fn name_of(identifier: &syn::Ident) -> String {
    identifier.unraw().to_string()
}

/// The first segment of a path that starts with `::`.
const GLOBAL: &str = "::";

pub(crate) fn segments_of(path: &syn::Path) -> Vec<String> {
    let names = path.segments.iter().map(|segment| match name_of(&segment.ident) {
        name if name.strip_prefix(METAVARIABLE) == Some("crate") => "crate".to_owned(),
        name => name,
    });
    path.leading_colon.iter().map(|_| GLOBAL.to_owned()).chain(names).collect()
}

pub(crate) fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether a path leads into the standard library.
pub(crate) fn is_standard(path: &[String]) -> bool {
    let root = path.iter().find(|segment| *segment != GLOBAL);
    root.is_some_and(|root| ["std", "core", "alloc"].contains(&root.as_str()))
}

pub(crate) fn has_cfg(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
}
