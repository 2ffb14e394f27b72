//! What a macro invocation may expand to, judged by the words in it and in the macros that it uses.

use super::tokens::identifiers;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::{ext::IdentExt, visit::Visit};

/// Macros of the standard library and of common crates that declare nothing but what they are given.
const FAMILIAR: &str = "addr_of addr_of_mut anyhow assert assert_eq assert_ne bail bitflags cfg \
    cfg_if cfg_select column compile_error concat dbg debug debug_assert debug_assert_eq \
    debug_assert_ne ensure env eprint eprintln error file format format_args include_bytes \
    include_str info json lazy_static line matches module_path option_env panic pin print println \
    ready stringify thread_local todo trace try unimplemented unreachable vec warn write writeln";

/// Each of these is followed by the name that it declares.
const DECLARING: [&str; 9] =
    ["const", "enum", "fn", "mod", "static", "struct", "trait", "type", "union"];

/// After one of these, `!(` is a negation.
const BEFORE_AN_OPERAND: [&str; 6] = ["break", "if", "in", "match", "return", "while"];

/// The workspace's `macro_rules!` definitions.
#[derive(Default)]
pub struct Macros {
    bodies: FxHashMap<String, Expansion>,
    /// The names behind each name that `use … as` or `type` introduces.
    synonyms: FxHashMap<String, Vec<String>>,
}

/// An upper bound on what some tokens become.
#[derive(Clone, Default)]
pub struct Expansion {
    pub words: FxHashSet<String>,
    /// The words that stand where an item has its name.
    declared: FxHashSet<String>,
    invoked: FxHashSet<String>,
    has_star: bool,
    /// Whether it uses a macro whose definition we cannot see, and so may be anything.
    pub foreign: bool,
}

impl Macros {
    pub fn of(files: &[syn::File]) -> Self {
        let mut macros = Self::default();
        files.iter().for_each(|file| macros.visit_file(file));
        macros
    }

    /// Whether the workspace gives some macro this name, by a definition or by renaming.
    pub fn claims(&self, name: &str) -> bool {
        self.bodies.contains_key(name) || self.synonyms.contains_key(name)
    }

    pub fn expansion(&self, code: &impl ToTokens) -> Expansion {
        let mut whole = Expansion::of(code.to_token_stream());
        // Any word may be a macro that is handed to another.
        let mut pending = Vec::from_iter(whole.words.iter().cloned());
        while let Some(word) = pending.pop() {
            if let Some(body) = self.bodies.get(&word) {
                pending.extend(body.words.difference(&whole.words).cloned());
                whole.absorb(body);
            }
        }
        let is_seen = |name: &String| {
            !self.synonyms.contains_key(name)
                && (self.bodies.contains_key(name) || FAMILIAR.split(' ').any(|one| one == name))
        };
        whole.foreign = !whole.invoked.iter().all(is_seen);
        whole
    }

    /// `names`, and all that they may stand for.
    pub fn with_synonyms(&self, names: impl IntoIterator<Item = String>) -> FxHashSet<String> {
        let (mut all, mut pending) = (FxHashSet::default(), Vec::from_iter(names));
        while let Some(name) = pending.pop() {
            if !all.contains(&name) {
                pending.extend(self.synonyms.get(&name).into_iter().flatten().cloned());
                all.insert(name);
            }
        }
        all
    }

    /// Finds the definitions in `tokens`, which may be the arguments or the body of another macro.
    fn definitions_in(&mut self, tokens: TokenStream) {
        let trees = Vec::from_iter(tokens);
        for (k, tree) in trees.iter().enumerate() {
            let TokenTree::Group(body) = tree else { continue };
            if let [.., TokenTree::Ident(keyword), _, TokenTree::Ident(name)] = &trees[..k]
                && keyword == "macro_rules"
            {
                self.define(name, body.stream());
            }
            self.definitions_in(body.stream());
        }
    }

    fn define(&mut self, name: &syn::Ident, body: TokenStream) {
        self.bodies.entry(name.unraw().to_string()).or_default().absorb(&Expansion::of(body));
    }

    fn alias(&mut self, name: &syn::Ident, meant: &impl ToTokens) {
        let names = self.synonyms.entry(name.unraw().to_string()).or_default();
        names.extend(identifiers(meant.to_token_stream()));
    }
}

impl Visit<'_> for Macros {
    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.define(name, item.mac.tokens.clone());
        }
        self.visit_macro(&item.mac);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        self.definitions_in(invocation.tokens.clone());
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        if import.rename != "_" {
            self.alias(&import.rename, &import.ident);
        }
    }

    fn visit_item_type(&mut self, item: &syn::ItemType) {
        self.alias(&item.ident, &item.ty);
    }
}

impl Expansion {
    fn of(tokens: TokenStream) -> Self {
        let mut expansion = Self::default();
        expansion.read(tokens);
        expansion
    }

    fn read(&mut self, tokens: TokenStream) {
        let trees = Vec::from_iter(tokens);
        for (k, tree) in trees.iter().enumerate() {
            match (&trees[..k], tree) {
                (before, TokenTree::Ident(word)) => {
                    let word = word.unraw().to_string();
                    if ends_in_declaring_keyword(before) {
                        self.declared.insert(word.clone());
                    }
                    self.words.insert(word);
                }
                (before, TokenTree::Group(group)) => {
                    if let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = before
                        && bang.as_char() == '!'
                        && !BEFORE_AN_OPERAND.iter().any(|keyword| name == keyword)
                    {
                        self.invoked.insert(name.unraw().to_string());
                    }
                    self.read(group.stream());
                }
                (_, TokenTree::Punct(sign)) => self.has_star |= sign.as_char() == '*',
                (_, TokenTree::Literal(_)) => {}
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.words.extend(other.words.iter().cloned());
        self.declared.extend(other.declared.iter().cloned());
        self.invoked.extend(other.invoked.iter().cloned());
        self.has_star |= other.has_star;
        self.foreign |= other.foreign;
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether it may bring any name into the scope where it stands.
    pub fn may_have_items(&self) -> bool {
        self.foreign || DECLARING.iter().chain(&["use", "extern"]).any(|keyword| self.has(keyword))
    }

    pub fn may_declare(&self, name: &str) -> bool {
        self.foreign || self.has(name)
    }

    /// Whether it spells out an item of this name.
    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    pub fn may_have_glob(&self) -> bool {
        self.has_star && self.has("use")
    }
}

/// The keywords in `&'static str` and `*const u8` declare nothing.
fn ends_in_declaring_keyword(trees: &[TokenTree]) -> bool {
    match trees {
        [.., TokenTree::Punct(sign), _] if matches!(sign.as_char(), '\'' | '*') => false,
        [.., TokenTree::Ident(word)] => DECLARING.iter().any(|keyword| word == keyword),
        _ => false,
    }
}

/// The invocations that stand as statements of `block`. The last needs no semicolon to be one.
pub fn statement_macros(block: &syn::Block) -> impl Iterator<Item = &syn::Macro> {
    block.stmts.iter().filter_map(|statement| match statement {
        syn::Stmt::Macro(syn::StmtMacro { mac, .. })
        | syn::Stmt::Expr(syn::Expr::Macro(syn::ExprMacro { mac, .. }), _) => Some(mac),
        _ => None,
    })
}
