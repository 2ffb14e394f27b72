//! Writes tests as Rust that a reviewer would accept.

mod assertion;
mod body;
mod literal;
mod title;

pub use assertion::Inspection;
pub use body::body;

use super::api::Api;
use super::goals::{Event, Goal};
use super::search::Case;
use crate::draft::Draft;
use mcdc_coverage::{Coverage, GENERATED_MODULE};
use proc_macro2::TokenStream;
use quote::quote;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use syn::spanned::Spanned;

/// Said in each generated module, and wherever tests are offered.
pub const CAUTION: [&str; 2] = [
    "These tests record what the code did when they were generated, not what it is required to do.",
    "Check each result against the requirements before relying on it.",
];

/// A test that shows more decisions than this names only so many.
const MAX_DECISIONS_IN_COMMENT: usize = 4;

/// Something besides tests that a generated module holds, at most once.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Support {
    /// Text that is in the module if this is.
    pub mark: String,
    pub code: String,
}

/// The helpers: the word by which a test needs each, the mark of its definition, and its file.
const HELPERS: [(&[&str], &str, &str); 4] = [
    (&["FailingReader"], "struct FailingReader", "helpers/failing_reader.rs"),
    (&["FailingWriter", "write_until"], "struct FailingWriter", "helpers/failing_writer.rs"),
    (&["write_until"], "fn write_until", "helpers/write_until.rs"),
    (&["hash_of"], "fn hash_of", "helpers/hash_of.rs"),
];

/// The helpers that `code` uses.
pub fn helpers(code: &str) -> Vec<Support> {
    let used = HELPERS.iter().filter(|(words, ..)| {
        words
            .iter()
            .any(|word| code.contains(&format!("{word}(")) || code.contains(&format!("{word}::")))
    });
    let support = |(_, mark, file): &(_, &str, &str)| {
        let (_, text) = mcdc_harness::SOURCES.iter().find(|(path, _)| path == file)?;
        let code = text.split_once("\n\n")?.1.replace("pub ", "").replace("super::", "");
        Some(Support { mark: (*mark).into(), code })
    };
    used.filter_map(support).collect()
}

/// Laid out, and as it is if it does not parse, so that the compiler can say why.
pub fn pretty(items: &TokenStream) -> String {
    syn::parse2(items.clone())
        .map_or_else(|_| items.to_string(), |file| prettyplease::unparse(&file))
}

/// The statements that make a call.
pub fn reproduction(api: &Api, Case { call, grammar }: &Case) -> Option<String> {
    let file = grammar.checked_sub(1).unwrap_or_else(|| api.home(api.operation(call.operation)));
    let statements = body::statements(api, call, file)?;
    let text = pretty(&quote!(fn f() { #statements }));
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    Some(lines.join("\n"))
}

pub fn function(draft: &Draft, name: &str) -> TokenStream {
    let (name, body) = (super::api::ident(name), &draft.body);
    let allow = draft.uses_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote!(#[test] #allow fn #name() { #body })
}

/// The name and the comment of a test that alone meets some goals, each by some event.
pub fn title(
    coverage: &Coverage,
    draft: &Draft,
    owed: &[(Goal, Event)],
) -> Option<(String, Vec<String>)> {
    // A condition says more about a test than an entry does, and its own function's says the most.
    let is_own = |goal: &Goal| {
        goal.site.place(coverage).2.rsplit("::").next() == draft.subject.rsplit("::").next()
    };
    let (goal, event) = owed
        .iter()
        .max_by_key(|(goal, event)| (matches!(event, Event::Vector(..)), is_own(goal)))?;
    let mut events: Vec<&Event> = owed.iter().map(|(_, event)| event).collect();
    events.sort_by_key(|other| (*other != event, *other));
    events.dedup();
    let mut comment = Vec::new();
    for &event in events.iter().take(MAX_DECISIONS_IN_COMMENT) {
        let goals: Vec<Goal> =
            owed.iter().filter(|(_, other)| other == event).map(|(goal, _)| *goal).collect();
        if comment.last().is_some_and(|line: &String| line.starts_with('-')) {
            comment.push(String::new());
        }
        comment.extend(title::comment(coverage, &goals, event));
    }
    let mut notes = Vec::new();
    if events.len() > MAX_DECISIONS_IN_COMMENT {
        notes.push(format!("It is needed for {} more.", events.len() - MAX_DECISIONS_IN_COMMENT));
    }
    if draft.private {
        notes.push("It uses private items: the crate's users may not be able to do this.".into());
    }
    comment.extend((!notes.is_empty()).then(String::new).into_iter().chain(notes));
    Some((title::name(coverage, &draft.subject, *goal, event), comment))
}

/// Lays out each text as it will stand in a generated module, by the user's rustfmt and its
/// settings for `directory`. Without a rustfmt, the texts are only indented.
pub fn lay_out(texts: &[String], directory: &Path, edition: &str) -> Vec<String> {
    let indent = |text: &String| {
        text.lines()
            .map(|line| format!("{}{line}\n", if line.is_empty() { "" } else { "    " }))
            .collect()
    };
    let indented: Vec<String> = texts.iter().map(indent).collect();
    // Each in a module of its own, so that it can be found again.
    let whole: String =
        indented.iter().map(|text| format!("mod {GENERATED_MODULE} {{\n{text}}}\n")).collect();
    let split = |formatted: String| {
        let lines: Vec<&str> = formatted.lines().collect();
        let inside = |item: &syn::Item| {
            let syn::Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) = item else {
                return None;
            };
            let range = items.first()?.span().start().line - 1..items.last()?.span().end().line;
            Some(lines.get(range)?.join("\n") + "\n")
        };
        syn::parse_file(&formatted).ok()?.items.iter().map(inside).collect::<Option<Vec<_>>>()
    };
    rustfmt(&whole, directory, edition)
        .and_then(split)
        .filter(|all| all.len() == texts.len())
        .unwrap_or(indented)
}

fn rustfmt(text: &str, directory: &Path, edition: &str) -> Option<String> {
    let mut command = Command::new(std::env::var_os("RUSTFMT").unwrap_or_else(|| "rustfmt".into()));
    command.args(["--edition", edition]).current_dir(directory);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // It reads all of its input before it writes anything.
    let written = child.stdin.take()?.write_all(text.as_bytes());
    let output = child
        .wait_with_output()
        .ok()
        .filter(|output| written.is_ok() && output.status.success())?;
    String::from_utf8(output.stdout).ok()
}
