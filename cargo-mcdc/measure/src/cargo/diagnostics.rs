//! Follows a span of rustc's out of the macros that it is in.

use cargo_metadata::diagnostic::DiagnosticSpan;
use std::iter;

/// `span`, and then the call of each macro that it came from, from the innermost outwards.
pub fn with_call_sites(span: &DiagnosticSpan) -> impl Iterator<Item = &DiagnosticSpan> {
    iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span))
}
