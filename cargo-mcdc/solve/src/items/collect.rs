//! Reads source files into scopes and definitions.

use super::crates::{ExternCrate, MacroUse};
use super::impls::Invocation;
use super::layout::{Layout, is_named_as_root};
use super::macros::Expansion;
use super::nested::Nested;
use super::tokens::{derived, has_cfg, identifiers, is_inert, may_rewrite};
use super::{
    Body, Definition, Entry, Function, Id, Impls, Items, Macros, Meaning, Namespace, Parent, Reach,
    Scope, ScopeId, Target,
};
use mcdc_source::{Dependencies, Extent};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use syn::{Attribute, Item, Visibility, ext::IdentExt, visit::Visit};

/// Text without which a function has no raw pointer to a variable.
const POINTER_SIGNS: [&str; 7] = ["unsafe", "*const", "*mut", "&raw", "ptr", "addr_of", "NonNull"];

pub(super) struct Collector<'a> {
    pub items: Items,
    /// The scope of each file.
    files: BTreeMap<PathBuf, ScopeId>,
    file: &'a str,
    /// Where a `mod name;` here finds its file, unless a `#[path]` has moved that.
    directory: Option<PathBuf>,
    /// Each file's scope, with a module that declares it, or `None` for one that might.
    parents: Vec<(ScopeId, Option<ScopeId>)>,
    /// Whether an attribute macro stands over what is being read.
    under_macro: bool,
    /// The macros that stand in each scope. What they are is known once all imports are.
    unexpanded: Vec<(ScopeId, Expansion)>,
    /// For each file, the text of the scopes in it that may have imports, the outer ones first.
    regions: Vec<Vec<(Extent, ScopeId)>>,
}

impl Items {
    pub fn of_sources(sources: &BTreeMap<String, &str>, dependencies: &Dependencies) -> Self {
        let parse = |(name, text): (&'_ String, &&str)| {
            Some((name.clone(), mcdc_source::declarations(text)?))
        };
        let files: Vec<_> = sources.iter().filter_map(parse).collect();
        let has_unread_file = files.len() < sources.len();
        Self { has_unread_file, ..Self::of_files(files, dependencies.clone()) }
    }

