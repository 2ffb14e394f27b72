//! Splits the sources into pages that are small enough to open quickly, and finds the page of a
//! line.

use super::walk::Walk;
use crate::results::ReportInput;
use mcdc_coverage::{FileCoverage, GapStanding};
use mcdc_solve::AdviceTable;
use mcdc_source::source_hash;
use std::ops::Range;

/// The most rows, of source and of tables, that a page should hold.
pub const MAX_ROWS: usize = 4000;

pub struct HtmlPage<'a> {
    pub file: FileCoverage<'a>,
    /// Counted from 1.
    pub lines: Range<usize>,
    /// Safe as a file's name and in a link, on any system.
    pub name: String,
    pub index: usize,
}

/// Sorted by file and line.
pub struct Pages<'a> {
    all: Vec<HtmlPage<'a>>,
    /// The walk through all gaps, and the one through those that fail the gate.
    pub gaps: Walk,
    pub failing: Walk,
}

impl<'a> Pages<'a> {
    pub fn new(results: &ReportInput<'a>) -> Self {
        let mut all = Vec::new();
        for file in results.coverage.files() {
            let stem = stem(file.name);
            for (part, lines) in
                split_into_line_ranges(file, results.advice).into_iter().enumerate()
            {
                let name = match part {
                    0 => format!("{stem}.html"),
                    _ => format!("{stem}-{}.html", part + 1),
                };
                all.push(HtmlPage { file, lines, name, index: all.len() });
            }
        }
        let pages = Self { all, gaps: Walk::default(), failing: Walk::default() };
        // The findings are sorted by file and line, so the indexes of their pages are sorted too.
        let walk = |is_stop: fn(GapStanding) -> bool| {
            let stops = results.findings.iter().filter(|it| it.standing.is_some_and(is_stop));
            Walk::new(stops.map(|it| pages.at(it.file, it.extent.start.line).index).collect())
        };
        let (gaps, failing) = (walk(|_| true), walk(|it| it == GapStanding::Failing));
        Self { gaps, failing, ..pages }
    }

    /// Whether some gaps fail the gate and others do not, so that a reader has a choice of walks.
    pub fn is_mixed(&self) -> bool {
        (1..self.gaps.stops()).contains(&self.failing.stops())
    }

    pub fn by_file(&self) -> impl Iterator<Item = &[HtmlPage<'a>]> {
        self.all.chunk_by(|one, next| one.file.name == next.file.name)
    }

    /// The page that shows a line of one of the report's files.
    pub fn at(&self, file: &str, line: usize) -> &HtmlPage<'a> {
        let after =
            self.all.partition_point(|one| (one.file.name, one.lines.start) <= (file, line));
        &self.all[after.saturating_sub(1)]
    }

    /// The address of a line, from the top of the report. `None` in a file that is not shown.
    pub fn address(&self, file: &str, line: usize) -> Option<String> {
        Some(format!("{}#L{line}", self.address_of_page(file, line)?))
    }

    pub fn address_of_page(&self, file: &str, line: usize) -> Option<String> {
        let page = (!self.all.is_empty()).then(|| self.at(file, line))?;
        (page.file.name == file).then(|| format!("source/{}", page.name))
    }

    /// The addresses of the last stop of `walk` before `page`, and of the first after it. `stop` is
    /// the CSS class of its stops.
    pub fn around(&self, walk: &Walk, stop: &str, page: Option<usize>) -> Option<[String; 2]> {
        let [before, after] = walk.around(page)?.map(|index| &self.all[index].name);
        Some([format!("source/{before}#last-{stop}"), format!("source/{after}#first-{stop}")])
    }
}

/// Fit for a file's name or an element's id. The hash keeps apart the paths that differ only in case
/// or in what is replaced.
pub fn stem(path: &str) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    let name: String = path.chars().map(plain).collect();
    format!("{}-{}", &name[name.len().saturating_sub(80)..], &source_hash(path)[..8])
}

/// A decision stays on one page with its table.
fn split_into_line_ranges(file: FileCoverage, advice: &AdviceTable) -> Vec<Range<usize>> {
    let end = file.source.text.lines().count() + 1;
    let mut decisions = file.decisions.iter().peekable();
    let mut parts = Vec::new();
    let (mut start, mut rows, mut open_until) = (1, 0, 0);
    for line in 1..end {
        if rows >= MAX_ROWS && line > open_until {
            parts.push(start..line);
            (start, rows) = (line, 0);
        }
        rows += 1;
        while let Some(decision) = decisions.next_if(|one| one.site.extent.start.line <= line) {
            rows += decision.statuses.len()
                + decision.vectors.len()
                + advice.of(decision).missing.len();
            open_until = open_until.max(decision.site.extent.end.line);
        }
    }
    parts.push(start..end);
    parts
}
