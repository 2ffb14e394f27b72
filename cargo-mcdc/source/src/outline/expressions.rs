//! Finds where expressions, blocks and macro calls begin and end among tokens, without parsing
//! them. When in doubt, an expression ends early.

use super::lexer::TokenClass;
use super::tokens::Tokens;
use crate::tokens::PREFIX_KEYWORDS;
use std::ops::Range;

impl Tokens {
    /// Whether an operator here is binary or postfix, and not a borrow, a closure or a negation.
    pub(super) fn follows_operand(&self, at: usize) -> bool {
        at.checked_sub(1).is_some_and(|before| match self.class(before) {
            TokenClass::Literal | TokenClass::Close => true,
            TokenClass::Word => !PREFIX_KEYWORDS.contains(&self.text(before)),
            _ => self.text(before) == "?",
        })
    }

    /// Whether this token can make a decision, as `if`, `&&` and `?` do.
    pub fn may_decide(&self, at: usize) -> bool {
        match self.text(at) {
            "if" | "while" | "=>" => true,
            "&&" | "||" | "?" => self.follows_operand(at),
            _ => false,
        }
    }

    /// Whether a macro's `definition` can hold a decision. The `=>` of each rule is not one.
    pub fn rules_may_decide(&self, mut definition: Range<usize>) -> bool {
        let end = definition.end;
        definition.any(|at| {
            self.may_decide(at) && (self.text(at) != "=>" || self.group_end(at) + 2 < end)
        })
    }

    /// The tokens before and after `code`. Each is empty if it cannot be part of the same
    /// expression or pattern.
    pub fn neighbours(&self, code: &Range<usize>) -> [&str; 2] {
        [self.text_before(code.start, 1), self.text(code.end)]
            .map(|text| if matches!(text, "{" | "}" | "]" | ";" | ",") { "" } else { text })
    }

    /// The token and the name of each macro that is called in `code`.
    pub fn macro_calls(&self, code: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
        code.filter_map(|at| self.macro_name(at).map(|name| (at - 2, name)))
    }

