//! Finds the items that macros generate, by comparing rustc's expansion of the crate with its
//! source.

use super::names::is_compiled;
use mcdc_source::cfg::Cfg;
use mcdc_source::tokens::{identifiers, last_segment, unraw};
use mcdc_source::{Parsed, Syntax, outline::Tokens};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};

/// Of the methods that derives write, only these make a value or reach the user's own code.
const DERIVED: [&str; 8] =
    ["default", "from", "try_from", "from_str", "eq", "cmp", "partial_cmp", "clone"];

/// The items at the root of the crate, after every macro has been expanded.
pub(super) struct ExpandedCrate(pub Vec<syn::Item>);

impl ExpandedCrate {
    /// The result is empty if `text` does not parse, and then only the source is used.
    pub fn parse(text: &str, edition: u16) -> Self {
        // Expanded expressions have syntax that only rustc reads.
        let bare = Tokens::new(text).without_bodies();
        match Parsed::new(Default::default(), String::new(), bare, edition).syntax {
            Syntax::Items(file) => Self(file.items),
            _ => Self(Vec::new()),
        }
    }

    /// An attribute such as `maybe_async` may replace the traits in an item's bounds. This gives
    /// the `written` items of `module` the bounds that rustc saw, and keeps their positions.
    pub fn correct(&self, module: &[String], written: &mut [syn::Item]) {
        let expanded = module.iter().fold(&self.0[..], |items, name| {
            let inner = items.iter().find_map(|item| match item {
                syn::Item::Mod(it) if unraw(&it.ident) == *name => {
                    Some(&it.content.as_ref()?.1[..])
                }
                _ => None,
            });
            inner.unwrap_or_default()
        });
        for item in written {
            match item {
                syn::Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) => {
                    self.correct(&[module, &[unraw(ident)]].concat(), inner)
                }
                syn::Item::Impl(block) if !block.attrs.is_empty() => correct_impl(block, expanded),
                _ => {}
            }
        }
    }
}

