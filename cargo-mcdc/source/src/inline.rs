//! Finds a module that is written within a file.

use crate::parsed::lex;
use crate::tokens::{is_word, unraw};
use proc_macro2::{Delimiter, Group, TokenTree};
use std::ops::Range;

/// The bytes between the braces of the module that `path` leads to, or all of them if it is empty.
/// Of namesakes under `cfg`, it takes the first that `is_compiled` by its attributes.
pub fn inline_module(
    text: &str,
    path: &[String],
    is_compiled: &dyn Fn(&[syn::Attribute]) -> bool,
) -> Option<Range<usize>> {
    let mut inside = 0..text.len();
    if path.is_empty() {
        return Some(inside);
    }
    let unmarked = text.trim_start_matches('\u{feff}');
    let (mut tokens, mark) = (lex(unmarked).ok()?, text.len() - unmarked.len());
    for name in path {
        let trees = Vec::from_iter(tokens);
        let body = (0..trees.len()).find_map(|at| match &trees[at..] {
            [word, TokenTree::Ident(own), TokenTree::Group(body), ..]
                if is_word(word, "mod") && unraw(own) == *name =>
            {
                is_compiled(&attributes_ending(&trees[..at])).then_some(body)
            }
            _ => None,
        })?;
        inside =
            mark + body.span_open().byte_range().end..mark + body.span_close().byte_range().start;
        tokens = body.stream();
    }
    Some(inside)
}

/// Those that stand after the last item of `trees`.
fn attributes_ending(trees: &[TokenTree]) -> Vec<syn::Attribute> {
    let is_of = |tree: &TokenTree, delimiter| matches!(tree, TokenTree::Group(group) if Group::delimiter(group) == delimiter);
    let ends_item =
        |tree: &TokenTree| crate::tokens::is_punct(tree, ';') || is_of(tree, Delimiter::Brace);
    let own = trees.rsplit(ends_item).next().unwrap_or_default();
    let outer = own.windows(2).filter(|pair| {
        crate::tokens::is_punct(&pair[0], '#') && is_of(&pair[1], Delimiter::Bracket)
    });
    syn::parse::Parser::parse2(syn::Attribute::parse_outer, outer.flatten().cloned().collect())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_module_is_found_past_its_removed_namesake() {
        let text = "\u{feff}// é\r\n#[cfg(any())] pub mod a { mod b { 1 } } mod a { mod b { 2 } }";
        let inside = inline_module(text, &["a".into(), "b".into()], &|all| all.is_empty());
        assert_eq!(&text[inside.unwrap()], " 2 ");
        assert_eq!(inline_module(text, &["b".into()], &|_| true), None);
    }
}
