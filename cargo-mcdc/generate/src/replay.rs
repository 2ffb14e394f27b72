//! Runs a case again and again, to write a test that does not depend on addresses, hashing, earlier
//! calls, the clock or the environment.

use super::drafting::Loss;
use super::emit::{self, Body, Style};
use super::goals::Event;
use super::refining::ends_as_expected;
use super::sandbox::{Executable, Outcome, Sandbox};
use super::search::{Case, Problem, are_same, case};
use anyhow::Result;
use mcdc_harness::protocol::{Detail, EVERY_MUTANT, Report, Trial};
use std::collections::BTreeSet;

/// The order of two items in a hash map comes out the same so often once in sixteen million.
const REPEATS: usize = 24;

pub struct Steady {
    pub case: Case,
    pub report: Report,
    /// Those that it always causes.
    pub events: BTreeSet<Event>,
    pub body: Body,
    pub style: Style,
}

/// In the `wanted` style, unless that asserts nothing, or something that varies.
pub fn steady(
    problem: &Problem<'_>,
    sandbox: &mut Sandbox<'_>,
    elsewhere: &Executable,
    case: Case,
    wanted: Style,
) -> Result<Result<Steady, Loss>> {
    let reports = reports(problem, sandbox, elsewhere, &case)?.unwrap_or_default();
    let Some((first, others)) = reports.split_first() else { return Ok(Err(Loss::Unrepeatable)) };
    let events_of = |report: &Report| -> BTreeSet<Event> {
        report.hits.iter().flat_map(|hit| problem.probes.events(hit.probe, &hit.mask)).collect()
    };
    let other_paths = others.iter().filter(|it| it.hits != first.hits);
    let events = other_paths.fold(events_of(first), |always, it| &always & &events_of(it));
    let (home, mut loss) = (case::home(problem.api, &case.call), Loss::NothingToAssert);
    for style in [wanted, Style::Public, Style::Snapshots] {
        let written = |it: &Report| {
            let results = it.results.clone();
            emit::body(problem.inspection, home, &case.call, results, case.panics, style)
        };
        let Some(body) = written(first) else { continue };
        let agrees = |other: &Report| {
            are_same(&other.results, &first.results)
                || written(other).is_some_and(|it| it.tokens.to_string() == body.tokens.to_string())
        };
        if others.iter().all(agrees) {
            return Ok(Ok(Steady { case, report: first.clone(), events, body, style }));
        }
        loss = Loss::Unrepeatable;
    }
    Ok(Err(loss))
}

/// `None` unless every run ends in the same way, as expected.
fn reports(
    problem: &Problem<'_>,
    sandbox: &mut Sandbox<'_>,
    elsewhere: &Executable,
    case: &Case,
) -> Result<Option<Vec<Report>>> {
    let trial = Trial { watched: EVERY_MUTANT, ..case.trial(problem.api, Detail::Results) };
    let mut outcomes = Vec::new();
    for executable in [problem.executable, elsewhere] {
        outcomes.extend(Sandbox::new(executable)?.run_one(trial.clone())?);
    }
    outcomes.extend(sandbox.run(&vec![trial; REPEATS], &|_| true)?.into_iter().map(|(_, it)| it));
    let expected = |outcome| match outcome {
        Outcome::Reported(report) if ends_as_expected(problem, case, &report) => Some(report),
        _ => None,
    };
    let reports: Option<Vec<Report>> = outcomes.into_iter().map(expected).collect();
    Ok(reports.filter(|all| all.iter().all(|it| it.ending == all[0].ending)))
}
