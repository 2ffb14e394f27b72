//! Writes CSV for a spreadsheet: a row for each condition, and for each other thing that is
//! counted.

use super::escape::CsvWriter;
use super::expansions::tag;
use super::mutant;
use super::remark::{Remark, in_words, uncovered_in_words};
use super::requirements::{RequirementRow, implemented_by};
use super::results::ReportInput;
use mcdc_coverage::{
    Coverage, Decision, FileCoverage, Location, PlacedMutant, Requirement, Status,
};
use mcdc_run::Witnesses;
use mcdc_solve::Advice;
use mcdc_source::Position;
use mcdc_system::wording::{count, one_line};
use std::io::{self, Write};

const HEADER: [&str; 22] = [
    "item",
    "file",
    "line",
    "column",
    "function",
    "id",
    "kind",
    "decision",
    "condition",
    "text",
    "status",
    "reason",
    "vector 1",
    "outcome 1",
    "test 1",
    "vector 2",
    "outcome 2",
    "test 2",
    "missing",
    "requirements",
    "traced",
    "expansion",
];

/// Excel moves the rest of a longer cell into the next row.
const CELL_CHARACTERS: usize = 32_000;

#[derive(Default)]
struct CsvRow<'a> {
    item: &'a str,
    at: Option<Position>,
    function: &'a str,
    id: &'a str,
    kind: &'a str,
    decision: &'a str,
    condition: String,
    text: &'a str,
    status: &'a str,
    reason: String,
    /// The vector, the outcome and a test, for each half of the pair.
    evidence: [[String; 3]; 2],
    missing: String,
    requirements: String,
    traced: &'a str,
    expansion: String,
}

pub fn write(results: &ReportInput, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = CsvWriter::new(out)?;
    writer.row(HEADER)?;
    for file in results.coverage.files() {
        let coverage = results.coverage;
        let conditions = file
            .decisions
            .iter()
            .flat_map(|decision| conditions(coverage, decision, results.advice.of(decision)));
        let mutants = file.mutants().map(|one| mutant(results, one));
        for row in conditions
            .chain(mutants)
            .chain(visits(coverage, file))
            .chain(exceptions(coverage, file))
        {
            writer.row(row.cells(file.name))?;
        }
    }
    for row in results.matrix().iter().flat_map(|matrix| &matrix.requirements) {
        writer.row(requirement(row, &row.code().join(", "), &row.status()).cells(""))?;
    }
    writer.finish()
}

impl CsvRow<'_> {
    fn cells(&self, file: &str) -> Vec<String> {
        let line = self.at.map(|at| at.line.to_string()).unwrap_or_default();
        let column = self.at.map(|at| at.column.to_string()).unwrap_or_default();
        let Self { item, function, id, kind, decision, text, status, .. } = *self;
        let mut cells = vec![item, file, &line, &column, function, id, kind, decision];
        cells.extend([&self.condition, text, status, &self.reason]);
        cells.extend(self.evidence.as_flattened().iter().map(String::as_str));
        cells.extend([&*self.missing, &self.requirements, self.traced, &self.expansion]);
        let fitted = |cell: &str| one_line(&cell[..cell.floor_char_boundary(CELL_CHARACTERS)]);
        cells.into_iter().map(fitted).collect()
    }
}

fn conditions<'a>(
    coverage: &Coverage,
    decision: &'a Decision,
    advice: &'a Advice,
) -> impl Iterator<Item = CsvRow<'a>> {
    let missing = advice.missing.iter().map(|one| Remark::missing(one).to_string());
    let missing = missing.collect::<Vec<_>>().join("; ");
    let site = &decision.site;
    let evidence = |index: usize| {
        let seen = &decision.vectors[index];
        [seen.vector.to_string(), seen.outcome.to_string(), first_test(coverage, &seen.tests)]
    };
    decision.statuses.iter().enumerate().map(move |(index, status)| CsvRow {
        item: "condition",
        at: Some(site.conditions[index].extent.start),
        function: &site.function,
        id: &decision.id,
        kind: site.kind.name(),
        decision: &site.text,
        condition: format!("C{}", index + 1),
        text: &site.conditions[index].text,
        status: advice.status(decision, index),
        reason: match advice.reason(decision, index) {
            None if status.is_gap() => Remark::plain(uncovered_in_words(decision, index))
                .with_search(decision, index)
                .to_string(),
            Some(reason) if status.rule().is_some() => {
                Remark::plain(reason).with_rule(status).to_string()
            }
            reason => reason.unwrap_or_default().into(),
        },
        evidence: match status {
            Status::Covered(Some(pair)) => pair.map(evidence),
            _ => Default::default(),
        },
        missing: if status.is_gap() { missing.clone() } else { String::new() },
        requirements: String::new(),
        traced: match decision.traced.as_ref().and_then(|traced| traced.met[index]) {
            Some(true) => "yes",
            Some(false) => "no",
            None => "",
        },
        expansion: tag(coverage, decision.location()),
    })
}

