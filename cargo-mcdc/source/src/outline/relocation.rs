//! Says where code has gone after an edit to comments or layout alone.

use super::comments::is_doc;
use super::tokens::Tokens;
use crate::{Extent, Position};
use std::ops::Range;

/// Two texts of one file that hold the same code.
pub struct Relocation<'a> {
    pub(super) old: &'a Tokens,
    pub(super) new: &'a Tokens,
    /// Each token that is no mere layout, as its old and its new index.
    code: Vec<[usize; 2]>,
}

impl<'a> Relocation<'a> {
    /// `None` if the code differs.
    pub(crate) fn between(old: &'a Tokens, new: &'a Tokens) -> Option<Self> {
        let is_same = old.canonical_code() == new.canonical_code();
        let [before, after] = [old, new].map(Tokens::without_layout);
        let code = Vec::from_iter(before.iter().zip(&after).map(|(old, new)| [old.at, new.at]));
        (is_same && before.len() == after.len()).then_some(Self { old, new, code })
    }

    /// An extent with no token stands for its whole file, and stays at the top.
    pub fn extent(&self, extent: Extent) -> Extent {
        let tokens = self.old.in_extent(extent);
        let Some(moved) = self.tokens(&tokens).filter(|_| extent.start != extent.end) else {
            let top = Position { line: 1, column: 1 };
            return Extent { start: top, end: top };
        };
        let mut bytes = self.new.bytes(moved.start).start..self.new.bytes(moved.end - 1).end;
        // An item's extent may start with its doc comment.
        if extent.start < self.old.extent(tokens).start {
            let above = self.new.comments_among(moved.start.wrapping_sub(1), moved.start);
            let mut docs = above.iter().filter(|&it| is_doc(&self.new.source()[it.clone()]));
            bytes.start = docs.next().map_or(bytes.start, |first| first.start);
        }
        self.new.extent_of_bytes(bytes)
    }

    /// What now stands for `text`, if that was written at the old `extent`.
    pub fn text(&self, text: &str, extent: Extent) -> Option<&'a str> {
        let tokens = self.old.in_extent(extent);
        let moved = self.tokens(&tokens).filter(|_| self.old.written(tokens) == text)?;
        Some(self.new.written(moved))
    }

    /// Where the example has gone that rustdoc named by this line.
    pub fn line_of_example(&self, line: usize) -> Option<usize> {
        let lines = |tokens: &'a Tokens| {
            tokens
                .code_in_docs()
                .into_iter()
                .map(|(_, bytes)| tokens.extent_of_bytes(bytes).lines())
        };
        let (old, new) = lines(self.old).zip(lines(self.new)).find(|it| it.0.contains(&line))?;
        Some(new.start + (line - old.start))
    }

    /// Whether the old `extent` holds the comments that it did. For a `?`, so must its operand.
    pub fn keeps_comments_in(&self, extent: Extent) -> bool {
        let mut tokens = self.old.in_extent(extent);
        if self.old.text(tokens.start) == "?" {
            tokens.start = self.old.operand_start(tokens.start, 0);
        }
        let comments = |all: &'a Tokens, code: Range<usize>| {
            let inside = all.comments_among(code.start, code.end - 1).iter();
            inside.flat_map(|bytes| all.source()[bytes.clone()].split_whitespace())
        };
        self.tokens(&tokens).is_none_or(|it| comments(self.old, tokens).eq(comments(self.new, it)))
    }

    /// Whether no arm or closure has gained or lost its braces.
    pub fn keeps_blocks(&self) -> bool {
        let is_braced = |tokens: &Tokens, at: usize| tokens.text_before(at, 1) == "{";
        self.code.iter().all(|&[old, new]| is_braced(self.old, old) == is_braced(self.new, new))
    }

    /// Whether some token has another line or column.
    pub(super) fn moves_code(&self) -> bool {
        let start = |tokens: &Tokens, at: usize| tokens.extent(at..at + 1).start;
        self.code.iter().any(|&[old, new]| start(self.old, old) != start(self.new, new))
    }

    /// `None` if nothing is left of the old `tokens`.
    pub(super) fn tokens(&self, tokens: &Range<usize>) -> Option<Range<usize>> {
        let last = self.token(tokens.clone().next_back()?).map_or_else(|next| next, |at| at + 1);
        let first = self.token(tokens.start).unwrap_or_else(|next| next);
        (first < last).then_some(first..last)
    }

    /// The new index of a token. If it was layout and has gone, the error is that of the next.
    fn token(&self, at: usize) -> Result<usize, usize> {
        let rank = self.code.partition_point(|&[old, _]| old < at);
        let [old_start, new_start] =
            rank.checked_sub(1).map_or([0, 0], |before| self.code[before].map(|it| it + 1));
        let [old_end, new_end] = *self.code.get(rank).unwrap_or(&[usize::MAX, self.new.all().end]);
        if at == old_end {
            return Ok(new_end);
        }
        let text = self.old.text(at);
        let equal_before = (old_start..at).filter(|&it| self.old.text(it) == text).count();
        let mut equal = (new_start..new_end).filter(|&it| self.new.text(it) == text);
        equal.nth(equal_before).ok_or(if text == "{" { new_end } else { new_start })
    }
}

impl Tokens {
    /// The comments after the token `first` and before `last`. If there is no such first token, they
    /// start with the source.
    fn comments_among(&self, first: usize, last: usize) -> &[Range<usize>] {
        let start = if self.all().contains(&first) { self.bytes(first).end } else { 0 };
        let later = &self.comments()[self.comments().partition_point(|it| it.start < start)..];
        &later[..later.partition_point(|it| it.start < self.bytes(last).start)]
    }
}

#[cfg(test)]
mod tests {
    use crate::{Extent, Source};

    /// The text that the part of `old` between `«` and `»` has become in `new`.
    fn moved(old: &str, new: &str) -> String {
        let bytes = old.find('«').unwrap()..old.find('»').unwrap() - '«'.len_utf8();
        let [old, new] = [&old.replace(['«', '»'], ""), new].map(Source::new);
        let extent = old.outline().tokens.extent_of_bytes(bytes);
        let Extent { start, end } = old.relocation_to(&new).unwrap().extent(extent);
        let offset = |at| new.outline().tokens.offset(at);
        new.text[offset(start)..offset(end)].into()
    }

    #[test]
    fn an_extent_follows_its_code() {
        for (old, new, found) in [
            ("f(a, «b && c»)", "// é\nf(\n  a, /* é */ b\n  && c,\n)", "b\n  && c"),
            ("a?.b()«?».c()?", "a?\n.b()? /* why */\n.c()?", "?"),
            ("match a { A => «{ b }» B => c }", "match a { A => b, B => c }", "b"),
            ("match a { A => «b», B => c }", "match a { A => { b } B => c }", "b"),
            ("fn f() { «return a;» }", "fn f() { return a }", "return a"),
            ("«/// A\nfn f() {}»", "// B\n/// C\n/// D\nfn f() {}", "/// C\n/// D\nfn f() {}"),
            ("«»fn f() {}", "// A\nfn f() {}", ""),
        ] {
            assert_eq!(moved(old, new), found, "{new}");
        }
    }

    #[test]
    fn an_example_is_found_by_its_line() {
        let old = Source::new("/// A\n/// ```\n/// f();\n/// ```\nfn f() {}");
        let new = Source::new("// B\n/// A\n///\n/// ```\n/// f();\n/// ```\nfn f() {}");
        let relocation = old.relocation_to(&new).unwrap();
        assert_eq!([2, 1].map(|line| relocation.line_of_example(line)), [Some(4), None]);
    }
}
