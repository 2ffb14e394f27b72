//! Tells from rustc's errors which assumptions were wrong.

use crate::Instrumenter;
use crate::assumption::Assumption;
use mcdc_source::Parsed;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

/// One of rustc's errors.
pub struct CompileError {
    pub code: String,
    /// Where each of its spans starts, in the text that rustc was given. The primary one is first.
    pub starts: Vec<(PathBuf, usize)>,
}

impl Instrumenter {
    /// Walks again without the assumptions that `errors` refute. Returns whether there were any.
    pub fn refute(&mut self, errors: &[CompileError]) -> bool {
        let refuted = BTreeSet::from_iter(errors.iter().filter_map(|error| self.refuted_by(error)));
        let is_news = !refuted.is_subset(&self.walker.feedback.refuted);
        if is_news {
            self.walker.feedback.refuted.extend(refuted);
            self.restart();
        }
        is_news
    }

    /// Has later walks give no mutant to the statements with these ids, which rustc has shown to be
    /// needed.
    pub fn rule_out_statements(&mut self, ids: &[u64]) {
        // The one mutant of each has the next number, as has the assumption that it is viable.
        self.walker.feedback.refuted.extend(ids.iter().map(|id| id + 1));
    }

    /// The assumptions that the next compilation of this crate should try last.
    pub fn unlikely(&self) -> BTreeSet<u64> {
        let confirmed = self.walker.found.assumptions.iter().map(|one| one.id).collect();
        &(&self.walker.options.unlikely | &self.walker.feedback.refuted) - &confirmed
    }

    fn refuted_by(&self, error: &CompileError) -> Option<u64> {
        let all = || self.walker.found.assumptions.iter();
        let owners = error.starts.iter().map(|(file, at)| self.rewritten.get(file)?.owner_at(*at));
        for (index, owner) in owners.enumerate() {
            let is_refuted = |one: &&Assumption| {
                let is_in_own_code = index == 0
                    && one.owner == one.id
                    && one.assumed.is_refuted_within_by(&error.code);
                Some(one.owner) == owner
                    && (is_in_own_code || one.assumed.is_refuted_by(&error.code))
            };
            if let Some(assumption) = all().find(is_refuted) {
                return Some(assumption.id);
            }
        }

        // What `#[mcdc]` inserts is in no file, and has the place of the token that follows it.
        let (file, at) = error.starts.first()?;
        let at = self.rewritten.get(file)?.original_offset(*at);
        let is_here = |one: &&Assumption| {
            let starts_here =
                |(source, start): &(Rc<Parsed>, usize)| source.path == *file && *start == at;
            one.assumed.is_refuted_by(&error.code) && one.marked.as_ref().is_some_and(starts_here)
        };
        all().rfind(is_here).map(|one| one.id)
    }
}
