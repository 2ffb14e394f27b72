//! Improves a suite by branch and bound, one vector at a time. It is quick at any width, but its
//! bounds are too weak to finish every proof.

use super::{Candidates, Suite};
use crate::{Evaluation, Need, Rule, Vector};
use fixedbitset::FixedBitSet as Set;
use std::iter;

struct Search<'a> {
    among: &'a Candidates<'a>,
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

/// `best` closes the gaps. Each step of the `effort` is about one operation on a set.
pub fn improve(among: &Candidates, best: Vec<Vector>, effort: usize) -> Suite {
    let Candidates { gaps, all, .. } = among;
    let unique = gaps.iter().all(|gap| gap.need == Need::Pair(Rule::UniqueCause));
    let holds_all = unique && are_paths(all);
    let held = |&column: &usize| holds_all || all.iter().all(|one| one.decisive[column]);
    let columns = (0..among.width).filter(held).collect();
    let forks = |&k: &usize| gaps[k].need != Need::Taken && held(&gaps[k].condition);
    let forking = (0..gaps.len()).filter(forks).collect();
    let partners = vec![Vec::new(); all.len()];
    let mut search = Search { among, partners, columns, forking, best, effort };

    let none = Set::with_capacity(all.len());
    let closers = |k: usize| match gaps[k].need {
        Need::Taken => (k, among.sides[k][1].clone()),
        Need::Pair(_) => (k, none.clone()),
    };
    let (open, allowed) = ((0..gaps.len()).map(closers).collect(), (0..all.len()).collect());
    let mut state = State { chosen: none, allowed, open, forks: Set::new() };
    for index in 0..among.seen {
        state = search.with(&state, index);
    }
    search.descend(state);
    Suite { vectors: search.best, minimal: search.effort > 0 }
}

/// Whether any two vectors first differ where both have a value. In a table they need not: a
/// condition may be undefined for a reason that only a later one shows.
fn are_paths(all: &[Evaluation]) -> bool {
    let mut sorted: Vec<_> = all.iter().map(|one| &one.vector.0).collect();
    sorted.sort();
    sorted.windows(2).all(|two| {
        iter::zip(two[0], two[1]).find(|(a, b)| a != b).is_none_or(|(lower, _)| lower.is_some())
    })
}

impl Search<'_> {
    fn descend(&mut self, mut state: State) {
        let spent = state.chosen.count_ones(self.among.seen..);
        let forks = self.forks_needed(&state);
        if spent + forks >= self.best.len() {
            return;
        }
        let mut demands: Vec<Set> = self.demands(&state);
        demands.sort_by_cached_key(|demand| demand.count_ones(..));
        let Some(narrowest) = demands.first() else {
            let new = state.chosen.ones().filter(|&index| index >= self.among.seen);
            self.best = self.among.vectors(new);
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
            self.partners[index] =
                (0..self.among.gaps.len()).map(|k| self.among.partners(index, k)).collect();
            steps +=
                self.among.sides.iter().map(|[falses, _]| falses.count_ones(..)).sum::<usize>();
        }
        self.effort = self.effort.saturating_sub(steps);
        let still_open = state.open.iter().filter(|(_, closers)| !closers[index]);
        let open = still_open.map(|(k, closers)| (*k, closers | &self.partners[index][*k]));
        let (chosen, allowed) = (state.chosen.clone(), state.allowed.clone());
        let mut next = State { chosen, allowed, open: open.collect(), forks: state.forks.clone() };
        let values = &self.among.all[index].vector.0;
        next.forks.extend(state.chosen.ones().filter_map(|other| {
            self.columns.iter().copied().find(|&c| values[c] != self.among.all[other].vector.0[c])
        }));
        next.chosen.insert(index);
        next.allowed.remove(index);
        next
    }

    /// Sets of candidates, of each of which at least one must still be chosen.
    fn demands(&self, state: &State) -> Vec<Set> {
        let mut demands = Vec::new();
        for (k, closers) in &state.open {
            let sides = self.among.needed_sides(*k).map(|(_, side)| side);
            let before = demands.len();
            demands.extend(sides.filter(|side| side.is_disjoint(&state.chosen)).cloned());
            if demands.len() == before {
                // One new vector closes the gap, or else two do, and one of those is on this side.
                let smaller = self.among.sides[*k].iter().min_by_key(|side| side.count_ones(..));
                demands.extend(smaller.map(|side| side | closers));
            }
        }
        demands.iter_mut().for_each(|demand| demand.intersect_with(&state.allowed));
        demands
    }

    /// A lower bound. Read the chosen vectors as paths in a tree: a pair needs a fork at its
    /// condition, and each vector after the first adds one fork.
    fn forks_needed(&self, state: &State) -> usize {
        let lacks = |k: usize| self.forking[k] && !state.forks[self.among.gaps[k].condition];
        let lacking = state.open.iter().filter(|(k, _)| lacks(*k)).count();
        lacking + usize::from(lacking > 0 && state.chosen.is_clear())
    }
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
