//! Adds text to a generated module, and leaves every other byte of its file as it was.

use super::place::GeneratedModule;
use crate::emit::CAUTION;
use anyhow::{Context, Result};
use mcdc_coverage::GENERATED_MODULE;
use mcdc_source::cfg::{Predicate, unfold};
use mcdc_source::inline_module;
use mcdc_source::outline::Tokens;
use mcdc_system::files::line_ending;

/// Adds `code` to the generated module, unless that contains `mark` already. `text` is that of the
/// file that holds the module. `code` must be indented as it will stand, and gets the file's line
/// endings.
pub fn inserted(
    text: &str,
    place: &GeneratedModule,
    mark: Option<&str>,
    code: &str,
) -> Result<String> {
    let ending = line_ending(text);
    let path = match place.own_file {
        Some(_) if text.is_empty() => {
            let comment = String::from_iter(heading("//!").map(|line| line + "\n"));
            return inserted(&format!("{comment}\n{}", place.prelude), place, mark, code);
        }
        Some(_) => Vec::new(),
        None => place.path(),
    };
    let Some(inside) = find(text, &path) else {
        let with_module = appended(text, place, &empty_module(place))?;
        // Without this, a file that does not lex would get one module after another.
        find(&with_module, &path).context("it is not valid Rust")?;
        return inserted(&with_module, place, mark, code);
    };
    if mark.is_some_and(|mark| bare(&text[inside.clone()]).contains(&bare(mark))) {
        return Ok(text.into());
    }
    let (at, new) = match within_module(&text[inside.clone()], code, ending) {
        Some((at, new)) => (inside.start + at, new),
        None => (line_start(text, inside.end), format!("\n{code}")),
    };
    Ok(spliced(text, at, new, ending))
}

/// `text`, which is that of the module's parent, with the `declaration` unless it has one.
pub fn declared(text: &str, place: &GeneratedModule, declaration: &str) -> Result<String> {
    let tokens = Tokens::new(text.trim_start_matches('\u{feff}'));
    let mut modules = tokens.items().into_iter().filter(|it| it.keyword == "mod");
    match modules.any(|it| it.name == GENERATED_MODULE && it.module == place.inline) {
        true => Ok(text.into()),
        false => appended(text, place, declaration),
    }
}

/// `text` with `item` at the end of the generated module's parent.
fn appended(text: &str, place: &GeneratedModule, item: &str) -> Result<String> {
    let parent = find(text, &place.inline)
        .with_context(|| format!("it has no module `{}`", place.inline.join("::")))?;
    let at = if place.inline.is_empty() { parent.end } else { line_start(text, parent.end) };
    let gap = if text[parent.start..at].trim().is_empty() { "" } else { "\n" };
    Ok(spliced(text, at, gap.to_owned() + item, line_ending(text)))
}

fn spliced(text: &str, at: usize, mut new: String, ending: &str) -> String {
    if at > 0 && !text[..at].ends_with('\n') {
        new.insert(0, '\n');
    }
    [&text[..at], &new.replace('\n', ending), &text[at..]].concat()
}

/// The contents of the module at `path`. A module of that name which `cfg` keeps out of tests is
/// skipped.
pub fn find(text: &str, path: &[String]) -> Option<std::ops::Range<usize>> {
    let may_be_tested =
        |all: &[_]| Predicate::of(&unfold(all)).is_none_or(|it| !it.negated().is_for_tests());
    inline_module(text, path, &may_be_tested)
}

/// The offset at which the indentation of the brace at `at` starts.
fn line_start(text: &str, at: usize) -> usize {
    text[..at].trim_end_matches([' ', '\t']).len()
}

fn bare(text: &str) -> String {
    text.split_whitespace().collect()
}

fn empty_module(place: &GeneratedModule) -> String {
    let inner = &place.prelude[..place.prelude.len() - place.prelude.trim_start().len()];
    let indent = &inner[..inner.len() / (place.inline.len() + 1) * place.inline.len()];
    let lines = heading("///").chain(["#[cfg(test)]".into(), format!("mod {GENERATED_MODULE} {{")]);
    let opening = String::from_iter(lines.map(|line| format!("{indent}{line}\n")));
    format!("{opening}{}{indent}}}\n", place.prelude)
}

