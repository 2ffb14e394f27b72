//! Walks the crate to collect its [`Uses`].

use super::callee::MacroKind;
use super::impls::lists;
use super::read::ParsedProgram;
use super::uses::{CodeLocation, NameUse, TraitImplSite, UseKind, Uses};
use mcdc_source::attributes::{derived, has_active_attribute, has_cfg, is_built_in, may_rewrite};
use mcdc_source::cfg::{Predicate, unfold};
use mcdc_source::items::{
    DefKind, Items, Meaning, ModuleContext, Namespace, ScopeId, Visibility, attributes_of,
};
use mcdc_source::tokens::{
    identifiers, is_compound_assignment, last_segment, literals, segments_of, unraw,
};
use mcdc_source::{AssertionKind, Extent, Known, grammar, path_choices};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use rustc_hash::FxHashSet;
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Member, Pat};

/// The compiler's derives. Only `Default` gives a field a value that it did not have.
const BUILT_IN_DERIVES: &str = "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";
/// Other crates' derives that call no function unless an attribute names it.
const FAMILIAR_DERIVES: &str = "Deserialize Error Serialize";
/// With these attributes, the linker can give a function to code that never names it.
const EXPORTING: &str = "export_name link_section no_mangle unsafe";

impl ParsedProgram {
    pub(super) fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| Uses::of(self))
    }
}

impl Uses {
    fn of(program: &ParsedProgram) -> Self {
        let mut collector = UseCollector {
            uses: Self::default(),
            program,
            private: private_names(&program.items),
            declared: FxHashSet::default(),
            for_tests: Vec::new(),
            file: "".into(),
            module: [].into(),
        };
        let mut files = Vec::from_iter(program.files());
        // A module says which of its children are test code, so it is read before them.
        files.sort_by_key(|(context, _)| context.module);
        for (ModuleContext { file, module }, syntax) in files {
            (collector.file, collector.module) = (file.into(), module.into());
            if !program.trusts(file) {
                collector.uses.unreadable.push(collector.module.clone());
            }
            let is_in_tests = collector.for_tests.iter().any(|it| module.starts_with(it));
            if !is_in_tests && collector.enter_module(&syntax.attrs) {
                syntax.items.iter().for_each(|item| collector.visit_item(item));
            }
        }
        collector.uses
    }
}

/// The names of the functions and the fields that other crates cannot use.
fn private_names(items: &Items) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for (_, definition) in items.definitions() {
        match &definition.kind {
            DefKind::Function(_) if definition.visibility != Visibility::Public => {
                names.insert(definition.name.clone());
            }
            DefKind::Struct(fields) => {
                names.extend(fields.iter().filter_map(|it| it.ident.as_ref()).map(unraw))
            }
            _ => {}
        }
    }
    names
}

struct UseCollector<'a> {
    uses: Uses,
    program: &'a ParsedProgram,
    private: FxHashSet<String>,
    /// The modules whose `mod` items have been met.
    declared: FxHashSet<Rc<[String]>>,
    for_tests: Vec<Rc<[String]>>,
    file: Rc<str>,
    module: Rc<[String]>,
}

