//! A table of the crate's names, which gives the path by which a module can name an item.
//!
//! Paths are joined by `::`, and an item's own path begins with its crate's name. Namespaces are
//! not told apart, so a name may stand for several items.

use crate::types::Ty;
use mcdc_coverage::GENERATED_MODULE;
use mcdc_source::Unit;
use mcdc_source::cfg::Reach;
use mcdc_source::items::{DefKind, Items, Meaning, Visibility};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};

/// In the name that we give to a second version of a dependency, this follows the crate's own.
pub const OTHER_VERSION: &str = "__as__";

/// What each name stands for in one module.
type NameTable = BTreeMap<String, Vec<(String, Visibility)>>;

pub struct Names {
    root: String,
    modules: BTreeMap<String, NameTable>,
    /// The types that only tests compile, each with the scope of its fields.
    fakes: BTreeMap<String, Visibility>,
    /// For each renamed dependency, from its own name to the name that this crate gives it.
    renamed: BTreeMap<String, String>,
    /// The original names of the direct dependencies.
    direct: BTreeSet<String>,
    /// For each item, the paths that lead to it from `crate`, the shortest first.
    routes: BTreeMap<String, Vec<(String, Visibility)>>,
    /// The public path of each item of another crate whose source was read.
    pub(super) exported: BTreeMap<String, String>,
    /// The answers of [`Self::spell`], by module and item. Each takes a pass over all the names.
    spellings: Mutex<BTreeMap<(String, String), Option<String>>>,
}

/// The path of a module without its crate's name, as a [`Visibility`] has it.
pub fn segments(module: &str) -> Vec<String> {
    module.split("::").skip(1).map(String::from).collect()
}

/// Whether the build of the unit tests has the code.
pub fn is_compiled(reach: Reach) -> bool {
    matches!(reach, Reach::Product | Reach::Test)
}

impl Names {
    pub fn new(unit: &Unit, items: &Items) -> Self {
        let (modules, fakes, routes, exported) = Default::default();
        let renamed =
            unit.dependencies.iter().filter_map(|(name, own)| Some((own.clone()?, name.clone())));
        let renamed =
            renamed.filter(|(own, _)| unit.dependencies.get(own) != Some(&None)).collect();
        let direct =
            unit.dependencies.iter().map(|(name, own)| own.as_ref().unwrap_or(name).clone());
        let (root, direct) = (unit.name.clone(), direct.collect());
        let mut names = Self {
            root,
            modules,
            fakes,
            renamed,
            direct,
            routes,
            exported,
            spellings: Mutex::default(),
        };
        for module in items.modules() {
            let Some(path) = names.path_of(items, &Meaning::Module(module)) else { continue };
            let mut bindings = NameTable::new();
            for (name, meaning, visibility) in items.bindings(module, items.reach_of(module)) {
                let Some(item) = names.path_of(items, &meaning) else { continue };
                let bound = bindings.entry(name.into()).or_default();
                bound.extend(Some((item, visibility)).filter(|new| !bound.contains(new)));
            }
            names.modules.insert(path, bindings);
        }
        for (id, definition) in items.definitions().filter(|(_, it)| it.reach == Reach::Test) {
            let module = items.path_of(definition.scope);
            let fields = match &definition.kind {
                DefKind::Struct(fields) => {
                    fields.iter().map(|it| Visibility::of(&it.vis, module)).collect()
                }
                DefKind::Enum { .. } => Vec::new(),
                _ => continue,
            };
            let scope = fields.into_iter().fold(Visibility::Public, Visibility::and);
            names.fakes.extend(names.path_of(items, &Meaning::Item(id)).zip(Some(scope)));
        }
        names.find_routes();
        names
    }

    /// The whole path of a module, given without the crate's name.
    pub fn module(&self, path: &[String]) -> String {
        [std::slice::from_ref(&self.root), path].concat().join("::")
    }

