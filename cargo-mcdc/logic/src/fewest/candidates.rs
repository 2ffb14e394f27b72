//! The vectors that a search chooses among, and what each can do for each gap.

use crate::{Evaluation, Formula, Gap, Need, Rule, Vector};
use fixedbitset::FixedBitSet as Set;
use std::collections::BTreeSet;

/// Vectors and gaps go by their places in `all` and `gaps`.
pub struct Candidates<'a> {
    pub gaps: &'a [Gap],
    /// The vectors seen, then the new ones. Each can serve some gap.
    pub all: Vec<Evaluation>,
    /// How many were seen.
    pub seen: usize,
    pub width: usize,
    /// For each gap, the vectors in which its condition decides as false, and as true.
    pub sides: Vec<[Set; 2]>,
    /// The vectors whose outcome is false, and true.
    outcomes: [Set; 2],
    /// For each condition, the vectors that have it false, and true.
    having: Vec<[Set; 2]>,
    /// Those of them in which it decides.
    showing: Vec<[Set; 2]>,
}

impl<'a> Candidates<'a> {
    pub fn new(formula: &Formula, seen: &[Evaluation], pool: Vec<Vector>, gaps: &'a [Gap]) -> Self {
        let serves = |one: &Evaluation| gaps.iter().any(|gap| gap.side_of(one).is_some());
        let mut all: Vec<_> = seen.iter().filter(|one| serves(one)).cloned().collect();
        let pool = pool.into_iter().filter(|new| seen.iter().all(|one| one.vector != *new));
        let mut pool: Vec<_> =
            pool.map(|new| Evaluation::new(formula, new)).filter(serves).collect();
        if gaps.iter().all(|gap| gap.is_separable(formula)) {
            pool = undominated(pool, gaps);
        } else if are_masking(gaps) {
            let mut met = BTreeSet::new();
            pool.retain(|one| met.insert((one.outcome, one.deciding_values())));
        }
        let (seen, width) = (all.len(), formula.width());
        all.extend(pool);

        let sides = gaps.iter().map(|gap| divide(&all, |one| gap.side_of(one))).collect();
        let outcomes = divide(&all, |one| Some(one.outcome));
        let having = (0..width).map(|c| divide(&all, |one| one.vector.0[c])).collect();
        let showing = (0..width).map(|c| divide(&all, |one| one.deciding_value(c))).collect();
        Self { gaps, all, seen, width, sides, outcomes, having, showing }
    }

    /// Each value that a gap needs its condition to have, with the vectors that would do.
    pub fn needed_sides(&self, k: usize) -> impl Iterator<Item = (bool, &Set)> {
        let sides = [false, true].into_iter().zip(&self.sides[k]);
        sides.skip(usize::from(self.gaps[k].need == Need::Taken))
    }

    /// The vectors that make a pair with one, for a gap: [`Evaluation::pairs_with`] for all at once.
    pub fn partners(&self, index: usize, k: usize) -> Set {
        let (gap, one) = (self.gaps[k], &self.all[index]);
        let (Need::Pair(rule), Some(side)) = (gap.need, gap.side_of(one)) else {
            return Set::new();
        };
        let mut others =
            &self.sides[k][usize::from(!side)] & &self.outcomes[usize::from(!one.outcome)];
        let (values, holders) = match rule {
            Rule::UniqueCause => (one.vector.0.clone(), &self.having),
            Rule::Masking => (one.deciding_values(), &self.showing),
        };
        for (column, value) in values.into_iter().enumerate().filter(|(c, _)| *c != gap.condition) {
            value.inspect(|&value| others.difference_with(&holders[column][usize::from(!value)]));
        }
        others
    }

    /// Whether the `chosen` vectors close every gap, beside those seen.
    pub fn suffice(&self, chosen: &BTreeSet<usize>) -> bool {
        let suite = (0..self.seen).chain(chosen.iter().copied());
        let suite: Vec<_> = suite.map(|index| self.all[index].clone()).collect();
        self.gaps.iter().all(|gap| gap.is_closed_by(&suite))
    }

    pub fn vectors(&self, chosen: impl IntoIterator<Item = usize>) -> Vec<Vector> {
        chosen.into_iter().map(|index| self.all[index].vector.clone()).collect()
    }
}

/// If so, nothing depends on a condition that does not decide.
pub fn are_masking(gaps: &[Gap]) -> bool {
    gaps.iter().all(|gap| gap.need == Need::Pair(Rule::Masking))
}

/// The places in `all` where `value` is false, and where it is true.
fn divide(all: &[Evaluation], value: impl Fn(&Evaluation) -> Option<bool>) -> [Set; 2] {
    [false, true].map(|side| {
        let mut set = Set::with_capacity(all.len());
        set.extend((0..all.len()).filter(|&k| value(&all[k]) == Some(side)));
        set
    })
}

/// Leaves out each vector that does nothing for separable gaps that another does not do.
fn undominated(pool: Vec<Evaluation>, gaps: &[Gap]) -> Vec<Evaluation> {
    let services = |one: &Evaluation| -> Set {
        let side = |(k, gap): (usize, &Gap)| gap.side_of(one).map(|side| 2 * k + usize::from(side));
        gaps.iter().enumerate().filter_map(side).collect()
    };
    let mut ranked: Vec<_> = pool.into_iter().map(|one| (services(&one), one)).collect();
    ranked.sort_by_cached_key(|(services, _)| std::cmp::Reverse(services.count_ones(..)));
    let mut kept: Vec<(Set, Evaluation)> = Vec::new();
    for (services, one) in ranked {
        if !kept.iter().any(|(better, _)| services.is_subset(better)) {
            kept.push((services, one));
        }
    }
    kept.into_iter().map(|(_, one)| one).collect()
}
