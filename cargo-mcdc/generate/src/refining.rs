//! Finds the best case for an event: one whose assertions depend on the condition, that stands on its
//! boundary, and that is as simple as it can be.

use super::api::Api;
use super::emit::Style;
use super::goals::{Event, Goal};
use super::sandbox::{Outcome, Sandbox};
use super::search::{Case, Corpus, Noticer, Problem, case, is_documented, shrink, variations};
use super::types::Ty;
use anyhow::Result;
use mcdc_harness::protocol::{Detail, EVERY_MUTANT, Ending, Report, Tier, Trial};
use mcdc_harness::{Call, Value};
use mcdc_run::Mutation;

/// Of the variations that cause an event, so many are tried against a mutant.
const MAX_TRIED: usize = 64;
const MAX_UNDERSTUDIES: usize = 4;
const ENOUGH_WRITES: i128 = 100;

pub struct Refiner<'a> {
    pub problem: &'a Problem<'a>,
    pub corpus: &'a Corpus,
    /// It keeps whatever earlier trials have left behind.
    pub sandbox: Sandbox<'a>,
    pub noticer: Noticer<'a>,
}

/// What a case must go on doing.
#[derive(Clone)]
pub struct Duty<'e> {
    event: &'e Event,
    tier: Tier,
    /// The mutants that its assertions notice.
    mutants: Vec<u64>,
    pub style: Style,
}

/// The mutants that a test for `goal` had better catch, the weightiest first.
fn wishes(problem: &Problem<'_>, goal: Goal, event: &Event) -> Vec<u64> {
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
        Event::Entry(_) => [None; 3],
    };
    mutations.into_iter().flatten().filter_map(|it| problem.probes.switch(goal.site, it)).collect()
}

/// The simplest writer fails early, and so may end a test in an error that its gap does not need.
fn with_a_patient_writer(api: &Api, call: &Call) -> Vec<Call> {
    let is_writer = |it: &&Call| {
        api.nodes[api.operation(it.operation).output].ty == Ty::helper("FailingWriter")
    };
    let counts = Vec::from_iter(
        case::calls(call).into_iter().filter(is_writer).filter_map(|it| it.arguments.first()),
    );
    let values = case::values(api, call).into_iter().enumerate();
    let patient = values.filter_map(|(index, (value, _))| match value {
        Value::Integer(kind, _) if counts.iter().any(|it| std::ptr::eq(*it, value)) => {
            Some(case::replaced(call, index, Value::Integer(*kind, ENOUGH_WRITES)))
        }
        _ => None,
    });
    patient.collect()
}

