//! Parses and evaluates `cfg` predicates, and uses them to tell test code from *the product*: the
//! code that a normal build compiles.

use crate::tokens::METAVARIABLE;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// The `cfg` options that one compilation has set, such as `unix` and `feature = "std"`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cfg(BTreeSet<(String, Option<String>)>);

/// Which builds `cfg` leaves some code in. The variants are ordered, so that nested code takes the
/// greatest of the values of the items that enclose it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    #[default]
    Product,
    /// Part of the product, and removed only because this is a build of tests.
    NotInTests,
    /// Compiled in a build of tests only.
    Test,
    Removed,
}

impl Reach {
    pub fn is_product(self) -> bool {
        self <= Self::NotInTests
    }

    /// Whether code with this value can use a name whose declaration has the value `declared`.
    pub fn sees(self, declared: Self) -> bool {
        match (self, declared) {
            (Self::Removed, _) | (_, Self::Product) | (Self::Product, Self::Test) => true,
            _ => self == declared,
        }
    }
}

/// The condition in a `cfg` or a `cfg_attr`.
#[derive(Clone, Debug)]
pub enum Predicate {
    Set(String, Option<String>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// Not understood, or made of a macro's metavariable.
    Unknown(String),
}

/// An attribute that was taken out of any `cfg_attr`s. `only_if` is the conjunction of their
/// predicates.
pub struct Unfolded {
    pub meta: syn::Meta,
    pub only_if: Option<Predicate>,
}

impl Predicate {
    /// Parses a comma-separated list of predicates as their conjunction.
    pub fn all_in(list: &TokenStream) -> Self {
        Self::all(split_at_commas(list).iter().map(Self::read).collect())
    }

    pub fn all(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 { parts.remove(0) } else { Self::All(parts) }
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    pub fn not_test() -> Self {
        Self::all_in(&quote!(not(test)))
    }

    /// The predicate under which `attributes` keep their item in the build. `None` if none of them
    /// is a `cfg`.
    pub fn of(attributes: &[Unfolded]) -> Option<Self> {
        let predicate = |Unfolded { meta, only_if }: &Unfolded| {
            let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg"))?;
            let own = Self::all_in(&list.tokens);
            Some(match only_if.clone() {
                Some(outer) => Self::Any(vec![outer.negated(), own]),
                None => own,
            })
        };
        let predicates = Vec::from_iter(attributes.iter().filter_map(predicate));
        (!predicates.is_empty()).then(|| Self::all(predicates))
    }

    fn read(tokens: &TokenStream) -> Self {
        let unknown = || Self::Unknown(tokens.to_string().replace(METAVARIABLE, "$"));
        let trees = Vec::from_iter(tokens.clone());
        let [TokenTree::Ident(name), rest @ ..] = &trees[..] else { return unknown() };
        let name = crate::tokens::unraw(name);
        let operands = |list: &proc_macro2::Group| {
            split_at_commas(&list.stream()).iter().map(Self::read).collect()
        };
        match (name.as_str(), rest) {
            _ if name.starts_with(METAVARIABLE) => unknown(),
            (_, []) => Self::Set(name, None),
            (_, [TokenTree::Punct(_), value]) => syn::parse2::<syn::LitStr>(value.clone().into())
                .map_or_else(|_| unknown(), |value| Self::Set(name, Some(value.value()))),
            ("not", [TokenTree::Group(list)]) => Self::all(operands(list)).negated(),
            ("all", [TokenTree::Group(list)]) => Self::All(operands(list)),
            ("any", [TokenTree::Group(list)]) => Self::Any(operands(list)),
            _ => unknown(),
        }
    }

    /// Evaluates in three-valued logic, where `None` is unknown. `test` is the value of the option
    /// `test`, and `is_set` gives the values of the others.
    fn value(
        &self,
        test: Option<bool>,
        is_set: &dyn Fn(&String, &Option<String>) -> Option<bool>,
    ) -> Option<bool> {
        let joined = |parts: &[Self], dominant: bool| {
            let values = Vec::from_iter(parts.iter().map(|part| part.value(test, is_set)));
            match values.contains(&Some(dominant)) {
                true => Some(dominant),
                false => (!values.contains(&None)).then_some(!dominant),
            }
        };
        match self {
            Self::Set(name, None) if name == "true" || name == "false" => Some(name == "true"),
            Self::Set(name, None) if name == "test" => test,
            Self::Set(name, None)
                if (name == "doc" || name == "doctest") && test == Some(false) =>
            {
                test
            }
            Self::Set(name, value) => is_set(name, value),
            Self::Not(inner) => inner.value(test, is_set).map(|value| !value),
            Self::All(parts) => joined(parts, false),
            Self::Any(parts) => joined(parts, true),
            Self::Unknown(_) => None,
        }
    }

    /// Whether the predicate has the same value in every build of tests.
    pub fn is_settled_in_tests(&self) -> bool {
        self.value(Some(true), &|_, _| None).is_some()
    }

    /// Whether the predicate can hold only in a build of tests.
    pub fn is_for_tests(&self) -> bool {
        let never = |test| self.value(test, &|_, _| None) == Some(false);
        never(Some(false)) && !never(None)
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |parts: &[Self]| Vec::from_iter(parts.iter().map(Self::to_string)).join(", ");
        match self {
            Self::Set(name, None) | Self::Unknown(name) => write!(out, "{name}"),
            Self::Set(name, Some(value)) => write!(out, "{name} = {value:?}"),
            Self::Not(inner) => write!(out, "not({inner})"),
            Self::All(parts) => write!(out, "all({})", list(parts)),
            Self::Any(parts) => write!(out, "any({})", list(parts)),
        }
    }
}

impl Cfg {
    /// The options for the same target, in a dependency that has these features.
    pub fn for_dependency(&self, features: &[String]) -> Self {
        let shared = self.0.iter().filter(|(name, _)| name != "test" && name != "feature");
        let own = features.iter().map(|name| ("feature".into(), Some(name.clone())));
        Self(shared.cloned().chain(own).collect())
    }

