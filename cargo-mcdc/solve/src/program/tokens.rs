//! What can be told from attributes and macro arguments without expanding them.

use mcdc_source::attributes::are_inert;
use mcdc_source::tokens::identifiers;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, parse::Parser};

/// Whether the arguments of a macro hold an attribute that is not inert.
pub fn has_active_attribute(tokens: TokenStream) -> bool {
    let trees = Vec::from_iter(tokens);
    trees.iter().enumerate().any(|(k, tree)| {
        let TokenTree::Group(group) = tree else { return false };
        let mut before = trees[..k].iter().rev().map(ToString::to_string);
        if group.delimiter() == Delimiter::Bracket
            && before.find(|sign| sign != "!").is_some_and(|sign| sign == "#")
        {
            let parsed = Attribute::parse_outer.parse2(quote::quote!(# #group));
            return !parsed.is_ok_and(|attributes| are_inert(&attributes));
        }
        has_active_attribute(group.stream())
    })
}

/// The path of each derive that an attribute may apply.
pub fn derived(attribute: &Attribute) -> Vec<Vec<String>> {
    fn lists_in(tokens: TokenStream) -> Vec<Vec<String>> {
        let trees = Vec::from_iter(tokens);
        let of_pair = |pair: &[TokenTree]| match pair {
            [TokenTree::Ident(name), TokenTree::Group(list)] if name == "derive" => {
                let paths = Vec::from_iter(list.stream());
                paths
                    .split(is_comma)
                    .map(|path| identifiers(path.iter().cloned().collect()))
                    .collect()
            }
            [_, TokenTree::Group(group)] => lists_in(group.stream()),
            _ => Vec::new(),
        };
        trees.windows(2).flat_map(of_pair).collect()
    }
    lists_in(attribute.meta.to_token_stream())
}

fn is_comma(tree: &TokenTree) -> bool {
    matches!(tree, TokenTree::Punct(sign) if sign.as_char() == ',')
}
