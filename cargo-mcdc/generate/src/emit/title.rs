//! Writes a test's name and doc comment, which say which goals it meets.

use super::draft::Draft;
use super::test_names::{self, ConditionState};
use crate::goals::{Event, Goal, Site};
use heck::ToSnakeCase;
use mcdc_coverage::{Coverage, Decision};
use mcdc_run::Mutation;
use mcdc_run::site::{Condition, Kind};
use mcdc_source::has_word;

const PRIVATE: &str = "It uses private items: the crate's users may not be able to do this.";

/// A test's comment describes at most this many decisions.
const MAX_DECISIONS_IN_COMMENT: usize = 4;
const MAX_QUOTED: usize = 60;
const MAX_ARGUMENT_IN_NAME: usize = 24;

pub struct Title {
    /// Candidate names, the best first. Each gives the result and the situation.
    pub names: Vec<String>,
    pub comment: Vec<String>,
    /// Says the same in a few words, for a row of a table.
    pub label: String,
}

impl Title {
    /// The title of a test. `sole_goals` are the goals that only it meets, each with the event that
    /// does.
    pub fn of(coverage: &Coverage, draft: &Draft, sole_goals: &[(Goal, Event)]) -> Option<Self> {
        // A condition says more about a test than an entry does, and its own function's says the most.
        let weight = |(goal, event): &(Goal, Event)| {
            let is_own = function(coverage, *goal) == draft.function_name();
            let is_boundary = matches!(event, Event::Caught(_, Mutation::Boundary(_)));
            let is_try = |value: bool| {
                matches!(event, Event::Vector(at, vector)
                if coverage.decisions[*at].site.kind == Kind::Try && vector.0[0] == Some(value))
            };
            // A `?` that returns is the cause of the outcome, and one that goes on is routine.
            (event.function().is_none(), is_try(false), !is_try(true), is_own, is_boundary, *goal)
        };
        let mut sole_goals = Vec::from_iter(sole_goals);
        sole_goals.sort_by_key(|it| std::cmp::Reverse(weight(it)));
        let (goal, event) = *sole_goals.first()?;
        let mut events: Vec<&Event> = sole_goals.iter().map(|(_, event)| event).collect();
        // A mutant that forces a value says no more than the vector with the other value does.
        events.retain(|it| *it == event || !is_implied(it, &sole_goals));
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
            comment.extend(self::comment(coverage, draft, &goals, event));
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
            label: label(coverage, draft, *goal, event),
        })
    }

    pub fn of_table(draft: &Draft) -> Self {
        let mut comment = vec![
            "Each row shows something that no other test does. Its label says what.".to_owned(),
        ];
        comment.extend(
            draft.tier.is_private.then(|| [String::new(), PRIVATE.into()]).into_iter().flatten(),
        );
        let outcome =
            Some(&*draft.outcome).filter(|it| !it.is_empty()).unwrap_or("gives the listed result");
        let name = format!("{} {outcome} for each row", draft.subject).to_snake_case();
        Self { names: vec![name], comment, label: String::new() }
    }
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

/// The last part of the name of the function that `goal` is in.
fn function(coverage: &Coverage, goal: Goal) -> &str {
    goal.site.function_name(coverage)
}

/// `code` from `site`, with a macro's metavariables replaced by the arguments of its call.
fn expanded(coverage: &Coverage, site: Site, code: &str) -> String {
    let Some(expansion) = site.location(coverage).expansion else { return code.into() };
    let is_name_character = |it: char| it.is_alphanumeric() || it == '_';
    let mut pieces = code.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |before, piece| {
        let (name, rest) =
            piece.split_at(piece.find(|it| !is_name_character(it)).unwrap_or(piece.len()));
        match expansion.argument(name) {
            Some(tokens) if tokens.contains(' ') && code.len() > name.len() + 1 => {
                format!("{before}({tokens}){rest}")
            }
            Some(tokens) => format!("{before}{tokens}{rest}"),
            None => format!("{before}${piece}"),
        }
    })
}