impl UseCollector<'_> {
    fn location(&self, span: Span) -> CodeLocation {
        CodeLocation { file: self.file.clone(), extent: Extent::of(span) }
    }

    fn scope(&self, at: Span) -> ScopeId {
        let context = ModuleContext { file: &self.file, module: &self.module };
        self.program.items.scope_at(context, Extent::of(at)).unwrap_or(Items::ROOT)
    }

    fn add(&mut self, ident: &syn::Ident, kind: UseKind) {
        let name = unraw(ident);
        if self.private.contains(&name) {
            let (module, location) = (self.module.clone(), self.location(ident.span()));
            self.uses.by_name.entry(name).or_default().push(NameUse { kind, module, location });
        }
    }

    fn add_hidden(&mut self, names: impl IntoIterator<Item = String>) {
        let location = CodeLocation { file: self.file.clone(), extent: Extent::default() };
        for name in names {
            self.uses.has_unsafe |= name == "unsafe";
            let (module, location) = (self.module.clone(), location.clone());
            let found = NameUse { kind: UseKind::Hidden, module, location };
            self.uses.by_name.entry(name).or_default().push(found);
        }
    }

    fn mark_unreadable(&mut self) {
        self.uses.unreadable.push(self.module.clone());
    }

    fn add_field(&mut self, place: &Expr, kind: UseKind) {
        if let Some(name) = field_named_by(place) {
            self.add(name, kind);
        }
    }

    fn add_matched<'p>(&mut self, scrutinee: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let binds_by_reference =
            |pattern: &Pat| identifiers(pattern.to_token_stream()).iter().any(|it| it == "ref");
        if field_named_by(scrutinee).is_some() && patterns.into_iter().any(binds_by_reference) {
            self.add_field(scrutinee, UseKind::Borrow);
        }
    }

    fn add_path(&mut self, path: &syn::ExprPath, is_called: bool) {
        let is_lone = path.qself.is_none() && path.path.segments.len() == 1;
        if let Some(last) = path.path.segments.last() {
            self.add(&last.ident, UseKind::Path { is_called, is_lone });
        }
        visit::visit_expr_path(self, path);
    }

    /// Whether an item with these attributes is part of the product.
    fn enter_item(&mut self, attributes: &[Attribute]) -> bool {
        let is_test = attributes.iter().any(|it| last_segment(it.path()) == "test")
            || Predicate::of(&unfold(attributes)).is_some_and(|it| it.is_for_tests());
        if !is_test && may_rewrite(attributes) {
            self.mark_unreadable();
        }
        !is_test
    }

    fn enter_module(&mut self, attributes: &[Attribute]) -> bool {
        self.uses.conditional.extend(has_cfg(attributes).then(|| self.module.clone()));
        let is_product = self.enter_item(attributes);
        self.for_tests.extend((!is_product).then(|| self.module.clone()));
        is_product
    }

    fn module(&mut self, item: &syn::ItemMod) {
        let path = self.module.iter().cloned().chain([unraw(&item.ident)]).collect();
        let outer = std::mem::replace(&mut self.module, path);
        // Only the file that this build compiled has been read.
        if !self.declared.insert(self.module.clone()) || path_choices(item).len() > 1 {
            self.mark_unreadable();
        }
        if self.enter_module(&item.attrs) {
            match &item.content {
                Some((_, items)) => items.iter().for_each(|item| self.visit_item(item)),
                None if self.program.files().any(|(it, _)| *it.module == *self.module) => {}
                None => self.mark_unreadable(),
            }
        }
        self.module = outer;
    }

    fn function(&mut self, attributes: &[Attribute], signature: &syn::Signature) {
        let mut attributes = unfold(attributes).into_iter();
        if attributes.any(|it| lists(EXPORTING, &last_segment(it.meta.path()))) {
            self.add_hidden([unraw(&signature.ident)]);
        }
    }

    fn derives<'f>(
        &mut self,
        ty: &syn::Ident,
        attributes: &[Attribute],
        fields: impl IntoIterator<Item = &'f syn::Field>,
    ) {
        // Code in another language may write a struct that has a `repr`.
        let mut may_set_anything =
            unfold(attributes).iter().any(|it| it.meta.path().is_ident("repr"));
        let mut has_default = false;
        for path in attributes.iter().flat_map(derived) {
            let name = path.last().map_or("", String::as_str);
            let imported =
                self.program.items.resolve(self.scope(ty.span()), &path, Namespace::Type);
            let is_standard = imported.meanings.iter().all(|it| it.standard_name().is_some());
            if is_standard && lists(BUILT_IN_DERIVES, name) {
                has_default |= name == "Default";
            } else if lists(FAMILIAR_DERIVES, name) {
                may_set_anything |= name != "Serialize";
            } else {
                self.mark_unreadable();
            }
        }
        for field in fields {
            let Some(name) = &field.ident else { continue };
            let has_helper = unfold(&field.attrs).iter().any(|it| !is_built_in(&it.meta));
            if may_set_anything || (has_default && has_helper) || field.default.is_some() {
                self.add(name, UseKind::Borrow);
            } else if has_default {
                self.add(name, UseKind::Default);
            }
        }
    }

    /// Visits the arguments of a macro that only evaluates them. `None` for any other macro.
    fn arguments(&mut self, invocation: &syn::Macro, scope: ScopeId) -> Option<()> {
        let arguments = match self.program.callee(scope, &invocation.path) {
            (MacroKind::Logs, false) => {
                let values = invocation.parse_body_with(grammar::fields).ok()?;
                // What stands beside the values, such as a key, may be code too.
                let mut others = identifiers(invocation.tokens.clone());
                for name in values.iter().flat_map(|it| identifiers(it.to_token_stream())) {
                    if let Some(at) = others.iter().position(|it| *it == name) {
                        others.swap_remove(at);
                    }
                }
                self.add_hidden(others);
                values
            }
            (MacroKind::Standard(name), false) => match Known::of("std", &name)? {
                Known::Matches => {
                    let (value, _, pattern, _) =
                        invocation.parse_body_with(grammar::matches).ok()?;
                    self.add_matched(&value, [&pattern]);
                    self.visit_pat(&pattern);
                    vec![value]
                }
                Known::Asserts(AssertionKind::Truth { .. } | AssertionKind::Equality(_))
                | Known::Diverges
                | Known::Evaluates
                    if !name.starts_with("addr_of") =>
                {
                    let all = invocation.parse_body_with(grammar::expressions).ok()?;
                    if let Some(sink) = all.first().filter(|_| name.starts_with("write")) {
                        self.add_field(sink, UseKind::Borrow);
                    }
                    all
                }
                _ => return None,
            },
            _ => return None,
        };
        arguments.iter().for_each(|argument| self.visit_expr(argument));
        Some(())
    }
}

