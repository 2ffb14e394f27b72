//! Works out how each test ended, from what libtest or nextest printed.

use super::admission::TestResults;
use super::artifacts::Artifacts;
use crate::cargo::nextest::{Binary, Events, TestName, TestOutcomes};
use crate::cargo::suites::LibtestSuite;
use crate::cargo::{CargoArguments, Workspace, libtest, output::CargoResult};
use crate::instrument::is_libtest;
use cargo_metadata::Artifact;
use mcdc_run::{DOCTESTS, Outcome, Test, TestResult, dedup_results};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// libtest does not name its binary, so suites are matched to `started`, the programs that ran, by
/// their order. A test whose result nothing shows is left out.
pub fn of_cargo(
    finished: &CargoResult,
    artifacts: &Artifacts,
    started: &[PathBuf],
    arguments: &CargoArguments,
) -> Vec<TestResult> {
    let (executables, mut binaries) = (artifacts.by_executable(), Vec::<&Artifact>::new());
    for path in started {
        let artifact = executables.get(path).copied().or_else(|| artifacts.copied_as(path));
        let is_new =
            |it: &&Artifact| binaries.iter().all(|known| known.executable != it.executable);
        binaries.extend(artifact.filter(|it| it.profile.test).filter(is_new));
    }
    let has_custom = binaries.iter().any(|it| !is_libtest(path_of(it)));
    let (mut suites, mut results) = (finished.suites.iter().peekable(), Vec::new());
    let mut add = |binary: &str, name: Option<String>, outcome| {
        results.push(TestResult { test: Test { name, binary: binary.into() }, outcome })
    };
    for (index, artifact) in binaries.iter().enumerate() {
        let (binary, path) = (artifacts.name_of(artifact), path_of(artifact));
        if !is_libtest(path) {
            let is_last =
                index + 1 == binaries.len() && !finished.suites.iter().any(is_of_doctests);
            let outcome = if is_last { Outcome::Failed } else { Outcome::Passed };
            match (finished.status.success(), arguments.has("--no-fail-fast")) {
                (true, _) => add(&binary, None, Outcome::Passed),
                (false, false) => add(&binary, None, outcome),
                (false, true) => {}
            }
            continue;
        }
        let selected = || libtest::list(Command::new(path), &arguments.for_libtest()).ok();
        // Another harness may print as libtest does.
        let suite = match has_custom {
            true => selected().and_then(|tests| suites.find(|suite| could_be_of(suite, &tests))),
            false => suites.next_if(|suite| !is_of_doctests(suite)),
        };
        let Some(suite) = suite else {
            // A runner has kept the output to itself, and may have lost the exit code too.
            if finished.status.success() {
                add(&binary, None, Outcome::Unknown);
            }
            continue;
        };
        let listed =
            (!suite.is_complete()).then(|| listed_results(suite, path, arguments)).flatten();
        for (name, outcome) in listed.as_ref().unwrap_or(&suite.results) {
            add(&binary, Some(name.clone()), *outcome);
        }
        outcome_of_unnamed(suite)
            .filter(|_| listed.is_none())
            .into_iter()
            .for_each(|it| add(&binary, None, it));
    }
    for suite in suites.filter(|suite| !has_custom || is_of_doctests(suite)) {
        suite.results.iter().for_each(|(name, it)| add(DOCTESTS, Some(name.clone()), *it));
        outcome_of_unnamed(suite).into_iter().for_each(|outcome| add(DOCTESTS, None, outcome));
    }
    dedup_results(&mut results);
    results
}