    /// Sets an option, written as for `--cfg`: `unix` or `feature="std"`.
    pub fn set(&mut self, option: &str) {
        let (name, value) = option.split_once('=').map_or((option, None), |(n, v)| (n, Some(v)));
        let value = value.and_then(|value| syn::parse_str::<syn::LitStr>(value).ok());
        self.0.insert((name.trim().to_owned(), value.map(|value| value.value())));
    }

    /// Evaluates `predicate` in this build. `None` if the predicate is not understood.
    pub fn holds(&self, predicate: &Predicate) -> Option<bool> {
        self.holds_if_test(predicate, self.is_test())
    }

    /// Parses the output of `rustc --print=cfg`.
    pub fn printed(text: &str) -> Self {
        // rustc prints a value with no escapes.
        let option = |line: &str| match line.strip_suffix('"').and_then(|it| it.split_once("=\"")) {
            Some((name, value)) => (name.into(), Some(value.into())),
            None => (line.into(), None),
        };
        Self(text.lines().map(option).collect())
    }

    /// Whether `name = "value"` is set, for any of the values.
    pub fn has(&self, name: &str, values: &[&str]) -> bool {
        values.iter().any(|value| self.0.contains(&(name.into(), Some((*value).into()))))
    }

    /// Drops the values of custom options that appear in none of the source `texts`. No predicate
    /// there can ask for such a value, and it may be a secret that a saved run must not hold.
    pub fn keep_values_in(&mut self, texts: &[&str]) {
        self.0.retain(|(name, value)| {
            let is_rustcs = name == "feature" || name == "panic" || name.starts_with("target_");
            let is_spelled = |value: &String| {
                let quoted = format!("{value:?}");
                texts.iter().any(|text| text.contains(&quoted))
            };
            is_rustcs || value.as_ref().is_none_or(is_spelled)
        });
    }

