//! Walks a crate's modules from its root, collecting its functions and names.

use super::{Declaration, Names, Owner, Scope};
use quote::ToTokens;
use std::path::{Component, Path, PathBuf};
use std::{fs, iter};
use syn::spanned::Spanned;
use syn::{ImplItem, Item, TraitItem};

pub struct SourceFile {
    /// Relative to the workspace root, with `/`.
    pub path: String,
    /// The module that the file is. Its generated tests stand in a child of it.
    pub module: String,
    /// The functions of its `mcdc_generated` module.
    pub generated: Vec<String>,
}

pub struct Crate {
    /// The root first.
    pub files: Vec<SourceFile>,
    pub names: Names,
    pub no_std: bool,
}

/// Where the walk stands.
#[derive(Clone)]
struct Place {
    file: usize,
    module: String,
    /// Where `mod name;` looks for its file.
    directory: PathBuf,
    /// What a `#[path]` is relative to.
    path_base: PathBuf,
}

impl Crate {
    /// Leaves out test modules, and the files that `is_compiled` does not know or that do not parse.
    pub fn read(
        root: &Path,
        name: &str,
        entry: &str,
        is_compiled: &dyn Fn(&str) -> bool,
    ) -> (Self, Vec<Declaration>) {
        let krate = Self { files: Vec::new(), names: Names::new(name), no_std: false };
        let mut walk = Walk { krate, declarations: Vec::new(), root, is_compiled };
        walk.file(Path::new(entry), name.into(), true);
        walk.krate.names.finish();
        (walk.krate, walk.declarations)
    }

    pub fn file_at(&self, path: &Path) -> Option<usize> {
        let path = normalized(path);
        self.files.iter().position(|file| file.path == path)
    }

    /// The innermost file from which what has `scope` can be named.
    pub fn home_of(&self, scope: &Scope) -> usize {
        let Scope::Within(module) = scope else { return 0 };
        let around =
            |index: &usize| Scope::Within(self.files[*index].module.clone()).admits(module);
        (0..self.files.len()).rfind(around).unwrap_or(0)
    }
}

fn normalized(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if parts.last().is_some_and(|last| last != "..") => {
                drop(parts.pop())
            }
            other => parts.push(other.as_os_str().to_string_lossy().into_owned()),
        }
    }
    parts.join("/")
}

struct Walk<'a> {
    krate: Crate,
    declarations: Vec<Declaration>,
    root: &'a Path,
    is_compiled: &'a dyn Fn(&str) -> bool,
}

