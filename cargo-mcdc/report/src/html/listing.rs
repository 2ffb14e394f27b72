//! Prepares one source file for its page: each line, with its conditions marked and its findings.

use super::highlight::{Highlighted, class};
use super::panel::{Panel, WORST_FIRST};
use super::requirement_pages::RequirementPages;
use crate::expansions::{ExpansionGroup, LabelledExpansion};
use crate::finding::Finding;
use crate::results::ReportInput;
use mcdc_coverage::{FileCoverage, GapStanding, Totals};
use mcdc_source::Extent;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct Listing<'a> {
    pub totals: Totals,
    source: Highlighted,
    /// For each letter, the mark of the innermost condition that it belongs to.
    marks: Vec<Option<ConditionMark>>,
    /// By the offset just past their condition, the innermost first.
    labels: BTreeMap<usize, Vec<ConditionLabel>>,
    margins: BTreeMap<usize, Margin<'a>>,
}

/// What stands beside and beneath a line.
#[derive(Default)]
pub struct Margin<'a> {
    /// A class in the style sheet.
    pub shade: &'static str,
    /// That of its most serious gap.
    pub standing: Option<GapStanding>,
    /// The ids of the requirements that the code from here on implements.
    pub implements: Vec<&'a str>,
    pub panels: Vec<Panel<'a>>,
    pub notes: Vec<&'a Finding<'a>>,
    /// The file and the line of each gap in what the line's macro calls expand to.
    pub expanded: BTreeSet<(&'a str, usize)>,
}

#[derive(Clone, Copy)]
pub struct ConditionLabel {
    /// Such as 3 for C3. A lone condition needs none.
    pub number: Option<usize>,
    pub mark: ConditionMark,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ConditionMark {
    pub status: &'static str,
    /// `None` unless the condition is a gap.
    pub standing: Option<GapStanding>,
}

/// Letters of one line that lie in the same condition, or in none.
pub struct LineSegment<'a> {
    pub mark: Option<ConditionMark>,
    /// Each with its class.
    pub tokens: Vec<(Option<&'static str>, String)>,
    pub labels: &'a [ConditionLabel],
}

impl Margin<'_> {
    fn add_gap(&mut self, shade: &'static str, standing: GapStanding) {
        self.shade = shade;
        self.standing = Some(self.standing.map_or(standing, |known| known.min(standing)));
    }
}

impl<'a> Listing<'a> {
    pub fn new(
        results: &'a ReportInput<'a>,
        requirements: &'a RequirementPages<'a>,
        file: FileCoverage<'a>,
    ) -> Self {
        let source = Highlighted::new(&file.source.outline().tokens);
        let marks = vec![None; source.letters.len()];
        let mut this = Self {
            totals: file.totals(),
            source,
            marks,
            labels: BTreeMap::new(),
            margins: BTreeMap::new(),
        };
        this.mark_conditions(results, file);
        this.shade_lines(results, file);
        for (line, ids) in requirements.implemented_in(file.name) {
            this.margins.entry(line).or_default().implements = ids.iter().copied().collect();
        }
        for alike in ExpansionGroup::group(file.decisions, results.verdict) {
            let margin = this.margins.entry(alike.first.site.extent.end.line).or_default();
            margin.panels.push(Panel::new(results, requirements, alike));
        }
        for finding in results.findings_in(file.name) {
            let margin = this.margins.entry(finding.extent.start.line).or_default();
            if let Some(standing) = finding.standing {
                margin.add_gap("flagged", standing);
            }
            if !finding.is_about_conditions {
                margin.notes.push(finding);
            }
        }
        this.flag_calls(results, file);
        this
    }

    /// The gaps are shown in their macros, and a call that has some leads there.
    fn flag_calls(&mut self, results: &'a ReportInput<'a>, file: FileCoverage) {
        for finding in &results.findings {
            let Some(standing) = finding.standing else { continue };
            for LabelledExpansion { site, .. } in
                finding.expansions.iter().filter(|it| it.site.file == file.name)
            {
                let margin = self.margins.entry(site.extent.start.line).or_default();
                margin.add_gap("flagged", standing);
                margin.expanded.insert((finding.file, finding.extent.start.line));
            }
        }
    }

