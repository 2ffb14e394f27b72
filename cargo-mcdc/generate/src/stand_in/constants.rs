//! Lets tests choose a trait's associated constants.
//!
//! One type has one value for each, so a *wrapper* of the stand-in takes them as const parameters:
//! `PartStandIn<true>` is a `Part` whose `HAS_CACHE` is true.

use crate::source::Program;
use crate::types::{Ty, ident};
use mcdc_harness::Integer;
use mcdc_source::usage::ItemKind;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::collections::BTreeSet;

/// Each choice of constants is one more instance of every function that uses the trait.
const MAX_CHOICES: usize = 8;
/// For a number that the code compares with no literal. It shows what a size of 1 hides.
const OTHER_NUMBER: u128 = 4;

#[derive(Clone)]
pub struct AssociatedConstant {
    pub name: syn::Ident,
    ty: syn::Type,
    /// The value that the trait provides.
    provided: Option<syn::Expr>,
    /// Set if its type is an enum. A wrapper then takes the index of a variant.
    variants: Vec<syn::Ident>,
}

#[derive(Clone)]
pub struct Wrapper {
    /// The trait whose constants it takes.
    pub of: Ty,
    /// Those of the constants that can be const parameters.
    pub constants: Vec<AssociatedConstant>,
    /// The paths of the traits that it must implement.
    pub traits: BTreeSet<String>,
}

impl AssociatedConstant {
    pub fn new(
        program: &Program,
        home: usize,
        name: syn::Ident,
        ty: syn::Type,
        provided: Option<syn::Expr>,
    ) -> Self {
        Self { variants: program.unit_variants(home, &ty), name, ty, provided }
    }

    fn type_name(&self) -> String {
        self.ty.to_token_stream().to_string()
    }

    fn parameter_type(&self) -> Option<TokenStream> {
        match self.type_name() {
            _ if !self.variants.is_empty() => Some(quote!(usize)),
            name => (name == "bool" || Integer::named(&name).is_some())
                .then(|| self.ty.to_token_stream()),
        }
    }

