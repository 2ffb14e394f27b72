//! Keeps the advice that the terminal last showed, so that the same question is not solved twice.
//!
//! An entry is found by a hash of all that it depends on. No gate and no report file reads it.

use crate::prefetch::{self, Prefetch};
use crate::request::Question;
use crate::{Advice, AdviceTable};
use mcdc_coverage::{Coverage, Decision};
use mcdc_source::Unit;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

const FILE: &str = "last-advice.json";

impl AdviceTable {
    /// Like [`Self::new`], with what the last such call has left in `directory`, where that still holds.
    pub fn cached_in(
        directory: &Path,
        coverage: &Coverage,
        decisions: &[&Decision],
        prefetch: Option<Prefetch>,
    ) -> Self {
        let Some(cache) = AdviceCache::open(directory, coverage, decisions) else {
            return Self::new(coverage, decisions, None);
        };
        let new = Vec::from_iter(decisions.iter().copied().filter(|it| cache.get(it).is_none()));
        let is_few = !new.is_empty() && Self::needs_one_advisor(&new);
        let prefetched = prefetch.filter(|_| is_few).and_then(|it| it.advise(coverage, &new));
        let mut table = prefetched.unwrap_or_else(|| Self::new(coverage, &new, None));
        for (decision, known) in decisions.iter().filter_map(|it| Some((it, cache.get(it)?))) {
            table.insert(decision, known.clone());
        }
        if !new.is_empty() || decisions.len() != cache.entries.len() {
            cache.replace(&table, coverage, decisions);
        }
        table
    }

    /// Leaves its advice on `decisions` for the next [`Self::cached_in`].
    pub fn keep_in(&self, directory: &Path, coverage: &Coverage, decisions: &[&Decision]) {
        if let Some(cache) = AdviceCache::open(directory, coverage, decisions) {
            cache.replace(self, coverage, decisions);
        }
    }
}

struct AdviceCache {
    directory: PathBuf,
    /// Has been given the solver's own program, and the crates of the decisions.
    shared: DefaultHasher,
    entries: BTreeMap<u64, Advice>,
}

impl AdviceCache {
    /// `None` if this program cannot be told from another version of it.
    fn open(directory: &Path, coverage: &Coverage, decisions: &[&Decision]) -> Option<Self> {
        let (mut shared, program) =
            (DefaultHasher::new(), fs::metadata(env::current_exe().ok()?).ok()?);
        (program.len(), program.modified().ok()?, coverage.criterion as u8).hash(&mut shared);
        env!("CARGO_PKG_VERSION").hash(&mut shared);
        let files = BTreeSet::from_iter(decisions.iter().map(|it| &it.file));
        let holds_one = |unit: &&Unit| unit.files.iter().any(|it| files.contains(&it.file));
        for unit in coverage.crates.iter().filter(holds_one) {
            serde_json::to_vec(unit).ok()?.hash(&mut shared);
            for module in &unit.files {
                coverage.sources.get(&module.file).map(|it| &it.text).hash(&mut shared);
            }
        }
        let entries =
            fs::read(directory.join(FILE)).ok().and_then(|it| serde_json::from_slice(&it).ok());
        Some(Self { directory: directory.into(), shared, entries: entries.unwrap_or_default() })
    }

    fn get(&self, decision: &Decision) -> Option<&Advice> {
        self.entries.get(&self.key(decision))
    }

    /// A failure or a half-written file costs only time, and so is no error.
    fn replace(&self, table: &AdviceTable, coverage: &Coverage, decisions: &[&Decision]) {
        let advised = decisions.iter().filter(|it| table.has(it));
        let entries = BTreeMap::from_iter(advised.map(|it| (self.key(it), table.of(it))));
        _ = serde_json::to_vec(&entries).map(|bytes| fs::write(self.directory.join(FILE), bytes));
        prefetch::keep_questions(&self.directory, coverage, decisions);
    }

    fn key(&self, decision: &Decision) -> u64 {
        let mut hasher = self.shared.clone();
        serde_json::to_vec(&Question::about(decision)).ok().hash(&mut hasher);
        hasher.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcdc_decisions::sample;
    use mcdc_logic::Criterion::{self, Masking, UniqueCause};

    #[test]
    fn advice_is_kept_until_the_crate_the_vectors_or_the_criterion_change() {
        let directory = tempfile::tempdir().unwrap();
        let directory = mcdc_system::paths::canonical(directory.path()).unwrap();
        let coverage = |argument: u8, criterion: Criterion| {
            let source =
                format!("fn f(a: u8) {{ if a > 1 {{}} }} //~ F\npub fn g() {{ f({argument}) }}");
            fs::write(directory.join("lib.rs"), source).unwrap();
            Coverage::new(
                sample::evidence(&directory.join("lib.rs")),
                criterion,
                &Default::default(),
            )
            .unwrap()
        };
        let open = |it: &Coverage| AdviceCache::open(&directory, it, &[&it.decisions[0]]).unwrap();
        let is_kept = |it: Coverage| open(&it).get(&it.decisions[0]).is_some();
        let mut first = coverage(1, Masking);
        AdviceTable::for_every_gap(&first).keep_in(&directory, &first, &[&first.decisions[0]]);
        first.decisions[0].vectors.clear();
        let later = [coverage(1, Masking), coverage(2, Masking), coverage(1, UniqueCause), first];
        assert_eq!(later.map(is_kept), [true, false, false, false]);
    }
}
