//! The first page of the HTML report: the verdict, the totals, the files, the justifications and
//! exclusions, and how the run was made.

use super::page::Pages;
use super::requirement_pages::RequirementPages;
use crate::finding::Finding;
use crate::requirements::{Matrix, RequirementRow};
use crate::results::ReportInput;
use crate::topic::Topic;
use askama::Template;
use mcdc_coverage::{GapStanding, Totals};
use mcdc_system::wording::count;
use std::cmp::Reverse;

/// How many functions the ranking names.
const RANKED: usize = 10;
/// How many rows a list of gaps has at most. The walk leads to the others.
const MAX_GAPS_LISTED: usize = 1000;
/// How many requirements the overview shows of a list that has pages of its own.
const MAX_UNMET_LISTED: usize = 50;

#[derive(Template)]
#[template(path = "html/overview.html", whitespace = "minimize")]
pub struct Overview<'a> {
    results: &'a ReportInput<'a>,
    pages: &'a Pages<'a>,
    requirements: &'a RequirementPages<'a>,
    matrix: Option<&'a Matrix<'a>>,
    files: Vec<FileRow<'a>>,
    failing: Vec<&'a Finding<'a>>,
    lists: Vec<FindingList<'a>>,
}

struct FileRow<'a> {
    name: &'a str,
    page: &'a str,
    totals: Totals,
    /// How many gaps it has, as the walk counts them.
    gaps: usize,
    failing: usize,
}

struct FindingList<'a> {
    topic: Topic,
    findings: Vec<&'a Finding<'a>>,
    /// How many of them are shown.
    limit: usize,
}

impl<'a> Overview<'a> {
    pub fn new(
        results: &'a ReportInput<'a>,
        pages: &'a Pages<'a>,
        requirements: &'a RequirementPages<'a>,
        matrix: Option<&'a Matrix<'a>>,
    ) -> Self {
        let is_failing = |it: &&Finding| it.standing == Some(GapStanding::Failing);
        let mut files = Vec::from_iter(pages.by_file().map(|parts| {
            let file = parts[0].file;
            let findings = results.findings_in(file.name);
            let gaps = findings.iter().filter(|it| it.standing.is_some()).count();
            let failing = findings.iter().filter(is_failing).count();
            FileRow { name: file.name, page: &parts[0].name, totals: file.totals(), gaps, failing }
        }));
        if pages.is_mixed() {
            files.sort_by_key(|file| Reverse(file.failing));
        }
        let mut failing = Vec::from_iter(results.findings.iter().filter(is_failing));
        failing.sort_by_key(|it| it.is_implied);
        // The rest are too many for one page, and are best read in their source.
        let listed =
            Topic::ALL.into_iter().filter(|it| !matches!(it, Topic::Gap | Topic::NeverReached));
        let lists = listed.map(|topic| {
            let mut findings =
                Vec::from_iter(results.findings.iter().filter(|it| it.topic == topic));
            findings.sort_by_key(|it| (it.standing.is_none(), it.standing, it.is_implied));
            let limit = if topic == Topic::MissedMutant { MAX_GAPS_LISTED } else { usize::MAX };
            FindingList { topic, findings, limit }
        });
        let lists = lists.filter(|list| !list.findings.is_empty()).collect();
        Self { results, pages, requirements, matrix, files, failing, lists }
    }

    /// All requirements if they fit. Else the first that lack something, of which those with code
    /// or tests come first, since a long list is mostly about other software.
    fn requirement_rows(&self, matrix: &'a Matrix<'a>) -> Vec<&'a RequirementRow<'a>> {
        if self.requirements.separate().is_empty() {
            return matrix.requirements.iter().collect();
        }
        let mut unmet = matrix.unmet();
        unmet.sort_by_key(|row| (row.requirement.places.is_empty(), row.tests.is_empty()));
        unmet.truncate(MAX_UNMET_LISTED);
        unmet
    }

    /// Breaks down the number of gaps by kind, since it differs from the number of uncovered
    /// conditions.
    fn gaps_in_words(&self) -> String {
        let each = Topic::ALL.into_iter().filter_map(|topic| {
            let gaps = self
                .results
                .findings
                .iter()
                .filter(|it| it.topic == topic && it.standing.is_some());
            let number =
                Some(gaps.map(Finding::weight).sum()).filter(|&number: &usize| number > 0)?;
            let conditions = count(self.results.totals.mcdc().missed(), "condition");
            Some(match topic {
                Topic::Gap => format!(
                    "{}, with {conditions} uncovered or infeasible",
                    count(number, "decision")
                ),
                Topic::NeverEntered => format!("{} never entered", count(number, "function")),
                Topic::NeverReached => format!("{} never reached", count(number, "statement")),
                Topic::MissedMutant => count(number, "missed mutant"),
                Topic::Untraced => {
                    format!("{} that tests of requirements do not cover", count(number, "decision"))
                }
                Topic::Unmeasured => count(number, "unmeasured decision"),
                Topic::NotCompiled => format!("{} of code not compiled", count(number, "piece")),
                _ => format!("{} no longer needed", count(number, "justification")),
            })
        });
        Vec::from_iter(each).join("; ")
    }
}
