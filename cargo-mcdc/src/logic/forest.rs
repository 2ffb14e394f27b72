//! Finds the fewest vectors exactly, where pairs for different gaps cannot form a ring.
//!
//! Read vectors as points, and one pair for each gap as the lines between them. Without rings a
//! suite is a forest, and the cheapest tree for a set of tasks is made of those for smaller sets.

use fixedbitset::FixedBitSet as Set;
use std::collections::BTreeSet;
use std::iter;

/// The steps allowed, of which a processor takes many at once. They triple with each task.
const MOST_STEPS: u64 = 1 << 35;

/// Vectors go by their numbers. No list may be empty.
#[derive(Clone)]
pub enum Task {
    /// Choose one of these pairs, each of which is listed in both orders.
    Pair(Vec<[usize; 2]>),
    /// Choose one of these vectors.
    Any(Set),
}

impl Task {
    /// Each way to do it at a vector: that vector, and where a tree goes on from there.
    fn stems(&self) -> Vec<[usize; 2]> {
        match self {
            Self::Pair(pairs) => pairs.clone(),
            Self::Any(vectors) => vectors.ones().map(|one| [one, one]).collect(),
        }
    }

    /// Whether every way to do `other` does this too.
    fn follows_from(&self, other: &Self) -> bool {
        let Self::Any(vectors) = self else { return false };
        other.stems().iter().all(|stem| stem.iter().any(|&one| vectors[one]))
    }
}

/// A bit for each task.
type Tasks = usize;

/// A number of new vectors, or [`Cost::MAX`] for what cannot be had.
type Cost = u8;

/// Some tasks, and the vector from which a tree for them grows.
type Tree = (Tasks, usize);

struct Trees {
    seen: usize,
    /// Of each task.
    stems: Vec<Vec<[usize; 2]>>,
    /// For each set of tasks and each root: what the other vectors of its cheapest tree cost.
    costs: Vec<Vec<Cost>>,
}

/// The fewest new vectors that do all `tasks`, unless that is too much work. Of `count` vectors,
/// the first are `seen`.
pub fn fewest(mut tasks: Vec<Task>, seen: usize, count: usize) -> Option<BTreeSet<usize>> {
    for k in (0..tasks.len()).rev() {
        let task = tasks.remove(k);
        if !tasks.iter().any(|other| task.follows_from(other)) {
            tasks.insert(k, task);
        }
    }
    // Each set of tasks costs something however few the vectors.
    let steps = 3_u64.saturating_pow(tasks.len() as u32).saturating_mul(count.max(512) as u64);
    if steps > MOST_STEPS {
        return None;
    }
    let mut trees =
        Trees { seen, stems: tasks.iter().map(Task::stems).collect(), costs: vec![vec![0; count]] };
    // For each set of tasks: its cheapest tree, and its cheapest forest with one tree of that.
    let mut cheapest: Vec<(Cost, Tree)> = vec![Default::default()];
    let mut forests = cheapest.clone();
    for set in 1..1 << tasks.len() {
        trees.grow(set);
        cheapest.extend((0..count).map(|root| (trees.whole_cost((set, root)), (set, root))).min());
        let with_tree = |part: Tasks| {
            let (cost, tree) = cheapest[part];
            (cost.saturating_add(forests[set ^ part].0), tree)
        };
        forests.push(parts(set).map(with_tree).fold(cheapest[set], Ord::min));
    }
    let (mut chosen, mut left) = (BTreeSet::new(), forests.len() - 1);
    while left != 0 {
        let (_, tree) = forests[left];
        trees.collect(tree, &mut chosen);
        left ^= tree.0;
    }
    Some(chosen.split_off(&seen))
}

/// One side of each way to divide `set` in two.
fn parts(set: Tasks) -> impl Iterator<Item = Tasks> {
    let rest = set & (set - 1);
    iter::successors(Some(rest), move |part| Some(part.wrapping_sub(1) & rest))
        .take_while(|&part| part != 0)
}

impl Trees {
    fn whole_cost(&self, (set, root): Tree) -> Cost {
        self.costs[set][root].saturating_add((root >= self.seen).into())
    }

    /// Each way to do one task of `set` at a root: the root, the cost, and the rest of the tree.
    fn by_stems(&self, set: Tasks) -> impl Iterator<Item = (usize, Cost, Tree)> {
        let own = self.stems.iter().enumerate().filter(move |(k, _)| set >> k & 1 == 1);
        own.flat_map(move |(k, stems)| {
            stems.iter().map(move |&[root, next]| {
                let rest = (set ^ 1 << k, next);
                (
                    root,
                    if next == root { self.costs[rest.0][root] } else { self.whole_cost(rest) },
                    rest,
                )
            })
        })
    }

    /// A tree is a stem with a tree on it, or else two trees with one root.
    fn grow(&mut self, set: Tasks) {
        let mut costs = vec![Cost::MAX; self.costs[0].len()];
        self.by_stems(set).for_each(|(root, cost, _)| costs[root] = costs[root].min(cost));
        for part in parts(set) {
            let halves = iter::zip(&self.costs[part], &self.costs[set ^ part]);
            for (cost, (one, other)) in iter::zip(&mut costs, halves) {
                *cost = one.saturating_add(*other).min(*cost);
            }
        }
        self.costs.push(costs);
    }

    /// Adds the vectors of the tree whose cost [`Self::grow`] found.
    fn collect(&self, (set, root): Tree, chosen: &mut BTreeSet<usize>) {
        chosen.insert(root);
        if set == 0 {
            return;
        }
        let stems = self.by_stems(set).filter(|way| way.0 == root);
        let by_stems = stems.map(|(_, cost, rest)| (cost, [rest, (0, root)]));
        let by_halves = parts(set).map(|part| {
            let cost = self.costs[part][root].saturating_add(self.costs[set ^ part][root]);
            (cost, [(part, root), (set ^ part, root)])
        });
        for tree in by_stems.chain(by_halves).min().into_iter().flat_map(|way| way.1) {
            self.collect(tree, chosen);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(one: usize, other: usize) -> Task {
        Task::Pair(vec![[one, other], [other, one]])
    }

    #[test]
    fn one_new_vector_joins_two_that_were_seen() {
        let either = Task::Pair(vec![[0, 2], [2, 0], [0, 3], [3, 0]]);
        assert_eq!(fewest(vec![either, pair(1, 3)], 2, 4), Some([3].into()));
    }

    #[test]
    fn too_many_tasks_are_refused_unless_they_follow_from_others() {
        assert_eq!(fewest((1..50).map(|k| pair(0, k)).collect(), 0, 50), None);
        let mut tasks = vec![Task::Any(Set::from_iter([1, 2])); 50];
        tasks.push(pair(0, 1));
        assert_eq!(fewest(tasks, 0, 3), Some([0, 1].into()));
    }
}
