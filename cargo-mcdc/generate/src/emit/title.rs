//! Writes a test's name and doc comment, which say which goals it meets.

use super::draft::{Draft, Trace};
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
const MAX_QUOTED: usize = 72;
const MAX_ARGUMENT_IN_NAME: usize = 24;
/// A longer name is used only if the shorter ones are taken.
const MAX_NAME: usize = 80;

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
            let is_own = function(coverage, *goal) == draft.function_name();
            let is_boundary = matches!(event, Event::Caught(_, Mutation::Boundary(_)));
            let is_try = |value: bool| {
                matches!(event, Event::Vector(at, vector)
                if coverage.decisions[*at].site.kind == Kind::Try && vector.0[0] == Some(value))
            };
            // A `?` that returns is the cause of the outcome, and one that goes on is routine.
            let is_telling = (event.function().is_none(), !is_try(true));
            (is_telling, timing(draft, *goal, event), is_try(false), is_own, is_boundary, *goal)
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
            label: label(coverage, *goal, event),
            function: function(coverage, *goal).into(),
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
            format!("in {function}")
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

/// How a goal's condition stands to the call under test, from the loosest to the closest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timing {
    /// It is in that state only in some other call.
    Elsewhere,
    /// The call sees it in that state and in the other, so the result may be due to either.
    AmongOthers,
    Throughout,
}

fn timing(draft: &Draft, goal: Goal, event: &Event) -> Timing {
    let Trace { during, before } = &draft.trace;
    let values = goal.site.among(during).filter_map(|it| it.vector()?.0[goal.condition]);
    let values = Vec::from_iter(values);
    let (is_seen, is_only) = match side(goal, event) {
        None => (during.contains(event), true),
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
    let place = is_elsewhere.then(|| format!("in {}", quoted(function)));
    place.into_iter().chain(arguments_in_words(coverage, site)).collect()
}

fn arguments_in_words(coverage: &Coverage, site: Site) -> impl Iterator<Item = String> {
    hidden_arguments(coverage, site).map(|(name, tokens)| quoted(&format!("${name} = {tokens}")))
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
fn label(coverage: &Coverage, goal: Goal, event: &Event) -> String {
    let mut remarks = Vec::from_iter(arguments_in_words(coverage, goal.site));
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
    let of_situations = sole_goals.iter().flat_map(|(goal, event)| {
        let mut names = names_with_situation(coverage, draft, *goal, event).unwrap_or_default();
        names.sort_by_key(|it| it.to_snake_case().len() > MAX_NAME);
        names
    });
    let mut all = Vec::from_iter(of_situations);
    let (goal, event) = sole_goals[0];
    if all.is_empty() {
        all.push(plain_name(draft, function(coverage, *goal), timing(draft, *goal, event)));
    }
    all.iter().map(|it| with_macro_argument(it, coverage, goal.site)).collect()
}

/// The result is named only if the trace shows that the situation holds in the call that gives it.
fn names_with_situation(
    coverage: &Coverage,
    draft: &Draft,
    goal: Goal,
    event: &Event,
) -> Option<Vec<String>> {
    let (decision, side) = side(goal, event)?;
    let (mut situation, function) = (situation(coverage, goal, event)?, function(coverage, goal));
    if side == ConditionState::Is(false) && draft.body.to_string().contains("NAN") {
        situation = test_names::allowing_for_nan(&situation);
    }
    let is_try = coverage.decisions[decision].site.kind == Kind::Try;
    let (subject, outcome) = (&draft.subject, draft.outcome_in_words());
    let outcome = match timing(draft, goal, event) {
        Timing::Elsewhere => return Some(vec![format!("{function} {situation}")]),
        // A `?` that returns ends its function, and one that goes on is no cause of a failure.
        _ if is_try && side == ConditionState::Is(false) => outcome,
        Timing::Throughout if !(is_try && outcome.starts_with("fails")) => outcome,
        _ => "",
    };
    let (plain, short) =
        (format!("{subject} {outcome} {situation}"), format!("{subject} {situation}"));
    let [placed, short_placed] = [&plain, &short].map(|name| format!("{name} in {function}"));
    Some(match (function == draft.function_name(), outcome.starts_with("fails with")) {
        (true, false) => vec![plain, short],
        // An error says more than a situation does.
        (true, true) => vec![plain, format!("{subject} {outcome}"), short],
        (false, true) => vec![plain, placed, format!("{subject} {outcome}"), short_placed],
        // A situation speaks of the variables of its own function.
        (false, false) => vec![placed, short_placed, plain, short],
    })
}

/// The name of a test whose goal in `function` cannot be put into words.
fn plain_name(draft: &Draft, function: &str, timing: Timing) -> String {
    let (subject, outcome) = (&draft.subject, draft.outcome_in_words());
    let is_vague = ["", "succeeds"].contains(&outcome) && !draft.effect.is_empty();
    let start = format!("{subject} {}", if is_vague { &draft.effect } else { outcome });
    match timing {
        _ if function == draft.function_name() && (is_vague || !outcome.is_empty()) => start,
        _ if function == draft.function_name() => {
            let result = test_names::asserted(&draft.body, function);
            format!("{start} gives {}", result.as_deref().unwrap_or("the recorded result"))
        }
        Timing::Elsewhere => format!("{start} with {function}"),
        _ => format!("{start} through {function}"),
    }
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
    let (matched, patterns) = match site.text.strip_prefix("matches!(") {
        Some(inside) => inside.strip_suffix(')').and_then(|it| it.split_once(',')).unzip(),
        None => (coverage.matched(&coverage.decisions[decision]), Some(&*site.text)),
    };
    let patterns = patterns.into_iter().flat_map(|it| it.split(" if ").next());
    let is_whole = patterns.flat_map(|it| it.split('|')).any(|it| it.trim() == condition.text);
    // A number or a `None` says nothing without what it is a value of, even deep in a pattern.
    let is_bare =
        text.starts_with(|it: char| it.is_ascii_digit()) || ["None", "Some(_)"].contains(&text);
    let matched = matched
        .filter(|it| is_check && (is_whole || is_bare) && it.trim_start_matches('*') != "self");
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
    let mut line = String::new();
    for next in mcdc_source::without_comments(text).lines().map(str::trim) {
        let is_tight = line.is_empty() || line.ends_with('(') || next.starts_with(['.', ')']);
        line += if is_tight { "" } else { " " };
        line += &next.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let line: Vec<char> = line.chars().filter(is_safe).collect();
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
        assert_eq!(quoted("f(\n    a // why\n        .b()\n)"), "`f(a.b())`");
    }
}
