//! From one case to a test that is the same on every run.

use super::api::{Api, Function, Operation};
use super::draft::Draft;
use super::emit::{self, Body, Style};
use super::goals::{Event, Goal, Site};
use super::refining::{Refiner, ends_as_expected};
use super::sandbox::{Executable, Outcome, Sandbox};
use super::search::{Case, are_same, case};
use super::source::SharedStatics;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, EVERY_MUTANT, Ending, Report, Trial};
use mcdc_harness::{Integer, Value};
use mcdc_run::Mutation;
use std::collections::{BTreeMap, BTreeSet};

/// The order of two items in a hash map comes out the same so often once in sixteen million.
const REPEATS: usize = 24;
const MAX_BOUNDARIES: usize = 3;

/// Why a goal that the search met has no test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    Unrepeatable,
    /// With the name of the static.
    SharesState(String),
    NothingToAssert,
    /// With what its test did wrong.
    NotConfirmed(String),
}

pub struct Drafter<'a> {
    pub refiner: Refiner<'a>,
    pub statics: SharedStatics,
    pub elsewhere: Executable,
    /// The mutants for which a draft is credited if it catches them, by their numbers.
    pub mutants: BTreeMap<u64, Event>,
    /// Those of them that a draft has caught.
    pub caught: BTreeSet<u64>,
}

impl Drafter<'_> {
    pub fn draft(
        &mut self,
        witness: &Case,
        goal: Goal,
        event: &Event,
    ) -> Result<Result<Draft, Loss>> {
        let problem = self.refiner.problem;
        let (api, (simplest, duty)) =
            (problem.api, self.refiner.refine(witness, goal, event, &self.boundaries_near(goal))?);
        // Shrinking may have led to arguments for which the code reads memory that it never set.
        let forms =
            [Some(simplest.clone()), with_vast_sizes(api, &simplest), Some(witness.clone())];
        let caused = goal.mutation.is_none().then_some(event);
        let mut replayed = self.first_steady(forms.into_iter().flatten(), caused)?;
        if replayed.is_none() && caused.is_some() {
            let others = self.refiner.understudies(witness, event)?;
            replayed = self.first_steady(others, caused)?;
        }
        let Some((small, report, mut events)) = replayed else {
            return Ok(Err(Loss::Unrepeatable));
        };
        if let Some(name) = events.iter().find_map(|event| self.statics.used_by(event.function()?))
        {
            return Ok(Err(Loss::SharesState(name.clone())));
        }
        let expected_panic = match &report.ending {
            Ending::Panicked(panic) => Some(lasting_part(&panic.message)),
            _ => None,
        };
        let home = case::home(api, &small.call);
        let in_style = |style| {
            let results = report.results.clone();
            Some((
                emit::body(problem.inspection, home, &small.call, results, small.panics, style)?,
                style,
            ))
        };
        let body = in_style(duty.style).or_else(|| in_style(Style::Snapshots));
        let Some((function, (Body { tokens: body, outcome }, style))) =
            api.operation(small.call.operation).function().zip(body)
        else {
            return Ok(Err(Loss::NothingToAssert));
        };
        for (&mutant, catch) in &self.mutants {
            if self.refiner.noticer.notices(&small, &report, mutant, style)? {
                events.insert(catch.clone());
                self.caught.insert(mutant);
            }
        }
        if !events.contains(event) {
            return Ok(Err(Loss::Unrepeatable));
        }
        let operations: Vec<_> =
            case::calls(&small.call).iter().map(|it| api.operation(it.operation)).collect();
        Ok(Ok(Draft {
            home,
            operation: small.call.operation,
            subject: subject(api, function),
            body,
            outcome,
            tier: small.tier(api),
            expected_panic,
            uses_deprecated: operations
                .iter()
                .filter_map(|it| it.function())
                .any(|it| it.deprecated),
            needs: operations.iter().flat_map(|it| it.needs.clone()).collect(),
            cfg: BTreeSet::new(),
            events,
        }))
    }

    /// Those in its function on which no draft stands yet. Their gaps may close with no draft of their own.
    fn boundaries_near(&self, goal: Goal) -> Vec<u64> {
        let function = |site: Site| site.place(self.refiner.problem.coverage).2;
        let is_near = |(number, event): &(&u64, &Event)| {
            matches!(event, Event::Caught(_, Mutation::Boundary(_)))
                && !self.caught.contains(number)
                && function(event.site()) == function(goal.site)
        };
        self.mutants
            .iter()
            .filter(is_near)
            .map(|(number, _)| *number)
            .take(MAX_BOUNDARIES)
            .collect()
    }

    /// The first of some cases that is the same on every run, and always causes the event.
    fn first_steady(
        &mut self,
        cases: impl IntoIterator<Item = Case>,
        event: Option<&Event>,
    ) -> Result<Option<(Case, Report, BTreeSet<Event>)>> {
        for case in cases {
            if let Some((report, events)) = self.replay(&case)?
                && event.is_none_or(|event| events.contains(event))
            {
                return Ok(Some((case, report, events)));
            }
        }
        Ok(None)
    }

    /// What it gives and the events that it always causes, unless its results depend on addresses,
    /// hashing, earlier calls, the clock or the environment.
    fn replay(&mut self, case: &Case) -> Result<Option<(Report, BTreeSet<Event>)>> {
        let problem = self.refiner.problem;
        let trial = Trial { watched: EVERY_MUTANT, ..case.trial(problem.api, Detail::Results) };
        let mut outcomes = Vec::new();
        for executable in [problem.executable, &self.elsewhere] {
            outcomes.extend(Sandbox::new(executable)?.run_one(trial.clone())?);
        }
        outcomes.extend(
            self.refiner
                .sandbox
                .run(&vec![trial; REPEATS], &|| true)?
                .into_iter()
                .map(|(_, it)| it),
        );
        let mut reports = outcomes.into_iter().map(|outcome| match outcome {
            Outcome::Reported(report) if ends_as_expected(problem, case, &report) => Some(report),
            _ => None,
        });
        let events = |report: &Report| -> BTreeSet<Event> {
            report.hits.iter().flat_map(|hit| problem.probes.events(hit.probe, &hit.mask)).collect()
        };
        let Some(first) = reports.next().flatten() else { return Ok(None) };
        let always = reports.try_fold(events(&first), |always, report| {
            let report = report
                .filter(|it| it.ending == first.ending && are_same(&it.results, &first.results))?;
            Some(if report.hits == first.hits { always } else { &always & &events(&report) })
        });
        Ok(always.map(|events| (first, events)))
    }
}