impl Visit<'_> for UseCollector<'_> {
    fn visit_item(&mut self, item: &syn::Item) {
        let attributes = match item {
            syn::Item::Mod(item) => return self.module(item),
            // The rules of a macro count where it is called.
            syn::Item::Macro(item) if item.ident.is_some() => return,
            syn::Item::Macro(item) => &item.attrs,
            syn::Item::ForeignMod(item) => &item.attrs,
            other => attributes_of(other),
        };
        if !self.enter_item(attributes) {
            return;
        }
        match item {
            syn::Item::Fn(item) => self.function(attributes, &item.sig),
            syn::Item::Enum(item) => self.derives(&item.ident, attributes, []),
            syn::Item::Union(item) => self.derives(&item.ident, attributes, []),
            syn::Item::Struct(item) => {
                self.derives(&item.ident, attributes, &item.fields);
                let known = self.uses.generics.entry((self.module.clone(), unraw(&item.ident)));
                known.and_modify(|it| *it = None).or_insert_with(|| Some(item.generics.clone()));
            }
            syn::Item::ForeignMod(_) => self.uses.has_unsafe = true,
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.uses.has_unsafe |= item.unsafety.is_some();
        if let Some((path, _)) = &item.trait_ {
            let method = |member: &syn::ImplItem| match member {
                syn::ImplItem::Fn(it) => {
                    Some((unraw(&it.sig.ident), self.location(it.block.brace_token.span.join())))
                }
                _ => None,
            };
            let methods = item.items.iter().filter_map(method).collect();
            let scope = self.scope(item.impl_token.span);
            self.uses.trait_impls.push(TraitImplSite { scope, path: path.clone(), methods });
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        if self.enter_item(&item.attrs) {
            self.function(&item.attrs, &item.sig);
            visit::visit_impl_item_fn(self, item);
        }
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        if self.enter_item(&item.attrs) {
            visit::visit_impl_item_const(self, item);
        }
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        for member in &item.items {
            let syn::TraitItem::Fn(method) = member else { continue };
            self.enter_item(&method.attrs);
            let body = method.default.as_ref().map(|it| self.location(it.brace_token.span.join()));
            let declared = self.uses.trait_methods.entry(unraw(&method.sig.ident)).or_default();
            declared.push((unraw(&item.ident), body));
        }
        visit::visit_item_trait(self, item);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.uses.has_unsafe |= matches!(signature.safety, syn::Safety::Unsafe(_));
        visit::visit_signature(self, signature);
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.add_hidden((import.rename != "_").then(|| unraw(&import.ident)));
    }

    /// A derive's helper may name a function, even in a string.
    fn visit_attribute(&mut self, attribute: &Attribute) {
        for helper in unfold(std::slice::from_ref(attribute)) {
            if !is_built_in(&helper.meta) {
                let tokens = helper.meta.to_token_stream();
                let texts = String::from_iter(literals(tokens.clone()).map(|it| format!("{it} ")));
                let words = texts.split(|it: char| !it.is_alphanumeric() && it != '_');
                self.add_hidden(words.map(String::from).chain(identifiers(tokens)));
            }
        }
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        let scope = self.scope(invocation.bang_token.span);
        if self.arguments(invocation, scope).is_some() {
            return;
        }
        let expansion = self.program.items.expansion(scope, invocation.to_token_stream());
        let meanings = self
            .program
            .items
            .resolve(scope, &segments_of(&invocation.path), Namespace::Macro)
            .meanings;
        let holds_no_code = meanings.iter().all(|meaning| match meaning {
            Meaning::Elsewhere(path) if let [home, .., name] = &path[..] => {
                Known::of(home, name) == Some(Known::Constants)
            }
            _ => false,
        });
        if expansion.foreign
            || expansion.has("mod")
            || (expansion.has("derive") && !holds_no_code)
            || has_active_attribute(invocation.tokens.clone())
        {
            self.mark_unreadable();
        }
        self.add_hidden(expansion.words);
    }

    /// Syntax that syn does not know.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.mark_unreadable();
        self.add_hidden(identifiers(tokens.clone()));
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        match pattern {
            // It may bind its scrutinee with `ref mut`.
            Pat::Macro(_) => self.mark_unreadable(),
            Pat::Struct(record) => {
                for field in &record.fields {
                    if let Member::Named(name) = &field.member {
                        self.add(name, UseKind::Borrow);
                    }
                }
            }
            _ => {}
        }
        visit::visit_pat(self, pattern);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.add_matched(&init.expr, [&local.pat]));
        visit::visit_local(self, local);
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if let Member::Named(name) = &field.member {
            self.add(name, UseKind::Initialisation(literal_value(&field.expr)));
        }
        visit::visit_field_value(self, field);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Path(path) => return self.add_path(path, false),
            Expr::Call(call) if let Expr::Path(path) = &*call.func => {
                self.add_path(path, true);
                return call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            Expr::MethodCall(call) => {
                self.add(&call.method, UseKind::MethodCall);
                self.add_field(&call.receiver, UseKind::Receiver(unraw(&call.method)));
            }
            Expr::Assign(assignment) => match &*assignment.left {
                left @ Expr::Field(_) => {
                    self.add_field(left, UseKind::Write(literal_value(&assignment.right)))
                }
                Expr::Path(_) | Expr::Index(_) | Expr::Unary(_) => {}
                several => self.add_hidden(identifiers(several.to_token_stream())),
            },
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.add_field(&binary.left, UseKind::Write(None))
            }
            Expr::Reference(syn::ExprReference { expr, mutability: Some(_), .. })
            | Expr::Index(syn::ExprIndex { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => self.add_field(expr, UseKind::Borrow),
            Expr::Match(choice) => {
                self.add_matched(&choice.expr, choice.arms.iter().map(|arm| &arm.pat))
            }
            Expr::Let(test) => self.add_matched(&test.expr, [&*test.pat]),
            Expr::Unsafe(_) => self.uses.has_unsafe = true,
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}

/// The `name` of a place such as `value.name`.
pub fn field_named_by(place: &Expr) -> Option<&syn::Ident> {
    match place {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            field_named_by(expr)
        }
        Expr::Field(syn::ExprField { member: Member::Named(name), .. }) => Some(name),
        _ => None,
    }
}

fn literal_value(expression: &Expr) -> Option<i128> {
    let Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. }) = expression else { return None };
    int.base10_parse().ok()
}
