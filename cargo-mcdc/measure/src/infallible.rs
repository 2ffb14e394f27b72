//! Asks rustc which `?`s cannot fail in the product, that is, in the code without its tests.
//!
//! A probe can see that an error type is uninhabited, but only in the test build, which may have a
//! mock or other features. So `cargo check` compiles the product, with code added at each such `?`
//! that compiles only if it cannot fail.

use super::artifacts::{Artifacts, CompiledCrate};
use super::attribution::Hits;
use super::build::{Build, FinishedBuild};
use super::invoke::{CargoInvocation, Purpose, Runner, TestOutput};
use crate::cargo::MessageFormat;
use crate::instrument::{Session, WrapperOptions};
use anyhow::Result;
use mcdc_decisions::{Content, Entry, Infallible, Presence};
use mcdc_run::site::{Decision, Kind, Role};
use std::collections::{BTreeMap, BTreeSet};

/// The bit of a mask by which a probe says that the error type has no values.
const HAS_NO_VALUES: u64 = 2;
const CANNOT_FAIL: Role = Role::Constant(Some(true));

impl Build<'_> {
    /// Marks as constant each `?` that cannot fail. With `hits`, rustc is asked only about those
    /// that ran and always had an uninhabited error type, so most runs skip the check.
    pub(super) fn mark_infallible(
        &self,
        ended: &FinishedBuild,
        crates: &mut [CompiledCrate],
        hits: Option<&Hits>,
    ) -> Result<()> {
        let candidates = match hits {
            Some(hits) => seen_infallible(crates, hits),
            None => tries(crates).map(|(entry, _)| entry.id).collect(),
        };
        if candidates.is_empty() {
            return Ok(());
        }
        let mut verdicts = BTreeMap::new();
        for one in self.check_product(ended, candidates)? {
            // rustc confirms nothing of code that a macro has discarded, or never expanded.
            let expanded = one.record.expansions.iter().map(|it| it.probe);
            let compiled =
                BTreeSet::from_iter(expanded.chain(one.record.compiled_probes.iter().copied()));
            for (entry, site) in tries(std::slice::from_ref(&one)) {
                *verdicts.entry(entry.id).or_insert(true) &= site.conditions[0].role == CANNOT_FAIL
                    && (entry.presence == Presence::Certain || compiled.contains(&entry.probe));
            }
        }
        // The check says nothing of other features, which a nested build may have chosen.
        let is_alike = |one: &CompiledCrate| {
            !one.is_nested || ended.artifacts.has_one_feature_set(&one.package)
        };
        let entries =
            crates.iter_mut().filter(|it| is_alike(it)).flat_map(|it| &mut it.record.entries);
        for entry in entries.filter(|entry| verdicts.get(&entry.id) == Some(&true)) {
            if let Content::Decision(site, _) = &mut entry.content {
                site.conditions[0].role = CANNOT_FAIL;
            }
        }
        Ok(())
    }

    /// A crate that fails this check is left out, so its `?`s still need both outcomes.
    fn check_product(
        &self,
        ended: &FinishedBuild,
        candidates: BTreeSet<u64>,
    ) -> Result<Vec<CompiledCrate>> {
        let options =
            WrapperOptions { infallible: Infallible::These(candidates), ..self.options.clone() };
        let cargo = CargoInvocation {
            purpose: Purpose::Checking,
            workspace: self.workspace,
            session: &Session { options, enforces_lints: false, ..ended.session.clone() },
            config: &self.arguments.config(),
            arguments: &ended.arguments.for_cargo_check(self.runner == Runner::Nextest),
            runner: Runner::Check,
            per_test: false,
            format: &MessageFormat::default(),
            inbox: None,
            starts: None,
            nested: None,
        };
        let mut artifacts = Artifacts::new(self.workspace);
        cargo.run(TestOutput::Captured, &mut artifacts, &mut |_| {})?;
        artifacts.load_crates(&ended.packages)
    }
}

fn tries(crates: &[CompiledCrate]) -> impl Iterator<Item = (&Entry, &Decision)> {
    let entries = crates.iter().filter(|one| one.is_measured).flat_map(|one| &one.record.entries);
    entries.filter_map(|entry| match &entry.content {
        Content::Decision(site, _) if site.kind == Kind::Try => Some((entry, site)),
        _ => None,
    })
}

fn seen_infallible(crates: &[CompiledCrate], hits: &Hits) -> BTreeSet<u64> {
    let mut ids = BTreeMap::from_iter(tries(crates).map(|(entry, _)| (entry.probe, entry.id)));
    for expansion in crates.iter().flat_map(|one| &one.record.expansions) {
        ids.extend(ids.get(&expansion.probe).map(|&id| (expansion.own_probe(), id)));
    }
    let mut seen = BTreeMap::new();
    for (probe, mask) in hits.tests_by_hit.keys() {
        if let Some(&id) = ids.get(probe) {
            *seen.entry(id).or_insert(true) &=
                mask.first().is_some_and(|it| it & HAS_NO_VALUES != 0);
        }
    }
    seen.into_iter().filter_map(|(id, is_infallible)| is_infallible.then_some(id)).collect()
}
