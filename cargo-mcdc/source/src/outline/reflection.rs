//! Finds code that can tell when a file's comments or layout change, as `line!()` can.

use super::comments::is_in_macro;
use super::lexer::TokenClass;
use super::relocation::Relocation;
use super::tokens::Tokens;
use std::collections::HashSet;
use std::path::{Component, Path};

/// With one of these words, code may list a directory and so find sources. `glob` may be a mere name.
pub const LISTERS: [&str; 9] = [
    "RustEmbed",
    "WalkBuilder",
    "WalkDir",
    "glob",
    "globwalk",
    "include_dir",
    "jwalk",
    "read_dir",
    "walkdir",
];

/// What the code of one file can learn about the text of sources.
#[derive(Debug, Default)]
pub struct Reflection<'a> {
    /// The names of Rust files that its strings hold.
    named: HashSet<&'a str>,
    /// The paths that it tells cargo to watch.
    watched: Vec<&'a str>,
    /// Whether it includes a text whose name is put together, and may be that of a Rust file.
    includes_any: bool,
    /// Whether it lists the files of a directory, among which may be sources.
    pub lists_files: bool,
    /// Whether it may compile a file whose name does not end in `.rs`.
    pub compiles_any_file: bool,
    sees_own_lines: bool,
    sees_any_lines: bool,
    stringifies: bool,
}

impl<'a> Reflection<'a> {
    pub fn of(tokens: &'a Tokens) -> Self {
        let mut found = Self::default();
        for at in tokens.all() {
            match tokens.text(at) {
                "line" | "column" if tokens.macro_name(at + 2).is_some() => {
                    found.sees_own_lines = true;
                    // In a macro it gives the line of the call, which may be in any file.
                    found.sees_any_lines |= is_in_macro(tokens, tokens.group_end(at));
                }
                "Location" => found.sees_any_lines |= tokens.reads(at + 1, &["::", "caller"]),
                "set_hook" => found.sees_any_lines |= tokens.has_any(&["location"]),
                "glob" => {
                    found.lists_files |=
                        ["(", "!", "::"].iter().any(|it| tokens.reads(at + 1, &[it]))
                }
                word if LISTERS.contains(&word) => found.lists_files = true,
                "include" if tokens.macro_name(at + 2).is_some() => {
                    let last = tokens.inside(at + 2).rev().find_map(|at| tokens.string(at));
                    found.compiles_any_file |= last.is_none_or(|it| !it.ends_with(".rs"));
                }
                "path" if tokens.text(at + 1) == "=" && tokens.text(at + 3) == "]" => {
                    let path = tokens.string(at + 2);
                    found.compiles_any_file |= path.is_some_and(|it| !it.ends_with(".rs"));
                }
                "stringify" => found.stringifies = true,
                "include_str" | "include_bytes" if tokens.macro_name(at + 2).is_some() => {
                    let name = tokens.inside(at + 2);
                    let last = name.clone().rev().find_map(|at| tokens.string(at));
                    let may_be_rust = |end: &str| !end.contains('.') || end.ends_with(".rs");
                    found.includes_any |= last.is_none_or(|it| name.len() > 1 && may_be_rust(it));
                }
                _ => found.note_string(tokens, at),
            }
        }
        found
    }

    fn note_string(&mut self, tokens: &'a Tokens, at: usize) {
        let Some(text) = tokens.string(at) else { return };
        let is_compiled = tokens.reads(at.saturating_sub(3), &["[", "path", "="])
            || tokens.macro_name(at.saturating_sub(1)) == Some("include");
        if let Some((_, path)) = text.split_once("rerun-if-changed=") {
            self.watched.push(path);
        } else if !is_compiled {
            let words = text.split(|it: char| !it.is_alphanumeric() && !"_-.".contains(it));
            self.named.extend(words.filter(|word| word.ends_with(".rs")));
        }
    }

    /// Whether this code may read `file` as text.
    pub fn may_read(&self, file: &str) -> bool {
        let is_named = file.rsplit('/').next().is_some_and(|name| self.named.contains(name));
        self.includes_any || is_named || self.watched.iter().any(|it| may_hold(it, file))
    }

    /// Whether this code may learn where the code of a file stands, which `is_own` if it is in it.
    pub fn sees_lines(&self, is_own: bool) -> bool {
        self.sees_any_lines || (is_own && self.sees_own_lines)
    }

    /// Whether this code may learn how the arguments of a macro are spaced.
    pub fn sees_spacing(&self) -> bool {
        self.stringifies
    }

    /// How this code may notice the `edit` to `file`, which `is_own` if the code is in it.
    pub fn notices(&self, edit: &Relocation, file: &str, is_own: bool) -> Option<&'static str> {
        if self.may_read(file) {
            Some("may read it as text")
        } else if self.lists_files {
            Some("lists a directory, and so may read it as text")
        } else if self.sees_lines(is_own) && edit.moves_code() {
            Some("asks for the line or the column of some code")
        } else if self.stringifies && edit.respaces_arguments() {
            Some("may turn a macro's arguments into text")
        } else {
            None
        }
    }
}

/// A build script's path starts at its package, and `file` at the workspace's root.
fn may_hold(watched: &str, file: &str) -> bool {
    let names = Path::new(watched).components().filter(|it| matches!(it, Component::Normal(_)));
    let (names, own) = (Vec::from_iter(names), Vec::from_iter(Path::new(file).components()));
    watched.contains('{') || names.is_empty() || own.windows(names.len()).any(|it| it == names)
}

impl Relocation<'_> {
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
    /// What stands between the quotes, if this is a string.
    fn string(&self, at: usize) -> Option<&str> {
        let (_, rest) =
            self.text(at).split_once('"').filter(|_| self.class(at) == TokenClass::Literal)?;
        Some(rest.rsplit_once('"')?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Reflection;
    use crate::Source;

    fn is_noticed(old: &str, new: &str, reader: Option<&str>) -> bool {
        let [old, new, other] = [old, new, reader.unwrap_or_default()].map(Source::new);
        let reflection = Reflection::of(&reader.map_or(&new, |_| &other).outline().tokens);
        reflection
            .notices(&old.relocation_to(&new).unwrap(), "src/a.rs", reader.is_none())
            .is_some()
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
            ("for entry in fs::read_dir(root)? {}", true),
            ("WalkDir::new(root)", true),
            (r#"glob("src/**/*")"#, true),
            ("let glob = 1;", false),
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
