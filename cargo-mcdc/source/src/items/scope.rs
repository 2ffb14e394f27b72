//! A region in which names are declared, and what is declared in it.

use super::definition::{ScopeId, Visibility};
use super::expansion::Expansion;
use super::meaning::{Meaning, Namespace};
use crate::cfg::Reach;
use crate::extent::{Extent, Position};
use proc_macro2::TokenStream;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Scope {
    pub kind: Kind,
    /// The module that it is, or is in.
    pub module: Rc<[String]>,
    /// Where a search goes on. A module has none.
    pub outer: Option<ScopeId>,
    /// A name has several entries if they are in different namespaces, or under `cfg`.
    pub names: FxHashMap<String, Vec<Entry>>,
    pub globs: Vec<Entry>,
    /// The macros that stand here, and any other syntax that may declare names unseen.
    pub unexpanded: Vec<TokenStream>,
    /// What those may become, if that may have items.
    pub expansion: OnceCell<Option<Expansion>>,
    /// Whether all of its text was read.
    pub is_read: bool,
    /// Whether it is a module that has other contents in other builds.
    pub has_rivals: bool,
    /// For a module, by the `cfg` on its `mod` item. `None` if no such item is seen.
    pub reach: Option<Reach>,
    /// For a module, the scopes in it. With `include!`, they are in several files.
    pub regions: FxHashMap<Rc<str>, Regions>,
}

#[derive(Default)]
pub(super) enum Kind {
    #[default]
    Module,
    Generics,
    Block,
    /// With its generics, and its variables. One that is bound twice is [`Local::Unknown`].
    Function(FxHashMap<String, Local>),
    /// The definition or the arguments of a macro, which may end up anywhere.
    Macro,
}

/// What the declaration of a variable says of its type.
pub enum Local {
    Typed(Box<syn::Type>),
    Initialised(Box<syn::Expr>),
    Unknown,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub target: Target,
    pub visibility: Visibility,
    pub conditional: bool,
    pub reach: Reach,
}

#[derive(Clone)]
pub(super) enum Target {
    Declared(Namespace, Meaning),
    Imported(Vec<String>),
    /// By `extern crate`.
    Crate(String),
}

/// At the root of a crate, it gives all of that crate a name, and perhaps macros.
pub(super) struct ExternCrate {
    pub name: String,
    pub alias: String,
    /// What `#[macro_use]` names, which is nothing if it takes every macro.
    pub macros: Option<Vec<String>>,
    pub conditional: bool,
    pub reach: Reach,
}

/// The text of some scopes, by where it starts.
#[derive(Default)]
pub(super) struct Regions(BTreeMap<Position, Region>);

struct Region {
    end: Position,
    scope: ScopeId,
    /// The start of the region round it.
    outer: Option<Position>,
}

impl Regions {
    pub fn add(&mut self, extent: Extent, scope: ScopeId) {
        let outer = self.start_round(extent).filter(|start| *start != extent.start);
        self.0.insert(extent.start, Region { end: extent.end, scope, outer });
    }

    pub fn innermost(&self, extent: Extent) -> Option<ScopeId> {
        Some(self.0[&self.start_round(extent)?].scope)
    }

    fn start_round(&self, extent: Extent) -> Option<Position> {
        let latest = self.0.range(..=extent.start).next_back().map(|(start, _)| *start);
        let mut outwards = std::iter::successors(latest, |start| self.0[start].outer);
        outwards.find(|start| extent.end <= self.0[start].end)
    }
}
