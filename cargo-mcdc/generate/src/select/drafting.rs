//! Turns one case into a draft of a test that gives the same result on every run.

use super::refining::{Refiner, ShrinkConstraint};
use super::replay::{StableCase, stabilize};
use super::shorthands;
use crate::api::{Api, ApiFunction, Operation};
use crate::audit::Auditor;
use crate::discard::DiscardReason;
use crate::emit::{Draft, Shorthands, TestBody, Trace, Wording};
use crate::goals::{Event, Goal, Site};
use crate::harness::{Case, Sandbox, case};
use crate::search::{BuiltInputs, Corpus, MutantChecker, SearchProblem};
use anyhow::Result;
use mcdc_harness::protocol::TrialEnding;
use mcdc_harness::{Call, Integer, Value};
use mcdc_run::Mutation;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

const MAX_BOUNDARIES: usize = 3;
/// A boundary that this many drafts could not test is probably one that nothing can.
const MAX_ATTEMPTS: usize = 4;

pub struct Drafter<'a> {
    refiner: Refiner<'a>,
    auditor: &'a Auditor,
    shorthands: Shorthands,
    /// The mutants for which a draft is credited if it catches them, by their numbers.
    mutants: BTreeMap<u64, Event>,
    /// The mutants that some draft has caught.
    caught: BTreeSet<u64>,
    /// How many drafts have tried to catch each boundary mutant in passing.
    attempts: BTreeMap<u64, usize>,
}

impl<'a> Drafter<'a> {
    pub fn new(
        problem: &'a SearchProblem<'a>,
        corpus: &'a Corpus,
        auditor: &'a Auditor,
        mutants: &BTreeSet<Goal>,
    ) -> Result<Self> {
        let (mut sandbox, checker) =
            (Sandbox::new(problem.executable)?, MutantChecker::new(problem)?);
        let shorthands = shorthands::find(problem, &mut sandbox, auditor)?;
        let numbered = |goal: &Goal| problem.probes.switch_of(*goal).zip(goal.catch());
        let (built_inputs, failing_follow_ups) =
            (BuiltInputs::new(problem, &mut sandbox)?, BTreeSet::new());
        let refiner =
            Refiner { problem, corpus, sandbox, checker, built_inputs, failing_follow_ups };
        let mutants = mutants.iter().filter_map(numbered).collect();
        Ok(Self {
            refiner,
            auditor,
            shorthands,
            mutants,
            caught: BTreeSet::new(),
            attempts: BTreeMap::new(),
        })
    }

