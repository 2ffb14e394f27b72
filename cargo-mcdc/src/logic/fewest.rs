//! Searches for the fewest new vectors that close a decision's gaps: by branch and bound, and
//! as a [`forest`] where the bounds are weak.

use super::forest::{self, Task};
use super::{Evaluation, Formula, Gap, Need, Recording, Rule, Vector, construct};
use fixedbitset::FixedBitSet as Set;
use std::collections::BTreeSet;

/// Steps, each about one operation on a set, after which the best suite so far must do.
const EFFORT: usize = 4_000_000;

/// With more conditions, a quick answer is worth more than a proof that takes seconds.
const WIDEST_EXACT: usize = 12;

#[derive(Clone, Debug)]
pub struct Suite {
    pub vectors: Vec<Vector>,
    /// Whether it is proved that no fewer vectors will do.
    pub minimal: bool,
}

/// The fewest new vectors that close `gaps`, if every vector can occur.
pub fn fewest_missing(
    formula: &Formula,
    recording: Recording,
    seen: &[Evaluation],
    gaps: &[Gap],
) -> Suite {
    let vectors = construct(formula, recording, seen, gaps);
    let robin = seen.is_empty() && gaps == Gap::all(&vec![Rule::UniqueCause; formula.width()]);
    if robin || gaps.iter().all(|gap| gap.is_separable(formula)) {
        return Suite { vectors, minimal: true };
    }
    match recording.every_vector(formula) {
        Some(pool) => Search::new(formula, seen, pool, gaps).solve(vectors),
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
    Search::new(formula, seen, pool, gaps).solve(start)
}

struct Search<'a> {
    gaps: &'a [Gap],
    /// The vectors seen, then the candidates.
    all: Vec<Evaluation>,
    seen: usize,
    /// For each gap, the vectors in which its condition decides as false, and as true.
    sides: Vec<[Set; 2]>,
    /// The vectors whose outcome is false, and true.
    outcomes: [Set; 2],
    /// For each condition, the vectors that have it false, and true.
    having: Vec<[Set; 2]>,
    /// Those of them in which it decides.
    showing: Vec<[Set; 2]>,
    /// For each vector once it was tried, and each gap: the vectors that complete a pair.
    partners: Vec<Vec<Set>>,
    /// Conditions of which a pair for a `forking` gap changes no other.
    columns: Vec<usize>,
    forking: Set,
    best: Vec<Vector>,
    effort: usize,
}

#[derive(Clone)]
struct State {
    chosen: Set,
    /// Candidates that are neither chosen nor dealt with by an earlier branch.
    allowed: Set,
    /// Each open gap, with the vectors that would close it at once.
    open: Vec<(usize, Set)>,
    /// Conditions at which two chosen vectors first differ.
    forks: Set,
}

impl<'a> Search<'a> {
    fn new(formula: &Formula, seen: &[Evaluation], pool: Vec<Vector>, gaps: &'a [Gap]) -> Self {
        let serves = |one: &Evaluation| gaps.iter().any(|gap| gap.side_of(one).is_some());
        let mut all: Vec<_> = seen.iter().filter(|one| serves(one)).cloned().collect();
        let pool = pool.into_iter().filter(|new| seen.iter().all(|one| one.vector != *new));
        let mut pool: Vec<_> =
            pool.map(|new| Evaluation::new(formula, new)).filter(serves).collect();
        if gaps.iter().all(|gap| gap.is_separable(formula)) {
            pool = undominated(pool, gaps);
        } else if gaps.iter().all(|gap| gap.need == Need::Pair(Rule::Masking)) {
            let mut met = BTreeSet::new();
            pool.retain(|one| met.insert((one.outcome, one.deciding_values())));
        }
        let seen = all.len();
        all.extend(pool);

        let sides = gaps.iter().map(|gap| divide(&all, |one| gap.side_of(one))).collect();
        let outcomes = divide(&all, |one| Some(one.outcome));
        let having = (0..formula.width()).map(|c| divide(&all, |one| one.vector.0[c])).collect();
        let showing =
            (0..formula.width()).map(|c| divide(&all, |one| one.deciding_value(c))).collect();
        let unique = gaps.iter().all(|gap| gap.need == Need::Pair(Rule::UniqueCause));
        let held = |&column: &usize| unique || all.iter().all(|one| one.decisive[column]);
        let columns: Vec<_> = (0..formula.width()).filter(held).collect();
        let forks = |&k: &usize| gaps[k].need != Need::Taken && held(&gaps[k].condition);
        let forking = (0..gaps.len()).filter(forks).collect();
        let partners = vec![Vec::new(); all.len()];
        Self {
            gaps,
            all,
            seen,
            sides,
            outcomes,
            having,
            showing,
            partners,
            columns,
            forking,
            best: Vec::new(),
            effort: 0,
        }
    }

