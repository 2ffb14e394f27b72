//! Names a test after its call, its outcome and the situation that it is for.

use super::code::{enclosing_function, expanded, hidden_arguments};
use super::timing::{Timing, side, timing};
use crate::emit::draft::Draft;
use crate::emit::test_names::{self, ConditionState};
use crate::goals::{Event, Goal, Site};
use heck::ToSnakeCase;
use mcdc_coverage::{Coverage, Decision};
use mcdc_run::site::Kind;

const MAX_ARGUMENT_IN_NAME: usize = 24;
/// A longer name is used only if the shorter ones are taken.
const MAX_NAME: usize = 80;
/// A value with a name that ends in one of these is one that the code is *in*.
const STATES: [&str; 4] = ["state", "phase", "mode", "stage"];
/// In a `match` with more arms than this, a name does not say that a value is not the last of them.
const MAX_EXCLUDED: usize = 2;
const MAX_WORD: usize = 12;

/// Candidate names for a test, of which there is at least one. `sole_goals` has the most important
/// goal first.
pub fn names(coverage: &Coverage, draft: &Draft, sole_goals: &[&(Goal, Event)]) -> Vec<String> {
    let of_situations = sole_goals.iter().flat_map(|(goal, event)| {
        let mut names =
            names_with_situation(coverage, draft, *goal, event, sole_goals).unwrap_or_default();
        names.sort_by_key(|it| it.to_snake_case().len() > MAX_NAME);
        names
    });
    let mut all = Vec::from_iter(of_situations);
    // If the best name is taken, another situation is a smaller loss than the outcome.
    let outcome = draft.outcome_in_words();
    if let Some(rest) = all.get_mut(1..) {
        rest.sort_by_key(|it| !it.contains(outcome) || it.to_snake_case().len() > MAX_NAME);
    }
    let (goal, event) = sole_goals[0];
    if all.is_empty() {
        all.push(plain_name(draft, goal.site.function_name(coverage), timing(draft, *goal, event)));
    }
    all.iter().map(|it| with_macro_argument(it, coverage, goal.site)).collect()
}

/// The result is named only if the trace shows that the situation holds in the call that gives it.
fn names_with_situation(
    coverage: &Coverage,
    draft: &Draft,
    goal: Goal,
    event: &Event,
    sole_goals: &[&(Goal, Event)],
) -> Option<Vec<String>> {
    let (decision, side) = side(goal, event)?;
    let (mut situation, function) =
        (situation(coverage, goal, event)?, goal.site.function_name(coverage));
    if side == ConditionState::Is(false) && draft.body.to_string().contains("NAN") {
        situation = test_names::allowing_for_nan(&situation);
    }
    let is_try = coverage.decisions[decision].site.kind == Kind::Try;
    let (subject, outcome) = (&draft.subject, draft.outcome_in_words());
    let outcome = match timing(draft, goal, event) {
        Timing::Elsewhere => {
            return Some(vec![format!("{} {situation}", enclosing_function(coverage, goal.site))]);
        }
        _ if draft.is_continued => {
            let (_, rest) = situation.split_once(' ')?;
            situation = format!("after {rest}");
            outcome
        }
        // A `?` that returns ends its function, and one that goes on is no cause of a failure.
        _ if is_try && side == ConditionState::Is(false) => outcome,
        _ if outcome.ends_with("unchanged") => outcome,
        Timing::Throughout if !(is_try && outcome.starts_with("fails")) => outcome,
        _ => "",
    };
    let mut arm = enclosing_arm(coverage, &coverage.decisions[decision], goal.condition);
    let stays =
        arm.take_if(|it| it.strip_prefix("in ") == Some(outcome.trim_start_matches("returns ")));
    let outcome = &stays.map_or(outcome.into(), |arm| format!("stays {arm}"));
    let (plain, short) =
        (format!("{subject} {outcome} {situation}"), format!("{subject} {situation}"));
    let place = format!("in {}", without_subject(&enclosing_function(coverage, goal.site), draft));
    let is_own = function == draft.function_name();
    // A bare variable, unlike a field or a variant, means nothing outside its own function.
    let condition = &coverage.decisions[decision].site.conditions[goal.condition].text;
    let is_clear = is_own || condition.contains("self.") || condition.contains("::");
    let mut starts = vec![plain.clone()];
    let others = sole_goals.iter().filter(|(other, own)| own == event && *other != goal);
    if let [(other, _)] = Vec::from_iter(others)[..]
        && timing(draft, *other, event) == timing(draft, goal, event)
        && let Some(second) = self::situation(coverage, *other, event)
        && let Some([first, second]) =
            clauses([&situation, &second], other.condition < goal.condition)
        && !draft.body.to_string().contains("NAN")
    {
        starts.insert(0, format!("{subject} {outcome} when {first} and {second}"));
    }
    let mut names = Vec::new();
    for start in starts {
        names.extend(arm.iter().map(|arm| format!("{start} {arm}")));
        let placed = (!is_own).then(|| format!("{start} {place}"));
        match (is_clear, outcome.starts_with("fails with")) {
            // An error says more than a place does.
            (_, true) => names.extend([start].into_iter().chain(placed)),
            (true, false) => names.extend(placed.into_iter().chain([start])),
            (false, false) => names.extend(placed),
        }
    }
    names.extend(outcome.starts_with("fails with").then(|| format!("{subject} {outcome}")));
    names.extend((!is_own).then(|| format!("{short} {place}")));
    Some([names, vec![plain, short]].concat())
}

