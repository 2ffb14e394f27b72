//! The types of the JSON report. They mirror the model, so that the model can change while the
//! report's schema stays as promised.

use mcdc_logic::{Criterion, Pair, Vector};
use mcdc_run as run;
use mcdc_run::site::{Cause, Kind};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize)]
pub struct Report<'a> {
    pub schema: u32,
    pub criterion: Criterion,
    pub strict: bool,
    pub paths: &'a [String],
    pub totals: Totals,
    pub without_generated_tests: Option<Totals>,
    pub gate: Gate<'a>,
    pub decisions: Vec<Decision<'a>>,
    pub unmeasured: Vec<Unmeasured<'a>>,
    pub not_compiled: Vec<NotCompiled<'a>>,
    pub functions: Vec<Function<'a>>,
    pub statements: Option<Vec<Statement<'a>>>,
    pub mutants: Option<Vec<Mutant<'a>>>,
    pub justifications: Vec<Justification<'a>>,
    pub exclusions: Vec<Exclusion<'a>>,
    pub files: Vec<File<'a>>,
    pub per_test: bool,
    pub runs: Vec<Run<'a>>,
    pub tests: Vec<Test<'a>>,
    pub requirement_list: Option<RequirementList<'a>>,
    pub requirements: Option<Vec<Requirement<'a>>>,
}

#[derive(Serialize)]
pub struct Totals {
    pub conditions: usize,
    pub covered: usize,
    pub justified: usize,
    pub infeasible: usize,
    pub levels: BTreeMap<&'static str, Ratio>,
}

#[derive(Serialize)]
pub struct Ratio {
    pub met: usize,
    pub total: usize,
}

#[derive(Serialize)]
pub struct Gate<'a> {
    pub passed: bool,
    pub scope: Option<&'a str>,
    pub failures: Vec<String>,
    pub thresholds: Vec<Threshold<'a>>,
}

#[derive(Serialize)]
pub struct JsonPosition<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

#[derive(Serialize)]
pub struct Expansion<'a> {
    #[serde(rename = "expansion")]
    pub call: JsonPosition<'a>,
    pub arguments: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
pub struct Decision<'a> {
    pub id: &'a str,
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub function: &'a str,
    pub kind: Kind,
    pub text: &'a str,
    pub conditions: Vec<Condition<'a>>,
    pub vectors: Vec<Seen<'a>>,
    pub missing: Vec<Missing<'a>>,
    pub warnings: &'a [String],
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Condition<'a> {
    pub text: &'a str,
    pub line: usize,
    pub column: usize,
    pub status: &'static str,
    pub pair: Option<Pair>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_by_generate: Option<SearchFailure<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traced: Option<bool>,
}

#[derive(Serialize)]
pub struct SearchFailure<'a> {
    pub reason: &'a str,
    pub detail: Option<&'a str>,
}

#[derive(Serialize)]
pub struct Seen<'a> {
    pub values: &'a Vector,
    pub outcome: bool,
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct Missing<'a> {
    pub values: &'a Vector,
    pub outcome: bool,
    pub inputs: BTreeMap<&'a str, &'a str>,
    pub needs: Vec<String>,
}

#[derive(Serialize)]
pub struct Unmeasured<'a> {
    pub id: &'a str,
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub function: &'a str,
    pub kind: Kind,
    pub text: &'a str,
    pub cause: Cause,
    pub reason: &'a str,
    pub justification: Option<&'a str>,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct NotCompiled<'a> {
    pub file: &'a str,
    pub line: usize,
    pub item: &'a str,
    pub cfg: &'a str,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Function<'a> {
    pub id: &'a str,
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub name: &'a str,
    pub entered: bool,
    pub requirements: Vec<&'a str>,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Statement<'a> {
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub reached: bool,
    pub justification: Option<&'a str>,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Mutant<'a> {
    pub id: &'a str,
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    pub end_line: usize,
    pub end_column: usize,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub function: &'a str,
    pub decision: Option<&'a str>,
    pub kind: &'static str,
    pub text: &'a str,
    pub replacement: &'a str,
    pub status: &'static str,
    pub reused: bool,
    pub test: Option<String>,
    pub ran_by: Vec<String>,
    pub reason: Option<String>,
    pub inputs: BTreeMap<&'a str, &'a str>,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Justification<'a> {
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    pub condition: Option<usize>,
    pub mutants: bool,
    pub reason: &'a str,
    pub needed: bool,
    pub standing: Option<&'static str>,
}

#[derive(Serialize)]
pub struct Exclusion<'a> {
    pub file: &'a str,
    pub lines: Option<[usize; 2]>,
    pub item: Option<&'a str>,
    pub reason: &'a str,
    pub conditions: usize,
}

#[derive(Serialize)]
pub struct File<'a> {
    pub file: &'a str,
    pub sha256: &'a str,
    pub totals: Totals,
}

#[derive(Serialize)]
pub struct Run<'a> {
    pub tool_version: &'a str,
    pub toolchain: &'a str,
    pub target: &'a str,
    pub features: &'a [String],
    pub arguments: &'a [String],
    pub commit: Option<&'a str>,
    pub only_marked: bool,
    pub transport: run::Transport,
    pub strict: bool,
    pub dirty: Option<bool>,
    pub command: Option<&'a str>,
    pub profile: Option<&'a str>,
    pub runner: &'a [String],
    pub flags: &'a BTreeMap<String, Vec<String>>,
    pub inputs: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub edited: &'a BTreeMap<String, String>,
    pub cross_check: Option<&'a [String]>,
}

#[derive(Serialize)]
pub struct Test<'a> {
    pub name: String,
    pub binary: &'a str,
    pub result: &'static str,
    pub requirements: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Requirement<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub tests: Vec<String>,
    pub passed: usize,
    pub functions: &'a BTreeSet<String>,
    pub conditions: usize,
    pub covered: usize,
    pub justified: usize,
    pub open: Vec<OpenCondition<'a>>,
    pub lacks: Vec<String>,
}

#[derive(Serialize)]
pub struct OpenCondition<'a> {
    #[serde(flatten)]
    pub place: JsonPosition<'a>,
    #[serde(flatten)]
    pub expansion: Option<Expansion<'a>>,
    pub text: &'a str,
}

#[derive(Serialize)]
pub struct RequirementList<'a> {
    pub file: &'a str,
    pub sha256: &'a str,
}

#[derive(Serialize)]
pub struct Threshold<'a> {
    pub level: &'static str,
    pub paths: Option<&'a str>,
    pub threshold: String,
    pub met: usize,
    pub total: usize,
    pub reached: bool,
}
