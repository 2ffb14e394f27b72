//! The tokens of a source in one list, with its brackets paired. A token is known by its index.

use super::digest::Digest;
use super::lexer::{TokenClass, lex};
use crate::{Extent, Position, line_starts};
use std::{iter, ops::Range, sync::OnceLock};

#[derive(Debug)]
pub struct Tokens {
    source: String,
    list: Vec<Token>,
    comments: Vec<Range<usize>>,
    line_starts: Vec<usize>,
    /// For each index, the digest of all the tokens before it.
    prefixes: OnceLock<Vec<Digest>>,
    is_ascii: bool,
    is_rust: bool,
}

#[derive(Debug)]
struct Token {
    class: TokenClass,
    bytes: Range<usize>,
    /// The index of the matching bracket. For any other token, its own index.
    partner: usize,
}

impl Tokens {
    pub fn new(source: &str) -> Self {
        let (mut list, mut comments, mut open) = (Vec::<Token>::new(), Vec::new(), Vec::new());
        for (class, bytes) in lex(source) {
            let at = list.len();
            let (class, partner) = match class {
                TokenClass::Comment => {
                    comments.push(bytes);
                    continue;
                }
                TokenClass::Open => {
                    open.push(at);
                    (TokenClass::Stray, at)
                }
                TokenClass::Close => open.pop().map_or((TokenClass::Stray, at), |opening| {
                    (list[opening].class, list[opening].partner) = (TokenClass::Open, at);
                    (TokenClass::Close, opening)
                }),
                _ => (class, at),
            };
            list.push(Token { class, bytes, partner });
        }
        Self {
            source: source.into(),
            is_ascii: source.is_ascii(),
            is_rust: list.iter().all(|token| token.class != TokenClass::Stray),
            list,
            comments,
            line_starts: line_starts(source),
            prefixes: OnceLock::new(),
        }
    }

    /// Hashes each prefix of the tokens. It skips what rustfmt adds and removes (braces, the
    /// separators in them, and trailing commas), so that formatting changes no digest.
    fn digest_prefixes(&self) -> Vec<Digest> {
        let (mut prefixes, mut sum, mut open) = (vec![Digest::EMPTY], Digest::EMPTY, Vec::new());
        for (at, token) in self.list.iter().enumerate() {
            let text = self.text(at);
            match token.class {
                TokenClass::Open => open.push(text),
                TokenClass::Close => open.truncate(open.len() - 1),
                _ => {}
            }
            let is_layout = match text {
                "{" | "}" => true,
                "," | ";" => matches!(open.last(), None | Some(&"{")) || self.is_end(at + 1),
                _ => false,
            };
            if !is_layout {
                sum = sum.then(Digest::word(text));
            }
            prefixes.push(sum);
        }
        prefixes
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether every token is one of Rust's, and every bracket has its partner.
    pub fn is_rust(&self) -> bool {
        self.is_rust
    }

    /// The bytes of each comment, in order, including doc comments.
    pub fn comments(&self) -> &[Range<usize>] {
        &self.comments
    }

    pub fn all(&self) -> Range<usize> {
        0..self.list.len()
    }

    /// The token's text. It is empty past the last token, and for a stray one, which must not pass
    /// for a bracket.
    pub(crate) fn text(&self, at: usize) -> &str {
        let token = self.list.get(at).filter(|token| token.class != TokenClass::Stray);
        token.map_or("", |token| &self.source[token.bytes.clone()])
    }

    /// The text of the token that is `steps` before `at`.
    pub(crate) fn text_before(&self, at: usize, steps: usize) -> &str {
        at.checked_sub(steps).map_or("", |before| self.text(before))
    }

    /// Whether some token is one of `texts`. Words in comments and strings do not count.
    pub fn has_any(&self, texts: &[&str]) -> bool {
        self.all().any(|at| texts.contains(&self.text(at)))
    }

    /// Whether the tokens from here on have these texts.
    pub(crate) fn reads(&self, start: usize, texts: &[&str]) -> bool {
        texts.iter().zip(start..).all(|(text, at)| self.text(at) == *text)
    }

    /// The end of the source counts as a closing bracket.
    pub(crate) fn class(&self, at: usize) -> TokenClass {
        self.list.get(at).map_or(TokenClass::Close, |token| token.class)
    }

    /// Whether a group, or the source, ends here.
    pub(crate) fn is_end(&self, at: usize) -> bool {
        self.class(at) == TokenClass::Close
    }

    /// The index of the matching bracket. For any other token, `at` itself.
    pub(crate) fn partner(&self, at: usize) -> usize {
        self.list.get(at).map_or(at, |token| token.partner)
    }

    /// What follows this token, or the group that it opens. It never leaves the enclosing group.
    pub(crate) fn next(&self, at: usize) -> usize {
        if self.is_end(at) { at } else { self.partner(at) + 1 }
    }

    /// From here to the end of the enclosing group, with each inner group as its opening bracket.
    pub(crate) fn siblings(&self, start: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(start), |&at| Some(self.next(at))).take_while(|&at| !self.is_end(at))
    }