/// nextest's events do not tell a library from a binary of the same name. `ran` does, since it
/// holds each test that a process was started for.
pub fn of_nextest(
    events: &Events,
    ran: &BTreeSet<&Test>,
    artifacts: &Artifacts,
    workspace: &Workspace,
) -> TestResults {
    let is_target = |artifact: &Artifact, package: &str, target: &str| {
        artifact.target.name == target && *workspace.metadata[&artifact.package_id].name == package
    };
    let has_failed = |artifact: &Artifact| {
        events.failed_binaries.iter().any(|Binary { package, target, kind }| {
            is_target(artifact, package, target)
                && artifacts.name_of(artifact).ends_with(&format!("({kind})"))
        })
    };
    let (mut results, mut ignored) = (TestResults::default(), BTreeMap::new());
    for (TestName { package, target, test }, TestOutcomes { outcomes, attempts }) in &events.tests {
        let namesakes = artifacts.test_binaries().filter(|it| is_target(it, package, target));
        let namesakes = Vec::from_iter(namesakes.map(|artifact| {
            (artifact, Test { name: Some(test.clone()), binary: artifacts.name_of(artifact) })
        }));
        let (started, not_started): (Vec<_>, Vec<_>) =
            namesakes.iter().partition(|(_, test)| namesakes.len() == 1 || ran.contains(test));
        let is_blame_known = started.iter().any(|(artifact, _)| has_failed(artifact));
        for (artifact, test) in &started {
            let outcome = match is_blame_known && !has_failed(artifact) {
                true => outcomes.last(),
                false => outcomes.first(),
            };
            let outcome = outcome.copied().unwrap_or(Outcome::Ignored);
            results.all.push(TestResult { test: test.clone(), outcome });
            results.attempts.extend((started.len() == 1).then(|| (test.clone(), *attempts)));
        }
        for (artifact, own) in not_started {
            let list = || libtest::list(Command::new(path_of(artifact)), &["--ignored".into()]);
            let listed = ignored.entry(path_of(artifact)).or_insert_with(|| list().ok());
            if listed.as_ref().is_some_and(|listed| listed.contains(test)) {
                results.all.push(TestResult { test: own.clone(), outcome: Outcome::Ignored });
            }
        }
    }
    dedup_results(&mut results.all);
    results
}

/// Adds the tests that named themselves in a binary, or in a run, that passed as a whole.
pub fn add_named<'a>(
    results: &mut Vec<TestResult>,
    named: impl Iterator<Item = &'a Test>,
    all_passed: bool,
) {
    let passed_whole = |binary: &str| {
        let test = Test { name: None, binary: binary.into() };
        results.binary_search(&TestResult { test, outcome: Outcome::Passed }).is_ok()
    };
    let is_new = |test: &Test| results.binary_search_by_key(&test, |it| &it.test).is_err();
    let new = named.filter(|test| is_new(test) && (all_passed || passed_whole(&test.binary)));
    let new =
        Vec::from_iter(new.map(|test| TestResult { test: test.clone(), outcome: Outcome::Passed }));
    results.extend(new);
    dedup_results(results);
}

/// Adds the failures that only the tests' output showed. A binary is blamed as a whole only if none
/// of its tests is.
pub fn add_failures(results: &mut Vec<TestResult>, failed: Vec<Test>) {
    for test in failed {
        let is_blamed =
            |it: &TestResult| it.test.binary == test.binary && it.outcome == Outcome::Failed;
        if test.name.is_some() || !results.iter().any(is_blamed) {
            results.push(TestResult { test, outcome: Outcome::Failed });
        }
    }
    dedup_results(results);
}

fn path_of(artifact: &Artifact) -> &Path {
    artifact.executable.as_ref().map_or(Path::new(""), |path| path.as_std_path())
}

fn is_of_doctests(suite: &LibtestSuite) -> bool {
    suite.results.keys().any(|name| name.contains(" (line "))
}

fn could_be_of(suite: &LibtestSuite, tests: &[String]) -> bool {
    suite.summary.is_none_or(|summary| summary.total() == tests.len())
        && suite.results.keys().all(|name| tests.contains(name))
}

/// One outcome for all the tests that a suite does not name, if there are any.
fn outcome_of_unnamed(suite: &LibtestSuite) -> Option<Outcome> {
    (!suite.is_complete()).then_some(match suite.summary {
        Some(summary) if summary.failed == 0 && summary.passed == 0 => Outcome::Ignored,
        Some(summary) if summary.failed == 0 => Outcome::Passed,
        _ => Outcome::Failed,
    })
}

/// A quiet run names only its failures, so the binary is asked for the rest.
fn listed_results(
    suite: &LibtestSuite,
    binary: &Path,
    arguments: &CargoArguments,
) -> Option<BTreeMap<String, Outcome>> {
    let (summary, given) = (suite.summary?, &arguments.for_libtest()[..]);
    let list = |arguments: &[String]| libtest::list(Command::new(binary), arguments).ok();
    let mut results = BTreeMap::from_iter(list(given)?.into_iter().map(|it| (it, Outcome::Passed)));
    if summary.ignored > 0 {
        let ignored = list(&[&["--ignored".into()], given].concat())?;
        results.extend(ignored.into_iter().map(|name| (name, Outcome::Ignored)));
    }
    results.extend(suite.results.clone().into_iter().filter(|(_, it)| *it == Outcome::Failed));
    summary.agrees_with(results.values()).then_some(results)
}
