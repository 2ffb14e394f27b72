//! Where an item, statement or match arm ends, told from its tokens.
//!
//! When in doubt a node ends early: a comment then excuses too little, and never too much.

use mcdc_syntax::site::Extent;
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

pub struct Node {
    /// With its attributes.
    pub extent: Extent,
    pub is_item: bool,
    pub defines_macro: bool,
    pub module: Option<Module>,
}

/// Where the files of a `mod name;` are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Module {
    /// Where its name says.
    Named(String),
    /// Behind a `#[path]`, or below an inline module.
    Elsewhere,
}

const QUALIFIERS: &[&str] = &["pub", "const", "async", "unsafe", "extern", "default", "auto"];
const BRACED_ITEMS: &[&str] = &["fn", "impl", "mod", "trait", "struct", "enum", "macro_rules"];
const TERMINATED_ITEMS: &[&str] = &["const", "static", "type", "use"];

/// The node that `tokens` begin with.
pub fn first(tokens: &[TokenTree]) -> Option<Node> {
    let attributes = tokens.chunks(2).take_while(|pair| attribute(pair).is_some()).count();
    let (attributes, code) = tokens.split_at(2 * attributes);
    let is_lead_in = |token: &&TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Parenthesis,
        TokenTree::Literal(_) => true,
        // A macro's `$vis`.
        TokenTree::Punct(mark) => mark.as_char() == '$',
        TokenTree::Ident(word) => word == "vis" || is_word(token, QUALIFIERS),
    };
    let keyword_at = code.iter().take_while(is_lead_in).count();
    let keyword = code.get(keyword_at).unwrap_or(code.last()?);
    let braced = is_word(keyword, BRACED_ITEMS);
    let terminated = !braced
        && !is_block(keyword)
        && code.iter().take(keyword_at + 1).any(|token| is_word(token, TERMINATED_ITEMS));
    let end = (0..code.len()).find(|&at| match &code[at..] {
        [token, ..] if is_mark(token, ";") => true,
        _ if terminated || is_word(keyword, &["let"]) => false,
        // A const argument, as in `Buffer<{ N }>`, is not the body.
        [token, next, ..] if braced => is_block(token) && !is_mark(next, ">,"),
        // In `cfg_if!`, what follows the `else` is the opposite case.
        [token, ..] if at == 0 && is_block(token) => true,
        [token, next, ..] => is_mark(token, ",") || (is_block(token) && !continues(next)),
        _ => false,
    });
    let last = end.map_or(code.last()?, |end| &code[end]);
    let module = match code.get(keyword_at..) {
        Some([_, name, end, ..]) if is_word(keyword, &["mod"]) && is_mark(end, ";") => {
            let moved = attributes.iter().any(|token| token.to_string().contains("path"));
            let name = name.to_string().trim_start_matches("r#").to_owned();
            Some(if moved { Module::Elsewhere } else { Module::Named(name) })
        }
        _ => None,
    };
    Some(Node {
        extent: Extent {
            start: Extent::of(tokens[0].span()).start,
            end: Extent::of(last.span()).end,
        },
        is_item: braced || terminated,
        defines_macro: is_word(keyword, &["macro_rules"]),
        module,
    })
}

/// Whether `tokens` begin with an attribute that can keep its node out of what is measured.
pub fn is_optional(tokens: &[TokenTree]) -> bool {
    // The last segment of the path, for the sake of `#[tokio::test]`.
    let name = |inside: TokenStream| {
        let path =
            inside.into_iter().take_while(|t| matches!(t, TokenTree::Ident(_)) || is_mark(t, ":"));
        path.last()
    };
    attribute(tokens).and_then(name).is_some_and(|name| is_word(&name, &["cfg", "test", "bench"]))
}

fn attribute(tokens: &[TokenTree]) -> Option<TokenStream> {
    match tokens {
        [hash, TokenTree::Group(group), ..] if is_mark(hash, "#") => Some(group.stream()),
        _ => None,
    }
}

/// Whether `next` carries on the statement or arm that a block might have ended.
fn continues(next: &TokenTree) -> bool {
    // The next arm may begin with a range, as in `..0`.
    let is_dot = matches!(next, TokenTree::Punct(mark) if mark.spacing() == Spacing::Alone && mark.as_char() == '.');
    is_dot || is_word(next, &["else", "in"]) || is_mark(next, "?=")
}

pub fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(ident) if words.iter().any(|word| ident == word))
}

pub fn is_mark(token: &TokenTree, marks: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if marks.contains(punct.as_char()))
}

fn is_block(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}
