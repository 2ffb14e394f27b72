//! Collects the declarations of a file.

use super::{
    Declaration, Enum, EnumId, ExternCrate, GLOBAL, Glob, Home, Item, Local, Method, Names, Record,
    RecordId, Rib, RibId, RibKind, has_cfg, name_of,
};
use mcdc_source::Extent;
use mcdc_source::cfg::{Reach, unfold};
use proc_macro2::{Span, TokenTree};
use std::collections::HashMap;
use syn::visit::{self, Visit};

impl Names {
    /// Learns the whole of a module.
    pub fn learn(&mut self, home: Home, file: &syn::File) {
        let rib = self.module(home.module);
        self.ribs[rib.0].is_read = true;
        self.learn_items(home, &file.items);
    }

    /// Learns some of the items of a module.
    pub fn learn_items(&mut self, home: Home, items: &[syn::Item]) {
        let rib = self.module(home.module);
        let mut learner = Learner { names: self, file: home.file, rib };
        items.iter().for_each(|item| learner.visit_item(item));
    }

    fn module(&mut self, path: &[String]) -> RibId {
        *self.modules.entry(path.to_vec()).or_insert_with(|| {
            self.ribs.push(Rib { module: path.to_vec(), ..Rib::default() });
            RibId(self.ribs.len() - 1)
        })
    }
}

struct Learner<'a> {
    names: &'a mut Names,
    file: &'a str,
    rib: RibId,
}

impl Learner<'_> {
    fn current(&mut self) -> &mut Rib {
        &mut self.names.ribs[self.rib.0]
    }

    fn within(&mut self, rib: RibId, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.rib, rib);
        visit(self);
        self.rib = outer;
    }

    fn region(&mut self, kind: RibKind, span: Span) -> RibId {
        let module = self.current().module.clone();
        let (owner, id) = (self.names.module(&module), RibId(self.names.ribs.len()));
        let (parent, is_read) = (Some(self.rib), !matches!(kind, RibKind::Macro));
        self.names.ribs.push(Rib { kind, module, parent, is_read, ..Rib::default() });
        let regions = self.names.ribs[owner.0].regions.entry(self.file.to_owned()).or_default();
        regions.push((Extent::of(span), id));
        id
    }

    fn declare(&mut self, name: &syn::Ident, visibility: &syn::Visibility, item: Item) {
        let declaration =
            Declaration { public: is_public(visibility), reach: Reach::Product, item };
        self.current().declarations.entry(name_of(name)).or_default().push(declaration);
    }

    fn record(&mut self, name: &syn::Ident, fields: syn::Fields) -> RecordId {
        self.names.records.push(Record { name: name_of(name), rib: self.rib, fields });
        RecordId(self.names.records.len() - 1)
    }

    fn import(&mut self, mut path: Vec<String>, tree: &syn::UseTree, item: &syn::ItemUse) {
        let (public, reach) = (is_public(&item.vis), self.names.cfg.reach_under(&item.attrs));
        let (original, name) = match tree {
            syn::UseTree::Path(step) => {
                path.push(name_of(&step.ident));
                return self.import(path, &step.tree, item);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree, item));
            }
            syn::UseTree::Glob(_) => {
                return self.current().globs.push(Glob { public, reach, path });
            }
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(name_of(&rename.rename))),
        };
        if original != "self" {
            path.push(name_of(original));
        }
        if let Some(name) = name.or_else(|| path.last().cloned()) {
            let declaration = Declaration { public, reach, item: Item::Import(path) };
            self.names.imported.insert(name.clone());
            self.current().declarations.entry(name).or_default().push(declaration);
        }
    }

    fn extern_crate(&mut self, item: &syn::ItemExternCrate) {
        let cfg = &self.names.cfg;
        let mut attributes = unfold(&item.attrs).into_iter().filter(|one| cfg.applies(one));
        let macros = attributes.find(|one| one.meta.path().is_ident("macro_use")).map(|one| {
            let names = one.meta.require_list().into_iter().flat_map(|list| list.tokens.clone());
            names.map(|name| name.to_string()).collect()
        });
        let (name, reach) = (name_of(&item.ident), cfg.reach_under(&item.attrs));
        let alias = item.rename.as_ref().map(|(_, alias)| name_of(alias));
        self.names.extern_crates.push(ExternCrate { name, alias, macros, reach });
    }

    fn function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        let rib = self.region(RibKind::Function(HashMap::new()), body.brace_token.span.join());
        self.within(rib, |learner| {
            learner.visit_signature(signature);
            learner.visit_block(body);
        });
    }

    fn bind(&mut self, name: &syn::Ident, local: Local) {
        let is_function = |&rib: &RibId| matches!(self.names.rib(rib).kind, RibKind::Function(_));
        let function = self.names.outwards(self.rib).find(is_function);
        if let Some(RibKind::Function(locals)) = function.map(|id| &mut self.names.ribs[id.0].kind)
        {
            locals.entry(name_of(name)).and_modify(|old| *old = Local::Unknown).or_insert(local);
        }
    }
}

