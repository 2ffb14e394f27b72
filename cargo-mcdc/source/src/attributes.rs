//! Says whether attributes can remove or rewrite the code that they stand on.
//!
//! `cfg` can remove an item, and an attribute macro can replace it with anything. An attribute that
//! does neither is called *inert*, and code under it can be taken as written.

use crate::cfg::{split_at_commas, unfold};
use crate::tokens::{identifiers, is_punct, last_segment, lists};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Meta, parse::Parser};

/// The attributes of the compiler and its tools. None is a macro, or holds code.
pub(crate) const BUILT_IN: &str = "allow automatically_derived cfg cold deny deprecated derive doc expect \
    export_name forbid inline link_section macro_export macro_use must_use no_implicit_prelude \
    no_mangle no_std no_main non_exhaustive path recursion_limit repr target_feature track_caller \
    unsafe warn feature crate_name crate_type clippy rustfmt diagnostic";

/// Helper attributes of well-known derives. A derive only reads its helpers, and leaves the item as
/// it is.
const HELPERS: [&str; 2] = ["default", "serde"];

/// `#[mcdc]` counts as built in, since it changes nothing that a program can observe.
pub fn is_built_in(meta: &Meta) -> bool {
    let first = meta.path().segments.first();
    first.is_some_and(|first| BUILT_IN.split(' ').any(|name| first.ident == name))
        || last_segment(meta.path()) == "mcdc"
}

/// Whether one of the attributes may be a macro, which can change anything below it.
pub fn may_rewrite(attributes: &[Attribute]) -> bool {
    let is_helper = |meta: &Meta| HELPERS.iter().any(|name| meta.path().is_ident(name));
    unfold(attributes).iter().any(|one| !is_built_in(&one.meta) && !is_helper(&one.meta))
}

/// Whether `cfg` may remove the code that the attributes stand on.
pub fn has_cfg(attributes: &[Attribute]) -> bool {
    unfold(attributes).iter().any(|one| one.meta.path().is_ident("cfg"))
}

/// Whether the code under the attributes is compiled as written in every build.
pub fn are_inert(attributes: &[Attribute]) -> bool {
    !has_cfg(attributes) && !may_rewrite(attributes)
}

/// Whether the arguments of a macro hold an attribute that is not inert.
pub fn has_active_attribute(tokens: TokenStream) -> bool {
    let trees = Vec::from_iter(tokens);
    trees.iter().enumerate().any(|(k, tree)| {
        let TokenTree::Group(group) = tree else { return false };
        let before = trees[..k].iter().rfind(|sign| !is_punct(sign, '!'));
        if group.delimiter() == Delimiter::Bracket && before.is_some_and(|it| is_punct(it, '#')) {
            return !Attribute::parse_outer.parse2(quote!(# #group)).is_ok_and(|it| are_inert(&it));
        }
        has_active_attribute(group.stream())
    })
}

/// The path of each derive that an attribute may apply.
pub fn derived(attribute: &Attribute) -> Vec<Vec<String>> {
    fn within(tokens: TokenStream) -> Vec<Vec<String>> {
        let paths = |(is_derive, list)| match is_derive {
            true => split_at_commas(&list).into_iter().map(identifiers).collect(),
            false => within(list),
        };
        lists(tokens, "derive").into_iter().flat_map(paths).collect()
    }
    within(attribute.meta.to_token_stream())
}
