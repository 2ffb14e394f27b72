//! Items and attributes: what is compiled, what is test code, and where functions begin.

use super::{Mark, Walker};
use crate::Presence;
use crate::cfg::Reach;
use crate::entry::Subject;
use crate::site::Function;
use crate::spans::{self, last_segment, unraw};
use crate::survey::type_name;
use quote::ToTokens;
use std::mem;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, ImplItem, Item, Meta, Signature, TraitItem, spanned::Spanned};

/// Attributes that are known not to be macros, which could discard their item.
const INERT: &str = "allow cfg cold deny deprecated derive doc expect export_name forbid inline \
    link_section macro_export macro_use mcdc must_use no_implicit_prelude no_mangle no_std no_main \
    non_exhaustive path recursion_limit repr target_feature track_caller unsafe warn feature \
    crate_name crate_type clippy rustfmt diagnostic";

impl Walker {
    /// Walks what `attributes` stand on.
    pub(super) fn attributed(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        if attributes.is_empty() {
            return walk(self);
        }
        if let Some(last) =
            attributes.iter().rfind(|one| matches!(one.style, syn::AttrStyle::Inner(_)))
        {
            let range = last.span().byte_range();
            let is_line_comment = self.context.source.text[range.start..].starts_with("//");
            self.inner_attributes_end = range.end + usize::from(is_line_comment);
        }
        let metas = self.options.cfg.resolve(attributes);
        let reach =
            metas.iter().map(|meta| self.reach_under(meta)).fold(self.context.reach, Reach::max);
        let is_inert = |meta: &Meta| {
            let first = meta.path().segments.first().map(|segment| segment.ident.to_string());
            INERT.split(' ').any(|name| Some(name) == first.as_deref())
                || last_segment(meta.path()) == "mcdc"
        };
        let change = |context: &mut super::Context| {
            context.reach = reach;
            if !metas.iter().all(is_inert) {
                context.may_be_discarded();
            }
        };
        self.within(change, walk);
    }

    fn reach_under(&self, meta: &Meta) -> Reach {
        match (last_segment(meta.path()).as_str(), meta) {
            ("cfg", Meta::List(list)) => self.reach_if(&list.tokens),
            ("test" | "bench" | "automatically_derived", _) => Reach::Test,
            // A naked function is one `naked_asm!` and may hold nothing else.
            ("unsafe", Meta::List(list)) if list.tokens.to_string() == "naked" => Reach::Test,
            _ => Reach::Product,
        }
    }

    pub(super) fn reach_if(&self, predicate: &proc_macro2::TokenStream) -> Reach {
        match self.options.cfg.reach(predicate) {
            // An exported macro asks about the crate that expands it.
            Reach::Removed
                if self.context.presence == Presence::Exported
                    && predicate.to_string() != "test" =>
            {
                Reach::Product
            }
            reach => reach,
        }
    }

    pub(super) fn has_attribute(&self, attributes: &[Attribute], name: &str) -> bool {
        self.options.cfg.resolve(attributes).iter().any(|meta| last_segment(meta.path()) == name)
    }

    /// Walks an item of any kind. Outside a function's body, an expression in it is a constant.
    fn any_item(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        let outer_variables = mem::take(&mut self.variables);
        self.attributed(attributes, |this| {
            let is_mark = |one: &&Attribute| this.has_attribute(std::slice::from_ref(one), "mcdc");
            let mark = attributes
                .iter()
                .filter(|_| this.options.has_attribute && !this.surveying)
                .find(is_mark);
            if let Some(mark) = mark {
                this.mark(mark.span().byte_range(), this.context.presence == Presence::Certain);
            }
            let change = |context: &mut super::Context| {
                context.enter_body(false);
                context.compile_time = true;
                // The attribute will hand the item back. Until then it only takes its ranks.
                if mark.is_some() {
                    context.reach = Reach::Removed;
                }
            };
            this.within(change, walk);
        });
        self.variables = outer_variables;
    }

    pub(super) fn mark(&mut self, attribute: std::ops::Range<usize>, is_certain: bool) {
        let mut context = self.context.clone();
        let attribute = context.source.written_range(&attribute).0;
        (context.marked, context.presence, context.barrier, context.seams) =
            (true, Presence::Certain, None, None);
        let awaited =
            is_certain && context.reach == Reach::Product && self.context.barrier.is_none();
        self.found.marks.push(Mark {
            attribute,
            context,
            macros_in_scope: self.macros_in_scope.clone(),
            awaited,
        });
    }

