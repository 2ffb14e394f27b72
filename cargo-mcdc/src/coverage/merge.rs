//! Joins runs of the same sources: shards, feature sets and platforms.

use super::run::{Decision, Run, Test, Witnesses};
use mcdc_syntax::site::{Cause, Extent, Position, Role};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

impl Run {
    /// Adds what `other` observed. Both must have been checked against the same sources. The
    /// error says what is wrong with `other`, in words that follow its name.
    pub(super) fn merge(&mut self, mut other: Self) -> Result<(), String> {
        let tests: BTreeSet<Test> = self.tests.iter().chain(&other.tests).cloned().collect();
        let places: BTreeMap<&Test, usize> = tests.iter().zip(0..).collect();
        self.renumber_tests(&places);
        other.renumber_tests(&places);
        self.tests = tests.into_iter().collect();

        other.provenance.retain(|provenance| !self.provenance.contains(provenance));
        self.provenance.extend(other.provenance);
        self.sources.extend(other.sources);
        self.tests_run = self.tests_run.saturating_add(other.tests_run);
        self.tests_failed |= other.tests_failed;
        self.per_test &= other.per_test;

        for (here, there) in unite(&mut self.decisions, other.decisions, |one| &one.id) {
            merge_decision(&mut self.decisions[here], there)?;
        }
        for (here, there) in unite(&mut self.functions, other.functions, |one| &one.id) {
            self.functions[here].entered_by.extend(there.entered_by);
        }
        // A run without statements may have compiled some that the other has never seen.
        self.statements = self.statements.take().zip(other.statements).map(|(mut ours, theirs)| {
            for (here, there) in unite(&mut ours, theirs, |one| &one.id) {
                ours[here].reached_by.extend(there.reached_by);
            }
            ours
        });
        let measured: HashSet<_> =
            self.decisions.iter().map(|one| (&one.file, one.site.extent)).collect();
        unite(&mut self.unmeasured, other.unmeasured, |one| &one.id);
        // One configuration may expand a macro that another leaves alone.
        self.unmeasured.retain(|one| {
            one.site.cause != Cause::Macro || !measured.contains(&(&one.file, one.site.extent))
        });
        self.sort();
        Ok(())
    }

    pub(super) fn sort(&mut self) {
        self.decisions.sort_by_cached_key(|one| (one.file.clone(), outer_first(one.site.extent)));
        self.unmeasured.sort_by_cached_key(|one| (one.file.clone(), outer_first(one.site.extent)));
        self.functions.sort_by_cached_key(|one| (one.file.clone(), outer_first(one.site.extent)));
        if let Some(statements) = &mut self.statements {
            statements.sort_by_cached_key(|one| (one.file.clone(), outer_first(one.extent)));
        }
    }

    fn renumber_tests(&mut self, places: &BTreeMap<&Test, usize>) {
        let new: Vec<usize> = self.tests.iter().map(|test| places[test]).collect();
        for witnesses in self.witnesses_mut() {
            *witnesses = witnesses.iter().map(|&old| new[old]).collect();
        }
    }

    pub(super) fn witnesses_mut(&mut self) -> impl Iterator<Item = &mut Witnesses> {
        let vectors = self.decisions.iter_mut().flat_map(|one| one.vectors.values_mut());
        let entries = self.functions.iter_mut().map(|one| &mut one.entered_by);
        let statements = self.statements.iter_mut().flatten().map(|one| &mut one.reached_by);
        vectors.chain(entries).chain(statements)
    }
}

pub(super) fn outer_first(extent: Extent) -> (Position, Reverse<Position>) {
    (extent.start, Reverse(extent.end))
}

/// Appends what only `theirs` has. Returns the rest, each with the place of its twin in `ours`.
fn unite<T>(ours: &mut Vec<T>, theirs: Vec<T>, id: fn(&T) -> &String) -> Vec<(usize, T)> {
    let places: HashMap<String, usize> = ours.iter().map(id).cloned().zip(0..).collect();
    let mut shared = Vec::new();
    for item in theirs {
        match places.get(id(&item)) {
            Some(&place) => shared.push((place, item)),
            None => ours.push(item),
        }
    }
    shared
}

fn merge_decision(ours: &mut Decision, theirs: Decision) -> Result<(), String> {
    let (here, there) = (&mut ours.site, &theirs.site);
    if (&ours.file, here.extent, &here.formula) != (&theirs.file, there.extent, &there.formula) {
        let place = format!("{}:{}", theirs.file, there.extent.start.line);
        return Err(format!("and the runs before it disagree on the decision at {place}"));
    }
    for (condition, other) in here.conditions.iter_mut().zip(&there.conditions) {
        condition.role = stricter(condition.role, other.role);
    }
    for (vector, witnesses) in theirs.vectors {
        ours.vectors.entry(vector).or_default().extend(witnesses);
    }
    Ok(())
}

/// A condition must be covered if any one configuration lets it go both ways.
fn stricter(one: Role, other: Role) -> Role {
    match (one, other) {
        _ if one == other => one,
        (Role::Constant(_), Role::Constant(_)) => Role::Constant(None),
        (Role::Ordinary, _) | (_, Role::Ordinary) => Role::Ordinary,
        _ => Role::Alternative { forced: false },
    }
}