/// The lines of a generated module's comment, each after `marker`.
fn heading(marker: &str) -> impl Iterator<Item = String> {
    let lines = ["Written by `cargo mcdc generate`.", ""].into_iter().chain(CAUTION);
    lines.map(move |line| format!("{marker} {line}").trim_end().into())
}

/// Where `code` goes if not at the end of a module: an inner attribute first, an import below the
/// others, and a method in the `impl` of the stand-in.
fn within_module(module: &str, code: &str, ending: &str) -> Option<(usize, String)> {
    let (first, rest) = code.split_once('\n')?;
    let indent = &first[..first.len() - first.trim_start().len()];
    if first.trim_start().starts_with("#![") {
        let top = if module.starts_with(ending) { ending.len() } else { 0 };
        return Some((
            module.find(&format!("\n{indent}#![")).map_or(top, |at| at + 1),
            code.into(),
        ));
    }
    if first.trim_start().starts_with("use ") {
        let last = module.rfind(&format!("\n{indent}use "))?;
        return Some((
            last + module[last..].find(&format!(";{ending}"))? + 1 + ending.len(),
            code.into(),
        ));
    }
    let start = module.find(first).filter(|_| first.trim() == "impl StandIn {")?;
    let end = start + module[start..].find(&format!("\n{indent}}}"))? + 1;
    Some((end, format!("\n{}", rest.strip_suffix(&format!("{indent}}}\n"))?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(inline: &[&str]) -> GeneratedModule {
        let prelude = "    ".repeat(inline.len() + 1) + "use super::*;\n";
        GeneratedModule {
            file: String::new(),
            inline: inline.iter().map(|&it| it.into()).collect(),
            prelude,
            own_file: None,
        }
    }

    fn add(text: &str, test: &str) -> String {
        let helped = inserted(text, &place(&[]), Some("fn help"), "    fn help() {}\n").unwrap();
        inserted(&helped, &place(&[]), None, test).unwrap()
    }

    #[test]
    fn a_test_can_stand_in_an_inline_module() {
        let text =
            inserted("mod a {\n    fn f() {}\n}\n", &place(&["a"]), None, "        fn t() {}\n")
                .unwrap();
        assert!(text.starts_with("mod a {\n    fn f() {}\n\n    /// Written"), "{text}");
        assert!(
            text.ends_with(
                "    mod mcdc_generated {\n        use super::*;\n\n        fn t() {}\n    }\n}\n"
            ),
            "{text}"
        );
    }

    #[test]
    fn the_methods_of_the_stand_in_share_one_block() {
        let method = |name| format!("    impl StandIn {{\n        fn {name}() {{}}\n    }}\n");
        let text = add(&add(&add("", &method("a")), "    use b;\n"), &method("c"));
        let module = "    use super::*;\n    use b;\n\n    fn help() {}\n\n    impl StandIn {\n        fn a() {}\n\n        fn c() {}\n    }\n}\n";
        assert!(text.ends_with(module), "{text}");
    }

    #[test]
    fn an_allowance_goes_to_the_top_of_a_module_that_is_there() {
        let text = add(&add("", "    fn a() {}\n"), "    #![allow(x)]\n");
        assert!(text.contains("mcdc_generated {\n    #![allow(x)]\n    use super::*;\n"), "{text}");
    }

    #[test]
    fn a_second_round_joins_the_first_module() {
        let text = add(&add("fn f() {}\n", "    fn a() {}\n"), "    fn b() {}\n");
        let module = "mod mcdc_generated {\n    use super::*;\n\n    fn help() {}\n\n    fn a() {}\n\n    fn b() {}\n}\n";
        assert!(text.starts_with("fn f() {}\n\n///") && text.ends_with(module), "{text}");
    }

    #[test]
    fn a_file_from_windows_gets_the_same_text() {
        let twice = |text| add(&add(text, "    fn a() {}\n"), "    fn b() {}\n");
        let expected = format!("\u{feff}{}", twice("// é\nfn f() {}\n").replace('\n', "\r\n"));
        assert_eq!(twice("\u{feff}// é\r\nfn f() {}"), expected);
    }

    #[test]
    fn what_follows_the_module_stays() {
        let text = add("mod mcdc_generated { /* é */ } // }\nfn g() {}\n", "    fn a() {}\n");
        assert!(text.ends_with("    fn a() {}\n } // }\nfn g() {}\n"), "{text}");
    }
}
