//! Finds what a path means at some place in the crate.

use super::{
    EnumId, GLOBAL, Home, Item, Names, RecordId, RibId, RibKind, is_capitalised, name_of,
    segments_of,
};
use mcdc_source::Extent;
use mcdc_source::cfg::Reach;
use proc_macro2::Span;
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Types,
    Values,
    Macros,
}

#[derive(Clone)]
pub(crate) enum Meaning<'a> {
    Module(RibId),
    Enum(EnumId),
    Variant(EnumId, RecordId),
    /// A struct or a union, with its declaration if there is only one.
    Record(Option<RecordId>),
    /// An alias of a type that is no plain path.
    Alias(&'a syn::Type, RibId),
    Constant(Option<(&'a syn::Expr, RibId)>),
    Function(Option<(&'a syn::Type, RibId)>),
    Static,
    /// Not among the declarations. This is the path as far as imports and aliases lead.
    Elsewhere(Vec<String>),
}

/// A place in the crate from which names are looked up.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint<'a> {
    pub(crate) names: &'a Names,
    /// `None` in a module that was never learnt.
    pub(crate) rib: Option<RibId>,
    pub(crate) self_type: Option<&'a str>,
    /// Whether to leave out the variants that `cfg` removed from this build.
    pub(crate) as_built: bool,
}

impl Names {
    pub(crate) fn viewpoint<'a>(
        &'a self,
        home: Home,
        self_type: Option<&'a str>,
        span: Span,
    ) -> Viewpoint<'a> {
        let here = Extent::of(span);
        let innermost = |&module: &RibId| {
            let regions = self.rib(module).regions.get(home.file).into_iter().flatten();
            let round = regions.filter(|(extent, _)| extent.contains(here));
            round.max_by_key(|(extent, _)| extent.start).map_or(module, |&(_, rib)| rib)
        };
        let rib = self.modules.get(home.module).map(innermost);
        Viewpoint { names: self, rib, self_type, as_built: false }
    }
}

impl<'a> Viewpoint<'a> {
    pub(crate) fn moved_to(self, rib: RibId) -> Self {
        Self { rib: Some(rib), self_type: None, ..self }
    }

    pub(super) fn ribs(self) -> impl Iterator<Item = RibId> {
        self.rib.into_iter().flat_map(|rib| self.names.outwards(rib))
    }

    pub(crate) fn resolve(self, path: &[String], namespace: Namespace) -> Meaning<'a> {
        let mut path = path.to_vec();
        if let (Some(first), Some(self_type)) = (path.first_mut(), self.self_type)
            && first == "Self"
        {
            *first = self_type.to_owned();
        }
        let found = self.rib.and_then(|rib| Search::new(self.names).path(rib, &path, namespace));
        found.unwrap_or(Meaning::Elsewhere(path))
    }

    /// Where imports lead a macro's path, for code of the reach `user`: to another crate, to
    /// `crate` and a name, or to a bare name. `exports` says which crates are known to export it.
    pub(crate) fn resolve_macro(
        self,
        path: &[String],
        user: Reach,
        exports: Exports<'a>,
    ) -> Option<Vec<String>> {
        let Some(rib) = self.rib else { return (path.len() > 1).then(|| path.to_vec()) };
        let mut search = Search { for_macro: Some((user, exports)), ..Search::new(self.names) };
        match search.path(rib, path, Namespace::Macros)? {
            Meaning::Elsewhere(target) => Some(target),
            _ => None,
        }
    }

    /// Whether this is in a macro, whose names mean what they do where it is expanded.
    pub(crate) fn is_in_macro(self) -> bool {
        self.ribs().any(|rib| matches!(self.names.rib(rib).kind, RibKind::Macro))
    }

    /// Whether every name in scope is known, apart from the prelude's.
    pub(crate) fn sees_everything(self) -> bool {
        let mut search = Search::new(self.names);
        let mut seen = HashSet::new();
        let mut pending = Vec::from_iter(self.ribs());
        while let Some(rib) = pending.pop() {
            if !self.names.rib(rib).is_read || self.names.rib(rib).is_extended {
                return false;
            }
            for glob in &self.names.rib(rib).globs {
                match search.import(rib, &glob.path, Namespace::Types) {
                    Some(Meaning::Module(module)) if seen.insert(module) => pending.push(module),
                    Some(Meaning::Module(_) | Meaning::Enum(_)) => {}
                    _ => return false,
                }
            }
        }
        self.rib.is_some()
    }

    /// Whether a glob brings in the variants of an enum that is not among the declarations.
    pub(crate) fn sees_unknown_variants(self) -> bool {
        self.ribs().any(|rib| Search::new(self.names).imports_unknown_variants(rib))
    }
}

