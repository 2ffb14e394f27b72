//! Adds *follow-ups* to a case: calls after the one under test that show what it did to its
//! receiver, such as a getter or a `poll`.

use super::refining::{Refiner, ShrinkConstraint};
use crate::api::OperationKind;
use crate::emit::{self, AssertionStyle, TestBody};
use crate::harness::{Case, TrialOutcome, case};
use crate::search::SearchProblem;
use crate::types::Ty;
use anyhow::Result;
use mcdc_harness::Call;
use mcdc_harness::protocol::{
    Detail, EVERY_MUTANT, ObservedValue, Trial, TrialEnding, TrialReport,
};

const MAX_GETTERS: usize = 12;
/// Queries that borrow mutably may hide each other's results, so few are tried.
const MAX_POLLS: usize = 2;
/// A test keeps this many of the follow-ups that show a change, besides those that catch a mutant.
const MAX_KEPT: usize = 3;
const MAX_ASSERTION_LENGTH: usize = 400;

impl Refiner<'_> {
    /// `case` with the follow-ups that a reader needs: those that catch its mutants or show a
    /// change, or else one that shows that nothing has changed. `None` if it needs none.
    pub(super) fn with_follow_ups(
        &mut self,
        case: &Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Option<Case>> {
        let is_weak = self.is_weak(case)?;
        let Some((mut followed, report)) = self.with_every_follow_up(case)? else {
            return if is_weak { self.with_query_of_result(case, constraint) } else { Ok(None) };
        };
        let is_wanted = self.wanted_follow_ups(&followed, &report, is_weak)?;
        let catches = self.catches_all(constraint, &followed, &report)?;
        for at in (0..is_wanted.len()).rev().filter(|at| !is_wanted[*at]) {
            let mut fewer = followed.clone();
            fewer.call.steps.remove(at);
            if let Some(report) = self.report(&fewer)?
                && (!catches || self.catches_all(constraint, &fewer, &report)?)
            {
                followed = fewer;
            }
        }
        Ok(Some(followed).filter(|it| !it.call.steps.is_empty()))
    }

    /// `case` with all the follow-ups that return, and its report. `None` if there are none.
    pub(super) fn with_every_follow_up(
        &mut self,
        case: &Case,
    ) -> Result<Option<(Case, TrialReport)>> {
        loop {
            let mut steps = candidates(self.problem, case).unwrap_or_default();
            steps.retain(|it| !self.failing_follow_ups.contains(&it.operation));
            if steps.is_empty() {
                return Ok(None);
            }
            let followed = Case { call: Call { steps, ..case.call.clone() }, ..*case };
            let failing = match self.run(&followed)? {
                Some(TrialOutcome::Reported(report)) if report.ending.finished() => {
                    return Ok(Some((followed, report)));
                }
                Some(TrialOutcome::Reported(report)) => report.last_operation,
                Some(TrialOutcome::Died(_, progress)) => progress.operation,
                None => return Ok(None),
            };
            if followed.call.steps.iter().all(|it| it.operation != failing) {
                return Ok(None);
            }
            self.failing_follow_ups.insert(failing);
        }
    }

    /// For each follow-up, whether it tells a reader something.
    fn wanted_follow_ups(
        &mut self,
        followed: &Case,
        report: &TrialReport,
        is_weak: bool,
    ) -> Result<Vec<bool>> {
        let (problem, api, steps) = (self.problem, self.problem.api, &followed.call.steps);
        let own = case::steps_within(&followed.call) - steps.len();
        let Some((result, after)) = report.results.get(own..).and_then(<[_]>::split_first) else {
            return Ok(vec![false; steps.len()]);
        };
        let before = self.without_the_call(followed)?;
        let home = case::home(api, &followed.call);
        let is_readable = |at: &usize| {
            let ty = api.ty(api.operation(steps[*at].operation).output);
            let length = problem.inspection.assertion_length(home, ty, &after[*at]);
            length.is_some_and(|it| it <= MAX_ASSERTION_LENGTH)
                && !(ty.is_mere_success() && after[*at] == *result)
        };
        let is_repeat = |at: usize| steps[at].operation == followed.call.operation;
        let same_before = |at: usize| at.checked_sub(1).filter(|it| steps[*it] == steps[at]);
        let shows_change = |&at: &usize| {
            let said = same_before(at).map_or(result, |earlier| &after[earlier]);
            !is_repeat(at) && before.get(at) != Some(&after[at]) && after[at] != *said
        };
        let mut readable = (0..steps.len()).filter(is_readable);
        let mut wanted = Vec::from_iter(readable.clone().filter(shows_change).take(MAX_KEPT));
        // Nor does a count of the bytes that were taken say what became of them.
        let is_count = emit::is_count_of_input(api, api.operation(followed.call.operation))
            && report.ending == TrialEnding::Returned;
        if wanted.is_empty() && (is_weak || is_count) {
            wanted.extend(readable.next());
        }
        wanted.extend(Vec::from_iter(wanted.iter().filter_map(|&at| same_before(at))));
        Ok((0..steps.len()).map(|at| wanted.contains(&at)).collect())
    }

    /// The name of the first follow-up, if each gives what it would without the call under test.
    pub(super) fn unchanged_query(
        &mut self,
        followed: &Case,
        report: &TrialReport,
    ) -> Result<Option<String>> {
        let (api, steps) = (self.problem.api, &followed.call.steps);
        let Some(query) = steps.first().and_then(|it| api.operation(it.operation).function())
        else {
            return Ok(None);
        };
        let own = case::steps_within(&followed.call) - steps.len();
        let (before, after) = (self.without_the_call(followed)?, report.results.get(own + 1..));
        let [before, after] = [Some(&before[..]), after].map(|it| it?.get(..steps.len()));
        Ok((before.is_some() && before == after).then(|| query.name().into()))
    }

    /// What the follow-ups would give if the call under test had not been made.
    fn without_the_call(&mut self, followed: &Case) -> Result<Vec<ObservedValue>> {
        let mut call = followed.call.clone();
        let Some((receiver, _)) = case::receiver(self.problem.api, &mut call) else {
            return Ok(Vec::new());
        };
        let earlier = case::steps_within(receiver);
        receiver.steps.extend(followed.call.steps.iter().cloned());
        let Some(borrow) = case::as_call(&call.arguments[0]) else { return Ok(Vec::new()) };
        let report = self.report(&Case { call: borrow.clone(), ..*followed })?;
        Ok(report.into_iter().flat_map(|it| it.results).skip(earlier).collect())
    }

    /// If `case` ends by making a value with private fields, a case that goes on to query it.
    fn with_query_of_result(
        &mut self,
        case: &Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Option<Case>> {
        let (api, grammar) = (self.problem.api, &self.problem.grammars[case.grammar]);
        let is_query = |call: &Call| grammar.queries.iter().any(|it| it.contains(&call.operation));
        for call in grammar.observers(api, &case.call).into_iter().filter(is_query) {
            let longer = [Case { call, ..*case }];
            if self.first_satisfying(constraint, &longer)?.is_some() && !self.is_weak(&longer[0])? {
                return Ok(longer.into_iter().next());
            }
        }
        Ok(None)
    }

    /// Whether the test would assert nothing of its last call, or only `Ok(())`.
    fn is_weak(&mut self, case: &Case) -> Result<bool> {
        let Some(report) = self.report(case)? else { return Ok(false) };
        Ok(self.body(case, report).is_none_or(|it| it.is_weak))
    }

    /// The test that `case` would make, without its follow-ups.
    pub(super) fn body_of(&mut self, case: &Case) -> Result<Option<TestBody>> {
        Ok(self.report(case)?.and_then(|report| self.body(case, report)))
    }

    fn body(&self, case: &Case, report: TrialReport) -> Option<TestBody> {
        let (problem, wording) = (self.problem, AssertionStyle::Public.into());
        let home = case::home(problem.api, &case.call);
        emit::body(problem.inspection, home, &case.call, report.results, false, wording)
    }

    /// The results of `case`, if it returns.
    pub(super) fn report(&mut self, case: &Case) -> Result<Option<TrialReport>> {
        Ok(match self.run(case)? {
            Some(TrialOutcome::Reported(report)) if report.ending.finished() => Some(report),
            _ => None,
        })
    }

    pub(super) fn run(&mut self, case: &Case) -> Result<Option<TrialOutcome>> {
        let trial = case.trial(self.problem.api, Detail::Results);
        self.sandbox.run_one(Trial { watched: EVERY_MUTANT, ..trial })
    }
}

/// The receiver's getters, then each query that may change it twice, and then the last call again if
/// that gives only `Ok(())` or an error.
fn candidates(problem: &SearchProblem<'_>, case: &Case) -> Option<Vec<Call>> {
    let (api, grammar, call) = (problem.api, &problem.grammars[case.grammar], &case.call);
    let borrow = case::as_call(call.arguments.first().filter(|_| !case.panics)?)?;
    let operation = api.operation(borrow.operation);
    let OperationKind::Borrow { mutable } = operation.kind else { return None };
    let (node, is_private) = (operation.inputs[0], case.tier(api).is_private);
    let is_step = grammar.steps[node].contains(&call.operation);
    if !(mutable || is_step) || api.ty(node).is_stand_in() {
        return None;
    }
    let can_see = |id| problem.inspection.can_see(api.ty(api.operation(id).output));
    let is_fit = |&id: &_| {
        id != call.operation && can_see(id) && (is_private || !api.operation(id).is_private)
    };
    let is_getter = |&id: &_| matches!(api.ty(api.operation(id).inputs[0]), Ty::Shared(_));
    let (getters, polls): (Vec<_>, Vec<_>) =
        grammar.queries[node].iter().copied().filter(is_fit).partition(is_getter);
    let polls = polls.into_iter().take(if mutable { MAX_POLLS } else { 0 }).flat_map(|id| [id; 2]);
    let queries = getters.into_iter().take(MAX_GETTERS).chain(polls);
    let again = Call::new(call.operation, call.arguments[1..].to_vec());
    let has_state = |it: &&Call| {
        let kind = &api.operation(it.operation).kind;
        !it.steps.is_empty()
            || matches!(kind, OperationKind::Borrow { mutable: true } | OperationKind::StandIn)
    };
    let can_repeat = is_step
        && api.ty(api.operation(call.operation).output).is_mere_success()
        && can_see(call.operation)
        && !case::calls(&again).iter().any(has_state);
    Some(queries.map(|id| Call::new(id, Vec::new())).chain(can_repeat.then_some(again)).collect())
}
