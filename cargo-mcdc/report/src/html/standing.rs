//! Shows what a gap means for the gate, so that those which fail it stand out from the rest.

use crate::results::ReportInput;
use mcdc_coverage::{FileCoverage, GapStanding, GateFailure, Level, Verdict};

/// The CSS class, after a space. It is empty for what is no gap.
pub fn class(standing: Option<GapStanding>) -> &'static str {
    match standing {
        Some(GapStanding::Failing) => " failing",
        Some(GapStanding::Tolerated | GapStanding::Old) => " allowed",
        None => "",
    }
}

/// The levels at which the gate failed. With a `file`, only those to which its gaps added.
pub fn failed_levels(results: &ReportInput, file: Option<FileCoverage>) -> Vec<Level> {
    let levels = results.verdict.failures.iter().filter_map(|failure| match failure {
        GateFailure::Below(check) => Some(check.level),
        GateFailure::NeverEntered(_) => Some(Level::Function),
        _ => None,
    });
    levels.filter(|&level| file.is_none_or(|it| fails_at(level, it, results.verdict))).collect()
}

fn fails_at(level: Level, file: FileCoverage, verdict: &Verdict) -> bool {
    let fails = |id: &String| verdict.failing.contains(id);
    let mut decisions = file.decisions.iter();
    let has_failing = match level {
        Level::Function => file.functions.iter().any(|it| fails(&it.id)),
        Level::Statement => file.statements.into_iter().flatten().any(|it| fails(&it.id)),
        Level::Decision | Level::Condition | Level::Mcdc => decisions.any(|it| fails(&it.id)),
        Level::Traced => decisions.flat_map(|it| &it.traced).any(|it| fails(&it.id)),
        Level::Mutants => file.mutants().any(|it| fails(&it.mutant.id)),
    };
    has_failing && file.totals().level(level).is_some_and(|ratio| ratio.missed() > 0)
}
