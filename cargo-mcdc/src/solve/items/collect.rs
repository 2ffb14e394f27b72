//! Reads source files into scopes and definitions.

use super::tokens::{identifiers, is_inert};
use super::{Body, Definition, Entry, Function, Id, Items, Meaning, Namespace};
use super::{Parent, Scope, ScopeId, Target};
use mcdc_syntax::site::Extent;
use quote::ToTokens;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use syn::{Attribute, Item, Visibility, ext::IdentExt, visit::Visit};

/// Text without which a function has no raw pointer to a variable.
const POINTER_SIGNS: [&str; 6] = ["unsafe", "*mut", "&raw", "ptr", "addr_of", "NonNull"];

struct Collector<'a> {
    items: Items,
    /// The scope of each file.
    files: BTreeMap<PathBuf, ScopeId>,
    file: &'a str,
    /// Where a `mod name;` here finds its file, unless a `#[path]` has moved that.
    directory: Option<PathBuf>,
    /// Each file's scope, with a module that declares it, or `None` for one that might.
    parents: Vec<(ScopeId, Option<ScopeId>)>,
}

impl Items {
    /// A file that does not parse is left out.
    pub fn of_sources(sources: &BTreeMap<String, &str>) -> Self {
        let parse =
            |(name, text): (&'_ String, &&str)| Some((name.clone(), syn::parse_file(text).ok()?));
        Self::of_files(sources.iter().filter_map(parse).collect())
    }

    pub fn of_files(files: Vec<(String, syn::File)>) -> Self {
        let (names, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let mut items = Self::default();
        items.scopes.resize_with(files.len(), Scope::default);
        let scopes = names.iter().map(PathBuf::from).zip((0..).map(ScopeId)).collect();
        let (directory, parents) = Default::default();
        let mut collector = Collector { items, files: scopes, file: "", directory, parents };
        for (k, (name, file)) in names.iter().zip(files).enumerate() {
            let path = Path::new(name);
            let beside = path.parent().unwrap_or(path).to_owned();
            let is_root =
                path.ends_with("lib.rs") || path.ends_with("main.rs") || beside.ends_with("bin");
            if is_root {
                collector.items.scopes[k].parent = Parent::Root;
            }
            let owns_directory = is_root || path.ends_with("mod.rs");
            collector.directory =
                Some(if owns_directory { beside } else { path.with_extension("") });
            collector.file = name;
            collector.items_in(ScopeId(k), file.items);
        }
        collector.finish()
    }
}

impl Collector<'_> {
    fn finish(mut self) -> Items {
        for &(file, parent) in &self.parents {
            let alone = self.parents.iter().all(|other| other.0 != file || other.1 == parent);
            self.items.scopes[file.0].parent =
                parent.filter(|_| alone).map_or(Parent::Unknown, Parent::Module);
        }
        let mut functions = std::mem::take(&mut self.items.functions);
        for ids in functions.values_mut() {
            ids.sort_by_key(|&id| self.items.function(id).map(|function| function.extent));
        }
        Items { functions, ..self.items }
    }

    fn items_in(&mut self, scope: ScopeId, items: impl IntoIterator<Item = Item>) {
        items.into_iter().for_each(|item| self.item(scope, item));
    }

    fn item(&mut self, scope: ScopeId, item: Item) {
        use Namespace::{Type, Value};
        let (name, visibility, attributes, namespace, meaning) = match item {
            Item::Const(item) => {
                let body = Body::Constant(item.ty, Some(item.expr));
                let id = self.define(&item.ident, scope, &item.attrs, body);
                (item.ident, item.vis, item.attrs, Value, Meaning::Defined(id))
            }
            Item::Type(item) => {
                let inner = self.generics(scope, &item.generics);
                let id = self.define(&item.ident, inner, &item.attrs, Body::Alias(item.ty));
                (item.ident, item.vis, item.attrs, Type, Meaning::Defined(id))
            }
            Item::Struct(item) => {
                let inner = self.generics(scope, &item.generics);
                let is_value = !matches!(item.fields, syn::Fields::Named(_));
                let id = self.define(&item.ident, inner, &item.attrs, Body::Struct(item.fields));
                if is_value {
                    let target = Target::Declared(Value, Meaning::Defined(id));
                    self.enter(scope, &item.ident, entry(target, &item.vis, &item.attrs));
                }
                (item.ident, item.vis, item.attrs, Type, Meaning::Defined(id))
            }
            Item::Enum(item) => {
                let inner = self.generics(scope, &item.generics);
                let derived = item.attrs.iter().filter(|one| one.path().is_ident("derive"));
                let lists = derived.filter_map(|one| one.meta.require_list().ok());
                let derives = lists.flat_map(|list| identifiers(list.tokens.clone())).collect();
                let body = Body::Enum { variants: item.variants.into_iter().collect(), derives };
                let id = self.define(&item.ident, inner, &item.attrs, body);
                (item.ident, item.vis, item.attrs, Type, Meaning::Defined(id))
            }
            Item::Fn(item) => {
                let name = item.sig.ident.clone();
                let id = self.function(scope, &item.attrs, item.sig, *item.block);
                (name, item.vis, item.attrs, Value, Meaning::Defined(id))
            }
            Item::Mod(item) => {
                let meaning =
                    self.module(scope, &item.ident, &item.attrs, item.content.map(|c| c.1));
                (item.ident, item.vis, item.attrs, Type, meaning)
            }
            Item::Trait(item) => {
                let inner = self.generics(scope, &item.generics);
                self.trait_items(inner, item.items);
                (item.ident, item.vis, item.attrs, Type, Meaning::Unknown)
            }
            Item::Static(item) => (item.ident, item.vis, item.attrs, Value, Meaning::Unknown),
            Item::Union(item) => (item.ident, item.vis, item.attrs, Type, Meaning::Unknown),
            Item::ExternCrate(item) => {
                let meaning = Meaning::of_crate(&item.ident.to_string());
                (item.rename.map_or(item.ident, |to| to.1), item.vis, item.attrs, Type, meaning)
            }
            Item::Use(item) => {
                let root = Vec::from_iter(item.leading_colon.map(|_| String::new()));
                let blank = entry(Target::Imported(Vec::new()), &item.vis, &item.attrs);
                return self.import(scope, root, &item.tree, &blank);
            }
            Item::Impl(item) => return self.implementation(scope, item),
            Item::Macro(item) => return self.macro_item(scope, item),
            other => {
                let names = identifiers(other.into_token_stream());
                return self.items.scopes[scope.0].given_to_macros.extend(names);
            }
        };
        let target = Target::Declared(namespace, meaning);
        self.enter(scope, &name, entry(target, &visibility, &attributes));
    }

    fn module(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        attributes: &[Attribute],
        content: Option<Vec<Item>>,
    ) -> Meaning {
        let parent = self.items.module_of(scope);
        let stem = name.unraw().to_string();
        let lists = attributes.iter().filter(|one| !one.path().is_ident("doc"));
        let written: String = lists.map(|one| quote::quote!(#one).to_string()).collect();
        let redirected = written.contains("path =");
        let place = self.directory.as_ref().filter(|_| !redirected).map(|here| here.join(stem));
        if let Some(content) = content {
            let inner = self.scope(Scope { parent: Parent::Module(parent), ..Scope::default() });
            let above = std::mem::replace(&mut self.directory, place);
            self.items_in(inner, content);
            self.directory = above;
            return Meaning::Module(inner);
        }
        if redirected {
            let named = |path: &Path| {
                path.file_name().is_some_and(|name| written.contains(&*name.to_string_lossy()))
            };
            let suspects = self.files.iter().filter(|(path, _)| named(path));
            self.parents.extend(suspects.map(|(_, &file)| (file, None)));
            return Meaning::Unknown;
        }
        let mut places =
            place.iter().flat_map(|place| [place.with_extension("rs"), place.join("mod.rs")]);
        let Some(&file) = places.find_map(|place| self.files.get(&place)) else {
            return Meaning::Unknown;
        };
        self.parents.push((file, Some(parent)));
        Meaning::Module(file)
    }

    fn import(
        &mut self,
        scope: ScopeId,
        mut path: Vec<String>,
        tree: &syn::UseTree,
        blank: &Entry,
    ) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.unraw().to_string());
                return self.import(scope, path, &step.tree, blank);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|one| self.import(scope, path.clone(), one, blank));
            }
            syn::UseTree::Glob(_) => {
                let glob = Entry { target: Target::Imported(path), ..*blank };
                return self.items.scopes[scope.0].globs.push(glob);
            }
            syn::UseTree::Name(leaf) => (&leaf.ident, None),
            syn::UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.unraw().to_string())),
        };
        path.extend((name != "self").then(|| name.unraw().to_string()));
        if let Some(name) = alias.or_else(|| path.last().cloned()) {
            let import = Entry { target: Target::Imported(path), ..*blank };
            self.items.scopes[scope.0].names.entry(name).or_default().push(import);
        }
    }

    fn implementation(&mut self, outer: ScopeId, item: syn::ItemImpl) {
        let scope = self.generics(outer, &item.generics);
        let name = syn::Ident::new("Self", item.impl_token.span);
        let type_names = identifiers(item.self_ty.to_token_stream());
        let id = self.define(&name, scope, &[], Body::Alias(item.self_ty));
        self.parameter(scope, &name, Namespace::Type, Meaning::Defined(id));
        let implemented = item.trait_.as_ref().and_then(|(path, _)| path.segments.last());
        if let Some(name) = implemented {
            self.items
                .implementations
                .entry(name.ident.to_string())
                .or_default()
                .extend(type_names);
        }
        for member in item.items {
            let id = match member {
                syn::ImplItem::Const(member) => {
                    let body = Body::Constant(member.ty.into(), Some(member.expr.into()));
                    self.define(
                        &member.ident,
                        scope,
                        &[&item.attrs[..], &member.attrs].concat(),
                        body,
                    )
                }
                syn::ImplItem::Fn(member) => self.function(
                    scope,
                    &[item.attrs.clone(), member.attrs].concat(),
                    member.sig,
                    member.block,
                ),
                _ => continue,
            };
            if implemented.is_none() {
                self.items.members.entry(self.items.get(id).name.clone()).or_default().push(id);
            }
        }
    }

    fn trait_items(&mut self, scope: ScopeId, members: Vec<syn::TraitItem>) {
        let name = syn::Ident::new("Self", proc_macro2::Span::call_site());
        self.parameter(scope, &name, Namespace::Type, Meaning::Unknown);
        for member in members {
            match member {
                syn::TraitItem::Const(member) => {
                    self.items.trait_members.insert(member.ident.to_string());
                }
                syn::TraitItem::Fn(member) => {
                    self.items.trait_members.insert(member.sig.ident.to_string());
                    if let Some(block) = member.default {
                        self.function(scope, &member.attrs, member.sig, block);
                    }
                }
                _ => {}
            }
        }
    }

    fn macro_item(&mut self, scope: ScopeId, item: syn::ItemMacro) {
        let names = identifiers(item.mac.tokens);
        let Some(name) = item.ident else {
            if item.mac.path.is_ident("include") {
                let anything = Target::Declared(Namespace::Type, Meaning::Unknown);
                self.items.scopes[scope.0].globs.push(entry(
                    anything,
                    &syn::parse_quote!(pub),
                    &[],
                ));
            }
            return self.items.scopes[scope.0].given_to_macros.extend(names);
        };
        self.items.macros.insert(name.to_string());
        let keywords = ["const", "static", "struct", "enum", "type", "fn", "mod", "as"];
        let declared = names.windows(2).filter(|words| keywords.contains(&words[0].as_str()));
        self.items.declared_by_macros.extend(declared.map(|words| words[1].clone()));
    }

    fn function(
        &mut self,
        outer: ScopeId,
        attributes: &[Attribute],
        signature: syn::Signature,
        block: syn::Block,
    ) -> Id {
        let scope = self.generics(outer, &signature.generics);
        let (name, body) = (signature.ident.clone(), block.brace_token.span.join());
        // The definition comes first, as the blocks in it are filed under its number.
        let id = self.define(&name, scope, attributes, Body::Struct(syn::Fields::Unit));
        let is_cfg =
            |one: &&Attribute| one.path().is_ident("cfg") || one.path().is_ident("cfg_attr");
        let rewritten = !attributes.iter().filter(|one| !is_cfg(one)).all(is_inert);
        let mut nested = Nested { collector: self, function: id, scope, rewritten };
        nested.visit_signature(&signature);
        nested.visit_block(&block);
        let text = body.source_text().unwrap_or_default();
        let has_pointers = POINTER_SIGNS.iter().any(|sign| text.contains(sign));
        let (extent, rewritten) = (Extent::of(body), nested.rewritten);
        let function = Function { signature, block, extent, rewritten, has_pointers };
        self.items.definitions[id.0].body = Body::Function(function.into());
        self.items.functions.entry(self.file.to_owned()).or_default().push(id);
        id
    }

    fn generics(&mut self, outer: ScopeId, generics: &syn::Generics) -> ScopeId {
        let scope = self.scope(Scope { outer: Some(outer), ..Scope::default() });
        for parameter in generics.type_params() {
            self.parameter(scope, &parameter.ident, Namespace::Type, Meaning::Unknown);
        }
        for parameter in generics.const_params() {
            let body = Body::Constant(parameter.ty.clone().into(), None);
            let id = self.define(&parameter.ident, scope, &[], body);
            self.parameter(scope, &parameter.ident, Namespace::Value, Meaning::Defined(id));
        }
        scope
    }

    fn parameter(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        namespace: Namespace,
        meaning: Meaning,
    ) {
        self.enter(
            scope,
            name,
            entry(Target::Declared(namespace, meaning), &Visibility::Inherited, &[]),
        );
    }

    fn scope(&mut self, scope: Scope) -> ScopeId {
        self.items.scopes.push(scope);
        ScopeId(self.items.scopes.len() - 1)
    }

    fn define(
        &mut self,
        name: &syn::Ident,
        scope: ScopeId,
        attributes: &[Attribute],
        body: Body,
    ) -> Id {
        let (name, conditional) = (name.unraw().to_string(), !attributes.iter().all(is_inert));
        self.items.definitions.push(Definition { name, scope, conditional, body });
        Id(self.items.definitions.len() - 1)
    }

    fn enter(&mut self, scope: ScopeId, name: &syn::Ident, entry: Entry) {
        self.items.scopes[scope.0].names.entry(name.unraw().to_string()).or_default().push(entry);
    }
}

/// Collects what is declared inside a function.
struct Nested<'a, 'b> {
    collector: &'a mut Collector<'b>,
    function: Id,
    scope: ScopeId,
    rewritten: bool,
}

impl Visit<'_> for Nested<'_, '_> {
    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.scope;
        if block.stmts.iter().any(|statement| matches!(statement, syn::Stmt::Item(_))) {
            self.scope = self.collector.scope(Scope { outer: Some(outer), ..Scope::default() });
            let brace = Extent::of(block.brace_token.span.open()).start;
            self.collector.items.blocks.insert((self.function, brace), self.scope);
        }
        syn::visit::visit_block(self, block);
        self.scope = outer;
    }

    fn visit_item(&mut self, item: &Item) {
        self.collector.item(self.scope, item.clone());
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        self.rewritten |= !is_inert(attribute);
    }
}

fn entry(target: Target, visibility: &Visibility, attributes: &[Attribute]) -> Entry {
    let public = !matches!(visibility, Visibility::Inherited);
    Entry { target, public, conditional: attributes.iter().any(|one| one.path().is_ident("cfg")) }
}
