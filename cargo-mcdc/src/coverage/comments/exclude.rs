//! Takes excluded code out of the count, and keeps a record of it.

use super::ByFile;
use super::node::Module;
use crate::coverage::{Coverage, ExcludedFiles, Exclusion};
use mcdc_syntax::site::Extent;
use std::collections::BTreeMap;
use std::path::Path;

impl Coverage {
    pub(in crate::coverage) fn exclude(&mut self, by_file: &ByFile, by_glob: &[ExcludedFiles]) {
        let mut ledger = Ledger::default();
        for file in self.sources.keys() {
            if let Some(rule) = by_glob.iter().find(|rule| rule.files.matches(file)) {
                ledger.open(file, None, &rule.reason);
            }
        }
        for (file, directives) in by_file {
            for (directive, comment) in directives.exclusions() {
                if let Some(Module::Named(name)) = &comment.module {
                    for part in self.sources.keys().filter(|part| is_in_module(part, file, name)) {
                        ledger.open(part, None, &directive.reason);
                    }
                } else if let Some(item) = comment.next {
                    ledger.open(file, Some(item), &directive.reason);
                }
            }
        }
        self.decisions.retain(|one| {
            let entry = ledger.take(&one.file, one.site.extent);
            entry.map(|entry| entry.conditions += one.totals().conditions).is_none()
        });
        self.unmeasured.retain(|one| ledger.take(&one.file, one.site.extent).is_none());
        self.functions.retain(|one| ledger.take(&one.file, one.site.extent).is_none());
        if let Some(statements) = &mut self.statements {
            statements.retain(|one| ledger.take(&one.file, one.extent).is_none());
        }
        self.justifications.retain(|one| ledger.take(&one.file, one.extent).is_none());
        let entries = ledger.0.into_values().flatten();
        self.exclusions = entries.filter_map(|(entry, used)| used.then_some(entry)).collect();
    }
}

/// The exclusions of each file, with whether each has taken anything out.
#[derive(Default)]
struct Ledger(BTreeMap<String, Vec<(Exclusion, bool)>>);

impl Ledger {
    fn open(&mut self, file: &str, extent: Option<Extent>, reason: &str) {
        let entry = Exclusion { file: file.into(), extent, reason: reason.into(), conditions: 0 };
        let entries = self.0.entry(file.into()).or_default();
        let place = entries.partition_point(|(other, _)| other.extent <= extent);
        entries.insert(place, (entry, false));
    }

    /// The outermost exclusion that holds the code at `extent`.
    fn take(&mut self, file: &str, extent: Extent) -> Option<&mut Exclusion> {
        let holds = |entry: &Exclusion| entry.extent.is_none_or(|outer| outer.contains(extent));
        let (entry, used) = self.0.get_mut(file)?.iter_mut().find(|(entry, _)| holds(entry))?;
        *used = true;
        Some(entry)
    }
}

/// Whether `file` belongs to the `mod name;` that `parent` declares.
fn is_in_module(file: &str, parent: &str, name: &str) -> bool {
    let mut directory = Path::new(parent).with_extension("");
    if ["lib", "main", "mod"].iter().any(|root| directory.ends_with(root)) {
        directory.pop();
    }
    Path::new(file).with_extension("").starts_with(directory.join(name))
}
