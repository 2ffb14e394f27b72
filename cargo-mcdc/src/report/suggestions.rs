//! What `cargo mcdc suggest` says of each decision, in each of its formats.

use super::escape::CsvWriter;
use super::finding::inputs_in_words;
use super::sheet::{Cases, Sheet, input_cells, input_names};
use super::suite::Case;
use crate::coverage::Decision;
use crate::logic::{Criterion, Vector};
use crate::wording::count;
use serde::Serialize;
use std::io::{self, Write};

pub struct Suggestions<'a> {
    pub criterion: Criterion,
    /// Those with gaps or warnings, each with its advice.
    pub decisions: Vec<&'a Decision>,
}

#[derive(Serialize)]
struct Json<'a> {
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
    function: &'a str,
    kind: &'static str,
    text: &'a str,
    path: &'a [String],
    conditions: Vec<JsonCondition<'a>>,
    missing: Vec<Case<'a>>,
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

impl<'a> From<&'a Decision> for JsonDecision<'a> {
    fn from(Decision { id, file, site, statuses, advice, .. }: &'a Decision) -> Self {
        let conditions = site.conditions.iter().zip(statuses);
        let conditions = conditions.map(|(one, status)| JsonCondition {
            text: &one.text,
            status: status.name(),
            reason: status.reason(),
        });
        Self {
            id,
            file,
            line: site.extent.start.line,
            column: site.extent.start.column,
            function: &site.function,
            kind: site.kind.name(),
            text: &site.text,
            path: &advice.path,
            conditions: conditions.collect(),
            missing: advice.missing.iter().map(Case::from).collect(),
            minimal: !advice.may_have_spare,
            warnings: &advice.warnings,
        }
    }
}

impl Suggestions<'_> {
    pub(super) fn summary(&self) -> String {
        let total =
            |of: fn(&Decision) -> usize| self.decisions.iter().map(|one| of(one)).sum::<usize>();
        let (gaps, infeasible) =
            (total(|one| one.gaps().count()), total(|one| one.advice.infeasible.len()));
        let vectors = count(total(|one| one.advice.missing.len()), "new vector");
        let criterion = self.criterion;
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

impl Cases for Suggestions<'_> {
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for decision in &self.decisions {
            sheet(decision).write_text(out)?;
            writeln!(out)?;
        }
        writeln!(out, "{}", self.summary())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.summary())?;
        self.decisions.iter().try_for_each(|decision| {
            writeln!(out).and_then(|()| sheet(decision).write_markdown(out))
        })
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let decisions = self.decisions.iter().map(|&decision| decision.into()).collect();
        serde_json::to_writer_pretty(
            &mut *out,
            &Json { schema: 1, criterion: self.criterion, decisions },
        )?;
        writeln!(out)
    }

    /// A row for each missing vector and each remark.
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out)?;
        csv.row([
            "file", "line", "function", "decision", "path", "kind", "vector", "result", "inputs",
            "remark",
        ])?;
        for decision @ Decision { file, site, advice, .. } in &self.decisions {
            let (line, path) = (site.extent.start.line.to_string(), advice.path.join("; "));
            let mut row = |rest: [&str; 5]| {
                csv.row(
                    [file, &line, &site.function, &site.text, &path]
                        .map(String::as_str)
                        .into_iter()
                        .chain(rest),
                )
            };
            for missing in &advice.missing {
                row([
                    "missing",
                    &missing.vector.to_string(),
                    &missing.outcome.to_string(),
                    &inputs_in_words(missing),
                    "",
                ])?;
            }
            findings(decision).try_for_each(|(kind, remark)| row([kind, "", "", "", &remark]))?;
        }
        csv.finish()
    }
}

/// Why gaps cannot close, the warnings, and whether the search was cut short.
pub(super) fn findings(decision: &Decision) -> impl Iterator<Item = (&'static str, String)> {
    let advice = &decision.advice;
    let infeasible =
        advice.infeasible.iter().map(|(k, reason)| ("infeasible", format!("C{}: {reason}", k + 1)));
    let warnings = advice.warnings.iter().map(|warning| ("warning", warning.clone()));
    let spare = advice.may_have_spare.then(|| ("note", "fewer vectors may do".into()));
    infeasible.chain(warnings).chain(spare)
}

fn sheet(decision: &Decision) -> Sheet {
    let Decision { file, site, statuses, advice, .. } = decision;
    let start = site.extent.start;
    let place = Some(format!("{file}:{}:{} in {}", start.line, start.column, site.function));
    let mut sheet = Sheet { place, code: site.text.clone(), ..Sheet::default() };
    for (k, (condition, status)) in site.conditions.iter().zip(statuses).enumerate() {
        sheet.legend.push([format!("C{}", k + 1), condition.text.clone(), status.name().into()]);
        sheet.header.push(format!("C{}", k + 1));
    }
    let names = input_names(advice.missing.iter().map(|missing| &missing.inputs[..]));
    sheet.header.extend(["result"].iter().chain(&names).map(|name| name.to_string()));
    for missing in &advice.missing {
        let values = missing.vector.0.iter().map(|&value| Vector::letter(value).to_string());
        sheet.rows.push(
            values
                .chain([missing.outcome.to_string()])
                .chain(input_cells(&names, &missing.inputs))
                .collect(),
        );
    }
    sheet.notes.extend(advice.path.iter().map(|step| ("path", format!("`{step}`"))));
    sheet.notes.extend(findings(decision));
    sheet
}
