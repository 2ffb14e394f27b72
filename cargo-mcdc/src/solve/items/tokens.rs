//! What can be told from attributes and macro arguments without expanding them.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, ext::IdentExt};

/// Attributes that leave the code under them as it is.
const INERT: &str = "allow automatically_derived clippy cold default deny deprecated derive doc \
    expect export_name forbid inline link_section macro_use mcdc mcdc_macros must_use no_mangle \
    non_exhaustive repr rustfmt serde target_feature track_caller unsafe warn";

pub fn is_inert(attribute: &Attribute) -> bool {
    let is_listed = |name: &String| INERT.split(' ').any(|inert| inert == name);
    match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let is_comma =
                |tree: &TokenTree| matches!(tree, TokenTree::Punct(p) if p.as_char() == ',');
            let trees = Vec::from_iter(list.tokens.clone());
            let mut added = trees.split(is_comma).skip(1).filter_map(|tokens| tokens.first());
            added.all(|name| is_listed(&name.to_string()))
        }
        meta => meta.path().segments.first().is_some_and(|name| is_listed(&name.ident.to_string())),
    }
}

pub fn identifiers(tokens: TokenStream) -> Vec<String> {
    let of_tree = |tree| match tree {
        TokenTree::Ident(name) => vec![name.unraw().to_string()],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_tree).collect()
}
