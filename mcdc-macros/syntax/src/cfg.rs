//! Decides `cfg` predicates, and tells test code from the product.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;

/// The options that one compilation has set.
#[derive(Clone, Debug, Default)]
pub struct Cfg(BTreeSet<(String, Option<String>)>);

/// Whether code is compiled, and what for. Nested code has the greatest of its levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    #[default]
    Product,
    /// Compiled, but not as part of the product.
    Test,
    Removed,
}

impl Cfg {
    /// Sets an option, written as for `--cfg`: `unix` or `feature="std"`.
    pub fn set(&mut self, option: &str) {
        let (name, value) = option.split_once('=').map_or((option, None), |(n, v)| (n, Some(v)));
        let value = value.and_then(|value| syn::parse_str::<syn::LitStr>(value).ok());
        self.0.insert((name.trim().to_owned(), value.map(|value| value.value())));
    }

    /// `None` if the predicate is not understood, or holds a macro's metavariable.
    pub(crate) fn holds(&self, predicate: &TokenStream) -> Option<bool> {
        self.evaluate(predicate, true)
    }

    /// Whether what `attributes` stand on is compiled. `None` if a predicate is not understood.
    pub(crate) fn keeps(&self, attributes: &[syn::Attribute]) -> Option<bool> {
        self.resolve(attributes).iter().try_fold(true, |kept, meta| match meta {
            syn::Meta::List(list) if list.path.is_ident("cfg") => {
                Some(kept && self.holds(&list.tokens)?)
            }
            _ => Some(kept),
        })
    }

    pub(crate) fn reach(&self, predicate: &TokenStream) -> Reach {
        match (self.evaluate(predicate, true), self.evaluate(predicate, false)) {
            (Some(false), _) => Reach::Removed,
            (_, Some(false)) => Reach::Test,
            _ => Reach::Product,
        }
    }

    fn evaluate(&self, predicate: &TokenStream, allow_test: bool) -> Option<bool> {
        let tokens: Vec<TokenTree> =
            split_at_commas(predicate).first()?.clone().into_iter().collect();
        let (TokenTree::Ident(name), rest) = tokens.split_first()? else { return None };
        let name = name.to_string().trim_start_matches("r#").to_owned();
        match (name.as_str(), rest) {
            _ if name.starts_with(crate::patterns::METAVARIABLE) => None,
            ("true" | "false", []) => Some(name == "true"),
            ("test", []) if !allow_test => Some(false),
            (_, []) => Some(self.0.contains(&(name, None))),
            (_, [TokenTree::Punct(_), value]) => {
                let value: syn::LitStr = syn::parse2(value.clone().into()).ok()?;
                Some(self.0.contains(&(name, Some(value.value()))))
            }
            ("not", [TokenTree::Group(inner)]) => {
                self.evaluate(&inner.stream(), allow_test).map(|v| !v)
            }
            ("all" | "any", [TokenTree::Group(inner)]) => {
                let dominant = name == "any";
                let operands = split_at_commas(&inner.stream());
                let values: Vec<_> =
                    operands.iter().map(|one| self.evaluate(one, allow_test)).collect();
                match values.contains(&Some(dominant)) {
                    true => Some(dominant),
                    false => (!values.contains(&None)).then_some(!dominant),
                }
            }
            _ => None,
        }
    }

    /// The attributes that are in force, with each `cfg_attr` resolved.
    pub(crate) fn resolve(&self, attributes: &[syn::Attribute]) -> Vec<syn::Meta> {
        let written = attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"));
        let mut pending: Vec<syn::Meta> =
            written.rev().map(|attribute| attribute.meta.clone()).collect();
        let mut resolved = Vec::new();
        while let Some(meta) = pending.pop() {
            match &meta {
                syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
                    if self.holds(&list.tokens) != Some(false) {
                        let inner = split_at_commas(&list.tokens).into_iter().skip(1).rev();
                        pending.extend(inner.filter_map(|tokens| syn::parse2(tokens).ok()));
                    }
                }
                _ => resolved.push(meta),
            }
        }
        resolved
    }
}

fn split_at_commas(tokens: &TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let parts = tokens.split(|token| crate::spans::is_punct(token, ','));
    parts.filter(|part| !part.is_empty()).map(|part| part.iter().cloned().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_needs_test_is_test_code() {
        let mut cfg = Cfg::default();
        ["test", "unix", "feature=\"std\""].into_iter().for_each(|option| cfg.set(option));
        for (predicate, reach) in [
            ("unix", Reach::Product),
            ("any(test, feature = \"std\")", Reach::Product),
            ("any(test, feature = \"alloc\")", Reach::Test),
            ("all(unix, test,)", Reach::Test),
            ("not(test)", Reach::Removed),
            ("any()", Reach::Removed),
            ("false", Reach::Removed),
            ("feature = __mcdc_var_name", Reach::Product),
        ] {
            assert_eq!(cfg.reach(&predicate.parse().unwrap()), reach, "{predicate}");
        }
    }
}
