//! Resolves paths through a crate's imports, and finds a path by which a module can name an item.
//!
//! Paths are joined by `::`, and an item's own path begins with its crate's name. Namespaces are
//! not told apart, so a name may stand for several items.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::{Item, UseTree, ext::IdentExt};

/// From where something can be named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Public,
    Within(String),
}

impl Scope {
    pub fn of(visibility: &syn::Visibility, module: &str) -> Self {
        let root = module.split("::").next().unwrap_or(module);
        Self::Within(match visibility {
            syn::Visibility::Public(_) => return Self::Public,
            syn::Visibility::Restricted(to) if to.path.is_ident("super") => parent(module).into(),
            syn::Visibility::Restricted(to) if to.path.is_ident("crate") => root.into(),
            _ => module.into(),
        })
    }

    pub fn admits(&self, module: &str) -> bool {
        let Self::Within(scope) = self else { return true };
        module.strip_prefix(scope).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    }

    fn narrowness(&self) -> usize {
        if let Self::Within(module) = self { module.len() } else { 0 }
    }

    /// The narrower of the two.
    pub fn and(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, Self::narrowness)
    }
}

fn parent(path: &str) -> &str {
    path.rsplit_once("::").map_or(path, |(parent, _)| parent)
}

struct Import {
    module: String,
    /// `None` for a glob.
    name: Option<String>,
    path: String,
    scope: Scope,
}

/// What each name stands for in one module.
type Bindings = BTreeMap<String, Vec<(String, Scope)>>;

pub struct Names {
    root: String,
    modules: BTreeMap<String, Bindings>,
    imports: Vec<Import>,
    /// The text of each type alias.
    aliases: BTreeMap<String, String>,
    /// For each item, the paths that lead to it from `crate`, the shortest first.
    routes: BTreeMap<String, Vec<(String, Scope)>>,
}

impl Names {
    pub fn new(root: &str) -> Self {
        let (modules, aliases, routes) = Default::default();
        Self { root: root.into(), modules, imports: Vec::new(), aliases, routes }
    }