impl Refiner<'_> {
    /// It also tries to catch the mutants `beside` those of the goal.
    pub fn refine<'e>(
        &mut self,
        witness: &Case,
        goal: Goal,
        event: &'e Event,
        beside: &[u64],
    ) -> Result<(Case, Duty<'e>)> {
        let (problem, tier) = (self.problem, witness.tier(self.problem.api));
        let mut duty = Duty { event, tier, mutants: Vec::new(), style: Style::Public };
        let wishes = wishes(problem, goal, event);
        if matches!(event, Event::Caught(..)) {
            (duty.mutants, duty.style) = (wishes.clone(), Style::Snapshots);
        }
        let mut best = self.simplest(witness.clone(), &duty)?;
        let (first, others) = (wishes.first(), beside.iter().filter(|it| !wishes.contains(it)));
        for &mutant in wishes.iter().chain(others) {
            let mut wanted = Duty { style: Style::Public, ..duty.clone() };
            wanted.mutants.extend((!duty.mutants.contains(&mutant)).then_some(mutant));
            // Only the condition's own effect is worth a snapshot.
            let styles = if first == Some(&mutant) {
                &[Style::Public, Style::Snapshots][..]
            } else {
                &[duty.style]
            };
            if let Some(found) = self.improved([&best, witness], wanted, styles)? {
                (best, duty) = found;
            }
        }
        for call in with_a_patient_writer(problem.api, &best.call) {
            let patient = Case { call, ..best.clone() };
            if self.first_that_does(&duty, std::slice::from_ref(&patient))?.is_some() {
                return Ok((patient, duty));
            }
        }
        Ok((best, duty))
    }

    /// Other cases for an event, for when the best gives results that vary. Those look like the
    /// effect of a mutant, so none is asked for here.
    pub fn understudies(&mut self, witness: &Case, event: &Event) -> Result<Vec<Case>> {
        let (api, corpus) = (self.problem.api, self.corpus);
        let duty = |case: &Case| Duty {
            event,
            tier: case.tier(api),
            mutants: Vec::new(),
            style: Style::Public,
        };
        let arrivals = corpus.tree.forks(event.site()).iter().map(|it| &corpus.cases[it.case]);
        let mut all = Vec::new();
        for case in [witness].into_iter().chain(arrivals.filter(|it| *it != witness)) {
            if all.len() < MAX_UNDERSTUDIES
                && self.first_that_does(&duty(case), std::slice::from_ref(case))?.is_some()
            {
                all.push(self.simplest(case.clone(), &duty(case))?);
            }
        }
        Ok(all)
    }

    /// A case that does all that is `wanted`, in the first of some styles in which one does.
    fn improved<'e>(
        &mut self,
        known: [&Case; 2],
        wanted: Duty<'e>,
        styles: &[Style],
    ) -> Result<Option<(Case, Duty<'e>)>> {
        let mut others = None;
        for &style in styles {
            let duty = Duty { style, ..wanted.clone() };
            if self.first_that_does(&duty, &[known[0].clone()])?.is_some() {
                return Ok(Some((known[0].clone(), duty)));
            }
            if others.is_none() {
                others = Some(self.others(known, &duty)?);
            }
            let others = others.as_deref().unwrap_or_default();
            if let Some(found) = self.first_that_does(&duty, others)? {
                return Ok(Some((self.simplest(others[found].clone(), &duty)?, duty)));
            }
        }
        Ok(None)
    }

    /// Cases like the `known` ones that cause the event, and in which the last mutant changes a value.
    fn others(&mut self, known: [&Case; 2], duty: &Duty<'_>) -> Result<Vec<Case>> {
        let (problem, api) = (self.problem, self.problem.api);
        let mut all =
            variations(problem, self.corpus, &mut self.sandbox, &known, duty.event.site())?;
        all.sort_by_cached_key(|case| case.rank(api));
        all.dedup();
        let watched = duty.mutants.last().copied().unwrap_or_default();
        let trials = Vec::from_iter(
            all.iter().map(|case| Trial { watched, ..case.trial(api, Detail::Hits) }),
        );
        let fit = self.sandbox.run(&trials, &|_| true)?.into_iter().filter(|(index, outcome)| {
            matches!(outcome, Outcome::Reported(it) if !it.changed_by.is_empty() && self.causes(duty, &all[*index], it))
        });
        // The simplest are alike, and are the likeliest to hide an effect.
        let fit = Vec::from_iter(fit.map(|(index, _)| all[index].clone()));
        Ok(fit.iter().step_by(fit.len().div_ceil(MAX_TRIED).max(1)).cloned().collect())
    }

    fn simplest(&mut self, witness: Case, duty: &Duty<'_>) -> Result<Case> {
        let (problem, api) = (self.problem, self.problem.api);
        let (grammar, like) = (&problem.grammars[witness.grammar], witness.clone());
        let mut judge = |calls: &[Call]| {
            let cases =
                Vec::from_iter(calls.iter().map(|call| Case { call: call.clone(), ..like }));
            self.first_that_does(duty, &cases)
        };
        let is_entry = |id| grammar.entries.contains(&id);
        let small = shrink(api, grammar, &is_entry, witness, &mut judge)?;
        // A caller may hide the decision's effect from the assertion, so its own function is better.
        let own =
            Vec::from_iter(problem.functions_around(duty.event.site()).filter(|&id| is_entry(id)));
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

    fn first_that_does(&mut self, duty: &Duty<'_>, cases: &[Case]) -> Result<Option<usize>> {
        let (detail, watched) = match duty.mutants[..] {
            [] => (Detail::Hits, 0),
            _ => (Detail::Results, EVERY_MUTANT),
        };
        let trials = Vec::from_iter(
            cases.iter().map(|it| Trial { watched, ..it.trial(self.problem.api, detail) }),
        );
        for (index, outcome) in self.sandbox.run(&trials, &|_| false)? {
            if let Outcome::Reported(report) = outcome
                && self.causes(duty, &cases[index], &report)
                && self.notices_all(duty, &cases[index], &report)?
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn notices_all(&mut self, duty: &Duty<'_>, case: &Case, report: &Report) -> Result<bool> {
        let mut so_far = duty.mutants.iter().all(|it| report.changed_by.contains(it));
        for &mutant in &duty.mutants {
            so_far = so_far && self.noticer.notices(case, report, mutant, duty.style)?;
        }
        Ok(so_far)
    }

    /// All of a duty but its mutants.
    fn causes(&self, duty: &Duty<'_>, case: &Case, report: &Report) -> bool {
        let problem = self.problem;
        let probe = problem.probe_of.get(&duty.event.site());
        let hits = report.hits.iter().filter(|hit| Some(&hit.probe) == probe);
        let mut events = hits.flat_map(|hit| problem.probes.events(hit.probe, &hit.mask));
        ends_as_expected(problem, case, report)
            && (matches!(duty.event, Event::Caught(..)) || events.any(|it| it == *duty.event))
            && case.tier(problem.api) <= duty.tier
            && case::size(&case.call) <= case::MAX_SIZE
    }
}

pub fn ends_as_expected(problem: &Problem<'_>, case: &Case, report: &Report) -> bool {
    match &report.ending {
        Ending::Panicked(panic) => {
            case.panics
                && panic.operation == case.call.operation
                && is_documented(problem.api, panic)
        }
        other => other.finished() && !case.panics,
    }
}
