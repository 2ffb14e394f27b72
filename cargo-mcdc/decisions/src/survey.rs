//! What a first walk learns about the whole crate, for the second to rely on.

use crate::macros::Definition;
use mcdc_source::tokens::{last_segment, unraw};
use mcdc_source::{ModuleFile, Parsed, Syntax};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use syn::visit::{self, Visit};

#[derive(Default)]
pub(crate) struct Survey {
    /// The files of the product and of its unit tests.
    pub files: BTreeSet<ModuleFile>,
    pub types: DeclaredTypes,
    /// Every `macro_rules!` definition, by name.
    pub macros: HashMap<String, Vec<Rc<Definition>>>,
    /// Every name but that of a macro in its own definition.
    mentioned: HashSet<String>,
    /// Whether the crate may have files that the walk cannot follow.
    pub is_partial: bool,
    /// Each way in which the product reaches each file.
    pub uses: HashMap<PathBuf, Vec<FileUse>>,
    /// By module and short name, the full names of the `impl`s.
    pub impls: HashMap<(Rc<[String]>, String), HashSet<String>>,
    /// Whether this build of tests lacks items that the product has.
    pub differs_in_tests: bool,
    /// The names in the macro calls of such code.
    called_outside_tests: HashSet<String>,
    renamed: Renamed,
}

/// For each `new`, every `old` that stands in an `old as new`.
type Renamed = HashMap<String, HashSet<String>>;

pub(crate) struct FileUse {
    pub module: Rc<[String]>,
    pub at_compile_time: bool,
    pub in_const_fn: bool,
}

impl Survey {
    pub fn learn(&mut self, source: &Parsed) {
        note_mentions(source.tokens.clone(), &mut self.mentioned, &mut self.renamed);
        if let Syntax::Items(file) = &source.syntax {
            self.types.visit_file(file);
        }
    }

    pub fn may_expand(&self, name: &str) -> bool {
        self.is_partial || self.mentioned.contains(name)
    }

    /// Goes by names, since the macro may be defined further down, or be passed to another.
    pub fn expand_outside_tests(&mut self, call: &syn::Macro) {
        note_mentions(call.to_token_stream(), &mut self.called_outside_tests, &mut self.renamed);
    }

    /// Whether code that this build of tests lacks may expand the macro, itself or through others.
    pub fn is_expanded_outside_tests(&self, name: &str) -> bool {
        let mut pending = Vec::from_iter(&self.called_outside_tests);
        let mut reached: HashSet<&String> = pending.iter().copied().collect();
        while let Some(caller) = pending.pop() {
            let called = self.macros.get(caller).into_iter().flatten().flat_map(|own| own.calls());
            let originals = self.renamed.get(caller).into_iter().flatten();
            pending.extend(called.chain(originals).filter(|called| reached.insert(called)));
        }
        reached.iter().any(|called| *called == name)
    }
}

fn note_mentions(tokens: TokenStream, names: &mut HashSet<String>, renamed: &mut Renamed) {
    let (mut tokens, mut before) = (tokens.into_iter().peekable(), None);
    while let Some(token) = tokens.next() {
        match &token {
            TokenTree::Group(group) => note_mentions(group.stream(), names, renamed),
            TokenTree::Ident(word) if word == "macro_rules" => drop(tokens.nth(1)),
            TokenTree::Ident(word) if word == "as" => {
                if let (Some(TokenTree::Ident(old)), Some(TokenTree::Ident(new))) =
                    (&before, tokens.peek())
                {
                    renamed.entry(unraw(new)).or_default().insert(unraw(old));
                }
            }
            TokenTree::Ident(name) => drop(names.insert(unraw(name))),
            _ => {}
        }
        before = Some(token);
    }
}

/// The types of fields, constants and results, by name alone. It tells `bool` from the rest.
#[derive(Default)]
pub(crate) struct DeclaredTypes {
    /// `None` where two declarations disagree.
    types: HashMap<(Option<String>, Member), Option<String>>,
    own: HashSet<String>,
    owner: Option<String>,
    /// Whether the crate makes `&`, `|` or `^` work between `bool` and a type of its own.
    pub extends_bool: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Member {
    /// A field, a constant or a static.
    Value(String),
    /// What a function returns.
    Result(String),
}

impl DeclaredTypes {
    pub fn of(&self, owner: Option<String>, member: Member) -> Option<String> {
        self.types.get(&(owner, member))?.clone()
    }

    /// Whether the crate declares a struct or an enum of this name.
    pub fn is_own(&self, name: &str) -> bool {
        self.own.contains(name)
    }

    fn declare(&mut self, owner: Option<String>, member: Member, declared: Option<&syn::Type>) {
        let name = declared.and_then(type_name);
        let known = self.types.entry((owner, member)).or_insert_with(|| name.clone());
        if *known != name {
            *known = None;
        }
    }

    fn declare_result(&mut self, owner: Option<String>, signature: &syn::Signature) {
        let result = match &signature.output {
            syn::ReturnType::Type(_, result) if signature.asyncness.is_none() => Some(&**result),
            _ => None,
        };
        self.declare(owner, Member::Result(unraw(&signature.ident)), result);
    }
}

/// The last segment of a type, seen through references; `[name]` for an array or a slice.
pub(crate) fn type_name(declared: &syn::Type) -> Option<String> {
    match declared {
        syn::Type::Path(path) => Some(last_segment(&path.path)),
        syn::Type::Reference(syn::TypeReference { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. }) => type_name(elem),
        syn::Type::Array(syn::TypeArray { elem, .. })
        | syn::Type::Slice(syn::TypeSlice { elem, .. }) => Some(format!("[{}]", type_name(elem)?)),
        _ => None,
    }
}

impl Visit<'_> for DeclaredTypes {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Enum(choice) => drop(self.own.insert(unraw(&choice.ident))),
            syn::Item::Struct(record) => {
                self.own.insert(unraw(&record.ident));
                for (field, member) in record.fields.iter().zip(record.fields.members()) {
                    let member = Member::Value(member.to_token_stream().to_string());
                    self.declare(Some(unraw(&record.ident)), member, Some(&field.ty));
                }
            }
            syn::Item::Const(syn::ItemConst { ident, ty, .. })
            | syn::Item::Static(syn::ItemStatic { ident, ty, .. }) => {
                self.declare(None, Member::Value(unraw(ident)), Some(ty));
            }
            syn::Item::Fn(function) => self.declare_result(None, &function.sig),
            syn::Item::Impl(block) => {
                self.owner = type_name(&block.self_ty);
                if let Some((path, _)) = &block.trait_ {
                    let operator =
                        ["BitAnd", "BitOr", "BitXor"].contains(&last_segment(path).as_str());
                    let names_bool = path.to_token_stream().to_string().contains("bool");
                    self.extends_bool |=
                        operator && (names_bool || self.owner.as_deref() == Some("bool"));
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        let owner = self.owner.clone();
        if owner.is_some() {
            self.declare_result(owner.clone(), &method.sig);
        }
        self.visit_block(&method.block);
        self.owner = owner;
    }
}
