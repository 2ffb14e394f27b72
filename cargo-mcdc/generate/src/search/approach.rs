//! For each open goal, the decisions that stand between a call and it.
//!
//! They are read off the source: those before it in its function, and then those before each call of
//! that function. The [`PathTree`](super::path_tree::PathTree) says which of them a case has reached.

use crate::goals::{Goal, Site};
use mcdc_coverage::{Coverage, Function};
use mcdc_source::has_word;
use std::collections::HashMap;

/// Those further off say little about the way on.
const MAX_STAGES: usize = 6;

#[derive(Default)]
pub struct Approaches(HashMap<Site, Vec<Vec<Site>>>);

impl Approaches {
    pub fn new(coverage: &Coverage, goals: &[Goal]) -> Self {
        let lines: HashMap<&str, Vec<&str>> = coverage
            .sources
            .iter()
            .map(|(file, it)| (&**file, it.text.lines().collect()))
            .collect();
        let stages = |site: Site| {
            let (file, extent, _) = site.place(coverage);
            let Some((index, function)) = site.function(coverage) else { return vec![vec![site]] };
            let mut own = before(coverage, index, extent.start.line);
            own.retain(|other| {
                other.place(coverage).1 < extent
                    || matches!(other, Site::Function(_)) && *other != site
            });
            let name = function.site.name.rsplit("::").next().unwrap_or(file);
            let call_in = |(caller, it): (usize, &Function)| {
                let text = lines.get(&*it.file).filter(|_| caller != index)?;
                let mut within = it.site.extent.start.line..=it.site.extent.end.line;
                let line = within.find(|&line| {
                    text.get(line - 1).is_some_and(|it| has_word(it, name) && !has_word(it, "fn"))
                })?;
                before(coverage, caller, line).first().copied()
            };
            let callers = coverage.functions.iter().enumerate().filter_map(call_in).collect();
            [site]
                .into_iter()
                .chain(own)
                .take(MAX_STAGES)
                .map(|site| vec![site])
                .chain([callers])
                .collect()
        };
        Self(goals.iter().map(|goal| (goal.site, stages(goal.site))).collect())
    }

    /// From `site` itself backwards. The sites of one stage are on different ways to it.
    pub fn to(&self, site: Site) -> &[Vec<Site>] {
        self.0.get(&site).map_or(&[], Vec::as_slice)
    }
}

/// A function's decisions up to a line, the last first, and then its entry.
fn before(coverage: &Coverage, function: usize, line: usize) -> Vec<Site> {
    let Function { file, site, .. } = &coverage.functions[function];
    let first = coverage
        .decisions
        .partition_point(|it| (&it.file, it.site.extent.start) < (file, site.extent.start));
    let end = coverage
        .decisions
        .partition_point(|it| (&it.file, it.site.extent.start.line) <= (file, line));
    (first..end).rev().map(Site::Decision).chain([Site::Function(function)]).collect()
}
