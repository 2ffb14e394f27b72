//! Recognises statics that only cache a constant result.
//!
//! A generated test that uses a static with state needs a process of its own. A cache needs none,
//! because its value does not depend on which test filled it.

use super::token_items::{ItemKind, TokenItem, enclosed};
use std::collections::BTreeSet;

/// The functions that mention the static `name`. `None` unless it is private to them: either one
/// function mentions it, or each declares its own static of that name.
fn users<'a>(items: &'a [TokenItem], name: &str) -> Option<Vec<&'a TokenItem>> {
    let names_it = |it: &&TokenItem| it.name != name && it.tokens().any(|token| token == name);
    let users =
        Vec::from_iter(items.iter().filter(|it| it.kind != ItemKind::Macro).filter(names_it));
    let declares = |it: &&TokenItem| it.body.windows(2).any(|it| it == ["static", name]);
    let is_private = users.len() == 1 || (!users.is_empty() && users.iter().all(declares));
    (is_private && users.iter().all(|it| it.kind == ItemKind::Function)).then_some(users)
}

/// Whether the static is private to a function that takes nothing and returns a number or a `bool`.
/// Any other result could lend the static to code that changes it.
pub fn has_constant_user(items: &[TokenItem], name: &str) -> bool {
    let is_plain = |it: &String| it == "bool" || is_integer(it);
    let is_constant = |it: &&TokenItem| {
        it.parameters().is_empty()
            && matches!(&it.head[..], [.., arrow, result] if arrow == ">" && is_plain(result))
    };
    users(items, name).is_some_and(|users| users.iter().all(is_constant))
}

/// Whether the static is a cell that is only ever filled by a closure which captures nothing.
pub fn is_initialised_alone(items: &[TokenItem], name: &str) -> bool {
    let only_initialises = |function: &&TokenItem| {
        let body = &function.body;
        let mut mentions = (0..body.len()).filter(|&at| body[at] == name);
        mentions.all(|at| match &body[at + 1..] {
            _ if body[..at].last().is_some_and(|it| it == "static") => true,
            [_, method, call @ ..] if ["get_or_init", "call_once"].contains(&&**method) => {
                let closure = enclosed(call);
                let outside = &variables(function.parameters()) | &variables(&body[..at]);
                outside.is_disjoint(&variables(closure))
                    && !outside.iter().any(|it| closure.iter().any(|token| formats(token, it)))
            }
            _ => false,
        })
    };
    users(items, name).is_some_and(|users| users.iter().all(only_initialises))
}

/// The words that may name a local variable.
fn variables(tokens: &[String]) -> BTreeSet<&str> {
    let is_variable = |&at: &usize| {
        let is_path = |colons: Option<&[String]>| colons.is_some_and(|it| it == [":", ":"]);
        tokens[at].starts_with(|it: char| it.is_lowercase() || it == '_')
            && (tokens[at] == "self" || syn::parse_str::<syn::Ident>(&tokens[at]).is_ok())
            && !is_integer(&tokens[at])
            && tokens[..at]
                .last()
                .is_none_or(|it| it != "." || tokens[..at].ends_with(&[it.clone(), it.clone()]))
            && !is_path(tokens.get(at.wrapping_sub(2)..at))
            && !is_path(tokens.get(at + 1..at + 3))
    };
    (0..tokens.len()).filter(is_variable).map(|at| &*tokens[at]).collect()
}

fn is_integer(name: &str) -> bool {
    name.strip_prefix(['i', 'u'])
        .is_some_and(|it| ["8", "16", "32", "64", "128", "size"].contains(&it))
}

fn formats(literal: &str, variable: &str) -> bool {
    literal.contains(&format!("{{{variable}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_a_cache_if_no_argument_can_reach_it() {
        let items = &TokenItem::all_in(
            "fn a(text: &str) { static A: OnceLock<R> = OnceLock::new(); A.get_or_init(|| R::new(1)).on(text) }
            fn b(n: u8) { let m = n; B.get_or_init(|| 0..m); } fn c(n: u8) { C.set(n) }
            fn d() { D.get_or_init(|| 1); } fn e() { D.get_or_init(|| 2); }",
        );
        let verdicts = ["A", "B", "C", "D"].map(|name| is_initialised_alone(items, name));
        assert_eq!(verdicts, [true, false, false, false]);
    }

    #[test]
    fn a_function_without_parameters_may_keep_its_result() {
        let items = &TokenItem::all_in(
            "fn a() -> u8 { A.load() } fn b(n: u8) -> u8 { B.load() } fn c() -> &'static Flag { &C }",
        );
        let verdicts = ["A", "B", "C"].map(|name| has_constant_user(items, name));
        assert_eq!(verdicts, [true, false, false]);
    }
}
