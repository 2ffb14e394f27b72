//! Attributes each hit in the trace to the test that made it.

use super::artifacts::Artifacts;
use super::trace::{TracedHit, TracedProcess};
use crate::cargo::libtest;
use crate::doctests::{self, is_doctest};
use crate::instrument::is_libtest;
use cargo_metadata::Artifact;
use mcdc_run::{DOCTESTS, Test, TestResult};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The tests behind each distinct hit, which is a probe and a mask.
#[derive(Default)]
pub struct Hits {
    /// Holds a test once for each attempt at it, and may hold tests that made no hit.
    pub tests: Vec<Test>,
    /// For each of `tests`, the number of the attempt. `None` for a process that names no test.
    pub attempts: Vec<Option<u32>>,
    pub tests_by_hit: FxHashMap<(u64, Vec<u64>), BTreeSet<usize>>,
    /// The tests that ran with no other beside them.
    pub isolated: BTreeSet<usize>,
    /// Whether anything at all came from a test binary, which shows that the transport works.
    pub has_reported: bool,
    indexes: FxHashMap<(Test, Option<u32>), usize>,
}

impl Hits {
    /// `results` must be sorted.
    pub fn of(
        processes: Vec<TracedProcess>,
        artifacts: &Artifacts,
        results: &[TestResult],
    ) -> Self {
        let mut attributor = Attributor {
            artifacts,
            results,
            hits: Self { has_reported: !processes.is_empty(), ..Self::default() },
            executables: artifacts.by_executable(),
            test_of_process: FxHashMap::default(),
            listed: FxHashMap::default(),
        };
        processes.into_iter().for_each(|process| attributor.read(process));
        attributor.hits
    }

    /// The test's index in [`Self::tests`], where it is added if it is new.
    pub fn index(&mut self, test: Test) -> usize {
        self.index_attempt(test, Some(1))
    }

    pub fn index_attempt(&mut self, test: Test, attempt: Option<u32>) -> usize {
        *self.indexes.entry((test, attempt)).or_insert_with_key(|(test, _)| {
            self.tests.push(test.clone());
            self.attempts.push(attempt);
            self.tests.len() - 1
        })
    }

    /// The tests that ran with no other beside them, each once.
    pub fn isolated_tests(&self) -> BTreeSet<&Test> {
        self.isolated.iter().map(|&test| &self.tests[test]).collect()
    }

    pub fn add(&mut self, hit: TracedHit, test: usize) {
        self.tests_by_hit.entry((hit.probe, hit.mask)).or_default().insert(test);
    }
}

struct Attributor<'a> {
    hits: Hits,
    artifacts: &'a Artifacts,
    results: &'a [TestResult],
    executables: FxHashMap<PathBuf, &'a Artifact>,
    /// The isolated test that each process id, and each group, belongs to.
    test_of_process: FxHashMap<u32, usize>,
    listed: FxHashMap<PathBuf, BTreeSet<String>>,
}

impl<'a> Attributor<'a> {
    fn read(&mut self, mut process: TracedProcess) {
        let artifact = self.executables.get(&process.executable).copied();
        let artifact = artifact.or_else(|| self.artifacts.copied_as(&process.executable));
        let name = process.executable.file_name().unwrap_or_default().to_string_lossy();
        let binary = match artifact {
            Some(artifact) => self.artifacts.name_of(artifact),
            None if process.is_of_build_script() => return,
            None if is_doctest(&process.executable) => DOCTESTS.to_owned(),
            None => name.into_owned(),
        };
        if binary == DOCTESTS {
            process.test = doctests::name_of(&process.test, self.results).unwrap_or("").into();
        }
        let has_tests = artifact.map_or(binary == DOCTESTS, |artifact| artifact.profile.test);
        let test_binary = has_tests.then_some(&*binary);
        if let Some(test) = self.isolated_test(&process, test_binary) {
            return process.hits.into_iter().for_each(|hit| self.hits.add(hit, test));
        }
        let whole = self.hits.index_attempt(Test { name: None, binary: binary.clone() }, None);
        let has_named_threads = is_libtest(&process.executable);
        for hit in process.hits {
            let named = Test { name: Some(hit.thread.clone()), binary: binary.clone() };
            let is_test = has_named_threads && self.is_test(&process.executable, &named);
            let test = if is_test { self.hits.index_attempt(named, None) } else { whole };
            self.hits.add(hit, test);
        }
    }

    /// The one test that the process runs, or descends from.
    fn isolated_test(
        &mut self,
        process: &TracedProcess,
        test_binary: Option<&str>,
    ) -> Option<usize> {
        let [id, parent, group] = process.process_ids;
        let name = Some(&process.test).filter(|name| !name.is_empty());
        let attempt = Some(process.attempt);
        // A child that clears its environment loses the test's name, but keeps its parent and group.
        let relatives = [parent, group].into_iter().filter(|relative| *relative != id);
        let inherited =
            relatives.filter_map(|relative| self.test_of_process.get(&relative)).next().copied();
        let isolated = match (name, test_binary) {
            (Some(name), Some(binary)) => {
                let test = Test { name: Some(name.clone()), binary: binary.into() };
                Some(self.hits.index_attempt(test, attempt))
            }
            (Some(_), None) => inherited.or_else(|| {
                let mut known = self.hits.isolated.iter().copied();
                known.rfind(|&known| {
                    (self.hits.tests[known].name.as_ref(), self.hits.attempts[known])
                        == (name, attempt)
                })
            }),
            // No test starts a doctest, so its parent only has the id that some test once had.
            (None, Some(DOCTESTS)) => None,
            (None, _) => inherited,
        };
        // Process ids are used again.
        self.test_of_process.remove(&id);
        self.test_of_process.extend(isolated.map(|test| (id, test)));
        self.hits.isolated.extend(isolated);
        isolated
    }

    /// A test may name a thread of its own, so only libtest can say which names are tests.
    fn is_test(&mut self, harness: &Path, test: &Test) -> bool {
        let Some(thread) = test.name.as_ref().filter(|name| !name.is_empty()) else { return false };
        let list = || libtest::list(Command::new(harness), &[]).into_iter().flatten().collect();
        self.results.binary_search_by_key(&test, |it| &it.test).is_ok()
            || self.listed.entry(harness.to_owned()).or_insert_with(list).contains(thread)
    }
}
