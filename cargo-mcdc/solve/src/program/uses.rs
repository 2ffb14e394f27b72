//! Where the product's code uses each private function and field, and where it hides that.
//!
//! Uses are listed by bare name, so two items of one name share theirs, which errs on the safe
//! side. Test code is left out.

use mcdc_source::Extent;
use mcdc_source::items::ScopeId;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Uses {
    pub by_name: FxHashMap<String, Vec<NameUse>>,
    /// The modules with code that we cannot read, and which may use any name that it can see.
    pub unreadable: Vec<Rc<[String]>>,
    /// The modules that `cfg` may remove.
    pub conditional: Vec<Rc<[String]>>,
    pub has_unsafe: bool,
    /// The generics of each struct, by its module and name. Two that share both have none.
    pub generics: FxHashMap<(Rc<[String]>, String), Option<syn::Generics>>,
    /// For each name of a method, the traits that declare one, with any provided body.
    pub trait_methods: FxHashMap<String, Vec<(String, Option<CodeLocation>)>>,
    pub trait_impls: Vec<TraitImplSite>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CodeLocation {
    pub file: Rc<str>,
    pub extent: Extent,
}

pub(super) struct NameUse {
    pub kind: UseKind,
    pub module: Rc<[String]>,
    pub location: CodeLocation,
}

pub(super) enum UseKind {
    MethodCall,
    /// A path that ends in the name. A lone name cannot be an associated function.
    Path {
        is_called: bool,
        is_lone: bool,
    },
    /// A field gets its first value, which may be a literal.
    Initialisation(Option<i128>),
    /// A field is assigned, perhaps a literal.
    Write(Option<i128>),
    /// A field gets its first value from the compiler's own `Default`.
    Default,
    /// A field is the receiver of the method of this name.
    Receiver(String),
    /// A field may be borrowed mutably, or set by a derive.
    Borrow,
    /// A macro, an attribute or a renaming import may do anything with the name.
    Hidden,
}

pub(super) struct TraitImplSite {
    pub scope: ScopeId,
    pub path: syn::Path,
    /// The body of each method.
    pub methods: FxHashMap<String, CodeLocation>,
}
