//! Finds the condition that a justification names by quoting it, as in
//! ``// mcdc: justify `read()?`: REASON``.

use crate::{Decision, FileCoverage};
use mcdc_source::Extent;
use mcdc_source::outline::Tokens;

impl<'a> FileCoverage<'a> {
    /// The first condition that reads as `quote`, of those at an extent that `is_eligible`. For a `?`
    /// it is enough to quote the end of its operand.
    pub(crate) fn quoted(
        self,
        quote: &str,
        is_eligible: impl Fn(Extent) -> bool,
    ) -> Option<(&'a Decision, usize)> {
        let (outline, quote) = (self.source.outline(), Tokens::new(quote));
        let (tokens, wanted) = (&outline.tokens, quote.words(quote.all()));
        let fits = |extent: Extent| {
            let code = tokens.in_extent(extent);
            match wanted.last() == Some(&"?") {
                true if code.len() > 1 => false,
                true => tokens.words(outline.tried(code.start).start..code.end).ends_with(&wanted),
                false => tokens.words(code) == wanted,
            }
        };
        let all = self.decisions.iter().flat_map(|decision| {
            let extents = decision.site.conditions.iter().map(|it| it.extent);
            extents.enumerate().map(move |(index, extent)| (extent, decision, index))
        });
        let found = all.filter(|&(extent, ..)| is_eligible(extent) && fits(extent));
        found.min_by_key(|(extent, ..)| extent.start).map(|(_, decision, index)| (decision, index))
    }
}
