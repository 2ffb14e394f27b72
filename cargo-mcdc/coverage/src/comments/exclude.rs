//! Removes excluded code from the coverage, and keeps a record of it for the reports.

use super::ByFile;
use crate::{Coverage, ExcludedFiles, Exclusion, Location, NotCompiled, modules};
use mcdc_source::outline::ModuleFiles;
use mcdc_source::{Extent, without_comments};
use mcdc_system::wording::one_line;
use std::collections::BTreeMap;

impl Coverage {
    pub(crate) fn find_exclusions(
        &self,
        by_file: &ByFile,
        by_glob: &[ExcludedFiles],
    ) -> ExclusionIndex {
        let mut index = ExclusionIndex::default();
        for file in self.sources.keys() {
            if let Some(rule) = by_glob.iter().find(|rule| rule.files.matches(file)) {
                index.add(file, None, &rule.reason);
            }
        }
        for (file, directives) in by_file {
            for (directive, comment) in directives.exclusions() {
                if let Some(ModuleFiles::Named(name)) = &comment.module {
                    let directory = modules::directory(file, name);
                    for part in self.sources.keys().filter(|part| modules::holds(&directory, part))
                    {
                        index.add(part, None, &directive.reason);
                    }
                }
                if let Some(item) = comment.next {
                    index.add(file, Some(item), &directive.reason);
                }
            }
        }
        for one in self.not_compiled.iter().filter(|_| !by_glob.is_empty()) {
            let files = self.module_files(one);
            if let Some(rule) =
                by_glob.iter().find(|rule| files.iter().any(|file| rule.files.matches(file)))
            {
                index.add(&one.file, Some(one.site.extent), &rule.reason);
            }
        }
        index
    }

    pub(crate) fn exclude(&mut self, mut index: ExclusionIndex) {
        // A comment may stand below the `cfg`, so what counts is where the code ends.
        let end = |Extent { end, .. }| Extent { start: end, end };
        self.not_compiled
            .retain(|one| index.take(Location::written(&one.file, end(one.site.extent))).is_none());
        self.decisions.retain(|one| {
            let entry = index.take(one.location());
            entry.map(|entry| entry.conditions += one.totals().conditions).is_none()
        });
        self.points.retain(|one| index.take(one.location()).is_none());
        self.unmeasured.retain(|one| index.take(one.location()).is_none());
        self.functions.retain(|one| index.take(one.location()).is_none());
        if let Some(statements) = &mut self.statements {
            statements.retain(|one| index.take(one.location()).is_none());
        }
        self.justifications
            .retain(|one| index.take(Location::written(&one.file, one.extent)).is_none());
        let entries = index.0.into_values().flatten();
        let listed = entries.filter(|(entry, used)| *used || entry.extent.is_none());
        let named =
            |(entry, _): (Exclusion, bool)| Exclusion { item: self.heading(&entry), ..entry };
        self.exclusions = listed.map(named).collect();
    }

    /// The excluded code up to its body, without its attributes.
    fn heading(&self, exclusion: &Exclusion) -> Option<String> {
        let heading = self.sources[&exclusion.file].outline().tokens.heading(exclusion.extent?)?;
        Some(one_line(&without_comments(heading)))
    }

    /// The paths that the module's file can have, if the code is a `mod name;`.
    fn module_files(&self, code: &NotCompiled) -> Vec<String> {
        let tokens = &self.sources[&code.file].outline().tokens;
        let start = tokens.in_extent(code.site.extent).start;
        let Some(name) = tokens.declared_module(start) else { return vec![] };
        let directory = modules::directory(&code.file, name);
        [".rs", "/mod.rs"].map(|ending| format!("{}{ending}", directory.display())).into()
    }
}

/// The exclusions of each file, with whether each has taken anything out.
#[derive(Default)]
pub(crate) struct ExclusionIndex(BTreeMap<String, Vec<(Exclusion, bool)>>);

impl ExclusionIndex {
    fn add(&mut self, file: &str, extent: Option<Extent>, reason: &str) {
        let entry = Exclusion {
            file: file.into(),
            extent,
            item: None,
            reason: reason.into(),
            conditions: 0,
        };
        let entries = self.0.entry(file.into()).or_default();
        let place = entries.partition_point(|(other, _)| other.extent <= extent);
        entries.insert(place, (entry, false));
    }

    pub(super) fn holds(&self, code: Location) -> bool {
        self.find(code).is_some()
    }

    /// The file and the index of the outermost exclusion that holds `code`, or else its call.
    fn find<'a>(&self, code: Location<'a>) -> Option<(&'a str, usize)> {
        code.places().find_map(|(file, extent)| {
            let holds = |entry: &Exclusion| entry.extent.is_none_or(|outer| outer.contains(extent));
            Some((file, self.0.get(file)?.iter().position(|(entry, _)| holds(entry))?))
        })
    }

    fn take(&mut self, code: Location) -> Option<&mut Exclusion> {
        let (file, index) = self.find(code)?;
        let (entry, used) = &mut self.0.get_mut(file)?[index];
        *used = true;
        Some(entry)
    }
}
