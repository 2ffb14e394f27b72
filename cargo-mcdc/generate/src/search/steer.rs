//! Steers by the path tree: finds the case that came nearest to a goal, and changes it where it counts.

use super::case::{self, Case};
use super::corpus::Corpus;
use super::leaves::Leaves;
use super::repair::repair;
use super::text::Text;
use super::{Problem, Technique, slope};
use crate::goals::{Event, Goal, Site};
use crate::sandbox::{Outcome, Sandbox};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::protocol::{Comparison, Detail, Report, Trial};
use mcdc_harness::{Call, Value};

/// How many cases are changed where a decision reads their text, and how many are joined with others.
const CHANGED: usize = 42;
const JOINED: usize = 40;
/// How many of the choices before a decision may have gone another way in a case that is joined.
const LOOK_BACK: usize = 24;
/// How many cuts are tried in the text of a case.
const CUTS: usize = 8;
/// How many bytes a function may read before it gets to a decision, and still be given them alone.
const TAILS: usize = 24;

/// A case that has come nearest to `aim`, with the site that it reached.
pub fn nearest(
    problem: &Problem<'_>,
    corpus: &Corpus,
    aim: Site,
    rng: &mut Rng,
) -> Option<(usize, Site)> {
    if !problem.uses(Technique::PathTree) || !problem.uses(Technique::Feedback) {
        return None;
    }
    let site = problem.approaches.frontier(aim, &corpus.tree, &corpus.events, rng)?;
    let forks = corpus.tree.forks(site);
    Some((corpus.lighter([rng.choice(forks)?.case, rng.choice(forks)?.case]), site))
}

pub struct Steering<'a, 's> {
    problem: &'a Problem<'a>,
    corpus: &'s Corpus,
    sandbox: &'s mut Sandbox<'a>,
    leaves: Leaves<'a>,
    /// How many it has run itself.
    pub trials: u64,
    /// A shorter case that gets as far, if it has found one.
    pub shortcut: Option<(Case, Report)>,
    /// Of the trials that did something new on the way, or went wrong.
    pub outcomes: Vec<(Case, Outcome)>,
    /// The ends of a text that gets to the goal, from each of the last places before it does.
    pub tails: Vec<Vec<u8>>,
}

/// A case that is waiting to run.
pub struct Aimed {
    pub case: Case,
    /// The decision that it is meant to get to.
    pub site: Option<Site>,
    pub goal: Option<Goal>,
    /// Whether a change may have broken a checksum or a length on its way there.
    pub needs_repair: bool,
}

impl<'a, 's> Steering<'a, 's> {
    pub fn new(
        problem: &'a Problem<'a>,
        corpus: &'s Corpus,
        sandbox: &'s mut Sandbox<'a>,
        leaves: Leaves<'a>,
    ) -> Self {
        let (trials, shortcut, outcomes, tails) = Default::default();
        Self { problem, corpus, sandbox, leaves, trials, shortcut, outcomes, tails }
    }

    pub fn cases(&mut self, goal: Goal) -> Result<Vec<Aimed>> {
        let found = nearest(self.problem, self.corpus, goal.site, &mut self.leaves.rng);
        let Some((case, site)) = found else { return Ok(Vec::new()) };
        let case = &self.corpus.cases[case];
        // What a `?` or a pattern tests may come from a comparison too.
        let may_compare = self.problem.compares(site) || self.leaves.one_in(6);
        let flipped = match may_compare && self.problem.uses(Technique::Comparisons) {
            true => self.flipped(case, site)?,
            false => Vec::new(),
        };
        let aimed = |needs_repair| {
            move |case| Aimed { case, site: Some(site), goal: Some(goal), needs_repair }
        };
        let changed = self.changed(case, site)?.into_iter().map(aimed(false));
        Ok(flipped.into_iter().map(aimed(true)).chain(changed).collect())
    }

    /// With a comparison just before `site` brought to its boundary, or across.
    pub fn flipped(&mut self, case: &Case, site: Site) -> Result<Vec<Case>> {
        let api = self.problem.api;
        let before = self.comparisons(case, vec![case.call.clone()], site)?.remove(0);
        if before.is_empty() {
            return Ok(Vec::new());
        }
        let knobs = slope::knobs(api, &case.call, &mut self.leaves.rng);
        let nudged = knobs.iter().map(|knob| knob.nudged(&case.call)).collect();
        let mut after =
            Vec::from_iter(knobs.into_iter().zip(self.comparisons(case, nudged, site)?));
        after.retain(|(_, all)| all.len() == before.len());
        let (rng, mut calls) = (&mut self.leaves.rng, Vec::new());
        for margin in [0.0, 0.0, 1.0, -1.0] {
            let at = rng.usize(..before.len()).max(rng.usize(..before.len()));
            let after = Vec::from_iter(after.iter().map(|(knob, all)| (*knob, &all[at])));
            calls.extend(slope::solutions(&case.call, &before[at], &after, margin, rng));
            calls.extend(repair(api, &case.call, &before, rng));
        }
        Ok(calls.into_iter().map(|call| Case::new(call, case.grammar)).collect())
    }

