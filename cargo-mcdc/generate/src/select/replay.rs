//! Runs a case many times, so that its test does not depend on addresses, hash seeds or earlier
//! calls.

use super::refining::ends_as_expected;
use crate::audit::{Audited, Auditor};
use crate::discard::DiscardReason;
use crate::emit;
use crate::emit::{AssertionStyle, TestBody, Wording};
use crate::goals::Event;
use crate::harness::{Case, Sandbox, TrialOutcome, case};
use crate::search::{SearchProblem, are_same};
use anyhow::Result;
use mcdc_harness::protocol::{AmbientAccess, Detail, EVERY_MUTANT, Trial, TrialReport};
use mcdc_source::has_word;
use mcdc_source::items::Visibility;
use std::collections::BTreeSet;

/// Two items of a hash map keep their order over this many runs only once in sixteen million.
const REPEATS: usize = 24;
/// A case that makes a hash map is run this many times, or until it has passed this many probes.
const SEEDED_REPEATS: usize = 10_000;
const SEEDED_PROBES: usize = 1_000_000;
const BATCH: usize = 250;
/// Each report that differs is written out as a test, which is slow.
const MAX_REPORTS: usize = 500;

pub struct StableCase {
    pub case: Case,
    pub report: TrialReport,
    /// The events that it causes on every run.
    pub events: BTreeSet<Event>,
    pub body: TestBody,
    pub style: AssertionStyle,
    pub needs_own_process: bool,
}

/// Writes a body for `case` that is the same on every run. It is in the `wanted` style, unless that
/// would assert nothing, only `Ok(())`, or something that varies.
pub fn stabilize(
    problem: &SearchProblem<'_>,
    sandbox: &mut Sandbox<'_>,
    auditor: &Auditor,
    case: Case,
    wanted: Wording<'_>,
) -> Result<Result<StableCase, DiscardReason>> {
    let trial = Trial { watched: EVERY_MUTANT, ..case.trial(problem.api, Detail::Results) };
    let Audited { outcomes, needs_own_process } = match auditor.run(problem, &trial)? {
        Ok(audited) => audited,
        Err(reason) => return Ok(Err(reason)),
    };
    let reports = match reports(problem, sandbox, &case, &trial, outcomes)? {
        Ok(reports) => reports,
        Err(reason) => return Ok(Err(reason)),
    };
    let Some((first, others)) = reports.split_first() else {
        return Ok(Err(DiscardReason::Unrepeatable));
    };
    let events_of = |report| problem.probes.events_in(report);
    let other_paths = others.iter().filter(|it| it.hits != first.hits);
    let events = other_paths.fold(events_of(first), |always, it| &always & &events_of(it));
    let (home, mut reason) = (case::home(problem.api, &case.call), DiscardReason::NothingToAssert);
    let named_bytes = &named_bytes(problem, &events);
    let mut best: Option<(TestBody, AssertionStyle)> = None;
    for style in [wanted.style, AssertionStyle::Public, AssertionStyle::Snapshots] {
        let written = |it: &TrialReport| {
            let results = it.results.clone();
            emit::body(
                problem.inspection,
                home,
                &case.call,
                results,
                case.panics,
                Wording { style, named_bytes, ..wanted },
            )
        };
        let Some(body) = written(first) else { continue };
        let agrees = |other: &TrialReport| {
            are_same(&other.results, &first.results)
                || written(other).is_some_and(|it| it.tokens.to_string() == body.tokens.to_string())
        };
        if !others.iter().all(agrees) {
            reason = DiscardReason::Unrepeatable;
        } else if body.is_weak {
            best.get_or_insert((body, style));
        } else {
            best = Some((body, style));
            break;
        }
    }
    let stable = |(body, style)| StableCase {
        case,
        report: first.clone(),
        events,
        body,
        style,
        needs_own_process,
    };
    Ok(best.map(stable).ok_or(reason))
}

/// The constants for bytes that the decisions behind `events` name. Those exist wherever the test
/// does, whatever their `cfg`.
fn named_bytes(problem: &SearchProblem<'_>, events: &BTreeSet<Event>) -> Vec<(String, u8)> {
    let (krate, allows_private) =
        (problem.api.krate, problem.grammars.iter().any(|it| it.is_private));
    let is_used = |(path, _): &&(String, u8)| {
        let name = path.rsplit("::").next().unwrap_or_default();
        let names_it = |event: &Event| has_word(&event.conditions_text(problem.coverage), name);
        (allows_private || krate.names.scope(path) == Some(Visibility::Public))
            && events.iter().any(names_it)
    };
    krate.named_bytes.iter().filter(is_used).cloned().collect()
}

/// The distinct reports of many runs. Every run must end in the same way, and as expected.
fn reports(
    problem: &SearchProblem<'_>,
    sandbox: &mut Sandbox<'_>,
    case: &Case,
    trial: &Trial,
    audited: Vec<TrialOutcome>,
) -> Result<Result<Vec<TrialReport>, DiscardReason>> {
    let mut runs_left = match audited.first() {
        Some(TrialOutcome::Reported(it)) if it.accesses.contains(&AmbientAccess::HashSeed) => {
            (SEEDED_PROBES / (it.probes_passed as usize + 1)).clamp(REPEATS, SEEDED_REPEATS)
        }
        _ => REPEATS,
    };
    let fresh = Sandbox::new(problem.executable)?.run_one(trial.clone())?;
    let (mut outcomes, mut reports) =
        (Vec::from_iter(fresh.into_iter().chain(audited)), Vec::new());
    while !outcomes.is_empty() {
        for outcome in outcomes {
            let TrialOutcome::Reported(report) = outcome else {
                return Ok(Err(DiscardReason::Unrepeatable));
            };
            let ends_alike =
                reports.first().is_none_or(|it: &TrialReport| it.ending == report.ending);
            if !ends_alike || !ends_as_expected(problem, case, &report) {
                return Ok(Err(DiscardReason::Unrepeatable));
            }
            let is_same = |it: &TrialReport| it.hits == report.hits && it.results == report.results;
            if !reports.iter().any(is_same) {
                reports.push(report);
            }
        }
        let runs = if reports.len() < MAX_REPORTS { runs_left.min(BATCH) } else { 0 };
        runs_left -= runs;
        let batch = sandbox.run(&vec![trial.clone(); runs], &|_| true)?;
        outcomes = batch.into_iter().map(|(_, it)| it).collect();
    }
    Ok(Ok(reports))
}
