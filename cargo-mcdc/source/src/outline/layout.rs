//! Tells a file's code from its comments and layout, so that two texts can be compared as code.
//!
//! Layout is white space, and the commas, braces and semicolons that rustfmt adds and removes. What
//! is in doubt counts as code, such as every token that an unknown macro is given.

use super::lexer::TokenClass;
use super::tokens::Tokens;
use crate::Known;

/// A token that is no mere layout.
pub(super) struct CodeToken {
    pub at: usize,
    /// This stands for the comma or the brace that ended the arm.
    follows_arm: bool,
}

impl Tokens {
    /// The code in a form that only serves for comparing.
    pub(crate) fn canonical_code(&self) -> String {
        if !self.is_rust() {
            return self.source().into();
        }
        let docs = self.code_in_docs().into_iter();
        let mut docs = docs.map(|(next, bytes)| (next, &self.source()[bytes])).peekable();
        let mut code = String::new();
        for CodeToken { at, follows_arm } in self.without_layout() {
            while let Some((_, line)) = docs.next_if(|(before, _)| *before <= at) {
                code.extend([line, "\n"]);
            }
            code.extend([if follows_arm { ", " } else { "" }, self.text(at), " "]);
        }
        code.extend(docs.flat_map(|(_, line)| [line, "\n"]));
        code
    }

    pub(super) fn without_layout(&self) -> Vec<CodeToken> {
        let mut is_layout = vec![false; self.all().end + 1];
        let mut follows_arm = is_layout.clone();
        let mut at = 0;
        while at < self.all().end {
            if self.opens_verbatim(at) {
                at = self.next(at);
                continue;
            }
            self.layout_from(at).into_iter().for_each(|found| is_layout[found] = true);
            if self.text(at) == "=>" {
                let end = self.expression_end(at + 1);
                follows_arm[end + usize::from(self.text(end) == ",")] = true;
            }
            at += 1;
        }
        let code = self.all().filter(|&at| !is_layout[at]);
        code.map(|at| CodeToken { at, follows_arm: follows_arm[at] && !self.is_end(at) }).collect()
    }

    /// Whether this bracket opens a macro's rules, or arguments of which it may match each token.
    pub(super) fn opens_verbatim(&self, opening: usize) -> bool {
        let takes_expressions = |name| {
            Known::of("std", name).is_some_and(|it| it.only_evaluates())
                || matches!(Known::of("std", name), Some(Known::Asserts(_)))
        };
        self.macro_name(opening).is_some_and(|name| !takes_expressions(name))
            || (self.class(opening) == TokenClass::Open && self.opens_rules(opening))
    }

    /// The tokens of layout that belong to the construct which the token at `at` introduces.
    fn layout_from(&self, at: usize) -> Vec<usize> {
        let if_comma = |at: usize| (self.text(at) == ",").then_some(at);
        match self.text(at) {
            "," if self.text(at + 1) == ">" => vec![at],
            "," if self.is_end(at + 1) && !self.may_make_tuple(at) => vec![at],
            "where" => Vec::from_iter(if_comma(self.seek_past_generics(at, "{") - 1)),
            "return" | "break" | "continue"
                if ["{", "}", ";"].contains(&self.text_before(at, 1)) =>
            {
                let end = self.seek(at, &[";"]);
                Vec::from_iter((self.text(end) == ";" && self.text(end + 1) == "}").then_some(end))
            }
            "=>" => {
                let end = self.expression_end(at + 1);
                let braces = self.needless_braces(at + 1).filter(|_| self.next(at + 1) == end);
                braces.into_iter().flatten().chain(if_comma(end)).collect()
            }
            "|" | "||" if ["(", ",", "=", "move"].contains(&self.text_before(at, 1)) => {
                let body = 1 + if self.text(at) == "|" { self.seek(at + 1, &["|"]) } else { at };
                let after = self.next(body);
                let is_whole = self.is_end(after) || matches!(self.text(after), "," | ";");
                self.needless_braces(body).filter(|_| is_whole).into_iter().flatten().collect()
            }
            _ => Vec::new(),
        }
    }

