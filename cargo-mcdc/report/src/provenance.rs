//! Describes how a run was made, with its toolchain, flags and tests, for the HTML, Markdown and
//! CSV reports.

use crate::escape::CsvWriter;
use crate::results::ReportInput;
use mcdc_coverage::Coverage;
use mcdc_run::{Outcome, Provenance, TestResult};
use mcdc_system::wording::count;
use std::collections::BTreeSet;
use std::io::{self, Write};

pub struct RunFact {
    pub name: String,
    pub value: String,
    pub is_code: bool,
}

/// Everything that a run records about itself, except the hashes of its inputs.
pub fn facts(run: &Provenance) -> Vec<RunFact> {
    let prose = |name: &str, value: &str| RunFact {
        name: name.into(),
        value: value.into(),
        is_code: false,
    };
    let words = |name: &str, words: &[String]| match words {
        [] => prose(name, "none"),
        _ => RunFact { is_code: true, ..prose(name, &words.join(" ")) },
    };
    let mut facts = vec![
        prose("Tool", &format!("cargo-mcdc {}", run.tool_version)),
        prose("Mode", if run.strict { "strict" } else { "default" }),
        prose("Commit", &commit_in_words(run)),
        prose("Toolchain", &run.toolchain),
        prose("Target", &run.target),
        prose("Transport", &run.transport.to_string()),
        words("Features", &run.features),
        words("Cargo arguments", &run.arguments),
    ];
    // A run of format 1 does not say.
    if let Some(command) = &run.command {
        facts.extend([
            words("Command", std::slice::from_ref(command)),
            words("Runner", &run.runner),
        ]);
    }
    facts.extend(run.profile.iter().map(|profile| prose("Profile", profile)));
    facts.extend(run.flags.iter().map(|(unit, flags)| words(&format!("Flags of {unit}"), flags)));
    let edited = Vec::from_iter(run.edited.keys().cloned());
    facts.extend((!edited.is_empty()).then(|| words("Comments or layout edited since", &edited)));
    let measured =
        if run.only_marked { "only what is marked with #[mcdc]" } else { "all that was compiled" };
    facts.push(prose("Code measured", measured));
    facts.push(prose(
        "Tests without probes",
        &match run.cross_check.as_deref() {
            None => "not run".into(),
            Some([]) => "each had the same result".into(),
            Some(differences) => differences.join("; "),
        },
    ));
    facts
}

pub fn commit_in_words(run: &Provenance) -> String {
    match (&run.commit, run.dirty) {
        (None, _) => "unknown".into(),
        (Some(commit), Some(true)) => format!("{commit}, with changes that are not committed"),
        (Some(commit), Some(false)) => format!("{commit}, clean"),
        (Some(commit), None) => commit.clone(),
    }
}

/// A test's result, with the ids of the requirements that it verifies.
pub struct TestRow<'a> {
    pub name: String,
    pub binary: &'a str,
    pub outcome: Outcome,
    pub requirements: Vec<&'a str>,
}

impl ReportInput<'_> {
    pub(crate) fn test_rows(&self) -> Vec<TestRow<'_>> {
        let Coverage { results, traceability, .. } = self.coverage;
        let rows = results.iter().map(|TestResult { test, outcome }| {
            let ids = traceability.iter().filter_map(|all| all.by_test.get(test)).flatten();
            TestRow {
                name: test.to_string(),
                binary: &test.binary,
                outcome: *outcome,
                requirements: ids.map(String::as_str).collect(),
            }
        });
        rows.collect()
    }

    /// Such as `12 passed, 0 failed, 1 ignored`.
    pub(crate) fn outcomes_in_words(&self) -> String {
        let having = |outcome: Outcome| {
            let all = self.coverage.results.iter().filter(|it| it.outcome == outcome);
            format!("{} {}", all.count(), outcome.name())
        };
        let usual = [Outcome::Passed, Outcome::Failed, Outcome::Ignored].map(having).join(", ");
        match self.coverage.results.iter().filter(|it| it.outcome == Outcome::Unknown).count() {
            0 => usual,
            unknown => format!("{usual}, {unknown} with no verdict"),
        }
    }

    /// The project and its commit, for the head of a printed page.
    pub(crate) fn origin(&self) -> String {
        let commits = BTreeSet::from_iter(self.coverage.provenance.iter().map(commit_in_words));
        match Vec::from_iter(commits).as_slice() {
            [commit] => format!("{}, commit {commit}", self.name()),
            all => format!("{}, {}: {}", self.name(), count(all.len(), "commit"), all.join("; ")),
        }
    }
}

/// Writes `NAME.provenance.csv`, which goes beside the CSV report.
pub fn write_csv(results: &ReportInput, out: &mut dyn Write) -> io::Result<()> {
    let mut csv = CsvWriter::new(out)?;
    csv.row(["item", "run", "name", "value", "binary", "requirements"])?;
    csv.row(["fact", "", "Criterion", &results.coverage.criterion.to_string(), "", ""])?;
    csv.row(["fact", "", "Verdict", &results.verdict_in_words(), "", ""])?;
    if let Some(list) = &results.coverage.traceability {
        csv.row(["input", "", &list.file, &list.sha256, "", ""])?;
    }
    for (run, number) in results.coverage.provenance.iter().zip(1..) {
        let number: &str = &format!("{number}");
        facts(run)
            .iter()
            .try_for_each(|it| csv.row(["fact", number, &it.name, &it.value, "", ""]))?;
        run.inputs
            .iter()
            .try_for_each(|(file, hash)| csv.row(["input", number, file, hash, "", ""]))?;
    }
    for TestRow { name, binary, outcome, requirements } in results.test_rows() {
        csv.row(["test", "", &name, outcome.name(), binary, &requirements.join(", ")])?;
    }
    csv.finish()
}