    pub fn of_files(files: Vec<(String, syn::File)>, dependencies: Dependencies) -> Self {
        let (names, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        let macros = Macros::of(&files);
        let layout = Layout::of(names.iter().map(Path::new).zip(&files));
        let (impls, invocations) = Impls::of(&files, &macros);
        let mut items = Self { impls, macros, dependencies, ..Self::default() };
        items.scopes.resize_with(files.len(), Scope::default);
        let scopes = names.iter().map(PathBuf::from).zip((0..).map(ScopeId)).collect();
        let (directory, parents, under_macro, unexpanded, regions) = Default::default();
        let mut collector = Collector {
            items,
            files: scopes,
            file: "",
            directory,
            parents,
            under_macro,
            unexpanded,
            regions,
        };
        for (k, (name, file)) in names.iter().zip(files).enumerate() {
            let path = Path::new(name);
            if is_named_as_root(path) {
                collector.items.scopes[k].parent = Parent::Root;
            }
            if collector.items.macros.may_include(name) {
                collector.parents.push((ScopeId(k), None));
            }
            collector.regions.push(Vec::new());
            collector.directory = layout.directory(path);
            collector.file = name;
            collector.items_in(ScopeId(k), file.items);
        }
        collector.finish(invocations)
    }
}

impl Collector<'_> {
    fn finish(mut self, invocations: Vec<Invocation>) -> Items {
        for &(file, parent) in &self.parents {
            let alone = self.parents.iter().all(|other| other.0 != file || other.1 == parent);
            self.items.scopes[file.0].parent =
                parent.filter(|_| alone).map_or(Parent::Unknown, Parent::Module);
        }
        for (scope, expansion) in self.unexpanded {
            let expansion = self.items.placed(scope, expansion);
            if expansion.may_have_items() {
                self.items.scopes[scope.0].unexpanded.get_or_insert_default().absorb(&expansion);
            }
        }
        for Invocation { file, position, expansion, types } in invocations {
            let point = Extent { start: position, end: position };
            let region = self.regions[file].iter().rfind(|(extent, _)| extent.contains(point));
            if self.items.placed(region.map_or(ScopeId(file), |one| one.1), expansion).foreign {
                self.items.impls.add_foreign(&self.items.macros, types);
            }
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

    pub(super) fn item(&mut self, scope: ScopeId, item: Item) {
        let attributes = match &item {
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Mod(syn::ItemMod { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. }) => &attrs[..],
            _ => &[],
        };
        let above = self.under_macro;
        self.under_macro |= attributes.iter().any(may_rewrite);
        self.declaration(scope, item);
        self.under_macro = above;
    }

    fn declaration(&mut self, scope: ScopeId, item: Item) {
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
                // A constructor is no more visible than its fields.
                let fields = item.fields.iter().map(|field| reach(&field.vis));
                let reach = fields.fold(reach(&item.vis), Reach::min);
                let id = self.define(&item.ident, inner, &item.attrs, Body::Struct(item.fields));
                if is_value {
                    let target = Target::Declared(Value, Meaning::Defined(id));
                    let constructor = Entry { reach, ..entry(target, &item.vis, &item.attrs) };
                    self.enter(scope, &item.ident, constructor);
                }
                (item.ident, item.vis, item.attrs, Type, Meaning::Defined(id))
            }
            Item::Enum(item) => {
                let inner = self.generics(scope, &item.generics);
                let lists = item.attrs.iter().filter(|one| one.path().is_ident("derive"));
                let derives = lists.flat_map(derived).collect();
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
                let meaning = self.module(scope, &item.ident, &item.attrs, item.content);
                if let Meaning::Module(inner) = meaning {
                    self.items.scopes[inner.0].conditional |= has_cfg(&item.attrs);
                }
                (item.ident, item.vis, item.attrs, Type, meaning)
            }
            Item::Trait(item) => {
                let inner = self.generics(scope, &item.generics);
                self.trait_items(inner, item.items);
                (item.ident, item.vis, item.attrs, Type, Meaning::Unknown)
            }
            Item::Static(item) => (item.ident, item.vis, item.attrs, Value, Meaning::Unknown),
            Item::Union(item) => (item.ident, item.vis, item.attrs, Type, Meaning::Unknown),
            Item::ExternCrate(item) => return self.extern_crate(scope, &item),
            Item::Use(item) => {
                let root = Vec::from_iter(item.leading_colon.map(|_| String::new()));
                let blank = entry(Target::Imported(Vec::new()), &item.vis, &item.attrs);
                return self.import(scope, root, &item.tree, &blank);
            }
            Item::Impl(item) => return self.implementation(scope, item),
            Item::Macro(item) if item.ident.is_some() => return,
            other => return self.unexpanded(scope, &other),
        };
        let target = Target::Declared(namespace, meaning);
        self.enter(scope, &name, entry(target, &visibility, &attributes));
    }

    fn extern_crate(&mut self, scope: ScopeId, item: &syn::ItemExternCrate) {
        let alias = item.rename.as_ref().map_or(&item.ident, |to| &to.1);
        let name = item.ident.unraw().to_string();
        let declared = entry(Target::Crate(name.clone()), &item.vis, &item.attrs);
        let conditional =
            declared.conditional || item.attrs.iter().any(|one| one.path().is_ident("cfg_attr"));
        self.enter(scope, alias, declared);
        let mut macros = MacroUse::Only(Vec::new());
        for attribute in &item.attrs {
            let words = identifiers(attribute.meta.to_token_stream());
            match (&words[..], &mut macros) {
                ([first, listed @ ..], MacroUse::Only(names))
                    if first == "macro_use" && !listed.is_empty() =>
                {
                    names.extend_from_slice(listed)
                }
                _ if words.iter().any(|word| word == "macro_use") => macros = MacroUse::All,
                _ => {}
            }
        }
        let alias = alias.unraw().to_string();
        self.items.extern_crates.push(ExternCrate { scope, name, alias, macros, conditional });
    }