/// The macro arguments that tell this expansion from its siblings, and that [its code](expanded)
/// does not show.
fn hidden_arguments(coverage: &Coverage, site: Site) -> impl Iterator<Item = &(String, String)> {
    let said = match site {
        Site::Decision(index) => &coverage.decisions[index].site.text,
        Site::Function(index) => &coverage.functions[index].site.name,
    };
    let all = site.location(coverage).expansion.into_iter().flat_map(|it| it.telling_arguments());
    all.filter(move |(name, _)| !has_word(said, &format!("${name}")))
}

/// Says where `site` is, in words that stay true when lines move: its function, unless the test
/// calls that one, and the arguments that tell an expansion from its siblings.
fn place_in_words(coverage: &Coverage, site: Site, draft: &Draft) -> Vec<String> {
    let function = site.function_name(coverage);
    let is_elsewhere = matches!(site, Site::Decision(_)) && function != draft.function_name();
    let hidden = hidden_arguments(coverage, site);
    (is_elsewhere.then(|| format!("in {}", quoted(function))).into_iter())
        .chain(hidden.map(|(name, tokens)| quoted(&format!("${name} = {tokens}"))))
        .collect()
}

/// `remarks` in parentheses after a space, or nothing if there are none.
fn aside(remarks: &[String]) -> String {
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}

/// Appends to `name` the first macro argument that tells this expansion from its siblings, unless
/// `name` has it already.
fn with_macro_argument(name: &str, coverage: &Coverage, site: Site) -> String {
    let words = |text: &str| text.replace(|it: char| !it.is_ascii(), " ").to_snake_case();
    let first = match site {
        Site::Decision(_) => hidden_arguments(coverage, site).next(),
        Site::Function(_) => {
            site.location(coverage).expansion.and_then(|it| it.telling_arguments().next())
        }
    };
    let name = name.to_snake_case();
    match first.map(|(_, tokens)| words(tokens)) {
        Some(argument) if argument.len() <= MAX_ARGUMENT_IN_NAME && !name.contains(&argument) => {
            format!("{name}_with_{argument}")
        }
        _ => name,
    }
}

/// The decision, and what holds of the goal's condition when `event` happens.
fn side(goal: Goal, event: &Event) -> Option<(usize, ConditionState)> {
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
        Event::Entry(_) => None,
    }
}