    /// The full path of what a name means. `None` for what a generated test never names.
    pub(super) fn path_of(&self, items: &Items, meaning: &Meaning) -> Option<String> {
        let module = |scope, reach| {
            let path = items.path_of(scope);
            let is_generated = path.iter().any(|name| name == GENERATED_MODULE);
            (is_compiled(reach) && !is_generated).then(|| self.module(path))
        };
        match meaning {
            Meaning::Module(scope) => module(*scope, items.reach_of(*scope)),
            Meaning::Item(id) => {
                let item = items.get(*id);
                Some(format!("{}::{}", module(item.scope, item.reach)?, item.name))
            }
            Meaning::Elsewhere(path) => match &path[..] {
                [first, ..] if first == "crate" => None,
                // The path of another member of the workspace starts with an extra segment in
                // braces.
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

    /// Each item that the crate's users can name, with the shortest path by which they can.
    pub(super) fn exports(&self) -> impl Iterator<Item = (&str, String)> {
        self.routes.iter().filter_map(|(item, routes)| {
            let (route, _) = routes.iter().find(|(_, scope)| *scope == Visibility::Public)?;
            Some((&**item, route.replacen("crate", &self.root, 1)))
        })
    }

    fn lookup(&self, module: &str, name: &str) -> Vec<String> {
        let bound = self.modules.get(module).and_then(|bindings| bindings.get(name));
        bound.into_iter().flatten().map(|(item, _)| item.clone()).collect()
    }

    pub fn is_local(&self, item: &str) -> bool {
        item.split("::").next() == Some(&self.root)
    }

    fn is_in_dependency(&self, item: &str) -> bool {
        item.split_once("::").is_some_and(|(krate, _)| self.direct.contains(krate))
    }

    /// For a type that only tests compile, the scope of its fields.
    pub fn fake(&self, ty: &Ty) -> Option<&Visibility> {
        self.fakes.get(ty.path())
    }

    /// What the crate calls a dependency.
    pub fn dependency<'a>(&'a self, own_name: &'a str) -> &'a str {
        self.renamed.get(own_name).map_or(own_name, String::as_str)
    }

    /// As [`Self::dependency`], for a name in rustc's message about an item of the crate `near`.
    /// That tells which of two versions is meant.
    pub fn dependency_near<'a>(&'a self, own_name: &'a str, near: &'a str) -> &'a str {
        let is_that = near.split_once(OTHER_VERSION).is_some_and(|(own, _)| own == own_name);
        self.dependency(if is_that { near } else { own_name })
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

    /// Whether `item` is in a module of another crate that is known to be public, as
    /// `embedded_hal::i2c::ErrorKind` is. An item of that name in another module is then a
    /// different one.
    fn is_in_known_module(&self, item: &str) -> bool {
        let module = |path: &'_ str| path.rsplit_once("::").map(|(module, _)| module.to_owned());
        self.routes
            .keys()
            .any(|known| module(known) == module(item) || Some(known) == module(item).as_ref())
    }

    /// The shortest path to `item` for a child of `module` that has `use super::*`.
    pub fn spell(&self, module: &str, item: &str) -> Option<String> {
        let mut spellings = self.spellings.lock().unwrap_or_else(PoisonError::into_inner);
        let known = spellings.entry((module.into(), item.into()));
        known.or_insert_with(|| self.shortest_path(module, item)).clone()
    }

    fn shortest_path(&self, module: &str, item: &str) -> Option<String> {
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
            // A dependency's dependency is reached through an export of the first.
            _ if ends(item)
                .0
                .is_some_and(|krate| item.contains("::") && !self.direct.contains(&krate)) =>
            {
                bound == item || (ends(bound).1 == ends(item).1 && self.is_in_dependency(bound))
            }
            _ => bound == item || (ends(bound) == ends(item) && !self.is_in_known_module(item)),
        };
        let mut here =
            self.modules.get(module).into_iter().flatten().filter(|(name, _)| *name != "_");
        if let Some((name, _)) =
            here.find(|(_, items)| items.iter().any(|(bound, _)| is_same(bound)))
        {
            return Some(name.clone());
        }
        if !self.is_local(item) {
            let may_be_imported = item.contains("::") && !item.starts_with("std::");
            let imported = self.routes.keys().find(|bound| may_be_imported && is_same(bound));
            let path = imported.or(self.exported.get(item)).map_or(item, String::as_str);
            return Some(match path.split_once("::") {
                Some((krate, rest)) => format!("{}::{rest}", self.dependency(krate)),
                None => path.into(),
            });
        }
        let (route, _) =
            self.routes.get(item)?.iter().find(|(_, scope)| scope.admits(&segments(module)))?;
        let below = item.strip_prefix(module).and_then(|rest| rest.strip_prefix("::"));
        let is_direct = route.strip_prefix("crate") == item.strip_prefix(&self.root);
        Some(below.filter(|_| is_direct).unwrap_or(route).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_source::items::ModuleContext;

    #[test]
    fn a_type_of_an_indirect_dependency_is_named_by_its_import() {
        let dependencies = [("rtcc".to_owned(), Some("rtcc".to_owned()))];
        let unit = Unit { name: "k".into(), dependencies: dependencies.into(), ..Unit::default() };
        let mut items = Items::new(2024, Default::default(), unit.dependencies.clone());
        items.add_file(
            ModuleContext::default(),
            &syn::parse_file("use rtcc::Date; mod a {}").unwrap(),
        );
        let names = Names::new(&unit, &items);
        assert_eq!(names.spell("k::a", "chrono::naive::Date").unwrap(), "rtcc::Date");
    }

    #[test]
    fn an_item_of_a_private_module_is_named_by_its_export() {
        let source =
            "pub mod a { pub use self::b::*; mod b { pub struct Open; pub(super) struct Shut; } }
            mod c { use crate::a::Open as Door; use core::fmt; fn f(_: impl fmt::Write) {} }";
        let mut items = Items::new(2024, Default::default(), Default::default());
        items.add_file(ModuleContext::default(), &syn::parse_file(source).unwrap());
        let names = Names::new(&Unit { name: "k".into(), ..Unit::default() }, &items);
        assert_eq!(names.scope("k::a::b::Open"), Some(Visibility::Public));
        assert_eq!(names.scope("k::a::b::Shut"), Some(Visibility::Within(vec!["a".into()])));
        assert_eq!(names.spell("k", "k::a::b::Open").unwrap(), "crate::a::Open");
        assert_eq!(names.spell("k::c", "k::a::b::Open").unwrap(), "Door");
        assert_eq!(names.spell("k::c", "k::a::b::Shut"), None);
    }
}
