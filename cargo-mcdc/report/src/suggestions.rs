//! Writes the output of `cargo mcdc suggest`: the missing vectors of each decision.

use super::escape::CsvWriter;
use super::expansions::{ExpansionGroup, tag};
use super::json::{expansion, schema::Expansion};
use super::remark::Remark;
use super::sheet::{CaseFormats, CaseSheet, input_cells, input_names};
use super::suite::JsonVector;
use mcdc_coverage::{Coverage, Decision, Verdict};
use mcdc_logic::{Criterion, Vector};
use mcdc_solve::{Advice, AdviceTable, MissingVector};
use mcdc_system::wording::count;
use serde::Serialize;
use std::io::{self, Write};

pub struct Suggestions<'a> {
    pub coverage: &'a Coverage,
    /// The decisions that have gaps or warnings.
    pub decisions: Vec<&'a Decision>,
    pub advice: &'a AdviceTable,
}

#[derive(Serialize)]
struct SuggestionsJson<'a> {
    schema: u32,
    criterion: Criterion,
    decisions: Vec<JsonDecision<'a>>,
}

#[derive(Serialize)]
pub(super) struct JsonDecision<'a> {
    id: &'a str,
    file: &'a str,
    line: usize,
    column: usize,
    #[serde(flatten)]
    expansion: Option<Expansion<'a>>,
    function: &'a str,
    kind: &'static str,
    text: &'a str,
    path: &'a [String],
    conditions: Vec<JsonCondition<'a>>,
    missing: Vec<JsonVector<'a>>,
    minimal: bool,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct JsonCondition<'a> {
    text: &'a str,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

impl<'a> JsonDecision<'a> {
    pub(super) fn new(decision: &'a Decision, advice: &'a Advice) -> Self {
        let Decision { id, file, site, .. } = decision;
        let conditions = site.conditions.iter().zip(0..).map(|(one, k)| JsonCondition {
            text: &one.text,
            status: advice.status(decision, k),
            reason: advice.reason(decision, k),
        });
        Self {
            id,
            file,
            line: site.extent.start.line,
            column: site.extent.start.column,
            expansion: expansion(site.expansion.as_ref()),
            function: &site.function,
            kind: site.kind.name(),
            text: &site.text,
            path: &advice.path,
            conditions: conditions.collect(),
            missing: advice.missing.iter().map(JsonVector::from).collect(),
            minimal: !advice.may_have_spare,
            warnings: &advice.warnings,
        }
    }
}

impl Suggestions<'_> {
    fn sheets(&self) -> impl Iterator<Item = CaseSheet> {
        ExpansionGroup::group(self.decisions.iter().copied(), &Verdict::default()).into_iter().map(
            |alike| {
                let mut sheet = sheet(alike.first, self.advice.of(alike.first));
                sheet.place.iter_mut().for_each(|place| *place += &alike.in_each());
                let calls = alike.calls(self.coverage, usize::MAX);
                sheet.notes.extend(calls.iter().map(|it| ("note", it.to_string())));
                sheet
            },
        )
    }

    pub(super) fn summary(&self) -> String {
        let advice = || self.decisions.iter().map(|one| self.advice.of(one));
        let gaps: usize = self.decisions.iter().map(|one| one.gaps().count()).sum();
        let infeasible: usize = advice().map(|one| one.infeasible.len()).sum();
        let vectors = count(advice().map(|one| one.missing.len()).sum(), "new vector");
        let criterion = self.coverage.criterion;
        match (gaps, infeasible) {
            (0, _) => format!("no decision has a gap ({criterion})"),
            (_, 0) => format!("{vectors} would close {} ({criterion})", count(gaps, "gap")),
            _ => format!(
                "{vectors} would close {} of {} ({criterion}); no test can close the rest",
                gaps - infeasible,
                count(gaps, "gap")
            ),
        }
    }
}

impl CaseFormats for Suggestions<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for sheet in self.sheets() {
            sheet.write_text(out)?;
            writeln!(out)?;
        }
        writeln!(out, "{}", self.summary())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.summary())?;
        self.sheets().try_for_each(|sheet| writeln!(out).and_then(|()| sheet.write_markdown(out)))
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let decisions =
            self.decisions.iter().map(|one| JsonDecision::new(one, self.advice.of(one))).collect();
        serde_json::to_writer_pretty(
            &mut *out,
            &SuggestionsJson { schema: 1, criterion: self.coverage.criterion, decisions },
        )?;
        writeln!(out)
    }

    /// A row for each missing vector and each remark.
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out)?;
        csv.row([
            "file",
            "line",
            "function",
            "decision",
            "path",
            "kind",
            "vector",
            "result",
            "inputs",
            "remark",
            "expansion",
        ])?;
        for decision @ Decision { file, site, .. } in &self.decisions {
            let advice = self.advice.of(decision);
            let (line, path) = (site.extent.start.line.to_string(), advice.path.join("; "));
            let mut row = |rest: [&str; 5]| {
                csv.row(
                    [file, &line, &site.function, &site.text, &path]
                        .map(String::as_str)
                        .into_iter()
                        .chain(rest)
                        .chain([&*tag(self.coverage, decision.location())]),
                )
            };
            for missing in &advice.missing {
                row([
                    "missing",
                    &missing.vector.to_string(),
                    &missing.outcome.to_string(),
                    &Remark::how_to_produce(missing).to_string(),
                    "",
                ])?;
            }
            findings(advice).try_for_each(|(kind, remark)| row([kind, "", "", "", &remark]))?;
        }
        csv.finish()
    }
}

/// Why gaps cannot close, the warnings, and whether the search was cut short.
pub(super) fn findings(advice: &Advice) -> impl Iterator<Item = (&'static str, String)> {
    let infeasible =
        advice.infeasible.iter().map(|(k, reason)| ("infeasible", format!("C{}: {reason}", k + 1)));
    let warnings = advice.warnings.iter().map(|warning| ("warning", warning.clone()));
    let spare = advice.may_have_spare.then(|| ("note", "fewer vectors may do".into()));
    infeasible.chain(warnings).chain(spare)
}

fn sheet(decision: &Decision, advice: &Advice) -> CaseSheet {
    let Decision { file, site, .. } = decision;
    let start = site.extent.start;
    let place = Some(format!("{file}:{}:{} in {}", start.line, start.column, site.function));
    let mut sheet = CaseSheet { place, code: site.text.clone(), ..CaseSheet::default() };
    for (k, condition) in site.conditions.iter().enumerate() {
        sheet.legend.push([
            format!("C{}", k + 1),
            condition.text.clone(),
            advice.status(decision, k).into(),
        ]);
        sheet.header.push(format!("C{}", k + 1));
    }
    let useful = Vec::from_iter(advice.missing.iter().map(MissingVector::useful_inputs));
    let names = input_names(useful.iter().map(Vec::as_slice));
    sheet.header.extend(["result"].iter().chain(&names).map(|name| name.to_string()));
    for missing in &advice.missing {
        let values = missing.vector.0.iter().map(|&value| Vector::letter(value).to_string());
        sheet.rows.push(
            values
                .chain([missing.outcome.to_string()])
                .chain(input_cells(&names, &missing.inputs))
                .collect(),
        );
        if !missing.needs.is_empty() {
            let lead = if advice.missing.len() > 1 {
                format!("for {},", missing.vector)
            } else {
                String::new()
            };
            sheet.notes.push(("needs", Remark::plain(lead).needs(missing).to_string()));
        }
    }
    sheet.notes.extend(advice.path.iter().map(|step| ("path", format!("`{step}`"))));
    sheet.notes.extend(findings(advice));
    sheet
}
