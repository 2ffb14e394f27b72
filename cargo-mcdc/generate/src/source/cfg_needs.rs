//! Works out the `#[cfg]` that a test needs, from the items that it names and the code that it
//! runs.
//!
//! In doubt it demands too much, so a test may be compiled in fewer builds than it could be.

use super::cfg_simplify::demands;
use super::declaration::{Declaration, SourceLines};
use super::krate::CrateLayout;
use super::program::Program;
use crate::goals::source_of;
use crate::types::{Ty, words};
use mcdc_coverage::Coverage;
use mcdc_source::cfg::Predicate;
use mcdc_source::tokens::{identifiers, is_capitalised};
use mcdc_source::{Extent, usage::Conditional};
use proc_macro2::TokenStream;
use std::collections::BTreeSet;

pub struct Conditionals<'a> {
    krate: &'a CrateLayout,
    declarations: &'a [Declaration],
    all: Vec<Conditional>,
}

impl<'a> Conditionals<'a> {
    pub fn of(Program { krate, declarations, .. }: &'a Program) -> Self {
        let texts = krate.texts.iter().filter(|(_, text)| text.contains("cfg"));
        let all = texts.flat_map(|(file, text)| Conditional::all_in(file, text, &krate.cfg));
        Self { krate, declarations, all: all.collect() }
    }

    /// The predicates for a test in `home` whose body is `code`, and that enters `functions`.
    pub fn needed(
        &self,
        coverage: &Coverage,
        home: usize,
        code: &TokenStream,
        functions: &[usize],
    ) -> BTreeSet<String> {
        let functions: Vec<_> = functions.iter().map(|&index| &coverage.functions[index]).collect();
        let ran: String = functions.iter().filter_map(|it| source_of(coverage, it)).collect();
        let mut mentioned = BTreeSet::from_iter(identifiers(code.clone()));
        let entered = functions.iter().flat_map(|it| it.location().places());
        let lines = |(file, Extent { start, end }): (&str, _)| (file.into(), start.line..=end.line);
        let used = Vec::from_iter(entered.map(lines).chain(self.used_unseen(&mentioned)));
        mentioned.extend(words(&ran).filter(|word| is_capitalised(word)).map(String::from));
        let text = format!(" {code}").replace(['(', '[', '{'], " ");
        let bears = |one: &&Conditional| {
            !one.names.is_disjoint(&mentioned)
                || one.modules.iter().any(|name| text.contains(&format!(" {name} ::")))
                || used.iter().any(|(file, lines)| {
                    let overlaps =
                        one.lines.start() <= lines.end() && lines.start() <= one.lines.end();
                    (one.file == *file && overlaps) || self.declares(one, file)
                })
        };
        let file = &self.krate.homes[home].file;
        let encloses_home = |one: &&Conditional| {
            self.declares(one, file) || (one.file == *file && *one.lines.end() == usize::MAX)
        };
        let given = self.all.iter().filter(encloses_home).map(|one| &one.pinned);
        let test = Predicate::Set("test".into(), None);
        demands(self.all.iter().filter(bears).map(|one| &one.pinned), given.chain([&test]))
    }

    /// The functions that a test with these words may need, though no probe shows it: the tests'
    /// helpers that it calls, and those of each `impl` that meets a bound of what it calls.
    fn used_unseen(&self, mentioned: &BTreeSet<String>) -> Vec<SourceLines> {
        let is_named = |ty: &Ty| match ty.referent() {
            Ty::Parameter(_) => mentioned.contains(Ty::stand_in().short_name()),
            ty => mentioned.contains(ty.short_name()),
        };
        let is_called = |it: &&Declaration| {
            mentioned.contains(&it.name) && (it.has_receiver || it.owner.iter().all(is_named))
        };
        let called = Vec::from_iter(self.declarations.iter().filter(is_called));
        let types = called.iter().flat_map(|it| {
            it.generics.bounds.iter().map(|it| &it.by).chain(it.inputs.iter().map(|(_, ty)| ty))
        });
        let traits = BTreeSet::from_iter(types.flat_map(Ty::walk).map(Ty::path));
        let meets_bound = |it: &&Declaration| {
            it.implements.iter().any(|it| traits.contains(it.path()))
                && it.owner.iter().any(is_named)
        };
        let helpers = called.iter().copied().filter(|it| it.is_test_code);
        let all = helpers.chain(self.declarations.iter().filter(meets_bound));
        all.filter_map(|it| it.place.clone()).collect()
    }

    fn declares(&self, one: &Conditional, file: &str) -> bool {
        let module_of =
            |file: &str| self.krate.homes.iter().find(|it| it.file == file).map(|it| &it.module);
        let (Some(outer), Some(inner)) = (module_of(&one.file), module_of(file)) else {
            return false;
        };
        let below = inner.strip_prefix(outer).unwrap_or_default();
        one.modules.iter().any(|name| below.split("::").any(|it| it == name))
    }
}