    pub fn is_test(&self) -> bool {
        self.0.contains(&("test".to_owned(), None))
    }

    fn holds_if_test(&self, predicate: &Predicate, test: bool) -> Option<bool> {
        predicate
            .value(Some(test), &|name, value| Some(self.0.contains(&(name.clone(), value.clone()))))
    }

    /// Whether the product has code under `predicate`, and its unit tests lack it.
    pub fn hides_from_tests(&self, predicate: &Predicate) -> bool {
        self.holds_if_test(predicate, true) == Some(false)
            && self.holds_if_test(predicate, false) != Some(false)
    }

    pub fn reach(&self, predicate: &Predicate) -> Reach {
        match (self.holds(predicate), self.holds_if_test(predicate, false)) {
            (Some(false), Some(false)) => Reach::Removed,
            (Some(false), _) => Reach::NotInTests,
            // Code under `any(test, …)` is part of the product in some other build.
            (_, Some(false)) if predicate.is_for_tests() => Reach::Test,
            _ => Reach::Product,
        }
    }

    /// Which builds have the item that `attributes` stand on, going by their `cfg`s alone.
    pub fn reach_under(&self, attributes: &[syn::Attribute]) -> Reach {
        Predicate::of(&unfold(attributes))
            .map_or(Reach::Product, |predicate| self.reach(&predicate))
    }

    pub fn applies(&self, attribute: &Unfolded) -> bool {
        attribute.only_if.as_ref().is_none_or(|predicate| self.holds(predicate) != Some(false))
    }
}

/// All attributes but documentation, each taken out of any `cfg_attr`.
pub fn unfold(attributes: &[syn::Attribute]) -> Vec<Unfolded> {
    let written = attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"));
    let mut pending: Vec<(syn::Meta, Vec<Predicate>)> =
        written.rev().map(|attribute| (attribute.meta.clone(), Vec::new())).collect();
    let mut unfolded = Vec::new();
    while let Some((meta, mut outer)) = pending.pop() {
        match &meta {
            syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
                let mut parts = split_at_commas(&list.tokens).into_iter();
                outer.extend(parts.next().as_ref().map(Predicate::read));
                let inner = parts.rev().filter_map(|tokens| syn::parse2(tokens).ok());
                pending.extend(inner.map(|meta| (meta, outer.clone())));
            }
            _ => {
                let only_if = (!outer.is_empty()).then(|| Predicate::all(outer));
                unfolded.push(Unfolded { meta, only_if });
            }
        }
    }
    unfolded
}

pub(crate) fn split_at_commas(tokens: &TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let parts = tokens.split(|token| crate::tokens::is_punct(token, ','));
    parts.filter(|part| !part.is_empty()).map(|part| part.iter().cloned().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_needs_test_is_test_code() {
        let mut cfg = Cfg::default();
        ["test", "unix", "feature=\"std\""].into_iter().for_each(|option| cfg.set(option));
        for (text, reach, is_for_tests) in [
            ("unix", Reach::Product, false),
            ("any(test, feature = \"std\")", Reach::Product, false),
            ("any(test, feature = \"alloc\")", Reach::Product, false),
            ("any(test, doc)", Reach::Test, true),
            ("all(unix, test)", Reach::Test, true),
            ("all(windows, test)", Reach::Removed, true),
            ("doctest", Reach::Removed, true),
            ("not(test)", Reach::NotInTests, false),
            ("all(not(test), windows)", Reach::Removed, false),
            ("any()", Reach::Removed, false),
            ("false", Reach::Removed, false),
            ("feature = __mcdc_var_name", Reach::Product, false),
        ] {
            let predicate = Predicate::all_in(&text.parse().unwrap());
            assert_eq!((cfg.reach(&predicate), predicate.is_for_tests()), (reach, is_for_tests));
            assert_eq!(predicate.to_string(), text.replace(METAVARIABLE, "$"));
        }
    }
}
