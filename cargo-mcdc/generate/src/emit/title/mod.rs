//! Writes a test's name and doc comment, which say which goals it meets.

mod code;
mod comment;
mod name;
mod timing;

use super::draft::Draft;
use crate::goals::{Event, Goal, Site};
use comment::label;
use heck::ToSnakeCase;
use mcdc_coverage::Coverage;
use mcdc_run::Mutation;
use mcdc_run::site::Kind;
use name::{names, without_subject};
use timing::timing;

const PRIVATE: &str = "It uses private items: the crate's users may not be able to do this.";

/// A test's comment describes at most this many decisions.
const MAX_DECISIONS_IN_COMMENT: usize = 4;

pub struct Title {
    /// Candidate names, the best first. Each gives the result and the situation.
    pub names: Vec<String>,
    pub comment: Vec<String>,
    /// Says the same in a few words, for a row of a table.
    pub label: String,
    /// The function that the label speaks of.
    pub function: String,
}

impl Title {
    /// The title of a test. `sole_goals` are the goals that only it meets, each with the event that
    /// does.
    pub fn of(coverage: &Coverage, draft: &Draft, sole_goals: &[(Goal, Event)]) -> Option<Self> {
        // A condition says more about a test than an entry does, and its own function's says the most.
        let weight = |(goal, event): &(Goal, Event)| {
            let is_own = goal.site.function_name(coverage) == draft.function_name();
            let is_boundary = matches!(event, Event::Caught(_, Mutation::Boundary(_)));
            let is_try = |value: bool| {
                matches!(event, Event::Vector(at, vector)
                if coverage.decisions[*at].site.kind == Kind::Try && vector.0[0] == Some(value))
            };
            // A `?` that returns is the cause of the outcome, and one that goes on is routine.
            let is_telling =
                (matches!(goal.site, Site::Decision(_)), event.function().is_none(), !is_try(true));
            (is_telling, timing(draft, *goal, event), is_try(false), is_own, is_boundary, *goal)
        };
        let mut sole_goals = Vec::from_iter(sole_goals);
        sole_goals.sort_by_key(|it| std::cmp::Reverse(weight(it)));
        let (goal, event) = *sole_goals.first()?;
        let mut events: Vec<&Event> = sole_goals.iter().map(|(_, event)| event).collect();
        // A mutant that forces a value says no more than the vector with the other value does.
        events.retain(|it| *it == event || !is_implied(it, &sole_goals));
        events.retain(|it| !is_said_within(coverage, it, &sole_goals));
        events.sort_by_key(|other| (*other != event, *other));
        events.dedup();
        let mut comment = Vec::new();
        for &event in events.iter().take(MAX_DECISIONS_IN_COMMENT) {
            let mut goals = Vec::from_iter(
                sole_goals.iter().filter(|(_, other)| other == event).map(|(goal, _)| *goal),
            );
            goals.sort();
            if comment.last().is_some_and(|line: &String| line.starts_with('-')) {
                comment.push(String::new());
            }
            comment.extend(comment::lines(coverage, draft, &goals, event));
        }
        let mut notes = Vec::new();
        if events.len() > MAX_DECISIONS_IN_COMMENT {
            notes.push(format!(
                "It is needed for {} more.",
                events.len() - MAX_DECISIONS_IN_COMMENT
            ));
        }
        if draft.tier.is_private {
            notes.push(PRIVATE.into());
        }
        if draft.tier.panics {
            notes.push("It expects a panic that the function's documentation speaks of.".into());
        }
        comment.extend((!notes.is_empty()).then(String::new).into_iter().chain(notes));
        Some(Self {
            names: names(coverage, draft, &sole_goals),
            comment,
            label: label(coverage, *goal, event),
            function: goal.site.function_name(coverage).into(),
        })
    }

    /// The rows' labels speak of `function`, and `input` names the first column of values.
    pub fn of_table(draft: &Draft, function: &str, input: &str) -> Self {
        let mut comment = vec![
            "Each row shows something that no other test does. Its label says what.".to_owned(),
        ];
        comment.extend(
            draft.tier.is_private.then(|| [String::new(), PRIVATE.into()]).into_iter().flatten(),
        );
        let place = if function == draft.function_name() {
            String::new()
        } else {
            format!("in {}", without_subject(function, draft))
        };
        let rows = match &*draft.outcome {
            outcome if place.is_empty() && input.len() > 1 => format!("{outcome} by {input}"),
            "" => "cases".into(),
            outcome => outcome.into(),
        };
        let name = format!("{} {rows} {place}", draft.subject).to_snake_case();
        Self { names: vec![name], comment, label: String::new(), function: function.into() }
    }
}

/// Whether a line of a test's doc comment, without its `///`, has the form of a title's. Any other
/// is a person's.
pub fn is_title_line(line: &str) -> bool {
    let starts = [
        "Enters `",
        "Fails if `",
        "Fails if the body of `",
        "The `?` on `",
        "It is needed for ",
        "It expects a panic that ",
        "Each row shows something ",
        PRIVATE,
    ];
    let condition = line.strip_prefix("- C").map(|it| it.trim_start_matches(char::is_numeric));
    starts.iter().any(|start| line.starts_with(start))
        || condition.is_some_and(|rest| rest.starts_with(" `"))
        || (line.starts_with('`') && line.contains(" vector "))
}

/// Whether `event` catches a mutant of a condition for which `sole_goals` already has a vector.
fn is_implied(event: &Event, sole_goals: &[&(Goal, Event)]) -> bool {
    let Event::Caught(_, mutation @ (Mutation::Forced(..) | Mutation::Arm)) = event else {
        return false;
    };
    let is_beside = |goal: Goal| {
        goal.site == event.site() && mutation.condition().is_none_or(|it| it == goal.condition)
    };
    sole_goals.iter().any(|(goal, other)| other.vector().is_some() && is_beside(*goal))
}

/// Whether `event` is only that of the condition around a `matches!`, which has its own lines.
fn is_said_within(coverage: &Coverage, event: &Event, sole_goals: &[&(Goal, Event)]) -> bool {
    let decision = |goal: &Goal| match goal.site {
        Site::Decision(index) => Some(&coverage.decisions[index].site),
        Site::Function(_) | Site::Point(_) => None,
    };
    let is_said = |(goal, _): &&&(Goal, Event)| {
        let Some(own) = decision(goal) else { return false };
        let mut others = sole_goals.iter().filter_map(|(other, _)| decision(other));
        others.any(|it| it.text == own.conditions[goal.condition].text && it.conditions.len() > 1)
    };
    sole_goals.iter().filter(|(_, own)| own == event).all(|it| is_said(&it))
}
