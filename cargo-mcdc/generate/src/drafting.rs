//! From one case to a test: as simple as it can be, and the same on every run.

use super::api::{Api, Function, Operation};
use super::draft::Draft;
use super::emit::{self, Inspection};
use super::goals::Event;
use super::sandbox::{Executable, Outcome, Sandbox};
use super::search::{Case, Problem, case, is_documented, shrink};
use super::source::SharedStatics;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, Ending, Report};
use mcdc_harness::{Call, Integer, Value};
use std::collections::BTreeSet;

/// The order of two items in a hash map comes out the same so often once in sixteen million.
const REPEATS: usize = 24;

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
    pub problem: &'a Problem<'a>,
    pub inspection: &'a Inspection<'a>,
    pub statics: SharedStatics,
    /// It keeps whatever earlier trials have left behind.
    pub sandbox: Sandbox<'a>,
    pub elsewhere: Executable,
}

impl Drafter<'_> {
    pub fn draft(&mut self, witness: &Case, event: &Event) -> Result<Result<Draft, Loss>> {
        let (api, mut replayed) = (self.problem.api, None);
        let simplest = self.simplest(witness, event)?;
        for case in [with_vast_sizes(api, &simplest), Some(simplest)].into_iter().rev().flatten() {
            replayed = self
                .replay(&case)?
                .filter(|(_, events)| events.contains(event))
                .map(|it| (case, it));
            if replayed.is_some() {
                break;
            }
        }
        let Some((small, (report, events))) = replayed else { return Ok(Err(Loss::Unrepeatable)) };
        if let Some(name) = events.iter().find_map(|event| self.statics.used_by(event.function()?))
        {
            return Ok(Err(Loss::SharesState(name.clone())));
        }
        let expected_panic = match &report.ending {
            Ending::Panicked(panic) => Some(lasting_part(&panic.message)),
            _ => None,
        };
        let home = case::home(api, &small.call);
        let body = emit::body(
            self.inspection,
            home,
            &small.call,
            report.results,
            expected_panic.is_some(),
        );
        let (Some(function), Some(body)) = (api.operation(small.call.operation).function(), body)
        else {
            return Ok(Err(Loss::NothingToAssert));
        };
        let operations: Vec<_> =
            case::calls(&small.call).iter().map(|it| api.operation(it.operation)).collect();
        Ok(Ok(Draft {
            home,
            operation: small.call.operation,
            subject: subject(api, function),
            body,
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

    fn simplest(&mut self, witness: &Case, event: &Event) -> Result<Case> {
        let (problem, api) = (self.problem, self.problem.api);
        let (probe, tier) = (problem.probe_of.get(&event.site()), witness.tier(api));
        let mut judge = |calls: &[Call]| {
            let trials: Vec<_> =
                calls.iter().map(|call| case::trial(api, call.clone(), Detail::Hits)).collect();
            let succeeds = |(index, outcome): &&(usize, Outcome)| {
                let Outcome::Reported(report) = outcome else { return false };
                let hits = report.hits.iter().filter(|hit| Some(&hit.probe) == probe);
                let case = Case { call: calls[*index].clone(), ..*witness };
                ends_as_expected(api, &case, report)
                    && hits
                        .flat_map(|hit| problem.probes.events(hit.probe, &hit.mask))
                        .any(|it| it == *event)
                    && case.tier(api) <= tier
            };
            Ok(self.sandbox.run(&trials, &|| false)?.iter().find(succeeds).map(|(index, _)| *index))
        };
        let grammar = &problem.grammars[witness.grammar];
        let is_entry = |id| grammar.entries.contains(&id);
        let small = shrink(api, grammar, &is_entry, witness.clone(), &mut judge)?;
        // A caller may hide the decision's effect from the assertion, so its own function is better.
        let own: Vec<_> =
            problem.functions_around(event.site()).filter(|&id| is_entry(id)).collect();
        if own.contains(&small.call.operation) {
            return Ok(small);
        }
        let mut direct: Vec<_> =
            own.iter().flat_map(|&id| grammar.calls_with_values_of(api, id, &small.call)).collect();
        match judge(&direct)? {
            Some(found) => shrink(
                api,
                grammar,
                &is_entry,
                Case { call: direct.swap_remove(found), ..small },
                &mut judge,
            ),
            None => Ok(small),
        }
    }

    /// What it gives and the events that it always causes, unless its results depend on addresses,
    /// hashing, earlier calls, the clock or the environment.
    fn replay(&mut self, case: &Case) -> Result<Option<(Report, BTreeSet<Event>)>> {
        let (problem, trial) = (self.problem, case.trial(self.problem.api, Detail::Results));
        let mut outcomes = Vec::new();
        for executable in [problem.executable, &self.elsewhere] {
            outcomes.extend(Sandbox::new(executable)?.run_one(trial.clone())?);
        }
        outcomes.extend(
            self.sandbox.run(&vec![trial; REPEATS], &|| true)?.into_iter().map(|(_, it)| it),
        );
        let mut reports = outcomes.into_iter().map(|outcome| match outcome {
            Outcome::Reported(report) if ends_as_expected(problem.api, case, &report) => {
                Some(report)
            }
            _ => None,
        });
        let events = |report: &Report| -> BTreeSet<Event> {
            report.hits.iter().flat_map(|hit| problem.probes.events(hit.probe, &hit.mask)).collect()
        };
        let Some(first) = reports.next().flatten() else { return Ok(None) };
        let always = reports.try_fold(events(&first), |always, report| {
            let report = report.filter(|report| is_same(&first, report))?;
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

fn ends_as_expected(api: &Api, case: &Case, report: &Report) -> bool {
    match &report.ending {
        Ending::Panicked(panic) => {
            case.panics && panic.operation == case.call.operation && is_documented(api, panic)
        }
        other => other.finished() && !case.panics,
    }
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

/// By their bytes, so that NaN equals NaN.
fn is_same(first: &Report, second: &Report) -> bool {
    let bytes = |report: &Report| {
        let mut bytes = Vec::new();
        mcdc_harness::wire::put_all(&report.results, &mut bytes);
        bytes
    };
    first.ending == second.ending && bytes(first) == bytes(second)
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
