//! Ranks functions by their gaps, to show which to test first.

use crate::results::ReportInput;
use mcdc_coverage::{Coverage, Decision, GapStanding};
use mcdc_system::wording::count;
use std::cmp::Reverse;
use std::collections::HashMap;

pub struct RankedFunction<'a> {
    pub file: &'a str,
    /// The line of its first gap.
    pub line: usize,
    pub name: &'a str,
    /// Conditions that are neither covered nor justified.
    pub gaps: usize,
    pub conditions: usize,
    pub is_entered: bool,
    standing: GapStanding,
}

impl RankedFunction<'_> {
    pub fn in_words(&self) -> String {
        let entered = if self.is_entered { "" } else { ", never entered" };
        let old = if self.standing == GapStanding::Old { ", all old" } else { "" };
        format!(
            "{} of {} not covered{entered}{old}",
            self.gaps,
            count(self.conditions, "condition")
        )
    }
}

impl<'a> ReportInput<'a> {
    /// The functions with gaps, ordered by what those mean for the gate and then by their number.
    /// Empty unless there are several.
    pub(crate) fn ranking(&self) -> Vec<RankedFunction<'a>> {
        let mut entered = HashMap::<_, bool>::new();
        for one in &self.coverage.functions {
            *entered.entry((&*one.file, &*one.site.name)).or_default() |=
                !one.entered_by.is_empty();
        }
        let mut decisions = Vec::from_iter(
            self.coverage.decisions.iter().map(|it| (running_function(self.coverage, it), it)),
        );
        decisions.sort_by_key(|(running_function, _)| *running_function);
        let mut ranking = Vec::new();
        for own in decisions.chunk_by(|(one, _), (next, _)| (one.0, one.1) == (next.0, next.1)) {
            let open = || own.iter().filter(|(_, one)| one.has_gaps());
            let Some(&((file, name, line), _)) = open().next() else { continue };
            ranking.push(RankedFunction {
                file,
                line,
                name,
                gaps: open().map(|(_, one)| one.gaps().count()).sum(),
                conditions: own.iter().map(|(_, one)| one.totals().conditions).sum(),
                is_entered: entered.get(&(file, name)) != Some(&false),
                standing: open()
                    .map(|(_, one)| self.verdict.standing(&one.id))
                    .fold(GapStanding::Old, Ord::min),
            });
        }
        ranking.sort_by_key(|one| (one.standing, Reverse(one.gaps), one.file, one.line));
        if ranking.len() > 1 { ranking } else { Vec::new() }
    }
}

/// The file and the name of the function that a decision runs in, and its line there.
fn running_function<'a>(coverage: &Coverage, decision: &'a Decision) -> (&'a str, &'a str, usize) {
    match decision
        .in_caller()
        .filter(|_| coverage.enclosing_functions(decision.location()).next().is_some())
    {
        Some(call) => (&call.file, &call.function, call.extent.start.line),
        None => (&decision.file, &decision.site.function, decision.site.extent.start.line),
    }
}