/// One look-up. Imports may form cycles, so it keeps track of what it is already asking.
struct Search<'a> {
    names: &'a Names,
    asking: Vec<(RibId, String, Namespace)>,
    steps_left: usize,
    /// As given to [`Viewpoint::resolve_macro`].
    for_macro: Option<(Reach, Exports<'a>)>,
}

type Exports<'a> = &'a dyn Fn(&str) -> bool;

impl<'a> Search<'a> {
    fn new(names: &'a Names) -> Self {
        Self { names, asking: Vec::new(), steps_left: 2000, for_macro: None }
    }

    fn import(&mut self, rib: RibId, path: &[String], namespace: Namespace) -> Option<Meaning<'a>> {
        let is_relative = path.first().is_some_and(|first| first == "self" || first == "super");
        let from_root = self.names.imports_start_at_root && !is_relative;
        let start = if from_root { *self.names.modules.get(&[][..])? } else { rib };
        match self.path(start, path, namespace) {
            None if path.len() == 1 => Some(Meaning::Elsewhere(path.to_vec())),
            found => found,
        }
    }

    /// `None` if the path is sure to mean nothing in this namespace, or is one unknown name.
    fn path(&mut self, rib: RibId, path: &[String], namespace: Namespace) -> Option<Meaning<'a>> {
        let names = self.names;
        let module = |path: &[String]| names.modules.get(path).copied().map(Meaning::Module);
        let above = |rib: RibId| module(names.rib(rib).module.split_last()?.1);
        let (name, parents) = path.split_last()?;
        if parents.is_empty() {
            return match name.as_str() {
                "crate" => module(&[]),
                GLOBAL if names.imports_start_at_root => module(&[]),
                "self" => module(&names.rib(rib).module),
                "super" => above(rib),
                _ => self.lexical(rib, name, namespace),
            };
        }
        let elsewhere = || Some(Meaning::Elsewhere(path.to_vec()));
        match self.path(rib, parents, Namespace::Types) {
            Some(Meaning::Module(parent)) if name == "super" => above(parent),
            Some(Meaning::Module(parent)) => {
                let may_be_generated = !names.rib(parent).declarations.contains_key(name);
                let found = self.member(parent, name, namespace, rib);
                let own_macro = || Some(Meaning::Elsewhere(vec!["crate".to_owned(), name.clone()]));
                let unseen =
                    || if namespace == Namespace::Macros { own_macro() } else { elsewhere() };
                found.or_else(|| unseen().filter(|_| may_be_generated))
            }
            Some(Meaning::Enum(id)) => match self.variant(id, name) {
                None if !names.enums[id.0].rewritten => Some(Meaning::Constant(None)),
                found => found.or_else(elsewhere),
            },
            Some(Meaning::Record(_)) => Some(Meaning::Constant(None)),
            Some(Meaning::Elsewhere(mut parent)) => {
                parent.push(name.clone());
                Some(Meaning::Elsewhere(parent))
            }
            _ => elsewhere(),
        }
    }

    fn lexical(&mut self, from: RibId, name: &str, namespace: Namespace) -> Option<Meaning<'a>> {
        for rib in self.names.outwards(from) {
            if let Some(found) = self.member(rib, name, namespace, from) {
                return Some(found);
            }
            // As a qualifier, a name is hardly ever one of those variants.
            let is_whole_path = self.asking.is_empty() && namespace == Namespace::Values;
            if is_whole_path && is_capitalised(name) && self.imports_unknown_variants(rib) {
                break;
            }
        }
        None
    }

    fn imports_unknown_variants(&mut self, rib: RibId) -> bool {
        self.names.rib(rib).globs.iter().any(|glob| {
            glob.path.last().is_some_and(|last| is_capitalised(last))
                && !matches!(self.import(rib, &glob.path, Namespace::Types), Some(Meaning::Enum(_)))
        })
    }

    fn variant(&self, id: EnumId, name: &str) -> Option<Meaning<'a>> {
        let mut variants = self.names.enums[id.0].variants.iter();
        let found = variants.find(|&&variant| self.names.record_name(variant) == name);
        found.map(|&variant| Meaning::Variant(id, variant))
    }

    /// What `rib` declares or imports as `name`, if `user` can see it.
    fn member(
        &mut self,
        rib: RibId,
        name: &str,
        namespace: Namespace,
        user: RibId,
    ) -> Option<Meaning<'a>> {
        let question = (rib, name.to_owned(), namespace);
        if self.asking.contains(&question) {
            return None;
        }
        let Some(steps_left) = self.steps_left.checked_sub(1) else {
            return Some(Meaning::Elsewhere(vec![name.to_owned()]));
        };
        self.steps_left = steps_left;
        self.asking.push(question);
        let here = self.names.rib(rib);
        let is_inside = self.names.rib(user).module.starts_with(&here.module);
        let for_macro = self.for_macro;
        let is_visible = |public: bool, reach: Reach| {
            (public || is_inside) && for_macro.is_none_or(|(user, _)| user.sees(reach))
        };
        let declarations = here.declarations.get(name).into_iter().flatten();
        let mut found: Vec<_> = declarations
            .filter(|declaration| is_visible(declaration.public, declaration.reach))
            .filter_map(|declaration| self.item(rib, &declaration.item, namespace))
            .collect();
        if found.is_empty() {
            for glob in here.globs.iter().filter(|glob| is_visible(glob.public, glob.reach)) {
                found.extend(match self.import(rib, &glob.path, Namespace::Types) {
                    Some(Meaning::Module(module)) => self.member(module, name, namespace, rib),
                    Some(Meaning::Enum(id)) => self.variant(id, name),
                    Some(Meaning::Elsewhere(module)) if namespace == Namespace::Macros => {
                        for_macro.and_then(|(_, exports)| exported_macro(&module, name, exports))
                    }
                    _ => None,
                });
            }
            // What a macro declares here would hide what a glob brings in.
            if here.is_extended && !found.is_empty() && for_macro.is_none() {
                found = vec![Meaning::Elsewhere(vec![name.to_owned()])];
            }
        }
        self.asking.pop();
        if namespace == Namespace::Macros {
            // A name has one meaning as a macro, so any other import is of something else.
            let is_known = |one: &Meaning| {
                matches!((one, for_macro), (Meaning::Elsewhere(path), Some((_, exports)))
                    if home_of(path).is_some_and(|home| exports(home)))
            };
            return found.into_iter().max_by_key(is_known);
        }
        found.into_iter().reduce(|one, other| common(one, other, name))
    }

    fn item(&mut self, rib: RibId, item: &'a Item, namespace: Namespace) -> Option<Meaning<'a>> {
        use Namespace::{Types, Values};
        match (item, namespace) {
            (Item::Import(path), _) => self.import(rib, path, namespace),
            (Item::Module(module), Types) => Some(Meaning::Module(*module)),
            (Item::Enum(id), Types) => Some(Meaning::Enum(*id)),
            (Item::Record(id), _) => {
                let has_braces = matches!(self.names.record(*id).fields, syn::Fields::Named(_));
                (namespace == Types || !has_braces).then_some(Meaning::Record(Some(*id)))
            }
            (Item::Alias(syn::Type::Path(target)), Types) if target.qself.is_none() => {
                let path = segments_of(&target.path);
                let first = target.path.segments.first().map(|first| name_of(&first.ident));
                let is_generic = self.names.type_parameters.contains(&first?);
                let found = if is_generic { None } else { self.path(rib, &path, Types) };
                Some(found.unwrap_or(Meaning::Elsewhere(path)))
            }
            (Item::Alias(target), Types) => Some(Meaning::Alias(target, rib)),
            (Item::Constant(value), Values) => {
                Some(Meaning::Constant(value.as_ref().map(|value| (value, rib))))
            }
            (Item::Function(output), Values) => {
                Some(Meaning::Function(output.as_ref().map(|output| (output, rib))))
            }
            (Item::Static, Values) => Some(Meaning::Static),
            _ => None,
        }
    }
}

