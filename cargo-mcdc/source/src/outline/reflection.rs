//! Finds code that can tell when a file's comments or layout change, as `line!()` can.

use super::comments::is_in_macro;
use super::lexer::TokenClass;
use super::relocation::Relocation;
use super::tokens::Tokens;
use std::path::{Component, Path};
use std::ptr;

impl Relocation<'_> {
    /// How `reader`, which is any Rust file of the build, may notice this edit to `file`.
    pub fn noticed_by(&self, reader: &Tokens, file: &str) -> Option<&'static str> {
        let is_own = ptr::eq(reader, self.new);
        if reader.all().any(|at| reader.may_read(at, Path::new(file))) {
            Some("may read it as text")
        } else if reader.all().any(|at| reader.asks_position(at, is_own)) && self.moves_code() {
            Some("asks for the line or the column of some code")
        } else if reader.has_any(&["stringify"]) && self.respaces_arguments() {
            Some("may turn a macro's arguments into text")
        } else {
            None
        }
    }

    /// Whether two tokens that a macro is given have come together, or apart.
    fn respaces_arguments(&self) -> bool {
        let joints = |tokens: &Tokens, opening: usize| {
            let inner = tokens.inside(opening).skip(1);
            Vec::from_iter(inner.map(|at| tokens.bytes(at - 1).end == tokens.bytes(at).start))
        };
        self.old.all().filter(|&at| self.old.opens_verbatim(at)).any(|at| {
            let moved = self.tokens(&(at..at + 1));
            moved.is_none_or(|it| joints(self.old, at) != joints(self.new, it.start))
        })
    }
}

impl Tokens {
    /// `line!()` in a macro gives the line of the macro's call, which may be in any file.
    fn asks_position(&self, at: usize, is_in_edited_file: bool) -> bool {
        match self.text(at) {
            "line" | "column" if self.macro_name(at + 2).is_some() => {
                is_in_edited_file || is_in_macro(self, self.group_end(at))
            }
            "Location" => self.reads(at + 1, &["::", "caller"]),
            "set_hook" => self.has_any(&["location"]),
            _ => false,
        }
    }

    /// Whether this token may lead the compiler, a build script or a test to the text of `file`.
    fn may_read(&self, at: usize, file: &Path) -> bool {
        if matches!(self.macro_name(at), Some("include_str" | "include_bytes")) {
            // The name may be put together, so only another extension shows that it is not ours.
            let last = self.inside(at).rev().find_map(|at| self.string(at));
            let is_whole = self.inside(at).len() == 1 && last.is_some();
            return !is_whole && last.is_none_or(|it| !it.contains('.') || it.ends_with(".rs"));
        }
        let Some(text) = self.string(at) else { return false };
        if let Some((_, watched)) = text.split_once("rerun-if-changed=") {
            let named =
                Path::new(watched).components().filter(|it| matches!(it, Component::Normal(_)));
            let named = Vec::from_iter(named);
            let own = Vec::from_iter(file.components());
            return watched.contains('{')
                || named.is_empty()
                || own.windows(named.len()).any(|part| part == named);
        }
        let is_compiled = self.reads(at.saturating_sub(3), &["[", "path", "="])
            || self.macro_name(at.saturating_sub(1)) == Some("include");
        let is_in_name = |letter: char| letter.is_alphanumeric() || "_-.".contains(letter);
        let name = file.file_name().unwrap_or_default();
        !is_compiled && text.split(|it| !is_in_name(it)).any(|word| name == word)
    }

    /// What stands between the quotes, if this is a string.
    fn string(&self, at: usize) -> Option<&str> {
        let (_, rest) =
            self.text(at).split_once('"').filter(|_| self.class(at) == TokenClass::Literal)?;
        Some(rest.rsplit_once('"')?.0)
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    fn is_noticed(old: &str, new: &str, reader: Option<&str>) -> bool {
        let [old, new, other] = [old, new, reader.unwrap_or_default()].map(Source::new);
        let reader = &reader.map_or(&new, |_| &other).outline().tokens;
        old.relocation_to(&new).unwrap().noticed_by(reader, "src/a.rs").is_some()
    }

    #[test]
    fn another_file_notices_only_if_it_can_see_the_text_or_its_lines() {
        for (reader, notices) in [
            (r#"include_str!("../src/a.rs")"#, true),
            (r#"include_bytes!(concat!(DIRECTORY, "/", $name, ".rs"))"#, true),
            ("include_str!(file!())", true),
            (r#"assert!(message.contains("src/a.rs:3"))"#, true),
            (r#"println!("cargo::rerun-if-changed=src")"#, true),
            (r#"println!("cargo:rerun-if-changed={path}")"#, true),
            ("macro_rules! here { () => { line!() } }", true),
            ("fn f() { Location::caller() }", true),
            (r#"include_str!("data.rs"); include_str!(concat!(DIRECTORY, "/a.md"))"#, false),
            (r#"#[path = "a.rs"] mod a; include!("a.rs");"#, false),
            (r#"println!("cargo:rerun-if-changed=build.rs")"#, false),
            ("fn f() { line!() }", false),
        ] {
            assert_eq!(is_noticed("f();", "// A\nf();", Some(reader)), notices, "{reader}");
        }
    }

    #[test]
    fn a_file_notices_its_own_lines_and_the_spaces_in_a_text_that_it_makes() {
        assert!(is_noticed("line!()", "// A\nline!()", None));
        assert!(!is_noticed("line!() // A", "line!() // B", None));
        assert!(is_noticed("stringify!(a+b)", "stringify!(a + b)", None));
        assert!(!is_noticed("stringify!(a + b)", "// A\nstringify!(\n a + b\n)", None));
    }
}
