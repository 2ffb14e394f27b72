//! Merges the lists of unmeasured and uncompiled code. Code that another run measured leaves them.

use crate::site::{Cause, WHOLE_TARGET};
use crate::{NotCompiled, Run, Unmeasured, names};
use mcdc_source::{Extent, Position};
use std::collections::{BTreeSet, HashSet};
use std::mem;

/// Where some code starts, by file.
type StartPositions<'a> = BTreeSet<(&'a str, Position)>;

fn any_within(starts: &StartPositions, file: &str, extent: Extent) -> bool {
    starts.range((file, extent.start)..(file, extent.end)).next().is_some()
}

impl Run {
    /// Call this before the decisions are merged.
    pub(super) fn merge_unmeasured(&mut self, other: &mut Self) {
        self.forget_built_by(other);
        other.forget_built_by(self);
        let (ours, theirs) = (mem::take(&mut self.unmeasured), mem::take(&mut other.unmeasured));
        let location = |one: &Unmeasured| {
            (one.file.clone(), one.site.extent, one.site.expansion.as_ref().map(|it| it.id.clone()))
        };
        let [our_locations, their_locations] =
            [&ours, &theirs].map(|list| list.iter().map(location).collect::<HashSet<_>>());
        let (our_starts, their_starts) = (self.decision_starts(), other.decision_starts());
        // One configuration may expand a macro that another does not. The extent listed for a macro's
        // arguments is a guess, and can be wider than the decision, so only starts are compared.
        let is_measured = |one: &Unmeasured, starts: &StartPositions| {
            one.site.cause == Cause::Macro
                && one.site.expansion.is_none()
                && any_within(starts, &one.file, one.site.extent)
        };
        let stays = |one: &Unmeasured| {
            their_locations.contains(&location(one)) || !is_measured(one, &their_starts)
        };
        let is_new = |one: &Unmeasured| {
            !our_locations.contains(&location(one)) && !is_measured(one, &our_starts)
        };
        let kept = ours.into_iter().filter(stays).chain(theirs.into_iter().filter(is_new));
        self.unmeasured = Vec::from_iter(kept);
    }

    /// Stops listing the libraries and binaries that this run did not build, and `other` did.
    fn forget_built_by(&mut self, other: &Self) {
        let is_built = |root: &String| other.units.iter().any(|unit| unit.root == *root);
        self.unmeasured.retain(|one| !(one.site.extent == WHOLE_TARGET && is_built(&one.file)));
        self.unbuilt.retain(|root, _| !is_built(root));
    }

    /// Call this before the decisions and functions are merged.
    pub(super) fn merge_not_compiled(&mut self, other: &mut Self) {
        let mut listed = self.not_compiled_by(other);
        listed.extend(other.not_compiled_by(self));
        listed.sort();
        listed.dedup_by(|one, before| {
            (&one.file, one.site.extent) == (&before.file, before.site.extent)
        });
        self.not_compiled = listed;
        for (file, extents) in mem::take(&mut other.compiled) {
            self.compiled.entry(file).or_default().extend(extents);
        }
    }

    /// What this run lists, and `other` did not compile either.
    fn not_compiled_by(&self, other: &Self) -> Vec<NotCompiled> {
        if self.not_compiled.is_empty() {
            return Vec::new();
        }
        // Format 1 does not say what it compiled, so that is inferred from its decisions and functions.
        let mut starts = other.decision_starts();
        starts.extend(other.functions.iter().map(|one| (one.file.as_str(), one.site.extent.start)));
        let our_files: HashSet<_> = self.functions.iter().map(|one| &one.file).collect();
        let elsewhere = other.functions.iter().filter(|one| !our_files.contains(&one.file));
        let elsewhere = Vec::from_iter(elsewhere.filter(|_| other.is_format_1));
        let is_compiled = |NotCompiled { file, site }: &NotCompiled| {
            other.compiled.get(file).is_some_and(|extents| extents.contains(&site.extent))
                || any_within(&starts, file, site.extent)
                || (site.extent == WHOLE_TARGET
                    && other.units.iter().any(|unit| unit.root == *file))
                || elsewhere
                    .iter()
                    .any(|one| one.file != *file && names::is_within(&one.site.name, &site.item))
        };
        self.not_compiled.iter().filter(|one| !is_compiled(one)).cloned().collect()
    }

    fn decision_starts(&self) -> StartPositions<'_> {
        self.decisions.iter().map(|one| (one.file.as_str(), one.site.extent.start)).collect()
    }
}
