//! Finds the mutation points whose missed mutants a justification is for.

use super::directive::{Directive, DirectiveAction};
use crate::{Coverage, MutationPoint};
use mcdc_run::MutantSet;
use mcdc_source::Extent;
use mcdc_source::outline::{DirectiveComment, Tokens};

impl Directive {
    /// Whether it can speak of mutation points.
    pub fn is_for_points(&self) -> bool {
        let is_for_any_mutant = self.action == DirectiveAction::JustifyMutants(None);
        matches!(self.action, DirectiveAction::JustifyKind(_))
            || (is_for_any_mutant && self.quote.is_none())
    }
}

impl Coverage {
    /// The indexes of the points that a comment in `file` is for. `None` if it has no say on points
    /// in this run. A comment that names no kind does not reach into the blocks below its line.
    pub(super) fn points_under(
        &self,
        file: &str,
        directive: &Directive,
        comment: &DirectiveComment,
    ) -> Option<Vec<usize>> {
        let is_heeded = directive.is_for_points()
            && self.mutant_set == MutantSet::All
            && (self.is_strict() || !directive.is_for_strict);
        let next = comment.next.filter(|_| is_heeded)?;
        let tokens = &self.sources[file].outline().tokens;
        let is_meant = |point: &MutationPoint| {
            let mut places = point.location().places();
            let place = places.find(|&(own, extent)| own == file && next.contains(extent));
            place.is_some_and(|(_, extent)| match directive.action {
                DirectiveAction::JustifyKind(kind) => point.site.kind == kind,
                _ => extent.start.line == next.start.line || !is_in_block(tokens, extent, next),
            })
        };
        Some((0..self.points.len()).filter(|&it| is_meant(&self.points[it])).collect())
    }
}

/// Whether some braces within `outer` enclose `code`.
fn is_in_block(tokens: &Tokens, code: Extent, outer: Extent) -> bool {
    let first = tokens.group_end(tokens.in_extent(code).start);
    let closings = std::iter::successors(Some(first), |at| Some(tokens.group_end(at + 1)));
    let end = tokens.in_extent(outer).end;
    closings.take_while(|at| *at < end).any(|at| tokens.token(at) == "}")
}