fn correct_impl(block: &mut syn::ItemImpl, expanded: &[syn::Item]) {
    let own = header(block);
    let same_named = expanded.iter().filter_map(|item| match item {
        syn::Item::Impl(other) if header(other) == own => Some(other),
        _ => None,
    });
    let methods =
        same_named.flat_map(|other| other.items.iter().map(move |member| (other, member)));
    let methods = Vec::from_iter(methods);
    for member in &mut block.items {
        let syn::ImplItem::Fn(syn::ImplItemFn { sig, .. }) = member else { continue };
        let mut candidates = methods.iter().filter_map(|(other, member)| match member {
            syn::ImplItem::Fn(counterpart) if counterpart.sig.ident == sig.ident => {
                Some((other, &counterpart.sig))
            }
            _ => None,
        });
        let (Some((other, counterpart)), None) = (candidates.next(), candidates.next()) else {
            continue;
        };
        let words = |outer: &syn::Generics, sig: &syn::Signature| {
            let (clause, own, inputs) = (&outer.where_clause, &sig.generics, &sig.inputs);
            let own_clause = &own.where_clause;
            BTreeSet::from_iter(identifiers(quote!(#outer #clause #own #own_clause #inputs)))
        };
        if !words(&block.generics, sig).is_subset(&words(&other.generics, counterpart)) {
            block.generics = other.generics.clone();
            (sig.generics, sig.inputs) = (counterpart.generics.clone(), counterpart.inputs.clone());
        }
    }
}

/// By module, a key for each item and each member of an `impl` that is written there.
#[derive(Default)]
pub(super) struct WrittenItems(BTreeMap<Vec<String>, BTreeSet<String>>);

impl WrittenItems {
    pub fn has(&self, module: &[String]) -> bool {
        self.0.contains_key(module)
    }

    pub fn note(&mut self, module: &[String], items: &[syn::Item], cfg: &Cfg) {
        let keys = self.0.entry(module.into()).or_default();
        for item in items {
            let attributes = mcdc_source::items::attributes_of(item);
            if is_compiled(cfg.reach_under(attributes)) {
                keys.extend(key(item));
                if let syn::Item::Impl(block) = item {
                    keys.extend(block.items.iter().filter_map(|member| member_key(block, member)));
                }
            }
        }
    }

    /// The parts of an expanded item that are not written in the source, if there are any.
    pub fn leaving_out_written(&self, module: &[String], mut item: syn::Item) -> Option<syn::Item> {
        let is_written = |key: &String| self.0.get(module).is_some_and(|keys| keys.contains(key));
        let is_whole_written = is_written(&key(&item)?);
        let has = |name| {
            mcdc_source::items::attributes_of(&item).iter().any(|it| it.path().is_ident(name))
        };
        let (is_derived, is_prelude) = (has("automatically_derived"), has("prelude_import"));
        let syn::Item::Impl(block) = &mut item else {
            return (!is_whole_written && !is_prelude).then_some(item);
        };
        let mut members = std::mem::take(&mut block.items);
        members.retain(|member| match member {
            syn::ImplItem::Fn(it)
                if is_derived && !DERIVED.iter().any(|name| it.sig.ident == name) =>
            {
                false
            }
            _ => !member_key(block, member).is_some_and(|key| is_written(&key)),
        });
        let has_value = members.iter().any(|member| member_key(block, member).is_some());
        block.items = members;
        (has_value || !is_whole_written).then_some(item)
    }
}

/// Identifies an item in both the source and the expansion. `None` if no test could need it.
fn key(item: &syn::Item) -> Option<String> {
    use syn::Item::{Enum, Fn, Impl, Mod, Struct, Trait, Type, Union, Use};
    Some(match item {
        Enum(syn::ItemEnum { ident, .. })
        | Mod(syn::ItemMod { ident, .. })
        | Struct(syn::ItemStruct { ident, .. })
        | Trait(syn::ItemTrait { ident, .. })
        | Type(syn::ItemType { ident, .. })
        | Union(syn::ItemUnion { ident, .. }) => ident.to_string(),
        Fn(function) => format!("fn {}", function.sig.ident),
        Use(import) => format!("use {}", bare(&import.tree)),
        Impl(block) => header(block),
        _ => return None,
    })
}

fn member_key(block: &syn::ItemImpl, member: &syn::ImplItem) -> Option<String> {
    let name = match member {
        syn::ImplItem::Fn(function) => &function.sig.ident,
        syn::ImplItem::Const(constant) if block.trait_.is_none() => &constant.ident,
        _ => return None,
    };
    Some(format!("{} {name}", header(block)))
}

fn header(block: &syn::ItemImpl) -> String {
    let implemented = block.trait_.as_ref().map(|(path, _)| {
        last_segment(path) + &path.segments.last().map(|it| bare(&it.arguments)).unwrap_or_default()
    });
    format!("impl {} for {}", implemented.unwrap_or_default(), bare(&block.self_ty))
}

/// The text of `syntax`, without the spaces and punctuation that rustc's printer may change.
fn bare(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string().replace([' ', ',', '{', '}'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_as_an_attribute_left_them() {
        let expansion =
            ExpandedCrate::parse("mod a { impl<B: Bus> D<B> { fn f(_: impl Delay) {} } }", 2021);
        let mut written: syn::File = syn::parse_quote! {
            #[maybe] impl<B: AsyncBus> D<B> { async fn f(_: impl AsyncDelay) { 1 } }
        };
        expansion.correct(&["a".into()], &mut written.items);
        let expected = quote!(
            #[maybe]
            impl<B: Bus> D<B> {
                async fn f(_: impl Delay) {
                    1
                }
            }
        );
        assert_eq!(bare(&written), bare(&expected));
    }

    #[test]
    fn only_what_is_not_written_is_left() {
        let source = syn::parse_file("struct A; impl A { fn f() {} more!(); } m!();").unwrap();
        let mut written = WrittenItems::default();
        written.note(&[], &source.items, &Cfg::default());
        let expanded =
            "struct A; impl A { fn f() { /** Doc. */ super let a; } fn g<const N: u8>() { 1 } }
            static S: [u8; 1] = builtin # offset_of(A, 0); struct B;";
        let made = ExpandedCrate::parse(expanded, 2021).0.into_iter();
        let made: Vec<_> = made.filter_map(|item| written.leaving_out_written(&[], item)).collect();
        let expected = quote!(impl A { fn g<const N: u8>() {} } struct B;);
        assert_eq!(bare(&quote!(#(#made)*)), bare(&expected));
    }
}
