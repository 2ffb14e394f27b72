//! What the tokens before a place say of it, where there is no syntax tree.

use mcdc_source::tokens::{is_punct, is_word, unraw};
use proc_macro2::TokenTree;

/// Whether a word before `!` is no macro's name, as in `if !(…)`.
fn is_keyword(token: &TokenTree) -> bool {
    ["if", "while", "match", "return", "break", "in", "else", "move", "async", "mut", "as", "let"]
        .iter()
        .any(|keyword| is_word(token, keyword))
}

/// Whether what follows is a binary or postfix operator, and not a borrow, a closure, a bound or
/// the operator of a repetition.
pub(super) fn ends_operand(before: &[TokenTree]) -> bool {
    match before {
        [] => false,
        [.., dollar, TokenTree::Group(_)] if is_punct(dollar, '$') => false,
        [.., last @ TokenTree::Punct(_)] => is_punct(last, '?'),
        [.., last] => !is_keyword(last),
    }
}

/// The path of the macro whose arguments follow. It is empty if a metavariable is part of it.
pub(super) fn called_path(before: &[TokenTree]) -> Option<Vec<String>> {
    let (bang, mut rest) = before.split_last()?;
    let mut path = Vec::new();
    while let [outer @ .., word @ TokenTree::Ident(name)] = rest
        && is_punct(bang, '!')
        && !is_keyword(word)
    {
        path.insert(0, unraw(name));
        rest = match outer {
            [.., dollar] if is_punct(dollar, '$') && name != "crate" => return Some(Vec::new()),
            [outer @ .., one, two] if is_punct(one, ':') && is_punct(two, ':') => outer,
            _ => break,
        };
    }
    (!path.is_empty()).then_some(path)
}
