//! A snapshot of all that verdicts rest on, and what has changed since an earlier one.
//!
//! Probes show which functions a test entered, and no other function's body can matter to it. For
//! the rest of the code, a part depends on each definition whose name it holds, and so on from there.

use super::super::candidates::CandidateTest;
use super::sources::{CompiledSource, compiled_sources, foreign_macros};
use super::surroundings::{hash, hash_of_start, shared_inputs};
use crate::build::FinishedBuild;
use crate::cargo::Workspace;
use crate::catalog::Catalog;
use mcdc_decisions::{Content, Entry};
use mcdc_run::Provenance;
use mcdc_source::outline::{Influence, LISTERS, Passage};
use mcdc_source::{Position, has_word};
use mcdc_system::paths::canonical;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Names that no source can hold. They stand for every test, and for every other definition.
const ANY_TEST: &str = "any test";
const ANY_ITEM: &str = "any item";

/// Some code, and the names that it holds. Each name is a hash.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Part {
    hash: u64,
    #[serde(skip)]
    names: FxHashSet<u64>,
}

impl Part {
    fn add(&mut self, other: &Self) {
        self.hash = hash((self.hash, other.hash));
        self.names.extend(&other.names);
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// What every verdict rests on, by a phrase that names it.
    shared: BTreeMap<String, Part>,
    /// By name, all that is defined with it. Of a function with a probe, that is its signature.
    named: FxHashMap<u64, Part>,
    /// By the probe at its start.
    functions: FxHashMap<u64, Part>,
    /// By its key, each test with its way of being started.
    tests: FxHashMap<u64, Part>,
    /// The hashes of the environments in which the tests start.
    starts: FxHashSet<u64>,
    /// For each candidate, what tells it from the others in any run. `None` if nothing does.
    #[serde(skip)]
    pub test_keys: Vec<Option<u64>>,
    /// By number.
    #[serde(skip)]
    pub mutants: BTreeMap<u64, MutantIdentity>,
}

#[derive(Clone, Copy)]
pub struct MutantIdentity {
    /// Unlike the number of a mutant in a macro, this stays the same when the call moves.
    pub key: u64,
    /// The probe of its function.
    pub function: Option<u64>,
}

/// What is as it was in an earlier snapshot.
#[derive(Default)]
pub struct Unchanged {
    /// By probe.
    pub functions: FxHashSet<u64>,
    /// By key.
    pub tests: FxHashSet<u64>,
}

/// The functions and mutants of one file, by where they end and start.
#[derive(Default)]
struct Probed {
    functions: BTreeMap<Position, Vec<u64>>,
    mutants: BTreeSet<(Position, u64, u64)>,
}

impl Snapshot {
    /// `None` if a source has been edited since the build.
    pub fn take(
        workspace: &Workspace,
        ended: &FinishedBuild,
        provenance: &Provenance,
        catalog: &Catalog,
        tests: &[CandidateTest],
    ) -> Option<Self> {
        let sources = compiled_sources(workspace, ended)?;
        let mut left_out = workspace.directory().reports();
        let metadata = &workspace.metadata;
        let builds = metadata.build_directory.iter().chain([&metadata.target_directory]);
        left_out.extend(builds.flat_map(canonical));
        left_out.extend(sources.iter().filter(|it| it.is_only_code).map(|it| it.path.clone()));
        let shared = shared_inputs(ended, provenance, &left_out).into_iter();
        let shared = shared.map(|(name, hash)| (name, Part { hash, ..Part::default() }));
        let mut snapshot = Self { shared: shared.collect(), ..Self::default() };
        // A test may start any program, and nothing names its `main`. `write!` calls `write_fmt`.
        let mut names = FxHashSet::from_iter(["main", "write_fmt"].map(hash));
        for tokens in foreign_macros(&ended.artifacts, &ended.session.workspace_root) {
            names.extend(tokens.names_in_macros().into_iter().map(hash));
        }
        let phrase = "a `main` function, or an item that a dependency's macro may name";
        snapshot.shared.insert(phrase.into(), Part { hash: 0, names });
        snapshot.add_listers(&sources);

        let (probed, mut of_binaries) = (snapshot.find_probed(catalog), FxHashMap::default());
        for source in &sources {
            let probed = probed.get(&*source.name);
            snapshot.add_source(source, probed.unwrap_or(&Probed::default()), &mut of_binaries);
        }
        let examples = sources.iter().map(|it| (&it.name, Vec::from_iter(it.tokens.examples())));
        // Rustdoc compiles its arguments into a program of merged doctests.
        let docs = hash((Vec::from_iter(examples), ended.arguments.split().1));
        snapshot.add_tests(tests, &of_binaries, docs);
        Some(snapshot)
    }

