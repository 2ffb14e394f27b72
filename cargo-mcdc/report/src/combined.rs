//! Writes the output of `cargo mcdc suggest --combined`: one table of tests for each function.

use super::escape::CsvWriter;
use super::expansions::ExpansionGroup;
use super::json::{expansion, schema::Expansion};
use super::sheet::{CaseFormats, CaseSheet, input_cells, input_map, input_names};
use super::suggestions::{JsonDecision, findings};
use mcdc_coverage::{Coverage, Decision};
use mcdc_logic::{Criterion, Vector};
use mcdc_solve::{AdviceTable, CombinedCase, Expected, Input};
use mcdc_system::wording::count;
use serde::Serialize;
use std::io::{self, Write};

pub struct CombinedSuggestions<'a> {
    pub criterion: Criterion,
    pub functions: Vec<CombinedFunction<'a>>,
}

pub struct CombinedFunction<'a> {
    /// There is at least one.
    pub decisions: Vec<ExpansionGroup<'a>>,
    pub coverage: &'a Coverage,
    pub advice: &'a AdviceTable,
    pub cases: Vec<CombinedCase>,
}

#[derive(Serialize)]
struct CombinedJson<'a> {
    schema: u32,
    criterion: Criterion,
    functions: Vec<JsonFunction<'a>>,
}

#[derive(Serialize)]
struct JsonFunction<'a> {
    file: &'a str,
    function: &'a str,
    decisions: Vec<JsonGroup<'a>>,
    cases: Vec<JsonCase<'a>>,
}

#[derive(Serialize)]
struct JsonGroup<'a> {
    #[serde(flatten)]
    first: JsonDecision<'a>,
    /// The other expansions that lack the same vectors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alike: Vec<Expansion<'a>>,
}

#[derive(Serialize)]
struct JsonCase<'a> {
    #[serde(serialize_with = "input_map")]
    inputs: &'a [Input],
    outcomes: Vec<Option<bool>>,
    from: Vec<JsonOrigin<'a>>,
}

#[derive(Serialize)]
struct JsonOrigin<'a> {
    decision: usize,
    values: &'a Vector,
}

fn sources(case: &CombinedCase) -> impl Iterator<Item = JsonOrigin<'_>> {
    case.expected.iter().enumerate().filter_map(|(decision, expected)| match expected {
        Expected::Missing(values, _) => Some(JsonOrigin { decision, values }),
        _ => None,
    })
}

fn outcome(expected: &Expected) -> Option<bool> {
    if let Expected::Missing(_, outcome) | Expected::Follows(outcome) = expected {
        Some(*outcome)
    } else {
        None
    }
}

fn outcome_cell(expected: &Expected) -> String {
    let none = if *expected == Expected::NotReached { "-" } else { "" };
    outcome(expected).map_or(none.into(), |outcome| outcome.to_string())
}

impl CombinedSuggestions<'_> {
    fn summary(&self) -> String {
        let cases = || self.functions.iter().flat_map(|function| &function.cases);
        let vectors = count(cases().flat_map(sources).count(), "missing vector");
        format!("{} would give {vectors} ({})", count(cases().count(), "case"), self.criterion)
    }
}

impl CaseFormats for CombinedSuggestions<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for function in &self.functions {
            sheet(function).write_text(out)?;
            writeln!(out)?;
        }
        writeln!(out, "{}", self.summary())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.summary())?;
        self.functions.iter().try_for_each(|function| {
            writeln!(out).and_then(|()| sheet(function).write_markdown(out))
        })
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let functions =
            self.functions.iter().map(|CombinedFunction { decisions, advice, cases, .. }| {
                let cases = cases.iter().map(|case| JsonCase {
                    inputs: &case.inputs,
                    outcomes: case.expected.iter().map(outcome).collect(),
                    from: sources(case).collect(),
                });
                let (file, function) =
                    (&decisions[0].first.file, &decisions[0].first.site.function);
                JsonFunction {
                    file,
                    function,
                    decisions: decisions
                        .iter()
                        .map(|alike| JsonGroup {
                            first: JsonDecision::new(alike.first, advice.of(alike.first)),
                            alike: alike.all[1..]
                                .iter()
                                .filter_map(|it| expansion(it.site.expansion.as_ref()))
                                .collect(),
                        })
                        .collect(),
                    cases: cases.collect(),
                }
            });
        serde_json::to_writer_pretty(
            &mut *out,
            &CombinedJson { schema: 1, criterion: self.criterion, functions: functions.collect() },
        )?;
        writeln!(out)
    }

    /// Each function has columns of its own, and so a header of its own.
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Vec::new();
        for function in self.functions.iter().filter(|function| !function.cases.is_empty()) {
            let CaseSheet { mut header, rows: cases, legend, .. } = sheet(function);
            let first = header.len() - 1 - legend.len();
            for (name, [_, code, place]) in header[first..].iter_mut().zip(legend) {
                *name = format!("{name}: {code} ({place})");
            }
            let Decision { file, site, .. } = function.decisions[0].first;
            let place = [file.clone(), site.function.clone()];
            rows.push([&["file".into(), "function".into()], &header[..]].concat());
            rows.extend(cases.iter().map(|case| [&place, &case[..]].concat()));
        }
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut csv = CsvWriter::new(out)?;
        for mut row in rows {
            row.resize(width, String::new());
            csv.row(row)?;
        }
        csv.finish()
    }
}

fn sheet(CombinedFunction { decisions, coverage, advice, cases }: &CombinedFunction) -> CaseSheet {
    let Decision { file, site, .. } = decisions[0].first;
    let (place, code) = (Some(file.clone()), site.function.clone());
    let mut sheet = CaseSheet { place, code, ..CaseSheet::default() };
    let names = input_names(cases.iter().map(|case| &case.inputs[..]));
    sheet.header.extend(["case"].iter().chain(&names).map(|name| name.to_string()));
    for (k, alike) in decisions.iter().enumerate() {
        let (name, decision) = (format!("D{}", k + 1), alike.first);
        let calls = alike.calls(coverage, usize::MAX);
        sheet.notes.extend(calls.iter().map(|it| ("note", format!("{name} is {it}"))));
        sheet.notes.extend(
            findings(advice.of(decision)).map(|(kind, remark)| (kind, format!("{name}, {remark}"))),
        );
        sheet.legend.push([
            name.clone(),
            decision.site.text.clone(),
            format!("line {}{}", decision.site.extent.start.line, alike.in_each()),
        ]);
        sheet.header.push(name);
    }
    sheet.header.push("from".into());
    for (k, case) in cases.iter().enumerate() {
        let from: Vec<_> = sources(case)
            .map(|source| format!("D{} {}", source.decision + 1, source.values))
            .collect();
        let cells = [(k + 1).to_string()].into_iter().chain(input_cells(&names, &case.inputs));
        sheet.rows.push(
            cells.chain(case.expected.iter().map(outcome_cell)).chain([from.join(", ")]).collect(),
        );
    }
    sheet
}