    /// The braces of a block that opens here, if it holds one expression and no statement.
    fn needless_braces(&self, opening: usize) -> Option<[usize; 2]> {
        let node = self.node(opening + 1).filter(|_| self.text(opening) == "{")?;
        let jumps = matches!(self.text(opening + 1), "return" | "break" | "continue");
        let end = if jumps { node.whole.end } else { node.code.end };
        (end == self.partner(opening)).then_some([opening, end])
    }

    /// Whether this last comma of its group may be the one that tells `(a,)` from `(a)`.
    fn may_make_tuple(&self, comma: usize) -> bool {
        let opening = self.partner(comma + 1);
        if self.text(opening) != "(" {
            return false;
        }
        let is_call = match self.text_before(opening, 1) {
            ">" => true,
            "!" => self.macro_name(opening).is_some(),
            "pub" | "where" | "ref" | "box" => false,
            _ => self.follows_word(opening),
        };
        // A comma after `<` or `|` may lie in a type's arguments or a closure's parameters.
        let first = self.seek(opening + 1, &[",", "<", "|"]);
        !is_call && (first == comma || self.text(first) != ",")
    }
}

#[cfg(test)]
mod tests {
    use crate::code_hash;

    #[test]
    fn comments_and_what_rustfmt_changes_are_no_code() {
        for (one, other) in [
            ("f(a)?;", "// why\r\nf( a ) /* so */\n?; // end"),
            ("fn f<T>(a: T) where T: A {}", "fn f<T,>(a: T,) where T: A, {}"),
            ("g(S { a }, [b], (c, d), vec![e])", "g(S { a, }, [b,], (c, d,), vec![e,],)"),
            (
                "match a { A => b, B => return, C => c }",
                "match a { A => { b } B => { return; } C => c, }",
            ),
            ("f(|a| a.b(), || c)", "f(|a| { a.b() }, || { c })"),
            (
                "/// One.\n#[derive(Debug)] struct S;",
                "/// Two.\n///\n/// Three.\n#[derive(Debug)] struct S;",
            ),
            (
                "/// A\n/// ```\n/// f();\n/// ```\nfn f() {}",
                "/// ```\n/// f();\n/// ```\n/// B\nfn f() {}",
            ),
            ("#[tokio::test] fn t() {}", "/// Verifies R-1.\n#[tokio::test] fn t() {}"),
        ] {
            assert_eq!(code_hash(one), code_hash(other), "{other}");
        }
    }

    #[test]
    fn whatever_may_change_the_program_or_its_tests_is_code() {
        for (one, other) in [
            ("if a { b; } c;", "if a { b; c; }"),
            ("fn f() { a }", "fn f() { a; }"),
            ("f(\"a b\")", "f(\"a  b\")"),
            ("let a = (b);", "let a = (b,);"),
            ("let a: (M<K, V>);", "let a: (M<K, V>,);"),
            ("own!(a)", "own!(a,)"),
            ("let f = || { a; b };", "let f = || a; b;"),
            ("f(|| { a + b } * c)", "f(|| a + b * c)"),
            ("match a { 0 => b, -1 | 2 => c }", "match a { 0 => b - 1, | 2 => c }"),
            ("/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}"),
            (
                "/// ```\n/// f();\n/// ```\nfn f() {}",
                "/// ```ignore\n/// f();\n/// ```\nfn f() {}",
            ),
            (
                "/// ```\nfn f() {}\n/// ```\n/// a\nfn g() {}",
                "/// ```\nfn f() {}\n/// ```\n/// b\nfn g() {}",
            ),
            ("//! A\n//!\n//!     f(1);", "//! A\n//!\n//!     f(2);"),
            ("//! A\n//!\n//!     f(1);", "//! A\n//!     f(1);"),
            ("//! ```\n//! f();\n//! ```", "//! <!--\n//! ```\n//! f();\n//! ```"),
            ("//! <p>\n//!\n//! ```\n//! f();\n//! ```", "//! <p>\n//! ```\n//! f();\n//! ```"),
            ("/// A\n#[derive(Parser)] struct S;", "/// B\n#[derive(Parser)] struct S;"),
            (
                "#[derive(Display)] enum E { /** A */ V }",
                "#[derive(Display)] enum E { /** B */ V }",
            ),
            ("own! { /** A */ a }", "own! { /** B */ a }"),
        ] {
            assert_ne!(code_hash(one), code_hash(other), "{other}");
        }
    }
}
