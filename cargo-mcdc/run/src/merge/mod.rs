//! Joins runs of the same sources: shards, feature sets and platforms.

mod roles;
#[cfg(test)]
mod tests;
mod unmeasured;

use super::names;
use crate::site::Expansion;
use crate::{
    Decision, Function, MutationPoint, Run, Statement, Test, Witnesses, dedup_results,
    merge_mutants,
};
use mcdc_source::{Extent, Position};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

impl Run {
    /// Merges runs of the same sources. Either all of them had `--strict`, or none.
    pub fn merged(mut runs: Vec<Self>) -> Self {
        let mut provenance = Vec::new();
        for one in runs.iter().flat_map(|run| &run.provenance) {
            if !provenance.contains(one) {
                provenance.push(one.clone());
            }
        }
        // Names come from the first run that has the code, so format 1, with its shorter names,
        // goes last.
        runs.sort_by_key(|run| run.is_format_1);
        let mut builds = Vec::<Self>::new();
        for run in runs {
            match builds.iter_mut().find(|build| build.configurations() == run.configurations()) {
                Some(build) => build.merge(run, true),
                None => builds.push(run),
            }
        }
        let mut builds = builds.into_iter();
        let mut all = builds.next().unwrap_or_default();
        builds.for_each(|build| all.merge(build, false));
        Self { provenance, ..all }
    }

    /// Runs that agree in these have compiled the same code with the same types.
    fn configurations(&self) -> BTreeSet<(&String, &[String], &String)> {
        self.provenance.iter().map(|it| (&it.target, &it.features[..], &it.configuration)).collect()
    }

    fn merge(&mut self, mut other: Self, same_configuration: bool) {
        let tests: BTreeSet<Test> = self.tests.iter().chain(&other.tests).cloned().collect();
        let indexes: BTreeMap<&Test, usize> = tests.iter().zip(0..).collect();
        self.renumber_tests(&indexes);
        other.renumber_tests(&indexes);
        self.tests = tests.into_iter().collect();

        self.merge_unmeasured(&mut other);
        self.merge_not_compiled(&mut other);
        self.sources.extend(other.sources);
        self.units.extend(other.units);
        self.unbuilt.extend(other.unbuilt);
        self.results.extend(other.results);
        dedup_results(&mut self.results);
        self.test_crates.extend(other.test_crates);
        self.tests_run = self.tests_run.saturating_add(other.tests_run);
        self.tests_failed |= other.tests_failed;
        self.per_test &= other.per_test;
        self.is_format_1 &= other.is_format_1;

        for (here, there) in unite(&mut self.decisions, other.decisions) {
            let ours = &mut self.decisions[here];
            roles::merge(ours, &there, same_configuration);
            for (vector, witnesses) in there.vectors {
                ours.vectors.entry(vector).or_default().extend(witnesses);
            }
            merge_mutants(&mut ours.mutants, there.mutants);
        }
        self.points = self.points.take().zip(other.points).map(|(mut ours, theirs)| {
            for (here, there) in unite(&mut ours, theirs) {
                ours[here].is_reached |= there.is_reached;
                ours[here].ruled_out |= there.ruled_out;
                merge_mutants(&mut ours[here].mutants, there.mutants);
            }
            ours
        });
        // A run without mutants may have decisions that the other has never seen.
        self.has_mutants &= other.has_mutants;
        if !self.has_mutants {
            self.decisions.iter_mut().for_each(|one| one.mutants.clear());
            self.points = None;
        }
        for (here, there) in unite(&mut self.functions, other.functions) {
            self.functions[here].entered_by.extend(there.entered_by);
        }
        // A run without statements may have compiled some that the other has never seen.
        self.statements = self.statements.take().zip(other.statements).map(|(mut ours, theirs)| {
            for (here, there) in unite(&mut ours, theirs) {
                ours[here].reached_by.extend(there.reached_by);
            }
            ours
        });
        self.sort();
    }