/// Quotes the condition that a row of a table is for.
fn label(coverage: &Coverage, draft: &Draft, goal: Goal, event: &Event) -> String {
    let mut remarks = place_in_words(coverage, goal.site, draft);
    let Some((decision, side)) = side(goal, event) else {
        return format!("enters {}{}", function(coverage, goal), aside(&remarks));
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

/// Candidate names for a test, of which there is at least one. `sole_goals` has the most important
/// goal first.
fn names(coverage: &Coverage, draft: &Draft, sole_goals: &[&(Goal, Event)]) -> Vec<String> {
    let outcome = if draft.tier.panics { "panics" } else { &draft.outcome };
    let start = format!("{} {outcome}", draft.subject);
    let said = sole_goals
        .iter()
        .filter_map(|(goal, event)| Some((situation(coverage, *goal, event)?, *goal)));
    let (plain, placed): (Vec<_>, Vec<_>) = said
        .map(|(it, goal)| {
            let place =
                Some(function(coverage, goal)).filter(|name| !draft.subject.ends_with(name));
            (format!("{start} {it}"), place.map(|place| format!("{start} {it} in {place}")))
        })
        .unzip();
    let entered = function(coverage, sole_goals[0].0);
    let last = match (draft.subject.ends_with(entered), outcome.is_empty()) {
        (false, _) => format!("{start} through {entered}"),
        (true, true) => {
            let result = test_names::asserted(&draft.body, entered);
            format!("{start} gives {}", result.as_deref().unwrap_or("the recorded result"))
        }
        (true, false) => start,
    };
    let last = plain.is_empty().then_some(last);
    plain
        .into_iter()
        .chain(placed.into_iter().flatten())
        .chain(last)
        .map(|it| with_macro_argument(&it, coverage, sole_goals[0].0.site))
        .collect()
}

fn situation(coverage: &Coverage, goal: Goal, event: &Event) -> Option<String> {
    let (decision, side) = side(goal, event)?;
    let site = &coverage.decisions[decision].site;
    if site.kind == Kind::Try {
        let verb = if side == ConditionState::Is(true) { "succeeds" } else { "fails" };
        return Some(format!("when {} {verb}", tried(coverage, decision)));
    }
    if site.kind == Kind::For {
        let (_, items) = site.text.split_once(" in ")?;
        let verb = if side == ConditionState::Is(true) { "has an item" } else { "runs out" };
        return Some(format!("when {} {verb}", test_names::noun(&syn::parse_str(items).ok()?)?));
    }
    let condition = &site.conditions[goal.condition];
    // A run saved in format 1 does not say which conditions are checks of a pattern. They are those
    // before the guard of an arm or a `matches!`.
    let has_patterns = site.kind == Kind::Arm
        || (site.text.starts_with("matches!")
            && condition.text != site.text
            && !site.conditions[0].text.starts_with("matches!"));
    let is_guard =
        site.text.split_once(" if ").is_some_and(|(_, guard)| guard.contains(&condition.text));
    let is_check = condition.is_check || (has_patterns && !is_guard);
    let text = &*expanded(coverage, goal.site, condition.text.trim_end_matches(';'));
    // A number or a `None` says nothing without what it is a value of.
    let is_bare = text.starts_with(|it: char| it.is_ascii_digit())
        || ["None", "Some(_)", "true", "false"].contains(&text);
    let matched = coverage.matched(&coverage.decisions[decision]).filter(|_| is_check && is_bare);
    let of_value = matched
        .and_then(|value| test_names::situation(&format!("let {text} = {value}"), side, false));
    of_value.or_else(|| test_names::situation(text, side, is_check))
}

/// Names what a `?` is applied to, such as `parse` or `writing major`.
fn tried(coverage: &Coverage, decision: usize) -> String {
    let operand = coverage.tried(&coverage.decisions[decision]);
    test_names::attempt(&expanded(coverage, Site::Decision(decision), operand))
        .unwrap_or("the call".into())
}

/// The lines that say how `event` serves `goals`, which are all of its site.
fn comment(coverage: &Coverage, draft: &Draft, goals: &[Goal], event: &Event) -> Vec<String> {
    let function = event.site().place(coverage).2;
    let place = aside(&place_in_words(coverage, event.site(), draft));
    let quoted = |code: &str| quoted(&expanded(coverage, event.site(), code));
    let (index, vector) = match *event {
        Event::Vector(index, ref vector) => (index, vector),
        Event::Entry(_) => return vec![format!("Enters {}{place}.", quoted(function))],
        Event::Caught(index, mutation) => {
            return vec![catch(&coverage.decisions[index], mutation, &place, quoted)];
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

fn catch(
    decision: &Decision,
    mutation: Mutation,
    place: &str,
    quoted: impl Fn(&str) -> String,
) -> String {
    let mutant = decision.mutants.iter().find(|it| it.mutation == mutation);
    let (code, replacement) =
        mutant.map(|it| (it.code(&decision.site).0, &*it.replacement)).unwrap_or_default();
    let change = match mutation {
        Mutation::Forced(_, value) => format!("is always {value}"),
        Mutation::Boundary(_) => format!("becomes {}", quoted(replacement)),
        Mutation::Arm => "is never taken".into(),
    };
    format!("Fails if {}{place} {change}.", quoted(code))
}

/// Quotes code on one line, without characters that could end a comment or reverse the text's
/// direction.
fn quoted(text: &str) -> String {
    let is_safe = |it: &char| {
        !it.is_control() && !matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let line: Vec<char> =
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().filter(is_safe).collect();
    let (kept, ellipsis) =
        if line.len() > MAX_QUOTED { (&line[..MAX_QUOTED - 2], " …") } else { (&line[..], "") };
    format!("`{}{ellipsis}`", kept.iter().collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_source_stays_on_its_line() {
        assert_eq!(quoted("a\r\n    && \"\u{202e}\""), "`a && \"\"`");
    }
}
