//! Runs the tests once more without probes, and compares the results.

use super::artifacts::Artifacts;
use super::build::{Build, FinishedBuild};
use super::invoke::{CargoInvocation, Purpose, TestOutput};
use crate::cargo::{MessageFormat, output::CargoResult};
use anyhow::Result;
use mcdc_system::status::say;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

impl Build<'_> {
    /// Describes each result that differs. If there are any, the second run's output is shown.
    pub(super) fn differences(&self, ended: &FinishedBuild) -> Result<Vec<String>> {
        if let Some(suite) = self.suite(ended.nested.as_ref()) {
            return suite.differences(ended.finished.status);
        }
        say("Running", "the tests again, without probes");
        let cargo = CargoInvocation {
            purpose: Purpose::CrossChecking,
            workspace: self.workspace,
            session: &ended.session,
            config: &self.arguments.config(),
            arguments: &ended.arguments,
            runner: self.runner,
            per_test: false,
            format: &MessageFormat::default(),
            inbox: None,
            starts: None,
            nested: None,
        };
        let mut artifacts = Artifacts::default();
        let (plain, log) = cargo.run(TestOutput::Captured, &mut artifacts, &mut |_| {})?;
        let differences = match plain.built {
            Some(true) => between(&ended.finished, &plain),
            _ => vec!["the tests do not build without probes".into()],
        };
        if !differences.is_empty() {
            let errors = artifacts.diagnostics.iter().filter(|_| plain.built != Some(true));
            let errors = String::from_iter(errors.flat_map(|it| it.rendered.clone()));
            // A failure to write to standard error cannot be reported anywhere.
            let _ = io::stderr().write_all((errors + &log).as_bytes());
        }
        Ok(differences)
    }
}

fn between(probed: &CargoResult, plain: &CargoResult) -> Vec<String> {
    let [with, without] = [probed, plain].map(by_name);
    let describe =
        |all: Option<&Vec<&str>>| all.map_or("did not run".into(), |it| it.join(" and "));
    let names = BTreeSet::from_iter(with.keys().chain(without.keys()));
    let differing = names.into_iter().filter(|name| with.get(*name) != without.get(*name));
    let difference = |name: &&String| {
        format!(
            "`{name}` {} with probes, and {} without",
            describe(with.get(name)),
            describe(without.get(name))
        )
    };
    let mut all = Vec::from_iter(differing.map(difference));
    let [with, without] = [probed, plain].map(totals);
    if all.is_empty() && with != without {
        all.push(format!("with probes {with}, and without them {without}"));
    }
    all
}

/// The outcomes of the tests with each name, in the order of their binaries. A quiet run names only
/// its failures.
fn by_name(finished: &CargoResult) -> BTreeMap<&String, Vec<&'static str>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (name, test) in &finished.events.tests {
        all.entry(&name.test).or_default().extend(test.outcomes.iter().map(|it| it.name()));
    }
    // Under nextest, any lines of libtest's are only part of a test's captured output.
    let suites = finished.suites.iter().filter(|_| finished.events.tests.is_empty());
    for (name, outcome) in suites.flat_map(|suite| &suite.results) {
        all.entry(name).or_default().push(outcome.name());
    }
    all.retain(|_, outcomes| !outcomes.is_empty());
    all
}

fn totals(finished: &CargoResult) -> String {
    let verdict = if finished.status.success() { "passed" } else { "failed" };
    let suites = finished.suites.iter().filter(|_| finished.events.tests.is_empty());
    match suites.flat_map(|suite| suite.summary).map(|it| it.passed).sum() {
        0usize => format!("the run {verdict}"),
        passed => format!("the run {verdict} ({passed} passed)"),
    }
}
