//! Hides the probes from the macros that read the source itself: `column!` and `include_str!`.

use crate::spans;
use crate::walk::state::Walker;
use mcdc_source::tokens::{last_literal, string_literal, visit_calls};
use mcdc_system::paths::canonical;
use proc_macro2::{Group, Ident, Literal, TokenStream};

/// Gives `column!()` the value that it had, and points `include_str!` at the user's own file.
pub fn rewrite_calls(walker: &mut Walker) {
    let source = walker.context.source.clone();
    let is_relevant = source.text.contains("column") || source.text.contains("include_");
    if !walker.is_indexing && is_relevant {
        // In a definition, which is left out, both refer to the place of the call.
        visit_calls(source.tokens.clone(), &mut |name, path, arguments| {
            rewrite_call(walker, name, path, arguments)
        });
    }
}

/// Returns whether the arguments may hold further such calls.
fn rewrite_call(walker: &mut Walker, name: &Ident, path: &[String], arguments: &Group) -> bool {
    match name.to_string().as_str() {
        "stringify" => {}
        "column" if arguments.stream().is_empty() => {
            if path.len() == 1 && !walker.index.macros.contains_key("column") {
                let call = spans::start(name.span())..spans::end(arguments.span());
                walker.edits.replace(call, format!("{}u32", name.span().start().column + 1), None);
            }
        }
        "include_str" | "include_bytes" => _ = redirect(walker, arguments.stream()),
        _ => return true,
    }
    false
}

/// Points an `include_str!` of one of the crate's own source files at the user's copy, which has no
/// probes.
fn redirect(walker: &mut Walker, arguments: TokenStream) -> Option<()> {
    if string_literal(arguments.clone()).is_none() {
        walker.found.files.data_suffixes.extend(last_literal(arguments.clone()));
    }
    let written =
        walker.context.module.directory.file.with_file_name(string_literal(arguments.clone())?);
    let path = canonical(written).ok()?;
    if walker.sources.contains_key(&path) {
        let range = arguments.into_iter().next()?.span().byte_range();
        walker.edits.replace(range, Literal::string(path.to_str()?).to_string(), None);
    }
    walker.found.files.data.push(path);
    Some(())
}
