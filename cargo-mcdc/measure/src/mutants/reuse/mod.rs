//! Keeps what the tests have shown about each mutant, and gives back what still holds in a later run.
//!
//! A test's results hold while its profile does: while the test itself, the functions that it entered
//! and the files that it read are unchanged. A mutant's also rest on the functions that only it led to.

mod snapshot;
mod sources;
mod surroundings;

use super::confinement::{Footprint, TestInputs};
use super::evidence::MutantEvidence;
use super::infection::{ProfiledTest, TestProfile};
use super::limits::ResourceUsage;
use super::trial::Trials;
use crate::cargo::Workspace;
use anyhow::{Context, Result};
use mcdc_system::files;
use mcdc_system::paths::canonical;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
pub use snapshot::Snapshot;
use snapshot::Unchanged;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use surroundings::hash_of_file;

/// The file, which only the build of this program that wrote it can use.
#[derive(Serialize, Deserialize)]
struct Saved<S> {
    snapshot: S,
    /// The probes of functions, the files that tests have read with their hashes, and the mutants.
    /// A profile has indexes into these lists.
    functions: Vec<u64>,
    files: Vec<(PathBuf, u64)>,
    mutants: Vec<SavedMutant>,
    tests: Vec<SavedTest>,
}

#[derive(Serialize, Deserialize)]
struct SavedMutant {
    key: u64,
    last_catcher: Option<usize>,
    evidence: Option<MutantEvidence>,
}

#[derive(Serialize, Deserialize)]
struct SavedTest {
    key: Option<u64>,
    /// `None` for a test that fails, or that depends on something which we cannot follow.
    profile: Option<SavedProfile>,
}

#[derive(Serialize, Deserialize)]
struct SavedProfile {
    usage: ResourceUsage,
    is_supervised: bool,
    footprint: Footprint,
    functions: Vec<usize>,
    files: Vec<usize>,
    infections: Vec<usize>,
}

/// What still holds of earlier runs. A test is an index into the present candidates.
#[derive(Default)]
pub struct Recalled {
    pub profiles: FxHashMap<usize, TestProfile>,
    /// By the number of the mutant.
    pub evidence: FxHashMap<u64, MutantEvidence>,
    /// The tests that have caught a mutant, and have not been edited since.
    pub trusted: FxHashSet<usize>,
    /// What has changed, if every verdict rested on it.
    pub shared_change: Option<String>,
}

pub struct VerdictCache {
    path: PathBuf,
    snapshot: Snapshot,
    /// Cargo's target directory. What a test reads there is not followed.
    builds: PathBuf,
    /// The hash that each file had when a test was last seen to read it.
    files: BTreeMap<PathBuf, u64>,
}

impl VerdictCache {
    pub fn new(workspace: &Workspace, snapshot: Snapshot) -> Self {
        let path = workspace.our_directory().join("verdicts.json");
        let builds = &workspace.metadata.target_directory;
        let builds = canonical(builds).unwrap_or_else(|_| builds.into());
        Self { path, snapshot, builds, files: BTreeMap::new() }
    }

    /// A file that is missing or damaged gives nothing.
    pub fn recall(&self) -> Recalled {
        let read = || serde_json::from_slice::<Saved<Snapshot>>(&fs::read(&self.path).ok()?).ok();
        let Some(saved) = read() else { return Recalled::default() };
        let unchanged = self.snapshot.unchanged_since(&saved.snapshot);
        let shared_change = unchanged.as_ref().err().cloned();
        let mut recalled = Recalled { shared_change, ..Recalled::default() };
        let Unchanged { functions, tests } = &unchanged.unwrap_or_default();

        let keys = self.snapshot.test_keys.iter().zip(0..);
        let indexes = FxHashMap::from_iter(keys.filter_map(|(key, index)| Some(((*key)?, index))));
        let index_of = |old: usize| indexes.get(&saved.tests.get(old)?.key?).copied();
        let present = self.snapshot.mutants.iter().map(|(number, it)| (it.key, (*number, *it)));
        let present = FxHashMap::from_iter(present);
        let is_unedited = |old: usize| {
            saved.tests.get(old).and_then(|it| it.key).is_some_and(|it| tests.contains(&it))
        };
        let files =
            saved.files.iter().map(|(file, hash)| (hash_of_file(file) == *hash).then_some(file));
        let files = Vec::from_iter(files);
        let profile = |old: &SavedProfile| {
            let function =
                |at: &usize| saved.functions.get(*at).filter(|it| functions.contains(it)).copied();
            let number = |at: &usize| Some(present.get(&saved.mutants.get(*at)?.key)?.0);
            let files =
                old.files.iter().map(|at| (*files.get(*at)?).cloned()).collect::<Option<_>>()?;
            Some(TestProfile {
                passes: true,
                usage: old.usage,
                is_supervised: old.is_supervised,
                footprint: old.footprint.clone(),
                inputs: TestInputs { files, is_open: false },
                entered: old.functions.iter().map(function).collect::<Option<_>>()?,
                infections: old.infections.iter().map(number).collect::<Option<_>>()?,
            })
        };
        for (old, test) in saved.tests.iter().enumerate().filter(|it| is_unedited(it.0)) {
            recalled.profiles.extend(index_of(old).zip(test.profile.as_ref().and_then(profile)));
        }

        for SavedMutant { key, last_catcher, evidence } in &saved.mutants {
            let Some((number, identity)) = present.get(key) else { continue };
            let holds = |it: &MutantEvidence| {
                recalled.shared_change.is_none()
                    && it.entered.iter().chain(&identity.function).all(|it| functions.contains(it))
            };
            let with_profile = |old| index_of(old).filter(|it| recalled.profiles.contains_key(it));
            let held =
                evidence.clone().filter(holds).map(|it| MutantEvidence { is_reused: true, ..it });
            let mut evidence = held.unwrap_or_default().renumbered(with_profile);
            evidence.last_catcher = last_catcher.and_then(index_of);
            recalled.trusted.extend(last_catcher.filter(|it| is_unedited(*it)).and_then(index_of));
            recalled.evidence.insert(*number, evidence);
        }
        recalled
    }

