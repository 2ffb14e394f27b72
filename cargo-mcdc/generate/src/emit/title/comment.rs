//! Writes the lines of a test's doc comment, and the label of its row in a table.

use super::code::{enclosing_function, expanded, hidden_arguments, quoted};
use super::timing::side;
use crate::emit::draft::Draft;
use crate::emit::test_names::ConditionState;
use crate::goals::{Event, Goal, Site, mutant_in_words};
use mcdc_coverage::Coverage;
use mcdc_run::Mutation;
use mcdc_run::site::{Condition, Kind};

/// The lines that say how `event` serves `goals`, which are all of its site.
pub fn lines(coverage: &Coverage, draft: &Draft, goals: &[Goal], event: &Event) -> Vec<String> {
    let function = event.site().place(coverage).2;
    let place = aside(&place_in_words(coverage, event.site(), draft));
    let quoted = |code: &str| quoted(&expanded(coverage, event.site(), code));
    let (index, vector) = match *event {
        Event::Vector(index, ref vector) => (index, vector),
        Event::Entry(_) | Event::Reached(_) => {
            return vec![format!("Enters {}{place}.", quoted(function))];
        }
        Event::Caught(_, mutation) => {
            let mutant = event.site().mutant(coverage, mutation);
            let change = mutant.map(|it| mutant_in_words(it, quoted, &place));
            return Vec::from_iter(change.map(|it| format!("Fails if {it}.")));
        }
    };
    let site = &coverage.decisions[index].site;
    if site.kind == Kind::Try {
        let effect = if vector.outcome(&site.formula) { "goes on" } else { "returns early" };
        return vec![format!(
            "The `?` on {}{place} {effect}: C1, vector {vector}.",
            quoted(coverage.tried(&coverage.decisions[index]))
        )];
    }
    let outcome = vector.outcome(&site.formula);
    let said = match site.kind {
        Kind::Arm if outcome => "is taken",
        Kind::Arm => "is not taken",
        _ if outcome => "is true",
        _ => "is false",
    };
    let decision = format!("{}{place} {said}", quoted(&site.text));
    if site.conditions.len() == 1 {
        return vec![format!("{decision}: C1, vector {vector}.")];
    }
    let condition = |goal: &Goal| {
        let (condition, value) =
            (&site.conditions[goal.condition], vector.0[goal.condition] == Some(true));
        format!(
            "- C{} {} {}",
            goal.condition + 1,
            quoted(&condition.text),
            value_in_words(condition, value)
        )
    };
    [format!("{decision}, with vector {vector}:")]
        .into_iter()
        .chain(goals.iter().map(condition))
        .collect()
}

fn value_in_words(condition: &Condition, value: bool) -> &'static str {
    match (condition.is_check, value) {
        (true, true) => "matches",
        (true, false) => "does not match",
        (false, true) => "is true",
        (false, false) => "is false",
    }
}

/// Quotes the condition that a row of a table is for.
pub fn label(coverage: &Coverage, goal: Goal, event: &Event) -> String {
    let mut remarks = Vec::from_iter(arguments_in_words(coverage, goal.site));
    let Some((decision, side)) = side(goal, event) else {
        if let Some(mutant) = goal.mutation.and_then(|it| goal.site.mutant(coverage, it)) {
            let quoted = |code: &str| quoted(&expanded(coverage, goal.site, code));
            return format!("fails if {}", mutant_in_words(mutant, quoted, &aside(&remarks)));
        }
        return format!("enters {}{}", goal.site.function_name(coverage), aside(&remarks));
    };
    let site = &coverage.decisions[decision].site;
    let quoted = |code: &str| quoted(&expanded(coverage, goal.site, code));
    let condition = quoted(&site.conditions[goal.condition].text);
    let situation = match (site.kind, side) {
        _ if goal.mutation == Some(Mutation::Arm) => format!("{} is taken", quoted(&site.text)),
        (Kind::Try, ConditionState::Is(true)) => {
            format!("{} succeeds", quoted(coverage.tried(&coverage.decisions[decision])))
        }
        (Kind::Try, _) => {
            format!("{} fails", quoted(coverage.tried(&coverage.decisions[decision])))
        }
        (_, ConditionState::Is(holds)) => {
            format!("{condition} {}", value_in_words(&site.conditions[goal.condition], holds))
        }
        (_, ConditionState::Boundary) => format!("{condition} has equal sides"),
    };
    remarks.extend(event.vector().filter(|it| it.0.len() > 1).map(ToString::to_string));
    situation + &aside(&remarks)
}

/// Says where `site` is, in words that stay true when lines move: its function, unless the test
/// calls that one, and the arguments that tell an expansion from its siblings.
fn place_in_words(coverage: &Coverage, site: Site, draft: &Draft) -> Vec<String> {
    let function = site.function_name(coverage);
    let is_elsewhere = !matches!(site, Site::Function(_)) && function != draft.function_name();
    let place = is_elsewhere.then(|| format!("in {}", quoted(&enclosing_function(coverage, site))));
    place.into_iter().chain(arguments_in_words(coverage, site)).collect()
}

fn arguments_in_words(coverage: &Coverage, site: Site) -> impl Iterator<Item = String> {
    hidden_arguments(coverage, site).map(|(name, tokens)| quoted(&format!("${name} = {tokens}")))
}

/// `remarks` in parentheses after a space, or nothing if there are none.
fn aside(remarks: &[String]) -> String {
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}
