//! Writes Markdown for a pull request or a wiki: the verdict and the failing gaps, with the rest
//! folded.

use super::escape::{markdown_code_cell as code, markdown_text as prose};
use super::expansions::FEW;
use super::finding::Finding;
use super::requirements::RequirementRow;
use super::results::ReportInput;
use super::topic::Topic;
use askama::Template;
use mcdc_coverage::GapStanding;
use std::io::{self, Write};

/// How many open conditions a requirement's row names, since a host limits the size of the text.
const MAX_OPEN_NAMED: usize = 20;

#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct MarkdownReport<'a> {
    results: &'a ReportInput<'a>,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    heading: &'static str,
    findings: Vec<&'a Finding<'a>>,
    is_folded: bool,
}

pub fn write(results: &ReportInput, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(render(results).map_err(io::Error::other)?.as_bytes())
}

/// What matters most comes first, since a host may cut the text short.
pub fn render(results: &ReportInput) -> askama::Result<String> {
    let with = |standing| results.findings.iter().filter(move |one| one.standing == standing);
    let section = |heading, findings, is_folded| Section { heading, findings, is_folded };
    // Where the gate is narrowed, what it allows is still the work of the change in hand.
    let is_narrowed = results.verdict.scope.is_some();
    let mut sections = vec![
        section("Failing the gate", with(Some(GapStanding::Failing)).collect(), false),
        section(
            "Gaps that the gate allows",
            with(Some(GapStanding::Tolerated)).collect(),
            !is_narrowed,
        ),
    ];
    for topic in [Topic::Justified, Topic::Excluded, Topic::Unmeasured, Topic::NotCompiled] {
        sections.push(section(
            topic.heading(),
            with(None).filter(|one| one.topic == topic).collect(),
            true,
        ));
    }
    sections.push(section("Old gaps", with(Some(GapStanding::Old)).collect(), true));
    sections.retain(|section| !section.findings.is_empty());
    MarkdownReport { results, sections }.render()
}

impl Finding<'_> {
    fn markdown_row(&self) -> String {
        let place = code(&format!("{}:{}", self.file, self.extent.start.line));
        let mut sentences = vec![prose(&self.headline)];
        sentences.extend(self.sentences(FEW).iter().map(|remark| remark.render(prose, code)));
        format!("| {place} | {} | {} |", code(self.code.unwrap_or("")), sentences.join(" <br>"))
    }
}

impl RequirementRow<'_> {
    fn open_in_markdown(&self) -> String {
        Vec::from_iter(self.open(MAX_OPEN_NAMED).iter().map(|it| it.render(prose, code)))
            .join(" <br>")
    }
}

/// For a table's cell.
fn codes(all: &[impl AsRef<str>]) -> String {
    Vec::from_iter(all.iter().map(|one| code(one.as_ref()))).join(", ")
}