    /// Sorts by file and position. The expansions of one piece of code are in the order of their calls.
    pub fn sort(&mut self) {
        let order = |file: &String, extent, expansion: &Option<crate::site::Expansion>| {
            let call = expansion.clone().map(|it| (it.file, it.extent, it.arguments, it.id));
            (file.clone(), outer_first(extent), call)
        };
        self.decisions.sort_by_cached_key(|it| order(&it.file, it.site.extent, &it.site.expansion));
        self.unmeasured
            .sort_by_cached_key(|it| order(&it.file, it.site.extent, &it.site.expansion));
        self.functions.sort_by_cached_key(|it| order(&it.file, it.site.extent, &it.site.expansion));
        if let Some(statements) = &mut self.statements {
            statements.sort_by_cached_key(|it| order(&it.file, it.extent, &it.expansion));
        }
        if let Some(points) = &mut self.points {
            points.sort_by_cached_key(|it| order(&it.file, it.site.extent, &it.site.expansion));
        }
        self.not_compiled.sort();
    }

    fn renumber_tests(&mut self, indexes: &BTreeMap<&Test, usize>) {
        let new: Vec<usize> = self.tests.iter().map(|test| indexes[test]).collect();
        for witnesses in self.witnesses_mut() {
            *witnesses = witnesses.iter().map(|&old| new[old]).collect();
        }
    }

    pub fn witnesses_mut(&mut self) -> impl Iterator<Item = &mut Witnesses> {
        let vectors = self.decisions.iter_mut().flat_map(|one| {
            let of_mutants = one.mutants.iter_mut().filter_map(|it| it.outcome.tests_mut());
            one.vectors.values_mut().chain(of_mutants)
        });
        let entries = self.functions.iter_mut().map(|one| &mut one.entered_by);
        let statements = self.statements.iter_mut().flatten().map(|one| &mut one.reached_by);
        let of_points = self.points.iter_mut().flatten().flat_map(|one| &mut one.mutants);
        let of_points = of_points.filter_map(|it| it.outcome.tests_mut());
        vectors.chain(entries).chain(statements).chain(of_points)
    }
}

pub fn outer_first(extent: Extent) -> (Position, Reverse<Position>) {
    (extent.start, Reverse(extent.end))
}

/// A decision, function or statement, which two runs can both have observed.
trait Observed {
    fn location(&self) -> (&str, Extent);

    /// Whether two items at one position are the same. They need not be if `#[mcdc]` sees each
    /// expansion of a macro, or if one file is several modules.
    fn is(&self, other: &Self) -> bool;
}

impl Observed for Decision {
    fn location(&self) -> (&str, Extent) {
        (&self.file, self.site.extent)
    }

    /// An id includes a rank among similar decisions, which can differ between releases.
    fn is(&self, other: &Self) -> bool {
        let (here, there) = (&self.site, &other.site);
        let has_same_name = || names::plain(&here.function) == names::plain(&there.function);
        (here.kind, &here.formula) == (there.kind, &there.formula)
            && is_same_expansion(&here.expansion, &there.expansion)
            && (self.id == other.id || (here.text == there.text && has_same_name()))
    }
}

impl Observed for Function {
    fn location(&self) -> (&str, Extent) {
        (&self.file, self.site.extent)
    }

    fn is(&self, other: &Self) -> bool {
        let has_same_name = || names::plain(&self.site.name) == names::plain(&other.site.name);
        is_same_expansion(&self.site.expansion, &other.site.expansion)
            && (self.id == other.id || has_same_name())
    }
}

impl Observed for Statement {
    fn location(&self) -> (&str, Extent) {
        (&self.file, self.extent)
    }

    fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Observed for MutationPoint {
    fn location(&self) -> (&str, Extent) {
        (&self.file, self.site.extent)
    }

    fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

fn is_same_expansion(one: &Option<Expansion>, other: &Option<Expansion>) -> bool {
    one.as_ref().map(|it| &it.id) == other.as_ref().map(|it| &it.id)
}

/// Appends what only `theirs` has. Returns the rest, each with its index in `ours`.
fn unite<T: Observed>(ours: &mut Vec<T>, theirs: Vec<T>) -> Vec<(usize, T)> {
    let mut indexes = HashMap::<_, Vec<usize>>::new();
    for (index, item) in ours.iter().enumerate() {
        indexes.entry(item.location()).or_default().push(index);
    }
    let find =
        |item: &T| indexes.get(&item.location())?.iter().copied().find(|&k| ours[k].is(item));
    let found = Vec::from_iter(theirs.iter().map(find));
    let mut shared = Vec::new();
    for (index, item) in found.into_iter().zip(theirs) {
        match index {
            Some(index) => shared.push((index, item)),
            None => ours.push(item),
        }
    }
    shared
}
