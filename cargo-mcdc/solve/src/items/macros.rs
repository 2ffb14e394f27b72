//! What a macro invocation may expand to, judged by the words in it and in the macros that it uses.

use super::tokens::identifiers;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Component, Path, PathBuf};
use syn::{ext::IdentExt, visit::Visit};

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
    /// How the path ends of each file that is named in an `include!`, or by a macro's `#[path]`.
    files: FxHashSet<PathBuf>,
}

/// An upper bound on what some tokens become.
#[derive(Clone, Default)]
pub struct Expansion {
    pub words: FxHashSet<String>,
    /// The words that stand where an item has its name.
    declared: FxHashSet<String>,
    /// The path of each macro that it uses.
    pub(super) invoked: FxHashSet<Vec<String>>,
    has_star: bool,
    /// Whether it uses a macro that we know nothing of, and so may be anything. That depends on
    /// where it stands, so it is false until the expansion has been placed.
    pub foreign: bool,
}

impl Macros {
    pub fn of(files: &[syn::File]) -> Self {
        let mut macros = Self::default();
        files.iter().for_each(|file| macros.visit_file(file));
        macros
    }

    pub fn defines(&self, name: &str) -> bool {
        self.bodies.contains_key(name)
    }

    /// Whether a macro may put the text of `file` in some place that we do not know.
    pub fn may_include(&self, file: &str) -> bool {
        self.files.iter().any(|end| Path::new(file).ends_with(end))
    }

    pub(super) fn expansion(&self, code: &impl ToTokens) -> Expansion {
        let mut whole = Expansion::of(code.to_token_stream());
        // Any word may be a macro that is handed to another.
        let mut pending = Vec::from_iter(whole.words.iter().cloned());
        while let Some(word) = pending.pop() {
            if let Some(body) = self.bodies.get(&word) {
                pending.extend(body.words.difference(&whole.words).cloned());
                whole.absorb(body);
            }
        }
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

    /// Finds the definitions and the files in `tokens`, which are the arguments or the body of a
    /// macro. Within an `include!`, any text may name a file.
    fn survey(&mut self, tokens: TokenStream, in_include: bool) {
        let trees = Vec::from_iter(tokens);
        for (k, tree) in trees.iter().enumerate() {
            let follows = |word| matches!(&trees[..k], [.., TokenTree::Ident(it), _] if it == word);
            match tree {
                TokenTree::Group(body) => {
                    if let [.., TokenTree::Ident(keyword), _, TokenTree::Ident(name)] = &trees[..k]
                        && keyword == "macro_rules"
                    {
                        self.define(name, body.stream());
                    }
                    self.survey(body.stream(), in_include || follows("include"));
                }
                TokenTree::Literal(text) if in_include || follows("path") => {
                    if let syn::Lit::Str(text) = syn::Lit::new(text.clone()) {
                        self.files.extend(plain_end(Path::new(&text.value())));
                    }
                }
                _ => {}
            }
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
        let is_include = invocation.path.segments.last().is_some_and(|it| it.ident == "include");
        self.survey(invocation.tokens.clone(), is_include);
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
                    if let [start @ .., TokenTree::Ident(name), TokenTree::Punct(bang)] = before
                        && bang.as_char() == '!'
                        && !BEFORE_AN_OPERAND.iter().any(|keyword| name == keyword)
                    {
                        self.invoked.insert(path_to(name, start));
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

/// What follows the last `..` or root of a path, if anything does.
fn plain_end(path: &Path) -> Option<PathBuf> {
    let plain = path.components().rev().take_while(|part| matches!(part, Component::Normal(_)));
    let end = PathBuf::from_iter(Vec::from_iter(plain).into_iter().rev());
    end.file_name().is_some().then_some(end)
}

/// The path that ends in `name`, after the tokens `before`. A leading `::` is an empty name.
fn path_to(name: &syn::Ident, before: &[TokenTree]) -> Vec<String> {
    let is = |tree: &TokenTree, sign| matches!(tree, TokenTree::Punct(it) if it.as_char() == sign);
    let mut path = match before {
        [.., dollar] if is(dollar, '$') && name != "crate" => return vec![format!("${name}")],
        [start @ .., first, second] if is(first, ':') && is(second, ':') => match start {
            [start @ .., TokenTree::Ident(owner)] => path_to(owner, start),
            _ => vec![String::new()],
        },
        _ => Vec::new(),
    };
    path.push(name.unraw().to_string());
    path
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