/// An allocation that failed for want of our memory fails on every machine if it is vast.
fn with_vast_sizes(api: &Api, case: &Case) -> Option<Case> {
    let is_large = |(value, _): &(&Value, _)| matches!(value, Value::Integer(Integer::Usize, size) if *size > 1 << 16);
    let index = case::values(api, &case.call).iter().position(is_large)?;
    let vast = Value::Integer(Integer::Usize, Integer::Usize.wrap(10_i128.pow(17)));
    Some(Case { call: case::replaced(&case.call, index, vast), ..*case })
}

/// Without what the standard library puts round the crate's own words, which changes between releases.
fn lasting_part(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let own = line.split_once("` failed: ").map_or(line, |(_, own)| own);
    let end = if own.starts_with("assertion failed") { None } else { own.split_once(": ") };
    end.map_or(own, |(start, _)| start).into()
}

fn subject(api: &Api, function: &Function) -> String {
    let (owner, name) = function.path.rsplit_once("::").unwrap_or_default();
    let file = |it: &Function| &api.krate.homes[it.home].file;
    let is_namesake = |other: &Function| {
        file(other) == file(function) && other.path != function.path && other.name() == name
    };
    if api.operations.iter().filter_map(Operation::function).any(is_namesake) {
        format!("{}::{name}", owner.rsplit("::").next().unwrap_or_default())
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_crates_own_words_are_expected() {
        assert_eq!(lasting_part("assertion `left == right` failed: odd\n left: 1"), "odd");
        assert_eq!(lasting_part("assertion failed: index < len"), "assertion failed: index < len");
        assert_eq!(lasting_part("too long: TryFromIntError(())"), "too long");
    }
}
