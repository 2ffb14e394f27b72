//! Words and places the comments that `cargo mcdc justify` writes.
//!
//! A comment is best on a line of its own above a statement, where rustfmt leaves it alone. Each way
//! to write it is tried on the run, and the first that answers for its subject and no other is taken.

use super::subject::{GapPlace, Subject};
use crate::{Coverage, Justification, JustifyRules};
use anyhow::{Context, Result, ensure};
use mcdc_run::Evidence;
use mcdc_source::outline::Outline;
use mcdc_source::{Position, Source};
use mcdc_system::exit::Exit;
use mcdc_system::wording::printable;
use std::collections::{BTreeMap, BTreeSet};

/// The width of rustfmt's lines, unless it is told otherwise.
const LINE_CHARS: usize = 100;
const MAX_QUOTE_CHARS: usize = 60;

/// Text for a source file. Its lines end with `\n`.
#[derive(Clone, Debug)]
pub struct Insertion {
    at: Position,
    text: String,
}

impl Insertion {
    /// `source` may have a byte-order mark, and lines with this `ending`.
    pub fn apply(&self, source: &str, ending: &str) -> String {
        let start = mcdc_source::line_starts(source).get(self.at.line - 1).copied();
        let line = &source[start.unwrap_or(source.len())..];
        let line = if self.at.line == 1 { line.trim_start_matches('\u{feff}') } else { line };
        let before: usize = line.chars().take(self.at.column - 1).map(char::len_utf8).sum();
        let (before, after) = source.split_at(source.len() - line.len() + before);
        [before, &self.text.replace('\n', ending), after].concat()
    }
}

/// The comments that justify some gaps, of which none has been written yet.
#[derive(Default)]
pub struct NewComments {
    /// By file, in order. Each is placed in the text that those before it leave.
    pub insertions: BTreeMap<String, Vec<Insertion>>,
    /// Each subject, with where it stands once all are written.
    pub subjects: Vec<(Subject, Position)>,
}

impl NewComments {
    /// `judge` must apply the `rules`.
    pub fn new(
        mut evidence: Evidence,
        judge: impl Fn(&Evidence) -> Result<Coverage>,
        rules: &JustifyRules,
        places: &[GapPlace],
        reason: &str,
    ) -> Result<Self> {
        let reason = &Vec::from_iter(reason.split_whitespace()).join(" ");
        let is_text = !reason.is_empty() && printable(reason) == *reason;
        ensure!(is_text, Exit::BadInput.because("the reason is empty, or has a control character"));
        rules.check(reason).map_err(|problem| Exit::BadInput.because(problem))?;

        let (mut coverage, mut subjects) = (judge(&evidence)?, BTreeSet::new());
        for place in places {
            subjects.extend(coverage.subjects_at(place)?);
        }
        let mut comments = Self::default();
        for subject in &subjects {
            let source = evidence.sources[&subject.file].clone();
            let attempt = |insertion: Insertion| {
                let text = Source::new(&insertion.apply(&source.text, "\n"));
                let edited = evidence.with_comments(&subject.file, text)?;
                let after = judge(&edited).ok()?;
                adds_only(&coverage, &after, subject, reason).then_some((insertion, edited, after))
            };
            let insertion;
            (insertion, evidence, coverage) = (ways(source.outline(), subject, reason).into_iter())
                .find_map(attempt)
                .with_context(|| Exit::BadInput.because(no_way(subject)))?;
            comments.insertions.entry(subject.file.clone()).or_default().push(insertion);
        }
        for subject in subjects {
            let first = subject.condition.map_or(subject.tokens().start, |(_, first)| first);
            let start =
                evidence.sources[&subject.file].outline().tokens.extent(first..first + 1).start;
            comments.subjects.push((subject, start));
        }
        Ok(comments)
    }
}

fn no_way(Subject { file, text, .. }: &Subject) -> String {
    format!(
        "no comment with this reason would answer for `{text}` in `{file}` alone, so none was written\n\
         help: give that code a statement of its own, or write the comment by hand"
    )
}

/// Whether there is one more justification that is needed, and it is the one that was meant.
fn adds_only(before: &Coverage, after: &Coverage, subject: &Subject, reason: &str) -> bool {
    let counts = |coverage: &Coverage| {
        let tokens = &coverage.sources[&subject.file].outline().tokens;
        let is_meant = |it: &&Justification| {
            it.file == subject.file
                && tokens.in_extent(it.decision) == subject.tokens()
                && (it.condition == subject.condition.map(|it| it.0) || subject.width == 1)
                && it.reason == reason
        };
        let needed = coverage.justifications.iter().filter(|it| it.needed);
        [needed.clone().count(), needed.filter(is_meant).count()]
    };
    counts(before).map(|count| count + 1) == counts(after)
}

/// The ways to write the comment, the best first.
fn ways(outline: &Outline, subject: &Subject, reason: &str) -> Vec<Insertion> {
    let (tokens, first) = (&outline.tokens, subject.tokens().start);
    let mode = if subject.is_for_strict { " strict" } else { "" };
    let number =
        subject.condition.filter(|_| subject.width > 1).map(|it| format!(" C{}", it.0 + 1));
    let head = |name: &str| format!("mcdc: justify{mode}{name}:");
    let plain = head(&number.unwrap_or_default());
    let is_try = tokens.token(first) == "?";
    let last_call = is_try.then(|| tokens.written(outline.last_step(first)..first + 1));
    let quotes = [Some(&*subject.text), last_call].into_iter().flatten().filter(|quote| {
        subject.condition.is_some()
            && quote.len() <= MAX_QUOTE_CHARS
            && !quote.contains(['`', '\n'])
    });
    let heads = [plain.clone()].into_iter().chain(quotes.map(|it| head(&format!(" `{it}`"))));

    let start = |at: usize| tokens.extent(at..at + 1).start;
    let indent = |at: usize| {
        let line = tokens.source().split('\n').nth(start(at).line - 1).unwrap_or_default();
        &line[..line.len() - line.trim_start().len()]
    };
    let above = |at: usize, head: String| Insertion {
        at: Position { column: 1, ..start(at) },
        text: wrapped(indent(at), &head, reason),
    };
    let lines = outline.lines_for_comment(first).into_iter();
    let mut ways = Vec::from_iter(lines.flat_map(|at| heads.clone().map(move |it| above(at, it))));
    // rustfmt can break the code round a block comment, except for one before a `?`.
    let text = match is_try {
        true => format!("/* {plain} {reason} */"),
        false => format!("\n{}{}", wrapped(indent(first), &plain, reason), indent(first)),
    };
    ways.push(Insertion { at: start(first), text });
    ways
}

/// Line comments, each with its line break.
fn wrapped(indent: &str, head: &str, reason: &str) -> String {
    let mut lines = vec![format!("{indent}// {head}")];
    for (number, word) in reason.split(' ').enumerate() {
        let width = lines.last().map_or(0, |line| line.chars().count()) + 1 + word.chars().count();
        if number > 0 && width > LINE_CHARS && !word.starts_with(super::directive::PREFIX) {
            lines.push(format!("{indent}//"));
        }
        lines.last_mut().into_iter().for_each(|line| line.extend([" ", word]));
    }
    lines.join("\n") + "\n"
}