    pub fn learn(&mut self, module: &str, item: &Item) {
        match item {
            Item::Fn(item) => self.define(module, &item.sig.ident, &item.vis),
            Item::Struct(item) => self.define(module, &item.ident, &item.vis),
            Item::Enum(item) => self.define(module, &item.ident, &item.vis),
            Item::Trait(item) => self.define(module, &item.ident, &item.vis),
            Item::Type(item) => {
                self.define(module, &item.ident, &item.vis);
                self.aliases
                    .insert(format!("{module}::{}", item.ident), quote::quote!(#item).to_string());
            }
            Item::Use(item) => self.import(module, "", &item.tree, &Scope::of(&item.vis, module)),
            _ => {}
        }
    }

    pub fn define(&mut self, module: &str, name: &syn::Ident, visibility: &syn::Visibility) {
        let name = name.unraw().to_string();
        self.bind(module, &name, format!("{module}::{name}"), Scope::of(visibility, module));
    }

    fn bind(&mut self, module: &str, name: &str, item: String, scope: Scope) {
        let bound = self.modules.entry(module.into()).or_default().entry(name.into()).or_default();
        let binding = (item, scope);
        if !bound.contains(&binding) {
            bound.push(binding);
        }
    }

    fn import(&mut self, module: &str, prefix: &str, tree: &UseTree, scope: &Scope) {
        let extended = |name: &syn::Ident| match prefix {
            "" => name.unraw().to_string(),
            _ if name == "self" => prefix.into(),
            _ => format!("{prefix}::{}", name.unraw()),
        };
        let (name, path) = match tree {
            UseTree::Path(step) => {
                return self.import(module, &extended(&step.ident), &step.tree, scope);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(module, prefix, tree, scope));
            }
            UseTree::Name(leaf) => {
                let path = extended(&leaf.ident);
                (path.rsplit("::").next().map(String::from), path)
            }
            UseTree::Rename(leaf) => (Some(leaf.rename.unraw().to_string()), extended(&leaf.ident)),
            UseTree::Glob(_) => (None, prefix.into()),
        };
        self.imports.push(Import { module: module.into(), name, path, scope: scope.clone() });
    }

    /// Resolves the imports, once every item has been learnt.
    pub fn finish(&mut self) {
        // Imports may lead through each other, though rarely far. A name that is unknown only for
        // now looks like another crate's, so those are bound last.
        const PASSES: usize = 8;
        let imports = std::mem::take(&mut self.imports);
        for pass in 1..=PASSES {
            for import in &imports {
                let mut targets = self.resolve(&import.module, &import.path);
                targets.retain(|target| pass >= PASSES - 1 || self.is_local(target));
                targets.into_iter().for_each(|target| self.bind_import(import, target, &imports));
            }
        }
        self.find_routes();
    }

    fn bind_import(&mut self, import: &Import, target: String, all: &[Import]) {
        let Import { module, name, scope, .. } = import;
        if let Some(name) = name {
            self.bind(module, name, target, scope.clone());
            return;
        }
        for (name, items) in self.modules.get(&target).cloned().unwrap_or_default() {
            let is_named =
                |other: &Import| other.module == *module && other.name.as_ref() == Some(&name);
            if self.lookup(module, &name).is_empty() && !all.iter().any(is_named) {
                for (item, own) in items.into_iter().filter(|(_, own)| own.admits(module)) {
                    self.bind(module, &name, item, own.and(scope.clone()));
                }
            }
        }
    }

    fn find_routes(&mut self) {
        let mut queue = VecDeque::from([(self.root.clone(), "crate".to_owned(), Scope::Public)]);
        while let Some((module, route, scope)) = queue.pop_front() {
            for (name, items) in self.modules.get(&module).into_iter().flatten() {
                for (item, own) in items.iter().filter(|_| name != "_") {
                    let (route, scope) =
                        (format!("{route}::{name}"), scope.clone().and(own.clone()));
                    let known = self.routes.entry(item.clone()).or_default();
                    if known.iter().all(|(_, other)| other.narrowness() > scope.narrowness()) {
                        known.push((route.clone(), scope.clone()));
                        queue.push_back((item.clone(), route, scope));
                    }
                }
            }
        }
    }

    fn lookup(&self, module: &str, name: &str) -> Vec<String> {
        let bound = self.modules.get(module).and_then(|bindings| bindings.get(name));
        bound.into_iter().flatten().map(|(item, _)| item.clone()).collect()
    }

    fn is_local(&self, item: &str) -> bool {
        item.split("::").next() == Some(&self.root)
    }

    /// The items that `path` may stand for in `module`. An unknown name is left as it is.
    pub fn resolve(&self, module: &str, path: &str) -> Vec<String> {
        let mut segments = path.split("::");
        let mut found = match segments.next().unwrap_or_default() {
            "crate" => vec![self.root.clone()],
            "self" => vec![module.into()],
            "super" => vec![parent(module).into()],
            first => {
                // Edition 2015 begins an import at the root.
                let at_root = || {
                    self.lookup(&self.root, first).into_iter().filter(|_| first != path).collect()
                };
                let tries = [self.lookup(module, first), at_root(), vec![first.into()]];
                tries.into_iter().find(|items| !items.is_empty()).unwrap_or_default()
            }
        };
        for segment in segments {
            let step = |item: &String| match segment {
                "super" => vec![parent(item).into()],
                _ if self.is_local(item) => self.lookup(item, segment),
                _ => vec![format!("{item}::{segment}")],
            };
            found = found.iter().flat_map(step).collect::<BTreeSet<_>>().into_iter().collect();
        }
        found
    }

    pub fn alias(&self, item: &str) -> Option<(&str, syn::ItemType)> {
        let (path, text) = self.aliases.get_key_value(item)?;
        Some((parent(path), syn::parse_str(text).ok()?))
    }

    /// The widest scope of `item`, or `None` if it is this crate's and cannot be named at all.
    pub fn scope(&self, item: &str) -> Option<Scope> {
        if !self.is_local(item) {
            return Some(Scope::Public);
        }
        Some(self.routes.get(item)?.last()?.1.clone())
    }

    /// Whether `name` stands for anything but a module in `module`.
    pub fn is_taken(&self, module: &str, name: &str) -> bool {
        self.lookup(module, name).iter().any(|item| !self.modules.contains_key(item))
    }

    /// The shortest path to `item` for a child of `module` that has `use super::*`.
    pub fn spell(&self, module: &str, item: &str) -> Option<String> {
        let ends = |path: &'_ str| {
            let first = path
                .split("::")
                .next()
                .map(|first| if matches!(first, "core" | "alloc") { "std" } else { first });
            (first.map(String::from), path.rsplit("::").next().map(String::from))
        };
        // Another crate's item is imported by its public path, and defined under a private one.
        let is_same = |bound: &str| match item {
            _ if self.is_local(item) => bound == item,
            _ if item.starts_with("std::") => {
                bound.split_once("::").map(|(_, rest)| rest) == item.strip_prefix("std::")
                    && ends(bound) == ends(item)
            }
            _ => ends(bound) == ends(item),
        };
        let mut here =
            self.modules.get(module).into_iter().flatten().filter(|(name, _)| *name != "_");
        if let Some((name, _)) =
            here.find(|(_, items)| items.iter().any(|(bound, _)| is_same(bound)))
        {
            return Some(name.clone());
        }
        if !self.is_local(item) {
            let imported =
                self.routes.keys().find(|bound| !item.starts_with("std::") && is_same(bound));
            return Some(imported.map_or(item, String::as_str).into());
        }
        let (route, _) = self.routes.get(item)?.iter().find(|(_, scope)| scope.admits(module))?;
        let below = item.strip_prefix(module).and_then(|rest| rest.strip_prefix("::"));
        let is_direct = route.strip_prefix("crate") == item.strip_prefix(&self.root);
        Some(below.filter(|_| is_direct).unwrap_or(route).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(modules: &[(&str, &str)]) -> Names {
        let mut names = Names::new("k");
        for (module, text) in modules {
            for item in syn::parse_file(text).unwrap().items {
                match &item {
                    Item::Mod(child) => names.define(module, &child.ident, &child.vis),
                    other => names.learn(module, other),
                }
            }
        }
        names.finish();
        names
    }

    #[test]
    fn an_item_of_a_private_module_is_named_by_its_export() {
        let names = names(&[
            ("k", "pub mod a; mod c;"),
            ("k::a", "mod b; pub use self::b::*;"),
            ("k::a::b", "pub struct Open; pub(super) struct Shut;"),
            ("k::c", "use crate::a::Open as Door; use core::fmt;"),
        ]);
        assert_eq!(names.scope("k::a::b::Open"), Some(Scope::Public));
        assert_eq!(names.scope("k::a::b::Shut"), Some(Scope::Within("k::a".into())));
        assert_eq!(names.spell("k", "k::a::b::Open").unwrap(), "crate::a::Open");
        assert_eq!(names.spell("k::c", "k::a::b::Open").unwrap(), "Door");
        assert_eq!(names.spell("k::c", "k::a::b::Shut"), None);
        assert_eq!(names.resolve("k::c", "fmt::Write"), ["core::fmt::Write"]);
    }
}