    /// Call this when the tests have their profiles, and before any mutant can change a file.
    pub fn hash_files_read_by(&mut self, tests: &[ProfiledTest]) {
        let read = FxHashSet::from_iter(tests.iter().flat_map(|it| &it.profile.inputs.files));
        let followed = read.into_iter().filter(|it| !it.starts_with(&self.builds));
        self.files = followed.map(|file| (file.clone(), hash_of_file(file))).collect();
    }

    pub fn save(&self, tests: &[ProfiledTest], trials: &Trials) -> Result<()> {
        let snapshot = &self.snapshot;
        let entered = tests.iter().flat_map(|it| &it.profile.entered).copied();
        let entered = FxHashSet::from_iter(entered.filter(|it| snapshot.has_function(*it)));
        let mut functions = Vec::from_iter(entered);
        functions.sort_unstable();
        let files = Vec::from_iter(self.files.clone());
        let numbers = Vec::from_iter(snapshot.mutants.keys());

        let profile =
            |TestProfile {
                 usage, is_supervised, footprint, inputs, infections, entered, ..
             }: &TestProfile| {
                let file = |file| files.binary_search_by_key(&file, |it| &it.0);
                let infections = infections.iter().map(|it| numbers.binary_search(&it).ok());
                Some(SavedProfile {
                    usage: *usage,
                    is_supervised: *is_supervised,
                    footprint: footprint.clone(),
                    functions: entered.iter().flat_map(|it| functions.binary_search(it)).collect(),
                    files: inputs.files.iter().flat_map(file).collect(),
                    infections: infections.collect::<Option<_>>()?,
                })
            };
        let test = |(index, test): (usize, &ProfiledTest)| {
            // Cargo reads no source that it has built before.
            let TestInputs { files, is_open } = &test.profile.inputs;
            let starts_cargo =
                files.iter().any(|it| it.file_stem().is_some_and(|it| it == "cargo"));
            let is_followed = trials.is_sound(index) && !is_open && !starts_cargo;
            let profile = is_followed.then(|| profile(&test.profile)).flatten();
            SavedTest { key: snapshot.test_keys[index], profile }
        };
        let tests = tests.iter().enumerate().map(test).collect();

        let mut all = trials.evidence().clone();
        let mutant = |(number, identity): (&u64, &snapshot::MutantIdentity)| {
            let mut evidence = all.remove(number).unwrap_or_default();
            evidence.entered.retain(|it| snapshot.has_function(*it));
            let last_catcher = evidence.caught_by.or(evidence.last_catcher);
            let is_kept = (evidence.is_reused || evidence.is_new) && !evidence.is_incomplete;
            let last_catcher = last_catcher.filter(|it| !trials.is_flaky(*it));
            SavedMutant { key: identity.key, last_catcher, evidence: is_kept.then_some(evidence) }
        };
        let mutants = snapshot.mutants.iter().map(mutant).collect();
        let saved = Saved { snapshot, functions, files, mutants, tests };
        files::replace(&self.path, |out| Ok(serde_json::to_writer(out, &saved)?))
            .with_context(|| format!("cannot write `{}`", self.path.display()))
    }
}
