//! Parses a source file with syn, whatever its edition, and maps byte ranges to lines and columns.
//!
//! The text may also be the tokens that `#[mcdc]` was given, whose ranges are then mapped back to
//! the user's file.

use crate::extent::{Extent, Position, line_starts};
use crate::outline::{self, TokenClass};
use crate::tables::without_tables;
use crate::text::{normalise, relative_name};
use crate::tokens::{is_punct, is_word, refilled};
use proc_macro2::{Delimiter, Ident, LexError, TokenStream, TokenTree};
use quote::quote;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, rc::Rc};

const MAX_BYTES: usize = 32 << 20;
/// The deepest nesting of brackets. Parsing recurses, so there has to be a limit.
const MAX_NESTING: usize = 512;
const CLOSURE_TRAITS: [&str; 3] = ["Fn", "FnMut", "FnOnce"];

pub struct Parsed {
    /// Absolute, with no symbolic links.
    pub path: PathBuf,
    /// The file's name in reports.
    pub name: String,
    pub text: String,
    pub tokens: TokenStream,
    pub syntax: Syntax,
    line_starts: Vec<usize>,
    /// Set when the text is not a file, but the tokens that `#[mcdc]` was given.
    pub origin: Option<TokenOrigin>,
}

pub enum Syntax {
    Items(syn::File),
    /// A single expression, as a file for `include!` may be.
    Expression(Box<syn::Expr>),
    /// The parser's message, and the bytes that it points to.
    Unreadable(String, Range<usize>),
}

/// Where the tokens that `#[mcdc]` was given came from.
pub struct TokenOrigin {
    pub file: Rc<Parsed>,
    /// For each token in order: its bytes in the parsed text, and its bytes in `file` if it was
    /// written within the item.
    pub tokens: Vec<(Range<usize>, Option<Range<usize>>)>,
    /// The bytes of the item in `file`. Tokens that were written elsewhere are placed at its start.
    pub item: Range<usize>,
}

impl Parsed {
    pub fn read(path: &Path, workspace_root: &Path, edition: u16) -> Option<Self> {
        let text = normalise(&fs::read_to_string(path).ok()?);
        Some(Self::new(path.to_owned(), relative_name(path, workspace_root), text, edition))
    }

    pub fn new(path: PathBuf, name: String, text: String, edition: u16) -> Self {
        let line_starts = line_starts(&text);
        // Most files read the same in the newest edition, and are spared the rewriting.
        let has_any = |words: &[&str]| words.iter().any(|word| has_word(&text, word));
        let is_modern = match edition {
            2018 => !has_any(&["gen"]) && !has_any(&CLOSURE_TRAITS),
            2021 => !has_any(&["gen"]),
            _ => false,
        };
        let edition = if is_modern { 2024 } else { edition };
        let (tokens, syntax) = match lex(&text) {
            Ok(tokens) => {
                let tokens = as_of(edition, tokens);
                (tokens.clone(), parse(tokens))
            }
            Err(reason) => (TokenStream::new(), Syntax::Unreadable(reason, 0..0)),
        };
        Self { path, name, text, tokens, syntax, line_starts, origin: None }
    }

    /// The user's file that this text is, or came from.
    pub fn file(&self) -> &Self {
        self.origin.as_ref().map_or(self, |origin| &origin.file)
    }

    /// The bytes of [`Self::file`] that `range` stands for, and whether both ends of `range` were
    /// written there.
    pub fn written_range(&self, range: &Range<usize>) -> (Range<usize>, bool) {
        let Some(origin) = &self.origin else { return (range.clone(), true) };
        let first = origin.tokens.partition_point(|(here, _)| here.end <= range.start);
        let last = origin.tokens.partition_point(|(here, _)| here.start < range.end).max(first);
        let tokens = &origin.tokens[first..last];
        let mut written = tokens.iter().filter_map(|(_, there)| there.as_ref());
        let Some(start) = written.next() else {
            return (origin.item.start..origin.item.start, false);
        };
        let end = written.next_back().unwrap_or(start).end.max(start.end);
        (start.start..end, tokens[0].1.is_some() && tokens[tokens.len() - 1].1.is_some())
    }

    pub fn written_text(&self, range: &Range<usize>) -> &str {
        match self.written_range(range) {
            (written, true) => &self.file().text[written],
            (_, false) => &self.text[range.clone()],
        }
    }

    pub fn extent(&self, range: &Range<usize>) -> Extent {
        let written = self.written_range(range).0;
        Extent {
            start: self.file().position(written.start),
            end: self.file().position(written.end),
        }
    }

    /// The text of `extent`, as far as its first line goes.
    pub fn text_on_one_line(&self, Extent { start, end }: Extent) -> String {
        let line = self.text[self.line_starts[start.line - 1]..].lines().next().unwrap_or_default();
        let length = if end.line == start.line { end.column - start.column } else { usize::MAX };
        line.chars().skip(start.column - 1).take(length).collect()
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        Position { line, column: self.text[self.line_starts[line - 1]..offset].chars().count() + 1 }
    }
}