    pub fn margin(&self, line: usize) -> Option<&Margin<'a>> {
        self.margins.get(&line)
    }

    pub fn stretches(&self, line: usize) -> Vec<LineSegment<'_>> {
        let letters = self.source.line(line);
        let indent = letters.clone().take_while(|&at| self.source.letters[at].is_whitespace());
        let code = letters.start + indent.count();
        let offsets: Vec<usize> = letters.collect();
        let shown = |at: usize| self.marks[at].filter(|_| at >= code);
        let joined = |&one: &usize, &next: &usize| {
            shown(one) == shown(next) && (shown(one).is_none() || !self.labels.contains_key(&next))
        };
        let stretch = |offsets: &[usize]| {
            let range = offsets[0]..offsets[0] + offsets.len();
            LineSegment {
                mark: shown(range.start),
                labels: self.labels.get(&range.end).map_or(&[], Vec::as_slice),
                tokens: self.tokens(range),
            }
        };
        offsets.chunk_by(joined).map(stretch).collect()
    }

    fn tokens(&self, range: Range<usize>) -> Vec<(Option<&'static str>, String)> {
        let mut letters = self.source.letters[range.clone()].iter();
        let runs = self.source.highlights[range].chunk_by(|one, next| one == next);
        runs.map(|run| (class(run[0]), letters.by_ref().take(run.len()).collect())).collect()
    }

    fn mark_conditions(&mut self, results: &ReportInput, file: FileCoverage) {
        let standing = |id: &str, is_gap: bool| is_gap.then(|| results.verdict.standing(id));
        let mut marks: Vec<(Extent, ConditionLabel)> = Vec::new();
        for decision in file.decisions {
            marks.extend(decision.site.conditions.iter().zip(0..).map(|(condition, k)| {
                let number = (decision.statuses.len() > 1).then_some(k + 1);
                let mark = ConditionMark {
                    status: results.advice.of(decision).status(decision, k),
                    standing: standing(&decision.id, decision.statuses[k].is_gap()),
                };
                (condition.extent, ConditionLabel { number, mark })
            }));
        }
        for one in file.unmeasured {
            let mark =
                ConditionMark { status: "unmeasured", standing: standing(&one.id, one.is_gap()) };
            marks.push((one.site.extent, ConditionLabel { number: None, mark }));
        }
        // An inner condition is painted after, and so over, the one that holds it.
        marks.sort_by_key(|(extent, _)| (extent.start, Reverse(extent.end)));
        // A condition in a macro has one mark, that of its worst expansion.
        let rank = |ConditionLabel { mark, .. }: &ConditionLabel| {
            (WORST_FIRST.iter().position(|it| *it == mark.status), mark.standing)
        };
        marks.dedup_by(|(extent, next), (its_extent, kept)| {
            let is_same = (*extent, next.number) == (*its_extent, kept.number);
            if is_same && rank(next) < rank(kept) {
                *kept = *next;
            }
            is_same
        });
        for (extent, label) in marks {
            let range = self.source.range(extent);
            self.labels.entry(range.end).or_default().insert(0, label);
            self.marks[range].fill(Some(label.mark));
        }
    }

    fn shade_lines(&mut self, results: &ReportInput, file: FileCoverage) {
        let written = file.functions.chunk_by(|one, next| one.site.extent == next.site.extent);
        for all in written.filter(|all| all.iter().all(|one| one.entered_by.is_empty())) {
            let standings = all.iter().map(|one| results.verdict.standing(&one.id));
            let standing = standings.fold(GapStanding::Old, Ord::min);
            for line in all[0].site.extent.lines() {
                self.margins.entry(line).or_default().add_gap("unreached", standing);
            }
        }
        let mut shade = |lines: Range<usize>, shade| {
            lines.for_each(|line| self.margins.entry(line).or_default().shade = shade);
        };
        for (number, line) in file.lines() {
            shade(number..number + 1, if line.ran { "ran" } else { "unreached" });
        }
        let whole_file = 1..file.source.text.lines().count() + 1;
        for exclusion in file.exclusions {
            shade(exclusion.extent.map_or(whole_file.clone(), Extent::lines), "left-out");
        }
    }
}