    fn module(
        &mut self,
        scope: ScopeId,
        name: &syn::Ident,
        attributes: &[Attribute],
        content: Option<(syn::token::Brace, Vec<Item>)>,
    ) -> Meaning {
        let parent = self.items.module_of(scope);
        let stem = name.unraw().to_string();
        let lists = attributes.iter().filter(|one| !one.path().is_ident("doc"));
        let written: String = lists.map(|one| quote::quote!(#one).to_string()).collect();
        let redirected = written.contains("path =");
        let place = self.directory.as_ref().filter(|_| !redirected).map(|here| here.join(stem));
        if let Some((braces, content)) = content {
            let inner = self.scope(Scope { parent: Parent::Module(parent), ..Scope::default() });
            self.cover(braces, inner);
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
        let id = self.define(&name, scope, &[], Body::Alias(item.self_ty));
        self.parameter(scope, &name, Namespace::Type, Meaning::Defined(id));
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
            if item.trait_.is_none() {
                self.items.members.entry(self.items.get(id).name.clone()).or_default().push(id);
            }
        }
    }

    fn trait_items(&mut self, scope: ScopeId, members: Vec<syn::TraitItem>) {
        let name = syn::Ident::new("Self", proc_macro2::Span::call_site());
        self.parameter(scope, &name, Namespace::Type, Meaning::Unknown);
        for member in members {
            if let syn::TraitItem::Fn(member) = member
                && let Some(block) = member.default
            {
                self.function(scope, &member.attrs, member.sig, block);
            }
        }
    }

    /// Notes that `code`, a macro or other syntax that we do not read, stands in `scope`.
    pub(super) fn unexpanded(&mut self, scope: ScopeId, code: &impl ToTokens) {
        self.unexpanded.push((scope, self.items.macros.expansion(code)));
    }

    /// Notes that what stands between `braces` is in `scope`.
    pub(super) fn cover(&mut self, braces: syn::token::Brace, scope: ScopeId) {
        if let Some(regions) = self.regions.last_mut() {
            regions.push((Extent::of(braces.span.join()), scope));
        }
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
        let rewritten = self.under_macro || attributes.iter().any(may_rewrite);
        let text = body.source_text().unwrap_or_default();
        let has_pointers = matches!(signature.safety, syn::Safety::Unsafe(_))
            || POINTER_SIGNS.iter().any(|sign| text.contains(sign));
        let above = std::mem::replace(&mut self.under_macro, rewritten);
        let mut nested = Nested { collector: self, function: id, scope, rewritten, has_pointers };
        nested.visit_signature(&signature);
        nested.visit_block(&block);
        let (extent, Nested { rewritten, has_pointers, .. }) = (Extent::of(body), nested);
        self.under_macro = above;
        let function = Function { signature, block, extent, rewritten, has_pointers };
        self.items.definitions[id.0].body = Body::Function(function.into());
        self.items.functions.entry(self.file.to_owned()).or_default().push(id);
        id
    }

    fn generics(&mut self, outer: ScopeId, generics: &syn::Generics) -> ScopeId {
        let scope = self.inner_scope(outer);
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

    pub(super) fn inner_scope(&mut self, outer: ScopeId) -> ScopeId {
        self.scope(Scope { outer: Some(outer), ..Scope::default() })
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
        let name = name.unraw().to_string();
        let conditional = self.under_macro || !attributes.iter().all(is_inert);
        self.items.definitions.push(Definition { name, scope, conditional, body });
        Id(self.items.definitions.len() - 1)
    }

    fn enter(&mut self, scope: ScopeId, name: &syn::Ident, entry: Entry) {
        self.items.scopes[scope.0].names.entry(name.unraw().to_string()).or_default().push(entry);
    }
}

fn entry(target: Target, visibility: &Visibility, attributes: &[Attribute]) -> Entry {
    Entry { target, reach: reach(visibility), conditional: !attributes.iter().all(is_inert) }
}

pub(super) fn reach(visibility: &Visibility) -> Reach {
    match visibility {
        Visibility::Public(_) => Reach::Crate,
        Visibility::Restricted(to) if to.path.is_ident("crate") => Reach::Crate,
        Visibility::Restricted(to) if to.path.is_ident("super") => Reach::Parent,
        Visibility::Restricted(to) if !to.path.is_ident("self") => Reach::Unsure,
        _ => Reach::Private,
    }
}
