//! A test's name and comment, which say what it shows.

use crate::draft::Draft;
use crate::goals::{Event, Goal, Site};
use heck::ToSnakeCase;
use mcdc_coverage::Coverage;
use mcdc_run::site::Kind;

pub const PRIVATE: &str = "It uses private items: the crate's users may not be able to do this.";

const MAX_WORDS_IN_NAME: usize = 44;
/// A test that shows more decisions than this names only so many.
const MAX_DECISIONS_IN_COMMENT: usize = 4;
const MAX_QUOTED: usize = 60;

/// Longer signs first, since they begin with the shorter.
const SIGNS: [(&str, &str); 14] = [
    ("..=", "to"),
    ("..", ""),
    ("<<", "shl"),
    (">>", "shr"),
    ("::<", ""),
    ("==", "is"),
    ("!=", "is not"),
    ("<=", "at most"),
    (">=", "at least"),
    (" < ", "below"),
    (" > ", "above"),
    (" % ", "mod"),
    ("-", "minus"),
    (" + ", "plus"),
];

pub struct Title {
    pub name: String,
    pub comment: Vec<String>,
    /// Says the same in a few words, for a row of a table.
    pub label: String,
}

impl Title {
    /// Of a test that alone meets some goals, each by some event.
    pub fn of(coverage: &Coverage, draft: &Draft, owed: &[(Goal, Event)]) -> Option<Self> {
        // A condition says more about a test than an entry does, and its own function's says the most.
        let is_own = |goal: &Goal| {
            goal.site.place(coverage).2.rsplit("::").next() == draft.subject.rsplit("::").next()
        };
        let (goal, event) = owed
            .iter()
            .max_by_key(|(goal, event)| (matches!(event, Event::Vector(..)), is_own(goal)))?;
        let mut events: Vec<&Event> = owed.iter().map(|(_, event)| event).collect();
        events.sort_by_key(|other| (*other != event, *other));
        events.dedup();
        let mut comment = Vec::new();
        for &event in events.iter().take(MAX_DECISIONS_IN_COMMENT) {
            let goals: Vec<Goal> =
                owed.iter().filter(|(_, other)| other == event).map(|(goal, _)| *goal).collect();
            if comment.last().is_some_and(|line: &String| line.starts_with('-')) {
                comment.push(String::new());
            }
            comment.extend(self::comment(coverage, &goals, event));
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
        let name = name(coverage, &draft.subject, *goal, event);
        let label = label(coverage, *goal, event);
        Some(Self { name: if draft.tier.panics { name + "_panics" } else { name }, comment, label })
    }
}

/// Quotes the condition that a row of a table is for.
fn label(coverage: &Coverage, goal: Goal, event: &Event) -> String {
    let (file, extent, function) = goal.site.place(coverage);
    let place = format!("{}:{}", file.rsplit('/').next().unwrap_or(file), extent.start.line);
    let Event::Vector(decision, vector) = event else {
        return format!("enters {} ({place})", function.rsplit("::").next().unwrap_or(function));
    };
    let (site, holds) =
        (&coverage.decisions[*decision].site, vector.0[goal.condition] == Some(true));
    let situation = match site.kind {
        Kind::Try if holds => format!("{} succeeds", quoted(tried(coverage, *decision))),
        Kind::Try => format!("{} fails", quoted(tried(coverage, *decision))),
        _ => format!("{} is {holds}", quoted(&site.conditions[goal.condition].text)),
    };
    format!("{situation} ({place}, {vector})")
}

/// For a test that ends with a call of `subject`, and meets `goal` by `event`.
fn name(coverage: &Coverage, subject: &str, goal: Goal, event: &Event) -> String {
    let function =
        goal.site.place(coverage).2.rsplit("::").next().unwrap_or_default().to_snake_case();
    let subject = subject.to_snake_case();
    let name = match event {
        Event::Entry(_) if subject.ends_with(&function) => format!("{subject} is entered"),
        Event::Entry(_) => format!("{subject} enters {function}"),
        Event::Vector(decision, vector) => {
            let (site, holds) =
                (&coverage.decisions[*decision].site, vector.0[goal.condition] == Some(true));
            let text = &site.conditions[goal.condition].text;
            let words = in_words(text);
            match (site.kind, holds) {
                (Kind::Try, _) => {
                    let tried = tried(coverage, *decision);
                    format!("{subject} when {tried} {}", if holds { "succeeds" } else { "fails" })
                }
                (Kind::Arm, _) if syn::parse_str::<syn::ExprBinary>(text).is_err() => {
                    format!("{subject} {} {words}", if holds { "with" } else { "without" })
                }
                _ => format!("{subject} {} {words}", if holds { "when" } else { "unless" }),
            }
        }
    };
    name.to_snake_case()
}

/// The name of what a `?` is applied to.
fn tried(coverage: &Coverage, decision: usize) -> &str {
    let (file, extent, _) = Site::Decision(decision).place(coverage);
    let text = coverage.sources.get(file).map_or("", |source| &source.text);
    let line: usize = text.split_inclusive('\n').take(extent.start.line - 1).map(str::len).sum();
    let column: usize =
        text[line..].chars().take(extent.start.column - 1).map(char::len_utf8).sum();
    last_callee(&text[..line + column])
}

/// Looks past the methods that only turn one kind of failure into another.
fn last_callee(before: &str) -> &str {
    const ADAPTERS: [&str; 7] = ["ok", "ok_or", "ok_or_else", "map_err", "map", "copied", "await"];
    let (mut depth, mut angles) = (0, 0);
    let is_enclosed = |it: char| {
        depth += i32::from(matches!(it, ')' | ']')) - i32::from(matches!(it, '(' | '['));
        // Only a turbofish has angle brackets outside the arguments.
        angles += i32::from(depth == 0) * (i32::from(it == '>') - i32::from(it == '<'));
        depth > 0 || angles > 0 || !(it.is_alphanumeric() || it == '_')
    };
    // A bracket within a string may send this astray, at the cost of a name.
    let name_and_before = before.trim_end_matches(is_enclosed);
    let rest = name_and_before.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_');
    match &name_and_before[rest.len()..] {
        "" => "call",
        name if ADAPTERS.contains(&name) => last_callee(rest),
        name => name,
    }
}

fn in_words(text: &str) -> String {
    let noise = ["self.", "let ", "ref ", "mut "];
    let text = noise.iter().fold(text.replace("b'", "'"), |text, word| text.replace(word, ""));
    let spoken =
        SIGNS.iter().fold(text, |text, (sign, word)| text.replace(sign, &format!(" {word} ")));
    let spoken: String = spoken.chars().map(|it| if it.is_ascii() { it } else { ' ' }).collect();
    let mut length = 0;
    let fits = |word: &&str| {
        length += word.len() + 1;
        length <= MAX_WORDS_IN_NAME
    };
    // A capital would split a hexadecimal number in two.
    let plain = |word: &str| if word.starts_with("0x") { word.to_lowercase() } else { word.into() };
    let spoken = Vec::from_iter(spoken.split(' ').map(plain)).join(" ");
    let words = spoken.to_snake_case().split('_').take_while(fits).collect::<Vec<_>>().join(" ");
    if words.is_empty() { "its pattern".into() } else { words }
}

/// The lines that say how `event` serves `goals`, which are all of its site.
fn comment(coverage: &Coverage, goals: &[Goal], event: &Event) -> Vec<String> {
    let (file, extent, function) = event.site().place(coverage);
    let place = format!("{file}:{}", extent.start.line);
    let (Site::Decision(index), Event::Vector(_, vector)) = (event.site(), event) else {
        return vec![format!("Enters {} ({place}).", quoted(function))];
    };
    let site = &coverage.decisions[index].site;
    if site.kind == Kind::Try {
        let effect = if vector.outcome(&site.formula) { "goes on" } else { "returns early" };
        return vec![format!(
            "The `?` on {} ({place}) {effect}: C1, vector {vector}.",
            quoted(tried(coverage, index))
        )];
    }
    let outcome = vector.outcome(&site.formula);
    let decision = format!("{} ({place}) is {outcome}", quoted(&site.text));
    if site.conditions.len() == 1 {
        return vec![format!("{decision}: C1, vector {vector}.")];
    }
    let condition = |goal: &Goal| {
        let (text, value) =
            (quoted(&site.conditions[goal.condition].text), vector.0[goal.condition] == Some(true));
        format!("- C{} {text} is {value}", goal.condition + 1)
    };
    [format!("{decision}, with vector {vector}:")]
        .into_iter()
        .chain(goals.iter().map(condition))
        .collect()
}

/// On one line, with nothing in it that could end a comment or turn the text around.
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
    fn a_condition_is_spoken() {
        assert_eq!(in_words("self.radar_faults >= 5"), "radar faults at least 5");
        assert_eq!(in_words("b'0'..=b'9'"), "0 to 9");
        assert_eq!(in_words("frame[0] == 0xA5"), "frame 0 is 0xa5");
        assert_eq!(in_words("'é'"), "its pattern");
    }

    #[test]
    fn a_question_mark_is_named_for_what_can_fail() {
        assert_eq!(last_callee("let n = digits.parse::<u16>().ok()"), "parse");
        assert_eq!(last_callee("write!(f, \"{}\", a > b)\n  .map_err(|_| Error::Io)"), "write");
        assert_eq!(last_callee("let a = pending"), "pending");
    }

    #[test]
    fn quoted_source_stays_on_its_line() {
        assert_eq!(quoted("a\r\n    && \"\u{202e}\""), "`a && \"\"`");
    }
}
