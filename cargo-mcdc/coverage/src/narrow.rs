//! Narrows a coverage to some of its files, for gating or showing them alone.

use crate::{Changes, Coverage, Location, Mutant, MutantStatus};
use std::collections::BTreeSet;

impl Coverage {
    /// `paths` are what the user named. An expansion stays with its macro's file, and with its call's.
    /// The tests and the requirements stay whole. The solver must have the whole coverage, since the
    /// meaning of one file depends on the others.
    pub fn narrow(&mut self, files: &BTreeSet<String>, paths: Vec<String>) {
        self.decisions.retain(|one| one.location().is_in(files));
        self.points.retain(|one| one.location().is_in(files));
        self.unmeasured.retain(|one| one.location().is_in(files));
        self.functions.retain(|one| one.location().is_in(files));
        self.statements.iter_mut().for_each(|all| all.retain(|one| one.location().is_in(files)));
        let needed =
            BTreeSet::from_iter(self.locations().flat_map(Location::files).map(String::from));
        self.sources.retain(|file, _| files.contains(file) || needed.contains(file));
        self.not_compiled.retain(|one| files.contains(&one.file));
        self.justifications.retain(|one| files.contains(&one.file));
        self.dormant_justifications.retain(|(file, _)| files.contains(file));
        self.exclusions.retain(|one| files.contains(&one.file));
        (self.without_generated_tests, self.paths) = (None, paths);
    }

    /// Takes out of the count each mutant that the run left out, unless it is in `scope`. So a
    /// report that judges more than the run tried has the rest as missed.
    pub fn skip_mutants_outside(&mut self, scope: MutantScope) {
        let skip = |mutants: &mut [Mutant]| {
            let untried = mutants.iter_mut().filter(|it| it.outcome.is_left_out());
            untried.for_each(|it| it.status = MutantStatus::Skipped);
        };
        let decisions = self.decisions.iter_mut().filter(|it| !scope.holds(it.location(), &it.id));
        decisions.for_each(|it| skip(&mut it.mutants));
        let points = self.points.iter_mut().filter(|it| !scope.holds(it.location(), &it.id));
        points.for_each(|it| skip(&mut it.mutants));
    }
}

/// The mutants that `--only` and `--since` choose.
#[derive(Clone, Copy)]
pub struct MutantScope<'a> {
    pub files: &'a BTreeSet<String>,
    pub changes: Option<&'a Changes>,
}

impl MutantScope<'_> {
    /// Whether it holds the mutants of the code with this id.
    pub fn holds(self, code: Location, id: &str) -> bool {
        code.is_in(self.files) && self.changes.is_none_or(|it| it.affect_mutants(code, id))
    }
}