    pub(crate) fn item(&mut self, item: &Item) {
        macro_rules! attributes {
            ($($variant:ident)*) => {
                match item {
                    $(Item::$variant(inner) => &inner.attrs[..],)*
                    _ => &[],
                }
            };
        }
        let attributes =
            attributes!(Const Enum Fn ForeignMod Impl Macro Mod Static Struct Trait Type Union Use);
        self.any_item(attributes, |this| match item {
            Item::Fn(function) => this.function(&function.sig, &function.block),
            Item::Mod(module) => this.module(module),
            Item::Macro(definition) if definition.ident.is_some() => {
                this.macro_definition(definition)
            }
            Item::Macro(call) => this.item_macro(&call.mac),
            Item::Impl(block) => this.impl_block(block),
            Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. }) => {
                let name = this.name_of(ident);
                this.context.self_type = None;
                this.within(|context| context.enter(&name), |this| visit::visit_item(this, item));
            }
            Item::Use(import) if this.surveying => {
                let words = import.tree.to_token_stream().to_string();
                this.survey.imported.extend(
                    words.split(|c: char| !c.is_alphanumeric() && c != '_').map(String::from),
                );
            }
            Item::Verbatim(_) => this.within(
                |context| context.compile_time = false,
                |this| visit::visit_item(this, item),
            ),
            _ => visit::visit_item(this, item),
        });
    }

    pub(super) fn impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(method) => {
                self.any_item(&method.attrs, |this| this.function(&method.sig, &method.block))
            }
            ImplItem::Macro(call) => self.any_item(&call.attrs, |this| this.item_macro(&call.mac)),
            ImplItem::Const(syn::ImplItemConst { attrs, .. })
            | ImplItem::Type(syn::ImplItemType { attrs, .. }) => {
                self.any_item(attrs, |this| visit::visit_impl_item(this, item));
            }
            _ => self.within(
                |context| context.compile_time = false,
                |this| visit::visit_impl_item(this, item),
            ),
        }
    }

    pub(super) fn trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) => {
                self.any_item(attrs, |this| this.function(sig, body));
            }
            TraitItem::Macro(call) => self.any_item(&call.attrs, |this| this.item_macro(&call.mac)),
            TraitItem::Const(syn::TraitItemConst { attrs, .. })
            | TraitItem::Fn(syn::TraitItemFn { attrs, .. }) => {
                self.any_item(attrs, |this| visit::visit_trait_item(this, item));
            }
            _ => self.within(
                |context| context.compile_time = false,
                |this| visit::visit_trait_item(this, item),
            ),
        }
    }

    /// The arguments of a macro that makes items may well end up in a function.
    fn item_macro(&mut self, call: &syn::Macro) {
        self.within(|context| context.compile_time = false, |this| this.macro_call(call));
    }

    fn impl_block(&mut self, block: &syn::ItemImpl) {
        let self_type = type_name(&block.self_ty);
        let shown = match &*block.self_ty {
            syn::Type::Path(path) if path.qself.is_none() => last_segment(&path.path),
            other => other.to_token_stream().to_string().replace(' ', ""),
        };
        let name = match &block.trait_ {
            Some((path, _)) => format!("<{shown} as {}>", last_segment(path)),
            None => shown,
        };
        let change = |context: &mut super::Context| {
            context.enter(&name.replace(crate::patterns::METAVARIABLE, "$"));
            context.self_type = self_type.map(Into::into);
        };
        self.within(change, |this| visit::visit_item_impl(this, block));
    }

    pub(super) fn name_of(&self, name: &syn::Ident) -> String {
        unraw(name).replace(crate::patterns::METAVARIABLE, "$")
    }

    fn function(&mut self, signature: &Signature, body: &Block) {
        self.context.enter(&self.name_of(&signature.ident));
        self.visit_generics(&signature.generics);
        self.visit_return_type(&signature.output);
        for input in &signature.inputs {
            match input {
                syn::FnArg::Typed(typed) => self.bind_typed(typed),
                syn::FnArg::Receiver(_) => {
                    self.variables
                        .push(("self".into(), self.context.self_type.as_deref().map(String::from)));
                }
            }
        }
        self.context.enter_body(signature.constness.is_some());

        let range =
            spans::start(signature.fn_token.span)..spans::end(body.brace_token.span.close());
        let id = self.identify("fn", &signature.fn_token.span.byte_range());
        let function = Function {
            name: self.context.name.to_string(),
            extent: self.context.source.extent(&range),
        };
        let is_counted = self.is_counting() && self.obstacle().is_none();
        match is_counted.then(|| self.point(id, Subject::Function(function))).flatten() {
            Some(entry) => self.block_starting_with(body, entry, id),
            None => self.block(body),
        }
    }
}
