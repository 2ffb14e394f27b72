//! Random functions behave the same when measured, and their vectors are what an oracle says.
//!
//! `MCDC_SEEDS=100..200 cargo test differential` tries other programs.

mod expressions;
mod oracle;
mod patterns;
mod program;

use crate::project::{Outcome, Project};
use oracle::Decision;
use program::Program;
use serde_json::Value;
use std::ops::Range;

const FUNCTIONS: usize = 25;

fn seeds() -> Range<u64> {
    let text = std::env::var("MCDC_SEEDS").unwrap_or_else(|_| "0..1".to_owned());
    let (start, end) = text.split_once("..").expect("MCDC_SEEDS is a range, such as 0..10");
    start.parse().unwrap()..end.parse().unwrap()
}

fn calls(outcome: &Outcome) -> Vec<&str> {
    outcome.stdout.lines().filter(|line| line.starts_with("call ")).collect()
}

fn reported(decision: &Value) -> Decision {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let vectors = decision["vectors"].as_array().unwrap().iter();
    Decision {
        kind: text(&decision["kind"]),
        text: text(&decision["text"]),
        vectors: vectors.map(|one| (text(&one["values"]), one["outcome"] == true)).collect(),
    }
}

fn compare(seed: u64, edition: u32, transport: &str) {
    let program = Program::random(seed, FUNCTIONS, edition);
    let project = Project::library(&program.source);
    project.write("Cargo.toml", project.read("Cargo.toml").replace("2024", &edition.to_string()));
    project.write("src/support.rs", include_str!("support.rs.in"));
    let case = format!("seed {seed}, edition {edition}, {transport}");

    let plain = project.cargo(&["test", "--lib", "--", "--nocapture"]).exits(0);
    assert_eq!(calls(&plain).len(), program.results.len(), "{case}");
    for (call, result) in calls(&plain).iter().zip(&program.results) {
        assert!(call.contains(&format!(" = {result:?};")), "{case}: oracle {result:?}, {call}");
    }

    let options =
        ["test", "--lib", "--fail-under", "0", "--json", "report.json", "--transport", transport];
    let statements = if seed.is_multiple_of(2) { &["--statements"][..] } else { &[] };
    let measured = project.mcdc(&[&options, statements, &["--", "--nocapture"]].concat()).exits(0);
    assert_eq!(calls(&measured).len(), program.results.len(), "{case}");
    for (index, (measured, plain)) in calls(&measured).iter().zip(calls(&plain)).enumerate() {
        let function = index / usize::from(program::INPUTS);
        assert_eq!(*measured, plain, "{case}:\n{}", program.function(function));
    }

    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["unmeasured"], Value::Array(Vec::new()), "{case}");
    let decisions = report["decisions"].as_array().unwrap().iter();
    let mut surplus: Vec<_> =
        decisions.filter(|one| one["file"] == "src/lib.rs").map(reported).collect();
    let mut missing = program.decisions;
    missing.retain(|expected| {
        surplus.iter().position(|one| one == expected).map(|at| surplus.remove(at)).is_none()
    });
    assert!(
        missing.is_empty() && surplus.is_empty(),
        "{case}: expected {missing:#?}, found {surplus:#?}"
    );
}

#[test]
fn edition_2021() {
    seeds().for_each(|seed| compare(seed, 2021, "file"));
}

#[test]
fn edition_2024() {
    seeds().for_each(|seed| compare(seed, 2024, "file"));
}

#[test]
fn with_the_probes_of_a_device() {
    seeds().for_each(|seed| compare(seed + 1, 2024, "console"));
}
