//! Searches for the fewest new vectors that close a decision's gaps.
//!
//! Branch and bound settles most decisions. For the rest, [`links`] and [`forest`] give lower
//! bounds, and [`slots`] asks a SAT solver for ever smaller suites until it proves that there is none.

mod branch;
mod candidates;
mod diagram;
mod forest;
mod links;
mod slots;
mod suite;
#[cfg(test)]
mod tests;

pub use suite::Suite;

use super::{Evaluation, Formula, Gap, Recording, Rule, Vector, construct};
use candidates::Candidates;
use fixedbitset::FixedBitSet as Set;
use links::Links;
use slots::Slots;

/// With more conditions, a quick answer is worth more than a proof that takes seconds.
const WIDEST_EXACT: usize = 12;

/// Steps of branch and bound: where it is only the first try, and where it is the only one.
const FIRST_STEPS: usize = 20_000;
const MOST_STEPS: usize = 4_000_000;

/// Conflicts of the SAT solver: before a forest is worth its cost, and after.
const FIRST_CONFLICTS: usize = 3_000;
const MOST_CONFLICTS: usize = 500_000;

/// The fewest new vectors that close `gaps`, if every vector can occur. Before a long search it
/// asks whether those found so far `can_occur`, and if not, it stops there.
pub fn fewest_missing(
    formula: &Formula,
    recording: Recording,
    seen: &[Evaluation],
    gaps: &[Gap],
    can_occur: impl FnOnce(&[Vector]) -> bool,
) -> Suite {
    let vectors = construct(formula, recording, seen, gaps);
    let robin = seen.is_empty() && gaps == Gap::all(&vec![Rule::UniqueCause; formula.width()]);
    if robin || gaps.iter().all(|gap| gap.is_separable(formula)) {
        return Suite { vectors, minimal: true };
    }
    match recording.every_vector(formula) {
        Some(pool) => search(&Candidates::new(formula, seen, pool, gaps), vectors, can_occur),
        None => Suite { vectors, minimal: false },
    }
}

/// The fewest vectors of `pool` that close `gaps`. The whole pool must close them.
pub fn fewest_among(
    formula: &Formula,
    seen: &[Evaluation],
    pool: Vec<Vector>,
    gaps: &[Gap],
) -> Suite {
    let mut all = seen.to_vec();
    all.extend(pool.iter().map(|vector| Evaluation::new(formula, vector.clone())));
    let used = gaps.iter().filter_map(|gap| gap.witnesses(&all)).flatten();
    let used: Set = used.filter_map(|index| index.checked_sub(seen.len())).collect();
    let start = used.ones().map(|index| pool[index].clone()).collect();
    search(&Candidates::new(formula, seen, pool, gaps), start, |_| true)
}

/// `start` closes the gaps.
fn search(among: &Candidates, start: Vec<Vector>, go_on: impl FnOnce(&[Vector]) -> bool) -> Suite {
    if among.width > WIDEST_EXACT {
        return branch::improve(among, start, MOST_STEPS);
    }
    let quick = branch::improve(among, start, FIRST_STEPS);
    if quick.minimal { quick } else { prove(among, quick.vectors, FIRST_CONFLICTS, go_on) }
}

fn prove(
    among: &Candidates,
    start: Vec<Vector>,
    first_conflicts: usize,
    go_on: impl FnOnce(&[Vector]) -> bool,
) -> Suite {
    let links = Links::new(among);
    let claims = links.claims();
    let mut slots = Slots::new(among, &claims, start);
    let first = slots.shrink(claims.len(), first_conflicts);
    if first.minimal || !go_on(&first.vectors) {
        return first;
    }
    let part = forest::fewest(&links.ringless_part(), among.seen..among.all.len());
    if among.suffice(&part) {
        return Suite { vectors: among.vectors(part), minimal: true };
    }
    slots.shrink(claims.len().max(part.len()), MOST_CONFLICTS)
}
