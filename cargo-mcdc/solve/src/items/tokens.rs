//! What can be told from attributes and macro arguments without expanding them.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, ext::IdentExt, parse::Parser};

/// Attributes that leave the code under them as it is.
const INERT: &str = "allow automatically_derived clippy cold default deny deprecated derive doc \
    expect export_name forbid inline link_section macro_use mcdc mcdc_macros must_use no_mangle \
    non_exhaustive repr rustfmt serde target_feature track_caller unsafe warn";

pub fn is_inert(attribute: &Attribute) -> bool {
    let is_listed = |name: &String| INERT.split(' ').any(|inert| inert == name);
    match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let trees = Vec::from_iter(list.tokens.clone());
            let mut added = trees.split(is_comma).skip(1).filter_map(|tokens| tokens.first());
            added.all(|name| is_listed(&name.to_string()))
        }
        meta => meta.path().segments.first().is_some_and(|name| is_listed(&name.ident.to_string())),
    }
}

/// Whether `cfg` may remove what has these attributes.
pub fn has_cfg(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|one| {
        one.path().is_ident("cfg")
            || (one.path().is_ident("cfg_attr")
                && identifiers(one.meta.to_token_stream()).iter().any(|word| word == "cfg"))
    })
}

/// Whether it may be a macro, which can change anything below it.
pub fn may_rewrite(attribute: &Attribute) -> bool {
    let selects = attribute.path().is_ident("cfg") || attribute.path().is_ident("path");
    !selects && !is_inert(attribute)
}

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
            return !parsed.is_ok_and(|attributes| attributes.iter().all(is_inert));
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

pub fn identifiers(tokens: TokenStream) -> Vec<String> {
    let of_tree = |tree| match tree {
        TokenTree::Ident(name) => vec![name.unraw().to_string()],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_tree).collect()
}