impl Visit<'_> for Learner<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Const(item) => {
                let is_simple = matches!(
                    *item.expr,
                    syn::Expr::Lit(_) | syn::Expr::Unary(_) | syn::Expr::Path(_)
                );
                let value = (is_simple && !has_cfg(&item.attrs)).then(|| (*item.expr).clone());
                self.declare(&item.ident, &item.vis, Item::Constant(value));
            }
            syn::Item::Enum(item) => {
                let record = |one: &syn::Variant| self.record(&one.ident, one.fields.clone());
                let variants: Vec<RecordId> = item.variants.iter().map(record).collect();
                let is_removed =
                    |one: &syn::Variant| self.names.cfg.reach_under(&one.attrs) == Reach::Removed;
                let all = item.variants.iter().zip(&variants);
                let removed = all.filter(|(one, _)| is_removed(one)).map(|(_, id)| *id).collect();
                self.names.enums.push(Enum {
                    variants,
                    removed,
                    rewritten: may_rewrite(&item.attrs),
                });
                let id = EnumId(self.names.enums.len() - 1);
                self.declare(&item.ident, &item.vis, Item::Enum(id));
            }
            syn::Item::Struct(item) => {
                let id = self.record(&item.ident, item.fields.clone());
                self.declare(&item.ident, &item.vis, Item::Record(id));
            }
            syn::Item::Union(item) => {
                let id = self.record(&item.ident, syn::Fields::Named(item.fields.clone()));
                self.declare(&item.ident, &item.vis, Item::Record(id));
            }
            syn::Item::Type(item) => {
                self.declare(&item.ident, &item.vis, Item::Alias((*item.ty).clone()));
            }
            syn::Item::Static(item) => self.declare(&item.ident, &item.vis, Item::Static),
            syn::Item::Fn(item) => {
                let output = match &item.sig.output {
                    syn::ReturnType::Type(_, output) => Some((**output).clone()),
                    syn::ReturnType::Default => None,
                };
                self.declare(&item.sig.ident, &item.vis, Item::Function(output));
                return self.function(&item.sig, &item.block);
            }
            syn::Item::Use(item) => {
                let root = item.leading_colon.iter().map(|_| GLOBAL.to_owned()).collect();
                self.import(root, &item.tree, item);
            }
            syn::Item::ExternCrate(item) => self.extern_crate(item),
            syn::Item::Mod(item) => {
                let path = [&self.current().module[..], &[name_of(&item.ident)]].concat();
                let rib = self.names.module(&path);
                self.names.ribs[rib.0].is_read |= item.content.is_some();
                self.declare(&item.ident, &item.vis, Item::Module(rib));
                return self.within(rib, |learner| visit::visit_item_mod(learner, item));
            }
            syn::Item::Macro(item) if item.ident.is_none() => self.current().is_extended = true,
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        for item in block.items.iter().filter(|_| block.trait_.is_none()) {
            if let syn::ImplItem::Fn(syn::ImplItemFn { sig, .. }) = item
                && let syn::ReturnType::Type(_, output) = &sig.output
            {
                let (owner, output) = ((*block.self_ty).clone(), (**output).clone());
                let methods = self.names.methods.entry(name_of(&sig.ident)).or_default();
                methods.push(Method { owner, output, rib: self.rib });
            }
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.function(&item.sig, body);
        }
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let declares = |statement: &syn::Stmt| match statement {
            syn::Stmt::Macro(statement) => may_declare(&statement.mac),
            other => matches!(other, syn::Stmt::Item(_)),
        };
        let rib = match block.stmts.iter().any(declares) {
            true => self.region(RibKind::Block, block.brace_token.span.join()),
            false => self.rib,
        };
        self.within(rib, |learner| visit::visit_block(learner, block));
    }

    fn visit_stmt_macro(&mut self, statement: &syn::StmtMacro) {
        if may_declare(&statement.mac) {
            self.current().is_extended = true;
            for token in statement.mac.tokens.clone() {
                if let TokenTree::Ident(name) = token {
                    self.bind(&name, Local::Unknown);
                }
            }
        }
        self.visit_macro(&statement.mac);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        if !invocation.path.is_ident("matches") {
            self.region(RibKind::Macro, invocation.delimiter.span().join());
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        match (&local.pat, &local.init) {
            (syn::Pat::Ident(binding), Some(init)) if binding.subpat.is_none() => {
                let known = match Names::can_type(&init.expr) {
                    true => Local::Initialised((*init.expr).clone()),
                    false => Local::Unknown,
                };
                self.bind(&binding.ident, known);
                self.visit_local_init(init);
            }
            _ => visit::visit_local(self, local),
        }
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        match &*typed.pat {
            syn::Pat::Ident(binding) if binding.subpat.is_none() => {
                self.bind(&binding.ident, Local::Typed((*typed.ty).clone()));
            }
            other => self.visit_pat(other),
        }
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.bind(&binding.ident, Local::Unknown);
        visit::visit_pat_ident(self, binding);
    }

    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.names.type_parameters.insert(name_of(&parameter.ident));
    }
}

fn is_public(visibility: &syn::Visibility) -> bool {
    !matches!(visibility, syn::Visibility::Inherited)
}

/// Whether a macro used as a statement may declare an item or a variable.
fn may_declare(invocation: &syn::Macro) -> bool {
    const HARMLESS: [&str; 6] = ["assert", "debug_assert", "print", "eprint", "write", "panic"];
    let name = invocation.path.get_ident().map(name_of).unwrap_or_default();
    !HARMLESS.iter().any(|family| name.starts_with(family))
}

/// Whether an attribute may be a macro. Those after a `derive` are taken for its helpers.
fn may_rewrite(attributes: &[syn::Attribute]) -> bool {
    const BUILT_IN: [&str; 11] = [
        "allow",
        "cfg",
        "cfg_attr",
        "deny",
        "deprecated",
        "doc",
        "expect",
        "must_use",
        "non_exhaustive",
        "repr",
        "warn",
    ];
    let paths = attributes.iter().map(syn::Attribute::path);
    let mut leading = paths.take_while(|path| !path.is_ident("derive"));
    leading.any(|path| !BUILT_IN.iter().any(|name| path.is_ident(name)))
}
