//! A mutant, which is a small change to the code, and the outcome of testing it.

use crate::{MutantKind, Witnesses};
use serde::{Deserialize, Serialize};

/// Tells the mutants of one decision, or of one mutation point, apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mutation {
    /// The condition is evaluated, and then has this value.
    Forced(usize, bool),
    /// The condition is an ordering, which gains or loses its `=`.
    Boundary(usize),
    /// The arm is never taken.
    Arm,
    /// A [mutation point](crate::site::MutationPoint) gives way to one of its replacements, which
    /// count from 1.
    Replaced(MutantKind, u8),
}

impl Mutation {
    pub fn kind(self) -> MutantKind {
        match self {
            Self::Forced(_, true) => MutantKind::True,
            Self::Forced(_, false) => MutantKind::False,
            Self::Boundary(_) => MutantKind::Boundary,
            Self::Arm => MutantKind::Arm,
            Self::Replaced(kind, _) => kind,
        }
    }

    pub fn condition(self) -> Option<usize> {
        match self {
            Self::Forced(condition, _) | Self::Boundary(condition) => Some(condition),
            Self::Arm | Self::Replaced(..) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mutant {
    pub mutation: Mutation,
    /// What stands in place of the condition, of the arm's pattern and guard, or of the point.
    pub replacement: String,
    #[serde(rename = "fate")]
    pub outcome: MutantOutcome,
    /// Whether the outcome is from an earlier run, since nothing that it rests on has changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_reused: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutantOutcome {
    /// These tests fail with the mutant.
    Caught(Witnesses),
    /// These tests run the code, but the mutant changes no value in any of them.
    #[serde(rename = "idle")]
    NotInfected(Witnesses),
    /// The mutant may change a value in these tests, but they still pass.
    #[serde(rename = "unnoticed")]
    Survived(Witnesses),
    /// The mutant was not run, for this reason.
    Untried(String),
    /// No test caught it, but one had to be stopped or is flaky, as this reason says.
    Undecided(String),
}

const LEFT_OUT: &str = "its code was excluded, or lay outside `--only` or `--since`";

impl MutantOutcome {
    /// For a mutant that the user did not ask to have tried.
    pub fn left_out() -> Self {
        Self::Untried(LEFT_OUT.into())
    }

    pub fn is_left_out(&self) -> bool {
        // An earlier release stored these words without their end.
        matches!(self, Self::Untried(reason) if LEFT_OUT.starts_with(reason))
    }

    pub fn is_caught(&self) -> bool {
        matches!(self, Self::Caught(_))
    }

    pub fn tests(&self) -> Option<&Witnesses> {
        match self {
            Self::Caught(tests) | Self::NotInfected(tests) | Self::Survived(tests) => Some(tests),
            Self::Untried(_) | Self::Undecided(_) => None,
        }
    }

    pub fn tests_mut(&mut self) -> Option<&mut Witnesses> {
        match self {
            Self::Caught(tests) | Self::NotInfected(tests) | Self::Survived(tests) => Some(tests),
            Self::Untried(_) | Self::Undecided(_) => None,
        }
    }

    /// Merges in the same mutant's outcome under other tests.
    pub fn merge(&mut self, other: Self) {
        let weight = |outcome: &Self| match outcome {
            Self::NotInfected(_) => 0,
            Self::Survived(_) => 1,
            Self::Untried(_) => 2,
            Self::Undecided(_) => 3,
            Self::Caught(_) => 4,
        };
        if weight(&other) > weight(self) {
            *self = other;
        } else if weight(&other) == weight(self)
            && let Some((ours, theirs)) = self.tests_mut().zip(other.tests())
        {
            ours.extend(theirs);
        }
    }
}

/// Joins two lists for one decision or point. The result is sorted by mutation.
pub fn merge_mutants(ours: &mut Vec<Mutant>, theirs: Vec<Mutant>) {
    for mutant in theirs {
        match ours.iter_mut().find(|known| known.mutation == mutant.mutation) {
            Some(known) => {
                known.outcome.merge(mutant.outcome);
                known.is_reused |= mutant.is_reused;
            }
            None => ours.push(mutant),
        }
    }
    ours.sort_by_key(|it| (it.mutation.condition(), it.mutation));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_catch_in_any_run_counts_and_an_untried_mutant_stays_in_doubt() {
        let merged = |mut one: MutantOutcome, other| {
            one.merge(other);
            one
        };
        let (untried, caught) =
            (MutantOutcome::Untried("why".into()), MutantOutcome::Caught([2].into()));
        assert_eq!(
            merged(MutantOutcome::NotInfected([0].into()), MutantOutcome::NotInfected([1].into())),
            MutantOutcome::NotInfected([0, 1].into())
        );
        assert_eq!(merged(MutantOutcome::Survived([0].into()), untried.clone()), untried);
        assert_eq!(merged(caught.clone(), untried), caught);
    }
}