    /// The item in an `impl`, which may take its value from a const parameter.
    pub fn item(&self, is_parameter: bool) -> Option<TokenStream> {
        let Self { name, ty, variants, .. } = self;
        let value = match (self.type_name().as_str(), variants.split_last()) {
            (_, Some((last, others))) if is_parameter => {
                let indices = (0..others.len()).map(syn::Index::from);
                quote!(match #name { #(#indices => #ty::#others,)* _ => #ty::#last })
            }
            _ if is_parameter && self.parameter_type().is_some() => quote!(#name),
            _ if self.provided.is_some() => return None,
            _ if let Some(first) = variants.first() => quote!(#ty::#first),
            ("bool", _) => quote!(false),
            ("char", _) => quote!('a'),
            ("f32" | "f64", _) => quote!(1.0),
            (text, _) if text.ends_with("str") => quote!("stand-in"),
            (text, _) if text.starts_with("Option") => quote!(None),
            (text, _) if text.starts_with('&') && text.ends_with(']') => quote!(&[]),
            _ => quote!(1),
        };
        Some(quote!(const #name: #ty = #value;))
    }

    /// The const arguments to try. The first is the value that the stand-in has, if that is known.
    fn arguments(&self, program: &Program) -> Vec<String> {
        let (name, provided) = (self.name.to_string(), self.provided.to_token_stream().to_string());
        let functions = program.token_items.iter().filter(|it| it.kind == ItemKind::Function);
        let uses = functions.flat_map(|function| {
            let places = (0..function.body.len()).filter(|&at| function.body[at] == name);
            places.map(|at| (&function.body[..at], &function.body[at + 1..]))
        });
        let uses = Vec::from_iter(uses);
        let mut all = match self.type_name().as_str() {
            _ if !self.variants.is_empty() => {
                (0..self.variants.len()).map(|it| it.to_string()).collect()
            }
            "bool" => Vec::from([provided == "true", provided != "true"].map(|it| it.to_string())),
            _ => {
                let compared =
                    uses.iter().filter_map(|(before, after)| compared_with(before, after));
                let mut numbers =
                    BTreeSet::from_iter(compared.flat_map(|it| [it, it.saturating_add(1)]));
                numbers.extend(numbers.is_empty().then_some(OTHER_NUMBER));
                let usual = number(&provided).unwrap_or(1);
                numbers.remove(&usual);
                [usual].iter().chain(&numbers).map(u128::to_string).collect()
            }
        };
        all.truncate(if uses.is_empty() { 1 } else { MAX_CHOICES });
        all
    }
}

fn number(token: &str) -> Option<u128> {
    syn::parse_str::<syn::LitInt>(token).ok()?.base10_parse().ok()
}

/// The literal with which a constant is compared, given the tokens around its name.
fn compared_with(before: &[String], after: &[String]) -> Option<u128> {
    let is_sign = |token: &&String| token.chars().all(|it| "<>=!".contains(it));
    let beyond = |tokens: &mut dyn Iterator<Item = &String>| {
        tokens.next().filter(is_sign)?;
        number(tokens.take(2).find(|it| !is_sign(it))?)
    };
    let mut before_path = before.iter().rev().skip_while(|it| it.starts_with(':')).skip(1);
    // In `offset % F::SIZE == 0`, it is the remainder that is compared.
    let is_operand = |token: Option<&String>| token.is_some_and(|it| "%/*+-".contains(&**it));
    if is_operand(before_path.clone().next()) || is_operand(after.first()) {
        return None;
    }
    beyond(&mut after.iter()).or_else(|| beyond(&mut before_path))
}

impl Wrapper {
    /// It takes every constant that it can, so that later tests can use the one that was accepted.
    pub fn new(of: &Ty, constants: &[AssociatedConstant]) -> Self {
        let constants = constants.iter().filter(|it| it.parameter_type().is_some()).cloned();
        Self { of: of.clone(), constants: constants.collect(), traits: BTreeSet::new() }
    }

    pub fn name(&self) -> String {
        format!("{}StandIn", self.of.short_name())
    }

    /// Its instances, each of which differs from the stand-in in a constant that the code uses.
    pub fn instances(&self, program: &Program) -> Vec<Ty> {
        let arguments = Vec::from_iter(self.constants.iter().map(|it| it.arguments(program)));
        if arguments.iter().all(|it| it.len() == 1) {
            return Vec::new();
        }
        let path = Ty::helper(&self.name());
        let instance = |choice: Vec<&String>| {
            Ty::named(path.path(), choice.into_iter().map(|it| Ty::Constant(it.clone())))
        };
        // What a trait provides for an enum, or computes, may be any of the arguments.
        let is_usual_known = self
            .constants
            .iter()
            .all(|it| it.provided.as_ref().is_none_or(|value| matches!(value, syn::Expr::Lit(_))));
        choices(&arguments).into_iter().skip(usize::from(is_usual_known)).map(instance).collect()
    }

    /// The declarations of its const parameters, and the type with those as its arguments.
    pub fn generics(&self) -> (TokenStream, TokenStream) {
        let names = Vec::from_iter(self.constants.iter().map(|it| &it.name));
        let types = self.constants.iter().map(AssociatedConstant::parameter_type);
        let name = ident(&self.name());
        (quote!(#(const #names: #types),*), quote!(#name<#(#names),*>))
    }

    pub fn definition(&self) -> TokenStream {
        let (name, (parameters, _)) = (ident(&self.name()), self.generics());
        let comment = format!(
            " A `StandIn` for which a test chooses the constants of `{}`.",
            self.of.short_name()
        );
        quote! {
            #[doc = #comment]
            #[derive(Clone, Debug, Default)]
            pub(crate) struct #name<#parameters>(pub(crate) StandIn);
        }
    }
}

/// Some ways to take one item from each list: the first of each, then those that change one item,
/// then the last of each, and then the rest.
fn choices<T: PartialEq>(lists: &[Vec<T>]) -> Vec<Vec<&T>> {
    let mut all = vec![Vec::from_iter(lists.iter().flat_map(|it| it.first()))];
    let mut last = Some(Vec::from_iter(lists.iter().flat_map(|it| it.last())));
    for next in 0..MAX_CHOICES {
        let Some(base) = all.get(next).cloned() else { break };
        let changes =
            lists.iter().enumerate().flat_map(|(at, list)| list.iter().map(move |it| (at, it)));
        let changed = changes.map(|(at, item)| [&base[..at], &[item], &base[at + 1..]].concat());
        for choice in changed.chain(last.take()) {
            all.extend((!all.contains(&choice)).then_some(choice));
        }
    }
    all.truncate(MAX_CHOICES);
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_constant_changes_alone_before_several_do() {
        let lists = [vec![0, 1], vec![7], vec![0, 1, 2]];
        let all = Vec::from_iter(choices(&lists).iter().map(|it| (*it[0], *it[2])));
        assert_eq!(all, [(0, 0), (1, 0), (0, 1), (0, 2), (1, 2), (1, 1)]);
    }

    #[test]
    fn a_literal_counts_on_either_side_of_a_comparison() {
        let compared = |text: &str| {
            let tokens = |text: &str| Vec::from_iter(text.split_whitespace().map(String::from));
            let (before, after) = text.split_once("SIZE").unwrap();
            compared_with(&tokens(before), &tokens(after))
        };
        assert_eq!(compared("if P :: SIZE >= 0x40 {"), Some(64));
        assert_eq!(compared("if 8_u8 < P :: SIZE {"), Some(8));
        assert_eq!(compared("offset % P :: SIZE == 0"), None);
    }
}
