//! Small questions about tokens and names.

use proc_macro2::{Group, TokenStream, TokenTree};

/// How an identifier starts that stands for a macro's metavariable.
pub const METAVARIABLE: &str = "__mcdc_var_";

pub fn last_segment(path: &syn::Path) -> String {
    path.segments.last().map(|segment| unraw(&segment.ident)).unwrap_or_default()
}

pub fn unraw(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

pub fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

/// `group` with other contents.
pub fn refilled(group: &Group, contents: TokenStream) -> TokenTree {
    let mut refilled = Group::new(group.delimiter(), contents);
    refilled.set_span(group.span());
    refilled.into()
}

/// The value of a lone string literal, perhaps with a comma after it.
pub fn string_literal(tokens: TokenStream) -> Option<String> {
    let first = tokens.into_iter().next()?;
    syn::parse2::<syn::LitStr>(first.into()).ok().map(|literal| literal.value())
}

/// Every identifier, in order.
pub fn identifiers(tokens: TokenStream) -> Vec<String> {
    let of_tree = |tree| match tree {
        TokenTree::Ident(name) => vec![unraw(&name)],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_tree).collect()
}

/// The first segment of a path that starts with `::`.
pub const GLOBAL: &str = "::";

pub fn segments_of(path: &syn::Path) -> Vec<String> {
    let names = path.segments.iter().map(|segment| match unraw(&segment.ident) {
        name if name.strip_prefix(METAVARIABLE) == Some("crate") => "crate".to_owned(),
        name => name,
    });
    path.leading_colon.iter().map(|_| GLOBAL.to_owned()).chain(names).collect()
}

pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The invocations that stand as statements of `block`. The last needs no semicolon to be one.
pub fn statement_macros(block: &syn::Block) -> impl Iterator<Item = &syn::Macro> {
    block.stmts.iter().filter_map(|statement| match statement {
        syn::Stmt::Macro(syn::StmtMacro { mac, .. })
        | syn::Stmt::Expr(syn::Expr::Macro(syn::ExprMacro { mac, .. }), _) => Some(mac),
        _ => None,
    })
}
