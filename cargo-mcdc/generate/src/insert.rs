//! Adds text to a file's generated module, and leaves every other byte as it was.

use super::emit::{CAUTION, Support};
use anyhow::{Context, Result};
use mcdc_coverage::GENERATED_MODULE;
use std::io::Write;
use std::ops::Range;
use std::{fs, path::Path};

/// Something to add, as it will stand in the module but for its line endings.
pub struct Addition<'a> {
    /// Stands first in a new module.
    pub prelude: &'a str,
    pub tests: Vec<&'a str>,
    pub helpers: Vec<&'a Support>,
}

pub fn inserted(text: &str, addition: &Addition<'_>) -> Result<String> {
    let existing = module(text)?;
    let mut held = existing.clone().map_or("", |inside| &text[inside]).to_owned();
    let mut new = String::new();
    for helper in &addition.helpers {
        if !held.contains(&helper.mark) {
            held += &helper.mark;
            new += &format!("\n{}", helper.code);
        }
    }
    new.extend(addition.tests.iter().map(|test| format!("\n{test}")));
    let (at, mut new) = match existing {
        Some(inside) => {
            let before_brace = text[..inside.end].trim_end_matches([' ', '\t']);
            (before_brace.len(), new)
        }
        None => {
            let comment: String = CAUTION.iter().map(|line| format!("/// {line}\n")).collect();
            let gap = if text.trim().is_empty() { "" } else { "\n" };
            let heading =
                format!("{gap}/// Written by `cargo mcdc generate`.\n///\n{comment}#[cfg(test)]");
            (
                text.len(),
                format!("{heading}\nmod {GENERATED_MODULE} {{\n{}{new}}}\n", addition.prelude),
            )
        }
    };
    if at > 0 && !text[..at].ends_with('\n') {
        new.insert(0, '\n');
    }
    let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    Ok([&text[..at], &if is_crlf { new.replace('\n', "\r\n") } else { new }, &text[at..]].concat())
}

/// The bytes between the braces of the generated module.
pub fn module(text: &str) -> Result<Option<Range<usize>>> {
    let braces = |item: &syn::Item| match item {
        syn::Item::Mod(module) if module.ident == GENERATED_MODULE => {
            Some(module.content.as_ref()?.0.span)
        }
        _ => None,
    };
    let marked = text.len() - text.trim_start_matches('\u{feff}').len();
    let offset = |at: proc_macro2::LineColumn| {
        let start = marked
            + text[marked..].split_inclusive('\n').take(at.line - 1).map(str::len).sum::<usize>();
        start + text[start..].chars().take(at.column).map(char::len_utf8).sum::<usize>()
    };
    let braces = syn::parse_file(text)?.items.iter().find_map(braces);
    Ok(braces.map(|braces| offset(braces.open().end())..offset(braces.close().start())))
}

/// The file is either as it was or as it should be, whatever kills us or fills the disk.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    // Renaming onto a link would replace the link.
    let path = fs::canonicalize(path)?;
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().context("it has no directory")?)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(fs::metadata(&path)?.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(text: &str, test: &str) -> String {
        let helper = Support { mark: "fn help".into(), code: "    fn help() {}\n".into() };
        let addition = Addition {
            prelude: "    use super::*;\n",
            tests: vec![test],
            helpers: vec![&helper, &helper],
        };
        inserted(text, &addition).unwrap()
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