    /// For each of some calls that are made from `case`, those that it makes just before `site`.
    fn comparisons(
        &mut self,
        case: &Case,
        calls: Vec<Call>,
        site: Site,
    ) -> Result<Vec<Vec<Comparison>>> {
        let (api, aim) = (self.problem.api, self.problem.probe_of.get(&site).copied());
        let trial = |call| Trial {
            aim,
            reads_operands: true,
            ..case::trial(api, call, Detail::Comparisons)
        };
        let trials = Vec::from_iter(calls.into_iter().map(trial));
        let mut all = vec![Vec::new(); trials.len()];
        self.trials += trials.len() as u64;
        for (index, mut outcome) in self.sandbox.run(&trials, &|_| true)? {
            if let Outcome::Reported(report) = &mut outcome {
                all[index] = std::mem::take(&mut report.comparisons);
            }
            if outcome.is_news() {
                self.outcomes.push((Case::new(trials[index].call.clone(), case.grammar), outcome));
            }
        }
        Ok(all)
    }

    /// With other text where the site that it `reached` reads it.
    fn changed(&mut self, case: &Case, reached: Site) -> Result<Vec<Case>> {
        let (api, corpus) = (self.problem.api, self.corpus);
        let Some(text) = Text::of(api, case) else { return Ok(self.with_other_numbers(case)) };
        let bytes = &self.shortened(&text, reached)?;
        let mut text = text;
        text.bytes = bytes;
        let place = self.place(&text, reached)?;
        self.tails = (place.saturating_sub(TAILS)..=place).map(|at| bytes[at..].into()).collect();
        let mut all: Vec<_> =
            (0..CHANGED).map(|_| self.leaves.changed_at(text.bytes, place)).collect();
        // A case that went another way at a decision before may have what this one lacks.
        let partners = self.other_ways(&text.with(bytes.clone()), reached)?;
        let joined = |_| {
            let partner = if self.leaves.one_in(3) {
                &corpus.cases[self.leaves.pick(corpus.tree.forks(reached))?.case]
            } else {
                *self.leaves.pick(&partners)?
            };
            let other = Text::of(api, partner)?.bytes;
            if self.leaves.one_in(3) {
                return self.leaves.grafted(text.bytes, other);
            }
            let [first, second] =
                if self.leaves.one_in(3) { [text.bytes, other] } else { [other, text.bytes] };
            self.leaves.joined(first, second)
        };
        all.extend((0..JOINED).filter_map(joined));
        Ok(all.into_iter().map(|bytes| text.with(bytes)).collect())
    }

    /// A limit in one unit is often reached by a number in another: the product of two literals.
    fn with_other_numbers(&mut self, case: &Case) -> Vec<Case> {
        let values = case::values(self.problem.api, &case.call).into_iter().enumerate();
        let integers = Vec::from_iter(values.filter_map(|(index, (value, _))| match value {
            Value::Integer(kind, _) => Some((index, *kind)),
            _ => None,
        }));
        let changed = |_| {
            let &(index, kind) = self.leaves.pick(&integers)?;
            let number = Value::Integer(kind, kind.wrap(self.leaves.near_product()?));
            Some(Case::new(case::replaced(&case.call, index, number), case.grammar))
        };
        (0..CHANGED).filter_map(changed).collect()
    }

    /// The simplest case for each way that `case` did not go, shortly before it got to `site`.
    fn other_ways(&mut self, case: &Case, site: Site) -> Result<Vec<&'s Case>> {
        let (probes, corpus) = (self.problem.probes, self.corpus);
        let hits = self.arrival(case, site)?.map(|report| report.hits).unwrap_or_default();
        let path: Vec<Event> =
            hits.iter().flat_map(|hit| probes.events(hit.probe, &hit.mask)).collect();
        let end = path.iter().position(|event| event.site() == site).unwrap_or_default();
        let before = &path[end.saturating_sub(LOOK_BACK)..end];
        let siblings = before.iter().flat_map(|event| event.site().among(&corpus.events));
        let untaken = siblings.filter(|event| !path.contains(event));
        Ok(untaken.filter_map(|event| corpus.witnesses.get(event)).collect())
    }

    /// The report on `case`, if it ends well and gets to `site`.
    fn arrival(&mut self, case: &Case, site: Site) -> Result<Option<Report>> {
        let Problem { api, probes, probe_of, .. } = self.problem;
        self.trials += 1;
        let Some(Outcome::Reported(report)) =
            self.sandbox.run_one(case.trial(api, Detail::Hits))?
        else {
            return Ok(None);
        };
        let hits = report.hits.iter().filter(|hit| probe_of.get(&site) == Some(&hit.probe));
        let arrives =
            hits.flat_map(|hit| probes.events(hit.probe, &hit.mask)).any(|it| it.site() == site);
        Ok((arrives && report.ending.finished()).then_some(report))
    }

    /// Without some of what it does not need to get to `site`.
    fn shortened(&mut self, text: &Text<'_>, site: Site) -> Result<Vec<u8>> {
        let mut bytes = text.bytes.to_vec();
        for _ in 0..CUTS {
            let (cut, mut shorter) = (self.leaves.span(bytes.len()), bytes.clone());
            shorter.drain(cut.clone());
            let case = text.with(shorter.clone());
            if !cut.is_empty()
                && let Some(report) = self.arrival(&case, site)?
            {
                (bytes, self.shortcut) = (shorter, Some((case, report)));
            }
        }
        Ok(bytes)
    }

    /// The length of the shortest beginning of `text` that still gets to `site`.
    fn place(&mut self, text: &Text<'_>, site: Site) -> Result<usize> {
        let (mut short, mut enough) = (0, text.bytes.len());
        while short < enough {
            let middle = usize::midpoint(short, enough);
            match self.arrival(&text.with(text.bytes[..middle].into()), site)? {
                Some(_) => enough = middle,
                None => short = middle + 1,
            }
        }
        Ok(enough)
    }
}
