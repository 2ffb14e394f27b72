//! Builds and runs the tests, leaving out or mending generated ones, until all that are left pass.

use super::results::{AssertingTest, Evaluated};
use super::truth::{renamed, still_does_as_it_says};
use crate::accepted::{AcceptedCode, AcceptedItem, substituting};
use crate::audit::HostValues;
use anyhow::{Result, bail, ensure};
use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use mcdc_coverage::{Coverage, GENERATED_MODULE};
use mcdc_measure::Measurement;
use mcdc_measure::cargo::{Workspace, with_call_sites};
use mcdc_measure::instrument::Overlay;
use mcdc_run::{Outcome, Run, Test, Witnesses};
use mcdc_source::{Position, Unit};
use mcdc_system::exit::Exit;
use mcdc_system::status::say;
use mcdc_system::wording::count;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::{env, fs};

/// A longer result is cut short where it is quoted.
const MAX_QUOTED: usize = 80;

/// How the tests are run, and how a run is judged.
pub struct TriageRun<'a> {
    pub workspace: &'a Workspace,
    /// Runs each test on its own, past any failure. With a filter, only the tests that it names.
    pub measure: &'a dyn Fn(Overlay, Option<&str>) -> Result<Measurement>,
    pub judge: &'a dyn Fn(Run) -> Result<Coverage>,
}

/// What is wrong with a generated item.
pub struct Defect {
    pub reason: String,
    /// A true name for the test with new results, and that test under its old name. `None` if it
    /// has to go.
    pub mended: Option<(String, String)>,
}

pub struct Triage {
    pub(super) accepted: AcceptedCode,
    /// By the index of the accepted item.
    pub(super) defects: BTreeMap<usize, Defect>,
    /// Of the tests as they will be, all of which pass. It is never saved, since they are not yet so.
    pub(super) coverage: Coverage,
}

impl TriageRun<'_> {
    /// Fails if anything but a generated test is at fault.
    pub fn run(&self) -> Result<Triage> {
        let (accepted, mut defects) = (AcceptedCode::find(self.workspace), BTreeMap::new());
        say("Running", "the tests, each on its own");
        // Each round finds a defect, or gives up on mending a test, so the rounds end.
        loop {
            let overlay = overlay(&accepted.items, &defects, BTreeMap::new());
            let mut measurement = (self.measure)(overlay, None)?;
            let found = match measurement.result.take() {
                None => uncompiled(self.workspace, &accepted.items, &defects, &measurement)?,
                Some((_, run)) if run.tests_failed => {
                    let failed = failed(&accepted.items, &run, &measurement.log)?;
                    self.with_new_results(&accepted, &defects, failed, run)?
                }
                Some((_, run)) => {
                    let coverage = (self.judge)(run)?;
                    let is_untrue = |at: usize, code: &str| {
                        let test = witnesses(&accepted.items[at], &coverage);
                        !still_does_as_it_says(code, &coverage, &test)
                    };
                    let untrue = defects.iter().filter(|(at, defect): &(&usize, &Defect)| {
                        defect.mended.as_ref().is_some_and(|(_, code)| is_untrue(**at, code))
                    });
                    let untrue = BTreeMap::from_iter(untrue.map(|(&at, _)| (at, Defect::of(""))));
                    if untrue.is_empty() {
                        return Ok(Triage { accepted, defects, coverage });
                    }
                    untrue
                }
            };
            for (at, new) in found {
                defects
                    .entry(at)
                    .and_modify(|known: &mut Defect| known.mended = None)
                    .or_insert(new);
            }
        }
    }

    /// A defect for each test that `failed` in `run`, with its new results where they can be had.
    fn with_new_results(
        &self,
        accepted: &AcceptedCode,
        defects: &BTreeMap<usize, Defect>,
        failed: BTreeSet<usize>,
        run: Run,
    ) -> Result<BTreeMap<usize, Defect>> {
        let mut found = BTreeMap::from_iter(failed.iter().map(|&at| (at, Defect::of("it fails"))));
        let records = tempfile::tempdir_in(self.workspace.our_directory())?;
        let record = |at: usize| records.path().join(at.to_string());
        let new = failed.into_iter().filter(|at| !defects.contains_key(at));
        let parsed = |at: usize| Some((at, AssertingTest::parse(&accepted.items[at].code)?));
        let tests = Vec::from_iter(new.filter_map(parsed));
        if tests.is_empty() {
            return Ok(found);
        }
        say("Observing", &format!("the new results of {}", count(tests.len(), "failing test")));
        tests.iter().try_for_each(|(at, _)| fs::write(record(*at), ""))?;
        let recorders = tests.iter().map(|(at, test)| (*at, test.recording(&record(*at))));
        (self.measure)(
            overlay(&accepted.items, defects, recorders.collect()),
            Some(GENERATED_MODULE),
        )?;

        let host = self.host_values(accepted, &run);
        for (at, test) in tests {
            let (item, record) = (&accepted.items[at], fs::read_to_string(record(at))?);
            let evaluated = Evaluated::all_in(&record);
            let Some(first) = evaluated.iter().find(|it| !it.holds) else { continue };
            let [now, was] = [first.actual, first.expected].map(|it| host.hide(it));
            let respellings = test
                .respellings(&evaluated, &accepted.crates[&item.paths[0].0])
                .filter(|all| all.iter().all(|it| host.hide(&it.now) == it.now));
            let mended =
                respellings.map(|all| (renamed(&item.name, &test, &all), test.rewritten(&all)));
            let reason =
                format!("it expects `{was:.MAX_QUOTED$}`, and now gets `{now:.MAX_QUOTED$}`");
            found.insert(at, Defect { reason, mended });
        }
        Ok(found)
    }

    /// What must not get into a new result.
    fn host_values(&self, accepted: &AcceptedCode, run: &Run) -> HostValues {
        let files = accepted.crates.values().flatten();
        let texts = Vec::from_iter(files.map(|file| file.tokens.source().to_owned()));
        let inputs = run.provenance.iter().flat_map(|it| it.inputs.keys());
        let mut tests = Command::new("");
        tests.envs(env::vars_os());
        HostValues::new(self.workspace, &tests, &BTreeMap::new(), inputs, &Vec::from_iter(&texts))
    }
}

