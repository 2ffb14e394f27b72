//! The lints that a generated module has to allow, since the crate would fail or warn on them.

use crate::support::Needed;
use cargo_metadata::diagnostic::Diagnostic;
use std::collections::{BTreeMap, BTreeSet};

/// By home.
#[derive(Clone, Default)]
pub struct Allowances(BTreeMap<usize, BTreeSet<String>>);

impl Allowances {
    /// Says whether an `allow` in `home` does away with `error`, as it had not `before`.
    pub fn excuse(&mut self, home: usize, error: &Diagnostic, before: &Self) -> bool {
        let code = error.code.as_ref().map(|it| &it.code);
        let lint = code.filter(|code| !code.starts_with('E') && !is_forbidden(error));
        let new = lint.filter(|lint| before.0.get(&home).is_none_or(|all| !all.contains(*lint)));
        self.0.entry(home).or_default().extend(new.cloned());
        new.is_some()
    }

    /// Each is an inner attribute.
    pub fn of(&self, home: usize) -> impl Iterator<Item = Needed> {
        let attributes =
            self.0.get(&home).into_iter().flatten().map(|it| format!("#![allow({it})]"));
        attributes.map(move |mark| Needed { home, code: format!("{mark}\n"), mark })
    }
}

/// rustc's notes quote the attribute or the flag that sets a lint's level.
fn is_forbidden(error: &Diagnostic) -> bool {
    let quoted = error.children.iter().flat_map(|note| &note.spans).flat_map(|it| &it.text);
    let mut texts = error.children.iter().map(|it| &it.message).chain(quoted.map(|it| &it.text));
    texts.any(|text| text.contains("forbid(") || text.contains("`-F "))
}