    /// Drafts a test that causes `event`, as the case `original` does.
    pub fn draft(
        &mut self,
        original: &Case,
        goal: Goal,
        event: &Event,
    ) -> Result<Result<Draft, DiscardReason>> {
        let problem = self.refiner.problem;
        let (api, boundaries) = (problem.api, self.boundaries_near(goal));
        boundaries.iter().for_each(|&it| *self.attempts.entry(it).or_default() += 1);
        let (simplest, constraint) = self.refiner.refine(original, goal, event, &boundaries)?;
        let (conditions, shorthands) =
            (&*event.conditions_text(problem.coverage), &self.shorthands);
        let refiner = &mut self.refiner;
        let mut ordinary = refiner.in_phases(simplest.clone(), &constraint)?;
        ordinary = refiner.with_ordinary_values(ordinary, &constraint, (shorthands, conditions))?;
        ordinary = refiner.with_gradual_changes(ordinary, &constraint)?;
        ordinary = refiner.in_phases(ordinary, &constraint)?;
        let continued = refiner.continued(&ordinary, &constraint)?;
        let forms = [
            continued.clone(),
            Some(ordinary).filter(|it| *it != simplest),
            Some(simplest.clone()),
            with_huge_size(api, &simplest),
            // Shrinking may have led to arguments for which the code reads memory that it never set.
            Some(original.clone()),
        ];
        let caused = goal.mutation.is_none().then_some(event);
        let mut stable =
            self.first_stable(forms.into_iter().flatten(), caused, &constraint, conditions)?;
        if stable.is_err() && caused.is_some() {
            let others = self.refiner.fallbacks(original, event)?;
            stable = self.first_stable(others, caused, &constraint, conditions)?.or(stable);
        }
        let StableCase { case: small, report, mut events, body, style, needs_own_process } =
            match stable {
                Ok(stable) => stable,
                Err(reason) => return Ok(Err(reason)),
            };
        let expected_panic = match &report.ending {
            TrialEnding::Panicked(panic) => Some(stable_part(&panic.message)),
            _ => None,
        };
        let tokens = &body.tokens;
        if let Some(name) = self.auditor.host.held_by(quote!(#tokens #expected_panic)) {
            return Ok(Err(DiscardReason::Discloses(name.into())));
        }
        let TestBody { tokens: body, mut outcome, mut effect, has_needless_update, .. } = body;
        if !effect.is_empty()
            && let Some(query) = self.refiner.unchanged_query(&small, &report)?
        {
            let changed = std::mem::replace(&mut effect, format!("leaves {query} unchanged"));
            outcome = if outcome == changed { effect.clone() } else { outcome };
        }
        let Some(function) = api.operation(small.call.operation).function() else {
            return Ok(Err(DiscardReason::NothingToAssert));
        };
        for (&mutant, catch) in &self.mutants {
            if self.refiner.checker.catches(&small, &report, mutant, style)? {
                events.insert(catch.clone());
                self.caught.insert(mutant);
            }
        }
        if !events.contains(event) {
            return Ok(Err(DiscardReason::Unrepeatable));
        }
        let operations: Vec<_> =
            case::calls(&small.call).iter().map(|it| api.operation(it.operation)).collect();
        Ok(Ok(Draft {
            home: case::home(api, &small.call),
            operation: small.call.operation,
            subject: subject(api, function),
            owner: owner(function).into(),
            body,
            outcome,
            effect,
            is_continued: continued.is_some_and(|it| it.call.arguments == small.call.arguments),
            trace: self.trace(&small)?,
            has_needless_update,
            tier: small.tier(api),
            expected_panic,
            needs_own_process,
            uses_deprecated: operations
                .iter()
                .filter_map(|it| it.function())
                .any(|it| it.deprecated),
            needs: operations.iter().flat_map(|it| it.needs.clone()).collect(),
            cfg: BTreeSet::new(),
            events,
        }))
    }

    fn trace(&mut self, case: &Case) -> Result<Trace> {
        let alone = Case { call: Call { steps: Vec::new(), ..case.call.clone() }, ..*case };
        let (probes, last) =
            (self.refiner.problem.probes, case::operations_run(&alone.call) as u32);
        let mut trace = Trace::default();
        for hit in self.refiner.hits(&alone)?.into_iter().flat_map(|it| it.hits) {
            let events = || probes.events(hit.probe, &hit.mask);
            trace.during.extend(events().filter(|_| hit.last_at == last));
            trace.before.extend(events().filter(|_| hit.first_at < last));
        }
        Ok(trace)
    }

    /// The uncaught boundary mutants in the goal's function. Their own gaps may be closed by other
    /// tests in passing, so this draft may be the only chance to test those boundaries.
    fn boundaries_near(&self, goal: Goal) -> Vec<u64> {
        let function = |site: Site| site.place(self.refiner.problem.coverage).2;
        let is_near = |(number, event): &(&u64, &Event)| {
            matches!(event, Event::Caught(_, Mutation::Boundary(_)))
                && !self.caught.contains(number)
                && self.attempts.get(number).is_none_or(|it| *it < MAX_ATTEMPTS)
                && function(event.site()) == function(goal.site)
        };
        self.mutants
            .iter()
            .filter(is_near)
            .map(|(number, _)| *number)
            .take(MAX_BOUNDARIES)
            .collect()
    }

    /// The first of some cases that always causes the event, and whose test is always the same.
    fn first_stable(
        &mut self,
        cases: impl IntoIterator<Item = Case>,
        event: Option<&Event>,
        constraint: &ShrinkConstraint<'_>,
        conditions: &str,
    ) -> Result<Result<StableCase, DiscardReason>> {
        let (problem, refiner, mut reason) = (self.refiner.problem, &mut self.refiner, None);
        let wording =
            Wording { shorthands: &self.shorthands, conditions, ..constraint.style.into() };
        for case in cases {
            for case in refiner.with_follow_ups(&case, constraint)?.into_iter().chain([case]) {
                match stabilize(problem, &mut refiner.sandbox, self.auditor, case, wording)? {
                    Ok(it) if event.is_none_or(|event| it.events.contains(event)) => {
                        return Ok(Ok(it));
                    }
                    other => reason = reason.or(other.err()),
                }
            }
        }
        Ok(Err(reason.unwrap_or(DiscardReason::Unrepeatable)))
    }
}

/// An allocation may have failed only because of the harness's memory limit. With a huge size it
/// fails on every machine.
fn with_huge_size(api: &Api, case: &Case) -> Option<Case> {
    let is_large = |(value, _): &(&Value, _)| matches!(value, Value::Integer(Integer::Usize, size) if size.unsigned_abs() > case::LARGE_NUMBER);
    let index = case::values(api, &case.call).iter().position(is_large)?;
    let huge = Value::Integer(Integer::Usize, Integer::Usize.wrap(10_i128.pow(17)));
    Some(Case { call: case::replaced(&case.call, index, huge), ..*case })
}

/// The crate's own words in a panic message, without the standard library's, which change between
/// releases.
fn stable_part(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let own = line.split_once("` failed: ").map_or(line, |(_, own)| own);
    let end = if own.starts_with("assertion failed") { None } else { own.split_once(": ") };
    end.map_or(own, |(start, _)| start).into()
}

/// The name of the type or the module that `function` belongs to.
fn owner(function: &ApiFunction) -> &str {
    function.path.rsplit("::").nth(1).unwrap_or_default()
}

/// The name of `function` for a test's name, after its type's if the file has another of that name.
fn subject(api: &Api, function: &ApiFunction) -> String {
    let name = function.name();
    let file = |it: &ApiFunction| &api.krate.homes[it.home].file;
    let has_same_name = |other: &ApiFunction| {
        file(other) == file(function) && other.path != function.path && other.name() == name
    };
    if api.operations.iter().filter_map(Operation::function).any(has_same_name) {
        format!("{}::{name}", owner(function))
    } else {
        name.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_crates_own_words_are_expected() {
        assert_eq!(stable_part("assertion `left == right` failed: odd\n left: 1"), "odd");
        assert_eq!(stable_part("assertion failed: index < len"), "assertion failed: index < len");
        assert_eq!(stable_part("too long: TryFromIntError(())"), "too long");
    }
}
