//! Finds the comments that are directives, and the code that each stands before.
//!
//! Comments are what lies between tokens, so nothing in a string or a doc comment is one.

use super::directive;
use super::node::{self, Module};
use mcdc_syntax::site::{Extent, Position};
use proc_macro2::{Span, TokenStream, TokenTree};

#[derive(Debug)]
pub struct Comment {
    /// What follows `mcdc:`.
    pub body: String,
    /// The line comments straight below it.
    pub continuation: Vec<String>,
    pub extent: Extent,
    /// The item, statement or arm that follows.
    pub next: Option<Extent>,
    /// If that is a module in other files.
    pub module: Option<Module>,
    /// The code that a justification may speak of: the next item, or the rest of the block.
    pub scope: Option<Extent>,
    /// Whether that lies in a macro's definition or arguments.
    pub in_macro: bool,
}

#[derive(Default)]
pub struct Scan {
    pub comments: Vec<Comment>,
    pub optional: Vec<Extent>,
}

/// What is not made of Rust tokens was never compiled, and has no comments.
pub fn scan(text: &str) -> Scan {
    let start = Position { line: 1, column: 1 };
    let mut scanner = Scanner { text, offset: 0, position: start, found: Scan::default() };
    if let Ok(tokens) = text.parse::<TokenStream>() {
        scanner.walk(tokens, Nesting::default());
        scanner.read_gap(text.len(), &[], Nesting::default());
    }
    scanner.found.optional.sort_by_key(|extent| extent.end);
    scanner.found
}

struct Scanner<'a> {
    text: &'a str,
    /// How far the text has been read, in bytes.
    offset: usize,
    position: Position,
    found: Scan,
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    in_group: bool,
    in_macro: bool,
}

impl Scanner<'_> {
    fn walk(&mut self, stream: TokenStream, nesting: Nesting) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let (before, rest) = tokens.split_at(at);
            if node::is_optional(rest) {
                self.found.optional.extend(node::first(rest).map(|node| node.extent));
            }
            let TokenTree::Group(group) = token else {
                self.pass(token.span(), rest, nesting);
                continue;
            };
            self.pass(group.span_open(), rest, nesting);
            let in_macro = nesting.in_macro || is_macro_head(before);
            self.walk(group.stream(), Nesting { in_group: true, in_macro });
            // A comment above `} else if` is inside one block, but speaks of what follows it.
            let goes_on = rest.get(1).is_some_and(|next| node::is_word(next, &["else"]));
            self.pass(group.span_close(), if goes_on { &rest[1..] } else { &[] }, nesting);
        }
    }

    /// Reads up to the end of a token. The tokens of a doc comment all share one span.
    fn pass(&mut self, token: Span, following: &[TokenTree], nesting: Nesting) {
        let bytes = token.byte_range();
        if bytes.start >= self.offset {
            self.read_gap(bytes.start, following, nesting);
            self.advance(bytes.len());
        }
    }

    /// Reads the white space and comments up to `end`.
    fn read_gap(&mut self, end: usize, following: &[TokenTree], nesting: Nesting) {
        let mut continued_at = None;
        while let Some(skip) = self.text[self.offset..end].find('/') {
            self.advance(skip);
            let start = self.position;
            let rest = &self.text[self.offset..end];
            let is_line = rest.starts_with("//");
            let whole = if is_line { rest.lines().next().unwrap_or(rest) } else { block(rest) };
            self.advance(whole.len());
            let inside = whole.get(2..).unwrap_or_default();
            let inside = if is_line { inside } else { inside.trim_end_matches("*/") };
            let continues =
                continued_at.take() == Some(start) && is_line && !inside.trim().is_empty();
            if let Some(body) = directive::body(inside) {
                let extent = Extent { start, end: self.position };
                self.found.comments.push(Comment::new(body, extent, following, nesting));
            } else if let Some(above) = self.found.comments.last_mut().filter(|_| continues) {
                above.continuation.push(inside.to_owned());
            } else {
                continue;
            }
            continued_at = is_line.then_some(Position { line: start.line + 1, ..start });
        }
        self.advance(end - self.offset);
    }

    fn advance(&mut self, bytes: usize) {
        for letter in self.text[self.offset..][..bytes].chars() {
            let Position { line, column } = self.position;
            self.position = match letter {
                '\n' => Position { line: line + 1, column: 1 },
                _ => Position { line, column: column + 1 },
            };
        }
        self.offset += bytes;
    }
}

impl Comment {
    fn new(body: &str, extent: Extent, following: &[TokenTree], nesting: Nesting) -> Self {
        let next = node::first(following);
        let scope_end = match &next {
            Some(item) if item.is_item => Some(item.extent.end),
            _ => following.last().map(|last| Extent::of(last.span()).end),
        };
        let module = next.as_ref().and_then(|node| node.module.clone());
        Self {
            body: body.to_owned(),
            continuation: Vec::new(),
            extent,
            next: next.as_ref().map(|node| node.extent),
            module: module.map(|module| if nesting.in_group { Module::Elsewhere } else { module }),
            scope: scope_end.map(|end| Extent { start: extent.end, end }),
            in_macro: nesting.in_macro || next.is_some_and(|node| node.defines_macro),
        }
    }
}

/// Whether a group after these tokens is a macro's arguments or rules.
fn is_macro_head(before: &[TokenTree]) -> bool {
    match before {
        [.., rules, _, _] if node::is_word(rules, &["macro_rules"]) => true,
        [.., name @ TokenTree::Ident(_), bang] => {
            node::is_mark(bang, "!") && !node::is_word(name, &["if", "while", "match", "return"])
        }
        _ => false,
    }
}

/// The block comment that `text` begins with. They nest.
fn block(text: &str) -> &str {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return &text[..at + 2],
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    text
}
