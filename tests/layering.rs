//! No two sibling modules depend on each other, directly or through other siblings.
//!
//! A module depends on a sibling if a `use` or a path anywhere inside it names something inside
//! that sibling, even through a parent's re-export. So the children of any module can be read in
//! an order in which each needs only the earlier ones. A parent and its children may know each
//! other, and unit tests may use anything. A method call has no path, so it is not seen.

use cargo_metadata::MetadataCommand;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The segments of a path. A module is known by its path from `crate`.
type Segments = Vec<String>;

/// For each module, the siblings that it depends on, each with one path that shows it.
type Dependencies = BTreeMap<Segments, BTreeMap<Segments, String>>;

fn joined(path: &[String], name: impl ToString) -> Segments {
    [path, &[name.to_string()]].concat()
}

/// The names that a module offers, and the paths that it mentions.
#[derive(Default)]
struct Module {
    declared: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    mentioned: Vec<Segments>,
}

impl Module {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(it) => return self.add_use(&joined(prefix, &it.ident), &it.tree),
            UseTree::Group(it) => return it.items.iter().for_each(|it| self.add_use(prefix, it)),
            UseTree::Glob(_) => {
                self.globs.push(prefix.to_vec());
                return self.mentioned.push(prefix.to_vec());
            }
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        let path = joined(prefix, name);
        let alias =
            if alias == "self" { prefix[prefix.len() - 1].clone() } else { alias.to_string() };
        self.imports.insert(alias, path.clone());
        self.mentioned.push(path);
    }

    /// Finds the paths among a macro's tokens, which syn does not parse.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut colons, mut follows_name) = (0, false);
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Ident(name) => match self.mentioned.last_mut() {
                    Some(path) if colons == 2 => path.push(name.to_string()),
                    _ => self.mentioned.push(vec![name.to_string()]),
                },
                // The last name is a macro's, so `$crate::file!` is no use of a module `file`.
                TokenTree::Punct(mark) if mark.as_char() == '!' && follows_name => {
                    self.mentioned.last_mut().map(Vec::pop);
                }
                _ => {}
            }
            follows_name = matches!(token, TokenTree::Ident(_));
            colons = if token.to_string() == ":" { colons + 1 } else { 0 };
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentioned.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn declared_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(it) => Some(&it.ident),
        Item::Enum(it) => Some(&it.ident),
        Item::Fn(it) => Some(&it.sig.ident),
        Item::Static(it) => Some(&it.ident),
        Item::Struct(it) => Some(&it.ident),
        Item::Trait(it) => Some(&it.ident),
        Item::Type(it) => Some(&it.ident),
        _ => None,
    }
}

fn is_for_unit_tests(module: &syn::ItemMod) -> bool {
    let mut lists = module.attrs.iter().filter_map(|it| it.meta.require_list().ok());
    lists.any(|it| it.path.is_ident("cfg") && it.tokens.to_string() == "test")
}

/// The file of a `mod name;`, or all those that its `cfg_attr(…, path = "…")`s choose between.
fn files_of(module: &syn::ItemMod, directory: &Path) -> Vec<PathBuf> {
    let lists = module.attrs.iter().filter_map(|it| it.meta.require_list().ok());
    let paths = lists.filter_map(|it| {
        Some(directory.join(it.tokens.to_string().split_once("path = \"")?.1.trim_end_matches('"')))
    });
    let usual = [".rs", "/mod.rs"].map(|it| directory.join(format!("{}{it}", module.ident)));
    let files = Vec::from_iter(paths.chain(usual).filter(|it| it.exists()));
    assert!(!files.is_empty(), "no file for `mod {}` in {}", module.ident, directory.display());
    files
}

fn items_of(file: impl AsRef<Path>) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items
}

/// The modules of one crate.
#[derive(Default)]
struct ModuleTree(BTreeMap<Segments, Module>);

impl ModuleTree {
    /// `directory` holds the files of the modules that `items` declare.
    fn of(items: &[Item], directory: &Path) -> Self {
        let mut tree = Self::default();
        tree.add(vec!["crate".into()], items, directory);
        tree
    }

    fn add(&mut self, path: Segments, items: &[Item], directory: &Path) {
        // Two modules of one name, between which `cfg` chooses, count as one.
        let mut module = self.0.remove(&path).unwrap_or_default();
        for item in items {
            match item {
                Item::Mod(child) if is_for_unit_tests(child) => {}
                Item::Mod(child) => {
                    let items = match &child.content {
                        Some((_, items)) => items.clone(),
                        None => files_of(child, directory).iter().flat_map(items_of).collect(),
                    };
                    let name = child.ident.to_string();
                    self.add(joined(&path, &name), &items, &directory.join(&name));
                }
                _ => {
                    module.declared.extend(declared_name(item).map(ToString::to_string));
                    module.visit_item(item);
                }
            }
        }
        self.0.insert(path, module);
    }

