//! Remembers the gaps that `generate` has failed to close, so that reports do not advise it again.
//!
//! This changes no verdict. The record lapses when the product's code changes, but outlives new
//! tests, such as those that the same search wrote.

use crate::{Coverage, Decision, GENERATED_MODULE, SearchFailure};
use anyhow::Result;
use mcdc_source::outline::Digest;
use mcdc_system::exit::Exit;
use mcdc_system::stored::{StoredFormat, content};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// The reason for a gap that the search came to very often, always with one value.
pub const PROBABLY_UNREACHABLE: &str = "probably unreachable";

const FILE: &str = "searched.json";
const FORMAT: StoredFormat<SearchRecord> = StoredFormat {
    noun: "record of a search",
    readers: &[content],
    exit: Exit::NoData,
    remedy: "run `cargo mcdc generate` again",
};

#[derive(Default, Serialize, Deserialize)]
struct SearchRecord {
    /// A digest of the product's code.
    code: String,
    /// By the id of a decision, and the index of a condition.
    failures: BTreeMap<String, BTreeMap<usize, SearchFailure>>,
}

impl SearchFailure {
    pub fn is_probably_unreachable(&self) -> bool {
        self.reason == PROBABLY_UNREACHABLE
    }
}

impl Decision {
    /// Why `generate` left this condition, if it has tried and that is still a gap.
    pub fn search_failure(&self, condition: usize) -> Option<&SearchFailure> {
        self.search_failures.get(&condition).filter(|_| self.statuses[condition].is_gap())
    }
}

impl Coverage {
    /// Gives each decision what the record in our `directory` says of it.
    pub fn recall_search(&mut self, directory: &Path) {
        let mut failures = self.recorded_failures(directory);
        for decision in self.decisions.iter_mut().filter(|it| it.has_gaps()) {
            decision.search_failures = failures.remove(&decision.id).unwrap_or_default();
        }
    }

    /// Records what came of each gap that was searched for: the index of its decision and of its
    /// condition, and `None` if a test was found. What is known of other gaps stays.
    pub fn record_search(
        &self,
        directory: &Path,
        results: impl Iterator<Item = (usize, usize, Option<SearchFailure>)>,
    ) -> Result<()> {
        let mut failures = self.recorded_failures(directory);
        for (decision, condition, failure) in results {
            let own = failures.entry(self.decisions[decision].id.clone()).or_default();
            own.remove(&condition);
            own.extend(failure.map(|it| (condition, it)));
        }
        failures.retain(|_, own| !own.is_empty());
        let record = SearchRecord { code: self.product_digest(), failures };
        FORMAT.write(&directory.join(FILE), |out| Ok(serde_json::to_writer(out, &record)?))
    }

    fn recorded_failures(
        &self,
        directory: &Path,
    ) -> BTreeMap<String, BTreeMap<usize, SearchFailure>> {
        let record = FORMAT.read(&directory.join(FILE)).ok();
        let record =
            record.filter(|it| !it.failures.is_empty() && it.code == self.product_digest());
        record.unwrap_or_default().failures
    }

    /// Tokens do not show which `cfg` is for tests. So this takes the code that is under none, and
    /// each function that was measured.
    fn product_digest(&self) -> String {
        let mut digest = Digest::EMPTY;
        for name in self.sources.keys().filter(|name| !name.contains(GENERATED_MODULE)) {
            let file = self.file(name);
            let tokens = &file.source.outline().tokens;
            let mut optional =
                Vec::from_iter(tokens.optional().into_iter().map(|it| tokens.in_extent(it)));
            optional.sort_by_key(|it| it.start);
            let mut start = 0;
            for skipped in optional {
                digest = digest.then(tokens.digest(start..skipped.start));
                start = start.max(skipped.end);
            }
            digest = digest.then(tokens.digest(start..tokens.all().end));
            for function in file.functions {
                digest = digest.then(tokens.digest(tokens.in_extent(function.site.extent)));
            }
        }
        digest.hex()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Judged;
    use mcdc_run::sample::Sample;

    #[test]
    fn a_failure_is_remembered_until_the_product_changes_or_a_test_is_found() {
        let directory = tempfile::tempdir().unwrap();
        let text = "const N: u8 = 1; ‹fn f() {}› fn g() { if «a && b» {} }";
        let record = |condition, reason: Option<&str>| {
            let failure = reason.map(|it| SearchFailure { reason: it.into(), detail: None });
            let results = [(0, condition, failure)].into_iter();
            Sample::marked(text).coverage().record_search(directory.path(), results).unwrap();
        };
        let recalled = |text: &str| {
            let mut coverage = Sample::marked(text).coverage();
            coverage.recall_search(directory.path());
            [0, 1].map(|it| coverage.decisions[0].search_failure(it).is_some())
        };
        record(0, Some("not callable"));
        record(1, Some(PROBABLY_UNREACHABLE));
        assert_eq!(
            recalled(&format!("// A\n{text} #[cfg(test)] mod t {{ #[test] fn t() {{}} }}")),
            [true; 2]
        );
        assert_eq!(recalled(&text.replace('1', "2")), [false; 2]);
        record(0, None);
        assert_eq!(recalled(text), [false, true]);
    }
}