/// What two situations say after their `when`, unless they say the same.
fn clauses([one, other]: [&str; 2], is_swapped: bool) -> Option<[&str; 2]> {
    let (one, other) = (one.strip_prefix("when ")?, other.strip_prefix("when ")?);
    (one != other).then_some(if is_swapped { [other, one] } else { [one, other] })
}

/// `function` without a start that repeats the name of the function under test.
pub fn without_subject<'a>(function: &'a str, draft: &Draft) -> &'a str {
    let rest = function.strip_prefix(draft.function_name()).and_then(|it| it.strip_prefix('_'));
    rest.unwrap_or(function)
}

/// A phrase such as `in cooldown`, if a condition stands in the arm for one variant.
fn enclosing_arm(coverage: &Coverage, decision: &Decision, condition: usize) -> Option<String> {
    let outline = coverage.sources[&decision.file].outline();
    let at = outline.tokens.in_extent(decision.site.conditions[condition].extent).start;
    let [pattern, matched] = outline.enclosing_arm(at)?.map(|it| outline.tokens.written(it));
    let (_, variant) =
        pattern.rsplit_once("::").filter(|_| !pattern.contains(['|', '(', '{', '$']))?;
    let is_state = STATES.iter().any(|it| matched.trim_end_matches("()").ends_with(it));
    Some(format!("{} {variant}", if is_state { "in" } else { "for" }))
}

/// If `event` shows that a value is none of several alternatives, says so without picking on one.
fn none_of_several(coverage: &Coverage, decision: &Decision, event: &Event) -> Option<String> {
    let (site, vector) = (&decision.site, event.vector()?);
    let are_all_false = vector.0.iter().all(|it| *it == Some(false));
    let (matched, alternatives) = match site.text.strip_prefix("matches!(") {
        Some(inside) => (inside.split_once(',')?.0, site.conditions.len()),
        None => {
            let outline = coverage.sources[&decision.file].outline();
            let scrutinee = |it: &Decision| {
                &outline.surroundings(outline.tokens.in_extent(it.site.extent).start).matched
            };
            let is_beside = |it: &&Decision| {
                it.file == decision.file
                    && it.site.kind == Kind::Arm
                    && scrutinee(it) == scrutinee(decision)
            };
            let arms = Vec::from_iter(coverage.decisions.iter().filter(is_beside));
            let is_last = arms.iter().all(|it| it.site.extent <= site.extent);
            (
                coverage.matched(decision).filter(|_| is_last)?,
                arms.len() + site.conditions.len() - 1,
            )
        }
    };
    let noun = test_names::noun(&syn::parse_str(matched).ok()?).filter(|it| it != "self")?;
    let patterns = site.conditions.iter().map(|it| it.text.rsplit("::").next().unwrap_or_default());
    let is_short_word =
        |word: &str| word.len() <= MAX_WORD && word.chars().all(|it| it.is_ascii_alphanumeric());
    match Vec::from_iter(patterns)[..] {
        _ if !are_all_false || site.text.contains(" if ") => None,
        [one, other] if alternatives == 2 && [one, other].into_iter().all(is_short_word) => {
            Some(format!("when {noun} is neither {one} nor {other}"))
        }
        [_] if alternatives <= MAX_EXCLUDED => None,
        _ => Some(format!("when {noun} is any other")),
    }
}

/// The name of a test whose goal in `function` cannot be put into words.
fn plain_name(draft: &Draft, function: &str, timing: Timing) -> String {
    // With no situation, a name such as `eq` says too little without its type's.
    let is_bare = !draft.subject.contains("::") && draft.owner.starts_with(char::is_uppercase);
    let owner = if is_bare { &*draft.owner } else { "" };
    let (subject, outcome) = (format!("{owner} {}", draft.subject), draft.outcome_in_words());
    let is_vague = ["", "succeeds"].contains(&outcome) && !draft.effect.is_empty();
    let start = format!("{subject} {}", if is_vague { &draft.effect } else { outcome });
    match timing {
        _ if function == draft.function_name() && (is_vague || !outcome.is_empty()) => start,
        _ if function == draft.function_name() => {
            let result = test_names::asserted(&draft.body, function);
            format!("{start} gives {}", result.as_deref().unwrap_or("the recorded result"))
        }
        Timing::Elsewhere => format!("{start} after {function}"),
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
    if let Some(other) = none_of_several(coverage, &coverage.decisions[decision], event) {
        return Some(other);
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

/// Appends to `name` the first macro argument that tells this expansion from its siblings, unless
/// `name` has it already.
fn with_macro_argument(name: &str, coverage: &Coverage, site: Site) -> String {
    let words = |text: &str| text.replace(|it: char| !it.is_ascii(), " ").to_snake_case();
    let first = match site {
        Site::Decision(_) | Site::Point(_) => hidden_arguments(coverage, site).next(),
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