impl Walk<'_> {
    fn file(&mut self, path: &Path, module: String, owns_directory: bool) {
        let relative = normalized(path);
        if !(self.is_compiled)(&relative) || self.krate.file_at(path).is_some() {
            return;
        }
        let text = fs::read_to_string(self.root.join(path)).unwrap_or_default();
        let Ok(syntax) = syn::parse_file(&text) else { return };
        let mentions_no_std = |attribute: &syn::Attribute| {
            !attribute.path().is_ident("doc") && words(&attribute.meta).contains("no_std")
        };
        self.krate.no_std |= syntax.attrs.iter().any(mentions_no_std);
        let path_base = path.parent().unwrap_or(path).to_owned();
        let directory = if owns_directory { path_base.clone() } else { path.with_extension("") };
        let place = Place { file: self.krate.files.len(), module, directory, path_base };
        let module = place.module.clone();
        self.krate.files.push(SourceFile { path: relative, module, generated: Vec::new() });
        self.items(&syntax.items, &place);
    }

    fn items(&mut self, items: &[Item], place: &Place) {
        for item in items {
            match item {
                Item::Mod(module) => self.module(module, place),
                Item::Fn(function) if !is_test(&function.attrs) => {
                    self.krate.names.learn(&place.module, item);
                    let scope = Scope::of(&function.vis, &place.module);
                    let outer = (Owner::Module, &syn::Generics::default());
                    self.declare(place, outer, scope, (&function.attrs, &function.sig, item));
                }
                Item::Impl(block) if !is_test(&block.attrs) => self.implementation(block, place),
                Item::Trait(definition) => {
                    self.krate.names.learn(&place.module, item);
                    for item in &definition.items {
                        let TraitItem::Fn(method @ syn::TraitItemFn { default: Some(_), .. }) =
                            item
                        else {
                            continue;
                        };
                        let outer =
                            (Owner::Trait(definition.ident.to_string()), &definition.generics);
                        self.declare(
                            place,
                            outer,
                            Scope::Public,
                            (&method.attrs, &method.sig, item),
                        );
                    }
                }
                other => self.krate.names.learn(&place.module, other),
            }
        }
    }

    fn implementation(&mut self, block: &syn::ItemImpl, place: &Place) {
        let associated = |item: &ImplItem| match item {
            ImplItem::Type(alias) => Some((alias.ident.to_string(), alias.ty.clone())),
            _ => None,
        };
        let ty = (*block.self_ty).clone();
        let owner = match &block.trait_ {
            Some((path, _)) => Owner::TraitImpl(
                ty,
                path.clone(),
                block.items.iter().filter_map(associated).collect(),
            ),
            None => Owner::Inherent(ty),
        };
        for item in &block.items {
            if let ImplItem::Fn(method) = item
                && !is_test(&method.attrs)
            {
                let own = Scope::of(&method.vis, &place.module);
                let scope = if block.trait_.is_some() { Scope::Public } else { own };
                let outer = (owner.clone(), &block.generics);
                self.declare(place, outer, scope, (&method.attrs, &method.sig, item));
            }
        }
    }

    fn declare(
        &mut self,
        place: &Place,
        (owner, outer_generics): (Owner, &syn::Generics),
        scope: Scope,
        (attributes, signature, whole): (&[syn::Attribute], &syn::Signature, &dyn Spanned),
    ) {
        self.declarations.push(Declaration {
            file: place.file,
            lines: whole.span().start().line..=whole.span().end().line,
            module: place.module.clone(),
            scope,
            owner,
            signature: signature.clone(),
            outer_generics: outer_generics.clone(),
            deprecated: attributes.iter().any(|attribute| attribute.path().is_ident("deprecated")),
        });
    }

    fn module(&mut self, item: &syn::ItemMod, place: &Place) {
        let name = syn::ext::IdentExt::unraw(&item.ident).to_string();
        if is_test(&item.attrs) {
            if name == mcdc_coverage::GENERATED_MODULE
                && place.module == self.krate.files[place.file].module
            {
                let names =
                    item.content.iter().flat_map(|(_, items)| items).filter_map(
                        |item| match item {
                            Item::Fn(function) => Some(function.sig.ident.to_string()),
                            _ => None,
                        },
                    );
                self.krate.files[place.file].generated.extend(names);
            }
            return;
        }
        let module = format!("{}::{name}", place.module);
        self.krate.names.define(&place.module, &item.ident, &item.vis);
        let paths = path_attributes(&item.attrs);
        if let Some((_, items)) = &item.content {
            let directory = place.directory.join(paths.first().unwrap_or(&name));
            let path_base = directory.clone();
            return self.items(items, &Place { file: place.file, module, directory, path_base });
        }
        let usual = [(format!("{name}.rs"), false), (format!("{name}/mod.rs"), true)];
        let usual = usual.map(|(file, owns)| (place.directory.join(file), owns));
        let mut candidates =
            paths.iter().map(|path| (place.path_base.join(path), true)).chain(usual);
        if let Some((path, owns)) =
            candidates.find(|(path, _)| (self.is_compiled)(&normalized(path)))
        {
            self.file(&path, module, owns);
        }
    }
}

fn words(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

fn is_test(attributes: &[syn::Attribute]) -> bool {
    let marks =
        |text: String| text == "test" || text == "cfg(test)" || text.starts_with("cfg(all(test,");
    attributes.iter().any(|attribute| marks(words(&attribute.meta)))
}

/// The value of each `#[path]`, also within a `cfg_attr`.
fn path_attributes(attributes: &[syn::Attribute]) -> Vec<String> {
    let metas = attributes.iter().flat_map(|attribute| {
        let list = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        iter::once(attribute.meta.clone())
            .chain(attribute.parse_args_with(list).into_iter().flatten())
    });
    let value = |meta: syn::Meta| {
        let value =
            &meta.require_name_value().ok().filter(|pair| pair.path.is_ident("path"))?.value;
        Some(syn::parse2::<syn::LitStr>(value.to_token_stream()).ok()?.value())
    };
    metas.filter_map(value).collect()
}