impl Defect {
    fn of(reason: &str) -> Self {
        Self { reason: reason.into(), mended: None }
    }
}

/// Leaves out or mends each item that has a defect, and gives some others the code in `more`.
fn overlay(
    items: &[AcceptedItem],
    defects: &BTreeMap<usize, Defect>,
    more: BTreeMap<usize, String>,
) -> Overlay {
    let mended = defects.iter().map(|(at, it)| (at, it.mended.as_ref().map_or("", |it| &it.1)));
    let all = mended.chain(more.iter().map(|(at, code)| (at, &**code)));
    substituting(all.map(|(&at, code)| (&items[at], code)))
}

/// The items that rustc refused. Fails if it refused none that can still be left out.
fn uncompiled(
    workspace: &Workspace,
    items: &[AcceptedItem],
    defects: &BTreeMap<usize, Defect>,
    measurement: &Measurement,
) -> Result<BTreeMap<usize, Defect>> {
    let item_at = |span: &DiagnosticSpan| {
        let file = workspace.name_of(&workspace.root().join(&span.file_name));
        let start = Position { line: span.line_start, column: span.column_start };
        let holds = |it: &AcceptedItem| {
            it.file == file && (it.extent.start..it.extent.end).contains(&start)
        };
        items
            .iter()
            .position(holds)
            .filter(|at| defects.get(at).is_none_or(|it| it.mended.is_some()))
    };
    let all = measurement.artifacts.diagnostics.iter();
    let (errors, mut found) =
        (all.filter(|it| it.level == DiagnosticLevel::Error), BTreeMap::new());
    for error in errors.clone() {
        let primary = error.spans.iter().filter(|span| span.is_primary);
        if let Some(at) = primary.flat_map(with_call_sites).find_map(item_at) {
            found.entry(at).or_insert_with(|| {
                Defect::of(&format!("it no longer compiles: {}", error.message))
            });
        }
    }
    if found.is_empty() {
        let rendered = String::from_iter(errors.filter_map(|it| it.rendered.as_deref()));
        let said = if rendered.is_empty() { &measurement.log } else { &rendered };
        bail!(Exit::BuildFailed.because(format!(
            "the tests do not build, and no generated test is the cause\n{}",
            said.trim_end()
        )));
    }
    say("Leaving", &format!("out {} that rustc refuses", count(found.len(), "generated item")));
    Ok(found)
}

/// The items that failed. Fails if any other test did.
fn failed(items: &[AcceptedItem], run: &Run, log: &str) -> Result<BTreeSet<usize>> {
    let (mut generated, mut others) = (BTreeSet::new(), Vec::new());
    for result in run.results.iter().filter(|it| it.outcome == Outcome::Failed) {
        match items.iter().position(|item| is_run_as(item, &result.test, &run.test_crates)) {
            Some(at) => drop(generated.insert(at)),
            None => others.push(format!("`{}`", result.test)),
        }
    }
    let names = if others.is_empty() { log.trim_end().into() } else { others.join(", ") };
    ensure!(
        others.is_empty() && !generated.is_empty(),
        Exit::TestFailed.because(format!(
            "`update` changes only generated tests, and others failed: {names}\n\
             help: make them pass, and run it again"
        ))
    );
    Ok(generated)
}

pub fn is_run_as(item: &AcceptedItem, test: &Test, crates: &BTreeMap<String, Unit>) -> bool {
    let (root, name) = (crates.get(&test.binary).map(|it| &it.root), test.name.as_ref());
    let is_it = |(own_root, path): &(String, String)| {
        Some(own_root) == root && name.is_some_and(|name| name.replace("r#", "") == *path)
    };
    item.is_test && item.paths.iter().any(is_it)
}

/// The tests of `coverage` that `item` is. It is several if several crates have its file.
pub fn witnesses(item: &AcceptedItem, coverage: &Coverage) -> Witnesses {
    let is_it = |&at: &usize| is_run_as(item, &coverage.tests[at], &coverage.test_crates);
    (0..coverage.tests.len()).filter(is_it).collect()
}
