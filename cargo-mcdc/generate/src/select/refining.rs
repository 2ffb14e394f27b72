//! Finds the best case for an event: one whose assertions depend on the condition, whose input is
//! on the condition's boundary, and that is as simple as it can be.

use crate::api::{Api, OperationId};
use crate::emit::AssertionStyle;
use crate::goals::{Event, Goal, Site};
use crate::harness::{Case, Sandbox, TrialOutcome, case};
use crate::search::{
    BuiltInputs, Corpus, MutantChecker, SearchProblem, is_documented, shrink, variations,
};
use crate::types::Ty;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, Tier, Trial, TrialEnding, TrialReport};
use mcdc_harness::{Call, Value};
use mcdc_run::Mutation;
use std::collections::BTreeSet;

/// Of the variations that cause an event, this many are tried against a mutant.
const MAX_TRIED: usize = 80;
const FIRST_BATCH: usize = 6;
const MAX_FALLBACKS: usize = 4;
const ENOUGH_WRITES: i128 = 100;

pub struct Refiner<'a> {
    pub problem: &'a SearchProblem<'a>,
    pub corpus: &'a Corpus,
    /// One process serves all trials, so it keeps whatever state earlier ones have left.
    pub sandbox: Sandbox<'a>,
    pub checker: MutantChecker<'a>,
    pub built_inputs: BuiltInputs,
    /// The functions that have panicked or been stopped as follow-ups, and are not tried again.
    pub failing_follow_ups: BTreeSet<OperationId>,
}

/// What a case must still do after it has been shrunk or replaced.
#[derive(Clone)]
pub struct ShrinkConstraint<'e> {
    pub event: &'e Event,
    pub tier: Tier,
    /// The mutants that its assertions must catch.
    pub mutants: Vec<u64>,
    pub style: AssertionStyle,
    pub max_failed_steps: u32,
}

impl<'e> ShrinkConstraint<'e> {
    fn new(event: &'e Event, tier: Tier) -> Self {
        let style = AssertionStyle::Public;
        Self { event, tier, mutants: Vec::new(), style, max_failed_steps: u32::MAX }
    }
}

/// The mutants that a test for `goal` should catch if it can, the most important first.
fn target_mutants(problem: &SearchProblem<'_>, goal: Goal, event: &Event) -> Vec<u64> {
    let mutations = match event {
        Event::Vector(_, vector) => {
            let other = vector.0[goal.condition] != Some(true);
            let arm = (!other).then_some(Mutation::Arm);
            [
                Some(Mutation::Forced(goal.condition, other)),
                Some(Mutation::Boundary(goal.condition)),
                arm,
            ]
        }
        Event::Caught(_, mutation) => [Some(*mutation), None, None],
        Event::Entry(_) | Event::Reached(_) => [None; 3],
    };
    let own = mutations.into_iter().flatten().filter_map(|it| problem.probes.switch(goal.site, it));
    own.chain(mutant_of_enclosing_condition(problem, event)).collect()
}

/// If `event` is of a decision that is itself a condition, as a `matches!` may be, the mutant that
/// gives that condition the other value.
fn mutant_of_enclosing_condition(problem: &SearchProblem<'_>, event: &Event) -> Option<u64> {
    let (Event::Vector(index, vector), all) = (event, &problem.coverage.decisions) else {
        return None;
    };
    let inner = &all[*index];
    let mut others = all.iter().enumerate().filter(|(at, it)| at != index && it.file == inner.file);
    others.find_map(|(at, outer)| {
        let condition =
            outer.site.conditions.iter().position(|it| it.extent == inner.site.extent)?;
        let forced = Mutation::Forced(condition, !vector.outcome(&inner.site.formula));
        problem.probes.switch(Site::Decision(at), forced)
    })
}

/// Shrinking makes a failing writer fail early, which may end a test in an error that its gap does
/// not need. These copies of `call` let one writer fail late.
fn with_late_failing_writer(api: &Api, call: &Call) -> Vec<Call> {
    let is_writer = |it: &&Call| {
        api.nodes[api.operation(it.operation).output].ty == Ty::helper("FailingWriter")
    };
    let counts = Vec::from_iter(
        case::calls(call).into_iter().filter(is_writer).filter_map(|it| it.arguments.first()),
    );
    let values = case::values(api, call).into_iter().enumerate();
    let late_failing = values.filter_map(|(index, (value, _))| match value {
        Value::Integer(kind, _) if counts.iter().any(|it| std::ptr::eq(*it, value)) => {
            Some(case::replaced(call, index, Value::Integer(*kind, ENOUGH_WRITES)))
        }
        _ => None,
    });
    late_failing.collect()
}

/// How many steps within `call` call a function, and do not only add to a stand-in's script.
fn function_steps(api: &Api, call: &Call) -> usize {
    let steps = case::calls(call).into_iter().flat_map(|it| &it.steps);
    steps.filter(|it| api.operation(it.operation).function().is_some()).count()
}

