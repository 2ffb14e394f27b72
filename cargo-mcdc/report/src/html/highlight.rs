//! Says which kind of token each character of a source belongs to.

use mcdc_source::outline::{Class, Tokens};
use mcdc_source::{Extent, Position};
use std::ops::Range;

const KEYWORDS: [&str; 39] = [
    "Self", "as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum",
    "extern", "false", "fn", "for", "if", "impl", "in", "let", "loop", "match", "mod", "move",
    "mut", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true", "type",
    "union", "unsafe", "use", "where", "while",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tint {
    Plain,
    Comment,
    Keyword,
    Type,
    Macro,
    Text,
    Number,
}

impl Tint {
    /// In the style sheet. These are short because a report holds millions of them.
    pub fn class(self) -> Option<&'static str> {
        match self {
            Self::Plain => None,
            Self::Comment => Some("c"),
            Self::Keyword => Some("k"),
            Self::Type => Some("t"),
            Self::Macro => Some("m"),
            Self::Text => Some("s"),
            Self::Number => Some("d"),
        }
    }
}

pub struct Highlighted {
    pub letters: Vec<char>,
    /// One for each letter.
    pub tints: Vec<Tint>,
    /// Where each line starts in `letters`, and then where one more would.
    starts: Vec<usize>,
}

impl Highlighted {
    /// Text that is not made of Rust's tokens stays plain.
    pub fn new(tokens: &Tokens) -> Self {
        let source = tokens.source();
        let letters: Vec<char> = source.chars().collect();
        let breaks = (0..letters.len()).filter(|&at| letters[at] == '\n').chain([letters.len()]);
        let starts = [0].into_iter().chain(breaks.map(|at| at + 1)).collect();
        let mut this = Self { tints: vec![Tint::Plain; letters.len()], letters, starts };
        if tokens.is_rust() {
            let mut by_byte = vec![Tint::Comment; source.len()];
            tokens.all().for_each(|at| by_byte[tokens.bytes(at)].fill(tint(tokens, at)));
            this.tints = source.char_indices().map(|(byte, _)| by_byte[byte]).collect();
            this.blend_spaces();
        }
        this
    }

    /// The letters of a line, without its line feed.
    pub fn line(&self, number: usize) -> Range<usize> {
        self.starts[number - 1]..self.starts[number] - 1
    }

    /// Cut short where it would leave the text.
    pub fn range(&self, extent: Extent) -> Range<usize> {
        let offset = |at: Position| {
            let line = self.starts.get(at.line.saturating_sub(1)).unwrap_or(&usize::MAX);
            line.saturating_add(at.column.saturating_sub(1)).min(self.letters.len())
        };
        let start = offset(extent.start);
        start..offset(extent.end).max(start)
    }

    /// A space takes the tint before it in its line, which makes for fewer elements.
    fn blend_spaces(&mut self) {
        let mut before = Tint::Plain;
        for (letter, tint) in self.letters.iter().zip(&mut self.tints) {
            match letter {
                '\n' => *tint = Tint::Plain,
                ' ' | '\t' => *tint = before,
                _ => {}
            }
            before = *tint;
        }
    }
}

fn tint(tokens: &Tokens, at: usize) -> Tint {
    let (text, bytes) = (tokens.text(at), tokens.bytes(at));
    match tokens.class(at) {
        Class::Word if KEYWORDS.contains(&text) => Tint::Keyword,
        Class::Word if tokens.text(at + 1) == "!" && tokens.bytes(at + 1).start == bytes.end => {
            Tint::Macro
        }
        Class::Word if text.starts_with(|first: char| first.is_ascii_uppercase()) => Tint::Type,
        Class::Literal if text.starts_with(|first: char| first.is_ascii_digit()) => Tint::Number,
        Class::Literal => Tint::Text,
        _ => Tint::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classes(source: &str) -> String {
        let tints = Highlighted::new(&Tokens::new(source)).tints;
        tints.iter().map(|tint| tint.class().unwrap_or(".")).collect()
    }

    #[test]
    fn each_kind_of_token_has_its_tint() {
        assert_eq!(classes("if m!(É,Ok,\"é//\")!=1/*x*/{}"), "kkkm....tt.sssss...dccccc..");
        assert_eq!(classes("/// if\na/b"), "cccccc....");
    }

    #[test]
    fn text_that_is_not_rust_stays_plain() {
        assert_eq!(classes("if \"(x"), "......");
    }
}
