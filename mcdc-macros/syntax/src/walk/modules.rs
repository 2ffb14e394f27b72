//! Follows `mod` and `include!` to their files, by rustc's rules.

use super::{ComputedInclude, Context, Walker};
use crate::cfg::Reach;
use crate::site::Cause;
use crate::source::{Source, Syntax};
use crate::{Presence, spans};
use proc_macro2::{TokenStream, TokenTree};
use std::path::{Path, PathBuf};
use std::{fs, mem, rc::Rc};
use syn::visit::Visit;

/// Where the files of child modules are looked for. Paths are as rustc will spell them.
#[derive(Clone, Default)]
pub(super) struct Directory {
    /// The file being walked.
    pub file: PathBuf,
    /// What `#[path]` is relative to.
    base: PathBuf,
    /// In `a.rs`, unlike `mod.rs`, other children are one level further down, in `a/`.
    below: Option<String>,
}

impl Directory {
    fn of(file: PathBuf, below: Option<String>) -> Self {
        Self { base: file.parent().unwrap_or(&file).to_owned(), file, below }
    }

    fn children(&self) -> PathBuf {
        self.below.as_ref().map_or_else(|| self.base.clone(), |below| self.base.join(below))
    }
}

impl Walker {
    pub(super) fn module(&mut self, module: &syn::ItemMod) {
        let name = spans::unraw(&module.ident);
        let path =
            self.options.cfg.resolve(&module.attrs).into_iter().find_map(|meta| match meta {
                syn::Meta::NameValue(pair) if pair.path.is_ident("path") => {
                    literal(quote::ToTokens::to_token_stream(&pair.value))
                }
                _ => None,
            });
        let outer_macros = self.macros_in_scope.len();
        let mut exports_macros = self.has_attribute(&module.attrs, "macro_use");
        let directory = self.context.directory.clone();
        self.context.enter(&self.name_of(&module.ident));
        self.context.module = self.context.module.iter().chain([&name]).cloned().collect();
        self.context.self_type = None;

        if let Some((_, items)) = &module.content {
            let base = path
                .map_or_else(|| directory.children().join(&name), |path| directory.base.join(path));
            self.context.directory =
                Rc::new(Directory { file: directory.file.clone(), base, below: None });
            items.iter().for_each(|item| self.item(item));
        } else if self.context.follows_modules {
            let flat = directory.children().join(format!("{name}.rs"));
            let child = match path {
                // The mirror cannot stand in for an absolute path.
                Some(path) if Path::new(&path).is_absolute() => return,
                Some(path) => Directory::of(directory.base.join(path), None),
                None if flat.exists() => Directory::of(flat, Some(name)),
                None => Directory::of(directory.children().join(name).join("mod.rs"), None),
            };
            if let Some(Syntax::Items(file)) =
                self.file(child).as_deref().map(|source| &source.syntax)
            {
                exports_macros |= self.has_attribute(&file.attrs, "macro_use");
            }
        }
        if !exports_macros {
            self.macros_in_scope.truncate(outer_macros);
        }
    }

    pub(super) fn include(&mut self, call: &syn::Macro) {
        self.survey.is_partial |= literal(call.tokens.clone()).is_none();
        match literal(call.tokens.clone()).filter(|path| Path::new(path).is_relative()) {
            Some(path) if self.context.follows_modules => {
                self.file(Directory::of(self.context.directory.file.with_file_name(path), None));
            }
            _ => self.found.computed_includes.push(ComputedInclude {
                suffix: last_literal(call.tokens.clone()).unwrap_or_default(),
                call: spans::macro_range(call),
                context: self.context.clone(),
            }),
        }
    }

    pub(crate) fn root(&mut self, path: &Path) {
        self.file(Directory::of(path.to_owned(), None));
    }

    /// Walks a file, once. A file that cannot be read is left for rustc to complain of.
    fn file(&mut self, directory: Directory) -> Option<Rc<Source>> {
        let reach = Some(self.context.reach).filter(|reach| *reach != Reach::Removed)?;
        let source = self.load(&fs::canonicalize(&directory.file).ok()?)?;
        self.found.routes.push(directory.file.clone());
        if self.found.files.get(&source.path).is_some_and(|(before, _)| *before <= reach) {
            return Some(source);
        }
        self.found.files.insert(source.path.clone(), (reach, Default::default()));
        let outer = (mem::take(&mut self.edits), mem::take(&mut self.inner_attributes_end));
        let change = |context: &mut Context| {
            (context.source, context.directory) = (source.clone(), Rc::new(directory));
            (context.name_in_file, context.declarations, context.barrier) = ("".into(), None, None);
            // Whether rustc read the file shows in its dependency file.
            context.presence = Presence::Certain;
        };
        self.within(change, |this| {
            this.contents();
            this.keep_positions();
        });
        self.found.files.insert(source.path.clone(), (reach, mem::take(&mut self.edits)));
        (self.edits, self.inner_attributes_end) = outer;
        Some(source)
    }

    pub(crate) fn load(&mut self, path: &Path) -> Option<Rc<Source>> {
        if !self.sources.contains_key(path) {
            let source = Source::read(path, &self.options.workspace_root, self.options.edition)?;
            self.sources.insert(path.to_owned(), Rc::new(source));
        }
        self.sources.get(path).cloned()
    }

    /// Walks the whole of the context's source.
    pub(crate) fn contents(&mut self) {
        let source = self.context.source.clone();
        if self.surveying && self.context.reach == Reach::Product {
            self.survey.learn(self.context.home(), &source);
        }
        match &source.syntax {
            Syntax::Items(file) => {
                // A macro cannot stand as a file's inner attribute, so only `cfg` matters here.
                let presence = self.context.presence;
                self.attributed(&file.attrs, |this| {
                    this.context.presence = presence;
                    file.items.iter().for_each(|item| this.item(item));
                });
            }
            Syntax::Expression(expr) => self.visit_expr(expr),
            Syntax::Unreadable(why, place) => {
                self.context.compile_time = false;
                let reason = format!("cargo mcdc cannot read this file: {why}");
                self.list_whole(place.clone(), Cause::Unsupported, &reason);
                self.list_unparsed(source.tokens.clone(), Cause::Unsupported, &reason);
            }
        }
    }
}

/// The value of a lone string literal, perhaps with a comma after it.
pub(super) fn literal(tokens: TokenStream) -> Option<String> {
    let first = tokens.into_iter().next()?;
    syn::parse2::<syn::LitStr>(first.into()).ok().map(|literal| literal.value())
}

fn last_literal(tokens: TokenStream) -> Option<String> {
    let value = |token: TokenTree| match token {
        TokenTree::Group(group) => last_literal(group.stream()),
        other => literal(other.into()),
    };
    tokens.into_iter().filter_map(value).last()
}
