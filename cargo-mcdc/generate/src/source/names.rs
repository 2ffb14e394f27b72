//! A table of the crate's names, which the search's threads can share, and the paths by which a
//! module can name an item.
//!
//! Paths are joined by `::`, and an item's own path begins with its crate's name. Namespaces are
//! not told apart, so a name may stand for several items.

use mcdc_source::cfg::Reach;
use mcdc_source::items::{Body, Items, Meaning, Namespace, ScopeId, Visibility};
use mcdc_source::tokens::segments_of;
use std::collections::{BTreeMap, VecDeque};
use syn::visit::{self, Visit};

/// What each name stands for in one module.
type Bindings = BTreeMap<String, Vec<(String, Visibility)>>;

pub struct Names {
    root: String,
    modules: BTreeMap<String, Bindings>,
    /// By module, what each path in a signature or an alias there names.
    paths: BTreeMap<(String, String), String>,
    /// The parameters of each type alias, and its type as text.
    aliases: BTreeMap<String, (Vec<String>, String)>,
    /// For each item, the paths that lead to it from `crate`, the shortest first.
    routes: BTreeMap<String, Vec<(String, Visibility)>>,
}

/// The path of a module without its crate's name, as a [`Visibility`] has it.
pub fn segments(module: &str) -> Vec<String> {
    module.split("::").skip(1).map(String::from).collect()
}

impl Names {
    pub fn new(root: &str, items: &Items) -> Self {
        let (modules, paths, aliases, routes) = Default::default();
        let mut names = Self { root: root.into(), modules, paths, aliases, routes };
        for module in items.modules().filter(|&one| items.reach_of(one) == Reach::Product) {
            let mut bindings = Bindings::new();
            for (name, meaning, visibility) in items.bindings(module, Reach::Product) {
                let Some(item) = names.path_of(items, &meaning) else { continue };
                let bound = bindings.entry(name.into()).or_default();
                bound.extend(Some((item, visibility)).filter(|new| !bound.contains(new)));
            }
            names.modules.insert(names.module(items, module), bindings);
        }
        for (id, definition) in items.definitions().filter(|(_, one)| !items.is_in_block(one.scope))
        {
            let mut paths = Paths(&mut names, items, definition.scope);
            if let Some(function) = items.function(id) {
                paths.visit_signature(&function.signature);
                paths.visit_generics(&function.outer_generics);
                if let mcdc_source::items::Owner::TraitImpl(_, path, associated) = &function.owner {
                    paths.visit_path(path);
                    associated.iter().for_each(|(_, ty)| paths.visit_type(ty));
                }
            } else if let Body::Alias(ty, parameters) = &definition.body {
                paths.visit_type(ty);
                let alias = (parameters.clone(), quote::quote!(#ty).to_string());
                names.aliases.extend(names.path_of(items, &Meaning::Item(id)).zip(Some(alias)));
            }
        }
        names.find_routes();
        names
    }

    /// The path of the module that `scope` is, or is in.
    pub fn module(&self, items: &Items, scope: ScopeId) -> String {
        [std::slice::from_ref(&self.root), items.path_of(scope)].concat().join("::")
    }

    /// `None` for what a generated test never names.
    fn path_of(&self, items: &Items, meaning: &Meaning) -> Option<String> {
        match meaning {
            Meaning::Module(module) if items.reach_of(*module) == Reach::Product => {
                Some(self.module(items, *module))
            }
            Meaning::Item(id) => {
                let item = Some(items.get(*id)).filter(|item| item.reach == Reach::Product)?;
                Some(format!("{}::{}", self.module(items, item.scope), item.name))
            }
            Meaning::Elsewhere(path) => match &path[..] {
                [first, ..] if first == "crate" => None,
                // A member of the workspace has a mark before its name.
                [first, rest @ ..] if first.starts_with('{') => Some(rest.join("::")),
                _ => Some(path.join("::")),
            },
            _ => None,
        }
    }

    fn find_routes(&mut self) {
        let mut queue =
            VecDeque::from([(self.root.clone(), "crate".to_owned(), Visibility::Public)]);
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

    /// The item that `path` names in a signature or an alias of `module`.
    pub fn resolve(&self, module: &str, path: &str) -> Option<String> {
        self.paths.get(&(module.into(), path.into())).cloned()
    }

    /// Its module, the names of its parameters, and its type.
    pub fn alias(&self, item: &str) -> Option<(&str, &[String], syn::Type)> {
        let (path, (parameters, text)) = self.aliases.get_key_value(item)?;
        Some((path.rsplit_once("::")?.0, parameters, syn::parse_str(text).ok()?))
    }

    /// The widest scope of `item`, or `None` if it is this crate's and cannot be named at all.
    pub fn scope(&self, item: &str) -> Option<Visibility> {
        if !self.is_local(item) {
            return Some(Visibility::Public);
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
        let (route, _) =
            self.routes.get(item)?.iter().find(|(_, scope)| scope.admits(&segments(module)))?;
        let below = item.strip_prefix(module).and_then(|rest| rest.strip_prefix("::"));
        let is_direct = route.strip_prefix("crate") == item.strip_prefix(&self.root);
        Some(below.filter(|_| is_direct).unwrap_or(route).into())
    }
}

/// Notes what each path in some syntax names.
struct Paths<'a>(&'a mut Names, &'a Items, ScopeId);

impl Visit<'_> for Paths<'_> {
    fn visit_path(&mut self, path: &syn::Path) {
        let Self(names, items, scope) = self;
        let (module, written) = (names.module(items, *scope), crate::types::joined(path));
        // Asked of the module, since the generator binds generic parameters itself.
        let scope = items.module(items.path_of(*scope)).unwrap_or(*scope);
        let found =
            items.resolve_as_built(scope, &segments_of(path), Namespace::Type, Reach::Product);
        let item = match found.meanings.last() {
            Some(meaning) => names.path_of(items, meaning),
            None => Some(written.clone()),
        };
        names.paths.extend(item.map(|item| ((module, written), item)));
        visit::visit_path(self, path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_source::items::Home;

    #[test]
    fn an_item_of_a_private_module_is_named_by_its_export() {
        let source =
            "pub mod a { pub use self::b::*; mod b { pub struct Open; pub(super) struct Shut; } }
            mod c { use crate::a::Open as Door; use core::fmt; fn f(_: impl fmt::Write) {} }";
        let mut items = Items::new(2024, Default::default(), Default::default());
        items.learn(Home::default(), &syn::parse_file(source).unwrap());
        let names = Names::new("k", &items);
        assert_eq!(names.scope("k::a::b::Open"), Some(Visibility::Public));
        assert_eq!(names.scope("k::a::b::Shut"), Some(Visibility::Within(vec!["a".into()])));
        assert_eq!(names.spell("k", "k::a::b::Open").unwrap(), "crate::a::Open");
        assert_eq!(names.spell("k::c", "k::a::b::Open").unwrap(), "Door");
        assert_eq!(names.spell("k::c", "k::a::b::Shut"), None);
        assert_eq!(names.resolve("k::c", "fmt::Write").unwrap(), "core::fmt::Write");
    }
}
