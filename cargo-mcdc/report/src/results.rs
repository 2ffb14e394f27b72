//! The input of every report: the coverage, the gate's verdict, the advice, and where the sources
//! are.

use super::finding::{self, Finding};
use super::grouping::Grouping;
use mcdc_coverage::{Coverage, Totals, Verdict};
use mcdc_solve::AdviceTable;
use std::path::Path;

pub struct ReportInput<'a> {
    pub coverage: &'a Coverage,
    pub verdict: &'a Verdict,
    pub advice: &'a AdviceTable,
    pub totals: Totals,
    /// Grouped by macro, and sorted by file and place.
    pub findings: Vec<Finding<'a>>,
    /// The top of the git checkout, or the workspace's root where there is none.
    pub repository: &'a Path,
    pub root: &'a Path,
    /// The workspace's members, which diagnostics name.
    pub packages: &'a [cargo_metadata::Package],
}

impl<'a> ReportInput<'a> {
    pub fn new(
        root: &'a Path,
        coverage: &'a Coverage,
        verdict: &'a Verdict,
        advice: &'a AdviceTable,
    ) -> Self {
        let repository = root.ancestors().find(|above| above.join(".git").exists());
        Self {
            coverage,
            verdict,
            advice,
            totals: coverage.totals(),
            findings: Grouping::ByMacro.apply(finding::all(coverage, verdict, advice)),
            repository: repository.unwrap_or(root),
            root,
            packages: &[],
        }
    }

    /// How many of the conditions with advice are proved to have no pair.
    pub fn infeasible(&self) -> usize {
        self.advice.infeasible_among(&self.coverage.decisions)
    }

    /// What to call the workspace.
    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The path of a source from the top of the repository, which is how code hosts know it.
    pub fn repository_path(&self, file: &str) -> String {
        let prefix = self.root.strip_prefix(self.repository).into_iter().flatten();
        let mut parts: Vec<_> = prefix.map(|part| part.to_string_lossy()).collect();
        for part in file.split('/') {
            if part == ".." && parts.last().is_some_and(|last| last != "..") {
                parts.pop();
            } else {
                parts.push(part.into());
            }
        }
        parts.join("/")
    }

    pub(crate) fn ungrouped_findings(&self) -> Vec<Finding<'a>> {
        finding::all(self.coverage, self.verdict, self.advice)
    }

    pub(crate) fn findings_by_call(&self) -> Vec<Finding<'a>> {
        Grouping::ByCall.apply(self.ungrouped_findings())
    }

    pub fn findings_in(&self, file: &str) -> &[Finding<'a>] {
        let rest = &self.findings[self.findings.partition_point(|one| one.file < file)..];
        &rest[..rest.partition_point(|one| one.file == file)]
    }

    /// Such as `Gate passed for new gaps`.
    pub fn verdict_in_words(&self) -> String {
        let result = if self.verdict.passed() { "passed" } else { "failed" };
        let scope = self.verdict.scope.as_ref().map(|scope| format!(" for {scope}"));
        let judges_more = !self.coverage.paths.is_empty() && !self.verdict.is_for_some_files;
        let whole = if judges_more { ", over all files" } else { "" };
        format!("Gate {result}{}{whole}", scope.unwrap_or_default())
    }

    /// Why it failed, or else each threshold that was reached.
    pub fn reasons(&self) -> Vec<String> {
        match self.verdict.passed() {
            true => self.verdict.reached.iter().map(ToString::to_string).collect(),
            false => self.verdict.failures.iter().map(ToString::to_string).collect(),
        }
    }

    /// Such as `masking`, or `masking, strict`.
    pub fn criterion_in_words(&self) -> String {
        let mode = if self.coverage.is_strict() { ", strict" } else { "" };
        format!("{}{mode}", self.coverage.criterion)
    }

    /// What `report PATH` or `--only` left in view, if it left anything out.
    pub fn view_in_words(&self) -> Option<String> {
        let paths = &self.coverage.paths;
        (!paths.is_empty()).then(|| format!("only {} is shown", paths.join(", ")))
    }

    /// The criterion, and then each level that was measured, one to a line.
    pub fn levels_in_words(&self) -> Vec<String> {
        let levels = self.totals.levels().into_iter().map(|(level, ratio)| {
            format!("{level} coverage: {ratio} ({} of {})", ratio.met, ratio.total)
        });
        [format!("criterion: {}", self.criterion_in_words())].into_iter().chain(levels).collect()
    }
}
