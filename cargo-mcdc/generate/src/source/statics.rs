//! The statics through which one test could change what another sees.

use super::krate::Crate;
use mcdc_coverage::Coverage;
use mcdc_source::lex;
use mcdc_source::tokens::{identifiers, is_punct, is_word};
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// For each of a coverage's functions that uses such a static, its name.
pub struct SharedStatics(BTreeMap<usize, String>);

impl SharedStatics {
    pub fn of(krate: &Crate, coverage: &Coverage) -> Self {
        let mut names = BTreeSet::new();
        let texts =
            coverage.sources.values().map(|source| &source.text).chain(krate.texts.values());
        texts
            .filter(|text| text.contains("static "))
            .for_each(|text| changing(lex(text).unwrap_or_default(), &mut names));
        let mut users = BTreeMap::new();
        for name in names {
            let text_of = |(index, it): (usize, &mcdc_coverage::Function)| {
                let text = super::configuration::lines(
                    &coverage.sources.get(&it.file)?.text,
                    it.site.extent,
                );
                mcdc_source::has_word(&text, &name).then_some((index, text))
            };
            let all: Vec<_> = coverage.functions.iter().enumerate().filter_map(text_of).collect();
            if !matches!(&all[..], [(_, only)] if is_cache(only)) {
                users.extend(all.into_iter().map(|(index, _)| (index, name.clone())));
            }
        }
        Self(users)
    }

    pub fn used_by(&self, function: usize) -> Option<&String> {
        self.0.get(&function)
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// A function that is given nothing, and counts nothing, can only keep what it has worked out.
fn is_cache(function: &str) -> bool {
    let takes_nothing = function.split_once('(').is_some_and(|(_, rest)| rest.starts_with(") ->"));
    takes_nothing
        && !["fetch_", "swap", "+=", "-=", "lock", "write"].iter().any(|it| function.contains(it))
}

/// Adds the names of the statics that are `mut`, or whose type can change.
fn changing(tokens: TokenStream, names: &mut BTreeSet<String>) {
    let trees = Vec::from_iter(tokens);
    for (at, tree) in trees.iter().enumerate() {
        if let TokenTree::Group(group) = tree {
            changing(group.stream(), names);
        } else if is_word(tree, "static") && (at == 0 || !is_punct(&trees[at - 1], '\'')) {
            let head =
                trees[at + 1..].iter().take_while(|it| !is_punct(it, '=') && !is_punct(it, ';'));
            let words = identifiers(head.cloned().collect());
            let can_change = |word: &String| {
                word.starts_with("Atomic")
                    || ["mut", "Mutex", "RwLock", "Cell", "RefCell", "UnsafeCell"]
                        .contains(&&**word)
            };
            let name = words.iter().find(|word| *word != "mut" && *word != "ref");
            names.extend(name.filter(|_| words.iter().any(can_change)).cloned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_no_state() {
        let text = "static A: [&'static str; 1] = [\"\"]; static mut B: u8 = 0;
            lazy_static! { static ref C: Mutex<u8> = f(); } fn f() { static D: AtomicU8 = g(); }";
        let mut names = BTreeSet::new();
        changing(text.parse().unwrap(), &mut names);
        assert!(names.iter().eq(["B", "C", "D"]));
        assert!(
            is_cache("fn level() -> u8 { D.load() }")
                && !is_cache("fn id() -> u8 { D.fetch_add(1) }")
        );
    }
}
