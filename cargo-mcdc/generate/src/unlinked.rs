//! Functions that the code calls and its tests do not link, as firmware does with a vendor's library
//! or a critical section. Tests that never use that code still build, and so must the harness.

use cargo_metadata::diagnostic::Diagnostic;
use mcdc_harness::protocol::UNLINKED_CODE;
use quote::{format_ident, quote};
use std::collections::BTreeSet;
use std::fmt;

/// Their symbols. As an error, it says that some test needs them.
#[derive(Clone, Debug, Default)]
pub struct Unlinked(pub BTreeSet<String>);

impl Unlinked {
    /// As lld and GNU ld name them.
    pub fn in_errors<'a>(errors: impl Iterator<Item = &'a Diagnostic>) -> Self {
        let lines = errors.flat_map(|it| &it.children).flat_map(|note| note.message.lines());
        let symbol = |line: &'a str| {
            let mut starts = ["undefined symbol: ", "undefined reference to `"].into_iter();
            let name = starts.find_map(|start| line.split_once(start))?.1.trim_end_matches('\'');
            name.chars().all(|it| it.is_alphanumeric() || it == '_').then(|| name.to_owned())
        };
        Self(lines.filter_map(symbol).collect())
    }

    /// A definition of each, which ends the trial that calls it.
    pub fn stubs(&self, edition: u16) -> String {
        let stub = |(number, symbol): (usize, &String)| {
            let (name, export) =
                (format_ident!("unlinked_{number}"), quote!(export_name = #symbol));
            let export = if edition >= 2024 { quote!(unsafe(#export)) } else { export };
            quote!(#[#export] extern "C" fn #name() { std::process::exit(#UNLINKED_CODE) })
                .to_string()
        };
        self.0.iter().enumerate().map(stub).collect()
    }
}

impl fmt::Display for Unlinked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "needs `{}`, which the tests do not link", self.0.first().map_or("", |it| it))
    }
}

impl std::error::Error for Unlinked {}
