//! Finds the decision or the macro call that a justification is for.
//!
//! A run knows only the decisions that were compiled. A comment above code that was not compiled
//! must not attach to the next decision that was, or it would excuse a gap that its author never
//! saw.

use super::Directives;
use crate::FileCoverage;
use mcdc_run::outer_first;
use mcdc_run::site::Kind;
use mcdc_source::Extent;
use mcdc_source::outline::DirectiveComment;
use std::collections::BTreeSet;

pub enum CommentTarget {
    At(Extent),
    NotCompiled,
    Excluded,
}

/// All that the comments of one file can be for.
pub struct CommentTargets<'a> {
    /// The decisions, measured or not, and the `calls`, in source order.
    all: Vec<Extent>,
    /// The macro calls that expand to decisions.
    calls: &'a BTreeSet<Extent>,
    functions: Vec<Extent>,
    excluded: Vec<Extent>,
    /// What may have decisions in another build, sorted by where each ends.
    optional: Vec<Extent>,
}

/// The first decision in the arguments of a macro's `call`, if it is a Boolean expression that the
/// macro is given to test, as in `require!(a && b)`. The two have their gaps for one reason.
pub fn tested_argument(file: FileCoverage<'_>, call: Extent) -> Option<Extent> {
    let (tokens, all) = (&file.source.outline().tokens, file.decisions);
    let first = &all.get(all.partition_point(|it| it.site.extent.start <= call.start))?.site;
    let group_end = tokens.group_end(tokens.in_extent(first.extent).start);
    (matches!(first.kind, Kind::Expression | Kind::Value)
        && group_end + 1 == tokens.in_extent(call).end)
        .then_some(first.extent)
}

impl<'a> CommentTargets<'a> {
    /// `optional` is code that a `cfg` elsewhere may have left with no decision.
    pub fn new(
        file: FileCoverage<'_>,
        directives: &Directives,
        calls: &'a BTreeSet<Extent>,
        mut optional: Vec<Extent>,
    ) -> Self {
        let mut all = Vec::from_iter(file.branch_points().into_iter().map(|point| point.site().1));
        all.extend(calls);
        all.sort_by_key(|&extent| outer_first(extent));
        optional.extend(&directives.optional);
        optional.sort_by_key(|extent| extent.end);
        Self {
            all,
            calls,
            functions: file.functions.iter().map(|one| one.site.extent).collect(),
            excluded: directives.exclusions().filter_map(|(_, comment)| comment.next).collect(),
            optional,
        }
    }

    pub fn find(&self, comment: &DirectiveComment) -> Result<CommentTarget, &'static str> {
        const DANGLING: &str = "no decision follows this justification in its block or item; \
                                put it above the decision, or remove it";
        const MISPLACED: &str = "this justification stands inside or beside a decision; \
                                 put it on the line above the decision that it speaks of";
        let here = comment.extent;
        if self.is_excluded(here) {
            return Ok(CommentTarget::Excluded);
        }
        if let Some(operator) = comment.trails {
            return self
                .reach(comment, Some(operator).filter(|it| self.all.contains(it)), operator)
                .ok_or(DANGLING);
        }
        let scope = comment.scope.ok_or(DANGLING)?;
        let (earlier, later) =
            self.all.split_at(self.all.partition_point(|one| one.start < here.end));
        let next = later.first().copied().filter(|next| next.start < scope.end);
        let on_later_line = next.is_none_or(|next| next.start.line > here.end.line);
        let beside = |one: &Extent| on_later_line && one.end.line == here.start.line;
        let around = |one: &Extent| {
            one.contains(here)
                && !next.is_some_and(|n| one.contains(n))
                && !self.calls.contains(one)
        };
        if earlier.iter().any(|one| beside(one) || around(one)) {
            return Err(MISPLACED);
        }
        self.reach(comment, next, scope).ok_or(DANGLING)
    }

    /// For a comment that quotes a condition. `found` is the decision that has it.
    pub fn find_quoted(
        &self,
        comment: &DirectiveComment,
        found: Option<Extent>,
    ) -> Result<CommentTarget, &'static str> {
        const UNMATCHED: &str = "the next statement has no condition that reads as this \
                                 justification quotes it; correct the quote, or remove the comment";
        if self.is_excluded(comment.extent) {
            return Ok(CommentTarget::Excluded);
        }
        comment.next.and_then(|statement| self.reach(comment, found, statement)).ok_or(UNMATCHED)
    }

    /// Whether the comment gets as far as the decision `next` in its `scope`. `None` if there is no
    /// such decision in any build.
    fn reach(
        &self,
        comment: &DirectiveComment,
        next: Option<Extent>,
        scope: Extent,
    ) -> Option<CommentTarget> {
        let passed = self.optional.partition_point(|one| one.end <= comment.extent.end);
        let ahead = &self.optional[passed..];
        match next {
            Some(next) if self.is_excluded(next) => Some(CommentTarget::Excluded),
            Some(next) if ahead.first().is_none_or(|one| one.end > next.start) => {
                Some(CommentTarget::At(next))
            }
            None if !comment.in_macro && self.was_compiled(scope, ahead) => None,
            _ => Some(CommentTarget::NotCompiled),
        }
    }

    /// Whether this build is sure to have `next`, which follows the comment.
    pub fn is_compiled(&self, comment: &DirectiveComment, next: Extent) -> bool {
        self.reach(comment, None, next).is_none()
    }

    fn is_excluded(&self, code: Extent) -> bool {
        self.excluded.iter().any(|item| item.contains(code))
    }

    /// Whether `scope` is in a compiled function, and no `cfg` can have removed a part of it.
    fn was_compiled(&self, scope: Extent, optional: &[Extent]) -> bool {
        let meets = |one: &&Extent| one.start < scope.end && scope.start < one.end;
        self.functions
            .iter()
            .filter(meets)
            .any(|&function| optional.iter().filter(meets).all(|one| one.contains(function)))
    }
}