    /// The first sibling with one of these texts, or else the end of the enclosing group.
    pub(crate) fn seek(&self, mut at: usize, texts: &[&str]) -> usize {
        while !self.is_end(at) && !texts.contains(&self.text(at)) {
            at = self.next(at);
        }
        at
    }

    /// The bracket that closes the group which holds this token, or else the end of the source.
    pub fn group_end(&self, at: usize) -> usize {
        self.seek(at, &[])
    }

    /// What lies between an opening bracket and its partner.
    pub(crate) fn inside(&self, opening: usize) -> Range<usize> {
        opening + 1..self.partner(opening)
    }

    /// Whether each bracket in `code` has its partner there.
    pub fn is_balanced(&self, code: Range<usize>) -> bool {
        code.clone().all(|at| code.contains(&self.partner(at)))
    }

    /// A hash of `tokens` that does not depend on formatting or comments.
    pub fn digest(&self, tokens: Range<usize>) -> Digest {
        let prefixes = self.prefixes.get_or_init(|| self.digest_prefixes());
        let prefix = |at: usize| prefixes[at.min(self.list.len())];
        prefix(tokens.end.max(tokens.start)).after(prefix(tokens.start))
    }

    pub fn bytes(&self, at: usize) -> Range<usize> {
        self.list.get(at).map_or(self.source.len()..self.source.len(), |token| token.bytes.clone())
    }

    /// From the first of `tokens` to the last, as written.
    pub fn written(&self, tokens: Range<usize>) -> &str {
        let last = tokens.clone().next_back();
        last.map_or("", |last| &self.source[self.bytes(tokens.start).start..self.bytes(last).end])
    }

    /// As much of the end of `tokens` as holds no line comment, and so can be put on one line.
    pub fn after_line_comments(&self, tokens: Range<usize>) -> &str {
        let follows_one = |&at: &usize| {
            let between = &self.source[self.bytes(at - 1).end..self.bytes(at).start];
            between.contains("//")
        };
        let start = (tokens.start + 1..tokens.end).rfind(follows_one);
        self.written(start.unwrap_or(tokens.start)..tokens.end)
    }

    /// The texts of `tokens`, without the commas, semicolons and braces that formatting may change.
    pub fn words(&self, tokens: Range<usize>) -> Vec<&str> {
        tokens.map(|at| self.token(at)).filter(|it| ![",", ";", "{", "}"].contains(it)).collect()
    }

    /// The tokens that have a byte in `bytes`.
    pub fn in_bytes(&self, bytes: Range<usize>) -> Range<usize> {
        let start = self.list.partition_point(|token| token.bytes.end <= bytes.start);
        start..self.list.partition_point(|token| token.bytes.start < bytes.end).max(start)
    }

    /// The token as it is written, even if it is a stray one. It is empty past the last token.
    pub fn token(&self, at: usize) -> &str {
        &self.source[self.bytes(at)]
    }

    pub fn in_extent(&self, extent: Extent) -> Range<usize> {
        self.in_bytes(self.offset(extent.start)..self.offset(extent.end))
    }

    /// Each line, with the tokens that start on it.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.source.split('\n').zip(&self.line_starts).map(|(line, &start)| {
            let first_from = |byte| self.list.partition_point(|token| token.bytes.start < byte);
            (line, first_from(start)..first_from(start + line.len()))
        })
    }

    /// `tokens` must not be empty.
    pub fn extent(&self, tokens: Range<usize>) -> Extent {
        self.extent_of_bytes(self.bytes(tokens.start).start..self.bytes(tokens.end - 1).end)
    }

    pub fn extent_of_bytes(&self, bytes: Range<usize>) -> Extent {
        let position = |offset: usize| {
            let line = self.line_starts.partition_point(|&start| start <= offset);
            let before = &self.source[self.line_starts[line - 1]..offset];
            Position { line, column: before.chars().count() + 1 }
        };
        Extent { start: position(bytes.start), end: position(bytes.end) }
    }

    pub(super) fn offset(&self, Position { line, column }: Position) -> usize {
        let start = *self.line_starts.get(line.saturating_sub(1)).unwrap_or(&self.source.len());
        let (rest, letters) = (&self.source[start..], column.saturating_sub(1));
        if self.is_ascii {
            return start + letters.min(rest.len());
        }
        start + rest.char_indices().nth(letters).map_or(rest.len(), |(at, _)| at)
    }
}