    /// Code that lists a directory may read any source, so its name for doing so stands for them all.
    fn add_listers(&mut self, sources: &[CompiledSource]) {
        let texts = || sources.iter().map(|it| (&it.name, it.tokens.source()));
        for lister in LISTERS.iter().filter(|it| texts().any(|(_, text)| has_word(text, it))) {
            let part = Part { hash: hash(Vec::from_iter(texts())), ..Part::default() };
            self.define(hash(lister), ANY_ITEM, &part);
        }
    }

    /// `any` is the name that stands for all of its kind.
    fn define(&mut self, name: u64, any: &str, part: &Part) {
        self.named.entry(name).or_default().add(part);
        self.named.entry(hash(any)).or_default().names.insert(name);
    }

    fn find_probed<'a>(&mut self, catalog: &'a Catalog) -> FxHashMap<&'a str, Probed> {
        let (mut all, mut keys) = (FxHashMap::<_, Probed>::default(), FxHashSet::default());
        for entry in &catalog.entries {
            if let Content::Function(function) = &entry.content
                && function.expansion.is_none()
                && !catalog.dropped.contains(&entry.id)
            {
                let functions = &mut all.entry(&*entry.file).or_default().functions;
                functions.entry(function.extent.end).or_default().push(entry.probe);
            }
            for switch in &entry.switches {
                let Some((file, start)) = place_of(entry) else { continue };
                let Ok(number) = switch.number else { continue };
                let identity = self.mutants.entry(number).or_insert_with(|| {
                    let key = hash((entry.id, switch.mutation, &switch.replacement));
                    let key = if keys.insert(key) { key } else { hash((key, number)) };
                    MutantIdentity { key, function: None }
                });
                all.entry(file).or_default().mutants.insert((start, identity.key, number));
            }
        }
        all
    }

    /// What acts anywhere within an integration test is added to its part in `of_binaries`.
    fn add_source<'a>(
        &mut self,
        source: &'a CompiledSource,
        probed: &Probed,
        of_binaries: &mut FxHashMap<&'a str, Part>,
    ) {
        let part = |passage: &Passage| Part {
            hash: hash((&source.name, passage.hash)),
            names: passage.words.iter().map(hash).collect(),
        };
        let definitions = source.tokens.definitions(source.sensitivity);
        for definition in definitions {
            let (extent, mut whole) = (definition.extent, part(&definition.whole));
            // With these, a key that comes to stand for other code counts as a change to both.
            let mutants = probed.mutants.range((extent.start, 0, 0)..(extent.end, 0, 0));
            whole.hash = mutants.clone().fold(whole.hash, |sum, it| hash((sum, it.1)));
            let probes = probed.functions.get(&extent.end).filter(|_| !source.holders.lacks_probes);
            let (part, influence) = match (&definition.signature, probes) {
                (Some(signature), Some(probes)) => {
                    probes.iter().for_each(|it| self.functions.entry(*it).or_default().add(&whole));
                    for (.., number) in mutants {
                        self.mutants.entry(*number).and_modify(|it| it.function = Some(probes[0]));
                    }
                    (part(signature), &signature.influence)
                }
                (signature, _) => {
                    // Only test code can call a test, and that has no probes.
                    if signature.is_some()
                        || matches!(definition.whole.influence, Influence::Test(_))
                    {
                        whole.names.extend(definition.whole.words.iter().map(|it| test_name(it)));
                    }
                    (whole, &definition.whole.influence)
                }
            };
            match influence {
                Influence::Named(names) => {
                    names.iter().for_each(|it| self.define(hash(it), ANY_ITEM, &part))
                }
                Influence::Test(name) => self.define(test_name(name), ANY_TEST, &part),
                Influence::Anywhere if source.holders.is_shared => {
                    let phrase = format!("code in `{}` that any test may depend on", source.name);
                    self.shared.entry(phrase).or_default().add(&part);
                }
                Influence::Anywhere => {
                    let binaries = source.holders.tests.iter();
                    binaries.for_each(|it| of_binaries.entry(it).or_default().add(&part));
                }
            }
        }
    }

    fn add_tests(
        &mut self,
        tests: &[CandidateTest],
        of_binaries: &FxHashMap<&str, Part>,
        docs: u64,
    ) {
        let parts = self.shared.values().chain(self.named.values()).chain(self.functions.values());
        let words = parts.chain(of_binaries.values()).flat_map(|it| &it.names).copied().collect();
        for (binary, part) in of_binaries {
            self.named.insert(hash(binary), part.clone());
        }
        let key = |it: &CandidateTest| {
            let name = it.test.name.as_deref().map(|name| name.split("(line ").next());
            hash((&it.test.binary, it.started.surroundings().0, name))
        };
        let (mut counts, mut ranks) = (FxHashMap::<_, u32>::default(), FxHashMap::default());
        tests.iter().for_each(|it| *counts.entry(key(it)).or_default() += 1);
        let mut starts = FxHashMap::default();
        for candidate in tests {
            let (test, key) = (&candidate.test, key(candidate));
            let rank = *ranks.entry(key).and_modify(|it| *it += 1).or_insert(0);
            // A doctest that fails is no candidate, and so changes the ranks of its item's others.
            let count = counts[&key];
            let key = (test.name.is_some() || count == 1).then(|| hash((key, rank, count)));
            self.test_keys.push(key);
            let started = &candidate.started;
            let start = starts.entry(Arc::as_ptr(started));
            let start = *start.or_insert_with(|| hash_of_start(started, &words));
            self.starts.insert(start);
            let part = match candidate.is_doctest() {
                true => Part { hash: hash((start, docs)), names: self.names_of(None, ANY_ITEM) },
                false => Part {
                    hash: hash((start, candidate.arguments())),
                    names: self.names_of(test.name.as_deref(), &test.binary),
                },
            };
            self.tests.extend(key.map(|key| (key, part)));
        }
    }

    /// The names on which a test depends: `other`, and that of its function. A macro may make a
    /// module of that function, or give the test another name.
    fn names_of(&self, test: Option<&str>, other: &str) -> FxHashSet<u64> {
        let segments = test.into_iter().flat_map(|it| it.split("::"));
        let mut names =
            FxHashSet::from_iter(segments.map(|it| test_name(it.trim_start_matches("r#"))));
        if !names.iter().any(|it| self.named.contains_key(it)) {
            names.insert(hash(if test.is_some() { ANY_TEST } else { ANY_ITEM }));
        }
        // A function that `cfg_attr` or `#[bench]` makes a test is defined under its plain name.
        let function = test.and_then(|it| it.rsplit("::").next());
        names.extend(function.map(|it| hash(it.trim_start_matches("r#"))));
        names.insert(hash(other));
        names
    }

    pub fn has_function(&self, probe: u64) -> bool {
        self.functions.contains_key(&probe)
    }

    /// The error names something on which every verdict rests, and which has changed.
    pub fn unchanged_since(&self, old: &Self) -> Result<Unchanged, String> {
        let changed = self.names_changed_since(old);
        let is_same = |new: Option<&Part>, old: Option<&Part>| {
            new.zip(old)
                .is_some_and(|(new, old)| new.hash == old.hash && new.names.is_disjoint(&changed))
        };
        let mut phrases = self.shared.keys().chain(old.shared.keys());
        if let Some(phrase) = phrases.find(|it| !is_same(self.shared.get(*it), old.shared.get(*it)))
        {
            return Err(phrase.clone());
        }
        if self.starts.is_disjoint(&old.starts) {
            return Err("the environment of the tests".into());
        }
        let same = |new: &FxHashMap<u64, Part>, old: &FxHashMap<u64, Part>| {
            new.keys().copied().filter(|key| is_same(new.get(key), old.get(key))).collect()
        };
        let (functions, tests) =
            (same(&self.functions, &old.functions), same(&self.tests, &old.tests));
        Ok(Unchanged { functions, tests })
    }

    /// The names whose definitions have changed, or hold such a name.
    fn names_changed_since(&self, old: &Self) -> FxHashSet<u64> {
        let hash_in = |snapshot: &Self, name| snapshot.named.get(name).map(|it| it.hash);
        let names = self.named.keys().chain(old.named.keys());
        let mut pending =
            Vec::from_iter(names.filter(|it| hash_in(self, *it) != hash_in(old, *it)).copied());
        // What has gone is no longer listed under `ANY_ITEM`, where a doctest may have used it.
        if pending.iter().any(|it| !self.named.contains_key(it)) {
            pending.push(hash(ANY_ITEM));
        }
        let mut users = FxHashMap::<u64, Vec<u64>>::default();
        for (user, part) in &self.named {
            part.names.iter().for_each(|name| users.entry(*name).or_default().push(*user));
        }
        let mut changed = FxHashSet::default();
        while let Some(name) = pending.pop() {
            changed.insert(name);
            pending.extend(users.remove(&name).into_iter().flatten());
        }
        changed
    }
}

/// The name under which a test is defined. Only test code is taken to hold it.
fn test_name(function: &str) -> u64 {
    hash((ANY_TEST, function))
}

/// The file and the start of the entry's code, or of the call that expands it.
fn place_of(entry: &Entry) -> Option<(&str, Position)> {
    let call = match &entry.content {
        Content::Decision(site, _) => site.expansion.as_ref().map(|it| it.call()),
        Content::Point(site) => site.expansion.as_ref().map(|it| it.call()),
        _ => None,
    };
    call.or(Some((&entry.file, entry.extent()?))).map(|(file, extent)| (file, extent.start))
}