impl Refiner<'_> {
    /// The best case for `event`, and what it is known to do. It catches the goal's mutants and
    /// those `beside` them where it can.
    pub fn refine<'e>(
        &mut self,
        original: &Case,
        goal: Goal,
        event: &'e Event,
        beside: &[u64],
    ) -> Result<(Case, ShrinkConstraint<'e>)> {
        let (problem, tier) = (self.problem, original.tier(self.problem.api));
        let mut constraint = ShrinkConstraint::new(event, tier);
        let target_mutants = target_mutants(problem, goal, event);
        if matches!(event, Event::Caught(..)) {
            (constraint.mutants, constraint.style) =
                (target_mutants.clone(), AssertionStyle::Snapshots);
        }
        let mut best = self.simplest(original.clone(), &constraint)?;
        let (first, others) =
            (target_mutants.first(), beside.iter().filter(|it| !target_mutants.contains(it)));
        for &mutant in target_mutants.iter().chain(others) {
            let mut wanted =
                ShrinkConstraint { style: AssertionStyle::Public, ..constraint.clone() };
            wanted.mutants.extend((!constraint.mutants.contains(&mutant)).then_some(mutant));
            // Only the condition's own effect is worth a snapshot.
            let styles = if first == Some(&mutant) {
                &[AssertionStyle::Public, AssertionStyle::Snapshots][..]
            } else {
                &[constraint.style]
            };
            // Another condition's mutant is not worth a step, which would blur what the test is for.
            if let Some(found) = self.improved([&best, original], wanted, styles)?
                && (target_mutants.contains(&mutant)
                    || function_steps(problem.api, &found.0.call)
                        <= function_steps(problem.api, &best.call))
            {
                (best, constraint) = found;
            }
        }
        best = self.without_failed_steps(best, &mut constraint)?;
        best = self.with_known_parts(best, &constraint)?;
        for call in with_late_failing_writer(problem.api, &best.call) {
            let late_failing = Case { call, ..best.clone() };
            if self.first_satisfying(&constraint, std::slice::from_ref(&late_failing))?.is_some() {
                return Ok((late_failing, constraint));
            }
        }
        Ok((best, constraint))
    }

    /// Other cases for an event, for when the best one's results vary from run to run. Such
    /// variation looks like the effect of a mutant, so these are not required to catch any.
    pub fn fallbacks(&mut self, original: &Case, event: &Event) -> Result<Vec<Case>> {
        let (api, corpus) = (self.problem.api, self.corpus);
        let constraint = |case: &Case| ShrinkConstraint::new(event, case.tier(api));
        let arrivals = corpus.tree.forks(event.site()).iter().map(|it| &corpus.cases[it.case]);
        let mut all = Vec::new();
        for case in [original].into_iter().chain(arrivals.filter(|it| *it != original)) {
            if all.len() < MAX_FALLBACKS
                && self.first_satisfying(&constraint(case), std::slice::from_ref(case))?.is_some()
            {
                all.push(self.simplest(case.clone(), &constraint(case))?);
            }
        }
        Ok(all)
    }

    /// A case that satisfies `wanted`, in the first of `styles` for which there is one.
    fn improved<'e>(
        &mut self,
        known: [&Case; 2],
        wanted: ShrinkConstraint<'e>,
        styles: &[AssertionStyle],
    ) -> Result<Option<(Case, ShrinkConstraint<'e>)>> {
        let mut others = None;
        for &style in styles {
            let constraint = ShrinkConstraint { style, ..wanted.clone() };
            if self.first_satisfying(&constraint, &[known[0].clone()])?.is_some() {
                return Ok(Some((known[0].clone(), constraint)));
            }
            if others.is_none() {
                others = Some(self.others(known, &constraint)?);
            }
            let others = others.as_deref().unwrap_or_default();
            if let Some(found) = self.first_satisfying(&constraint, others)? {
                return Ok(Some((self.simplest(others[found].clone(), &constraint)?, constraint)));
            }
        }
        Ok(None)
    }

    /// Cases like the `known` ones that cause the event, and in which the last mutant changes a value.
    fn others(
        &mut self,
        known: [&Case; 2],
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Vec<Case>> {
        let (problem, api) = (self.problem, self.problem.api);
        let known = if known[0] == known[1] { &known[..1] } else { &known };
        let mut all =
            variations(problem, self.corpus, &mut self.sandbox, known, constraint.event.site())?;
        all.sort_by_cached_key(|case| case.rank(api));
        all.dedup();
        let watched = constraint.mutants.last().copied().unwrap_or_default();
        let trials = Vec::from_iter(
            all.iter().map(|case| Trial { watched, ..case.trial(api, Detail::Hits) }),
        );
        let fit = self.sandbox.run(&trials, &|_| true)?.into_iter().filter(|(index, outcome)| {
            matches!(outcome, TrialOutcome::Reported(it) if !it.infected_by.is_empty() && self.causes(constraint, &all[*index], it))
        });
        // The simplest cases are alike and often hide an effect, so half of the sample is spread over
        // all sizes.
        let mut fit = Vec::from_iter(fit.map(|(index, _)| all[index].clone()));
        let rest = fit.split_off(fit.len().min(MAX_TRIED / 2));
        let stride = rest.len().div_ceil(MAX_TRIED / 2).max(1);
        Ok(fit.into_iter().chain(rest.into_iter().step_by(stride)).collect())
    }

    pub(super) fn simplest(
        &mut self,
        original: Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let (problem, api) = (self.problem, self.problem.api);
        let (grammar, like) = (&problem.grammars[original.grammar], original.clone());
        let mut first_passing = |calls: &[Call]| {
            let cases =
                Vec::from_iter(calls.iter().map(|call| Case { call: call.clone(), ..like }));
            self.first_satisfying(constraint, &cases)
        };
        let is_entry = |id| grammar.entries.contains(&id);
        let small = shrink(api, grammar, &is_entry, original, &mut first_passing)?;
        // A caller may hide the decision's effect from the assertion, so its own function is better.
        let own = Vec::from_iter(
            problem.functions_around(constraint.event.site()).filter(|&id| is_entry(id)),
        );
        if own.contains(&small.call.operation) {
            return Ok(small);
        }
        let mut direct: Vec<_> =
            own.iter().flat_map(|&id| grammar.calls_with_values_of(api, id, &small.call)).collect();
        match first_passing(&direct)? {
            Some(found) => shrink(
                api,
                grammar,
                &is_entry,
                Case { call: direct.swap_remove(found), ..small },
                &mut first_passing,
            ),
            None => Ok(small),
        }
    }

    /// A case may need follow-ups to catch the mutants. It is not given them here.
    pub(super) fn first_satisfying(
        &mut self,
        constraint: &ShrinkConstraint<'_>,
        cases: &[Case],
    ) -> Result<Option<usize>> {
        // Results are slow to describe, so a case is run for them only once its hits are right.
        let watched = constraint.mutants.last().copied().unwrap_or_default();
        // The first few often hold one that will do, so the batches start small.
        let (mut start, mut length) = (0, FIRST_BATCH);
        while start < cases.len() {
            let batch = &cases[start..cases.len().min(start + length)];
            let trial = |it: &Case| Trial { watched, ..it.trial(self.problem.api, Detail::Hits) };
            let trials = Vec::from_iter(batch.iter().map(trial));
            for (index, outcome) in self.sandbox.run(&trials, &|_| false)? {
                if let TrialOutcome::Reported(report) = outcome
                    && (watched == 0 || !report.infected_by.is_empty())
                    && self.causes(constraint, &batch[index], &report)
                    && (watched == 0 || self.can_catch_all(constraint, &batch[index])?)
                {
                    return Ok(Some(start + index));
                }
            }
            (start, length) = (start + length, 4 * length);
        }
        Ok(None)
    }

    /// Whether `case` catches the mutants, as it is or with follow-ups.
    fn can_catch_all(&mut self, constraint: &ShrinkConstraint<'_>, case: &Case) -> Result<bool> {
        let Some(TrialOutcome::Reported(report)) = self.run(case)? else { return Ok(false) };
        if !ends_as_expected(self.problem, case, &report)
            || !constraint.mutants.iter().all(|it| report.infected_by.contains(it))
        {
            return Ok(false);
        }
        if self.catches_all(constraint, case, &report)? {
            return Ok(true);
        }
        let Some((followed, report)) = self.with_every_follow_up(case)? else { return Ok(false) };
        self.catches_all(constraint, &followed, &report)
    }

    pub(super) fn catches_all(
        &mut self,
        constraint: &ShrinkConstraint<'_>,
        case: &Case,
        report: &TrialReport,
    ) -> Result<bool> {
        let mut so_far = true;
        for &mutant in &constraint.mutants {
            so_far = so_far && self.checker.catches(case, report, mutant, constraint.style)?;
        }
        Ok(so_far)
    }

    /// Whether a trial satisfies `constraint`, apart from its mutants.
    fn causes(&self, constraint: &ShrinkConstraint<'_>, case: &Case, report: &TrialReport) -> bool {
        let problem = self.problem;
        ends_as_expected(problem, case, report)
            && (matches!(constraint.event, Event::Caught(..))
                || problem.probes.has_event(report, constraint.event))
            && report.failed_steps <= constraint.max_failed_steps
            && case.tier(problem.api) <= constraint.tier
            && case::size(&case.call) <= case::MAX_SIZE
    }
}

pub fn ends_as_expected(problem: &SearchProblem<'_>, case: &Case, report: &TrialReport) -> bool {
    match &report.ending {
        TrialEnding::Panicked(panic) => {
            case.panics
                && panic.operation == case.call.operation
                && is_documented(problem.api, panic)
        }
        other => other.finished() && !case.panics,
    }
}