    fn solve(mut self, start: Vec<Vector>) -> Suite {
        // Mostly the bounds settle it at once.
        let quick = self.improve(start, EFFORT / 200);
        if quick.minimal {
            return quick;
        }
        self.as_forest().unwrap_or_else(|| self.improve(quick.vectors, EFFORT))
    }

    fn as_forest(&self) -> Option<Suite> {
        if self.having.len() > WIDEST_EXACT {
            return None;
        }
        let tasks: Option<Vec<_>> = (0..self.gaps.len()).map(|k| self.tasks(k)).collect();
        let chosen = tasks.and_then(|all| forest::fewest(all.concat(), self.seen, self.all.len()));
        let vector = |index: usize| self.all[index].vector.clone();
        chosen.map(|chosen| Suite {
            vectors: chosen.into_iter().map(vector).collect(),
            minimal: true,
        })
    }

    /// What a gap asks of a forest. `None` if its pairs might close a ring.
    fn tasks(&self, k: usize) -> Option<Vec<Task>> {
        let (need, [falses, trues]) = (self.gaps[k].need, &self.sides[k]);
        if need == Need::Pair(Rule::UniqueCause) || self.forking[k] {
            let from = |one| self.partners(one, k).into_ones().map(move |other| [one, other]);
            return Some(vec![Task::Pair((0..self.all.len()).flat_map(from).collect())]);
        }
        let is_separable =
            need == Need::Taken || falses.ones().all(|one| self.partners(one, k) == *trues);
        let sides = self.sides[k].iter().skip(usize::from(need == Need::Taken));
        let unseen = sides.filter(|side| side.count_ones(..self.seen) == 0);
        is_separable.then(|| unseen.cloned().map(Task::Any).collect())
    }

    fn improve(&mut self, start: Vec<Vector>, effort: usize) -> Suite {
        (self.best, self.effort) = (start, effort);
        let none = Set::with_capacity(self.all.len());
        let closers = |k: usize| match self.gaps[k].need {
            Need::Taken => (k, self.sides[k][1].clone()),
            Need::Pair(_) => (k, none.clone()),
        };
        let open = (0..self.gaps.len()).map(closers).collect();
        let allowed = (0..self.all.len()).collect();
        let mut state = State { chosen: none, allowed, open, forks: Set::new() };
        for index in 0..self.seen {
            state = self.with(&state, index);
        }
        self.descend(state);
        Suite { vectors: self.best.clone(), minimal: self.effort > 0 }
    }

    fn descend(&mut self, mut state: State) {
        let spent = state.chosen.count_ones(self.seen..);
        let forks = self.forks_needed(&state);
        if spent + forks >= self.best.len() {
            return;
        }
        let mut demands: Vec<Set> = self.demands(&state);
        demands.sort_by_cached_key(|demand| demand.count_ones(..));
        let Some(narrowest) = demands.first() else {
            let new = state.chosen.ones().filter(|&index| index >= self.seen);
            self.best = new.map(|index| self.all[index].vector.clone()).collect();
            return;
        };
        let bound = spent + forks.max(count_disjoint(&demands));
        let mut branches: Vec<usize> = narrowest.ones().collect();
        branches.sort_by_cached_key(|&index| {
            let closed = state.open.iter().filter(|(_, closers)| closers[index]).count();
            let met = demands.iter().filter(|demand| demand[index]).count();
            std::cmp::Reverse(closed + met)
        });
        for index in branches {
            if bound >= self.best.len() || self.effort == 0 {
                return;
            }
            let next = self.with(&state, index);
            self.descend(next);
            state.allowed.remove(index);
        }
    }

