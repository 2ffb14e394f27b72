//! All the scopes and definitions of one crate.

use super::definition::{Body, Definition, Function, Id, Implementation, ScopeId};
use super::expansion::Macros;
use super::meaning::{Namespace, Resolution};
use super::scope::{ExternCrate, Kind, Local, Scope};
use crate::cfg::{Cfg, Reach};
use crate::extent::Extent;
use crate::unit::Dependencies;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Where some source text stands.
#[derive(Clone, Copy, Default)]
pub struct Home<'a> {
    pub file: &'a str,
    /// The path from the crate root, without the crate's name.
    pub module: &'a [String],
}

/// A name in a module, the reach of the code if one build is asked about, and whether it is on the
/// way to a macro.
type Question = (ScopeId, String, Namespace, Option<Reach>, bool);

/// A glob's scope, its place there, and the reach of the code if one build is asked about.
type Glob = (ScopeId, usize, Option<Reach>);

pub struct Items {
    pub(super) edition: u16,
    /// Only a definition's `reach` goes by this, and a question about one build.
    pub(super) cfg: Cfg,
    pub(super) dependencies: Dependencies,
    pub(super) scopes: Vec<Scope>,
    pub(super) definitions: Vec<Definition>,
    pub(super) modules: FxHashMap<Vec<String>, ScopeId>,
    /// The constants and functions of inherent `impl` blocks, by name.
    pub(super) members: FxHashMap<String, Vec<Id>>,
    pub(super) implementations: Vec<Implementation>,
    /// Without their provided methods.
    pub(super) traits: FxHashMap<Id, syn::ItemTrait>,
    pub(super) extern_crates: Vec<ExternCrate>,
    pub(super) macros: Macros,
    pub(super) answers: RefCell<FxHashMap<Question, Resolution>>,
    /// What each glob is of.
    pub(super) glob_owners: RefCell<FxHashMap<Glob, Rc<Resolution>>>,
}

impl Items {
    pub const ROOT: ScopeId = ScopeId(0);
    /// As a viewer, it stands for another crate.
    pub(super) const OUTSIDE: ScopeId = ScopeId(usize::MAX);

    pub fn new(edition: u16, cfg: Cfg, dependencies: Dependencies) -> Self {
        Self {
            edition,
            cfg,
            dependencies,
            scopes: vec![Scope::default()],
            definitions: Vec::new(),
            modules: FxHashMap::from_iter([(Vec::new(), Self::ROOT)]),
            members: FxHashMap::default(),
            implementations: Vec::new(),
            traits: FxHashMap::default(),
            extern_crates: Vec::new(),
            macros: Macros::default(),
            answers: RefCell::default(),
            glob_owners: RefCell::default(),
        }
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    pub fn get(&self, id: Id) -> &Definition {
        &self.definitions[id.0]
    }

    /// In the order in which they were learnt.
    pub fn definitions(&self) -> impl Iterator<Item = (Id, &Definition)> {
        (0..).map(Id).zip(&self.definitions)
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        if let Body::Function(function) = &self.get(id).body { Some(function) } else { None }
    }

    pub fn implementations(&self) -> &[Implementation] {
        &self.implementations
    }

    /// A trait, without its provided methods.
    pub fn required_by(&self, id: Id) -> Option<&syn::ItemTrait> {
        self.traits.get(&id)
    }

    /// None, unless it is an enum.
    pub fn variants(&self, id: Id) -> &[syn::Variant] {
        if let Body::Enum { variants, .. } = &self.get(id).body { variants } else { &[] }
    }

    /// The constants and functions of this name in inherent `impl` blocks.
    pub fn members(&self, name: &str) -> &[Id] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn is_generic(&self, id: Id) -> bool {
        !self.scope(self.get(id).scope).names.is_empty()
    }

    pub fn module(&self, path: &[String]) -> Option<ScopeId> {
        self.modules.get(path).copied()
    }

    pub fn modules(&self) -> impl Iterator<Item = ScopeId> {
        self.modules.values().copied()
    }

    pub fn reach_of(&self, module: ScopeId) -> Reach {
        self.scope(module).reach.unwrap_or_default()
    }

    /// The path of the module that `scope` is, or is in.
    pub fn path_of(&self, scope: ScopeId) -> &[String] {
        &self.scope(scope).module
    }

    /// The innermost scope round some text. `None` in a module that was never learnt.
    pub fn scope_at(&self, home: Home, extent: Extent) -> Option<ScopeId> {
        let module = self.module(home.module)?;
        let regions = self.scope(module).regions.get(home.file);
        Some(regions.and_then(|regions| regions.innermost(extent)).unwrap_or(module))
    }

    /// Whether it is in a macro, whose names mean what they do where it is expanded.
    pub fn is_in_macro(&self, scope: ScopeId) -> bool {
        self.outwards(scope).any(|one| matches!(self.scope(one).kind, Kind::Macro))
    }

    pub fn is_block(&self, scope: ScopeId) -> bool {
        matches!(self.scope(scope).kind, Kind::Block)
    }

    /// Whether it is in a function's body or in another block, so that no path leads to it.
    pub fn is_in_block(&self, scope: ScopeId) -> bool {
        self.outwards(scope).any(|one| self.is_block(one))
    }

    /// `None` if the function round `scope` has no such variable.
    pub fn local(&self, scope: ScopeId, name: &str) -> Option<&Local> {
        self.outwards(scope).find_map(|one| match &self.scope(one).kind {
            Kind::Macro => Some(Some(&Local::Unknown)),
            Kind::Function(locals) => Some(locals.get(name)),
            _ => None,
        })?
    }

    pub(super) fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }

    /// The innermost module that holds both.
    pub(super) fn round_both(&self, viewer: ScopeId, other: ScopeId) -> ScopeId {
        if viewer == Self::OUTSIDE {
            return viewer;
        }
        let (one, other) = (self.path_of(viewer), self.path_of(other));
        let shared = one.iter().zip(other).take_while(|(one, other)| one == other).count();
        if shared == one.len() { viewer } else { self.module(&one[..shared]).unwrap_or(Self::ROOT) }
    }

    /// `scope`, and those round it up to its module.
    pub(super) fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&inner| self.scope(inner).outer)
    }
}
