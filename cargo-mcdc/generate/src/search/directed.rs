//! Directed mutation: takes the case that came nearest to a goal, and changes the part of its input
//! that the decision in the way depends on.

use super::case_text::CaseText;
use super::corpus::Corpus;
use super::leaves::LeafMutator;
use super::repair::repair;
use super::slope;
use super::tuning;
use super::{SearchProblem, Technique};
use crate::goals::{Goal, Site};
use crate::harness::{Case, Sandbox, TrialOutcome, case};
use anyhow::Result;
use fastrand::Rng;
use mcdc_harness::protocol::{Comparison, Detail, Trial, TrialReport};
use mcdc_harness::{Call, Value};

/// How many cases are made by putting a product of literals in place of a number.
const PRODUCT_CASES: usize = 42;
const MAX_BYTE_LITERALS: usize = 24;
/// How many random deletions are tried to shorten the text of a case.
const DELETION_ATTEMPTS: usize = 8;
/// A direct call is given a suffix that starts at most this many bytes before the place read.
const MAX_SUFFIXES: usize = 24;

/// A case that has come nearest to `target`, with the site that it reached.
pub fn nearest(
    problem: &SearchProblem<'_>,
    corpus: &Corpus,
    target: Site,
    rng: &mut Rng,
) -> Option<(usize, Site)> {
    if !problem.uses(Technique::PathTree) || !problem.uses(Technique::Feedback) {
        return None;
    }
    let site = problem.routes.frontier(target, &corpus.tree, &corpus.events, rng)?;
    let forks = corpus.tree.forks(site);
    Some((corpus.cheaper([rng.choice(forks)?.case, rng.choice(forks)?.case]), site))
}

pub struct DirectedMutator<'a, 's> {
    problem: &'a SearchProblem<'a>,
    corpus: &'s Corpus,
    sandbox: &'s mut Sandbox<'a>,
    leaves: LeafMutator<'a>,
    /// How many trials this has run to study a case.
    pub trials: u64,
    /// A shorter case that gets as far, if it has found one.
    pub shorter_case: Option<(Case, TrialReport)>,
    /// The outcomes of those trials that found something new, or went wrong.
    pub outcomes: Vec<(Case, TrialOutcome)>,
    /// Suffixes of a text that reaches the goal, which start shortly before the place that it
    /// reads.
    pub suffixes: Vec<Vec<u8>>,
}

/// A case that is waiting to run.
pub struct TargetedCase {
    pub case: Case,
    /// The decision that it is meant to get to.
    pub site: Option<Site>,
    pub goal: Option<Goal>,
    /// Whether a change may have broken a checksum or a length on its way there.
    pub needs_repair: bool,
}

impl<'a, 's> DirectedMutator<'a, 's> {
    pub fn new(
        problem: &'a SearchProblem<'a>,
        corpus: &'s Corpus,
        sandbox: &'s mut Sandbox<'a>,
        leaves: LeafMutator<'a>,
    ) -> Self {
        let (trials, shorter_case, outcomes, suffixes) = Default::default();
        Self { problem, corpus, sandbox, leaves, trials, shorter_case, outcomes, suffixes }
    }

    pub fn cases(&mut self, goal: Goal) -> Result<Vec<TargetedCase>> {
        let found = nearest(self.problem, self.corpus, goal.site, &mut self.leaves.rng);
        let Some((case, site)) = found else { return Ok(Vec::new()) };
        let case = &self.corpus.cases[case];
        // What a `?` or a pattern tests may come from a comparison too.
        let may_compare = self.problem.compares(site)
            || self.leaves.chance(tuning::FLIP_WITHOUT_VISIBLE_COMPARISON);
        let flipped = match may_compare && self.problem.uses(Technique::Comparisons) {
            true => self.flipped(case, site)?,
            false => Vec::new(),
        };
        let targeted = |needs_repair| {
            move |case| TargetedCase { case, site: Some(site), goal: Some(goal), needs_repair }
        };
        let changed = match CaseText::of(self.problem.api, case) {
            Some(text) => self.study_text(text, site).map(|()| Vec::new())?,
            None => self.with_other_numbers(case),
        };
        let changed = changed.into_iter().map(targeted(false));
        let swept = self.with_each_byte_literal(case).unwrap_or_default().into_iter();
        let changed = changed.chain(swept.map(targeted(self.corpus.needs_fixups)));
        Ok(flipped.into_iter().map(targeted(true)).chain(changed).collect())
    }

    /// Copies of `case` in which a comparison just before `site` should reach or cross its
    /// boundary.
    pub fn flipped(&mut self, case: &Case, site: Site) -> Result<Vec<Case>> {
        let api = self.problem.api;
        let before = self.comparisons(case, vec![case.call.clone()], site)?.remove(0);
        if before.is_empty() {
            return Ok(Vec::new());
        }
        let mut coordinates = slope::coordinates(api, &case.call, &mut self.leaves.rng);
        coordinates.retain(|_| self.problem.uses(Technique::Slope));
        let perturbed =
            coordinates.iter().map(|coordinate| coordinate.perturbed(&case.call)).collect();
        let mut after =
            Vec::from_iter(coordinates.into_iter().zip(self.comparisons(case, perturbed, site)?));
        after.retain(|(_, all)| all.len() == before.len());
        let (rng, mut calls) = (&mut self.leaves.rng, Vec::new());
        for margin in tuning::MARGINS {
            let at = rng.usize(..before.len()).max(rng.usize(..before.len()));
            let after =
                Vec::from_iter(after.iter().map(|(coordinate, all)| (*coordinate, &all[at])));
            calls.extend(slope::solutions(&case.call, &before[at], &after, margin, rng));
            calls.extend(repair(api, &case.call, &before, rng));
        }
        Ok(calls.into_iter().map(|call| Case::new(call, case.grammar)).collect())
    }

