//! Replaces or removes an item of a generated module, and leaves every other byte as it was.

use super::insert::find;
use super::place::GeneratedModule;
use anyhow::{Context, Result};
use mcdc_coverage::GENERATED_MODULE;
use mcdc_source::normalise;
use mcdc_source::outline::{OutlineItem, Tokens};
use mcdc_system::files::line_ending;
use std::ops::Range;

/// The bytes of the item that is written as `code`, with its comments, and with no others.
pub fn locate(text: &str, place: &GeneratedModule, code: &str) -> Option<Range<usize>> {
    let tokens = Tokens::new(&normalise(text));
    let module = place.path();
    let is_inside = |item: &&OutlineItem| place.own_file.is_some() || item.module == module;
    let items = tokens.items();
    let mut all = items.iter().filter(is_inside).map(|item| tokens.bytes_with_comments(item));
    Some(as_saved(text, all.find(|bytes| tokens.source()[bytes.clone()] == *code)?))
}

/// `text` with `new` in the place of the item `old`. If `new` is empty, a blank line goes too.
pub fn replaced(text: &str, place: &GeneratedModule, old: &str, new: &str) -> Result<String> {
    let bytes = locate(text, place, old).context("a test in it has changed")?;
    Ok(match new {
        "" => without(text, bytes),
        _ => [&text[..bytes.start], &new.replace('\n', line_ending(text)), &text[bytes.end..]]
            .concat(),
    })
}

/// Whether some items are only the imports that a generated module begins with.
pub fn is_empty_file(text: &str) -> bool {
    let is_import = |item: &syn::Item| match item {
        syn::Item::Use(import) => matches!(import.vis, syn::Visibility::Inherited),
        other => matches!(other, syn::Item::ExternCrate(_)),
    };
    syn::parse_str::<syn::File>(&normalise(text)).is_ok_and(|file| file.items.iter().all(is_import))
}

/// `text` without the generated module or its declaration, unless the module holds something.
pub fn without_empty_module(text: String, place: &GeneratedModule) -> String {
    let module = place.path();
    if find(&text, &module).is_some_and(|inside| !is_empty_file(&text[inside])) {
        return text;
    }
    let tokens = Tokens::new(&normalise(&text));
    let is_it = |it: &OutlineItem| {
        (it.keyword, it.name) == ("mod", GENERATED_MODULE) && it.module == place.inline
    };
    match &Vec::from_iter(tokens.items().into_iter().filter(is_it))[..] {
        [only] => without(&text, as_saved(&text, tokens.bytes_with_comments(only))),
        _ => text,
    }
}

fn without(text: &str, bytes: Range<usize>) -> String {
    let (before, ending) = (&text[..bytes.start], line_ending(text));
    let closer = before.strip_suffix(ending).filter(|rest| rest.ends_with('\n'));
    [closer.unwrap_or(before), &text[bytes.end..]].concat()
}

/// Where `bytes` of the normalised text are in `text` itself.
fn as_saved(text: &str, bytes: Range<usize>) -> Range<usize> {
    let mark = text.len() - text.trim_start_matches('\u{feff}').len();
    let offset = |normal: usize| {
        let returns = text.match_indices("\r\n").map(|(at, _)| at);
        returns.fold(normal + mark, |offset, at| offset + usize::from(at < offset))
    };
    offset(bytes.start)..offset(bytes.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEST: &str = "    /// é\n    #[test]\n    fn a() {}\n";

    fn file(tests: &str) -> String {
        let text = format!(
            "fn a() {{}}\n\n/// Ours.\nmod mcdc_generated {{\n    use super::*;\n{tests}}}\n// end\n"
        );
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
    }

    #[test]
    fn a_file_from_windows_keeps_its_form_as_a_test_changes_and_goes() {
        let (text, place) = (file(&format!("\n{TEST}")), &GeneratedModule::default());
        assert_eq!(
            replaced(&text, place, TEST, "    fn b() {}\n").unwrap(),
            file("\n    fn b() {}\n")
        );
        assert_eq!(without_empty_module(text.clone(), place), text);
        let emptied = replaced(&text, place, TEST, "").unwrap();
        assert_eq!(emptied, file(""));
        assert_eq!(without_empty_module(emptied, place), "\u{feff}fn a() {}\r\n// end\r\n");
    }

    #[test]
    fn a_test_that_has_gained_a_comment_is_another() {
        let text = file(&format!("\n    /// Verifies: R-1\n{TEST}"));
        assert_eq!(locate(&text, &GeneratedModule::default(), TEST), None);
    }
}