fn mutant<'a>(results: &'a ReportInput, placed: PlacedMutant<'a>) -> CsvRow<'a> {
    let (one, coverage) = (placed.mutant, results.coverage);
    let catcher = one.outcome.tests().filter(|_| one.outcome.is_caught());
    let why_missed = || one.is_missed().then(|| mutant::fate_in_words(coverage, placed));
    let test = catcher.map(|tests| first_test(coverage, tests)).unwrap_or_default();
    CsvRow {
        item: "mutant",
        at: Some(placed.location.extent.start),
        function: placed.function,
        id: &one.id,
        kind: one.mutation.kind().row().name,
        // A point has no decision, and only its replacement tells one of its mutants from the next.
        decision: placed.decision.map_or(placed.label, |it| &it.site.text),
        condition: one.mutation.condition().map(|it| format!("C{}", it + 1)).unwrap_or_default(),
        text: if placed.decision.is_some() { placed.text } else { &one.replacement },
        status: one.status.name(),
        reason: one
            .status
            .justification()
            .map(String::from)
            .or_else(why_missed)
            .unwrap_or_default(),
        evidence: [[String::new(), String::new(), test], Default::default()],
        missing: in_words(results.advice.killing_inputs(one)),
        expansion: tag(coverage, placed.location),
        ..CsvRow::default()
    }
}

/// The functions and the statements.
fn visits<'a>(coverage: &Coverage, file: FileCoverage<'a>) -> impl Iterator<Item = CsvRow<'a>> {
    let visit = |item, code: Location, id, tests: &Witnesses| CsvRow {
        item,
        at: Some(code.extent.start),
        expansion: tag(coverage, code),
        id,
        status: if tests.is_empty() { "uncovered" } else { "covered" },
        evidence: [[String::new(), String::new(), first_test(coverage, tests)], Default::default()],
        ..CsvRow::default()
    };
    let functions = file.functions.iter().map(move |one| CsvRow {
        function: &one.site.name,
        requirements: implemented_by(coverage, one).join(", "),
        ..visit("function", one.location(), &one.id, &one.entered_by)
    });
    let statements = file.statements.into_iter().flatten();
    functions.chain(statements.map(move |one| {
        let row = visit("statement", one.location(), &one.id, &one.reached_by);
        match &one.justification {
            Some(reason) => CsvRow { status: "justified", reason: reason.clone(), ..row },
            None => row,
        }
    }))
}

/// What is unmeasured, not compiled or excluded, and the justifications that are not needed.
fn exceptions<'a>(coverage: &Coverage, file: FileCoverage<'a>) -> impl Iterator<Item = CsvRow<'a>> {
    let unmeasured = file.unmeasured.iter().map(|one| CsvRow {
        item: "unmeasured",
        at: Some(one.site.extent.start),
        function: &one.site.function,
        id: &one.id,
        kind: one.site.kind.name(),
        decision: &one.site.text,
        status: if one.justification.is_some() { "justified" } else { one.site.cause.name() },
        reason: one.justification.as_ref().unwrap_or(&one.site.reason).clone(),
        expansion: tag(coverage, one.location()),
        ..CsvRow::default()
    });
    let not_compiled = file.not_compiled.iter().map(|one| CsvRow {
        item: "not-compiled",
        at: Some(one.site.extent.start),
        function: &one.site.item,
        status: "not-compiled",
        reason: one.site.cfg.clone(),
        ..CsvRow::default()
    });
    let exclusions = file.exclusions.iter().map(|one| CsvRow {
        item: "exclusion",
        at: one.extent.map(|extent| extent.start),
        function: one.item.as_deref().unwrap_or_default(),
        status: "excluded",
        reason: one.reason.clone(),
        ..CsvRow::default()
    });
    let needless = file.justifications.iter().filter(|one| !one.needed).map(|one| CsvRow {
        item: "justification",
        at: Some(one.extent.start),
        status: "needless",
        reason: one.reason.clone(),
        ..CsvRow::default()
    });
    unmeasured.chain(not_compiled).chain(exclusions).chain(needless)
}

fn requirement<'a>(row: &'a RequirementRow, code: &'a str, status: &'a str) -> CsvRow<'a> {
    let Requirement { id, text, conditions, covered, .. } = row.requirement;
    CsvRow {
        item: "requirement",
        function: code,
        id,
        text,
        status,
        reason: format!("its tests cover {covered} of {}", count(*conditions, "condition")),
        evidence: [[String::new(), String::new(), row.tests.join(", ")], Default::default()],
        missing: Vec::from_iter(row.open(usize::MAX).iter().map(Remark::to_string)).join("; "),
        ..CsvRow::default()
    }
}

fn first_test(coverage: &Coverage, tests: &Witnesses) -> String {
    tests.first().map(|&test| coverage.test_name(&coverage.tests[test])).unwrap_or_default()
}
