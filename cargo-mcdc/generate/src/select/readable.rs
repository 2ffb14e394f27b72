//! Replaces the parts of a case that would puzzle a reader: a step that fails, bytes that a helper
//! could build, and an input that ends before its effect shows.

use super::refining::{Refiner, ShrinkConstraint};
use crate::harness::Case;
use crate::harness::legibility::reading_effort;
use crate::search::{continuations, variations, with_known_parts, with_other_starts};
use anyhow::Result;

const MAX_WAYS_TO_A_STATE: usize = 600;
/// A longer input may add this many characters to a test.
const MAX_GROWTH: usize = 400;

impl Refiner<'_> {
    /// Reaches the same state with as few steps that fail as it can, and holds `constraint` to that.
    pub(super) fn without_failed_steps(
        &mut self,
        mut case: Case,
        constraint: &mut ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let (problem, corpus) = (self.problem, self.corpus);
        loop {
            let Some(report) = self.hits(&case)? else { return Ok(case) };
            constraint.max_failed_steps = report.failed_steps;
            let Some(fewer) = report.failed_steps.checked_sub(1) else { return Ok(case) };
            let wanted = ShrinkConstraint { max_failed_steps: fewer, ..constraint.clone() };
            let mut others = with_other_starts(problem, corpus, &case);
            let site = constraint.event.site();
            others.extend(variations(problem, corpus, &mut self.sandbox, &[&case], site)?);
            others.sort_by_cached_key(|it| it.rank(problem.api));
            others.dedup();
            others.truncate(MAX_WAYS_TO_A_STATE);
            let Some(found) = self.first_satisfying(&wanted, &others)? else { return Ok(case) };
            let other = self.simplest(others.swap_remove(found), &wanted)?;
            // Code that keeps state between trials may fail again.
            if self.hits(&other)?.is_none_or(|it| it.failed_steps > fewer) {
                return Ok(case);
            }
            case = other;
        }
    }

    /// Puts the tests' own helpers, and shorter ways to a state, in place of what `case` spells out.
    pub(super) fn with_known_parts(
        &mut self,
        mut case: Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Case> {
        let (problem, mut is_shrunk) = (self.problem, true);
        let effort = |it: &Case| reading_effort(problem.api, &it.call);
        loop {
            let mut easier = with_known_parts(problem, self.corpus, &case);
            easier.extend(self.built_inputs.in_place_of_literals(problem, &case));
            if let Some(found) = self.first_satisfying(constraint, &easier)? {
                (case, is_shrunk) = (easier.swap_remove(found), false);
                continue;
            }
            if is_shrunk {
                return Ok(case);
            }
            let shrunk = self.simplest(case.clone(), constraint)?;
            match effort(&shrunk).cmp(&effort(&case)) {
                std::cmp::Ordering::Less => (case, is_shrunk) = (shrunk, true),
                std::cmp::Ordering::Equal => return Ok(shrunk),
                std::cmp::Ordering::Greater => return Ok(case),
            }
        }
    }

    /// If all that `case` shows is that a fake was told nothing, a case whose input goes on until it
    /// is. A parser that does nothing at all would pass the first.
    pub(super) fn continued(
        &mut self,
        case: &Case,
        constraint: &ShrinkConstraint<'_>,
    ) -> Result<Option<Case>> {
        let Some(silent) = self.body_of(case)?.filter(|it| it.is_silent) else { return Ok(None) };
        let limit = silent.tokens.to_string().len() + MAX_GROWTH;
        for longer in continuations(self.corpus, case) {
            let body = self.body_of(&longer)?;
            if body.is_some_and(|it| !it.is_silent && it.tokens.to_string().len() <= limit)
                && self.first_satisfying(constraint, std::slice::from_ref(&longer))?.is_some()
            {
                return Ok(Some(longer));
            }
        }
        Ok(None)
    }
}
