//! Narrows a coverage to some of its files, for gating or showing them alone.

use crate::{Coverage, Location};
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

    /// This spares the solver the mutants that `--only` has left untried.
    pub fn drop_mutants_outside(&mut self, files: &BTreeSet<String>) {
        for decision in self.decisions.iter_mut().filter(|it| !it.location().is_in(files)) {
            decision.mutants.clear();
        }
    }
}
