//! `--since`: finds the code that the edits since a git revision affect.
//!
//! Code is old only if it is shown to have been measured then as it is now. `history` reads the
//! earlier files, `earlier` says which of them were measured, and `edits` compares each with its
//! present version.

mod alignment;
mod earlier;
mod edits;
mod history;
mod options;
mod routes;
mod settings;
#[cfg(test)]
mod tests;

pub use history::History;

use crate::goal::{CoverageGoal, GatedItem};
use crate::macros::{self, MacroIndex};
use crate::{Baseline, Coverage, Level, Location, unbuilt};
use anyhow::Result;
use earlier::{EarlierWorkspace, Roots};
use edits::FileEdits;
use history::FileVersions;
use settings::SETTINGS_FILE;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

#[derive(Debug)]
pub struct Changes {
    pub revision: String,
    /// The ids of the affected decisions, functions and statements.
    ids: HashSet<String>,
    /// By file, the levels of which the settings now ask more.
    raised: BTreeMap<String, Vec<Level>>,
}

impl Changes {
    /// The changes up to the files as they were measured. If a manifest has changed, `ask_cargo`
    /// gets a copy of the earlier workspace, and says what the run would have built there.
    pub fn new(
        history: &History,
        coverage: &Coverage,
        baseline: Option<&Baseline>,
        ask_cargo: impl FnOnce(&Path) -> Roots,
    ) -> Result<Self> {
        // A baseline knows exactly which gaps another build or stricter settings have brought.
        let has_no_baseline = baseline.is_none();
        let mut others = vec![SETTINGS_FILE.to_owned()];
        others.extend(options::inputs(coverage).into_iter().filter(|_| has_no_baseline));
        let versions = history.versions(coverage, &others)?;
        let skeleton =
            if has_no_baseline { history.skeleton_if_manifests_differ(coverage)? } else { None };
        let roots = skeleton.map(|skeleton| ask_cargo(&skeleton.root));
        let mut changes = Self::between(&history.revision, versions, roots, coverage);
        changes.raised.retain(|_, _| has_no_baseline);
        Ok(changes)
    }

    /// Without `roots`, cargo built the same crates then, with the same features.
    fn between(
        revision: &str,
        versions: FileVersions,
        roots: Option<Roots>,
        coverage: &Coverage,
    ) -> Self {
        let earlier = EarlierWorkspace::new(versions, roots, coverage);
        let (mut ids, mut raised) = (HashSet::new(), BTreeMap::new());
        let (mut called, mut changed_macros) = (HashSet::new(), HashSet::new());
        let (macros, mut unchanged_calls) = (MacroIndex::new(&coverage.sources), BTreeSet::new());
        let calls = BTreeSet::from_iter(coverage.locations().filter_map(Location::call));
        for file in coverage.sources.keys().map(|name| coverage.file(name)) {
            raised.insert(file.name.into(), earlier.settings.raised_for(file));
            let own_calls = calls.iter().copied().filter(|call| call.0 == file.name);
            let own_macros = macros.all().filter(|it| it.1 == file.name);
            match earlier.version_of(file.name) {
                None => {
                    ids.extend(file.gated().map(|item| item.id));
                    called.extend(macros::calls(file).map(|(_, name)| name));
                    changed_macros.extend(own_macros.map(|it| it.0));
                }
                Some(old) if old.is_the_same_as(file.source) => unchanged_calls.extend(own_calls),
                Some(old) => {
                    let edits =
                        FileEdits::new(file, &old, &coverage.calls_with_decisions(file.name));
                    ids.extend(edits.affected());
                    called.extend(edits.called());
                    changed_macros
                        .extend(own_macros.filter(|it| edits.has_changed(it.2)).map(|it| it.0));
                    unchanged_calls
                        .extend(own_calls.filter(|call| edits.is_call_unchanged(call.1)));
                }
            }
        }
        let leads_to_change = macros.leads_to(changed_macros);
        unchanged_calls.retain(|&(file, extent)| {
            let tokens = &coverage.sources[file].outline().tokens;
            !leads_to_change(tokens.written(tokens.in_extent(extent)))
        });
        let is_old = |call| unchanged_calls.contains(&call);
        let all = coverage.files().flat_map(|file| file.gated());
        ids.extend(all.filter(|it| !it.location.call().is_none_or(is_old)).map(|it| it.id));
        // Where expansions are not told apart, as in a run of format 2, a new call may be any of them.
        for (file, extent) in macros.reached_from(called) {
            let shared = coverage.file(file).gated().filter(|it| it.location.expansion.is_none());
            ids.extend(shared.filter(|it| extent.contains(it.location.extent)).map(|it| it.id));
        }
        let has_new_items = |file: &String| {
            let old = earlier.version_of(file).map(|old| unbuilt::items(old.source));
            let new = unbuilt::items(&coverage.sources[file]);
            new.iter().any(|item| old.as_ref().is_none_or(|old| !old.contains(item)))
        };
        for one in coverage.unmeasured.iter().filter(|one| !one.unbuilt_items.is_empty()) {
            let is_new = earlier.version_of(&one.file).is_none()
                || coverage.unbuilt[&one.file].iter().any(has_new_items);
            _ = if is_new { ids.insert(&one.id) } else { ids.remove(one.id.as_str()) };
        }
        Self { revision: revision.into(), ids: ids.into_iter().map(String::from).collect(), raised }
    }

    /// Whether some gap of the code with this id may be gated.
    pub fn affect(&self, code: Location, id: &str) -> bool {
        self.ids.contains(id) || self.raised_for(code).next().is_some()
    }

    pub(crate) fn affect_mutants(&self, code: Location, id: &str) -> bool {
        self.ids.contains(id) || self.raised_for(code).any(|it| it == Level::Mutants)
    }

    fn raised_for(&self, code: Location) -> impl Iterator<Item = Level> {
        code.files().filter_map(|file| self.raised.get(file)).flatten().copied()
    }

    pub(crate) fn affect_goal(&self, item: &GatedItem, goal: CoverageGoal) -> bool {
        let is_raised = |level| self.raised_for(item.location).any(|it| it == level);
        // A threshold of 100 on MC/DC also asks that all code be entered and measured.
        let follows_mcdc = matches!(goal.level(), None | Some(Level::Function));
        self.ids.contains(item.owner)
            || goal.level().is_some_and(is_raised)
            || (follows_mcdc && is_raised(Level::Mcdc))
    }
}
