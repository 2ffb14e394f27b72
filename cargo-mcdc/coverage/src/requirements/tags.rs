//! Finds the comments that name requirements, and the tokens that each stands on.

use super::ignored::ignored_lines;
use super::paragraph::{Paragraph, commented_out_items, paragraphs};
use super::syntax::{Mention, TagSyntax, TracingTool};
use mcdc_source::Position;
use mcdc_source::outline::Outline;
use std::ops::Range;

#[derive(Debug)]
pub struct Tag {
    pub mention: Mention,
    pub place: Position,
    /// Empty if it stands on nothing.
    pub subject: Range<usize>,
    pub is_on_file: bool,
    /// Whether the tag itself is commented out, or the item that it was written for.
    pub is_commented_out: bool,
}

pub fn find(outline: &Outline, syntax: &TagSyntax) -> Vec<Tag> {
    let (mut tags, mut open) = (Vec::<Tag>::new(), Vec::new());
    let ignored = ignored_lines(&outline.tokens, syntax.tool);
    for run in paragraphs(&outline.tokens).chunk_by(|one, next| one.next_token == next.next_token) {
        let mut items = None;
        for paragraph in run {
            for mention in syntax.mentions(paragraph) {
                let items = items.get_or_insert_with(|| commented_out_items(run));
                let tag = PlacedParagraph { outline, paragraph }.tag(mention, syntax.tool, items);
                if ignored.iter().any(|lines| lines.contains(&tag.place.line)) {
                    continue;
                }
                let start = open.iter().rposition(|&it: &usize| tags[it].ids() == tag.ids());
                match (tag.mention.scope.as_deref().filter(|_| !tag.is_commented_out), start) {
                    (Some("range_start"), _) => open.push(tags.len()),
                    (Some("range_end"), Some(start)) => {
                        tags[open.remove(start)].subject.end = paragraph.next_token;
                        continue;
                    }
                    _ => {}
                }
                tags.push(tag);
            }
        }
    }
    tags
}

impl TagSyntax {
    /// The lines of `code` on which a tag starts, counted from 1.
    pub fn tagged_lines(&self, code: &str) -> Vec<usize> {
        find(&Outline::new(code), self).iter().map(|tag| tag.place.line).collect()
    }
}

impl Tag {
    pub fn ids(&self) -> &[String] {
        &self.mention.ids
    }
}

/// A paragraph among the code around it.
struct PlacedParagraph<'a> {
    outline: &'a Outline,
    paragraph: &'a Paragraph,
}

impl PlacedParagraph<'_> {
    /// `commented_out` has the first and last line of each such item before the next token.
    fn tag(&self, mention: Mention, tool: TracingTool, commented_out: &[(usize, usize)]) -> Tag {
        let Self { outline, paragraph } = self;
        let (tokens, next) = (&outline.tokens, paragraph.next_token);
        let (group_end, line) = (tokens.group_end(next), paragraph.line_at(mention.offset));
        let documents_file = paragraph.is_inner() && group_end == tokens.all().end;
        let (scope, function) = (mention.scope.as_deref(), outline.enclosing_function(group_end));
        let mut stands_on_next_item = false;
        let subject = match (scope, function) {
            (Some("file"), _) => tokens.all(),
            (Some("range_start" | "range_end"), _) => next..next,
            (Some(_), _) if documents_file => next..next,
            _ if paragraph.is_inner() => outline.enclosing_node(group_end),
            // tracey knows no part of a function, except for a function within it.
            (_, Some(function)) if tool == TracingTool::Tracey => {
                let nested = outline.enclosing_function(self.token_beside().unwrap_or(next));
                outline.enclosing_node(nested.unwrap_or(function))
            }
            _ if let Some(beside) = self.token_beside() => outline.enclosing_node(beside),
            (_, Some(_)) => outline.enclosing_node(next),
            (_, None) => {
                stands_on_next_item = true;
                // Below the last item it has lost its own, and must not pass to the others.
                if outline.ends_items(next) { next..next } else { outline.enclosing_node(next) }
            }
        };
        let is_its_item =
            |&(first, last): &(_, _)| line <= last && (first <= line || stands_on_next_item);
        Tag {
            place: Position { line, ..tokens.extent_of_bytes(paragraph.bytes.clone()).start },
            subject,
            is_on_file: scope == Some("file") || documents_file,
            is_commented_out: commented_out.iter().any(is_its_item)
                || paragraph.line_containing(mention.offset).starts_with("//"),
            mention,
        }
    }

    /// The last token of the line, if this is a line comment after code.
    fn token_beside(&self) -> Option<usize> {
        let (tokens, start) = (&self.outline.tokens, self.paragraph.bytes.start);
        let before = self.paragraph.next_token.checked_sub(1)?;
        let (between, comment) = tokens.source().split_at(start);
        (comment.starts_with("//") && !between[tokens.bytes(before).end..].contains('\n'))
            .then_some(before)
    }
}