    /// The module of this crate that `path`, written in `from`, names or names an item of.
    /// Imports are followed only in the modules that enclose `user`. A sibling's re-export is that
    /// sibling's own dependency.
    fn resolve(&self, user: &[String], from: &[String], path: &[String]) -> Option<Segments> {
        let Some((name, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let (module, child) = (&self.0[from], joined(from, name));
        match name.as_str() {
            "crate" => self.resolve(user, &from[..1], rest),
            "self" => self.resolve(user, from, rest),
            "super" if from.len() > 1 => self.resolve(user, &from[..from.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.resolve(user, &child, rest),
            _ if module.declared.contains(name) || !user.starts_with(from) => Some(from.to_vec()),
            _ => match module.imports.get(name) {
                // `use anyhow::anyhow` leads to another crate, and not to itself.
                Some(import) if import[0] == *name => None,
                Some(import) => self.resolve(user, from, &[import, rest].concat()),
                None => (module.globs.iter())
                    .filter(|glob| self.0.contains_key(&joined(from, &glob[0])))
                    .filter_map(|glob| self.resolve(user, from, glob))
                    .find(|source| self.0[source].declared.contains(name)),
            },
        }
    }

    fn dependencies(&self) -> Dependencies {
        let mut found = Dependencies::new();
        for (user, module) in &self.0 {
            for path in &module.mentioned {
                let Some(used) = self.resolve(user, user, path) else { continue };
                // The two paths part at a pair of siblings, unless one module holds the other.
                if let Some(depth) = user.iter().zip(&used).position(|(a, b)| a != b) {
                    let siblings = found.entry(user[..=depth].to_vec()).or_default();
                    let example = || format!("{} uses {}", user.join("::"), path.join("::"));
                    siblings.entry(used[..=depth].to_vec()).or_insert_with(example);
                }
            }
        }
        found
    }

    /// The shortest circle through each module, as the uses that close it.
    fn circles(&self) -> BTreeSet<Vec<String>> {
        let dependencies = self.dependencies();
        dependencies.keys().filter_map(|start| shortest_circle(&dependencies, start)).collect()
    }
}

/// Searches breadth first. The uses are then rotated to a fixed start, so that the members of one
/// circle all give the same list.
fn shortest_circle(dependencies: &Dependencies, start: &Segments) -> Option<Vec<String>> {
    let mut queue = VecDeque::from([(start, Vec::new())]);
    let mut seen = BTreeSet::new();
    while let Some((module, uses)) = queue.pop_front() {
        for (next, example) in dependencies.get(module).into_iter().flatten() {
            let mut uses = joined(&uses, example);
            if next == start {
                let first = (0..uses.len()).min_by_key(|&index| &uses[index])?;
                uses.rotate_left(first);
                return Some(uses);
            }
            if seen.insert(next) {
                queue.push_back((next, uses));
            }
        }
    }
    None
}

#[test]
fn no_sibling_modules_import_each_other_in_a_circle() {
    let mut command = MetadataCommand::new();
    let workspace = command.current_dir(crate::project::repository()).no_deps().exec().unwrap();
    let mut report = String::new();
    for package in &workspace.packages {
        for target in package.targets.iter().filter(|it| !it.is_test()) {
            let root = target.src_path.as_std_path();
            for circle in ModuleTree::of(&items_of(root), root.parent().unwrap()).circles() {
                report += &format!("\nin {}:\n    {}", package.name, circle.join("\n    "));
            }
        }
    }
    assert!(report.is_empty(), "these modules depend on each other in a circle:{report}");
}

fn circles_in(source: &str) -> Vec<String> {
    let tree = ModuleTree::of(&syn::parse_file(source).unwrap().items, Path::new(""));
    tree.circles().iter().map(|circle| circle.join(", ")).collect()
}

#[test]
fn a_circle_is_found_however_its_paths_are_written() {
    for (parent, inside_b, shown) in [
        ("", "use crate::{a::{self}};", "crate::b uses crate::a::self"),
        ("", "fn f() { super::a::f() }", "crate::b uses super::a::f"),
        ("", "fn f() { m!(x: [crate::a::f()]) }", "crate::b uses crate::a::f"),
        ("", "mod c { use super::super::a::*; }", "crate::b::c uses super::super::a"),
        ("mod b { use crate::a; }", "", "crate::b uses crate::a"),
        ("pub use a::f as g;", "use crate::g;", "crate::b uses crate::g"),
        ("pub use a::*;", "use super::f;", "crate::b uses super::f"),
    ] {
        let source =
            format!("{parent} mod a {{ use crate::b; pub fn f() {{}} }} mod b {{ {inside_b} }}");
        assert_eq!(circles_in(&source), [format!("crate::a uses crate::b, {shown}")]);
    }
    let three = "mod a { use crate::b; } mod b { use crate::c; } mod c { use crate::a; }";
    assert_eq!(circles_in(three).len(), 1);
}

#[test]
fn parents_and_unit_tests_make_no_circle() {
    let source = "use b::B; struct Shared(B);
        mod a { use crate::Shared; #[cfg(test)] mod tests { use crate::b::B; } }
        mod b { use crate::{Shared, a}; pub struct B; }";
    assert_eq!(circles_in(source), [""; 0]);
}