    /// The arguments of each call of a macro whose name `picks` accepts.
    pub fn macro_arguments(
        &self,
        picks: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = Range<usize>> {
        self.all()
            .filter(move |&at| self.macro_name(at).is_some_and(&picks))
            .map(|at| self.inside(at))
    }

    /// The token and the name of each macro that is defined.
    pub fn macro_definitions(&self) -> impl Iterator<Item = (usize, &str)> {
        self.all().filter(|&at| self.opens_rules(at)).map(|at| (at - 1, self.text(at - 1)))
    }

    /// The name of the macro whose arguments this bracket opens.
    pub(crate) fn macro_name(&self, opening: usize) -> Option<&str> {
        let is_call = self.class(opening) == TokenClass::Open
            && self.text_before(opening, 1) == "!"
            && self.follows_word(opening - 1);
        is_call.then(|| self.text(opening - 2))
    }

    /// The path of the macro whose arguments this bracket opens. `None` if a metavariable is part
    /// of it.
    pub(super) fn macro_path(&self, opening: usize) -> Option<Vec<String>> {
        let mut first = self.macro_name(opening).map(|_| opening - 2)?;
        while self.text_before(first, 1) == "::" && self.follows_word(first - 1) {
            first -= 2;
        }
        let segments = (first..opening).step_by(2).map(|at| self.text(at).trim_start_matches("r#"));
        (self.text_before(first, 1) != "$" || self.text(first) == "crate")
            .then(|| segments.map(String::from).collect())
    }

    pub(super) fn follows_word(&self, at: usize) -> bool {
        self.follows_operand(at) && self.class(at - 1) == TokenClass::Word
    }

    /// Whether this bracket opens the rules of a macro.
    pub(super) fn opens_rules(&self, opening: usize) -> bool {
        self.text_before(opening, 3) == "macro_rules"
    }

    /// The token after a macro's `$( … ) SEPARATOR *`, if one starts at `at`.
    pub(super) fn repetition_end(&self, at: usize) -> Option<usize> {
        if self.text(at) != "$" || self.text(at + 1) != "(" {
            return None;
        }
        let after = self.next(at + 1);
        let repeats = |&at: &usize| matches!(self.text(at), "*" | "+" | "?");
        Some([after, self.next(after)].into_iter().find(repeats).map_or(after, |last| last + 1))
    }

    /// The token after the `>` that closes this `<`.
    pub(super) fn angles_end(&self, opening: usize) -> usize {
        let mut depth = 0;
        for at in self.siblings(opening) {
            match self.text(at) {
                "<" => depth += 1,
                ">" | ">=" if depth == 1 => return at + 1,
                ">" | ">=" => depth -= 1,
                ";" | "=>" => break,
                _ => {}
            }
        }
        opening + 1
    }

    /// Like [`Self::next`], but also skips generic arguments and closure parameters, whose commas
    /// end nothing.
    fn step(&self, at: usize) -> usize {
        match self.text(at) {
            "<" if !self.follows_operand(at) && self.text_before(at, 1) != "<" => {
                self.angles_end(at)
            }
            "|" if !self.follows_operand(at) => {
                let closing = self.seek(at + 1, &["|", ";", "=>"]);
                if self.text(closing) == "|" { closing + 1 } else { at + 1 }
            }
            _ => self.next(at),
        }
    }

    /// The block of the `if`, `while`, `match`, `for` or `loop` whose keyword is here.
    pub(super) fn block_of(&self, keyword: usize) -> Option<usize> {
        let mut at = keyword + 1;
        match self.text(keyword) {
            "loop" => return (self.text(at) == "{").then_some(at),
            "for" => {
                at = self.seek(at, &["in", "for", ";"]);
                (self.text(at) == "in").then_some(())?;
            }
            _ => {}
        }
        while !self.is_end(at) {
            let before = self.text_before(at, 1);
            at = match self.text(at) {
                ";" | "," | "=>" => return None,
                "{" if self.follows_operand(at) || matches!(before, ".." | ">" | "*" | "+") => {
                    return Some(at);
                }
                "let" => self.seek(at + 1, &["=", ";"]),
                "if" | "match" | "while" | "for" | "loop" => self.construct_end(at)?,
                _ => self.step(at),
            };
        }
        None
    }

    /// The token after the expression that starts at `at`, if that is of a kind that ends with a
    /// block.
    pub(super) fn construct_end(&self, mut at: usize) -> Option<usize> {
        loop {
            at = match self.text(at) {
                "{" => return Some(self.next(at)),
                "unsafe" | "const" if self.text(at + 1) == "{" => at + 1,
                "match" | "while" | "for" | "loop" => self.block_of(at)?,
                "if" => {
                    let end = self.next(self.block_of(at)?);
                    if self.text(end) != "else" {
                        return Some(end);
                    }
                    end + 1
                }
                _ if self.class(at) == TokenClass::Lifetime && self.text(at + 1) == ":" => at + 2,
                _ => return None,
            };
        }
    }

    /// The end of the statement, element, arm's head or arm's body that starts at `start`, before
    /// any separator.
    pub(super) fn expression_end(&self, start: usize) -> usize {
        if self.text(start) == "let" {
            return self.seek(start, &[";"]);
        }
        let alone = self.construct_end(start).filter(|&end| !matches!(self.text(end), "." | "?"));
        if let Some(end) = alone.or_else(|| self.repetition_end(start)) {
            return end;
        }
        let mut at = start;
        while !self.is_end(at) {
            match self.text(at) {
                ";" | "=>" => break,
                // In `select!`, a comma stands before the guard.
                "," if !self.starts_guard(at + 1) => break,
                _ => at = self.construct_end(at).unwrap_or_else(|| self.step(at)),
            }
            if self.text(at - 1) == "}" && !self.carries_on(at) {
                break;
            }
        }
        at
    }

    fn starts_guard(&self, at: usize) -> bool {
        self.text(at) == "if" && self.block_of(at).is_none()
    }

    /// Whether this token belongs with the block before it, and does not start the next statement.
    fn carries_on(&self, at: usize) -> bool {
        let joins = [".", "?", "=", "|", ",", "==", "!=", "&&", "||", "+", "/", "else", "in", "as"];
        joins.contains(&self.text(at)) || self.starts_guard(at)
    }

    /// The start of what the postfix operator here applies to, which is not before `limit`.
    pub(super) fn operand_start(&self, operator: usize, limit: usize) -> usize {
        let mut start = operator;
        while start > limit {
            let before = start - 1;
            start = match self.text(before) {
                "." | "::" | "$" => before,
                "!" if self.macro_name(start).is_some() => before,
                ">" if matches!(self.text(start), "(" | "::") => {
                    let opens = |&at: &usize| self.text(at) == "<" && self.angles_end(at) == start;
                    let opening = (limit..before).rfind(opens);
                    match opening.filter(|&at| !self.follows_operand(at)) {
                        Some(opening) => opening,
                        None => break,
                    }
                }
                _ if self.follows_operand(start) => self.partner(before),
                _ => break,
            };
        }
        start
    }
}
