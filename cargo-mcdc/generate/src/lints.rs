//! The lints that a generated module has to allow, since the crate would fail or warn on them.

use crate::support::Needed;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::BTreeMap;

/// For each lint that was tripped, with its home: whether the crate lets it be allowed there.
#[derive(Clone, Default)]
pub struct Allowances(BTreeMap<(usize, String), bool>);

impl Allowances {
    /// Says whether `error` may be gone from the next build. The last had the allowances `before`.
    pub fn excuse(&mut self, home: usize, error: &Diagnostic, before: &Self) -> bool {
        let (lint, is_allowed) = match error.code.as_ref().map_or("E", |it| &it.code) {
            // "allow(…) incompatible with previous forbid"
            "E0453" => (error.message.split(['(', ')']).nth(1).unwrap_or_default(), false),
            code if code.starts_with('E') => return false,
            lint => (lint, true),
        };
        let key = (home, lint.to_owned());
        let is_news = before.0.get(&key) == (!is_allowed).then_some(&true);
        self.0.extend(is_news.then_some((key, is_allowed)));
        is_news
    }

    /// Each is an inner attribute.
    pub fn of(&self, home: usize) -> impl Iterator<Item = Needed> {
        let allowed =
            self.0.iter().filter(move |((own, _), is_allowed)| *own == home && **is_allowed);
        let attributes = allowed.map(|((_, lint), _)| format!("#![allow({lint})]"));
        attributes.map(move |mark| Needed { home, code: format!("{mark}\n"), mark })
    }
}
