//! Finds what `cargo mcdc justify` is to write a comment for, from the place that the user gives.

use crate::{Coverage, Decision, Location};
use anyhow::{Result, bail};
use mcdc_run::site::Kind;
use mcdc_source::{Extent, Position, without_comments};
use mcdc_system::exit::Exit;
use mcdc_system::wording::one_line;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

/// `FILE:LINE[:COLUMN]`, with the file as reports name it.
#[derive(Clone, Debug)]
pub struct GapPlace {
    pub file: String,
    pub line: usize,
    pub column: Option<usize>,
}

/// What one comment answers for. Token indexes stay right while comments are added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject {
    pub file: String,
    /// The first token and the end of a decision, or of a macro's call.
    tokens: [usize; 2],
    /// The index and the first token of a condition. `None` for every gap.
    pub(super) condition: Option<(usize, usize)>,
    /// How many conditions the decision has.
    pub(super) width: usize,
    /// Whether only `--strict` counts it.
    pub(super) is_for_strict: bool,
    /// The code, on one line.
    pub text: String,
}

impl Subject {
    pub(super) fn tokens(&self) -> Range<usize> {
        self.tokens[0]..self.tokens[1]
    }
}

/// Some code that a place can name.
struct Candidate {
    extent: Extent,
    subject: Subject,
    is_gap: bool,
}

impl Coverage {
    /// It is an error if there is no gap at `place`.
    pub(super) fn subjects_at(&self, place: &GapPlace) -> Result<BTreeSet<Subject>> {
        let GapPlace { file, line, column } = place;
        if !self.sources.contains_key(file) {
            bail!(Exit::BadInput.because(format!("the last run did not measure `{file}`")));
        }
        let all = self.candidates_in(file);
        let on_line =
            Vec::from_iter(all.iter().filter(|it| it.is_gap && it.extent.start.line == *line));
        let chosen = match *column {
            None => on_line.clone(),
            Some(column) => self.at_position(file, &all, Position { line: *line, column }),
        };
        if chosen.is_empty() {
            let column = column.map(|it| format!(":{it}")).unwrap_or_default();
            let others = BTreeSet::from_iter(
                on_line.iter().map(|it| (it.extent.start.column, &it.subject.text)),
            );
            let others = others.iter().map(|(column, text)| {
                format!("\nhelp: `{text}` is one, at {file}:{line}:{column}")
            });
            let help = Some(String::from_iter(others)).filter(|it| !it.is_empty());
            let help = help.unwrap_or(
                "\nhelp: `cargo mcdc report` gives the gaps, where they stand now".into(),
            );
            bail!(
                Exit::BadInput.because(format!("there is no gap at {file}:{line}{column}{help}"))
            );
        }
        let subjects = BTreeSet::from_iter(chosen.into_iter().map(|it| &it.subject));
        // One comment does for a decision if all its conditions are meant.
        let merged = |&one: &&Subject| {
            let siblings = subjects.iter().filter(|it| it.tokens == one.tokens).count();
            match one.width > 1 && siblings == one.width {
                true => Subject {
                    condition: None,
                    text: self.code_of(file, one.tokens()),
                    ..one.clone()
                },
                false => one.clone(),
            }
        };
        Ok(subjects.iter().map(merged).collect())
    }

    fn code_of(&self, file: &str, tokens: Range<usize>) -> String {
        one_line(&without_comments(self.sources[file].outline().tokens.written(tokens)))
    }

    /// The innermost gap there. A decision may start before its first condition, as with `!`, and
    /// that place stands for all its gaps.
    fn at_position<'a>(
        &self,
        file: &str,
        all: &'a [Candidate],
        at: Position,
    ) -> Vec<&'a Candidate> {
        let holds = |extent: Extent| extent.start <= at && at < extent.end;
        let around = all.iter().filter(|it| holds(it.extent));
        let innermost =
            around.max_by_key(|it| (it.extent.start, it.is_gap, Reverse(it.extent.end)));
        let tokens = &self.sources[file].outline().tokens;
        let starts_here = |it: &&Candidate| tokens.extent(it.subject.tokens()).start == at;
        let of_decision = Vec::from_iter(all.iter().filter(starts_here));
        let found = match innermost {
            Some(one) if one.extent.start == at || of_decision.is_empty() => vec![one],
            _ => of_decision,
        };
        found.into_iter().filter(|it| it.is_gap).collect()
    }

    /// The conditions and the unmeasured decisions of a file, and the calls there that expand to gaps.
    fn candidates_in(&self, file: &str) -> Vec<Candidate> {
        let outline = self.sources[file].outline();
        let whole = |extent: Extent, kind: Kind, is_gap: bool| {
            let tokens = outline.tokens.in_extent(extent);
            let subject = Subject {
                file: file.into(),
                tokens: [tokens.start, tokens.end],
                condition: None,
                width: 0,
                is_for_strict: matches!(kind, Kind::Value | Kind::For | Kind::Assertion),
                text: self.code_of(file, tokens),
            };
            Candidate { extent, subject, is_gap }
        };
        let conditions = |decision: &Decision| {
            let Decision { site, statuses, .. } = decision;
            let of_all = whole(site.extent, site.kind, true).subject;
            Vec::from_iter(site.conditions.iter().enumerate().map(|(index, it)| {
                let Range { start: first, end } = outline.tokens.in_extent(it.extent);
                let start = if it.text == "?" { outline.tried(first).start } else { first };
                let text = self.code_of(file, start..end);
                let (condition, width) = (Some((index, first)), statuses.len());
                let subject = Subject { condition, width, text, ..of_all.clone() };
                Candidate { extent: it.extent, subject, is_gap: statuses[index].is_gap() }
            }))
        };
        let own = self.file(file);
        let mut all = Vec::from_iter(own.decisions.iter().flat_map(conditions));
        all.extend(
            own.unmeasured.iter().map(|it| whole(it.site.extent, it.site.kind, it.is_gap())),
        );

        let measured = self
            .decisions
            .iter()
            .filter(|it| it.has_gaps())
            .map(|it| (it.location(), it.site.kind));
        let unmeasured =
            self.unmeasured.iter().filter(|it| it.is_gap()).map(|it| (it.location(), it.site.kind));
        let at_call = |(code, kind): (Location, Kind)| {
            code.call().filter(|call| call.0 == file).map(|call| whole(call.1, kind, true))
        };
        all.extend(measured.chain(unmeasured).filter_map(at_call));
        all.retain(|it| !it.subject.tokens().is_empty());
        all
    }
}