    /// Runs some variations of `case`, and returns the comparisons that each makes just before
    /// `site`.
    fn comparisons(
        &mut self,
        case: &Case,
        calls: Vec<Call>,
        site: Site,
    ) -> Result<Vec<Vec<Comparison>>> {
        let (api, target) = (self.problem.api, self.problem.probe_of.get(&site).copied());
        let trial = |call| Trial {
            target,
            reads_operands: true,
            ..case::trial(api, call, Detail::Comparisons)
        };
        let trials = Vec::from_iter(calls.into_iter().map(trial));
        let mut all = vec![Vec::new(); trials.len()];
        self.trials += trials.len() as u64;
        for (index, mut outcome) in self.sandbox.run(&trials, &|_| true)? {
            if let TrialOutcome::Reported(report) = &mut outcome {
                all[index] = std::mem::take(&mut report.comparisons);
            }
            if outcome.is_interesting() {
                self.outcomes.push((Case::new(trials[index].call.clone(), case.grammar), outcome));
            }
        }
        Ok(all)
    }

    /// Shortens a text that gets to the `reached` site, and keeps its suffixes for direct calls.
    fn study_text(&mut self, text: CaseText<'_>, reached: Site) -> Result<()> {
        let bytes = &self.shortened(&text, reached)?;
        let mut text = text;
        text.bytes = bytes;
        let place = self.place(&text, reached)?;
        self.suffixes =
            (place.saturating_sub(MAX_SUFFIXES)..=place).map(|at| bytes[at..].into()).collect();
        Ok(())
    }

    /// For a case without text. A limit is often reached by the product of two literals, as when 60
    /// seconds are compared with milliseconds, so this tries such products.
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
        (0..PRODUCT_CASES).filter_map(changed).collect()
    }

    /// A `match` on a byte makes no comparison to learn from. So this puts each literal of the goal's
    /// function at one place in the last bytes of `case`.
    fn with_each_byte_literal(&mut self, case: &Case) -> Option<Vec<Case>> {
        let mut values = case::values(self.problem.api, &case.call).into_iter().enumerate();
        let (index, bytes) = values.rfind(|(_, it)| matches!(it.0, Value::Bytes(_)))?;
        let (Value::Bytes(bytes), _) = bytes else { return None };
        let rng = &mut self.leaves.rng;
        let literals = self.leaves.dictionaries[0].integers.iter();
        let literals = Vec::from_iter(literals.filter_map(|&it| u8::try_from(it).ok()));
        // The byte that is matched is often the last, or one of the literals already.
        let matched = Vec::from_iter((0..bytes.len()).filter(|&at| literals.contains(&bytes[at])));
        let any = rng.usize(..=bytes.len());
        let places =
            [bytes.len(), bytes.len().saturating_sub(1), rng.choice(matched).unwrap_or(any), any];
        let at = rng.choice(places).filter(|_| tuning::TRY_EACH_BYTE_LITERAL.happens(rng))?;
        let with = |byte| {
            let new = [&bytes[..at], &[byte], bytes.get(at + 1..).unwrap_or_default()].concat();
            Case::new(case::replaced(&case.call, index, Value::Bytes(new)), case.grammar)
        };
        Some(rng.choose_multiple(literals, MAX_BYTE_LITERALS).into_iter().map(with).collect())
    }

    /// The report on `case`, if it ends well and gets to `site`.
    fn run_if_reaches(&mut self, case: &Case, site: Site) -> Result<Option<TrialReport>> {
        let SearchProblem { api, probes, .. } = self.problem;
        self.trials += 1;
        let Some(TrialOutcome::Reported(report)) =
            self.sandbox.run_one(case.trial(api, Detail::Hits))?
        else {
            return Ok(None);
        };
        // That an arm was not taken shows only in the probe of a later arm.
        let hits = report.hits.iter().rev();
        let arrives =
            hits.flat_map(|hit| probes.events(hit.probe, &hit.mask)).any(|it| it.site() == site);
        Ok((arrives && report.ending.finished()).then_some(report))
    }

    /// Deletes some of the bytes that `text` does not need to reach `site`.
    fn shortened(&mut self, text: &CaseText<'_>, site: Site) -> Result<Vec<u8>> {
        let mut bytes = text.bytes.to_vec();
        for _ in 0..DELETION_ATTEMPTS {
            let (cut, mut shorter) = (self.leaves.span(bytes.len()), bytes.clone());
            shorter.drain(cut.clone());
            let case = text.with(shorter.clone());
            if !cut.is_empty()
                && let Some(report) = self.run_if_reaches(&case, site)?
            {
                (bytes, self.shorter_case) = (shorter, Some((case, report)));
            }
        }
        Ok(bytes)
    }

    /// The length of the shortest beginning of `text` that still gets to `site`.
    fn place(&mut self, text: &CaseText<'_>, site: Site) -> Result<usize> {
        let (mut short, mut enough) = (0, text.bytes.len());
        while short < enough {
            let middle = usize::midpoint(short, enough);
            match self.run_if_reaches(&text.with(text.bytes[..middle].into()), site)? {
                Some(_) => enough = middle,
                None => short = middle + 1,
            }
        }
        Ok(enough)
    }
}
