//! What a crate declares, so that a pattern's identifiers can be understood without the compiler.
//!
//! This is a sketch of rustc's name resolution. It sees neither what macros generate nor other
//! crates, and says so where that matters.

mod learn;
mod resolve;
mod types;

pub(crate) use resolve::{Meaning, Namespace, Viewpoint};
pub(crate) use types::{Type, integer_bounds};

use mcdc_source::Extent;
use mcdc_source::cfg::{Cfg, Reach};
use mcdc_source::tokens::METAVARIABLE;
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
    /// Only macros, and patterns as they are built, go by this. Other answers hold for every build.
    pub cfg: Cfg,
    ribs: Vec<Rib>,
    modules: HashMap<Vec<String>, RibId>,
    records: Vec<Record>,
    enums: Vec<Enum>,
    /// The inherent methods by name.
    methods: HashMap<String, Vec<Method>>,
    /// The type parameters of the whole crate, since any of them may hide a type.
    type_parameters: HashSet<String>,
    /// Each name that some `use` declares.
    imported: HashSet<String>,
    extern_crates: Vec<ExternCrate>,
}

struct ExternCrate {
    name: String,
    alias: Option<String>,
    /// What `#[macro_use]` names, which is nothing if it takes every macro.
    macros: Option<Vec<String>>,
    reach: Reach,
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
    reach: Reach,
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
    reach: Reach,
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
    /// Those that `cfg` removed from this build.
    removed: Vec<RecordId>,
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

    pub(crate) fn is_imported(&self, name: &str) -> bool {
        self.imported.contains(name)
    }

    /// The name under which the compiler was given the crate that code calls `name`.
    pub(crate) fn extern_name<'a>(&'a self, name: &'a str) -> &'a str {
        let is_it =
            |one: &&ExternCrate| one.reach != Reach::Removed && one.alias.as_deref() == Some(name);
        self.extern_crates.iter().find(is_it).map_or(name, |one| &one.name)
    }

    /// The crates from which `#[macro_use]` may bring in `name`, the one that prevails first. Each
    /// comes with whether the attribute names it.
    pub(crate) fn macro_sources(
        &self,
        name: &str,
        user: Reach,
    ) -> impl Iterator<Item = (&str, bool)> {
        let visible = self.extern_crates.iter().rev().filter(move |one| user.sees(one.reach));
        visible.filter_map(move |one| {
            let named = one.macros.as_ref()?;
            let is_named = named.iter().any(|listed| listed == name);
            (is_named || named.is_empty()).then_some((one.name.as_str(), is_named))
        })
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
pub(crate) const GLOBAL: &str = "::";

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
