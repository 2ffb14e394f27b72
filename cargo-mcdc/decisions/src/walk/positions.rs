//! Keeps probes out of sight of the macros that read the source itself.

use super::Walker;
use super::modules::last_literal;
use crate::spans;
use mcdc_source::tokens::{is_punct, is_word, string_literal};
use proc_macro2::{Literal, TokenStream, TokenTree};
use std::fs;

impl Walker {
    /// Gives `column!()` the value that it had, and points `include_str!` at the user's own file.
    pub(super) fn keep_positions(&mut self) {
        let source = self.context.source.clone();
        let is_relevant = source.text.contains("column") || source.text.contains("include_");
        if !self.surveying && is_relevant {
            self.keep_positions_in(source.tokens.clone());
        }
    }

    fn keep_positions_in(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (index, token) in tokens.iter().enumerate() {
            let TokenTree::Group(group) = token else { continue };
            match &tokens[..index] {
                // In a definition both refer to the place of the call.
                [.., keyword, _, _] if is_word(keyword, "macro_rules") => {}
                [.., name, bang] if is_punct(bang, '!') && is_word(name, "stringify") => {}
                [path @ .., name, bang]
                    if is_punct(bang, '!')
                        && is_word(name, "column")
                        && group.stream().is_empty() =>
                {
                    let is_bare = !matches!(path, [.., first, second] if is_punct(first, ':') && is_punct(second, ':'));
                    if is_bare && !self.survey.macros.contains_key("column") {
                        let column = format!("{}u32", name.span().start().column + 1);
                        self.edits.replace(
                            spans::start(name.span())..spans::end(group.span()),
                            column,
                            None,
                        );
                    }
                }
                [.., name, bang]
                    if is_punct(bang, '!')
                        && (is_word(name, "include_str") || is_word(name, "include_bytes")) =>
                {
                    self.redirect(group.stream());
                }
                _ => self.keep_positions_in(group.stream()),
            }
        }
    }

    fn redirect(&mut self, arguments: TokenStream) -> Option<()> {
        if string_literal(arguments.clone()).is_none() {
            self.found.quoted_suffixes.extend(last_literal(arguments.clone()));
        }
        let written =
            self.context.directory.file.with_file_name(string_literal(arguments.clone())?);
        let path = fs::canonicalize(written).ok()?;
        if self.sources.contains_key(&path) {
            let range = arguments.into_iter().next()?.span().byte_range();
            self.edits.replace(range, Literal::string(path.to_str()?).to_string(), None);
        }
        self.found.quoted.push(path);
        Some(())
    }
}
