//! Reads from a test's trace what holds of a goal's condition, and in which call.

use crate::emit::draft::{Draft, Trace};
use crate::emit::test_names::ConditionState;
use crate::goals::{Event, Goal};
use mcdc_run::Mutation;

/// How a goal's condition stands to the call under test, from the loosest to the closest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    /// It is in that state only in some other call.
    Elsewhere,
    /// The call sees it in that state and in the other, so the result may be due to either.
    AmongOthers,
    Throughout,
}

pub fn timing(draft: &Draft, goal: Goal, event: &Event) -> Timing {
    let Trace { during, before } = &draft.trace;
    let values = goal.site.among(during).filter_map(|it| it.vector()?.0[goal.condition]);
    let values = Vec::from_iter(values);
    let (is_seen, is_only) = match side(goal, event) {
        None => (goal.site.among(during).next().is_some(), true),
        // The trace does not say in which call the sides were equal.
        Some((_, ConditionState::Boundary)) => {
            (!values.is_empty() && goal.site.among(before).next().is_none(), values.len() == 1)
        }
        Some((_, ConditionState::Is(value))) => {
            (values.contains(&value), !values.contains(&!value))
        }
    };
    match (is_seen, is_only) {
        (false, _) => Timing::Elsewhere,
        (true, false) => Timing::AmongOthers,
        (true, true) => Timing::Throughout,
    }
}

/// The decision, and what holds of the goal's condition when `event` happens.
pub fn side(goal: Goal, event: &Event) -> Option<(usize, ConditionState)> {
    match *event {
        Event::Vector(decision, ref vector) => {
            Some((decision, ConditionState::Is(vector.0[goal.condition] == Some(true))))
        }
        Event::Caught(decision, Mutation::Forced(_, value)) => {
            Some((decision, ConditionState::Is(!value)))
        }
        Event::Caught(decision, Mutation::Boundary(_)) => {
            Some((decision, ConditionState::Boundary))
        }
        Event::Caught(decision, Mutation::Arm) => Some((decision, ConditionState::Is(true))),
        Event::Entry(_) | Event::Reached(_) | Event::Caught(_, Mutation::Replaced(..)) => None,
    }
}