    /// `state`, with one more vector chosen.
    fn with(&mut self, state: &State, index: usize) -> State {
        let mut steps = state.open.len() + state.chosen.count_ones(..);
        if self.partners[index].is_empty() {
            self.partners[index] = (0..self.gaps.len()).map(|k| self.partners(index, k)).collect();
            steps += self.sides.iter().map(|[falses, _]| falses.count_ones(..)).sum::<usize>();
        }
        self.effort = self.effort.saturating_sub(steps);
        let still_open = state.open.iter().filter(|(_, closers)| !closers[index]);
        let open = still_open.map(|(k, closers)| (*k, closers | &self.partners[index][*k]));
        let (chosen, allowed) = (state.chosen.clone(), state.allowed.clone());
        let mut next = State { chosen, allowed, open: open.collect(), forks: state.forks.clone() };
        let values = &self.all[index].vector.0;
        next.forks.extend(state.chosen.ones().filter_map(|other| {
            self.columns.iter().copied().find(|&c| values[c] != self.all[other].vector.0[c])
        }));
        next.chosen.insert(index);
        next.allowed.remove(index);
        next
    }

    fn partners(&self, index: usize, k: usize) -> Set {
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

    /// Sets of candidates, of each of which at least one must still be chosen.
    fn demands(&self, state: &State) -> Vec<Set> {
        let mut demands = Vec::new();
        for (k, closers) in &state.open {
            let sides = self.sides[*k].iter().skip(usize::from(self.gaps[*k].need == Need::Taken));
            let before = demands.len();
            demands.extend(sides.filter(|side| side.is_disjoint(&state.chosen)).cloned());
            if demands.len() == before {
                // One new vector closes the gap, or else two do, and one of those is on this side.
                let smaller = self.sides[*k].iter().min_by_key(|side| side.count_ones(..));
                demands.extend(smaller.map(|side| side | closers));
            }
        }
        demands.iter_mut().for_each(|demand| demand.intersect_with(&state.allowed));
        demands
    }

    /// A lower bound. Read the chosen vectors as paths in a tree: a pair needs a fork at its
    /// condition, and each vector after the first adds one fork.
    fn forks_needed(&self, state: &State) -> usize {
        let lacks = |k: usize| self.forking[k] && !state.forks[self.gaps[k].condition];
        let lacking = state.open.iter().filter(|(k, _)| lacks(*k)).count();
        lacking + usize::from(lacking > 0 && state.chosen.is_clear())
    }
}

/// The places in `all` where `value` is false, and where it is true.
fn divide(all: &[Evaluation], value: impl Fn(&Evaluation) -> Option<bool>) -> [Set; 2] {
    [false, true].map(|side| {
        let mut set = Set::with_capacity(all.len());
        set.extend((0..all.len()).filter(|&k| value(&all[k]) == Some(side)));
        set
    })
}

/// A lower bound: demands that share no candidate take a vector each.
fn count_disjoint(demands: &[Set]) -> usize {
    let mut taken = Set::new();
    let mut count = 0;
    for demand in demands {
        if demand.is_disjoint(&taken) {
            taken.union_with(demand);
            count += 1;
        }
    }
    count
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logic::Operator;
    use crate::logic::reference::{Dice, closes, evaluations, fewest_by_trial};

    /// A formula, some vectors seen, and the gaps that they leave.
    fn problem(dice: &mut Dice, width: usize, kinds: usize) -> (Formula, Vec<Vector>, Vec<Gap>) {
        let formula = dice.formula(width, &Operator::ALL[..kinds]);
        let count = dice.below(2 * width);
        let seen = dice.vectors(&formula, count);
        let needs = [Need::Pair(Rule::Masking), Need::Pair(Rule::UniqueCause), Need::Taken];
        let mix = [&needs[..1], &needs[1..2], &needs[..]][dice.below(3)];
        let gaps = (0..width).map(|condition| Gap { condition, need: mix[dice.below(mix.len())] });
        let gaps = gaps.filter(|gap| !closes(&formula, &seen, &[*gap])).collect();
        (formula, seen, gaps)
    }

    #[test]
    fn no_smaller_set_closes_the_gaps() {
        let mut dice = Dice::new(3);
        for round in 0..400 {
            let (width, kinds) = [(3, 5), (4, 5), (5, 2), (6, 2)][round % 4];
            let (formula, seen, gaps) = problem(&mut dice, width, kinds);
            let known = evaluations(&formula, &seen);
            let suite = fewest_missing(&formula, Recording::ShortCircuit, &known, &gaps);
            let pool = Recording::ShortCircuit.every_vector(&formula).unwrap();
            let fewest = fewest_by_trial(&formula, &seen, &pool, &gaps);
            assert_eq!((suite.vectors.len(), suite.minimal), (fewest, true), "{formula} {seen:?}");
            assert!(closes(&formula, &[seen, suite.vectors].concat(), &gaps), "{formula}");
        }
    }

    #[test]
    fn a_forest_is_as_small_as_what_the_search_proves_smallest() {
        let (mut dice, mut forests) = (Dice::new(8), 0);
        for round in 0..300 {
            let (formula, seen, gaps) = problem(&mut dice, 4 + round % 3, 4 + round % 2);
            let pool = Recording::ShortCircuit.every_vector(&formula).unwrap();
            let mut search =
                Search::new(&formula, &evaluations(&formula, &seen), pool.clone(), &gaps);
            let Some(suite) = search.as_forest() else {
                assert!(formula.to_string().contains('^'), "{formula}");
                continue;
            };
            let proved = search.improve(pool, usize::MAX);
            assert_eq!(suite.vectors.len(), proved.vectors.len(), "{formula} {seen:?}");
            assert!(closes(&formula, &[seen, suite.vectors].concat(), &gaps), "{formula}");
            forests += 1;
        }
        assert!((200..300).contains(&forests), "{forests}");
    }

    #[test]
    fn no_forest_is_tried_beyond_twelve_conditions() {
        let gaps = [Gap { condition: 0, need: Need::Pair(Rule::UniqueCause) }];
        let size = |width: usize| {
            let formula = Formula::join(Operator::And, (0..width).map(Formula::Condition));
            let pool = Recording::ShortCircuit.every_vector(&formula).unwrap();
            Search::new(&formula, &[], pool, &gaps).as_forest().map(|suite| suite.vectors.len())
        };
        assert_eq!([size(12), size(13)], [Some(2), None]);
    }

    #[test]
    fn eager_operators_are_solved_exactly() {
        let mut dice = Dice::new(9);
        for _ in 0..20 {
            let (formula, seen, gaps) = problem(&mut dice, 9, 4);
            let known = evaluations(&formula, &seen);
            let suite = fewest_missing(&formula, Recording::ShortCircuit, &known, &gaps);
            assert!(suite.minimal, "{formula} {seen:?}");
            assert!(closes(&formula, &[seen, suite.vectors].concat(), &gaps), "{formula}");
        }
    }

    #[test]
    fn only_vectors_of_the_pool_are_chosen() {
        let mut dice = Dice::new(4);
        for round in 0..300 {
            let (formula, seen, mut gaps) = problem(&mut dice, 5, 2 + round % 4);
            let pool = dice.vectors(&formula, 12);
            gaps.retain(|gap| closes(&formula, &[&seen[..], &pool].concat(), &[*gap]));
            let suite = fewest_among(&formula, &evaluations(&formula, &seen), pool.clone(), &gaps);
            assert_eq!(suite.vectors.len(), fewest_by_trial(&formula, &seen, &pool, &gaps));
            assert!(suite.vectors.iter().all(|vector| pool.contains(vector)));
            assert!(closes(&formula, &[seen, suite.vectors].concat(), &gaps), "{formula}");
        }
    }

    #[test]
    fn twelve_conditions_are_solved_exactly() {
        let mut dice = Dice::new(5);
        for _ in 0..100 {
            let (formula, seen, gaps) = problem(&mut dice, 12, 2);
            let known = evaluations(&formula, &seen);
            let suite = fewest_missing(&formula, Recording::ShortCircuit, &known, &gaps);
            assert!(suite.minimal, "{formula} {seen:?}");
            assert!(closes(&formula, &[seen, suite.vectors].concat(), &gaps), "{formula}");
        }
    }

    #[test]
    fn a_search_that_was_cut_short_claims_no_minimum() {
        let formula: Formula = "0 1 || 2 &&".parse().unwrap();
        let pool = Recording::Full.every_vector(&formula).unwrap();
        let gaps = Gap::all(&[Rule::UniqueCause; 3]);
        let suite = Search::new(&formula, &[], pool.clone(), &gaps).improve(pool, 1);
        assert_eq!((suite.vectors.len(), suite.minimal), (8, false));

        let wide = Dice::new(6).formula(30, &[Operator::Xor]);
        let suite = fewest_missing(&wide, Recording::Full, &[], &Gap::all(&[Rule::Masking; 30]));
        assert_eq!((suite.vectors.len(), suite.minimal), (31, false));
    }
}
