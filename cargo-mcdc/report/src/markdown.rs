//! Markdown for a pull request or a wiki: the verdict, the ladder, and a table for each topic.

use super::escape::{markdown_code_cell as code, markdown_text as prose};
use super::finding::{Finding, Topic};
use super::results::Results;
use askama::Template;
use mcdc_coverage::Standing;
use std::io::{self, Write};

#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct Document<'a> {
    results: &'a Results<'a>,
    sections: Vec<(&'static str, Vec<&'a Finding<'a>>)>,
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(render(results).map_err(io::Error::other)?.as_bytes())
}

/// What matters most comes first, since a host may cut the text short.
pub fn render(results: &Results) -> askama::Result<String> {
    let with = |standing| results.findings.iter().filter(move |one| one.standing == standing);
    let mut sections = vec![
        ("Failing the gate", with(Some(Standing::Failing)).collect::<Vec<_>>()),
        ("Gaps that the gate allows", with(Some(Standing::Tolerated)).collect()),
    ];
    for topic in [Topic::Justified, Topic::Excluded, Topic::Unmeasured, Topic::NotCompiled] {
        sections.push((topic.heading(), with(None).filter(|one| one.topic == topic).collect()));
    }
    sections.push(("Old gaps", with(Some(Standing::Old)).collect()));
    sections.retain(|(_, findings)| !findings.is_empty());
    Document { results, sections }.render()
}

impl Finding<'_> {
    fn markdown_row(&self) -> String {
        let place = code(&format!("{}:{}", self.file, self.extent.start.line));
        let mut sentences = vec![prose(&self.headline)];
        sentences.extend(self.remarks.iter().map(|remark| remark.set(prose, code)));
        format!("| {place} | {} | {} |", code(self.code.unwrap_or("")), sentences.join(" <br>"))
    }
}