fn home_of(path: &[String]) -> Option<&String> {
    path.iter().find(|segment| *segment != GLOBAL)
}

/// The macro `name`, if a glob of another crate's `module` is known to bring it in.
fn exported_macro<'a>(module: &[String], name: &str, exports: Exports) -> Option<Meaning<'a>> {
    let (home, last) = (home_of(module)?, module.last()?);
    let has_macros = last == "prelude" || home.ends_with(last);
    (has_macros && exports(home)).then(|| Meaning::Elsewhere(vec![home.clone(), name.to_owned()]))
}

/// What holds of a name that has two meanings, between which `#[cfg]` chooses.
fn common<'a>(one: Meaning<'a>, other: Meaning<'a>, name: &str) -> Meaning<'a> {
    use Meaning::{Constant, Elsewhere, Enum, Function, Module, Record, Variant};
    match (&one, &other) {
        (Module(left), Module(right)) if left == right => one,
        (Enum(left), Enum(right)) if left == right => one,
        (Variant(_, left), Variant(_, right)) if left == right => one,
        (Record(left), Record(right)) => Record(left.filter(|_| left == right)),
        (Elsewhere(left), Elsewhere(right)) if left.get(1..) == right.get(1..) => one,
        (Function(_), Function(_)) => Function(None),
        (Constant(_), _) | (_, Constant(_)) => Constant(None),
        _ => Elsewhere(vec![name.to_owned()]),
    }
}