/// The tokens of a source, without its large tables. The error says why it cannot be read.
pub(crate) fn lex(text: &str) -> Result<TokenStream, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    }
    // A comment of the same length as the shebang leaves every offset as it is.
    let is_script = text.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let commented = is_script.then(|| text.replacen("#!", "//", 1));
    let (text, mut depth) = (without_tables(commented.as_deref().unwrap_or(text)), 0usize);
    for (class, _) in outline::lex(&text) {
        depth = depth.saturating_sub(usize::from(class == TokenClass::Close));
        depth += usize::from(class == TokenClass::Open);
        if depth > MAX_NESTING {
            return Err(format!("its brackets nest more than {MAX_NESTING} deep"));
        }
    }
    text.parse().map_err(|error: LexError| error.to_string())
}

fn parse(tokens: TokenStream) -> Syntax {
    syn::parse2(tokens.clone()).map(Syntax::Items).unwrap_or_else(|error| {
        let unreadable = Syntax::Unreadable(error.to_string(), error.span().byte_range());
        syn::parse2(tokens).map_or(unreadable, Syntax::Expression)
    })
}

pub fn has_word(text: &str, word: &str) -> bool {
    let is_apart = |next: Option<char>| !next.is_some_and(|it| it.is_alphanumeric() || it == '_');
    let mut places =
        text.match_indices(word).map(|(at, _)| (&text[..at], &text[at + word.len()..]));
    places.any(|(before, after)| {
        is_apart(before.chars().next_back()) && is_apart(after.chars().next())
    })
}

fn as_of(edition: u16, tokens: TokenStream) -> TokenStream {
    if edition < 2024 { modernise(tokens, edition, false) } else { tokens }
}

/// Rewrites what only older editions allow into what syn reads: names that have since become
/// keywords, the nameless parameters of trait methods
/// (<https://github.com/dtolnay/syn/issues/972>), and `Box<Fn()>`
/// (<https://github.com/dtolnay/syn/issues/1451>).
fn modernise(tokens: TokenStream, edition: u16, in_trait: bool) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut after_trait, mut after_fn) = (false, false);
    let mut modern = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        after_trait = (after_trait && !is_punct(token, ';')) || is_word(token, "trait");
        after_fn |= in_trait
            && is_word(token, "fn")
            && matches!(tokens.get(index + 1), Some(TokenTree::Ident(_)));
        if edition < 2021 && is_bare_closure_type(&tokens[..index], &tokens[index..]) {
            modern.extend([Ident::new("dyn", token.span())]);
        }
        modern.extend([match token {
            TokenTree::Ident(name) if is_name_in(edition, name, tokens.get(index + 1)) => {
                Ident::new_raw(&name.to_string(), name.span()).into()
            }
            TokenTree::Group(group) => {
                let is_body =
                    group.delimiter() == Delimiter::Brace && std::mem::take(&mut after_trait);
                let contents = modernise(group.stream(), edition, is_body && edition == 2015);
                let is_signature =
                    group.delimiter() == Delimiter::Parenthesis && std::mem::take(&mut after_fn);
                refilled(group, if is_signature { name_parameters(contents) } else { contents })
            }
            other => other.clone(),
        }]);
    }
    modern
}

fn is_bare_closure_type(before: &[TokenTree], from_here: &[TokenTree]) -> bool {
    let [name, TokenTree::Group(_), ..] = from_here else { return false };
    let expects_type = match before {
        [.., apostrophe, _] if is_punct(apostrophe, '\'') => true,
        [.., last] => is_punct(last, '<') || is_punct(last, '&') || is_word(last, "mut"),
        [] => false,
    };
    expects_type && CLOSURE_TRAITS.iter().any(|closure| is_word(name, closure))
}

fn is_name_in(edition: u16, word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_bound = |next: &TokenTree| match next {
        TokenTree::Ident(_) => !is_word(next, "as"),
        _ => is_punct(next, '$') || is_punct(next, '\''),
    };
    word == "gen"
        || (edition == 2015
            && (word == "async"
                || word == "await"
                || word == "try"
                || (word == "dyn" && !next.is_some_and(starts_bound))))
}

fn name_parameters(parameters: TokenStream) -> TokenStream {
    use syn::parse::{ParseStream, Parser, discouraged::Speculative};
    let named = |input: ParseStream| {
        let mut named = TokenStream::new();
        while !input.is_empty() {
            let ahead = input.fork();
            named.extend(match ahead.parse::<syn::FnArg>() {
                Ok(parameter) => {
                    input.advance_to(&ahead);
                    quote!(#parameter,)
                }
                Err(_) => input.parse::<syn::Type>().map(|nameless| quote!(_: #nameless,))?,
            });
            input.parse::<Option<syn::Token![,]>>()?;
        }
        Ok(named)
    };
    named.parse2(parameters.clone()).unwrap_or(parameters)
}
