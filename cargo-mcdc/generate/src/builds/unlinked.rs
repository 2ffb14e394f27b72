//! Makes stubs for functions that the code declares but its tests do not link.
//!
//! Firmware does that with a vendor's library or a critical section. Its existing tests build
//! because they never use that code, but the harness uses all of it.

use cargo_metadata::diagnostic::Diagnostic;
use mcdc_harness::protocol::SIDE_EFFECT_CODE;
use quote::{format_ident, quote};
use std::collections::BTreeSet;
use std::fmt;

/// The symbols that failed to link. As an error, it says that some generated test needs them.
#[derive(Clone, Debug, Default)]
pub struct Unlinked(pub BTreeSet<String>);

impl Unlinked {
    pub fn in_errors<'a>(errors: impl Iterator<Item = &'a Diagnostic>) -> Self {
        let lines = errors.flat_map(|it| &it.children).flat_map(|note| note.message.lines());
        Self(lines.filter_map(symbol).collect())
    }

    /// A definition of each, which ends the trial that calls it.
    pub fn stubs(&self, edition: u16) -> String {
        let stub = |(number, symbol): (usize, &String)| {
            let (name, export) =
                (format_ident!("unlinked_{number}"), quote!(export_name = #symbol));
            let export = if edition >= 2024 { quote!(unsafe(#export)) } else { export };
            quote!(#[#export] extern "C" fn #name() { std::process::exit(#SIDE_EFFECT_CODE) })
                .to_string()
        };
        self.0.iter().enumerate().map(stub).collect()
    }
}

/// The symbol in an error of lld, GNU ld, gold, or Microsoft's or Apple's linker. Apple's have an
/// extra underscore.
fn symbol(line: &str) -> Option<String> {
    let starts = ["undefined symbol: ", "undefined reference to `", "undefined reference to '"];
    let name = match starts.into_iter().find_map(|start| line.split_once(start)) {
        Some((linker, name)) if linker.contains("ld64") => name.strip_prefix('_')?,
        Some((_, name)) => name.trim_end_matches('\''),
        None if let Some((_, rest)) = line.split_once("unresolved external symbol ") => {
            rest.split(' ').next()?
        }
        None => {
            line.trim().strip_suffix(", referenced from:")?.trim_matches('"').strip_prefix('_')?
        }
    };
    name.chars().all(|it| it.is_alphanumeric() || it == '_').then(|| name.to_owned())
}

impl fmt::Display for Unlinked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "needs `{}`, which the tests do not link", self.0.first().map_or("", |it| it))
    }
}

impl std::error::Error for Unlinked {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_linker_is_understood() {
        for line in [
            "rust-lld: error: undefined symbol: _level",
            "lib.rs:2: undefined reference to `_level'",
            "lib.rs:2: error: undefined reference to '_level'",
            "  \"__level\", referenced from:",
            "  __level, referenced from:",
            "a.o : error LNK2019: unresolved external symbol _level referenced in function f",
            "a.o : error LNK2001: unresolved external symbol _level",
            "ld64.lld: error: undefined symbol: __level",
        ] {
            assert_eq!(symbol(line).as_deref(), Some("_level"), "{line}");
        }
        assert_eq!(symbol("Undefined symbols for architecture arm64:"), None);
    }
}
