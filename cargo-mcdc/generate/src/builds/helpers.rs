//! Extracts the harness library's helpers, such as `FailingWriter`, as text that can be copied into
//! a module of generated tests.

use crate::source::Speller;
use mcdc_source::has_word;

/// One helper, or one method of the stand-in.
#[derive(Clone, PartialEq, Eq)]
pub struct Helper {
    /// Text by which a module is known to have this helper already.
    pub mark: String,
    pub code: String,
    /// Whether it stands once in the crate, at the root, and not in each module that uses it.
    pub is_shared: bool,
}

/// For each file: its name, and the keyword and name of the item that it defines.
const FILES: [(&str, &str, &str); 9] = [
    ("failing_reader", "struct", "FailingReader"),
    ("failing_writer", "struct", "FailingWriter"),
    ("write_until", "fn", "write_until"),
    ("hash_of", "fn", "hash_of"),
    ("block_on", "fn", "block_on"),
    ("pending_once", "struct", "PendingOnce"),
    ("in_own_process", "fn", "in_own_process"),
    ("until_script_ends", "fn", "until_script_ends"),
    ("stand_in_error", "struct", "StandInError"),
];

/// The first line of the block that holds the stand-in's methods.
const BLOCK: &str = "impl StandIn {\n";

/// The text of a helper's file, without its opening comment.
fn text(file: &str) -> &'static str {
    let source =
        mcdc_harness::SOURCES.iter().find(|(path, _)| *path == format!("helpers/{file}.rs"));
    source.and_then(|(_, text)| text.split_once("\n\n")).map_or("", |(_, code)| code)
}

pub fn whole_stand_in() -> String {
    [text("stand_in"), text("stand_in_error")].concat()
}

/// Writes the full path of each prelude name that means something else in the home module.
pub fn as_spelt(code: &str, speller: &Speller<'_>) -> String {
    let paths = "marker::Send marker::Sized boxed::Box string::String vec::Vec option::Option ops::Fn \
                 default::Default clone::Clone result::Result::Ok result::Result::Err option::Option::Some";
    let qualify = |code: String, path: &str| {
        let name = path.rsplit("::").next().filter(|name| {
            speller.is_taken(name)
                && speller.item(&format!("std::{path}")).is_none_or(|it| it.to_string() != *name)
        });
        let mut before = "";
        let pieces =
            code.split_inclusive(|it: char| !it.is_alphanumeric() && it != '_').map(|piece| {
                let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
                let is_bare = std::mem::replace(&mut before, piece) != ":" && Some(word) == name;
                if is_bare { format!("std::{path}{}", &piece[word.len()..]) } else { piece.into() }
            });
        pieces.collect()
    };
    paths.split_whitespace().fold(code.into(), qualify)
}

/// Every helper, with the text by which code shows that it uses that helper.
fn all() -> Vec<(String, Helper)> {
    let helper = |mark: String, code: &str, is_shared: bool| {
        let code =
            code.replace("pub ", if is_shared { "pub(crate) " } else { "" }).replace("super::", "");
        Helper { mark, code, is_shared }
    };
    let (types, methods) = text("stand_in").split_once(BLOCK).unwrap_or_default();
    let mut all =
        vec![("StandIn".into(), helper("struct StandIn(".into(), types.trim_end(), true))];
    for method in methods.trim_end().trim_end_matches('}').trim_end().split("\n\n") {
        let signature = method.split_once("fn ").unwrap_or_default().1;
        let name_and_bracket = signature.split_inclusive(['(', '<']).next().unwrap_or_default();
        let call = format!(".{}(", name_and_bracket.trim_end_matches(['(', '<']));
        all.push((
            call,
            helper(format!("fn {name_and_bracket}"), &format!("{BLOCK}{method}\n}}\n"), true),
        ));
    }
    let whole = |(file, keyword, name): (&str, &str, &str)| {
        (name.into(), helper(format!("{keyword} {name}"), text(file), file == "stand_in_error"))
    };
    all.into_iter().chain(FILES.map(whole)).collect()
}

/// The helpers that `code` uses, directly or through other helpers.
pub fn used_by(code: &str) -> Vec<Helper> {
    let (all, mut code) = (all(), code.to_owned());
    let mut is_used = vec![false; all.len()];
    let needs = |code: &str, word: &str| match word.starts_with('.') {
        true => has_word(code, "StandIn") && code.contains(word),
        false => has_word(code, word),
    };
    while let Some(next) = (0..all.len()).find(|&at| !is_used[at] && needs(&code, &all[at].0)) {
        is_used[next] = true;
        code.extend(all[next].1.code.lines().filter(|line| !line.trim().starts_with("//")));
    }
    all.into_iter()
        .zip(is_used)
        .filter(|(_, is_used)| *is_used)
        .map(|((_, helper), _)| helper)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_only_the_methods_that_are_used() {
        let marks = |code| Vec::from_iter(used_by(code).into_iter().map(|helper| helper.mark));
        assert_eq!(
            marks("StandIn::default().reading(b)"),
            ["struct StandIn(", "fn giving<", "fn reading("]
        );
        assert_eq!(marks("write_until(1, a.calls())"), ["struct FailingWriter", "fn write_until"]);
    }
}
