//! How much the report shows.

use mcdc_coverage::{Coverage, Decision, Standing, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Show {
    /// The first few of each kind of gap
    #[default]
    Brief,
    /// Every gap, also those in the baseline or in unchanged code
    Gaps,
    /// Every decision, with the pair for each covered condition
    All,
}

impl Show {
    /// How many items to show, where a brief report has room for `few`.
    pub(super) fn limit(self, few: usize) -> usize {
        if self == Self::Brief { few } else { usize::MAX }
    }

    /// Those that get a picture, with advice, and those that get a line.
    pub fn decisions<'a>(
        self,
        coverage: &'a Coverage,
        verdict: &Verdict,
    ) -> (Vec<&'a Decision>, Vec<&'a Decision>) {
        let standing = |decision: &Decision| verdict.standing(&decision.id);
        let mut shown: Vec<&Decision> = coverage.decisions.iter().collect();
        shown.retain(|decision| match self {
            Show::Brief => decision.has_gaps() && standing(decision) != Standing::Old,
            Show::Gaps => decision.has_gaps(),
            Show::All => true,
        });
        if self == Show::Brief {
            // A picture helps most where a decision ran, and has several conditions.
            shown.sort_by_key(|one| {
                (standing(one), one.vectors.is_empty(), one.statuses.len() == 1)
            });
        }
        let rest = shown.split_off(shown.len().min(self.limit(5)));
        (shown, rest)
    }
}
